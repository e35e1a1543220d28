//! The URL's fragment, which holds all of the page's state.

mod escape;
mod order;
mod tab;
#[cfg(test)]
mod tests;

use std::fmt;

use lakeglass_protocol::{Filter, Operator};

use super::chart::{Chart, Shape};
use super::words::{OPERATORS, takes_value, wording};
use escape::{decode, encode, is_form_encoded};
pub use order::Order;
pub use tab::Tab;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Link {
    pub origin: Option<Origin>,
    pub data: Option<String>,
    pub table: Option<String>,
    /// A version or a timestamp. `None` is the latest snapshot.
    pub at: Option<String>,
    pub tab: Tab,
    /// Where a diff that ends at `at` begins. `None` is the snapshot before.
    pub since: Option<String>,
    /// The columns by which a diff matches rows.
    pub keys: Vec<String>,
    /// The id of the row whose history is open.
    pub row: Option<i64>,
    pub filters: Vec<Filter>,
    pub sort: Option<Order>,
    /// The columns that the grid leaves out.
    pub hidden: Vec<String>,
    /// The column whose values, or whose range in each file, are shown.
    pub column: Option<String>,
    /// Kept to be reported: dropping one would show rows that the link meant to hide.
    pub malformed_filters: Vec<String>,
    /// Present while the rows are shown as a chart.
    pub chart: Option<Chart>,
    /// Present, even if empty, while the editor is shown.
    pub sql: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Url(String),
    /// The name of a local folder. Its files are not in the link, so a reload has to ask for them.
    Folder(String),
    /// The name of a playground in this browser.
    Playground(String),
}

impl Link {
    /// Reads a fragment that was typed by hand, percent-encoded or form-encoded.
    pub fn parse(fragment: &str) -> Self {
        let (mut link, mut span) = (Self::default(), None);
        for (key, raw) in fields(fragment) {
            let spaced = if is_form_encoded(key, &raw) { raw.replace('+', " ") } else { raw };
            let value = decode(&spaced);
            match key {
                "sql" => link.sql = Some(value),
                _ if value.is_empty() => {}
                "lake" => link.origin = Some(Origin::Url(value)),
                "folder" => link.origin = Some(Origin::Folder(value)),
                "playground" => link.origin = Some(Origin::Playground(value)),
                "data" => link.data = Some(value),
                "table" => link.table = Some(value),
                "at" => link.at = Some(value),
                "view" => link.tab = Tab::named(&value).unwrap_or_default(),
                "diff" => span = Some(value),
                "key" => link.keys.push(value),
                "row" => link.row = value.parse().ok(),
                "sort" => link.sort = Some(Order::parse(&value)),
                "hide" => link.hidden.push(value),
                "column" => link.column = Some(value),
                "filter" => match parse_filter(&spaced, &value) {
                    Some(filter) => link.filters.push(filter),
                    None => link.malformed_filters.push(value),
                },
                "chart" => link.chart.get_or_insert_default().shape = Shape::parse(&value),
                "x" => link.chart.get_or_insert_default().x = Some(value),
                "y" => link.chart.get_or_insert_default().y.push(value),
                "by" => link.chart.get_or_insert_default().by = Some(value),
                _ => {}
            }
        }
        if let Some(span) = span {
            let (from, to) = span.split_once("..").unwrap_or(("", &span));
            let given = |end: &str| (!end.is_empty()).then(|| end.to_owned());
            (link.since, link.at) = (given(from), given(to).or(link.at));
            link.tab = if link.tab.compares() { link.tab } else { Tab::Diff };
        }
        link
    }

    /// As [`Link::parse`], on top of the site's own `preset` if the fragment names no lake.
    pub fn parse_with_preset(fragment: &str, preset: &str) -> Self {
        match Self::parse(fragment) {
            Self { origin: None, .. } => Self::parse(&format!("{preset}&{}", fragment.trim_start_matches('#'))),
            link => link,
        }
    }

    pub fn to_lake(origin: Origin) -> Self {
        Self { origin: Some(origin), ..Self::default() }
    }

    /// The same view of another table, in the same lake at the same snapshot.
    pub fn to_table(&self, id: Option<&str>) -> Self {
        Self {
            origin: self.origin.clone(),
            data: self.data.clone(),
            at: self.at.clone(),
            table: id.map(str::to_owned),
            tab: self.tab,
            since: self.since.clone(),
            ..Self::default()
        }
    }

    /// Whether the grid holds the table's own rows.
    pub fn shows_rows(&self) -> bool {
        self.sql.is_none() && self.tab == Tab::Rows
    }

