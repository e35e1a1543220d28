//! Snapshots, and finding the one that a version or a time means.

use std::collections::HashMap;

use super::database::damaged;
use super::{Catalog, Change, each};
use crate::{Error, Result, Type, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub version: i64,
    /// Counted from the oldest snapshot that is kept.
    pub position: u64,
    /// Microseconds since 1970.
    pub time: i64,
    pub schema_version: i64,
    /// A file with this id or a higher one was written later, whichever snapshot it is dated to.
    pub next_file_id: i64,
    pub changes: Vec<Change>,
    pub author: Option<String>,
    pub message: Option<String>,
    pub extra_info: Option<String>,
}

impl Snapshot {
    pub fn time_text(&self) -> String {
        time_text(self.time)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum At {
    Latest,
    Version(i64),
    /// The last snapshot up to this time, in microseconds since 1970.
    Time(i64),
    /// The first snapshot from this time on.
    TimeOnwards(i64),
}

impl std::str::FromStr for At {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.trim().parse().map(Self::Version).or_else(|_| parse_time(text).map(Self::Time)).map_err(|_| {
            Error::invalid(format!("'{text}' is neither a version nor a time"))
                .hint("Give a snapshot's number, or a time such as 2025-01-31 09:30:00, which is UTC unless it has an offset.")
        })
    }
}

pub(crate) fn parse_time(text: &str) -> Result<i64> {
    Ok(Value::parse(text, &Type::TIMESTAMP_TZ)?.as_i64().unwrap_or_default())
}

pub(crate) fn time_text(micros: i64) -> String {
    Value::integer(micros).to_text(&Type::TIMESTAMP_TZ)
}

impl Catalog {
    pub async fn snapshot_count(&self) -> Result<u64> {
        match &self.outline {
            Some(outline) => Ok(outline.snapshot_count()),
            None => self.count_snapshots("").await,
        }
    }

    async fn count_snapshots(&self, condition: &str) -> Result<u64> {
        let rows = self.tables.database.query(&format!("SELECT count(*) FROM ducklake_snapshot {condition}")).await?;
        rows.into_iter().next().map_or(Ok(0), |mut row| row.count())
    }

    /// What snapshots are best sought by. In pieces, the index of their ids would cost round trips of its own.
    fn snapshot_key(&self) -> &'static str {
        if self.outline.is_some() { "rowid" } else { "snapshot_id" }
    }

    /// Up to `limit` snapshots from a position on, oldest first.
    pub async fn snapshots(&self, position: u64, limit: u64) -> Result<Vec<Snapshot>> {
        let [limit, offset] = [limit, position].map(|number| number.min(i64::MAX.unsigned_abs()));
        let page = match self.outline.as_ref().map(|outline| outline.version_at(position)) {
            Some(Some(first)) => format!("WHERE rowid >= {first} ORDER BY rowid LIMIT {limit}"),
            Some(None) => return Ok(Vec::new()),
            None => format!("ORDER BY snapshot_id LIMIT {limit} OFFSET {offset}"),
        };
        self.read_snapshots(&page, position).await
    }

    async fn read_snapshots(&self, clauses: &str, first_position: u64) -> Result<Vec<Snapshot>> {
        let rows =
            self.tables.select("snapshot", "snapshot_id, snapshot_time, schema_version, next_file_id", clauses).await?;
        let mut positions = first_position..;
        let mut snapshots: Vec<Snapshot> = each(rows, |row| {
            Ok(Snapshot {
                version: row.integer()?,
                position: positions.next().unwrap_or_default(),
                time: parse_time(&row.text()?).map_err(damaged)?,
                schema_version: row.integer()?,
                next_file_id: row.integer()?,
                changes: Vec::new(),
                author: None,
                message: None,
                extra_info: None,
            })
        })?;
        let (Some(first), Some(last)) = (snapshots.first(), snapshots.last()) else { return Ok(snapshots) };
        let columns = "snapshot_id, changes_made, author?, commit_message?, commit_extra_info?";
        let range = format!("WHERE {} BETWEEN {} AND {}", self.snapshot_key(), first.version, last.version);
        let mut details = HashMap::new();
        for mut row in self.tables.select("snapshot_changes", columns, &range).await? {
            details.insert(row.integer()?, row);
        }
        for snapshot in &mut snapshots {
            if let Some(mut row) = details.remove(&snapshot.version) {
                snapshot.changes = Change::parse_list(&row.optional_text().unwrap_or_default());
                [snapshot.author, snapshot.message, snapshot.extra_info] = [(); 3].map(|()| row.optional_text());
            }
        }
        Ok(snapshots)
    }

    pub async fn snapshot(&self, at: At) -> Result<Snapshot> {
        let key = self.snapshot_key();
        let version = match at {
            At::Version(version) => Some(version),
            At::Latest => {
                let last =
                    self.tables.select("snapshot", "snapshot_id", &format!("ORDER BY {key} DESC LIMIT 1")).await?;
                last.into_iter().next().map(|mut row| row.integer()).transpose()?
            }
            At::Time(time) => {
                self.times().await?.into_iter().filter(|other| other.0 <= time).max().map(|found| found.1)
            }
            At::TimeOnwards(time) => {
                self.times().await?.into_iter().filter(|other| other.0 >= time).min().map(|found| found.1)
            }
        };
        if let Some(version) = version {
            let position = match &self.outline {
                Some(outline) => outline.count_before(version),
                None => self.count_snapshots(&format!("WHERE snapshot_id < {version}")).await?,
            };
            if let Some(snapshot) = self.read_snapshots(&format!("WHERE {key} = {version}"), position).await?.pop() {
                return Ok(snapshot);
            }
        }
        Err(self.no_such_snapshot(at).await?)
    }

    /// Each snapshot's time and version. Times are text in the writer's zone, so the database cannot order them.
    async fn times(&self) -> Result<Vec<(i64, i64)>> {
        let order = format!("ORDER BY {}", self.snapshot_key());
        let rows = self.tables.select("snapshot", "snapshot_time, snapshot_id", &order).await?;
        each(rows, |row| Ok((parse_time(&row.text()?).map_err(damaged)?, row.integer()?)))
    }

    async fn no_such_snapshot(&self, at: At) -> Result<Error> {
        let times = self.times().await?;
        let (Some(first), Some(last)) = (times.first(), times.last()) else { return Ok(damaged("it has no snapshot")) };
        let message = match at {
            At::Version(version) if (0..last.1).contains(&version) => {
                format!("There is no snapshot {version}: it has expired")
            }
            At::Version(version) => format!("There is no snapshot {version}"),
            At::Time(time) => format!("There is no snapshot at or before {}", time_text(time)),
            At::TimeOnwards(time) => format!("There is no snapshot at or after {}", time_text(time)),
            At::Latest => "There is no latest snapshot".to_owned(),
        };
        let (from, to) = (time_text(first.0), time_text(last.0));
        Ok(Error::invalid(message)
            .hint(format!("This lake has snapshots from {} ({from}) to {} ({to}).", first.1, last.1)))
    }
}
