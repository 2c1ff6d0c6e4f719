//! A loaded plan or script, and the stages by which a plan is expanded.
//!
//! Each stage borrows from the one before, so it is handed to a closure and not returned.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::Encoding;
use specline_case::Case;
use specline_case::constant::{Constants, Declarations, ObjectSets};
use specline_case::script::Script;
use specline_element::Inventory;
use specline_gdmo::Model;
use specline_plan::{Effort, ExpandedPlan, HandReader, Inputs, Plan, PlanFile};
use specline_rules::Rules;
use specline_search::CasePlanner;
use specline_source::paths::{beside, has_extension};
use specline_source::{Diagnostic, Outcome, Severity, SourceFile, Sources, Topic};

use crate::loader::{is_unreadable, with_likely_cause};
use crate::{Cases, Files, Observer, Problems, RULES};

/// How many warnings are given about the cases of one script that `KEEP` cannot keep.
const MOST_KEEP_WARNINGS: usize = 3;

/// A plan or a script, with its model. A plan is expanded only when its cases are asked for.
pub struct LoadedInput {
    /// Its path, as the user gave it.
    pub path: PathBuf,
    /// The files that it names.
    pub files: Files,
    /// Its definitions, resolved.
    pub model: Arc<Model>,
    /// The saved element that it names with `USE`.
    pub inventory: Option<Arc<Inventory>>,
    /// The behaviour rules that it names.
    pub rules: Option<Arc<Rules>>,
    /// Changes with the text of the plan, its headers, its rules and its definitions. A script's own text does not count.
    pub digest: u64,
    /// An encoding that overrides the `ENCODING` of every test.
    pub encoding: Option<Encoding>,
    /// None for a script.
    pub(crate) plan: Option<PlanFile>,
    /// The constants of the plan and its headers.
    pub(crate) constants: Constants,
    pub(crate) sources: Arc<dyn Sources>,
    pub(crate) observer: Arc<dyn Observer>,
}

impl LoadedInput {
    /// Gives every test this encoding in place of its own, if there is one.
    pub fn with_encoding(self, encoding: Option<Encoding>) -> Self {
        Self { encoding, ..self }
    }

    /// Writes out its constants and the inventory's sets in lines that are given by hand.
    pub fn write_out(&self, lines: &Arc<SourceFile>) -> Result<Arc<SourceFile>, Problems> {
        let declarations = Declarations::read(lines)?;
        if let Some(constant) = declarations.constants.first() {
            let error = Diagnostic::error(Topic::Meaning, &constant.name, "a constant cannot be defined by hand");
            return Err(error.hint("define it in a header, and name that with `--use`").into());
        }
        let sets = ObjectSets::find(&self.constants.write_out(&declarations, &[])?)?;
        sets.write_out(&self.model, self.inventory.as_deref())
    }

    /// Its file's name, without the extension.
    pub fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether it is a plan, and not a script or a file of rules.
    pub fn is_plan(&self) -> bool {
        self.plan.is_some()
    }

