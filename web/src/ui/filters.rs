//! A table's filters: a chip for each, and the form that adds or changes one.

use lakeglass_protocol::{Column, Filter, Kind, Operator};
use leptos::html::Input;
use leptos::prelude::*;
use web_sys::{Element, Event, MouseEvent, SubmitEvent};

use super::button::button;
use super::dialog::Modal;
use super::icons::{CLOSE, FILTER, icon};
use super::result_tools::result_tools;
use crate::browser::closest;
use crate::model::link::Link;
use crate::model::words::{self, OPERATORS, operators_for, takes_value, wording};
use crate::state::{Explorer, Route};

/// The form, while it is open.
#[derive(Clone, Copy)]
pub struct FilterForm(RwSignal<Option<Opened>>);

#[derive(Clone)]
struct Opened {
    filter: Filter,
    /// The index of the link's filter that is being changed.
    replaces: Option<usize>,
    style: String,
}

impl FilterForm {
    pub fn new() -> Self {
        Self(RwSignal::new(None))
    }

    fn open(self, filter: Filter, replaces: Option<usize>, anchor: &Element) {
        self.0.set(Some(Opened { filter, replaces, style: below(anchor) }));
    }
}

pub fn new_filter(column: &Column) -> Filter {
    Filter { column: column.name.clone(), op: operators_for(column.kind)[0], value: String::new() }
}

/// The style that puts a form below `anchor`.
pub fn below(anchor: &Element) -> String {
    let anchor = anchor.get_bounding_client_rect();
    format!("--left:{}px;--top:{}px", anchor.left() as i32, anchor.bottom() as i32)
}

#[component]
pub fn FilterBar() -> impl IntoView {
    filter_bar(result_tools())
}

/// `tools` stand to the right of the chips.
pub fn filter_bar(tools: AnyView) -> AnyView {
    let route = expect_context::<Route>();
    let explorer = expect_context::<Explorer>();
    let form = expect_context::<FilterForm>();
    on_cleanup(move || _ = form.0.try_set(None));

    let first_column = move || explorer.table.read().as_ref()?.columns.first().cloned();
    let add = move |event: MouseEvent| {
        if let (Some(column), Some(anchor)) = (untrack(first_column), closest(&event, "button")) {
            form.open(new_filter(&column), None, &anchor);
        }
    };
    let chips = move || {
        let link = route.link.read();
        let filters = link.filters.iter().enumerate().map(|(index, filter)| {
            let value = match filter.value.as_str() {
                "" if takes_value(filter.op) => "\"\"",
                value => words::clipped(value, 200),
            };
            let parts = [filter.column.as_str(), wording(filter.op).in_chip, value].map(str::to_owned);
            let filter = filter.clone();
            let edit = Box::new(move |anchor: Element| form.open(filter.clone(), Some(index), &anchor));
            chip(parts, "filter", edit, Box::new(move |link| _ = link.filters.remove(index)))
        });
        let malformed = link.malformed_filters.iter().enumerate().map(|(index, text)| {
            let parts = [text.clone(), String::new(), String::new()];
            chip(parts, "filter", Box::new(drop), Box::new(move |link| _ = link.malformed_filters.remove(index)))
        });
        let sort = link.order().map(|order| {
            let direction = if order.descending { "descending" } else { "ascending" };
            let reverse = move |_| route.edit(|link| link.sort.iter_mut().for_each(|order| order.descending ^= true));
            let parts = [order.column.clone(), direction.into(), String::new()];
            chip(parts, "sort", Box::new(reverse), Box::new(|link| link.sort = None))
        });
        sort.into_iter().chain(filters).chain(malformed).collect::<Vec<_>>()
    };

    view! {
        <div class="toolbar">
            <div class="chips">
                {chips}
                <button class="button quiet" disabled=move || first_column().is_none() on:click=add>
                    {icon(FILTER)}
                    "Add filter"
                </button>
            </div>
            {tools}
            {move || form.0.get().map(|opened| form_view(form, opened))}
        </div>
    }
    .into_any()
}

