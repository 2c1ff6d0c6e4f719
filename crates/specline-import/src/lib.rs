//! Use Case Map scenarios as plans and skeleton definitions.
//!
//! The XML is read as a tree of elements, and that as scenarios. Their timers become deadlines, and then each group
//! is written as a plan, beside one GDMO document for the components of all.

mod decode;
mod names;
mod plan;
mod scenario;
mod skeleton;
mod timers;
mod xml;

use std::path::Path;
use std::time::Duration;

use specline_source::{Diagnostic, Outcome, Topic};

use crate::names::{Names, Style};
use crate::skeleton::Skeleton;

/// What a file of scenarios comes to.
#[derive(Clone, Debug)]
pub struct Imported {
    /// The name and text of each file: the definitions, and then the plans. They belong in one folder.
    pub files: Vec<(String, String)>,
    /// How many tests the plans have.
    pub tests: usize,
    /// What could not be carried over as it is.
    pub warnings: Vec<Diagnostic>,
}

/// Imports the `bytes` of the file at `path`. Scenarios give no times, so every timer takes `timer`.
pub fn import(path: &Path, bytes: &[u8], timer: Duration) -> Outcome<Imported> {
    let (root, mut warnings) = (xml::read(&decode::text(path, bytes)?)?, vec![]);
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let definitions = format!("{}.gdmo", Names::new(Style::Kebab, "scenarios").fresh(&stem));
    let (mut skeleton, mut plan_names) = (Skeleton::new(&stem), Names::new(Style::Kebab, "group"));
    let (mut files, mut tests) = (vec![], 0);
    for mut group in scenario::groups(&root, &mut warnings)? {
        for scenario in &mut group.scenarios {
            timers::place_deadlines(&mut scenario.items, timer, &mut warnings)?;
        }
        let (text, count) = plan::write(&group, &definitions, timer, &mut skeleton, &mut warnings);
        files.extend((count > 0).then(|| (format!("{}.plan", plan_names.fresh(&group.name)), text)));
        tests += count;
    }
    if tests == 0 {
        let error = Diagnostic::error(Topic::Meaning, &root.span, "there is nothing to import");
        return Err(error.hint("a scenario needs a responsibility: `<do type=\"Resp\" ...>`"));
    }
    files.insert(0, (definitions, skeleton.to_string()));
    Diagnostic::sort_and_dedup(&mut warnings);
    Ok(Imported { files, tests, warnings })
}
