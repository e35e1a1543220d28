//! Reads the statements that are about the session: its lakes, its transaction and its settings.

use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::Token;
use lakeglass_core::{Type, Value};

use super::statement::{Attachment, Existing, StatementKind};
use super::words::{Fault, Parsed, Words};
use crate::error::{SqlError, not_supported};

/// What DuckDB needs extensions for, and lakeglass has within it.
const BUILT_IN: [&str; 8] = ["ducklake", "sqlite", "sqlite3", "sqlite_scanner", "parquet", "json", "httpfs", "icu"];

/// DuckDB's settings that change no answer.
const HARMLESS: [&str; 9] = [
    "autoinstall_known_extensions",
    "autoload_known_extensions",
    "ducklake_max_retry_count",
    "ducklake_retry_backoff",
    "ducklake_retry_wait_ms",
    "enable_progress_bar",
    "memory_limit",
    "preserve_insertion_order",
    "threads",
];

pub(super) const VERBS: [&str; 15] = [
    "use",
    "attach",
    "detach",
    "begin",
    "start",
    "commit",
    "end",
    "rollback",
    "abort",
    "checkpoint",
    "force",
    "install",
    "load",
    "set",
    "reset",
];

pub(super) fn statement(parser: &mut Parser) -> Parsed<StatementKind> {
    parser.eat("force");
    let verb = parser.one_of(&VERBS.map(|verb| (verb, verb)))?;
    if ["begin", "start", "commit", "end", "rollback", "abort"].contains(&verb) {
        let _ = parser.eat("transaction") || parser.eat("work");
    }
    Ok(match verb {
        "use" => StatementKind::Use(parser.path()?.parts),
        "attach" => attach(parser)?,
        "detach" => {
            parser.eat("database");
            StatementKind::Detach { if_exists: parser.eat("if exists"), name: parser.name()? }
        }
        "begin" | "start" => StatementKind::Begin { may_write: parser.eat("read write") || !parser.eat("read only") },
        "commit" | "end" => StatementKind::Commit,
        "rollback" | "abort" => StatementKind::Rollback,
        "checkpoint" => {
            StatementKind::Checkpoint((parser.peek_token_ref().token != Token::EOF).then(|| parser.name()).transpose()?)
        }
        "set" | "reset" => set(parser, verb == "set")?,
        _ => extension(parser)?,
    })
}

fn refusal(parser: &Parser, error: lakeglass_core::Error) -> Fault {
    Fault::Refused(SqlError::from(error).at(parser.get_current_token().span))
}

fn extension(parser: &mut Parser) -> Parsed<StatementKind> {
    let name = parser.name()?;
    if !BUILT_IN.iter().any(|own| own.eq_ignore_ascii_case(&name)) {
        let error = not_supported(format_args!("the extension {name}"));
        return Err(refusal(parser, error.hint(format!("It has these built in: {}.", BUILT_IN.join(", ")))));
    }
    if parser.eat("from") {
        parser.name()?;
    }
    Ok(StatementKind::Nothing)
}

fn set(parser: &mut Parser, has_value: bool) -> Parsed<StatementKind> {
    let _ = parser.eat("global") || parser.eat("session");
    let name = if parser.eat("time zone") { "timezone".to_owned() } else { parser.name()?.to_lowercase() };
    let _ = parser.consume_token(&Token::Eq) || parser.eat("to");
    if name == "enable_external_file_cache" {
        let value = if has_value { literal(parser)? } else { "true".to_owned() };
        let keeps = Value::parse(&value, &Type::Boolean).map_err(|error| refusal(parser, error))?;
        return Ok(StatementKind::KeepPages(keeps == Value::Boolean(true)));
    }
    let is_harmless = HARMLESS.contains(&name.as_str());
    if !is_harmless && name != "timezone" {
        let error = not_supported(format_args!("the setting {name}"));
        let is_lakes = name.starts_with("ducklake_");
        return Err(refusal(
            parser,
            if is_lakes { error.hint("CALL lake.set_option(…) sets a lake's options.") } else { error },
        ));
    }
    match !has_value || (is_harmless | literal(parser)?.eq_ignore_ascii_case("utc")) {
        true => Ok(StatementKind::Nothing),
        false => Err(refusal(
            parser,
            not_supported("SET TimeZone to other than UTC").hint("Convert times with AT TIME ZONE."),
        )),
    }
}

/// A string, a number or a word, as text.
fn literal(parser: &mut Parser) -> Parsed<String> {
    let token = parser.next_token();
    Ok(match token.token {
        Token::SingleQuotedString(text) | Token::Number(text, _) => text,
        Token::Word(word) => word.value,
        _ => parser.expected("text in quotes, a number, true or false", token)?,
    })
}

fn attach(parser: &mut Parser) -> Parsed<StatementKind> {
    let existing = match () {
        () if parser.eat("or replace") => Existing::Replace,
        () if parser.eat("if not exists") => Existing::Keep,
        () => Existing::Refuse,
    };
    parser.eat("database");
    let lake = parser.parse_literal_string()?;
    let file = lakeglass_core::location::without_prefixes(&lake).rsplit(['/', '\\']).next().unwrap_or_default();
    let name = if parser.eat("as") {
        parser.name()?
    } else {
        file.split('.').find(|part| !part.is_empty()).unwrap_or("lake").to_owned()
    };
    let option = |parser: &mut Parser| {
        let name = parser.name()?.to_uppercase();
        let is_flag = matches!(parser.peek_token_ref().token, Token::Comma | Token::RParen);
        Ok((name, if is_flag { "true".to_owned() } else { literal(parser)? }))
    };
    let options = if parser.peek_token_ref().token == Token::LParen { parser.bracketed(option)? } else { Vec::new() };
    Ok(StatementKind::Attach(Attachment { lake, name, options }, existing))
}
