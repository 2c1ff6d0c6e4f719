//! Divides a file into declarations and clauses, and parses each one separately.
//!
//! The keywords decide where a part ends before it is parsed. So a half-typed part cannot swallow the next one, and a
//! syntax error costs only the part that it is in.

use std::sync::Arc;

use itertools::Itertools;
use specline_case::notation::explain;
use specline_case::notation::expression::{Condition, rule_condition};
use specline_source::parse::{Mistake, Production, flag, list, spanned, token, word};
use specline_source::{Diagnostic, Dialect, Input, Phrase, SourceFile, Span, TokenKind, Topic};

use super::boundaries::{
    bracket_change, nearest_declaration, split_at, split_at_effects, split_before, starts_assignment_line,
    starts_declaration, starts_effect_line, starts_misspelt_declaration, up_to,
};
use super::{
    DECLARATIONS, EXPECTED_CAUSE, EXPECTED_EFFECT, OTHER_KEYWORDS, cause, effect, heading, object, starting_value,
    variable,
};
use crate::syntax::{Effect, File, Rule};

const EXPECTED_DECLARATION: &str = "`RULE`, `INVARIANT`, `OBJECT`, `VARIABLE`, `INITIALLY` or `DEFINE`";

/// Parses several files as one. Returns what was understood, and the syntax errors.
pub(crate) fn parse_files(sources: &[Arc<SourceFile>]) -> (File, Vec<Diagnostic>) {
    let mut file = File::default();
    let mut problems = vec![];
    for source in sources {
        let tokens = Phrase::lex(source, Dialect::Plan);
        if tokens.input().is_empty() {
            problems.push(Diagnostic::error(Topic::Meaning, &tokens.input().span(), "this file holds no rule"));
        }
        for text in split_before(tokens.input(), starts_declaration) {
            // A word such as `role` may be a name or a misspelt `RULE`. It is a name if the text is valid that way.
            let mut pieces = split_before(text, starts_misspelt_declaration);
            if pieces.len() > 1 && parse_declaration(text, &mut File::default()).is_empty() {
                pieces = vec![text];
            }
            for piece in pieces {
                problems.extend(parse_declaration(piece, &mut file));
            }
        }
    }
    (file, problems)
}

/// Adds what is understood of one declaration to `file`, and returns its syntax errors.
fn parse_declaration(text: Input<'_>, file: &mut File) -> Vec<Diagnostic> {
    let mut parser = DeclarationParser { text, file, problems: vec![], failures: 0 };
    parser.declaration();
    parser.problems
}

struct DeclarationParser<'a, 'f> {
    /// The whole declaration, from its keyword.
    text: Input<'a>,
    file: &'f mut File,
    /// At most one error for each line.
    problems: Vec<Diagnostic>,
    /// How many errors there have been, including those that were dropped because their line already had one.
    failures: usize,
}

