//! Which rows of a long list are in view. All lengths are CSS pixels.
//!
//! Browsers cap an element's height, so a long list scrolls a shorter canvas. The true position is
//! kept here; the scrollbar only approximates it.

use std::ops::Range;

/// Low enough to keep browsers' 32-bit scroll offsets exact on dense screens.
const MAX_CANVAS: u64 = 4_000_000;
/// Near its ends a shortened canvas is true to scale, so that small moves never run out of room.
const TRUE_SCALE_END: u64 = 50_000;
/// A move this small is a finger or a scrollbar's arrow. One pixel of its thumb moves further.
const SMALL_MOVE: u64 = 1_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    row_height: u64,
    rows: u64,
    height: u64,
    /// From the top of the first row to the top of the view.
    top: u64,
}

impl Viewport {
    pub fn new(row_height: u64) -> Self {
        Self { row_height, rows: 0, height: 0, top: 0 }
    }

    pub fn set_rows(&mut self, rows: u64) {
        self.rows = rows.min(u64::MAX / self.row_height);
        self.move_by(0);
    }

    pub fn set_height(&mut self, height: u64) {
        self.height = height;
        self.move_by(0);
    }

    pub fn move_by(&mut self, pixels: i64) {
        self.top = self.top.saturating_add_signed(pixels).min(self.max_top());
    }

    /// Puts `row` at the top, or as near as the end allows.
    pub fn move_to(&mut self, row: u64) {
        self.top = row.saturating_mul(self.row_height).min(self.max_top());
    }

    /// Moves as little as shows the whole of `row`.
    pub fn reveal(&mut self, row: u64) {
        let row_top = row.min(self.rows) * self.row_height;
        self.top = self.top.max((row_top + self.row_height).saturating_sub(self.height)).min(row_top);
        self.move_by(0);
    }

    /// Follows the browser, which scrolled the canvas.
    pub fn canvas_scrolled(&mut self, from: u64, to: u64) {
        let at_an_end = to == 0 || to + 1 >= self.max_canvas_top();
        if self.is_shortened() && !at_an_end && from.abs_diff(to) <= SMALL_MOVE {
            self.move_by(to as i64 - from as i64);
        } else {
            self.top = rescale(to, self.max_canvas_top(), self.max_top());
        }
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The rows that are at least partly in view.
    pub fn visible(&self) -> Range<u64> {
        self.top / self.row_height..(self.top + self.height).div_ceil(self.row_height).min(self.rows)
    }

    /// How far the first visible row reaches above the view.
    pub fn overhang(&self) -> u64 {
        self.top % self.row_height
    }

    pub fn rows_per_page(&self) -> u64 {
        (self.height / self.row_height).max(1)
    }

    pub fn is_shortened(&self) -> bool {
        self.rows * self.row_height > MAX_CANVAS
    }

    pub fn canvas_height(&self) -> u64 {
        (self.rows * self.row_height).min(MAX_CANVAS)
    }

    /// Where the scrollbar belongs.
    pub fn canvas_top(&self) -> u64 {
        rescale(self.top, self.max_top(), self.max_canvas_top())
    }

    fn max_top(&self) -> u64 {
        (self.rows * self.row_height).saturating_sub(self.height)
    }

    fn max_canvas_top(&self) -> u64 {
        self.canvas_height().saturating_sub(self.height)
    }
}

/// Maps `0..=from` onto `0..=to`, stretching only the middle. It rounds to the nearest pixel, so that
/// a scrollbar that is being dragged maps back to where it is, and is not tugged at.
fn rescale(position: u64, from: u64, to: u64) -> u64 {
    let position = position.min(from);
    if from == to || position <= TRUE_SCALE_END {
        position
    } else if from - position <= TRUE_SCALE_END {
        to - (from - position)
    } else {
        let middle = |length: u64| u128::from(length - 2 * TRUE_SCALE_END);
        TRUE_SCALE_END + ((u128::from(position - TRUE_SCALE_END) * middle(to) + middle(from) / 2) / middle(from)) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BILLION: u64 = 1_000_000_000;

    /// Ten rows are in view.
    fn viewport(rows: u64) -> Viewport {
        let mut viewport = Viewport::new(30);
        viewport.set_rows(rows);
        viewport.set_height(300);
        viewport
    }

    #[test]
    fn a_short_list_scrolls_true_to_scale() {
        let mut view = viewport(1000);
        view.canvas_scrolled(0, 3010);
        assert_eq!((view.visible(), view.overhang(), view.canvas_top()), (100..111, 10, 3010));
        assert_eq!(viewport(3).visible(), 0..3);
        assert_eq!(viewport(0).visible(), 0..0);
    }

    #[test]
    fn the_scrollbar_spans_a_billion_rows() {
        let mut view = viewport(BILLION);
        let end = view.canvas_height() - 300;
        assert_eq!(view.canvas_height(), MAX_CANVAS);
        view.canvas_scrolled(0, end);
        assert_eq!(view.visible(), BILLION - 10..BILLION);
        view.canvas_scrolled(end, end / 2);
        assert_eq!((view.visible().start, view.canvas_top()), (BILLION / 2 - 5, end / 2));
        view.canvas_scrolled(end / 2, 0);
        assert_eq!(view.visible(), 0..10);
    }

    #[test]
    fn a_dragged_scrollbar_is_already_where_it_belongs() {
        for to in (10_000..3_990_000).step_by(7919) {
            let mut view = viewport(123_456_789);
            view.canvas_scrolled(0, to);
            assert_eq!(view.canvas_top(), to);
        }
    }

    #[test]
    fn small_moves_are_exact_anywhere() {
        for row in [5, 2_000, 123_456_789, BILLION - 20] {
            let mut view = viewport(BILLION);
            view.move_to(row);
            let top = view.canvas_top();
            view.canvas_scrolled(top, top - 90);
            assert_eq!(view.visible().start, row - 3);
            view.move_by(120);
            assert_eq!(view.visible().start, row + 1);
        }
    }

    #[test]
    fn revealing_moves_no_more_than_needed() {
        let mut view = viewport(100);
        for (row, visible) in [(9, 0..10), (10, 1..11), (50, 41..51), (45, 41..51), (7, 7..17), (500, 90..100)] {
            view.reveal(row);
            assert_eq!(view.visible(), visible);
        }
    }

    #[test]
    fn the_position_outlasts_growth_and_yields_to_shrinking() {
        let mut view = viewport(1000);
        view.move_to(500);
        view.set_rows(BILLION);
        assert_eq!(view.visible(), 500..510);
        view.set_rows(50);
        assert_eq!(view.visible(), 40..50);
    }
}
