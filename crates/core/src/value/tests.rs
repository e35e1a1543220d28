use arrow_schema::TimeUnit;

use super::calendar::{civil_from_days, days_from_civil};
use super::*;

fn ty(name: &str) -> Type {
    Type::from_catalog(name).unwrap()
}

fn record(fields: &[(&str, Type)]) -> Type {
    Type::Struct(fields.iter().map(|(name, ty)| Column::new(*name, ty.clone())).collect())
}

#[test]
fn text_is_read_as_duckdb_reads_it() {
    for (name, text, shown) in [
        ("int32", " 1_000 ", "1000"),
        ("int32", "-2.5", "-3"),
        ("int32", "0x1F", "31"),
        ("uint128", "340282366920938463463374607431768211455", "340282366920938463463374607431768211455"),
        ("decimal(3,3)", "-5e-1", "-.500"),
        ("float32", "0.1", "0.1"),
        ("float64", "1e16", "1e+16"),
        ("float64", "0.0001", "0.0001"),
        ("float64", "-0", "-0.0"),
        ("date", "0044-03-15 (BC)", "0044-03-15 (BC)"),
        ("date", "2020/1/2", "2020-01-02"),
        ("time", "24:00:00", "24:00:00"),
        ("timetz", "00:30:00+01", "23:30:00+00"),
        ("timestamp_s", "2020-01-01T01:00:00.9", "2020-01-01 01:00:01"),
        ("timestamp", "1960-01-01 01:00:00.9999999", "1960-01-01 01:00:00.999999"),
        ("timestamptz", "2020-01-01 17:35:32.88559+05:30", "2020-01-01 12:05:32.88559+00"),
        ("timestamp_ns", "-infinity", "-infinity"),
        ("interval", "1.5 months", "1 month 15 days"),
        ("interval", "1 week 2h ago", "-7 days -02:00:00"),
        ("interval", "-14 months 1 day 100:00:00.5", "-1 year -2 months 1 day 100:00:00.5"),
        ("blob", "\\x00a\\x5c", "\\x00a\\x5C"),
        ("uuid", "A0EEBC999C0B4EF8BB6D6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ] {
        assert_eq!(Value::parse(text, &ty(name)).unwrap().to_text(&ty(name)), shown, "{name} {text}");
    }
    for (name, text) in
        [("int8", "128"), ("uint8", "-1"), ("decimal(3,1)", "99.95"), ("date", "2021-02-29"), ("interval", "")]
    {
        assert!(Value::parse(text, &ty(name)).is_err(), "{name} {text}");
    }
}

#[test]
fn exact_reading_refuses_to_round() {
    assert!(Value::parse_exact("1.50", &ty("decimal(4,1)")).is_ok());
    for (name, text) in
        [("int32", "1.5"), ("date", "2020-01-01 05:00"), ("decimal(4,1)", &format!("1.{}1", "0".repeat(90)))]
    {
        assert!(Value::parse_exact(text, &ty(name)).unwrap_err().message.contains("finer"), "{name} {text}");
    }
}

#[test]
fn both_spellings_of_an_inlined_struct_are_read() {
    let fields = [("a", Type::Varchar), ("d", Type::Date), ("v", Type::Varchar), ("l", Type::list(Type::Varchar))];
    let literal =
        r"{'a': 'it''s \ x', 'd': CAST('2020-01-01' AS DATE), 'v': CONCAT('a', chr(0), 'b'), 'l': [x y, 'it\'s']}";
    let shown = "{'a': 'it\\'s \\\\ x', 'd': 2020-01-01, 'v': a\0b, 'l': [x y, 'it\\'s']}";
    for text in [literal, shown] {
        assert_eq!(Value::parse_inlined(text, &record(&fields)).unwrap().to_text(&record(&fields)), shown);
    }
}

#[test]
fn a_backslash_escapes_only_in_what_duckdb_2_could_have_written() {
    let ty = record(&[("a", Type::Varchar), ("b", Type::Varchar)]);
    for (text, first) in [
        (r"{'a': 'x\\y', 'b': NULL}", r"x\y"),
        (r"{'a': 'x\\y', 'b': 'plain'}", r"x\\y"),
        (r"{'a': 'x\\y\z', 'b': NULL}", r"x\\y\z"),
        (r"{'a': 'x\\y', 'b': CONCAT('', chr(0))}", r"x\\y"),
    ] {
        let Ok(Value::Struct(values)) = Value::parse_inlined(text, &ty) else { panic!("{text}") };
        assert_eq!(values[0], Value::Text(first.into()), "{text}");
    }
}

#[test]
fn the_calendar_runs_both_ways() {
    assert_eq!(civil_from_days(19_782), (2024, 2, 29));
    for days in (-800_000..800_000).step_by(7).chain([i32::MIN.into(), i32::MAX.into()]) {
        let (year, month, day) = civil_from_days(days);
        assert!((1..=12).contains(&month) && (1..=31).contains(&day));
        assert_eq!(days_from_civil(year, month, day), days);
    }
}

fn awkward_text(rng: &mut fastrand::Rng) -> String {
    let pieces = ["a", " ", "'", "\"", "\\", ",", "=", ":", "[", "]", "{", "}", "NULL", "é", "1", "-", ".", "e", "\0"];
    (0..rng.usize(..6)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

fn random_value(rng: &mut fastrand::Rng, ty: &Type) -> Value {
    match ty {
        _ if rng.u8(..8) == 0 => Value::Null,
        Type::List(element) => Value::List((0..rng.usize(..3)).map(|_| random_value(rng, &element.ty)).collect()),
        Type::Struct(fields) => Value::Struct(fields.iter().map(|field| random_value(rng, &field.ty)).collect()),
        Type::Map(_, value) => Value::Map(vec![(Value::Text(awkward_text(rng)), random_value(rng, &value.ty))]),
        Type::Varchar => Value::Text(awkward_text(rng)),
        Type::Blob => Value::Bytes((0..rng.usize(..4)).map(|_| rng.u8(..)).collect()),
        Type::Float64 => Value::Float(Some(f64::from_bits(rng.u64(..))).filter(|x| !x.is_nan()).unwrap_or(0.5)),
        Type::Interval => Value::Interval { months: rng.i32(..), days: rng.i32(..), micros: rng.i64(..) >> 12 },
        Type::Date => Value::integer(rng.i32(-i32::MAX..)),
        _ => Value::integer(rng.i64(-i64::MAX..)),
    }
}

fn everything() -> Type {
    record(&[
        ("it's", Type::list(Type::Varchar)),
        ("m", Type::map(Type::Varchar, Type::list(Type::Blob))),
        ("n", record(&[("f", Type::Float64), ("d", ty("decimal(30,4)")), ("i", Type::Interval)])),
        ("t", record(&[("d", Type::Date), ("z", Type::TIMESTAMP_TZ), ("n", Type::Timestamp(TimeUnit::Nanosecond))])),
    ])
}

#[test]
fn values_survive_text_and_arrow() {
    let (mut rng, ty) = (fastrand::Rng::with_seed(1), everything());
    let values: Vec<_> = (0..2000).map(|_| random_value(&mut rng, &ty)).collect();
    let array = build_array(&values, &ty).unwrap();
    for (row, value) in values.iter().enumerate() {
        assert_eq!(Value::of_array(&array, row), *value);
        if *value != Value::Null {
            assert_eq!(Value::parse(&value.to_text(&ty), &ty).as_ref(), Ok(value), "{}", value.to_text(&ty));
        }
    }
}

/// Whatever mangled text is accepted must display as text that reads back the same.
#[test]
fn mangled_text_is_refused_or_read_consistently() {
    let (mut rng, ty) = (fastrand::Rng::with_seed(2), everything());
    for _ in 0..20_000 {
        let mut letters: Vec<char> = random_value(&mut rng, &ty).to_text(&ty).chars().collect();
        let at = rng.usize(..letters.len());
        letters.splice(
            at..(at + rng.usize(..4)).min(letters.len()),
            awkward_text(&mut rng).chars().chain([rng.digit(10)]),
        );
        if let Ok(value) = Value::parse_inlined(&String::from_iter(letters), &ty) {
            let text = value.to_text(&ty);
            assert!(value == Value::Null || Value::parse(&text, &ty).unwrap().to_text(&ty) == text, "{text}");
        }
    }
}

#[test]
fn random_bytes_are_refused_or_read_as_variants_and_geometries() {
    let mut rng = fastrand::Rng::with_seed(3);
    let stored = record(&[("metadata", Type::Blob), ("value", Type::Blob)]);
    let (mut variants, mut geometries) = (0, 0);
    for _ in 0..50_000 {
        let mut bytes = |head: &[u8]| {
            let tail: Vec<u8> =
                (0..rng.usize(..24)).map(|_| if rng.bool() { rng.u8(..3) } else { rng.u8(..) }).collect();
            [head, &tail].concat()
        };
        let value = Value::Struct(vec![Value::Bytes(bytes(&[1, 1, 0, 1, b'k'])), Value::Bytes(bytes(&[]))]);
        if let Ok(Value::Text(json)) = variant::from_parquet(&value, &stored) {
            let finite = json.replace("NaN", "0").replace("Infinity", "0");
            assert!(serde_json::from_str::<serde_json::Value>(&finite).is_ok(), "{json}");
            variants += 1;
        }
        let kind = bytes(&[]).len() as u8 % 8;
        geometries += usize::from(geometry::to_wkt(&bytes(&[1, kind, 0, 0, 0])).is_some());
    }
    assert!(variants > 100 && geometries > 10, "{variants} {geometries}");
}

#[test]
fn a_repeated_text_is_stored_once() {
    let text = Value::Text("too long to fit inside a view".into());
    for count in [0, 1, 1000] {
        let array = repeat_value(&text, &Type::Varchar, count).unwrap();
        assert_eq!(&array, &build_array(&vec![text.clone(); count], &Type::Varchar).unwrap());
        assert!(array.get_buffer_memory_size() <= 16 * count + 100, "{count}");
    }
}
