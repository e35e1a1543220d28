pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    Damaged(&'static str),
    /// Valid, but not read here. Holds the thing's name, such as "the type ENUM".
    Unsupported(String),
    /// The values would take more than this many bytes, which is out of all proportion to the file.
    TooLarge(u64),
    /// The log stops amid a commit or a checkpoint: DuckDB is at work on it, or was stopped.
    UnfinishedLog,
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Damaged(how) => write!(f, "the file is damaged: {how}"),
            Self::Unsupported(what) => write!(f, "{what} is not supported"),
            Self::TooLarge(bytes) => write!(f, "the values would take over {bytes} bytes"),
            Self::UnfinishedLog => f.write_str("the log stops amid a commit"),
        }
    }
}

impl std::error::Error for Error {}

pub(crate) const SHORT: Error = Error::Damaged("some data ends too soon");
pub(crate) const MALFORMED: Error = Error::Damaged("some data is malformed");

pub(crate) fn unsupported<T>(kind: &str, name: &dyn std::fmt::Display) -> Result<T> {
    Err(Error::Unsupported(format!("{kind} {name}")))
}

pub(crate) fn ensure(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(MALFORMED) }
}
