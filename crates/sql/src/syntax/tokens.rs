//! Respells the few pieces of DuckDB's grammar that sqlparser has no hook for as ones that it reads.

use std::borrow::Cow;

use datafusion::sql::sqlparser::keywords::Keyword::{
    ALL, AS, BY, DISTINCT, EXCEPT, FROM, INTERSECT, JOIN, NAME, SELECT, UNION, VALUES, WITH,
};
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};

use super::{is_keyword, is_word};

// Names of functions that nobody types without meaning to.
pub(crate) const AT_VERSION: &str = "at version";
pub(crate) const AT_TIMESTAMP: &str = "at timestamp";
pub(crate) const DESCRIBE: &str = "describe query";
pub(crate) const SUMMARIZE: &str = "summarize query";
pub(crate) const SHOW_TABLES: &str = "show tables";

/// The fields of the struct that `MAP(key, value)` is read as.
pub(super) const MAP_FIELDS: [&str; 2] = ["map's key", "map's value"];

pub(super) fn respell(tokens: &[TokenWithSpan]) -> Vec<TokenWithSpan> {
    let mut out: Vec<TokenWithSpan> = Vec::with_capacity(tokens.len());
    // For each open bracket, how many more to close with it.
    let mut unclosed = vec![0];
    let tokens = with_map_types(tokens);
    let mut rest = &tokens[..];
    while let Some(first) = rest.first() {
        let (taken, mut respelled) = replacement(&out, rest).unwrap_or_else(|| (1, vec![first.token.clone()]));
        let opened = |tokens: &mut dyn Iterator<Item = &Token>| {
            tokens.map(|token| i32::from(*token == Token::LParen) - i32::from(*token == Token::RParen)).sum::<i32>()
        };
        let before = opened(&mut rest[..taken].iter().map(|token| &token.token));
        let extra = (opened(&mut respelled.iter()) - before) as usize;
        match before {
            1 => unclosed.push(extra),
            -1 if unclosed.len() > 1 => respelled.resize(1 + unclosed.pop().unwrap_or(0), Token::RParen),
            _ => unclosed.last_mut().into_iter().for_each(|count| *count += extra),
        }
        out.extend(respelled.into_iter().map(|token| TokenWithSpan::new(token, first.span)));
        rest = &rest[taken..];
    }
    out.extend(std::iter::repeat_n(TokenWithSpan::wrap(Token::RParen), unclosed[0]));
    with_select_lists(&out)
}

/// How many of the next tokens to replace, and by what.
fn replacement(before: &[TokenWithSpan], rest: &[TokenWithSpan]) -> Option<(usize, Vec<Token>)> {
    let is = |at: usize, token: Token| rest.get(at).is_some_and(|other| other.token == token);
    let word = |at: usize, text: &str| match rest.get(at).map(|other| &other.token) {
        Some(Token::Word(word)) => word.quote_style.is_none() && word.value.eq_ignore_ascii_case(text),
        _ => false,
    };
    let (keyword, name) = (Token::make_keyword, |name| Token::make_word(name, Some('"')));
    let starts_query = match before {
        [] => true,
        [.., clause, last] => last.token == Token::LParen && is_keyword(Some(clause), &[FROM, JOIN, AS]),
        _ => false,
    };
    let follows_call = before.last().is_some_and(|last| last.token == Token::RParen);
    Some(match &rest[0].token {
        Token::EscapedStringLiteral(text) => (1, vec![Token::SingleQuotedString(text.clone())]),
        ty @ Token::Word(_)
            if ["timestamp_s", "timestamp_ms", "timestamp_us", "timestamp_ns", "time_ns"]
                .iter()
                .any(|name| word(0, name))
                && let Some(text @ Token::SingleQuotedString(_)) = rest.get(1).map(|next| &next.token) =>
        {
            (2, vec![keyword("CAST"), Token::LParen, text.clone(), keyword("AS"), ty.clone(), Token::RParen])
        }
        Token::Mul if is(1, Token::Mul) => (2, vec![Token::Caret]),
        // `AT (VERSION => e)` becomes a table hint, which also comes after the alias.
        _ if word(0, "at") && is(1, Token::LParen) && is(3, Token::RArrow) => {
            let kind = [AT_VERSION, AT_TIMESTAMP].into_iter().find(|kind| word(2, &kind[3..])).unwrap_or("at");
            (4, vec![keyword("WITH"), Token::LParen, name(kind), Token::LParen])
        }
        _ if starts_query && word(0, "show") && word(1, "tables") => {
            let schema = rest.get(3).filter(|_| word(2, "from")).map(|schema| match &schema.token {
                Token::Word(word) => Token::SingleQuotedString(word.value.clone()),
                other => Token::SingleQuotedString(other.to_string()),
            });
            let call = [keyword("FROM"), name(SHOW_TABLES), Token::LParen].into_iter().chain(schema.clone());
            (if schema.is_some() { 4 } else { 2 }, call.chain([Token::RParen]).collect())
        }
        _ if starts_query
            && rest.len() > 1
            && ["describe", "desc", "show", "summarize"].iter().any(|text| word(0, text)) =>
        {
            let function = if word(0, "summarize") { SUMMARIZE } else { DESCRIBE };
            let is_query = is(1, Token::LParen) || is_keyword(rest.get(1), &[SELECT, FROM, WITH, VALUES]);
            let call = [keyword("FROM"), name(function), Token::LParen, Token::LParen].into_iter();
            (1 + usize::from(word(1, "table")), call.chain((!is_query).then(|| keyword("FROM"))).collect())
        }
        _ if starts_query && word(0, "table") => (1, vec![keyword("FROM")]),
        _ if follows_call && word(0, "filter") && is(1, Token::LParen) && !word(2, "where") => {
            (2, vec![keyword("FILTER"), Token::LParen, keyword("WHERE")])
        }
        _ if word(0, "as") && word(1, "materialized") && is(2, Token::LParen) => (2, vec![keyword("AS")]),
        _ if word(0, "as") && word(1, "not") && word(2, "materialized") => (3, vec![keyword("AS")]),
        _ => return None,
    })
}

