//! Hands rows to a program, no faster than it takes them.

use arrow_array::RecordBatch;
use futures::{StreamExt, TryStreamExt};
use js_sys::{Array, BigInt, Function, Map, Object, Promise, Uint8Array};
use lakeglass_core::export::arrow;
use lakeglass_core::scan::{Pager, Plan, Request, Scan};
use lakeglass_core::{Column, Result, Type, Value, distinct_names};
use lakeglass_protocol::{Contents, Failure, Reading, View};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::download::Batches;
use crate::opening::OpenLake;
use crate::pace::breathe;
use crate::replies::{self, failure};

/// How many values of a part of a table are fetched at once.
const WINDOW_CELLS: u64 = 1 << 21;
const BATCH_ROWS: u64 = 8192;

impl OpenLake {
    pub async fn send_rows(&self, reading: &Reading, taker: &Function) -> Result<(), Failure> {
        let open;
        let (columns, batches) = match &reading.contents {
            Contents::Table(view) => return self.send_table(view, reading, taker).await.map_err(failure),
            Contents::Diff(comparison) => {
                open = self.diff(comparison).await.map_err(failure)?;
                open.diff.records()
            }
            #[cfg(feature = "sql")]
            Contents::Query { text, at } => self.whole_result(text, *at).await?,
            #[cfg(not(feature = "sql"))]
            Contents::Query { .. } => return Err(replies::needs_sql()),
        };
        Sender::start(columns, reading, taker).await.map_err(failure)?.send_all(batches).await.map_err(failure)
    }

    async fn send_table(&self, view: &View, reading: &Reading, taker: &Function) -> Result<()> {
        let (table, predicate) = self.resolve(view).await?;
        let mut columns: Vec<Column> = Vec::new();
        let mut add = |column: &Column| {
            columns.extend((!columns.iter().any(|known| known.id == column.id)).then(|| column.clone()));
            columns.len()
        };
        let mut wanted = 0;
        match &reading.columns {
            Some(names) => names.iter().try_for_each(|name| table.column(name).map(|column| wanted = add(column)))?,
            None => table.columns.iter().for_each(|column| wanted = add(column)),
        }
        predicate.conditions().into_iter().for_each(|condition| _ = add(&condition.path[0]));

        let mut sender = Sender::start(columns[..wanted].to_vec(), reading, taker).await?;
        let window = WINDOW_CELLS / columns.len().max(1) as u64;
        let plan = Plan::new(self.lake.catalog(), Request { columns, predicate, ..Request::all(table) }).await?;
        let scan = Scan::new(&self.lake, plan);
        if reading.offset == 0 && reading.end.is_none() {
            return sender.send_all(scan.matching_batches().boxed_local()).await;
        }
        // The pager fetches no rows before the offset or after the end.
        let pager = Pager::new(scan)?;
        sender.position = reading.offset;
        while sender.position < sender.end {
            let (start, end) = (sender.position, sender.end.min(sender.position.saturating_add(window)));
            while !pager.progress().1 && pager.progress().0 < end {
                pager.advance().await?;
                breathe().await;
            }
            for batch in pager.rows(start, end - start).await? {
                sender.send(&batch).await?;
            }
            if sender.position < end {
                break;
            }
        }
        Ok(())
    }
}

struct Sender<'a> {
    reading: &'a Reading,
    taker: &'a Function,
    columns: Vec<Column>,
    /// Of the next row that it is given.
    position: u64,
    end: u64,
}

impl<'a> Sender<'a> {
    async fn start(mut columns: Vec<Column>, reading: &'a Reading, taker: &'a Function) -> Result<Self> {
        let names = distinct_names(columns.iter().map(|column| column.name.as_str()));
        columns.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
        let schema = if reading.arrow { bytes(&arrow::schema(&columns)?) } else { JsValue::UNDEFINED };
        hand_over([("columns", crate::to_js(&replies::columns(&columns))), ("arrow", schema)], taker).await;
        Ok(Self { reading, taker, columns, position: 0, end: reading.end.unwrap_or(u64::MAX) })
    }

    async fn send_all(mut self, mut batches: Batches<'_>) -> Result<()> {
        while self.position < self.end
            && let Some(batch) = batches.try_next().await?
        {
            self.send(&batch).await?;
            breathe().await;
        }
        Ok(())
    }

    async fn send(&mut self, batch: &RecordBatch) -> Result<()> {
        let first = self.position;
        self.position += batch.num_rows() as u64;
        let (mut start, end) = (first.max(self.reading.offset), self.position.min(self.end));
        while start < end {
            let length = BATCH_ROWS.min(end - start);
            let part = batch.slice((start - first) as usize, length as usize);
            let data =
                if self.reading.arrow { bytes(&arrow::batch(&self.columns, &part)?) } else { self.values(&part) };
            hand_over([("length", (length as u32).into()), ("data", data)], self.taker).await;
            start += length;
        }
        Ok(())
    }

    fn values(&self, batch: &RecordBatch) -> JsValue {
        let arrays = self.columns.iter().zip(batch.columns());
        list(&mut arrays.map(|(column, array)| {
            list(&mut (0..array.len()).map(|row| exact(&Value::of_array(array, row), &column.ty)))
        }))
    }
}

async fn hand_over(members: [(&str, JsValue); 2], taker: &Function) {
    let taken = taker.call1(&JsValue::NULL, &object(&mut members.into_iter())).unwrap_or_default();
    JsFuture::from(Promise::resolve(&taken)).await.ok();
}

/// What JavaScript has no exact type for is text, as DuckDB writes it.
fn exact(value: &Value, ty: &Type) -> JsValue {
    match (value, ty) {
        (Value::Null, _) => JsValue::NULL,
        (Value::Boolean(value), _) => (*value).into(),
        (Value::Float(value), _) => (*value).into(),
        (Value::Text(text), _) => text.into(),
        (Value::Bytes(value), _) => bytes(value),
        (_, Type::Integer { bits, .. }) => match value.as_i64() {
            Some(small) if *bits <= 32 => (small as f64).into(),
            Some(small) => small.into(),
            None => BigInt::new(&value.to_text(ty).into()).map_or_else(Into::into, Into::into),
        },
        (Value::List(items), Type::List(element)) => list(&mut items.iter().map(|item| exact(item, &element.ty))),
        (Value::Struct(values), Type::Struct(fields)) => {
            let mut members = fields.iter().zip(values).map(|(field, value)| (&*field.name, exact(value, &field.ty)));
            if ty.is_row() { list(&mut members.map(|(_, value)| value)) } else { object(&mut members) }
        }
        (Value::Map(entries), Type::Map(keys, values)) => {
            let map = Map::new();
            entries.iter().for_each(|(key, value)| _ = map.set(&exact(key, &keys.ty), &exact(value, &values.ty)));
            map.into()
        }
        _ => value.to_text(ty).into(),
    }
}

fn bytes(bytes: &[u8]) -> JsValue {
    Uint8Array::from(bytes).into()
}

fn list(items: &mut dyn Iterator<Item = JsValue>) -> JsValue {
    items.collect::<Array>().into()
}

/// Made from entries, since assigning to `__proto__` would make no member.
fn object(members: &mut dyn Iterator<Item = (&str, JsValue)>) -> JsValue {
    let entries = list(&mut members.map(|(name, value)| Array::of2(&name.into(), &value).into()));
    Object::from_entries(&entries).map_or_else(|thrown| thrown, Into::into)
}
