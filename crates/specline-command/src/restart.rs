//! Starts a large job again in an optimised build.
//!
//! `cargo xtask` begins with an unoptimised build, because that is ready in a quarter of the time and is fast enough for
//! most plans. When a job proves large, the process is replaced by `cargo xtask --optimised` with the same arguments.
//!
//! That is safe only while the verb has done nothing that a second start would repeat or break. So a verb must [`allow`]
//! it, and it is [forbidden](forbid) again by the first result that is printed and the first file that is begun. In any
//! other build, nothing here has an effect.

use std::ffi::OsString;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;
use std::{env, thread};

use crate::{Console, process};

/// A job that has taken this long is large.
const PATIENCE: Duration = Duration::from_secs(3);

/// The user's arguments, if this is the unoptimised build of `cargo xtask`.
static ARGUMENTS: OnceLock<Vec<OsString>> = OnceLock::new();

static IS_ALLOWED: Mutex<bool> = Mutex::new(false);

fn permission() -> MutexGuard<'static, bool> {
    IS_ALLOWED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Says that this process is the unoptimised build, and starts the clock.
pub fn watch(arguments: Vec<OsString>) {
    ARGUMENTS.get_or_init(|| arguments);
    thread::spawn(|| {
        loop {
            thread::sleep(PATIENCE);
            restart_if_allowed();
        }
    });
}

/// From now on the verb may be started again at any moment, if it takes long.
pub fn allow() {
    *permission() = true;
}

/// From now on the verb runs to its end in this process.
pub fn forbid() {
    *permission() = false;
}

/// Decides now, for a verb that knows the size of its job. A small job then runs to its end in this process.
pub fn decide(is_large: bool) {
    if is_large {
        restart_if_allowed();
    }
    forbid();
}

/// Whether an unoptimised build takes some seconds to work through a script or a capture of this size.
pub fn is_large_file(path: &std::path::Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > 4 << 20)
}

fn restart_if_allowed() {
    // The lock is held to the end, so that the verb cannot begin to write in the meantime.
    let is_allowed = permission();
    let (true, Some(arguments), Ok(own_path)) = (*is_allowed, ARGUMENTS.get(), env::current_exe()) else { return };
    Console::say("note: this is a large job, so it starts again in an optimised build");
    let launcher = own_path.with_file_name("xtask").with_extension(env::consts::EXE_EXTENSION);
    let error = process::replace(Command::new(launcher).arg("--optimised").args(arguments));
    Console::say(format_args!("warning: the optimised build cannot be started, so this one goes on: {error}"));
}
