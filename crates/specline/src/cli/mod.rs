//! The command line, a file to each verb. `cargo xtask` and `specline` both are this.

mod audit;
mod check;
mod completions;
mod count;
mod coverage;
mod decode;
mod diff;
mod discover;
mod draft;
mod expand;
mod export;
mod import;
mod init;
mod mutate;
mod options;
mod ping;
mod rehearse;
mod report;
mod restore;
mod run;
mod show;
mod simulate;
mod verify;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::console::Console;
use crate::{Failure, on_large_stack};

/// Turns GDMO/ASN.1 models and spec-lines into tests for telecom equipment, and runs them.
#[derive(Parser)]
#[command(name = "specline", version)]
#[command(
    after_help = "Examples: specline init\n          specline run plans/msi.plan\n\nEach verb's --help has an example."
)]
pub struct Cli {
    /// What to do.
    #[command(subcommand)]
    pub verb: Verb,
}

/// What to do.
#[derive(Subcommand)]
#[expect(missing_docs, reason = "each verb's arguments say what it does, and a comment here would hide that in --help")]
pub enum Verb {
    Init(init::Init),
    Check(check::Check),
    Show(show::Show),
    Decode(decode::Decode),
    Draft(draft::Draft),
    Count(count::Count),
    Expand(expand::Expand),
    Run(Box<run::Run>),
    Restore(restore::Restore),
    Report(report::Report),
    Diff(diff::Diff),
    Coverage(coverage::Coverage),
    Import(import::Import),
    Export(export::Export),
    Audit(audit::Audit),
    Mutate(mutate::Mutate),
    Rehearse(rehearse::Rehearse),
    Verify(verify::Verify),
    /// Serves the simulated element over CMIP, with the objects that plans name
    #[command(after_help = r#"Example: specline simulate plans/msi.plan --fault "ignore SET connectionChoice""#)]
    Simulate(simulate::Simulate),
    Ping(ping::Ping),
    Discover(discover::Discover),
    Completions(completions::Completions),
}

/// What differs between `specline` and `cargo xtask`.
pub struct Home {
    /// The folder that holds gdmo/, plans/ and generated/. It is looked for only when it is needed.
    pub folder: fn() -> Result<PathBuf, Failure>,
}

impl Home {
    pub(crate) fn join(&self, name: &str) -> Result<PathBuf, Failure> {
        Ok(crate::files::relative(&(self.folder)()?.join(name), ".".as_ref()).into())
    }
}

/// The current folder.
impl Default for Home {
    fn default() -> Self {
        Self { folder: || Ok(PathBuf::new()) }
    }
}

impl Verb {
    /// Does it, and says what went wrong if anything did.
    pub fn run(self, home: &Home) -> ExitCode {
        let result: Result<(), Failure> = on_large_stack(|| match self {
            Self::Init(verb) => verb.run(home),
            Self::Check(verb) => verb.run(home),
            Self::Show(verb) => verb.run(home),
            Self::Decode(verb) => verb.run(home),
            Self::Draft(verb) => verb.run(home),
            Self::Count(verb) => verb.run(),
            Self::Expand(verb) => verb.run(home),
            Self::Run(verb) => verb.run(home),
            Self::Restore(verb) => verb.run(home),
            Self::Report(verb) => verb.run(home),
            Self::Diff(verb) => verb.run(),
            Self::Coverage(verb) => verb.run(),
            Self::Simulate(verb) => verb.run(home),
            Self::Ping(verb) => verb.run(home),
            Self::Import(verb) => verb.run(home),
            Self::Export(verb) => verb.run(home),
            Self::Audit(verb) => verb.run(home),
            Self::Mutate(verb) => verb.run(),
            Self::Rehearse(verb) => verb.run(home),
            Self::Verify(verb) => verb.run(),
            Self::Discover(verb) => verb.run(home),
            Self::Completions(verb) => verb.run(),
        });
        result.err().map_or(ExitCode::SUCCESS, |failure| {
            Console::failure(&failure);
            ExitCode::from(failure.status())
        })
    }
}
