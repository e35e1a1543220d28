//! Deletion vectors: one bare blob, or a Puffin container with a cumulative blob for each snapshot.

use roaring::{RoaringBitmap, RoaringTreemap};

use super::timeline::Timeline;
use crate::{Error, Result};

const CONTAINER_MAGIC: &[u8] = b"PFA1";
const VECTOR_MAGIC: &[u8] = &[0xd1, 0xd3, 0x39, 0x64];

/// A blob that names no snapshot belongs to `begin`.
pub(super) fn read(file: &[u8], begin: i64) -> Result<Timeline> {
    let timeline = match file.starts_with(CONTAINER_MAGIC) {
        true => container(file, begin),
        false => vector(file).map(|positions| Timeline([(begin, positions)].into())),
    };
    timeline.ok_or_else(|| Error::damaged("it is not a deletion vector, or fails its checksum"))
}

/// The footer is JSON, followed by its length, flags that would say it is compressed, and the magic.
fn container(file: &[u8], begin: i64) -> Option<Timeline> {
    let (body, length) = file.strip_suffix(CONTAINER_MAGIC)?.strip_suffix(&[0; 4])?.split_last_chunk()?;
    let footer = body.get(body.len().checked_sub(u32::from_le_bytes(*length) as usize)?..)?;
    let footer: serde_json::Value = serde_json::from_slice(footer).ok()?;
    let (mut timeline, mut bytes_left) = (Timeline::default(), file.len());
    for blob in footer["blobs"].as_array()?.iter().filter(|blob| blob["type"] == "deletion-vector-v1") {
        let [offset, length] = ["offset", "length"].map(|key| usize::try_from(blob[key].as_u64()?).ok());
        bytes_left = bytes_left.checked_sub(length?)?;
        let version =
            blob["properties"]["ducklake-snapshot-id"].as_str().map_or(Some(begin), |text| text.parse().ok())?;
        timeline.add(version, &vector(file.get(offset?..)?.get(..length?)?)?);
    }
    Some(timeline)
}

/// A big-endian length, the magic, a 64-bit Roaring bitmap, and a big-endian CRC-32 of the last two.
fn vector(blob: &[u8]) -> Option<RoaringBitmap> {
    let (length, rest) = blob.split_first_chunk()?;
    let (body, checksum) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
    let bitmap = body.strip_prefix(VECTOR_MAGIC).filter(|_| checksum == crc32fast::hash(body).to_be_bytes())?;
    let wide = RoaringTreemap::deserialize_from(bitmap).ok().filter(|wide| wide.max() <= Some(u32::MAX.into()))?;
    Some(wide.bitmaps().find(|(high, _)| *high == 0).map(|(_, low)| low.clone()).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blob(positions: &[u64]) -> Vec<u8> {
        let mut body = VECTOR_MAGIC.to_vec();
        RoaringTreemap::from_iter(positions).serialize_into(&mut body).unwrap();
        [&(body.len() as u32).to_be_bytes()[..], &body, &crc32fast::hash(&body).to_be_bytes()].concat()
    }

    #[test]
    fn a_container_dates_each_delete_and_any_flipped_bit_in_a_vector_is_noticed() {
        let (first, second) = (blob(&[1]), blob(&[1, 7]));
        let entry = |version: &str, offset: usize, length: usize| {
            serde_json::json!({"type": "deletion-vector-v1", "offset": offset, "length": length,
                               "properties": {"ducklake-snapshot-id": version}})
        };
        let footer =
            serde_json::json!({"blobs": [entry("3", 4, first.len()), entry("5", 4 + first.len(), second.len())]});
        let footer = footer.to_string().into_bytes();
        let tail = [(footer.len() as u32).to_le_bytes(), [0; 4]].concat();
        let file = [CONTAINER_MAGIC, &first, &second, CONTAINER_MAGIC, &footer, &tail, CONTAINER_MAGIC].concat();
        let timeline = read(&file, 3).unwrap();
        assert_eq!([1, 7, 2].map(|position| timeline.version_of(position)), [Some(3), Some(5), None]);

        for bit in 0..second.len() * 8 {
            let mut flipped = second.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert!(read(&flipped, 3).is_err());
        }
    }
}
