//! A filter, in the form that statistics can be held against.

use std::cmp::Ordering;
use std::fmt;

use crate::{Column, Type, Value};

/// There is no NOT: whoever builds a predicate turns it into the opposite test.
#[derive(Clone, Debug, PartialEq)]
pub enum Predicate {
    /// With no parts, it holds for every row.
    And(Vec<Predicate>),
    Or(Vec<Predicate>),
    Condition(Condition),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    /// A column, then the struct fields that lead to the one that is tested.
    pub path: Vec<Column>,
    pub test: Test,
}

/// Values have the type of the column. NULL passes no test but `IsNull`.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Compare(Comparison, Value),
    In(Vec<Value>),
    IsNull,
    IsNotNull,
    /// The value's text begins with this.
    StartsWith(String),
    /// The value's text, [`lowered`], holds this.
    Contains(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// Letter by letter, as SQL's `lower` does, so that a part of a text has the same letters as it has in the whole.
pub fn lowered(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars().filter_map(|letter| letter.to_lowercase().next()).collect()
}

impl Comparison {
    pub(super) fn sign(self) -> &'static str {
        ["=", "<>", "<", "<=", ">", ">="][self as usize]
    }

    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::Ge => order.is_ge(),
        }
    }
}

impl Predicate {
    pub const ALWAYS: Self = Self::And(Vec::new());

    pub fn on(column: &Column, test: Test) -> Self {
        Self::Condition(Condition { path: vec![column.clone()], test })
    }

    pub fn conditions(&self) -> Vec<&Condition> {
        match self {
            Self::And(parts) | Self::Or(parts) => parts.iter().flat_map(Self::conditions).collect(),
            Self::Condition(condition) => vec![condition],
        }
    }

    /// Combines an answer for each condition: `all` and `none` are where AND and OR start.
    pub(crate) fn fold<T>(&self, all: &T, none: &T, answer: &mut dyn FnMut(&Condition) -> T) -> T
    where
        T: Clone + for<'a> std::ops::BitAndAssign<&'a T> + for<'a> std::ops::BitOrAssign<&'a T>,
    {
        let (parts, mut result) = match self {
            Self::Condition(condition) => return answer(condition),
            Self::And(parts) => (parts, all.clone()),
            Self::Or(parts) => (parts, none.clone()),
        };
        for part in parts {
            let part = part.fold(all, none, answer);
            if matches!(self, Self::And(_)) { result &= &part } else { result |= &part }
        }
        result
    }

    pub(crate) fn may_match(&self, may_match: &mut dyn FnMut(&Condition) -> bool) -> bool {
        self.fold(&true, &false, may_match)
    }
}

impl Condition {
    pub fn field(&self) -> &Column {
        &self.path[self.path.len() - 1]
    }

    /// Whether a writer's count of NULLs leaves room for one. DuckDB counts none for the types that it keeps no
    /// bounds of, and not every writer counts a field as NULL where its struct is.
    pub(crate) fn may_be_null(&self, nulls: Option<u64>, has_bounds: bool) -> bool {
        nulls != Some(0) || !has_bounds || self.path.len() > 1
    }

    /// The only values that can pass, if the test lists them.
    pub(crate) fn candidates(&self) -> Option<&[Value]> {
        match &self.test {
            Test::Compare(Comparison::Eq, value) => Some(std::slice::from_ref(value)),
            Test::In(values) => Some(values),
            _ => None,
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.path.iter().map(|field| field.name.as_str()).collect::<Vec<_>>().join(".");
        let text = |value: &Value| match &self.field().ty {
            ty if ty.is_number() || *ty == Type::Boolean => value.to_text(ty),
            ty => format!("'{}'", value.to_text(ty)),
        };
        match &self.test {
            Test::Compare(comparison, value) => {
                write!(f, "{name} {} {}", comparison.sign(), text(value))
            }
            Test::In(values) => write!(f, "{name} IN ({})", values.iter().map(text).collect::<Vec<_>>().join(", ")),
            Test::IsNull => write!(f, "{name} IS NULL"),
            Test::IsNotNull => write!(f, "{name} IS NOT NULL"),
            Test::StartsWith(prefix) => write!(f, "{name} starts with '{prefix}'"),
            Test::Contains(part) => write!(f, "{name} contains '{part}'"),
        }
    }
}
