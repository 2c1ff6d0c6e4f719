//! `restore`: puts back what a run has left changed on an element.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use specline_command::{Console, Failure, Home};
use specline_gdmo::Definitions;
use specline_lab::Target;
use specline_report::printable;
use specline_runtime::debt_file::DebtFile;
use specline_runtime::leftovers::{Leftovers, describe, listed, restore_command};
use specline_runtime::{interrupt, target, watches};

/// Puts back what any run on this machine has left changed on a target
#[derive(clap::Args)]
#[command(after_help = "Example: specline restore desk")]
pub(crate) struct Restore {
    /// A name in plans/lab.toml, or cmip://host:port
    target: String,
    /// Send nothing, and say that the element is as it should be
    #[arg(long)]
    settled: bool,
    /// Only read the element, and list what is still to do
    #[arg(long, conflicts_with = "settled")]
    dry_run: bool,
    /// The file of targets [default: plans/lab.toml]
    #[arg(long, value_name = "FILE")]
    lab: Option<PathBuf>,
}

impl Restore {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        if self.target == target::SIMULATOR {
            return Console::print("the built-in simulator is new in each run, so nothing is left changed on it");
        }
        let target = target::find(&self.target, self.lab.as_deref(), None, home)?;
        // An interrupt stops only the wait for the lock. A restore that has begun is carried through.
        let stop = interrupt::flag();
        let _turn = target.lock().take(&|| stop.load(Ordering::Relaxed))?;
        let mut debt_files = watches::abandoned(&target.route)?;
        let mut of_runs = DebtFile::open(&target.route)?;
        if of_runs.read().is_err() || !of_runs.is_empty() {
            debt_files.insert(0, of_runs);
        }
        if debt_files.is_empty() {
            return Console::print(format_args!("nothing is left changed on {target}"));
        }
        let mut failures = vec![];
        for debt_file in &mut debt_files {
            failures.extend(self.restore(&target, debt_file).err());
        }
        let Some(last) = failures.pop() else {
            return if self.settled {
                Console::print(format_args!("that is settled: runs on {target} may start again"))
            } else {
                Console::print(format_args!("{target} is as it was"))
            };
        };
        for failure in &failures {
            Console::failure(failure);
        }
        Err(last)
    }

    /// Deals with the debts of one run or one watch.
    fn restore(&self, target: &Target, debt_file: &mut DebtFile) -> Result<(), Failure> {
        let read = debt_file.read();
        if self.settled {
            return settle(target, debt_file);
        }
        read?;
        let mut leftovers = Leftovers::new(target, debt_file, &Arc::new(Definitions::default().resolve()))?;
        say("no longer needed", leftovers.review()?);
        if !self.dry_run {
            say("done", leftovers.put_back()?);
        }
        match leftovers.end() {
            None => Ok(()),
            Some(account) if self.dry_run => Err(Failure::Failed(account)),
            Some(account) => Err(Failure::Failed(format!(
                "{account}\nwhen you have seen to that, say so with `{} --settled`",
                restore_command(target)
            ))),
        }
    }
}

fn settle(target: &Target, debt_file: &mut DebtFile) -> Result<(), Failure> {
    if !debt_file.is_empty() {
        Console::say(format_args!("note: {}", describe(target, debt_file)));
    }
    debt_file.settle()
}

fn say(what: &str, tasks: Vec<String>) {
    if !tasks.is_empty() {
        Console::say(printable(&format!("{what}:{}", listed(tasks))));
    }
}
