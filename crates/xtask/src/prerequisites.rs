//! What building the site needs of the system. The CLI's build script includes this file, so it uses only `std`.

use std::env::{self, consts::EXE_SUFFIX};
use std::path::Path;
use std::process::Command;

pub const WASM: &str = "wasm32-unknown-unknown";

/// Programs, each with the Debian package that has it.
pub const FOR_MODULES: [(&str, &str); 3] = [("clang", "clang"), ("llvm-ar", "llvm"), ("gzip", "gzip")];
const NODE: u32 = 26;

pub fn on_path(program: &str) -> bool {
    let has = |folder: &Path| ["", EXE_SUFFIX].iter().any(|suffix| folder.join(format!("{program}{suffix}")).is_file());
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| has(&folder))
}

pub fn has_wasm_target() -> bool {
    let libraries = Command::new("rustc").args(["--print", "target-libdir", "--target", WASM]).output();
    libraries.is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim_end()).exists())
}

/// What to install, unless a recent Node.js is there. Debian's is too old.
pub fn missing_node() -> Option<String> {
    let version = Command::new("node").arg("--version").output().map(|output| output.stdout).unwrap_or_default();
    let major = String::from_utf8_lossy(&version).trim_start_matches('v').split('.').next()?.parse().unwrap_or(0);
    (major < NODE || !on_path("npm")).then(|| format!("Node.js {NODE} or later, with npm (from https://nodejs.org)"))
}
