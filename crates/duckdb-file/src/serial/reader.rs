//! Numbers and bytes from a slice, or from the chain of small pieces that holds a file's metadata.

use std::borrow::Cow;

use crate::blocks::{Blocks, WHOLE};
use crate::error::{MALFORMED, Result, SHORT};

const PIECES_A_BLOCK: usize = 64;
const NO_PIECE: u64 = u64::MAX;

#[derive(Clone)]
pub struct Reader<'a> {
    rest: &'a [u8],
    /// The file, and its next piece.
    chain: Option<(&'a Blocks, u64)>,
    pub(super) peeked: Option<u16>,
    pub(super) depth: usize,
}

impl<'a> Reader<'a> {
    pub fn over(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, chain: None, peeked: None, depth: 0 }
    }

    pub fn metadata(blocks: &'a Blocks, (piece, offset): (u64, usize)) -> Result<Self> {
        let mut reader = Self { chain: Some((blocks, piece)), ..Self::over(&[]) };
        reader.next_piece()?;
        reader.at(offset.saturating_sub(8))
    }

    /// All of the chain that begins at a piece.
    pub fn whole_chain(blocks: &Blocks, piece: u64) -> Result<Vec<u8>> {
        let (mut reader, mut bytes) = (Reader { chain: Some((blocks, piece)), ..Reader::over(&[]) }, Vec::new());
        while reader.chain.is_some_and(|(_, next)| next != NO_PIECE) {
            reader.next_piece()?;
            bytes.extend_from_slice(reader.rest);
        }
        Ok(bytes)
    }

    /// A piece is named by its block and, in the top byte, its place there. It begins with the name of the next.
    fn next_piece(&mut self) -> Result<()> {
        let (blocks, piece) = self.chain.filter(|(_, next)| *next != NO_PIECE).ok_or(SHORT)?;
        let size = blocks.payload_bytes() / PIECES_A_BLOCK / 8 * 8;
        blocks.spend(size)?;
        let block = Self::over(blocks.get(piece << 8 >> 8, WHOLE)?);
        let mut piece = Self::over(block.at((piece >> 56) as usize * size)?.slice(size)?);
        self.chain = Some((blocks, piece.u64()?));
        self.rest = piece.rest;
        Ok(())
    }

    /// Pays for something that takes much more memory or work than its bytes in the metadata.
    pub fn spend(&self, bytes: usize) -> Result<()> {
        self.chain.map_or(Ok(()), |(blocks, _)| blocks.spend(bytes))
    }

    /// Another reader, so many bytes further on.
    pub fn at(&self, offset: usize) -> Result<Self> {
        Ok(Self { rest: self.rest.get(offset..).ok_or(SHORT)?, ..*self })
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Bytes that lie together.
    pub fn slice(&mut self, length: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..length).ok_or(SHORT)
    }

    pub fn bytes(&mut self, length: usize) -> Result<Cow<'a, [u8]>> {
        let mut bytes = Vec::new();
        while length - bytes.len() > self.rest.len() {
            bytes.extend_from_slice(self.rest);
            self.next_piece()?;
        }
        let last = self.slice(length - bytes.len())?;
        Ok(if bytes.is_empty() { last.into() } else { [&bytes, last].concat().into() })
    }

    /// A little-endian number of at most 16 bytes.
    pub fn fixed(&mut self, width: usize) -> Result<u128> {
        let mut bytes = [0; 16];
        bytes[..width].copy_from_slice(&self.bytes(width)?);
        Ok(u128::from_le_bytes(bytes))
    }

    /// A little-endian count or offset. No honest one is near 2³⁰, so a few can be added without care.
    pub fn size(&mut self, width: usize) -> Result<usize> {
        small(self.fixed(width)? as u64)
    }

    pub fn u64(&mut self) -> Result<u64> {
        Ok(self.fixed(8)? as u64)
    }

    pub fn u64s<const N: usize>(&mut self) -> Result<[u64; N]> {
        let mut numbers = [0; N];
        numbers.iter_mut().try_for_each(|number| self.u64().map(|read| *number = read))?;
        Ok(numbers)
    }

    /// LEB128, and how many bits it had.
    fn varint(&mut self) -> Result<(u128, u32)> {
        let mut value = 0;
        for shift in (0..70).step_by(7) {
            let byte = self.fixed(1)?;
            value |= (byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok((value, shift + 7));
            }
        }
        Err(MALFORMED)
    }

    pub fn number(&mut self) -> Result<u64> {
        Ok(self.varint()?.0 as u64)
    }

    pub fn signed(&mut self) -> Result<i64> {
        self.varint().map(|(value, bits)| ((value << (128 - bits)) as i128 >> (128 - bits)) as i64)
    }

    pub fn count(&mut self) -> Result<usize> {
        small(self.number()?)
    }

    pub fn blob(&mut self) -> Result<Cow<'a, [u8]>> {
        let length = self.count()?;
        self.bytes(length)
    }

    pub fn text(&mut self) -> Result<String> {
        String::from_utf8(self.blob()?.into()).map_err(|_| MALFORMED)
    }
}

fn small(number: u64) -> Result<usize> {
    if number < 1 << 30 { Ok(number as usize) } else { Err(MALFORMED) }
}
