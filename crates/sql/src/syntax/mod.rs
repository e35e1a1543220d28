//! From text to statements. sqlparser does the parsing; this makes up for where it and DuckDB differ.

mod dialect;
pub(crate) mod names;
mod tokens;
pub(crate) mod types;

pub(crate) use datafusion::sql::sqlparser::ast;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan, Tokenizer};
use dialect::DuckDb;
use lakeglass_core::Error;
pub(crate) use tokens::{AT_TIMESTAMP, AT_VERSION, DESCRIBE, SHOW_TABLES, SUMMARIZE};

use crate::error::{Result, SqlError, not_supported};

const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_NESTING: usize = 100;

/// The first words of the statements that would change something.
const WRITES: [&str; 13] = [
    "insert",
    "update",
    "delete",
    "merge",
    "create",
    "drop",
    "alter",
    "truncate",
    "comment",
    "copy",
    "checkpoint",
    "vacuum",
    "attach",
];

pub struct Statement(pub(crate) StatementKind);

impl Statement {
    pub fn gives_rows(&self) -> bool {
        matches!(self.0, StatementKind::Query(_) | StatementKind::Explain { .. })
    }
}

pub(crate) enum StatementKind {
    Query(Box<ast::Query>),
    Explain {
        query: Box<ast::Query>,
        analyze: bool,
    },
    Use(Vec<String>),
    /// One that asks for what is so already.
    Nothing,
}

/// Splits a script at its semicolons, and parses every statement before any is run.
pub fn parse(text: &str) -> Result<Vec<Statement>> {
    let tokens = tokenize(text)?;
    let statements = tokens.split(|token| token.token == Token::SemiColon).filter(|tokens| !tokens.is_empty());
    statements.map(|tokens| statement(tokens).map(Statement)).collect()
}

pub(crate) fn parse_query(text: &str) -> Result<Box<ast::Query>> {
    parse_all(&tokenize(text)?, Parser::parse_query)
}

pub(crate) fn parse_expression(text: &str) -> Result<ast::Expr> {
    parse_all(&tokenize(text)?, Parser::parse_expr)
}

fn tokenize(text: &str) -> Result<Vec<TokenWithSpan>> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Error::unsupported("The SQL is over 1 MB").hint("Split it into smaller scripts.").into());
    }
    let mut tokens = Tokenizer::new(&DuckDb, text).tokenize_with_location().map_err(|error| {
        let end = Location::new(error.location.line, error.location.column + 1);
        SqlError::from(Error::invalid(format!("Syntax error: {}", error.message))).at(Span::new(error.location, end))
    })?;
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    Ok(tokens)
}

fn statement(tokens: &[TokenWithSpan]) -> Result<StatementKind> {
    let words: Vec<String> = tokens.iter().take(6).map(|token| token.token.to_string().to_lowercase()).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let refuse = |error: Error| Err(SqlError::from(error).at(tokens[0].span));
    Ok(match words[..] {
        ["explain", "analyze" | "analyse", ..] => {
            StatementKind::Explain { query: parse_all(&tokens[2..], Parser::parse_query)?, analyze: true }
        }
        ["explain", ..] => {
            StatementKind::Explain { query: parse_all(&tokens[1..], Parser::parse_query)?, analyze: false }
        }
        ["use", ..] => {
            StatementKind::Use(names::parts(&parse_all(&tokens[1..], |parser| parser.parse_object_name(false))?))
        }
        ["set", "timezone", "=" | "to", "'utc'"] | ["set", "time", "zone", "'utc'"] => StatementKind::Nothing,
        [
            "set" | "reset" | "pragma" | "call" | "pivot" | "unpivot" | "prepare" | "begin" | "commit" | "install"
            | "load",
            ..,
        ] => {
            return refuse(not_supported(format_args!("{} statements", words[0].to_uppercase())));
        }
        [first, ..] if WRITES.contains(&first) => {
            let error =
                Error::unsupported(format!("lakeglass only reads lakes, so it does not run {}", first.to_uppercase()));
            return refuse(error.hint("Make the change with DuckDB, then open the lake again."));
        }
        _ => StatementKind::Query(parse_all(tokens, Parser::parse_query)?),
    })
}

fn parse_all<T>(
    tokens: &[TokenWithSpan],
    parse: impl FnOnce(&mut Parser<'static>) -> std::result::Result<T, ParserError>,
) -> Result<T> {
    let mut parser =
        Parser::new(&DuckDb).with_recursion_limit(MAX_NESTING).with_tokens_with_locations(tokens::respell(tokens));
    let parsed = parse(&mut parser).and_then(|parsed| match parser.peek_token() {
        TokenWithSpan { token: Token::EOF, .. } => Ok(parsed),
        rest => parser.expected("the end of the statement", rest),
    });
    parsed.map_err(|error| {
        let (ParserError::ParserError(message) | ParserError::TokenizerError(message)) = error else {
            return Error::unsupported(format!("The SQL nests more than {MAX_NESTING} deep")).into();
        };
        // The parser gives the place only as part of its message.
        let (message, place) = message.rsplit_once(" at Line: ").unwrap_or((&message, ""));
        let place = place
            .split_once(", Column: ")
            .and_then(|(line, column)| Some(Location::new(line.parse().ok()?, column.parse().ok()?)));
        let token = tokens.iter().find(|token| Some(token.span.start) == place).or(tokens.last());
        let message = message.replacen("Expected: ", "expected ", 1).replacen(", found: EOF", ", but the text ends", 1);
        let error =
            SqlError::from(Error::invalid(format!("Syntax error: {}", message.replacen("found: ", "found ", 1))));
        error.at(token.map_or(Span::empty(), |token| token.span))
    })
}

fn is_keyword(token: Option<&TokenWithSpan>, keywords: &[Keyword]) -> bool {
    matches!(token.map(|token| &token.token), Some(Token::Word(word)) if keywords.contains(&word.keyword))
}
