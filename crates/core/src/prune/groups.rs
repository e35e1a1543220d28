//! Rules out whole groups of files by the outline of a published catalog, before any of them is listed.

use std::collections::HashMap;

use futures::future::try_join_all;

use super::{Bounds, History, Predicate, SkipReason};
use crate::Result;
use crate::catalog::{Catalog, FileGroup, Table, Zone};

pub(crate) struct GroupPruner<'a> {
    predicate: &'a Predicate,
    /// For each condition: how its column's bounds are spelled, and its zones.
    columns: Vec<(History, HashMap<i64, Zone>)>,
}

impl<'a> GroupPruner<'a> {
    pub async fn load(
        catalog: &Catalog,
        table: &Table,
        predicate: &'a Predicate,
        groups: &[FileGroup],
    ) -> Result<Self> {
        let (mut histories, mut zones) = (Vec::new(), Vec::new());
        for condition in predicate.conditions() {
            histories.push(History::of_types(catalog, table, condition.field()));
            zones.push(catalog.zones(groups, condition.field()));
        }
        Ok(Self { predicate, columns: histories.into_iter().zip(try_join_all(zones).await?).collect() })
    }

    pub fn reason_to_skip(&self, group: &FileGroup) -> Option<SkipReason> {
        let (mut reason, mut counted) = (None, 0..);
        let may_match = self.predicate.may_match(&mut |tested| {
            let condition = counted.next().unwrap_or_default();
            let ((history, zones), ty) = (&self.columns[condition], &tested.field().ty);
            let bounds = zones.get(&group.number).map_or(Bounds::UNKNOWN, |zone| Bounds {
                may_be_null: zone.may_be_null || tested.path.len() > 1,
                may_have_value: zone.may_have_value,
                ..history.between(zone.min.as_deref(), zone.max.as_deref(), ty)
            });
            let may_pass = bounds.may_pass(&tested.test, ty);
            reason = reason.take().or((!may_pass).then_some(SkipReason::Statistics { condition }));
            may_pass
        });
        (!may_match).then(|| reason.unwrap_or(SkipReason::NeverTrue))
    }
}
