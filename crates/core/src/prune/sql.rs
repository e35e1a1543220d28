//! A predicate as SQL that keeps the very same rows.

use super::{Condition, Predicate, Test};
use crate::{Type, Value};

impl Predicate {
    pub fn to_sql(&self) -> String {
        let (parts, word, if_empty) = match self {
            Self::Condition(condition) => return condition.to_sql(),
            Self::And(parts) => (parts, " AND ", "true"),
            Self::Or(parts) => (parts, " OR ", "false"),
        };
        let parts: Vec<String> = parts.iter().map(|part| format!("({})", part.to_sql())).collect();
        if parts.is_empty() { if_empty.into() } else { parts.join(word) }
    }
}

impl Condition {
    fn to_sql(&self) -> String {
        let name = self.path.iter().map(|field| quoted(&field.name, '"')).collect::<Vec<_>>().join(".");
        let (ty, text) = (&self.field().ty, format!("CAST({name} AS VARCHAR)"));
        // A quoted constant takes the type of what it is compared with. JSON is compared as its text.
        let constant = |value: &Value| quoted(&value.to_text(ty), '\'');
        let operand = if *ty == Type::Json { &text } else { &name };
        match &self.test {
            Test::Compare(comparison, value) => format!("{operand} {} {}", comparison.sign(), constant(value)),
            Test::In(values) => {
                format!("{operand} IN ({})", values.iter().map(constant).collect::<Vec<_>>().join(", "))
            }
            Test::IsNull => format!("{name} IS NULL"),
            Test::IsNotNull => format!("{name} IS NOT NULL"),
            Test::StartsWith(prefix) => format!("starts_with({text}, {})", quoted(prefix, '\'')),
            Test::Contains(part) => format!("contains(lower({text}), {})", quoted(part, '\'')),
        }
    }
}

fn quoted(text: &str, mark: char) -> String {
    format!("{mark}{}{mark}", text.replace(mark, &format!("{mark}{mark}")))
}
