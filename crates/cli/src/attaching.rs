//! Opens the lakes of an SQL session: the one on the command line, and those that `ATTACH` names.

use std::sync::Arc;

use async_trait::async_trait;
use lakeglass_core::write::{Note, new_catalog};
use lakeglass_core::{At, Error, ErrorKind, Lake, Result, Source, Type, Value, location};
use lakeglass_sql::{Access, Attacher, Attachment};
use lakeglass_store::Transport;
use lakeglass_store::disk::Disk;

use crate::creating::create;
use crate::opening::{DataArguments, LakeArguments, local_catalog, url};

pub struct Lakes {
    pub transport: Transport,
    pub data: DataArguments,
    pub note: Note,
}

impl Lakes {
    /// A lake that cannot be written to is opened for reading, and says why when a statement would write.
    pub async fn open(&self, lake: &LakeArguments, at: Option<At>, may_write: bool) -> Result<Access> {
        let refusal = match at {
            Some(_) => Error::invalid("The lake is open at a chosen snapshot, which cannot be changed")
                .hint("Leave that choice out, and read old rows with AT (VERSION => n)."),
            None if !may_write => Error::invalid("The lake is attached READ_ONLY"),
            None => match lake.writer(&self.transport).await {
                Ok(writer) => return Ok(Access::Write(writer.into())),
                Err(refusal) if refusal.kind == ErrorKind::NotFound => return Err(refusal),
                Err(refusal) => refusal,
            },
        };
        Ok(Access::Read { lake: lake.read_through(&self.transport).await?, at: at.unwrap_or(At::Latest), refusal })
    }

    pub async fn stand_in(&self) -> Result<Access> {
        let catalog = new_catalog(&Disk, "nowhere", &Note::default()).await?.to_bytes()?;
        let source = Source { working_folder: Some(url("./")?), catalog: url("./memory")?, data: None };
        Lake::from_catalog_bytes(Arc::new(self.transport.clone()), &source, &catalog).await.map(Access::StandIn)
    }
}

#[derive(Default)]
struct Choices {
    data_path: Option<String>,
    overrides_data_path: bool,
    is_read_only: bool,
    must_exist: bool,
    is_ducklake: bool,
    at: Option<At>,
    inlined_rows: Option<usize>,
}

impl Choices {
    fn of(options: &[(String, String)]) -> Result<Self> {
        let mut choices = Self::default();
        for (name, text) in options {
            let value = |ty: Type| Value::parse(text, &ty).map_err(|error| error.context(name));
            let is_on = || value(Type::Boolean).map(|flag| flag == Value::Boolean(true));
            let number = |ty: Type| value(ty).map(|number| number.as_i64().unwrap_or(i64::MAX));
            match name.as_str() {
                "DATA_PATH" => choices.data_path = Some(text.clone()),
                "OVERRIDE_DATA_PATH" => choices.overrides_data_path = is_on()?,
                "READ_ONLY" => choices.is_read_only = is_on()?,
                "CREATE_IF_NOT_EXISTS" => choices.must_exist = !is_on()?,
                "SNAPSHOT_VERSION" => choices.at = Some(At::Version(number(Type::BIGINT)?)),
                "SNAPSHOT_TIME" => choices.at = Some(At::Time(number(Type::TIMESTAMP_TZ)?)),
                "DATA_INLINING_ROW_LIMIT" => choices.inlined_rows = number(Type::UBIGINT)?.try_into().ok(),
                "TYPE" if text.eq_ignore_ascii_case("ducklake") => choices.is_ducklake = true,
                "DUCKLAKE_VERSION" if text == "1.0" => {}
                "ENCRYPTED" if !is_on()? => {}
                // Every format is read as it is, and a write to another than 1.0 says how to upgrade it.
                "AUTOMATIC_MIGRATION" => {}
                // These change nothing that a statement can see.
                "READ_WRITE" | "BUSY_TIMEOUT" | "META_BUSY_TIMEOUT" | "META_JOURNAL_MODE" => {}
                _ => {
                    return Err(Error::unsupported(format!("lakeglass does not support ATTACH with {name} {text}"))
                        .hint("Leave it out, or attach the lake in DuckDB."));
                }
            }
        }
        Ok(choices)
    }
}

#[async_trait(?Send)]
impl Attacher for Lakes {
    async fn attach(&self, Attachment { lake, name, options }: &Attachment) -> Result<Access> {
        let choices = Choices::of(options)?;
        if !choices.is_ducklake && !lake.to_lowercase().starts_with("ducklake:") {
            return Err(Error::unsupported("lakeglass attaches lakes, and no other databases")
                .hint(format!("Write ATTACH 'ducklake:{lake}'.")));
        }
        let may_create = !choices.must_exist && !choices.is_read_only && choices.at.is_none();
        if let Some(path) = local_catalog(lake)?.filter(|_| may_create) {
            // As in DuckDB, DATA_PATH is in the working folder. It stays relative if that is the catalog's folder too.
            let is_here = url(&path.to_string_lossy())?.rsplit_once('/').map(|(folder, _)| format!("{folder}/"))
                == Some(url("./")?);
            let data_path = match &choices.data_path {
                Some(folder) if !is_here && !folder.contains("://") => Some(location::display(&url(folder)?)),
                folder => folder.clone(),
            };
            if let Some(statement) = create(&path, data_path.as_deref(), name, &self.note).await? {
                eprintln!(
                    "Created {} at snapshot 0, with an SQLite catalog. DuckDB attaches it with:\n{statement}",
                    path.display()
                );
            }
        }
        let mut data = self.data.clone();
        data.data_path = choices.data_path.clone().filter(|_| choices.overrides_data_path);
        let mut access =
            self.open(&LakeArguments { lake: lake.clone(), data }, choices.at, !choices.is_read_only).await?;
        if let Access::Read { lake, at, .. } = &access {
            lake.catalog().snapshot(*at).await?;
        }
        let open = match &mut access {
            Access::Write(writer) => {
                writer.inlined_rows = choices.inlined_rows;
                writer.lake()
            }
            Access::Read { lake, .. } | Access::StandIn(lake) => lake,
        };
        match choices.data_path.filter(|_| !choices.overrides_data_path) {
            Some(given) => check_data_path(open, &given).map(|()| access),
            None => Ok(access),
        }
    }
}

fn check_data_path(lake: &Lake, given: &str) -> Result<()> {
    let (recorded, folder) = (lake.catalog().data_path(), format!("{}/", given.trim_end_matches('/')));
    let url = url(&folder)?;
    if recorded == folder || lake.roots().places(recorded).iter().take(2).any(|place| place.1 == url) {
        return Ok(());
    }
    Err(Error::invalid(format!("DATA_PATH is '{given}', but the lake's data is in '{recorded}'"))
        .hint("Leave DATA_PATH out, or if the data has moved there, add OVERRIDE_DATA_PATH true."))
}
