//! A plan as it is written, before a model gives it meaning.

use std::sync::Arc;

use specline_asn1::{Encoding, Value};
use specline_case::notation::expression::Condition;
use specline_case::notation::{Clause, Expect, Line, Selector};
use specline_case::script::Uses;
use specline_gdmo::Label;
use specline_source::{Diagnostic, Phrase, SourceFile, Span};

use crate::goal::Goal;

/// A plan that has been parsed, but not yet checked against a model.
#[derive(Debug)]
pub struct PlanFile {
    /// The plan's text.
    pub source: Arc<SourceFile>,
    /// The files that the plan names with `USE` and `FIX`.
    pub uses: Uses,
    pub(crate) tests: Vec<WrittenTest>,
    /// The errors that parsing found. If there are any, `tests` is incomplete.
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) has_broken_use: bool,
}

impl PlanFile {
    /// Parses a plan. If it has any errors, this fails with all of them.
    pub fn parse(source: &Arc<SourceFile>) -> Result<Self, Vec<Diagnostic>> {
        let (file, errors) = Self::parse_with_recovery(source);
        if errors.is_empty() { Ok(file) } else { Err(errors) }
    }

    /// Parses a plan that may be half typed, and returns what was understood together with all errors.
    ///
    /// After a syntax error, parsing goes on at the next spec-line or setting. A file with errors can be checked but
    /// never expanded: [`Plan::new`](crate::Plan::new) fails with these errors, and with those that it finds in the
    /// rest.
    pub fn parse_with_recovery(source: &Arc<SourceFile>) -> (Self, Vec<Diagnostic>) {
        let file = crate::grammar::plan(source);
        let errors = file.errors.clone();
        (file, errors)
    }

    /// Whether a `USE` or `FIX` has a syntax error. If so, it is not known which model the plan is about.
    pub fn has_broken_use(&self) -> bool {
        self.has_broken_use
    }

    /// The name of the plan's file, without the extension.
    pub fn name(&self) -> String {
        self.source.path().file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The scripts that the plan's tests name with `KEEP`, as written.
    pub fn kept_scripts(&self) -> impl Iterator<Item = &(String, Span)> {
        self.tests.iter().filter_map(|test| test.settings.keep.as_ref())
    }
}

/// A test as it is written.
#[derive(Clone, Debug)]
pub(crate) struct WrittenTest {
    pub name: String,
    /// The place of the name.
    pub span: Span,
    pub settings: Settings,
    pub lines: Vec<SpecLine>,
    pub gaps: Gaps,
}

impl WrittenTest {
    pub(crate) fn new(name: String, span: Span, settings: Settings, lines: Vec<SpecLine>) -> Self {
        Self { name, span, settings, lines, gaps: Gaps::default() }
    }
}

/// What a test lacks because of syntax errors.
#[derive(Clone, Debug, Default)]
pub(crate) struct Gaps {
    /// Whether a spec-line is missing.
    pub has_broken_line: bool,
    /// Whether a setting is missing on which the meaning of the lines depends, such as `ON`.
    pub has_broken_setting: bool,
    /// Lines of which only the name can be checked, such as those that refer to a broken line.
    pub unchecked_lines: Vec<SpecLine>,
}

/// A test's settings. docs/plans.md describes them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub cover: Option<(CoverSetting, Span)>,
    /// The strength and the selectors of each `COVER n-WISE (...)`.
    pub groups: Vec<(usize, Vec<Selector>)>,
    pub keep: Option<(String, Span)>,
    pub profiles: Vec<ValueProfile>,
    /// `VALUES SIZES`
    pub edge_sizes: bool,
    /// Whether a wide integer type takes only its edges. No plan says this: a `COVER EACH` that is too large sets it.
    pub narrows_wide_types: bool,
    /// The place of the `INVALID` in `VALUES INVALID`.
    pub invalid: Option<Span>,
    pub on: Option<Label>,
    pub at: Option<Phrase>,
    pub every_class: Option<Span>,
    pub every_instance: Option<Span>,
    pub others_absent: bool,
    /// `RESTORE AFTER TEST`
    pub restores_once: bool,
    pub encoding: Encoding,
    /// The place of `ENCODING`, unless the encoding is the default or an override.
    pub encoding_place: Option<Span>,
    /// The line after `ALIVE`.
    pub probe: Option<Box<SpecLine>>,
    pub depth: Option<usize>,
    pub requirements: Vec<String>,
    pub goals: Vec<(Goal, Span)>,
    /// In a test with goals, the lines from which the search takes its triggers.
    pub offered: Vec<SpecLine>,
}

impl Settings {
    /// Whether `VALUES INVALID` stands alone, with no setting beside it that chooses conforming cases.
    pub(crate) fn asks_only_for_invalid(&self) -> bool {
        self.invalid.is_some()
            && self.profiles.is_empty()
            && !self.edge_sizes
            && self.cover.is_none()
            && self.groups.is_empty()
    }
}

/// Which cases a `COVER` setting keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CoverSetting {
    All,
    Strength(usize),
    Sample { count: usize, seed: u64 },
}

/// Which numbers of each integer range a `VALUES` setting keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ValueProfile {
    Left,
    Right,
    Middle,
    Edges,
}

impl ValueProfile {
    pub(crate) const ALL: [(&str, Self); 4] =
        [("LEFT", Self::Left), ("RIGHT", Self::Right), ("MIDDLE", Self::Middle), ("EDGES", Self::Edges)];
}

/// A spec-line of a plan: what a script's line can have, and the parts that only a plan can have.
#[derive(Clone, Debug)]
pub(crate) struct SpecLine {
    pub line: Line,
    /// All the line's tokens. `None` for a line that Specline adds to a test.
    pub text: Option<Phrase>,
    /// For a line with `EVERY ATTRIBUTE`, the attributes after `EXCEPT`.
    pub every_attribute: Option<Vec<Label>>,
    /// The clauses of the form `(EVERY Type set)`.
    pub type_clauses: Vec<Clause>,
    /// The conditions after `WHERE`.
    pub conditions: Vec<(Condition, Span)>,
    /// The conditions after `INCLUDE`.
    pub includes: Vec<(Condition, Span)>,
    /// The expectations after `IF INVALID`.
    pub if_invalid: Vec<Expect>,
    /// For a line that Specline adds to a test, its values. They take the place of clauses.
    pub values: Option<Vec<Value>>,
}

impl SpecLine {
    /// A line with none of the parts that only a plan can have.
    pub(crate) fn plain(line: Line) -> Self {
        Self {
            line,
            text: None,
            every_attribute: None,
            type_clauses: vec![],
            conditions: vec![],
            includes: vec![],
            if_invalid: vec![],
            values: None,
        }
    }

    pub(crate) fn label(&self) -> Option<&str> {
        self.line.label.as_ref().map(Span::text)
    }

    /// Whether the line may refer to a line with one of these labels. Only its words are compared.
    pub(crate) fn mentions_any(&self, labels: &[String]) -> bool {
        let Some(text) = self.text.as_ref().filter(|_| !labels.is_empty()) else { return false };
        let mut first_segments = text.input().onward().filter(|at| !at.back().is(".") && !at.skip(1).is(":"));
        first_segments.any(|at| labels.iter().any(|label| at.is(label)))
    }
}

impl AsMut<Line> for SpecLine {
    fn as_mut(&mut self) -> &mut Line {
        &mut self.line
    }
}
