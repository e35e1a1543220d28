//! From the text of a cell to a value. A [`Guess`] finds how a column is written, and a [`Reading`] reads it so.

mod arrays;
mod guess;
mod moments;
mod numbers;

pub(crate) use guess::{Guess, Habits, Source};
use lakeglass_core::value::i256;
use lakeglass_core::{Type, Value};
use moments::Dates;
use numbers::{Marks, Numeral};

/// How a column came by its type, which decides what may be read as that type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rigor {
    /// We chose it: only what would have led us to the same choice.
    Guessed,
    /// It is the table's: whatever it holds exactly.
    Exact,
    /// The user named it for these files: leading zeros may go too, and a float may be the nearest one.
    Asked,
}

#[derive(Clone, Debug)]
pub(crate) struct Reading {
    pub ty: Type,
    pub rigor: Rigor,
    marks: Marks,
    dates: Dates,
    /// For false and true, where the type is guessed.
    words: [&'static str; 2],
    /// Whether a timestamp with an offset may go, as UTC, into a column with no zone. DuckDB reads JSON so.
    converts_to_utc: bool,
}

impl Reading {
    pub fn plain(ty: Type, rigor: Rigor) -> Self {
        Self { ty, rigor, marks: Marks::Plain, dates: Dates::Plain, words: ["false", "true"], converts_to_utc: false }
    }

    pub fn with_rigor(&self, rigor: Rigor) -> Self {
        Self { rigor, ..self.clone() }
    }

    /// Whether an empty or blank text is a value, and not a way to write NULL.
    pub fn keeps_blanks(&self) -> bool {
        matches!(self.ty, Type::Varchar | Type::Blob)
    }

    pub fn value(&self, text: &str) -> Option<Value> {
        match &self.ty {
            Type::Varchar => Some(Value::Text(text.to_owned())),
            Type::Boolean => self.boolean(text).map(Value::Boolean),
            Type::Integer { bits: 128, .. } => {
                self.marks.read(text, |numeral| numeral.exactly(&self.ty).filter(|_| self.admits(numeral)))
            }
            Type::Integer { .. } => Value::fitted(i256::from_i128(self.integer(text)?), &self.ty),
            Type::Decimal { precision, scale } => {
                self.decimal(text, 10u128.checked_pow((*precision).into())?, *scale).map(Value::integer)
            }
            Type::Float32 => self.float(text).map(|value| Value::Float(value.into())),
            Type::Float64 => self.double(text).map(Value::Float),
            Type::Date | Type::Timestamp(_) | Type::TimestampTz(_) => self.instant(text).map(Value::integer),
            Type::Time(_) => self.time(text).map(Value::integer),
            Type::Json => {
                serde_json::from_str::<serde::de::IgnoredAny>(text).ok().map(|_| Value::Text(text.to_owned()))
            }
            Type::Uuid if self.rigor == Rigor::Guessed => guess::is_uuid(text).then(|| Value::Text(text.to_owned())),
            ty if ty.is_nested() => self.within(Value::parse(text, &ty.with_leaves(&|_| Type::Varchar)).ok()?, ty),
            ty => Value::parse_exact(text, ty).ok(),
        }
    }

    /// Reads the texts inside a nested value, each as strictly as a cell.
    fn within(&self, value: Value, ty: &Type) -> Option<Value> {
        let inner = ty.children();
        let inside = |value: Value, at: usize| self.within(value, &inner.get(at)?.ty);
        match value {
            Value::Text(text) => Self::plain(ty.clone(), self.rigor).value(&text),
            Value::List(items) => items.into_iter().map(|item| inside(item, 0)).collect::<Option<_>>().map(Value::List),
            Value::Struct(fields) => fields
                .into_iter()
                .zip(0..)
                .map(|(field, at)| inside(field, at))
                .collect::<Option<_>>()
                .map(Value::Struct),
            Value::Map(entries) => {
                let entries = entries.into_iter().map(|(key, value)| inside(key, 0).zip(inside(value, 1)));
                entries.collect::<Option<_>>().map(Value::Map)
            }
            null => Some(null),
        }
    }

