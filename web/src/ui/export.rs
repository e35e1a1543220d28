//! Saves a table, a result or a diff as a file. The worker makes it, since the page has only the cells in view.

use lakeglass_protocol::history::Comparison;
use lakeglass_protocol::{Contents, Failure, FileFormat, Page, Request};
use leptos::prelude::*;

use super::button::button;
use super::dialog::Modal;
use super::icons::{CLOSE, DOWNLOAD, icon};
use super::notices::{failure_notice, nothing};
use crate::browser::job::Job;
use crate::browser::{host, worker};
use crate::model::link::{Link, Tab};
use crate::model::subject::{Source, Subject};
use crate::model::words::counted;
use crate::state::{Explorer, Feed, Route};

/// Each with its name, which is also its extension, and what it is good for.
const FORMATS: [(FileFormat, &str, &str); 3] = [
    (FileFormat::Csv, "CSV", "For spreadsheets. Text that would run as a formula gets a ' before it."),
    (FileFormat::Json, "JSON", "An array with an object for each row."),
    (FileFormat::Parquet, "Parquet", "For DuckDB and other programs. It is the smallest, and keeps the types."),
];

#[derive(Clone)]
enum Stage {
    Choosing,
    /// With the number of rows so far.
    Writing(u64),
    Failed(Failure),
}

pub fn export_button() -> AnyView {
    let (explorer, feed) = (expect_context::<Explorer>(), expect_context::<Feed>());
    let contents = Memo::new(move |_| match explorer.subject.get() {
        _ if feed.layout.read().columns.is_empty() => None,
        Subject::Rows(Source::Table(view)) => Some(Contents::Table(view)),
        Subject::Rows(Source::Diff(comparison)) => Some(Contents::Diff(comparison)),
        Subject::Rows(Source::Query { text, at }) => Some(Contents::Query { text, at }),
        _ => None,
    });
    let opened = RwSignal::new(None);
    view! {
        <button
            class="button quiet tool"
            title="Export"
            disabled=move || contents.read().is_none()
            on:click=move |_| opened.set(contents.get_untracked())
        >
            {icon(DOWNLOAD)}
            <span class="label">"Export"</span>
        </button>
        {move || opened.get().map(|contents| dialog(contents, Box::new(move || opened.set(None))))}
    }
    .into_any()
}

/// Closing it ends the work.
fn dialog(contents: Contents, on_close: Box<dyn Fn()>) -> AnyView {
    let (modal, job, stage) = (Modal::new(), Job::new(), RwSignal::new(Stage::Choosing));
    let (stem, subject) = described(&contents, &expect_context::<Route>().link.read_untracked());
    let offer = |(format, name, purpose): (FileFormat, &'static str, &'static str)| {
        let (contents, file_name) = (contents.clone(), format!("{stem}.{}", name.to_ascii_lowercase()));
        let start = move |_| {
            let (request, file_name) = (Request::Download { contents: contents.clone(), format }, file_name.clone());
            stage.set(Stage::Writing(0));
            job.start(async move {
                let on_progress = Box::new(move |page: Page| stage.set(Stage::Writing(page.known_rows)));
                match worker::undecoded(request, on_progress).await {
                    Ok(file) => {
                        host().save(&file, &file_name);
                        modal.close();
                    }
                    Err(failure) => stage.set(Stage::Failed(failure)),
                }
            });
        };
        view! { <button on:click=start><strong>{name}</strong> " " <span>{purpose}</span></button> }.into_any()
    };
    let is_writing = Memo::new(move |_| matches!(*stage.read(), Stage::Writing(_)));
    let progress = move || match stage.get() {
        Stage::Writing(0) => "Exporting…".into(),
        Stage::Writing(rows) => format!("Exporting… {} so far", counted(rows, "row")),
        _ => String::new(),
    };
    let working = move || {
        let cancel = button("", None, "Cancel", move || modal.close());
        view! { <footer><div class="spinner"></div> <span role="status">{progress}</span> {cancel}</footer> }.into_any()
    };
    let content = view! {
        <div>
            <header>
                <h2>"Export"</h2>
                <span class="comment">{subject}</span>
                {button("quiet icon-only", Some(CLOSE), "Close", move || modal.close())}
            </header>
            <div class="offers">{Vec::from(FORMATS.map(offer))}</div>
            {move || is_writing.get().then(working)}
            {move || if let Stage::Failed(failure) = stage.get() { failure_notice(failure, nothing()) } else { nothing() }}
        </div>
    };
    modal.view("chooser", "Export", String::new(), content.into_any(), on_close)
}

/// The file's name without its extension, and what is in it.
fn described(contents: &Contents, link: &Link) -> (String, String) {
    let stem = |table: &str| table.strip_prefix("main.").unwrap_or(table).replace('"', "");
    match contents {
        Contents::Table(view) => {
            let filters = match view.filters.len() {
                0 => String::new(),
                count => format!(", with {}", counted(count as u64, "filter")),
            };
            (format!("{}-v{}", stem(&view.table), view.at), format!("{} at v{}{filters}", view.table, view.at))
        }
        Contents::Query { at, .. } => {
            // A view, a sorted table and the change feed are queries too.
            let name = match (&link.sql, &link.table) {
                (Some(_), _) => "query".into(),
                _ if link.tab == Tab::Changes => "changes".into(),
                (None, table) => stem(table.as_deref().unwrap_or("rows")),
            };
            (format!("{name}-v{at}"), format!("All of these rows, at v{at}"))
        }
        Contents::Diff(Comparison { table, to, .. }) => {
            (format!("{}-diff-v{to}", stem(table)), format!("This diff of {table}, with old and new values"))
        }
    }
}
