//! Reads rows by their addresses, in any order.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use arrow_array::RecordBatch;
use futures::{StreamExt, TryStreamExt};
use roaring::RoaringBitmap;

use super::{SEGMENTS_AHEAD, Scan, integers};
use crate::{Error, Result};

/// Some rows, each as a batch and a row in it.
#[derive(Default)]
pub(crate) struct Picked {
    pub batches: Vec<RecordBatch>,
    pub places: Vec<(usize, usize)>,
}

impl Scan {
    /// The scan's last column must be the address.
    pub(crate) async fn pick(self: &Arc<Self>, addresses: &[i64]) -> Result<Picked> {
        let mut by_file = BTreeMap::<i64, RoaringBitmap>::new();
        for address in addresses.iter().filter(|address| **address >= 0) {
            by_file.entry(address >> 32).or_default().insert(*address as u32);
        }
        let wanted =
            self.plan.files.iter().enumerate().filter_map(|(at, file)| Some((at, by_file.get(&file.data.id)?)));
        let reads = futures::stream::iter(wanted).map(|(file, rows)| self.read_rows(file, rows));
        let mut batches: Vec<RecordBatch> = reads.buffered(SEGMENTS_AHEAD).try_concat().await?;
        batches.push(self.plan.inlined.clone());

        let mut found = HashMap::with_capacity(addresses.len());
        for (at, batch) in batches.iter().enumerate() {
            let addresses = integers(batch.column(batch.num_columns() - 1))?;
            found.extend(addresses.iter().enumerate().map(|(row, address)| (*address, (at, row))));
        }
        let places = addresses.iter().map(|address| found.get(address).copied()).collect::<Option<_>>();
        Ok(Picked { batches, places: places.ok_or_else(|| Error::damaged("a row is not where it was"))? })
    }

    async fn read_rows(self: &Arc<Self>, file: usize, rows: &RoaringBitmap) -> Result<Vec<RecordBatch>> {
        self.open(file, self.plan.request.columns.len()).await?.read(rows).await
    }
}
