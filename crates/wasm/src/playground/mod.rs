//! Writes to a playground, with the command line's commit code.
//!
//! The page holds the playground's files and stores them. Each write starts from the files that it is given, and hands
//! them back at every commit, so this worker may be ended at any moment.

mod copy;
mod folder;
mod import;
mod origin;

use std::sync::Arc;

use js_sys::{Function, Map};
use lakeglass_core::write::{Note, Platform, Writer, new_catalog};
use lakeglass_core::{At, Error, Result};
use lakeglass_protocol::Failure;
use lakeglass_protocol::playground::{Action, Outcome};
use lakeglass_sql::{Access, Rows, Session};
use wasm_bindgen::JsValue;

use self::folder::{CATALOG, DATA, Folder};
use self::origin::MemoryCatalog;
use crate::opening::{OpenLake, Origin};
use crate::query::{self, Query, Written};
use crate::replies::failure;
use crate::{State, checked, reply};

impl State {
    pub async fn play(&self, action: Action, source: &Origin, on_commit: Function) -> Result<JsValue, Failure> {
        match action {
            Action::Create => create().await.map(Into::into).map_err(failure),
            Action::Copy => self.open_lake()?.copy().await.map(Into::into).map_err(failure),
            Action::Inspect { text } => checked(&query::would_write(&text)),
            Action::Write { text, at } => {
                let (outcome, result) = begin(source, on_commit).await?.write(&text, at).await.map_err(failure)?;
                let lake = reopen(source).await?;
                let at = lake.lake.catalog().snapshot(At::Latest).await.map_err(failure)?.version;
                lake.query.keep(Written { text, at, result });
                self.lake.replace(Some(lake.into()));
                checked(&outcome)
            }
            Action::Import { path, name } => {
                let outcome = begin(source, on_commit).await?.import(&path, name).await;
                self.lake.replace(Some(reopen(source).await?.into()));
                reply(outcome)
            }
        }
    }
}

async fn begin(source: &Origin, on_commit: Function) -> Result<OpenLake, Failure> {
    origin::report_commits_to(on_commit);
    reopen(source).await
}

async fn reopen(source: &Origin) -> Result<OpenLake, Failure> {
    OpenLake::open(CATALOG, None, source, &drop).await.map_err(failure)
}

async fn create() -> Result<Map> {
    let catalog = new_catalog(&Folder, DATA, &Note::default()).await?.to_bytes()?;
    Ok(Map::new().set(&CATALOG.into(), &folder::blob(None, &catalog)?.into()))
}

impl OpenLake {
    async fn writer(&self, catalog: &[u8], storage: lakeglass_store::Transport) -> Result<Writer> {
        let (origin, storage) = (Arc::new(MemoryCatalog::new(catalog)?), Arc::new(storage));
        let platform = Platform { origin, storage, host: Arc::new(Folder), sorting: lakeglass_sql::sorter };
        Writer::open(platform, self.source.clone()).await
    }

    /// What a script committed before any error, and its last statement's rows or that error.
    async fn write(&self, text: &str, at: i64) -> Result<(Outcome, query::Started)> {
        let (lake, transport) = self.metered();
        let writer = self.writer(&self.catalog.to_whole().await?, transport.clone()).await?;
        if writer.snapshot().version != at {
            return Err(Error::invalid(format!("The page shows version {at}, and the past cannot be changed"))
                .hint("Go to the latest snapshot. There, a statement reads old rows with AT (VERSION => n)."));
        }
        let session = Session::with_access(Access::Write(writer.into()), query::options(), None, Note::default());
        let (mut outcome, mut pending) = (Outcome::default(), 0);
        let tally = |rows: &Rows, is_in_transaction: bool| {
            pending += rows.changed.unwrap_or(0);
            outcome.rows += if rows.commits.is_empty() { 0 } else { pending };
            pending = if is_in_transaction { pending } else { 0 };
            outcome.commits.extend(&rows.commits);
        };
        let result = Query::start(session, lake, transport, text, tally).await;
        Ok((outcome, result))
    }
}
