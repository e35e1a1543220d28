//! DuckDB's tables as an SQLite file, declared and spelled as in the SQLite catalogs that DuckDB writes.

use bytes::Bytes;
use lakeglass_duckdb_file::Table;
use rusqlite::{Connection, MAIN_DB};

use super::values::Spelling;
use crate::catalog::quoted;
use crate::{Error, Result};

pub(super) fn to_sqlite(mut tables: Vec<Table>) -> Result<Bytes> {
    let schema = lake_schema(&tables)?;
    tables.retain(|table| table.schema == schema);
    let mut connection = Connection::open_in_memory()?;
    connection.execute_batch("PRAGMA journal_mode = OFF; BEGIN")?;
    for table in tables {
        copy(&table, &mut connection).map_err(|error| error.context(&table.name))?;
    }
    connection.execute_batch("COMMIT")?;
    Ok(connection.serialize(MAIN_DB)?.to_vec().into())
}

/// One file can hold a lake in each of its schemas.
fn lake_schema(tables: &[Table]) -> Result<String> {
    let lakes = tables.iter().filter(|table| table.name == "ducklake_metadata");
    match &lakes.map(|table| table.schema.as_str()).collect::<Vec<_>>()[..] {
        [] => Err(Error::invalid("this database is not a DuckLake catalog: it has no table ducklake_metadata")
            .hint("Give the file that DuckDB attached with ATTACH 'ducklake:…'.")),
        [only] => Ok((*only).into()),
        several if several.contains(&"main") => Ok("main".into()),
        several => Err(Error::unsupported(format!("it holds several lakes, in the schemas {}", several.join(", ")))
            .hint("In DuckDB, copy the tables of one into a file of their own.")),
    }
}

fn copy(table: &Table, connection: &mut Connection) -> Result<()> {
    let (mut declarations, mut key, mut spellings) = (Vec::new(), Vec::new(), Vec::new());
    for column in &table.columns {
        let (name, spelling) = (quoted(&column.name), Spelling::of(&column.ty)?);
        let required = if column.is_required { " NOT NULL" } else { "" };
        declarations.push(format!("{name} {}{required}", spelling.declared_type()));
        key.extend(column.is_key.then_some(name));
        spellings.push(spelling);
    }
    // The key of ducklake_snapshot is all that keeps two writers from making the same commit.
    declarations.extend((!key.is_empty()).then(|| format!("PRIMARY KEY({})", key.join(", "))));
    let name = quoted(&table.name);
    connection.execute_batch(&format!("CREATE TABLE {name}({})", declarations.join(", ")))?;
    let mut insert =
        connection.prepare(&format!("INSERT INTO {name} VALUES (?{})", ",?".repeat(spellings.len() - 1)))?;
    for row in table.rows() {
        for (i, (value, spelling)) in row.zip(&spellings).enumerate() {
            insert.raw_bind_parameter(i + 1, spelling.cell(value)?)?;
        }
        insert.raw_execute()?;
    }
    Ok(())
}
