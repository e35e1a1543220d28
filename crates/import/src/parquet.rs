//! Parquet files, whose columns are converted only where no value changes.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{TimestampMicrosecondType, TimestampMillisecondType, TimestampNanosecondType};
use arrow_array::{Array, ArrayRef, PrimitiveArray, RecordBatch, new_null_array};
use arrow_schema::TimeUnit;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use lakeglass_core::scan::Piece;
use lakeglass_core::value::{batch, build_array};
use lakeglass_core::{Column, Error, Result, Type, Value, distinct_names};

use crate::job::{Contents, Job, Target, excerpt, filled, in_column};
use crate::text::{Reading, Rigor};

const FOOTERS_AHEAD: usize = 8;

pub(crate) struct ParquetFiles {
    job: Arc<Job>,
    targets: Vec<Target>,
    /// For each file, the place among `targets` and the type of each of its columns.
    stored: Vec<Vec<(usize, Type)>>,
}

pub(crate) async fn survey(job: Arc<Job>) -> Result<ParquetFiles> {
    let schemas = stream::iter(job.files.clone()).map(|file| async move { file.parquet().await?.columns() });
    let schemas: Vec<Vec<Column>> = schemas.buffered(FOOTERS_AHEAD).try_collect().await?;
    let (mut names, mut stored) = (Vec::new(), Vec::<Vec<_>>::new());
    for (file, columns) in job.files.iter().zip(schemas) {
        let own = distinct_names(columns.iter().map(|column| column.name.as_str()));
        let places = job.unite(&mut names, file, &job.by_position(file, &own, true)?.unwrap_or(own))?;
        stored.push(places.into_iter().zip(columns.into_iter().map(|column| column.ty)).collect());
    }
    let mut targets = job.targets(&names)?;
    for (place, ty) in stored.iter().flatten() {
        let Target { column, rigor } = &mut targets[*place];
        if *rigor == Rigor::Guessed && (column.ty == Type::Null || widens(&column.ty, ty)) {
            column.ty = ty.clone();
        }
    }
    for target in targets.iter_mut().filter(|target| target.rigor == Rigor::Guessed) {
        target.column.ty = target.column.ty.with_leaves(&as_in_duckdb);
    }
    Ok(ParquetFiles { job, targets, stored })
}

fn as_in_duckdb(ty: &Type) -> Type {
    match ty {
        Type::Null => Type::INTEGER,
        Type::Time(TimeUnit::Millisecond) => Type::TIME,
        Type::Timestamp(TimeUnit::Millisecond) => Type::TIMESTAMP,
        Type::TimestampTz(_) => Type::TIMESTAMP_TZ,
        _ => ty.clone(),
    }
}

/// Whether `to` has room for every value of `from`.
fn widens(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Integer { bits, signed }, Type::Integer { bits: more, signed: may_be_negative }) => {
            bits < more && signed <= may_be_negative
        }
        (Type::Integer { bits: ..=32, .. } | Type::Float32, Type::Float64) => true,
        (Type::Decimal { precision, scale }, Type::Decimal { precision: digits, scale: places }) => {
            scale <= places && precision - scale <= digits - places
        }
        _ => false,
    }
}

/// Timestamps in microseconds, if each is a whole number of them. Other writers often choose another unit.
fn rescaled(array: &ArrayRef, from: &Type, to: &Type) -> Option<ArrayRef> {
    let (Type::Timestamp(unit) | Type::TimestampTz(unit), &Type::TIMESTAMP | &Type::TIMESTAMP_TZ) = (from, to) else {
        return None;
    };
    let micros: Result<PrimitiveArray<TimestampMicrosecondType>, ()> = match unit {
        TimeUnit::Millisecond => {
            array.as_primitive::<TimestampMillisecondType>().try_unary(|millis| millis.checked_mul(1000).ok_or(()))
        }
        TimeUnit::Nanosecond => array
            .as_primitive::<TimestampNanosecondType>()
            .try_unary(|nanos| (nanos % 1000 == 0).then_some(nanos / 1000).ok_or(())),
        _ => Err(()),
    };
    Some(Arc::new(micros.ok()?.with_data_type(to.to_arrow())))
}

