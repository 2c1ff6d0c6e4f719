//! Runs each plan in the folders `ok/` and `err/`. To add a test, add a file.
//!
//! A plan in `ok/` must expand, and begins with a comment such as `-- 12 cases`. A plan in `err/` must fail. In both
//! folders, each problem must be stated in a comment on its line, and any other problem fails the test.
//!
//! | Comment | Meaning |
//! |---|---|
//! | `-- error: words`, `-- warning: words` | There is such a problem on this line, and its message has these words |
//! | `-- at: text` | The problem stated just before points at exactly this text |
//! | `-- hint: words` | One of its hints or related places has these words |
//! | `-- fix: text` | Its first edit puts in this text, and applying that edit makes the problem go away |
//!
//! Several of these may stand on one line: `SET gian  -- error: no attribute  -- at: gian  -- fix: gain`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use specline_load::{Loader, Observer, Problems};
use specline_plan::Effort;
use specline_source::{Buffers, Diagnostic, Disk};

/// A problem that a comment states.
#[derive(Debug, Default)]
struct StatedProblem<'t> {
    line: usize,
    is_error: bool,
    words: &'t str,
    at: Option<&'t str>,
    hints: Vec<&'t str>,
    fix: Option<&'t str>,
}

impl StatedProblem<'_> {
    fn matches(&self, path: &Path, problem: &Diagnostic) -> bool {
        let notes = problem.hints.iter().chain(problem.related.iter().map(|(_, note)| note)).join("\n");
        problem.span.file().path() == path
            && problem.span.line() == self.line
            && problem.is_error() == self.is_error
            && problem.message.contains(self.words)
            && self.at.is_none_or(|text| problem.span.text() == text)
            && self.hints.iter().all(|words| notes.contains(words))
    }
}

fn stated_problems(text: &str) -> Vec<StatedProblem<'_>> {
    let mut all: Vec<StatedProblem<'_>> = vec![];
    for (index, line) in text.lines().enumerate() {
        for (key, words) in line.split("-- ").skip(1).filter_map(|comment| comment.trim().split_once(": ")) {
            match (key, all.last_mut()) {
                ("error" | "warning", _) => {
                    all.push(StatedProblem { line: index + 1, is_error: key == "error", words, ..Default::default() });
                }
                ("at", Some(last)) => last.at = Some(words),
                ("hint", Some(last)) => last.hints.push(words),
                ("fix", Some(last)) => last.fix = Some(words),
                _ => assert!(line.starts_with("--"), "`{key}` means nothing in: {line}"),
            }
        }
    }
    all
}

/// `Loader::check` returns the warnings, so the observer has nothing to do.
struct Silent;

impl Observer for Silent {
    fn warn(&self, _: &[Diagnostic]) {}
}

/// The plans in a folder beside this file, each with its text.
pub(crate) fn plans_in(folder: &str) -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/plans").join(folder);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).sorted();
    let plans = paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect_vec();
    assert!(!plans.is_empty());
    plans
}

/// Describes each difference between the problems that a plan states and those that it has.
fn differences(loader: &mut Loader, path: &Path, text: &str) -> Vec<String> {
    let mut problems = loader.check(path);
    let mut differences = vec![];
    for stated in stated_problems(text) {
        let Some(index) = problems.iter().position(|problem| stated.matches(path, problem)) else {
            differences.push(format!("{}: missing: {stated:?}", path.display()));
            continue;
        };
        let problem = problems.remove(index);
        if let Err(why) = check_fix(path, &stated, &problem) {
            differences.push(format!("{why}: {problem}"));
        }
    }
    differences.extend(problems.iter().map(|problem| format!("not stated: {problem}")));
    differences
}

fn check_fix(path: &Path, stated: &StatedProblem<'_>, problem: &Diagnostic) -> Result<(), String> {
    let Some(replacement) = stated.fix else { return Ok(()) };
    let edit = problem.fixes.first().ok_or("there is no edit")?;
    if edit.replacement != replacement {
        return Err(format!("the first edit puts in `{}`", edit.replacement));
    }
    let mut buffers = Buffers::default();
    buffers.insert(path, &edit.applied());
    let remaining = Loader::new(Arc::new(buffers), Arc::new(Silent)).check(path);
    match remaining.iter().find(|other| other.is_error() && other.span.line() == stated.line) {
        Some(other) => Err(format!("after the edit, the line has the error \"{}\"", other.message)),
        None => Ok(()),
    }
}

#[test]
fn plans_in_ok_have_the_cases_that_they_state() {
    let mut loader = Loader::new(Arc::new(Disk), Arc::new(Silent));
    let mut failures = vec![];
    for (path, text) in plans_in("ok") {
        failures.extend(differences(&mut loader, &path, &text));
        let count: Result<_, Problems> =
            loader.load(&path).and_then(|input| input.with_suite(Effort::Low, |_, suite| Ok(suite.count())));
        match count {
            Ok(count) if text.starts_with(&format!("-- {count} case")) => {}
            Ok(count) => failures.push(format!("{} must begin with `-- {count} cases`", path.display())),
            Err(problems) => failures.push(problems.iter().join("\n")),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn plans_in_err_have_the_errors_that_they_state() {
    let mut loader = Loader::new(Arc::new(Disk), Arc::new(Silent));
    let mut failures = vec![];
    for (path, text) in plans_in("err") {
        if !stated_problems(&text).iter().any(|stated| stated.is_error) {
            failures.push(format!("{} states no error", path.display()));
        }
        failures.extend(differences(&mut loader, &path, &text));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
