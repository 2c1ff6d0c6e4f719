//! The settings that stand before a test's first spec-line.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::multi::many1;
use nom::sequence::{preceded, terminated};
use specline_case::notation::expression::rule_condition;
use specline_case::notation::{address, is_keyword, name, selector, starts_probe};
use specline_case::script::{encoding_word, test_name};
use specline_source::parse::{Parsed, after, bracketed, expected, fatal, flag, list, quoted, spanned, token};
use specline_source::{Diagnostic, Input, TokenKind, Topic};

use super::spec_line::spec_line;
use crate::goal::{Goal, KeyEvent};
use crate::syntax::{CoverSetting, Settings, ValueProfile};

pub(super) fn starts_setting(input: Input<'_>) -> bool {
    matches!(input.text(), "COVER" | "VALUES" | "ON" | "AT" | "OTHERS" | "DEPTH" | "REQUIREMENT" | "KEEP")
        || input.is("RESTORE") && input.skip(1).is("AFTER")
        || starts_probe(input)
        || input.is("ENCODING") && (is_keyword(input) || is_misspelt_encoding(input.skip(1)))
}

/// Whether the word after `ENCODING` can only be meant as an encoding. Otherwise `ENCODING` is the name of a type.
fn is_misspelt_encoding(input: Input<'_>) -> bool {
    input.kind() == TokenKind::Word && !input.starts_line() && !is_keyword(input) && !input.skip(1).is(":")
}

/// Reads one setting into `settings`, which begin as those that stand before the first `TEST`.
///
/// `stated` holds the keywords of the settings that the test itself has made so far.
pub(super) fn setting<'a>(input: Input<'a>, settings: &mut Settings, stated: &mut Vec<&'a str>) -> Parsed<'a, ()> {
    let keyword = input.text();
    let rest = input.skip(1);
    let end = match keyword {
        "ON" | "AT" if rest.is("EVERY") => every(input, settings)?.0,
        "ON" => {
            let (end, class) = name(rest)?;
            settings.on = Some(class);
            settings.every_class = None;
            end
        }
        "AT" => {
            let (end, at) = address(rest)?;
            settings.at = Some(at);
            settings.every_instance = None;
            end
        }
        "OTHERS" => {
            settings.others_absent = true;
            token("ABSENT")(rest)?.0
        }
        "RESTORE" => {
            settings.restores_once = true;
            token("TEST")(rest.skip(1))?.0
        }
        "ENCODING" => {
            let (end, encoding) = encoding_word(rest)?;
            settings.encoding = encoding;
            settings.encoding_place = Some(input.span_to(end));
            end
        }
        "ALIVE" => {
            let (end, line) = spec_line(rest, &mut Settings::default())?;
            settings.probe = Some(Box::new(line));
            end
        }
        "DEPTH" => {
            let (end, depth) = number(rest, 1, 50, "a depth from 1 to 50")?;
            settings.depth = Some(depth as usize);
            end
        }
        "REQUIREMENT" => {
            // A comma after the first id may also just separate this setting from the next.
            let (end, ids) = list(",", quoted).parse(rest).or_else(|_| quoted.map(|id| vec![id]).parse(rest))?;
            settings.requirements.extend(ids);
            end
        }
        "KEEP" => {
            let (end, script) = spanned(quoted).parse(rest)?;
            settings.keep = Some(script);
            end
        }
        "VALUES" => {
            // A test's own `VALUES` replace the shared ones.
            if !stated.contains(&keyword) {
                settings.profiles.clear();
                settings.edge_sizes = false;
                settings.invalid = None;
            }
            values(rest, settings)?.0
        }
        // A test may have any number of goals and groups, so they do not count as stated.
        _ if goal(rest).is_ok() || rest.is("CHAIN") => {
            let (end, goals) = many1(preceded(opt(alt((token(","), token("AND")))), spanned(goal))).parse(rest)?;
            settings.goals.extend(goals);
            return Ok((end, ()));
        }
        _ => match cover(rest)? {
            (end, CoverSetting::Strength(strength)) if end.is("(") => {
                let (end, selectors) = bracketed("(", many1(terminated(selector, opt(token(",")))), ")").parse(end)?;
                settings.groups.push((strength, selectors));
                return Ok((end, ()));
            }
            (end, cover) => {
                settings.cover = Some((cover, input.span_to(end)));
                end
            }
        },
    };
    if stated.contains(&keyword) && matches!(keyword, "ALIVE" | "ON" | "AT" | "DEPTH" | "COVER" | "KEEP" | "ENCODING") {
        let message = format!("this test sets `{keyword}` twice");
        return Err(fatal(Diagnostic::error(Topic::Syntax, &input.span_to(end), message)));
    }
    stated.push(keyword);
    Ok((end, ()))
}

