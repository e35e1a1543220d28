//! From text to statements. sqlparser does the parsing; this makes up for where it and DuckDB differ.

mod control;
mod copy;
mod definitions;
mod dialect;
pub(crate) mod names;
mod rows;
pub(crate) mod statement;
mod tokens;
pub(crate) mod types;
mod words;

pub(crate) use datafusion::sql::sqlparser::ast;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan, Tokenizer};
use dialect::DuckDb;
use lakeglass_core::Error;
use statement::{Change, StatementKind};
pub(crate) use tokens::{AT_TIMESTAMP, AT_VERSION, DESCRIBE, SHOW_TABLES, SUMMARIZE};
use words::{Fault, Words, is_word};

use crate::changes::procedures;
use crate::error::{Result, SqlError, not_supported};

/// A script is parsed whole, which takes some 200 times its size. A browser has less to spare.
const MAX_SCRIPT_MEGABYTES: usize = if usize::BITS > 32 { 16 } else { 1 };
/// Words and operators, a chain of which makes a tree as deep as it is long.
const MAX_STATEMENT_WORDS: usize = 500_000;
const MAX_NESTING: usize = 100;

pub struct Statement(pub(crate) StatementKind);

impl Statement {
    pub fn gives_rows(&self) -> bool {
        matches!(self.0, StatementKind::Query(_) | StatementKind::Explain { .. })
    }

    /// Whether it could change a lake.
    pub fn writes(&self) -> bool {
        match &self.0 {
            StatementKind::Query(query) => procedures::called_by(query).is_some(),
            kind => matches!(kind, StatementKind::Change(..) | StatementKind::Checkpoint(_)),
        }
    }
}

/// Splits a script at its semicolons, and parses every statement before any is run.
pub fn parse(text: &str) -> Result<Vec<Statement>> {
    let tokens = tokenize(text)?;
    let statements = tokens.split(|token| token.token == Token::SemiColon).filter(|tokens| !tokens.is_empty());
    statements.map(|tokens| statement(text, tokens).map(Statement)).collect()
}

/// Whether some text ends with a semicolon that is in no string or comment, or holds nothing at all.
pub fn is_complete(text: &str) -> bool {
    tokenize(text).is_ok_and(|tokens| tokens.last().is_none_or(|last| last.token == Token::SemiColon))
}

pub(crate) fn parse_query(text: &str) -> Result<Box<ast::Query>> {
    query(&tokenize(text)?)
}

/// What a stored view calls the lake that it is in.
pub(crate) const OWN_LAKE: &str = "{DUCKLAKE_CATALOG}";

pub(crate) fn parse_view(text: &str, lake: &str) -> Result<Box<ast::Query>> {
    let mut tokens = Vec::<TokenWithSpan>::new();
    for token in tokenize(text)? {
        tokens.push(token);
        if let [.., open, name, close] = &tokens[..]
            && close.token == Token::RBrace
            && format!("{open}{name}{close}") == OWN_LAKE
        {
            // DuckDB also puts it at the end of a longer name, such as `__ducklake_metadata_lake`.
            let (start, mut name) = (open.span.start, lake.to_owned());
            tokens.truncate(tokens.len() - 3);
            if let Some(before) =
                tokens.pop_if(|before| before.span.end == start && matches!(before.token, Token::Word(_)))
            {
                name.insert_str(0, &before.to_string());
            }
            tokens.push(TokenWithSpan::wrap(Token::make_word(&name, Some('"'))));
        }
    }
    query(&tokens)
}

pub(crate) fn parse_expression(text: &str) -> Result<ast::Expr> {
    parse_all(&tokenize(text)?, Parser::parse_expr)
}

/// Puts `new` for each use of a name: before a dot if it `qualifies`, and otherwise as a column.
pub(crate) fn with_name_replaced(text: &str, name: &str, new: &str, qualifies: bool) -> Result<String> {
    let tokens = tokenize(text)?;
    let is =
        |at: Option<usize>, token: Token| at.and_then(|at| tokens.get(at)).is_some_and(|other| other.token == token);
    let (mut replaced, mut rest) = (String::new(), Location::new(1, 1));
    for (at, token) in tokens.iter().enumerate() {
        let is_name = matches!(&token.token, Token::Word(word) if word.value.eq_ignore_ascii_case(name));
        let fits = if qualifies { is(Some(at + 1), Token::Period) } else { !is(Some(at + 1), Token::LParen) };
        if is_name && fits && !is(at.checked_sub(1), Token::Period) && !is(at.checked_sub(1), Token::DoubleColon) {
            replaced.extend([words::excerpt(text, Span::new(rest, token.span.start)), new]);
            rest = token.span.end;
        }
    }
    Ok(replaced + words::excerpt(text, Span::new(rest, Location::new(u64::MAX, 1))))
}

