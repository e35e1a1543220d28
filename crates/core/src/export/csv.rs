//! CSV. Text that would read as NULL is quoted, so by default NULL is nothing at all and empty text is `""`.

use arrow_array::RecordBatch;
use lakeglass_protocol::spreadsheet::is_formula;

use super::Encoder;
use crate::{Column, Result, Type, Value};

pub struct CsvStyle {
    pub has_header: bool,
    pub delimiter: char,
    pub quote: char,
    /// If not the quote.
    pub escape: Option<char>,
    pub null: String,
    /// By column.
    pub always_quoted: Vec<bool>,
    /// Marks that some readers split or stop at, whatever the delimiter is.
    pub also_quoted: &'static [char],
    /// A lake's text is not to be trusted, and a spreadsheet runs a cell that looks like a formula.
    pub disarms_formulas: bool,
}

/// As DuckDB's `COPY` writes it.
impl Default for CsvStyle {
    fn default() -> Self {
        Self {
            has_header: true,
            delimiter: ',',
            quote: '"',
            escape: None,
            null: String::new(),
            always_quoted: Vec::new(),
            also_quoted: &['#'],
            disarms_formulas: false,
        }
    }
}

impl CsvStyle {
    pub fn for_spreadsheets() -> Self {
        Self { also_quoted: &[';', '\t'], disarms_formulas: true, ..Self::default() }
    }

    fn line<'a>(&self, cells: impl Iterator<Item = (Value, &'a Type)>, out: &mut String) {
        let Self { delimiter, quote, escape, null, always_quoted, also_quoted, .. } = self;
        let escape = escape.unwrap_or(*quote);
        for (at, (value, ty)) in cells.enumerate() {
            out.extend((at > 0).then_some(delimiter));
            if value == Value::Null {
                out.push_str(null);
                continue;
            }
            let start = out.len();
            value.write_text(ty, out);
            if self.disarms_formulas && matches!(value, Value::Text(_) | Value::Bytes(_)) && is_formula(&out[start..]) {
                out.insert(start, '\'');
            }
            let is_mark = |letter| [*delimiter, *quote, '\n', '\r'].contains(&letter) || also_quoted.contains(&letter);
            if always_quoted.get(at) == Some(&true) || out[start..] == *null || out[start..].contains(is_mark) {
                let text = out.split_off(start);
                out.push(*quote);
                for letter in text.chars() {
                    out.extend([*quote, escape].contains(&letter).then_some(escape));
                    out.push(letter);
                }
                out.push(*quote);
            }
        }
        out.push('\n');
    }
}

pub struct Csv {
    style: CsvStyle,
    columns: Vec<Column>,
    /// Until it has been given.
    header: String,
}

impl Csv {
    pub fn new(columns: &[Column], style: CsvStyle) -> Self {
        let mut header = String::new();
        if style.has_header {
            style.line(columns.iter().map(|column| (Value::Text(column.name.clone()), &Type::Varchar)), &mut header);
        }
        Self { style, columns: columns.to_vec(), header }
    }
}

impl Encoder for Csv {
    fn push(&mut self, batch: &RecordBatch) -> Result<Vec<u8>> {
        let mut out = std::mem::take(&mut self.header);
        for row in 0..batch.num_rows() {
            let values = batch.columns().iter().map(|array| Value::of_array(array, row));
            self.style.line(values.zip(self.columns.iter().map(|column| &column.ty)), &mut out);
        }
        Ok(out.into())
    }

    fn finish(self: Box<Self>) -> Result<Vec<u8>> {
        Ok(self.header.into())
    }
}
