//! `lakeglass diff`.

use clap::Args;
use futures::TryStreamExt;
use lakeglass_core::catalog::Name;
use lakeglass_core::diff::{Change, Diff, DiffCell, DiffColumn};
use lakeglass_core::{At, Column, Type, Value};

use crate::opening::LakeArguments;
use crate::output::{Format, Output, printable};
use crate::report::{Failure, counted};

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
    let lake = lake.read().await?;
    let (from, to) = (lake.catalog().snapshot(from).await?, lake.catalog().snapshot(to.unwrap_or(At::Latest)).await?);
    let diff = Diff::new(&lake, &Name::parse(&table)?, [&from, &to], &key, &async || {}).await?;
    if summary {
        return print_summary(&diff, format);
    }
    let counts = Change::ALL.map(|change| format!("{} {}", counted(diff.count(change), "row"), change.name()));
    eprintln!("From snapshot {} to {}: {}", from.version, to.version, counts.join(", "));
    diff.schema_changes.iter().for_each(|change| eprintln!("{}", printable(change)));

    let (columns, mut batches) = match format {
        Format::Table => diff.laid_out(
            |column| vec![Column::new(column.name(), Type::Varchar)],
            |cell, column| vec![Value::Text(side_by_side(&cell, column))],
        ),
        _ => diff.records(),
    };
    let mut output = Output::start(format, &columns)?;
    while let Some(batch) = batches.try_next().await? {
        output.write(&batch)?;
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
