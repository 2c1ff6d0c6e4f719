//! Rehearsal: playing a case on the rules, with no element. What the rules leave unspecified stays unknown.

mod complete;
mod element;
mod judge;
mod slot_usage;

use specline_source::Span;

pub(crate) use self::complete::{CasePlayer, FormCache, wait};
pub(crate) use self::slot_usage::SlotUsage;

/// What the rules say of a case.
#[derive(Clone, Debug)]
pub enum RehearsalVerdict {
    /// An element that follows the rules passes the case.
    Passed,
    /// It passes, provided that the triggers take little time compared with the timer of the rule that is named.
    ProbablyPassed(String),
    /// The rules do not say whether it passes.
    Inconclusive(Disagreement),
    /// An element that follows the rules fails the case.
    Failed(Disagreement),
}

/// A step that expects something which the rules contradict, or do not confirm.
#[derive(Clone, Debug)]
pub struct Disagreement {
    /// The index of the step.
    pub step: usize,
    /// Where the expectation is written, or the step if the expectation is a default one.
    pub span: Span,
    /// The name and place of each rule that decides the step's outcome.
    pub rules: Vec<(String, Span)>,
    /// What the step expects, and what the rules say.
    pub reason: String,
    /// Whether the expectation is written in the step, and is not a default one.
    pub is_stated: bool,
}

/// The result of playing a case on the rules.
pub struct Rehearsal {
    /// What the rules say of the case.
    pub verdict: RehearsalVerdict,
    /// The rules that fired, each once, as indices into [`specline_rules::Rules::headings`].
    pub fired: Vec<usize>,
    /// The first step that lacks expectations which the rules would give it, with those expectations.
    pub lacking: Option<(usize, String)>,
}
