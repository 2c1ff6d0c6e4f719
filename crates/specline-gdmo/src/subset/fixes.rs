//! Splits a FIX file into parts, one for each document or module that it corrects.
//!
//! One FIX file often corrects a whole folder. When only some files are kept, the parts for the others must be removed.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use specline_source::{SourceFile, Span};

use crate::{Model, ast};

/// What a FIX file says about one document or module.
pub(super) struct Part {
    /// The byte ranges of the part's text, including the comment above it.
    ranges: Vec<Range<usize>>,
    /// Where the documents or modules that the part corrects begin. Empty if the part adds a new document or module.
    pub targets: Vec<Span>,
}

/// The parts of a FIX file that was loaded into `whole`.
pub(super) fn parts(source: &Arc<SourceFile>, file: &ast::File, whole: &Model) -> Vec<Part> {
    let text = source.text();
    let elsewhere =
        |copies: Vec<&Span>| copies.into_iter().filter(|copy| copy.file().path() != source.path()).cloned().collect();
    let modules = file.module_spans.iter().map(|(name, span)| {
        let namesakes = whole.schema.modules().filter(|(_, module)| module.name() == name.text());
        let targets = elsewhere(namesakes.flat_map(|(_, module)| &module.copies).collect());
        Part { ranges: std::iter::once(with_comment(text, span.range().start)..span.range().end).collect(), targets }
    });
    let failures = file.failures.iter().map(|directive| {
        let subjects = whole.failures.subjects.iter().filter(|(own, _)| own == directive);
        let start = text[..directive.range().start].rfind("--").unwrap_or_default();
        let end = directive.range().end + ">--".len();
        Part { ranges: std::iter::once(start..end).collect(), targets: subjects.map(|(_, at)| at.clone()).collect() }
    });
    let modules = modules.collect_vec();
    let is_in_module = |part: &Part| modules.iter().any(|module| module.ranges[0].contains(&part.ranges[0].start));
    let failures = failures.filter(|part| !is_in_module(part)).collect_vec();
    let modules = modules.into_iter().chain(failures).sorted_by_key(|part| part.ranges[0].start).collect_vec();
    let starts = file.documents.iter().map(|document| with_comment(text, document.copies[0].range().start));
    let extents = starts.chain([text.len()]).tuple_windows();
    let documents = file.documents.iter().zip(extents);
    let documents = documents.filter(|(document, _)| !document.templates.is_empty() || !document.names.is_empty());
    let documents = documents.map(|(document, (start, end))| {
        let closest = document.qualifiers().flat_map(|qualifier| whole.directory.index.matches(&qualifier)).next();
        let targets = elsewhere(closest.iter().flatten().flat_map(|&id| &whole[id].copies).collect());
        // ASN.1 modules and `GDMO.Failure` directives are separate parts, so their text is left out of this one.
        let inside = modules.iter().flat_map(|module| &module.ranges).filter(|own| (start..end).contains(&own.start));
        let bounds = [start].into_iter().chain(inside.flat_map(|own| [own.start, own.end])).chain([end]);
        Part { ranges: bounds.tuples().map(|(start, end)| start..end).collect(), targets }
    });
    documents.collect_vec().into_iter().chain(modules).collect()
}

/// The start of the item whose first word or directive is at `offset`, including the comment lines just above it.
fn with_comment(text: &str, offset: usize) -> usize {
    let line_start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    let opening = text[line_start..offset].trim();
    if !opening.is_empty() && !opening.starts_with("--") {
        return offset;
    }
    let is_comment = |line: &&str| line.trim_start().starts_with("--") && !line.contains("GDMO.");
    line_start - text[..line_start].split_inclusive('\n').rev().take_while(is_comment).map(str::len).sum::<usize>()
}

/// Replaces these parts with spaces, so that the rest of the text keeps its offsets.
pub(super) fn blanked<'p>(text: &str, parts: impl Iterator<Item = &'p Part>) -> String {
    let mut text = text.to_owned();
    for range in parts.flat_map(|part| &part.ranges) {
        let Some(old) = text.get(range.clone()) else { continue };
        let blank: String = old.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
        text.replace_range(range.clone(), &blank);
    }
    text
}

/// Reduces each run of empty lines in a blanked text to one.
pub(super) fn closed_up(text: &str) -> String {
    let lines = text.lines().map(str::trim_end).dedup_by(|one, next| one.is_empty() && next.is_empty());
    format!("{}\n", lines.format("\n").to_string().trim())
}
