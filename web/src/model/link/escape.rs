//! Escaping that keeps links readable, and unescaping that forgives links typed by hand.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

/// What would change a link's meaning, or end it early in a chat message.
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'&')
    .add(b'\'')
    .add(b'(')
    .add(b')')
    .add(b'+')
    .add(b'<')
    .add(b'>')
    .add(b'`');

pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// Leaves alone each `%` that does not begin a whole escaped character, as in `LIKE '%be%'`.
pub fn decode(mut text: &str) -> String {
    let mut decoded = String::new();
    while let Some(percent) = text.find('%') {
        let (before, rest) = text.split_at(percent);
        let (character, length) = escaped_character(rest).unwrap_or(('%', 1));
        decoded.push_str(before);
        decoded.push(character);
        text = &rest[length..];
    }
    decoded + text
}

fn escaped_character(text: &str) -> Option<(char, usize)> {
    [3, 6, 9, 12].into_iter().find_map(|length| {
        let decoded = percent_decode_str(text.get(..length)?).decode_utf8().ok()?;
        Some((decoded.parse().ok()?, length))
    })
}

/// Whether `+` stands for a space, as `URLSearchParams` writes it.
pub fn is_form_encoded(key: &str, raw: &str) -> bool {
    let has_own_spaces = raw.contains(' ') || raw.contains("%20");
    let is_fully_escaped = raw.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"*-._%+".contains(&byte));
    !has_own_spaces && (key == "sql" || is_fully_escaped)
}
