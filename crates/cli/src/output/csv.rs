//! Lines of CSV. NULL is nothing at all, and empty text is `""`.

use lakeglass_core::{Column, Type, Value};

use super::Format;

pub(super) fn header(columns: &[Column], format: Format) -> String {
    columns.iter().map(|column| quoted(inert(column.name.clone(), format))).collect::<Vec<_>>().join(",")
}

pub(super) fn line(values: impl Iterator<Item = Value>, columns: &[Column], format: Format, line: &mut String) {
    for (at, (value, Column { ty, .. })) in values.zip(columns).enumerate() {
        line.push_str(if at > 0 { "," } else { "" });
        match value {
            Value::Null => {}
            _ if ty.is_number() => value.write_text(ty, line),
            _ if matches!(ty, Type::Varchar | Type::Blob) => line.push_str(&quoted(inert(value.to_text(ty), format))),
            _ => line.push_str(&quoted(value.to_text(ty))),
        }
    }
}

/// A lake's text is not to be trusted, and a spreadsheet runs a cell that looks like a formula.
fn inert(text: String, format: Format) -> String {
    let start = text.trim_start();
    let is_formula = start.starts_with(['=', '+', '-', '@']) && start.len() > 1 && start.parse::<f64>().is_err();
    if is_formula && format == Format::Csv { format!("'{text}") } else { text }
}

/// Semicolons and tabs are quoted too, since some spreadsheets split at them.
fn quoted(text: String) -> String {
    let needs_quotes = text.is_empty() || text.contains([',', ';', '\t', '"', '\n', '\r']);
    if needs_quotes { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}
