//! The settings that stand before a test's first spec-line.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::multi::many1;
use nom::sequence::{preceded, terminated};
use specline_case::notation::expression::rule_condition;
use specline_case::notation::{address, name, selector};
use specline_case::script::test_name;
use specline_source::parse::{Parsed, after, bracketed, expected, fatal, flag, list, quoted, spanned, token};
use specline_source::{Diagnostic, Input, TokenKind, Topic};

use crate::goal::{Goal, KeyEvent};
use crate::syntax::{Cover, Profile, Settings};

pub(super) fn starts_setting(input: Input<'_>) -> bool {
    matches!(input.text(), "COVER" | "VALUES" | "ON" | "AT" | "OTHERS" | "DEPTH" | "REQUIREMENT" | "KEEP")
        || input.is("RESTORE") && input.skip(1).is("AFTER")
}

/// `stated` holds the settings that this test has made itself, of those that it can make only once.
pub(super) fn setting<'a>(input: Input<'a>, settings: &mut Settings, stated: &mut Vec<&'a str>) -> Parsed<'a, ()> {
    let (keyword, rest) = (input.text(), input.skip(1));
    let groups = settings.groups.len();
    let (end, ()) = match keyword {
        "ON" | "AT" if rest.is("EVERY") => every(input, settings)?,
        "ON" => name.map(|class| (settings.on, settings.every_class) = (Some(class), None)).parse(rest)?,
        "AT" => address.map(|at| (settings.at, settings.every_instance) = (Some(at), None)).parse(rest)?,
        "OTHERS" => token("ABSENT").map(|()| settings.others_absent = true).parse(rest)?,
        "RESTORE" => token("TEST").map(|()| settings.restores_once = true).parse(rest.skip(1))?,
        "DEPTH" => number(rest, 1, 50, "a depth from 1 to 50")
            .map(|(rest, depth)| (rest, settings.depth = Some(depth as usize)))?,
        "REQUIREMENT" => list(",", quoted)
            .map(|ids| settings.requirements.extend(ids))
            .parse(rest)
            .or_else(|_| quoted.map(|id| settings.requirements.push(id)).parse(rest))?,
        "KEEP" => spanned(quoted).map(|script| settings.keep = Some(script)).parse(rest)?,
        "VALUES" => {
            if !stated.contains(&keyword) {
                (settings.profiles, settings.invalid) = (vec![], None);
            }
            values(rest, settings)?
        }
        _ if goal(rest).is_ok() || rest.is("CHAIN") => {
            let goals = many1(preceded(opt(alt((token(","), token("AND")))), spanned(goal)));
            return goals.map(|goals| settings.goals.extend(goals)).parse(rest);
        }
        _ => cover(input, settings)?,
    };
    if settings.groups.len() == groups {
        if stated.contains(&keyword) && matches!(keyword, "ON" | "AT" | "DEPTH" | "COVER" | "KEEP") {
            return Err(fatal(Diagnostic::error(
                Topic::Syntax,
                &input.span_to(end),
                format!("this test sets `{keyword}` twice"),
            )));
        }
        stated.push(keyword);
    }
    Ok((end, ()))
}

/// `ON EVERY CLASS` or `AT EVERY INSTANCE`
pub(super) fn every<'a>(input: Input<'a>, settings: &mut Settings) -> Parsed<'a, ()> {
    let (words, slot) = match input.is("ON") {
        true => ("ON EVERY CLASS", &mut settings.every_class),
        false => ("AT EVERY INSTANCE", &mut settings.every_instance),
    };
    cut(spanned(token(words))).map(|((), span)| *slot = Some(span)).parse(input)
}

fn number<'a>(input: Input<'a>, least: u64, most: u64, what: &'static str) -> Parsed<'a, u64> {
    let number =
        input.text().parse().ok().filter(|number| input.kind() == TokenKind::Number && (least..=most).contains(number));
    number.map_or(expected(input, what), |number| Ok((input.skip(1), number)))
}

fn values<'a>(input: Input<'a>, settings: &mut Settings) -> Parsed<'a, ()> {
    let one = |input: Input<'a>| {
        match Profile::ALL.into_iter().find(|(word, _)| input.is(word)) {
            Some((_, profile)) => settings.profiles.push(profile),
            None if input.is("INVALID") => settings.invalid = Some(input.span()),
            None => return expected(input, "`LEFT`, `RIGHT`, `MIDDLE`, `EDGES` or `INVALID`"),
        }
        Ok((flag(flag(input.skip(1), ",").0, "|").0, ()))
    };
    many1(one).map(drop).parse(input)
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

fn cover<'a>(input: Input<'a>, settings: &mut Settings) -> Parsed<'a, ()> {
    let (start, next) = (input.skip(1), input.skip(2));
    let (rest, cover) = match start.text() {
        "ALL" => (next, Cover::All),
        "EACH" => (next, Cover::Strength(1)),
        "PAIRS" => (next, Cover::Strength(2)),
        "SAMPLE" => {
            let (rest, count) = number(next, 1, u64::from(u32::MAX), "how many cases to draw, from 1 to 4294967295")?;
            let (rest, seed) = after("SEED", |input| number(input, 0, u64::MAX, "a number")).parse(rest)?;
            (rest, Cover::Sample { count: count as usize, seed: seed.unwrap_or(0) })
        }
        _ => {
            let what = "`ALL`, `EACH`, `PAIRS`, `3-WISE` to `6-WISE`, or `SAMPLE`; with rules, `RULES`, `RULE PAIRS`, \
                        `STATES`, `BOUNDARIES`, `REQUIREMENTS`, `MUTANTS` or `CHAIN`";
            let strength = |input| number(input, 1, 6, what);
            terminated(strength, token("- WISE")).map(|strength| Cover::Strength(strength as usize)).parse(start)?
        }
    };
    if let (Cover::Strength(strength), true) = (cover, rest.is("(")) {
        let selectors = many1(terminated(selector, opt(token(","))));
        return bracketed("(", selectors, ")").map(|selectors| settings.groups.push((strength, selectors))).parse(rest);
    }
    settings.cover = Some((cover, input.span_to(rest)));
    Ok((rest, ()))
}
