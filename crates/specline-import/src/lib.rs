//! Imports Use Case Map scenarios, as plans and skeleton definitions.
//!
//! `encoding` and `xml` parse the file, and `scenario` reads the groups of scenarios from it. `timers` turns their
//! timers into deadlines. Then `plan` writes a plan for each group, and `skeleton` writes one GDMO document for them
//! all.

mod encoding;
mod limits;
mod names;
mod plan;
mod scenario;
mod skeleton;
mod timers;
mod xml;

use std::path::Path;
use std::time::Duration;

use specline_source::{Diagnostic, Outcome, Topic};

use crate::names::{NameStyle, UniqueNames};
use crate::skeleton::Skeleton;
use crate::xml::XmlFile;

/// The result of importing a file of scenarios.
#[derive(Clone, Debug)]
pub struct Imported {
    /// The name and text of each file: the definitions, and then the plans. They belong in one folder.
    pub files: Vec<(String, String)>,
    /// How many tests the plans have.
    pub tests: usize,
    /// Warnings about what was left out or changed.
    pub warnings: Vec<Diagnostic>,
}

/// Imports the `bytes` of the file at `path`. Scenarios give no times, so every timer takes `timer`.
pub fn import(path: &Path, bytes: &[u8], timer: Duration) -> Outcome<Imported> {
    let xml = XmlFile::new(encoding::read_text(path, bytes)?);
    let document = xml.parse()?;
    let root = document.root_element();
    let mut warnings = vec![];
    let groups = scenario::read_groups(&xml, root, &mut warnings)?;

    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let definitions = format!("{}.gdmo", UniqueNames::new(NameStyle::Kebab, "scenarios").fresh(&stem));
    let mut skeleton = Skeleton::new(&stem);
    let mut plan_names = UniqueNames::new(NameStyle::Kebab, "group");
    let mut files = vec![];
    let mut tests = 0;
    for mut group in groups {
        for scenario in &mut group.scenarios {
            timers::place_deadlines(&mut scenario.items, timer, &mut warnings)?;
        }
        let (text, count) = plan::write(&group, &definitions, timer, &mut skeleton, &mut warnings);
        if count > 0 {
            files.push((format!("{}.plan", plan_names.fresh(&group.name)), text));
        }
        tests += count;
    }
    if tests == 0 {
        let error = Diagnostic::error(Topic::Meaning, &xml.span(root), "there is nothing to import");
        return Err(error.hint("a scenario needs a responsibility: `<do type=\"Resp\" ...>`"));
    }
    files.insert(0, (definitions, skeleton.to_string()));
    Diagnostic::sort_and_dedup(&mut warnings);
    Ok(Imported { files, tests, warnings })
}
