//! Reads the values of the simple types.

use core::net::Ipv4Addr;

use nom::Parser;
use nom::combinator::opt;
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use specline_source::parse::{Parsed, braced_list, bracketed, expected, fatal, flag, quoted, token, word};
use specline_source::{Diagnostic, Input, TokenKind, Topic, matching};

use super::NameScope;
use crate::integers::MAX_DIGITS;
use crate::{Bits, Convention, Kind, NamedNumber, Oid, Real, Value};

/// The highest number of a named bit. It is limited because a value allocates that many bits.
const MAX_NAMED_BIT: usize = 65_535;

fn wrong<'a, T>(input: Input<'a>, message: impl Into<String>) -> Parsed<'a, T> {
    Err(fatal(Diagnostic::error(Topic::Value, &input.span(), message)))
}

pub(super) fn value<'a>(scope: &mut dyn NameScope, kind: &Kind, input: Input<'a>) -> Parsed<'a, Value> {
    match kind {
        Kind::Boolean if input.is("TRUE") || input.is("FALSE") => Ok((input.skip(1), Value::Boolean(input.is("TRUE")))),
        Kind::Boolean => expected(input, "`TRUE` or `FALSE`"),
        Kind::Null => token("NULL").map(|()| Value::Null).parse(input),
        Kind::Integer(_) => read_number.map(Value::Integer).parse(input),
        Kind::Enumerated(members) => {
            let (rest, number) = read_number(input).or(expected(input, "an item of the enumeration"))?;
            let item = members.items.iter().find(|item| item.number == number);
            Ok((rest, item.map_or(Value::Integer(number), |item| Value::Enumerated(item.name.clone()))))
        }
        Kind::Real => real(scope, input).map(|(rest, real)| (rest, Value::Real(real))),
        Kind::Bits(named) if input.is("{") => named_bits(named, input).map(|(rest, bits)| (rest, Value::Bits(bits))),
        Kind::Bits(_) => bits.map(Value::Bits).parse(input),
        Kind::Octets => octets.map(Value::Octets).parse(input),
        Kind::Oid => read_oid(scope, input).map(|(rest, oid)| (rest, Value::Oid(oid))),
        Kind::RelativeOid => arcs(scope, input).map(|(rest, oid)| (rest, Value::Oid(oid))),
        Kind::Text(_) => text(scope, input, true).map(|(rest, text)| (rest, Value::Text(text))),
        _ => expected(input, "`{`"),
    }
}

/// Reads an integer in digits, with its sign.
pub fn read_number(input: Input<'_>) -> Parsed<'_, BigInt> {
    let (digits, negative) = flag(input, "-");
    if digits.kind() != TokenKind::Number {
        return expected(input, "a whole number");
    }
    match Some(digits.text()).filter(|text| text.len() <= MAX_DIGITS).and_then(|text| text.parse::<BigInt>().ok()) {
        Some(number) => Ok((digits.skip(1), if negative { -number } else { number })),
        None => {
            let message = format!("a number is longer than the limit of {MAX_DIGITS} digits");
            Err(fatal(Diagnostic::error(Topic::Limit, &digits.span(), message)))
        }
    }
}

fn number_or_reference<'a>(scope: &mut dyn NameScope, input: Input<'a>) -> Parsed<'a, BigInt> {
    if !scope.starts_reference(input) {
        return read_number(input);
    }
    match scope.reference(input, None)? {
        (rest, (_, Value::Integer(number))) => Ok((rest, number)),
        _ => wrong(input, format!("`{}` is not an integer", input.text())),
    }
}

