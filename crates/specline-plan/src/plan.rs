//! A whole plan, checked against its model.

use rustc_hash::FxHashMap;
use specline_asn1::Encoding;
use specline_case::Case;
use specline_element::Inventory;
use specline_gdmo::{Attribute, Id, Model};
use specline_source::{Diagnostic, Topic};

use crate::mistyped_keywords::without_follow_on_errors;
use crate::syntax::WrittenTest;
use crate::{PlanFile, PlanRules, TestPlan, every, incomplete};

/// What a plan needs besides its model. The caller reads these from their files.
#[derive(Clone, Copy, Default)]
pub struct Inputs<'i> {
    /// The inventory that `EVERY CLASS` and `EVERY INSTANCE` range over.
    pub inventory: Option<&'i Inventory>,
    /// The cases of each script that `KEEP` names, by that name.
    pub kept: &'i [(String, Vec<Case>)],
    /// The rules that the plan names with `USE`.
    pub behaviour: Option<&'i dyn PlanRules>,
    /// An encoding that overrides the `ENCODING` of every test.
    pub encoding: Option<Encoding>,
}

/// A plan's tests.
pub struct Plan<'m> {
    /// The tests, in the order in which they are written.
    pub tests: Vec<TestPlan<'m>>,
    /// A sentence for each thing that `EVERY` left out, with the reason.
    pub skipped: Vec<String>,
    /// The attributes that `EVERY` left out because changing them can interrupt service or management.
    pub interrupting: Vec<Id<Attribute>>,
    pub(crate) inputs: Inputs<'m>,
}

impl<'m> Plan<'m> {
    /// Builds every test's tree. If there are errors, it fails with all of them, including the file's syntax errors.
    pub fn new(file: &PlanFile, model: &'m Model, inputs: Inputs<'m>) -> Result<Self, Vec<Diagnostic>> {
        if file.has_broken_use {
            return Err(file.errors.clone());
        }
        let errors_of = |file: &PlanFile| Self::build(file, model, inputs).err().unwrap_or_default();
        Self::build(file, model, inputs).map_err(|problems| without_follow_on_errors(file, problems, errors_of))
    }

    fn build(file: &PlanFile, model: &'m Model, inputs: Inputs<'m>) -> Result<Self, Vec<Diagnostic>> {
        let mut problems = file.errors.clone();
        let mut plan = Self { tests: vec![], skipped: vec![], interrupting: vec![], inputs };
        let mut by_name = FxHashMap::default();
        for test in &file.tests {
            if let Some(first) = by_name.insert(&test.name, test) {
                let message = format!("two tests are named `{}`", test.name);
                let error = Diagnostic::error(Topic::Ambiguous, &test.span, message);
                problems.push(error.related(&first.span, "the first is here"));
            }
            if let Some((_, goal)) = test.settings.goals.first()
                && inputs.behaviour.is_none()
            {
                let error = Diagnostic::error(Topic::Missing, goal, "a search needs rules, and the plan uses none");
                problems.push(error.hint("name them: `USE \"name.rules\"`"));
            }
            problems.extend(incomplete::certain(test, plan.add_test(model, test).err().unwrap_or_default()));
            if let Some(rules) = inputs.behaviour {
                problems.extend(incomplete::errors_in_chains(rules, test));
            }
        }
        let has_unknown_name = |test: &WrittenTest| {
            test.settings.offered.iter().any(|line| incomplete::unknown_name(model, test, line).is_some())
        };
        if !problems.is_empty() || file.tests.iter().any(has_unknown_name) {
            for test in &file.tests {
                problems.extend(incomplete::certain(test, incomplete::errors_outside_trees(model, test)));
            }
        }
        Diagnostic::sort_and_dedup(&mut problems);
        if problems.is_empty() { Ok(plan) } else { Err(problems) }
    }

    /// Adds a written test, or the tests that its `EVERY` stands for.
    fn add_test(&mut self, model: &'m Model, test: &WrittenTest) -> Result<(), Vec<Diagnostic>> {
        let mut test = test.clone();
        if let Some(encoding) = self.inputs.encoding {
            test.settings.encoding = encoding;
            test.settings.encoding_place = None;
        }
        let tests = every::tests(model, &test, self.inputs.inventory, &mut self.skipped, &mut self.interrupting)?;
        tests.iter().try_for_each(TestPlan::check_encoding)?;
        self.tests.extend(tests);
        Ok(())
    }

    /// A test's cases in the script that it names with `KEEP`.
    pub(crate) fn earlier_cases<'p>(&'p self, test: &'p TestPlan<'_>) -> impl Iterator<Item = &'p Case> {
        let name = test.instance.written.settings.keep.as_ref().map(|(name, _)| name);
        let scripts = self.inputs.kept.iter().filter(move |(path, _)| Some(path) == name);
        scripts
            .flat_map(|(_, cases)| cases)
            .filter(|case| case.test.name == test.test.name && case.steps.iter().all(|step| step.invalid.is_none()))
    }

    /// For a test with `KEEP`, the number of its cases in the kept script, and the number of those that still conform.
    pub fn kept(&self, test: &TestPlan<'_>) -> Option<(usize, usize)> {
        test.instance.written.settings.keep.as_ref()?;
        Some((self.earlier_cases(test).count(), self.earlier_cases(test).filter(|case| test.has(case)).count()))
    }

    /// The warnings of all tests, each once.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = self.tests.iter().flat_map(|test| test.warnings.clone()).collect();
        Diagnostic::sort_and_dedup(&mut warnings);
        warnings
    }
}
