//! Numbers, times and operators as the page writes them.

use lakeglass_protocol::{Column, Kind, Operator, Snapshot};

pub const OPERATORS: [Operator; 10] = {
    use Operator::*;
    [Eq, Ne, Lt, Le, Gt, Ge, Starts, Contains, Null, NotNull]
};

pub struct Wording {
    pub in_link: &'static str,
    pub in_chip: &'static str,
    pub in_menu: &'static str,
}

pub fn wording(op: Operator) -> Wording {
    let (in_link, in_chip, in_menu) = match op {
        Operator::Eq => ("eq", "=", "equals"),
        Operator::Ne => ("ne", "≠", "does not equal"),
        Operator::Lt => ("lt", "<", "is less than"),
        Operator::Le => ("le", "≤", "is at most"),
        Operator::Gt => ("gt", ">", "is greater than"),
        Operator::Ge => ("ge", "≥", "is at least"),
        Operator::Starts => ("starts", "starts with", "starts with"),
        Operator::Contains => ("contains", "contains", "contains"),
        Operator::Null => ("null", "is NULL", "is NULL"),
        Operator::NotNull => ("notnull", "is not NULL", "is not NULL"),
    };
    Wording { in_link, in_chip, in_menu }
}

pub fn takes_value(op: Operator) -> bool {
    !matches!(op, Operator::Null | Operator::NotNull)
}

/// The operators worth offering for a kind of column.
pub fn operators_for(kind: Kind) -> &'static [Operator] {
    use Operator::*;
    match kind {
        Kind::Text => &[Eq, Ne, Contains, Starts, Lt, Le, Gt, Ge, Null, NotNull],
        Kind::Number | Kind::Time => &[Eq, Ne, Lt, Le, Gt, Ge, Null, NotNull],
        Kind::Boolean | Kind::Bytes => &[Eq, Ne, Null, NotNull],
        Kind::Nested => &[Contains, Null, NotNull],
    }
}

/// `1,234,567`
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 row`, `1,200 rows`
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// Rounded down.
pub fn thousandths(part: u64, whole: u64) -> u64 {
    (part.saturating_mul(1000) / whole.max(1)).min(1000)
}

/// Only nothing is `0%`, and only everything `100%`.
pub fn percent(part: u64, whole: u64) -> String {
    match (part.saturating_mul(2000) / whole.max(1)).div_ceil(2) {
        0 if part > 0 => "<0.1%".into(),
        1000 if part < whole => ">99.9%".into(),
        tenths if tenths % 10 == 0 => format!("{}%", tenths / 10),
        tenths => format!("{}.{}%", tenths / 10, tenths % 10),
    }
}

/// Empty text, where nothing at all would be overlooked.
pub fn or_quotes(text: &str) -> &str {
    if text.is_empty() { "\"\"" } else { text }
}

pub fn bytes(count: u64) -> String {
    let scaled = |(size, unit): (u64, &str)| {
        let tenths = (count + size / 20) / (size / 10);
        (count >= size - size / 20_000).then(|| format!("{}.{} {unit}", tenths / 10, tenths % 10))
    };
    [(1_000_000_000, "GB"), (1_000_000, "MB"), (1000, "kB")]
        .into_iter()
        .find_map(scaled)
        .unwrap_or_else(|| format!("{count} B"))
}

pub fn duration(milliseconds: u64) -> String {
    match milliseconds {
        0..1000 => format!("{milliseconds} ms"),
        1000..60_000 => format!("{}.{} s", milliseconds / 1000, milliseconds % 1000 / 100),
        _ => format!("{} min {} s", milliseconds / 60_000, milliseconds % 60_000 / 1000),
    }
}

/// A snapshot's time, to the second.
pub fn time(snapshot: &Snapshot) -> String {
    format!("{} UTC", snapshot.time.split(['.', '+']).next().unwrap_or_default())
}

/// A snapshot's time and author.
pub fn byline(snapshot: &Snapshot) -> String {
    snapshot.author.iter().fold(time(snapshot), |time, author| format!("{time} · {author}"))
}

/// A version or a time that someone typed, as a link has it.
pub fn snapshot_named(text: &str) -> Option<String> {
    Some(text.trim_start_matches('v').to_owned()).filter(|at| !at.is_empty())
}

/// A snapshot's message above its changes. Without a message, its first change takes that place.
pub fn summary(snapshot: &Snapshot) -> (String, String) {
    let mut lines =
        snapshot.message.iter().chain(&snapshot.changes).map(String::as_str).filter(|line| !line.is_empty());
    (lines.next().unwrap_or("No changes").to_owned(), lines.collect::<Vec<_>>().join(" · "))
}

/// A column's tooltip.
pub fn describe(column: &Column) -> String {
    format!("{} {}\n{}", column.name, column.type_name, column.comment.as_deref().unwrap_or_default()).trim_end().into()
}

/// The end of a location, which is enough to recognize a lake by: `sample/catalog.sqlite`.
pub fn short_location(location: &str) -> &str {
    let path = location.split('?').next().unwrap_or_default().trim_end_matches('/');
    path.rmatch_indices('/').nth(1).map_or(path, |(slash, _)| &path[slash + 1..])
}

/// At most `limit` characters of `text`.
pub fn clipped(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_read_naturally() {
        assert_eq!([0, 999, 1000, 100_020_003].map(grouped), ["0", "999", "1,000", "100,020,003"]);
        assert_eq!([0, 1, 2000].map(|n| counted(n, "row")), ["0 rows", "1 row", "2,000 rows"]);
        assert_eq!([999, 1250, 999_990, 5_440_000_000].map(bytes), ["999 B", "1.3 kB", "1.0 MB", "5.4 GB"]);
        assert_eq!([0, 1, 20_000, 29_999].map(|part| percent(part, 30_000)), ["0%", "<0.1%", "66.7%", ">99.9%"]);
        assert_eq!([12, 1460, 125_000].map(duration), ["12 ms", "1.4 s", "2 min 5 s"]);
    }

    #[test]
    fn text_is_shortened_at_sensible_places() {
        assert_eq!(short_location("https://host/lakes/sales/catalog.sqlite?sig=a/b"), "sales/catalog.sqlite");
        assert_eq!(short_location("catalog.sqlite"), "catalog.sqlite");
        assert_eq!([clipped("東京都", 2), clipped("ab", 5)], ["東京", "ab"]);
    }
}
