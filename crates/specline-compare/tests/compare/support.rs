//! Makes models from text, and words their differences.

use specline_asn1::Origin;
use specline_compare::{ModelChange, ReleaseComparison};
use specline_gdmo::{Definitions, Model};
use specline_source::SourceFile;

pub(crate) fn model(text: &str) -> Model {
    let mut definitions = Definitions::default();
    definitions.add(SourceFile::new("release.gdmo", text), Origin::Folder);
    definitions.resolve()
}

pub(crate) fn module(definitions: &str) -> String {
    format!("M DEFINITIONS IMPLICIT TAGS ::= BEGIN\n{definitions}\nEND\n")
}

/// A change in one line. It ends with `[>]` if it breaks the wire from old to new, and with `[<]` for the reverse.
pub(crate) fn line(change: &ModelChange) -> String {
    let old_to_new = if change.breaks.old_to_new { ">" } else { "" };
    let new_to_old = if change.breaks.new_to_old { "<" } else { "" };
    let place = [&*change.subject.name, &change.path].join(" ");
    format!("{} {}: {} [{new_to_old}{old_to_new}]", change.kind, place.trim_end(), change.detail)
}

pub(crate) fn changes(old: &str, new: &str) -> Vec<String> {
    ReleaseComparison::new(&model(old), &model(new)).changes.iter().map(line).collect()
}
