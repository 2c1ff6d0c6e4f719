//! Turns an edited case into a proper case of its test, whether or not the test's `COVER` chose that case.

use std::sync::Arc;

use specline_case::{Case, Phase, Step};

use crate::{Plan, TestPlan};

impl Plan<'_> {
    /// The case of the same test that makes the same choices as `draft`, and goes to the same objects.
    ///
    /// `draft` is a case with some values changed. In the result, each value that is copied from an earlier line
    /// matches its source again. The rules have added their expectations, and the lines that return to the initial
    /// state. `None` if the plan's clauses, conditions or rules forbid such a case.
    pub fn variant(&self, draft: &Case) -> Option<Case> {
        let test = self.tests.iter().find(|own| own.test.name == draft.test.name && own.goals().is_empty())?;
        let steps = test.steps(&test.locate(&draft.steps)?).into_iter().zip(test.own_steps(&draft.steps));
        let steps = steps.map(|(step, drafted)| Step { at: drafted.at.clone(), ..step }).collect();
        let case = Case { test: Arc::clone(&test.test), steps };
        match self.rules_for(test).map(|rules| rules.complete(case.clone())) {
            Some((completed, problem)) => problem.is_none().then_some(completed),
            None => Some(case),
        }
    }
}

impl TestPlan<'_> {
    /// The steps of a case that come from the test's own lines. This leaves out what rules add: a check before the
    /// SETUP lines, and the steps after the TEARDOWN lines that return to the initial state.
    pub(crate) fn own_steps<'s>(&self, steps: &'s [Step]) -> impl Iterator<Item = &'s Step> {
        let lead = steps.iter().take_while(|step| step.form.phase == Phase::Setup).count();
        let added = lead.saturating_sub(self.lines.iter().filter(|line| line.form.phase == Phase::Setup).count());
        (steps.iter().skip(added).enumerate())
            .filter(|(index, step)| *index < self.lines.len() || step.form.phase != Phase::Teardown)
            .map(|(_, step)| step)
    }
}
