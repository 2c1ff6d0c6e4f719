//! Catches signals, so that a run can undo its current case before it stops.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag::{register, register_conditional_default};

/// A flag that Ctrl-C, SIGTERM and a hang-up set from now on. A second Ctrl-C ends the process at once.
pub fn flag() -> Arc<AtomicBool> {
    // If a signal cannot be caught, it ends the process. `--resume` can then recover from the journal.
    static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        let flag = Arc::new(AtomicBool::new(false));
        let _ = register_conditional_default(SIGINT, Arc::clone(&flag));
        for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up()) {
            let _ = register(signal, Arc::clone(&flag));
        }
        flag
    });
    Arc::clone(&INTERRUPTED)
}

/// The signals of a prompt. They stop its work in an orderly way, and end the process at once while it waits for input.
pub struct PromptSignals {
    is_idle: Arc<AtomicBool>,
    must_end: Arc<AtomicBool>,
}

impl PromptSignals {
    /// Begins to catch them. The prompt counts as idle.
    pub fn catch() -> Self {
        let signals = Self { is_idle: Arc::new(AtomicBool::new(true)), must_end: Arc::default() };
        let _ = register_conditional_default(SIGINT, Arc::clone(&signals.is_idle));
        for signal in [SIGTERM].into_iter().chain(hang_up()) {
            let _ = register_conditional_default(signal, Arc::clone(&signals.is_idle));
            let _ = register(signal, Arc::clone(&signals.must_end));
        }
        signals
    }

    /// Does some work, during which a signal only sets the [`flag`].
    pub fn busy<T>(&self, work: impl FnOnce() -> T) -> T {
        flag().store(false, Ordering::Relaxed);
        self.is_idle.store(false, Ordering::Relaxed);
        let outcome = work();
        self.is_idle.store(true, Ordering::Relaxed);
        outcome
    }

    /// Whether a signal other than Ctrl-C has come.
    pub fn must_end(&self) -> bool {
        self.must_end.load(Ordering::Relaxed)
    }
}

/// Returns SIGHUP, unless the process was started to ignore it, as by `nohup`. Catching it would then stop the run.
#[cfg(unix)]
fn hang_up() -> Option<i32> {
    use std::io::IsTerminal;

    use signal_hook::consts::SIGHUP;

    let is_ignored = if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let mask = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
        mask.is_some_and(|mask| mask >> (SIGHUP - 1) & 1 == 1)
    } else {
        // Other systems do not show which signals are ignored. But `nohup` takes standard output off the terminal.
        !std::io::stdout().is_terminal()
    };
    (!is_ignored).then_some(SIGHUP)
}

#[cfg(not(unix))]
fn hang_up() -> Option<i32> {
    None
}
