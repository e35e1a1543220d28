//! A lake that is open for writing, and the transaction that it is always in.

use std::collections::HashSet;
use std::sync::Arc;

use super::creation::FORMAT_VERSION;
use super::files::{Sorting, Staging};
use super::host::Host;
use super::record::{Edit, Head, Recorder, insert};
use super::{conflicts, files, folder};
use crate::catalog::sqlite::Sqlite;
use crate::catalog::{Catalog, Origin, Table, Writable, cells};
use crate::{At, Error, ErrorKind, Lake, Result, Snapshot, Source, Storage, location};

const TRIES: usize = 3;

/// Everything outside the core that a writer uses.
#[derive(Clone)]
pub struct Platform {
    pub origin: Arc<dyn Origin>,
    pub storage: Arc<dyn Storage>,
    pub host: Arc<dyn Host>,
    pub sorting: Sorting,
}

/// What a commit says of itself.
#[derive(Clone, Debug, Default)]
pub struct Note {
    pub author: Option<String>,
    pub message: Option<String>,
    pub extra_info: Option<String>,
}

impl Note {
    pub(super) async fn record(&self, database: &dyn Writable, version: i64, changes: &str) -> Result<()> {
        let row = cells![version, changes, self.author.as_ref(), self.message.as_ref(), self.extra_info.as_ref()];
        let columns = "snapshot_id, changes_made, author, commit_message, commit_extra_info";
        insert(database, "snapshot_changes", columns, &[row]).await
    }
}

/// After any error in a change, the one thing left to do is [`Writer::rollback`].
pub struct Writer {
    pub(super) platform: Platform,
    pub(super) source: Source,
    /// Takes the place of the lake's `data_inlining_row_limit`, but not of a schema's or a table's.
    pub inlined_rows: Option<usize>,
    /// The last snapshot that this writer committed.
    pub last_commit: Option<i64>,
    base: Base,
    work: Option<Work>,
    /// The tables whose rows this transaction has depended on.
    reads: HashSet<i64>,
    staging: Option<Arc<Staging>>,
    is_locked: bool,
}

/// The lake as the transaction found it.
struct Base {
    draft: Arc<Sqlite>,
    lake: Lake,
    snapshot: Snapshot,
    head: Head,
    /// The origin's, if the draft is known to be a true copy of that revision.
    revision: Option<i64>,
}

/// What the transaction has done.
struct Work {
    edits: Vec<Edit>,
    recorder: Recorder,
    lake: Lake,
    is_whole: bool,
}

impl Base {
    async fn load(platform: &Platform, source: &Source) -> Result<Self> {
        let revision = Some(platform.origin.revision().await?);
        let draft = Arc::new(platform.origin.copy().await?);
        let catalog = Catalog::open(draft.clone()).await?;
        check_format(&catalog)?;
        let (snapshot, head) = (catalog.snapshot(At::Latest).await?, Head::read(draft.as_ref()).await?);
        Ok(Self { lake: Lake::new(platform.storage.clone(), source, catalog), draft, snapshot, head, revision })
    }

    /// Records a transaction that began here, with its snapshot, after whatever a database has by now.
    async fn replay(&self, database: Arc<dyn Writable>, edits: &[Edit], note: &Note, now: i64) -> Result<Option<Head>> {
        let mut recorder = Recorder::for_commit(database, self.head, self.lake.catalog(), now).await?;
        for edit in edits {
            recorder.apply(edit).await?;
        }
        recorder.finish(note).await
    }
}

fn check_format(catalog: &Catalog) -> Result<()> {
    let version = catalog.format_version();
    if version != FORMAT_VERSION {
        let way_out = match version.starts_with("0.") {
            true => "To upgrade it, attach it once in DuckDB 1.5 with (AUTOMATIC_MIGRATION true).",
            false => "Write to it with DuckDB, or have DuckDB create the lake with DUCKLAKE_VERSION '1.0'.",
        };
        let cause = format!("it is in DuckLake format {version}, and lakeglass writes only {FORMAT_VERSION}");
        return Err(Error::unsupported(cause).hint(way_out));
    }
    match catalog.option("encrypted", None) {
        Some("true") => Err(Error::unsupported("it is encrypted").hint("Write to it with DuckDB.")),
        _ => Ok(()),
    }
}

/// Whether a commit that reported a failure was made all the same, if that can be told.
async fn has_landed(origin: &dyn Origin, made: Option<Head>) -> Option<bool> {
    if made?.is_in(origin).await.ok()? {
        return Some(true);
    }
    // A log may hold a commit that does not show, and that would be recovered, until something else is written.
    origin.outwait_others().await.ok()?;
    made?.is_in(origin).await.ok()
}

