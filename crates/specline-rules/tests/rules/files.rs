//! Each `.rules` file in `ok/` and `err/` is a test, so adding a test is adding a file.
//!
//! A file in `ok/` must have no error. A file in `err/` states each of its errors in a comment on the line concerned,
//! and any other error fails the test. Further comments on that line say more about the error before them:
//!
//! | Comment | What must be true |
//! |---|---|
//! | `-- error: words` | An error on this line has these words in its message |
//! | `-- column: 25` | The error begins at this column |
//! | `-- hint: words` | One of its hints has these words |
//! | `-- fix: old => new` | One of its edits replaces `old` with `new` |

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use specline_source::Diagnostic;

use crate::support::Reader;

/// An error that a file says it has.
#[derive(Debug)]
struct StatedError<'t> {
    line: usize,
    /// The key and value of each comment, such as `("column", "25")`.
    details: Vec<(&'t str, &'t str)>,
}

impl StatedError<'_> {
    fn matches(&self, problem: &Diagnostic) -> bool {
        let has_detail = |&(key, value): &(&str, &str)| match key {
            "error" => problem.message.contains(value),
            "column" => problem.span.column().to_string() == value,
            "hint" => problem.hints.iter().any(|hint| hint.contains(value)),
            "fix" => problem.fixes.iter().any(|fix| format!("{} => {}", fix.span.text(), fix.replacement) == value),
            _ => panic!("line {}: unknown comment `-- {key}:`", self.line),
        };
        problem.span.line() == self.line && self.details.iter().all(has_detail)
    }
}

fn stated_errors(text: &str) -> Vec<StatedError<'_>> {
    let mut errors: Vec<StatedError<'_>> = vec![];
    for (line, content) in (1..).zip(text.lines()) {
        let Some(start) = content.find("-- error:") else { continue };
        for comment in content[start..].split("-- ").skip(1) {
            let (key, value) = comment.split_once(':').expect("a comment after an error is `-- key: value`");
            if key == "error" {
                errors.push(StatedError { line, details: vec![] });
            }
            errors.last_mut().unwrap().details.push((key, value.trim()));
        }
    }
    errors
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rules").join(folder);
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).sorted().collect_vec();
    assert!(!files.is_empty());
    files
}

/// Checks that each file in a folder has exactly the errors that it states.
fn check_folder(folder: &str, must_have_errors: bool) {
    let mut reader = Reader::new();
    let mut failures = vec![];
    for path in files_in(folder) {
        let text = fs::read_to_string(&path).unwrap();
        let stated = stated_errors(&text);
        assert_eq!(!stated.is_empty(), must_have_errors, "{} is in the wrong folder", path.display());
        let mut problems = reader.read(&path, &text).problems;
        for error in stated {
            match problems.iter().position(|problem| error.matches(problem)) {
                Some(index) => drop(problems.remove(index)),
                None => failures.push(format!("{}:{}: missing {:?}", path.display(), error.line, error.details)),
            }
        }
        failures.extend(problems.iter().map(|problem| format!("unexpected {problem}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn ok_files_have_no_error() {
    check_folder("ok", false);
}

#[test]
fn err_files_have_exactly_the_errors_that_they_state() {
    check_folder("err", true);
}
