//! The write-ahead log: the commits since the last checkpoint.

use std::collections::BTreeMap;

use crate::blocks::{Blocks, MISMATCH, checksum};
use crate::error::{Error, MALFORMED, Result, ensure, unsupported};
use crate::serial::definition::{self, Name};
use crate::serial::{Reader, chunk};
use crate::vector::Value;
use crate::{Layout, Table};

const CREATE_TABLE: u64 = 1;
const DROP_TABLE: u64 = 2;
const ALTER: u64 = 20;
const USE_TABLE: u64 = 25;
const INSERT: u64 = 26;
const DELETE: u64 = 27;
const UPDATE: u64 = 28;
const ROW_GROUPS: u64 = 29;
const VERSION: u64 = 98;
const CHECKPOINT: u64 = 99;
const COMMIT: u64 = 100;

pub(crate) fn replay(log: &[u8], blocks: &Blocks, prefix: &str, tables: Vec<Table>) -> Result<Vec<Table>> {
    let mut named = BTreeMap::new();
    for table in tables {
        ensure(named.insert((table.schema.clone(), table.name.clone()), table).is_none())?;
    }
    let mut current = Name::default();
    for (kind, mut entry) in entries(log, blocks)? {
        match kind {
            CREATE_TABLE => {
                ensure(entry.has_pointer(101)?)?;
                let name = definition::name(&mut entry)?;
                if name.1.starts_with(prefix) {
                    ensure(named.insert(name.clone(), Table::empty(name, &mut entry)?).is_none())?;
                }
            }
            DROP_TABLE => drop(named.remove(&table_name(&mut entry)?)),
            USE_TABLE => current = table_name(&mut entry)?,
            INSERT..=ROW_GROUPS if current.1.starts_with(prefix) => {
                change(kind, &mut entry, blocks, named.get_mut(&current).ok_or(MALFORMED)?)?;
            }
            ALTER => return unsupported("an ALTER that is", &"still in the log"),
            // Schemas, views, sequences, macros, types, indexes, triggers, and rows of other tables.
            3..=31 | COMMIT => {}
            _ => return unsupported("a log entry of kind", &kind),
        }
    }
    Ok(named.into_values().collect())
}

/// The entries that the file lacks, each with its kind.
///
/// DuckDB drops a last commit that is cut short. But that looks just like a damaged log, whose commits would be lost.
fn entries<'a>(log: &'a [u8], blocks: &Blocks) -> Result<Vec<(u64, Reader<'a>)>> {
    let (mut log, mut entries) = (Reader::over(log), Vec::new());
    if log.rest().is_empty() {
        return Ok(entries);
    }
    let is_current = is_current(&mut log, blocks)?;
    while !log.rest().is_empty() {
        let mut framed = || log.u64s().and_then(|[size, sum]| Ok((sum, log.slice(size.min(1 << 30) as usize)?)));
        let (sum, entry) = framed().map_err(|_| Error::UnfinishedLog)?;
        if sum != checksum(entry) {
            return Err(MISMATCH);
        }
        let mut entry = Reader::over(entry);
        entries.push((entry.field(100)?.number()?, entry));
    }
    // While a checkpoint runs, commits go to yet another file.
    if entries.last().is_some_and(|last| last.0 != COMMIT) || entries.iter().any(|entry| entry.0 == CHECKPOINT) {
        return Err(Error::UnfinishedLog);
    }
    match is_current {
        true => Ok(entries),
        false => Err(Error::Damaged("it was written for another file, or another state of this one")),
    }
}

/// Whether the log follows the file's last checkpoint. Before DuckDB 1.4, a log does not say.
fn is_current(log: &mut Reader, blocks: &Blocks) -> Result<bool> {
    ensure(log.has(100)? && log.number()? == VERSION)?;
    let version = log.field(101)?.number()?;
    if version != 2 {
        return unsupported("log version", &version);
    }
    let mut identity = Vec::new();
    log.each(102, &mut |log| log.number().map(|byte| identity.push(byte as u8)))?;
    let iteration = log.number_or_zero(103)?;
    log.end()?;
    let header = &blocks.header;
    Ok(identity.is_empty() || (identity == header.identity.to_le_bytes() && iteration == header.iteration))
}

fn table_name(entry: &mut Reader) -> Result<Name> {
    let name = (entry.text_or_empty(101)?, entry.text_or_empty(102)?);
    if entry.has(103)? { definition::path(entry, 0) } else { Ok(name) }
}

fn change(kind: u64, entry: &mut Reader, blocks: &Blocks, table: &mut Table) -> Result<()> {
    let mut path = Vec::new();
    match kind {
        ROW_GROUPS => return unsupported("a bulk insert that is", &"still in the log"),
        UPDATE => entry.each(101, &mut |entry| entry.count().map(|step| path.push(step)))?,
        _ => {}
    }
    let mut chunk = chunk::read(entry.field(if kind == UPDATE { 102 } else { 101 })?, blocks)?;
    if kind == INSERT {
        ensure(chunk.iter().zip(&table.columns).all(|((ty, _), column)| ty.layout == column.ty.layout))?;
        return table.append(chunk.into_iter().map(|(_, vector)| vector).collect());
    }
    let (_, ids) = chunk.pop().ok_or(MALFORMED)?;
    for (i, id) in ids.values.iter().enumerate() {
        let row = table.rows.binary_search_by_key(&id.as_u64(), |row| row.0).map_err(|_| MALFORMED)?;
        if kind == DELETE {
            table.rows[row].1 = false;
            continue;
        }
        let ([(ty, changes)], [column, inner @ ..]) = (&mut chunk[..], &path[..]) else { return Err(MALFORMED) };
        let (layout, vector) = (table.columns.get(*column).ok_or(MALFORMED)?.ty.layout, &mut table.vectors[*column]);
        match (layout, inner) {
            (Layout::List | Layout::Struct | Layout::Variant, _) => {
                return unsupported("an update of a nested column that is", &"still in the log");
            }
            (_, []) if ty.layout == layout => {
                vector.values[row] = std::mem::replace(&mut changes.values[i], Value::Null)
            }
            (_, [0]) => {
                vector.valid[row] = changes.valid[i];
                // Some codecs keep nothing under a NULL, which DuckDB takes for an empty string.
                if vector.values[row] == Value::Null {
                    vector.values[row] = Value::bytes(&[]);
                }
            }
            _ => return Err(MALFORMED),
        }
    }
    Ok(())
}