fn tokenize(text: &str) -> Result<Vec<TokenWithSpan>> {
    if text.len() > MAX_SCRIPT_MEGABYTES << 20 {
        let error = Error::unsupported(format!("The SQL is over {MAX_SCRIPT_MEGABYTES} MB"));
        return Err(error.hint("Split it into smaller scripts, or import its rows from a file.").into());
    }
    let mut tokens = Tokenizer::new(&DuckDb, text).tokenize_with_location().map_err(|error| {
        let end = Location::new(error.location.line, error.location.column + 1);
        SqlError::from(Error::invalid(format!("Syntax error: {}", error.message))).at(Span::new(error.location, end))
    })?;
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    let is_word = |token: &&TokenWithSpan| {
        !matches!(
            token.token,
            Token::Comma | Token::LParen | Token::RParen | Token::Number(..) | Token::SingleQuotedString(_)
        )
    };
    match tokens
        .split(|token| token.token == Token::SemiColon)
        .any(|one| one.iter().filter(is_word).count() > MAX_STATEMENT_WORDS)
    {
        true => {
            Err(Error::unsupported(format!("A statement has over {MAX_STATEMENT_WORDS} words and operators")).into())
        }
        false => Ok(tokens),
    }
}

fn statement(text: &str, tokens: &[TokenWithSpan]) -> Result<StatementKind> {
    let is = |at: usize, word: &str| tokens.get(at).is_some_and(|token| is_word(&token.token, word));
    let (path, change) = match tokens[0].token.to_string().to_lowercase().as_str() {
        "explain" => {
            let analyze = is(1, "analyze") || is(1, "analyse");
            return Ok(StatementKind::Explain { query: query(&tokens[1 + usize::from(analyze)..])?, analyze });
        }
        "call" => {
            let from = TokenWithSpan::new(Token::make_keyword("FROM"), tokens[0].span);
            return query(&[&[from], &tokens[1..]].concat()).map(StatementKind::Query);
        }
        "copy" => return copy::statement(tokens),
        "vacuum" | "analyze" if tokens.len() <= 6 => return Ok(StatementKind::Nothing),
        verb if control::VERBS.contains(&verb) => return parse_all(tokens, control::statement),
        verb @ ("pragma" | "pivot" | "unpivot" | "prepare" | "export" | "import") => {
            return Err(
                SqlError::from(not_supported(format_args!("{} statements", verb.to_uppercase()))).at(tokens[0].span)
            );
        }
        "create" => definitions::create(text, tokens)?,
        "drop" => parse_all(tokens, definitions::drop)?,
        "alter" => parse_all(tokens, |parser| definitions::alter(text, parser))?,
        "comment" => parse_all(tokens, definitions::comment)?,
        "truncate" => (parse_all(&tokens[1 + usize::from(is(1, "table"))..], Words::path)?, Change::Truncate),
        _ => match rows::statement(tokens)? {
            Some(change) => change,
            None => return query(tokens).map(StatementKind::Query),
        },
    };
    Ok(StatementKind::Change(path, change.into()))
}

fn query(tokens: &[TokenWithSpan]) -> Result<Box<ast::Query>> {
    parse_all(tokens, Parser::parse_query)
}

fn parse_all<T, E: Into<Fault>>(
    tokens: &[TokenWithSpan],
    parse: impl FnOnce(&mut Parser<'static>) -> std::result::Result<T, E>,
) -> Result<T> {
    let mut parser =
        Parser::new(&DuckDb).with_recursion_limit(MAX_NESTING).with_tokens_with_locations(tokens::respell(tokens));
    let parsed = parse(&mut parser).map_err(Into::into).and_then(|parsed| match parser.peek_token() {
        TokenWithSpan { token: Token::EOF, .. } => Ok(parsed),
        rest => Ok(parser.expected("the end of the statement", rest)?),
    });
    parsed.map_err(|fault| {
        let message = match fault {
            Fault::Refused(error) => return error,
            Fault::Syntax(ParserError::ParserError(message) | ParserError::TokenizerError(message)) => message,
            Fault::Syntax(_) => {
                return Error::unsupported(format!("The SQL nests more than {MAX_NESTING} deep")).into();
            }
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
