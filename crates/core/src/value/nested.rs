//! Reads lists, structs and maps from text.
//!
//! DuckDB has two spellings. Its display text is `[a, 'it\'s', NULL]`, `{'k': 1}`, `{k=v}`. But before 2.0 it
//! inlines a struct as an SQL literal, `{'a': 'it''s', 'd': CAST('2020-01-01' AS DATE)}`, where a backslash is only that.

use super::display::is_plain;
use super::{Column, Type, Value};
use crate::{Error, Result};

/// Reads display text. `None` when it does not have the type's shape.
pub(super) fn parse(text: &str, ty: &Type) -> Result<Option<Value>> {
    let mut reader = Reader::new(text);
    let value = reader.displayed(ty, "").filter(|_| reader.rest.is_empty());
    reader.invalid.map_or(Ok(value), Err)
}

impl Value {
    /// Reads a cell of an inlined table, in either spelling. What either could have written is display text, which is
    /// how every DuckDB reads it.
    pub(crate) fn parse_inlined(text: &str, ty: &Type) -> Result<Self> {
        if matches!(ty, Type::Struct(_)) && text.contains('\\') {
            let mut reader = Reader::new(text);
            if let Some(value) = reader.displayed(ty, "").filter(|_| reader.rest.is_empty() && reader.is_as_written) {
                return Ok(value);
            }
        }
        let mut reader = Reader::new(text);
        let literal = matches!(ty, Type::Struct(_)).then(|| reader.literal(ty)).flatten();
        literal.filter(|_| reader.rest.is_empty()).map_or_else(|| Self::parse(text, ty), Ok)
    }
}

/// Recursion follows the type, whose depth is limited, and never the text.
struct Reader<'a> {
    rest: &'a str,
    /// Why a scalar did not parse, which says more than that the whole did not.
    invalid: Option<Error>,
    /// Whether the display text so far has just the quotes and escapes that DuckDB 2.0 writes.
    is_as_written: bool,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        Self { rest: text, invalid: None, is_as_written: true }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_ascii_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn scalar(&mut self, text: &str, ty: &Type) -> Option<Value> {
        Value::parse(text, ty).map_err(|error| self.invalid = Some(error)).ok()
    }

    fn sequence<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    /// `{name: value, …}` in any order; fields that are left out are NULL.
    fn fields(
        &mut self,
        fields: &[Column],
        name: fn(&mut Self) -> Option<String>,
        value: fn(&mut Self, &Type) -> Option<Value>,
    ) -> Option<Value> {
        let mut values = vec![Value::Null; fields.len()];
        self.sequence("}", |reader| {
            let name = name(reader)?;
            let at = fields.iter().position(|field| field.name.eq_ignore_ascii_case(&name))?;
            reader.expect(":")?;
            values[at] = value(reader, &fields[at].ty)?;
            Some(())
        })?;
        Some(Value::Struct(values))
    }

    /// A value in display text, which runs to one of `stops` unless it is quoted or bracketed.
    fn displayed(&mut self, ty: &Type, stops: &str) -> Option<Value> {
        match ty {
            Type::List(element) if self.eat("[") => {
                self.sequence("]", |reader| reader.displayed(&element.ty, ",]")).map(Value::List)
            }
            Type::Struct(fields) if self.eat("{") => {
                self.fields(fields, |reader| Some(reader.word(":")?.0), |reader, ty| reader.displayed(ty, ",}"))
            }
            Type::Map(key, value) if self.eat("{") => {
                let entry = |reader: &mut Self| {
                    let key = reader.displayed(&key.ty, "=").filter(|key| *key != Value::Null)?;
                    reader.expect("=")?;
                    Some((key, reader.displayed(&value.ty, ",}")?))
                };
                self.sequence("}", entry).map(Value::Map)
            }
            // A list of JSON values is displayed as a JSON array.
            Type::Json if stops == ",]" && !self.rest.trim_ascii_start().starts_with('\'') => {
                let text = self.bare(stops)?;
                Some(if text == "NULL" { Value::Null } else { Value::Text(text) })
            }
            _ => match self.word(stops)? {
                (text, false) if text.eq_ignore_ascii_case("null") && !stops.is_empty() => Some(Value::Null),
                _ if ty.is_nested() => None,
                (text, is_quoted) => {
                    self.is_as_written &= is_quoted == (text.contains('\\') || !is_plain(&text));
                    self.scalar(&text, ty)
                }
            },
        }
    }

    /// The text of a scalar, and whether it was quoted.
    fn word(&mut self, stops: &str) -> Option<(String, bool)> {
        let Some(quote) = ["'", "\""].into_iter().find(|quote| self.eat(quote)) else {
            return Some((self.bare(stops)?, false));
        };
        let (mut text, mut letters) = (String::new(), self.rest.chars());
        loop {
            match letters.next()? {
                '\\' => {
                    text.push(letters.next()?);
                    self.is_as_written &= text.ends_with(['\\', '\'']);
                }
                letter if quote.starts_with(letter) => break,
                letter => text.push(letter),
            }
        }
        self.rest = letters.as_str();
        Some((text, true))
    }

    /// Text up to the first stop that is outside all brackets and double quotes.
    fn bare(&mut self, stops: &str) -> Option<String> {
        let (mut depth, mut quoted, mut escaped) = (0usize, false, false);
        let end = self.rest.find(|letter| {
            let was_escaped = std::mem::take(&mut escaped);
            match letter {
                '\\' if quoted => escaped = !was_escaped,
                '"' if !was_escaped => quoted = !quoted,
                _ if quoted => {}
                _ if depth == 0 && stops.contains(letter) => return true,
                '[' | '{' | '(' => depth += 1,
                ']' | '}' | ')' => depth = depth.saturating_sub(1),
                _ => {}
            }
            false
        })?;
        let (text, rest) = self.rest.split_at(end);
        self.rest = rest;
        Some(text.trim_ascii().to_owned())
    }

    /// A value in the SQL spelling.
    fn literal(&mut self, ty: &Type) -> Option<Value> {
        if self.eat("NULL") {
            return Some(Value::Null);
        }
        match ty {
            Type::Struct(fields) if self.eat("{") => self.fields(fields, Self::string, Self::literal),
            Type::List(_) | Type::Map(..) if self.rest.trim_ascii_start().starts_with(['[', '{']) => {
                self.displayed(ty, ",}")
            }
            _ if self.eat("CAST(") => {
                let text = self.string()?;
                self.expect("AS")?;
                self.bare(")")?;
                self.expect(")")?;
                self.scalar(&text, ty)
            }
            _ if self.eat("CONCAT(") => {
                let parts =
                    self.sequence(")", |reader| if reader.eat("chr(0)") { Some("\0".into()) } else { reader.string() });
                self.scalar(&parts?.concat(), ty)
            }
            _ if self.rest.trim_ascii_start().starts_with('\'') => {
                let text = self.string()?;
                if self.eat("::") {
                    self.bare(",}")?;
                }
                self.scalar(&text, ty)
            }
            // Only numbers and booleans go unquoted here: anything else is display text.
            _ if ty.is_number() || *ty == Type::Boolean => {
                let text = self.bare(",}")?;
                self.scalar(&text, ty)
            }
            _ => None,
        }
    }

    /// `'it''s'`.
    fn string(&mut self) -> Option<String> {
        self.expect("'")?;
        let mut text = String::new();
        loop {
            let (part, rest) = self.rest.split_once('\'')?;
            text.push_str(part);
            self.rest = rest.strip_prefix('\'').unwrap_or(rest);
            if !rest.starts_with('\'') {
                return Some(text);
            }
            text.push('\'');
        }
    }
}
