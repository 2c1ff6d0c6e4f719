//! What Specline's programs share: the console, exit statuses, the lab's folder, and writing files safely.

mod console;
mod failure;
mod home;
pub mod output;
mod process;
pub mod restart;
pub mod seal;

use std::path::Path;
use std::sync::Arc;

use specline_load::{LoadedInput, Loader};
use specline_source::Disk;

pub use console::{Console, counted};
pub use failure::Failure;
pub use home::{Home, TESTS_FILE, generated_plans};

/// A loader that reads from the disk, and shows warnings and progress on the console.
pub fn loader() -> Loader {
    Loader::new(Arc::new(Disk), Arc::new(Console))
}

/// Loads one plan, script or file of rules with such a [`loader`].
pub fn load(path: &Path) -> Result<LoadedInput, Failure> {
    Ok(loader().load(path)?)
}

/// Runs `work` on a stack that holds the deepest input that the limits allow, in any build.
pub fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    const STACK_BYTES: usize = 64 << 20;
    // A new thread would have a large stack too. But glibc grows a second thread's heap a page at a time, which slows
    // loading by a quarter.
    stacker::grow(STACK_BYTES, work)
}
