//! Finds every problem in a plan, a script or a file of rules.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use specline_plan::Effort;
use specline_source::Diagnostic;
use specline_source::paths::has_extension;

use crate::{Input, Loader, Observer, Problems, RULES};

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
    /// The errors and warnings of one input. Those of its definitions are in [`Loader::models`].
    pub fn check(&mut self, path: &Path) -> Problems {
        let warnings = Arc::new(Warnings::default());
        let outcome = self.load(path).and_then(|input| problems_of(&Input { observer: warnings.clone(), ..input }));
        let mut problems = outcome.unwrap_or_else(|errors| errors);
        problems.append(&mut warnings.0.lock().unwrap_or_else(PoisonError::into_inner));
        problems
    }
}

fn problems_of(input: &Input) -> Result<Problems, Problems> {
    if has_extension(&input.path, RULES) {
        return Ok(vec![]);
    }
    if !input.is_plan() {
        return input
            .with_cases(|cases| Ok(cases.iter()?.filter_map(Result::err).take(MOST_SCRIPT_PROBLEMS).collect()));
    }
    input.with_plan(|plan| {
        // Only rules can contradict a plan's cases, so without them the cases need not be made.
        if input.rules.is_none() {
            return Ok(plan.warnings());
        }
        let suite = plan.suite(Effort::Low, &mut |_, _| {})?;
        Ok([plan.warnings(), suite.contradictions(), suite.warnings].concat())
    })
}