fn chip(
    [column, op, value]: [String; 3],
    noun: &str,
    edit: Box<dyn Fn(Element)>,
    remove: Box<dyn Fn(&mut Link)>,
) -> AnyView {
    let route = expect_context::<Route>();
    let on_edit = move |event: MouseEvent| closest(&event, ".chip").into_iter().for_each(&edit);
    let title = format!("Change this {noun}");
    let label = format!("Remove the {noun} on {column}");
    view! {
        <span class="chip">
            <button title=title on:click=on_edit>
                <strong>{column}</strong>
                " "
                <span class="operator">{op}</span>
                " "
                {value}
            </button>
            <button aria-label=label on:click=move |_| route.edit(&remove)>{icon(CLOSE)}</button>
        </span>
    }
    .into_any()
}

fn form_view(form: FilterForm, Opened { filter, replaces, style }: Opened) -> AnyView {
    let modal = Modal::new();
    modal.view("filter-form", "Filter", style, fields(filter, replaces, modal), Box::new(move || form.0.set(None)))
}

pub fn fields(filter: Filter, replaces: Option<usize>, modal: Modal) -> AnyView {
    let route = expect_context::<Route>();
    let table = expect_context::<Explorer>().table.get_untracked();
    let columns = StoredValue::new(table.map(|table| table.columns).unwrap_or_default());
    let value = NodeRef::<Input>::new();
    let column_options = columns
        .read_value()
        .iter()
        .map(|column| option(&column.name, &column.name, column.name == filter.column))
        .collect::<Vec<_>>();
    let (name, op) = (RwSignal::new(filter.column), RwSignal::new(filter.op));
    let kind = move || {
        columns.read_value().iter().find(|column| column.name == *name.read()).map_or(Kind::Text, |column| column.kind)
    };

    let on_column = move |event: Event| {
        name.set(event_target_value(&event));
        let offered = operators_for(untrack(kind));
        op.update(|op| *op = if offered.contains(op) { *op } else { offered[0] });
    };
    let on_operator = move |event: Event| {
        let chosen = event_target_value(&event);
        op.set(OPERATORS.into_iter().find(|&op| wording(op).in_link == chosen).unwrap_or(Operator::Eq));
    };
    let operator_options = move || {
        let (offered, chosen) = (operators_for(kind()), op.get());
        // A link may hold an operator that the form would not have offered.
        let all = offered.iter().copied().chain((!offered.contains(&chosen)).then_some(chosen));
        all.map(|op| option(wording(op).in_link, wording(op).in_menu, op == chosen)).collect::<Vec<_>>()
    };
    let example = move || match kind() {
        Kind::Time => "Such as 2025-01-31 or 09:30",
        Kind::Boolean => "true or false",
        _ => "Value",
    };
    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        let op = op.get_untracked();
        let value = value.get_untracked().filter(|_| takes_value(op)).map(|field| field.value()).unwrap_or_default();
        let filter = Filter { column: name.get_untracked(), op, value };
        route.edit(|link| match replaces.and_then(|index| link.filters.get_mut(index)) {
            Some(old) => *old = filter,
            None => link.filters.push(filter),
        });
        modal.close();
    };

    view! {
        <form on:submit=on_submit>
            <select aria-label="Column" on:change=on_column>{column_options}</select>
            <select aria-label="Operator" on:change=on_operator>{operator_options}</select>
            <input
                node_ref=value
                aria-label="Value"
                placeholder=example
                spellcheck="false"
                autocapitalize="off"
                autofocus
                disabled=move || !takes_value(op.get())
                value=filter.value
            />
            <div class="controls">
                {button("quiet", None, "Close", move || modal.close())}
                <button class="button primary">"Apply"</button>
            </div>
        </form>
    }
    .into_any()
}

pub fn option(value: &str, label: &str, selected: bool) -> AnyView {
    view! { <option value=value.to_owned() prop:selected=selected>{label.to_owned()}</option> }.into_any()
}
