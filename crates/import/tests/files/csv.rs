use lakeglass_core::value::TimeFormat;
use lakeglass_core::{Column, Type};
use lakeglass_import::{Caller, Options};

use crate::{check, for_table, lines, open, read_all};

#[test]
fn files_as_people_save_them_give_the_table_of_a_clean_one() {
    let clean = "id BIGINT, name VARCHAR, price DOUBLE, day DATE; 1|Zoë|1234.5|2024-01-31; 2|NULL|-0.25|2024-02-03";
    let files = [
        "id,name,price,day\n1,Zoë,1234.5,2024-01-31\n2,,-0.25,2024-02-03\n",
        "\u{feff}id,name,price,day\r\n1,Zoë,1234.5,2024-01-31\r\n2,,-0.25,2024-02-03",
        "id,name,price,day\r1,Zoë,1234.5,2024-01-31\r2,,-0.25,2024-02-03\r",
        "\n\nid,name,price,day\n\n1,Zoë,1234.5,2024-01-31\n  \n2,,-0.25,2024-02-03\n\n,,,\n,,,\n",
        "id;name;price;day\n1;Zoë;1234,5;31.01.2024\n2;;-0,25;03.02.2024\n",
        "id;name;price;day\n1;Zoë;1.234,5;31/01/2024\n2;;−0,25;03/02/2024\n",
        "id;name;price;day\n1;Zoë;1\u{a0}234,5;2024/1/31\n2;;-0,25;2024/2/3\n",
        "id\tname\tprice\tday\n1\tZoë\t1,234.5\t1/31/2024\n2\t\t-2.5E-01\t2/3/2024\n",
        "id|name|price|day\n1|Zoë|1234.5|31 Jan 2024\n2||-.25|February 3, 2024\n",
        "Sales, by day\n\nid,name,price,day\n1,Zoë,1234.5,2024-01-31\n2,,-0.25,2024-02-03\n",
        "Sales;;;\nExported;2024-03-01;;\n;;;\nid;name;price;day\n1;Zoë;1234,5;2024-01-31\n2;;-0,25;2024-02-03\n",
        "sep=;\nid;name;price;day\n1;Zoë;1234.5;2024-01-31\n2;;-0.25;2024-02-03\n",
        "id, name, price, day\n1, Zoë, 1234.5, 2024-01-31\n2, , -0.25, 2024-02-03\n",
        "id ,name ,price ,day ,\n1,Zoë,1234.5,2024-01-31,\n2,,-0.25,2024-02-03,\n",
        "id,name,price,day\n1,Zoë,1234.5,2024-01-31,\n2,,-0.25,2024-02-03,\n",
        "\"id\",\"name\",\"price\",\"day\"\n\"1\",\"Zoë\",\"1234.5\",\"2024-01-31\"\n\"2\",\"\",\"-0.25\",\"2024-02-03\"\n",
    ];
    check("f.csv", &Options::default(), &files.map(|file| (file, clean)));
}