/// `ON EVERY CLASS` or `AT EVERY INSTANCE`
pub(super) fn every<'a>(input: Input<'a>, settings: &mut Settings) -> Parsed<'a, ()> {
    let (words, setting) = if input.is("ON") {
        ("ON EVERY CLASS", &mut settings.every_class)
    } else {
        ("AT EVERY INSTANCE", &mut settings.every_instance)
    };
    let (rest, ((), span)) = cut(spanned(token(words))).parse(input)?;
    *setting = Some(span);
    Ok((rest, ()))
}

/// A whole number from `least` to `most`. `what` describes it in the error.
fn number<'a>(input: Input<'a>, least: u64, most: u64, what: &'static str) -> Parsed<'a, u64> {
    match input.text().parse() {
        Ok(number) if input.kind() == TokenKind::Number && (least..=most).contains(&number) => {
            Ok((input.skip(1), number))
        }
        _ => expected(input, what),
    }
}

/// The words after `VALUES`.
fn values<'a>(input: Input<'a>, settings: &mut Settings) -> Parsed<'a, ()> {
    let word = |input: Input<'a>| {
        match ValueProfile::ALL.into_iter().find(|(word, _)| input.is(word)) {
            Some((_, profile)) => settings.profiles.push(profile),
            None if input.is("INVALID") => settings.invalid = Some(input.span()),
            None if input.is("SIZES") => settings.edge_sizes = true,
            None => return expected(input, "`LEFT`, `RIGHT`, `MIDDLE`, `EDGES`, `SIZES` or `INVALID`"),
        }
        let (rest, _) = flag(input.skip(1), ",");
        Ok((flag(rest, "|").0, ()))
    };
    many1(word).map(drop).parse(input)
}

fn goal(input: Input<'_>) -> Parsed<'_, Goal> {
    let goal = match input.text() {
        "STATES" => Goal::States,
        "RULES" => Goal::Rules,
        "RULE" if input.skip(1).is("PAIRS") => return Ok((input.skip(2), Goal::RulePairs)),
        "BOUNDARIES" => Goal::Boundaries,
        "REQUIREMENTS" => Goal::Requirements,
        "MUTANTS" => Goal::Mutants,
        "CHAIN" => return cut(list("THEN", spanned(key_event))).map(Goal::Chain).parse(input.skip(1)),
        _ => return expected(input, "a goal"),
    };
    Ok((input.skip(1), goal))
}

fn key_event(input: Input<'_>) -> Parsed<'_, KeyEvent> {
    match input.text() {
        "EVENT" => cut(name).map(KeyEvent::Event).parse(input.skip(1)),
        "(" => bracketed("(", rule_condition, ")").map(KeyEvent::State).parse(input),
        _ => (test_name.map(KeyEvent::Named).parse(input))
            .or(expected(input, "a rule's name, a line's label, `EVENT name`, or a condition in brackets")),
    }
}

/// What follows `COVER`, if that is not a goal.
fn cover(input: Input<'_>) -> Parsed<'_, CoverSetting> {
    let next = input.skip(1);
    match input.text() {
        "ALL" => Ok((next, CoverSetting::All)),
        "EACH" => Ok((next, CoverSetting::Strength(1))),
        "PAIRS" => Ok((next, CoverSetting::Strength(2))),
        "SAMPLE" => {
            let (rest, count) = number(next, 1, u64::from(u32::MAX), "how many cases to draw, from 1 to 4294967295")?;
            let (rest, seed) = after("SEED", |input| number(input, 0, u64::MAX, "a number")).parse(rest)?;
            Ok((rest, CoverSetting::Sample { count: count as usize, seed: seed.unwrap_or(0) }))
        }
        _ => {
            let what = "`ALL`, `EACH`, `PAIRS`, `3-WISE` to `6-WISE`, or `SAMPLE`; with rules, `RULES`, `RULE PAIRS`, \
                        `STATES`, `BOUNDARIES`, `REQUIREMENTS`, `MUTANTS` or `CHAIN`";
            let (rest, strength) = number(input, 1, 6, what)?;
            let (rest, ()) = token("- WISE")(rest)?;
            Ok((rest, CoverSetting::Strength(strength as usize)))
        }
    }
}
