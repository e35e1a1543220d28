//! How many rows there are, and what they have cost.

use lakeglass_protocol::FailureKind;
use leptos::prelude::*;

use super::button::button;
use crate::model::words::{self, counted, grouped};
use crate::state::{Feed, Phase, Route};

#[component]
pub fn StatusLine() -> impl IntoView {
    let route = expect_context::<Route>();
    let feed = expect_context::<Feed>();
    let rows = move || {
        let (known, complete) = feed.sheet.with(|sheet| (sheet.known_rows, sheet.complete));
        match feed.phase.get() {
            Phase::Idle => String::new(),
            Phase::Failed if feed.failure.read().iter().any(|it| it.kind == FailureKind::WouldWrite) => {
                "Not run".into()
            }
            Phase::Failed => "Failed".into(),
            Phase::Cancelled => format!("Cancelled after {}", counted(known, "row")),
            Phase::Loading if feed.stale.get() => "Loading…".into(),
            _ if complete => counted(known, "row"),
            _ if feed.counting.get() => format!("{}+ rows, counting…", grouped(known)),
            _ => format!("{}+ rows", grouped(known)),
        }
    };
    let costs = move || {
        let work = feed.work.get();
        let of_planned = if work.files_planned > work.files_read {
            format!("{} of ", grouped(work.files_read))
        } else {
            String::new()
        };
        let costs = [
            format!("{of_planned}{} read", counted(work.files_planned.max(work.files_read), "file")),
            format!("{} skipped", grouped(work.files_skipped)),
            counted(work.requests, "request"),
            words::bytes(work.bytes),
            words::duration(feed.elapsed.get()),
        ];
        let shown = !matches!(feed.phase.get(), Phase::Idle | Phase::Failed);
        costs.into_iter().filter(|_| shown).map(|cost| view! { <span>{cost}</span> }).collect::<Vec<_>>()
    };
    // The editor has its own button.
    let can_stop = Memo::new(move |_| {
        route.link.read().sql.is_none() && (feed.counting.get() || feed.phase.get() == Phase::Loading)
    });

    view! {
        <footer class="status-line">
            <strong role="status">{rows}</strong>
            {move || can_stop.get().then(|| button("quiet", None, "Stop", move || feed.cancel()))}
            <span class="costs">{costs}</span>
        </footer>
    }
}
