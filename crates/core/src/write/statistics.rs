//! What is known of the values that were written to a field. DuckDB trusts it, so nothing here is ever a guess.

use parquet::file::metadata::ColumnChunkMetaData;

use crate::catalog::{Cell, cells};
use crate::parquet_file::chunk_extremes;
use crate::prune::{CALENDAR_PARTS, transformed};
use crate::{Column, Type, Value};

pub(super) const COLUMNS: &str =
    "data_file_id, table_id, column_id, column_size_bytes, value_count, null_count, min_value, max_value, contains_nan";

/// Longer text is bounded by its beginning.
const MAX_BOUND_BYTES: usize = 256;

#[derive(Clone, Debug)]
pub(super) struct Statistics {
    pub column_id: i64,
    pub ty: Type,
    pub bytes: u64,
    /// How many values, and how many NULLs.
    pub counts: Option<(u64, u64)>,
    pub extent: Extent,
    /// NaN is no part of the extent.
    pub has_nan: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Extent {
    Empty,
    Between(Value, Value),
    Unknown,
}

impl Extent {
    pub fn include(&mut self, other: Self) {
        *self = match (std::mem::replace(self, Self::Unknown), other) {
            (Self::Empty, only) | (only, Self::Empty) => only,
            (Self::Between(a, b), Self::Between(c, d)) => {
                Self::Between(std::cmp::min_by(a, c, Value::order), std::cmp::max_by(b, d, Value::order))
            }
            _ => Self::Unknown,
        };
    }

    /// The bounds as the catalog holds them, if there are any that it can hold.
    pub fn spelled(&self, ty: &Type) -> Option<(String, String)> {
        // A FLOAT is spelled as the DOUBLE that it equals, which stays true if the column is widened.
        let spell = |value: &Value| match value {
            Value::Boolean(flag) => u8::from(*flag).to_string(),
            Value::Float(_) => value.to_text(&Type::Float64),
            _ => value.to_text(ty),
        };
        match self {
            Self::Between(Value::Text(min), Value::Text(max)) => {
                let ((min, _), (max, cut_off)) = (shortened(min), shortened(max));
                let above = cut_off.map_or(Some(None), |letter| (letter..=char::MAX).nth(1).map(Some))?;
                Some((min.to_owned(), max.chars().chain(above).collect()))
            }
            Self::Between(min, max) => Some((spell(min), spell(max))),
            _ => None,
        }
    }
}

/// The start of a text, and the letter after that. DuckDB drops a bound that holds NUL.
fn shortened(text: &str) -> (&str, Option<char>) {
    let end = text.char_indices().find(|(at, letter)| *letter == '\0' || *at >= MAX_BOUND_BYTES);
    end.map_or((text, None), |(at, letter)| (&text[..at], Some(letter)))
}

/// Whether DuckDB and we agree on the order of a type's values and on the spelling of its bounds.
pub(super) fn is_bounded(ty: &Type) -> bool {
    ty.has_usable_bounds() || matches!(ty, Type::Json | Type::Uuid)
}

impl Statistics {
    pub fn empty(leaf: &Column) -> Self {
        let (column_id, ty) = (leaf.id, leaf.ty.clone());
        Self {
            column_id,
            has_nan: ty.is_float().then_some(false),
            ty,
            bytes: 0,
            counts: Some((0, 0)),
            extent: Extent::Empty,
        }
    }

    pub fn unknown(leaf: &Column) -> Self {
        Self { counts: None, extent: Extent::Unknown, has_nan: None, ..Self::empty(leaf) }
    }

    pub fn of_value(leaf: &Column, value: &Value) -> Self {
        let empty = Self::empty(leaf);
        match value {
            Value::Null => Self { counts: Some((0, 1)), ..empty },
            Value::Float(number) if number.is_nan() => Self { counts: Some((1, 0)), has_nan: Some(true), ..empty },
            _ if !is_bounded(&leaf.ty) => Self { counts: Some((1, 0)), extent: Extent::Unknown, ..empty },
            _ => Self { counts: Some((1, 0)), extent: Extent::Between(value.clone(), value.clone()), ..empty },
        }
    }

