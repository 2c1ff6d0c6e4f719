//! Rules with one mistake put in, and the search for a case that tells them from the rules themselves.

mod operators;
mod telling;

use std::sync::Arc;

use itertools::Itertools;
use specline_plan::Plan;
use specline_rules::rules::Rules;
use specline_source::Span;

pub use self::operators::mutants;
use crate::alphabet::Picker;
use crate::classes::Classes;
use crate::rehearsal::Footprints;
use crate::sequences::atlas::Atlas;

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
pub enum Trail {
    /// These lines of a plan, as few as can be, tell it from the rules.
    Told(Vec<String>),
    /// No triggers do.
    Equivalent,
    /// The search could not try them all.
    Lost,
}

/// Searches for what tells mutants from the rules.
pub struct Hunter<'r> {
    atlas: Atlas<'r>,
    is_complete: bool,
}

impl<'r> Hunter<'r> {
    /// Hands one for these mutants to `work`. It tries any trigger, and not only those of the plan.
    pub fn with<T>(rules: &Rules, mutants: &[&Mutant], plan: &Plan<'_>, work: impl FnOnce(&mut Hunter<'_>) -> T) -> T {
        let classes =
            Classes::new(&[rules].into_iter().chain(mutants.iter().map(|mutant| &*mutant.rules)).collect_vec(), &[]);
        let (alphabet, untried) = Picker { rules, classes: &classes, both_ends: true }.everything(&plan.offers());
        let (footprints, is_complete) = (Footprints::new(rules), untried.is_empty() && alphabet.guessed.is_empty());
        work(&mut Hunter { atlas: Atlas::new(rules, &footprints, alphabet, &footprints.home), is_complete })
    }

    /// Searches for one mutant.
    pub fn hunt(&mut self, mutant: &Mutant) -> Trail {
        match self.atlas.way_to_tell(mutant) {
            Ok(Some(moves)) => {
                let steps = crate::director::steps(&mut self.atlas, 0, &moves, moves.len(), &|_| None);
                Trail::Told(steps.iter().map(|step| step.to_string(self.atlas.rules.model())).collect())
            }
            Ok(None) if self.is_complete => Trail::Equivalent,
            _ => Trail::Lost,
        }
    }
}
