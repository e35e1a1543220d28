//! The grid's cursor, and the block of cells between it and its anchor.

use std::ops::RangeInclusive;

/// Columns are counted without the hidden ones.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Cell {
    pub row: u64,
    pub column: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Selection {
    pub cursor: Cell,
    /// The opposite corner, if the selection has been extended.
    pub anchor: Option<Cell>,
}

impl Selection {
    pub const ALL: Self =
        Self { cursor: Cell { row: 0, column: 0 }, anchor: Some(Cell { row: u64::MAX, column: usize::MAX }) };

    pub fn moved(self, cursor: Cell, extends: bool) -> Self {
        Self { cursor, anchor: extends.then(|| self.anchor.unwrap_or(self.cursor)) }
    }

    pub fn rows(self) -> RangeInclusive<u64> {
        let (from, to) = (self.anchor.unwrap_or(self.cursor).row, self.cursor.row);
        from.min(to)..=from.max(to)
    }

    pub fn columns(self) -> RangeInclusive<usize> {
        let (from, to) = (self.anchor.unwrap_or(self.cursor).column, self.cursor.column);
        from.min(to)..=from.max(to)
    }

    pub fn spans(self, cell: Cell) -> bool {
        self.anchor.is_some() && self.rows().contains(&cell.row) && self.columns().contains(&cell.column)
    }
}
