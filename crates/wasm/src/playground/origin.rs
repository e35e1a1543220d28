//! The catalog that a playground's commits go to. It has one writer: the page sees to that.

use std::cell::RefCell;
use std::collections::BTreeMap;

use async_trait::async_trait;
use js_sys::Function;
use lakeglass_core::catalog::sqlite::Sqlite;
use lakeglass_core::catalog::{Cell, Database, Origin, Row, Writable};
use lakeglass_core::{Column, Result};
use wasm_bindgen::JsValue;

use super::folder::{CATALOG, blob};

thread_local! {
    static ON_COMMIT: RefCell<Option<Function>> = const { RefCell::new(None) };
}

/// `listener` gets the folder, with the new catalog and every file that it names.
pub fn report_commits_to(listener: Function) {
    ON_COMMIT.set(Some(listener));
}

pub struct MemoryCatalog(Sqlite);

impl MemoryCatalog {
    pub fn new(file: &[u8]) -> Result<Self> {
        Sqlite::from_bytes(file).map(Self)
    }

    fn hand_over(&self) -> Option<JsValue> {
        let catalog = blob(None, &self.0.to_bytes().ok()?).ok()?;
        let files = lakeglass_store::folder().set(&CATALOG.into(), &catalog.into());
        ON_COMMIT.with_borrow(|listener| listener.as_ref()?.call1(&JsValue::NULL, &files).ok())
    }
}

#[async_trait]
impl Database for MemoryCatalog {
    async fn tables(&self) -> Result<BTreeMap<String, Vec<Column>>> {
        self.0.tables().await
    }

    async fn query(&self, sql: &str) -> Result<Vec<Row>> {
        self.0.query(sql).await
    }
}

#[async_trait]
impl Writable for MemoryCatalog {
    async fn execute_each(&self, sql: &str, values: &[Vec<Cell>]) -> Result<u64> {
        let touched = self.0.execute_each(sql, values).await?;
        // An error would not do: the writer would find its commit here, and report one that the page never got.
        if sql == "COMMIT" && self.hand_over().is_none() {
            wasm_bindgen::throw_str("there was no room for the new catalog");
        }
        Ok(touched)
    }
}

#[async_trait]
impl Origin for MemoryCatalog {
    async fn revision(&self) -> Result<i64> {
        Ok(0)
    }

    async fn copy(&self) -> Result<Sqlite> {
        Sqlite::from_bytes(&self.0.to_bytes()?)
    }

    async fn lock(&self) -> Result<()> {
        self.0.execute("BEGIN").await.map(drop)
    }

    async fn outwait_others(&self) -> Result<()> {
        Ok(())
    }

    async fn neighbours(&self) -> Result<Vec<Sqlite>> {
        Ok(Vec::new())
    }
}
