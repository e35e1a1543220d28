//! Makes a DataFusion function of a closure, for where DataFusion's own would give another answer than DuckDB's.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Int64Array};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use lakeglass_core::value::build_array;
use lakeglass_core::{Result, Type, Value};

use super::{Typed, exprs};
use crate::error::{external, of_arrow, out_of_memory};

/// What one function may make of one batch. DataFusion's memory limit covers only what is held between batches.
const MAX_BATCH_BYTES: usize = 512 << 20;

/// An argument: a column, or one value for every row.
pub(crate) struct Operand {
    pub array: ArrayRef,
    pub is_constant: bool,
}

type Body = dyn Fn(&[Operand], usize) -> Result<ArrayRef> + Send + Sync;

struct Kernel {
    /// With the types, this is its identity: whatever else the closure depends on must be part of the name.
    name: String,
    types: Vec<Type>,
    returns: Type,
    signature: Signature,
    body: Box<Body>,
}

/// A function of whole arrays, and of how many rows they have. On constants it is worked out at once.
pub(crate) fn by_arrays(
    name: &str,
    arguments: Vec<Typed>,
    returns: Type,
    body: impl Fn(&[Operand], usize) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Typed {
    let constant =
        |argument: &Typed| Some(Operand { array: argument.expr.as_literal()?.to_array().ok()?, is_constant: true });
    // An error waits until the query runs, where a CASE may never reach it.
    let folded =
        arguments.iter().map(constant).collect::<Option<Vec<_>>>().and_then(|operands| body(&operands, 1).ok());
    if let Some(value) = folded.and_then(|array| datafusion::common::ScalarValue::try_from_array(&array, 0).ok()) {
        return Typed::new(Expr::Literal(value, None), returns);
    }
    let types: Vec<Type> = arguments.iter().map(|argument| argument.ty.clone()).collect();
    let signature = Signature::any(types.len(), Volatility::Immutable);
    let kernel = Kernel { name: name.to_owned(), types, returns: returns.clone(), signature, body: Box::new(body) };
    Typed::new(
        Expr::ScalarFunction(ScalarFunction::new_udf(Arc::new(ScalarUDF::from(kernel)), exprs(arguments))),
        returns,
    )
}

/// What a function makes of NULL arguments.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Nulls {
    /// Any one makes the result NULL, and the function is not called.
    Propagate,
    Passed,
}

/// A function of one row's values.
pub(crate) fn by_rows(
    name: &str,
    arguments: Vec<Typed>,
    returns: Type,
    nulls: Nulls,
    body: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static,
) -> Typed {
    let ty = returns.clone();
    by_arrays(name, arguments, returns, move |operands, rows| {
        let (mut values, mut results, mut bytes) = (vec![Value::Null; operands.len()], Vec::with_capacity(rows), 0);
        for row in 0..rows {
            for (value, operand) in
                values.iter_mut().zip(operands).filter(|(_, operand)| row == 0 || !operand.is_constant)
            {
                *value = Value::of_array(&operand.array, row);
            }
            let result =
                if nulls == Nulls::Propagate && values.contains(&Value::Null) { Value::Null } else { body(&values)? };
            bytes += held_by(&result);
            if bytes > MAX_BATCH_BYTES {
                return Err(out_of_memory());
            }
            results.push(result);
        }
        build_array(&results, &ty)
    })
}

fn held_by(value: &Value) -> usize {
    match value {
        Value::Text(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::List(items) | Value::Struct(items) => items.iter().map(|item| size_of::<Value>() + held_by(item)).sum(),
        Value::Map(entries) => {
            entries.iter().map(|(key, item)| 2 * size_of::<Value>() + held_by(key) + held_by(item)).sum()
        }
        _ => 0,
    }
}

/// The quick way from a date, a time or an integer to another: a function of the integer that holds it.
pub(crate) fn by_ticks(
    name: &str,
    argument: Typed,
    returns: Type,
    body: impl Fn(i64) -> Result<Option<i64>> + Send + Sync + 'static,
) -> Typed {
    let data_type = returns.to_arrow();
    by_arrays(name, vec![argument], returns, move |operands, _| {
        let ticks = cast(&operands[0].array, &DataType::Int64).map_err(|error| of_arrow(&error))?;
        let results = ticks.as_primitive::<Int64Type>().iter().map(|ticks| ticks.map_or(Ok(None), &body));
        cast(&results.collect::<Result<Int64Array>>()?, &data_type).map_err(|error| of_arrow(&error))
    })
}

impl ScalarUDFImpl for Kernel {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> datafusion::error::Result<DataType> {
        Ok(self.returns.to_arrow())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> datafusion::error::Result<ColumnarValue> {
        let operand = |argument: &ColumnarValue| {
            let is_constant = matches!(argument, ColumnarValue::Scalar(_));
            Ok(Operand { array: argument.to_array(if is_constant { 1 } else { call.number_rows })?, is_constant })
        };
        let operands = call.args.iter().map(operand).collect::<datafusion::error::Result<Vec<_>>>()?;
        let is_constant = call.number_rows > 0 && operands.iter().all(|operand| operand.is_constant);
        let result = (self.body)(&operands, if is_constant { 1 } else { call.number_rows }).map_err(external)?;
        Ok(match is_constant {
            true => ColumnarValue::Scalar(datafusion::common::ScalarValue::try_from_array(&result, 0)?),
            false => ColumnarValue::Array(result.slice(0, call.number_rows.min(result.len()))),
        })
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.types, &self.returns) == (&other.name, &other.types, &other.returns)
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