impl<'a> DeclarationParser<'a, '_> {
    fn declaration(&mut self) {
        let mut keyword = self.text.text();
        if !DECLARATIONS.contains(&keyword) {
            self.expected(self.text, EXPECTED_DECLARATION);
            let Some(meant) = nearest_declaration(self.text) else { return };
            keyword = meant;
        }
        let mut body = self.text.skip(1);
        if !body.is_empty() && body.at_end().back().is(";") {
            body = up_to(body, body.at_end().back());
        }
        match keyword {
            "RULE" => self.rule(body),
            "INVARIANT" => self.invariant(body),
            "DEFINE" => self.definition(body),
            "INITIALLY" => self.starting_values(body),
            "VARIABLE" => match self.clause(body, variable, EXPECTED_DECLARATION) {
                Some(variable) => self.file.variables.push(variable),
                None => self.note_broken_name(body),
            },
            _ => match self.clause(body, object, EXPECTED_DECLARATION) {
                Some(object) => self.file.objects.push(object),
                None => {
                    self.note_broken_name(body);
                    self.file.broken_object.get_or_insert(self.problems[0].clone());
                }
            },
        }
    }

    /// Remembers a name whose declaration is broken, so that its uses are not reported as undefined.
    fn note_broken_name(&mut self, name: Input<'a>) {
        if name.kind() == TokenKind::Word {
            self.file.broken_names.push((name.text().to_owned(), self.problems[0].clone()));
        }
    }

    fn invariant(&mut self, body: Input<'a>) {
        let Some((rest, heading)) = self.attempt(body, heading) else { return };
        if let Some(condition) = self.condition(rest, EXPECTED_DECLARATION)
            && self.problems.is_empty()
        {
            self.file.invariants.push((heading, condition));
        }
    }

    fn definition(&mut self, body: Input<'a>) {
        if let Some((rest, (name, ()))) = self.attempt(body, (word, token("AS")))
            && let Some(condition) = self.condition(rest, EXPECTED_DECLARATION)
            && self.problems.is_empty()
        {
            self.file.definitions.push((name, condition));
        } else {
            self.note_broken_name(body);
        }
    }

    fn starting_values(&mut self, mut rest: Input<'a>) {
        loop {
            // An assignment at the start of a line begins a new list. The comma before it belongs to neither list.
            let (line, next) = split_at(rest, |at| at.position() > rest.position() && starts_assignment_line(at));
            let has_comma = !next.is_empty() && next.back().is(",");
            let line = if has_comma { up_to(line, next.back()) } else { line };
            let failures = self.failures;
            let starts = self.clause(line, list(",", starting_value), EXPECTED_DECLARATION);
            self.file.starts.extend(starts.unwrap_or_default());
            if next.is_empty() {
                return;
            }
            if !has_comma && self.failures == failures {
                self.expected(line.at_end(), "`,`");
            }
            rest = next;
        }
    }

    fn rule(&mut self, body: Input<'a>) {
        let (heading_text, rest) = split_at(body, |at| matches!(at.text(), "ON" | "AFTER" | "WHEN" | "THEN"));
        let (cause_text, rest) = split_at(rest, |at| matches!(at.text(), "WHEN" | "THEN"));
        let (when_text, then_text) = split_at_effects(rest);

        // A clause that is missing right after an error was probably skipped with that error, so it is not reported.
        let mut failures = self.failures;
        let heading = self.clause(heading_text, heading, EXPECTED_CAUSE);
        // After an error on the same line, `ON` may be the one that names a trigger's class.
        let is_cause_skipped = self.failures > failures && (cause_text.is_empty() || !cause_text.starts_line());
        let mut parsed_cause = None;
        if !is_cause_skipped {
            failures = self.failures;
            parsed_cause = self.clause(cause_text, cause, "`WHEN` or `THEN`");
        }
        let mut when = None;
        if !when_text.is_empty() {
            failures = self.failures;
            when = self.condition(when_text.skip(1), "`THEN`");
        }
        let mut effects = vec![];
        if !then_text.is_empty() {
            effects = self.effects(then_text.skip(1));
        } else if self.failures == failures {
            self.expected(then_text, if when_text.is_empty() { "`WHEN` or `THEN`" } else { "`THEN`" });
        }
        let error = self.problems.first().cloned();
        self.file.rules.push(Rule { heading, cause: parsed_cause, when, effects, error });
    }

    /// Parses a condition. After an error, the later lines that begin with `AND` or `OR` are still checked.
    fn condition(&mut self, text: Input<'a>, expected_next: &'static str) -> Option<Condition> {
        let failures = self.failures;
        let condition = self.clause(text, rule_condition, expected_next);
        if self.failures == failures {
            return condition;
        }
        let error_line = self.last_error_line();
        let mut depth = 0;
        let starts_operand = |at: Input<'_>| {
            depth += bracket_change(at) + i32::from(at.is("IF")) - i32::from(at.is("THEN"));
            depth == 0 && at.starts_line() && matches!(at.text(), "AND" | "OR")
        };
        for operand in split_before(text, starts_operand).into_iter().skip(1) {
            if operand.span().line() > error_line {
                self.clause(operand.skip(1), rule_condition, expected_next);
            }
        }
        condition
    }

    fn effects(&mut self, text: Input<'a>) -> Vec<(Effect, Span)> {
        // These keywords belong to another rule, whose first line is missing or broken.
        let starts_clause = |at: Input<'_>| at.starts_line() && matches!(at.text(), "ON" | "AFTER" | "WHEN" | "THEN");
        let (text, stray) = split_at(text, starts_clause);
        let mut effects = vec![];
        let mut failures = self.failures;
        if text.is_empty() {
            self.expected(text, EXPECTED_EFFECT);
        }
        for mut rest in split_before(text, starts_effect_line) {
            failures = self.failures;
            while !rest.is_empty() {
                rest = self.next_effect(rest, &mut effects);
            }
        }
        if !stray.is_empty() && self.failures == failures {
            self.expected(stray, EXPECTED_EFFECT);
        }
        effects
    }

    /// Parses one effect into `effects`, and returns where the next one begins.
    fn next_effect(&mut self, text: Input<'a>, effects: &mut Vec<(Effect, Span)>) -> Input<'a> {
        if let Some((end, parsed)) = self.attempt(text, spanned(effect)) {
            let next = flag(flag(end, ",").0, "AND").0;
            // An effect that runs into an error on its own line, as in `EMIT my event`, may be incomplete.
            let is_separated = next.position() > end.position() || next.is_empty() || next.starts_line();
            if is_separated || effect(next).is_ok() {
                effects.push(parsed);
            }
            return next;
        }
        let error_line = self.last_error_line();
        let mut depth = 0;
        let can_resume = |at: Input<'_>| {
            let is_outside_brackets = depth <= 0;
            depth += bracket_change(at);
            let looks_like_effect = at.back().is(",") || at.skip(1).is("=");
            is_outside_brackets && at.starts_line() && looks_like_effect && at.span().line() > error_line
        };
        split_at(text.skip(1), can_resume).1
    }

    /// Parses all of `text`. If tokens are left over, `expected_next` says what should have followed.
    ///
    /// The result is kept if those tokens begin a new line, because the lines before them were understood.
    fn clause<T>(
        &mut self,
        text: Input<'a>,
        production: impl Production<'a, T>,
        expected_next: &'static str,
    ) -> Option<T> {
        let (rest, parsed) = self.attempt(text, production)?;
        if rest.is_empty() {
            return Some(parsed);
        }
        self.expected(rest, expected_next);
        rest.starts_line().then_some(parsed)
    }

    /// Parses the start of `text`, or reports why it cannot.
    fn attempt<T>(&mut self, text: Input<'a>, mut production: impl Production<'a, T>) -> Option<(Input<'a>, T)> {
        match production.parse_complete(text) {
            Ok(parsed) => Some(parsed),
            Err(failure) => {
                self.report(text, explain(failure));
                None
            }
        }
    }

    fn expected(&mut self, at: Input<'a>, what: &'static str) {
        self.report(at, explain(nom::Err::Error(Mistake::Expected(at, what))));
    }

    /// Records an error that was found in `text`, on the line that has to be corrected.
    fn report(&mut self, text: Input<'a>, problem: Diagnostic) {
        self.failures += 1;
        let (_, at) = split_at(text, |at| at.span().range().start >= problem.span.range().start);
        let previous = at.back();
        let is_after_line = at.starts_line() && (at.is_empty() || matches!(at.text(), "AND" | "OR"));
        let problem = if let Some((expectation, _)) = problem.message.split_once(", found ")
            && is_after_line
            && at.position() > self.text.position()
        {
            // The line ended too early. The token that was found belongs to the next line, which may be correct.
            let message = format!("{expectation} after `{}`", previous.text().lines().next().unwrap_or_default());
            Diagnostic::error(problem.topic, &previous.span(), message)
        } else {
            with_keyword_fixes(problem, at)
        };
        if problem.span.line() > self.last_error_line() {
            self.problems.push(problem);
        }
    }

    fn last_error_line(&self) -> usize {
        self.problems.last().map_or(0, |problem| problem.span.line())
    }
}

