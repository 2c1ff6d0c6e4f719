//! What a plan asks of behaviour rules, which another crate interprets.

use specline_case::notation::expression::Condition;
use specline_case::{Case, Operation, Phase, Step};
use specline_gdmo::Label;
use specline_source::{Diagnostic, Outcome, Span};
use specline_space::Formula;

use crate::TestPlan;

/// What a test's sequences must reach.
#[derive(Clone, Debug)]
pub enum Goal {
    /// Every state.
    States,
    /// Every rule.
    Rules,
    /// Every two rules of which one can fire right after the other.
    RulePairs,
    /// Both sides of every comparison in a guard.
    Boundaries,
    /// A rule of every requirement.
    Requirements,
    /// A difference from every mutant that has one.
    Mutants,
    /// These, in order, in one case.
    Chain(Vec<(KeyEvent, Span)>),
}

/// A link of a [`Goal::Chain`].
#[derive(Clone, Debug)]
pub enum KeyEvent {
    /// The rule of this name fires, or the line with this label is sent.
    Named(String),
    /// This event is emitted.
    Event(Label),
    /// This is true.
    State(Condition),
}

/// The rules of a plan, as far as its cases depend on them.
pub trait Behaviour: Sync {
    /// The cases that reach a test's goals, and warnings about those that none can.
    fn sequences(&self, test: &TestPlan<'_>) -> Outcome<(Vec<Case>, Vec<Diagnostic>)>;

    /// Whether they have anything to say of such a line.
    fn concerns(&self, operation: Operation) -> bool;

    /// A case with all that they expect of it, and an error where it contradicts them or a warning if it
    /// leaves the element changed.
    fn complete(&self, case: Case) -> (Case, Option<Diagnostic>);
}

impl TestPlan<'_> {
    /// What its sequences must reach. None, if its lines themselves are its cases.
    pub fn goals(&self) -> &[(Goal, Span)] {
        &self.instance.written.settings.goals
    }

    /// The triggers of its SETUP lines, and those of its TEARDOWN lines.
    pub fn frame(&self) -> Outcome<(Vec<Step>, Vec<Step>)> {
        let steps = self.witness(&Formula::Const(true))?.map(|point| self.steps(&point)).unwrap_or_default();
        let addressed = steps.into_iter().zip(self.addresses(&0u8.into())).map(|(step, at)| Step { at, ..step });
        Ok(addressed.filter(|step| step.form.phase != Phase::Main).partition(|step| step.form.phase == Phase::Setup))
    }
}
