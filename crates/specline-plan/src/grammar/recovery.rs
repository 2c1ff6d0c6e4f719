//! Finds the place at which the parser goes on after a syntax error.
//!
//! Line breaks and indentation mean nothing in a correct plan. In a broken one they are the best evidence of where the
//! next spec-line begins, because a spec-line need not begin with a keyword.

use specline_case::Verb;
use specline_case::notation::{explain, is_keyword, starts_line};
use specline_source::parse::{Mistake, diagnose, fatal, group};
use specline_source::{Diagnostic, Input, MAX_NESTING, TokenKind, Topic, nearest};

use super::setting::starts_setting;

/// What a piece of broken text was probably meant to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StatementKind {
    /// A `USE` or a `FIX`.
    Use,
    /// A setting on which the meaning of the test's lines depends.
    Setting,
    SpecLine,
    /// Something on which no line depends, such as a `REQUIREMENT` or a test's name.
    Other,
}

impl StatementKind {
    /// Judges by the first word, which may be a misspelt keyword.
    pub(super) fn of(start: Input<'_>) -> Self {
        let word = start.text();
        let resembles = |keywords: &[&str]| {
            start.kind() == TokenKind::Word
                && (keywords.contains(&word) || !nearest(word, keywords.iter().copied()).is_empty())
        };
        if starts_line_with_keyword(start) || start.skip(1).is(":") && starts_line(start) {
            Self::SpecLine
        } else if resembles(&["USE", "FIX"]) {
            Self::Use
        } else if resembles(&["COVER", "VALUES", "ON", "AT", "OTHERS", "DEPTH"]) {
            Self::Setting
        } else if resembles(&["REQUIREMENT", "KEEP", "RESTORE", "ENCODING"]) || !starts_line(start) {
            Self::Other
        } else {
            Self::SpecLine
        }
    }
}

/// Text with a syntax error, whose end is not yet known.
pub(super) struct BrokenText<'a> {
    pub start: Input<'a>,
    pub kind: StatementKind,
    pub is_in_block: bool,
    /// Whether a setting may follow. If not, `ON` and `AT` are parts of the broken spec-line.
    pub takes_settings: bool,
}

/// The result of skipping a [`BrokenText`].
pub(super) struct Skipped<'a> {
    /// The position at which to go on. It is after the start of the broken text.
    pub rest: Input<'a>,
    /// The error, placed within the skipped text.
    pub problem: Diagnostic,
    /// The labels that the skipped text may have given to lines.
    pub labels: Vec<&'a str>,
    pub has_unpaired_brace: bool,
}

