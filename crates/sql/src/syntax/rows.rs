//! Reads INSERT, UPDATE, DELETE and MERGE.

use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};

use super::ast::{self, Expr};
use super::statement::{Action, Change, Clause, Insert, Matching, Modify, Path, Side};
use super::words::{Fault, Parsed, Words, is_word, outermost};
use super::{parse_all, query};
use crate::error::{Result, SqlError, not_supported};

const NO_KEYS: &str = "A lake has no keys for rows to conflict on. Use MERGE INTO.";

/// `None` if the tokens are not one of these statements.
pub(super) fn statement(tokens: &[TokenWithSpan]) -> Result<Option<(Path, Change)>> {
    let is_verb = |at: &usize| {
        let follows_with = *at > 0 && is_word(&tokens[0].token, "with") && tokens[at - 1].token == Token::RParen;
        let is_verb = ["insert", "update", "delete", "merge"].iter().any(|verb| is_word(&tokens[*at].token, verb));
        (*at == 0 || follows_with) && is_verb
    };
    let before_query =
        outermost(tokens).take_while(|at| !["select", "from"].iter().any(|word| is_word(&tokens[*at].token, word)));
    let Some((with, tokens)) = before_query.into_iter().find(is_verb).map(|at| tokens.split_at(at)) else {
        return Ok(None);
    };
    for at in outermost(tokens) {
        let is = |at: usize, word: &str| tokens.get(at).is_some_and(|token| is_word(&token.token, word));
        let refusal = match () {
            () if is(at, "returning") => {
                not_supported("RETURNING").hint("DuckLake has none. SELECT the rows afterwards.")
            }
            () if is(at, "on") && is(at + 1, "conflict") => not_supported("ON CONFLICT").hint(NO_KEYS),
            () => continue,
        };
        return Err(SqlError::from(refusal).at(tokens[at].span));
    }
    let select = [Token::make_keyword("SELECT"), Token::make_keyword("NULL")].map(TokenWithSpan::wrap);
    let with = if with.is_empty() { None } else { query(&[with, &select].concat())?.with };
    match is_word(&tokens[0].token, "insert") {
        true => insert(tokens, with).map(Some),
        false => parse_all(tokens, |parser| modify(parser, with)).map(Some),
    }
}

fn insert(tokens: &[TokenWithSpan], with: Option<ast::With>) -> Result<(Path, Change)> {
    let begins_query = |at: usize| {
        let first = tokens[at..].iter().find(|token| token.token != Token::LParen);
        first.is_some_and(|first| {
            ["select", "from", "values", "with", "table"].iter().any(|word| is_word(&first.token, word))
        })
    };
    let start = outermost(tokens).find(|at| *at > 2 && tokens[at - 1].token != Token::Period && begins_query(*at));
    let has_defaults = start.is_some_and(|at| at + 1 == tokens.len() && is_word(&tokens[at - 1].token, "default"));
    let (head, source) = tokens.split_at(start.map_or(tokens.len(), |at| at - usize::from(has_defaults)));
    let (path, matching) = parse_all(head, |parser| {
        parser.need("insert")?;
        parser.refuse(&["or replace", "or ignore"], NO_KEYS)?;
        parser.need("into")?;
        let path = parser.path()?;
        if parser.eat("as") {
            parser.name()?;
        }
        let matching = matching(parser)?;
        if source.is_empty() {
            parser.one_of(&[("values", ()), ("select", ())])?;
        }
        Ok::<_, Fault>((path, matching))
    })?;
    Ok((path, Change::Insert(Insert { with, matching, source: (!has_defaults).then(|| query(source)).transpose()? })))
}

fn matching(parser: &mut Parser) -> Parsed<Matching> {
    Ok(match !parser.eat("by position") && parser.eat("by name") {
        true => Matching::Name,
        false if parser.peek_token_ref().token == Token::LParen => Matching::Listed(parser.bracketed(Words::path)?),
        false => Matching::Position,
    })
}

