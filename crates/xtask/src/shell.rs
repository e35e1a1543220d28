//! Running programs and handling files, with errors that name them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub trait Run {
    /// Shows the command, and lets it print.
    fn run(&mut self) -> Result<()>;
    /// What the command writes to stdout.
    fn read_bytes(&mut self) -> Result<Vec<u8>>;
    /// Whether the program exists and succeeds. It prints nothing.
    fn succeeds(&mut self) -> bool;

    fn read(&mut self) -> Result<String> {
        Ok(String::from_utf8(self.read_bytes()?)?.trim_end().to_owned())
    }
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let line = command_line(self);
        eprintln!("$ {line}");
        let status = self.status().with_context(|| format!("cannot start `{line}`"))?;
        ensure!(status.success(), "`{line}` failed ({status})");
        Ok(())
    }

    fn read_bytes(&mut self) -> Result<Vec<u8>> {
        let line = command_line(self);
        let output = self.stderr(Stdio::inherit()).output().with_context(|| format!("cannot start `{line}`"))?;
        ensure!(output.status.success(), "`{line}` failed ({})", output.status);
        Ok(output.stdout)
    }

    fn succeeds(&mut self) -> bool {
        self.output().is_ok_and(|output| output.status.success())
    }
}

fn command_line(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    [program].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

pub fn read_text(file: &Path) -> Result<String> {
    fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}

/// The files at or under `path`, sorted, without hidden ones and npm's.
pub fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if path.is_file() {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in fs::read_dir(path).with_context(|| format!("cannot list {}", path.display()))? {
        let entry = entry?;
        if entry.file_name() != "node_modules" && !entry.file_name().to_string_lossy().starts_with('.') {
            found.extend(files(&entry.path())?);
        }
    }
    found.sort();
    Ok(found)
}

/// Whoever is serving or running `to` sees the old file or the new one, never a part.
pub fn copy_atomically(from: &Path, to: &Path) -> Result<()> {
    let partial = to.with_added_extension("partial");
    let copied = fs::copy(from, &partial).and_then(|_| fs::rename(&partial, to));
    copied.with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

/// Copies a file or a folder, and makes the folders that it needs.
pub fn copy_into(from: &Path, to: &Path) -> Result<()> {
    for file in files(from)? {
        let copy = if from.is_file() { to.to_owned() } else { to.join(file.strip_prefix(from)?) };
        fs::create_dir_all(copy.parent().unwrap_or(to))?;
        copy_atomically(&file, &copy)?;
    }
    Ok(())
}

pub fn make_empty_folder(folder: &Path) -> Result<()> {
    let removed = if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) };
    removed.and_then(|()| fs::create_dir_all(folder)).with_context(|| format!("cannot empty {}", folder.display()))
}
