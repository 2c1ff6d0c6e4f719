//! Loads a plan or a script, with the definitions that it names.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use num_traits::ToPrimitive;
use specline_case::script::{Script, Uses};
use specline_case::{Case, Test};
use specline_element::Inventory;
use specline_gdmo::Model;
use specline_plan::{Effort, Inputs, Plan, PlanFile, Suite};
use specline_rules::Rules;
use specline_search::Director;
use specline_source::{Diagnostic, Outcome, Severity, SourceFile, Topic};

use crate::Failure;
use crate::console::{Console, Search};
use crate::files::{Files, RULES, beside, has_extension, spelled};

/// A plan or a script, with its model. A plan is expanded only when its cases are asked for.
pub(crate) struct Input {
    /// As the user gave it.
    pub path: PathBuf,
    pub files: Files,
    pub model: Arc<Model>,
    /// The saved element that it names with `USE`.
    pub inventory: Option<Arc<Inventory>>,
    /// The behaviour rules that it names.
    pub rules: Option<Arc<Rules>>,
    /// Changes with the text of the plan, its rules and its definitions. A script's own text does not count.
    pub digest: u64,
    /// None for a script.
    plan: Option<PlanFile>,
}

/// Models and inventories that several inputs share.
#[derive(Default)]
pub(crate) struct Models {
    pub loaded: Vec<(Files, Loaded)>,
    /// By path, each with its digest.
    inventories: BTreeMap<PathBuf, (Arc<Inventory>, u64)>,
}

/// A model, with the rules whose variables have given it types.
#[derive(Clone)]
pub(crate) struct Loaded {
    pub model: Arc<Model>,
    rules: Result<Option<Arc<Rules>>, Vec<Diagnostic>>,
    digest: u64,
}

impl Loaded {
    fn new(files: &Files) -> Self {
        let (model, sources) =
            (files.model(), files.rules.iter().map(|path| SourceFile::read(path)).collect::<Outcome<Vec<_>>>());
        let digest = sources.iter().flatten().fold(model.digest, |digest, text| digest.rotate_left(1) ^ text.digest());
        let (model, rules) = match sources {
            Ok(sources) if sources.is_empty() => (Arc::new(model), Ok(None)),
            Ok(sources) => {
                let (model, rules) = Rules::read(&sources, model);
                (model, rules.map(|rules| Some(Arc::new(rules))))
            }
            Err(problem) => (Arc::new(model), Err(vec![problem])),
        };
        Self { model, rules, digest }
    }

    /// The model and the rules, unless those have mistakes.
    pub(crate) fn into_parts(self) -> Result<(Arc<Model>, Option<Arc<Rules>>), Failure> {
        let rules = self.rules.map_err(|problems| with_likely_cause(&self.model, problems))?;
        Ok((self.model, rules))
    }
}

impl Models {
    pub(crate) fn get(&mut self, files: &Files) -> Loaded {
        let files = Files { inventory: None, ..files.clone() };
        self.loaded.iter().find(|(known, _)| *known == files).map(|(_, loaded)| loaded.clone()).unwrap_or_else(|| {
            let loaded = Loaded::new(&files);
            self.loaded.push((files, loaded.clone()));
            loaded
        })
    }

    fn inventory(&mut self, path: &Path) -> Outcome<(Arc<Inventory>, u64)> {
        if let Some(known) = self.inventories.get(path) {
            return Ok(known.clone());
        }
        let read = (Arc::new(Inventory::read(path)?), digest_of_inventory(path)?);
        self.inventories.insert(path.to_owned(), read.clone());
        Ok(read)
    }
}

impl Input {
    pub(crate) fn load(path: &Path) -> Result<Self, Failure> {
        Self::load_sharing(path, &mut Models::default())
    }

    pub(crate) fn load_sharing(path: &Path, models: &mut Models) -> Result<Self, Failure> {
        check_name(path)?;
        let is_plan = !has_extension(path, "trig") && !has_extension(path, RULES);
        let plan = if is_plan { Some(PlanFile::parse(&SourceFile::read(path)?)?) } else { None };
        let files = match &plan {
            Some(plan) => Files::of(path, &plan.uses)?,
            None if has_extension(path, RULES) => {
                Files { rules: vec![path.to_owned()], ..Files::of(path, &Uses::default())? }
            }
            None => Files::of(path, &Script::open(path)?.uses)?,
        };
        let loaded = models.get(&files);
        let (digest, (model, rules)) = (loaded.digest, loaded.into_parts()?);
        let (inventory, saved) = files.inventory.as_deref().map(|path| models.inventory(path)).transpose()?.unzip();
        let parts = plan.iter().map(|plan| plan.source.digest()).chain(saved);
        let digest = parts.fold(digest, |digest, part| digest.rotate_left(1) ^ part);
        Ok(Self { path: path.to_owned(), files, model, inventory, rules, digest, plan })
    }

