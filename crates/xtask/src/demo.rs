//! Serves the page as soon as it can show rows, and adds SQL when that has compiled.

use anyhow::{Context, Result};
use lakeglass_host::{Server, folder};

use crate::modules::Profile;
use crate::site::Site;
use crate::workspace::Workspace;

pub fn serve(workspace: &Workspace, port: Option<u16>, profile: Profile) -> Result<()> {
    let out = workspace.scratch("demo");
    let site = Site::without_sql(workspace, profile, &out)?;
    let start = |port| Server::start(port, folder(&out)).with_context(|| format!("cannot listen on port {port}"));
    let server = match port {
        Some(port) => start(port)?,
        None => start(8080).or_else(|_| start(0))?,
    };
    let link = format!("{}/#lake=sample/catalog.sqlite", server.url());
    if !site.sql_is_compiled()? {
        println!("\nOpen {link}\n\nTables, history and filters work now. The SQL module is still compiling,");
        println!("which takes some minutes; the page picks it up by itself.\n");
    }
    site.add_sql()?;
    println!("\nReady, with SQL: {link}\nCtrl+C stops the server.");
    server.wait();
    Ok(())
}
