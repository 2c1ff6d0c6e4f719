//! How the loader tells its caller of things that do not stop the work.

use specline_plan::Progress;
use specline_source::Diagnostic;

/// Is called now and then during a search for a covering suite, with the name of the test.
pub type SearchProgress = Box<dyn FnMut(&str, Progress)>;

/// Hears of warnings, notes and progress while a plan is expanded.
pub trait Observer: Send + Sync {
    /// Takes problems that do not stop the work.
    fn warn(&self, warnings: &[Diagnostic]);

    /// Takes a sentence about something that was decided for the user.
    fn note(&self, _note: &str) {}

    /// Is called when a plan's covering searches begin. What it returns is dropped when they end.
    fn begin_search(&self) -> SearchProgress {
        Box::new(|_, _| {})
    }
}
