//! Reads an input's files. Models and inventories are read once, however many inputs name them.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use specline_case::script::{Script, Uses};
use specline_element::Inventory;
use specline_gdmo::Model;
use specline_plan::PlanFile;
use specline_rules::Rules;
use specline_source::paths::{has_extension, spelled};
use specline_source::{Diagnostic, Outcome, SourceFile, Sources, Topic};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Files, LoadedInput, Observer, Problems, RULES, read_inventory};

/// Loads plans, scripts and files of rules.
pub struct Loader {
    pub(crate) sources: Arc<dyn Sources>,
    observer: Arc<dyn Observer>,
    models: Vec<(Files, RuledModel)>,
    /// Each inventory with its digest, by its path and by the digest of the model in which its labels were read.
    inventories: BTreeMap<(PathBuf, u64), (Arc<Inventory>, u64)>,
}

/// A model with the rules that are about it. The two are read together, because a rule's variables add types to the model.
#[derive(Clone)]
pub struct RuledModel {
    /// The model, which is there even if the rules are wrong.
    pub model: Arc<Model>,
    rules: Result<Option<Arc<Rules>>, Problems>,
    digest: u64,
}

impl RuledModel {
    fn read(sources: &dyn Sources, files: &Files) -> Self {
        let model = files.model(sources);
        let texts = files.rules.iter().map(|path| sources.read(path)).collect::<Outcome<Vec<_>>>();
        let digest = texts.iter().flatten().map(|text| text.digest()).fold(model.digest, combine);
        let (model, rules) = match texts {
            Ok(texts) if texts.is_empty() => (Arc::new(model), Ok(None)),
            Ok(texts) => {
                let (model, rules) = Rules::read(&texts, model);
                (model, rules.map(|rules| Some(Arc::new(rules))))
            }
            Err(problem) => (Arc::new(model), Err(vec![problem])),
        };
        Self { model, rules, digest }
    }

    /// The model and the rules, unless the rules have mistakes.
    pub fn into_parts(self) -> Result<(Arc<Model>, Option<Arc<Rules>>), Problems> {
        let rules = self.rules.map_err(|problems| with_likely_cause(&self.model, problems))?;
        Ok((self.model, rules))
    }
}

impl Loader {
    /// A loader that has read nothing yet.
    pub fn new(sources: Arc<dyn Sources>, observer: Arc<dyn Observer>) -> Self {
        Self { sources, observer, models: vec![], inventories: BTreeMap::new() }
    }

    /// Loads a script (`.trig`), a file of rules (`.rules`), or with any other extension a plan.
    pub fn load(&mut self, path: &Path) -> Result<LoadedInput, Problems> {
        self.load_with(path, PlanFile::parse)
    }

    /// Loads an input as [`Loader::load`] does. If it is a plan, `parse` parses it.
    pub(crate) fn load_with(
        &mut self,
        path: &Path,
        parse: impl FnOnce(&Arc<SourceFile>) -> Result<PlanFile, Problems>,
    ) -> Result<LoadedInput, Problems> {
        let sources = &*self.sources;
        check_name(sources, path)?;
        if has_extension(path, RULES) {
            let files = Files { rules: vec![path.to_owned()], ..Files::of(sources, path, &Uses::default())? };
            return self.with_inventory(path, files, None);
        }
        if has_extension(path, "trig") {
            let files = Files::of(sources, path, &Script::open(sources, path)?.uses)?;
            return self.with_inventory(path, files, None);
        }
        let plan = parse(&sources.read(path)?)?;
        let files = Files::of(sources, path, &plan.uses)?;
        self.with_inventory(path, files, Some(plan))
    }

    /// An input with no cases, for a simulator that serves the cases of other inputs.
    pub fn without_cases(
        &mut self,
        path: &Path,
        files: Files,
        inventory: Option<Inventory>,
    ) -> Result<LoadedInput, Problems> {
        Ok(LoadedInput { inventory: inventory.map(Arc::new), ..self.input(path, files, None)? })
    }

    /// The model and the rules that these files hold.
    pub fn model(&mut self, files: &Files) -> RuledModel {
        let files = Files { inventory: None, ..files.clone() };
        if let Some((_, known)) = self.models.iter().find(|(known, _)| *known == files) {
            return known.clone();
        }
        let model = RuledModel::read(&*self.sources, &files);
        self.models.push((files, model.clone()));
        model
    }

