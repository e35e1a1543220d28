//! Gets lakes, site and binary ready for the benchmark driver in `tests/bench`.

use std::path::{PathBuf, absolute};

use anyhow::{Result, ensure};

use crate::digest::refresh;
use crate::release;
use crate::setup::{self, Need};
use crate::shell::{Run, read_text};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Options {
    /// Run only the measurements whose names match, such as `first-rows|cli-disk/events`
    #[arg(long, value_name = "REGEX", default_value = "")]
    only: String,
    /// Runs to take the median of
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Size of the lakes to make and the data to write: 1 is full size, 0.01 takes seconds
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// Use these lakes instead of making them
    #[arg(long, value_name = "DIR")]
    lakes: Option<PathBuf>,
    /// Use this site instead of building it
    #[arg(long, value_name = "DIR")]
    site: Option<PathBuf>,
    /// Use this CLI instead of building it
    #[arg(long, value_name = "FILE")]
    bin: Option<PathBuf>,
    /// DuckDB-Wasm's extensions. With them, 1.32.0 is measured as well as 1.28.0
    #[arg(long, value_name = "DIR")]
    extensions: Option<PathBuf>,
    /// The measuring rig: make_lakes.py, host.mjs and peer.mjs [default: ../shared/bench]
    #[arg(long, value_name = "DIR")]
    rig: Option<PathBuf>,
}

pub fn run(workspace: &Workspace, options: Options) -> Result<()> {
    let rig = absolute(options.rig.unwrap_or_else(|| workspace.root.join("../shared/bench")))?;
    ensure!(rig.join("host.mjs").exists(), "{} holds no measuring rig: name its folder with --rig", rig.display());
    setup::ensure(workspace, &[Need::Npm("tests/bench"), Need::Chromium, Need::Python])?;
    let python = |words| workspace.command(workspace.python(), words);
    python("-m pip install --quiet --requirement tests/bench/requirements.txt").run()?;

    let make_lakes = || -> Result<PathBuf> {
        let (script, lakes) =
            (rig.join("make_lakes.py"), workspace.cache.join(format!("bench/lakes-{}", options.scale)));
        refresh(&lakes, &read_text(&script)?, || {
            python("").arg(&script).arg(&lakes).arg(format!("--scale={}", options.scale)).run()
        })?;
        Ok(lakes)
    };
    let lakes = absolute(options.lakes.map_or_else(make_lakes, Ok)?)?;
    let site = absolute(options.site.map_or_else(|| release::site(workspace), Ok)?)?;
    let bin = absolute(options.bin.map_or_else(|| release::binary(workspace, &site), Ok)?)?;

    let mut driver = workspace.npm("tests/bench", "run --silent bench --");
    driver.arg(format!("--only={}", options.only)).arg(format!("--runs={}", options.runs));
    driver.arg(format!("--scale={}", options.scale));
    driver.arg("--rig").arg(rig).arg("--lakes").arg(lakes).arg("--site").arg(site).arg("--bin").arg(bin);
    driver.arg("--python").arg(workspace.python()).arg("--peer").arg(workspace.cache.join("bench/peer"));
    if let Some(extensions) = options.extensions {
        driver.arg("--extensions").arg(absolute(extensions)?);
    }
    driver.run()
}
