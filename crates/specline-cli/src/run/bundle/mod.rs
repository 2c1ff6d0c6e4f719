//! What a vendor needs to reproduce one case: a script, its definitions, its packets and its page, in one folder.

mod capture;
mod contents;
mod definitions;
mod journal;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use specline_case::script::{Script, test_line};
use specline_case::{Case, Test};
use specline_command::output::{self, StagingFolder};
use specline_command::{Console, Failure};
use specline_gdmo::Model;
use specline_load::LoadedInput;
use specline_report::{Summary, html};
use specline_runtime::folder::{self, CAPTURE, JOURNAL, PAGE};
use specline_source::paths::real;
use specline_source::{Diagnostic, Outcome};

use self::journal::CaseExcerpt;

const SCRIPT: &str = "case.trig";

/// Writes the bundle for the one case of a journal whose id begins with `case_id_start`. Without `force` it replaces
/// only the unchanged files of an earlier bundle.
pub(crate) fn write(journal: &Path, case_id_start: &str, folder: &Path, force: bool) -> Result<(), Failure> {
    if folder.exists() && !folder.is_dir() {
        return Err(Failure::BadInput(format!("{} is a file, not a folder", folder.display())));
    } else if real(journal).parent() == Some(&real(folder)) {
        return Err(Failure::BadInput(format!("{} is the run's own folder; name another", folder.display())));
    }
    let earlier = contents::EarlierBundle::read(folder, force);
    earlier.check([SCRIPT, JOURNAL, PAGE].map(PathBuf::from).into_iter())?;
    let excerpt = CaseExcerpt::find(journal, case_id_start)?;
    let input = load_plan(journal, &excerpt)?;
    let text = cases_text(&excerpt);
    let read = |model: &Model| read_cases(&text, model, &excerpt);
    let cases = read(&input.model).map_err(|problem| {
        problem.hint(format!("the definitions of {} are no longer those of the run", input.path.display()))
    })?;

    let cannot_write = |error: io::Error| Failure::cannot_write(folder, &error);
    let staging = StagingFolder::new(folder).map_err(cannot_write)?;
    let uses = definitions::copy(&input, &cases, read, staging.path()).map_err(cannot_write)?;
    let script = format!("{}{uses}\n{text}", introduction(&excerpt));
    fs::write(staging.path().join(SCRIPT), script).map_err(cannot_write)?;
    let standalone = specline_command::load(&staging.path().join(SCRIPT))?;
    let capture_note = capture::copy(journal, &excerpt, &input.model, &staging.path().join(CAPTURE))?;
    excerpt.write(&staging.path().join(JOURNAL), SCRIPT, standalone.digest).map_err(cannot_write)?;
    let summary = Summary::of(&[staging.path().join(JOURNAL)]).map_err(folder::unreadable)?;
    output::write(&staging.path().join(PAGE), |out| html::write(&summary, out)).map_err(cannot_write)?;
    earlier.replace_with(staging)?;

    if let Some(note) = capture_note {
        Console::say(note);
    }
    if standalone.model.problems.iter().any(Diagnostic::is_error) {
        Console::say("note: these definition files have errors that the case does not reach, which `check` will list");
    }
    let verdict = excerpt.judgement.verdict;
    Console::print(format_args!("the bundle for case {} ({verdict}) is in {}", excerpt.case.id, folder.display()))
}

/// Loads the case's plan. The journal gives its path from the folder in which the run was started. So this tries the
/// current folder, and then each folder above the journal.
fn load_plan(journal: &Path, excerpt: &CaseExcerpt) -> Result<LoadedInput, Failure> {
    let unnamed = || Failure::BadInput(format!("{} does not say which plan that case is of", journal.display()));
    let plan = excerpt.header.plan(&excerpt.case.plan).ok_or_else(unnamed)?;
    let journal = real(journal);
    let mut places = std::iter::once(Path::new("")).chain(journal.ancestors().skip(1));
    let path = places.find_map(|folder| Some(folder.join(&plan.input)).filter(|path| path.is_file()));
    let path = path.ok_or_else(|| {
        Failure::BadInput(format!("{} is not found; give this command in the folder of the run's lab", plan.input))
    })?;
    let input = specline_command::load(&path)?;
    if format!("{:016x}", input.digest) != plan.digest {
        Console::say(format_args!(
            "warning: {} or its definitions changed after that run; the bundle has the case as it ran, with the \
             definitions as they are now",
            plan.input
        ));
    }
    Ok(input)
}

/// The comment at the top of the script. It is for the vendor, so it says `specline` even under `cargo xtask`.
fn introduction(excerpt: &CaseExcerpt) -> String {
    let is_dialogue =
        excerpt.case.lines.iter().all(|line| matches!(line.subject.split(' ').next(), Some("VALUE" | "WAIT")))
            && excerpt.case.lines.iter().any(|line| line.subject.starts_with("VALUE"));
    let target = if is_dialogue { "ADDRESS --allow value,invalid" } else { "cmip://HOST:PORT" };
    let mut lines = vec![format!("Case {}. To send it: specline run {SCRIPT} --target {target}", excerpt.case.id)];
    if !excerpt.predecessors.is_empty() {
        lines.push("It went wrong after the cases before it, so the element is put back once, at the end.".into());
    }
    if !is_dialogue {
        lines.extend(excerpt.objects().map(|name| format!("In the run, its triggers went to {name}")));
        lines.push(
            "If the element has several objects of a line's class, give the line `AT` and the name of one.".into(),
        );
    }
    lines.iter().map(|line| format!("-- {}\n", line.replace(char::is_control, " "))).collect()
}

/// The script, without its `USE` and `FIX`.
fn cases_text(excerpt: &CaseExcerpt) -> String {
    let test = Test {
        name: excerpt.case.test.clone(),
        requirements: excerpt.test().requirements,
        encoding: excerpt.test().encoding.as_deref().and_then(specline_asn1::Encoding::from_word).unwrap_or_default(),
        restores_once: !excerpt.predecessors.is_empty(),
        probe: None,
    };
    let cases = excerpt.headings().map(|case| {
        format!("\nCASE {}\n{}", case.id, case.script().lines().map(|line| format!("    {line}\n")).join(""))
    });
    let probe = excerpt.case.alive.iter().map(|probe| format!("{probe}\n"));
    format!("{}\n{}", test_line(&test), probe.chain(cases).format(""))
}

/// Parses the script in `model`, and fails unless its cases have the ids of those that ran.
fn read_cases(text: &str, model: &Model, excerpt: &CaseExcerpt) -> Outcome<Vec<Case>> {
    let cases: Vec<Case> =
        Script::new(SCRIPT.as_ref(), io::Cursor::new(text.to_owned()))?.cases(model).try_collect()?;
    let ids = cases.iter().map(|case| case.id(model).to_string());
    if ids.ne(excerpt.headings().map(|case| case.id.clone())) {
        return Err(Diagnostic::in_file(SCRIPT.as_ref(), "these lines would not send what the run sent"));
    }
    Ok(cases)
}
