//! Starts a large job again in an optimised build.
//!
//! `cargo xtask` begins with an unoptimised build, because that is ready in a quarter of the time and is fast enough
//! for most plans. When a job proves large, `cargo xtask --optimised` replaces the process, with the same arguments.
//!
//! A restart is safe only while the verb has done nothing that a second start would repeat or break. So:
//!
//! - A verb must first [`allow`] it.
//! - Printing a result, beginning a file and opening an element's debt file all [`forbid`] it, and that is final.
//! - It is never allowed if an argument names a pipe or a device, which could not be read a second time.
//! - While it is possible, lines for standard error are held back, so that none appears twice.
//!
//! In any other build, nothing here has an effect.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{env, thread};

use crate::console::write_to_stderr;
use crate::process;

/// A job that has taken this long is large.
const PATIENCE: Duration = Duration::from_secs(3);

/// An unoptimised build takes some seconds to work through a script or a capture of this size.
const LARGE_FILE_BYTES: u64 = 4 << 20;

/// What this process needs in order to restart.
struct Restart {
    /// The user's arguments.
    arguments: Vec<OsString>,
    /// Whether the verb has called [`allow`].
    is_allowed: bool,
    /// The lines for standard error that the second start would write again.
    held_lines: String,
}

/// `None` in any other build, and from the moment that a restart is forbidden.
static RESTART: Mutex<Option<Restart>> = Mutex::new(None);

fn state() -> MutexGuard<'static, Option<Restart>> {
    RESTART.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Declares that this process is the unoptimised build, and starts the clock. It is called before the verb begins.
pub fn watch(arguments: Vec<OsString>) {
    if arguments.iter().any(|argument| names_input_stream(argument)) {
        return;
    }
    *state() = Some(Restart { arguments, is_allowed: false, held_lines: String::new() });
    thread::spawn(|| {
        loop {
            thread::sleep(PATIENCE);
            now_if_possible();
        }
    });
}

/// Lets the verb be restarted at any moment, if it takes long. This has no effect after [`forbid`].
pub fn allow() {
    if let Some(restart) = &mut *state() {
        restart.is_allowed = true;
    }
}

/// Makes the verb run to its end in this process, and writes the lines that were held back.
pub fn forbid() {
    let mut state = state();
    if let Some(restart) = state.take() {
        write_to_stderr(&restart.held_lines);
    }
}

/// Restarts a large job now, and forbids a restart of a small one. It is for a verb that knows the size of its job.
pub fn decide(is_large: bool) {
    if is_large {
        now_if_possible();
    }
    forbid();
}

/// Does `work`, which a second start may safely repeat but must not interrupt. Files that it writes forbid nothing.
pub fn postponed<T>(work: impl FnOnce() -> T) -> T {
    let restart = state().take();
    let outcome = work();
    *state() = restart;
    outcome
}

/// Whether a script or a capture is large enough to be worth a restart.
pub fn is_large_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > LARGE_FILE_BYTES)
}

/// Restarts at once, unless that is forbidden or not yet allowed.
pub fn now_if_possible() {
    // The lock is held to the end, so that the verb cannot begin to write in the meantime.
    let mut state = state();
    let Ok(own_path) = env::current_exe() else { return };
    let Some(restart) = state.take_if(|restart| restart.is_allowed) else { return };
    write_to_stderr("note: this is a large job, so it starts again in an optimised build\n");
    let launcher = own_path.with_file_name("xtask").with_extension(env::consts::EXE_EXTENSION);
    let error = process::replace(Command::new(launcher).arg("--optimised").args(&restart.arguments));
    write_to_stderr(&format!("warning: the optimised build cannot be started, so this one goes on: {error}\n"));
    write_to_stderr(&restart.held_lines);
}

/// Keeps a line for standard error while a restart is possible. Otherwise it returns the line, to be written now.
pub(crate) fn hold_back(line: String) -> Option<String> {
    match &mut *state() {
        Some(restart) if restart.is_allowed => {
            restart.held_lines.push_str(&line);
            None
        }
        _ => Some(line),
    }
}

/// Whether an argument names input that can be read only once, such as `-`, `/dev/stdin` or `--lab=/dev/fd/63`.
fn names_input_stream(argument: &OsStr) -> bool {
    let option = argument.to_str().filter(|text| text.starts_with("--"));
    let value = option.and_then(|option| option.split_once('=')).map(|(_, value)| OsStr::new(value));
    let path = Path::new(value.unwrap_or(argument));
    if ["/dev/stdout", "/dev/stderr", "/dev/null"].iter().any(|output| path == Path::new(output)) {
        return false;
    }
    let is_descriptor = ["-", "/dev/stdin", "/dev/fd"].iter().any(|stream| path.starts_with(stream));
    is_descriptor || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
}
