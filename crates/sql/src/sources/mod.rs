//! Where a query's rows come from: a table of the lake, a listing from its catalog, other files, or a range of numbers.

mod decode;
mod files;
mod keys;
mod listings;
mod pushdown;
mod read;
mod table;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use decode::decode;
pub(crate) use files::FileRequest;
pub use files::{Export, Files, Layout};
use futures::stream::BoxStream;
pub(crate) use keys::{KeyFilter, KeySet, Keys, bounds, is_integer, numbers};
use lakeglass_core::prune::Test;
use lakeglass_core::scan::{Piece, Sieve};
use lakeglass_core::{Column, Result, Value};
pub(crate) use listings::{Listing, Series, snapshot_row};
pub(crate) use read::Read;
pub(crate) use table::LakeTable;

use crate::error::external;
use crate::session::Context;

pub(crate) type Batches = BoxStream<'static, Result<RecordBatch>>;
pub(crate) type Pieces = BoxStream<'static, Result<Piece>>;

/// What is known, by the time that a source starts, of the rows that are not needed.
#[derive(Default)]
pub(crate) struct Hints {
    /// Each with the position of its column among those that are read.
    pub tests: Vec<(usize, Test)>,
    pub sieves: Vec<Sieve>,
}

#[async_trait]
pub(crate) trait Source: Send + Sync + 'static {
    fn columns(&self) -> Vec<Column>;

    /// Whether [`Self::open`] has a use for a filter. DataFusion applies every filter again in any case.
    fn prunes_by(&self, _filter: &Expr) -> bool {
        false
    }

    /// Whether rows that a filter rules out cost it little.
    fn skips_rows(&self) -> bool {
        false
    }

    async fn open(
        &self,
        context: &Arc<Context>,
        columns: &[usize],
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Opened>;

    async fn extent(&self, context: &Arc<Context>) -> Result<Extent> {
        let rows = self.open(context, &[], &[], None).await?.rows;
        Ok(Extent { rows: rows.get_value().map_or(0, |rows| *rows as u64), bounds: HashMap::new() })
    }

    /// Some of the rows that [`Self::open`] would give, if that is cheap.
    async fn sample(&self, _: &Arc<Context>, _columns: &[usize], _filters: &[Expr]) -> Result<Option<Sample>> {
        Ok(None)
    }
}

/// Roughly what a source holds.
pub(crate) struct Extent {
    pub rows: u64,
    /// By the name of the column.
    pub bounds: HashMap<String, [Value; 2]>,
}

pub(crate) struct Sample {
    pub rows: RecordBatch,
    /// How many rows they stand for.
    pub among: u64,
}

pub(crate) struct Opened {
    /// For EXPLAIN.
    pub description: String,
    pub rows: Precision<usize>,
    /// A recursive query reads its sources more than once.
    pub start: Box<dyn Fn(Hints) -> Pieces + Send + Sync>,
}

/// A source, as DataFusion's planner sees it.
pub(crate) struct Provider {
    context: Arc<Context>,
    source: Box<dyn Source>,
    schema: SchemaRef,
}

impl Provider {
    pub fn new(context: Arc<Context>, source: Box<dyn Source>) -> Self {
        // A table may have a `rowid` of its own.
        let columns = source.columns();
        let fields =
            lakeglass_core::distinct_names(columns.iter().map(|column| column.name.as_str())).into_iter().zip(&columns);
        let fields: Vec<_> = fields.map(|(name, column)| Field::new(name, column.ty.to_arrow(), true)).collect();
        Self { context, source, schema: Arc::new(Schema::new(fields)) }
    }

    pub fn skips_rows(&self) -> bool {
        self.source.skips_rows()
    }

    pub async fn extent(&self) -> Result<Extent> {
        self.source.extent(&self.context).await
    }

    pub async fn sample(&self, names: &[&str], filters: &[Expr]) -> Result<Option<Sample>> {
        let columns: Vec<usize> = names.iter().filter_map(|name| self.schema.index_of(name).ok()).collect();
        self.source.sample(&self.context, &columns, filters).await
    }
}

#[async_trait]
impl TableProvider for Provider {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> EngineResult<Vec<TableProviderFilterPushDown>> {
        use TableProviderFilterPushDown::{Inexact, Unsupported};
        Ok(filters.iter().map(|filter| if self.source.prunes_by(filter) { Inexact } else { Unsupported }).collect())
    }

    async fn scan(
        &self,
        _: &dyn Session,
        columns: Option<&[usize]>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> EngineResult<Arc<dyn ExecutionPlan>> {
        let columns = columns.map_or_else(|| (0..self.schema.fields().len()).collect(), <[usize]>::to_vec);
        let opened = self.source.open(&self.context, &columns, filters, limit).await.map_err(external)?;
        Ok(Arc::new(Read::new(opened, self.schema.project(&columns)?.into(), self.context.options.clone())))
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&self.schema, f)
    }
}
