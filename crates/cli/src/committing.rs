//! What the commands that commit have in common, and `lakeglass restore`.

use std::io::Write;

use clap::Args;
use lakeglass_core::catalog::Name;
use lakeglass_core::write::{Note, Writer};
use lakeglass_core::{At, Error};

use crate::opening::LakeArguments;
use crate::report::Failure;

#[derive(Args)]
pub struct Committing {
    /// Who made the commit
    #[arg(long)]
    author: Option<String>,
    /// Why
    #[arg(long, short)]
    message: Option<String>,
    /// Anything else that the commit should keep
    #[arg(long, value_name = "TEXT")]
    extra_info: Option<String>,
}

impl Committing {
    pub fn note(&self) -> Note {
        Note { author: self.author.clone(), message: self.message.clone(), extra_info: self.extra_info.clone() }
    }
}

/// Abandons some work at Ctrl+C, so that the caller can remove the files that it had begun.
pub async fn interruptible<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    tokio::select! {
        biased;
        Ok(()) = tokio::signal::ctrl_c() => Err(Error::invalid("Interrupted").into()),
        outcome = work => outcome,
    }
}

/// Makes one commit. Gives what the change gives, and the snapshot if it changed anything.
pub async fn commit<T>(
    writer: &mut Writer,
    note: &Note,
    change: impl AsyncFnMut(&mut Writer) -> Result<T, Error>,
) -> Result<(T, Option<i64>), Failure> {
    let outcome = interruptible(async { Ok(writer.transact(note, change).await?) }).await;
    writer.rollback().await;
    outcome
}

pub async fn restore(lake: &LakeArguments, table: &str, at: At, committing: &Committing) -> Result<(), Failure> {
    let (name, mut writer) = (Name::parse(table)?, lake.writer(&lake.data.transport()).await?);
    let then = writer.catalog().snapshot(at).await?;
    let (mut note, version) = (committing.note(), then.version);
    note.message.get_or_insert_with(|| format!("Restore {table} to snapshot {version}"));
    let restore = async |writer: &mut Writer| {
        writer.restore(&name, &writer.catalog().snapshot(At::Version(version)).await?).await
    };
    Ok(match commit(&mut writer, &note, restore).await? {
        ((), Some(new)) => {
            writeln!(std::io::stdout(), "Committed snapshot {new}, in which {table} is as it was in snapshot {version}")
        }
        ((), None) => writeln!(std::io::stdout(), "Nothing to commit: {table} is as it was in snapshot {version}"),
    }?)
}
