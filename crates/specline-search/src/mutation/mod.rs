//! Makes mutants of rules, and searches for cases that kill them.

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
    /// The rules with the change made.
    pub rules: Arc<Rules>,
    /// The index in `rules` of the rule that is changed or added.
    index: usize,
    /// The only trigger on which the mutant can first differ from the rules.
    ///
    /// It is `None` if any move might show a difference. That is so for a timer's rule, and for rules with unspecified
    /// outcomes, which a tester and a simulator treat differently.
    trigger: Option<usize>,
}

/// What a search through all triggers says of a mutant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MutantOutcome {
    /// These lines of a plan kill it, and no cheaper ones do.
    KilledBy(Vec<String>),
    /// No sequence of triggers kills it.
    Equivalent,
    /// None was found that kills it, but the search could not try them all.
    Undecided,
}

/// Searches for cases that kill mutants.
pub struct MutantSearch<'r> {
    graph: StateGraph<'r>,
    is_complete: bool,
}

impl<'r> MutantSearch<'r> {
    /// Makes a search for these mutants, and passes it to `work`. It tries every trigger, not only those of the plan.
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
        let slot_usage = SlotUsage::new(rules);
        let is_complete = untried.is_empty() && alphabet.undersampled.is_empty();
        work(&mut MutantSearch { graph: StateGraph::new(rules, &slot_usage, alphabet, &slot_usage.home), is_complete })
    }

    /// Searches for a case that kills one mutant.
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
