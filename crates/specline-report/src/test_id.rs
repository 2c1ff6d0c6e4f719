//! Identifies a test, in a run of several plans and across runs.

use specline_run::record::{CaseDescription, Header};

/// The names of a test and its plan. Both are needed, because two plans may have tests with the same name, and even
/// cases with the same id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TestId {
    pub plan: String,
    pub name: String,
}

impl TestId {
    /// `plan` is the name as the journal records it. It is empty in a run of a single plan.
    pub(crate) fn new(header: &Header, plan: &str, name: &str) -> Self {
        Self { plan: header.plan(plan).map_or(plan, |plan| &plan.name).into(), name: name.into() }
    }

    pub(crate) fn of(header: &Header, case: &CaseDescription) -> Self {
        Self::new(header, &case.plan, &case.test)
    }

    /// The test's name in a report: `msi/routes` if the report covers several plans, and otherwise `routes`.
    pub(crate) fn label(&self, shows_plan: bool) -> String {
        if shows_plan { format!("{}/{}", self.plan, self.name) } else { self.name.clone() }
    }
}
