//! Which column of one snapshot is which of the other, and when two of their values are the same.

use std::collections::HashMap;

use arrow_array::Array;

use super::DiffCell;
use crate::scan::Picked;
use crate::value::{raw_values, widening};
use crate::{Column, Error, Result, Table, Value};

#[derive(Clone, Debug)]
pub struct DiffColumn {
    /// As it is at each snapshot.
    pub sides: [Option<Column>; 2],
    /// How many of the changed rows have changed in it.
    pub changed_rows: u64,
    /// Its position at each snapshot.
    pub(super) places: [Option<usize>; 2],
    /// The side with the later snapshot, whose nested types are the wider.
    later: usize,
    /// Whether the two are of different tables, so that the ids of their fields mean nothing.
    is_replaced: bool,
}

/// What rows are matched by. With no columns, that is their ids.
pub(super) struct Keys {
    pub columns: Vec<DiffColumn>,
    pub must_be_unique: bool,
}

fn is_same(a: &Column, b: &Column, is_replaced: bool) -> bool {
    if is_replaced { a.name.eq_ignore_ascii_case(&b.name) } else { a.id == b.id }
}

pub(super) fn matched(tables: &[Option<Table>; 2], is_replaced: bool) -> Vec<DiffColumn> {
    let [old, new] = tables.each_ref().map(|table| table.as_ref().map_or(&[][..], |table| &table.columns));
    let among =
        |columns: &[Column], column: &Column| columns.iter().position(|other| is_same(column, other, is_replaced));
    let kept = new.iter().enumerate().map(|(at, column)| [among(old, column), Some(at)]);
    let dropped = (0..old.len()).filter(|at| among(new, &old[*at]).is_none()).map(|at| [Some(at), None]);
    let [from, to] = tables.each_ref().map(|table| table.as_ref().map(|table| table.version));
    let column = |places: [Option<usize>; 2]| DiffColumn {
        sides: [places[0].map(|at| old[at].clone()), places[1].map(|at| new[at].clone())],
        changed_rows: 0,
        places,
        later: usize::from(from <= to),
        is_replaced,
    };
    kept.chain(dropped).map(column).collect()
}

/// The rows of a table that was replaced have no ids in common, so with no keys they match by all that they hold.
pub(super) fn keys(columns: &[DiffColumn], names: &[String], is_replaced: bool) -> Result<Keys> {
    let is_shared = |column: &&DiffColumn| column.sides.iter().all(Option::is_some);
    let has_both_sides = (0..2).all(|side| columns.iter().any(|column| column.sides[side].is_some()));
    let key = |name: &String| {
        let has_name = |side: usize| {
            columns
                .iter()
                .find(|column| column.sides[side].as_ref().is_some_and(|own| own.name.eq_ignore_ascii_case(name)))
        };
        let found = has_name(1)
            .or_else(|| has_name(0))
            .ok_or_else(|| Error::invalid(format!("The table has no column {name}")))?;
        match is_shared(&found) || !has_both_sides {
            true => Ok(found.clone()),
            false => Err(Error::invalid(format!("{name} cannot be a key: only one of the snapshots has it"))),
        }
    };
    let chosen = names.iter().map(key).collect::<Result<Vec<_>>>()?;
    Ok(match chosen.is_empty() || !has_both_sides {
        true => Keys {
            columns: columns.iter().filter(is_shared).filter(|_| is_replaced).cloned().collect(),
            must_be_unique: false,
        },
        false => Keys { columns: chosen, must_be_unique: true },
    })
}

impl DiffColumn {
    /// As it is at the second snapshot, if it is there.
    pub fn column(&self) -> &Column {
        self.sides.iter().flatten().next_back().expect("a column is on one side at least")
    }

    pub fn name(&self) -> &str {
        &self.column().name
    }

    /// A cell's values as text, where it has them.
    pub fn texts(&self, cell: &DiffCell) -> [Option<String>; 2] {
        [(&cell.old, 0), (&cell.new, 1)]
            .map(|(value, side)| Some(value.as_ref()?.to_text(&self.sides[side].as_ref()?.ty)))
    }

    pub(super) fn gains_fields(&self) -> bool {
        let [old, new] = self
            .sides
            .each_ref()
            .map(|side| side.iter().flat_map(Column::fields).map(|field| field.id).collect::<Vec<_>>());
        new.iter().any(|id| !old.contains(id))
    }

