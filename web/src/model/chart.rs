//! What a link says of a chart, and the choices that it leaves open.

use lakeglass_protocol::{Column, Kind};

/// As many as there are colours that can be told apart.
pub const MAX_SERIES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Bar,
    Line,
    Scatter,
}

impl Shape {
    pub const ALL: [Self; 3] = [Self::Bar, Self::Line, Self::Scatter];

    pub fn in_link(self) -> &'static str {
        ["bar", "line", "scatter"][self as usize]
    }

    pub fn in_menu(self) -> &'static str {
        ["Bar", "Line", "Scatter"][self as usize]
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|shape| shape.in_link() == text)
    }
}

/// Columns by name. One that the rows lack is passed over, so a chart outlives a change of query.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chart {
    pub shape: Option<Shape>,
    pub x: Option<String>,
    pub y: Vec<String>,
    pub by: Option<String>,
}

/// Columns by position.
#[derive(Clone, Debug, PartialEq)]
pub struct Plot {
    pub shape: Shape,
    pub x: usize,
    /// Numbers, and one at least.
    pub y: Vec<usize>,
    /// Each of its values gets a series.
    pub by: Option<usize>,
}

impl Chart {
    /// Fills in what the link leaves open, judging by the first rows. `None` if there is nothing to draw.
    pub fn plot(&self, columns: &[Column], sample: &[Vec<Option<String>>]) -> Option<Plot> {
        let all = || 0..columns.len();
        let named = |name: &String| all().find(|&at| columns[at].name == *name);
        let is_number = |at: &usize| columns[*at].kind == Kind::Number;
        let is_label = |at: &usize| matches!(columns[*at].kind, Kind::Text | Kind::Boolean | Kind::Time);
        let is_measure = |at: &usize| is_number(at) && !is_id(&columns[*at].name);

        let mut y: Vec<usize> = self.y.iter().filter_map(named).filter(is_number).take(MAX_SERIES).collect();
        let (given_x, free) = (self.x.as_ref().and_then(named), || all().filter(|at| !y.contains(at)));
        let leaves = |x: &usize, wanted: &dyn Fn(&usize) -> bool| all().any(|at| at != *x && wanted(&at));
        let x = given_x
            .or_else(|| free().find(|at| (is_label(at) || is_measure(at)) && leaves(at, &is_measure)))
            .or_else(|| free().find(|at| leaves(at, &is_measure)))
            .or_else(|| free().find(|at| leaves(at, &is_number)))?;
        if y.is_empty() {
            let others = || all().filter(|at| *at != x);
            y.push(others().find(is_measure).or_else(|| others().find(is_number))?);
        }

        let repeats = |by: Option<usize>| {
            let is_same =
                |a: &[Option<String>], b: &[Option<String>]| a[x] == b[x] && by.is_none_or(|by| a[by] == b[by]);
            sample.iter().enumerate().any(|(at, row)| sample[..at].iter().any(|earlier| is_same(row, earlier)))
        };
        // `GROUP BY month, origin` gives a series for each origin.
        let second_key = || all().find(|at| *at != x && is_label(at)).filter(|by| repeats(None) && !repeats(Some(*by)));
        let by = self.by.as_ref().and_then(named).or_else(|| if given_x.is_some() { None } else { second_key() });

        let has_steps = columns[x].kind == Kind::Time || columns[x].type_name.contains("INT");
        let shape = self.shape.unwrap_or(match columns[x].kind {
            Kind::Number | Kind::Time if has_steps && !repeats(by) => Shape::Line,
            Kind::Number | Kind::Time => Shape::Scatter,
            _ => Shape::Bar,
        });
        y.truncate(if by.is_some() { 1 } else { MAX_SERIES });
        Some(Plot { shape, x, y, by })
    }
}

impl Plot {
    /// With nothing left open.
    pub fn to_chart(&self, columns: &[Column]) -> Chart {
        let name = |at: usize| columns[at].name.clone();
        let y = self.y.iter().copied().map(name).collect();
        Chart { shape: Some(self.shape), x: Some(name(self.x)), y, by: self.by.map(name) }
    }
}

fn is_id(name: &str) -> bool {
    name.rsplit('_').next().is_some_and(|end| end.eq_ignore_ascii_case("id"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::link::Link;

    /// The chart that `link` comes to, written as a link.
    fn drawn(link: &str, columns: &str, rows: &[&str]) -> Option<String> {
        let column = |text: &str| {
            let (name, type_name) = text.split_once(' ').unwrap();
            let kind = match type_name {
                "VARCHAR" => Kind::Text,
                "DATE" => Kind::Time,
                _ => Kind::Number,
            };
            Column { name: name.into(), type_name: type_name.into(), kind, comment: None }
        };
        let columns: Vec<_> = columns.split(", ").map(column).collect();
        let rows: Vec<Vec<_>> = rows.iter().map(|row| row.split(' ').map(|cell| Some(cell.into())).collect()).collect();
        let chart = Link::parse(link).chart?.plot(&columns, &rows)?.to_chart(&columns);
        Some(Link { chart: Some(chart), ..Link::default() }.to_string())
    }

    #[test]
    fn the_default_suits_the_columns() {
        for (columns, rows, expected) in [
            ("city VARCHAR, n BIGINT", ["a 1", "b 2"], "#chart=bar&x=city&y=n"),
            ("n BIGINT, city VARCHAR", ["1 a", "2 b"], "#chart=bar&x=city&y=n"),
            ("trip_id BIGINT, city VARCHAR, fare DOUBLE", ["1 a 2", "2 b 2"], "#chart=bar&x=city&y=fare"),
            ("day DATE, n BIGINT", ["1 1", "2 1"], "#chart=line&x=day&y=n"),
            ("hour BIGINT, n BIGINT", ["1 1", "2 1"], "#chart=line&x=hour&y=n"),
            ("day DATE, city VARCHAR, n BIGINT", ["1 a 1", "1 b 1"], "#chart=line&x=day&y=n&by=city"),
            ("delay BIGINT, miles BIGINT", ["1 1", "1 2"], "#chart=scatter&x=delay&y=miles"),
            ("fare DOUBLE, tip DOUBLE", ["1.5 1", "2.5 1"], "#chart=scatter&x=fare&y=tip"),
            ("id BIGINT, fare DOUBLE", ["1 1", "2 1"], "#chart=line&x=id&y=fare"),
        ] {
            assert_eq!(drawn("chart=auto", columns, &rows).as_deref(), Some(expected), "{columns}");
        }
    }

    #[test]
    fn a_link_is_followed_as_far_as_the_columns_allow() {
        let (columns, rows) = ("day DATE, city VARCHAR, n BIGINT, fare DOUBLE", ["1 a 1 1", "1 b 1 1"]);
        for link in ["#chart=bar&x=day&y=fare&y=n", "#chart=scatter&x=n&y=fare&by=city"] {
            assert_eq!(drawn(link, columns, &rows).as_deref(), Some(link));
        }
        let fallen_back = drawn("chart=bar&x=gone&y=city", columns, &rows);
        assert_eq!(fallen_back.as_deref(), Some("#chart=bar&x=day&y=n&by=city"));
    }

    #[test]
    fn a_chart_needs_numbers_and_something_to_set_them_against() {
        assert_eq!(drawn("chart=auto", "city VARCHAR, day DATE", &["a 1"]), None);
        assert_eq!(drawn("chart=auto", "n BIGINT", &["1"]), None);
    }
}
