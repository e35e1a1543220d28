use super::*;

fn filter(column: &str, op: Operator, value: &str) -> Filter {
    Filter { column: column.into(), op, value: value.into() }
}

fn url(text: &str) -> Option<Origin> {
    Some(Origin::Url(text.into()))
}

#[test]
fn every_field_is_read_and_written_back_unchanged() {
    let text = "#lake=https://host/a.sqlite&data=files/&table=main.trips&at=2\
        &filter=city:eq:Lima&filter=tip:null&sql=FROM%20t";
    let link = Link::parse(text);
    let expected = Link {
        origin: url("https://host/a.sqlite"),
        data: Some("files/".into()),
        table: Some("main.trips".into()),
        at: Some("2".into()),
        filters: vec![filter("city", Operator::Eq, "Lima"), filter("tip", Operator::Null, "")],
        malformed_filters: vec![],
        sql: Some("FROM t".into()),
        ..Link::default()
    };
    assert_eq!(link, expected);
    assert_eq!(link.to_string(), text);
}

#[test]
fn awkward_text_survives_a_round_trip() {
    for text in ["a+b", "a b+c", "50%20", "x&table=y", "a:eq:b", "#?=", "Zürich 東京 🦆", "line\nbreak", "\"q\".'r'"]
    {
        let some = Some(text.to_owned());
        let link = Link {
            origin: Some(Origin::Folder(text.into())),
            data: some.clone(),
            table: some.clone(),
            at: some.clone(),
            filters: OPERATORS.map(|op| filter(text, op, if takes_value(op) { text } else { "" })).to_vec(),
            malformed_filters: vec!["nonsense".into()],
            keys: vec![text.into()],
            sort: Some(Order { column: format!("{text}:desc"), descending: false }),
            hidden: vec![text.into()],
            column: some.clone(),
            chart: Some(Chart { shape: None, x: some.clone(), y: vec![text.into(); 2], by: some.clone() }),
            sql: some,
            ..Link::default()
        };
        assert_eq!(Link::parse(&link.to_string()), link);
    }
}

#[test]
fn a_diff_ends_at_the_snapshot_that_the_page_is_at() {
    for (text, tab, since, at) in [
        ("#diff=2..5&key=id&row=7", Tab::Diff, Some("2"), Some("5")),
        ("#diff=2025-01-31%2009:30:00.5..", Tab::Diff, Some("2025-01-31 09:30:00.5"), None),
        ("#view=changes&diff=2..5", Tab::Changes, Some("2"), Some("5")),
        ("#at=5&view=diff", Tab::Diff, None, Some("5")),
        ("#view=files", Tab::Files, None, None),
    ] {
        let link = Link::parse(text);
        assert_eq!((link.tab, link.since.as_deref(), link.at.as_deref()), (tab, since, at), "{text}");
        assert_eq!(link.to_string(), text);
    }
    assert_eq!(Link::parse("diff=2..5&at=9").to_tab(Tab::Rows).to_string(), "#at=5");
    assert_eq!(Link::parse("diff=5").to_string(), "#at=5&view=diff");
}

#[test]
fn sql_is_read_however_it_was_escaped() {
    for (raw, sql) in [
        ("SELECT 1+1", "SELECT 1+1"),
        ("SELECT%201+1", "SELECT 1+1"),
        ("SELECT%201%2B1", "SELECT 1+1"),
        ("SELECT+1%2B1", "SELECT 1+1"),
        ("SELECT+count(*)+FROM+t", "SELECT count(*) FROM t"),
        ("x%20LIKE%20'%be%'", "x LIKE '%be%'"),
        ("7 % 2 = 1 & 3", "7 % 2 = 1 & 3"),
        ("", ""),
    ] {
        assert_eq!(Link::parse(&format!("sql={raw}&at=1")).sql.as_deref(), Some(sql), "{raw}");
    }
}

#[test]
fn filters_may_hold_colons_and_plus_signs() {
    for (raw, expected) in [
        ("at:ge:2025-01-31T09:30:00+01", filter("at", Operator::Ge, "2025-01-31T09:30:00+01")),
        ("dc:title:eq:a:ne:b", filter("dc:title", Operator::Eq, "a:ne:b")),
        ("city%3Aeq%3ANew+York", filter("city", Operator::Eq, "New York")),
        ("city:eq:", filter("city", Operator::Eq, "")),
        ("city:notnull:", filter("city", Operator::NotNull, "")),
    ] {
        assert_eq!(Link::parse(&format!("filter={raw}")).filters, [expected], "{raw}");
    }
}

#[test]
fn a_malformed_filter_is_kept_for_reporting() {
    assert_eq!(Link::parse("filter=city:is:Lima&filter=city:eq").malformed_filters, ["city:is:Lima", "city:eq"]);
}

#[test]
fn an_unescaped_url_keeps_its_query_string() {
    let link = Link::parse("#lake=https://host/a+b.sqlite?sig=1&X-Expires=2&se=3&table=t&unknown=1");
    assert_eq!(link.origin, url("https://host/a+b.sqlite?sig=1&X-Expires=2&se=3"));
    assert_eq!(link.table.as_deref(), Some("t"));
}

#[test]
fn the_preset_applies_only_without_a_lake() {
    let preset = "lake=own.sqlite&data=own/";
    assert_eq!(Link::parse_with_preset("#at=3", preset).to_string(), "#lake=own.sqlite&data=own/&at=3");
    assert_eq!(Link::parse_with_preset("#data=mine/", preset).to_string(), "#lake=own.sqlite&data=mine/");
    assert_eq!(Link::parse_with_preset("#lake=other.sqlite", preset).to_string(), "#lake=other.sqlite");
    assert_eq!(Link::parse_with_preset("", ""), Link::default());
}