#[test]
fn a_guessed_type_changes_no_value() {
    check(
        "f.csv",
        &Options::default(),
        &[
            ("a\n1\n007", "a VARCHAR; 1; 007"),
            ("a\n-01.5", "a VARCHAR; -01.5"),
            ("a\n+4915112345678", "a VARCHAR; +4915112345678"),
            ("a\n-9223372036854775808\n9223372036854775807", "a BIGINT; -9223372036854775808; 9223372036854775807"),
            ("a\n9223372036854775808", "a VARCHAR; 9223372036854775808"),
            ("a\n18446744073709551617", "a VARCHAR; 18446744073709551617"),
            ("a\n9007199254740993\n0.5", "a DECIMAL(38,1); 9007199254740993.0; 0.5"),
            (
                "a\n0.30000000000000004\n0.10000000000000001\n1e300\nNaN",
                "a DOUBLE; 0.30000000000000004; 0.1; 1e+300; nan",
            ),
            ("a\n0.30000000000000005", "a DECIMAL(38,17); 0.30000000000000005"),
            ("a\n1e999\n1e-999", "a VARCHAR; 1e999; 1e-999"),
            ("a\n0x1F", "a VARCHAR; 0x1F"),
            ("a\nF\nF", "a VARCHAR; F; F"),
            ("a,b,c\nt,YES,False\nf,no,false", "a BOOLEAN, b BOOLEAN, c BOOLEAN; true|true|false; false|false|false"),
            ("a\n2024-01-02\n2024-01-02T03:04", "a TIMESTAMP; 2024-01-02 00:00:00; 2024-01-02 03:04:00"),
            ("a\n2024-01-02 03:04:05+05:30", "a TIMESTAMP WITH TIME ZONE; 2024-01-01 21:34:05+00"),
            ("a\n2024-01-02 03:04:05.123456789", "a TIMESTAMP_NS; 2024-01-02 03:04:05.123456789"),
            ("a\n2024-01-02 03:04:05.1234567891", "a VARCHAR; 2024-01-02 03:04:05.1234567891"),
            ("a\n12/31/2024 12:05 AM\n1/2/2024 1:05:09 pm", "a TIMESTAMP; 2024-12-31 00:05:00; 2024-01-02 13:05:09"),
            ("a\n2023-02-29", "a VARCHAR; 2023-02-29"),
            ("a\n9:30\n23:59:59.5", "a TIME; 09:30:00; 23:59:59.5"),
            ("a,b\n1.2.10,\"1,10\"", "a VARCHAR, b VARCHAR; 1.2.10|1,10"),
            ("a;b\n192.168.100.200;1,5", "a VARCHAR, b DOUBLE; 192.168.100.200|1.5"),
            ("a\tb\n12,10\t1", "a VARCHAR, b BIGINT; 12,10|1"),
            ("a;b\n1\u{a0}234;1'000", "a BIGINT, b BIGINT; 1234|1000"),
            ("a;b\n12.345.678;1", "a VARCHAR, b BIGINT; 12.345.678|1"),
        ],
    );
}

#[test]
fn an_ambiguous_reading_names_the_option_that_settles_it() {
    let (dates, thousands) = ("a,b\nx,01/02/2024\n", "a;b\nx;1.234\n");
    check(
        "f.csv",
        &Options::default(),
        &[
            (
                dates,
                "f.csv, line 2, column b: '01/02/2024' is ambiguous: it has either the day or the month first / Give --dateformat '%d/%m/%Y' or --dateformat '%m/%d/%Y'.…",
            ),
            (
                "a\n31/01/24",
                "f.csv, line 2, column a: '31/01/24' is ambiguous: it is a date with no century / Give --dateformat '%d/%m/%y' or --dateformat '%y/%m/%d'.…",
            ),
            (
                thousands,
                "f.csv, line 2, column b: '1.234' is ambiguous: it has either decimals or thousands / Give --decimal-separator '.' or…",
            ),
            ("a,b\nx,\"1,234\"", "f.csv, line 2, column b: '1,234' is ambiguous…"),
            (
                "id,2020\n1,5",
                "f.csv, line 1 is ambiguous: it holds either names or values / Give --header true or --header false.",
            ),
            ("a,b\n01/02/2024,01/13/2024", "a DATE, b DATE; 2024-01-02|2024-01-13"),
            ("a;b\n1.234;0,5", "a BIGINT, b DOUBLE; 1234|0.5"),
            ("a;b\n1.234;0.5", "a DOUBLE, b DOUBLE; 1.234|0.5"),
            ("a,b\n1.234,x", "a DOUBLE, b VARCHAR; 1.234|x"),
        ],
    );
    let settled = Options {
        time_formats: vec![TimeFormat::new("%m/%d/%Y").unwrap()],
        decimal_comma: Some(true),
        ..Options::default()
    };
    check(
        "f.csv",
        &settled,
        &[
            (dates, "a VARCHAR, b DATE; x|2024-01-02"),
            (thousands, "a VARCHAR, b BIGINT; x|1234"),
            ("a;b\n01/02/2024 09:30;2024-03-04", "a TIMESTAMP, b DATE; 2024-01-02 09:30:00|2024-03-04"),
        ],
    );
}

