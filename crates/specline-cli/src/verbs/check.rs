//! `check`: every problem in the files of a lab, in one pass.

use std::collections::BTreeSet;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use serde::Serialize;
use specline_command::{Console, Failure, Home, counted};
use specline_gdmo::{Counts, Definitions, Model, is_definition_file};
use specline_lab::Lab;
use specline_load::{Files, HEADER, Loader, NO_DEFINITIONS, RULES, foreign_files};
use specline_source::paths::{has_extension, real, spelled, tidy};
use specline_source::{Diagnostic, Disk, Edit, Severity, Sources};

use crate::run::waivers;

/// Reports every problem in definitions, plans, rules, scripts, headers, lab.toml and waivers.toml
#[derive(Args)]
#[command(after_help = "Example: specline check vendor/ --fix vendor.fix.gdmo")]
pub(crate) struct Check {
    /// Files or folders [default: gdmo and plans]
    paths: Vec<PathBuf>,
    /// A file whose definitions add to or replace those in the paths
    #[arg(long = "fix", value_name = "FILE")]
    fixes: Vec<PathBuf>,
    /// Print one JSON object, of counts and problems
    #[arg(long)]
    json: bool,
    /// Show the source line of every problem, however many there are
    #[arg(long)]
    all: bool,
}

/// With more problems than this, most get one line each.
const MOST_IN_FULL: usize = 25;

/// The files that are not definitions: each kind's extension, and what it is called.
const INPUTS: [(&str, &str); 5] =
    [("plan", "plan"), ("trig", "script"), (RULES, "rules file"), (HEADER, "header"), ("toml", "settings file")];

