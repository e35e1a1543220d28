//! Where in an open lake the page is: the snapshot, its tables, and what to show of them.

use std::sync::Arc;

use lakeglass_protocol::{Failure, Lake, Request, Snapshot, Table};
use leptos::prelude::*;

use super::{Entry, Route};
use crate::browser::job::Job;
use crate::browser::{sleep, worker};
use crate::model::subject::{Moment, Subject};

/// While a key is held or the slider dragged, only a pause this long asks the worker.
const SCRUB_PAUSE_MS: i32 = 40;

#[derive(Clone, Copy)]
pub struct Explorer {
    pub lake: StoredValue<Lake>,
    pub moment: RwSignal<Option<Moment>>,
    pub subject: Memo<Subject>,
    /// The link's table, once the tables are listed.
    pub table: Memo<Option<Table>>,
    /// The timeline's selection, which runs ahead of `moment` during a move.
    pub position: Memo<Option<u64>>,
    /// Makes everything that follows from the link load again.
    pub retry: Trigger,
    route: Route,
    heading: RwSignal<Option<u64>>,
    failure: RwSignal<Option<Failure>>,
    /// The name and key of the last table shown, remembered through snapshots that lack it.
    followed: StoredValue<Option<(String, i64)>>,
    job: Job,
}

#[derive(Clone)]
pub enum Destination {
    Position(u64),
    /// A link's `at`.
    At(Option<String>),
}

impl Explorer {
    pub fn new(route: Route, lake: Lake) -> Self {
        let moment = RwSignal::new(None::<Moment>);
        let failure = RwSignal::new(None);
        let heading = RwSignal::new(None);
        // Until the moment catches up with the link, both keep their last value.
        let subject =
            Memo::new(move |last: Option<&Subject>| match (failure.get(), &*moment.read(), &*route.link.read()) {
                (Some(failure), ..) => Subject::Failed(failure),
                (None, Some(moment), link) if moment.at == link.at => Subject::of(link, moment),
                _ => last.cloned().unwrap_or(Subject::Pending),
            });
        let table = Memo::new(move |last: Option<&Option<Table>>| match (&*moment.read(), &*route.link.read()) {
            (Some(moment), link) if moment.at != link.at => last.cloned().flatten(),
            (moment, link) => Some(moment.as_ref()?.table(link.table.as_deref())?.1.clone()),
        });
        let retry = Trigger::new();
        let explorer = Self {
            lake: StoredValue::new(lake),
            moment,
            subject: super::sorting::sorted(subject, route, retry),
            table,
            position: Memo::new(move |_| {
                heading.get().or(moment.read().as_ref().map(|moment| moment.snapshot.position))
            }),
            retry,
            route,
            heading,
            failure,
            followed: StoredValue::new(None),
            job: Job::new(),
        };
        let at = Memo::new(move |_| route.link.read().at.clone());
        Effect::new(move || {
            explorer.retry.track();
            explorer.catch_up(at.get());
        });
        explorer
    }

    pub fn last_position(self) -> u64 {
        self.lake.read_value().latest.position
    }

    /// Whether the tables have been listed at least once.
    pub fn is_listed(self) -> bool {
        self.moment.read().as_ref().is_some_and(|moment| moment.schemas.is_some())
    }

    /// Moves by `steps` snapshots, forwards in time if positive.
    pub fn step(self, steps: i64) {
        let from = self.position.get_untracked();
        let to = from.unwrap_or(u64::MAX).saturating_add_signed(steps).min(self.last_position());
        if from != Some(to) {
            self.travel(Destination::Position(to), Entry::Step);
        }
    }

    /// Changes the link's snapshot, and its table too if that goes by another name there.
    pub fn travel(self, destination: Destination, entry: Entry) {
        let scrubbing = self.heading.get_untracked().is_some();
        if let Destination::Position(position) = destination {
            self.heading.set(Some(position));
        }
        if let Some(table) = &*self.table.read_untracked() {
            self.followed.set_value(Some((table.id.clone(), table.key)));
        }
        self.job.start(async move {
            if scrubbing {
                sleep(SCRUB_PAUSE_MS).await;
            }
            let arrival = async { listed(self.locate(&destination).await?).await }.await;
            let mut link = self.route.link.get_untracked();
            match (arrival, destination) {
                (Ok(moment), _) => {
                    link.at.clone_from(&moment.at);
                    link.table = self.name_at(&moment, link.table);
                    self.arrive(Ok(moment));
                }
                // The link takes even a bad `at`, so that the failure has a page to go Back from.
                (Err(_), Destination::At(at)) => link.at = at,
                (Err(failure), _) => self.arrive(Err(failure)),
            }
            self.heading.set(None);
            self.route.go(link, entry);
        });
    }

    /// Loads the moment that the link names, unless [`Self::travel`] already has.
    fn catch_up(self, at: Option<String>) {
        self.heading.set(None);
        if self.moment.read_untracked().as_ref().is_some_and(|moment| moment.at == at && moment.schemas.is_some()) {
            return self.job.stop();
        }
        self.job.start(async move {
            let arrival = async {
                let moment = self.locate(&Destination::At(at)).await?;
                if self.moment.read_untracked().is_none() {
                    self.arrive(Ok(moment.clone()));
                    // Lets the request for the first rows go ahead.
                    sleep(0).await;
                }
                listed(moment).await
            };
            self.arrive(arrival.await);
        });
    }

    fn arrive(self, arrival: Result<Moment, Failure>) {
        self.failure.set(arrival.as_ref().err().cloned());
        self.moment.set(arrival.ok());
    }

    async fn locate(self, destination: &Destination) -> Result<Moment, Failure> {
        let latest = self.lake.read_value().latest.clone();
        let (at, snapshot) = match destination {
            Destination::At(None) => (None, latest),
            Destination::At(Some(at)) => (Some(at.clone()), worker::call(Request::Locate { at: at.clone() }).await?),
            Destination::Position(position) => {
                let mut found: Vec<Snapshot> = worker::call(Request::Snapshots { offset: *position, limit: 1 }).await?;
                let snapshot = found.pop().unwrap_or(latest);
                (Some(snapshot.version.to_string()), snapshot)
            }
        };
        Ok(Moment { at, snapshot, schemas: None })
    }

    /// What the table that the link calls `name` is called at `moment`.
    fn name_at(self, moment: &Moment, name: Option<String>) -> Option<String> {
        let is_shown = |id: &String| self.table.read_untracked().is_some() || name.as_ref() == Some(id);
        let Some((id, key)) = self.followed.get_value().filter(|(id, _)| is_shown(id)) else { return name };
        Some(moment.tables().find(|(_, table)| table.key == key).map_or(id, |(_, table)| table.id.clone()))
    }
}

async fn listed(moment: Moment) -> Result<Moment, Failure> {
    let schemas = worker::call(Request::Schemas { at: moment.snapshot.version }).await?;
    Ok(Moment { schemas: Some(Arc::new(schemas)), ..moment })
}
