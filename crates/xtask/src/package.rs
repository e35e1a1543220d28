//! What a release consists of: an archive with the binary and the static site, and the npm package's tarball.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::modules::Profile;
use crate::release;
use crate::setup::{self, Need};
use crate::shell::{Run, copy_into, make_empty_folder, read_text};
use crate::site::{LIBRARIES, Site};
use crate::workspace::Workspace;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn run(workspace: &Workspace, profile: Profile, out: Option<PathBuf>) -> Result<()> {
    let out = std::path::absolute(out.unwrap_or_else(|| workspace.root.join("target/package")))?;
    fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
    let (site, binary) = match profile {
        Profile::Site => {
            let site = release::site(workspace)?;
            let binary = release::binary(workspace, &site)?;
            (site, binary)
        }
        Profile::Quick => quick_products(workspace)?,
    };
    for made in [archive(workspace, &site, &binary, &out)?, npm_tarball(workspace, &site, &out)?] {
        println!("{:>9.1} MB  {}", made.metadata()?.len() as f64 / 1e6, made.display());
    }
    Ok(())
}

fn quick_products(workspace: &Workspace) -> Result<(PathBuf, PathBuf)> {
    let site = workspace.scratch("quick-site");
    Site::without_sql(workspace, Profile::Quick, &site)?.add_sql()?;
    // With the tests, so that dependencies have the features that they are compiled with already.
    let mut build = workspace.cargo("build --bin lakeglass --test commands");
    build.env("LAKEGLASS_SITE", &site).env("LAKEGLASS_EMBED_SITE", "1").run()?;
    Ok((site, workspace.binary("debug")))
}

fn archive(workspace: &Workspace, site: &Path, binary: &Path, out: &Path) -> Result<PathBuf> {
    let host = workspace.command("rustc", "--print host-tuple").read()?;
    let (name, stage) = (format!("lakeglass-{VERSION}-{host}"), workspace.scratch("archive"));
    make_empty_folder(&stage)?;
    let folder = stage.join(&name);
    copy_into(binary, &folder.join(format!("lakeglass{EXE_SUFFIX}")))?;
    copy_into(site, &folder.join("site"))?;
    for text in ["README.md", "CHANGELOG.md", "LICENSE", "docs"] {
        copy_into(&workspace.root.join(text), &folder.join(text))?;
    }
    let archive = out.join(format!("{name}.tar.gz"));
    workspace.command("tar", "-czf").arg(&archive).arg("-C").arg(&stage).arg(&name).run()?;
    fs::remove_dir_all(stage)?;
    Ok(archive)
}

/// The package is the site's scripts and modules, laid out as they are there.
pub fn npm_tarball(workspace: &Workspace, site: &Path, out: &Path) -> Result<PathBuf> {
    setup::ensure(workspace, &[Need::Npm("web")])?;
    let stage = workspace.scratch("npm");
    make_empty_folder(&stage)?;
    for name in LIBRARIES.into_iter().chain(["assets"]) {
        copy_into(&site.join(name), &stage.join(name))?;
    }
    for (from, to) in
        [("web/npm/lakeglass.d.ts", "lakeglass.d.ts"), ("docs/embedding.md", "README.md"), ("LICENSE", "LICENSE")]
    {
        copy_into(&workspace.root.join(from), &stage.join(to))?;
    }
    let mut manifest: serde_json::Value =
        serde_json::from_str(&read_text(&workspace.root.join("web/npm/package.json"))?)?;
    manifest["version"] = VERSION.into();
    fs::write(stage.join("package.json"), serde_json::to_string_pretty(&manifest)?)?;
    let mut pack = workspace.npm("web", "pack --loglevel=warn --pack-destination");
    Ok(out.join(pack.arg(out).current_dir(&stage).read()?))
}
