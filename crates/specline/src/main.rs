//! The installed command, which works in the current folder.

use std::process::ExitCode;

use clap::Parser;
use specline::cli::{Cli, Home};

fn main() -> ExitCode {
    Cli::parse().verb.run(&Home::default())
}
