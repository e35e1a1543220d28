//! A column as Parquet holds it: its arrays, and its part of the file's schema.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal128Type, Decimal256Type, IntervalMonthDayNanoType, TimestampMicrosecondType, TimestampSecondType,
};
use arrow_array::{Array, ArrayRef, FixedSizeBinaryArray, make_array};
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use parquet::arrow::{ArrowSchemaConverter, PARQUET_FIELD_ID_META_KEY};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit as ParquetUnit};
use parquet::schema::types::{Type as Node, TypePtr};

use crate::value::{build_array, i256};
use crate::{Column, Error, Result, Type, Value};

const SECONDS: Type = Type::Timestamp(TimeUnit::Second);

/// The arrays of a column's leaves, in order.
pub(super) fn leaf_arrays(array: &ArrayRef) -> Vec<ArrayRef> {
    match array.data_type() {
        DataType::Struct(_) => array.as_struct().columns().iter().flat_map(leaf_arrays).collect(),
        DataType::List(_) => leaf_arrays(array.as_list::<i32>().values()),
        DataType::Map(..) => array.as_map().entries().columns().iter().flat_map(leaf_arrays).collect(),
        _ => vec![array.clone()],
    }
}

/// Refuses what no lake can hold as it is, whether it is to be inlined or not.
pub(crate) fn check_storable(column: &Column, array: &ArrayRef) -> Result<()> {
    if column.ty.holds(&|ty| *ty == Type::Variant)
        && (array.null_count() < array.len() || column.initial_default.is_some())
    {
        return Err(Error::unsupported(format!(
            "The VARIANT values of {} cannot be written: lakeglass holds them as JSON, which loses their types",
            column.name
        ))
        .hint("Make this change with DuckDB, or use a JSON column."));
    }
    if column.ty.holds(&|ty| *ty == SECONDS) {
        for (leaf, array) in column.leaves().into_iter().zip(leaf_arrays(array)).filter(|(leaf, _)| leaf.ty == SECONDS)
        {
            stored_leaf(&array, leaf, false)?;
        }
    }
    Ok(())
}

/// Parquet's intervals have no sign and no microseconds, and its decimals one digit too few for 128 bits.
/// A column with such values is written as text, which DuckDB and we both read back exactly.
pub(super) fn needs_text(column: &Column, array: &ArrayRef) -> bool {
    column.leaves().into_iter().zip(leaf_arrays(array)).any(|(leaf, array)| match leaf.ty {
        Type::Interval => {
            array.as_primitive::<IntervalMonthDayNanoType>().iter().flatten().any(|value| interval(value).is_none())
        }
        // DuckDB would read these in microseconds.
        Type::Time(TimeUnit::Nanosecond) => column.id != 0,
        Type::Integer { bits: 128, .. } => {
            let limit = i256::from_i128(10i128.pow(38));
            array.as_primitive::<Decimal256Type>().iter().flatten().any(|value| value.wrapping_abs() >= limit)
        }
        _ => false,
    })
}

fn interval(value: arrow_array::types::IntervalMonthDayNano) -> Option<Vec<u8>> {
    let millis = (value.nanoseconds % 1_000_000 == 0).then_some(value.nanoseconds / 1_000_000)?;
    let parts = [value.months.into(), value.days.into(), millis].map(|part| u32::try_from(part).ok());
    Some([parts[0]?, parts[1]?, parts[2]?].map(u32::to_le_bytes).concat())
}

/// The field that [`stored_array`] fills, with DuckLake's field ids.
pub(super) fn stored_field(column: &Column, name: &str, as_text: bool) -> Field {
    let inner = |column: &Column, name: &str| stored_field(column, name, as_text);
    let data_type = match &column.ty {
        Type::Interval | Type::Integer { bits: 128, .. } | Type::Time(TimeUnit::Nanosecond) if as_text => {
            DataType::Utf8View
        }
        Type::Interval => DataType::FixedSizeBinary(12),
        Type::Integer { bits: 128, .. } => DataType::Decimal128(38, 0),
        Type::Uuid => DataType::FixedSizeBinary(16),
        &SECONDS => Type::TIMESTAMP.to_arrow(),
        Type::List(element) => DataType::List(inner(element, "element").into()),
        Type::Struct(fields) => DataType::Struct(fields.iter().map(|field| inner(field, &field.name)).collect()),
        Type::Map(key, value) => {
            let pair = vec![inner(key, "key").with_nullable(false), inner(value, "value")];
            DataType::Map(Field::new_struct("key_value", pair, false).into(), false)
        }
        ty => ty.to_arrow(),
    };
    let id = (column.id != 0).then(|| (PARQUET_FIELD_ID_META_KEY.to_owned(), column.id.to_string()));
    Field::new(name, data_type, true).with_metadata(id.into_iter().collect::<std::collections::HashMap<_, _>>())
}

