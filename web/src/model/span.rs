//! What the Diff and Changes tabs show of the span of snapshots that a link names.

use lakeglass_protocol::history::{Comparison, mark};

use super::link::{Link, Tab};
use super::sheet::Row;
use super::subject::{Moment, Source, Subject, refusal};

pub(super) fn subject(link: &Link, moment: &Moment) -> Subject {
    let at = moment.snapshot.version;
    let diff_of = |table: &str| {
        let comparison = Comparison { table: table.into(), from: link.since.clone(), to: at, keys: link.keys.clone() };
        Subject::Rows(Source::Diff(comparison))
    };
    // A table that is gone at the end of a diff may be there at its start.
    let may_have_been = |name: &str| link.since.is_some() || moment.snapshot.tables.iter().any(|id| id == name);
    match (moment.table(link.table.as_deref()), link.table.as_deref()) {
        _ if moment.schemas.is_none() => Subject::Pending,
        (Some((_, table)), _) if table.is_view => {
            refusal(format!("{} is a view, and has no rows of its own.", table.id), "Pick a table that it reads.")
        }
        (Some((_, table)), _) if link.tab == Tab::Diff => diff_of(&table.id),
        (Some((schema, table)), _) => changes(&schema.name, &table.name, link.since.as_deref(), at),
        (None, Some(name)) if link.tab == Tab::Diff && may_have_been(name) => diff_of(name),
        (None, Some(name)) => Subject::Absent(name.into()),
        (None, None) => Subject::NoTables,
    }
}

/// The feed's first snapshot is the one after `since`, whose own changes are already in it.
fn changes(schema: &str, table: &str, since: Option<&str>, at: i64) -> Subject {
    let literal = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let first = match since.map(|since| since.trim().parse::<i64>().map_err(|_| since)) {
        None => at.to_string(),
        Some(Ok(since)) if since < at => (since + 1).to_string(),
        Some(Ok(since)) => {
            let message = format!("No commit comes after version {since} and up to version {at}.");
            return refusal(message, "Start from an earlier snapshot. Only a diff can run backwards.");
        }
        Some(Err(time)) => format!("TIMESTAMPTZ {} + INTERVAL 1 MICROSECOND", literal(time)),
    };
    let (schema, table) = (literal(schema), literal(table));
    let text = format!("FROM ducklake_table_changes('lake', {schema}, {table}, {first}, {at}) ORDER BY 1, 2, 3 DESC");
    Subject::Rows(Source::Query { text, at })
}

/// The class of a cell in a row of `width` columns. Only a diff's rows have any.
pub fn cell_class(row: &Row, width: usize, column: usize) -> &'static str {
    match row.get(width).and_then(|marks| marks.as_ref()?.as_bytes().get(column)) {
        Some(&mark::OLD) => " old",
        Some(&mark::NEW) => " new",
        Some(&mark::VOID) => " void",
        _ => "",
    }
}

/// The id of a diff's row of `width` columns.
pub fn row_id(row: &Row, width: usize) -> Option<i64> {
    row.get(width + 1)?.as_ref()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_times_from_a_link_stay_literals() {
        let Subject::Rows(Source::Query { text, .. }) = changes("a'b", "t", Some("'); DROP TABLE t; --"), 7) else {
            panic!("not a query")
        };
        assert!(text.contains("'a''b', 't', TIMESTAMPTZ '''); DROP TABLE t; --' +"), "{text}");
        assert!(matches!(changes("main", "t", Some("7"), 7), Subject::Failed(_)));
    }
}
