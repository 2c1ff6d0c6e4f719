//! The grammar of `SCOPE`, of `FILTER`, and of the quantities in a scoped line's expectations.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::multi::many1;
use nom::sequence::preceded;
use specline_asn1::grammar::value_extent;
use specline_element::Scope;
use specline_element::filter::Position;
use specline_gdmo::Label;
use specline_source::parse::{Parsed, expected, fatal, group, list, nested, phrase, token, unexpected};
use specline_source::{Input, Phrase, TokenKind};

use super::{address, name};
use crate::Quantity;

/// The names that X.711's `Scope` has for the scopes.
const SCOPES: [&str; 4] = ["wholeSubtree", "firstLevelOnly", "individualLevels", "baseToNthLevel"];

/// Whether a `SCOPE` part begins here. The word is no keyword elsewhere, so a model may have a type of that name.
pub(super) fn starts_scope(input: Input<'_>) -> bool {
    let next = input.skip(1);
    input.is("SCOPE") && (SCOPES.contains(&next.text()) || input.onward().take(5).any(|later| later.is("OF")))
}

/// What follows `SCOPE`: the scope, and the class of the base object.
pub(super) fn scope(input: Input<'_>) -> Parsed<'_, (Scope, Label)> {
    let level = || preceded(opt(token(":")), cut(number));
    let next = input.skip(1);
    let (rest, scope) = match input.text() {
        "wholeSubtree" => (next, Scope::WholeSubtree),
        "firstLevelOnly" => (next, Scope::Level(1)),
        "individualLevels" => level().map(Scope::Level).parse(next)?,
        "baseToNthLevel" => level().map(Scope::BaseToLevel).parse(next)?,
        other => {
            let wanted = "`wholeSubtree`, `firstLevelOnly`, `individualLevels n` or `baseToNthLevel n`";
            return Err(fatal(unexpected(input, wanted).suggest(other, SCOPES)));
        }
    };
    if !rest.is("OF") {
        return expected(rest, "`OF` and the class of the base object");
    }
    name.map(|class| (scope, class)).parse(rest.skip(1))
}

fn number(input: Input<'_>) -> Parsed<'_, u32> {
    match input.text().parse() {
        Ok(number) => Ok((input.skip(1), number)),
        Err(_) => expected(input, "a number from 0 to 4294967295"),
    }
}

/// What follows `FILTER`. This only finds its end, because its values can be read only with the model.
pub(super) fn filter(input: Input<'_>) -> Parsed<'_, Phrase> {
    phrase(list("OR", list("AND", test))).parse(input)
}

fn test<'a>(input: Input<'a>) -> Parsed<'a, ()> {
    let is_position = |input: Input<'a>| Position::ALL.into_iter().any(|position| input.is(position.operator()));
    let piece = |input: Input<'a>| if is_position(input) { operand(input.skip(1)) } else { expected(input, "a test") };
    match input.text() {
        "NOT" => return nested(test).parse(input.skip(1)),
        "(" => return group(input),
        "TRUE" | "FALSE" => return Ok((input.skip(1), ())),
        _ => {}
    }
    let (operator, _) = name(input)?;
    let rest = operator.skip(1);
    match operator.text() {
        "PRESENT" | "ABSENT" => Ok((rest, ())),
        "IN" if rest.is("(") => group(rest),
        "=" | "/=" | "<" | "<=" | ">" | ">=" | "SUBSET-OF" | "SUPERSET-OF" | "INTERSECTS" => operand(rest),
        _ if is_position(operator) => many1(piece).map(drop).parse(operator),
        _ => expected(operator, "a comparison, `IN (...)`, `PRESENT`, `ABSENT`, or a test of a set or a text"),
    }
}

/// Skips a value. It may be an object's name or a label with its document, and it may be inside a CHOICE.
fn operand<'a>(input: Input<'a>) -> Parsed<'a, ()> {
    let has_prefix = matches!(input.kind(), TokenKind::Word | TokenKind::Text) && input.skip(1).is(":");
    if has_prefix {
        return nested(operand).parse(input.skip(2));
    }
    let object = |input: Input<'a>| if input.is("/") { address(input) } else { expected(input, "a value") };
    cut(alt((object.map(drop), value_extent))).parse(input)
}

/// The quantity after `EXPECT`, if there is one.
pub(super) fn quantity(input: Input<'_>) -> Parsed<'_, Option<Quantity>> {
    let next = input.skip(1);
    let (rest, quantity) = match input.text() {
        "ALL" => (next, Quantity::All),
        "SOME" => (next, Quantity::Between(1, u32::MAX)),
        "NONE" => (next, Quantity::Between(0, 0)),
        _ if input.kind() != TokenKind::Number => return Ok((input, None)),
        _ => {
            let (_, least) = number(input)?;
            let (rest, most) = match (next.is(".."), next.skip(1)) {
                (false, _) => (next, least),
                (true, end) if end.is("MAX") => (end.skip(1), u32::MAX),
                (true, end) => number(end)?,
            };
            if most < least {
                return expected(next.skip(1), "a number that is not less than the first");
            }
            (rest, Quantity::Between(least, most))
        }
    };
    Ok((rest, Some(quantity)))
}
