//! Copies a lake's files to the disk, several at a time.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use futures::{StreamExt, TryStreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lakeglass_core::catalog::StoredFile;
use lakeglass_core::{Error, Lake, Result};

use crate::local_files::failed;

const FILES_AT_ONCE: usize = 6;
const PIECE_BYTES: u64 = 8 << 20;

/// A file of the lake, and its path if it is local.
pub type Original<'a> = (&'a StoredFile, Option<PathBuf>);

pub fn progress_bar(doing: &str, bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{doing} {{bytes}} of {{total_bytes}} {{wide_bar}}"));
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(bytes).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// To paths where there is nothing yet. Each copy is safely on the disk, and has the size that the catalog says.
pub async fn copy_all(lake: &Lake, copies: &BTreeMap<PathBuf, Original<'_>>) -> Result<()> {
    let total = copies.values().fold(0, |total: u64, (file, _)| total.saturating_add(file.size));
    let progress = progress_bar("Copying", total);
    let copies = stream::iter(copies).map(|(to, original)| copy(lake, original, to, &progress));
    copies.buffer_unordered(FILES_AT_ONCE).try_collect().await
}

async fn copy(lake: &Lake, (file, local): &Original<'_>, to: &Path, progress: &ProgressBar) -> Result<()> {
    let create = || to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(to));
    let mut copy = create().map_err(failed("create", to))?;
    let source = local.as_deref().map(|path| File::open(path).map_err(failed("read", path))).transpose()?;
    if source.is_none() {
        for start in (0..file.size).step_by(PIECE_BYTES as usize) {
            let piece = lake.read_file(file, start..file.size.min(start.saturating_add(PIECE_BYTES))).await?;
            copy.write_all(&piece).map_err(failed("write", to))?;
            progress.inc(piece.len() as u64);
        }
    }
    let progress = progress.clone();
    let finish = move || {
        source.map(|mut source| io::copy(&mut source, &mut copy)).transpose()?.inspect(|size| progress.inc(*size));
        copy.sync_all().and_then(|()| Ok(copy.metadata()?.len()))
    };
    let size = tokio::task::spawn_blocking(finish).await.unwrap_or_else(|stopped| Err(io::Error::other(stopped)));
    match size.map_err(failed("write", to))? {
        size if size == file.size => Ok(()),
        size => Err(Error::damaged(format!("{} has {size} bytes, but the catalog says {}", file.path, file.size))
            .hint("Restore the file, or expire the snapshots that have it.")),
    }
}
