//! One error type for the page and the command line, so that both say the same.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A cause and, where there is one, the way out.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The caller asked for something that does not exist, or does not parse.
    Invalid,
    /// A file is not there.
    NotFound,
    /// A data file is in none of the places where it could be.
    DataNotFound,
    /// The catalog that is open, or a piece of it, is no longer where it came from.
    CatalogGone,
    /// No answer came, or the browser kept it from us.
    Unreachable,
    /// A catalog, a file or a reply is not what it claims to be.
    Damaged,
    /// Valid, but beyond what lakeglass reads.
    Unsupported,
    /// The file's compression is not in this build.
    MissingCodec,
    /// The host would send a large file whole.
    LargeDownload,
    /// A disk is full or failing, or a file may not be written.
    Storage,
    /// Another program has kept the catalog to itself for too long.
    Locked,
    /// Another writer's commit came first, and this one depends on what it changed.
    Conflict,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn damaged(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Damaged, message)
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Says what was being done when this happened.
    pub fn context(self, context: impl fmt::Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl AsRef<Self> for Error {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl From<arrow_schema::ArrowError> for Error {
    fn from(error: arrow_schema::ArrowError) -> Self {
        Self::damaged(error.to_string())
    }
}

impl From<parquet::errors::ParquetError> for Error {
    fn from(error: parquet::errors::ParquetError) -> Self {
        Self::damaged(error.to_string())
    }
}

impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        let (kind, source) = match error {
            object_store::Error::NotFound { source, .. } => (ErrorKind::NotFound, source),
            object_store::Error::Generic { source, .. } => (ErrorKind::Unreachable, source),
            other => (ErrorKind::Unreachable, other.into()),
        };
        source.downcast().map_or_else(|source| Self::new(kind, source.to_string()), |own| *own)
    }
}
