//! Splits CSV into records and fields, without copying.
//!
//! The `csv` crate would not do: it reads `"a"b` as `ab`, lets an open quote swallow the rest of a file, and does not
//! tell `""` from nothing.

use std::borrow::Cow;

use memchr::{memchr, memchr2};

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub quote: Option<u8>,
    /// Before a quote inside quotes. Usually the quote itself.
    pub escape: u8,
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub start: u32,
    pub end: u32,
    pub quoting: Quoting,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Bare,
    Quoted,
    /// Quoted, with escapes inside.
    Escaped,
    /// The row ends before it.
    Absent,
}

/// Each with the offset of the opening quote.
#[derive(Clone, Copy)]
pub(super) enum Flaw {
    Unclosed(usize),
    TextAfterQuote(usize),
}

pub(super) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

impl Field {
    pub fn bare(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32, quoting: Quoting::Bare }
    }

    pub fn is_blank(self, bytes: &[u8]) -> bool {
        bytes[self.start as usize..self.end as usize].trim_ascii().is_empty()
    }
}

impl Dialect {
    /// Adds the fields of the record at `at`, and gives the offset of the next.
    #[inline]
    pub fn record(&self, bytes: &[u8], mut at: usize, fields: &mut Vec<Field>) -> Result<usize, Flaw> {
        loop {
            let opening = self.after_spaces(bytes, at);
            if self.quote.is_some() && bytes.get(opening).copied() == self.quote {
                let (closing, quoting) = self.closing_quote(bytes, opening).ok_or(Flaw::Unclosed(opening))?;
                at = self.after_spaces(bytes, closing + 1);
                if bytes.get(at).is_some_and(|byte| *byte != self.delimiter && !is_line_end(*byte)) {
                    return Err(Flaw::TextAfterQuote(opening));
                }
                fields.push(Field { quoting, ..Field::bare(opening + 1, closing) });
            } else {
                let end = self.end_of_bare(bytes, at);
                fields.push(Field::bare(at, end));
                at = end;
            }
            match bytes.get(at) {
                Some(byte) if *byte == self.delimiter => at += 1,
                Some(b'\r') if bytes.get(at + 1) == Some(&b'\n') => return Ok(at + 2),
                Some(_) => return Ok(at + 1),
                None => return Ok(at),
            }
        }
    }

    /// The end of the last whole record. Only quotes and line ends are looked at, so this is far quicker than parsing.
    pub fn boundary(&self, bytes: &[u8]) -> Option<usize> {
        // What follows a last `\r` may change its meaning.
        let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
        let (mut at, mut boundary) = (0, None);
        loop {
            let quote = self.quote.and_then(|quote| find(quote, &bytes[at..])).map(|offset| at + offset);
            let unquoted = &bytes[at..quote.unwrap_or(bytes.len())];
            boundary = unquoted.iter().rposition(|byte| is_line_end(*byte)).map(|end| at + end + 1).or(boundary);
            let Some(quote) = quote else { return boundary };
            let before = bytes[..quote].iter().rfind(|byte| !self.is_padding(**byte));
            at = match before {
                Some(byte) if *byte != self.delimiter && !is_line_end(*byte) => quote + 1,
                _ => match self.closing_quote(bytes, quote) {
                    Some((closing, _)) => closing + 1,
                    None => return boundary,
                },
            };
        }
    }

    /// Where the rows that hold nothing but delimiters and spaces start, at the end of whole records.
    pub fn empty_tail(&self, bytes: &[u8]) -> usize {
        let is_filler = |byte: &u8| *byte == self.delimiter || byte.is_ascii_whitespace();
        let Some(last) = bytes.iter().rposition(|byte| !is_filler(byte)) else { return 0 };
        let end = memchr2(b'\n', b'\r', &bytes[last..]).map_or(bytes.len(), |end| last + end + 1);
        end + usize::from(bytes[end - 1..].starts_with(b"\r\n"))
    }

    #[inline]
    pub fn text<'a>(&self, text: &'a str, field: Field) -> Cow<'a, str> {
        let text = &text[field.start as usize..field.end as usize];
        if field.quoting == Quoting::Escaped { self.unescaped(text).into() } else { text.into() }
    }

    fn unescaped(&self, mut rest: &str) -> String {
        let mut text = String::with_capacity(rest.len());
        while let Some(at) = memchr(self.escape, rest.as_bytes()) {
            let is_escape = self.is_escaped(rest.as_bytes().get(at + 1));
            let kept = at + usize::from(is_escape);
            text.extend([&rest[..at], &rest[kept..=kept]]);
            rest = &rest[kept + 1..];
        }
        text + rest
    }

    fn is_escaped(&self, next: Option<&u8>) -> bool {
        next.is_some_and(|next| *next == self.escape || Some(*next) == self.quote)
    }

    #[inline]
    fn closing_quote(&self, bytes: &[u8], opening: usize) -> Option<(usize, Quoting)> {
        let (quote, mut at, mut quoting) = (bytes[opening], opening + 1, Quoting::Quoted);
        loop {
            at = first_of([quote, self.escape], bytes, at);
            if *bytes.get(at)? == self.escape && self.is_escaped(bytes.get(at + 1)) {
                (at, quoting) = (at + 2, Quoting::Escaped);
            } else if bytes[at] == quote {
                return Some((at, quoting));
            } else {
                at += 1;
            }
        }
    }

    #[inline]
    fn end_of_bare(&self, bytes: &[u8], at: usize) -> usize {
        first_of([self.delimiter, b'\n', b'\r'], bytes, at)
    }

    #[inline]
    fn is_padding(&self, byte: u8) -> bool {
        byte == b' ' && self.delimiter != b' '
    }

    #[inline]
    fn after_spaces(&self, bytes: &[u8], mut at: usize) -> usize {
        while bytes.get(at).is_some_and(|byte| self.is_padding(*byte)) {
            at += 1;
        }
        at
    }
}

/// `memchr` is slow to start, and where every field is quoted the next quote is two bytes away.
#[inline]
fn find(mark: u8, bytes: &[u8]) -> Option<usize> {
    bytes.iter().take(2).position(|byte| *byte == mark).or_else(|| memchr(mark, bytes))
}

/// The offset of the first mark from `at` on, or the length. Most fields are too short for `memchr` to pay, so this
/// looks at eight bytes at a time.
#[inline(always)]
fn first_of<const N: usize>(marks: [u8; N], bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    while let Some(word) = bytes[at..].first_chunk().copied().map(u64::from_le_bytes) {
        let zero_bytes = |word: u64| word.wrapping_sub(ONES) & !word & (ONES << 7);
        let found = marks.iter().fold(0, |found, mark| found | zero_bytes(word ^ (ONES * u64::from(*mark))));
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + bytes[at..].iter().take_while(|byte| !marks.contains(byte)).count()
}