#[test]
fn quotes_headers_and_bad_rows() {
    check(
        "f.csv",
        &Options::default(),
        &[
            ("a,b\n\"x,\"\"\ny\",5\" nail\n\"\",", "a VARCHAR, b VARCHAR; x,\"\ny|5\" nail; |NULL"),
            ("a,b\n1,\"say \\\"hi\\\" \\n\"", "a BIGINT, b VARCHAR; 1|say \"hi\" \\n"),
            ("a\tb\n1\t\"Weird\" Al", "a BIGINT, b VARCHAR; 1|\"Weird\" Al"),
            ("1,x\n2,y", "column0 BIGINT, column1 VARCHAR; 1|x; 2|y"),
            (",b,B\n0,x,y", "column0 BIGINT, b VARCHAR, B_1 VARCHAR; 0|x|y"),
            ("no,t,f\n1,x,true", "no BIGINT, t VARCHAR, f BOOLEAN; 1|x|true"),
            ("t,x\nf,y", "column0 BOOLEAN, column1 VARCHAR; true|x; false|y"),
            ("a,b\n,\n1,2", "a BIGINT, b BIGINT; NULL|NULL; 1|2"),
            ("a\n1\n\n2\n", "a BIGINT; 1; NULL; 2"),
            ("a,b\n", "a VARCHAR, b VARCHAR"),
            ("", "f.csv is empty / "),
            ("a,b\n\"x\ny\",1\n2\n", "f.csv, line 4, column b: a row needs 2 fields, and this has 1…"),
            (
                "a,b\n1,2\n3,4,5\n",
                "f.csv, line 3: a row needs 2 fields, and this has 3; '5' comes after the last column, b…",
            ),
            ("name\nSmith, John\nDoe, Jane\n", "f.csv, line 2: a row needs 1 field, and this has 2…"),
            ("a,b\n1,\"x\n2,y\n", "f.csv, line 2, column b: a quote is never closed…"),
            ("a,b\n1,\"x\"y\n", "f.csv, line 2, column b: a quoted value is followed by more text…"),
        ],
    );
    let latin = read_all(&[("f.csv", b"a\nb\nZ\xfcrich\n")], &Options::default());
    assert!(latin.starts_with("f.csv, line 3: this is not UTF-8 text"), "{latin}");
    let as_duckdb = Options { caller: Caller::Sql, ..Options::default() };
    check(
        "f.csv",
        &as_duckdb,
        &[("a, b,\n\"\", x,\n,,\n", "a VARCHAR, b VARCHAR, column2 VARCHAR; NULL| x|NULL; NULL|NULL|NULL")],
    );
}

#[test]
fn notes_tell_what_was_left_out_and_why_a_column_is_text() {
    let reader = open(&[("f.csv", b"Prices\n\na,b\n1,x\n2,y\nn/a,z\n,\n")], &Options::default()).unwrap();
    assert_eq!(lines(&reader).unwrap().len(), 4);
    let expected = [
        "The header is at f.csv, line 3; what is above it was left out.",
        "The column a is text because of 'n/a' (f.csv, line 6).",
        "The empty rows from f.csv, line 7 to the end were left out.",
    ];
    assert_eq!(reader.notes(), expected);
    let amounts = open(&[("f.csv", b"a,b\n$1.50,x\n")], &Options::default()).unwrap();
    assert_eq!(amounts.notes(), ["The column a is text because of '$1.50' (f.csv, line 2)."]);
}

