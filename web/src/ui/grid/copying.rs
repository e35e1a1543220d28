//! Puts the selected cells on the clipboard, and says what it did.

use lakeglass_protocol::Kind;
use leptos::prelude::*;

use crate::browser::job::Job;
use crate::browser::{host, sleep};
use crate::model::clipboard;
use crate::model::columns::Arranged;
use crate::model::selection::Selection;
use crate::model::sheet::{Row, is_cut};
use crate::model::words::{counted, grouped};
use crate::state::Feed;

/// Rows that are not yet in the page are fetched with all their columns.
const MAX_CELLS: usize = 1_000_000;
const MAX_ROWS: usize = 100_000;
const NOTE_MS: i32 = 5000;

#[derive(Clone, Copy)]
pub struct Copier {
    pub note: RwSignal<String>,
    job: Job,
}

impl Copier {
    pub fn new() -> Self {
        Self { note: RwSignal::default(), job: Job::new() }
    }

    pub fn copy(self, feed: Feed, selection: Selection, shown: Arranged) {
        if feed.stale.get_untracked() {
            return;
        }
        let most = (MAX_CELLS / feed.layout.read_untracked().columns.len().max(1)).min(MAX_ROWS) as u64;
        self.note.set("Copying…".into());
        self.job.start(async move {
            self.note.set(match feed.rows(selection.rows(), most).await {
                Ok(Some(rows)) => write(&rows, selection, &shown),
                Ok(None) => format!("Nothing was copied. Select at most {} rows, or export them.", grouped(most)),
                Err(failure) => format!("Nothing was copied. {}", failure.message),
            });
            sleep(NOTE_MS).await;
            self.note.set(String::new());
        });
    }
}

fn write(rows: &[Row], selection: Selection, shown: &Arranged) -> String {
    let columns = shown.layout.columns.iter().zip(&shown.sources).enumerate();
    let columns: Vec<_> =
        columns.filter(|(index, _)| selection.columns().contains(index)).map(|(_, pair)| pair).collect();
    let (mut lines, mut cut) = (Vec::new(), 0);
    if selection == Selection::ALL {
        let names = columns.iter().map(|(column, _)| clipboard::cell(&column.name, Kind::Text));
        lines.push(names.collect::<Vec<_>>().join("\t"));
    }
    let spell = if lines.len() + rows.len() * columns.len() == 1 { clipboard::value } else { clipboard::cell };
    for row in rows {
        let cells = columns.iter().map(|(column, source)| {
            let text = row.get(**source).and_then(Option::as_deref).unwrap_or_default();
            cut += u64::from(is_cut(text));
            spell(text, column.kind)
        });
        lines.push(cells.collect::<Vec<_>>().join("\t"));
    }
    host().copy(&lines.join("\n"));
    let copied =
        format!("Copied {} of {}.", counted(rows.len() as u64, "row"), counted(columns.len() as u64, "column"));
    if cut == 0 {
        copied
    } else {
        format!("{copied} Cut short: {}. An export holds them whole.", counted(cut, "value"))
    }
}
