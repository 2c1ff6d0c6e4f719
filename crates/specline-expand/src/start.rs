//! Reads the command line, runs its verb, and turns the outcome into an exit status.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Command, Parser};
use specline_command::{Console, Failure, Home, on_large_stack, restart};

/// Parses the command line, lets `run` carry out the verb, and shows any failure. It is all that `main` needs.
pub fn start<Verb: Parser>(run: impl FnOnce(Verb, &Home) -> Result<(), Failure>) -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let home = take_home(&mut arguments);
    let command = if home.is_checkout() { under_xtask(Verb::command()) } else { Verb::command() };
    let matches = command.bin_name(home.command()).no_binary_name(true).get_matches_from(arguments);
    let verb = Verb::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let outcome = on_large_stack(|| run(verb, &home));
    restart::forbid();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            Console::failure(&failure);
            ExitCode::from(failure.status())
        }
    }
}

/// Removes what `xtask` puts before the user's arguments: `--xtask PROFILE ROOT`.
fn take_home(arguments: &mut Vec<OsString>) -> Home {
    let [flag, profile, root, own @ ..] = &arguments[..] else { return Home::default() };
    if flag != "--xtask" {
        return Home::default();
    }
    if profile == "dev" {
        restart::watch(own.to_vec());
    }
    let home = Home::in_checkout(root.into());
    *arguments = own.to_vec();
    home
}

/// The same command, with `cargo xtask` in its examples.
fn under_xtask(command: Command) -> Command {
    let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    command.after_help(examples.replace(" specline ", " cargo xtask ")).mut_subcommands(under_xtask)
}
