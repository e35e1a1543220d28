//! An error, and the spot in the SQL text that it is about.

use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use datafusion::sql::sqlparser::tokenizer::Span;
use lakeglass_core::Error;

pub(crate) type Result<T> = std::result::Result<T, SqlError>;

#[derive(Debug)]
pub struct SqlError {
    pub error: Error,
    /// Line and column, from 1, of the spot's first character and of the one after its last.
    pub span: Option<[(u64, u64); 2]>,
}

impl SqlError {
    /// Points at `span`, unless it already points at something within.
    pub(crate) fn at(self, span: Span) -> Self {
        let Span { start, end } = span;
        let span = (start.line > 0).then_some([(start.line, start.column), (end.line, end.column)]);
        Self { span: self.span.or(span), ..self }
    }

    /// For an error in SQL that the user did not write.
    pub(crate) fn within(self, what: impl std::fmt::Display) -> Self {
        let is_said = self.error.message.starts_with("In the ");
        Self { error: if is_said { self.error } else { self.error.context(format_args!("In the {what}")) }, span: None }
    }
}

pub(crate) fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::invalid(message).into())
}

pub(crate) fn unsupported<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(not_supported(what).into())
}

pub(crate) fn not_supported(what: impl std::fmt::Display) -> Error {
    let what: String = what.to_string().chars().take(300).collect();
    Error::unsupported(format!("lakeglass does not support {what}"))
        .hint("Write the query another way, or run it in DuckDB, which reads the same lake.")
}

impl AsRef<Error> for SqlError {
    fn as_ref(&self) -> &Error {
        &self.error
    }
}

impl From<Error> for SqlError {
    fn from(error: Error) -> Self {
        Self { error, span: None }
    }
}

impl From<DataFusionError> for SqlError {
    fn from(error: DataFusionError) -> Self {
        let mut causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        if let Some(own) = causes.find_map(|cause| cause.downcast_ref::<Error>()) {
            return own.clone().into();
        }
        Self::from(match error.find_root() {
            DataFusionError::ResourcesExhausted(_) => out_of_memory(),
            DataFusionError::NotImplemented(_) | DataFusionError::Plan(_) | DataFusionError::SchemaError(..)
                if ["ubquery", "Exists", "OuterReference", "orrelated"]
                    .iter()
                    .any(|word| error.to_string().contains(word)) =>
            {
                correlated()
            }
            DataFusionError::Plan(message) if message.contains("does not satisfy order") => {
                not_supported("this ORDER BY over a UNION")
                    .hint("Leave out a key that is constant or repeated in one branch.")
            }
            DataFusionError::NotImplemented(what) => not_supported(format_args!("this query ({what})")),
            DataFusionError::ArrowError(error, _) => of_arrow(error),
            DataFusionError::Plan(message) | DataFusionError::Execution(message) => Error::invalid(message),
            other => not_supported(format_args!(
                "this query ({})",
                other.strip_backtrace().lines().next().unwrap_or_default()
            )),
        })
    }
}

pub(crate) fn correlated() -> Error {
    not_supported("this form of correlated subquery").hint("Write it as a join, or with a window function.")
}

pub(crate) fn out_of_memory() -> Error {
    Error::unsupported("The query needs more memory than it may use")
        .hint("Filter before you join, group or sort, select fewer columns, or add a LIMIT.")
}

/// In a query an Arrow error is about a value, and not a sign of a damaged file.
pub(crate) fn of_arrow(error: &ArrowError) -> Error {
    Error::invalid(error.to_string())
}

pub(crate) fn external(error: Error) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}
