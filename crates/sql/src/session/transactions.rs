//! BEGIN, COMMIT and ROLLBACK. Without them, each statement that writes is a transaction of its own.

use lakeglass_core::write::{Age, Expiring, Merging, Note, Writer};
use lakeglass_core::{Column, Error, Value};

use super::{Access, Rows, State};
use crate::changes::procedures::{Procedure, Tables};
use crate::error::{Result, invalid};

pub(super) struct Transaction {
    began: i64,
    may_write: bool,
    /// The one lake that it writes to.
    lake: Option<usize>,
    pub has_failed: bool,
}

impl Transaction {
    /// What `now()` gives, if statements may still run.
    pub fn moment(&self) -> Result<i64> {
        let failed = Error::invalid("A statement in this transaction failed, so its changes were undone")
            .hint("ROLLBACK, and begin again.");
        if self.has_failed { Err(failed.into()) } else { Ok(self.began) }
    }
}

impl State {
    pub(super) async fn begin(&mut self, may_write: bool) -> Result<()> {
        if self.transaction.is_some() {
            return invalid("A transaction has begun already");
        }
        self.transaction =
            Some(Transaction { began: self.scope().await?.now, may_write, lake: None, has_failed: false });
        Ok(())
    }

    pub(super) async fn commit(&mut self) -> Result<Vec<i64>> {
        let note = self.take_note();
        let outcome = match &self.transaction {
            Some(Transaction { has_failed: true, .. }) => {
                invalid("Nothing was committed, because a statement in the transaction failed")
            }
            Some(Transaction { lake: Some(lake), .. }) => Ok(self.lakes[*lake].writer()?.commit(&note).await),
            _ => Ok(Ok(None)),
        };
        self.end_transaction().await?;
        Ok(outcome??.into_iter().collect())
    }

    pub(super) async fn end_transaction(&mut self) -> Result<()> {
        if self.transaction.is_none() {
            return invalid("No transaction has begun");
        }
        self.rollback().await;
        Ok(())
    }

    pub(super) async fn rollback(&mut self) -> bool {
        (self.transaction, self.next_note) = (None, None);
        let mut had_changes = false;
        for lake in &mut self.lakes {
            if let Access::Write(writer) = &mut lake.access {
                had_changes |= writer.has_changes();
                writer.rollback().await;
            }
        }
        had_changes
    }

    fn take_note(&mut self) -> Note {
        self.next_note.take().unwrap_or_else(|| self.note.clone())
    }

    /// Gives what the change gives, and the snapshot if it made one.
    pub(super) async fn write<T>(
        &mut self,
        lake: usize,
        mut change: impl AsyncFnMut(&mut Writer) -> Result<T>,
    ) -> Result<(T, Vec<i64>)> {
        let Some(transaction) = &mut self.transaction else {
            let note = self.next_note.as_ref().unwrap_or(&self.note);
            let (outcome, version) = self.lakes[lake].writer()?.transact(note, change).await?;
            self.next_note.take_if(|_| version.is_some());
            return Ok((outcome, version.into_iter().collect()));
        };
        // Until it is seen to succeed, since it may be abandoned halfway.
        transaction.has_failed = true;
        if !transaction.may_write {
            return invalid("The transaction is READ ONLY");
        }
        if *transaction.lake.get_or_insert(lake) != lake {
            return invalid("A transaction can write to one lake only");
        }
        let outcome = change(self.lakes[lake].writer()?).await?;
        transaction.has_failed = false;
        Ok((outcome, Vec::new()))
    }

    /// Gives the procedure's rows, if it has any, and the snapshot if it made one.
    pub(super) async fn call(
        &mut self,
        lake: usize,
        procedure: &Procedure,
    ) -> Result<(Option<(Vec<Column>, Vec<Vec<Value>>)>, Vec<i64>)> {
        if let Procedure::SetNote(note) = procedure {
            self.lakes[lake].writer()?;
            self.next_note = Some(note.clone());
            return Ok((None, Vec::new()));
        }
        if self.transaction.is_some() && procedure.is_irrevocable() {
            return Err(Error::invalid("Expiry and clean-up cannot be rolled back")
                .hint("Run them outside BEGIN and COMMIT.")
                .into());
        }
        self.write(lake, async |writer| procedure.run(writer).await).await
    }

    /// All the upkeep, in DuckDB's order.
    pub(super) async fn checkpoint(&mut self, lake: Option<&str>) -> Result<Rows> {
        let Some(lake) = lake.map_or(Some(self.current), |name| self.position(name)) else {
            return invalid(format!("No lake named {} is attached", lake.unwrap_or_default()));
        };
        if self.transaction.is_some() {
            return invalid("CHECKPOINT makes several commits, so it cannot be in a transaction");
        }
        let mut rows = Rows::none();
        for procedure in [
            Procedure::Flush(Tables::default()),
            Procedure::Expire { expiring: Expiring::Default, is_dry_run: false },
            Procedure::Merge(Tables::default(), Merging::default()),
            Procedure::Rewrite(Tables::default(), None),
            Procedure::CleanUp { age: Age::Default, is_dry_run: false, takes_orphans: false },
            Procedure::CleanUp { age: Age::Default, is_dry_run: false, takes_orphans: true },
        ] {
            let (result, commits) = self.call(lake, &procedure).await?;
            rows.commits.extend(commits);
            if let (Procedure::CleanUp { .. }, Some((_, paths))) = (procedure, result) {
                rows.files_deleted += paths.len() as u64;
            }
        }
        Ok(rows)
    }
}
