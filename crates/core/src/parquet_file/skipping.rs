//! Rules out row groups and pages by a file's own statistics, bloom filters and page index.

use std::collections::HashMap;

use parquet::basic::Type as Physical;
use parquet::bloom_filter::Sbbf;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::file::page_index::index_reader::decode_column_index;
use parquet::file::page_index::offset_index::PageLocation;
use roaring::RoaringBitmap;

use super::{ParquetFile, bitmap, guard};
use crate::prune::{Bounds, Condition, Predicate};
use crate::value::i256;
use crate::{Result, Type, Value};

/// With fewer bytes at stake in a row group, reading them is quicker than another round trip.
const MIN_BYTES_FOR_LOOKUP: i64 = 64 << 10;
const MAX_INDEX_BYTES: u64 = 8 << 20;

/// What a file has to say about a tested field.
pub(crate) enum Evidence {
    /// The file lacks it, so every row has this value.
    Constant(Value),
    Leaf {
        leaf: usize,
        ty: Type,
    },
}

/// One leaf's lookup structures in one row group.
#[derive(Default)]
struct Lookups {
    bloom: Option<Sbbf>,
    pages: Option<(ColumnIndexMetaData, Vec<PageLocation>)>,
}

impl ParquetFile {
    /// The rows of a group that may match. `evidence` is by column id; `wanted` are the top-level columns to be read.
    pub async fn rows_that_may_match(
        &self,
        group: usize,
        predicate: &Predicate,
        evidence: &HashMap<i64, Evidence>,
        wanted: &[usize],
    ) -> Result<RoaringBitmap> {
        let (metadata, all) = (self.metadata.row_group(group), &self.row_groups[group]);
        let chunk_may_match = |condition: &Condition| {
            let bounds = match evidence.get(&condition.field().id) {
                Some(Evidence::Constant(value)) => Bounds::exactly(value.clone()),
                Some(Evidence::Leaf { leaf, ty }) => chunk_bounds(
                    metadata.column(*leaf),
                    all.len() as u64,
                    ty,
                    condition,
                    self.omits_bounds_around_nan(),
                ),
                None => Bounds::UNKNOWN,
            };
            bounds.may_pass(&condition.test, &condition.field().ty)
        };
        if !predicate.may_match(&mut |condition| chunk_may_match(condition)) {
            return Ok(RoaringBitmap::new());
        }

        let sizes =
            wanted.iter().flat_map(|root| self.leaves_of(*root)).map(|leaf| metadata.column(leaf).compressed_size());
        let mut lookups = HashMap::new();
        if self.is_fetched || sizes.fold(0, i64::saturating_add) >= MIN_BYTES_FOR_LOOKUP {
            let mut leaves = HashMap::<usize, bool>::new();
            for condition in predicate.conditions() {
                if let Some(Evidence::Leaf { leaf, .. }) = evidence.get(&condition.field().id) {
                    *leaves.entry(*leaf).or_default() |= condition.candidates().is_some();
                }
            }
            let fetches =
                leaves.into_iter().map(async |(leaf, bloom)| Ok((leaf, self.lookups(group, leaf, bloom).await?)));
            let fetched: Result<_> = futures::future::try_join_all(fetches).await;
            lookups.extend(fetched.map_err(|error| self.found.blame(error))?);
        }
        let (every, none) = (bitmap(all.clone()), RoaringBitmap::new());
        Ok(predicate.fold(&every, &none, &mut |condition| match evidence.get(&condition.field().id) {
            _ if !chunk_may_match(condition) => none.clone(),
            Some(Evidence::Leaf { leaf, ty }) => match lookups.get(leaf) {
                Some(Lookups { bloom: Some(bloom), .. })
                    if !bloom_allows(bloom, metadata.column(*leaf), ty, condition) =>
                {
                    none.clone()
                }
                Some(Lookups { pages: Some((index, pages)), .. }) => {
                    let mut rows = none.clone();
                    let start =
                        |page: usize| pages.get(page).map_or(all.end, |page| all.start + page.first_row_index as u32);
                    for page in 0..pages.len() {
                        let bounds = page_bounds(index, page, ty, condition);
                        if bounds.may_pass(&condition.test, &condition.field().ty) {
                            rows.insert_range(start(page)..start(page + 1));
                        }
                    }
                    rows
                }
                _ => every.clone(),
            },
            _ => every.clone(),
        }))
    }

