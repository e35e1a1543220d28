//! Reads CREATE, DROP, ALTER and COMMENT.

use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};

use super::ast::{Expr, OrderByOptions, OrderBySort};
use super::statement::{Alteration, Change, ColumnDefinition, Existing, Path, Written};
use super::words::{Parsed, Words, excerpt, is_word, outermost};
use super::{Span, parse_all, query};
use crate::error::{Result, invalid};

const KINDS: [(&str, &str); 3] = [("table", "table"), ("view", "view"), ("schema", "schema")];
const OTHER_KINDS: [&str; 8] = ["macro", "function", "index", "unique", "sequence", "type", "secret", "persistent"];
const ONLY_KINDS: &str = "lakeglass defines schemas, tables and views. Run this in DuckDB.";
const CONSTRAINTS: [&str; 7] =
    ["primary key", "unique", "check", "foreign key", "references", "constraint", "generated"];
const ONLY_NOT_NULL: &str = "DuckLake has NOT NULL and DEFAULT, and no other constraints. Leave this one out.";

pub(super) fn create(text: &str, tokens: &[TokenWithSpan]) -> Result<(Path, Change)> {
    let split = outermost(tokens).find(|at| is_word(&tokens[*at].token, "as"));
    let (head, body) = split.map_or((tokens, &[][..]), |at| (&tokens[..at], &tokens[at + 1..]));
    let (kind, existing, path, names, columns) = parse_all(head, |parser| {
        parser.need("create")?;
        let replaces = parser.eat("or replace");
        parser.refuse(
            &["temp", "temporary"],
            "Every table is in a lake. Use a WITH query, or drop the table afterwards.",
        )?;
        parser.refuse(&OTHER_KINDS, ONLY_KINDS)?;
        let kind = parser.one_of(&KINDS)?;
        let existing = match (replaces, !replaces && parser.eat("if not exists")) {
            (true, _) => Existing::Replace,
            (_, true) => Existing::Keep,
            _ => Existing::Refuse,
        };
        let (path, has_list) = (parser.path()?, parser.peek_token_ref().token == Token::LParen);
        Ok::<_, super::Fault>(match (kind, split) {
            ("table", None) => (kind, existing, path, Vec::new(), parser.bracketed(|parser| column(text, parser))?),
            _ if has_list && kind != "schema" => (kind, existing, path, parser.bracketed(Words::name)?, Vec::new()),
            _ => (kind, existing, path, Vec::new(), Vec::new()),
        })
    })?;
    let ends_with = |words: &[&str]| {
        let start = body.len().checked_sub(words.len())?;
        body[start..].iter().zip(words).all(|(token, word)| is_word(&token.token, word)).then(|| &body[..start])
    };
    let change = match (kind, body) {
        ("schema", []) => Change::CreateSchema(existing),
        ("table", _) if split.is_none() => Change::CreateTable(existing, columns),
        ("table", [_, ..]) => {
            let without_data = ends_with(&["with", "no", "data"]);
            let query = query(without_data.or(ends_with(&["with", "data"])).unwrap_or(body))?;
            Change::CreateTableAs { existing, names, query, has_data: without_data.is_none() }
        }
        ("view", [first, ..]) => {
            let text = Written(excerpt(text, Span::new(first.span.start, body[body.len() - 1].span.end)).to_owned());
            query(body).map(|_| Change::CreateView { existing, names, text })?
        }
        _ => {
            return invalid("Syntax error: AS and a query go with a table or a view")
                .map_err(|error| path.blame(error));
        }
    };
    Ok((path, change))
}

fn column(text: &str, parser: &mut Parser) -> Parsed<ColumnDefinition> {
    parser.refuse(&CONSTRAINTS[..6], ONLY_NOT_NULL)?;
    let (path, data_type) = (parser.path()?, parser.parse_data_type()?);
    let mut column = ColumnDefinition { path, data_type, is_required: false, default: None };
    loop {
        parser.refuse(&CONSTRAINTS, ONLY_NOT_NULL)?;
        parser.refuse(&["as", "collate", "using compression"], ONLY_NOT_NULL)?;
        if parser.eat("not null") {
            column.is_required = true;
        } else if parser.eat("default") {
            // As in DuckDB, the expression ends before NOT, IS or a comparison.
            column.default = Some(parser.written(text, |parser| parser.parse_subexpr(super::dialect::OTHER - 1))?);
        } else if !parser.eat("null") {
            return Ok(column);
        }
    }
}

