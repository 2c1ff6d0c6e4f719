//! Reads an input's files. Models and inventories are read once, however many inputs name them.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use specline_case::constant::{Constants, Declarations, ObjectSets};
use specline_case::script::Script;
use specline_element::Inventory;
use specline_gdmo::Model;
use specline_plan::PlanFile;
use specline_rules::Rules;
use specline_source::paths::{has_extension, spelled};
use specline_source::{Diagnostic, Outcome, SourceFile, Sources, Topic, listing};
use xxhash_rust::xxh3::xxh3_64;

use crate::header::{Dependencies, check_clashes, read_rules};
use crate::{Files, HEADER, LoadedInput, Observer, Problems, RULES, foreign_files, read_inventory};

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
        let (read, problems): (Vec<_>, Vec<_>) =
            files.rules.iter().map(|path| read_rules(sources, path, &model)).partition_result();
        let (texts, digests): (Vec<_>, Vec<_>) = read.into_iter().unzip();
        let digest = digests.into_iter().flatten().fold(model.digest, combine);
        let (model, rules) = if !problems.is_empty() {
            let mut problems = problems.concat();
            Diagnostic::sort_and_dedup(&mut problems);
            (Arc::new(model), Err(problems))
        } else if texts.is_empty() {
            (Arc::new(model), Ok(None))
        } else {
            let (model, rules) = Rules::read(&texts, model);
            (model, rules.map(|rules| Some(Arc::new(rules))))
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

    /// Loads an input as [`Loader::load`] does. If it is a plan, `parse` parses it, perhaps twice.
    pub(crate) fn load_with(
        &mut self,
        path: &Path,
        parse: impl FnMut(&Arc<SourceFile>) -> Result<PlanFile, Problems>,
    ) -> Result<LoadedInput, Problems> {
        let sources = &*self.sources;
        check_name(sources, path)?;
        if has_extension(path, HEADER) {
            return Err(
                Diagnostic::in_file(path, "this is a header, and has no cases: name a plan that uses it").into()
            );
        }
        if has_extension(path, RULES) {
            let mut dependencies = Dependencies::of_rules(sources, path, &Declarations::read(&sources.read(path)?)?)?;
            dependencies.files.add_rules(path.to_owned());
            return self.with_dependencies(path, dependencies, None);
        }
        if has_extension(path, "trig") {
            let dependencies = Dependencies::of(sources, path, &Script::open(sources, path)?.uses)?;
            return self.with_dependencies(path, dependencies, None);
        }
        self.load_plan(path, parse, |files| files)
    }

    fn load_plan(
        &mut self,
        path: &Path,
        mut parse: impl FnMut(&Arc<SourceFile>) -> Result<PlanFile, Problems>,
        choose: impl FnOnce(Files) -> Files,
    ) -> Result<LoadedInput, Problems> {
        let source = self.sources.read(path)?;
        let declarations = Declarations::read(&source)?;
        let mut dependencies = Dependencies::of(&*self.sources, path, &declarations.uses);
        if let Ok(dependencies) = &mut dependencies {
            dependencies.files = choose(std::mem::take(&mut dependencies.files));
        }
        // Syntax errors come before missing files. But a plan cannot be parsed without the constants of its headers.
        let names_header = declarations.uses.used.iter().any(|(name, _)| has_extension(name.as_ref(), HEADER));
        let constants = match &dependencies {
            Ok(dependencies) => dependencies.constants(&declarations.constants)?,
            Err(problems) if names_header => return Err(problems.clone()),
            Err(_) => Constants::new(declarations.constants.clone())?,
        };
        if !constants.is_empty()
            && let Ok(dependencies) = &dependencies
        {
            // A constant that hides one of the model's names would cause errors that say nothing of the cause.
            let files = dependencies.files.clone().or_default_definitions(&*self.sources, path)?;
            check_clashes(&constants, &self.model(&files).model)?;
        }
        let sets = ObjectSets::find(&constants.write_out(&declarations, &[])?)?;
        let mut plan = parse(&sets.without_objects())?;
        let mut input = self.with_dependencies(path, dependencies?, Some(source.digest())).map_err(|problems| {
            problems.into_iter().map(|problem| with_hint_about_constant(problem, &constants)).collect_vec()
        })?;
        if !sets.all.is_empty() {
            plan = parse(&sets.write_out(&input.model, input.inventory.as_deref())?)?;
        }
        input.plan = Some(plan);
        input.constants = constants;
        Ok(input)
    }

    /// Checks a header: the files that it names, and its constants.
    pub(crate) fn check_header(&mut self, path: &Path) -> Result<(), Problems> {
        let dependencies = Dependencies::of_headers(&*self.sources, &[path.to_owned()])?;
        let constants = dependencies.constants(&[])?;
        if dependencies.files.definitions.is_empty() {
            // Each plan that uses it may have another model.
            return Ok(());
        }
        check_clashes(&constants, &self.with_dependencies(path, dependencies, None)?.model)
    }

    /// Loads an inventory by itself, with the definitions in `files`. The input has no cases.
    pub fn load_inventory(&mut self, path: &Path, files: Files) -> Result<LoadedInput, Problems> {
        self.load_files(path, Files { inventory: Some(path.to_owned()), ..files }, &[])
    }

    /// Loads a plan with other files than those that it names. `choose` gets the files that it names.
    pub fn load_plan_on(&mut self, path: &Path, choose: impl FnOnce(Files) -> Files) -> Result<LoadedInput, Problems> {
        self.load_plan(path, PlanFile::parse, choose)
    }

    /// An input with no cases, for a simulator that serves the cases of other inputs.
    pub fn without_cases(
        &mut self,
        path: &Path,
        files: Files,
        inventory: Option<Inventory>,
    ) -> Result<LoadedInput, Problems> {
        Ok(LoadedInput { inventory: inventory.map(Arc::new), ..self.input(path, files)? })
    }

    /// An input with no cases, that has what these files hold and the constants of these headers. Messages call it
    /// `path`.
    pub fn load_files(&mut self, path: &Path, files: Files, headers: &[PathBuf]) -> Result<LoadedInput, Problems> {
        let mut dependencies = Dependencies::of_headers(&*self.sources, headers)?;
        dependencies.files = files;
        let constants = dependencies.constants(&[])?;
        let input = self.with_dependencies(path, dependencies, None)?;
        check_clashes(&constants, &input.model)?;
        Ok(LoadedInput { constants, ..input })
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

    fn input(&mut self, path: &Path, files: Files) -> Result<LoadedInput, Problems> {
        let ruled = self.model(&files);
        let digest = ruled.digest;
        let (model, rules) = ruled.into_parts()?;
        Ok(LoadedInput {
            path: path.to_owned(),
            files,
            model,
            inventory: None,
            rules,
            digest,
            encoding: None,
            plan: None,
            constants: Constants::default(),
            sources: Arc::clone(&self.sources),
            observer: Arc::clone(&self.observer),
        })
    }

    /// An input with all that it names, but without its plan. `own_digest` is that of the plan's text.
    fn with_dependencies(
        &mut self,
        path: &Path,
        dependencies: Dependencies,
        own_digest: Option<u64>,
    ) -> Result<LoadedInput, Problems> {
        let files = dependencies.files.or_default_definitions(&*self.sources, path)?;
        let mut input = self.input(path, files)?;
        input.digest = own_digest.into_iter().chain(dependencies.digests).fold(input.digest, combine);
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

/// Explains an error in a file of rules that is at, or just after, the name of a constant which only the plan can use.
fn with_hint_about_constant(problem: Diagnostic, constants: &Constants) -> Diagnostic {
    let file = problem.span.file();
    let before = &file.text()[..problem.span.range().start];
    let previous_word = before.rsplit(|c: char| !c.is_alphanumeric() && c != '-').next().unwrap_or_default();
    match constants.get(problem.span.text()).or(constants.get(previous_word)) {
        Some(constant) if has_extension(file.path(), RULES) && problem.topic != Topic::Ambiguous => problem
            .hint("a file of rules sees its own constants, and those of a header that it names with `USE`")
            .related(&constant.name, "the plan has this constant"),
        _ => problem,
    }
}

/// Adds to each problem what the definitions may have to do with it. For example, a name that is not found may stand in
/// text that could not be read.
pub(crate) fn with_likely_cause(model: &Model, problems: Problems) -> Problems {
    let unread = model.problems.iter().find(|problem| problem.is_error() && is_unreadable(problem));
    let passed_over = foreign_files(&model.passed_over).map(spelled).collect_vec();
    let explain = |problem: Diagnostic| {
        if model.problems.iter().flat_map(Diagnostic::places).any(|known| known.span == problem.span) {
            return problem.hint("`FIX \"file\"` in the plan mends a definition without touching the vendor's file");
        }
        let is_not_found = matches!(problem.topic, Topic::Undefined | Topic::Missing);
        let has_suggestion = problem.hints.iter().any(|hint| hint.starts_with("did you mean"));
        match unread {
            Some(cause) if is_not_found && !has_suggestion => problem.related(
                &cause.span,
                format!(
                    "not all of the definitions could be read, and `check` of their folder lists why; here: {}",
                    cause.message
                ),
            ),
            None if is_not_found && !has_suggestion && !passed_over.is_empty() => {
                problem.hint(format!("these files were passed over: {}", listing(&passed_over, "and")))
            }
            _ => problem,
        }
    };
    problems.into_iter().map(explain).collect()
}

/// Whether a problem means that some text could not be read at all.
pub(crate) fn is_unreadable(problem: &Diagnostic) -> bool {
    matches!(problem.topic, Topic::File | Topic::Syntax | Topic::Limit)
}
