//! Tells the SQL of views and macros that would give away a local path or a credential.

const DATA_FILES: [&str; 14] =
    ["csv", "tsv", "txt", "json", "jsonl", "ndjson", "parquet", "gz", "zst", "xlsx", "db", "duckdb", "sqlite", "avro"];

/// Whether SQL reads a file or a database that is not at a plain public URL.
pub(super) fn is_private(sql: &str) -> bool {
    let sql = sql.to_ascii_lowercase();
    let (mut rest, mut word) = (sql.as_str(), "");
    // The depth of brackets, and that at which a call that reads began.
    let (mut depth, mut reading) = (0usize, None);
    while let Some(first) = rest.chars().next() {
        let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
        let (token, after) = match first {
            '\'' | '"' => rest[1..].split_once(first).unwrap_or((&rest[1..], "")),
            _ if is_letter(first) => rest.split_at(rest.find(|letter| !is_letter(letter)).unwrap_or(rest.len())),
            _ => rest.split_at(first.len_utf8()),
        };
        rest = after;
        match first {
            '(' => (depth, reading) = (depth + 1, reading.or(reads_outside(word).then_some(depth))),
            ')' => (depth, reading) = (depth.saturating_sub(1), reading.filter(|began| began + 1 < depth)),
            '\'' | '"' => {
                let is_place = token.len() > 1 && token.contains(['/', '\\']) && !token.contains("%m");
                let is_read = reading.is_some() && (is_place || token.contains('='));
                let is_source = is_place && (word == "from" || word == "join");
                if is_private_file(token) || ((is_read || is_source) && !is_public(token)) {
                    return true;
                }
            }
            _ => {}
        }
        if !first.is_whitespace() {
            word = token;
        }
    }
    false
}

/// Whether a text, wherever it stands, looks like the path of a data file or like a URL with a password.
pub(super) fn is_private_file(text: &str) -> bool {
    let ending = crate::location::without_query(text).rsplit_once('.').unwrap_or_default().1.to_ascii_lowercase();
    let is_file = text.contains(['/', '\\']) && DATA_FILES.contains(&ending.as_str());
    (is_file && !is_public(text)) || (text.contains("://") && crate::location::split(text).0.contains('@'))
}

fn reads_outside(function: &str) -> bool {
    ["read_", "parquet_", "st_read"].iter().any(|start| function.starts_with(start))
        || ["_scan", "_query", "_scan_pushdown"].iter().any(|end| function.ends_with(end))
        || ["glob", "sniff_csv", "query_table"].contains(&function)
}

/// A URL with no user, password or signature.
pub(super) fn is_public(place: &str) -> bool {
    crate::location::public_url(place).is_some()
        && !place.contains('?')
        && !crate::location::split(place).0.contains('@')
}

pub(super) fn note(kind: &str, name: &str) -> String {
    format!("Left out the {kind} {name}: its SQL names a local file, or a place that takes credentials.")
}

#[cfg(test)]
mod tests {
    use super::is_private;

    #[test]
    fn only_private_places_that_are_read_count() {
        for sql in [
            "SELECT * FROM read_csv('/home/a/b.csv')",
            "SELECT * FROM (SELECT 1 FROM main.read_parquet(main.list_value('https://h/a', 'C:\\b')))",
            "SELECT * FROM t JOIN \"../b.parquet\" USING (a)",
            "SELECT * FROM read_parquet('https://h/a.parquet?sig=1')",
            "SELECT * FROM postgres_scan('password=x', 'public', 't')",
            "SELECT * FROM 'https://u:p@h/a.csv'",
            "SELECT t.a FROM t, \"/home/a/b.csv\" AS b",
            "SELECT * FROM \"glob\"('/home/a/*')",
            "SELECT replace(a, '\"', '') AS \"it's\" FROM postgres_scan('password=x', 'public', 't')",
            "SELECT * FROM query_table('/home/a/b')",
            "SELECT * FROM m((p := '/home/a/b.csv'))",
        ] {
            assert!(is_private(sql), "{sql}");
        }
        for sql in [
            "SELECT * FROM hits WHERE path = '/index.html' OR path LIKE '%a=b%'",
            "SELECT * FROM read_parquet('s3://b/k=1/a.parquet') WHERE path = '/a'",
            "SELECT * FROM read_csv('https://h/a.csv', (dateformat = '%d/%m/%Y'))",
            "SELECT \"km/h\" FROM \"speeds\"",
        ] {
            assert!(!is_private(sql), "{sql}");
        }
    }
}
