//! Chooses among the types and spellings that are left, or says why that cannot be done.

use lakeglass_core::{Error, Result};

use super::*;
use crate::job::{Job, Target, excerpt, in_column};
use crate::text::{Reading, Rigor};

/// The spellings that some column of the files proves to be in use.
#[derive(Default)]
pub(crate) struct Habits(Spellings);

impl Habits {
    pub fn of<'a>(guesses: impl IntoIterator<Item = &'a Guess>) -> Self {
        let proven = |guess: &Guess| match guess.spellings & (POINT | COMMA | DAY_FIRST | MONTH_FIRST) {
            _ if guess.odd > 0 => 0,
            POINT if guess.numbers[0].has_fraction || guess.spellings & PLAIN_NUMBER == 0 => POINT,
            COMMA if guess.numbers[1].has_fraction => COMMA,
            order @ (DAY_FIRST | MONTH_FIRST) => order,
            _ => 0,
        };
        Self(guesses.into_iter().fold(0, |all, guess| all | proven(guess)))
    }
}

impl Guess {
    /// How to read the column, or an error if its texts could mean two things.
    pub fn reading(&self, job: &Job, target: &Target, habits: &Habits) -> Result<Reading> {
        let mut reading = Reading::plain(target.column.ty.clone(), target.rigor);
        reading.converts_to_utc = self.source == Source::JsonText;
        if target.rigor != Rigor::Guessed {
            if reading.ty.is_number() {
                reading.marks = self.marks(job, target, habits)?;
            } else if reading.ty.infinity().is_some() {
                reading.dates = self.dates(job, target, habits)?;
            }
            return Ok(reading);
        }
        let is_surprising = |odd: &&Example| self.fitting > self.odd || is_amount(&odd.text);
        if let Some(Example { place, text }) = self.first_odd.as_ref().filter(is_surprising) {
            job.note(format!("The column {} is text because of '{}' ({place}).", target.column.name, excerpt(text)));
        }
        let has = |spellings: Spellings| self.spellings & spellings != 0;
        reading.ty = if self.odd > 0 || self.fitting == 0 {
            Type::Varchar
        } else if has(BOOLEANS) {
            // A column of nothing but F, or of NO, may hold anything.
            reading.words = WORDS[self.spellings.trailing_zeros() as usize];
            if has(1) || self.truths == [true; 2] { Type::Boolean } else { Type::Varchar }
        } else if has(NUMBERS) && !has(GIVEN_FORMAT) {
            let is_open = self.first_marked.is_none() && matches!(self.source, Source::Csv(mark) if mark != b',');
            reading.marks = if is_open { Marks::None } else { self.marks(job, target, habits)? };
            self.number_type(job, target, habits, reading.marks)
        } else if has(DATES) {
            reading.dates = self.dates(job, target, habits)?;
            self.date_type(reading.converts_to_utc)
        } else if has(TIME) {
            Type::TIME
        } else {
            Type::Uuid
        };
        Ok(reading)
    }

    fn marks(&self, job: &Job, target: &Target, habits: &Habits) -> Result<Marks> {
        let doubtful = |example: &Example| {
            let ways = ["'.'", "','"].map(|mark| job.options.spell("decimal_separator", mark));
            ambiguous(job, target, example, "has either decimals or thousands", &ways.join(" or "))
        };
        let is_semicolon = self.source == Source::Csv(b';');
        let is_plain = self.spellings & PLAIN_NUMBER != 0;
        Ok(match (job.options.decimal_comma, self.spellings & (POINT | COMMA), habits.0 & (POINT | COMMA)) {
            _ if !matches!(self.source, Source::Csv(_)) => Marks::Plain,
            // Between commas a point is a decimal point, whatever another file or row has.
            (None, COMMA, _)
                if target.rigor != Rigor::Guessed
                    && self.source == Source::Csv(b',')
                    && let Some(example) = &self.first_marked =>
            {
                return Err(doubtful(example));
            }
            (Some(true), ..) | (None, COMMA, _) => Marks::Comma,
            (Some(false), ..) | (None, POINT, _) | (None, _, POINT) => Marks::Point,
            _ if is_plain && self.source == Source::Csv(b',') => Marks::Plain,
            (None, _, COMMA) => Marks::Comma,
            (None, _, 0) if is_plain && !is_semicolon => Marks::Plain,
            (None, both, _) => match self.first_marked.as_ref().filter(|_| both != 0) {
                // A mark further on would be as doubtful.
                None => Marks::None,
                Some(example) => return Err(doubtful(example)),
            },
        })
    }

