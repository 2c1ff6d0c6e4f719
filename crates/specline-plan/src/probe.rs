//! Turns a test's `ALIVE` setting into the one message that it stands for.

use specline_case::Probe;
use specline_gdmo::Model;
use specline_source::{Diagnostic, Topic};
use specline_space::Formula;

use crate::TestPlan;
use crate::syntax::{Settings, WrittenTest};
use crate::test_plan::{Purpose, TestInstance};

/// The test's probe, if it has one. Its line is expanded as a test of its own, with its optional parts left out.
pub(crate) fn probe(model: &Model, test: &WrittenTest) -> Result<Option<Probe>, Vec<Diagnostic>> {
    let Some(line) = test.settings.probe.clone() else { return Ok(None) };
    let settings = Settings { others_absent: true, encoding: test.settings.encoding, ..Settings::default() };
    let written = WrittenTest::new(test.name.clone(), line.line.name.span(), settings, vec![*line]);
    let plan = TestPlan::new(model, TestInstance::plain(written, Purpose::Cases))?;
    let Some(point) = plan.witness(&Formula::Const(true))? else { return Err(plan.no_case_error().into()) };
    if let Some(part) = plan.varying_part(&plan.lines[0], &point)? {
        let message = format!("a probe is one message, but {part} could be more than one thing");
        return Err(Diagnostic::error(Topic::Meaning, plan.span(), message)
            .hint("give it one value with a clause")
            .into());
    }
    Ok(Some(Probe::new(model, plan.steps(&point).swap_remove(0))?))
}
