//! Loads each file in the folders `ok/` and `err/` on its own. To add a test, add a file.
//!
//! A file in `ok/` must have no problem. A file in `err/` must have at least one, and exactly those that it states.
//! A statement is a comment. It concerns its own line, or the nearest line of text above if it stands alone.
//!
//! | Statement | Meaning |
//! |---|---|
//! | `-- error: WORDS` | An error on this line has these words in its message |
//! | `-- warning: WORDS` | The same, for a warning |
//! | `-- hint: WORDS` | The problem stated last has a hint with these words |
//! | `-- fix: TEXT` | That problem's first edit writes this text. Applying it removes the problem, and adds none |
//! | `-- registered: 2.999.5` | The template whose label is on this line has this identifier |
//! | `-- type: usable`, `-- type: broken` | The type that is defined on this line can, or cannot, be used |

use std::fs;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::{Definition, Origin};
use specline_gdmo::{Definitions, Model};
use specline_source::{Diagnostic, Severity, SourceFile};

const KEYWORDS: [&str; 6] = ["error", "warning", "hint", "fix", "registered", "type"];

struct Statement<'t> {
    /// The line that it concerns, from 1.
    line: usize,
    keyword: &'static str,
    text: &'t str,
}

#[derive(Clone, Copy, PartialEq)]
enum Folder {
    Ok,
    Err,
}

#[test]
fn ok_files_have_no_problem() {
    check_folder("ok", Folder::Ok);
}

#[test]
fn err_files_have_exactly_the_problems_that_they_state() {
    check_folder("err", Folder::Err);
}

#[test]
fn a_file_that_differs_from_its_statements_fails() {
    for (folder, body, complaint) in [
        (Folder::Ok, "T ::= U  -- error: `U`", "must have no problem"),
        (Folder::Err, "T ::= NULL", "must have a problem"),
        (Folder::Err, "T ::= U", "not stated"),
        (Folder::Err, "T ::= U  -- error: `V`", "no such problem"),
        (Folder::Err, "T ::= U  -- warning: `U`", "no such problem"),
        (Folder::Err, "T ::= U\nV ::= NULL  -- error: `U`", "no such problem"),
        (Folder::Err, "T ::= U  -- error: `U`\n-- hint: nonsense", "no such hint"),
        (Folder::Err, "T ::= Nul  -- error: `Nul`\n-- fix: REAL", "the first edit writes"),
        (Folder::Err, "Slot ::= Solt  -- error: `Solt`\n-- fix: Slot", "after the edit"),
        (Folder::Err, "T ::= U  -- error: `U`\n-- type: usable", "found broken"),
    ] {
        let source = SourceFile::new("test.asn", format!("M DEFINITIONS ::= BEGIN\n{body}\nEND"));
        let failure = check_file(&source, folder).unwrap_err();
        assert!(failure.contains(complaint), "{body}: {failure}");
    }
}

