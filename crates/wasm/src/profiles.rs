//! What a table is like: its columns' profiles, and its files.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use futures::FutureExt;
use lakeglass_core::profile::{self, Bin, Distribution, Extreme, Fate, FileProfile};
use lakeglass_core::scan::{Plan, Request, Scan};
use lakeglass_core::{Result, Type, Value};
use lakeglass_protocol::profile::{self as protocol, Bar, ColumnSummary, DataFile, FileListing, FilePage};
use lakeglass_protocol::{Filter, Operator, View};

use crate::opening::OpenLake;
use crate::pace::breathe;

/// A longer value is cut for display, and makes no filter, which would have to fit in a link.
const MAX_LABEL_CHARACTERS: usize = 1000;

/// The files last listed, so that scrolling through them does not go back to the catalog.
#[derive(Default)]
pub struct LastListing(RefCell<Option<(FileListing, Rc<Vec<FileProfile>>)>>);

impl OpenLake {
    #[cfg(not(feature = "sql"))]
    pub fn last_scans(&self) -> Result<Vec<Arc<Scan>>, lakeglass_protocol::Failure> {
        Err(crate::replies::needs_sql())
    }

    pub async fn summaries(&self, view: &View, offset: u64, limit: u64) -> Result<Vec<ColumnSummary>> {
        let (table, _) = self.resolve(view).await?;
        let columns: Vec<_> = table.columns.iter().skip(offset as usize).take(limit as usize).cloned().collect();
        let mut replies = Vec::new();
        for (summary, column) in profile::summaries(self.lake.catalog(), &table, &columns).await?.iter().zip(&columns) {
            let text = |extreme: &Extreme| match extreme {
                Extreme::Exact(value) | Extreme::Bound(value) => Some(label(value, &column.ty)),
                _ => None,
            };
            replies.push(ColumnSummary {
                rows: summary.rows,
                fewest_nulls: *summary.nulls.start(),
                most_nulls: *summary.nulls.end(),
                has_values: summary.min != Extreme::NoValue,
                min: text(&summary.min),
                max: text(&summary.max),
                is_min_exact: matches!(summary.min, Extreme::Exact(_)),
                is_max_exact: matches!(summary.max, Extreme::Exact(_)),
                bytes: summary.bytes,
                is_size_complete: summary.is_size_complete,
            });
        }
        Ok(replies)
    }

    pub async fn distribution(&self, view: &View, column: &str) -> Result<protocol::Distribution> {
        let (table, predicate) = self.resolve(view).await?;
        let column = table.column(column)?;
        let found = Distribution::read(&self.lake, &table, column, &predicate, &|| breathe().boxed_local()).await?;
        let ty = &column.ty;
        let filter = |op, value: &Value| Filter { column: column.name.clone(), op, value: value.to_text(ty) };
        let single = |value: &Value, rows: u64| {
            let (label, filter) = (label(value, ty), filter(Operator::Eq, value));
            let can_filter = label == filter.value && !ty.is_nested() && !matches!(ty, Type::Variant | Type::Geometry);
            Bar { label, rows, filters: can_filter.then_some(filter).into_iter().collect() }
        };
        let bar = |(index, Bin { start, end, rows }): (usize, &Bin)| {
            let is_last = index + 1 == found.bins.len();
            let is_next =
                start.as_i64().and_then(|start| start.checked_add(1)).is_some_and(|next| Some(next) == end.as_i64());
            if start == end || (is_next && !is_last) {
                return single(start, *rows);
            }
            let (op, word) = if is_last { (Operator::Le, "to") } else { (Operator::Lt, "to under") };
            let label = format!("{} {word} {}", start.to_text(ty), end.to_text(ty));
            Bar { label, rows: *rows, filters: vec![filter(Operator::Ge, start), filter(op, end)] }
        };
        let ends = found.bins.first().map(|bin| &bin.start).into_iter().chain(found.bins.last().map(|bin| &bin.end));
        Ok(protocol::Distribution {
            rows: found.rows,
            nulls: found.nulls,
            distinct: found.distinct,
            is_tallied: found.is_tallied,
            top: found.top.iter().map(|(value, rows)| single(value, *rows)).collect(),
            bins: found.bins.iter().enumerate().map(bar).collect(),
            ends: ends.map(|value| value.to_text(ty)).collect(),
        })
    }

    /// `scans` are the last query's, if the listing goes by that. Its first window then takes a fresh look at them.
    pub async fn files(
        &self,
        listing: FileListing,
        mut scans: Vec<Arc<Scan>>,
        offset: u64,
        limit: u64,
    ) -> Result<FilePage> {
        let (catalog, (table, predicate)) = (self.lake.catalog(), self.resolve(&listing.view).await?);
        let column = table.column(&listing.column)?;
        let kept =
            self.listing.0.borrow().clone().filter(|(kept, _)| *kept == listing && (offset > 0 || !listing.by_query));
        let files = match kept {
            Some((_, files)) => files,
            None => {
                if !listing.by_query && !listing.view.filters.is_empty() {
                    let plan = Plan::new(catalog, Request { predicate, ..Request::count(table.clone()) }).await?;
                    scans.push(Scan::new(&self.lake, plan));
                }
                Rc::new(profile::files(catalog, &table, column, &scans).await?)
            }
        };
        self.listing.0.replace(Some((listing.clone(), files.clone())));

        // Counting a filter's rows opens every file that pruning leaves.
        let is_read = |file: &FileProfile| file.fate == Some(if listing.by_query { Fate::Read } else { Fate::Planned });
        let is_skipped = |file: &FileProfile| matches!(file.fate, Some(Fate::Skipped(_)));
        let count = |holds: &dyn Fn(&FileProfile) -> bool| files.iter().filter(|file| holds(file)).count() as u64;
        let is_listed = |file: &FileProfile| !(listing.without_skipped && is_skipped(file));
        let reply = |file: &FileProfile| DataFile {
            path: file.path.clone(),
            partition: file.partition.clone(),
            bytes: file.bytes,
            rows: file.rows,
            deleted: file.deleted,
            has_values: file.has_values,
            range: file.range.iter().flat_map(|(min, max)| [min, max]).map(|bound| label(bound, &column.ty)).collect(),
            span: file.span.iter().flat_map(|(from, to)| [from, to]).map(|share| (share * 1000.0) as u64).collect(),
            is_read: is_read(file),
            is_skipped: is_skipped(file),
            reason: match &file.fate {
                Some(Fate::Skipped(reason)) => reason.clone(),
                Some(Fate::Planned) if listing.by_query => "the query has not needed its rows".into(),
                _ => String::new(),
            },
        };
        let window = files.iter().filter(|file| is_listed(file)).skip(offset as usize).take(limit as usize);
        Ok(FilePage {
            files: window.map(reply).collect(),
            listed: count(&is_listed),
            total: files.len() as u64,
            read: count(&is_read),
            skipped: count(&is_skipped),
            bytes: files.iter().fold(0, |sum, file| sum.saturating_add(file.bytes)),
            largest_bytes: files.iter().map(|file| file.bytes).max().unwrap_or(0),
        })
    }
}

fn label(value: &Value, ty: &Type) -> String {
    crate::replies::shortened(value.to_text(ty), MAX_LABEL_CHARACTERS)
}
