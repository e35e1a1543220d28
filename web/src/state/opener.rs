//! Keeps the lake that the link names open in the worker.

use lakeglass_protocol::{Failure, FailureKind, Lake, Opening, Request};
use leptos::ev;
use leptos::prelude::*;

use super::{Entry, Route};
use crate::browser::job::Job;
use crate::browser::playground::ask;
use crate::browser::{Folder, host, worker};
use crate::model::link::{Link, Origin};

#[derive(Clone, Copy)]
pub struct Opener {
    pub status: RwSignal<Status>,
    /// While the status is `Opening`.
    pub progress: RwSignal<Opening>,
    /// Whether the open lake's host has another catalog by now. The page keeps to the one that it opened.
    pub is_outdated: RwSignal<bool>,
    looking: Job,
    route: Route,
    folder: StoredValue<Option<Folder>, LocalStorage>,
    /// The one lake for which the user has agreed to large downloads.
    trusted: StoredValue<Option<Origin>>,
    reopening: Trigger,
}

#[derive(Clone)]
pub enum Status {
    Closed,
    Opening,
    Open(Box<Lake>),
    Failed(Failure),
}

impl Opener {
    pub fn new(route: Route) -> Self {
        let place = Memo::new(move |_| route.link.with(|link| (link.origin.clone(), link.data.clone())));
        let opener = Self {
            status: RwSignal::new(if place.read_untracked().0.is_some() { Status::Opening } else { Status::Closed }),
            progress: RwSignal::default(),
            is_outdated: RwSignal::new(false),
            looking: Job::new(),
            route,
            folder: StoredValue::new_local(None),
            trusted: StoredValue::new(None),
            reopening: Trigger::new(),
        };
        worker::watch_opening(move |progress| opener.progress.set(progress));
        // Each lasts as long as the page. A phone that comes back to a tab may not give it the focus.
        window_event_listener(ev::focus, move |_| opener.look_for_newer());
        window_event_listener_untyped("visibilitychange", move |_| opener.look_for_newer());
        let job = Job::new();
        Effect::new(move || {
            opener.reopening.track();
            opener.looking.stop();
            opener.is_outdated.set(false);
            opener.progress.set(Opening::default());
            let (origin, data) = place.get();
            let allow_large = *opener.trusted.read_value() == origin;
            let (lake, folder) = match (origin, opener.folder.get_value()) {
                (Some(Origin::Url(url)), _) => (url, None),
                (Some(Origin::Folder(name)), Some(folder)) if folder.name() == name => (String::new(), Some(folder)),
                (Some(Origin::Playground(name)), _) => {
                    opener.status.set(Status::Opening);
                    return job
                        .start(async move { opener.show_playground(ask(|all| all.open(&name, allow_large)).await) });
                }
                _ => {
                    job.stop();
                    host().close();
                    return opener.status.set(Status::Closed);
                }
            };
            opener.status.set(Status::Opening);
            job.start(async move {
                let opened = worker::open(&lake, data.as_deref(), folder, allow_large).await;
                opener.status.set(opened.map_or_else(Status::Failed, |lake| Status::Open(Box::new(lake))));
            });
        });
        opener
    }

    /// Also after each commit, since all that the page knows of a lake is as of one moment.
    pub fn show_playground(self, opened: Result<Lake, Failure>) {
        let Some(Origin::Playground(name)) = self.route.link.read_untracked().origin.clone() else { return };
        let named = |lake| Status::Open(Box::new(Lake { catalog: format!("Playground {name}"), ..lake }));
        self.status.set(opened.map_or_else(Status::Failed, named));
    }

    /// A host that cannot be reached has nothing newer to offer.
    pub fn look_for_newer(self) {
        let is_on_a_host = matches!(self.route.link.read_untracked().origin, Some(Origin::Url(_)));
        let is_open = matches!(*self.status.read_untracked(), Status::Open(_));
        if is_on_a_host && is_open && !self.is_outdated.get_untracked() && !document().hidden() {
            self.looking.start(async move {
                let reply = worker::call(Request::IsReplaced).await;
                self.is_outdated.set(reply.unwrap_or_else(|failure| failure.kind == FailureKind::CatalogGone));
            });
        }
    }

    pub fn reopen(self) {
        self.reopening.notify();
    }

    /// If the link already names this lake, the rest of the link still applies.
    pub fn open_origin(self, origin: Origin) {
        if self.route.link.read_untracked().origin.as_ref() != Some(&origin) {
            self.route.go(Link::to_lake(origin), Entry::Own);
        }
        self.reopen();
    }

    pub fn open_folder(self, folder: Folder) {
        let origin = Origin::Folder(folder.name());
        self.folder.set_value(Some(folder));
        self.open_origin(origin);
    }

    pub fn allow_large_downloads(self) {
        self.trusted.set_value(self.route.link.read_untracked().origin.clone());
        self.reopen();
    }
}
