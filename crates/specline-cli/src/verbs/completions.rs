//! `completions`: a script that teaches a shell the verbs and their options.

use clap::CommandFactory;
use clap_complete::Shell;
use specline_command::{Console, Failure};

use crate::Cli;

/// Prints a script with which a shell completes `specline`'s verbs and options
#[derive(clap::Args)]
#[command(after_help = "Example: specline completions bash > ~/.local/share/bash-completion/completions/specline")]
pub(crate) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<(), Failure> {
        // Not straight to standard output, where a closed pipe would make the generator panic.
        let mut script = vec![];
        clap_complete::generate(self.shell, &mut Cli::command(), "specline", &mut script);
        Console::print(String::from_utf8_lossy(&script).trim_end())
    }
}
