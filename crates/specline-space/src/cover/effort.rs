//! The budget of steps for shrinking a suite, and reports of progress.

use super::ledger::Ledger;

/// The steps between two reports of progress.
const REPORT_EVERY: u64 = 20_000_000;

/// A budget of steps for making a suite smaller. Every suite is complete, whatever the effort.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// A tenth of the default.
    Low,
    /// For suites of up to a few thousand cases, this comes within a few percent of the size that much more effort
    /// would reach.
    #[default]
    Default,
    /// A budget that takes seconds rather than milliseconds.
    High,
    /// This many steps. A step is about one look at one combination.
    Steps(u64),
}

/// The progress of building a covering suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The steps spent on making the suite smaller. It is 0 while the first suite is built.
    pub spent: u64,
    /// The most that will be spent.
    pub budget: u64,
    /// The present number of cases.
    pub rows: usize,
}

/// The limits on the steps for shrinking, and the listener for reports of progress.
pub(super) struct Budget<'a> {
    pub(super) total: u64,
    /// The most steps that may pass without the suite getting smaller.
    pub(super) patience: u64,
    listener: &'a mut dyn FnMut(Progress),
    last_report: u64,
}

impl<'a> Budget<'a> {
    pub(super) fn new(effort: Effort, ledger: &Ledger, listener: &'a mut dyn FnMut(Progress)) -> Budget<'a> {
        let combinations: u64 = ledger.layers.iter().map(|layer| layer.combinations).sum();
        // Pairwise suites over leaves alone stop improving much sooner than any others.
        let is_easy = ledger.layers.iter().all(|layer| layer.strength <= 2) && !ledger.factors.has_shapes();
        let base: u64 = if is_easy { 10_000_000 } else { 70_000_000 };
        let usual = base.min(20_000 * combinations).max((100 * combinations).min(250_000_000));
        let (total, patience) = match effort {
            Effort::Low => (usual / 5, usual / 10),
            Effort::Default => (2 * usual, usual),
            Effort::High => (1_500_000_000, (200 * usual).min(750_000_000)),
            Effort::Steps(steps) => (steps, steps),
        };
        Budget { total, patience, listener, last_report: 0 }
    }

    /// Reports progress, at most once in `REPORT_EVERY` steps. `steps` counts all work so far. `spent` counts only the
    /// work that is charged to the budget.
    #[inline]
    pub(super) fn report(&mut self, steps: u64, spent: u64, rows: usize) {
        if steps.abs_diff(self.last_report) >= REPORT_EVERY {
            self.last_report = steps;
            (self.listener)(Progress { spent: spent.min(self.total), budget: self.total, rows });
        }
    }
}
