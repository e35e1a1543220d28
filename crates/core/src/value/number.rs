//! Exact arithmetic on decimal digits, for parsing and converting numbers.

use super::{Type, i256};

/// `digits` × 10^-`scale`.
#[derive(Clone, Copy)]
pub(super) struct Digits {
    pub digits: i256,
    pub scale: i32,
}

/// Well past the 39 digits that any type holds, and short of where `i256` overflows.
const KEPT_DIGITS: usize = 72;

impl Digits {
    /// Reads `-1_000.5e3`, `0x1F` or `0b101`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        if text.starts_with('_') || text.ends_with('_') || text.contains("__") {
            return None;
        }
        let text = text.replace('_', "");
        for (prefix, radix) in [("0x", 16), ("0b", 2)] {
            if let Some(digits) = text.strip_prefix(prefix) {
                return Some(Self { digits: i256::from_parts(u128::from_str_radix(digits, radix).ok()?, 0), scale: 0 });
            }
        }
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let all = format!("{whole}{fraction}");
        if all.is_empty() || all.len() > 10_000 || !all.bytes().all(|b| b.is_ascii_digit()) {
            return None;
        }
        let significant = all.trim_start_matches('0');
        let (kept, dropped) = significant.split_at(significant.len().min(KEPT_DIGITS));
        // A last digit stands in for those dropped, so that the number is still known to be inexact.
        let sticky = u8::from(dropped.bytes().any(|b| b != b'0'));
        let digits = i256::from_string(&format!("{kept}{sticky}"))?;
        let scale = fraction.len() as i32 + 1 - dropped.len() as i32 - i32::from(exponent.parse::<i16>().ok()?);
        Some(Self { digits: if mantissa.starts_with('-') { -digits } else { digits }, scale })
    }

    /// The integer that stands for this number in `ty`, rounded half away from zero, and whether that is exact.
    pub fn fit(self, ty: &Type) -> Option<(i256, bool)> {
        let shift = i32::from(scale_of(ty)) - self.scale;
        let (digits, exact) = if self.digits == i256::ZERO {
            (i256::ZERO, true)
        } else if shift >= 0 {
            (self.digits.checked_mul(power_of_ten(shift)?)?, true)
        } else if let Some(divisor) = power_of_ten(-shift) {
            let (quotient, rest) = (self.digits / divisor, self.digits % divisor);
            let rounds_up = rest.wrapping_abs() >= divisor - rest.wrapping_abs();
            (if rounds_up { quotient + self.digits.signum() } else { quotient }, rest == i256::ZERO)
        } else {
            (i256::ZERO, false)
        };
        let (low, high) = match *ty {
            Type::Decimal { precision, .. } => {
                let limit = power_of_ten(precision.into())?;
                (i256::ONE - limit, limit)
            }
            Type::Integer { bits, signed: true } => (-(i256::ONE << (bits - 1)), i256::ONE << (bits - 1)),
            Type::Integer { bits, signed: false } => (i256::ZERO, i256::ONE << bits),
            _ => return None,
        };
        (low..high).contains(&digits).then_some((digits, exact))
    }

    pub fn to_float(self) -> f64 {
        // Both are exact doubles here, so their quotient is correctly rounded.
        match self.digits.to_i128() {
            Some(digits) if digits.unsigned_abs() < 1 << 53 && (0..=22).contains(&self.scale) => {
                digits as f64 / 10f64.powi(self.scale)
            }
            _ => format!("{}e{}", self.digits, -self.scale).parse().unwrap_or(f64::NAN),
        }
    }
}

pub(super) fn scale_of(ty: &Type) -> u8 {
    match ty {
        Type::Decimal { scale, .. } => *scale,
        _ => 0,
    }
}

fn power_of_ten(exponent: i32) -> Option<i256> {
    i256::from_i128(10).checked_pow(exponent.try_into().ok()?)
}
