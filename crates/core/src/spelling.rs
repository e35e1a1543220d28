//! Names: the one that was meant, and ones that differ.

/// The name that `typed` is most likely a slip for.
pub fn nearest_name<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let letters = |name: &str| name.to_lowercase().bytes().take(64).collect::<Vec<_>>();
    let typed = letters(typed);
    let (distance, name) = names.into_iter().map(|name| (edit_distance(&typed, &letters(name)), name)).min()?;
    (distance <= typed.len().div_ceil(3)).then_some(name)
}

/// How many bytes must be inserted, removed or replaced to turn one text into the other.
pub fn edit_distance(from: &[u8], to: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=from.len()).collect();
    for letter in to {
        let mut diagonal = row[0];
        row[0] += 1;
        for (i, other) in from.iter().enumerate() {
            let best = (diagonal + usize::from(letter != other)).min(row[i] + 1).min(row[i + 1] + 1);
            diagonal = std::mem::replace(&mut row[i + 1], best);
        }
    }
    row[from.len()]
}

/// Makes names distinct, whatever their case, as DuckDB does: a second `id` becomes `id_1`.
pub fn distinct_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut copies = std::collections::HashMap::<String, usize>::new();
    let distinct = |given: &str| {
        let mut name = given.to_owned();
        while copies.contains_key(&name.to_ascii_lowercase()) {
            let copy = copies.entry(given.to_ascii_lowercase()).or_default();
            *copy += 1;
            name = format!("{given}_{copy}");
        }
        copies.insert(name.to_ascii_lowercase(), 0);
        name
    };
    names.into_iter().map(distinct).collect()
}
