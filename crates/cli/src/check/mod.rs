//! `lakeglass check`: the lake, and for a URL also its host and the page around it.

mod probe;
mod site;

use std::io::Write;

use clap::Args;
use indicatif::{HumanCount, ProgressBar};
use lakeglass_core::check::Report;
use lakeglass_core::{Error, Lake, Result, Type, Value, location};
use site::{Flaw, Site};

use crate::listings::print;
use crate::opening::LakeArguments;
use crate::output::{Format, printable};
use crate::report::{Failure, counted};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    lake: LakeArguments,
    /// Read only the files' footers and deletes, and not their rows
    #[arg(long)]
    quick: bool,
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

pub async fn run(Arguments { mut lake, quick, format }: Arguments) -> Result<(), Failure> {
    let site = match location::public_url(location::without_prefixes(&lake.lake)) {
        Some(url) => Some(Site::find(&url, &mut lake).await?),
        None => None,
    };
    let lake = lake.open().await?.lake;
    let flaws = if let Some(site) = &site { site.flaws(&lake).await } else { Vec::new() };
    let Report { findings, snapshots, tables, files } = check_lake(&lake, quick).await?;

    let way_out = match findings.iter().all(|finding| finding.problem.contains("statistics")) {
        true => "CREATE OR REPLACE TABLE t AS FROM t copies a table with new statistics.",
        false if site.is_some() => {
            "Upload what is missing or damaged again, as it is. If the data is elsewhere, give its URL with --data-path."
        }
        false => "Bring back what is damaged from a backup. If the data has moved, give its folder with --data-path.",
    };
    let (problems, fatal_flaws) = (findings.len() as u64, flaws.iter().filter(|flaw| flaw.is_fatal).count() as u64);
    let mut rows: Vec<_> = findings.into_iter().map(|finding| vec![finding.subject, finding.problem]).collect();
    let shown = match format {
        Format::Table => tell(&flaws).and_then(|()| if rows.is_empty() { Ok(()) } else { list(format, rows, false) }),
        _ if site.is_none() => list(format, rows, false),
        _ => {
            rows.iter_mut().for_each(|row| row.extend([way_out.into(), "error".into()]));
            let row =
                |flaw: &Flaw| vec![flaw.subject.into(), flaw.problem.clone(), flaw.fix.clone(), flaw.level().into()];
            list(format, flaws.iter().map(row).chain(rows).collect(), true)
        }
    };
    shown.or_else(|failure| if let Failure::OutputClosed = failure { Ok(()) } else { Err(failure) })?;

    let counts = [(snapshots, "snapshot"), (tables, "table"), (files, "data file")];
    let counts = counts.map(|(count, noun)| counted(count, noun)).join(", ");
    if problems > 0 {
        return Err(Error::damaged(format!("The lake has {}, in {counts}", counted(problems, "problem")))
            .hint(way_out)
            .into());
    }
    eprintln!("The lake is sound: {counts} checked.");
    match (site, fatal_flaws, flaws.len() as u64) {
        (None, ..) => {}
        (_, 0, 0) => eprintln!("Its host serves ranges and compresses as it should, and other sites may read it."),
        (_, 0, warnings) => eprintln!("It works where it is, with {}.", counted(warnings, "warning")),
        (_, errors, _) => return Err(Error::damaged(format!("The site has {}", counted(errors, "error"))).into()),
    }
    Ok(())
}

async fn check_lake(lake: &Lake, is_quick: bool) -> Result<Report> {
    let spinner = ProgressBar::new_spinner();
    let progress = |report: &Report| spinner.set_message(format!("{} files checked", HumanCount(report.files)));
    let report = lakeglass_core::check::check(lake, !is_quick, &progress).await;
    spinner.finish_and_clear();
    report
}

fn list(format: Format, rows: Vec<Vec<String>>, has_fixes: bool) -> Result<(), Failure> {
    let columns = ["subject", "problem", "fix", "level"].map(|name| (name, Type::Varchar));
    let rows = rows.into_iter().map(|row| row.into_iter().map(Value::Text).collect());
    print(format, &columns[..if has_fixes { 4 } else { 2 }], rows.collect())
}

/// A table would cut a fix short.
fn tell(flaws: &[Flaw]) -> Result<(), Failure> {
    let mut stdout = std::io::stdout();
    for flaw in flaws {
        writeln!(stdout, "{} ({}): {}", flaw.level(), flaw.subject, printable(&flaw.problem))?;
        writeln!(stdout, "  {}\n", flaw.fix.replace('\n', "\n  "))?;
    }
    Ok(())
}
