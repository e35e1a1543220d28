//! The link as a signal, kept in step with the address bar and the browser's history.

use leptos::prelude::*;

use crate::browser::host;
use crate::model::link::Link;

#[derive(Clone, Copy)]
pub struct Route {
    pub link: RwSignal<Link>,
    last_entry: StoredValue<Entry>,
}

/// How a change of link enters the history.
#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    Own,
    /// A run of steps shares one entry, so that Back undoes them together.
    Step,
}

impl Route {
    pub fn new() -> Self {
        let route = Self { link: RwSignal::new(current_link()), last_entry: StoredValue::new(Entry::Own) };
        window_event_listener_untyped("hashchange", move |_| {
            route.last_entry.set_value(Entry::Own);
            route.link.set(current_link());
        });
        route
    }

    /// Goes to a changed copy of the current link.
    pub fn edit(self, change: impl FnOnce(&mut Link)) {
        let mut link = self.link.get_untracked();
        change(&mut link);
        self.go(link, Entry::Own);
    }

    pub fn go(self, link: Link, entry: Entry) {
        if *self.link.read_untracked() == link {
            return;
        }
        let continues_a_run = entry == Entry::Step && self.last_entry.get_value() == Entry::Step;
        host().record_link(&link.to_string(), continues_a_run);
        self.last_entry.set_value(entry);
        self.link.set(link);
    }
}

fn current_link() -> Link {
    Link::parse_with_preset(&host().current_link(), &host().preset())
}
