//! Goals, and the trait through which a plan uses behaviour rules. Another crate interprets the rules.

use specline_case::notation::expression::Condition;
use specline_case::{Case, Operation, Phase, Step};
use specline_gdmo::Label;
use specline_source::{Diagnostic, Outcome, Span};
use specline_space::Formula;

use crate::TestPlan;

/// What the sequences that a search finds for a test must achieve.
#[derive(Clone, Debug)]
pub enum Goal {
    /// Reach every state.
    States,
    /// Fire every rule.
    Rules,
    /// Fire every pair of rules of which one can fire right after the other.
    RulePairs,
    /// Try both sides of every comparison in a guard.
    Boundaries,
    /// For every requirement, fire one of its rules.
    Requirements,
    /// Kill every mutant that can be killed.
    Mutants,
    /// Make these things happen, in this order, in one case.
    Chain(Vec<(KeyEvent, Span)>),
}

/// A link of a [`Goal::Chain`].
#[derive(Clone, Debug)]
pub enum KeyEvent {
    /// The rule of this name fires, or the line with this label is sent.
    Named(String),
    /// This event is emitted.
    Event(Label),
    /// This condition becomes true.
    State(Condition),
}

/// The rules of a plan, as far as its cases depend on them.
pub trait PlanRules: Sync {
    /// Searches for the cases that reach a test's goals. Also returns a warning for each goal that no case can reach.
    fn sequences(&self, test: &TestPlan<'_>) -> Outcome<(Vec<Case>, Vec<Diagnostic>)>;

    /// Checks the names in one link of a chain, without a search. `labels` are those of the test's main lines.
    fn check_key_event(&self, event: &KeyEvent, span: &Span, labels: &[&str]) -> Outcome<()>;

    /// Whether the rules say anything about a line with this operation.
    fn concerns(&self, operation: Operation) -> bool;

    /// Adds to a case all that the rules expect of it. The diagnostic is an error if the case contradicts the rules, or
    /// a warning if it leaves the element changed.
    fn complete(&self, case: Case) -> (Case, Option<Diagnostic>);
}

impl TestPlan<'_> {
    /// The test's goals. There are none if its cases come from its own lines, and not from a search.
    pub fn goals(&self) -> &[(Goal, Span)] {
        &self.instance.written.settings.goals
    }

    /// The triggers of the test's SETUP lines, and those of its TEARDOWN lines.
    pub fn frame(&self) -> Outcome<(Vec<Step>, Vec<Step>)> {
        let steps = self.witness(&Formula::Const(true))?.map(|point| self.steps(&point)).unwrap_or_default();
        let addressed = steps.into_iter().zip(self.addresses(&0u8.into())).map(|(step, at)| Step { at, ..step });
        Ok(addressed.filter(|step| step.form.phase != Phase::Main).partition(|step| step.form.phase == Phase::Setup))
    }
}
