//! Deletes files that nothing needs. In any doubt a file stays.

use std::collections::HashSet;

use super::Age;
use crate::catalog::{Database, cells, each, parse_time};
use crate::value::calendar::MICROS_PER_DAY;
use crate::write::files::{STAGED, is_of_another_lake};
use crate::write::{Writer, folder};
use crate::{Error, Result, location};

impl Writer {
    fn threshold(&self, age: Age) -> Result<i64> {
        Ok(match age {
            Age::Default => {
                self.time_ago("delete_older_than")?.unwrap_or(self.platform.host.now() - 2 * MICROS_PER_DAY)
            }
            Age::Any => i64::MAX,
            Age::Before(time) => time,
        })
    }

    /// Deletes the files that expiry and compaction have scheduled, and gives their paths.
    /// One outside the data folder was only ever borrowed, so it is taken off the schedule and left where it is.
    pub async fn clean_up_old_files(&mut self, age: Age, is_dry_run: bool) -> Result<Vec<String>> {
        const SCHEDULE: &str =
            "SELECT path, path_is_relative, schedule_start FROM ducklake_files_scheduled_for_deletion";
        if self.catalog().query(&format!("{SCHEDULE} LIMIT 1")).await?.is_empty() {
            return Ok(Vec::new());
        }
        let (threshold, folder, host) =
            (self.threshold(age)?, folder::find(self).await?.url, self.platform.host.clone());
        self.directly(async |catalog, database| {
            let (needed, mut deleted) =
                (file_names(catalog.database(), &["data_file", "delete_file"]).await?, Vec::new());
            let mut settled = Vec::new();
            for mut row in catalog.query(SCHEDULE).await? {
                let (path, is_relative) = (row.text()?, row.flag().unwrap_or(true));
                if !parse_time(&row.text()?).is_ok_and(|time| time < threshold) || needed.contains(name_of(&path)) {
                    continue;
                }
                let inside = if is_relative { Some(&path[..]) } else { path.strip_prefix(catalog.data_path()) };
                let url = location::join(&folder, inside.map_or(&path, |inside| inside.trim_start_matches('/')));
                let is_ours = (inside.is_some() || path.starts_with('/'))
                    && [".parquet", ".puffin"].iter().any(|end| path.ends_with(end));
                if is_ours
                    && host
                        .inspect(&url)
                        .await?
                        .is_some_and(|file| file.url.starts_with(&folder) && name_of(&file.url) == name_of(&url))
                {
                    if !is_dry_run {
                        host.remove(&url).await?;
                    }
                    deleted.push(inside.map_or(path.clone(), |inside| format!("{}{inside}", catalog.data_path())));
                }
                settled.extend((!is_dry_run).then(|| cells![path]));
            }
            // A list is matched in one pass, which a statement for each file is not.
            for paths in settled.concat().chunks(500) {
                let sql = format!(
                    "DELETE FROM ducklake_files_scheduled_for_deletion WHERE path IN ({})",
                    vec!["?"; paths.len()].join(", ")
                );
                database.execute_each(&sql, &[paths.to_vec()]).await?;
            }
            Ok(deleted)
        })
        .await
    }

    /// Deletes the Parquet files in the data folder that the catalog does not know, and gives their paths.
    pub async fn delete_orphans(&mut self, age: Age, is_dry_run: bool) -> Result<Vec<String>> {
        let (threshold, folder, host) = (self.threshold(age)?, folder::find(self).await?, self.platform.host.clone());
        let catalog = self.catalog();
        // Where the catalog lies in the data folder, so may anything else of the user's.
        let is_shared = host.inspect(&self.source.catalog).await?.is_some_and(|file| file.url.starts_with(&folder.url));
        let tables = catalog
            .tables_ever()
            .flatten()
            .filter_map(|table| Some(location::join(&folder.url, table.folder.strip_prefix(catalog.data_path())?)));
        let tables: Vec<String> = tables.filter(|url| *url != folder.url).collect();
        let mut files = host.list(&folder.url).await?;
        // A file that waits for a commit is left behind only if no writer is at work.
        let is_held = host.is_held(&folder.url).await?;
        let known = file_names(catalog.database(), &LISTS).await?;
        files.retain(|file| {
            let is_kind =
                file.url.ends_with(".parquet") || (!is_held && file.url.ends_with(&format!(".parquet{STAGED}")));
            let is_lakes = (!is_shared || tables.iter().any(|table| file.url.starts_with(table)))
                && !is_of_another_lake(name_of(&file.url), catalog);
            is_kind && is_lakes && file.modified < threshold && !known.contains(&location::decode(name_of(&file.url)))
        });
        if files.is_empty() {
            return Ok(Vec::new());
        }
        if folder.is_guess {
            return Err(Error::invalid(format!(
                "No file of this lake shows that {} is its data folder",
                location::display(&folder.url)
            ))
            .hint("If it is, give it with --data-path."));
        }
        // DuckDB gives its files their names before it commits.
        self.outwait_others().await?;
        // A second lake with the same data folder, or a copy of this catalog, is most often right beside it.
        for neighbour in self.platform.origin.neighbours().await? {
            let known = file_names(&neighbour, &LISTS[..2]).await?;
            files.retain(|file| !known.contains(&location::decode(name_of(&file.url))));
        }
        self.directly(async |catalog, _| {
            let (known, mut deleted) = (file_names(catalog.database(), &LISTS).await?, Vec::new());
            for file in files
                .iter()
                .filter(|file| !known.contains(location::decode(name_of(&file.url)).trim_end_matches(STAGED)))
            {
                if !is_dry_run {
                    host.remove(&file.url).await?;
                }
                deleted.push(format!("{}{}", catalog.data_path(), location::decode(&file.url[folder.url.len()..])));
            }
            deleted.sort();
            Ok(deleted)
        })
        .await
    }
}

const LISTS: [&str; 3] = ["data_file", "delete_file", "files_scheduled_for_deletion"];

/// A path can be spelled in many ways, and lead through links, but it ends in the file's name.
async fn file_names(catalog: &dyn Database, tables: &[&str]) -> Result<HashSet<String>> {
    let lists: Vec<_> = tables.iter().map(|table| format!("SELECT path FROM ducklake_{table}")).collect();
    each(catalog.query(&lists.join(" UNION ALL ")).await?, |row| Ok(name_of(&row.text()?).to_owned()))
}

fn name_of(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
