//! A file that is being read, round by round.

use std::collections::BTreeMap;
use std::ops::Range;

use bytes::Bytes;

use crate::blocks::Blocks;
use crate::error::{Result, ensure};
use crate::serial::{Reader, definition};
use crate::{Table, log};

const TABLE_ENTRY: u8 = 1;

pub struct File {
    blocks: Blocks,
    prefix: &'static str,
    /// The tables that are done, by where they are defined.
    tables: BTreeMap<usize, Table>,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    /// Fetch these, all at once, and [`File::add`] each.
    Needs(Vec<Range<u64>>),
    Done,
}

impl File {
    /// `start` holds at least the headers of a file of `size` bytes. Only tables whose names begin with `prefix` are read.
    pub fn new(start: Bytes, size: u64, prefix: &'static str) -> Result<Self> {
        let mut blocks = Blocks::new(start, size)?;
        blocks.allow_for(0);
        Ok(Self { blocks, prefix, tables: BTreeMap::new() })
    }

    pub fn add(&mut self, range: &Range<u64>, bytes: Bytes) {
        self.blocks.add(range.start, bytes);
    }

    /// Reads as far as the bytes at hand allow.
    pub fn step(&mut self) -> Result<Step> {
        let outcome = self.read_tables();
        let lacking = self.blocks.take_lacking();
        if lacking.is_empty() { outcome.map(|()| Step::Done) } else { Ok(Step::Needs(lacking)) }
    }

    /// Once [`Step::Done`]: the tables, after the commits in `log`, which is the `.wal` file or empty.
    pub fn finish(mut self, log: &[u8]) -> Result<Vec<Table>> {
        self.blocks.allow_for(log.len());
        log::replay(log, &self.blocks, self.prefix, self.tables.into_values().collect())
    }

    fn read_tables(&mut self) -> Result<()> {
        let list = Reader::whole_chain(&self.blocks, self.blocks.header.root)?;
        let mut outcome = Ok(());
        for at in table_entries(&list)? {
            let mut entry = Reader::over(&list[at..]);
            let name = definition::name(&mut entry)?;
            if name.1.starts_with(self.prefix) && !self.tables.contains_key(&at) {
                // A table that has to wait does not keep the others from asking.
                let table = Table::read(name, &mut entry, &self.blocks);
                outcome = outcome.and(table.map(|table| drop(self.tables.insert(at, table))));
            }
            self.blocks.spend(list.len() - at - entry.rest().len())?;
        }
        outcome
    }
}

/// Where each table's definition begins.
///
/// Stepping over a view or a macro would take all of DuckDB's syntax tree. But every entry begins with the same few
/// bytes, and the list says how many entries it has. If just so many places look like one, they are the entries.
fn table_entries(list: &[u8]) -> Result<Vec<usize>> {
    let expected = if list.is_empty() { 0 } else { Reader::over(list).field(100)?.number()? };
    let (mut found, mut tables) = (0, Vec::new());
    for (at, bytes) in list.array_windows().enumerate() {
        if let [99, 0, kind, 100, 0, 1, 100, 0, same] = *bytes
            && kind == same
        {
            found += 1;
            tables.extend((kind == TABLE_ENTRY).then_some(at + 6));
        }
    }
    ensure(found == expected).map(|()| tables)
}
