//! What the user does to a playground, and what came of it. Nothing that a link says leads here.

use std::pin::Pin;

use lakeglass_protocol::playground::Outcome;
use lakeglass_protocol::{Failure, FailureKind};
use leptos::prelude::*;
use wasm_bindgen::JsValue;

use super::{Entry, Opener, Route};
use crate::browser::job::Job;
use crate::browser::playground::{Change, Keeping, Kept, Playgrounds, ask, watch_keeping};
use crate::model::link::{Link, Origin};
use crate::model::words::counted;

/// It outlasts the workspace, which is drawn afresh after each commit.
#[derive(Clone, Copy)]
pub struct Playground {
    /// The link's playground, if its lake is one.
    pub name: Memo<Option<String>>,
    pub keeping: RwSignal<Keeping>,
    /// What is being done.
    pub activity: RwSignal<Option<&'static str>>,
    /// What was last committed, in words.
    pub summary: RwSignal<String>,
    pub failure: RwSignal<Option<Failure>>,
    /// The step that the guided example has reached, while it is shown.
    pub guide: RwSignal<Option<usize>>,
    route: Route,
    opener: Opener,
    job: Job,
}

type Work = Pin<Box<dyn Future<Output = Result<(), Failure>>>>;

impl Playground {
    pub fn new(route: Route, opener: Opener) -> Self {
        let origin = Memo::new(move |_| route.link.read().origin.clone());
        let playground = Self {
            name: Memo::new(move |_| if let Some(Origin::Playground(name)) = origin.get() { Some(name) } else { None }),
            keeping: RwSignal::new(Keeping { state: Kept::New, why: None }),
            activity: RwSignal::new(None),
            summary: RwSignal::default(),
            failure: RwSignal::new(None),
            guide: RwSignal::new(None),
            route,
            opener,
            job: Job::new(),
        };
        watch_keeping(move |keeping| match keeping.state {
            Kept::Freed => {
                playground.failure.set(None);
                opener.reopen();
            }
            _ => playground.keeping.set(keeping),
        });
        Effect::new(move || {
            origin.with(|_| ());
            playground.job.stop();
            playground.guide.set(None);
            playground.show(None);
        });
        playground
    }

    pub fn is_open(self) -> bool {
        self.name.read_untracked().is_some()
    }

    /// Goes to a new, empty playground, with `sql` in the editor.
    pub fn start(self, stem: &'static str, sql: Option<&'static str>) {
        let work = async move {
            let link = Link::to_lake(Origin::Playground(ask(|all| all.unused_name(stem)).await?));
            self.route.go(Link { sql: sql.map(str::to_owned), ..link }, Entry::Own);
            Ok(())
        };
        self.begin("Starting", Box::pin(work));
    }

    /// Goes to the same place in a copy of the open lake.
    pub fn copy(self) {
        let work = async move {
            let origin = Some(Origin::Playground(ask(Playgrounds::copy).await?));
            self.route.edit(|link| (link.origin, link.data) = (origin, None));
            Ok(())
        };
        self.begin("Copying the catalog", Box::pin(work));
    }

    /// Runs the user's SQL if it writes, at the version `at`. `show` has its result shown, unless a commit does.
    pub fn run(self, text: String, at: i64, show: Box<dyn FnOnce()>) {
        let work = async move {
            let change: Option<Change> = ask(|all| all.write(&text, at as f64)).await?;
            match change {
                Some(change) if change.lake.is_some() || change.failure.is_some() => {
                    self.take(change, Link { sql: Some(text), at: None, ..self.route.link.get_untracked() })
                }
                _ => {
                    show();
                    Ok(())
                }
            }
        };
        self.begin("Running", Box::pin(work));
    }

    pub fn import(self, files: JsValue) {
        let work = async move {
            let change: Change = ask(|all| all.import(&files)).await?;
            let table = change.outcomes.last().and_then(|outcome| outcome.table.as_deref());
            let link = Link { at: None, ..self.route.link.read_untracked().to_table(table) };
            self.take(change, link)
        };
        self.begin("Importing", Box::pin(work));
    }

    pub fn download(self) {
        self.begin("Packing the zip", Box::pin(ask(Playgrounds::download)));
    }

    pub fn discard(self, name: String) {
        let work = async move {
            ask::<()>(|all| all.discard(&name)).await?;
            self.route.go(Link::default(), Entry::Own);
            self.opener.reopen();
            Ok(())
        };
        self.begin("Discarding", Box::pin(work));
    }

    pub fn cancel(self) {
        wasm_bindgen_futures::spawn_local(async { _ = ask::<()>(Playgrounds::cancel).await });
    }

    /// Goes to `link` in the changed lake.
    fn take(self, change: Change, link: Link) -> Result<(), Failure> {
        let summaries: Vec<_> = change.outcomes.iter().map(in_words).collect();
        if let Some(lake) = change.lake {
            let cut_short = || format!("Stopped, with the lake at v{}.", lake.latest.version);
            self.summary.set(if summaries.is_empty() { cut_short() } else { summaries.join(" ") });
            self.opener.show_playground(Ok(lake));
            self.route.go(link, Entry::Own);
        }
        change.failure.map_or(Ok(()), Err)
    }

    /// One thing at a time: to drop a write's future would not stop the write.
    fn begin(self, activity: &'static str, work: Work) {
        if let Some(current) = self.activity.get_untracked() {
            let (message, hint) = (format!("{current} has not ended yet."), Some("Wait for it, or stop it.".into()));
            return self.failure.set(Some(Failure { kind: FailureKind::Other, message, hint, span: None }));
        }
        self.show(Some(activity));
        self.job.start(async move {
            match work.await {
                Err(Failure { kind: FailureKind::Cancelled, .. }) if self.summary.read_untracked().is_empty() => {
                    self.summary.set("Stopped. Nothing was changed.".into());
                }
                Err(Failure { kind: FailureKind::Cancelled, .. }) | Ok(()) => {}
                Err(failure) => self.failure.set(Some(failure)),
            }
            self.activity.set(None);
        });
    }

    fn show(self, activity: Option<&'static str>) {
        self.activity.set(activity);
        self.summary.set(String::new());
        self.failure.set(None);
    }
}

fn in_words(Outcome { commits, rows, table, notes }: &Outcome) -> String {
    let committed = match commits[..] {
        [] => return "No snapshot was made.".into(),
        [only] => format!("Committed v{only}"),
        [first, .., last] => format!("Committed v{first} to v{last}"),
    };
    let sentence = match table {
        Some(table) => format!("{committed}: created {table} with {}.", counted(*rows, "row")),
        None if *rows > 0 => format!("{committed}: {} changed.", counted(*rows, "row")),
        None => format!("{committed}."),
    };
    notes.iter().fold(sentence, |text, note| format!("{text} {note}"))
}
