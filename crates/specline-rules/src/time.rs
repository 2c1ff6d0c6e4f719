//! Time in the rules, which is counted in whole milliseconds. A trigger takes no time.

use std::time::Duration;

use crate::code::{Code, is_value};
use crate::rules::{Rules, Timer};

/// One second.
pub const SECOND: Code = 1000;
/// The longest that one line may wait.
pub const DAY: Code = 86_400 * SECOND;

/// A shorter time than this cannot be told apart from the delays of a link.
const LINK_DELAY: Code = 500;

impl Rules {
    /// How early or late a running timer may fire.
    pub(crate) fn tolerance_in(&self, timer: &Timer, state: &[Code]) -> Code {
        tolerance(timer.tolerance, self.evaluator(state, &[]).value(&timer.length).max(state[timer.slot]))
    }

    /// Whether no timer is within its tolerance of firing, so that a test can rely on this state.
    pub fn is_stable(&self, state: &[Code]) -> bool {
        let is_far =
            |timer: &Timer| state[timer.slot] + LINK_DELAY / 2 >= self.tolerance_in(timer, state).max(LINK_DELAY);
        self.timers.iter().all(|timer| !is_value(state[timer.slot]) || is_far(timer))
    }
}

/// Splits a wait into the lengths of its WAIT lines.
///
/// If a timer fires at the end of the wait, one line ends before the timer's tolerance begins, to check that the timer
/// is not early. So a timer of 300 s gives lines of 270 s and 30 s. No line is longer than a day.
pub fn parts_of_wait(rules: &Rules, state: &[Code], time: Code) -> Vec<Code> {
    let timeout = rules.next_due(state).filter(|&(_, left)| left == time);
    let last = timeout
        .map(|(timer, _)| rules.tolerance_in(timer, state).max(LINK_DELAY))
        .filter(|&last| time - last >= LINK_DELAY)
        .unwrap_or(0);
    let days = std::iter::repeat_n(DAY, ((time - last) / DAY).min(366) as usize);
    days.chain([(time - last) % DAY, last]).filter(|&part| part > 0).collect()
}

/// A duration in milliseconds.
pub fn millis(time: Duration) -> Code {
    time.as_millis().try_into().unwrap_or(Code::MAX)
}

/// Milliseconds as a duration. A negative number gives zero.
pub fn duration(millis: Code) -> Duration {
    Duration::from_millis(millis.max(0).unsigned_abs())
}

/// Milliseconds as a plan writes them, such as `30 s`.
pub fn text(millis: Code) -> String {
    specline_case::notation::time_text(duration(millis))
}

/// How early or late a timer of this length may fire. Unless its rule states that, it is a tenth of the length, and at
/// least a second.
pub fn tolerance(stated: Option<Code>, length: Code) -> Code {
    stated.unwrap_or((length / 10).max(SECOND))
}
