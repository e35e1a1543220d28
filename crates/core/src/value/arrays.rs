//! Moves single values into and out of Arrow arrays.

use std::sync::Arc;

use arrow_array::builder::StringViewBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, ListArray, MapArray, NullArray, PrimitiveArray, RecordBatch,
    RecordBatchOptions, StringViewArray, StructArray, new_null_array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, IntervalUnit, SchemaRef, TimeUnit};

use super::calendar::nanos_per;
use super::{Column, Type, Value, i256};
use crate::{Error, Result};

/// Runs `$body` with `$t` as the Arrow type of any array whose values are one integer of up to 128 bits.
macro_rules! with_integers {
    ($data_type:expr, $t:ident => $body:expr, $($pattern:pat => $fallback:expr),+ $(,)?) => {{
        use TimeUnit::*;
        match $data_type {
            DataType::Int8 => { type $t = Int8Type; $body }
            DataType::Int16 => { type $t = Int16Type; $body }
            DataType::Int32 => { type $t = Int32Type; $body }
            DataType::Int64 => { type $t = Int64Type; $body }
            DataType::UInt8 => { type $t = UInt8Type; $body }
            DataType::UInt16 => { type $t = UInt16Type; $body }
            DataType::UInt32 => { type $t = UInt32Type; $body }
            DataType::UInt64 => { type $t = UInt64Type; $body }
            DataType::Decimal128(..) => { type $t = Decimal128Type; $body }
            DataType::Date32 => { type $t = Date32Type; $body }
            DataType::Date64 => { type $t = Date64Type; $body }
            DataType::Time32(Second) => { type $t = Time32SecondType; $body }
            DataType::Time32(Millisecond) => { type $t = Time32MillisecondType; $body }
            DataType::Time64(Microsecond) => { type $t = Time64MicrosecondType; $body }
            DataType::Time64(Nanosecond) => { type $t = Time64NanosecondType; $body }
            DataType::Timestamp(Second, _) => { type $t = TimestampSecondType; $body }
            DataType::Timestamp(Millisecond, _) => { type $t = TimestampMillisecondType; $body }
            DataType::Timestamp(Microsecond, _) => { type $t = TimestampMicrosecondType; $body }
            DataType::Timestamp(Nanosecond, _) => { type $t = TimestampNanosecondType; $body }
            $($pattern => $fallback),+
        }
    }};
}
pub(crate) use with_integers;

impl Value {
    /// A value of an array whose type [`Type::of_arrow`] accepts.
    pub fn of_array(array: &dyn Array, row: usize) -> Self {
        if array.is_null(row) {
            return Self::Null;
        }
        let list = |items: ArrayRef| Self::List((0..items.len()).map(|i| Self::of_array(&items, i)).collect());
        let span = |months, days, micros| Self::Interval { months, days, micros };
        with_integers!(array.data_type(),
            T => Self::integer(array.as_primitive::<T>().value(row)),
            DataType::Boolean => Self::Boolean(array.as_boolean().value(row)),
            DataType::Decimal256(..) => Self::Integer(array.as_primitive::<Decimal256Type>().value(row)),
            DataType::Float16 => Self::Float(array.as_primitive::<Float16Type>().value(row).into()),
            DataType::Float32 => Self::Float(array.as_primitive::<Float32Type>().value(row).into()),
            DataType::Float64 => Self::Float(array.as_primitive::<Float64Type>().value(row)),
            DataType::Utf8 => Self::Text(array.as_string::<i32>().value(row).into()),
            DataType::LargeUtf8 => Self::Text(array.as_string::<i64>().value(row).into()),
            DataType::Utf8View => Self::Text(array.as_string_view().value(row).into()),
            DataType::Binary => Self::Bytes(array.as_binary::<i32>().value(row).into()),
            DataType::LargeBinary => Self::Bytes(array.as_binary::<i64>().value(row).into()),
            DataType::BinaryView => Self::Bytes(array.as_binary_view().value(row).into()),
            DataType::FixedSizeBinary(_) => {
                let bytes = array.as_fixed_size_binary().value(row);
                bytes.try_into().map_or_else(|_| Self::Bytes(bytes.into()), Self::uuid)
            },
            DataType::Interval(IntervalUnit::YearMonth) => span(array.as_primitive::<IntervalYearMonthType>().value(row), 0, 0),
            DataType::Interval(IntervalUnit::DayTime) => {
                let value = array.as_primitive::<IntervalDayTimeType>().value(row);
                span(0, value.days, i64::from(value.milliseconds) * 1000)
            },
            DataType::Interval(IntervalUnit::MonthDayNano) => {
                let value = array.as_primitive::<IntervalMonthDayNanoType>().value(row);
                span(value.months, value.days, value.nanoseconds / 1000)
            },
            DataType::Duration(unit) => {
                span(0, 0, (i128::from(array.to_data().buffer::<i64>(0)[row]) * nanos_per(*unit) / 1000) as i64)
            },
            DataType::List(_) => list(array.as_list::<i32>().value(row)),
            DataType::LargeList(_) => list(array.as_list::<i64>().value(row)),
            DataType::FixedSizeList(..) => list(array.as_fixed_size_list().value(row)),
            DataType::Struct(_) => {
                Self::Struct(array.as_struct().columns().iter().map(|field| Self::of_array(field, row)).collect())
            },
            DataType::Map(..) => {
                let entries = array.as_map().value(row);
                let entry = |i| (Self::of_array(entries.column(0), i), Self::of_array(entries.column(1), i));
                Self::Map((0..entries.len()).map(entry).collect())
            },
            _ => Self::Null,
        )
    }
}

