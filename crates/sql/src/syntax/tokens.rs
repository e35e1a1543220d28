//! Respells the few pieces of DuckDB's grammar that sqlparser has no hook for as ones that it reads.

use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};

use super::is_keyword;

// Names of functions that nobody can type without meaning to.
pub(crate) const AT_VERSION: &str = "at version";
pub(crate) const AT_TIMESTAMP: &str = "at timestamp";
pub(crate) const DESCRIBE: &str = "describe query";
pub(crate) const SUMMARIZE: &str = "summarize query";
pub(crate) const SHOW_TABLES: &str = "show tables";

pub(super) fn respell(tokens: &[TokenWithSpan]) -> Vec<TokenWithSpan> {
    use Keyword::{AS, FROM, JOIN, SELECT, VALUES, WITH};
    let mut out: Vec<TokenWithSpan> = Vec::with_capacity(tokens.len());
    // For each open bracket, how many more to close with it.
    let mut unclosed = vec![0];
    let mut rest = tokens;
    while let Some(first) = rest.first() {
        let is = |at: usize, token: Token| rest.get(at).is_some_and(|other| other.token == token);
        let word = |at: usize, text: &str| matches!(rest.get(at).map(|other| &other.token), Some(Token::Word(word)) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(text));
        let (keyword, name) = (Token::make_keyword, |name| Token::make_word(name, Some('"')));
        let starts_query = match &out[..] {
            [] => true,
            [.., before, last] => last.token == Token::LParen && is_keyword(Some(before), &[FROM, JOIN, AS]),
            _ => false,
        };
        let (taken, respelled, extra) = if word(0, "at") && is(1, Token::LParen) && is(3, Token::RArrow) {
            // `AT (VERSION => e)` becomes a table hint, which also comes after the alias.
            let kind = if word(2, "version") {
                AT_VERSION
            } else if word(2, "timestamp") {
                AT_TIMESTAMP
            } else {
                "at"
            };
            unclosed.push(0);
            (4, vec![keyword("WITH"), Token::LParen, name(kind), Token::LParen], 1)
        } else if starts_query && word(0, "show") && word(1, "tables") {
            let schema = rest.get(3).filter(|_| word(2, "from")).map(|schema| match &schema.token {
                Token::Word(word) => Token::SingleQuotedString(word.value.clone()),
                other => other.clone(),
            });
            let call = [keyword("FROM"), name(SHOW_TABLES), Token::LParen]
                .into_iter()
                .chain(schema.clone())
                .chain([Token::RParen]);
            (if schema.is_some() { 4 } else { 2 }, call.collect(), 0)
        } else if starts_query
            && ["describe", "desc", "show", "summarize"].iter().any(|text| word(0, text))
            && rest.len() > 1
        {
            let function = if word(0, "summarize") { SUMMARIZE } else { DESCRIBE };
            let is_query = is(1, Token::LParen) || is_keyword(rest.get(1), &[SELECT, FROM, WITH, VALUES]);
            let call = [keyword("FROM"), name(function), Token::LParen, Token::LParen].into_iter();
            (1 + usize::from(word(1, "table")), call.chain((!is_query).then(|| keyword("FROM"))).collect(), 2)
        } else if starts_query && word(0, "table") {
            (1, vec![keyword("FROM")], 0)
        } else if word(0, "filter")
            && is(1, Token::LParen)
            && !word(2, "where")
            && out.last().is_some_and(|last| last.token == Token::RParen)
        {
            unclosed.push(0);
            (2, vec![keyword("FILTER"), Token::LParen, keyword("WHERE")], 0)
        } else if is(0, Token::Mul) && is(1, Token::Mul) {
            (2, vec![Token::Caret], 0)
        } else if is(0, Token::RParen) && unclosed.len() > 1 {
            (1, vec![Token::RParen; 1 + unclosed.pop().unwrap_or(0)], 0)
        } else {
            unclosed.extend(is(0, Token::LParen).then_some(0));
            (1, vec![first.token.clone()], 0)
        };
        unclosed.last_mut().into_iter().for_each(|count| *count += extra);
        out.extend(respelled.into_iter().map(|token| TokenWithSpan::new(token, first.span)));
        rest = &rest[taken..];
    }
    out.extend(std::iter::repeat_n(TokenWithSpan::wrap(Token::RParen), unclosed[0]));
    out
}