impl Check {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let paths = if self.paths.is_empty() {
            [home.join("gdmo"), home.join("plans")].into_iter().filter(|path| path.exists()).collect()
        } else {
            self.paths.clone()
        };
        let mut definitions = vec![];
        let mut inputs = vec![];
        let mut others = vec![];
        for path in paths.iter().map(|path| if path.exists() { tidy(path) } else { path.clone() }) {
            if path.is_dir() {
                let files = Disk.files_under(&path).into_iter().flatten().collect_vec();
                if files.iter().any(|file| is_definition_file(&Disk, file)) {
                    definitions.push(path);
                } else {
                    others.extend(files.iter().cloned());
                }
                inputs.extend(files.into_iter().filter(|file| has_extension(file, "plan") || is_settings(file)));
            } else if INPUTS.iter().any(|(extension, _)| has_extension(&path, extension)) {
                inputs.push(path);
            } else {
                definitions.push(path);
            }
        }
        if definitions.is_empty() && inputs.is_empty() {
            self.name_passed_over(&others);
            return Err(Failure::BadInput(format!(
                "there is nothing to check: no plan was found, and {NO_DEFINITIONS}"
            )));
        }
        // The models are never freed. Freeing takes a tenth as long as reading, and the process is about to end.
        if inputs.is_empty() {
            let checked = ManuallyDrop::new(Definitions::read(&Disk, &definitions, &self.fixes).check());
            others.extend_from_slice(checked.passed_over());
            return self.conclude(checked.counts(), &[], checked.problems(), &others);
        }
        let mut loader = ManuallyDrop::new(specline_command::loader());
        let mut problems = vec![];
        let named_model = (!definitions.is_empty())
            .then(|| loader.model(&Files { definitions, fixes: self.fixes.clone(), ..Files::default() }).model);
        for path in &inputs {
            problems.extend(problems_of(path, &mut loader));
        }
        if let Some(model) = &named_model {
            problems.extend(model.problems.iter().cloned());
            // Whoever asks about definitions also wants to hear of the FIX files that the plans add to them.
            for (files, model) in loader.models() {
                let is_in_fix = |problem: &Diagnostic| files.fixes.iter().any(|fix| fix == problem.span.file().path());
                problems.extend(model.problems.iter().flat_map(Diagnostic::places).filter(is_in_fix));
            }
        }
        // Two models may reach one file by different paths.
        let key = |problem: &Diagnostic| {
            (real(problem.span.file().path()), problem.span.as_written().range(), problem.message.clone())
        };
        let places = problems.iter().flat_map(Diagnostic::places).unique_by(key).collect_vec();
        let distinct = loader.models().unique_by(|(files, _)| (&files.definitions, &files.fixes)).collect_vec();
        others.extend(distinct.iter().flat_map(|(_, model)| &model.passed_over).cloned());
        let counts = match named_model {
            Some(model) => model.counts(),
            None => {
                self.note_unreached(&distinct, &places);
                distinct.iter().map(|(_, model)| model.counts()).fold(Counts::default(), sum)
            }
        };
        self.conclude(counts, &inputs, &Diagnostic::merge_repeats(&places), &others)
    }

    /// Says how many errors of each model are not among those `reported`, and how to see them.
    fn note_unreached(&self, models: &[(&Files, &Model)], reported: &[Diagnostic]) {
        let reported: BTreeSet<_> = reported.iter().map(|problem| problem.span.to_string()).collect();
        let is_unreached = |problem: &&Diagnostic| {
            problem.is_error() && problem.places().all(|place| !reported.contains(&place.span.to_string()))
        };
        for (files, model) in models.iter().filter(|_| !self.json) {
            let unreached = model.problems.iter().filter(is_unreached).count();
            if unreached > 0 {
                let fixes = files.fixes.iter().map(|path| format!("--fix {}", spelled(path)));
                let arguments = files.definitions.iter().map(|path| spelled(path)).chain(fixes).join(" ");
                let errors = counted(unreached, "error");
                Console::say(format_args!(
                    "note: not reached from here: {errors} of the definitions; see `check {arguments}`"
                ));
            }
        }
    }

    /// Names the files that were neither read as definitions nor are Specline's own.
    fn name_passed_over(&self, files: &[PathBuf]) {
        let names = foreign_files(files).map(spelled).unique().collect_vec();
        let shown = if self.all { names.len() } else { names.len().min(MOST_IN_FULL) };
        let rest = match names.len() - shown {
            0 => String::new(),
            more => format!(", and {more} more, which --all names"),
        };
        if shown > 0 {
            let list = names[..shown].join(", ").replace(char::is_control, " ");
            Console::say(format_args!("note: passed over, as not definitions: {list}{rest}"));
        }
    }

    fn conclude(
        &self,
        counts: Counts,
        inputs: &[PathBuf],
        problems: &[Diagnostic],
        passed_over: &[PathBuf],
    ) -> Result<(), Failure> {
        let report = self.report(counts, inputs, problems, passed_over);
        if problems.iter().any(Diagnostic::is_error) { Err(Failure::Problems(vec![])) } else { report }
    }

    fn report(
        &self,
        counts: Counts,
        inputs: &[PathBuf],
        problems: &[Diagnostic],
        passed_over: &[PathBuf],
    ) -> Result<(), Failure> {
        let Counts { classes, attributes, actions, notifications, modules, types } = counts;
        if self.json {
            let counts = JsonCounts { classes, attributes, actions, notifications, modules, types };
            let passed_over = foreign_files(passed_over).map(spelled).unique().collect();
            let report = JsonReport { counts, problems: JsonProblem::of_every_place(problems), passed_over };
            return Console::print(serde_json::to_string(&report).map_err(|error| Failure::of_output(error.into()))?);
        }
        if self.all {
            Console::problems(problems.iter().flat_map(|problem| std::iter::once(problem).chain(&problem.repeats)))
        } else if problems.len() <= MOST_IN_FULL {
            Console::problems(problems)
        } else {
            grouped(problems)
        }
        self.name_passed_over(passed_over);
        let broken_files =
            problems.iter().filter(|problem| problem.is_error()).map(|problem| problem.span.file().path());
        if broken_files.dedup().any(|path| is_definition_file(&Disk, path)) {
            Console::say(
                "note: a broken definition stops only the plans that reach it. \
                 To mend one, write it anew in a file that the plan names with FIX",
            );
        }
        let read = [
            (classes, "class"),
            (attributes, "attribute"),
            (actions, "action"),
            (notifications, "notification"),
            (modules, "module"),
            (types, "type"),
        ];
        let of_kind = |extension| inputs.iter().filter(|path| has_extension(path, extension)).count();
        let read = read.into_iter().chain(INPUTS.map(|(extension, noun)| (of_kind(extension), noun)));
        let read = read.filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).join(", ");
        Console::print(format_args!("{}: {}", if read.is_empty() { "no definition" } else { &read }, tally(problems)))
    }
}

fn is_settings(path: &Path) -> bool {
    path.ends_with(Lab::FILE_NAME) || path.ends_with(waivers::FILE_NAME)
}

fn problems_of(path: &Path, loader: &mut Loader) -> Vec<Diagnostic> {
    if path.ends_with(waivers::FILE_NAME) {
        waivers::read(Some(path), path).err().into_iter().collect()
    } else if has_extension(path, "toml") {
        Disk.read(path).and_then(Lab::parse).map_or_else(Vec::from, |lab| lab.problems())
    } else {
        loader.check(path)
    }
}

