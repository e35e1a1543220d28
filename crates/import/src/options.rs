//! What the user may say about files. Whatever is left unsaid is found from the files.

use lakeglass_core::value::TimeFormat;
use lakeglass_core::{Column, Error, Result, Type, location};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// With any delimiter.
    Csv,
    /// Objects, one after another or in an array.
    Json,
    Parquet,
}

impl Format {
    /// The format that a file's extension stands for, whatever its case, and before any `.gz`.
    pub fn of_name(name: &str) -> Option<Self> {
        let name = if name.contains("://") { location::without_query(name) } else { name }.to_lowercase();
        match name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.')?.1 {
            "csv" | "tsv" => Some(Self::Csv),
            "json" | "jsonl" | "ndjson" => Some(Self::Json),
            "parquet" => Some(Self::Parquet),
            _ => None,
        }
    }
}

/// Decides how hints spell an option, and whether what a spreadsheet leaves in a file is tidied away.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Caller {
    /// Tidies: empty rows at the end, empty columns with no name, and a space after every delimiter.
    #[default]
    Import,
    /// Keeps those, as DuckDB does.
    Sql,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub caller: Caller,
    pub format: Option<Format>,
    /// Choose the types from every row, and not from the first megabytes.
    pub surveys_all: bool,
    /// The columns of the table that the rows are for. Those of the files are matched to them by name.
    pub table: Option<Vec<Column>>,
    /// Where the names are not the table's, match by position instead, as `COPY` does.
    pub may_match_by_position: bool,
    /// The names of a CSV file's first columns, in place of its header's.
    pub names: Vec<String>,
    /// Whether `names` are all the columns: a CSV file has no others, and a JSON file's other keys are passed over.
    pub names_are_all: bool,
    pub types: Vec<(String, Type)>,
    /// The types of the first columns.
    pub types_in_order: Vec<Type>,
    pub all_varchar: bool,
    /// A column that a file lacks is NULL there, and not an error.
    pub union_by_name: bool,
    /// Add a column with each row's file.
    pub filename: bool,
    /// Whether folders named `column=value` add columns. By default they do if all the files have the same ones.
    pub hive_partitioning: Option<bool>,

    pub delimiter: Option<u8>,
    /// `Some(None)` says that nothing is quoted.
    pub quote: Option<Option<u8>>,
    pub escape: Option<u8>,
    pub header: Option<bool>,
    /// The lines above the header.
    pub skip: Option<usize>,
    /// The texts that stand for NULL, in place of the empty one.
    pub nulls: Vec<String>,
    /// Whether those stand for NULL even in quotes.
    pub quoted_nulls: Option<bool>,
    /// A short row ends in NULLs, and is not an error.
    pub null_padding: bool,
    pub decimal_comma: Option<bool>,
    /// For dates and for timestamps. A date may be followed by a time of day.
    pub time_formats: Vec<TimeFormat>,
}

impl Options {
    /// The byte that `text` names, for an option such as the delimiter.
    pub fn mark(option: &str, text: &str) -> Result<u8> {
        match text.as_bytes() {
            b"\\t" | b"tab" => Ok(b'\t'),
            [mark] if !b"\r\n".contains(mark) => Ok(*mark),
            _ => Err(Error::unsupported(format!("{option} must be one ASCII character, and not '{text}'"))),
        }
    }

    /// Whether a decimal separator is the comma.
    pub fn is_comma(separator: &str) -> Result<bool> {
        match separator {
            "," | "." => Ok(separator == ","),
            _ => Err(Error::invalid(format!("A separator in numbers is '.' or ',', and not '{separator}'"))),
        }
    }

    /// An option with its value, as this caller's user would write it.
    pub(crate) fn spell(&self, option: &str, value: &str) -> String {
        match self.caller {
            Caller::Import => format!("--{} {value}", option.replace('_', "-")),
            Caller::Sql => format!("{option} = {value}"),
        }
    }

    pub(crate) fn spell_switch(&self, option: &str) -> String {
        self.spell(option, if self.caller == Caller::Sql { "true" } else { "" }).trim_end().to_owned()
    }

    pub(crate) fn spell_type(&self, column: &str, ty: &Type) -> String {
        match self.caller {
            Caller::Import => format!("--type '{column}={ty}'"),
            Caller::Sql => format!("types = {{'{column}': '{ty}'}}"),
        }
    }
}
