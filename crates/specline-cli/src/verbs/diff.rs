//! `diff`: what changed between two runs.

use std::path::PathBuf;

use clap::Args;
use specline_command::{Console, Failure, counted};
use specline_report::Difference;
use specline_runtime::folder;

/// Compares two runs: cases that no longer pass, fixes, and slower replies
#[derive(Args)]
#[command(after_help = "Example: specline diff runs/firmware-4.1 runs/firmware-4.2")]
pub(crate) struct Diff {
    /// The earlier run's folder or journal
    old: PathBuf,
    /// The later run's
    new: PathBuf,
}

impl Diff {
    pub(super) fn run(self) -> Result<(), Failure> {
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
