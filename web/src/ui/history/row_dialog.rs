//! Each version of a row, with the commit that made it.

use lakeglass_protocol::history::{RowHistory, RowVersion};
use leptos::prelude::*;

use crate::model::link::{Link, Tab};
use crate::model::words::{self, clipped};
use crate::state::{Route, RowStory};
use crate::ui::button::button;
use crate::ui::dialog::Modal;
use crate::ui::icons::{CLOSE, HISTORY};
use crate::ui::notices::{empty_state, failure_notice, nothing, waiting};

const SHOWN_CHARACTERS: usize = 1000;

pub fn row_dialog() -> AnyView {
    let story = expect_context::<RowStory>();
    (move || story.is_open.get().then(|| untrack(|| dialog(story)))).into_any()
}

fn dialog(story: RowStory) -> AnyView {
    let (route, modal) = (expect_context::<Route>(), Modal::new());
    let body = move || match story.history.get() {
        None => waiting("Finding the row's versions", String::new()),
        Some(Err(failure)) => failure_notice(failure, nothing()),
        Some(Ok(history)) if history.versions.is_empty() && !history.is_cut => empty_state(
            HISTORY,
            "No such row".into(),
            "No kept snapshot of this table has a row with this id.",
            nothing(),
        ),
        Some(Ok(history)) => versions(history, &route.link.read_untracked()),
    };
    let content = view! {
        <div>
            <header>
                <h2>"Row history"</h2>
                <span class="comment">{move || route.link.read().row.map(|id| format!("Row id {id}"))}</span>
                {button("quiet icon-only", Some(CLOSE), "Close", move || modal.close())}
            </header>
            {body}
        </div>
    };
    modal.view(
        "inspector row-history",
        "Row history",
        String::new(),
        content.into_any(),
        Box::new(move || story.close()),
    )
}

fn versions(RowHistory { versions, is_cut }: RowHistory, link: &Link) -> AnyView {
    view! {
        <ul class="versions">{versions.into_iter().map(|own| version(own, link)).collect::<Vec<_>>()}</ul>
        {is_cut.then(|| view! { <p class="note">"This row has older versions, which are not shown."</p> })}
    }
    .into_any()
}

fn version(RowVersion { change, snapshot, table, is_exact, cells }: RowVersion, link: &Link) -> AnyView {
    let (title, byline, tab) = match is_exact {
        true => (words::summary(&snapshot).0, words::byline(&snapshot), Tab::Diff),
        false => ("In this snapshot or an expired one".into(), format!("By {}", words::time(&snapshot)), Tab::Rows),
    };
    let target = Link { at: Some(snapshot.version.to_string()), since: None, tab, ..link.to_table(Some(&table)) };
    let cell = |(name, values): (String, Vec<Option<String>>)| {
        let text = |at: usize| match &values[at] {
            Some(text) if clipped(text, SHOWN_CHARACTERS) != text => format!("{}…", clipped(text, SHOWN_CHARACTERS)),
            Some(text) => text.clone(),
            None => "NULL".into(),
        };
        let class = |at: usize| if values[at].is_some() { "" } else { "null" };
        let value = match values.len() {
            2 => view! { <del class=class(0)>{text(0)}</del>" → "<ins class=class(1)>{text(1)}</ins> }.into_any(),
            1 => view! { <span class=class(0)>{text(0)}</span> }.into_any(),
            _ => nothing(),
        };
        view! { <div><dt>{name}</dt><dd>{value}</dd></div> }
    };
    // What a commit left alone is in the versions below it.
    let is_shown = |(_, values): &(String, Vec<_>)| change == "added" || values.len() == 2;
    let cells: Vec<_> = cells.into_iter().filter(is_shown).map(cell).collect();
    view! {
        <li>
            <div class="heading">
                <span class=format!("kind {change}")>{change.clone()}</span>
                <strong>{title}</strong>
                <a href=target.to_string()>{format!("v{}", snapshot.version)}</a>
            </div>
            <p class="note">{byline}</p>
            {(!cells.is_empty()).then(|| view! { <dl class="facts">{cells}</dl> })}
        </li>
    }
    .into_any()
}
