//! CREATE SCHEMA, TABLE and VIEW.

use lakeglass_core::catalog::{Name, View};
use lakeglass_core::{Column, Error, Value};

use super::Target;
use crate::error::{Result, SqlError, invalid};
use crate::syntax::statement::{ColumnDefinition, Existing, Written};
use crate::syntax::{OWN_LAKE, ast, types, with_name_replaced};

impl Target<'_> {
    pub(super) async fn create_schema(&mut self, existing: Existing) -> Result<()> {
        let [name] = self.parts() else { return invalid(format!("No lake named {} is attached", self.path.parts[0])) };
        let name = name.clone();
        match (self.writer.schema(&name), existing) {
            (Ok(_), Existing::Keep) => return Ok(()),
            (Ok(schema), Existing::Replace) => self.writer.drop_schema(schema, false).await?,
            _ => {}
        }
        self.writer.create_schema(&name).await.map_err(|error| self.path.blame(error))
    }

    /// The name, unless what has it is to be kept.
    fn free_name(&self, existing: Existing) -> Result<Option<Name>> {
        let name = self.name()?;
        self.writer.schema(&name.schema).map_err(|error| self.path.blame(error))?;
        Ok((existing != Existing::Keep || self.writer.find(&name).is_err()).then_some(name))
    }

    async fn make_way(&mut self, name: &Name, kind: &str, existing: Existing) -> Result<()> {
        match self.writer.find(name) {
            Ok(_) if existing == Existing::Replace => Ok(self.writer.drop(self.entry(kind)?).await?),
            _ => Ok(()),
        }
    }

    pub(super) async fn create_table(&mut self, existing: Existing, definitions: &[ColumnDefinition]) -> Result<()> {
        let Some(name) = self.free_name(existing)? else { return Ok(()) };
        let mut columns = Vec::new();
        for definition in definitions {
            if definition.path.parts.len() > 1 {
                return Err(definition
                    .path
                    .blame(Error::invalid("A column's name with a dot in it needs double quotes")));
            }
            columns.push(self.column(definition).await?);
        }
        self.make_way(&name, "table", existing).await?;
        self.writer.create_table(&name, columns).await.map(drop).map_err(|error| self.path.blame(error))
    }

    pub(super) async fn create_table_as(
        &mut self,
        existing: Existing,
        names: &[String],
        query: &ast::Query,
        has_data: bool,
    ) -> Result<Option<u64>> {
        let Some(name) = self.free_name(existing)? else { return Ok(None) };
        // The query is planned first, since it may read the table that it replaces.
        let rows = self.scope.run(self.scope.bind(|binder| binder.new_table(query, names)).await?).await?;
        self.make_way(&name, "table", existing).await?;
        let table = self.writer.create_table(&name, rows.columns).await.map_err(|error| self.path.blame(error))?;
        if has_data { super::rows::append(self.writer, table, rows.batches).await.map(Some) } else { Ok(None) }
    }

    pub(super) async fn create_view(&mut self, existing: Existing, names: &[String], text: &Written) -> Result<()> {
        let Some(name) = self.free_name(existing)? else { return Ok(()) };
        // The next reader may call the lake something else.
        let lake = &self.scope.lakes[self.lake].name;
        let is_other_name = self.writer.catalog().schemas(self.writer.snapshot().version).iter().any(|schema| {
            schema.name.eq_ignore_ascii_case(lake)
                || schema.entries.iter().any(|entry| entry.name.name.eq_ignore_ascii_case(lake))
        });
        let sql = if is_other_name { text.0.clone() } else { with_name_replaced(&text.0, lake, OWN_LAKE, true)? };
        let view = View { dialect: "duckdb".into(), sql, column_aliases: names.to_vec() };
        self.make_way(&name, "view", existing).await?;
        let explained = |error: SqlError| match error.error.message.contains(&format!("no table {name} ")) {
            true => self.path.blame(Error::invalid("A view cannot read itself, nor the one that it replaces")),
            false => error.within("view"),
        };
        self.scope
            .following(self.lake, self.writer)
            .bind(|binder| binder.check_view(self.lake, &name, &view))
            .await
            .map_err(explained)?;
        self.writer.create_view(&name, view).await.map_err(|error| self.path.blame(error))
    }

    pub(super) async fn column(&self, definition: &ColumnDefinition) -> Result<Column> {
        let ColumnDefinition { path, data_type, is_required, default } = definition;
        let ty = types::resolve(data_type)
            .map_err(|error| error.error.context(format_args!("Column {}", path.parts.join("."))))?;
        let mut column = Column { nullable: !is_required, ..Column::new(&path.parts[path.parts.len() - 1], ty) };
        column.initial_default =
            self.set_default(&mut column, default.as_ref()).await.map_err(|error| path.blame(error))?;
        Ok(column)
    }

    /// Gives the default's value as text, if it is the same every time.
    pub(super) async fn set_default(
        &self,
        column: &mut Column,
        default: Option<&(ast::Expr, Written)>,
    ) -> Result<Option<String>> {
        column.default = None;
        let Some((expr, Written(sql))) = default else { return Ok(None) };
        let bind = |binder: &mut crate::bind::Binder| {
            let first = binder.default(expr, &column.ty)?;
            binder.now += 400 * 86_400_000_000 + 3_661_000_001;
            Ok((first.expr.is_volatile() || first != binder.default(expr, &column.ty)?, first.evaluate("A default")?))
        };
        let (varies, value) = self.scope.bind(bind).await?;
        if !varies && value == Value::Null {
            return Ok(None);
        }
        if column.ty.is_nested() || matches!(column.ty, lakeglass_core::Type::Variant | lakeglass_core::Type::Geometry)
        {
            return invalid(format!("DuckLake has no defaults for a {}", column.ty));
        }
        let text = value.to_text(&column.ty);
        column.default = Some(if varies { sql.clone() } else { format!("'{}'", text.replace('\'', "''")) });
        Ok((!varies).then_some(text))
    }
}