fn modify(parser: &mut Parser, with: Option<ast::With>) -> Parsed<(Path, Change)> {
    let verb = parser.one_of(&["update", "delete from", "merge into"].map(|verb| (verb, verb)))?;
    let path = parser.path()?;
    let is_bare_alias = matches!(parser.peek_token_ref().token, Token::Word(_))
        && !["set", "using", "where"].iter().any(|word| parser.sees(word));
    let alias = (parser.eat("as") || is_bare_alias).then(|| parser.name()).transpose()?;
    let mut modify = Modify { with, alias, others: Vec::new(), join: None, filter: None, clauses: Vec::new() };
    if verb == "merge into" {
        parser.need("using")?;
        modify.others.push(parser.parse_table_and_joins()?);
        modify.join = Some(match parser.one_of(&[("on", true), ("using", false)])? {
            true => ast::JoinConstraint::On(parser.parse_expr()?),
            false => ast::JoinConstraint::Using(parser.bracketed(|parser| Ok(parser.parse_object_name(false)?))?),
        });
        while modify.clauses.is_empty() || parser.sees("when") {
            modify.clauses.push(clause(parser)?);
        }
    } else {
        let action =
            if verb == "update" { parser.need("set").and_then(|()| assignments(parser))? } else { Action::Delete };
        modify.clauses.push(Clause { side: Side::Both, condition: None, action });
        if parser.eat(if verb == "update" { "from" } else { "using" }) {
            modify.others = parser.parse_comma_separated(Parser::parse_table_and_joins)?;
        }
        modify.filter = parser.eat("where").then(|| parser.parse_expr()).transpose()?;
    }
    Ok((path, Change::Modify(modify)))
}

/// `a = x, (b, c) = (y, z)`.
fn assignments(parser: &mut Parser) -> Parsed<Action> {
    let (mut columns, mut values) = (Vec::new(), Vec::new());
    let ends = |parser: &Parser| {
        ["where", "from", "when"].iter().any(|word| parser.sees(word)) || parser.peek_token_ref().token == Token::EOF
    };
    while columns.is_empty() || (parser.consume_token(&Token::Comma) && !ends(parser)) {
        let is_several = parser.peek_token_ref().token == Token::LParen;
        columns.extend(if is_several { parser.bracketed(Words::path)? } else { vec![parser.path()?] });
        parser.expect_token(&Token::Eq)?;
        let _ = is_several && parser.eat("row");
        values.extend(if is_several { expressions(parser)? } else { vec![parser.parse_expr()?] });
    }
    Ok(Action::Write(Matching::Listed(columns), Some(values)))
}

fn expressions(parser: &mut Parser) -> Parsed<Vec<Expr>> {
    parser.bracketed(|parser| {
        parser.refuse(&["select"], "Give each column a subquery of its own, or use UPDATE … FROM.")?;
        Ok(parser.parse_expr()?)
    })
}

fn clause(parser: &mut Parser) -> Parsed<Clause> {
    let side = parser.one_of(&[
        ("when matched", Side::Both),
        ("when not matched by source", Side::TargetOnly),
        ("when not matched by target", Side::SourceOnly),
        ("when not matched", Side::SourceOnly),
    ])?;
    let condition = parser.eat("and").then(|| parser.parse_expr()).transpose()?;
    parser.need("then")?;
    let verbs = if side == Side::SourceOnly {
        &["insert", "do nothing", "error"][..]
    } else {
        &["update", "delete", "do nothing", "error"]
    };
    let action = match parser.one_of(&verbs.iter().map(|verb| (*verb, *verb)).collect::<Vec<_>>())? {
        "delete" => Action::Delete,
        "do nothing" => Action::Nothing,
        "error" if parser.sees("when") || parser.peek_token_ref().token == Token::EOF => Action::Fail(None),
        "error" => Action::Fail(Some(parser.parse_expr()?.into())),
        "update" if parser.eat("set") && !parser.consume_token(&Token::Mul) => assignments(parser)?,
        "insert" if parser.eat("default values") => Action::Write(Matching::Listed(Vec::new()), Some(Vec::new())),
        verb => {
            let matching = matching(parser)?;
            let has_values = verb == "insert" && !parser.consume_token(&Token::Mul) && parser.eat("values");
            Action::Write(matching, has_values.then(|| expressions(parser)).transpose()?)
        }
    };
    Ok(Clause { side, condition, action })
}
