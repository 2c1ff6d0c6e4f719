//! `EVERY class [UNDER name]`, which stands for the names of objects in the inventory.

use std::sync::Arc;

use itertools::Itertools;
use nom::Parser;
use rustc_hash::FxHashMap;
use specline_element::Inventory;
use specline_gdmo::{Class, Label, Model, ObjectName};
use specline_source::parse::{after, diagnose, phrase, whole};
use specline_source::{
    Diagnostic, Dialect, Input, Outcome, Phrase, Replacement, SourceFile, Span, TokenKind, Topic, listing,
};

use super::extent::{alternatives_before, term};
use super::writer::count_written;
use crate::notation::{name, starts_type_clause};
use crate::{LineScope, ValueSet, Verb};

/// One `EVERY class [UNDER name]`.
pub struct ObjectSet {
    /// All its text.
    pub span: Span,
    class: Label,
    superiors: Option<Phrase>,
    /// The alternatives that stand before it, and so must stand before each name.
    prefix: String,
}

/// A text whose constants have been written out, with the sets of objects in it.
pub struct ObjectSets {
    source: Arc<SourceFile>,
    /// In the order of the text.
    pub all: Vec<ObjectSet>,
}

impl ObjectSets {
    /// Finds the sets in a text.
    pub fn find(source: &Arc<SourceFile>) -> Outcome<Self> {
        let tokens = Phrase::lex(source, Dialect::Plan);
        let mut all = vec![];
        let mut input = tokens.input();
        while !input.is_empty() {
            let mut rest = input.skip(1);
            if starts_set(input) {
                let (end, (class, superiors)) = (name, after("UNDER", phrase(term))).parse(rest).map_err(diagnose)?;
                all.push(ObjectSet { span: input.span_to(end), class, superiors, prefix: alternatives_before(input) });
                rest = end;
            }
            input = rest;
        }
        let source = if all.is_empty() { Arc::clone(source) } else { Arc::clone(tokens.span().file()) };
        Ok(Self { source, all })
    }

    /// The text with the top object's name in place of each set. That is enough to find its syntax errors.
    pub fn without_objects(&self) -> Arc<SourceFile> {
        let stand_in = |set: &ObjectSet| Replacement { old: set.span.range(), text: "/ ".into(), notes: vec![] };
        self.source.rewritten(self.all.iter().map(stand_in).collect())
    }

    /// The text with the names of its objects in place of each set.
    pub fn write_out(&self, model: &Model, inventory: Option<&Inventory>) -> Result<Arc<SourceFile>, Vec<Diagnostic>> {
        let mut written = 0;
        let mut replacements = vec![];
        let mut problems = vec![];
        for set in &self.all {
            match set.names(model, inventory) {
                Ok(names) => {
                    let mut text = names.join(&format!(" | {}", set.prefix));
                    if self.source.text()[set.span.range().end..].starts_with(char::is_alphanumeric) {
                        text.push(' ');
                    }
                    count_written(&mut written, text.len(), &set.span)?;
                    replacements.push(Replacement { old: set.span.range(), text, notes: vec![] });
                }
                Err(problem) => problems.push(problem),
            }
        }
        if problems.is_empty() { Ok(self.source.rewritten(replacements)) } else { Err(problems) }
    }
}

/// Whether this is `EVERY` and a class. It is not in `SET EVERY ATTRIBUTE`, `ON EVERY CLASS` or `AT EVERY INSTANCE`, even
/// if their last word is misspelt.
fn starts_set(input: Input<'_>) -> bool {
    let class = input.skip(1);
    let previous = input.back();
    let is_label = || class.kind() == TokenKind::Text || class.text().contains(char::is_lowercase);
    input.is("EVERY")
        && is_label()
        && !starts_type_clause(previous)
        && !class.text().eq_ignore_ascii_case("INSTANCE")
        && !previous.is("ON")
        && !Verb::ALL.into_iter().any(|verb| previous.is(verb.keyword()))
}

impl ObjectSet {
    /// The names of its objects, in the inventory's order.
    fn names(&self, model: &Model, inventory: Option<&Inventory>) -> Outcome<Vec<String>> {
        let class = model.find::<Class>(&self.class)?;
        let inventory = inventory.ok_or_else(|| {
            Diagnostic::error(Topic::Missing, &self.span, "this ranges over an inventory, and the plan uses none")
                .hint("save one with `discover`, and name it: `USE \"../gdmo\", \"rack.inventory\"`")
        })?;
        let ty = model.object_instance();
        let scope = LineScope { model, earlier: &[] };
        let superiors = self.superiors.as_ref().map(|names| read_names(scope, names)).transpose()?;
        let mut judged = FxHashMap::default();
        let mut is_in_place = |name: &ObjectName| {
            let Some(superiors) = &superiors else { return true };
            std::iter::successors(name.superior(), ObjectName::superior).any(|above| {
                let is_named = |above: &ObjectName| {
                    model.name_as_value(ty, above).is_some_and(|value| superiors.contains(model, ty, &value))
                };
                *judged.entry(above).or_insert_with_key(is_named)
            })
        };
        let is_of_class = |oid| model.registered_as::<Class>(oid).iter().any(|&own| model.is_a(own, class));
        let objects = inventory.objects.iter().filter(|object| is_of_class(&object.class) && is_in_place(&object.name));
        let names: Vec<_> = objects.map(|object| self.spelling(model, &object.name)).try_collect()?;
        if !names.is_empty() {
            return Ok(names);
        }
        let place = self.superiors.as_ref().map_or(String::new(), |_| " under that name".into());
        let message = format!("the inventory has no `{}`{place}", model[class].head.name());
        let error = Diagnostic::error(Topic::Meaning, &self.span, message);
        let present = inventory.objects.iter().filter(|object| is_in_place(&object.name)).map(|object| &object.class);
        let present = present.unique().map(|oid| model.label_of::<Class>(oid)).collect_vec();
        Err(if present.is_empty() { error } else { error.hint(format!("it has {}", listing(present, "and"))) })
    }

    /// A name as a plan writes it. A step that the model cannot explain has no such notation.
    fn spelling(&self, model: &Model, name: &ObjectName) -> Outcome<String> {
        let text = model.name_to_string(name);
        let reads_back = || {
            let tokens = Phrase::lex(&SourceFile::new("", text.as_str()), Dialect::Plan);
            whole(&tokens, |input| model.read_name(input)).is_ok()
        };
        if text.contains("'H") && !reads_back() {
            let message = format!("the model cannot explain the name of the inventory's object {text}");
            return Err(Diagnostic::error(Topic::Value, &self.span, message));
        }
        Ok(text)
    }
}

/// Reads what follows `UNDER`. Brackets around it all may hold an `EXCEPT`, which those of a set may not.
fn read_names(scope: LineScope<'_>, names: &Phrase) -> Outcome<ValueSet> {
    let start = names.input();
    let inside = if start.is("(") { start.skip(1).phrase_to(start.at_end().back()) } else { names.clone() };
    ValueSet::read(scope, scope.model.object_instance(), &inside)
}
