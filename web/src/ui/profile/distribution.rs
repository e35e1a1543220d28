//! One column's histogram, distinct count and commonest values. Each bar leads to its rows.

use lakeglass_protocol::profile::{Bar, Distribution};
use lakeglass_protocol::{Filter, Operator, View};
use leptos::prelude::*;

use super::meter;
use crate::model::link::Tab;
use crate::model::words::{counted, grouped, or_quotes, percent, thousandths};
use crate::state::profiles::distribution;
use crate::state::{Explorer, Route};
use crate::ui::notices::waiting;
use crate::ui::results::failure_with_exits;

pub fn distribution_view(view: Memo<Option<View>>, column: String) -> AnyView {
    let explorer = expect_context::<Explorer>();
    let reply = distribution(explorer, view, column.clone());
    let content = move || match &*reply.read() {
        None => waiting("Reading the column", "Close it to stop.".into()),
        Some(Err(failure)) => failure_with_exits(explorer, failure.clone()),
        Some(Ok(found)) => charts(found, &column, view.get_untracked().is_some_and(|view| !view.filters.is_empty())),
    };
    view! { <div role="row"><div class="distribution" role="cell" aria-colspan="5">{content}</div></div> }.into_any()
}

fn charts(found: &Distribution, column: &str, is_filtered: bool) -> AnyView {
    let (mut facts, binned) = (Vec::new(), found.bins.iter().map(|bin| bin.rows).sum::<u64>());
    facts.push(format!("{}{}", counted(found.rows, "row"), if is_filtered { " under the filters" } else { "" }));
    facts.push(format!(
        "{}{}",
        if found.is_tallied { "" } else { "at least " },
        counted(found.distinct, "distinct value")
    ));
    facts.push(counted(found.nulls, "NULL"));
    if binned > 0 && binned + found.nulls < found.rows {
        facts.push(format!("{} infinite or NaN, in no bar", grouped(found.rows - found.nulls - binned)));
    }
    let bars = |bars: &[Bar], most: u64| bars.iter().map(|one| bar(one, most, found.rows)).collect::<Vec<_>>();
    let histogram = (found.bins.len() > 1).then(|| {
        view! {
            <div>
                <h2>"Histogram"</h2>
                <div class="histogram" role="group" aria-label="Histogram">
                    {bars(&found.bins, found.bins.iter().map(|bin| bin.rows).max().unwrap_or(0))}
                </div>
                <div class="axis">{found.ends.iter().cloned().map(super::note).collect::<Vec<_>>()}</div>
            </div>
        }
    });
    let most = found.top.first().map_or(0, |top| top.rows).max(found.nulls);
    let mut top = bars(&found.top, most);
    if found.nulls > 0 {
        let filters = vec![Filter { column: column.into(), op: Operator::Null, value: String::new() }];
        top.push(bar(&Bar { label: "NULL".into(), rows: found.nulls, filters }, most, found.rows));
    }
    let top = (found.rows > 0).then(|| {
        view! {
            <div>
                <h2>"Top values"</h2>
                {(!found.is_tallied).then(|| super::note("There are too many distinct values to rank here. Use SQL.".into()))}
                <div class="top-values" role="group" aria-label="Top values">{top}</div>
            </div>
        }
    });
    view! { <p role="status">{facts.join(" · ")}</p> {histogram} {top} }.into_any()
}

fn bar(bar: &Bar, most: u64, total: u64) -> AnyView {
    let route = expect_context::<Route>();
    let (label, filters) = (or_quotes(&bar.label).to_owned(), bar.filters.clone());
    let title = format!("{label}: {}", counted(bar.rows, "row"));
    let is_null = filters.first().is_some_and(|filter| filter.op == Operator::Null);
    let is_disabled = filters.is_empty() || bar.rows == 0;
    let on_click = move |_| {
        route.edit(|link| {
            link.filters.retain(|filter| !filters.contains(filter));
            link.filters.extend(filters.clone());
            link.tab = Tab::Rows;
        });
    };
    view! {
        <button title=title disabled=is_disabled on:click=on_click>
            <span class=if is_null { "value null" } else { "value" }>{label}</span>
            {meter("", 0, thousandths(bar.rows, most))}
            <span class="count">{grouped(bar.rows)}</span>
            <small>{percent(bar.rows, total)}</small>
        </button>
    }
    .into_any()
}
