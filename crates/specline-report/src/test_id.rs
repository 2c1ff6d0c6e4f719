//! What tells a test from the others, in a run of several plans and across runs.

use specline_run::record::{CaseDescription, Header};

/// A test. Two plans may have tests of one name, and even cases of one id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TestId {
    pub plan: String,
    pub name: String,
}

impl TestId {
    /// `plan` is as the journal has it, so it is empty in a run of one plan.
    pub(crate) fn new(header: &Header, plan: &str, name: &str) -> Self {
        Self { plan: header.plan(plan).map_or(plan, |plan| &plan.name).into(), name: name.into() }
    }

    pub(crate) fn of(header: &Header, case: &CaseDescription) -> Self {
        Self::new(header, &case.plan, &case.test)
    }

    /// What a report calls it: `msi/routes` where the report covers several plans, and else `routes`.
    pub(crate) fn label(&self, shows_plan: bool) -> String {
        if shows_plan { format!("{}/{}", self.plan, self.name) } else { self.name.clone() }
    }
}
