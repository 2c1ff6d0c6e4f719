//! The grammar of `SCOPE`, of `FILTER`, and of the quantities in a scoped line's expectations.

use nom::Parser;
use nom::combinator::{cut, opt};
use nom::sequence::preceded;
use specline_element::Scope;
use specline_gdmo::Label;
use specline_source::parse::{Parsed, expected, fatal, phrase, token, unexpected};
use specline_source::{Input, Phrase, TokenKind};

use super::name;
use crate::Quantity;
use crate::constant::filter_extent;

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
    phrase(filter_extent).parse(input)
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
