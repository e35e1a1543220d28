//! The frame around the picture of the history, which `js/lanes` draws.

use lakeglass_protocol::Failure;
use leptos::html::Div;
use leptos::prelude::*;

use crate::browser::job::Job;
use crate::browser::lanes::Lanes;
use crate::browser::sleep;
use crate::model::subject::Subject;
use crate::state::{Destination, Entry, Explorer, Feed, Phase, Timeline, activity};
use crate::ui::button::button;
use crate::ui::icons::{WIDEN, ZOOM_IN, ZOOM_OUT};

const ZOOM_STEP: f64 = 2.0;
/// Long enough for the first rows to be painted.
const PAINT_MS: i32 = 50;

pub fn picture(explorer: Explorer, timeline: Timeline) -> AnyView {
    let (feed, node, job) = (expect_context::<Feed>(), NodeRef::<Div>::new(), Job::new());
    let (lanes, failure) = (RwSignal::new_local(None::<Lanes>), RwSignal::new(None::<Failure>));
    let rows_are_in = Memo::new(move |were: Option<&bool>| {
        were == Some(&true) || !(feed.phase.get() == Phase::Loading || *explorer.subject.read() == Subject::Pending)
    });
    Effect::new(move || {
        explorer.retry.track();
        let Some(parent) = node.get().filter(|_| rows_are_in.get() && lanes.read_untracked().is_none()) else { return };
        job.start(async move {
            sleep(PAINT_MS).await;
            let scrub = move |position: f64| explorer.travel(Destination::Position(position as u64), Entry::Step);
            let created = async { Lanes::create(&parent, &activity().await?, scrub).await }.await;
            failure.set(created.map(|created| lanes.set(Some(created))).err());
        });
    });
    Effect::new(move || {
        let (Some(Lanes(lanes)), Some(position)) = (&*lanes.read(), explorer.position.get()) else { return };
        lanes.select(position as f64, explorer.table.read().as_ref().map(|table| table.key as f64));
    });
    Effect::new(move || {
        let Some(Lanes(lanes)) = &*lanes.read() else { return };
        lanes.highlight(timeline.found.read().iter().flatten().map(|snapshot| snapshot.position as f64).collect());
    });

    let zoom = move |factor: f64| _ = lanes.read_untracked().as_ref().inspect(|lanes| lanes.0.zoom(factor));
    let is_wide = RwSignal::new(false);
    let note = move || match failure.get() {
        _ if lanes.read().is_some() => None,
        Some(failure) => Some(format!("No picture: {}", failure.message)),
        None => Some("Drawing the history…".to_owned()),
    };
    view! {
        <div class=move || if is_wide.get() { "picture wide" } else { "picture" }>
            <div node_ref=node class="drawing"></div>
            {move || note().map(|note| view! { <p class="note">{note}</p> })}
            <div class="zoom">
                {button("quiet icon-only", Some(ZOOM_OUT), "Zoom out", move || zoom(1.0 / ZOOM_STEP))}
                {button("quiet icon-only", Some(ZOOM_IN), "Zoom in", move || zoom(ZOOM_STEP))}
                {button("quiet icon-only widen", Some(WIDEN), "Widen or narrow the picture", move || {
                    is_wide.set(!is_wide.get_untracked());
                })}
            </div>
        </div>
    }
    .into_any()
}
