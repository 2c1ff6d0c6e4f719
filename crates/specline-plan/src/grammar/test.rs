//! Reads one test's settings and spec-lines, and keeps a record of what syntax errors have cost it.

use nom::Parser;
use specline_case::block::{self, BlockError, LineReader, starts_part};
use specline_case::notation::{duration, explain, suggest_upper_case};
use specline_case::script::test_name;
use specline_source::parse::{Mistake, Parsed, fatal, flag, spanned};
use specline_source::{Diagnostic, Input, Topic};

use super::recovery::{BrokenText, StatementKind, next_test, starts_statement};
use super::setting::{setting, starts_setting};
use super::spec_line::spec_line;
use crate::PlanFile;
use crate::syntax::{SpecLine, WrittenTest};

/// How many syntax errors of one plan are reported. A file with more is probably not a plan.
const MOST_ERRORS: usize = 1000;

/// The text that a syntax error makes suspect. It begins at the last place where a spec-line or setting surely began.
///
/// It may hold several spec-lines. For example, `set level 5` parses as the lines `set` and `level`, and then an error.
#[derive(Clone, Copy)]
struct Statement<'a> {
    start: Input<'a>,
    /// The position up to which it has been read.
    end: u32,
    /// The index that its first spec-line has in the test.
    first_line: usize,
}

/// Reads one test, or the text before the first `TEST`.
pub(super) struct TestReader<'r, 'a> {
    file: &'r mut PlanFile,
    test: WrittenTest,
    /// The keywords of the settings that the test itself has made.
    stated: Vec<&'a str>,
    statement: Option<Statement<'a>>,
    /// The indices of the lines that parsed, but belong to a statement with an error. They are in ascending order.
    suspect_lines: Vec<usize>,
    /// The labels in the text that was skipped.
    broken_labels: Vec<&'a str>,
    has_broken_spec_line: bool,
    has_error: bool,
    /// Whether an error may have upset the pairing of braces. Further errors in blocks would then be its echoes.
    are_braces_upset: bool,
}

impl<'r, 'a> TestReader<'r, 'a> {
    /// A reader that adds to `test`, and puts its errors and its `USE` and `FIX` lines into `file`.
    pub(super) fn new(file: &'r mut PlanFile, test: WrittenTest) -> Self {
        Self {
            file,
            test,
            stated: vec![],
            statement: None,
            suspect_lines: vec![],
            broken_labels: vec![],
            has_broken_spec_line: false,
            has_error: false,
            are_braces_upset: false,
        }
    }

    /// Whether the test has a spec-line so far, even a broken one.
    pub(super) fn has_spec_line(&self) -> bool {
        self.has_broken_spec_line || self.test.lines.len() > self.suspect_lines.len()
    }

    pub(super) fn has_goal(&self) -> bool {
        !self.test.settings.goals.is_empty()
    }

