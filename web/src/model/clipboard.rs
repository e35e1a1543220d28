//! Cells as the text that a spreadsheet pastes: tabs between columns, and a line for each row.

use lakeglass_protocol::Kind;
use lakeglass_protocol::spreadsheet::is_formula;

const BREAKS: [char; 3] = ['\t', '\n', '\r'];

/// One of several cells. NULL is nothing at all.
pub fn cell(text: &str, kind: Kind) -> String {
    let guard = if matches!(kind, Kind::Text | Kind::Bytes) && is_formula(text) { "'" } else { "" };
    if text.contains(BREAKS) || text.trim_start().starts_with('"') {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}

/// A value on its own stays as it is, unless a spreadsheet would find a formula in it.
pub fn value(text: &str, kind: Kind) -> String {
    let mut pieces = text.split(BREAKS).chain([text]).map(|piece| piece.trim_start().trim_start_matches('"'));
    if pieces.any(is_formula) { cell(text, kind) } else { text.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_is_pasted_as_a_formula() {
        for (text, pasted) in [("=1+1", "'=1+1"), (" @a", "' @a"), ("a\t=b", "\"a\t=b\""), ("\"=b\"", "\"\"\"=b\"\"\"")]
        {
            assert_eq!([cell(text, Kind::Text), value(text, Kind::Text)], [pasted, pasted]);
        }
        assert_eq!([cell("-5", Kind::Text), cell("-1 day", Kind::Time)], ["-5", "-1 day"]);
        assert_eq!([cell("a\nb", Kind::Text), value("a\nb", Kind::Text)], ["\"a\nb\"", "a\nb"]);
    }
}
