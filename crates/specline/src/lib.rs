//! Specline's command line, and the API that generated tests call.

pub mod cli;
mod console;
mod environment;
mod failure;
mod files;
mod generated;
mod input;
mod output;
mod pasted;
mod run;
mod served;
mod suite;
mod target;

pub use failure::Failure;
pub use suite::Suite;

/// Runs `work` on a stack that holds the deepest input that the limits allow, in any build.
pub(crate) fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    const STACK_BYTES: usize = 64 << 20;
    // Not on a thread of its own: glibc grows a second thread's heap a page at a time, which slows loading by a quarter.
    stacker::grow(STACK_BYTES, work)
}
