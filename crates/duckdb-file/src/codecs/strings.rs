//! Codecs for text and blobs.

use super::unpack;
use crate::blocks::{Blocks, VECTOR_ROWS, WHOLE};
use crate::error::{MALFORMED, Result, ensure};
use crate::serial::Reader;
use crate::vector::Value;

/// Strings that are laid down backwards, each before the last.
struct Heap<'a>(&'a [u8]);

impl<'a> Heap<'a> {
    /// The header of such a segment begins with the heap's size and its end.
    fn of(segment: &Reader<'a>) -> Result<Self> {
        segment.clone().slice(segment.at(4)?.size(4)?).map(Self)
    }

    fn next(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(self.0.len().checked_sub(length).ok_or(MALFORMED)?..).ok_or(MALFORMED)
    }
}

fn paid_for(bytes: &[u8], blocks: &Blocks) -> Result<Value> {
    blocks.spend(bytes.len()).map(|()| Value::bytes(bytes))
}

/// Reads bytes that may run on through other blocks. The last 8 bytes of each name the next.
fn spilled<'a>(blocks: &'a Blocks, mut reader: Reader<'a>, mut offset: usize, length: usize) -> Result<Vec<u8>> {
    blocks.spend(length)?;
    let mut bytes = Vec::with_capacity(length);
    loop {
        let room = (blocks.payload_bytes() - 8).checked_sub(offset).ok_or(MALFORMED)?;
        bytes.extend_from_slice(reader.slice(room.min(length - bytes.len()))?);
        if bytes.len() == length {
            return Ok(bytes);
        }
        (reader, offset) = (Reader::over(blocks.get(reader.u64()?, WHOLE)?), 0);
    }
}

/// Each row has the heap's size so far. If that is negative, the heap only says where the string is.
pub fn uncompressed(segment: Reader, rows: usize, blocks: &Blocks) -> Result<Vec<Value>> {
    let (mut heap, mut sizes, mut before) = (Heap::of(&segment)?, segment.at(8)?, 0);
    let row = |_| {
        let size = sizes.fixed(4)? as i32;
        let length = size.unsigned_abs().checked_sub(before).ok_or(MALFORMED)?;
        before += length;
        let bytes = heap.next(length as usize)?;
        if size >= 0 || length == 0 {
            return paid_for(bytes, blocks);
        }
        let mut marker = Reader::over(bytes);
        let (block, offset) = (blocks.get(marker.u64()?, WHOLE)?, marker.size(4)?);
        let mut string = Reader::over(block).at(offset)?;
        let length = string.size(4)?;
        Ok(Value::Bytes(spilled(blocks, string, offset + 4, length)?.into()))
    };
    (0..rows).map(row).collect()
}

/// The entry that each code names. Code 0 is NULL.
fn look_up(entries: &[Value], codes: Vec<u128>, blocks: &Blocks) -> Result<Vec<Value>> {
    let entry = |code: u128| match entries.get(code as usize) {
        _ if code == 0 => Ok(Value::Null),
        Some(Value::Bytes(bytes)) => paid_for(bytes, blocks),
        _ => Err(MALFORMED),
    };
    codes.into_iter().map(entry).collect()
}

pub fn dictionary(segment: Reader, rows: usize, blocks: &Blocks) -> Result<Vec<Value>> {
    let (mut heap, mut head, mut before) = (Heap::of(&segment)?, segment.at(8)?, 0);
    let (mut sizes, count, bits) = (segment.at(head.size(4)?)?, head.size(4)?, head.size(4)?);
    ensure(count <= rows + 1)?;
    let entry = |_| {
        let length = sizes.size(4)?.checked_sub(before).ok_or(MALFORMED)?;
        before += length;
        paid_for(heap.next(length)?, blocks)
    };
    let entries = (0..count).map(entry).collect::<Result<Vec<_>>>()?;
    look_up(&entries, unpack(&mut head, rows, bits)?, blocks)
}

pub fn fsst(segment: Reader, rows: usize, blocks: &Blocks) -> Result<Vec<Value>> {
    let (mut heap, mut head) = (Heap::of(&segment)?, segment.at(8)?);
    let (bits, table) = (head.size(4)?, segment.at(head.size(4)?)?);
    let lengths = unpack(&mut head, rows, bits)?;
    // There is no table if every string is empty.
    let symbols = if lengths.iter().any(|length| *length > 0) { symbols(table)? } else { Vec::new() };
    lengths.into_iter().map(|length| expand(heap.next(length as usize)?, &symbols, blocks)).collect()
}

