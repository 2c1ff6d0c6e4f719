//! The installed command, which works in the current folder.

use std::process::ExitCode;

use clap::Parser;
use include_dir::{Dir, include_dir};
use specline::cli::{Cli, Home};

// Here and not in the library, or a change to a plan would rebuild `cargo xtask` and every test.
static GDMO: Dir<'_> = include_dir!("$SPECLINE_EXAMPLE/gdmo");
static PLANS: Dir<'_> = include_dir!("$SPECLINE_EXAMPLE/plans");

fn main() -> ExitCode {
    Cli::parse().verb.run(&Home { example, ..Home::default() })
}

fn example(path: &str) -> Option<Vec<u8>> {
    let (folder, name) = path.split_once('/')?;
    Some(if folder == "gdmo" { &GDMO } else { &PLANS }.get_file(name)?.contents().to_vec())
}