    fn boolean(&self, text: &str) -> Option<bool> {
        match self.words.iter().position(|word| text.trim().eq_ignore_ascii_case(word)) {
            None if self.rigor != Rigor::Guessed => Some(Value::parse(text, &self.ty).ok()? == Value::Boolean(true)),
            at => at.map(|at| at == 1),
        }
    }

    /// A zero or a plus before the digits marks a code or a phone number, which a number would not give back.
    #[inline]
    fn admits(&self, numeral: &Numeral) -> bool {
        const SHORTEST_PHONE_NUMBER: u32 = 7;
        match self.rigor {
            _ if !(numeral.has_leading_zero | numeral.has_plus) => true,
            Rigor::Guessed => false,
            Rigor::Exact => !numeral.is_whole || (!numeral.has_leading_zero && numeral.digits < SHORTEST_PHONE_NUMBER),
            Rigor::Asked => true,
        }
    }

    #[inline]
    fn integer(&self, text: &str) -> Option<i128> {
        self.marks.read(text, |numeral| {
            (self.admits(numeral) && (numeral.is_whole || self.rigor != Rigor::Guessed)).then(|| numeral.scaled(0))?
        })
    }

    #[inline]
    fn decimal(&self, text: &str, limit: u128, scale: u8) -> Option<i128> {
        self.marks.read(text, |numeral| {
            numeral.scaled(scale).filter(|digits| self.admits(numeral) && digits.unsigned_abs() < limit)
        })
    }

    #[inline]
    fn double(&self, text: &str) -> Option<f64> {
        self.marks.read(text, |numeral| self.if_kept(numeral, numeral.double()?)).or_else(|| numbers::unbounded(text))
    }

    fn float(&self, text: &str) -> Option<f32> {
        let finite = self.marks.read(text, |numeral| self.if_kept(numeral, numeral.float()?));
        finite.or_else(|| numbers::unbounded(text).map(|value| value as f32))
    }

    #[inline]
    fn if_kept<T>(&self, numeral: &Numeral, (value, is_exact): (T, bool)) -> Option<T> {
        (self.admits(numeral) && (is_exact || self.rigor == Rigor::Asked)).then_some(value)
    }

    #[inline]
    fn instant(&self, text: &str) -> Option<i64> {
        let Some(moment) = self.dates.read(text) else { return self.rare_instant(text) };
        let fits = match (&self.ty, self.rigor) {
            (Type::TimestampTz(_), _) => true,
            (Type::Date, Rigor::Guessed) => moment.clock.is_none(),
            (_, Rigor::Guessed) => moment.offset.is_none() || self.converts_to_utc,
            _ => moment.offset.unwrap_or(0) == 0 || self.converts_to_utc,
        };
        moment.ticks(&self.ty).filter(|_| fits)
    }

    /// The infinities, and years before the first or after 9999.
    #[cold]
    fn rare_instant(&self, text: &str) -> Option<i64> {
        let text = text.trim();
        let is_far = text.contains("(BC)") || text.bytes().take_while(u8::is_ascii_digit).count() > 4;
        let has_offset = || Value::parse(text, &Type::TIMESTAMP).ok() != Value::parse(text, &Type::TIMESTAMP_TZ).ok();
        let is_sound =
            is_far && self.rigor != Rigor::Guessed && (matches!(self.ty, Type::TimestampTz(_)) || !has_offset());
        (guess::is_infinity(text) || is_sound).then(|| Value::parse_exact(text, &self.ty).ok()?.as_i64())?
    }

    fn time(&self, text: &str) -> Option<i64> {
        const END_OF_DAY: i64 = 86_400_000_000_000;
        let is_end = || text.trim() == "24:00:00" && self.rigor != Rigor::Guessed;
        let (nanos, tick) =
            (moments::time_of_day(text).or_else(|| is_end().then_some(END_OF_DAY))?, self.ty.tick()? as i64);
        (nanos % tick == 0).then_some(nanos / tick)
    }
}
