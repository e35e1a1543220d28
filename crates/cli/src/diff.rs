//! `lakeglass diff`.

use clap::Args;
use lakeglass_core::catalog::Name;
use lakeglass_core::diff::{Change, Diff, DiffCell, DiffColumn, DiffRow};
use lakeglass_core::value::build_batch;
use lakeglass_core::{At, Column, Type, Value};

use crate::opening::LakeArguments;
use crate::output::{Format, Output, printable};
use crate::report::{Failure, counted};

/// How many values are read at once.
const WINDOW_CELLS: u64 = 1 << 20;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    lake: LakeArguments,
    /// Its name at either snapshot
    table: String,
    /// A version, or a time such as '2025-01-31 09:30' (UTC)
    from: At,
    /// The same; the latest snapshot, if left out
    to: Option<At>,
    /// Match rows by this column, and not by row id; it may repeat
    #[arg(long, value_name = "COLUMN")]
    key: Vec<String>,
    /// Give the counts and the changes of schema, and no rows
    #[arg(long)]
    summary: bool,
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

pub async fn run(Arguments { lake, table, from, to, key, summary, format }: Arguments) -> Result<(), Failure> {
    let lake = lake.open().await?.lake;
    let (from, to) = (lake.catalog().snapshot(from).await?, lake.catalog().snapshot(to.unwrap_or(At::Latest)).await?);
    let diff = Diff::new(&lake, &Name::parse(&table)?, [&from, &to], &key, &async || {}).await?;
    if summary {
        return print_summary(&diff, format);
    }
    let counts = Change::ALL.map(|change| format!("{} {}", counted(diff.count(change), "row"), change.name()));
    eprintln!("From snapshot {} to {}: {}", from.version, to.version, counts.join(", "));
    diff.schema_changes.iter().for_each(|change| eprintln!("{}", printable(change)));

    let for_people = format == Format::Table;
    let own = |column: &DiffColumn| match for_people {
        true => vec![Column::new(column.name(), Type::Varchar)],
        false => {
            let sides = ["old", "new"].into_iter().zip(&column.sides);
            sides
                .filter_map(|(side, own)| {
                    own.as_ref().map(|own| Column::new(format!("{side}_{}", own.name), own.ty.clone()))
                })
                .collect()
        }
    };
    let head = [Column::new("change", Type::Varchar), Column::new("rowid", Type::BIGINT)];
    let columns: Vec<Column> = head.into_iter().chain(diff.columns.iter().flat_map(own)).collect();
    let row = |DiffRow { change, row_id, cells }: DiffRow| {
        let cells = cells.into_iter().zip(&diff.columns).flat_map(|(cell, column)| match for_people {
            true => vec![Value::Text(side_by_side(&cell, column))],
            false => [cell.old, cell.new]
                .into_iter()
                .zip(&column.sides)
                .filter_map(|(value, own)| own.as_ref().map(|_| value.unwrap_or(Value::Null)))
                .collect(),
        });
        [Value::Text(change.name().into()), Value::integer(row_id)].into_iter().chain(cells).collect()
    };
    let (mut output, window) = (Output::start(format, &columns)?, WINDOW_CELLS.div_ceil(columns.len() as u64));
    for offset in (0..diff.total()).step_by(window as usize) {
        output.write(&build_batch(
            &columns,
            &diff.rows(offset, window).await?.into_iter().map(row).collect::<Vec<_>>(),
        )?)?;
    }
    output.finish()
}

fn side_by_side(cell: &DiffCell, column: &DiffColumn) -> String {
    match column.texts(cell) {
        [old, Some(new)] if cell.differs => format!("{} → {new}", old.unwrap_or_default()).trim_start().to_owned(),
        [old, new] => new.or(old).unwrap_or_default(),
    }
}

fn print_summary(diff: &Diff, format: Format) -> Result<(), Failure> {
    let line = |change: &str, detail: Option<&str>, rows: Option<u64>| {
        vec![
            Value::Text(change.into()),
            detail.map_or(Value::Null, |text| Value::Text(text.into())),
            rows.map_or(Value::Null, Value::integer),
        ]
    };
    let mut lines: Vec<_> = Change::ALL.map(|change| line(change.name(), None, Some(diff.count(change)))).into();
    let changed = diff.columns.iter().filter(|column| column.changed_rows > 0);
    lines.extend(changed.map(|column| line("column", Some(column.name()), Some(column.changed_rows))));
    lines.extend(diff.schema_changes.iter().map(|change| line("schema", Some(change), None)));
    crate::listings::print(
        format,
        &[("change", Type::Varchar), ("detail", Type::Varchar), ("rows", Type::BIGINT)],
        lines,
    )
}
