//! The SQL editor and its controls.

use lakeglass_protocol::Failure;
use leptos::html::Div;
use leptos::prelude::*;

use super::button::button;
use super::icons::{CODE, PLAY, STOP};
use super::notices::{empty_state, failure_notice, nothing};
use super::recent::recent_queries;
use super::result_tools::result_tools;
use crate::browser::editor::Editor;
use crate::browser::job::Job;
use crate::browser::worker::SqlState;
use crate::model::subject::quoted_name;
use crate::state::{Explorer, Feed, Playground, Route};

/// The editor's text, which enters the link only when it is run.
#[derive(Clone, Copy)]
pub struct Draft(pub RwSignal<DraftText>);

/// A draft that outlasts the loading of a lake's newer version.
#[derive(Clone, Copy)]
pub struct LakeDraft(pub Draft);

impl LakeDraft {
    pub fn new(route: Route) -> Self {
        let (draft, origin) = (RwSignal::default(), Memo::new(move |_| route.link.read().origin.clone()));
        Effect::watch(move || origin.track(), move |_, _, _| draft.set(DraftText::default()), false);
        Self(Draft(draft))
    }
}

#[derive(Default)]
pub struct DraftText {
    text: String,
    /// The link's query that the text began as. Edits last for as long as the link keeps it.
    base: String,
}

#[component]
pub fn SqlPanel() -> impl IntoView {
    let route = expect_context::<Route>();
    let explorer = expect_context::<Explorer>();
    let feed = expect_context::<Feed>();
    let Draft(draft) = expect_context();
    let playground = expect_context::<Playground>();
    let run = move || {
        let text = draft.read_untracked().text.clone();
        let query = Some(text.clone());
        let show = move || {
            if route.link.read_untracked().sql == query {
                explorer.retry.notify();
            } else {
                route.edit(|link| link.sql = query);
            }
        };
        match explorer.moment.read_untracked().as_ref().filter(|_| playground.is_open()) {
            Some(moment) => {
                if untrack(|| feed.is_busy()) {
                    feed.cancel();
                }
                playground.run(text, moment.snapshot.version, Box::new(show));
            }
            None => show(),
        }
    };

    let node = NodeRef::<Div>::new();
    let editor = RwSignal::new_local(None::<Result<Editor, Failure>>);
    let job = Job::new();
    Effect::new(move || {
        let Some(parent) = node.get() else { return };
        job.start(async move {
            let created = Editor::create(&parent, move |text| draft.write().text = text, run).await;
            // With a query already there, the arrow keys are left to the history.
            if draft.read_untracked().text.is_empty() || playground.is_open() {
                created.iter().for_each(Editor::focus);
            }
            editor.set(Some(created));
        });
    });
    Effect::new(move || {
        if let Some(text) = route.link.read().sql.as_ref().filter(|&text| *text != draft.read_untracked().base) {
            draft.set(DraftText { text: text.clone(), base: text.clone() });
        }
        if let Some(Ok(editor)) = &*editor.read() {
            let text = draft.read_untracked().text.clone();
            editor.set_text(&text);
        }
    });
    Effect::new(move || {
        if let (Some(Ok(editor)), Some(schemas)) =
            (&*editor.read(), explorer.moment.get().and_then(|moment| moment.schemas))
        {
            editor.set_schemas(&schemas);
        }
    });
    Effect::new(move || {
        if let Some(Ok(editor)) = &*editor.read() {
            let unchanged = draft.with_untracked(|draft| draft.text == draft.base);
            editor.mark_failure(feed.failure.read().as_ref().filter(|_| unchanged));
        }
    });

    // It is not run: it may be one that writes.
    let recall = move |text: String| {
        if let Some(Ok(editor)) = &*editor.read_untracked() {
            editor.set_text(&text);
            editor.focus();
        }
    };

    let on_a_mac = window().navigator().platform().is_ok_and(|name| name.starts_with("Mac"));
    let busy = Memo::new(move |_| feed.is_busy());

    view! {
        {super::playground::guide()}
        <div node_ref=node class="editor"></div>
        {move || Some(failure_notice(editor.read().as_ref()?.as_ref().err()?.clone(), nothing()))}
        <div class="toolbar">
            {button("primary", Some(PLAY), "Run", run)}
            <kbd>{if on_a_mac { "⌘ Enter" } else { "Ctrl Enter" }}</kbd>
            {move || busy.get().then(|| button("", Some(STOP), "Cancel", move || feed.cancel()))}
            {recent_queries(recall)}
            {result_tools()}
        </div>
    }
}

/// Says why SQL is not ready. The usual short download is mentioned only to those who wait for it.
pub fn module_note(in_sql: Memo<bool>) -> AnyView {
    let state = expect_context::<RwSignal<SqlState>>();
    let note = move || match (state.get(), in_sql.get()) {
        (SqlState::Building, _) => "The SQL module is still compiling. The rest of the page works.",
        (SqlState::Loading, true) => "Loading the SQL module…",
        (SqlState::Failed, true) => "The SQL module did not load. Running a query tries again.",
        _ => "",
    };
    view! { <span class="module" role="status">{note}</span> }.into_any()
}

/// What stands in for a result until there is a query: a few to start from.
pub fn suggestions() -> AnyView {
    let route = expect_context::<Route>();
    let moment = expect_context::<Explorer>().moment.get();
    let table = moment.as_ref().and_then(|moment| {
        let (schema, table) = moment.table(route.link.read().table.as_deref()).filter(|(_, table)| !table.is_view)?;
        Some((quoted_name(schema, table), moment.snapshot.version))
    });
    let mut queries = Vec::new();
    if let Some((name, version)) = table {
        queries.push(("Preview the table", format!("SELECT *\nFROM {name}\nLIMIT 100")));
        queries.push(("Count rows at a version", format!("SELECT count(*)\nFROM {name} AT (VERSION => {version})")));
    }
    queries.push(("List the snapshots", "SELECT *\nFROM ducklake_snapshots('lake')".into()));
    let offer = |(label, text): (&'static str, String)| {
        button("", None, label, move || route.edit(|link| link.sql = Some(text.clone())))
    };
    let offers = queries.into_iter().map(offer).collect::<Vec<_>>();
    empty_state(
        CODE,
        "Ask the lake a question".into(),
        "Queries read the snapshot that is selected in the history.",
        offers.into_any(),
    )
}
