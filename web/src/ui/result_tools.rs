//! The right end of the toolbar: what can be done with any rows, a table's or a query's.

use leptos::prelude::*;

use super::aria;
use super::export::export_button;
use super::grid::go_to_row;
use super::icons::{CHART, icon};
use crate::model::chart::Chart;
use crate::state::Route;

pub fn result_tools() -> AnyView {
    let route = expect_context::<Route>();
    // Hiding the chart does not lose its choices.
    let hidden = StoredValue::new(Chart::default());
    let toggle_chart = move |_| {
        route.edit(|link| match link.chart.take() {
            Some(chart) => hidden.set_value(chart),
            None => link.chart = Some(hidden.get_value()),
        });
    };
    view! {
        <div class="result-tools">
            {go_to_row()}
            <button
                class="button quiet tool"
                title="Chart"
                aria-pressed=move || aria(route.link.read().chart.is_some())
                on:click=toggle_chart
            >
                {icon(CHART)}
                <span class="label">"Chart"</span>
            </button>
            {export_button()}
        </div>
    }
    .into_any()
}
