//! Reads COPY.

use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};
use lakeglass_core::Error;

use super::ast::{self, Expr};
use super::statement::{Change, CopiedFile, Matching, StatementKind};
use super::words::{Fault, Parsed, Words, is_word, outermost};
use super::{parse_all, query};
use crate::error::{Result, not_supported};

pub(super) fn statement(tokens: &[TokenWithSpan]) -> Result<StatementKind> {
    let is_direction = |at: &usize| ["to", "from"].iter().any(|word| is_word(&tokens[*at].token, word));
    let (subject, rest) = tokens.split_at(outermost(tokens).find(is_direction).unwrap_or(tokens.len()));
    if subject.len() == 1 && rest.get(1).is_some_and(|next| is_word(&next.token, "database")) {
        return Err(not_supported("COPY FROM DATABASE").hint("Copy each table with CREATE TABLE … AS.").into());
    }
    let [direction, file_and_options @ ..] = rest else {
        return Err(Error::invalid("Syntax error: COPY needs TO or FROM, and a file").into());
    };
    let (is_export, file) = (is_word(&direction.token, "to"), parse_all(file_and_options, file)?);
    if let ([_, open, inner @ .., close], true) = (subject, is_export)
        && (&open.token, &close.token) == (&Token::LParen, &Token::RParen)
    {
        return Ok(StatementKind::CopyTo(query(inner)?, file));
    }
    let (path, columns) = parse_all(subject, |parser| {
        let path = parser.need("copy").and_then(|()| parser.path())?;
        let is_listed = parser.peek_token_ref().token == Token::LParen;
        Ok::<_, Fault>((path, is_listed.then(|| parser.bracketed(Words::path)).transpose()?))
    })?;
    if !is_export {
        let matching = columns.map_or(Matching::Position, Matching::Listed);
        return Ok(StatementKind::Change(path, Change::CopyFrom(matching, file).into()));
    }
    let [select, from] = ["SELECT", "FROM"].map(|word| [TokenWithSpan::new(Token::make_keyword(word), tokens[0].span)]);
    let rows = match subject.iter().position(|token| token.token == Token::LParen) {
        Some(list) => [&select, &subject[list + 1..subject.len() - 1], &from, &subject[1..list]].concat(),
        None => [&from, &subject[1..]].concat(),
    };
    Ok(StatementKind::CopyTo(query(&rows)?, file))
}

/// `'f.csv' (HEADER, DELIMITER ';')`, or as of old, `'f.csv' WITH DELIMITER ';' CSV HEADER`.
fn file(parser: &mut Parser) -> Parsed<CopiedFile> {
    let path = if parser.eat("stdout") {
        "/dev/stdout".into()
    } else if parser.eat("stdin") {
        "/dev/stdin".into()
    } else {
        parser.parse_literal_string()?
    };
    parser.eat("with");
    if parser.peek_token_ref().token == Token::LParen {
        return Ok(CopiedFile { path, options: parser.bracketed(option)? });
    }
    let mut options = Vec::new();
    while parser.peek_token_ref().token != Token::EOF {
        options.push(match parser.name()?.to_lowercase() {
            name if name == "csv" => ("format".into(), text(name)),
            name if name == "header" => (name, text("true".into())),
            name => {
                parser.eat("as");
                (name, text(parser.parse_literal_string()?))
            }
        });
    }
    Ok(CopiedFile { path, options })
}

/// A word or a `*` stands for itself as text, and so does each of some words in brackets.
fn option(parser: &mut Parser) -> Parsed<(String, Expr)> {
    let name = parser.name()?.to_lowercase();
    _ = parser.consume_token(&Token::Eq);
    let value = match parser.peek_token_ref().token {
        Token::Comma | Token::RParen => text("true".into()),
        Token::Mul => text(parser.next_token().to_string()),
        Token::Word(_) => text(parser.name()?),
        Token::LParen => {
            Expr::Array(ast::Array { elem: parser.bracketed(|parser| parser.name().map(text))?, named: false })
        }
        _ => parser.parse_expr()?,
    };
    Ok((name, value))
}

fn text(text: String) -> Expr {
    Expr::value(ast::Value::SingleQuotedString(text))
}