/// An array of `ty`'s Arrow type.
pub fn build_array(values: &[Value], ty: &Type) -> Result<ArrayRef> {
    build(&values.iter().collect::<Vec<_>>(), ty)
}

/// A batch of rows, each with a value for each column.
pub fn build_batch(columns: &[Column], rows: &[Vec<Value>]) -> Result<RecordBatch> {
    let array =
        |(at, column): (usize, &Column)| build(&rows.iter().map(|row| &row[at]).collect::<Vec<_>>(), &column.ty);
    let arrays = columns.iter().enumerate().map(array).collect::<Result<_>>()?;
    batch(&Column::schema(columns), arrays, rows.len())
}

/// A batch that may have no columns.
pub fn batch(schema: &SchemaRef, arrays: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    Ok(RecordBatch::try_new_with_options(
        schema.clone(),
        arrays,
        &RecordBatchOptions::new().with_row_count(Some(rows)),
    )?)
}

pub fn repeat_value(value: &Value, ty: &Type, count: usize) -> Result<ArrayRef> {
    match value {
        Value::Null => Ok(new_null_array(&ty.to_arrow(), count)),
        _ if ty.is_nested() || ty.to_arrow() != DataType::Utf8View => build(&vec![value; count], ty),
        // Every view points at the one copy of the text.
        _ => {
            let one = build(&[value], ty)?;
            let text = one.as_string_view().value(0);
            let mut views = StringViewBuilder::with_capacity(count).with_fixed_block_size(text.len().max(1) as u32);
            views.try_append_value_n(text, count)?;
            Ok(Arc::new(views.finish()))
        }
    }
}

