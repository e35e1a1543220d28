//! The rows and the count of a table at a snapshot, under the grid's filters.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::Date;
use lakeglass_core::catalog::Name;
use lakeglass_core::prune::{Comparison, Predicate, Test, lowered};
use lakeglass_core::scan::{Pager, Plan, Request, Scan};
use lakeglass_core::{At, Error, Lake, Result, Table, Type, Value};
use lakeglass_protocol::{Filter, Operator, Page, View};
use lakeglass_store::Transport;

use crate::opening::OpenLake;
use crate::pace::{breathe, reporting};
use crate::replies::{self, MAX_WINDOW_ROWS};

const FIRST_SORTED_ROWS: u64 = 2000;
const KEPT_VIEWS: usize = 12;
/// How long a search may take before the rows that it has found so far are read and shown.
const PATIENCE_MS: f64 = 150.0;
/// Of a catalog in pieces, a view lists the files for this many times the rows that are asked for, and no fewer than
/// `FEWEST_PLANNED_ROWS`.
const PLANNED_AHEAD: u64 = 4;
const FEWEST_PLANNED_ROWS: u64 = 10_000;

/// The views last used, with what their searches have found; the latest is last.
#[derive(Default)]
pub struct Views(RefCell<Vec<(View, Rc<OpenView>)>>);

struct OpenView {
    pager: Pager,
    /// If the catalog knows, even where the plan has a limit.
    rows: Option<u64>,
    lake: Lake,
    transport: Transport,
}

impl OpenLake {
    pub async fn rows(&self, view: &View, offset: u64, limit: u64, report: &dyn Fn(&Page)) -> Result<Page> {
        let end = offset.saturating_add(limit.min(MAX_WINDOW_ROWS));
        let (open, rows) = (self.view(view, end).await?, RefCell::new(Vec::new()));
        let search = async {
            let mut last_shown = Date::now();
            loop {
                let (found, is_complete) = open.pager.progress();
                let (next, is_done) = (offset + rows.borrow().len() as u64, is_complete || found >= end);
                if is_done || (found > next && Date::now() - last_shown > PATIENCE_MS) {
                    let batches = open.pager.rows(next, end - next).await?;
                    rows.borrow_mut().extend(replies::rows(&batches, &open.pager.scan().plan().request.columns));
                    last_shown = Date::now();
                }
                if is_done {
                    return Ok(());
                }
                open.pager.advance().await?;
                breathe().await;
            }
        };
        let outcome = reporting(search, || report(&open.page(offset, rows.borrow().clone()))).await;
        self.settle(view, outcome.map(|()| open.page(offset, rows.take())))
    }

    pub async fn count(&self, view: &View, report: &dyn Fn(&Page)) -> Result<Page> {
        let open = self.view(view, 0).await?;
        let search = async {
            while !open.known_rows().1 {
                open.pager.advance().await?;
                breathe().await;
            }
            Ok(())
        };
        let outcome = reporting(search, || report(&open.page(0, Vec::new()))).await;
        self.settle(view, outcome.map(|()| open.page(0, Vec::new())))
    }

    /// Forgets a view that failed, so that asking again tries again.
    fn settle(&self, view: &View, outcome: Result<Page>) -> Result<Page> {
        outcome.inspect_err(|_| self.views.0.borrow_mut().retain(|(kept, _)| kept != view))
    }

    /// One that can give the rows before `end`.
    async fn view(&self, view: &View, end: u64) -> Result<Rc<OpenView>> {
        let kept = self.views.0.borrow_mut().extract_if(.., |(kept, _)| kept == view).next();
        let open = match kept {
            Some((_, open)) if open.pager.scan().plan().request.limit.is_none_or(|limit| end <= limit) => open,
            _ => Rc::new(self.plan(view, end).await?),
        };
        let mut views = self.views.0.borrow_mut();
        views.push((view.clone(), open.clone()));
        if views.len() > KEPT_VIEWS {
            views.remove(0);
        }
        Ok(open)
    }

