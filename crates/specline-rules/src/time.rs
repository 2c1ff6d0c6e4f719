//! Time in rules is whole milliseconds. A trigger takes none.

use std::time::Duration;

use crate::code::{Code, is_value};
use crate::rules::{Rules, Timer};

pub const SECOND: Code = 1000;
/// The longest that one line may wait.
pub const DAY: Code = 86_400 * SECOND;

/// Less time than this is lost among the delays of a link.
const LINK_DELAY: Code = 500;

impl Rules {
    /// By how much a running timer may be off.
    pub(crate) fn tolerance_in(&self, timer: &Timer, state: &[Code]) -> Code {
        tolerance(timer.tolerance, self.evaluator(state, &[]).value(&timer.length).max(state[timer.slot]))
    }

    /// Whether no timer may fire yet, so that a tester can count on a state.
    pub fn is_stable(&self, state: &[Code]) -> bool {
        let is_far =
            |timer: &Timer| state[timer.slot] + LINK_DELAY / 2 >= self.tolerance_in(timer, state).max(LINK_DELAY);
        self.timers.iter().all(|timer| !is_value(state[timer.slot]) || is_far(timer))
    }
}

/// A wait as the lines that make it. One that ends with a timeout stops shortly before that too, to see that the
/// timer is not early.
pub fn parts_of_wait(rules: &Rules, state: &[Code], time: Code) -> Vec<Code> {
    let timeout = rules.next_due(state).filter(|&(_, left)| left == time);
    let last = timeout
        .map(|(timer, _)| rules.tolerance_in(timer, state).max(LINK_DELAY))
        .filter(|&last| time - last >= LINK_DELAY)
        .unwrap_or(0);
    let days = std::iter::repeat_n(DAY, ((time - last) / DAY).min(366) as usize);
    days.chain([(time - last) % DAY, last]).filter(|&part| part > 0).collect()
}

pub fn millis(time: Duration) -> Code {
    time.as_millis().try_into().unwrap_or(Code::MAX)
}

pub fn duration(millis: Code) -> Duration {
    Duration::from_millis(millis.max(0).unsigned_abs())
}

/// As a plan writes it.
pub fn text(millis: Code) -> String {
    specline_case::notation::time_text(duration(millis))
}

/// By how much a timer of this length may be off: what its rule says, else a tenth, and at least a second.
pub fn tolerance(stated: Option<Code>, length: Code) -> Code {
    stated.unwrap_or((length / 10).max(SECOND))
}