    /// These definitions and rules with this inventory, for a simulator that serves the cases of other inputs.
    pub(crate) fn without_cases(
        path: PathBuf,
        files: Files,
        inventory: Option<Inventory>,
        models: &mut Models,
    ) -> Result<Self, Failure> {
        let loaded = models.get(&files);
        let digest = loaded.digest;
        let (model, rules) = loaded.into_parts()?;
        Ok(Self { path, files, model, inventory: inventory.map(Arc::new), rules, digest, plan: None })
    }

    /// Its file's name, without the extension.
    pub(crate) fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(crate) fn is_plan(&self) -> bool {
        self.plan.is_some()
    }

    /// Its rules, for a verb that cannot do without.
    pub(crate) fn needs_rules(&self) -> Result<&Arc<Rules>, Failure> {
        let lack =
            || Diagnostic::in_file(&self.path, "this uses no rules").hint("name them: `USE \"name.rules\"`").into();
        self.rules.as_ref().ok_or_else(lack)
    }

    /// Hands the director of its rules to `work`, if it has any.
    pub(crate) fn with_director<T>(&self, work: impl FnOnce(Option<&Director<'_>>) -> T) -> T {
        match &self.rules {
            Some(rules) => Director::with(rules, |director| work(Some(director))),
            None => work(None),
        }
    }

    /// Hands its tests to `work`. It must be a plan.
    pub(crate) fn with_plan<T>(&self, work: impl FnOnce(&Plan<'_>) -> Result<T, Failure>) -> Result<T, Failure> {
        self.with_director(|director| self.with_directed_plan(director, work))
    }

    fn with_directed_plan<T>(
        &self,
        director: Option<&Director<'_>>,
        work: impl FnOnce(&Plan<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let file = self
            .plan
            .as_ref()
            .ok_or_else(|| Failure::BadInput(format!("this needs a plan, and {} is none", self.path.display())))?;
        // A script that is yet to be written has nothing to keep; so `KEEP` may name the plan's own.
        let scripts = file.kept_scripts().map(|(name, _)| (name, beside(&self.path, name))).unique();
        let kept =
            scripts.map(|(name, path)| Ok((name.clone(), self.kept_cases(&path)?))).collect::<Outcome<Vec<_>>>()?;
        let inputs =
            Inputs { inventory: self.inventory.as_deref(), kept: &kept, behaviour: director.map(|own| own as _) };
        let plan = Plan::new(file, &self.model, inputs).map_err(|problems| with_likely_cause(&self.model, problems))?;
        director.into_iter().for_each(|director| director.learn(&plan));
        work(&plan)
    }

    /// A case that the model no longer permits is dropped, but a damaged script must not lose its cases unseen.
    fn kept_cases(&self, script: &Path) -> Outcome<Vec<Case>> {
        let script = script.exists().then(|| Script::open(script)).transpose()?;
        let (cases, problems): (Vec<_>, Vec<Diagnostic>) =
            script.into_iter().flat_map(|script| script.cases(&self.model)).partition_result();
        if let Some(damage) =
            problems.iter().find(|problem| matches!(problem.topic, Topic::Syntax | Topic::File | Topic::Limit))
        {
            return Err(damage.clone());
        }
        let warning = |problem: Diagnostic| problem.with_severity(Severity::Warning).hint("this case is not kept");
        Console::problems(&problems.into_iter().take(3).map(warning).collect_vec());
        Ok(cases)
    }

    /// Hands the cases of its plan to `work`, after showing the plan's warnings. None may contradict its rules.
    pub(crate) fn with_suite<T>(
        &self,
        effort: Effort,
        work: impl FnOnce(&Plan<'_>, &Suite<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.with_director(|director| {
            self.with_any_suite(effort, director, |plan, suite| agreeing(suite).and_then(|()| work(plan, suite)))
        })
    }

    /// The same, whatever the rules say of the cases.
    pub(crate) fn with_any_suite<T>(
        &self,
        effort: Effort,
        director: Option<&Director<'_>>,
        work: impl FnOnce(&Plan<'_>, &Suite<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.with_directed_plan(director, |plan| {
            Console::problems(&plan.warnings());
            let mut search = Search::default();
            let suite = plan.suite(effort, &mut |test, progress| search.show(test, progress));
            drop(search);
            let suite = suite?;
            Console::problems(&suite.warnings);
            work(plan, &suite)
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

    /// Hands its cases to `work`, which may go through them more than once.
    pub(crate) fn with_cases<T>(&self, work: impl FnOnce(&Cases<'_>) -> Result<T, Failure>) -> Result<T, Failure> {
        match self.plan {
            Some(_) => self.with_suite(Effort::Default, |plan, suite| {
                let omission = self.omission(plan).inspect(|omission| Console::say(format_args!("note: {omission}")));
                work(&Cases { input: self, suite: Some(suite), omission })
            }),
            None if has_extension(&self.path, RULES) => Err(Failure::BadInput(format!(
                "{} holds rules, and no cases: name a plan that uses it",
                self.path.display()
            ))),
            None => work(&Cases { input: self, suite: None, omission: None }),
        }
    }
}

/// Refuses a suite that contradicts its rules, and warns of one that leaves the element changed.
pub(crate) fn agreeing(suite: &Suite<'_>) -> Result<(), Failure> {
    let problems = suite.contradictions();
    if problems.iter().any(Diagnostic::is_error) {
        return Err(problems.into());
    }
    Console::problems(&problems);
    Ok(())
}

/// A name that is not found may be in text that could not be read.
fn with_likely_cause(model: &Model, problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let unread = model
        .problems
        .iter()
        .find(|problem| problem.is_error() && matches!(problem.topic, Topic::File | Topic::Syntax | Topic::Limit));
    let explain = |problem: Diagnostic| match unread.filter(|_| {
        matches!(problem.topic, Topic::Undefined | Topic::Missing)
            && problem.hints.iter().all(|hint| !hint.starts_with("did you mean"))
    }) {
        Some(cause) => problem.related(
            &cause.span,
            format!("not all of the definitions could be read, and `check` lists why; here: {}", cause.message),
        ),
        None => problem,
    };
    let offer_fix = |problem: Diagnostic| match model.problems.iter().any(|known| known.span == problem.span) {
        true => problem.hint("`FIX \"file\"` in the plan mends a definition without touching the vendor's file"),
        false => explain(problem),
    };
    problems.into_iter().map(offer_fix).collect()
}

/// The cases of an [`Input`].
pub(crate) struct Cases<'i> {
    input: &'i Input,
    suite: Option<&'i Suite<'i>>,
    /// What the plan's `EVERY` lines leave out for safety, in a sentence.
    pub omission: Option<String>,
}

impl Cases<'_> {
    /// How many there are. This reads a whole script, and so finds any mistake in it.
    pub(crate) fn count(&self) -> Result<u64, Failure> {
        match self.suite.map(Suite::count) {
            Some(count) => count.to_u64().ok_or_else(|| {
                Failure::BadInput(format!(
                    "the plan has {count} cases, which nobody can wait for; `count` says how to have fewer"
                ))
            }),
            None => self.iter()?.try_fold(0, |count, case| Ok(case.map(|_| count + 1)?)),
        }
    }

    /// Each test, with how many cases it has.
    pub(crate) fn sizes(&self) -> Result<Vec<(Arc<Test>, u64)>, Failure> {
        let Some(suite) = self.suite else {
            let tests: Vec<_> = self
                .iter()?
                .map_ok(|case| case.test)
                .dedup_by_with_count(|one, next| {
                    one.as_ref().is_ok_and(|one| next.as_ref().is_ok_and(|next| one == next))
                })
                .map(|(count, test)| test.map(|test| (test, count as u64)))
                .try_collect()?;
            return Ok(tests);
        };
        Ok(suite.tests().map(|(plan, count)| (Arc::clone(&plan.test), count.to_u64().unwrap_or(u64::MAX))).collect())
    }

    pub(crate) fn iter(&self) -> Result<Box<dyn Iterator<Item = Outcome<Case>> + '_>, Failure> {
        self.part(0..u64::MAX)
    }

    /// Those of these ranks, as far as there are any.
    pub(crate) fn part(&self, ranks: Range<u64>) -> Result<Box<dyn Iterator<Item = Outcome<Case>> + '_>, Failure> {
        let index = |rank: u64| rank.try_into().unwrap_or(usize::MAX);
        Ok(match self.suite {
            Some(suite) => Box::new(suite.cases(ranks.start.into()..suite.count().min(ranks.end.into())).map(Ok)),
            None => {
                let all = Script::open(&self.input.path)?.cases(&self.input.model);
                Box::new(all.take(index(ranks.end)).skip(index(ranks.start)))
            }
        })
    }
}

/// An inventory may be larger than a [`SourceFile`]. As with one, its line ends and a BOM do not count.
fn digest_of_inventory(path: &Path) -> Outcome<u64> {
    let mut bytes = std::fs::read(path).map_err(|error| Diagnostic::unreadable(path, &error))?;
    bytes.retain(|&byte| byte != b'\r');
    Ok(xxhash_rust::xxh3::xxh3_64(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes)))
}

/// Refuses a plan's name that lacks its folder or its extension, and says which file it would be.
fn check_name(given: &Path) -> Outcome<()> {
    let in_plans = Path::new("plans").join(given);
    let guesses = [given.with_extension("plan"), in_plans.clone(), in_plans.with_extension("plan")];
    let Some(meant) = guesses.iter().find(|guess| !given.exists() && guess.is_file()) else { return Ok(()) };
    Err(Diagnostic::in_file(given, "there is no such file").hint(format!("did you mean `{}`?", spelled(meant))))
}