impl<'a> BrokenText<'a> {
    /// Skips to the next spec-line, setting or `TEST`, or to the `}` of the enclosing block.
    pub(super) fn skip(&self, failure: nom::Err<Mistake<'a>>) -> Skipped<'a> {
        let wanted = wanted_by(&failure);
        let problem = diagnose(failure);
        let error_offset = problem.span.range().start;
        let earliest = after_verb(self.start).position().max(self.start.position() + 1);
        let mut open_brackets: Vec<Input<'a>> = vec![];
        let mut labels = vec![];
        let mut has_unpaired_brace = false;
        let mut at = self.start;
        while !at.is_empty() {
            if at.position() >= earliest && self.ends_at(at, &open_brackets, error_offset) {
                break;
            }
            if let Some(rest) = after_clause(at) {
                at = rest;
                continue;
            }
            match at.text() {
                "(" | "{" | "[" => open_brackets.push(at),
                closer @ (")" | "}" | "]") => {
                    let mut innermost = open_brackets.iter().rev().take(MAX_NESTING);
                    match innermost.position(|&open| closer_of(open) == closer) {
                        Some(depth) => open_brackets.truncate(open_brackets.len() - depth - 1),
                        None => has_unpaired_brace |= closer == "}",
                    }
                }
                word if open_brackets.is_empty() && at.kind() == TokenKind::Word && at.skip(1).is(":") => {
                    labels.push(word);
                }
                _ => {}
            }
            at = at.skip(1);
        }
        // A `{` that is not inside a clause may have been meant to open a block.
        has_unpaired_brace |= open_brackets.first().is_some_and(|open| open.is("{"));
        let next_offset = at.span().range().start;
        let is_error_too_late = error_offset > next_offset || error_offset == next_offset && at.starts_line();
        let problem = if is_error_too_late && !at.is_empty() {
            unfinished(at, open_brackets.last().copied(), wanted.filter(|_| error_offset == next_offset))
        } else {
            problem
        };
        let problem = with_closing_brackets(explain(fatal(problem)), &open_brackets, at);
        Skipped { rest: at, problem, labels, has_unpaired_brace }
    }

    /// Whether the broken text ends just before `at`. `error_offset` is the byte at which the parser failed.
    fn ends_at(&self, at: Input<'a>, open_brackets: &[Input<'a>], error_offset: usize) -> bool {
        let offset = at.span().range().start;
        let is_outside_brackets = open_brackets.is_empty();
        let is_indented = || at.span().column() > self.start.span().column();
        if at.is("}") {
            let closes_value = at.skip(1).is(")")
                || open_brackets.iter().rev().take(MAX_NESTING).any(|open| open.is("{"))
                    && !(at.starts_line() && at.span().column() < self.start.span().column());
            return self.is_in_block && !closes_value;
        }
        if at.is(";") {
            return offset >= error_offset && (is_outside_brackets || at.skip(1).starts_line());
        }
        let is_class_or_object = at.is("ON") || at.is("AT");
        if starts_with_keyword(at) && (self.takes_settings || !is_class_or_object) {
            // A keyword at the error itself was probably meant as a name, as in `TEST VALUE`.
            return at.starts_line() || is_outside_brackets && offset > error_offset;
        }
        // What remains is a line with no verb. It looks just like the continuation of a long line, but for its
        // indentation.
        let was_understood = is_outside_brackets && offset < error_offset;
        if !at.starts_line() || was_understood || !(starts_line(at) || at.is("{")) {
            return false;
        }
        // Spec-lines are often indented under a setting or a `TEST`.
        let follows_heading = self.kind != StatementKind::SpecLine
            && is_outside_brackets
            && !matches!(at.back().text(), "," | "AND" | "THEN");
        follows_heading || !is_indented()
    }
}

/// Whether a new spec-line or setting surely begins here, so that an error in it casts no doubt on the text before.
pub(super) fn starts_statement(input: Input<'_>) -> bool {
    starts_with_keyword(input)
        || input.is("}")
        || input.back().is(";")
        || input.starts_line() && (starts_line(input) || input.is("{"))
}

