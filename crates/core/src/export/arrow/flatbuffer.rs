//! As much of FlatBuffers as Arrow's message headers need.

/// A value in a table, or what one points to.
pub enum Node {
    /// Booleans, enums and integers, with their width in bytes.
    Number(i64, usize),
    Text(String),
    /// The fields in the order of their ids.
    Table(Vec<Option<Node>>),
    Tables(Vec<Node>),
    /// Structs of two longs.
    Pairs(Vec<[usize; 2]>),
}

impl Node {
    /// A whole buffer, whose length is a multiple of 8.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = vec![0; 4];
        self.write(0, &mut out);
        pad(&mut out);
        out
    }

    /// Fills the slot at `slot`: with a number, or with the way to what it appends to `out`.
    fn write(&self, slot: usize, out: &mut Vec<u8>) {
        let counted = |count: usize, out: &mut Vec<u8>| {
            // The items after the count are then aligned.
            pad(out);
            put(0, 4, out);
            point(slot, out);
            put(count, 4, out);
        };
        match self {
            Self::Number(value, width) => out[slot..slot + width].copy_from_slice(&value.to_le_bytes()[..*width]),
            Self::Text(text) => {
                counted(text.len(), out);
                out.extend_from_slice(text.as_bytes());
                out.push(0);
            }
            Self::Pairs(pairs) => {
                counted(pairs.len(), out);
                pairs.as_flattened().iter().for_each(|value| put(*value, 8, out));
            }
            Self::Tables(tables) => {
                counted(tables.len(), out);
                let first = out.len();
                out.resize(first + 4 * tables.len(), 0);
                tables.iter().enumerate().for_each(|(at, table)| table.write(first + 4 * at, out));
            }
            // Each field has 8 bytes, which aligns them all.
            Self::Table(fields) => {
                pad(out);
                let (layout, size) = (out.len(), 8 + 8 * fields.len());
                put(4 + 2 * fields.len(), 2, out);
                put(size, 2, out);
                for (at, field) in fields.iter().enumerate() {
                    put(if field.is_some() { 8 + 8 * at } else { 0 }, 2, out);
                }
                pad(out);
                point(slot, out);
                let table = out.len();
                put(table - layout, 4, out);
                out.resize(table + size, 0);
                for (at, field) in fields.iter().enumerate() {
                    field.iter().for_each(|field| field.write(table + 8 + 8 * at, out));
                }
            }
        }
    }
}

/// Has a slot point at whatever is appended next.
fn point(slot: usize, out: &mut [u8]) {
    let distance = (out.len() - slot) as u32;
    out[slot..slot + 4].copy_from_slice(&distance.to_le_bytes());
}

pub fn put(value: usize, width: usize, out: &mut Vec<u8>) {
    out.extend_from_slice(&(value as u64).to_le_bytes()[..width]);
}

pub fn pad(out: &mut Vec<u8>) {
    out.resize(out.len().next_multiple_of(8), 0);
}