#[test]
fn a_table_drives_the_parsing_and_takes_only_what_it_holds_exactly() {
    let price = Type::decimal(5, 2).unwrap();
    let columns = [
        ("Id", Type::INTEGER),
        ("zip", Type::Varchar),
        ("price", price),
        ("day", Type::Date),
        ("r", Type::Float32),
        ("at", Type::TIMESTAMP),
        ("l", Type::list(Type::INTEGER)),
    ];
    let mut options = for_table(&columns);
    check(
        "f.csv",
        &options,
        &[
            ("ZIP;price;id\n1.50;1,5;12", "zip VARCHAR, price DECIMAL(5,2), Id INTEGER; 1.50|1.50|12"),
            (
                "1,2,3.000,2024-01-31 00:00:00,0.1,2024-01-31T01:02Z,\"[1, NULL]\"",
                "Id INTEGER, zip VARCHAR, price DECIMAL(5,2), day DATE, r FLOAT, at TIMESTAMP, l INTEGER[]; 1|2|3.00|2024-01-31|0.1|2024-01-31 01:02:00|[1, NULL]",
            ),
            (
                "id\n1\n007",
                "f.csv, line 3, column id: '007' would become 7 as a INTEGER / To keep it, make the column VARCHAR. To accept the change, give --type 'Id=INTEGER'.",
            ),
            ("id\n1.5", "f.csv, line 2, column id: '1.5' does not fit the type INTEGER…"),
            ("id\n2147483648", "f.csv, line 2, column id: '2147483648' does not fit…"),
            ("price\n1.005", "f.csv, line 2, column price: '1.005' does not fit…"),
            ("price\n1000", "f.csv, line 2, column price: '1000' does not fit…"),
            ("r\n16777217", "f.csv, line 2, column r: '16777217' would become 16777216.0…"),
            ("day\n2024-01-31 09:30", "f.csv, line 2, column day: '2024-01-31 09:30' does not fit…"),
            ("day\n31/01/2024\nsoon", "f.csv, line 3, column day: 'soon' does not fit…"),
            ("day\n01/02/03", "f.csv, line 2, column day: '01/02/03' is ambiguous…"),
            ("at\n2024-01-31 09:30+02", "f.csv, line 2, column at: '2024-01-31 09:30+02' does not fit…"),
            ("l\n[1.5]", "f.csv, line 2, column l: '[1.5]' does not fit…"),
            ("id,prize\n1,2", "The table has no column prize / Did you mean price?…"),
            ("1,2", "f.csv has 2 columns, and the table has 7…"),
        ],
    );
    check(
        "f.csv",
        &for_table(&[("a", Type::HUGEINT), ("b", Type::Float64)]),
        &[("a;b\n1.000;0,5", "a HUGEINT, b DOUBLE; 1000|0.5")],
    );
    options.types.push(("id".into(), Type::INTEGER));
    options.table.as_mut().unwrap()[1] = Column { nullable: false, ..Column::new("zip", Type::Varchar) };
    check(
        "f.csv",
        &options,
        &[
            ("id\n007", "Id INTEGER; 7"),
            ("id,zip\n1,a\n2,", "f.csv, line 3, column zip: there is no value, and the column is NOT NULL / "),
        ],
    );
}

#[test]
fn several_files_are_matched_by_name() {
    let files: [(&str, &[u8]); 3] =
        [("y=2023/a.csv", b"a,b\n1,x\n"), ("y=2024/b.csv", b"B;A\ny;2.5\n"), ("y=NULL/c.csv", b"a,c\n3,z\n")];
    assert_eq!(read_all(&files[..2], &Options::default()), "a DOUBLE, b VARCHAR, y BIGINT; 1.0|x|2023; 2.5|y|2024");
    let refused = "y=NULL/c.csv has a column c, unlike y=2023/a.csv / Give --union-by-name to have NULL where a file lacks a column.";
    assert_eq!(read_all(&files, &Options::default()), refused);
    let united = Options { union_by_name: true, ..Options::default() };
    assert_eq!(
        read_all(&files, &united),
        "a DOUBLE, b VARCHAR, c VARCHAR, y BIGINT; 1.0|x|NULL|2023; 2.5|y|NULL|2024; 3.0|NULL|z|NULL"
    );
    // Neither file's decimal mark may decide the other's.
    let mixed: [(&str, &[u8]); 2] = [("a.csv", b"a,b\n1.234,x\n"), ("b.csv", b"a;b\n1,5;y\n")];
    assert_eq!(read_all(&mixed, &Options::default()), "a VARCHAR, b VARCHAR; 1.234|x; 1,5|y");
    assert!(
        read_all(&mixed, &for_table(&[("a", Type::Float64), ("b", Type::Varchar)]))
            .starts_with("a.csv, line 2, column a: '1.234' is ambiguous")
    );
}

#[test]
fn garbled_files_give_rows_or_an_error() {
    let mut random = fastrand::Rng::with_seed(7);
    let parts = [
        ",", ",", ";", "\t", "\n", "\n", "\r", "\"", "\\", " ", "1", "24", "2024", "-", "/", ".", ":", "e", "é", "Jan",
        "{", "}", "[", "]", "\"a\":",
    ];
    let outcomes = (0..4000).map(|case| {
        let text: String = (0..random.usize(..24)).map(|_| parts[random.usize(..parts.len())]).collect();
        open(&[(["f.csv", "f.txt"][case % 2], text.as_bytes())], &Options::default())
            .and_then(|reader| lines(&reader))
            .is_ok()
    });
    assert!((500..3500).contains(&outcomes.filter(|is_read| *is_read).count()));
}
