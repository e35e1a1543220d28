//! The small steps by which statements are read. sqlparser reads the queries, expressions and types inside them.

use datafusion::sql::sqlparser::ast::Spanned;
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan};

use super::names;
use super::statement::{Path, Written};
use crate::error::{SqlError, not_supported};

pub(super) type Parsed<T> = Result<T, Fault>;

pub(super) enum Fault {
    Syntax(ParserError),
    Refused(SqlError),
}

impl From<ParserError> for Fault {
    fn from(error: ParserError) -> Self {
        Self::Syntax(error)
    }
}

pub(super) fn is_word(token: &Token, text: &str) -> bool {
    matches!(token, Token::Word(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(text))
}

/// The positions of the tokens that are in no brackets, and of the brackets that open there.
pub(super) fn outermost(tokens: &[TokenWithSpan]) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    (0..tokens.len()).filter(move |at| {
        let was_outside = depth == 0;
        depth += i32::from(tokens[*at].token == Token::LParen) - i32::from(tokens[*at].token == Token::RParen);
        was_outside
    })
}

/// The text that a span covers.
pub(super) fn excerpt(text: &str, span: Span) -> &str {
    let offset = |Location { line, column }| {
        let start: usize = text.split_inclusive('\n').take(line.saturating_sub(1) as usize).map(str::len).sum();
        text[start..].char_indices().nth(column.saturating_sub(1) as usize).map_or(text.len(), |(at, _)| start + at)
    };
    text.get(offset(span.start)..offset(span.end)).unwrap_or_default()
}

pub(super) trait Words {
    /// Whether these words, with spaces between them, come next.
    fn sees(&self, words: &str) -> bool;

    fn eat(&mut self, words: &str) -> bool;

    /// What goes with the first of some phrases that comes next.
    fn one_of<T: Clone>(&mut self, choices: &[(&str, T)]) -> Parsed<T>;

    fn need(&mut self, words: &str) -> Parsed<()> {
        self.one_of(&[(words, ())])
    }

    /// Refuses any of some phrases that comes next.
    fn refuse(&self, phrases: &[&str], hint: &str) -> Parsed<()>;

    fn name(&mut self) -> Parsed<String>;

    fn path(&mut self) -> Parsed<Path>;

    /// `(a, b, c)`.
    fn bracketed<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>>;

    /// Reads something, and keeps its spelling in `text`, the script.
    fn written<T>(
        &mut self,
        text: &str,
        read: impl FnOnce(&mut Self) -> Result<T, ParserError>,
    ) -> Parsed<(T, Written)>;
}

impl Words for Parser<'_> {
    fn sees(&self, words: &str) -> bool {
        words.split(' ').enumerate().all(|(at, word)| is_word(&self.peek_nth_token_ref(at).token, word))
    }

    fn eat(&mut self, words: &str) -> bool {
        let is_next = self.sees(words);
        words.split(' ').filter(|_| is_next).for_each(|_| self.advance_token());
        is_next
    }

    fn one_of<T: Clone>(&mut self, choices: &[(&str, T)]) -> Parsed<T> {
        if let Some((_, meaning)) = choices.iter().find(|(words, _)| self.eat(words)) {
            return Ok(meaning.clone());
        }
        let phrases: Vec<_> = choices.iter().map(|(words, _)| words.to_uppercase()).collect();
        Ok(self.expected(&phrases.join(" or "), self.peek_token())?)
    }

    fn refuse(&self, phrases: &[&str], hint: &str) -> Parsed<()> {
        phrases.iter().find(|phrase| self.sees(phrase)).map_or(Ok(()), |phrase| {
            let error = not_supported(format_args!("{} here", phrase.to_uppercase())).hint(hint);
            Err(Fault::Refused(SqlError::from(error).at(self.peek_token_ref().span)))
        })
    }

    fn name(&mut self) -> Parsed<String> {
        Ok(self.parse_identifier()?.value)
    }

    fn path(&mut self) -> Parsed<Path> {
        let name = self.parse_object_name(false)?;
        Ok(Path { parts: names::parts(&name), span: name.span() })
    }

    fn bracketed<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect_token(&Token::LParen)?;
        let mut items = vec![item(self)?];
        while self.consume_token(&Token::Comma) && self.peek_token_ref().token != Token::RParen {
            items.push(item(self)?);
        }
        self.expect_token(&Token::RParen)?;
        Ok(items)
    }

    fn written<T>(
        &mut self,
        text: &str,
        read: impl FnOnce(&mut Self) -> Result<T, ParserError>,
    ) -> Parsed<(T, Written)> {
        let start = self.peek_token_ref().span.start;
        let value = read(self)?;
        Ok((value, Written(excerpt(text, Span::new(start, self.get_current_token().span.end)).to_owned())))
    }
}
