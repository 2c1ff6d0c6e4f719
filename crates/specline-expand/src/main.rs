//! What `cargo xtask expand` and `cargo xtask count` run until there is an optimised build.

use std::process::ExitCode;

use specline_expand::{Count, Expand};

#[derive(clap::Parser)]
enum Verb {
    Count(Count),
    Expand(Expand),
}

fn main() -> ExitCode {
    specline_expand::start(|verb, home| match verb {
        Verb::Count(verb) => verb.run(),
        Verb::Expand(verb) => verb.run(home),
    })
}
