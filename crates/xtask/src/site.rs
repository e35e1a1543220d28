//! Lays out the static site. Assets sit under a build id, so that a cache can never mix two builds.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};

use crate::digest::Digest;
use crate::modules::{Module, PAGE, Profile, READER, SQL};
use crate::setup::{self, Need};
use crate::shell::{Run, copy_atomically, copy_into, make_empty_folder, read_text};
use crate::workspace::Workspace;

pub const NEEDS: [Need; 3] = [Need::WasmCompilers, Need::Npm("web"), Need::WasmBindgen];

/// What shapes the assets, besides the modules.
const SOURCES: [&str; 7] = [
    "index.html",
    "web/css",
    "web/js",
    "web/package-lock.json",
    "crates/wasm/js",
    "crates/xtask/src/modules",
    "crates/xtask/src/site.rs",
];

/// The npm package's scripts, as a module and as a classic script. Their names stay the same from build to build.
pub const LIBRARIES: [&str; 2] = ["lakeglass.js", "lakeglass.global.js"];

const STYLE_LINK: &str = r#"<link rel="stylesheet" href="assets/style.css">"#;

pub struct Site<'a> {
    workspace: &'a Workspace,
    profile: Profile,
    out: PathBuf,
    id: String,
}

impl<'a> Site<'a> {
    /// Builds a site that works but for SQL: that module is an empty file, which the page waits on.
    pub fn without_sql(workspace: &'a Workspace, profile: Profile, out: &Path) -> Result<Site<'a>> {
        let out = std::path::absolute(out)?;
        ensure!(
            is_replaceable(&out)?,
            "{} holds files that are not a built site: choose another folder",
            out.display()
        );
        setup::ensure_system_packages(workspace, &NEEDS)?;
        setup::ensure(workspace, &[Need::WasmCompilers])?;
        let module = |recipe| Module::new(workspace, profile, recipe);
        let (page, reader, sql) = (module(PAGE)?, module(READER)?, module(SQL)?);
        // Linking leaves a core idle, which the tools' own build can use.
        thread::scope(|scope| {
            let tools = scope.spawn(|| setup::ensure(workspace, &NEEDS));
            let compiled = reader.compile().and_then(|()| page.compile());
            compiled.and(tools.join().expect("set-up does not panic"))
        })?;
        page.bind()?;
        reader.bind()?;

        let mut digest = Digest::default();
        digest.add((profile, &page.digest, &reader.digest, &sql.digest));
        SOURCES.iter().try_for_each(|source| digest.add_files(&workspace.root.join(source)))?;
        let site = Site { workspace, profile, out, id: digest.hex() };
        make_empty_folder(&site.out)?;
        site.add_index()?;
        fs::create_dir_all(site.asset(""))?;
        site.add_page(&page)?;
        site.add_worker(&reader)?;
        site.add_libraries()?;
        copy_into(&workspace.root.join("sample/lake"), &site.out.join("sample"))?;
        fs::write(site.asset(&SQL.file_name()), "")?;
        Ok(site)
    }

    pub fn sql_is_compiled(&self) -> Result<bool> {
        Ok(Module::new(self.workspace, self.profile, SQL)?.is_compiled())
    }

    /// Safe while the site is being served.
    pub fn add_sql(&self) -> Result<()> {
        let sql = Module::new(self.workspace, self.profile, SQL)?;
        sql.compile()?;
        sql.bind()?;
        self.add_worker(&sql)
    }

    fn add_index(&self) -> Result<()> {
        let html = read_text(&self.workspace.root.join("index.html"))?;
        let (before, after) = html.split_once(STYLE_LINK).with_context(|| format!("index.html lacks {STYLE_LINK}"))?;
        let [before, after] = [before, after].map(|html| html.replace("assets/", &format!("assets/{}/", self.id)));
        let style = self.esbuild("web/css/style.css --loader:.svg=dataurl").read()?;
        let index = self.out.join("index.html");
        fs::write(&index, format!("{before}<style>{style}</style>{after}"))?;
        self.print_size(&index)
    }

    fn add_page(&self, page: &Module) -> Result<()> {
        let alias = format!("--alias:lakeglass:page-module={}", page.glue().display());
        self.add_script("page.js", self.esbuild("web/js/page.ts --format=esm").arg(&alias))?;
        self.add_script("framed.js", self.framed_page()?.arg(alias))?;
        self.add_script("editor.js", &mut self.esbuild("web/js/editor.ts --format=esm"))?;
        self.add_script("lanes.js", &mut self.esbuild("web/js/lanes/index.ts --format=esm"))?;
        self.add_script("playground.js", &mut self.esbuild("web/js/playground/index.ts --format=esm"))?;
        self.add_script("chart.js", &mut self.esbuild("web/js/chart.ts --format=esm"))?;
        self.add_module(page)
    }

    /// Bundles the page with its markup and styles, for the empty frame of a `<lake-glass>`.
    fn framed_page(&self) -> Result<Command> {
        let (style, index) = (self.workspace.scratch("framed-style.txt"), self.workspace.root.join("index.html"));
        fs::write(&style, self.esbuild("web/css/framed.css --loader:.svg=dataurl").read()?)?;
        let mut bundler = self.esbuild("web/js/framed.ts --format=esm --loader:.html=text");
        for (name, file) in [("framed-style", style), ("index", index)] {
            bundler.arg(format!("--alias:lakeglass:{name}={}", file.display()));
        }
        Ok(bundler)
    }

    fn add_libraries(&self) -> Result<()> {
        let formats = ["--format=esm", "--format=iife --global-name=lakeglass --inject:web/npm/src/script-url.ts"];
        LIBRARIES.into_iter().zip(formats).try_for_each(|(name, format)| {
            let script = self.esbuild(&format!("web/npm/src/index.ts {format}")).read()?;
            fs::write(self.out.join(name), script.replace("./assets/", &format!("./assets/{}/", self.id)))?;
            self.print_size(&self.out.join(name))
        })
    }

    /// The script comes first: a page that sees the module starts the script at once.
    fn add_worker(&self, module: &Module) -> Result<()> {
        let alias = format!("--alias:lakeglass:worker-module={}", module.glue().display());
        let name = format!("{}.js", module.recipe.name);
        self.add_script(&name, self.esbuild("crates/wasm/js/worker.ts --format=iife").arg(alias))?;
        self.add_module(module)
    }

    fn add_script(&self, name: &str, bundler: &mut Command) -> Result<()> {
        let (partial, file) = (self.asset("script.partial"), self.asset(name));
        fs::write(&partial, bundler.read_bytes()?)?;
        fs::rename(partial, &file)?;
        self.print_size(&file)
    }

    fn add_module(&self, module: &Module) -> Result<()> {
        let file = self.asset(&module.recipe.file_name());
        copy_atomically(&module.wasm(), &file)?;
        self.print_size(&file)
    }

    fn esbuild(&self, words: &str) -> Command {
        let mut esbuild = self.workspace.command(self.workspace.root.join("web/node_modules/.bin/esbuild"), words);
        esbuild.args([
            "--bundle",
            "--target=es2022",
            "--log-level=warning",
            &format!("--define:BUILD_ID={:?}", self.id),
        ]);
        esbuild.args((self.profile == Profile::Site).then_some("--minify"));
        esbuild
    }

    fn asset(&self, name: &str) -> PathBuf {
        self.out.join("assets").join(&self.id).join(name)
    }

    fn print_size(&self, file: &Path) -> Result<()> {
        let packed = file.extension().is_some_and(|extension| extension == "gz");
        let content = fs::read(file)?;
        let bytes = if packed { content.len() } else { self.profile.gzip(&content)?.len() };
        println!("{:>9.1} kB gzipped  {}", bytes as f64 / 1000.0, file.strip_prefix(&self.out)?.display());
        Ok(())
    }
}

/// Whether emptying `out` would lose nothing but an earlier build.
fn is_replaceable(out: &Path) -> Result<bool> {
    if !out.exists() {
        return Ok(true);
    }
    let names = fs::read_dir(out)?.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
    let is_ours = |name: &std::ffi::OsString| {
        ["index.html", "assets", "sample"].iter().chain(&LIBRARIES).any(|ours| name == ours)
    };
    let has_marker = |html: String| html.contains("lakeglass-link");
    Ok(names.is_empty() || (names.iter().all(is_ours) && read_text(&out.join("index.html")).is_ok_and(has_marker)))
}