fn sum(a: Counts, b: Counts) -> Counts {
    Counts {
        classes: a.classes + b.classes,
        attributes: a.attributes + b.attributes,
        actions: a.actions + b.actions,
        notifications: a.notifications + b.notifications,
        modules: a.modules + b.modules,
        types: a.types + b.types,
    }
}

fn tally(problems: &[Diagnostic]) -> String {
    let of = |severity| problems.iter().filter(|problem| problem.severity == severity).count();
    format!("{}, {}", counted(of(Severity::Error), "error"), counted(of(Severity::Warning), "warning"))
}

/// Lists problems one to a line, by file and then by topic. Syntax errors come first, since they cause others.
fn grouped(problems: &[Diagnostic]) {
    let by_file = problems.chunk_by(|a, b| a.span.file().path() == b.span.file().path()).collect_vec();
    for in_file in &by_file {
        let mut lines = vec![format!("\x1B[1m{}\x1B[0m: {}", in_file[0].span.file().path().display(), tally(in_file))];
        for problem in in_file.iter().sorted_by_key(|problem| (problem.severity, problem.topic)) {
            let places = (!problem.repeats.is_empty()).then(|| format!("in {} places", problem.repeats.len() + 1));
            let remarks = [places, problem.hints.first().cloned(), problem.fix_file_hint()];
            let hint: String = remarks.into_iter().flatten().map(|remark| format!(" ({remark})")).collect();
            lines.push(
                format!("  {}: {}: {}{hint}", problem.span, problem.severity, problem.message)
                    .replace(char::is_control, " "),
            );
        }
        Console::say(format_args!("{}\n", lines.join("\n")));
    }
    let topics = problems
        .iter()
        .map(|problem| problem.topic)
        .sorted()
        .dedup_with_count()
        .map(|(count, topic)| format!("{count} {topic}"))
        .join(", ");
    let worst = by_file.iter().sorted_by_key(|in_file| std::cmp::Reverse(in_file.len())).take(5);
    Console::say(format_args!("By kind: {topics}"));
    Console::say(format_args!(
        "Most are in: {}",
        worst.map(|in_file| format!("{} ({})", in_file[0].span.file().path().display(), in_file.len())).join(", ")
    ));
    Console::say("Add --all to see each in its source line.");
}

#[derive(Serialize)]
struct JsonReport {
    counts: JsonCounts,
    problems: Vec<JsonProblem>,
    passed_over: Vec<String>,
}

#[derive(Serialize)]
struct JsonCounts {
    classes: usize,
    attributes: usize,
    actions: usize,
    notifications: usize,
    modules: usize,
    types: usize,
}

#[derive(Serialize)]
struct JsonProblem {
    file: String,
    line: usize,
    column: usize,
    severity: String,
    kind: String,
    message: String,
    hints: Vec<String>,
    fixes: Vec<JsonEdit>,
    /// The places of one mistake have the same number.
    mistake: usize,
    fix_file: Option<String>,
}

/// Replaces `old`, which begins at this line and column of `file`, with `new`.
#[derive(Serialize)]
struct JsonEdit {
    file: String,
    line: usize,
    column: usize,
    old: String,
    new: String,
}

impl JsonEdit {
    fn new(Edit { span, replacement }: &Edit) -> Self {
        let file = span.file().path().display().to_string();
        Self { file, line: span.line(), column: span.column(), old: span.text().into(), new: replacement.clone() }
    }
}

impl JsonProblem {
    /// An entry for each place of each mistake.
    fn of_every_place(problems: &[Diagnostic]) -> Vec<Self> {
        let numbered = (1..).zip(problems);
        let places = numbered.flat_map(|(mistake, problem)| problem.places().map(move |place| (mistake, place)));
        places.map(|(mistake, place)| Self::new(&place.as_written(), mistake)).collect()
    }

    fn new(problem: &Diagnostic, mistake: usize) -> Self {
        Self {
            file: problem.span.file().path().display().to_string(),
            line: problem.span.line(),
            column: problem.span.column(),
            severity: problem.severity.to_string(),
            kind: problem.topic.to_string(),
            message: problem.message.clone(),
            hints: problem.hints.clone(),
            fixes: problem.fixes.iter().map(JsonEdit::new).collect(),
            mistake,
            fix_file: problem.fix_file.clone(),
        }
    }
}