    async fn plan(&self, view: &View, end: u64) -> Result<OpenView> {
        let ((lake, transport), (table, predicate)) = (self.metered(), self.resolve(view).await?);
        let counted = match lake.catalog().is_in_pieces() && view.filters.is_empty() {
            true => Plan::new(lake.catalog(), Request::count(table.clone())).await?.exact_rows(),
            false => None,
        };
        let limit = counted.map(|_| end.saturating_mul(PLANNED_AHEAD).max(FEWEST_PLANNED_ROWS));
        let plan = Plan::new(lake.catalog(), Request { predicate, limit, ..Request::all(table) }).await?;
        Ok(OpenView {
            rows: counted.or(plan.exact_rows()),
            pager: Pager::new(Scan::new(&lake, plan))?,
            lake,
            transport,
        })
    }

    /// The filters are read here, as for an unsorted view, so that sorting never changes which rows there are.
    pub async fn sorting(&self, view: &View, column: &str, descending: bool) -> Result<String> {
        let (table, predicate) = self.resolve(view).await?;
        let [schema, name, column] = [&table.name.schema, &table.name.name, &table.column(column)?.name]
            .map(|name| format!("\"{}\"", name.replace('"', "\"\"")));
        let (condition, direction) = (predicate.to_sql(), if descending { "DESC" } else { "ASC" });
        let sorted = format!("SELECT * FROM lake.{schema}.{name} WHERE {condition} ORDER BY {column} {direction}");
        if table.columns.iter().any(|column| column.name.eq_ignore_ascii_case("rowid")) {
            return Ok(sorted);
        }
        // The second branch, which holds every row, runs only if it is scrolled to. Ids break ties alike in both.
        Ok(format!(
            "({sorted}, rowid LIMIT {FIRST_SORTED_ROWS}) UNION ALL ({sorted}, rowid OFFSET {FIRST_SORTED_ROWS})"
        ))
    }

    pub async fn resolve(&self, view: &View) -> Result<(Table, Predicate)> {
        let catalog = self.lake.catalog();
        let snapshot = catalog.snapshot(At::Version(view.at)).await?;
        let table = catalog.table(&catalog.find(&Name::parse(&view.table)?, view.at)?, &snapshot)?;
        let predicate =
            Predicate::And(view.filters.iter().map(|filter| predicate(filter, &table)).collect::<Result<_>>()?);
        Ok((table, predicate))
    }
}

impl OpenView {
    fn known_rows(&self) -> (u64, bool) {
        self.rows.map_or_else(|| self.pager.progress(), |rows| (rows, true))
    }

    fn page(&self, offset: u64, rows: Vec<Vec<Option<String>>>) -> Page {
        let (scan, (known_rows, complete)) = (self.pager.scan(), self.known_rows());
        let (columns, mut work) =
            (replies::columns(&scan.plan().request.columns), replies::work([scan], &self.transport));
        // Files past the plan's limit are not ruled out: scrolling gets to them.
        if scan.plan().request.limit.is_some() {
            work.files_planned += std::mem::take(&mut work.files_skipped);
        }
        Page { columns, offset, rows, known_rows, complete, work, data: self.lake.data_location() }
    }
}

fn predicate(filter: &Filter, table: &Table) -> Result<Predicate> {
    let column = table.column(&filter.column)?;
    let compare = |comparison| {
        if matches!(column.ty, Type::Variant | Type::Geometry) {
            return Err(Error::invalid(format!("a {} has no order", column.ty)).hint("Use contains, or SQL."));
        }
        let value = Value::parse_exact(&filter.value, &column.ty).map_err(|error| match error.hint {
            Some(_) => error,
            None => error.hint("Write the value as the grid shows this column's values, without quotes."),
        });
        Ok(Test::Compare(comparison, value?))
    };
    let test = match filter.op {
        Operator::Eq => compare(Comparison::Eq),
        Operator::Ne => compare(Comparison::Ne),
        Operator::Lt => compare(Comparison::Lt),
        Operator::Le => compare(Comparison::Le),
        Operator::Gt => compare(Comparison::Gt),
        Operator::Ge => compare(Comparison::Ge),
        Operator::Starts => Ok(Test::StartsWith(filter.value.clone())),
        Operator::Contains => Ok(Test::Contains(lowered(&filter.value))),
        Operator::Null => Ok(Test::IsNull),
        Operator::NotNull => Ok(Test::IsNotNull),
    };
    Ok(Predicate::on(column, test.map_err(|error| error.context(format_args!("The filter on {}", column.name)))?))
}