fn real<'a>(scope: &mut dyn NameScope, input: Input<'a>) -> Parsed<'a, Real> {
    let (digits, negative) = flag(input, "-");
    let (rest, real) = match input.text() {
        "PLUS-INFINITY" => (input.skip(1), Some(Real::PlusInfinity)),
        "MINUS-INFINITY" => (input.skip(1), Some(Real::MinusInfinity)),
        "NOT-A-NUMBER" => (input.skip(1), Some(Real::NotANumber)),
        "{" => {
            let part = |input: Input<'a>| {
                let is_named = matches!(input.text(), "mantissa" | "base" | "exponent");
                number_or_reference(scope, input.skip(u32::from(is_named)))
            };
            let (rest, parts) = braced_list(part).parse(input)?;
            let parts = <[BigInt; 3]>::try_from(parts).ok();
            (rest, parts.and_then(|[mantissa, base, exponent]| Real::new(mantissa, base.to_u32()?, exponent.to_i64()?)))
        }
        _ if matches!(digits.kind(), TokenKind::Number | TokenKind::Real) => {
            (digits.skip(1), Real::from_decimal(&format!("{}{}", if negative { "-" } else { "" }, digits.text())))
        }
        _ => return expected(input, "a real number"),
    };
    let limit = Real::MAX_EXPONENT;
    real.map_or_else(
        || wrong(input, format!("a real needs a mantissa, base 2 or 10, and an exponent within {limit} of zero")),
        |real| Ok((rest, real)),
    )
}

fn bits(input: Input<'_>) -> Parsed<'_, Bits> {
    let width = match input.kind() {
        TokenKind::Bits => 1,
        TokenKind::Hex => 4,
        _ => return expected(input, "digits as in '0101'B or '0F'H"),
    };
    let digits = input.text()[1..input.text().len() - 2].chars().filter(|c| !c.is_whitespace());
    match digits.map(|digit| digit.to_digit(1 << width)).collect::<Option<Vec<u32>>>() {
        Some(digits) => {
            let bits = digits.iter().flat_map(|digit| (0..width).rev().map(move |bit| digit >> bit & 1 == 1));
            Ok((input.skip(1), bits.collect()))
        }
        None => wrong(input, "a binary string holds only 0 and 1"),
    }
}

pub(super) fn octets(input: Input<'_>) -> Parsed<'_, Vec<u8>> {
    // A quoted string is not ASN.1 notation for octets, but MIBs and people use it. It is unambiguous if it is ASCII.
    if input.kind() == TokenKind::Text && input.text().is_ascii() {
        return quoted.map(String::into_bytes).parse(input);
    }
    bits.map(|bits| bits.octets().to_vec()).parse(input)
}

/// Reads octets in the notation of their convention: text in quotes, or an address such as `127.0.0.1`.
pub(super) fn conventional(convention: Option<Convention>, input: Input<'_>) -> Option<Parsed<'_, Vec<u8>>> {
    match (convention?, input.kind()) {
        (Convention::Text, TokenKind::Text) => Some(quoted.map(String::into_bytes).parse(input)),
        (Convention::IpAddress, TokenKind::Real) => {
            // The lexer has taken it for two reals around a dot.
            let end = input.skip(3);
            Some(match input.span_to(end).text().parse::<Ipv4Addr>() {
                Ok(address) => Ok((end, address.octets().to_vec())),
                Err(_) => wrong(input, "an address has four numbers from 0 to 255, as in 127.0.0.1"),
            })
        }
        _ => None,
    }
}

fn named_bits<'a>(named: &[NamedNumber], input: Input<'a>) -> Parsed<'a, Bits> {
    let position = |input: Input<'a>| {
        let (rest, name) = word(input)?;
        match matching(name.text(), named, |bit| &bit.name).as_slice() {
            [bit] => match bit.number.to_usize().filter(|&position| position <= MAX_NAMED_BIT) {
                Some(position) => Ok((rest, position)),
                None => wrong(input, format!("a named bit must lie between 0 and {MAX_NAMED_BIT}")),
            },
            _ => {
                let error = Diagnostic::error(Topic::Undefined, &name, format!("no bit is named `{}`", name.text()));
                Err(fatal(error.suggest(name.text(), named.iter().map(|bit| &*bit.name))))
            }
        }
    };
    let (rest, set) = braced_list(position).parse(input)?;
    Ok((rest, (0..set.iter().max().map_or(0, |last| last + 1)).map(|position| set.contains(&position)).collect()))
}

