//! Which columns the grid shows, how wide, and by which it is sorted.

use leptos::prelude::*;

use crate::model::columns::{Arranged, resized};
use crate::model::link::Order;
use crate::state::{Feed, Route};
use crate::ui::button::button;
use crate::ui::icons::VIEW;

/// The bar names no more hidden columns than this.
const MAX_NAMED: usize = 12;

#[derive(Clone, Copy)]
pub struct Arrangement {
    pub shown: Memo<Arranged>,
    /// Whether the rows are a table's or a view's own, which the link arranges.
    pub is_table: Memo<bool>,
    route: Route,
    feed: Feed,
    /// For any other rows. In the link, it would go on to hide columns of the next query.
    hidden: RwSignal<Vec<String>>,
    widths: RwSignal<Vec<(String, u32)>>,
}

impl Arrangement {
    pub fn new(route: Route, feed: Feed) -> Self {
        let (hidden, widths) = (RwSignal::new(Vec::new()), RwSignal::new(Vec::new()));
        let is_table = Memo::new(move |_| route.link.read().shows_rows());
        let shown = Memo::new(move |_| {
            let hidden = if is_table.get() { route.link.read().hidden.clone() } else { hidden.get() };
            feed.layout.read().arranged(&hidden, &widths.read())
        });
        Self { shown, is_table, route, feed, hidden, widths }
    }

    pub fn name(self, column: usize) -> Option<String> {
        Some(self.shown.read_untracked().layout.columns.get(column)?.name.clone())
    }

    pub fn width(self, column: usize) -> u32 {
        self.shown.read_untracked().layout.widths.get(column).copied().unwrap_or_default()
    }

    pub fn resize(self, column: usize, width: u32, by: i32) {
        let Some(name) = self.name(column) else { return };
        let mut widths = self.widths.write();
        widths.retain(|(other, _)| *other != name);
        widths.push((name, resized(width, by)));
    }

    pub fn can_hide(self) -> bool {
        self.shown.read_untracked().sources.len() > 1
    }

    pub fn hide(self, column: usize) {
        if let Some(name) = self.name(column).filter(|_| self.can_hide()) {
            self.edit_hidden(&|hidden| hidden.push(name.clone()));
        }
    }

    fn edit_hidden(self, change: &dyn Fn(&mut Vec<String>)) {
        if self.is_table.get_untracked() {
            self.route.edit(|link| change(&mut link.hidden));
        } else {
            self.hidden.update(change);
        }
    }

    /// Whether the rows descend by this column, if they are sorted by it.
    pub fn direction(self, column: usize) -> Option<bool> {
        let link = self.route.link.read_untracked();
        link.order().filter(|order| Some(&order.column) == self.name(column).as_ref()).map(|order| order.descending)
    }

    pub fn sort(self, column: usize, descending: Option<bool>) {
        if let Some(column) = self.name(column).filter(|_| self.is_table.get_untracked()) {
            self.route.edit(|link| link.sort = descending.map(|descending| Order { column, descending }));
        }
    }

    /// The hidden columns, each a button that brings it back.
    pub fn hidden_bar(self) -> Option<AnyView> {
        let (layout, shown) = (self.feed.layout.read(), self.shown.read());
        let hidden = layout.columns.iter().enumerate().filter(|(index, _)| shown.sources.binary_search(index).is_err());
        let names: Vec<String> = hidden.map(|(_, column)| column.name.clone()).collect();
        let show = |name: &String| {
            let (label, text, name) = (format!("Show {name}"), name.clone(), name.clone());
            let on_click = move |_| self.edit_hidden(&|hidden| hidden.retain(|other| *other != name));
            view! { <button class="button" aria-label=label on:click=on_click>{text}</button> }
        };
        (!names.is_empty()).then(|| {
            view! {
                <div class="toolbar hidden-columns">
                    <span>{format!("{} hidden", names.len())}</span>
                    {names.iter().take(MAX_NAMED).map(show).collect::<Vec<_>>()}
                    {button("quiet", Some(VIEW), "Show all", move || self.edit_hidden(&Vec::clear))}
                </div>
            }
            .into_any()
        })
    }
}
