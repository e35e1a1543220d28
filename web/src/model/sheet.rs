//! The rows that the page holds of one table view or query result.

use std::ops::Range;

use lakeglass_protocol::{MAX_CELL_CHARACTERS, Page};

pub type Row = Vec<Option<String>>;

/// Rows are asked for in multiples of this.
const WINDOW_ROWS: u64 = 100;
/// Rows this close to the view are fetched before they are needed.
const MARGIN_ROWS: u64 = 30;
const BUDGET_BYTES: usize = 32 << 20;
/// The newest windows hold the view, so they stay whatever they weigh.
const ALWAYS_KEPT: usize = 3;

/// Whether the worker has sent only the start of a value.
pub fn is_cut(text: &str) -> bool {
    text.len() > MAX_CELL_CHARACTERS && text.chars().count() > MAX_CELL_CHARACTERS
}

#[derive(Debug, Default)]
pub struct Sheet {
    /// All of the rows when `complete`, otherwise a lower bound.
    pub known_rows: u64,
    pub complete: bool,
    /// Oldest first.
    windows: Vec<Window>,
}

#[derive(Debug)]
struct Window {
    offset: u64,
    rows: Vec<Row>,
    bytes: usize,
}

impl Sheet {
    /// Takes in a reply or a report of progress, which may arrive in any order.
    pub fn absorb(&mut self, page: Page) {
        if !self.complete {
            self.known_rows = if page.complete { page.known_rows } else { self.known_rows.max(page.known_rows) };
            self.complete = page.complete;
        }
        if page.rows.is_empty() {
            return;
        }
        let cell_bytes = |cell: &Option<String>| size_of_val(cell) + cell.as_ref().map_or(0, String::len);
        let bytes = page.rows.iter().flatten().map(cell_bytes).sum();
        self.windows.retain(|window| window.offset != page.offset || window.rows.len() > page.rows.len());
        self.windows.push(Window { offset: page.offset, rows: page.rows, bytes });
        while self.windows.len() > ALWAYS_KEPT && self.bytes() > BUDGET_BYTES {
            self.windows.remove(0);
        }
    }

    pub fn row(&self, index: u64) -> Option<&Row> {
        self.windows
            .iter()
            .rev()
            .find_map(|window| window.rows.get(usize::try_from(index.checked_sub(window.offset)?).ok()?))
    }

    /// The rows to ask for, so that `visible` and its surroundings can be painted.
    pub fn missing(&self, visible: Range<u64>) -> Option<Range<u64>> {
        let end = (visible.end + MARGIN_ROWS).min(if self.complete { self.known_rows } else { u64::MAX });
        let mut absent = (visible.start.saturating_sub(MARGIN_ROWS)..end).filter(|&index| self.row(index).is_none());
        let first = absent.next()?;
        let last = absent.next_back().unwrap_or(first);
        Some(first - first % WINDOW_ROWS..(last + 1).next_multiple_of(WINDOW_ROWS))
    }

    fn bytes(&self) -> usize {
        self.windows.iter().map(|window| window.bytes).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(rows: Range<u64>, known_rows: u64, complete: bool) -> Page {
        let offset = rows.start;
        let rows = rows.map(|index| vec![Some(index.to_string())]).collect();
        Page { offset, rows, known_rows, complete, ..Page::default() }
    }

    #[test]
    fn only_absent_windows_near_the_view_are_missing() {
        let mut sheet = Sheet::default();
        assert_eq!(sheet.missing(0..0), Some(0..100));
        sheet.absorb(page(0..100, 1050, true));
        assert_eq!(sheet.missing(0..30), None);
        assert_eq!(sheet.missing(50..80), Some(100..200));
        assert_eq!(sheet.missing(490..520), Some(400..600));
        sheet.absorb(page(900..1050, 1050, true));
        assert_eq!(sheet.missing(1020..1050), None);
        assert_eq!(sheet.row(1049), Some(&vec![Some("1049".into())]));
        assert_eq!(sheet.row(100), None);
    }

    #[test]
    fn an_open_ended_result_is_read_past_its_known_rows() {
        let mut sheet = Sheet::default();
        sheet.absorb(page(0..100, 100, false));
        assert_eq!(sheet.missing(70..100), Some(100..200));
    }

    #[test]
    fn a_late_lower_bound_does_not_undo_the_count() {
        let mut sheet = Sheet::default();
        sheet.absorb(page(0..0, 5000, true));
        sheet.absorb(page(0..100, 100, false));
        assert_eq!((sheet.known_rows, sheet.complete), (5000, true));
    }

    #[test]
    fn the_oldest_windows_leave_when_the_budget_is_spent() {
        let mut sheet = Sheet::default();
        for offset in 0..100 {
            sheet.absorb(Page { offset, rows: vec![vec![Some("x".repeat(1 << 20))]], ..Page::default() });
        }
        assert!(sheet.bytes() <= BUDGET_BYTES);
        assert!(sheet.row(0).is_none() && sheet.row(80).is_some());
    }
}
