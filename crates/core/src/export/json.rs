//! JSON that any parser reads: an object on each line, in an array or not.

use arrow_array::RecordBatch;

use super::Encoder;
use crate::{Column, Result, Type, Value, distinct_names};

pub struct Json {
    record: Type,
    is_array: bool,
    has_rows: bool,
}

impl Json {
    pub fn new(columns: &[Column], is_array: bool) -> Self {
        // An object has each key once.
        let names = distinct_names(columns.iter().map(|column| column.name.as_str()));
        let fields = names.into_iter().zip(columns).map(|(name, column)| Column::new(name, column.ty.clone()));
        Self { record: Type::Struct(fields.collect()), is_array, has_rows: false }
    }
}

impl Encoder for Json {
    fn push(&mut self, batch: &RecordBatch) -> Result<Vec<u8>> {
        let mut out = String::new();
        for row in 0..batch.num_rows() {
            out.extend(self.is_array.then_some(if self.has_rows { ",\n" } else { "[\n" }));
            let values = batch.columns().iter().map(|array| Value::of_array(array, row));
            strict(&Value::Struct(values.collect()).to_json(&self.record), &mut out);
            out.extend((!self.is_array).then_some('\n'));
            self.has_rows = true;
        }
        Ok(out.into())
    }

    fn finish(self: Box<Self>) -> Result<Vec<u8>> {
        Ok(match (self.is_array, self.has_rows) {
            (true, true) => "\n]\n".into(),
            (true, false) => "[]\n".into(),
            (false, _) => Vec::new(),
        })
    }
}

/// Puts DuckDB's JSON on one line, with quotes around the numbers that JSON lacks.
fn strict(lenient: &str, out: &mut String) {
    let (mut rest, mut in_string) = (lenient, false);
    while let Some(letter) = rest.chars().next() {
        let bare_word = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| !in_string && rest.starts_with(word));
        let length = bare_word.map_or(if letter == '\\' { 2 } else { letter.len_utf8() }, str::len);
        let (taken, after) = rest.split_at_checked(length).unwrap_or((rest, ""));
        in_string ^= letter == '"';
        match bare_word {
            Some(word) => out.extend(["\"", word, "\""]),
            None if matches!(letter, '\n' | '\r') => {}
            None => out.push_str(taken),
        }
        rest = after;
    }
}
