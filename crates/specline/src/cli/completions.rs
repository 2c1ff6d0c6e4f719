//! `completions`: a script that teaches a shell the verbs and their options.

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::Failure;
use crate::console::Console;

/// Prints a script with which a shell completes `specline`'s verbs and options
#[derive(clap::Args)]
#[command(after_help = "Example: specline completions bash > ~/.local/share/bash-completion/completions/specline")]
pub struct Completions {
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
