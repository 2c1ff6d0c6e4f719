//! Time in rules is whole milliseconds. A trigger takes none.

use std::time::Duration;

use crate::code::Code;
use crate::rules::Rules;

pub(crate) const SECOND: Code = 1000;
/// The longest that one line may wait.
pub(crate) const DAY: Code = 86_400 * SECOND;

/// A wait as the lines that make it. One that ends with a timeout stops shortly before that too, to see that the
/// timer is not early.
pub(crate) fn parts_of_wait(rules: &Rules, state: &[Code], time: Code) -> Vec<Code> {
    let timeout = rules.next_due(state).filter(|&(_, left)| left == time);
    let last = timeout
        .map(|(timer, _)| tolerance(timer.tolerance, time).min(time / 2))
        .filter(|&last| last >= SECOND / 2)
        .unwrap_or(0);
    let days = std::iter::repeat_n(DAY, ((time - last) / DAY).min(366) as usize);
    days.chain([(time - last) % DAY, last]).filter(|&part| part > 0).collect()
}

pub(crate) fn millis(time: Duration) -> Code {
    time.as_millis().try_into().unwrap_or(Code::MAX)
}

pub(crate) fn duration(millis: Code) -> Duration {
    Duration::from_millis(millis.max(0).unsigned_abs())
}

/// As a plan writes it.
pub(crate) fn text(millis: Code) -> String {
    specline_case::notation::time_text(duration(millis))
}

/// By how much a timer of this length may be off: what its rule says, else a tenth, and at least a second.
pub(crate) fn tolerance(stated: Option<Code>, length: Code) -> Code {
    stated.unwrap_or((length / 10).max(SECOND))
}
