//! Puts verdicts into words, for both `run` and generated tests.

use std::fmt::Display;

use specline_command::Failure;
use specline_report::printable;
use specline_run::record::{CaseDescription, Judgement};
use specline_source::listing;

/// Describes a case's verdict in a message that makes sense alone. `place` says where the case ran.
pub fn explain(case: &CaseDescription, judgement: &Judgement, place: impl Display) -> String {
    let ticket = judgement.ticket.as_ref().map(|ticket| format!(" under {ticket}")).unwrap_or_default();
    let verdict = judgement.verdict;
    let why = judgement.explain(case);
    printable(&format!("case {} of test {} on {place}: {verdict}{ticket}: {why}", case.id, case.test))
}

/// The failure for tests in which no change had a visible effect on the element.
pub fn shows_nothing<'t>(tests: impl Iterator<Item = &'t str>) -> Failure {
    let tests = listing(tests, "and");
    let message = format!("no change in {tests} showed anything, so an element that ignores them would pass too");
    Failure::Failed(printable(&message))
}
