//! The grammar of plans: tests, their settings, and what a plan adds to a spec-line.

mod setting;

use std::sync::Arc;

use nom::Parser;
use nom::combinator::cut;
use nom::multi::separated_list1;
use specline_case::block::{self, starts_part};
use specline_case::notation::expression::condition;
use specline_case::notation::{self, explain};
use specline_case::script::{Uses, test_name};
use specline_case::{Phase, Verb};
use specline_source::parse::{Parsed, after, expected, fatal, spanned, token};
use specline_source::{Diagnostic, Dialect, Input, Phrase, SourceFile, Topic};

use self::setting::{every, setting, starts_setting};
use crate::PlanFile;
use crate::syntax::{Settings, SpecLine, Test};

pub(crate) fn plan(source: &Arc<SourceFile>) -> Result<PlanFile, Vec<Diagnostic>> {
    let tokens = Phrase::lex(source, Dialect::Plan);
    let mut file = PlanFile { source: Arc::clone(source), uses: Uses::default(), tests: vec![] };
    // Settings before the first `TEST` hold for all tests; lines or goals there are a test named after the plan.
    let mut first =
        Test { name: file.name(), span: tokens.input().span(), settings: Settings::default(), lines: vec![] };
    let mut problems = vec![];
    let mut input = recovering(body(tokens.input(), &mut first, &mut file.uses), tokens.input(), &mut problems);
    let shared = if first.lines.is_empty() && first.settings.goals.is_empty() {
        first.settings
    } else {
        file.tests.push(first);
        Settings::default()
    };
    while !input.is_empty() {
        let parsed = test(input, &shared, &mut file.uses).map(|(rest, test)| (rest, file.tests.push(test)));
        input = recovering(parsed, input.skip(1), &mut problems);
    }
    if file.tests.is_empty() && problems.is_empty() {
        let error = Diagnostic::error(
            Topic::Meaning,
            &tokens.input().at_end().span(),
            "the plan is empty: it has no spec-line",
        );
        problems.push(error.hint("write one, such as `SET userLabel`; `draft CLASS` writes a plan to start from"));
    }
    problems.extend(file.tests.iter_mut().filter_map(|test| set_aside_offers(test).err()));
    if problems.is_empty() { Ok(file) } else { Err(problems) }
}

/// In a test with goals only the SETUP and TEARDOWN lines are sent as they stand.
fn set_aside_offers(test: &mut Test) -> Result<(), Diagnostic> {
    let Test { settings, lines, .. } = test;
    let Some((_, goal)) = settings.goals.first() else { return Ok(()) };
    let others = [
        settings.cover.as_ref().map(|(_, span)| span),
        settings.keep.as_ref().map(|(_, span)| span),
        settings.invalid.as_ref(),
        settings.every_class.as_ref(),
        settings.every_instance.as_ref(),
    ];
    let is_odd = |line: &&SpecLine| line.every_attribute.is_some() || !line.line.nest.is_empty();
    if let Some(span) =
        others.into_iter().flatten().chain(lines.iter().filter(is_odd).map(|line| &line.line.name.name)).next()
    {
        let error = Diagnostic::error(Topic::Meaning, span, "this cannot stand in a test whose cases a search finds");
        return Err(error.related(goal, "this asks for the search").hint("give it a test of its own"));
    }
    settings.offered = lines.extract_if(.., |line| line.line.phase == Phase::Main).collect();
    Ok(())
}

fn recovering<'a>(parsed: Parsed<'a, ()>, from: Input<'a>, problems: &mut Vec<Diagnostic>) -> Input<'a> {
    parsed.map(|(rest, ())| rest).unwrap_or_else(|failure| {
        problems.push(explain(failure));
        // The last word of `RESTORE AFTER TEST` begins no test.
        let mut words =
            from.onward().scan(false, |is_after, at| Some((std::mem::replace(is_after, at.is("AFTER")), at)));
        words.find(|(is_after, at)| at.is("TEST") && !is_after).map_or(from.at_end(), |(_, at)| at)
    })
}

fn test<'a>(input: Input<'a>, shared: &Settings, uses: &mut Uses) -> Parsed<'a, Test> {
    let (rest, (name, span)) = spanned(test_name).parse(input.skip(1))?;
    let mut test = Test { name, span, settings: shared.clone(), lines: vec![] };
    let (rest, ()) = body(rest.skip(u32::from(rest.is(":"))), &mut test, uses)?;
    if test.lines.is_empty() && test.settings.goals.is_empty() {
        return Err(fatal(Diagnostic::error(
            Topic::Meaning,
            &test.span,
            format!("the test `{}` has no spec-line", test.name),
        )));
    }
    Ok((rest, test))
}

fn body<'a>(mut input: Input<'a>, test: &mut Test, uses: &mut Uses) -> Parsed<'a, ()> {
    let mut stated = vec![];
    loop {
        input = match input.text() {
            "" | "TEST" => return Ok((input, ())),
            ";" | "," => input.skip(1),
            "USE" | "FIX" => uses.read(input)?.0,
            _ if starts_setting(input) && test.lines.is_empty() => setting(input, &mut test.settings, &mut stated)?.0,
            keyword if starts_setting(input) => {
                let error = Diagnostic::error(
                    Topic::Syntax,
                    &input.span(),
                    format!("`{keyword}` is a setting, and must stand before the test's first spec-line"),
                );
                return Err(fatal(error));
            }
            _ if starts_part(input) => {
                block::part(input, &mut test.lines, &mut |input| spec_line(input, &mut test.settings))?.0
            }
            _ => return expected(input, "a spec-line, a setting or `TEST`"),
        };
    }
}

fn spec_line<'a>(input: Input<'a>, settings: &mut Settings) -> Parsed<'a, SpecLine> {
    let (mut conditions, mut includes, mut every_attribute) = (vec![], vec![], None);
    let (rest, line) = notation::line(input, |input| {
        let (rest, ()) = match input.text() {
            "WHERE" => cut(spanned(condition)).map(|condition| conditions.push(condition)).parse(input.skip(1))?,
            "INCLUDE" => cut(spanned(condition)).map(|condition| includes.push(condition)).parse(input.skip(1))?,
            "EVERY" => {
                let excepted = after("EXCEPT", separated_list1(token("|"), cut(notation::name)));
                cut((token("EVERY ATTRIBUTE"), excepted))
                    .map(|((), excepted)| every_attribute = Some(excepted.unwrap_or_default()))
                    .parse(input)?
            }
            "ON" | "AT" if input.skip(1).is("EVERY") => every(input, settings)?,
            "INVALID" => {
                return Err(fatal(Diagnostic::error(
                    Topic::Syntax,
                    &input.span(),
                    "a plan asks for invalid values with `VALUES INVALID`, before its first spec-line",
                )));
            }
            _ => return Ok(None),
        };
        Ok(Some(rest))
    })?;
    let takes_attribute = matches!(line.verb, Some(Verb::Set | Verb::Add | Verb::Remove | Verb::Reset | Verb::Get));
    if every_attribute.is_some() && !(takes_attribute && line.name.name.text() == "EVERY") {
        return Err(fatal(Diagnostic::error(
            Topic::Syntax,
            &line.name.span(),
            "`EVERY ATTRIBUTE` follows `SET`, `ADD`, `REMOVE`, `RESET` or `GET`",
        )));
    }
    Ok((rest, SpecLine { line, every_attribute, conditions, includes, values: None }))
}
