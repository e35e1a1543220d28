//! Numbers as people write them, and whether a type holds all their digits.

use std::fmt::LowerExp;

use lakeglass_core::{Type, Value};

/// What may stand between the digits of a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Marks {
    /// Neither points nor commas.
    None,
    /// `1234.5`
    Plain,
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// Between thousands, whatever the decimal mark is. An ordinary space is not among them: phone numbers have those.
const NEUTRAL_GROUPING: [char; 5] = ['\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
/// A `u64` holds any number of this many digits.
const EXACT_DIGITS: u32 = 19;
const POWERS_OF_TEN: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
    1e21, 1e22,
];

/// `mantissa` × 10^-`scale`, unless there are more `digits` than the mantissa holds.
pub(super) struct Numeral<'a> {
    text: &'a str,
    point: u8,
    is_negative: bool,
    mantissa: u64,
    /// From the first that is not zero.
    pub digits: u32,
    pub scale: i32,
    /// With neither a decimal mark nor an exponent.
    pub is_whole: bool,
    pub has_leading_zero: bool,
    pub has_plus: bool,
}

impl Marks {
    #[inline]
    pub(super) fn read<T>(self, text: &str, take: impl Fn(&Numeral) -> Option<T>) -> Option<T> {
        let point = match self {
            // No UTF-8 has this byte.
            Self::None => 0xff,
            Self::Plain | Self::Point => b'.',
            Self::Comma => b',',
        };
        match Numeral::scan(text, point) {
            Some(numeral) => take(&numeral),
            None => take(&Numeral::scan(&self.ungrouped(text)?, point)?),
        }
    }

    /// Without spaces around it or marks between its thousands, if those are all in their places.
    #[cold]
    fn ungrouped(self, text: &str) -> Option<String> {
        let text = text.trim();
        let (sign, text) = text.strip_prefix(['-', '−']).map_or(("", text), |rest| ("-", rest));
        let (point, grouping) = match self {
            Self::Plain => return Some(format!("{sign}{text}")),
            Self::None => ('.', NEUTRAL_GROUPING[0]),
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        };
        let (whole, fraction) = text.split_at(text.find(point).unwrap_or(text.len()));
        let groups: Vec<&str> = whole.split(|mark| mark == grouping || NEUTRAL_GROUPING.contains(&mark)).collect();
        let are_thousands = (1..=3).contains(&groups[0].len())
            && groups[1..].iter().all(|group| group.len() == 3)
            && !whole.starts_with('0')
            && groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()));
        let is_address = text.parse::<std::net::Ipv4Addr>().is_ok();
        (groups.len() == 1 || (are_thousands && !is_address)).then(|| format!("{sign}{}{fraction}", groups.concat()))
    }
}

impl<'a> Numeral<'a> {
    #[inline(always)]
    fn scan(text: &'a str, point: u8) -> Option<Self> {
        let (is_negative, has_plus) = (text.starts_with('-'), text.starts_with('+'));
        let bytes = &text.as_bytes()[usize::from(is_negative | has_plus)..];
        let mut mantissa = 0u64;
        let mut run_of_digits = |mut at: usize| {
            while let Some(digit) = bytes.get(at).map(|byte| byte.wrapping_sub(b'0')).filter(|digit| *digit < 10) {
                (mantissa, at) = (mantissa.wrapping_mul(10).wrapping_add(digit.into()), at + 1);
            }
            at
        };
        let whole = run_of_digits(0);
        let end = if bytes.get(whole) == Some(&point) { run_of_digits(whole + 1) } else { whole };
        let places = end.saturating_sub(whole + 1);
        let exponent = match &bytes[end..] {
            _ if whole + places == 0 => return None,
            [] => 0,
            [b'e' | b'E', exponent @ ..] => text[text.len() - exponent.len()..].parse::<i16>().ok()?,
            _ => return None,
        };
        let zeros = bytes[..end].iter().take_while(|byte| **byte == b'0' || **byte == point).count();
        Some(Self {
            text,
            point,
            is_negative,
            mantissa,
            digits: (whole + places + usize::from(zeros > whole) - zeros) as u32,
            scale: places as i32 - i32::from(exponent),
            is_whole: whole == bytes.len(),
            has_leading_zero: whole > 1 && zeros > 0,
            has_plus,
        })
    }

