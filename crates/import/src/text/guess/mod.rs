//! Finds a column's type and spelling by ruling out each that one of its texts does not fit.

mod choice;

use arrow_schema::TimeUnit;
pub(crate) use choice::Habits;
use lakeglass_core::Type;

use super::moments::{Dates, likely_formats, time_of_day};
use super::numbers::{Marks, unbounded};
use crate::{Caller, Options};

/// Ways to write a value, one bit each. The first three are those of `WORDS`.
type Spellings = u16;
const WORDS: [[&str; 2]; 3] = [["false", "true"], ["no", "yes"], ["f", "t"]];
const BOOLEANS: Spellings = 0b111;
const PLAIN_NUMBER: Spellings = 1 << 3;
const POINT: Spellings = 1 << 4;
const COMMA: Spellings = 1 << 5;
const TIME: Spellings = 1 << 6;
const PLAIN_DATE: Spellings = 1 << 7;
const DAY_FIRST: Spellings = 1 << 8;
const MONTH_FIRST: Spellings = 1 << 9;
const SHORT_YEAR: Spellings = 1 << 10;
const GIVEN_FORMAT: Spellings = 1 << 11;
const UUID: Spellings = 1 << 12;
const NUMBERS: Spellings = PLAIN_NUMBER | POINT | COMMA;
const LOCAL_DATES: Spellings = DAY_FIRST | MONTH_FIRST | SHORT_YEAR;
const DATES: Spellings = PLAIN_DATE | LOCAL_DATES | GIVEN_FORMAT;

/// After this many texts that fit nothing, and no more that fit, a column is plainly text.
const PATIENCE: u64 = 100;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// With its delimiter, which hints at the decimal mark.
    Csv(u8),
    JsonText,
    JsonNumber,
    Folder,
}

#[derive(Clone)]
pub(crate) struct Guess {
    source: Source,
    /// Those that fit every text but the odd ones.
    spellings: Spellings,
    fitting: u64,
    odd: u64,
    first_odd: Option<Example>,
    /// The first text whose meaning depends on the spelling.
    first_marked: Option<Example>,
    truths: [bool; 2],
    /// With a decimal point, and with a decimal comma.
    numbers: [Numbers; 2],
    has_clock: bool,
    has_offset: bool,
    has_nanos: bool,
    exceeds_nanos: bool,
}

#[derive(Clone)]
struct Example {
    place: String,
    text: String,
}

/// What a column's numbers need of a type.
#[derive(Clone, Copy, Default)]
struct Numbers {
    has_fraction: bool,
    exceeds_bigint: bool,
    exceeds_double: bool,
    is_code: bool,
    whole_digits: i32,
    scale: i32,
}

impl Guess {
    pub fn new(options: &Options, source: Source) -> Self {
        let numbers = options.decimal_comma.map_or(NUMBERS, |is_comma| if is_comma { COMMA } else { NUMBERS - COMMA });
        let dates = if options.time_formats.is_empty() { DATES - GIVEN_FORMAT } else { DATES - LOCAL_DATES };
        let spellings = match source {
            Source::Csv(_) => BOOLEANS | numbers | TIME | dates,
            Source::JsonText if options.caller == Caller::Sql => UUID | TIME | (dates & !LOCAL_DATES),
            Source::JsonText => UUID | TIME | dates,
            Source::JsonNumber => PLAIN_NUMBER,
            Source::Folder => PLAIN_NUMBER | PLAIN_DATE,
        };
        let (fitting, odd, first_odd, first_marked, truths, numbers) = Default::default();
        let [has_clock, has_offset, has_nanos, exceeds_nanos] = [false; 4];
        Self {
            source,
            spellings,
            fitting,
            odd,
            first_odd,
            first_marked,
            truths,
            numbers,
            has_clock,
            has_offset,
            has_nanos,
            exceeds_nanos,
        }
    }

    /// Whether a text could be a value of any type but text.
    pub fn is_typed(text: &str, options: &Options) -> bool {
        Self::new(options, Source::Csv(b'\t')).fit(text, options) != 0
    }

    /// For a column that is in several files: commas between fields speak against decimal commas in all of them.
    pub fn is_also_in(&mut self, delimiter: u8) {
        if delimiter == b',' || (delimiter == b';' && self.source != Source::Csv(b',')) {
            self.source = Source::Csv(delimiter);
        }
    }

    pub fn see(&mut self, text: &str, options: &Options, place: impl Fn() -> String) {
        if self.odd > PATIENCE.max(self.fitting) || (text.trim().is_empty() && matches!(self.source, Source::Csv(_))) {
            return;
        }
        let example = || Example { place: place(), text: text.to_owned() };
        let fit = self.fit(text, options);
        if fit == 0 {
            self.odd += 1;
            self.first_odd.get_or_insert_with(example);
            return;
        }
        (self.spellings, self.fitting) = (fit, self.fitting + 1);
        let is_marked = || {
            if fit & NUMBERS != 0 {
                text.bytes().any(|byte| matches!(byte, b'.' | b','))
            } else {
                fit & PLAIN_DATE == 0
            }
        };
        if self.first_marked.is_none() && is_marked() {
            self.first_marked = Some(example());
        }
    }

