//! `check`: every problem in the files of a lab, in one pass.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use serde::Serialize;
use specline_command::{Console, Failure, Home, counted};
use specline_gdmo::{Counts, Definitions, is_definition_file};
use specline_lab::Lab;
use specline_load::{Files, Loader, RULES};
use specline_source::paths::{has_extension, real, tidy};
use specline_source::{Diagnostic, Disk, Edit, Severity, Sources};

use crate::run::waivers;

/// Reports every problem in definitions, plans, rules, scripts, lab.toml and waivers.toml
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
const INPUTS: [(&str, &str); 4] =
    [("plan", "plan"), ("trig", "script"), (RULES, "rules file"), ("toml", "settings file")];

impl Check {
    pub(super) fn run(self, home: &Home) -> Result<(), Failure> {
        let paths = if self.paths.is_empty() {
            [home.join("gdmo"), home.join("plans")].into_iter().filter(|path| path.exists()).collect()
        } else {
            self.paths.clone()
        };
        let mut definitions = vec![];
        let mut inputs = vec![];
        for path in paths.iter().map(|path| if path.exists() { tidy(path) } else { path.clone() }) {
            if path.is_dir() {
                let files = Disk.files_under(&path).into_iter().flatten().collect_vec();
                if files.iter().any(|file| is_definition_file(file)) {
                    definitions.push(path);
                }
                inputs.extend(files.into_iter().filter(|file| has_extension(file, "plan") || is_settings(file)));
            } else if INPUTS.iter().any(|(extension, _)| has_extension(&path, extension)) {
                inputs.push(path);
            } else {
                definitions.push(path);
            }
        }
        if definitions.is_empty() && inputs.is_empty() {
            return Err(Failure::BadInput(
                "there is nothing to check: no .gdmo, .gdm, .asn, .asn1 or .plan file was found".into(),
            ));
        }
        // The models are never freed. Freeing takes a tenth as long as reading, and the process is about to end.
        if inputs.is_empty() {
            let checked = ManuallyDrop::new(Definitions::read(&Disk, &definitions, &self.fixes).check());
            return self.conclude(checked.counts(), &[], checked.problems());
        }
        let mut loader = ManuallyDrop::new(specline_command::loader());
        let mut problems = vec![];
        let named_model = (!definitions.is_empty())
            .then(|| loader.model(&Files { definitions, fixes: self.fixes.clone(), ..Files::default() }).model);
        for path in &inputs {
            problems.extend(problems_of(path, &mut loader));
        }
        problems.extend(loader.models().flat_map(|(_, model)| model.problems.iter().cloned()));
        Diagnostic::sort_and_dedup(&mut problems);
        if loader.models().count() > 1 {
            // Two models may reach one file by different paths.
            problems = problems
                .into_iter()
                .unique_by(|problem| (real(problem.span.file().path()), problem.span.range(), problem.message.clone()))
                .collect();
        }
        let counts = match named_model {
            Some(model) => model.counts(),
            None => {
                let distinct = loader.models().unique_by(|(files, _)| (&files.definitions, &files.fixes));
                distinct.map(|(_, model)| model.counts()).fold(Counts::default(), sum)
            }
        };
        self.conclude(counts, &inputs, &problems)
    }

    fn conclude(&self, counts: Counts, inputs: &[PathBuf], problems: &[Diagnostic]) -> Result<(), Failure> {
        let report = self.report(counts, inputs, problems);
        if problems.iter().any(Diagnostic::is_error) { Err(Failure::Problems(vec![])) } else { report }
    }

    fn report(&self, counts: Counts, inputs: &[PathBuf], problems: &[Diagnostic]) -> Result<(), Failure> {
        let Counts { classes, attributes, actions, notifications, modules, types } = counts;
        if self.json {
            let counts = JsonCounts { classes, attributes, actions, notifications, modules, types };
            let report = JsonReport { counts, problems: problems.iter().map(JsonProblem::new).collect() };
            return Console::print(serde_json::to_string(&report).map_err(|error| Failure::of_output(error.into()))?);
        }
        if self.all || problems.len() <= MOST_IN_FULL {
            Console::problems(problems)
        } else {
            grouped(problems)
        }
        if problems.iter().any(|problem| problem.is_error() && is_definition_file(problem.span.file().path())) {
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
            let hint = problem.hints.first().map(|hint| format!(" ({hint})")).unwrap_or_default();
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
struct JsonReport<'r> {
    counts: JsonCounts,
    problems: Vec<JsonProblem<'r>>,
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
struct JsonProblem<'r> {
    file: String,
    line: usize,
    column: usize,
    severity: String,
    kind: String,
    message: &'r str,
    hints: &'r [String],
    fixes: Vec<JsonEdit<'r>>,
}

/// Replaces `old`, which begins at this line and column of `file`, with `new`.
#[derive(Serialize)]
struct JsonEdit<'r> {
    file: String,
    line: usize,
    column: usize,
    old: &'r str,
    new: &'r str,
}

impl<'r> JsonEdit<'r> {
    fn new(Edit { span, replacement }: &'r Edit) -> Self {
        let file = span.file().path().display().to_string();
        Self { file, line: span.line(), column: span.column(), old: span.text(), new: replacement }
    }
}

impl<'r> JsonProblem<'r> {
    fn new(problem: &'r Diagnostic) -> Self {
        Self {
            file: problem.span.file().path().display().to_string(),
            line: problem.span.line(),
            column: problem.span.column(),
            severity: problem.severity.to_string(),
            kind: problem.topic.to_string(),
            message: &problem.message,
            hints: &problem.hints,
            fixes: problem.fixes.iter().map(JsonEdit::new).collect(),
        }
    }
}
