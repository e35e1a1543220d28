//! The guided example. Each step is a link to its SQL, which the user runs.

use leptos::prelude::*;

use crate::state::{Explorer, Playground, Route};
use crate::ui::button::button;
use crate::ui::icons::{ARROW, CLOSE};

pub const FIRST_STEP: &str = STEPS[0].2;

/// A title, what to notice, and the SQL.
const STEPS: [(&str, &str, &str); 6] = [
    (
        "Create a table",
        "Press Run. Each statement that changes the lake adds a snapshot to its history.",
        "CREATE TABLE trips (trip_id INTEGER, city VARCHAR, fare DECIMAL(8,2));\nFROM trips;",
    ),
    (
        "Add rows",
        "So few rows stay in the catalog. More would go to a Parquet file.",
        "INSERT INTO trips VALUES (1, 'Oslo', 21.50), (2, 'Lima', 9.75);\nFROM trips;",
    ),
    (
        "Correct a fare",
        "The old value is not overwritten: the snapshot before this one keeps it.",
        "UPDATE trips SET fare = 10.25 WHERE trip_id = 2;\nFROM trips;",
    ),
    (
        "Add a column",
        "No row is rewritten. Those that were there have NULL in it.",
        "ALTER TABLE trips ADD COLUMN tip DECIMAL(8,2);\nFROM trips;",
    ),
    ("Look back", "At version 2, Lima has its old fare and there is no tip.", "FROM trips AT (VERSION => 2);"),
    (
        "See what changed",
        "Every insert and update, with its snapshot. From here on, the lake is yours.",
        "FROM ducklake_table_changes('lake', 'main', 'trips', 1, 4);",
    ),
];

/// Shown once the editor holds a step, and from then on until it is closed.
pub fn guide() -> AnyView {
    let (route, playground) = (expect_context::<Route>(), expect_context::<Playground>());
    let explorer = expect_context::<Explorer>();
    let linked =
        Memo::new(move |_| route.link.with(|link| STEPS.iter().position(|step| link.sql.as_deref() == Some(step.2))));
    Effect::new(move || _ = linked.get().filter(|_| playground.is_open()).map(|at| playground.guide.set(Some(at))));
    let step = move |at: usize| {
        let (title, remark, _) = STEPS[at];
        // Each of the first four makes the snapshot that the next one needs.
        let is_done = explorer.lake.read_value().latest.version > at.min(3) as i64;
        let next = STEPS.get(at + 1).filter(|_| is_done).map(|next| {
            let go = move || route.edit(|link| (link.sql, link.at) = (Some(next.2.into()), None));
            button("", Some(ARROW), "Next step", go)
        });
        view! {
            <section class="guide" aria-label="Guided example">
                <span class="badge">{format!("{} of {}", at + 1, STEPS.len())}</span>
                <p role="status"><strong>{title} ". "</strong> {remark}</p>
                {next}
                {button("quiet icon-only", Some(CLOSE), "Close the example", move || playground.guide.set(None))}
            </section>
        }
        .into_any()
    };
    (move || playground.guide.get().map(step)).into_any()
}
