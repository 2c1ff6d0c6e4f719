//! Finds where a constant's value ends. The value is read only where it is used, since its type is known only there.

use nom::Parser;
use specline_asn1::grammar::value_extent;
use specline_element::filter::{FilterRelation, Position};
use specline_gdmo::ObjectName;
use specline_source::parse::{Parsed, after, expected, flag, group, list, nested, token};
use specline_source::{Input, TokenKind};

use super::declarations::starts_constant;
use crate::notation::{duration, is_keyword, name};
use crate::set::after_alternatives;

/// Skips a time, a filter, or a set of values or of names.
pub(super) fn value(input: Input<'_>) -> Parsed<'_, ()> {
    if let Ok((rest, _)) = duration(input)
        && (rest.position() == input.position() + 1 || !rest.back().starts_line())
    {
        return Ok((rest, ()));
    }
    let (mut rest, ()) = term(input)?;
    while is_operator(rest) {
        rest = term(rest.skip(1))?.0;
    }
    Ok((rest, ()))
}

/// Whether `|` or `EXCEPT` stands here.
pub(super) fn is_operator(input: Input<'_>) -> bool {
    input.is("|") || input.is("EXCEPT")
}

/// The text of any `alternative :` that stand just before this position, with a space after each.
pub(super) fn alternatives_before(input: Input<'_>) -> String {
    let mut start = input;
    while start.position() >= 2 && start.back().is(":") && start.back().back().kind() == TokenKind::Word {
        start = start.back().back();
    }
    if start.position() == input.position() { String::new() } else { format!("{} ", start.phrase_to(input)) }
}

/// Whether the names of objects begin here, written without a constant.
pub(super) fn starts_names(input: Input<'_>) -> bool {
    matches!(after_alternatives(input).text(), "/" | "EVERY")
}

/// Whether a step of a name begins here.
pub(super) fn starts_step(input: Input<'_>) -> bool {
    input.is("/") && !ObjectName::is_empty_at(input)
}

/// Skips one term of a set.
pub(super) fn term(input: Input<'_>) -> Parsed<'_, ()> {
    let input = after_alternatives(input);
    let rest = input.skip(1);
    match input.text() {
        "FILTER" => filter_extent(rest),
        "EVERY" => (name, after("UNDER", nested(term))).map(drop).parse(rest),
        "/" if !starts_step(input) => Ok((rest, ())),
        "/" => steps(input, &starts_names),
        _ => steps(range(input)?.0, &starts_names),
    }
}

/// Skips any steps of a name, each of which may have a set of values. An operator ends them if another name follows it.
pub(super) fn steps<'a>(mut input: Input<'a>, starts_name: &dyn Fn(Input<'a>) -> bool) -> Parsed<'a, ()> {
    while starts_step(input) {
        let (rest, _) = (name, token("=")).parse(input.skip(1))?;
        if starts_name(rest) {
            return expected(rest, "the value of this step");
        }
        input = range(rest)?.0;
        while is_operator(input) && !starts_name(input.skip(1)) {
            input = range(input.skip(1))?.0;
        }
    }
    Ok((input, ()))
}

fn range(input: Input<'_>) -> Parsed<'_, ()> {
    let (mut rest, ()) = single(input)?;
    let dots = flag(rest, "<").0;
    if dots.is("..") {
        rest = single(flag(dots.skip(1), "<").0)?.0;
    }
    after("STEP", single).map(drop).parse(rest)
}

fn single(input: Input<'_>) -> Parsed<'_, ()> {
    let input = after_alternatives(input);
    match input.text() {
        "MIN" | "MAX" | "TESTER" => Ok((input.skip(1), ())),
        "(" => group(input),
        _ if is_keyword(input) || starts_constant(input) => expected(input, "a value"),
        _ if input.kind() == TokenKind::Text && input.skip(1).is(":") => name.map(drop).parse(input),
        _ => value_extent(input),
    }
}

/// Skips an operand of a filter's `AND`. A name with no test after it is another constant.
fn filter_test(mut input: Input<'_>) -> Parsed<'_, ()> {
    while input.is("NOT") {
        input = input.skip(1);
    }
    if input.is("(") {
        return group(input);
    }
    let (mut rest, _) = name(input)?;
    if rest.is("PRESENT") || rest.is("ABSENT") {
        return Ok((rest.skip(1), ()));
    }
    while takes_operand(rest) {
        rest = filter_operand(rest.skip(1))?.0;
    }
    Ok((rest, ()))
}

fn filter_operand(input: Input<'_>) -> Parsed<'_, ()> {
    if starts_names(input) { term(input) } else { steps(single(input)?.0, &starts_names) }
}

fn takes_operand(operator: Input<'_>) -> bool {
    matches!(operator.text(), "IN" | "/=" | "<" | ">")
        || FilterRelation::ALL.into_iter().any(|relation| operator.is(relation.operator()))
        || Position::ALL.into_iter().any(|position| operator.is(position.operator()))
}

/// Skips what follows `FILTER`.
pub(crate) fn filter_extent(input: Input<'_>) -> Parsed<'_, ()> {
    nested(list("OR", list("AND", filter_test))).map(drop).parse(input)
}