/// Makes a struct of each MAP that is a type, and not a call.
fn with_map_types(tokens: &[TokenWithSpan]) -> Cow<'_, [TokenWithSpan]> {
    let is = |at: usize, word: &str| tokens.get(at).is_some_and(|token| is_word(&token.token, word));
    if !(0..tokens.len()).any(|at| is(at, "map")) {
        return tokens.into();
    }
    let defines_columns = is(0, "create") || is(0, "alter");
    // For each open bracket: whether it holds types, and whether it is a map's.
    let (mut brackets, mut out) = (Vec::<(bool, bool)>::new(), Vec::<TokenWithSpan>::new());
    for (at, token) in tokens.iter().enumerate() {
        let field = |name: &str| TokenWithSpan::new(Token::make_word(name, Some('"')), token.span);
        out.push(token.clone());
        match token.token {
            Token::LParen if at >= 2 && (is(at - 1, "map") || is(at - 1, "struct")) => {
                let follows_name =
                    matches!(tokens[at - 2].token, Token::Word(_)) && !is(at - 2, "table") && !is(at - 2, "exists");
                let is_type = brackets.last().is_some_and(|bracket| bracket.0)
                    || tokens[at - 2].token == Token::DoubleColon
                    || (follows_name && (defines_columns || (is(at - 2, "as") && !brackets.is_empty())));
                brackets.push((is_type, is_type && is(at - 1, "map")));
                if let ([.., name, _], Some((_, true))) = (&mut out[..], brackets.last()) {
                    name.token = Token::make_keyword("STRUCT");
                    out.push(field(MAP_FIELDS[0]));
                }
            }
            Token::LParen => brackets.push((false, false)),
            Token::RParen => _ = brackets.pop(),
            Token::Comma if brackets.last().is_some_and(|bracket| bracket.1) => out.push(field(MAP_FIELDS[1])),
            _ => {}
        }
    }
    out.into()
}

/// Puts `SELECT *` before each FROM that begins a query with no SELECT of its own.
fn with_select_lists(tokens: &[TokenWithSpan]) -> Vec<TokenWithSpan> {
    #[derive(Clone, Copy, PartialEq)]
    enum Place {
        Start,
        InWith,
        /// After the FROM at this position, and no SELECT.
        FromFirst(usize),
        Elsewhere,
    }
    let (mut places, mut bare) = (vec![Place::Start], vec![false; tokens.len()]);
    for (at, token) in tokens.iter().enumerate() {
        if token.token == Token::RParen && places.len() > 1 {
            places.pop();
            continue;
        }
        let (last, is) = (places.len() - 1, |keywords: &[_]| is_keyword(Some(token), keywords));
        places[last] = match places[last] {
            _ if is(&[UNION, EXCEPT, INTERSECT]) => Place::Start,
            Place::Start if is(&[ALL, DISTINCT, BY, NAME]) => Place::Start,
            Place::Start if is(&[WITH]) => Place::InWith,
            Place::Start | Place::InWith if is(&[FROM]) => {
                bare[at] = true;
                Place::FromFirst(at)
            }
            Place::FromFirst(from) if is(&[SELECT]) => {
                bare[from] = false;
                Place::Elsewhere
            }
            Place::InWith if is(&[SELECT]) => Place::Elsewhere,
            Place::Start => Place::Elsewhere,
            place => place,
        };
        places.extend((token.token == Token::LParen).then_some(Place::Start));
    }
    let completed = tokens.iter().zip(bare).flat_map(|(token, is_bare)| {
        let select = is_bare
            .then(|| [Token::make_keyword("SELECT"), Token::Mul].map(|added| TokenWithSpan::new(added, token.span)));
        select.into_iter().flatten().chain([token.clone()])
    });
    completed.collect()
}
