//! Gives a decoded array the type that its column has now.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef, ListArray, StructArray, make_array};
use arrow_schema::DataType;

use super::layout::Source;
use crate::value::{build_array, map_array, repeat_value, variant};
use crate::{Error, Result, Type, Value};

/// Makes a column from `siblings`, the arrays at its level of the file.
pub(super) fn conform(
    source: &Source,
    siblings: &dyn Fn(usize) -> ArrayRef,
    ty: &Type,
    rows: usize,
) -> Result<ArrayRef> {
    let (array, inner) = match source {
        Source::Constant(value) => return repeat_value(value, ty, rows),
        Source::Stored { index, inner } => (siblings(*index), inner),
    };
    let inside = |arrays: &[ArrayRef], rows: usize| {
        let fields = inner.iter().zip(ty.children());
        fields
            .map(|(source, field)| conform(source, &|index| arrays[index].clone(), &field.ty, rows))
            .collect::<Result<Vec<_>>>()
    };
    let nulls = array.nulls().cloned();
    Ok(match ty.to_arrow() {
        DataType::Struct(fields) => {
            Arc::new(StructArray::try_new_with_length(fields, inside(array.as_struct().columns(), rows)?, nulls, rows)?)
        }
        DataType::List(field) => {
            let list = array.as_list::<i32>();
            let items = inside(std::slice::from_ref(list.values()), list.values().len())?.remove(0);
            Arc::new(ListArray::try_new(field, list.offsets().clone(), items, nulls)?)
        }
        DataType::Map(..) => {
            let map = array.as_map();
            let mut pair = inside(map.entries().columns(), map.entries().len())?;
            map_array(ty, map.offsets().clone(), pair.remove(0), pair.remove(0), nulls)?
        }
        data_type => leaf(array, ty, data_type)?,
    })
}

fn leaf(array: ArrayRef, ty: &Type, data_type: DataType) -> Result<ArrayRef> {
    let relabel =
        |array: ArrayRef| Ok(make_array(array.into_data().into_builder().data_type(data_type.clone()).build()?));
    match (array.data_type(), &data_type) {
        (stored, wanted) if stored == wanted && !matches!(ty, Type::Uuid | Type::Variant) => Ok(array),
        (DataType::Int32, DataType::Int64) => {
            Ok(Arc::new(array.as_primitive::<Int32Type>().unary::<_, Int64Type>(i64::from)))
        }
        (DataType::Timestamp(from, _), DataType::Timestamp(to, _)) if from == to => relabel(array),
        (DataType::Decimal128(p, from), DataType::Decimal128(q, to)) if from == to && p <= q => relabel(array),
        (stored, _) => {
            let stored = Type::of_arrow(stored)?;
            let values = (0..array.len()).map(|row| convert(Value::of_array(&array, row), &stored, ty));
            build_array(&values.collect::<Result<Vec<_>>>()?, ty)
        }
    }
}

/// First the encodings that are Parquet's own, then the ordinary casts.
fn convert(value: Value, stored: &Type, ty: &Type) -> Result<Value> {
    match (value, ty) {
        (value, Type::Variant) if stored.is_nested() => variant::from_parquet(&value, stored),
        (Value::Bytes(bytes), Type::Interval) => {
            let interval = match bytes.as_chunks() {
                ([months, days, millis], []) => {
                    let [months, days, millis] =
                        [months, days, millis].map(|part| i128::from(u32::from_le_bytes(*part)));
                    Value::interval(months, days, millis * 1000)
                }
                _ => None,
            };
            interval.ok_or_else(|| Error::damaged("an interval is malformed"))
        }
        (Value::Bytes(bytes), Type::Varchar | Type::Json) => {
            String::from_utf8(bytes).map(Value::Text).map_err(|_| Error::damaged("a text column is not UTF-8"))
        }
        (value, _) => value.convert(stored, ty),
    }
}
