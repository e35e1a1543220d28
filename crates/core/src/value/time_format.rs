//! The formats of `strptime`. chrono's parser takes more than DuckDB's, which would change what `try_strptime` gives.

use super::calendar::{MONTHS, days_from_civil, days_in_month};
use crate::{Error, Result};

/// In microseconds.
const SECOND: i64 = 1_000_000;
const WEEKDAYS: &str = "sunday monday tuesday wednesday thursday friday saturday";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Item {
    Letter(char),
    Spaces,
    Directive(char),
}

fn items(format: &str) -> Result<Vec<Item>> {
    let (mut parsed, mut letters) = (Vec::new(), format.chars());
    while let Some(letter) = letters.next() {
        match (letter == '%').then(|| letters.find(|letter| *letter != '-').unwrap_or(' ')) {
            None if letter.is_ascii_whitespace() => parsed.push(Item::Spaces),
            None | Some('%') => parsed.push(Item::Letter(letter)),
            Some('c') => parsed.extend(items("%x %X")?),
            Some('x') => parsed.extend(items("%Y-%m-%d")?),
            Some('X' | 'T') => parsed.extend(items("%H:%M:%S")?),
            Some(known) if "aAbBhdmyYHIpMSjfgz".contains(known) => parsed.push(Item::Directive(known)),
            Some(other) => {
                return Err(Error::unsupported(format!(
                    "lakeglass does not support %{other} in a format to read times by"
                )));
            }
        }
    }
    parsed.dedup_by(|a, b| [*a, *b] == [Item::Spaces; 2]);
    Ok(parsed)
}

/// Such as `%d/%m/%Y`.
#[derive(Clone, Debug, PartialEq)]
pub struct TimeFormat(Vec<Item>);

impl TimeFormat {
    pub fn new(format: &str) -> Result<Self> {
        items(format).map(Self)
    }

    pub fn has_clock(&self) -> bool {
        self.0.iter().any(|item| matches!(item, Item::Directive('H' | 'I' | 'M' | 'S' | 'f' | 'g' | 'z')))
    }

    pub fn has_offset(&self) -> bool {
        self.0.contains(&Item::Directive('z'))
    }

    /// The days since 1970 and the microseconds from that midnight in UTC, and the text that follows.
    /// What the format leaves out is as on 1 January 1900 at midnight.
    pub fn read_start<'a>(&self, text: &'a str) -> Option<(i64, i64, &'a str)> {
        Reader(text).moment(&self.0)
    }
}

/// The text that is still to be read.
struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn moment(mut self, items: &[Item]) -> Option<(i64, i64, &'a str)> {
        let (mut year, mut month, mut day, mut day_of_year, mut half_day) = (1900, 1, 1, None, None);
        let [mut hour, mut minute, mut second, mut micros, mut offset] = [0; 5];
        for item in items {
            match *item {
                Item::Letter(letter) => self.0 = self.0.strip_prefix(letter)?,
                Item::Spaces => self.0 = self.0.strip_prefix(|c: char| c.is_ascii_whitespace())?.trim_ascii_start(),
                Item::Directive('Y') => year = self.number(4, 0..=9999)?,
                Item::Directive('y') => year = (self.number(2, 0..=99)? + 31) % 100 + 1969,
                Item::Directive('m') => month = self.number(2, 1..=12)?,
                Item::Directive('d') => day = self.number(2, 1..=31)?,
                Item::Directive('j') => day_of_year = Some(self.number(3, 1..=366)?),
                Item::Directive('H') => hour = self.number(2, 0..=23)?,
                Item::Directive('I') => hour = self.number(2, 1..=12)?,
                Item::Directive('M') => minute = self.number(2, 0..=59)?,
                Item::Directive('S') => second = self.number(2, 0..=59)?,
                Item::Directive('f') => micros = self.fraction(6)?,
                Item::Directive('g') => micros = self.fraction(3)?,
                Item::Directive('p') => half_day = Some(self.word("am pm", false)?),
                Item::Directive('z') => offset = self.offset()?,
                Item::Directive(name @ ('a' | 'A')) => _ = self.word(WEEKDAYS, name == 'a')?,
                Item::Directive(name) => month = self.word(MONTHS, name != 'B')? + 1,
            }
        }
        let hour = half_day.map_or(Some(hour), |half| (hour <= 12).then_some(hour % 12 + 12 * half))?;
        let days = day_of_year.map_or(days_from_civil(year, month, day), |day| days_from_civil(year, 1, day));
        let micros = ((hour * 60 + minute - offset) * 60 + second) * SECOND + micros;
        (day <= days_in_month(year, month)).then_some((days, micros, self.0.trim_ascii_end()))
    }

    fn number(&mut self, most_digits: usize, range: std::ops::RangeInclusive<i64>) -> Option<i64> {
        let digits;
        (digits, self.0) = self.0.split_at(self.0.bytes().take(most_digits).take_while(u8::is_ascii_digit).count());
        digits.parse().ok().filter(|number| range.contains(number))
    }

    /// In microseconds.
    fn fraction(&mut self, most_digits: usize) -> Option<i64> {
        let before = self.0.len();
        Some(self.number(most_digits, 0..=SECOND)? * 10i64.pow((6 + self.0.len() - before) as u32))
    }

    /// Which of some words comes next, whole or by its first three letters.
    fn word(&mut self, words: &str, is_short: bool) -> Option<i64> {
        let mut words = words.split(' ').map(|word| if is_short { &word[..3] } else { word }).zip(0..);
        let (word, at) =
            words.find(|(word, _)| self.0.get(..word.len()).is_some_and(|next| next.eq_ignore_ascii_case(word)))?;
        self.0 = &self.0[word.len()..];
        Some(at)
    }

    /// In minutes: `+02`, `+0230` or `+02:30`.
    fn offset(&mut self) -> Option<i64> {
        let sign = 1 - 2 * self.word("+ -", false)?;
        let mut two_digits = |separator: &str| {
            let (digits, rest) = self.0.strip_prefix(separator)?.split_at_checked(2)?;
            let number = digits.parse::<i64>().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
            self.0 = rest;
            Some(number)
        };
        Some(sign * (two_digits("")? * 60 + two_digits(":").or_else(|| two_digits("")).unwrap_or(0)))
    }
}