    /// The sort, where it applies.
    pub fn order(&self) -> Option<&Order> {
        self.sort.as_ref().filter(|_| self.shows_rows())
    }

    pub fn to_tab(&self, tab: Tab) -> Self {
        Self { tab, since: self.since.clone().filter(|_| tab.compares()), row: None, chart: None, ..self.clone() }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = Vec::new();
        let mut add = |key: &str, value: String| fields.push(format!("{key}={value}"));
        match &self.origin {
            Some(Origin::Url(url)) => add("lake", encode(url)),
            Some(Origin::Folder(name)) => add("folder", encode(name)),
            Some(Origin::Playground(name)) => add("playground", encode(name)),
            None => {}
        }
        let since = self.since.as_ref().filter(|_| self.tab.compares());
        let span = since.map(|since| format!("{since}..{}", self.at.as_deref().unwrap_or_default()));
        let (at, implied_tab) = if span.is_some() { (&None, Tab::Diff) } else { (&self.at, Tab::Rows) };
        let view = (self.tab != implied_tab).then(|| self.tab.label().to_ascii_lowercase());
        for (key, value) in [("data", &self.data), ("table", &self.table), ("at", at), ("view", &view), ("diff", &span)]
        {
            value.iter().for_each(|value| add(key, encode(value)));
        }
        self.keys.iter().for_each(|name| add("key", encode(name)));
        self.row.iter().for_each(|id| add("row", id.to_string()));
        self.filters.iter().for_each(|filter| add("filter", write_filter(filter)));
        self.sort.iter().for_each(|order| add("sort", encode(&order.write())));
        self.hidden.iter().for_each(|name| add("hide", encode(name)));
        self.column.iter().for_each(|name| add("column", encode(name)));
        self.malformed_filters.iter().for_each(|text| add("filter", encode(text)));
        if let Some(Chart { shape, x, y, by }) = &self.chart {
            add("chart", shape.map_or("auto", Shape::in_link).into());
            for (key, names) in [("x", x.as_slice()), ("y", y), ("by", by.as_slice())] {
                names.iter().for_each(|name| add(key, encode(name)));
            }
        }
        self.sql.iter().for_each(|text| add("sql", encode(text)));
        write!(out, "#{}", fields.join("&"))
    }
}

/// Splits at `&`, except where someone left one unescaped in a value.
fn fields(fragment: &str) -> Vec<(&str, String)> {
    // Not `key`, which is as likely to be part of a URL.
    const KEYS: &[&str] = &[
        "lake", "folder", "data", "table", "at", "view", "row", "filter", "sort", "hide", "column", "diff", "chart",
        "sql",
    ];
    let mut fields: Vec<(&str, String)> = Vec::new();
    for piece in fragment.trim_start_matches('#').split('&').filter(|piece| !piece.is_empty()) {
        let field =
            piece.split_once('=').filter(|(key, _)| key.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_'));
        let in_query_string = matches!(fields.last(), Some(("lake" | "data", url)) if url.contains('?'));
        match (field, fields.last_mut()) {
            (Some((key, value)), _) if KEYS.contains(&key) || !in_query_string => fields.push((key, value.to_owned())),
            (_, Some((_, value))) => value.extend(["&", piece]),
            (_, None) => {}
        }
    }
    fields
}

/// Escaped colons belong to the column or the value, unless the separators were escaped too.
fn parse_filter(raw: &str, decoded: &str) -> Option<Filter> {
    match split_filter(raw) {
        Some((column, op, value)) => Some(Filter { column: decode(column), op, value: decode(value) }),
        None => {
            split_filter(decoded).map(|(column, op, value)| Filter { column: column.into(), op, value: value.into() })
        }
    }
}

/// Splits at the first operator between colons.
fn split_filter(text: &str) -> Option<(&str, Operator, &str)> {
    text.match_indices(':').find_map(|(colon, _)| {
        let rest = &text[colon + 1..];
        let (name, value) = rest.split_once(':').map_or((rest, None), |(name, value)| (name, Some(value)));
        let op = OPERATORS.into_iter().find(|&op| wording(op).in_link == name)?;
        Some((&text[..colon], op, if takes_value(op) { value? } else { "" }))
    })
}

fn write_filter(Filter { column, op, value }: &Filter) -> String {
    let head = format!("{}:{}", encode(column).replace(':', "%3A"), wording(*op).in_link);
    if takes_value(*op) { format!("{head}:{}", encode(value)) } else { head }
}