    /// Those of the spellings left that fit a text.
    fn fit(&mut self, text: &str, options: &Options) -> Spellings {
        let (left, mut fit) = (self.spellings, 0);
        for (at, words) in WORDS.iter().enumerate().filter(|(at, _)| left & (1 << at) != 0) {
            if let Some(truth) = words.iter().position(|word| text.trim().eq_ignore_ascii_case(word)) {
                (self.truths[truth], fit) = (true, fit | (1 << at));
            }
        }
        if left & NUMBERS != 0 {
            fit |= self.fit_number(text);
        }
        if left & DATES != 0 {
            fit |= self.fit_date(text, options);
        }
        if left & TIME != 0 && time_of_day(text).is_some_and(|nanos| nanos % 1000 == 0) {
            fit |= TIME;
        }
        if left & UUID != 0 && is_uuid(text) {
            fit |= UUID;
        }
        fit & left
    }

    fn fit_number(&mut self, text: &str) -> Spellings {
        let [point, comma] = &mut self.numbers;
        let mut fit = 0;
        // The usual case, which is the same whatever the marks are.
        if (1..=f64::DIGITS as usize).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit()) {
            for numbers in [point, comma] {
                numbers.is_code |= text.len() > 1 && text.starts_with('0');
                numbers.whole_digits = numbers.whole_digits.max(text.len() as i32);
            }
            return NUMBERS;
        }
        if self.spellings & PLAIN_NUMBER != 0 && point.see(text, Marks::Plain) {
            fit = PLAIN_NUMBER | POINT;
        } else if self.spellings & POINT != 0 && point.see(text, Marks::Point) {
            fit = POINT;
        }
        if self.spellings & COMMA != 0 && comma.see(text, Marks::Comma) {
            fit |= COMMA;
        }
        fit
    }

    fn fit_date(&mut self, text: &str, options: &Options) -> Spellings {
        let plain = Dates::Plain.read(text);
        let mut fit = if is_infinity(text) { DATES } else { 0 };
        let left = self.spellings;
        let other = |spelling: Spellings, dates: Dates| {
            (left & spelling != 0 && plain.is_none()).then(|| dates.read(text)).flatten()
        };
        let moments = [
            (PLAIN_DATE | DAY_FIRST | MONTH_FIRST, plain),
            (DAY_FIRST, other(DAY_FIRST, Dates::DayFirst)),
            (MONTH_FIRST, other(MONTH_FIRST, Dates::MonthFirst)),
            (GIVEN_FORMAT, Dates::read_as(&options.time_formats, text)),
        ];
        for (spellings, moment) in moments {
            let Some(moment) = moment else { continue };
            fit |= spellings;
            self.has_clock |= moment.clock.is_some();
            self.has_offset |= moment.offset.is_some();
            self.has_nanos |= moment.ticks(&Type::TIMESTAMP).is_none();
            self.exceeds_nanos |= moment.ticks(&Type::Timestamp(TimeUnit::Nanosecond)).is_none();
        }
        if fit == 0 && self.spellings & SHORT_YEAR != 0 && !likely_formats(text).is_empty() { SHORT_YEAR } else { fit }
    }
}

impl Numbers {
    /// Whether the text is a number.
    fn see(&mut self, text: &str, marks: Marks) -> bool {
        let needs = marks.read(text, |numeral| {
            Some(Self {
                has_fraction: !numeral.is_whole,
                exceeds_bigint: numeral.digits > 18
                    && numeral.scaled(0).is_none_or(|whole| i64::try_from(whole).is_err()),
                exceeds_double: !numeral.double().is_some_and(|(_, is_exact)| is_exact),
                is_code: numeral.has_leading_zero || numeral.has_plus,
                whole_digits: numeral.digits as i32 - numeral.scale,
                scale: numeral.scale,
            })
        });
        // No decimal holds NaN or an infinity.
        let unbounded = || unbounded(text).map(|_| Self { has_fraction: true, whole_digits: 39, ..Self::default() });
        let Some(needs) = needs.or_else(unbounded) else { return false };
        self.has_fraction |= needs.has_fraction;
        self.exceeds_bigint |= needs.exceeds_bigint;
        self.exceeds_double |= needs.exceeds_double;
        self.is_code |= needs.is_code;
        (self.whole_digits, self.scale) = (self.whole_digits.max(needs.whole_digits), self.scale.max(needs.scale));
        true
    }
}

pub(super) fn is_infinity(text: &str) -> bool {
    matches!(text.trim(), "infinity" | "-infinity")
}

/// As a UUID is printed, so that it is printed the same again.
pub(super) fn is_uuid(text: &str) -> bool {
    let fits = |(at, byte): (usize, u8)| match at {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => matches!(byte, b'0'..=b'9' | b'a'..=b'f'),
    };
    text.len() == 36 && text.bytes().enumerate().all(fits)
}
