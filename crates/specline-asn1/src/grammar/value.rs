//! Finds where a value ends. The value itself is read later, by [`crate::notation`], when its type is known.

use nom::Parser;
use nom::combinator::{cut, opt};
use specline_source::parse::{Parsed, expected, group, nested, phrase, token};
use specline_source::{Input, Phrase, TokenKind};

use super::assignment::starts_assignment;
use super::types::{is_reserved, reference, ty};

/// Skips one value of any type.
pub fn value_extent(input: Input<'_>) -> Parsed<'_, ()> {
    let next = input.skip(1);
    match input.kind() {
        // The lexer takes an address such as 192.0.2.1 for two reals around a dot.
        TokenKind::Real if next.is(".") && next.skip(1).kind() == TokenKind::Real => Ok((next.skip(2), ())),
        TokenKind::Number | TokenKind::Real | TokenKind::Text | TokenKind::Bits | TokenKind::Hex => Ok((next, ())),
        _ if input.is("{") => group(input),
        _ if input.is("-") && matches!(next.kind(), TokenKind::Number | TokenKind::Real) => Ok((next.skip(1), ())),
        TokenKind::Word if next.is(":") => cut(nested(value_extent)).parse(next.skip(1)),
        _ if input.is("ENCODED") && next.kind() == TokenKind::Hex => Ok((next.skip(1), ())),
        _ if input.is("ENCODED") && next.is("RAW") && next.skip(1).kind() == TokenKind::Hex => Ok((next.skip(2), ())),
        _ if input.is("CONTAINING") => cut(nested(value_extent)).parse(next),
        _ if is_value_keyword(input) => Ok((next, ())),
        _ if input.is_lower() && !next.is(".") && !(next.is("{") && next.touches_previous()) => Ok((next, ())),
        _ if starts_value_reference(input) => reference.map(drop).parse(input),
        TokenKind::Word if !is_reserved(input.text()) => match (ty, opt(token(":"))).parse(input) {
            Ok((rest, (_, Some(())))) => cut(nested(value_extent)).parse(rest),
            // A capitalised name is not a value. It is accepted here, because the value reader gives a better error.
            _ => reference.map(drop).parse(input),
        },
        _ => expected(input, "a value"),
    }
}

pub(super) fn is_value_keyword(input: Input<'_>) -> bool {
    matches!(input.text(), "TRUE" | "FALSE" | "NULL" | "PLUS-INFINITY" | "MINUS-INFINITY" | "NOT-A-NUMBER")
}

/// Whether `name` or `Module.name` begins here.
pub(crate) fn starts_value_reference(input: Input<'_>) -> bool {
    input.is_lower() || input.is_upper() && input.skip(1).is(".") && input.skip(2).is_lower()
}

/// Skips one value, and allows X.208's notation for a CHOICE, which has no colon: `number 5` for `number : 5`.
pub(super) fn value_of_1988(input: Input<'_>) -> Parsed<'_, ()> {
    let (rest, ()) = value_extent(input)?;
    let continues = rest.back().is_lower()
        && match rest.kind() {
            TokenKind::Word if is_value_keyword(rest) => true,
            TokenKind::Word => starts_value_reference(rest) && !rest.starts_line() && !starts_assignment(rest),
            TokenKind::Symbol => rest.is("{") || rest.is("-"),
            kind => !matches!(kind, TokenKind::End | TokenKind::Invalid),
        };
    if continues { nested(value_of_1988).parse(rest) } else { Ok((rest, ())) }
}

pub(super) fn assigned_value(input: Input<'_>) -> Parsed<'_, Phrase> {
    phrase(value_of_1988).parse(input)
}
