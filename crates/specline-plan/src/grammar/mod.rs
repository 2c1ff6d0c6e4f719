//! The grammar of plans: tests, their settings, and what a plan adds to a spec-line.
//!
//! The parser goes on after a syntax error, at the next spec-line or setting. It returns all that it understood.

mod recovery;
mod setting;
mod spec_line;
mod test;

use std::sync::Arc;

use specline_case::Phase;
use specline_case::script::Uses;
use specline_source::{Diagnostic, Dialect, Phrase, SourceFile, Topic};

use self::test::TestReader;
use crate::PlanFile;
use crate::syntax::{Gaps, Settings, SpecLine, WrittenTest};

/// Parses a plan. The errors are in the result.
pub(crate) fn plan(source: &Arc<SourceFile>) -> PlanFile {
    let tokens = Phrase::lex(source, Dialect::Plan);
    let mut file = PlanFile {
        source: Arc::clone(source),
        uses: Uses::default(),
        tests: vec![],
        errors: vec![],
        has_broken_use: false,
    };
    let preamble = WrittenTest::new(file.name(), tokens.input().span(), Settings::default(), vec![]);
    let mut reader = TestReader::new(&mut file, preamble);
    let mut input = reader.read_body(tokens.input());
    // Settings before the first `TEST` hold for all tests. Spec-lines or goals there are a test named after the plan.
    let is_test = reader.has_spec_line() || reader.has_goal();
    let mut shared = reader.finish();
    if is_test {
        let no_settings = WrittenTest::new(String::new(), shared.span.clone(), Settings::default(), vec![]);
        file.tests.push(std::mem::replace(&mut shared, no_settings));
    }
    while !input.is_empty() {
        let gaps = Gaps { has_broken_setting: shared.gaps.has_broken_setting, ..Gaps::default() };
        let mut reader = TestReader::new(&mut file, WrittenTest { gaps, ..shared.clone() });
        input = reader.read_test(input);
        let test = reader.finish();
        file.tests.push(test);
    }
    if file.tests.is_empty() && file.errors.is_empty() {
        let end = tokens.input().at_end().span();
        let error = Diagnostic::error(Topic::Meaning, &end, "the plan is empty: it has no spec-line");
        file.errors.push(error.hint("write one, such as `SET userLabel`; `draft CLASS` writes a plan to start from"));
    }
    for test in &mut file.tests {
        offer_lines_to_search(test, &mut file.errors);
    }
    Diagnostic::sort_and_dedup(&mut file.errors);
    file
}

/// In a test with goals, moves the main lines to [`Settings::offered`]. Only its SETUP and TEARDOWN lines are sent as
/// they stand. Reports the first setting or line that such a test cannot have.
fn offer_lines_to_search(test: &mut WrittenTest, errors: &mut Vec<Diagnostic>) {
    let WrittenTest { settings, lines, .. } = test;
    let Some((_, goal)) = settings.goals.first() else { return };
    let unfit_settings = [
        settings.cover.as_ref().map(|(_, span)| span),
        settings.keep.as_ref().map(|(_, span)| span),
        settings.invalid.as_ref(),
        settings.every_class.as_ref(),
        settings.every_instance.as_ref(),
    ];
    let is_unfit = |line: &&SpecLine| line.every_attribute.is_some() || !line.line.nest.is_empty();
    let unfit_lines = lines.iter().filter(is_unfit).map(|line| &line.line.name.name);
    if let Some(span) = unfit_settings.into_iter().flatten().chain(unfit_lines).next() {
        let error = Diagnostic::error(Topic::Meaning, span, "this cannot stand in a test whose cases a search finds");
        errors.push(error.related(goal, "this asks for the search").hint("give it a test of its own"));
    }
    // If the test has any of these, it has an error already, and they must cause no further ones.
    settings.invalid = None;
    settings.every_class = None;
    settings.every_instance = None;
    lines.retain(|line| line.every_attribute.is_none());

    settings.offered = lines.extract_if(.., |line| line.line.phase == Phase::Main).collect();
}