    /// DuckDB gives a column chunk that holds a NaN no bounds at all. Other writers give it those of the other values.
    fn omits_bounds_around_nan(&self) -> bool {
        let version =
            self.metadata.file_metadata().created_by().and_then(|writer| writer.strip_prefix("DuckDB version v"));
        let mut numbers =
            version.into_iter().flat_map(|version| version.split('.')).map_while(|number| number.parse::<u32>().ok());
        (numbers.next(), numbers.next()) >= (Some(1), Some(5))
    }

    /// What does not decode is left out, and so rules nothing out.
    async fn lookups(&self, group: usize, leaf: usize, wants_bloom: bool) -> Result<Lookups> {
        let column = self.metadata.row_group(group).column(leaf);
        let read = async |range: Option<std::ops::Range<u64>>| match range {
            Some(range) if range.end <= self.found.size && range.end - range.start <= MAX_INDEX_BYTES => {
                self.found.read_one(range).await.map(Some)
            }
            _ => Ok(None),
        };
        let bloom = column.bloom_filter_offset().zip(column.bloom_filter_length()).filter(|_| wants_bloom);
        let bloom =
            bloom.and_then(|(start, length)| Some(start.try_into().ok()?..start as u64 + u64::try_from(length).ok()?));
        let leaves = if column.column_index_range().is_some() { vec![leaf] } else { Vec::new() };
        let (bloom, index, mut pages) =
            futures::try_join!(read(bloom), read(column.column_index_range()), self.page_locations(group, &leaves))?;
        let bloom = bloom.and_then(|bytes| guard::without_panic(|| Ok(Sbbf::from_bytes(&bytes)?)).ok());
        let index = index
            .and_then(|bytes| guard::without_panic(|| Ok(decode_column_index(&bytes, column.column_type())?)).ok());
        Ok(Lookups {
            bloom: bloom.filter(|bloom| bloom.num_blocks() > 0),
            pages: index.zip(pages.pop().flatten()).filter(|(index, pages)| index.num_pages() == pages.len() as u64),
        })
    }
}

fn chunk_bounds(
    column: &ColumnChunkMetaData,
    rows: u64,
    ty: &Type,
    condition: &Condition,
    omits_bounds_around_nan: bool,
) -> Bounds {
    let Some(statistics) = column.statistics() else { return Bounds::UNKNOWN };
    let [min, max] = chunk_extremes(column, ty, &condition.field().ty);
    let nulls = statistics.null_count_opt();
    Bounds {
        min,
        max,
        may_be_null: condition.may_be_null(nulls, statistics.min_bytes_opt().is_some()),
        may_have_value: nulls != Some(rows) || statistics.min_bytes_opt().is_some(),
        may_be_nan: statistics.nan_count_opt().map_or(!omits_bounds_around_nan, |count| count != 0),
    }
}

/// The bounds of a column chunk of type `ty`, as values of `target`.
pub(crate) fn chunk_extremes(column: &ColumnChunkMetaData, ty: &Type, target: &Type) -> [Option<Value>; 2] {
    let Some(statistics) = column.statistics() else { return [None, None] };
    // Old writers ordered bytes and unsigned numbers as if they were signed.
    let is_ordered = !statistics.is_min_max_deprecated()
        || !(matches!(ty, Type::Integer { signed: false, .. })
            || matches!(column.column_type(), Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY));
    [statistics.min_bytes_opt(), statistics.max_bytes_opt()]
        .map(|bytes| bound(bytes.filter(|_| is_ordered)?, column.column_type(), ty, target))
}