    /// A value of one side, as text that is the same only for the same value of the other.
    pub(super) fn comparable(&self, side: usize, value: &Value) -> Option<String> {
        let own = &self.sides[side].as_ref().unwrap_or(self.column()).ty;
        let wider = self.sides[1 - side].as_ref().map(|other| &other.ty).filter(|other| match own.is_nested() {
            // Going back, a struct's later form may lack the very fields that are to be compared.
            true => !self.is_replaced && side != self.later && (self.later == 1 || !self.gains_fields()),
            false => own != *other && widening(own, other).is_some(),
        });
        let converted = wider.and_then(|wider| {
            let converted = value.convert(own, wider).ok()?;
            let is_exact = own.is_nested() || converted.convert(wider, own).is_ok_and(|back| back.order(value).is_eq());
            is_exact.then(|| converted.to_text(wider))
        });
        (*value != Value::Null).then(|| converted.unwrap_or_else(|| value.to_text(own)))
    }

    /// A row that is older than a column has its default there, and that is no change.
    pub(super) fn differs(&self, old: Option<&Value>, new: &Value) -> Result<bool> {
        let old = match old {
            Some(old) => self.comparable(0, old),
            None => self.comparable(1, &self.column().initial_value()?),
        };
        Ok(old != self.comparable(1, new))
    }

    /// Which of some pairs of rows differ in this column.
    pub(super) fn differing(&self, picked: &[Picked; 2]) -> Result<Vec<usize>> {
        let arrays = [0, 1].map(|side| {
            self.places[side].map(|at| picked[side].batches.iter().map(|batch| batch.column(at)).collect::<Vec<_>>())
        });
        let [old, Some(new)] = arrays else { return Ok(Vec::new()) };
        let raw = |arrays: Vec<_>| arrays.into_iter().map(raw_values).collect::<Option<Vec<_>>>();
        let has_one_type = matches!(&self.sides, [Some(old), Some(new)] if old.ty == new.ty);
        let bytes = old.clone().filter(|_| has_one_type).and_then(raw).zip(raw(new.clone()));
        let mut rows = Vec::new();
        for (row, (&(i, a), &(j, b))) in picked[0].places.iter().zip(&picked[1].places).enumerate() {
            let is_same = bytes.as_ref().zip(old.as_ref()).is_some_and(|((x, y), old)| {
                old[i].is_null(a) == new[j].is_null(b) && (new[j].is_null(b) || x[i](a) == y[j](b))
            });
            if !is_same
                && self
                    .differs(old.as_ref().map(|old| Value::of_array(old[i], a)).as_ref(), &Value::of_array(new[j], b))?
            {
                rows.push(row);
            }
        }
        Ok(rows)
    }
}

/// What differs between a table's definitions, in words.
pub(super) fn changes(tables: &[Option<Table>; 2], is_replaced: bool) -> Vec<String> {
    let (old, new) = match tables {
        [Some(old), Some(new)] => (old, new),
        [Some(old), None] => return vec![format!("Dropped the table {}", old.name)],
        [None, new] => return new.iter().map(|new| format!("Created the table {}", new.name)).collect(),
    };
    let mut changes = Vec::new();
    changes.extend(is_replaced.then(|| format!("Replaced {} with another table of that name", old.name)));
    changes.extend(
        (!is_replaced && old.name != new.name).then(|| format!("Renamed the table {} to {}", old.name, new.name)),
    );
    field_changes(old.columns.iter().collect(), new.columns.iter().collect(), "", is_replaced, &mut changes);
    changes
}

fn field_changes(old: Vec<&Column>, new: Vec<&Column>, path: &str, is_replaced: bool, changes: &mut Vec<String>) {
    let identity =
        |field: &Column| if is_replaced { (0, field.name.to_ascii_lowercase()) } else { (field.id, String::new()) };
    let mut before: HashMap<_, _> = old.iter().map(|field| (identity(field), *field)).collect();
    let default = |field: &Column| field.default.clone().unwrap_or_else(|| "NULL".into());
    for field in new {
        let name = format!("{path}{}", field.name);
        let Some(was) = before.remove(&identity(field)) else {
            let filled =
                field.initial_default.as_ref().map(|value| format!(", as {value} in older rows")).unwrap_or_default();
            changes.push(format!("Added {name} ({}){filled}", field.ty));
            continue;
        };
        changes.extend((was.name != field.name).then(|| format!("Renamed {path}{} to {}", was.name, field.name)));
        if was.ty.catalog_name() != field.ty.catalog_name() {
            changes.push(format!("Changed {name} from {} to {}", was.ty, field.ty));
        } else if field.ty.is_nested() {
            field_changes(was.ty.children(), field.ty.children(), &format!("{name}."), is_replaced, changes);
        }
        changes.extend(
            (was.default != field.default)
                .then(|| format!("Changed the default of {name} from {} to {}", default(was), default(field))),
        );
        let constraint = if field.nullable { "Allowed NULL in" } else { "Barred NULL from" };
        changes.extend((was.nullable != field.nullable).then(|| format!("{constraint} {name}")));
    }
    let dropped = old.into_iter().filter(|field| before.contains_key(&identity(field)));
    changes.extend(dropped.map(|field| format!("Dropped {path}{} ({})", field.name, field.ty)));
}