    /// Reads from one `TEST` up to the next.
    pub(super) fn read_test(&mut self, input: Input<'a>) -> Input<'a> {
        let body = match spanned(test_name).parse(input.skip(1)) {
            Ok((rest, (name, span))) => {
                self.test.name = name;
                self.test.span = span;
                flag(rest, ":").0
            }
            Err(failure) => {
                self.test.name = format!("unnamed at {}", input.span());
                self.test.span = input.span();
                self.skip_broken_text(input, failure, false)
            }
        };
        let rest = self.read_body(body);
        if !self.has_error && !self.has_spec_line() && !self.has_goal() {
            let message = format!("the test `{}` has no spec-line", self.test.name);
            self.add_error(Diagnostic::error(Topic::Meaning, &self.test.span, message));
        }
        rest
    }

    /// Reads settings and spec-lines up to the next `TEST`.
    pub(super) fn read_body(&mut self, mut input: Input<'a>) -> Input<'a> {
        loop {
            input = match input.text() {
                "" | "TEST" => return input,
                ";" | "," => input.skip(1),
                "USE" | "FIX" => {
                    let parsed = self.file.uses.read(input);
                    self.after_setting(input, parsed)
                }
                _ if starts_setting(input) => {
                    let parsed = self.read_setting(input);
                    self.after_setting(input, parsed)
                }
                _ if starts_part(input) => self.read_part(input),
                "}" | "AND" if self.are_braces_upset => input.skip(1),
                "WITHIN" if self.are_braces_upset => duration(input.skip(1)).map_or(input.skip(1), |(rest, _)| rest),
                _ => {
                    let failure = nom::Err::Error(Mistake::Expected(input, "a spec-line, a setting or `TEST`"));
                    self.skip_broken_text(input, failure, false)
                }
            };
        }
    }

    /// The test, without the lines that are suspect or that refer to a broken one.
    pub(super) fn finish(mut self) -> WrittenTest {
        let mut missing_labels: Vec<String> = self.broken_labels.iter().map(|&label| label.to_owned()).collect();
        for (index, line) in std::mem::take(&mut self.test.lines).into_iter().enumerate() {
            if self.suspect_lines.binary_search(&index).is_ok() {
                continue;
            }
            if line.mentions_any(&missing_labels) {
                missing_labels.extend(line.label().map(str::to_owned));
                self.test.gaps.unchecked_lines.push(line);
            } else {
                self.test.lines.push(line);
            }
        }
        let settings = &mut self.test.settings;
        if self.test.gaps.has_broken_line {
            // The selectors of `COVER n-WISE (...)` may be about the broken line.
            settings.groups.clear();
        }
        if self.test.lines.is_empty() && settings.goals.is_empty() && self.has_broken_spec_line {
            // `EVERY` would find nothing to range over.
            settings.every_class = None;
            settings.every_instance = None;
        }
        self.test
    }

    /// Reads a setting. One that stands after a spec-line is an error, but still takes effect.
    fn read_setting(&mut self, input: Input<'a>) -> Parsed<'a, ()> {
        if self.test.gaps.has_broken_setting {
            // What now looks like a second `ON` or `AT` may be the rest of the broken text.
            self.stated.retain(|keyword| !matches!(*keyword, "ON" | "AT"));
        }
        let parsed = setting(input, &mut self.test.settings, &mut self.stated);
        if !self.has_spec_line() {
            return parsed;
        }
        let message = format!("`{}` is a setting, and must stand before the test's first spec-line", input.text());
        let mut error = Diagnostic::error(Topic::Syntax, &input.span(), message);
        // `test two` parses as two spec-lines with no verb.
        let mut names = self.test.lines.iter().rev().take(2).filter(|line| line.line.verb.is_none());
        if let Some(line) = names.find(|line| line.line.name.name.text().eq_ignore_ascii_case("TEST")) {
            error = suggest_upper_case(error, &line.line.name.name);
        }
        if parsed.is_err() {
            return Err(fatal(error));
        }
        self.add_error(error);
        parsed
    }

    /// The position at which to go on after a setting, `USE` or `FIX` that began at `start`.
    fn after_setting(&mut self, start: Input<'a>, parsed: Parsed<'a, ()>) -> Input<'a> {
        match parsed {
            Ok((rest, ())) => {
                self.extend_statement(start, rest);
                rest
            }
            Err(failure) => self.skip_broken_text(start, failure, false),
        }
    }

    fn read_part(&mut self, input: Input<'a>) -> Input<'a> {
        match block::part_with(input, self) {
            Ok((rest, ())) => rest,
            // A block is never closed, or exceeds a limit. Nothing more can be learnt from this test.
            Err(failure) => {
                let problem = explain(failure);
                if !self.are_braces_upset || problem.topic == Topic::Limit {
                    self.add_error(problem);
                }
                self.has_broken_spec_line = true;
                self.test.gaps.has_broken_line = true;
                next_test(input)
            }
        }
    }

    /// The statement to which the text at `input` belongs.
    fn statement_at(&self, input: Input<'a>) -> Statement<'a> {
        match self.statement {
            Some(statement) if statement.end == input.position() && !starts_statement(input) => statement,
            _ => Statement { start: input, end: input.position(), first_line: self.test.lines.len() },
        }
    }

    fn extend_statement(&mut self, start: Input<'a>, rest: Input<'a>) {
        self.statement = Some(Statement { end: rest.position(), ..self.statement_at(start) });
    }

    /// Reports a failure to read the text at `input`, and returns the position at which to go on.
    fn skip_broken_text(&mut self, input: Input<'a>, failure: nom::Err<Mistake<'a>>, is_in_block: bool) -> Input<'a> {
        let statement = self.statement_at(input);
        self.statement = None;
        self.suspect_lines.extend(statement.first_line..self.test.lines.len());
        let kind = StatementKind::of(statement.start);
        match kind {
            StatementKind::Use => self.file.has_broken_use = true,
            StatementKind::Setting => self.test.gaps.has_broken_setting = true,
            StatementKind::SpecLine => self.has_broken_spec_line = true,
            StatementKind::Other => {}
        }
        let takes_settings = !self.has_spec_line() && !is_in_block;
        let skipped = BrokenText { start: statement.start, kind, is_in_block, takes_settings }.skip(failure);
        self.test.gaps.has_broken_line |= self.has_broken_spec_line;
        self.broken_labels.extend(skipped.labels);
        self.are_braces_upset |= skipped.has_unpaired_brace || is_in_block && input.is("WITHIN");
        // If the error is further down than a line's name, then that name at least can be trusted.
        let error_line = skipped.problem.span.line();
        for line in &self.test.lines[statement.first_line..] {
            if line.line.verb.is_some() && line.line.name.name.line() < error_line {
                self.test.gaps.unchecked_lines.push(line.clone());
            }
        }
        self.add_error(skipped.problem);
        if self.file.errors.len() > MOST_ERRORS { input.at_end() } else { skipped.rest }
    }

    fn add_error(&mut self, problem: Diagnostic) {
        self.has_error = true;
        let errors = &mut self.file.errors;
        if errors.len() < MOST_ERRORS {
            errors.push(problem);
        } else if errors.len() == MOST_ERRORS {
            let message = format!("more syntax errors than the limit of {MOST_ERRORS}; the rest are not reported");
            errors.push(Diagnostic::error(Topic::Limit, &problem.span, message));
        }
    }
}

impl<'a> LineReader<'a> for TestReader<'_, 'a> {
    type Line = SpecLine;

    fn lines(&mut self) -> &mut [SpecLine] {
        &mut self.test.lines
    }

    fn read_line(&mut self, input: Input<'a>) -> Parsed<'a, ()> {
        let (rest, line) = spec_line(input, &mut self.test.settings)?;
        self.extend_statement(input, rest);
        self.test.lines.push(line);
        Ok((rest, ()))
    }

    fn recover(&mut self, start: Input<'a>, failure: nom::Err<Mistake<'a>>, is_in_block: bool) -> Parsed<'a, ()> {
        Ok((self.skip_broken_text(start, failure, is_in_block), ()))
    }

    fn report(&mut self, error: BlockError) -> Result<(), nom::Err<Mistake<'a>>> {
        if !self.are_braces_upset {
            self.add_error(error.problem);
        }
        self.are_braces_upset |= error.upsets_braces;
        Ok(())
    }
}
