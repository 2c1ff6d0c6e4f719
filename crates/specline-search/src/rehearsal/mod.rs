//! Plays a case on the rules alone, knowing only what they say.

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
    /// An element that follows them passes it.
    Passed,
    /// It does if its triggers are quick beside the timer of this rule.
    ProbablyPassed(String),
    /// They do not say.
    Inconclusive(Disagreement),
    /// It fails it.
    Failed(Disagreement),
}

/// Where a case and the rules part.
#[derive(Clone, Debug)]
pub struct Disagreement {
    /// The step, from 0.
    pub step: usize,
    /// The place of what it expects, or else its own.
    pub span: Span,
    /// The rules that decide it, each with its place.
    pub rules: Vec<(String, Span)>,
    /// What it expects, and what they say.
    pub reason: String,
    /// Whether it is about something that the step expects in so many words.
    pub is_stated: bool,
}

/// A case, played.
pub struct Rehearsal {
    /// What the rules say of it.
    pub verdict: RehearsalVerdict,
    /// The rules that fired, by their places in [`Rules::headings`](crate::Rules::headings), each once.
    pub fired: Vec<usize>,
    /// The first step of which the rules expect something that it does not, with that.
    pub lacking: Option<(usize, String)>,
}