/// For a failure of `COMMIT` itself, whose last steps come after the change has taken effect.
fn in_doubt(error: Error) -> Error {
    if error.kind == ErrorKind::Locked {
        return error;
    }
    let hint = format!(
        "{} The change may have been made: look before you repeat it.",
        error.hint.as_deref().unwrap_or_default()
    );
    error.hint(hint.trim_start())
}

impl Writer {
    pub async fn open(platform: Platform, source: Source) -> Result<Self> {
        let base = Base::load(&platform, &source).await;
        let base = base.map_err(|error| error.context(location::display(&source.catalog)))?;
        Ok(Self {
            platform,
            source,
            inlined_rows: None,
            last_commit: None,
            base,
            work: None,
            reads: HashSet::new(),
            staging: None,
            is_locked: false,
        })
    }

    /// The lake with this transaction's changes, which are at [`Self::snapshot`].
    pub fn lake(&self) -> &Lake {
        self.work.as_ref().map_or(&self.base.lake, |work| &work.lake)
    }

    pub fn catalog(&self) -> &Catalog {
        self.lake().catalog()
    }

    /// The latest snapshot, or once anything has changed, the one in the making.
    pub fn snapshot(&self) -> Snapshot {
        self.work
            .as_ref()
            .map_or_else(|| self.base.snapshot.clone(), |work| work.recorder.snapshot(&self.base.snapshot))
    }

    /// The version that this transaction will commit, unless another commits first.
    pub fn next_version(&self) -> i64 {
        self.base.head.version + 1
    }

    /// The table with this id, as it is now.
    pub fn table(&self, id: i64) -> Result<Table> {
        let snapshot = self.snapshot();
        let entry = self.catalog().entry(id, snapshot.version);
        self.catalog().table(&entry.ok_or_else(|| Error::invalid("The table has been dropped"))?, &snapshot)
    }

    /// Ends any transaction, and begins one that sees everything committed so far.
    pub async fn begin(&mut self) -> Result<()> {
        self.rollback().await;
        self.catch_up().await
    }

    /// Makes some changes in a transaction of their own. If that meets a conflict they are made again, from the
    /// lake as it then is, and the last time with every other writer kept waiting.
    pub async fn transact<T, E: From<Error> + AsRef<Error>>(
        &mut self,
        note: &Note,
        mut change: impl AsyncFnMut(&mut Self) -> Result<T, E>,
    ) -> Result<(T, Option<i64>), E> {
        let mut tries_left = TRIES;
        loop {
            tries_left -= 1;
            let attempt = async {
                self.rollback().await;
                if tries_left == 0 {
                    self.lock().await?;
                }
                self.catch_up().await?;
                Ok::<_, E>((change(self).await?, self.commit(note).await?))
            };
            let outcome = attempt.await;
            self.rollback().await;
            match outcome {
                Err(error) if error.as_ref().kind == ErrorKind::Conflict && tries_left > 0 => {}
                outcome => return outcome,
            }
        }
    }

    /// Whether the transaction has anything to lose.
    pub fn has_changes(&self) -> bool {
        self.work.is_some()
    }

    async fn catch_up(&mut self) -> Result<()> {
        if self.base.revision != Some(self.platform.origin.revision().await?) {
            self.base = Base::load(&self.platform, &self.source).await?;
        }
        Ok(())
    }

