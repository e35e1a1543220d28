//! How pieces are named and packed, and how a catalog file says that it has some.
//!
//! The pieces are one SQLite database, the image, cut into runs of pages. One more piece, the root, has copies of the
//! pages that opening the lake reads.

use bytes::Bytes;

use crate::catalog::sqlite::{self, HEADER_BYTES};

pub const PAGE_BYTES: usize = 32 << 10;
pub const PIECE_PAGES: usize = 8;
pub const PIECE_BYTES: usize = PIECE_PAGES * PAGE_BYTES;
pub const MAX_PAGES: usize = (1 << 30) / PAGE_BYTES;
pub const MAX_ROOT_PAGES: usize = 512;
/// Follows the catalog's name, for a copy of its header that stands in on a host that cannot hold the file.
pub const STAND_IN: &str = ".head";

/// Places in SQLite's header.
const CHANGE_COUNTER: usize = 24;
const USER_VERSION: usize = 60;
const APPLICATION_ID: usize = 68;
/// Another format, or another meaning of the outline, takes another number. `js/head-start.ts` has it too.
const FORMAT: u32 = 0x4c47_5031;
/// Begins a frame of four bytes that zstd passes over. They are the piece's checksum.
const TRAILER: [u8; 8] = [0x50, 0x2a, 0x4d, 0x18, 4, 0, 0, 0];

/// A hash of a catalog's pieces, which is in each of their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edition(pub u64);

/// A piece's place in the image. `None` is the root.
pub type Place = Option<usize>;

pub fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

impl Edition {
    /// The pieces that hold the same as the file that starts so.
    ///
    /// Half of the edition is kept as SQLite's count of commits, so any writer's commit breaks the seal.
    pub fn sealed_in(start: &[u8]) -> Option<Self> {
        let header = start.get(..HEADER_BYTES).filter(|start| start.starts_with(sqlite::MAGIC))?;
        let (high, low) = (word(header, CHANGE_COUNTER)?, word(header, USER_VERSION)?);
        let is_sealed = word(header, APPLICATION_ID)? == high ^ low ^ FORMAT && !sqlite::uses_wal(header);
        is_sealed.then_some(Self(u64::from(high) << 32 | u64::from(low)))
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub fn seal(self, file: &mut [u8]) {
        /// SQLite trusts the header's page count only if this equals the count of commits.
        const VALID_FOR: usize = 92;
        let (high, low) = ((self.0 >> 32) as u32, self.0 as u32);
        let seal = high ^ low ^ FORMAT;
        for (at, word) in [(CHANGE_COUNTER, high), (VALID_FOR, high), (USER_VERSION, low), (APPLICATION_ID, seal)] {
            file[at..at + 4].copy_from_slice(&word.to_be_bytes());
        }
    }

    /// For a copy, which has no pieces beside it and may be changed.
    pub fn unseal(header: &mut [u8]) {
        if Self::sealed_in(header).is_some() {
            [USER_VERSION, APPLICATION_ID].into_iter().for_each(|at| header[at..at + 4].fill(0));
        }
    }

    pub fn name(self, place: Place) -> String {
        format!("catalog-{:016x}{}.zst", self.0, place.map(|index| format!("-{index}")).unwrap_or_default())
    }

    /// What follows a piece's compressed bytes. It covers the name, so one piece cannot pass for another.
    pub fn trailer(self, place: Place, frame: &[u8]) -> Vec<u8> {
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(self.name(place).as_bytes());
        checksum.update(frame);
        [&TRAILER[..], &checksum.finalize().to_be_bytes()].concat()
    }

    pub fn unpack(self, place: Place, piece: &[u8]) -> Option<Bytes> {
        let (frame, trailer) = piece.split_at(piece.len().checked_sub(TRAILER.len() + 4)?);
        let size = zstd::zstd_safe::get_frame_content_size(frame).ok()??;
        let is_sound = trailer == self.trailer(place, frame) && size <= most_bytes(place) as u64;
        is_sound.then(|| zstd::bulk::decompress(frame, size as usize).ok().map(Bytes::from))?
    }
}

/// Unpacked. The root has the image's number of pages, and then each of its own pages after that page's index.
pub const fn most_bytes(place: Place) -> usize {
    if place.is_some() { PIECE_BYTES } else { 4 + MAX_ROOT_PAGES * (4 + PAGE_BYTES) }
}
