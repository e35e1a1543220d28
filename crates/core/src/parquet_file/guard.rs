//! Checks what the Parquet decoder takes on trust: how deep a schema nests, and how large a page says it is.
//!
//! Both are in Thrift's compact encoding, of which this reads just enough. Like the decoder, it takes a known
//! field to be of the kind that it should be.

use bytes::Buf;

use crate::value::MAX_NESTING;
use crate::{Error, Result};

/// A list or a map takes two levels in Parquet.
const MAX_SCHEMA_DEPTH: usize = 2 * MAX_NESTING + 2;
const MAX_PAGE_BYTES: i64 = 512 << 20;
const MAX_THRIFT_DEPTH: usize = 16;

const LIST: u8 = 9;
const STRUCT: u8 = 12;

/// The decoder asserts some things about a file. In the browser a panic ends the worker instead, which is restarted.
pub(super) fn without_panic<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode));
    outcome.unwrap_or_else(|_| Err(Error::damaged("it breaks the rules of Parquet")))
}

pub(super) fn check_footer(footer: &[u8]) -> Result<()> {
    // The schema is a flat list in which each group says how many of the next items are its children.
    let mut children_left: Vec<i64> = Vec::new();
    let mut element = |thrift: &mut Thrift, elements_left: u64| {
        let mut children = 0;
        thrift.fields(&mut |thrift, id, kind| match id {
            5 => thrift.integer().map(|count| children = count),
            _ => thrift.skip(kind, 0),
        })?;
        while children_left.pop_if(|left| *left <= 0).is_some() {}
        if let Some(left) = children_left.last_mut() {
            *left -= 1;
        }
        children_left.push(children);
        (children_left.len() <= MAX_SCHEMA_DEPTH && u64::try_from(children).is_ok_and(|n| n <= elements_left))
            .then_some(())
    };
    let walked = Thrift(footer).fields(&mut |thrift, id, kind| match id {
        2 => (0..thrift.list()?.0).rev().try_for_each(|left| element(thrift, left)),
        _ => thrift.skip(kind, 0),
    });
    walked
        .ok_or_else(|| Error::damaged(format!("its footer is malformed, or its columns nest over {MAX_NESTING} deep")))
}

/// Checks that a run of pages asks for believable amounts of memory. What does not parse is left to the decoder.
pub(super) fn check_pages(pages: &[u8]) -> Result<()> {
    let mut thrift = Thrift(pages);
    loop {
        let (mut size, mut stored_size, mut dictionary_values) = (0, 0, 0);
        let header = thrift.fields(&mut |thrift, id, kind| match id {
            2 => thrift.integer().map(|bytes| size = bytes),
            3 => thrift.integer().map(|bytes| stored_size = bytes),
            7 => thrift.fields(&mut |thrift, id, kind| match id {
                1 => thrift.integer().map(|count| dictionary_values = count),
                _ => thrift.skip(kind, 0),
            }),
            _ => thrift.skip(kind, 0),
        });
        if !(0..=MAX_PAGE_BYTES).contains(&size) || !(0..=size.max(2)).contains(&dictionary_values) {
            return Err(Error::damaged("a page claims over 512 MB, or more values than it has bytes"));
        }
        if header.and_then(|()| thrift.advance(stored_size.try_into().ok()?)).is_none() {
            return Ok(());
        }
    }
}

struct Thrift<'a>(&'a [u8]);

impl Thrift<'_> {
    fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.0.try_get_u8().ok()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    fn integer(&mut self) -> Option<i64> {
        self.varint().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    fn advance(&mut self, bytes: u64) -> Option<()> {
        self.0 = self.0.get(usize::try_from(bytes).ok()?..)?;
        Some(())
    }

    /// A list's length and the kind of its items.
    fn list(&mut self) -> Option<(u64, u8)> {
        let header = self.0.try_get_u8().ok()?;
        let length = if header >> 4 == 15 { self.varint()? } else { u64::from(header >> 4) };
        (length <= self.0.len() as u64).then_some((length, header & 15))
    }

    /// Calls `read` with the id and the kind of each field of a struct, for it to read or skip.
    fn fields(&mut self, read: &mut dyn FnMut(&mut Self, i64, u8) -> Option<()>) -> Option<()> {
        let mut id = 0i64;
        loop {
            let header = self.0.try_get_u8().ok()?;
            if header & 15 == 0 {
                return Some(());
            }
            id = if header >> 4 == 0 { self.integer()? } else { id.checked_add((header >> 4).into())? };
            read(self, id, header & 15)?;
        }
    }

    fn skip(&mut self, kind: u8, depth: usize) -> Option<()> {
        match kind {
            _ if depth > MAX_THRIFT_DEPTH => None,
            1 | 2 => Some(()),
            3 => self.advance(1),
            4..=6 => self.varint().map(drop),
            7 => self.advance(8),
            8 => self.varint().and_then(|length| self.advance(length)),
            LIST | 10 => match self.list()? {
                (length, 1 | 2) => self.advance(length),
                (length, kind) => (0..length).try_for_each(|_| self.skip(kind, depth + 1)),
            },
            STRUCT => self.fields(&mut |thrift, _, kind| thrift.skip(kind, depth + 1)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A footer that holds only a schema: `depth` groups, one inside the other.
    fn nested(depth: u8) -> Vec<u8> {
        let (group, leaf) = ([0x55, 2, 0], [0]);
        [&[0x29, 0xfc, (depth + 1) | 0x80, (depth + 1) >> 7], &group.repeat(depth.into())[..], &leaf, &[0]].concat()
    }

    #[test]
    fn deep_schemas_and_huge_pages_are_refused() {
        assert!(check_footer(&nested(100)).is_ok());
        assert!(check_footer(&nested(200)).is_err());
        assert!(check_pages(&[0x15, 0, 0x15, 0x80, 0x80, 0x80, 0x01, 0]).is_ok());
        assert!(check_pages(&[0x15, 0, 0x15, 0xfe, 0xff, 0xff, 0xff, 0x0f, 0]).is_err());
    }
}