    fn number_type(&self, job: &Job, target: &Target, habits: &Habits, marks: Marks) -> Type {
        // Only between semicolons is 1,5 surely no list. With no decimal comma anywhere, 12.345.678 may be a code.
        let is_doubtful = self.source != Source::Csv(b';') || habits.0 & COMMA == 0;
        if marks == Marks::Comma && job.options.decimal_comma.is_none() && is_doubtful {
            let (name, option) = (&target.column.name, job.options.spell("decimal_separator", "','"));
            job.note(format!("The column {name} is text. With {option} it is read as numbers."));
            return Type::Varchar;
        }
        let numbers = self.numbers[usize::from(marks == Marks::Comma || self.spellings & (POINT | PLAIN_NUMBER) == 0)];
        match numbers {
            Numbers { is_code: true, .. } | Numbers { has_fraction: false, exceeds_bigint: true, .. } => Type::Varchar,
            Numbers { has_fraction: false, .. } => Type::BIGINT,
            _ if self.source == Source::Folder => Type::Varchar,
            Numbers { exceeds_double: false, .. } => Type::Float64,
            Numbers { whole_digits, scale, .. } if whole_digits + scale <= 38 => {
                Type::Decimal { precision: 38, scale: scale as u8 }
            }
            _ => Type::Varchar,
        }
    }

    fn dates(&self, job: &Job, target: &Target, habits: &Habits) -> Result<Dates> {
        let (left, formats) = (self.spellings & DATES, &job.options.time_formats);
        if left & GIVEN_FORMAT != 0 || (left == 0 && !formats.is_empty()) {
            return Ok(Dates::Given(formats.clone()));
        }
        let Some(example) = self.first_marked.as_ref().filter(|_| left != 0 && left & PLAIN_DATE == 0) else {
            return Ok(Dates::Plain);
        };
        let likely = likely_formats(&example.text);
        let doubt = match (left, habits.0 & (DAY_FIRST | MONTH_FIRST)) {
            (SHORT_YEAR, _) => "is a date with no century",
            (DAY_FIRST, _) => return Ok(Dates::DayFirst),
            (MONTH_FIRST, _) | (_, MONTH_FIRST) => return Ok(Dates::MonthFirst),
            (_, DAY_FIRST) => return Ok(Dates::DayFirst),
            // Those who write dates with points put the day first.
            _ if likely.first().is_some_and(|format| format.contains('.')) => return Ok(Dates::DayFirst),
            _ => "has either the day or the month first",
        };
        let ways: Vec<_> =
            likely.iter().map(|format| job.options.spell("dateformat", &format!("'{format}'"))).collect();
        Err(ambiguous(job, target, example, doubt, &ways.join(" or ")))
    }

    fn date_type(&self, converts_to_utc: bool) -> Type {
        match (self.has_offset && !converts_to_utc, self.has_nanos) {
            _ if !self.has_clock => Type::Date,
            (false, false) => Type::TIMESTAMP,
            (true, false) => Type::TIMESTAMP_TZ,
            (false, true) if !self.exceeds_nanos => Type::Timestamp(TimeUnit::Nanosecond),
            _ => Type::Varchar,
        }
    }
}

fn ambiguous(job: &Job, target: &Target, example: &Example, doubt: &str, ways: &str) -> Error {
    let name = &target.column.name;
    let mut hint = format!("Give {ways}.");
    if target.rigor == Rigor::Guessed {
        hint += &format!(" To keep the text, give {}.", job.options.spell_type(name, &Type::Varchar));
    }
    let error = Error::invalid(format!("'{}' is ambiguous: it {doubt}", excerpt(&example.text)));
    job.doubt(in_column(error, &example.place, name)).hint(hint)
}

/// Such as `$1,200` or `12.5 %`.
fn is_amount(text: &str) -> bool {
    let digits = text.trim_matches(['$', '€', '£', '¥', '%', '-', ' ', '\u{a0}']);
    text.contains(['$', '€', '£', '¥', '%'])
        && [Marks::Point, Marks::Comma].iter().any(|marks| marks.read(digits, |_| Some(())).is_some())
}
