use lakeglass_core::{Column, Type};
use lakeglass_import::Options;

use crate::{check, for_table};

#[test]
fn objects_stand_alone_or_in_an_array() {
    let clean = "a BIGINT, b VARCHAR; 1|é}\"; 2|NULL";
    let files = [
        "{\"a\":1,\"b\":\"é}\\\"\"}\n{\"a\":2}\n",
        "\u{feff}{\"a\":1,\"b\":\"\\u00e9}\\\"\"}\r\n\r\n{\"b\":null,\"a\":2}",
        "[\n  {\n    \"a\": 1,\n    \"b\": \"é}\\\"\"\n  },\n  {\"a\": 2}\n]\n",
    ];
    check("f.json", &Options::default(), &files.map(|file| (file, clean)));
    check("f.txt", &Options::default(), &files.map(|file| (file, clean)));
}

#[test]
fn types_hold_every_value() {
    check(
        "f.json",
        &Options::default(),
        &[
            (
                r#"{"a":123456789012345678901234,"b":"007","c":"12"}"#,
                "a VARCHAR, b VARCHAR, c VARCHAR; 123456789012345678901234|007|12",
            ),
            (r#"{"a":0.12345678901234567891}"#, "a DECIMAL(38,20); 0.12345678901234567891"),
            (r#"{"a":1,"b":true}{"a":"x","b":false}"#, "a JSON, b BOOLEAN; 1|true; \"x\"|false"),
            (
                r#"{"a":[1,2.5],"b":{"x":1}}{"a":[],"b":{"y":"2024-01-31"}}"#,
                "a DOUBLE[], b STRUCT(x BIGINT, y DATE); [1.0, 2.5]|{'x': 1, 'y': NULL}; []|{'x': NULL, 'y': 2024-01-31}",
            ),
            (r#"{"a":"2024-01-31T09:30:00+02:00","b":""}"#, "a TIMESTAMP, b VARCHAR; 2024-01-31 07:30:00|"),
            (r#"{"a":1}{"A":2}"#, "a BIGINT, A_1 BIGINT; 1|NULL; NULL|2"),
            (r#"{"a":"01/02/2024"}"#, "f.json, line 1, column a: '01/02/2024' is ambiguous…"),
        ],
    );
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    check("f.json", &Options::default(), &[(&deep, "a JSON[][]…")]);
}

#[test]
fn a_bad_object_names_its_line() {
    check(
        "f.json",
        &Options::default(),
        &[
            (
                "{\"a\":1}\n{\"a\":x}\n",
                "f.json, line 2: the JSON is malformed (expected value) at byte 6 of the object / ",
            ),
            ("{\"a\":1}\n{\"a\":2", "f.json, line 2: the JSON is malformed…"),
            ("[{\"a\":1},\n{\"a\":2}", "f.json, line 2: the file ends before its array does / "),
            ("{\"a\":1}\n5", "f.json, line 2: '5' is not a JSON object…"),
            ("{\"a\":1,\"a\":2}", "f.json, line 1: an object has the key a twice / "),
            (
                "{\"a\":NaN}",
                "f.json, line 1: the JSON is malformed (expected value) at byte 6 of the object / JSON has no NaN…",
            ),
            ("[]", "f.json is empty, or its objects have no keys / "),
        ],
    );
}

#[test]
fn a_table_takes_keys_in_any_case() {
    let point = Type::Struct(vec![Column::new("x", Type::INTEGER)]);
    let options = for_table(&[
        ("id", Type::INTEGER),
        ("p", point),
        ("m", Type::map(Type::INTEGER, Type::Varchar)),
        ("day", Type::Date),
    ]);
    check(
        "f.json",
        &options,
        &[
            (
                r#"{"ID":"1","p":{"X":2.0},"m":{"3":4}}{"id":5}"#,
                "id INTEGER, p STRUCT(x INTEGER), m MAP(INTEGER, VARCHAR); 1|{'x': 2}|{3=4}; 5|NULL|NULL",
            ),
            (r#"{"day":"31/01/2024"}"#, "day DATE; 2024-01-31"),
            (r#"{"id":1.5}"#, "f.json, line 1, column id: '1.5' does not fit the type INTEGER…"),
            (r#"{"p":{"y":1}}"#, "f.json, line 1, column p: there is no field y in STRUCT(x INTEGER) / "),
            (r#"{"other":1}"#, "The table has no column other…"),
        ],
    );
}