/// Reads `{ arc arc ... }`, a whole object identifier.
pub fn read_oid<'a>(scope: &mut dyn NameScope, input: Input<'a>) -> Parsed<'a, Oid> {
    let (rest, oid) = arcs(scope, input)?;
    // A single arc cannot be encoded. It is allowed because other identifiers are built on it.
    if oid.is_absolute() || matches!(oid.arcs(), [0..=2]) {
        return Ok((rest, oid));
    }
    let first = input.skip(1);
    let is_root = |length: &usize| {
        first.kind() == TokenKind::Word && Oid::well_known_arc(&[], &first.text()[..*length]).is_some()
    };
    if let Some((root, glued)) = (1..first.text().len()).rev().find(is_root).map(|length| first.text().split_at(length))
    {
        let error =
            Diagnostic::error(Topic::Undefined, &first.span(), format!("no root arc is named `{}`", first.text()));
        return Err(fatal(error.offer(first.text(), &[format!("{root} {glued}")])));
    }
    let error =
        Diagnostic::error(Topic::Value, &input.span_to(rest), format!("{{ {oid} }} is not an object identifier"));
    Err(fatal(error.hint("the first arc is 0, 1 or 2; under 0 and 1, the second is below 40")))
}

fn arcs<'a>(scope: &mut dyn NameScope, input: Input<'a>) -> Parsed<'a, Oid> {
    /// X.660 sets no limit. This one stops a chain of definitions in which each doubles the length of the last.
    const MAX_ARCS: usize = 256;
    let (mut rest, ()) = token("{")(input).or(expected(input, "an object identifier in braces"))?;
    let mut arcs = vec![];
    while !rest.is("}") || arcs.is_empty() {
        let start = rest;
        let (next, part) = match Oid::well_known_arc(&arcs, rest.text()) {
            _ if rest.kind() == TokenKind::Word && rest.skip(1).is("(") => {
                bracketed("(", |input| number_or_reference(scope, input), ")")
                    .map(Value::Integer)
                    .parse(rest.skip(1))?
            }
            Some(arc) => (rest.skip(1), Value::integer(arc)),
            None if rest.kind() == TokenKind::Word => {
                scope.reference(rest, None).map(|(rest, (_, value))| (rest, value))?
            }
            None => read_number.map(Value::Integer).parse(rest).or(expected(rest, "an arc"))?,
        };
        match part {
            Value::Oid(oid) if arcs.len() + oid.arcs().len() <= MAX_ARCS => arcs.extend(oid.arcs()),
            Value::Integer(number) if arcs.len() < MAX_ARCS => match number.to_u128() {
                Some(arc) => arcs.push(arc),
                None => return wrong(start, "an arc is a number of at most 128 bits, and never negative"),
            },
            Value::Oid(_) | Value::Integer(_) => {
                return wrong(start, format!("more arcs than the limit of {MAX_ARCS}"));
            }
            _ => return wrong(start, format!("`{}` is neither an object identifier nor an integer", start.text())),
        }
        rest = opt(token(",")).parse(next)?.0;
    }
    Ok((rest.skip(1), Oid::new(arcs)))
}

/// Reads a character string (X.680 41.8): a quoted string, one character given by its numbers as in `{ 0, 0, 0, 10 }`,
/// or a list of those and of references.
fn text<'a>(scope: &mut dyn NameScope, input: Input<'a>, may_be_list: bool) -> Parsed<'a, String> {
    if input.is("{") && input.skip(1).kind() == TokenKind::Number {
        let (rest, cells) = braced_list(read_number).parse(input)?;
        let code = match cells.iter().map(ToPrimitive::to_u8).collect::<Option<Vec<u8>>>().as_deref() {
            Some(&[column @ 0..8, row @ 0..16]) => Some(u32::from(column * 16 + row)),
            Some(&[group, plane, row, cell]) => Some(u32::from_be_bytes([group, plane, row, cell])),
            _ => None,
        };
        return code
            .and_then(char::from_u32)
            .map_or(wrong(input, "no character has this cell"), |c| Ok((rest, c.into())));
    }
    if input.is("{") && may_be_list && !input.skip(1).is("}") {
        return braced_list(|input| text(scope, input, false)).map(|parts| parts.concat()).parse(input);
    }
    if !scope.starts_reference(input) {
        return quoted(input);
    }
    match scope.reference(input, None)? {
        (rest, (_, Value::Text(text))) => Ok((rest, text)),
        _ => wrong(input, format!("`{}` is not a character string", input.text())),
    }
}