    /// Each model that has been read so far, with its files.
    pub fn models(&self) -> impl Iterator<Item = (&Files, &Model)> {
        self.models.iter().map(|(files, ruled)| (files, &*ruled.model))
    }

    fn input(&mut self, path: &Path, files: Files, plan: Option<PlanFile>) -> Result<LoadedInput, Problems> {
        let ruled = self.model(&files);
        let digest = plan.iter().map(|plan| plan.source.digest()).fold(ruled.digest, combine);
        let (model, rules) = ruled.into_parts()?;
        Ok(LoadedInput {
            path: path.to_owned(),
            files,
            model,
            inventory: None,
            rules,
            digest,
            plan,
            sources: Arc::clone(&self.sources),
            observer: Arc::clone(&self.observer),
        })
    }

    fn with_inventory(&mut self, path: &Path, files: Files, plan: Option<PlanFile>) -> Result<LoadedInput, Problems> {
        let mut input = self.input(path, files, plan)?;
        if let Some(path) = &input.files.inventory {
            let (inventory, digest) = self.inventory(path, &input.model)?;
            input.inventory = Some(inventory);
            input.digest = combine(input.digest, digest);
        }
        Ok(input)
    }

    fn inventory(&mut self, path: &Path, model: &Model) -> Result<(Arc<Inventory>, u64), Problems> {
        let key = (path.to_owned(), model.digest);
        if let Some(known) = self.inventories.get(&key) {
            return Ok(known.clone());
        }
        let inventory =
            read_inventory(&*self.sources, path, model).map_err(|problems| with_likely_cause(model, problems))?;
        let read = (Arc::new(inventory), digest_of_inventory(&*self.sources, path)?);
        self.inventories.insert(key, read.clone());
        Ok(read)
    }
}

/// The digest of a sequence of files, from that of all but the last and that of the last.
fn combine(earlier: u64, last: u64) -> u64 {
    earlier.rotate_left(1) ^ last
}

/// An inventory may be larger than a source file may be. As for a source file, its line endings do not count.
fn digest_of_inventory(sources: &dyn Sources, path: &Path) -> Outcome<u64> {
    let mut text = vec![];
    sources.stream(path)?.read_to_end(&mut text).map_err(|error| Diagnostic::unreadable(path, &error))?;
    text.retain(|&byte| byte != b'\r');
    Ok(xxh3_64(&text))
}

/// Refuses a plan's name that lacks its folder or its extension, and says which file it would be.
fn check_name(sources: &dyn Sources, given: &Path) -> Outcome<()> {
    if sources.exists(given) {
        return Ok(());
    }
    let in_plans = Path::new("plans").join(given);
    let guesses = [given.with_extension("plan"), in_plans.clone(), in_plans.with_extension("plan")];
    let Some(meant) = guesses.iter().find(|guess| sources.is_file(guess)) else { return Ok(()) };
    Err(Diagnostic::in_file(given, "there is no such file").offer(&spelled(given), &[spelled(meant)]))
}

/// Adds to each problem what the definitions may have to do with it. For example, a name that is not found may stand in
/// text that could not be read.
pub(crate) fn with_likely_cause(model: &Model, problems: Problems) -> Problems {
    let unread = model.problems.iter().find(|problem| problem.is_error() && is_unreadable(problem));
    let explain = |problem: Diagnostic| {
        if model.problems.iter().any(|known| known.span == problem.span) {
            return problem.hint("`FIX \"file\"` in the plan mends a definition without touching the vendor's file");
        }
        let is_not_found = matches!(problem.topic, Topic::Undefined | Topic::Missing);
        let has_suggestion = problem.hints.iter().any(|hint| hint.starts_with("did you mean"));
        match unread {
            Some(cause) if is_not_found && !has_suggestion => problem.related(
                &cause.span,
                format!("not all of the definitions could be read, and `check` lists why; here: {}", cause.message),
            ),
            _ => problem,
        }
    };
    problems.into_iter().map(explain).collect()
}

/// Whether a problem means that some text could not be read at all.
pub(crate) fn is_unreadable(problem: &Diagnostic) -> bool {
    matches!(problem.topic, Topic::File | Topic::Syntax | Topic::Limit)
}