    async fn lock(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.is_locked, true) {
            self.platform.origin.lock().await?;
        }
        Ok(())
    }

    /// Says that what this transaction writes may depend on a table's rows.
    pub fn depend_on(&mut self, table_id: i64) {
        self.reads.insert(table_id);
    }

    pub(super) async fn record(&mut self, edit: Edit) -> Result<()> {
        let Base { draft, lake, head, .. } = &self.base;
        let work = match &mut self.work {
            Some(work) => work,
            none => {
                draft.execute("BEGIN").await?;
                let recorder = Recorder::for_draft(draft.clone(), *head, lake.catalog(), self.platform.host.now());
                none.insert(Work { edits: Vec::new(), recorder, lake: lake.clone(), is_whole: true })
            }
        };
        conflicts::check_company(&work.edits, &edit)?;
        let was_whole = std::mem::replace(&mut work.is_whole, false);
        work.recorder.apply(&edit).await?;
        if edit.outdates(work.lake.catalog()) {
            work.lake = Lake::new(self.platform.storage.clone(), &self.source, Catalog::open(draft.clone()).await?);
        }
        work.edits.push(edit);
        work.is_whole = was_whole;
        Ok(())
    }

    /// Where this transaction's files wait for the commit.
    pub(super) async fn staging(&mut self) -> Result<Arc<Staging>> {
        if let Some(staging) = &self.staging {
            return Ok(staging.clone());
        }
        let staging = Staging::new(self.platform.host.clone(), folder::find(self).await?.url, self.catalog()).await?;
        Ok(self.staging.insert(Arc::new(staging)).clone())
    }

    /// Gives the new snapshot's version, if anything has changed. The transaction is over either way.
    pub async fn commit(&mut self, note: &Note) -> Result<Option<i64>> {
        let outcome = self.land(note).await;
        self.last_commit = outcome.as_ref().ok().copied().flatten().or(self.last_commit);
        self.rollback().await;
        outcome
    }

    /// Nothing here can fail in a way that matters: the database undoes what is open, and clean-up finds any file.
    pub async fn rollback(&mut self) {
        if std::mem::take(&mut self.is_locked) {
            self.platform.origin.execute("ROLLBACK").await.ok();
        }
        if self.work.take().is_some() && self.base.draft.execute("ROLLBACK").await.is_err() {
            self.base.revision = None;
        }
        if let Some(staging) = self.staging.take() {
            staging.discard().await;
        }
        self.reads.clear();
    }

    async fn land(&mut self, note: &Note) -> Result<Option<i64>> {
        let Some(work) = &self.work else { return Ok(None) };
        if !work.is_whole {
            return Err(Error::invalid("A change in this transaction failed, so none of it was committed"));
        }
        let needs_message = self.catalog().option("require_commit_message", None) == Some("true");
        if needs_message && work.recorder.has_changes() && note.message.is_none() {
            return Err(Error::invalid("This lake requires a message with each commit")
                .hint("Pass --message, or CALL ducklake_set_commit_message between BEGIN and COMMIT."));
        }
        if let Some(staging) = &self.staging {
            staging.sync().await?;
        }
        self.lock().await?;
        let (Some(work), Platform { origin, host, .. }) = (&mut self.work, &self.platform) else { return Ok(None) };
        let is_first = self.base.revision == Some(origin.revision().await?);
        if !is_first {
            let (base, head) = (self.base.head, Head::read(origin.as_ref()).await?);
            conflicts::check(origin.as_ref(), base, head, &work.edits, &self.reads).await?;
            if let Some(staging) = self.staging.as_ref().filter(|_| head.version != base.version) {
                files::redate_deletes(staging, &mut work.edits, base.version + 1, head.version + 1).await?;
            }
        }
        conflicts::check_added_files(host.as_ref(), &work.edits).await?;
        let now = host.now();
        let made = self.base.replay(origin.clone(), &work.edits, note, now).await?;
        if let Some(staging) = &self.staging {
            staging.publish().await?;
        }
        // From here the files may be in use, unless the catalog is seen to lack the commit.
        let staging = self.staging.take();
        if let Err(error) = origin.execute("COMMIT").await {
            self.base.revision = None;
            origin.execute("ROLLBACK").await.ok();
            if error.kind == ErrorKind::Locked
                || !has_landed(origin.as_ref(), made).await.ok_or_else(|| in_doubt(error.clone()))?
            {
                self.staging = staging;
                return Err(error);
            }
        }
        self.is_locked = false;

        // The draft follows suit, so that the next transaction need not copy the catalog again.
        let draft = self.base.draft.clone();
        let has_followed = is_first
            && draft.execute("ROLLBACK").await.is_ok()
            && self.base.replay(draft, &work.edits, note, now).await.is_ok();
        match (has_followed, self.work.take()) {
            (true, Some(work)) => {
                self.base.lake = work.lake;
                if let Some(head) = made {
                    (self.base.snapshot, self.base.head) = (head.snapshot_after(&self.base.snapshot), head);
                }
            }
            (_, work) => (self.base.revision, self.work) = (None, work),
        }
        Ok(made.map(|head| head.version))
    }

    fn check_idle(&self) -> Result<()> {
        let busy = || Error::invalid("Expiry and clean-up cannot be undone, so they cannot follow other changes");
        self.work.as_ref().map_or(Ok(()), |_| Err(busy().hint("COMMIT first.")))
    }

    pub(super) async fn outwait_others(&mut self) -> Result<()> {
        self.check_idle()?;
        self.rollback().await;
        self.platform.origin.outwait_others().await
    }

    /// Changes the real catalog with no snapshot, while other writers wait. The transaction must have no changes.
    pub(super) async fn directly<T>(
        &mut self,
        change: impl AsyncFnOnce(&Catalog, &dyn Writable) -> Result<T>,
    ) -> Result<T> {
        self.check_idle()?;
        let attempt = async {
            self.lock().await?;
            self.base.revision = None;
            let origin = &self.platform.origin;
            let catalog = Catalog::open(origin.clone()).await?;
            check_format(&catalog)?;
            let changed = change(&catalog, origin.as_ref()).await?;
            origin.execute("COMMIT").await.map_err(in_doubt)?;
            self.is_locked = false;
            Ok(changed)
        };
        let outcome: Result<T> = attempt.await;
        let begun = self.begin().await;
        outcome.and_then(|changed| begun.map(|()| changed))
    }
}
