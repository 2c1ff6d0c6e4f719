//! Parses constraints. Value sets and object sets use the same notation for their elements.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt, value};
use nom::multi::{many0, separated_list1};
use nom::sequence::{preceded, terminated};
use specline_source::Input;
use specline_source::parse::{
    Parsed, after, braced_list, bracketed, flag, group, list, nested, phrase, spanned, token, word,
};

use super::types::ty;
use super::value::{is_value_keyword, starts_value_reference, value_extent, value_of_1988};
use crate::ast::{AtNotation, ComponentConstraint, Constraint, Elements, Limit};

/// Reads `( ... )`. `takes_table` is set after a field of a class, where braces hold an object set and not a value.
pub(super) fn constraint(input: Input<'_>, takes_table: bool) -> Parsed<'_, Constraint> {
    let inside = |input| if takes_table && token("{")(input).is_ok() { table(input) } else { specification(input) };
    spanned(bracketed("(", terminated(inside, opt(exception)), ")"))
        .map(|(elements, span)| Constraint { span, elements })
        .parse(input)
}

/// Reads the `SIZE (...)` that may stand before `OF` without brackets around it.
pub(super) fn size_constraint(input: Input<'_>) -> Parsed<'_, Constraint> {
    spanned(preceded(token("SIZE"), cut(inner)))
        .map(|(size, span)| Constraint { span, elements: Elements::Size(size) })
        .parse(input)
}

/// `{ ... }`: a value set or an object set.
pub(crate) fn set(input: Input<'_>) -> Parsed<'_, Elements> {
    match flag(input, "{ }") {
        (rest, true) => Ok((rest, Elements::Union(vec![]))),
        _ => bracketed("{", extensible, "}").parse(input),
    }
}

pub(super) fn exception(input: Input<'_>) -> Parsed<'_, ()> {
    preceded(token("!"), cut(value_extent)).parse(input)
}

fn inner(input: Input<'_>) -> Parsed<'_, Box<Elements>> {
    constraint(input, false).map(|(rest, constraint)| (rest, Box::new(constraint.elements)))
}

fn table(input: Input<'_>) -> Parsed<'_, Elements> {
    let (rest, (objects, governors)) = (phrase(group), opt(braced_list(at_notation))).parse(input)?;
    Ok((rest, Elements::Table { objects, governors: governors.unwrap_or_default() }))
}

fn at_notation(input: Input<'_>) -> Parsed<'_, AtNotation> {
    let dots = many0(alt((token(".").map(|_| 1), token("..").map(|_| 2), token("...").map(|_| 3))));
    preceded(token("@"), (dots, list(".", word)))
        .map(|(dots, names)| AtNotation { dots: dots.into_iter().sum(), names })
        .parse(input)
}

fn specification(input: Input<'_>) -> Parsed<'_, Elements> {
    let rest = input.skip(1);
    match input.text() {
        "CONSTRAINED" => cut((token("BY"), group)).map(|_| Elements::All).parse(rest),
        "CONTAINING" | "ENCODED" => cut((after("CONTAINING", ty), after("ENCODED BY", phrase(value_extent))))
            .map(|(ty, encoded_by)| Elements::Containing { ty, encoded_by })
            .parse(input),
        _ => extensible(input),
    }
}

fn extensible(input: Input<'_>) -> Parsed<'_, Elements> {
    let (rest, root) = if input.is("...") { (input, None) } else { union.map(Some).parse(input)? };
    match (flag(rest, if root.is_some() { ", ..." } else { "..." }), root) {
        ((rest, false), Some(root)) => Ok((rest, root)),
        ((rest, _), root) => {
            let (rest, additions) = after(",", union.map(Box::new)).parse(rest)?;
            Ok((rest, Elements::Extensible { root: root.map(Box::new), additions }))
        }
    }
}

fn union(input: Input<'_>) -> Parsed<'_, Elements> {
    let operands = separated_list1(alt((token("|"), token("UNION"))), cut(intersection));
    operands.map(|operands| joined(operands, Elements::Union)).parse(input)
}

fn intersection(input: Input<'_>) -> Parsed<'_, Elements> {
    let operands = separated_list1(alt((token("^"), token("INTERSECTION"))), cut(exclusion));
    operands.map(|operands| joined(operands, Elements::Intersection)).parse(input)
}

fn joined(operands: Vec<Elements>, join: fn(Vec<Elements>) -> Elements) -> Elements {
    <[Elements; 1]>::try_from(operands).map_or_else(join, |[only]| only)
}

fn exclusion(input: Input<'_>) -> Parsed<'_, Elements> {
    let (rest, kept) = element(input)?;
    Ok(match after("EXCEPT", element).parse(rest)? {
        (rest, Some(excluded)) => (rest, Elements::Except(Box::new(kept), Box::new(excluded))),
        (rest, None) => (rest, kept),
    })
}

fn element(input: Input<'_>) -> Parsed<'_, Elements> {
    let rest = input.skip(1);
    match input.text() {
        "(" => bracketed("(", extensible, ")").parse(input),
        "ALL" => Ok((rest, Elements::All)),
        "SIZE" => inner.map(Elements::Size).parse(rest),
        "FROM" => inner.map(Elements::From).parse(rest),
        "PATTERN" => phrase(value_extent).map(Elements::Pattern).parse(rest),
        "SETTINGS" => value_extent.map(|()| Elements::All).parse(rest),
        "INCLUDES" => nested(ty).map(Elements::Includes).parse(rest),
        "WITH" if rest.is("COMPONENT") => inner.map(Elements::WithComponent).parse(rest.skip(1)),
        "WITH" => preceded(token("COMPONENTS"), with_components).parse(rest),
        text if input.is_upper() && text != "MIN" && !is_value_keyword(input) && !starts_value_reference(input) => {
            match nested(ty).parse(input)? {
                (rest, _) if rest.is(":") || rest.is("..") => value_or_range(input),
                (rest, included) => Ok((rest, Elements::Includes(included))),
            }
        }
        _ => value_or_range(input),
    }
}

fn value_or_range(input: Input<'_>) -> Parsed<'_, Elements> {
    let end = |keyword| alt((value(None, token(keyword)), phrase(value_of_1988).map(Some)));
    let (rest, lower) = end("MIN").parse(input)?;
    let (rest, excluded) = flag(rest, "<");
    if let (Some(value), false) = (&lower, excluded || rest.is("..")) {
        return Ok((rest, Elements::Value(value.clone())));
    }
    let lower = Limit { value: lower, excluded };
    let (rest, excluded) = flag(token("..")(rest)?.0, "<");
    let (rest, value) = end("MAX").parse(rest)?;
    Ok((rest, Elements::Range { lower, upper: Limit { value, excluded } }))
}

fn with_components(input: Input<'_>) -> Parsed<'_, Elements> {
    let presence =
        alt((value(Some(true), token("PRESENT")), value(Some(false), token("ABSENT")), value(None, token("OPTIONAL"))));
    let component = (word, opt(inner), opt(presence)).map(|(name, elements, present)| {
        Some(ComponentConstraint { name, elements: elements.map(|elements| *elements), present: present.flatten() })
    });
    let (rest, items) = braced_list(alt((token("...").map(|()| None), component))).parse(input)?;
    let partial = items.iter().any(Option::is_none);
    Ok((rest, Elements::WithComponents { partial, components: items.into_iter().flatten().collect() }))
}
