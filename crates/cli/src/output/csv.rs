//! Lines of CSV. Text that would read as NULL is quoted, so by default NULL is nothing at all and empty text is `""`.

use lakeglass_core::{Column, Type, Value};
use lakeglass_sql::CsvStyle;

pub struct Csv {
    pub style: CsvStyle,
    /// Marks that some readers split or stop at, whatever the delimiter is.
    pub also_quoted: &'static [char],
    /// A lake's text is not to be trusted, and a spreadsheet runs a cell that looks like a formula.
    pub disarms_formulas: bool,
}

impl Csv {
    pub(super) fn header(&self, columns: &[Column], line: &mut String) {
        self.cells(columns.iter().map(|column| (Value::Text(column.name.clone()), &Type::Varchar)), line);
    }

    pub(super) fn cells<'a>(&self, cells: impl Iterator<Item = (Value, &'a Type)>, line: &mut String) {
        let CsvStyle { delimiter, quote, escape, null, always_quoted, .. } = &self.style;
        let escape = escape.unwrap_or(*quote);
        for (at, (value, ty)) in cells.enumerate() {
            line.extend((at > 0).then_some(delimiter));
            if value == Value::Null {
                line.push_str(null);
                continue;
            }
            let start = line.len();
            value.write_text(ty, line);
            if self.disarms_formulas && matches!(ty, Type::Varchar | Type::Blob) && is_formula(&line[start..]) {
                line.insert(start, '\'');
            }
            let is_mark =
                |letter| [*delimiter, *quote, '\n', '\r'].contains(&letter) || self.also_quoted.contains(&letter);
            if always_quoted.get(at) == Some(&true) || line[start..] == *null || line[start..].contains(is_mark) {
                let text = line.split_off(start);
                line.push(*quote);
                for letter in text.chars() {
                    line.extend([*quote, escape].contains(&letter).then_some(escape));
                    line.push(letter);
                }
                line.push(*quote);
            }
        }
    }
}

fn is_formula(text: &str) -> bool {
    let start = text.trim_start();
    start.starts_with(['=', '+', '-', '@']) && start.len() > 1 && start.parse::<f64>().is_err()
}