fn build(values: &[&Value], ty: &Type) -> Result<ArrayRef> {
    let data_type = ty.to_arrow();
    let nulls =
        Some(NullBuffer::from_iter(values.iter().map(|value| **value != Value::Null))).filter(|n| n.null_count() > 0);
    let misfit = |value: &Value| Error::invalid(format!("the value {} does not fit Arrow's {ty}", value.to_text(ty)));
    // Each value through `$extract`, and the default for NULL.
    macro_rules! each {
        ($pattern:pat => $extract:expr) => {
            values
                .iter()
                .map(|value| {
                    match value {
                        Value::Null => Some(Default::default()),
                        $pattern => $extract,
                        _ => None,
                    }
                    .ok_or_else(|| misfit(value))
                })
                .collect::<Result<Vec<_>>>()?
        };
    }
    macro_rules! primitives {
        ($t:ty, $values:expr) => {
            Arc::new(PrimitiveArray::<$t>::new($values.into(), nulls).with_data_type(data_type.clone()))
        };
    }
    Ok(match (ty, &data_type) {
        (Type::List(element), DataType::List(field)) => {
            let lists: Vec<&[Value]> = each!(Value::List(items) => Some(items.as_slice()));
            let items = build(&lists.iter().copied().flatten().collect::<Vec<_>>(), &element.ty)?;
            Arc::new(ListArray::try_new(
                field.clone(),
                OffsetBuffer::from_lengths(lists.iter().map(|l| l.len())),
                items,
                nulls,
            )?)
        }
        (Type::Struct(columns), DataType::Struct(fields)) => {
            let rows: Vec<&[Value]> = each!(Value::Struct(fields) => Some(fields.as_slice()));
            let arrays = columns.iter().enumerate().map(|(i, column)| {
                build(&rows.iter().map(|row| row.get(i).unwrap_or(&Value::Null)).collect::<Vec<_>>(), &column.ty)
            });
            Arc::new(StructArray::try_new_with_length(
                fields.clone(),
                arrays.collect::<Result<_>>()?,
                nulls,
                rows.len(),
            )?)
        }
        (Type::Map(key, value), _) => {
            let maps: Vec<&[(Value, Value)]> = each!(Value::Map(entries) => Some(entries.as_slice()));
            let (keys, items): (Vec<_>, Vec<_>) = maps.iter().copied().flatten().map(|(key, item)| (key, item)).unzip();
            let offsets = OffsetBuffer::from_lengths(maps.iter().map(|map| map.len()));
            map_array(ty, offsets, build(&keys, &key.ty)?, build(&items, &value.ty)?, nulls)?
        }
        (_, DataType::Null) => Arc::new(NullArray::new(values.len())),
        (_, DataType::Boolean) => {
            Arc::new(BooleanArray::new(each!(Value::Boolean(value) => Some(*value)).into(), nulls))
        }
        (_, DataType::Float32) => primitives!(Float32Type, each!(Value::Float(value) => Some(*value as f32))),
        (_, DataType::Float64) => primitives!(Float64Type, each!(Value::Float(value) => Some(*value))),
        (_, DataType::Decimal256(..)) => {
            primitives!(Decimal256Type, each!(Value::Integer(value) => Some::<i256>(*value)))
        }
        (_, DataType::Interval(_)) => primitives!(
            IntervalMonthDayNanoType,
            each!(Value::Interval { months, days, micros } => {
                micros.checked_mul(1000).map(|nanos| IntervalMonthDayNano::new(*months, *days, nanos))
            })
        ),
        (_, DataType::Utf8View) => {
            let texts: Vec<Option<&str>> = each!(Value::Text(text) => Some(Some(text.as_str())));
            Arc::new(StringViewArray::from(texts))
        }
        (_, DataType::Binary) => {
            let blobs: Vec<Option<&[u8]>> = each!(Value::Bytes(bytes) => Some(Some(bytes.as_slice())));
            Arc::new(BinaryArray::from(blobs))
        }
        _ => {
            let wide: Vec<i128> = each!(Value::Integer(value) => value.to_i128());
            with_integers!(&data_type,
                T => primitives!(T, narrow::<<T as ArrowPrimitiveType>::Native>(&wide, ty)?),
                _ => return Err(Error::unsupported(format!("there is no Arrow array of {ty}"))),
            )
        }
    })
}

fn narrow<N: TryFrom<i128>>(wide: &[i128], ty: &Type) -> Result<Vec<N>> {
    let misfit = |value| Error::invalid(format!("{value} is out of range for {ty}"));
    wide.iter().map(|value| N::try_from(*value).map_err(|_| misfit(value))).collect()
}

pub(crate) fn map_array(
    ty: &Type,
    offsets: OffsetBuffer<i32>,
    keys: ArrayRef,
    values: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    if let DataType::Map(entries, _) = ty.to_arrow()
        && let DataType::Struct(pair) = entries.data_type()
    {
        let pairs = StructArray::try_new(pair.clone(), vec![keys, values], None)?;
        return Ok(Arc::new(MapArray::try_new(entries, offsets, pairs, nulls, false)?));
    }
    Err(Error::invalid(format!("{ty} is not a map")))
}

/// The bytes of each of an array's values, by which equal ones can be told. `None` for a nested array.
pub(crate) fn raw_values<'a>(array: &'a ArrayRef) -> Option<Box<dyn Fn(usize) -> &'a [u8] + 'a>> {
    Some(arrow_array::downcast_primitive_array!(
        array => {
            let (bytes, width) = (array.values().inner().as_slice(), array.data_type().primitive_width()?);
            Box::new(move |row| &bytes[row * width..][..width])
        }
        DataType::Boolean => Box::new(|row| if array.as_boolean().value(row) { b"1" } else { b"0" }),
        DataType::Utf8View => Box::new(|row| array.as_string_view().value(row).as_bytes()),
        DataType::Binary => Box::new(|row| array.as_binary::<i32>().value(row)),
        DataType::FixedSizeBinary(_) => Box::new(|row| array.as_fixed_size_binary().value(row)),
        _ => return None,
    ))
}