fn page_bounds(index: &ColumnIndexMetaData, page: usize, ty: &Type, condition: &Condition) -> Bounds {
    macro_rules! plain {
        ($index:expr, $physical:ident, $bytes:expr) => {
            [$index.min_value(page), $index.max_value(page)]
                .map(|value| bound(&$bytes(value?), Physical::$physical, ty, &condition.field().ty))
        };
    }
    let [min, max] = match index {
        ColumnIndexMetaData::BOOLEAN(index) => plain!(index, BOOLEAN, |value: &bool| [u8::from(*value)]),
        ColumnIndexMetaData::INT32(index) => plain!(index, INT32, |value: &i32| value.to_le_bytes()),
        ColumnIndexMetaData::INT64(index) => plain!(index, INT64, |value: &i64| value.to_le_bytes()),
        ColumnIndexMetaData::FLOAT(index) => plain!(index, FLOAT, |value: &f32| value.to_le_bytes()),
        ColumnIndexMetaData::DOUBLE(index) => plain!(index, DOUBLE, |value: &f64| value.to_le_bytes()),
        ColumnIndexMetaData::BYTE_ARRAY(index) | ColumnIndexMetaData::FIXED_LEN_BYTE_ARRAY(index) => {
            plain!(index, BYTE_ARRAY, <[u8]>::to_vec)
        }
        ColumnIndexMetaData::INT96(_) => [None, None],
    };
    // Some writers call a page of NaNs a page of NULLs.
    let may_have_value = !index.is_null_page(page) || ty.is_float();
    let may_be_null = condition.may_be_null(index.null_count(page).map(i64::unsigned_abs), min.is_some());
    Bounds { min, max, may_be_null, may_have_value, may_be_nan: index.nan_count(page) != Some(0) }
}

/// A plain-encoded bound of a leaf of type `ty`, as a value of `target`. Every such conversion keeps order.
fn bound(bytes: &[u8], physical: Physical, ty: &Type, target: &Type) -> Option<Value> {
    if !ty.has_usable_bounds() || !target.has_usable_bounds() || (*ty == Type::Varchar) != (*target == Type::Varchar) {
        return None;
    }
    let is_unsigned = matches!(ty, Type::Integer { signed: false, .. });
    let value = match (physical, ty) {
        (Physical::BOOLEAN, _) => Value::Boolean(*bytes.first()? != 0),
        (Physical::INT32, _) if is_unsigned => Value::integer(u32::from_le_bytes(bytes.try_into().ok()?)),
        (Physical::INT32, _) => Value::integer(i32::from_le_bytes(bytes.try_into().ok()?)),
        (Physical::INT64, _) if is_unsigned => Value::integer(u64::from_le_bytes(bytes.try_into().ok()?)),
        (Physical::INT64, _) => Value::integer(i64::from_le_bytes(bytes.try_into().ok()?)),
        (Physical::FLOAT, _) => Value::Float(f32::from_le_bytes(bytes.try_into().ok()?).into()),
        (Physical::DOUBLE, _) => Value::Float(f64::from_le_bytes(bytes.try_into().ok()?)),
        (Physical::INT96, _) => return None,
        (_, Type::Varchar) => Value::Text(str::from_utf8(bytes).ok()?.to_owned()),
        (_, Type::Decimal { .. }) => {
            let mut wide = [if *bytes.first()? >= 0x80 { 0xff } else { 0 }; 32];
            wide[32usize.checked_sub(bytes.len())?..].copy_from_slice(bytes);
            Value::Integer(i256::from_be_bytes(wide))
        }
        _ => return None,
    };
    value.convert(ty, target).ok()
}

/// A bloom filter holds hashes of the stored bytes, so only a column that is read as stored can be looked up.
fn bloom_allows(bloom: &Sbbf, column: &ColumnChunkMetaData, ty: &Type, condition: &Condition) -> bool {
    let is_as_stored = *ty == condition.field().ty && ty.has_usable_bounds();
    let may_hold = |value: &Value| match (value, column.column_type()) {
        (Value::Integer(digits), Physical::INT32) => bloom.check(&(digits.as_i128() as i32)),
        (Value::Integer(digits), Physical::INT64) => bloom.check(&(digits.as_i128() as i64)),
        (Value::Text(text), Physical::BYTE_ARRAY) => bloom.check(&text.as_str()),
        _ => true,
    };
    // Some writers hash a narrow integer before they widen it.
    let is_narrow = matches!(ty, Type::Integer { bits: ..32, .. });
    !is_as_stored || is_narrow || condition.candidates().is_none_or(|values| values.iter().any(may_hold))
}
