//! Hands this process over to another program. `xtask` includes this file too, because it depends on no crate.

use std::io;
use std::process::Command;

/// Runs `command` in place of this process, so that it receives the signals and decides the exit status. This returns
/// only if the command cannot be started.
pub(crate) fn replace(command: &mut Command) -> io::Error {
    #[cfg(unix)]
    return std::os::unix::process::CommandExt::exec(command);
    #[cfg(not(unix))]
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(3)),
        Err(error) => error,
    }
}