pub(super) fn stored_array(array: &ArrayRef, column: &Column, as_text: bool) -> Result<ArrayRef> {
    if !column.ty.is_nested() {
        return stored_leaf(array, column, as_text);
    }
    let rebuilt = |array: &dyn Array, data_type: &DataType, fields: Vec<&Column>| {
        let data = array.to_data();
        let inner = data.child_data().iter().zip(fields);
        let inner = inner.map(|(child, field)| Ok(stored_array(&make_array(child.clone()), field, as_text)?.to_data()));
        let inner = inner.collect::<Result<_>>()?;
        Ok::<_, Error>(data.into_builder().data_type(data_type.clone()).child_data(inner).build()?)
    };
    let (field, fields) = (stored_field(column, "", as_text), column.ty.children());
    Ok(make_array(match field.data_type() {
        DataType::Map(entries, _) => {
            let entries = rebuilt(array.as_map().entries(), entries.data_type(), fields)?;
            array.to_data().into_builder().data_type(field.data_type().clone()).child_data(vec![entries]).build()?
        }
        data_type => rebuilt(array, data_type, fields)?,
    }))
}

fn stored_leaf(array: &ArrayRef, leaf: &Column, as_text: bool) -> Result<ArrayRef> {
    Ok(match &leaf.ty {
        Type::Interval | Type::Integer { bits: 128, .. } | Type::Time(TimeUnit::Nanosecond) if as_text => {
            let texts = (0..array.len()).map(|row| Value::of_array(array, row).convert(&leaf.ty, &Type::Varchar));
            build_array(&texts.collect::<Result<Vec<_>>>()?, &Type::Varchar)?
        }
        Type::Interval => {
            let values = array.as_primitive::<IntervalMonthDayNanoType>().iter().map(|value| value.and_then(interval));
            Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(values, 12)?)
        }
        Type::Integer { bits: 128, .. } => {
            let values = array.as_primitive::<Decimal256Type>().unary::<_, Decimal128Type>(i256::as_i128);
            Arc::new(values.with_data_type(DataType::Decimal128(38, 0)))
        }
        Type::Uuid => {
            let bytes = |text: &str| {
                let mut digits = text.chars().filter(|letter| *letter != '-').map(|letter| letter.to_digit(16));
                let bits = digits.try_fold(0u128, |bits, digit| Some(bits << 4 | u128::from(digit?)));
                bits.map(u128::to_be_bytes).ok_or_else(|| Error::invalid(format!("'{text}' is not a UUID")))
            };
            let values =
                array.as_string_view().iter().map(|text| text.map(bytes).transpose()).collect::<Result<Vec<_>>>()?;
            Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(values.into_iter(), 16)?)
        }
        &SECONDS => {
            let micros = |seconds: i64| match seconds.saturating_abs() {
                i64::MAX => Ok(seconds),
                _ => seconds
                    .checked_mul(1_000_000)
                    .ok_or_else(|| Error::invalid(format!("A time in {} is out of range", leaf.name))),
            };
            Arc::new(array.as_primitive::<TimestampSecondType>().try_unary::<_, TimestampMicrosecondType, _>(micros)?)
        }
        _ => array.clone(),
    })
}

/// The schema of a stored field, with the labels that Arrow has no types for.
pub(super) fn schema_node(field: &Field, column: &Column) -> Result<TypePtr> {
    let plain = ArrowSchemaConverter::new().convert(&Schema::new(vec![field.clone()]))?;
    labelled(&plain.root_schema().get_fields()[0], &mut column.leaves().into_iter())
}

fn labelled(node: &TypePtr, leaves: &mut std::vec::IntoIter<&Column>) -> Result<TypePtr> {
    let (info, physical, length) = match node.as_ref() {
        Node::GroupType { basic_info, fields } => {
            let fields = fields.iter().map(|field| labelled(field, leaves)).collect::<Result<_>>()?;
            return Ok(Arc::new(Node::GroupType { basic_info: basic_info.clone(), fields }));
        }
        Node::PrimitiveType { basic_info, physical_type, type_length, .. } => {
            (basic_info, *physical_type, *type_length)
        }
    };
    let leaf = Node::primitive_type_builder(info.name(), physical).with_length(length);
    let leaf = leaf.with_repetition(info.repetition()).with_id(info.has_id().then(|| info.id()));
    let leaf = match leaves.next().map(|leaf| &leaf.ty) {
        Some(Type::Interval) if length == 12 => leaf.with_converted_type(ConvertedType::INTERVAL),
        Some(Type::Uuid) => leaf.with_logical_type(Some(LogicalType::Uuid)),
        Some(Type::Json) => leaf.with_logical_type(Some(LogicalType::Json)),
        Some(Type::Geometry) => leaf.with_logical_type(Some(LogicalType::geometry(None))),
        Some(Type::TimeTz) => leaf.with_logical_type(Some(LogicalType::time(true, ParquetUnit::MICROS))),
        _ => return Ok(node.clone()),
    };
    Ok(Arc::new(leaf.build()?))
}
