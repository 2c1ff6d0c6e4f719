//! Finds every problem in a plan, a script or a file of rules.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use specline_plan::{Effort, Plan, PlanFile};
use specline_source::paths::has_extension;
use specline_source::{Diagnostic, Severity};

use crate::{HEADER, LoadedInput, Loader, Observer, Problems, RULES};

/// How many wrong cases of one script are reported.
const MOST_SCRIPT_PROBLEMS: usize = 10_000;

/// An observer that keeps the warnings.
#[derive(Default)]
struct Warnings(Mutex<Problems>);

impl Observer for Warnings {
    fn warn(&self, warnings: &[Diagnostic]) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(warnings);
    }
}

impl Loader {
    /// The errors and warnings of one input. Of those in its definitions, only the ones that it reaches are among
    /// them. The rest are in [`Loader::models`].
    ///
    /// A syntax error in a plan does not end the check. The lines that could be parsed are checked against the model.
    pub fn check(&mut self, path: &Path) -> Problems {
        if has_extension(path, HEADER) {
            return self.check_header(path).err().unwrap_or_default();
        }
        let mut syntax_errors = vec![];
        let loaded = self.load_with(path, |source| {
            let (plan, errors) = PlanFile::parse_with_recovery(source);
            if plan.has_broken_use() {
                return Err(errors);
            }
            syntax_errors = errors;
            Ok(plan)
        });
        let warnings = Arc::new(Warnings::default());
        let is_loaded = loaded.is_ok();
        let outcome = loaded.and_then(|input| problems_of(&LoadedInput { observer: warnings.clone(), ..input }));
        let mut problems = outcome.unwrap_or_else(|errors| errors);
        let is_checked = is_loaded && problems.iter().any(|problem| problem.span.file().path() == path);
        if !syntax_errors.is_empty() && !is_checked {
            // A file that the plan names could not be loaded, so the check did not come to the plan's own errors.
            problems.append(&mut syntax_errors);
            Diagnostic::sort_and_dedup(&mut problems);
        }
        problems.append(&mut warnings.0.lock().unwrap_or_else(PoisonError::into_inner));
        problems
    }
}

fn problems_of(input: &LoadedInput) -> Result<Problems, Problems> {
    if has_extension(&input.path, RULES) {
        return Ok(vec![]);
    }
    if !input.is_plan() {
        return input
            .with_cases(|cases| Ok(cases.iter()?.filter_map(Result::err).take(MOST_SCRIPT_PROBLEMS).collect()));
    }
    input.with_plan(|plan| {
        let warnings = [plan.warnings(), left_out_as_broken(input, plan)].concat();
        // Only rules can contradict a plan's cases, so without them the cases need not be made.
        if input.rules.is_none() {
            return Ok(warnings);
        }
        let suite = plan.suite(Effort::Low, &mut |_, _| {}).map_err(|_| plan.suite_errors(Effort::Low))?;
        Ok([warnings, suite.contradictions(), suite.warnings].concat())
    })
}

/// A warning for each broken definition that made `EVERY` leave out a test.
fn left_out_as_broken(input: &LoadedInput, plan: &Plan<'_>) -> Problems {
    let is_cause = |problem: &&Diagnostic| plan.skipped.iter().any(|reason| reason.ends_with(&problem.message));
    let causes = input.model.problems.iter().filter(|problem| problem.is_error()).filter(is_cause);
    let first_places = causes.filter_map(|cause| cause.places().next());
    first_places
        .map(|cause| cause.with_severity(Severity::Warning).hint("`EVERY` leaves out what depends on this"))
        .collect()
}
