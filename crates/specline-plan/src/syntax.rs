//! A plan as it is written.

use std::sync::Arc;

use specline_asn1::Value;
use specline_case::notation::expression::Condition;
use specline_case::notation::{Line, Selector};
use specline_case::script::Uses;
use specline_gdmo::Label;
use specline_source::{Diagnostic, Phrase, SourceFile, Span};

use crate::goal::Goal;

/// A plan that has been parsed, but not yet held against a model.
#[derive(Debug)]
pub struct PlanFile {
    /// Its text.
    pub source: Arc<SourceFile>,
    /// The files that it names.
    pub uses: Uses,
    pub(crate) tests: Vec<Test>,
}

impl PlanFile {
    /// Parses a plan. After a syntax error it goes on at the next `TEST`, so every test's first one is reported.
    pub fn parse(source: &Arc<SourceFile>) -> Result<Self, Vec<Diagnostic>> {
        crate::grammar::plan(source)
    }

    /// Its file's name, without the extension.
    pub fn name(&self) -> String {
        self.source.path().file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The scripts that its tests name with `KEEP`, as written.
    pub fn kept_scripts(&self) -> impl Iterator<Item = &(String, Span)> {
        self.tests.iter().filter_map(|test| test.settings.keep.as_ref())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Test {
    pub name: String,
    pub span: Span,
    pub settings: Settings,
    pub lines: Vec<SpecLine>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub cover: Option<(Cover, Span)>,
    pub groups: Vec<(usize, Vec<Selector>)>,
    pub keep: Option<(String, Span)>,
    pub profiles: Vec<Profile>,
    pub invalid: Option<Span>,
    pub on: Option<Label>,
    pub at: Option<Phrase>,
    pub every_class: Option<Span>,
    pub every_instance: Option<Span>,
    pub others_absent: bool,
    pub restores_once: bool,
    pub depth: Option<usize>,
    pub requirements: Vec<String>,
    pub goals: Vec<(Goal, Span)>,
    /// In a test with goals, the lines from which the search takes its triggers.
    pub offered: Vec<SpecLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cover {
    All,
    Strength(usize),
    Sample { count: usize, seed: u64 },
}

/// Which numbers of each integer range are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Profile {
    Left,
    Right,
    Middle,
    Edges,
}

impl Profile {
    pub(crate) const ALL: [(&str, Self); 4] =
        [("LEFT", Self::Left), ("RIGHT", Self::Right), ("MIDDLE", Self::Middle), ("EDGES", Self::Edges)];
}

#[derive(Clone, Debug)]
pub(crate) struct SpecLine {
    pub line: Line,
    /// For `EVERY ATTRIBUTE`, the attributes excepted.
    pub every_attribute: Option<Vec<Label>>,
    pub conditions: Vec<(Condition, Span)>,
    pub includes: Vec<(Condition, Span)>,
    /// For a line that Specline adds to a test, its values, in place of clauses.
    pub values: Option<Vec<Value>>,
}

impl SpecLine {
    /// A line with nothing that only a plan can say.
    pub(crate) fn plain(line: Line) -> Self {
        Self { line, every_attribute: None, conditions: vec![], includes: vec![], values: None }
    }
}

impl AsMut<Line> for SpecLine {
    fn as_mut(&mut self) -> &mut Line {
        &mut self.line
    }
}
