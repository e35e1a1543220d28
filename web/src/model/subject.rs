//! What a link asks to see, given what exists at its snapshot.

use std::sync::Arc;

use lakeglass_protocol::history::Comparison;
use lakeglass_protocol::{Failure, FailureKind, Schema, Snapshot, Table, View};

use super::link::Link;

/// A snapshot that a link has led to.
#[derive(Clone, Debug, PartialEq)]
pub struct Moment {
    /// The link's `at`, which this answers.
    pub at: Option<String>,
    pub snapshot: Snapshot,
    /// `None` just after opening: the first rows do not wait for the list of tables.
    pub schemas: Option<Arc<Vec<Schema>>>,
}

/// Where the grid's rows come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Table(View),
    Diff(Comparison),
    Query { text: String, at: i64 },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// Not known until the snapshot or its tables are.
    Pending,
    Rows(Source),
    /// The table of this name does not exist at this snapshot.
    Absent(String),
    NoTables,
    NoQuery,
    Failed(Failure),
}

impl Moment {
    pub fn tables(&self) -> impl Iterator<Item = (&Schema, &Table)> {
        let schemas = self.schemas.iter().flat_map(|schemas| schemas.iter());
        schemas.flat_map(|schema| schema.tables.iter().map(move |table| (schema, table)))
    }

    /// The table that a link names. If it names none, the first, and a view only for want of tables.
    pub fn table(&self, name: Option<&str>) -> Option<(&Schema, &Table)> {
        let Some(name) = name else { return self.tables().min_by_key(|(_, table)| table.is_view) };
        let closeness = |schema: &Schema, table: &Table| {
            let qualified = format!("{}.{}", schema.name, table.name);
            let spellings = [&table.id, &qualified, &quoted_name(schema, table), &table.name];
            let spelling = spellings.iter().position(|spelling| spelling.eq_ignore_ascii_case(name))?;
            Some((table.id != name, spelling, schema.name != "main"))
        };
        let matches = self.tables().filter_map(|(schema, table)| Some((closeness(schema, table)?, (schema, table))));
        matches.min_by_key(|(closeness, _)| *closeness).map(|(_, found)| found)
    }
}

impl Subject {
    pub fn of(link: &Link, moment: &Moment) -> Self {
        let at = moment.snapshot.version;
        if let Some(text) = &link.sql {
            return if text.trim().is_empty() {
                Self::NoQuery
            } else {
                Self::Rows(Source::Query { text: text.clone(), at })
            };
        }
        if link.tab.compares() {
            return super::span::subject(link, moment);
        }
        if let Some(text) = link.malformed_filters.first() {
            let hint = "Write it as COLUMN:OPERATOR:VALUE. \
                The operators are eq, ne, lt, le, gt, ge, starts, contains, null and notnull.";
            return refusal(format!("The link's filter “{text}” cannot be read."), hint);
        }
        let rows_of =
            |name: &str| Self::Rows(Source::Table(View { table: name.into(), at, filters: link.filters.clone() }));
        let named = link.table.as_deref();
        if moment.schemas.is_none() {
            return named.map_or(Self::Pending, rows_of);
        }
        let Some((schema, table)) = moment.table(named) else {
            return named.map_or(Self::NoTables, |name| Self::Absent(name.into()));
        };
        match &table.failure {
            Some(failure) => Self::Failed(failure.clone()),
            None if !table.is_view => rows_of(&table.id),
            None if link.filters.is_empty() => {
                let order = link.order().map(|order| {
                    format!(" ORDER BY {} {}", quoted(&order.column), if order.descending { "DESC" } else { "ASC" })
                });
                let text = format!("SELECT * FROM {}{}", quoted_name(schema, table), order.unwrap_or_default());
                Self::Rows(Source::Query { text, at })
            }
            None => refusal(
                format!("{} is a view, and filters apply to tables.", table.id),
                "Remove the filter, or query the view in SQL.",
            ),
        }
    }
}

pub fn quoted_name(schema: &Schema, table: &Table) -> String {
    format!("{}.{}", quoted(&schema.name), quoted(&table.name))
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) fn refusal(message: String, hint: &str) -> Subject {
    Subject::Failed(Failure { kind: FailureKind::Other, message, hint: Some(hint.into()), span: None })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schema(name: &str, tables: &[&str]) -> Schema {
        let table = |table: &&str| Table {
            id: format!("{name}.{table}"),
            key: 0,
            name: table.to_string(),
            is_view: table.contains("view"),
            comment: None,
            columns: vec![],
            rows: None,
            failure: None,
        };
        Schema { name: name.into(), tables: tables.iter().map(table).collect() }
    }

    fn subject(link: &str, schemas: Option<Vec<Schema>>) -> Subject {
        let snapshot = Snapshot {
            position: 0,
            version: 7,
            time: String::new(),
            author: None,
            message: None,
            extra_info: None,
            changes: vec![],
            tables: vec![],
        };
        Subject::of(&Link::parse(link), &Moment { at: None, snapshot, schemas: schemas.map(Arc::new) })
    }

    fn lake() -> Option<Vec<Schema>> {
        Some(vec![schema("archive", &["a \"view\"", "trips"]), schema("main", &["trips"])])
    }

    fn table(id: &str) -> Subject {
        Subject::Rows(Source::Table(View { table: id.into(), at: 7, filters: vec![] }))
    }

    #[test]
    fn a_named_table_is_read_before_the_tables_are_listed() {
        assert_eq!(subject("table=main.trips", None), table("main.trips"));
        assert_eq!(subject("", None), Subject::Pending);
    }

    #[test]
    fn names_resolve_as_they_do_in_sql() {
        for name in ["main.trips", "trips", "MAIN.Trips", "\"main\".\"trips\""] {
            assert_eq!(subject(&format!("table={name}"), lake()), table("main.trips"));
        }
        assert_eq!(subject("table=main.gone", lake()), Subject::Absent("main.gone".into()));
    }

    #[test]
    fn without_a_name_the_first_table_is_shown() {
        assert_eq!(subject("", lake()), table("archive.trips"));
        assert_eq!(subject("", Some(vec![])), Subject::NoTables);
    }

    #[test]
    fn a_view_is_read_by_a_query() {
        let text = r#"SELECT * FROM "archive"."a ""view""""#.into();
        assert_eq!(subject("table=a \"view\"", lake()), Subject::Rows(Source::Query { text, at: 7 }));
    }

    #[test]
    fn a_filter_that_cannot_apply_is_never_ignored() {
        for link in ["table=trips&filter=city:is:Lima", "table=a \"view\"&filter=city:eq:Lima"] {
            assert!(matches!(subject(link, lake()), Subject::Failed(_)), "{link}");
        }
    }
}