impl Contents for ParquetFiles {
    fn columns(&self) -> Vec<Column> {
        self.targets.iter().map(|target| target.column.clone()).collect()
    }

    fn pieces(self: Arc<Self>, file: usize, wanted: Vec<usize>) -> BoxStream<'static, Result<Piece>> {
        // Each wanted column that the file has, with the type to decode it as.
        let source = |place: &usize| {
            let (root, (_, ty)) = self.stored[file].iter().enumerate().find(|(_, stored)| stored.0 == *place)?;
            let target = &self.targets[*place].column.ty;
            (*ty != Type::Null).then(|| (root, if widens(ty, target) { target } else { ty }.clone()))
        };
        let sources: Arc<[Option<(usize, Type)>]> = wanted.iter().map(source).collect();
        let columns: Vec<Column> = wanted.iter().map(|place| self.targets[*place].column.clone()).collect();
        let (schema, wanted) = (Column::schema(&columns), Arc::<[usize]>::from(wanted));
        let pieces = async move {
            let groups = self.job.files[file].parquet().await?.groups(sources.iter().flatten().cloned().collect());
            Ok::<_, Error>(groups.map_ok(move |group| {
                self.job.progress.add(group.share_of_bytes);
                let (files, sources, wanted, schema) = (self.clone(), sources.clone(), wanted.clone(), schema.clone());
                let mut next_row = group.first_row;
                Box::new(group.batches.map(move |stored: Result<RecordBatch>| {
                    let (_, arrays, rows) = stored?.into_parts();
                    let (mut arrays, first_row) = (arrays.into_iter(), next_row);
                    next_row += rows as u64;
                    let array = |(place, source): (&usize, &Option<(usize, Type)>)| {
                        let target = &files.targets[*place];
                        let Some((array, (_, ty))) = source.as_ref().and_then(|own| Some((arrays.next()?, own))) else {
                            return Ok(new_null_array(&target.column.ty.to_arrow(), rows));
                        };
                        files.convert(array, ty, target).and_then(|array| filled(array, &target.column)).map_err(
                            |(row, error)| {
                                let (name, row) = (files.job.files[file].name(), first_row + row as u64 + 1);
                                in_column(error, format_args!("{name}, row {row}"), &target.column.name)
                            },
                        )
                    };
                    batch(&schema, wanted.iter().zip(sources.iter()).map(array).collect::<Result<_>>()?, rows)
                })) as Piece
            }))
        };
        stream::once(pieces).try_flatten().boxed()
    }
}

impl ParquetFiles {
    /// An error comes with its row.
    fn convert(&self, array: ArrayRef, from: &Type, target: &Target) -> Result<ArrayRef, (usize, Error)> {
        let (name, to) = (&target.column.name, &target.column.ty);
        if from.to_field("") == to.to_field("") {
            return Ok(array);
        }
        if let Some(array) = rescaled(&array, from, to) {
            return Ok(array);
        }
        // Without their ids, the fields of structs are matched by name.
        let to = &to.with_leaves(&Type::clone);
        let reading = Reading::plain(to.clone(), target.rigor.max(Rigor::Exact));
        let convert = |value: Value| match &value {
            Value::Text(text) if *from == Type::Varchar => {
                reading.value(text).ok_or_else(|| self.job.misfit(name, &reading, text))
            }
            _ => {
                let converted = value.convert(from, to)?;
                let is_kept = matches!(to, Type::Varchar | Type::Json | Type::Variant)
                    || target.rigor == Rigor::Asked
                    || converted.convert(to, from).is_ok_and(|back| back.order(&value).is_eq());
                if is_kept {
                    return Ok(converted);
                }
                let (before, after) = (excerpt(&value.to_text(from)), excerpt(&converted.to_text(to)));
                Err(Error::invalid(format!("{before} would become {after} as a {to}"))
                    .hint(format!("To accept the change, give {}.", self.job.options.spell_type(name, to))))
            }
        };
        let values = (0..array.len()).map(|row| convert(Value::of_array(&array, row)).map_err(|error| (row, error)));
        build_array(&values.collect::<Result<Vec<_>, _>>()?, to).map_err(|error| (0, error))
    }
}
