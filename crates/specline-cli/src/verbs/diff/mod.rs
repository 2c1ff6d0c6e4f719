//! `diff`: what changed between two runs, or between two releases of definitions.

mod plans;
mod releases;

use std::path::{Path, PathBuf};

use clap::Args;
use specline_command::{Console, Failure, Home, counted};
use specline_gdmo::is_definition_file;
use specline_report::Difference;
use specline_runtime::folder;
use specline_source::{Disk, Sources};

/// Compares two runs, or two releases of definitions
#[derive(Args)]
#[command(after_help = "Example: specline diff runs/firmware-4.1 runs/firmware-4.2")]
pub(crate) struct Diff {
    /// The earlier run's folder or journal, or the earlier release's folder or file of definitions
    old: PathBuf,
    /// The later run's or release's
    new: PathBuf,
    #[command(flatten)]
    releases: releases::ReleaseOptions,
}

/// What a path holds.
#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Run,
    Definitions,
    Neither,
}

impl Contents {
    fn of(path: &Path) -> Self {
        let journal = folder::journal(path);
        let has_definitions = || Disk.files_under(path).iter().flatten().any(|file| is_definition_file(&Disk, file));
        if path.is_file() && is_definition_file(&Disk, path) {
            Self::Definitions
        } else if journal.exists() {
            Self::Run
        } else if path.is_dir() && has_definitions() {
            Self::Definitions
        } else {
            Self::Neither
        }
    }

    fn describe(self, path: &Path) -> String {
        let what = match self {
            Self::Run if path.is_dir() => "holds a run",
            Self::Run => "is no file of definitions",
            Self::Definitions => "holds definitions",
            Self::Neither if path.exists() => "holds neither a run nor definitions",
            Self::Neither => "does not exist",
        };
        format!("{} {what}", path.display())
    }
}

impl Diff {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        match [&self.old, &self.new].map(|path| Contents::of(path)) {
            [Contents::Definitions, Contents::Definitions] => self.releases.run(&self.old, &self.new, home),
            [old, new] if old == Contents::Definitions || new == Contents::Definitions => {
                Err(Failure::BadInput(format!(
                    "{}, but {}; name two runs, or two releases of definitions",
                    old.describe(&self.old),
                    new.describe(&self.new)
                )))
            }
            _ if self.releases.is_any_given() => Err(Failure::BadInput(format!(
                "--json, --fix and --plans are for two releases, but neither {} nor {} holds definitions",
                self.old.display(),
                self.new.display()
            ))),
            _ => self.compare_runs(),
        }
    }

    fn compare_runs(&self) -> Result<(), Failure> {
        let [old, new] = [&self.old, &self.new].map(|run| folder::journal(run));
        let difference = Difference::between(&old, &new).map_err(folder::unreadable)?;
        if !difference.are_related {
            let old = self.old.display();
            let new = self.new.display();
            return Err(Failure::BadInput(format!(
                "{old} and {new} have no case in common, so they cannot be compared"
            )));
        }
        let printed = Console::print(&difference);
        let mut findings = vec![];
        let failures = difference.new_failures();
        if failures > 0 {
            findings.push(counted(failures, "new failure"));
        }
        if difference.lost_passes > 0 {
            findings.push(format!("{} passed before and did not now", counted(difference.lost_passes, "case")));
        }
        if difference.is_left_changed {
            findings.push("the new run has not put the element back".into());
        }
        if findings.is_empty() { printed } else { Err(Failure::Failed(findings.join("; "))) }
    }
}