/// Offers the keyword that was probably meant at the error, or earlier on its line.
fn with_keyword_fixes(mut problem: Diagnostic, at: Input<'_>) -> Diagnostic {
    let written = at.text();
    let mut keywords = DECLARATIONS.iter().chain(&OTHER_KEYWORDS);
    let miscased = keywords.find(|keyword| keyword.eq_ignore_ascii_case(written) && **keyword != written);
    if let Some(keyword) = miscased {
        let hint = format!("keywords are upper case: write `{keyword}`, not `{written}`");
        if !problem.hints.contains(&hint) {
            problem = problem.hint(hint);
        }
    } else if at.is_upper() && problem.hints.is_empty() {
        let keywords = DECLARATIONS.into_iter().chain(OTHER_KEYWORDS).chain(["THEN", "REQUIREMENT"]);
        if !keywords.clone().contains(&written) {
            problem = problem.suggest(written, keywords);
        }
    }
    // Each hint that names a word of this line in upper case gets its edit.
    let line = std::iter::successors(Some(at), |at| (!at.starts_line() && at.position() > 0).then(|| at.back()));
    for word in line.filter(|word| word.kind() == TokenKind::Word) {
        let keyword = word.text().to_ascii_uppercase();
        let advice = format!("`{keyword}`, not `{}`", word.text());
        let is_advised = problem.hints.iter().any(|hint| hint.ends_with(&advice));
        if is_advised && problem.fixes.iter().all(|fix| fix.replacement != keyword) {
            problem = problem.fix(&word.span(), keyword);
        }
    }
    problem
}
