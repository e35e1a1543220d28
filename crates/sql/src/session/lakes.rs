//! The lakes of a session: ATTACH, DETACH and USE.

use async_trait::async_trait;
use lakeglass_core::write::Writer;
use lakeglass_core::{At, Error, Lake};

use super::{Context, Scope, State};
use crate::error::{Result, invalid, unsupported};
use crate::syntax::statement::{Attachment, Existing};

/// How a lake is open.
pub enum Access {
    /// `refusal` is what a statement that would write to it gets.
    Read {
        lake: Lake,
        at: At,
        refusal: Error,
    },
    Write(Box<Writer>),
    /// An empty lake, for a session that begins with none.
    StandIn(Lake),
}

/// Opens the lakes that `ATTACH` names.
#[async_trait(?Send)]
pub trait Attacher {
    async fn attach(&self, attachment: &Attachment) -> lakeglass_core::Result<Access>;
}

pub(super) struct Attached {
    pub name: String,
    pub access: Access,
}

fn no_lake() -> Error {
    Error::invalid("no lake is in use")
        .hint("ATTACH 'ducklake:…' AS lake; USE lake; or give the lake's path before the SQL.")
}

impl Attached {
    pub fn writer(&mut self) -> Result<&mut Writer> {
        match &mut self.access {
            Access::Write(writer) => Ok(writer),
            Access::Read { refusal, .. } => Err(refusal.clone().into()),
            Access::StandIn(_) => Err(no_lake().context("There is nowhere to write").into()),
        }
    }
}

impl State {
    /// Outside a transaction, each statement sees all that has been committed by then.
    pub(super) async fn scope(&mut self) -> Result<Scope> {
        let now = match &self.transaction {
            Some(transaction) => transaction.moment()?,
            None => chrono::Utc::now().timestamp_micros(),
        };
        let mut lakes = Vec::new();
        for Attached { name, access } in &mut self.lakes {
            let context = match access {
                Access::Read { lake, at, .. } => Context::reading(lake.clone(), *at),
                Access::StandIn(lake) => {
                    Context { emptiness: Some(no_lake()), ..Context::reading(lake.clone(), At::Latest) }
                }
                Access::Write(writer) if self.transaction.is_some() => Context::of(writer),
                Access::Write(writer) => writer.begin().await.map(|()| Context::of(writer))?,
            };
            lakes.push(
                Context { name: name.clone(), options: self.options.clone(), scans: self.scans.clone(), ..context }
                    .into(),
            );
        }
        Ok(Scope { lakes, current: self.current, schema: self.schema.clone(), now, called: None })
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.lakes.iter().position(|lake| lake.name.eq_ignore_ascii_case(name))
    }

    pub(super) async fn attach(&mut self, attachment: Attachment, existing: Existing) -> Result<()> {
        let Some(attacher) = &self.attacher else { return unsupported("ATTACH here") };
        match (self.position(&attachment.name), existing) {
            (Some(_), Existing::Keep) => {}
            (Some(_), Existing::Refuse) => {
                let error = Error::invalid(format!("A lake named {} is attached already", attachment.name));
                return Err(error
                    .hint("Give this one another name with AS, or leave the other out of the command.")
                    .into());
            }
            (Some(_), Existing::Replace) if self.transaction.is_some() => {
                return invalid("A lake cannot be replaced in a transaction");
            }
            (Some(at), Existing::Replace) => self.lakes[at].access = attacher.attach(&attachment).await?,
            (None, _) => {
                self.lakes.push(Attached { access: attacher.attach(&attachment).await?, name: attachment.name })
            }
        }
        Ok(())
    }

    pub(super) fn detach(&mut self, name: &str, if_exists: bool) -> Result<()> {
        match self.position(name) {
            None if if_exists => {}
            None => return invalid(format!("No lake named {name} is attached")),
            Some(at) if at == self.current => return invalid(format!("{name} is in use; USE another lake first")),
            Some(_) if self.transaction.is_some() => return invalid("A lake cannot be detached in a transaction"),
            Some(at) => {
                self.lakes.remove(at);
                self.current -= usize::from(self.current > at);
            }
        }
        Ok(())
    }

    /// The path is a schema of the current lake, a lake, or a lake and a schema.
    pub(super) async fn use_schema(&mut self, path: &[String]) -> Result<()> {
        let scope = self.scope().await?;
        let in_other = self
            .position(&path[0])
            .map(|lake| (lake, if path.len() > 1 { path[1..].join(".") } else { "main".into() }));
        for (lake, name) in [(self.current, path.join("."))].into_iter().chain(in_other) {
            let Context { lake: open, at, latest, .. } = &*scope.lakes[lake];
            let version = match latest {
                Some(latest) => latest.version,
                None => open.catalog().snapshot(*at).await?.version,
            };
            if let Some(schema) =
                open.catalog().schemas(version).into_iter().find(|schema| schema.name.eq_ignore_ascii_case(&name))
            {
                (self.current, self.schema) = (lake, schema.name);
                return Ok(());
            }
        }
        invalid(format!("There is no schema {}", path.join(".")))
    }
}
