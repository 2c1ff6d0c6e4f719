//! `report`: the reports of a run that may still be going, or of several runs as one.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use itertools::Itertools;
use specline_command::{Console, Failure, Home, restart};
use specline_report::{Log, Summary, msc, printable, text};
use specline_runtime::folder;
use specline_source::paths::real;

use crate::run::bundle;

/// Writes the reports of a run, even one that is still going, or of several as one
#[derive(Args)]
#[command(group(ArgGroup::new("excerpt").args(["msc", "bundle"])))]
#[command(after_help = "Example: specline report runs/rack-1 runs/rack-2 --out runs/both")]
pub(crate) struct Report {
    /// The runs' folders or journals [default: the latest run]
    runs: Vec<PathBuf>,
    /// The folder for junit.xml and report.html [default: the run's own]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print message sequence charts (Z.120) instead
    #[arg(long, conflicts_with = "out")]
    msc: bool,
    /// Chart or bundle only the cases whose ids begin like this
    #[arg(long, value_name = "ID", requires = "excerpt")]
    case: Option<String>,
    /// Write what a vendor needs for that one case into this folder: its script, definitions, packets and page
    #[arg(long, value_name = "DIR", requires = "case", conflicts_with = "out")]
    bundle: Option<PathBuf>,
    /// Replace symbolic links, and files that Specline did not write
    #[arg(long, conflicts_with = "msc")]
    force: bool,
}

impl Report {
    pub(super) fn run(mut self, home: &Home) -> Result<(), Failure> {
        if self.runs.is_empty() {
            let runs = home.join(folder::RUNS);
            let none = || Failure::BadInput(format!("{} holds no run; name the run's folder", runs.display()));
            self.runs.push(folder::known(&runs).next().ok_or_else(none)?.1);
        }
        let journals = self.runs.iter().map(|run| folder::journal(run)).unique_by(|path| real(path)).collect_vec();
        if let Some((folder, case)) = self.bundle.as_ref().zip(self.case.as_ref()) {
            let [journal] = &journals[..] else { return Err(Failure::BadInput("--bundle takes one run".into())) };
            return bundle::write(journal, case, folder, self.force);
        }
        let folder = match (&self.out, &journals[..]) {
            _ if self.msc => return self.chart(&journals),
            (Some(folder), _) => folder,
            (None, [only]) => only.parent().unwrap_or(only),
            (None, _) => return Err(Failure::BadInput("say with --out where the report of several runs goes".into())),
        };
        folder::check_reports(folder, self.force)?;
        let summary = Summary::of(&journals).map_err(folder::unreadable)?;
        restart::forbid();
        std::fs::create_dir_all(folder).map_err(|error| Failure::cannot_write(folder, &error))?;
        conclude(&summary, folder, self.force)
    }

    fn chart(&self, journals: &[PathBuf]) -> Result<(), Failure> {
        let is_large = journals.iter().any(|path| restart::is_large_file(path));
        restart::decide(is_large);
        let mut out = BufWriter::new(Console::stdout().lock());
        let mut is_empty = true;
        for log in journals.iter().map(|path| Log::open(path)).flatten_ok() {
            let log = log.flatten().map_err(folder::unreadable)?;
            if self.case.as_ref().is_none_or(|start| log.case.id.starts_with(start)) {
                msc::write(&log, &mut out).map_err(Failure::of_output)?;
                is_empty = false;
            }
        }
        out.flush().map_err(Failure::of_output)?;
        if is_empty { Err(Failure::BadInput("there is no such case to chart".into())) } else { Ok(()) }
    }
}

/// Writes the reports into `folder`, and prints the outcome.
pub(super) fn conclude(summary: &Summary, folder: &Path, force: bool) -> Result<(), Failure> {
    folder::write_reports(summary, folder, force)?;
    for warning in text::warnings(summary) {
        Console::say(format_args!("warning: {warning}"));
    }
    let page = printable(&folder.join(folder::PAGE).display().to_string());
    // The verdicts decide the exit status, whether or not anyone reads this.
    match Console::print(format_args!("{}\nreport: {page}", text::outcome(summary))) {
        Err(Failure::OutputClosed) => Ok(()),
        printed => printed,
    }
}