fn check_folder(name: &str, folder: Folder) {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/gdmo").join(name)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path()).sorted().collect_vec();
    assert!(!paths.is_empty());
    let mut failures = vec![];
    for path in paths {
        let source = SourceFile::new(&path, fs::read_to_string(&path).unwrap());
        if let Err(failure) = check_file(&source, folder) {
            failures.push(format!("{}: {failure}", path.display()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn load(source: &Arc<SourceFile>) -> Model {
    let mut definitions = Definitions::default();
    definitions.add(Arc::clone(source), Origin::Folder);
    definitions.resolve()
}

fn check_file(source: &Arc<SourceFile>, folder: Folder) -> Result<(), String> {
    let model = load(source);
    let shown = model.problems.iter().join("\n");
    match folder {
        Folder::Ok if !model.problems.is_empty() => return Err(format!("it must have no problem, but has:\n{shown}")),
        Folder::Err if model.problems.is_empty() => return Err("it must have a problem".into()),
        _ => {}
    }
    for edit in model.problems.iter().flat_map(|problem| &problem.fixes) {
        if !Arc::ptr_eq(edit.span.file(), source) || source.text().get(edit.span.range()).is_none() {
            return Err(format!("the edit that writes `{}` lies outside the file", edit.replacement));
        }
    }
    let mut checker = Checker { model: &model, unstated: model.problems.iter().collect(), last: None };
    for statement in statements(source.text()) {
        if let Err(failure) = checker.check(&statement) {
            let Statement { line, keyword, text } = statement;
            return Err(format!("line {line} states `{keyword}: {text}`, but {failure}\n{shown}"));
        }
    }
    match checker.unstated.first() {
        Some(problem) => Err(format!("this problem is not stated:\n{problem}")),
        None => Ok(()),
    }
}

fn statements(text: &str) -> Vec<Statement<'_>> {
    let mut statements = vec![];
    let mut line = 0;
    for (number, written) in (1..).zip(text.lines()) {
        if !written.trim().is_empty() && !written.trim_start().starts_with("--") {
            line = number;
        }
        for keyword in KEYWORDS {
            if let Some((_, text)) = written.split_once(&format!("-- {keyword}: ")) {
                statements.push(Statement { line, keyword, text: text.trim() });
            }
        }
    }
    statements
}

/// Checks the statements of one file, in order.
struct Checker<'m> {
    model: &'m Model,
    /// The problems that no statement has matched yet.
    unstated: Vec<&'m Diagnostic>,
    /// The problem that was matched last.
    last: Option<&'m Diagnostic>,
}

impl<'m> Checker<'m> {
    fn check(&mut self, statement: &Statement<'_>) -> Result<(), String> {
        let &Statement { line, keyword, text } = statement;
        match keyword {
            "error" => self.problem(Severity::Error, line, text),
            "warning" => self.problem(Severity::Warning, line, text),
            "hint" if self.last()?.hints.iter().any(|hint| hint.contains(text)) => Ok(()),
            "hint" => Err("there is no such hint".into()),
            "fix" => self.fix(text),
            "registered" => expect(self.registration(line).as_deref(), text),
            "type" => expect(self.type_state(line), text),
            _ => unreachable!("`{keyword}` is not among the keywords"),
        }
    }

    fn last(&self) -> Result<&'m Diagnostic, String> {
        self.last.ok_or_else(|| "no problem is stated before it".into())
    }

    fn problem(&mut self, severity: Severity, line: usize, words: &str) -> Result<(), String> {
        let is_stated = |problem: &&Diagnostic| {
            problem.severity == severity && problem.span.line() == line && problem.message.contains(words)
        };
        let index = self.unstated.iter().position(is_stated).ok_or("there is no such problem")?;
        self.last = Some(self.unstated.remove(index));
        Ok(())
    }

    fn fix(&self, text: &str) -> Result<(), String> {
        let problem = self.last()?;
        let edit = problem.fixes.first().ok_or("the problem offers no edit")?;
        if edit.replacement.trim() != text {
            return Err(format!("the first edit writes `{}`", edit.replacement));
        }
        // A name that is misspelt in several places is reported at only one. So its message may move to another line.
        for later in load(&SourceFile::new(edit.span.file().path(), edit.applied())).problems {
            let is_same = later.message == problem.message && later.span.line() == problem.span.line();
            let is_new = self.model.problems.iter().all(|earlier| earlier.message != later.message);
            if is_same || is_new {
                return Err(format!("after the edit there is this problem:\n{later}"));
            }
        }
        Ok(())
    }

    fn registration(&self, line: usize) -> Option<String> {
        let mut heads = self.model.heads().map(|(_, head)| head);
        let head = heads.find(|head| self.model.is_users(head) && head.label.line() == line)?;
        Some(head.known_oid()?.to_string())
    }

    fn type_state(&self, line: usize) -> Option<&'static str> {
        let schema = &self.model.schema;
        let modules = schema.modules().filter(|(_, module)| module.origin == Origin::Folder);
        let mut definitions = modules.flat_map(|(_, module)| &module.definitions);
        let (_, Definition::Type(ty)) = definitions.find(|(name, _)| name.line() == line)? else { return None };
        Some(if schema.fault(*ty).is_none() { "usable" } else { "broken" })
    }
}

fn expect(found: Option<&str>, stated: &str) -> Result<(), String> {
    if found == Some(stated) { Ok(()) } else { Err(format!("the test found {}", found.unwrap_or("nothing"))) }
}
