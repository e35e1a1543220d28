//! Columns that come from a file's path: its name, and folders such as `year=2024`.

use lakeglass_core::scan::LooseFile;
use lakeglass_core::{Column, Error, Result, Type, Value, location};

use crate::job::{Job, find, in_column};
use crate::text::{Guess, Habits, Rigor, Source};

pub(crate) struct PathColumn {
    pub column: Column,
    /// One for each file.
    pub values: Vec<Value>,
}

/// A folder gives way to a column of its name that is `stored` in the files.
pub(crate) fn columns(job: &Job, stored: &[Column]) -> Result<Vec<PathColumn>> {
    let is_stored = |name: &str| find(stored.iter().map(|column| &column.name), name).is_some();
    let mut columns = Vec::new();
    if job.options.filename {
        if is_stored("filename") {
            return Err(Error::invalid("The files have a column filename of their own"));
        }
        let values = job.files.iter().map(|file| Value::Text(file.name().into())).collect();
        columns.push(PathColumn { column: Column::new("filename", Type::Varchar), values });
    }
    let folders: Vec<_> = job.files.iter().map(folders).collect();
    let are_alike = folders.iter().all(|own| own.keys().eq(folders[0].keys()));
    match (job.options.hive_partitioning, are_alike) {
        (Some(true), false) => return Err(Error::invalid("The files are not all in folders of the same columns")),
        (Some(false), _) | (None, false) => return Ok(columns),
        _ => {}
    }
    for name in folders[0].keys().filter(|name| !is_stored(name)) {
        let target = job.target(name, None).map_err(|error| {
            let off = job.options.spell("hive_partitioning", "false");
            error.hint(format!("It comes from the folder {name}=…. To pass over such folders, give {off}."))
        })?;
        let texts = || folders.iter().map(|own| own[name].as_deref());
        let mut guess = Guess::new(&job.options, Source::Folder);
        texts().flatten().for_each(|text| guess.see(text, &job.options, String::new));
        let mut reading = guess.reading(job, &target, &Habits::default())?;
        if target.rigor == Rigor::Exact {
            // Folders pad their numbers so that they sort.
            reading = reading.with_rigor(Rigor::Asked);
        }
        let value = |(text, file): (Option<&str>, &LooseFile)| match text {
            Some(text) => {
                reading.value(text).ok_or_else(|| in_column(job.misfit(name, &reading, text), file.name(), name))
            }
            None => Ok(Value::Null),
        };
        let values = texts().zip(&job.files).map(value).collect::<Result<_>>()?;
        columns.push(PathColumn { column: Column { ty: reading.ty, ..target.column }, values });
    }
    Ok(columns)
}

fn folders(file: &LooseFile) -> std::collections::BTreeMap<String, Option<String>> {
    let pairs = file.name().split('/').rev().skip(1).filter_map(|folder| folder.split_once('='));
    let value = |text: &str| (!["NULL", "__HIVE_DEFAULT_PARTITION__"].contains(&text)).then(|| location::decode(text));
    pairs.filter(|(name, _)| !name.is_empty()).map(|(name, text)| (location::decode(name), value(text))).collect()
}
