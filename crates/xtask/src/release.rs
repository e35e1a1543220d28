//! The release products, left where the docs say they are, whatever cargo's target folder is.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::modules::Profile;
use crate::shell::{Run, copy_atomically};
use crate::site::Site;
use crate::workspace::Workspace;

pub fn site(workspace: &Workspace) -> Result<PathBuf> {
    Site::without_sql(workspace, Profile::Site, &workspace.dist())?.add_sql()?;
    Ok(workspace.dist())
}

pub fn binary(workspace: &Workspace, site: &Path) -> Result<PathBuf> {
    workspace.cargo("build --release --package lakeglass").env("LAKEGLASS_SITE", site).run()?;
    let built = workspace.binary("release");
    let public = workspace.root.join("target").join(built.strip_prefix(&workspace.target)?);
    if public.canonicalize().ok() != Some(built.canonicalize()?) {
        fs::create_dir_all(workspace.root.join("target/release"))?;
        copy_atomically(&built, &public)?;
    }
    println!("Built {}", public.display());
    Ok(public)
}
