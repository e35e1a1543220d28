//! The column that a table's rows are sorted by.

#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub column: String,
    pub descending: bool,
}

impl Order {
    /// Reads `COLUMN:asc`, `COLUMN:desc` or `COLUMN`.
    pub(super) fn parse(text: &str) -> Self {
        let column = text.strip_suffix(":desc").or(text.strip_suffix(":asc")).unwrap_or(text);
        Self { column: column.into(), descending: text.ends_with(":desc") }
    }

    pub(super) fn write(&self) -> String {
        format!("{}:{}", self.column, if self.descending { "desc" } else { "asc" })
    }
}
