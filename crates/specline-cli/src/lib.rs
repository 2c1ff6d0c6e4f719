//! Specline's command line, with every verb. `specline` and `cargo xtask` both run it.

mod by_hand;
pub mod pasted;
mod run;
mod served;
mod verbs;

use std::process::ExitCode;

use clap::Parser;

pub use crate::by_hand::completion::LineCompleter;
pub use crate::run::deadline::Deadline;
use crate::verbs::Verb;

/// Turns GDMO/ASN.1 models and spec-lines into tests for telecom equipment, and runs them.
#[derive(Parser)]
#[command(name = "specline", version)]
#[command(
    after_help = "Examples: specline init\n          specline run plans/msi.plan\n\nEach verb's --help has an example."
)]
pub struct Cli {
    /// What to do.
    #[command(subcommand)]
    verb: Verb,
}

/// Carries out this process's command line.
pub fn main() -> ExitCode {
    specline_expand::start(|cli: Cli, home| cli.verb.run(home))
}
