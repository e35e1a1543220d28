//! Rows in aligned columns, for people. The first rows set the widths, so that any number can stream through.

use std::io::{self, IsTerminal, Write};

use arrow_array::RecordBatch;
use lakeglass_core::{Column, Value};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Out;

const MEASURED_ROWS: usize = 1000;
/// On a terminal a longer value is cut. Elsewhere nothing is.
const WIDEST_CELL: usize = 80;

pub struct Table<'a> {
    out: Out<'a>,
    columns: Vec<Column>,
    /// Rows that wait for the widths.
    waiting: Vec<Vec<String>>,
    widths: Option<Vec<usize>>,
    rows: u64,
}

/// Spells out control characters, which could otherwise command the terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .flat_map(|letter| if letter.is_control() { letter.escape_debug().collect() } else { vec![letter] })
        .collect()
}

impl<'a> Table<'a> {
    pub fn new(out: Out<'a>, columns: &[Column]) -> Self {
        Self { out, columns: columns.to_vec(), waiting: Vec::new(), widths: None, rows: 0 }
    }

    pub fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        let widest = if io::stdout().is_terminal() { WIDEST_CELL } else { usize::MAX };
        for row in 0..batch.num_rows() {
            let cells = batch.columns().iter().zip(&self.columns);
            self.waiting.push(
                cells
                    .map(|(array, column)| cut(printable(&Value::of_array(array, row).to_text(&column.ty)), widest))
                    .collect(),
            );
        }
        self.rows += batch.num_rows() as u64;
        if self.rows >= MEASURED_ROWS as u64 { self.print_waiting() } else { Ok(()) }
    }

    pub fn finish(mut self) -> io::Result<Out<'a>> {
        self.print_waiting()?;
        writeln!(self.out, "({} row{})", self.rows, if self.rows == 1 { "" } else { "s" })?;
        Ok(self.out)
    }

    fn print_waiting(&mut self) -> io::Result<()> {
        let widths = self.widths.get_or_insert_with(|| {
            self.waiting.insert(0, self.columns.iter().map(|column| printable(&column.name)).collect());
            let widths: Vec<_> = (0..self.columns.len())
                .map(|at| self.waiting.iter().map(|row| row[at].width()).max().unwrap_or(0))
                .collect();
            self.waiting.insert(1, widths.iter().map(|width| "─".repeat(*width)).collect());
            widths
        });
        for row in self.waiting.drain(..) {
            let cells = row.iter().zip(widths.iter()).zip(&self.columns).map(|((cell, width), column)| {
                let padding = " ".repeat(width.saturating_sub(cell.width()));
                if column.ty.is_number() { padding + cell } else { format!("{cell}{padding}") }
            });
            writeln!(self.out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}

fn cut(text: String, widest: usize) -> String {
    if text.width() <= widest {
        return text;
    }
    let mut used = 0;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(0);
        used < widest
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
