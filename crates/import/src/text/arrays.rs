//! A column of cells as an Arrow array. The common types have a loop of their own; the rest go through `Value`.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::builder::StringViewBuilder;
use arrow_array::types::*;
use arrow_array::{ArrayRef, BooleanArray, PrimitiveArray};
use arrow_buffer::{NullBuffer, NullBufferBuilder};
use arrow_schema::TimeUnit;
use lakeglass_core::value::build_array;
use lakeglass_core::{Type, Value};

use super::Reading;

/// `None` is NULL.
pub(crate) trait Cells<'a>: ExactSizeIterator<Item = Option<Cow<'a, str>>> {}
impl<'a, T: ExactSizeIterator<Item = Option<Cow<'a, str>>>> Cells<'a> for T {}

impl Reading {
    /// The error is the row of a cell that does not fit.
    pub fn array<'a>(&self, cells: impl Cells<'a>) -> Result<ArrayRef, usize> {
        match self.ty {
            Type::Varchar => {
                let mut texts = StringViewBuilder::with_capacity(cells.len());
                cells.for_each(|cell| texts.append_option(cell));
                Ok(Arc::new(texts.finish()))
            }
            Type::Boolean => {
                let (values, nulls) = self.each(cells, |text| self.boolean(text))?;
                Ok(Arc::new(BooleanArray::new(values.into(), nulls)))
            }
            Type::BIGINT => self.primitives::<Int64Type>(cells, |text| self.integer(text)?.try_into().ok()),
            Type::INTEGER => self.primitives::<Int32Type>(cells, |text| self.integer(text)?.try_into().ok()),
            Type::Float64 => self.primitives::<Float64Type>(cells, |text| self.double(text)),
            Type::Decimal { precision: precision @ ..=38, scale } => {
                let limit = 10u128.pow(precision.into());
                self.primitives::<Decimal128Type>(cells, |text| self.decimal(text, limit, scale))
            }
            Type::Date => self.primitives::<Date32Type>(cells, |text| self.instant(text)?.try_into().ok()),
            Type::Timestamp(TimeUnit::Microsecond) | Type::TimestampTz(TimeUnit::Microsecond) => {
                self.primitives::<TimestampMicrosecondType>(cells, |text| self.instant(text))
            }
            _ => {
                let (values, _) = self.each(cells, |text| self.value(text).map(Some))?;
                let values: Vec<Value> = values.into_iter().map(|value| value.unwrap_or(Value::Null)).collect();
                let misfit = |value| build_array(std::slice::from_ref(value), &self.ty).is_err();
                build_array(&values, &self.ty).map_err(|_| values.iter().position(misfit).unwrap_or(0))
            }
        }
    }

    fn primitives<'a, T: ArrowPrimitiveType>(
        &self,
        cells: impl Cells<'a>,
        read: impl Fn(&str) -> Option<T::Native>,
    ) -> Result<ArrayRef, usize> {
        let (values, nulls) = self.each(cells, read)?;
        Ok(Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(self.ty.to_arrow())))
    }

    fn each<'a, T: Default>(
        &self,
        cells: impl Cells<'a>,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<(Vec<T>, Option<NullBuffer>), usize> {
        let (mut values, mut nulls) = (Vec::with_capacity(cells.len()), NullBufferBuilder::new(cells.len()));
        for cell in cells {
            let value = cell.as_deref().and_then(&read);
            if value.is_none() && cell.is_some_and(|text| !text.trim().is_empty()) {
                return Err(values.len());
            }
            nulls.append(value.is_some());
            values.push(value.unwrap_or_default());
        }
        Ok((values, nulls.finish()))
    }
}
