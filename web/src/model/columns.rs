//! How wide each column of the grid is, in CSS pixels, and which are in view.

use std::ops::Range;

use lakeglass_protocol::{Column, Kind};

use super::sheet::Row;

const MIN_WIDTH: u32 = 72;
const MAX_WIDTH: u32 = 380;
const CELL_PADDING: u32 = 26;
/// Padding, and room for the filter icon.
const HEADER_PADDING: u32 = 42;
const TYPE_LETTER_WIDTH: u32 = 7;
/// A nested type's name can be of any length, and should not decide the width.
const TYPE_LETTERS: usize = 14;
/// Up to this many columns are all drawn, so that screen readers and find-in-page reach them.
const ALWAYS_DRAWN: usize = 24;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub columns: Vec<Column>,
    pub widths: Vec<u32>,
}

/// The columns that are shown, as wide as the user has made them.
#[derive(Clone, Debug, PartialEq)]
pub struct Arranged {
    pub layout: Layout,
    /// Where each is in a row.
    pub sources: Vec<usize>,
    /// How many columns there are, with the hidden ones.
    pub all: usize,
}

pub fn resized(width: u32, by: i32) -> u32 {
    width.saturating_add_signed(by).clamp(48, 2000)
}

impl Layout {
    /// Hiding every column hides none.
    pub fn arranged(&self, hidden: &[String], widths: &[(String, u32)]) -> Arranged {
        let is_shown = |index: &usize| !hidden.contains(&self.columns[*index].name);
        let sources: Vec<usize> = (0..self.columns.len()).filter(is_shown).collect();
        if sources.is_empty() && !hidden.is_empty() {
            return self.arranged(&[], widths);
        }
        let width = |index: &usize| {
            let chosen = widths.iter().find(|(name, _)| *name == self.columns[*index].name);
            chosen.map_or(self.widths[*index], |(_, width)| *width)
        };
        let columns = sources.iter().map(|index| self.columns[*index].clone()).collect();
        Arranged {
            layout: Self { columns, widths: sources.iter().map(width).collect() },
            sources,
            all: self.columns.len(),
        }
    }

    /// Fits `columns` to `rows`. Those that `self` has already never shrink, and after a view's
    /// first rows they grow only where a number or a time would be cut off.
    pub fn fitted(&self, columns: &[Column], rows: &[Row], first_rows: bool) -> Self {
        let width = |(index, column): (usize, &Column)| {
            let needed = || {
                let cells = rows.iter().filter_map(|row| row.get(index)?.as_deref());
                cells.map(|text| text_width(text) + CELL_PADDING).fold(header_width(column), u32::max).min(MAX_WIDTH)
            };
            match self.width_of(index, column) {
                Some(kept) if first_rows || matches!(column.kind, Kind::Number | Kind::Time) => kept.max(needed()),
                Some(kept) => kept,
                None => needed(),
            }
        };
        Self { columns: columns.to_vec(), widths: columns.iter().enumerate().map(width).collect() }
    }

    /// The distance from the first column's left edge to that of `column`.
    pub fn left(&self, column: usize) -> u32 {
        self.widths.iter().take(column).sum()
    }

    pub fn width(&self) -> u32 {
        self.left(self.widths.len())
    }

    /// The columns to draw, for a view that spans `view` horizontally.
    pub fn drawn(&self, view: Range<u32>) -> Range<usize> {
        let count = self.widths.len();
        if count <= ALWAYS_DRAWN {
            return 0..count;
        }
        let ending_before = |x: u32| {
            let right_edges = self.widths.iter().scan(0, |edge, width| {
                *edge += width;
                Some(*edge)
            });
            right_edges.take_while(|&edge| edge <= x).count()
        };
        ending_before(view.start.saturating_sub(MAX_WIDTH))..(ending_before(view.end + MAX_WIDTH) + 1).min(count)
    }

    fn width_of(&self, likely_index: usize, column: &Column) -> Option<u32> {
        let mut indexes = [likely_index].into_iter().chain(0..self.columns.len());
        indexes.find(|&index| self.columns.get(index) == Some(column)).map(|index| self.widths[index])
    }
}

fn header_width(column: &Column) -> u32 {
    let type_width = column.type_name.len().min(TYPE_LETTERS) as u32 * TYPE_LETTER_WIDTH + CELL_PADDING;
    (text_width(&column.name) + HEADER_PADDING).max(type_width).max(MIN_WIDTH)
}

/// An estimate for a 13px interface font that errs on the wide side. Measuring would force a layout.
fn text_width(text: &str) -> u32 {
    let half_pixels = text.chars().take(100).map(|character| match character {
        'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | '\'' | ' ' => 9,
        'f' | 'r' | 't' | '_' => 12,
        'm' | 'w' | 'M' | 'W' | '@' => 25,
        'A'..='Z' => 19,
        'a'..='z' => 16,
        '\u{2e80}'.. => 28,
        _ => 17,
    });
    half_pixels.sum::<u32>().div_ceil(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(name: &str, kind: Kind) -> Column {
        Column { name: name.into(), type_name: "T".into(), kind, comment: None }
    }

    #[test]
    fn later_rows_widen_numbers_and_leave_text_alone() {
        let columns = [column("id", Kind::Number), column("note", Kind::Text)];
        let first = Layout::default().fitted(&columns, &[vec![Some("1".into()), None]], true);
        let later = first.fitted(&columns, &[vec![Some("9".repeat(18)), Some("long ".repeat(20))]], false);
        assert!(later.widths[0] > first.widths[0]);
        assert_eq!(later.widths[1], first.widths[1]);
        assert_eq!(later.fitted(&columns, &[], true), later);
    }

    #[test]
    fn a_column_keeps_its_width_when_one_before_it_is_dropped() {
        let columns = [column("a", Kind::Text), column("b", Kind::Text)];
        let layout = Layout::default().fitted(&columns, &[vec![None, Some("x".repeat(5000))]], true);
        assert_eq!(layout.fitted(&columns[1..], &[], true).widths, [MAX_WIDTH]);
    }

    #[test]
    fn a_wide_table_draws_only_the_columns_near_the_view() {
        let layout = Layout { columns: vec![], widths: vec![100; 1000] };
        assert_eq!(layout.drawn(0..1000), 0..14);
        assert_eq!(layout.drawn(50_000..51_000), 496..514);
        assert_eq!(layout.drawn(99_000..100_000), 986..1000);
    }
}