    /// The number times 10^`scale`, if that is an integer of up to 38 digits.
    #[inline]
    pub fn scaled(&self, scale: u8) -> Option<i128> {
        let magnitude = match i32::from(scale) - self.scale {
            0 if self.digits <= EXACT_DIGITS => i128::from(self.mantissa),
            shift @ 1..=18 if self.digits <= EXACT_DIGITS => {
                i128::from(self.mantissa) * i128::from(10u64.pow(shift as u32))
            }
            _ => return self.scaled_slowly(scale),
        };
        Some(if self.is_negative { -magnitude } else { magnitude })
    }

    #[cold]
    fn scaled_slowly(&self, scale: u8) -> Option<i128> {
        let Value::Integer(digits) = self.exactly(&Type::decimal(38, scale)?)? else { return None };
        digits.to_i128()
    }

    pub fn exactly(&self, ty: &Type) -> Option<Value> {
        Value::parse_exact(&self.with_point(), ty).ok()
    }

    /// The nearest double, and whether that, printed to as many digits, is this number again.
    #[inline]
    pub fn double(&self) -> Option<(f64, bool)> {
        let is_small = self.digits <= EXACT_DIGITS && (0..POWERS_OF_TEN.len() as i32).contains(&self.scale);
        if is_small && self.digits <= f64::DIGITS {
            // Both are exact doubles, so their quotient is correctly rounded.
            let magnitude = self.mantissa as f64 / POWERS_OF_TEN[self.scale as usize];
            return Some((if self.is_negative { -magnitude } else { magnitude }, true));
        }
        let value: f64 = self.with_point().parse().ok()?;
        value.is_finite().then(|| (value, (is_small && self.is_nearest_to(value)) || self.is_printed_by(value)))
    }

    pub fn float(&self) -> Option<(f32, bool)> {
        let value: f32 = self.with_point().parse().ok()?;
        let is_short = self.digits <= f32::DIGITS && value.is_normal();
        value.is_finite().then(|| (value, is_short || self.is_printed_by(value)))
    }

    /// Whether `value` is within half a unit of the last digit. Printing it to find out would take ten times as long.
    fn is_nearest_to(&self, value: f64) -> bool {
        let bits = value.abs().to_bits();
        let (significand, shift) = (u128::from((bits & ((1 << 52) - 1)) | (1 << 52)), 1075 - (bits >> 52) as i32);
        (1..=u128::from(self.mantissa).leading_zeros().min(127) as i32).contains(&shift) && {
            let (exact, written) = (significand * 10u128.pow(self.scale as u32), u128::from(self.mantissa) << shift);
            exact.abs_diff(written) <= 1 << (shift - 1)
        }
    }

    #[cold]
    fn is_printed_by(&self, value: impl LowerExp) -> bool {
        let significant = |text: &str| {
            let digits = text.chars().take_while(|letter| !matches!(letter, 'e' | 'E')).filter(char::is_ascii_digit);
            digits.collect::<String>().trim_matches('0').to_owned()
        };
        let own = significant(self.text);
        // A long id may happen to be a double exactly, but would not be shown as it was written.
        let may_be_longhand = !self.is_whole && (1..=100).contains(&own.len());
        own == significant(&format!("{value:e}"))
            || (may_be_longhand && own == significant(&format!("{value:.*e}", own.len() - 1)))
    }

    fn with_point(&self) -> std::borrow::Cow<'a, str> {
        if self.point == b',' { self.text.replace(',', ".").into() } else { self.text.into() }
    }
}

/// NaN and the infinities, which are no numerals.
pub(super) fn unbounded(text: &str) -> Option<f64> {
    let text = text.trim();
    text.parse::<f64>().ok().filter(|value| !value.is_finite() && text.ends_with(char::is_alphabetic))
}
