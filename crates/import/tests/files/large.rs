//! Files of several chunks, and longer than the sample.

use std::io::Write;

use futures::executor::block_on;
use lakeglass_core::Type;
use lakeglass_import::{Caller, Options};

use crate::{for_table, lines, open, read_all, shown};

/// Rows of 10 KB that reach past the sample, and then one more.
fn with_late_row(header: &str, usual: &str, late: &str) -> String {
    format!("{header}{}{}", usual.replace('#', &"x".repeat(10_000)).repeat(900), late.replace('#', "x"))
}

#[test]
fn a_value_after_the_sample_is_never_changed_to_fit() {
    let cases = [
        ("1", "007", "VARCHAR", "007"),
        ("1", "1.5", "DOUBLE", "1.5"),
        ("0.5", "9007199254740993", "DECIMAL(38,1)", "9007199254740993.0"),
        ("2024-01-31", "2024-01-31 09:30", "TIMESTAMP", "2024-01-31 09:30:00"),
        ("2024-01-31 09:30", "2024-01-31 09:30+02", "TIMESTAMP WITH TIME ZONE", "2024-01-31 07:30:00+00"),
        ("true", "1", "VARCHAR", "1"),
    ];
    for (usual, late, ty, value) in cases {
        let text = with_late_row("a,b\n", &format!("{usual},#\n"), &format!("{late},#\n"));
        let reader = open(&[("f.csv", text.as_bytes())], &Options::default()).unwrap();
        assert!(shown(lines(&reader)).starts_with(&format!("f.csv, line 902, column a: '{late}' does not fit")));
        let again = block_on(reader.reconsider()).unwrap().unwrap();
        let rows = lines(&again).unwrap();
        assert_eq!([&rows[0], &rows[901]], [&format!("a {ty}, b VARCHAR"), &format!("{value}|x")]);
        assert!(block_on(again.reconsider()).unwrap().is_none());
    }
}

#[test]
fn what_the_sample_leaves_open_the_rest_settles() {
    let last = |name: &str, text: String, options: &Options| {
        let reader = open(&[(name, text.as_bytes())], options).unwrap();
        let rows = lines(&reader).or_else(|_| lines(&block_on(reader.reconsider())?.unwrap()));
        rows.map_or_else(|error| error.message, |rows| rows[rows.len() - 1].clone())
    };
    let plain = &Options::default();
    assert_eq!(last("f.csv", with_late_row("a,b\n", "01/02/2024,#\n", "01/13/2024,#\n"), plain), "2024-01-13|x");
    assert_eq!(last("f.csv", with_late_row("a,b,\n", "1,#,\n", "2,#,late\n"), plain), "2|x|late");
    assert_eq!(last("f.json", with_late_row("", "{\"b\":\"#\"}\n", "{\"b\":\"#\",\"c\":1}"), plain), "x|1");
    let table = &for_table(&[("a", Type::INTEGER), ("b", Type::Varchar)]);
    let text = with_late_row("a;b\n", "1;#\n", "1.000;#\n");
    let reader = open(&[("f.csv", text.as_bytes())], table).unwrap();
    assert!(lines(&reader).is_err());
    assert!(block_on(reader.reconsider()).is_err_and(|error| error.message.contains("'1.000' is ambiguous")));

    let in_sql = Options { caller: Caller::Sql, ..Options::default() };
    let refusal = read_all(&[("f.csv", with_late_row("a,b\n", "1,#\n", "x,#\n").as_bytes())], &in_sql);
    assert!(refusal.contains("sample_size = -1"), "{refusal}");
}

#[test]
fn chunks_end_between_records_whatever_is_quoted_and_gzipped() {
    let mut random = fastrand::Rng::with_seed(1);
    let parts = ["\"", "\n", "\r\n", ",", "{", "}", "\\", "é", " ", "some more words"];
    let cells: Vec<String> =
        (0..3000).map(|_| (0..600).map(|_| parts[random.usize(..parts.len())]).collect()).collect();
    let expected: Vec<String> = cells.iter().zip(0..).map(|(cell, id)| format!("{id}|5\"|{cell}")).collect();
    let csv = cells.iter().zip(0..).map(|(cell, id)| format!("{id},5\",\"{}\"\r\n", cell.replace('"', "\"\"")));
    let csv = format!("id,size,text\r\n{}", csv.collect::<String>());
    let objects = cells
        .iter()
        .zip(0..)
        .map(|(cell, id)| format!(r#"{{"id":{id},"size":"5\"","text":{}}}"#, serde_json::json!(cell)));
    let json = format!("[{}]", objects.collect::<Vec<_>>().join(","));
    let mut gzipped = Vec::new();
    for member in csv.as_bytes().chunks(1 << 20) {
        let mut encoder = flate2::write::GzEncoder::new(&mut gzipped, flate2::Compression::fast());
        encoder.write_all(member).and_then(|()| encoder.try_finish()).unwrap();
    }
    for file in [("f.csv", csv.as_bytes()), ("f.json", json.as_bytes()), ("f.csv.gz", &gzipped)] {
        assert!(lines(&open(&[file], &Options::default()).unwrap()).unwrap()[1..] == expected, "{}", file.0);
    }
    let cut_short = read_all(&[("f.csv.gz", &gzipped[..gzipped.len() - 9])], &Options::default());
    assert!(cut_short.starts_with("f.csv.gz is cut short"));
}

#[test]
fn every_double_comes_back_from_its_shortest_and_its_full_spelling() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut double = |at: usize| {
        if at.is_multiple_of(2) {
            f64::from_bits(random.u64(..f64::INFINITY.to_bits()))
        } else {
            random.f64() * 10f64.powi(random.i32(-6..15))
        }
    };
    let doubles: Vec<f64> = (0..20_000).map(&mut double).collect();
    let text: String = doubles.iter().map(|double| format!("{double:?},{double:.16e}\n")).collect();
    let rows = lines(&open(&[("f.csv", text.as_bytes())], &Options::default()).unwrap()).unwrap();
    assert_eq!(rows[0], "column0 DOUBLE, column1 DOUBLE");
    for (row, double) in rows[1..].iter().zip(doubles) {
        assert!(row.split('|').all(|cell| cell.parse() == Ok(double)), "{row}");
    }
}