/// A dictionary, whose entries may be compressed with FSST. If all rows differ, there are no codes.
pub fn dict_fsst(segment: Reader, rows: usize, blocks: &Blocks) -> Result<Vec<Value>> {
    let mut rest = segment;
    let (heap_size, count, mode) = (rest.size(4)?, rest.size(4)?, rest.size(1)?);
    let (length_bits, code_bits, _padding, table_size) = (rest.size(1)?, rest.size(1)?, rest.size(1)?, rest.size(4)?);
    ensure(mode <= 2 && count <= rows + 1)?;
    let mut part = |size: usize| rest.slice(size.next_multiple_of(8)).map(Reader::over);
    let (mut heap, table) = (part(heap_size)?, part(table_size)?);
    let packed_size = count.div_ceil(32).checked_mul(4 * length_bits).filter(|size| *size < 1 << 30);
    let lengths = unpack(&mut part(packed_size.ok_or(MALFORMED)?)?, count, length_bits)?;
    let symbols = if mode > 0 { Some(symbols(table)?) } else { None };
    let entry = |length: u128| match &symbols {
        Some(symbols) => expand(heap.slice(length as usize)?, symbols, blocks),
        None => paid_for(heap.slice(length as usize)?, blocks),
    };
    let mut entries = lengths.into_iter().map(entry).collect::<Result<Vec<_>>>()?;
    match mode {
        2 => Ok(entries.split_off(count.min(1))),
        _ => look_up(&entries, unpack(&mut rest, rows, code_bits)?, blocks),
    }
}

/// FSST's table: how many symbols there are of each length, and then the symbols, with the single bytes last.
fn symbols(mut table: Reader<'_>) -> Result<Vec<&[u8]>> {
    const VERSION: u64 = 20190218;
    ensure(table.u64()? >> 32 == VERSION && table.size(1)? == 0)?;
    let (counts, mut symbols) = (table.slice(8)?, Vec::new());
    for length in [2, 3, 4, 5, 6, 7, 8, 1] {
        for _ in 0..counts[length - 1] {
            symbols.push(table.slice(length)?);
        }
    }
    Ok(symbols)
}

fn expand(codes: &[u8], symbols: &[&[u8]], blocks: &Blocks) -> Result<Value> {
    const ESCAPE: u8 = 255;
    let (mut codes, mut bytes) = (codes.iter(), Vec::new());
    while let Some(&code) = codes.next() {
        match code {
            ESCAPE => bytes.push(*codes.next().ok_or(MALFORMED)?),
            _ => bytes.extend_from_slice(symbols.get(usize::from(code)).ok_or(MALFORMED)?),
        }
    }
    paid_for(&bytes, blocks)
}

/// Each vector is the lengths of its strings and one frame with their bytes. The header has four arrays that say where.
pub fn zstd(segment: Reader, rows: usize, blocks: &Blocks) -> Result<Vec<Value>> {
    let vectors = rows.div_ceil(VECTOR_ROWS);
    let (mut pages, mut offsets) = (segment.clone(), segment.at(8 * vectors)?);
    let mut sizes = offsets.at((4 * vectors).next_multiple_of(8))?;
    let (mut frame_sizes, mut out) = (sizes.at(8 * vectors)?, Vec::new());
    while out.len() < rows {
        let page = match pages.u64()? {
            u64::MAX => segment.clone(),
            block => Reader::over(blocks.get(block, WHOLE)?),
        };
        let (count, offset) = (VECTOR_ROWS.min(rows - out.len()), offsets.size(4)?.next_multiple_of(4));
        let (mut lengths, size, start) = (page.at(offset)?, sizes.size(8)?, offset + 4 * count);
        let frame = spilled(blocks, page.at(start)?, start, frame_sizes.size(8)?)?;
        blocks.spend(size)?;
        let bytes = zstd::bulk::decompress(&frame, size).map_err(|_| MALFORMED)?;
        let mut bytes = Reader::over(&bytes);
        for _ in 0..count {
            out.push(Value::bytes(bytes.slice(lengths.size(4)?)?));
        }
    }
    Ok(out)
}