    /// What a Parquet footer says of a column chunk that holds `stored` values for `leaf`.
    pub fn of_chunk(leaf: &Column, chunk: &ColumnChunkMetaData, stored: &Type) -> Self {
        let footer = chunk.statistics();
        let nulls = footer.and_then(|footer| footer.null_count_opt());
        let counts = nulls.and_then(|nulls| Some((u64::try_from(chunk.num_values()).ok()?.checked_sub(nulls)?, nulls)));
        let extremes = match (&leaf.ty, footer) {
            (Type::Uuid, Some(footer)) if !footer.is_min_max_deprecated() && *stored == Type::Uuid => {
                [footer.min_bytes_opt(), footer.max_bytes_opt()].map(|bytes| Some(Value::uuid(bytes?.try_into().ok()?)))
            }
            (Type::Json, _) => chunk_extremes(chunk, stored, &Type::Varchar),
            (ty, _) => chunk_extremes(chunk, stored, ty),
        };
        let is_nan = |value: &Value| matches!(value, Value::Float(number) if number.is_nan());
        let extent = match extremes {
            [Some(min), Some(max)] if !is_nan(&min) && !is_nan(&max) => Extent::Between(min, max),
            _ if counts.is_some_and(|(values, _)| values == 0) => Extent::Empty,
            _ => Extent::Unknown,
        };
        let has_nan = match extent {
            _ if !leaf.ty.is_float() => None,
            Extent::Empty => Some(false),
            _ => footer.and_then(|footer| footer.nan_count_opt()).map(|count| count > 0),
        };
        Self { bytes: chunk.compressed_size().unsigned_abs(), counts, extent, has_nan, ..Self::empty(leaf) }
    }

    pub fn include(&mut self, other: Self) {
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.counts = self.counts.zip(other.counts).map(|(a, b)| (a.0.saturating_add(b.0), a.1.saturating_add(b.1)));
        self.has_nan = either(self.has_nan, other.has_nan);
        self.extent.include(other.extent);
    }

    /// The partition value that all these values have, if it is certain that they have the same.
    pub fn partition_value(&self, transform: &str) -> Option<Option<String>> {
        let (Extent::Between(min, max), Some(false), None | Some(false)) =
            (&self.extent, self.has_null(), self.has_nan)
        else {
            return (self.counts?.0 == 0).then_some(None);
        };
        let part = |value: &Value, transform: &str| transformed(value, &self.ty, transform);
        // Two times in one month of one year have only that month between them.
        let is_one = match CALENDAR_PARTS.iter().position(|part| *part == transform) {
            Some(at) => CALENDAR_PARTS[..=at].iter().all(|name| part(min, name) == part(max, name)),
            None => min == max,
        };
        let value = if transform == "identity" { min.to_text(&self.ty) } else { part(min, transform)?.to_string() };
        is_one.then_some(Some(value))
    }

    /// The [`COLUMNS`] of a file's row in the catalog.
    pub fn row(&self, file_id: i64, table_id: i64) -> Vec<Cell> {
        let ((values, nulls), (min, max)) = (self.counts.unzip(), self.extent.spelled(&self.ty).unzip());
        // NaN is above every bound, which DuckDB forgets for `<>`.
        let max = max.filter(|_| self.has_nan != Some(true));
        cells![file_id, table_id, self.column_id, self.bytes, values, nulls, min, max, self.has_nan]
    }

    pub fn has_null(&self) -> Option<bool> {
        self.counts.map(|(_, nulls)| nulls > 0)
    }
}

/// OR, where `None` is unknown.
pub(super) fn either(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(true) || b == Some(true) { Some(true) } else { a.and(b) }
}

/// Adds to the statistics of each field, or begins them.
pub(super) fn include_all(all: &mut Vec<Statistics>, more: impl IntoIterator<Item = Statistics>) {
    for more in more {
        match all.binary_search_by_key(&more.column_id, |own| own.column_id) {
            Ok(at) => all[at].include(more),
            Err(at) => all.insert(at, more),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bounds_of_text_are_short_hold_no_nul_and_still_bound_it() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..2000 {
            let letters = ['a', 'é', '\u{d7ff}', if rng.u8(..4) == 0 { '\0' } else { 'z' }];
            let text: String = (0..rng.usize(..300)).filter_map(|_| rng.choice(letters)).collect();
            let extent = Extent::Between(Value::Text(text.clone()), Value::Text(text.clone()));
            let (min, max) = extent.spelled(&Type::Varchar).unwrap();
            assert!(min <= text && text <= max && max.len() < 264 && !(min + &max).contains('\0'), "{text:?}");
        }
        let highest = Value::Text(char::MAX.to_string().repeat(100));
        assert_eq!(Extent::Between(highest.clone(), highest).spelled(&Type::Varchar), None);
    }
}
