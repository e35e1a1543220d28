//! CSV, JSON and Parquet files that are no part of the lake.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::common::stats::Precision;
use datafusion::logical_expr::Expr;
use lakeglass_core::export::CsvStyle;
use lakeglass_core::scan::LooseFile;
use lakeglass_core::{Column, Result};
use lakeglass_import::{Progress, Reader};

use super::{Opened, Source};
use crate::session::{Context, Rows};

/// A session's way to files outside its lake.
#[async_trait(?Send)]
pub trait Files: Send + Sync {
    /// The files that a path, a glob or a URL stands for, in order. None is an error.
    async fn find(&self, pattern: &str) -> Result<Vec<LooseFile>>;

    /// Writes a whole file, or else leaves whatever was there.
    async fn write(&self, export: Export, rows: Rows) -> Result<()>;
}

/// What `COPY … TO` says.
pub struct Export {
    pub path: String,
    pub layout: Layout,
    pub is_gzipped: bool,
}

pub enum Layout {
    Csv(CsvStyle),
    Json { is_array: bool },
    Parquet { compression: String },
}

/// Files, and how to read them.
#[derive(Clone, PartialEq)]
pub(crate) struct FileRequest {
    pub patterns: Vec<String>,
    pub options: lakeglass_import::Options,
}

impl FileRequest {
    pub async fn open(&self, context: &Context) -> Result<Reader> {
        let mut files = Vec::new();
        for pattern in &self.patterns {
            files.extend(context.files()?.find(pattern).await?);
        }
        Reader::open(files, self.options.clone(), Progress::default()).await
    }
}

impl Context {
    pub(crate) fn files(&self) -> Result<&dyn Files> {
        self.options.files.as_deref().ok_or_else(|| {
            lakeglass_core::Error::unsupported("Here SQL reaches no file outside the lake")
                .hint("Run this on the command line, with lakeglass sql.")
        })
    }
}

#[async_trait]
impl Source for Reader {
    fn columns(&self) -> Vec<Column> {
        self.columns().to_vec()
    }

    async fn open(&self, _: &Arc<Context>, columns: &[usize], _: &[Expr], _: Option<usize>) -> Result<Opened> {
        let description = match self.files() {
            [file] => file.name().to_owned(),
            files => format!("{} files", files.len()),
        };
        // Only so that a join keeps its smaller side in memory.
        let rows = self.files().iter().map(LooseFile::size).sum::<u64>() / (8 * self.columns().len().max(1) as u64);
        let (reader, columns) = (self.clone(), columns.to_vec());
        let start = Box::new(move |_| reader.pieces_of(&columns));
        Ok(Opened { description, rows: Precision::Inexact(rows.try_into().unwrap_or(usize::MAX)), start })
    }
}