pub(super) fn drop(parser: &mut Parser) -> Parsed<(Path, Change)> {
    parser.need("drop")?;
    parser.refuse(&OTHER_KINDS, ONLY_KINDS)?;
    let (kind, if_exists, path) = (parser.one_of(&KINDS)?, parser.eat("if exists"), parser.path()?);
    let cascade = !parser.eat("restrict") && parser.eat("cascade");
    Ok((
        path,
        if kind == "schema" { Change::DropSchema { if_exists, cascade } } else { Change::Drop { kind, if_exists } },
    ))
}

pub(super) fn comment(parser: &mut Parser) -> Parsed<(Path, Change)> {
    parser.need("comment on")?;
    let (kind, mut path) = (parser.one_of(&[KINDS[0], KINDS[1], ("column", "column")])?, parser.path()?);
    if kind == "column" && path.parts.len() < 2 {
        return Ok(parser.expected("a table's name and a column's, with a dot between them", parser.peek_token())?);
    }
    let column = path.parts.pop_if(|_| kind == "column");
    parser.need("is")?;
    Ok((
        path,
        Change::Comment { kind: if column.is_some() { "table" } else { kind }, column, text: parser.parse_expr()? },
    ))
}

pub(super) fn alter(text: &str, parser: &mut Parser) -> Parsed<(Path, Change)> {
    parser.need("alter")?;
    let (kind, if_exists, path) = (parser.one_of(&KINDS[..2])?, parser.eat("if exists"), parser.path()?);
    let verbs = [
        "rename to",
        "rename",
        "add",
        "drop",
        "alter",
        "set partitioned by",
        "reset partitioned by",
        "set sorted by",
        "reset sorted by",
    ];
    let verb = parser.one_of(&verbs.map(|verb| (verb, verb))[..if kind == "view" { 1 } else { verbs.len() }])?;
    if !verb.contains(' ') {
        parser.eat("column");
    }
    let alteration = match verb {
        "rename to" => Alteration::Rename(parser.name()?),
        "rename" => Alteration::RenameColumn(parser.path()?, parser.need("to").and_then(|()| parser.name())?),
        "add" => Alteration::AddColumn { if_absent: parser.eat("if not exists"), column: column(text, parser)? },
        "drop" => {
            let dropping = Alteration::DropColumn { if_exists: parser.eat("if exists"), path: parser.path()? };
            let _ = parser.eat("cascade") || parser.eat("restrict");
            dropping
        }
        "alter" => alter_column(text, parser)?,
        "set partitioned by" => Alteration::PartitionBy(parser.bracketed(|parser| Ok(parser.parse_expr()?))?),
        "set sorted by" => Alteration::SortBy(parser.bracketed(|parser| sort_key(text, parser))?),
        "reset partitioned by" => Alteration::PartitionBy(Vec::new()),
        _ => Alteration::SortBy(Vec::new()),
    };
    Ok((path, Change::Alter { kind, if_exists, alteration }))
}

fn alter_column(text: &str, parser: &mut Parser) -> Parsed<Alteration> {
    let path = parser.path()?;
    let verbs = ["type", "set data type", "set type", "set default", "drop default", "set not null", "drop not null"];
    Ok(match parser.one_of(&verbs.map(|verb| (verb, verb)))? {
        "set default" => Alteration::SetDefault(path, Some(parser.written(text, Parser::parse_expr)?)),
        "drop default" => Alteration::SetDefault(path, None),
        verb @ ("set not null" | "drop not null") => Alteration::SetRequired(path, verb == "set not null"),
        _ => {
            let data_type = parser.parse_data_type()?;
            if parser.sees("using") {
                let refusal = parser.refuse(
                    &["using"],
                    "A type can only widen. Add a column, fill it with UPDATE, and drop the old one.",
                );
                parser.need("using")?;
                let is_column = |expr: &Expr| matches!(expr, Expr::Identifier(name) if name.value.eq_ignore_ascii_case(&path.parts.join(".")));
                match parser.parse_expr()? {
                    Expr::Cast { expr, data_type: cast, .. } if is_column(&expr) && cast == data_type => {}
                    expr if is_column(&expr) => {}
                    _ => refusal?,
                }
            }
            Alteration::SetType(path, data_type)
        }
    })
}

fn sort_key(text: &str, parser: &mut Parser) -> Parsed<(Written, OrderByOptions)> {
    let (_, key) = parser.written(text, Parser::parse_expr)?;
    let sort = (!parser.eat("asc") && parser.eat("desc")).then_some(OrderBySort::Desc);
    Ok((key, OrderByOptions { sort, nulls_first: Some(!parser.eat("nulls last") && parser.eat("nulls first")) }))
}