    /// A reader of lines that are given by hand, and go with this plan. See [`HandReader::new`].
    pub fn hand_reader(&self, sends_each: bool) -> HandReader<'_> {
        HandReader::new(&self.model, self.inventory.as_deref(), sends_each).in_encoding_of(self.plan.as_ref())
    }

    /// Its rules, for a verb that cannot do without them.
    pub fn needs_rules(&self) -> Outcome<&Arc<Rules>> {
        let lack = || Diagnostic::in_file(&self.path, "this uses no rules").hint("name them: `USE \"name.rules\"`");
        self.rules.as_ref().ok_or_else(lack)
    }

    /// Hands the director of its rules to `work`, if it has any.
    pub fn with_director<T>(&self, work: impl FnOnce(Option<&CasePlanner<'_>>) -> T) -> T {
        match &self.rules {
            Some(rules) => CasePlanner::with(rules, |director| work(Some(director))),
            None => work(None),
        }
    }

    /// Hands its tests to `work`. It must be a plan.
    pub fn with_plan<T, E: From<Problems>>(&self, work: impl FnOnce(&Plan<'_>) -> Result<T, E>) -> Result<T, E> {
        self.with_director(|director| self.with_directed_plan(director, work))
    }

    fn with_directed_plan<T, E: From<Problems>>(
        &self,
        director: Option<&CasePlanner<'_>>,
        work: impl FnOnce(&Plan<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(file) = &self.plan else {
            return Err(self.refusal("this needs a plan, and this file is none").into());
        };
        let kept = self.kept_scripts(file)?;
        let behaviour = director.map(|director| director as _);
        let inputs = Inputs { inventory: self.inventory.as_deref(), kept: &kept, behaviour, encoding: self.encoding };
        let plan = Plan::new(file, &self.model, inputs).map_err(|problems| with_likely_cause(&self.model, problems))?;
        if let Some(director) = director {
            director.learn(&plan);
        }
        work(&plan)
    }

    /// The cases of each script that the plan names with `KEEP`.
    fn kept_scripts(&self, file: &PlanFile) -> Result<Vec<(String, Vec<Case>)>, Problems> {
        let names = file.kept_scripts().map(|(name, _)| name).unique();
        names.map(|name| Ok((name.clone(), self.kept_cases(&beside(&self.path, name))?))).collect()
    }

    /// A case that the model no longer permits is dropped with a warning. A damaged script is an error, because its
    /// cases would be lost unseen.
    fn kept_cases(&self, script: &Path) -> Outcome<Vec<Case>> {
        // `KEEP` may name the plan's own script before it has been written.
        if !self.sources.exists(script) {
            return Ok(vec![]);
        }
        let (cases, problems): (Vec<_>, Problems) =
            Script::open(&*self.sources, script)?.cases(&self.model).partition_result();
        if let Some(damage) = problems.iter().find(|problem| is_unreadable(problem)) {
            return Err(damage.clone());
        }
        let warning = |problem: Diagnostic| problem.with_severity(Severity::Warning).hint("this case is not kept");
        self.observer.warn(&problems.into_iter().take(MOST_KEEP_WARNINGS).map(warning).collect_vec());
        Ok(cases)
    }

    /// Hands the cases of its plan to `work`. None of them may contradict its rules.
    pub fn with_suite<T, E: From<Problems>>(
        &self,
        effort: Effort,
        work: impl FnOnce(&Plan<'_>, &ExpandedPlan<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        self.with_director(|director| {
            self.with_unchecked_suite(effort, director, |plan, suite| {
                self.check_against_rules(suite)?;
                work(plan, suite)
            })
        })
    }

    /// Hands the cases of its plan to `work`, whatever the rules say of them.
    pub fn with_unchecked_suite<T, E: From<Problems>>(
        &self,
        effort: Effort,
        director: Option<&CasePlanner<'_>>,
        work: impl FnOnce(&Plan<'_>, &ExpandedPlan<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        self.with_directed_plan(director, |plan| {
            self.observer.warn(&plan.warnings());
            let suite = plan.suite(effort, &mut self.observer.begin_search()).map_err(Problems::from)?;
            self.observer.warn(&suite.warnings);
            work(plan, &suite)
        })
    }

    /// Refuses a suite that contradicts its rules, and warns of one that leaves the element changed.
    pub fn check_against_rules(&self, suite: &ExpandedPlan<'_>) -> Result<(), Problems> {
        let problems = suite.contradictions();
        if problems.iter().any(Diagnostic::is_error) {
            return Err(problems);
        }
        self.observer.warn(&problems);
        Ok(())
    }

    /// Hands its cases to `work`, which may go through them more than once.
    pub fn with_cases<T, E: From<Problems>>(&self, work: impl FnOnce(&Cases<'_>) -> Result<T, E>) -> Result<T, E> {
        if has_extension(&self.path, RULES) {
            return Err(self.refusal("this holds rules, and no cases: name a plan that uses it").into());
        }
        if !self.is_plan() {
            return work(&Cases { input: self, suite: None, omission: None });
        }
        self.with_suite(Effort::Default, |plan, suite| {
            let omission = self.omission(plan);
            if let Some(omission) = &omission {
                self.observer.note(omission);
            }
            work(&Cases { input: self, suite: Some(suite), omission })
        })
    }

    /// What its `EVERY` lines leave out for safety, in a sentence.
    fn omission(&self, plan: &Plan<'_>) -> Option<String> {
        let labels = plan.interrupting.iter().map(|&id| self.model[id].head.name()).unique().join(", ");
        let path = self.path.display();
        (!labels.is_empty()).then(|| {
            format!("{path}: EVERY leaves out changes to {labels}, because they can interrupt service or management")
        })
    }

    /// An error about its file as a whole.
    pub(crate) fn refusal(&self, message: impl Into<String>) -> Problems {
        Diagnostic::in_file(&self.path, message).into()
    }
}
