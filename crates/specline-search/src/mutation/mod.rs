//! Rules with one mistake put in, and the search for a case that tells them from the rules themselves.

mod killing;
mod operators;

use std::sync::Arc;

use itertools::Itertools;
use specline_plan::Plan;
use specline_rules::rules::Rules;
use specline_source::Span;

pub use self::operators::mutants;
use crate::alphabet::AlphabetBuilder;
use crate::classes::Classes;
use crate::rehearsal::SlotUsage;
use crate::sequences::graph::StateGraph;

/// Rules that differ from the written ones in one place.
pub struct Mutant {
    /// The name of the rule that is changed.
    pub rule: String,
    /// The kind of change: `delete`, `add`, `guard`, `comparison`, `constant` or `effect`.
    pub kind: &'static str,
    /// The change, in words.
    pub change: String,
    /// Where it is.
    pub span: Span,
    /// The rules with it.
    pub rules: Arc<Rules>,
    /// The place among them of the rule that is changed or added.
    index: usize,
    /// That rule's trigger. None if it is a timer's, or if the rules leave anything open, which the two settle apart.
    trigger: Option<usize>,
}

/// What a search through all triggers says of a mutant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MutantOutcome {
    /// These lines of a plan, as few as can be, tell it from the rules.
    KilledBy(Vec<String>),
    /// No triggers do.
    Equivalent,
    /// The search could not try them all.
    Undecided,
}

/// Searches for what tells mutants from the rules.
pub struct MutantSearch<'r> {
    graph: StateGraph<'r>,
    is_complete: bool,
}

impl<'r> MutantSearch<'r> {
    /// Hands one for these mutants to `work`. It tries any trigger, and not only those of the plan.
    pub fn with<T>(
        rules: &Rules,
        mutants: &[&Mutant],
        plan: &Plan<'_>,
        work: impl FnOnce(&mut MutantSearch<'_>) -> T,
    ) -> T {
        let classes =
            Classes::new(&[rules].into_iter().chain(mutants.iter().map(|mutant| &*mutant.rules)).collect_vec(), &[]);
        let (alphabet, untried) =
            AlphabetBuilder { rules, classes: &classes, both_ends: true }.complete_alphabet(&plan.offers());
        let (slot_usage, is_complete) = (SlotUsage::new(rules), untried.is_empty() && alphabet.undersampled.is_empty());
        work(&mut MutantSearch { graph: StateGraph::new(rules, &slot_usage, alphabet, &slot_usage.home), is_complete })
    }

    /// Searches for one mutant.
    pub fn search(&mut self, mutant: &Mutant) -> MutantOutcome {
        match self.graph.find_killing_moves(mutant) {
            Ok(Some(moves)) => {
                let steps = crate::planner::steps(&mut self.graph, 0, &moves, moves.len(), &|_| None);
                MutantOutcome::KilledBy(steps.iter().map(|step| step.to_string(self.graph.rules.model())).collect())
            }
            Ok(None) if self.is_complete => MutantOutcome::Equivalent,
            _ => MutantOutcome::Undecided,
        }
    }
}
