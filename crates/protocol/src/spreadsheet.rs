//! A lake's text is not to be trusted, and a spreadsheet runs a cell that looks like a formula.

/// Whether text needs a `'` before it to stay text, in a file or on the clipboard.
pub fn is_formula(text: &str) -> bool {
    let start = text.trim_start();
    start.starts_with(['=', '+', '-', '@']) && start.len() > 1 && !start.parse().is_ok_and(f64::is_finite)
}
