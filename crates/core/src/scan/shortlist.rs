//! Which groups of a table's files a plan must list, where the catalog has an outline. The others cost nothing.

use std::ops::RangeInclusive;

use super::{Request, Rows};
use crate::Result;
use crate::catalog::{Catalog, FileGroup};
use crate::prune::{GroupPruner, Predicate, SkipReason};

#[derive(Default)]
pub(super) struct Shortlist {
    /// `None` is all the files of a table that has no outline.
    pub groups: Option<Vec<FileGroup>>,
    pub skipped: Vec<SkippedGroup>,
    pub counted: Counted,
}

/// Files that were ruled out together.
#[derive(Clone, Debug)]
pub struct SkippedGroup {
    pub(crate) order: RangeInclusive<(i64, i64)>,
    pub files: u64,
    pub reason: SkipReason,
}

/// The files that a plan does not list, because it only counts rows and their totals are known.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counted {
    pub files: u64,
    pub bytes: u64,
    pub rows: u64,
}

impl Shortlist {
    pub async fn new(catalog: &Catalog, request: &Request) -> Result<Self> {
        let (table, mut list) = (&request.table, Self::default());
        let Some(mut groups) = catalog.file_groups(table).await? else { return Ok(list) };
        groups.retain(|group| group.has_begun(table.version));
        let since = match request.rows {
            Rows::Live => None,
            Rows::Inserted { since } | Rows::Deleted { since } => Some(since),
            Rows::NotAt { other } => Some(other.min(table.version).saturating_add(1)),
        };
        if let Some(since) = since {
            groups.retain(|group| group.settled >= since);
            return Ok(Self { groups: Some(groups), ..list });
        }

        let pruner = GroupPruner::load(catalog, table, &request.predicate, &groups).await?;
        let mut rows_wanted = request.limit.filter(|_| request.predicate == Predicate::ALWAYS).unwrap_or(u64::MAX);
        groups.retain(|group| {
            if group.settled > table.version || group.files == 0 {
                return group.settled > table.version;
            }
            if let Some(reason) = pruner.reason_to_skip(group).or((rows_wanted == 0).then_some(SkipReason::Limit)) {
                list.skipped.push(SkippedGroup { order: group.order.clone(), files: group.files, reason });
                return false;
            }
            rows_wanted = rows_wanted.saturating_sub(group.rows.unwrap_or(0));
            let Some(rows) = group.rows.filter(|_| request.only_counts()) else { return true };
            list.counted = Counted {
                files: list.counted.files.saturating_add(group.files),
                bytes: list.counted.bytes.saturating_add(group.bytes),
                rows: list.counted.rows.saturating_add(rows),
            };
            false
        });
        Ok(Self { groups: Some(groups), ..list })
    }
}
