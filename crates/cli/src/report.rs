//! How a failure is told: its cause, the spot in the SQL, and the way out.

use std::io::ErrorKind;
use std::process::ExitCode;
use std::sync::Mutex;

use lakeglass_core::Error;
use lakeglass_sql::SqlError;
use unicode_width::UnicodeWidthStr;

use crate::output::printable;

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

pub enum Failure {
    Error {
        error: Error,
        excerpt: Option<String>,
    },
    /// Whoever was reading has had enough, as `head` does.
    OutputClosed,
}

/// The Parquet decoder panics at some damage, which the core catches and names. So a panic is told only if it ends us.
pub fn catch_panics() {
    std::panic::set_hook(Box::new(|panic| drop(LAST_PANIC.lock().map(|mut last| *last = panic.to_string()))));
}

/// `1 row`, `2,500 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

impl Failure {
    pub fn panicked() -> Self {
        let cause = LAST_PANIC.lock().map(|last| last.clone()).unwrap_or_default();
        Error::unsupported(format!("lakeglass {cause}")).hint("This is a fault in lakeglass. Please report it.").into()
    }

    pub fn in_sql(failure: SqlError, sql: &str) -> Self {
        let excerpt = failure.span.and_then(|[(line, start), (end_line, end)]| {
            let letters: Vec<char> = sql.lines().nth(line as usize - 1)?.replace('\t', " ").chars().collect();
            let end = if end_line == line { end as usize - 1 } else { letters.len() }.min(letters.len());
            let start = (start as usize - 1).min(end);
            let [before, spot, after] = [
                start.saturating_sub(60)..start,
                start..end.min(start + 60),
                end.min(start + 60)..letters.len().min(start + 90),
            ]
            .map(|span| printable(&String::from_iter(&letters[span])));
            let margin = format!("{line} | {before}");
            Some(format!("{margin}{spot}{after}\n{}{}", " ".repeat(margin.width()), "^".repeat(spot.width().max(1))))
        });
        Self::Error { error: failure.error, excerpt }
    }

    pub fn report(self) -> ExitCode {
        let Self::Error { error, excerpt } = self else { return ExitCode::SUCCESS };
        let lines = |text: &str| text.lines().map(printable).collect::<Vec<_>>().join("\n");
        eprintln!("error: {}", lines(&error.message));
        excerpt.inspect(|excerpt| eprintln!("{excerpt}"));
        error.hint.inspect(|hint| eprintln!("hint: {}", lines(hint)));
        ExitCode::FAILURE
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error { error, excerpt: None }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        if error.kind() == ErrorKind::BrokenPipe {
            Self::OutputClosed
        } else {
            Error::invalid(error.to_string()).into()
        }
    }
}
