//! The loader on files that are on no disk, as an editor has them before they are saved.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use specline_load::{Loader, Observer, Problems};
use specline_source::{Buffers, Diagnostic};

const MODULE: &str = "Shelf DEFINITIONS ::= BEGIN Slot ::= INTEGER (1..4) END";

#[derive(Default)]
struct Warnings(Mutex<Vec<String>>);

impl Observer for Warnings {
    fn warn(&self, warnings: &[Diagnostic]) {
        self.0.lock().unwrap().extend(warnings.iter().map(|warning| warning.message.clone()));
    }
}

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("never saved").join(name)
}

fn loader(files: &[(&str, &str)], warnings: &Arc<Warnings>) -> Loader {
    let mut buffers = Buffers::default();
    for (name, text) in [("gdmo/shelf.asn", MODULE)].iter().chain(files) {
        buffers.insert(&path(name), text);
    }
    Loader::new(Arc::new(buffers), warnings.clone())
}

fn count(loader: &mut Loader, name: &str) -> Result<u64, Problems> {
    loader.load(&path(name))?.with_cases(|cases| cases.count())
}

#[test]
fn a_plan_a_script_and_their_definitions_need_no_disk() {
    let files = [("plans/a.plan", "VALUE Slot"), ("plans/b.trig", "CASE VALUE Slot (1)\nCASE VALUE Slot (2)")];
    let mut loader = loader(&files, &Arc::default());
    assert_eq!(count(&mut loader, "plans/a.plan").unwrap(), 4);
    assert_eq!(count(&mut loader, "plans/b.trig").unwrap(), 2);
    assert_eq!(loader.models().count(), 1);
    assert!(!path("").exists());
}

#[test]
fn a_warning_goes_to_the_observer_and_check_returns_it() {
    let files = [
        ("plans/a.plan", "COVER EACH KEEP \"old.trig\" VALUE Slot"),
        ("plans/old.trig", "TEST a\nCASE VALUE Slot (9)"),
    ];
    let warnings = Arc::default();
    let mut loader = loader(&files, &warnings);
    let problems = loader.check(&path("plans/a.plan"));
    assert!(matches!(&problems[..], [only] if !only.is_error()), "{problems:?}");
    assert!(warnings.0.lock().unwrap().is_empty());
    assert_eq!(count(&mut loader, "plans/a.plan").unwrap(), 4);
    assert_eq!(*warnings.0.lock().unwrap(), std::slice::from_ref(&problems[0].message));
}

#[test]
fn the_fix_of_a_problem_mends_the_buffer() {
    let problems = loader(&[("plans/a.plan", "VALUE Slott")], &Arc::default()).check(&path("plans/a.plan"));
    let mended = problems[0].fixes[0].applied();
    assert_eq!(mended, "VALUE Slot");
    assert!(loader(&[("plans/a.plan", &mended)], &Arc::default()).check(&path("plans/a.plan")).is_empty());
}