/// The position of the next `TEST`, or the end of the text.
pub(super) fn next_test(input: Input<'_>) -> Input<'_> {
    input.onward().find(|&at| starts_test(at)).unwrap_or(input.at_end())
}

/// A spec-line with a verb, or a `TEST`, that begins a line inside brackets between `start` and `end`.
///
/// This happens when one line lacks a `)` and a later line has one too many.
pub(super) fn line_inside_brackets<'a>(start: Input<'a>, end: Input<'a>) -> Option<Input<'a>> {
    let mut depth = 0usize;
    for at in start.onward().take_while(|at| at.position() < end.position()) {
        match at.text() {
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            _ if depth > 0 && at.starts_line() && (starts_line_with_keyword(at) || starts_test(at)) => {
                // A value may hold a type such as `SET OF INTEGER`, but never a verb and then a name.
                let name = if at.is("TEST") { at.skip(1) } else { after_verb(at) };
                if name.kind() == TokenKind::Word && !is_keyword(name) && !name.is("OF") {
                    return Some(at);
                }
            }
            _ => {}
        }
    }
    None
}

/// Whether a keyword shows that a spec-line, a block, a setting or a test begins here.
fn starts_with_keyword(input: Input<'_>) -> bool {
    let opens_block = input.is("{") && starts_line_with_keyword(input.skip(1));
    starts_line_with_keyword(input)
        || starts_test(input)
        || starts_setting(input)
        || matches!(input.text(), "USE" | "FIX")
        || input.is("PARALLEL") && input.skip(1).is("{")
        || opens_block
}

/// The last word of `RESTORE AFTER TEST` begins no test.
fn starts_test(input: Input<'_>) -> bool {
    input.is("TEST") && !input.back().is("AFTER")
}

/// Whether `SETUP`, `TEARDOWN` or a verb stands here, perhaps after a label.
fn starts_line_with_keyword(input: Input<'_>) -> bool {
    let is_expectation = input.is("VALUE") && input.back().is("EXPECT");
    input.is("SETUP") || input.is("TEARDOWN") || is_verb(after_label(input)) && !is_expectation
}

fn is_verb(input: Input<'_>) -> bool {
    Verb::ALL.into_iter().any(|verb| input.is(verb.keyword()))
}

fn after_label(input: Input<'_>) -> Input<'_> {
    if input.kind() == TokenKind::Word && input.skip(1).is(":") { input.skip(2) } else { input }
}

/// The position after a spec-line's `SETUP` or `TEARDOWN`, its label and its verb, as far as it has them.
fn after_verb(input: Input<'_>) -> Input<'_> {
    let has_phase = input.is("SETUP") || input.is("TEARDOWN");
    let rest = after_label(input.skip(u32::from(has_phase)));
    rest.skip(u32::from(is_verb(rest)))
}

/// The position after the `( ... )` that begins here, if its brackets are properly paired.
fn after_clause(input: Input<'_>) -> Option<Input<'_>> {
    if !input.is("(") {
        return None;
    }
    let (rest, ()) = group(input).ok()?;
    line_inside_brackets(input, rest).is_none().then_some(rest)
}

fn closer_of(open: Input<'_>) -> &'static str {
    match open.text() {
        "(" => ")",
        "{" => "}",
        _ => "]",
    }
}

/// Adds the edit that closes a clause which is still open at `end`, if it is clear where the clause should end.
fn with_closing_brackets(problem: Diagnostic, open_brackets: &[Input<'_>], end: Input<'_>) -> Diagnostic {
    let (Some(outermost), Some(&innermost)) = (open_brackets.first(), open_brackets.last()) else { return problem };
    let inside = innermost.skip(1).onward().take_while(|at| at.position() < end.position());
    let mut stops = inside.filter(|at| matches!(at.text(), "(" | ";" | "EXPECT" | "ON" | "AT" | "WHERE" | "INCLUDE"));
    let stop = stops.next().unwrap_or(end);
    let last = stop.back();
    let is_finished = last.kind() != TokenKind::Symbol || matches!(last.text(), ")" | "}");
    let is_wanted = problem.message.starts_with(&format!("expected `{}`", closer_of(innermost)));
    if !outermost.is("(") || stop.is("(") || !is_finished || !is_wanted || !problem.fixes.is_empty() {
        return problem;
    }
    let closers: String = open_brackets.iter().rev().map(|&open| closer_of(open)).collect();
    problem.fix(&last.span().end(), closers)
}

/// What the parser wanted at the place where it failed, if the failure says so.
fn wanted_by(failure: &nom::Err<Mistake<'_>>) -> Option<String> {
    let (nom::Err::Error(mistake) | nom::Err::Failure(mistake)) = failure else { return None };
    match mistake {
        Mistake::Token(_, token) => Some(format!("`{token}`")),
        Mistake::Expected(_, what) => Some((*what).to_owned()),
        Mistake::Worded(_) => None,
    }
}

/// The error for text that breaks off before `next`. The parser noticed that only in later text, which is not at fault.
fn unfinished(next: Input<'_>, open_bracket: Option<Input<'_>>, wanted: Option<String>) -> Diagnostic {
    let last = next.back().span();
    let error =
        |wanted: &str| Diagnostic::error(Topic::Syntax, &last, format!("expected {wanted}, found the end of the line"));
    match (open_bracket, wanted) {
        (Some(open), _) => error(&format!("`{}`", closer_of(open))).related(&open.span(), "inside this bracket"),
        (None, Some(wanted)) => error(&wanted),
        (None, None) => Diagnostic::error(Topic::Syntax, &last, "this line is not finished"),
    }
}
