//! Finds the uses of constants, and the text that takes the place of each.
//!
//! A constant means its value as a whole. So its text is bracketed or repeated wherever the text around it would
//! otherwise take only a part: with `LET two = /a=1 | /a=2`, `two/b=1` becomes `/a=1/b=1 | /a=2/b=1`.

use specline_source::parse::diagnose;
use specline_source::{Diagnostic, Input, MAX_FILE_BYTES, MAX_NESTING, Outcome, Replacement, Span, TokenKind, Topic};

use super::Constants;
use super::extent::{alternatives_before, is_operator, starts_names, starts_step, steps};
use super::value::ConstantValue;
use crate::set::after_alternatives;

/// Whether a constant of this token's name would be meant here. It is not after a dot, or as the name of a test.
pub(super) fn is_use(input: Input<'_>) -> bool {
    let previous = input.back();
    let is_qualified = previous.is(":") && previous.back().kind() == TokenKind::Text;
    let names_test = previous.is("TEST") && !previous.back().is("AFTER");
    input.is_lower() && !previous.is(".") && !is_qualified && !names_test
}

/// Counts `bytes` more of written-out text, and fails at `span` if the total is too much.
pub(super) fn count_written(written: &mut usize, bytes: usize, span: &Span) -> Outcome<()> {
    *written = written.saturating_add(bytes);
    if *written as u64 <= MAX_FILE_BYTES {
        return Ok(());
    }
    let message = format!("with this written out, the text is longer than the limit of {} MiB", MAX_FILE_BYTES >> 20);
    Err(Diagnostic::error(Topic::Limit, span, message))
}

pub(super) struct Writer<'w> {
    pub constants: &'w Constants,
    /// How many bytes have been written so far.
    pub written: &'w mut usize,
}

impl<'w> Writer<'w> {
    /// The replacements for the uses in `input`, in order. The spans in `skipped` are in order too.
    pub(super) fn replacements(&mut self, mut input: Input<'_>, skipped: &[&Span]) -> Outcome<Vec<Replacement>> {
        let mut all = vec![];
        let is_skipped = |at: Input<'_>| {
            let place = at.span();
            let later = skipped.partition_point(|span| span.range().end <= place.range().start);
            skipped.get(later).is_some_and(|span| span.contains(&place))
        };
        while !input.is_empty() {
            input = match self.value_at(input).filter(|_| !is_skipped(input)) {
                Some(value) => self.replace(input, value, &mut all)?,
                None => input.skip(1),
            };
        }
        Ok(all)
    }

    fn value_at(&self, input: Input<'_>) -> Option<&'w ConstantValue> {
        self.constants.value(input.text()).filter(|_| is_use(input))
    }

    /// Whether the names of objects begin here, with a constant or without.
    fn starts_names(&self, input: Input<'_>) -> bool {
        starts_names(input) || self.value_at(after_alternatives(input)).is_some_and(|value| value.is_names)
    }

    /// Adds the replacement for the use at `at`, and returns the position after what it replaces.
    fn replace<'a>(&mut self, at: Input<'a>, value: &ConstantValue, all: &mut Vec<Replacement>) -> Outcome<Input<'a>> {
        let refuse = |message: String| {
            let (definition, note) = &value.notes[0];
            Diagnostic::error(Topic::Meaning, &at.span(), message).related(definition, note)
        };
        let name = at.text();
        if is_declared_here(at) {
            let error = refuse(format!("`{name}` is a constant, so nothing else can have that name"));
            return Err(error.with_topic(Topic::Ambiguous).hint("rename one of the two"));
        }
        let mut end = at.skip(1);
        let is_continued = value.is_names && starts_step(end);
        if is_continued && value.has_every() {
            let error = refuse(format!("`{name}` holds `EVERY`, so it cannot begin a longer name"));
            return Err(error.hint("write `EVERY class UNDER name`"));
        }
        let mut notes = value.notes.clone();
        let mut suffix = String::new();
        if is_continued && (value.is_compound() || value.terms[0] == "/") {
            end = steps(end, &|at| self.starts_names(at)).map_err(diagnose)?.0;
            let tokens = at.skip(1).phrase_to(end);
            let inner = self.replacements(tokens.input(), &[])?;
            suffix = tokens.span().text_with(&inner);
            notes.extend(inner.into_iter().flat_map(|replacement| replacement.notes));
        }
        let prefix = alternatives_before(at);
        let before = (0..prefix.matches(':').count()).fold(at.back(), |at, _| at.back().back());
        // In a name, an operator beside a step's value may belong to the set of names around it.
        let is_joined_after = is_operator(end) && (value.is_names || !self.starts_names(end.skip(1)));
        if value.is_compound() && (before.is("..") || end.is("..") || end.is("STEP")) {
            return Err(refuse(format!("`{name}` is a set, and a range needs one value here")));
        }
        let has_except = !value.except.is_empty();
        if has_except && (is_operator(before) || is_joined_after && end.is("|")) && !before.is("UNDER") {
            let error = refuse(format!("`{name}` has an `EXCEPT`, so it cannot be a part of another set"));
            return Err(error.hint("join the sets first, and write one `EXCEPT` after them"));
        }
        count_written(self.written, value.length(&prefix, &suffix), &at.span())?;
        let mut text = value.text(&prefix, &suffix);
        if let Some(condition) = value.condition() {
            if is_in_filter(at) {
                text = format!("({condition})");
            } else if end.is("AND") || end.is("OR") {
                text = format!("FILTER ({condition})");
            }
        } else if before.is("UNDER") && value.is_compound()
            || before.is("IN") && !text.starts_with('(') && !is_continued
        {
            text = format!("({text})");
        } else if has_except && is_joined_after && end.is("EXCEPT") {
            // To take away one set and then another is to take away their union.
            text.push_str(" |");
            end = end.skip(1);
        }
        if before.is("-") {
            // Two minus signs together would begin a comment.
            text.insert(0, ' ');
        }
        all.push(Replacement { old: at.span_to(end).range(), text, notes });
        Ok(end)
    }
}

/// Whether this word names a line, a rule, an object or a variable, or is the attribute of a step.
fn is_declared_here(at: Input<'_>) -> bool {
    let previous = at.back();
    let declares = matches!(previous.text(), "RULE" | "INVARIANT" | "VARIABLE" | "DEFINE")
        || previous.is("OBJECT") && !matches!(previous.back().text(), "EXPECT" | "NO");
    declares || at.skip(1).is(":") || previous.is("/") && at.skip(1).is("=")
}

/// Whether this word is an operand in a filter, and not a whole filter.
fn is_in_filter(at: Input<'_>) -> bool {
    let mut earlier = std::iter::successors(Some(at.back()), |at| Some(at.back())).take(MAX_NESTING);
    earlier.find(|at| !at.is("(")).is_some_and(|at| matches!(at.text(), "FILTER" | "AND" | "OR" | "NOT"))
}
