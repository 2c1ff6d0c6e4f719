//! The productions of the grammar. A trigger is a spec-line, and conditions are those of plans.
//!
//! Each production stops at its first error. [`recovery`] divides a file among them, and goes on after errors.

mod boundaries;
mod recovery;

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::multi::{many0, many1};
use nom::sequence::preceded;
use specline_case::notation::expression::{Expression, rule_expression};
use specline_case::notation::{self, Expect, ExpectKind, Selector, address, duration, name, selector};
use specline_case::script::test_name;
use specline_source::parse::{
    Parsed, after, braced_list, bracketed, expected, fatal, flag, group, list, nested, phrase, quoted, spanned, token,
    unexpected, word,
};
use specline_source::{Dialect, Input, Phrase, SourceFile, TokenKind};

pub(crate) use self::recovery::parse_files;
use crate::syntax::{Cause, Effect, Heading, Length, Object, Part, Type, Variable};

const DECLARATIONS: [&str; 6] = ["RULE", "INVARIANT", "OBJECT", "VARIABLE", "INITIALLY", "DEFINE"];
/// The other keywords that rules have and plans do not.
const OTHER_KEYWORDS: [&str; 9] = ["ACCEPT", "AFTER", "AS", "EMIT", "MAY", "OTHERWISE", "REFUSE", "REPLY", "WHEN"];

const EXPECTED_CAUSE: &str = "`ON` and a trigger, or `AFTER` and a time";
const EXPECTED_EFFECT: &str = "an effect: `name := value`, `REPLY`, `REFUSE`, `EMIT` or `ACCEPT`";

/// One assignment of `INITIALLY`.
fn starting_value(input: Input<'_>) -> Parsed<'_, (Selector, Expression)> {
    (selector, preceded(starting_sign, rule_expression)).parse(input)
}

/// The `:=` before a starting value. A plain `=` is accepted too, because it can mean nothing else there.
fn starting_sign(input: Input<'_>) -> Parsed<'_, ()> {
    token("=")(flag(input, ":").0)
}

fn heading(input: Input<'_>) -> Parsed<'_, Heading> {
    let is_unnamed = OTHER_KEYWORDS.contains(&input.text());
    let (rest, (name, span)) = match spanned(test_name).parse(input) {
        Ok(named) if !is_unnamed => named,
        _ => return expected(input, "a name for it"),
    };
    let (rest, requirements) =
        many0(preceded(token("REQUIREMENT"), cut(list(",", quoted)))).parse(flag(rest, ":").0)?;
    Ok((rest, Heading { name, span, requirements: requirements.concat() }))
}

fn object(input: Input<'_>) -> Parsed<'_, Object> {
    let (rest, (label, class, at)) = (word, preceded(opt(token("ON")), name), after("AT", address)).parse(input)?;
    let (rest, starts_absent) = flag(rest, "ABSENT");
    Ok((rest, Object { label, class, at, starts_absent }))
}

fn variable(input: Input<'_>) -> Parsed<'_, Variable> {
    let (rest, (name, ty)) = (word, ty).parse(input)?;
    let (rest, range) = if rest.is("(") {
        group(rest).map(|(end, ())| (end, Some(rest.skip(1).phrase_to(end.back()))))?
    } else {
        (rest, None)
    };
    let (rest, start) = opt(preceded(starting_sign, cut(rule_expression))).parse(rest)?;
    Ok((rest, Variable { name, ty, range, start }))
}

fn ty(input: Input<'_>) -> Parsed<'_, Type> {
    match input.text() {
        "ENUMERATED" => cut(braced_list(word)).map(Type::Enumerated).parse(input.skip(1)),
        "SET" => preceded(token("SET OF"), nested(ty)).map(|element| Type::SetOf(Box::new(element))).parse(input),
        _ if !input.is_upper() => {
            expected(input, "a type, such as `BOOLEAN`, `INTEGER (0..3)` or `ENUMERATED { on, off }`")
        }
        _ => {
            let second = alt((token("STRING"), token("IDENTIFIER"), preceded(token("."), word.map(drop))));
            phrase((word, opt(second))).map(Type::Named).parse(input)
        }
    }
}

fn cause(input: Input<'_>) -> Parsed<'_, Cause> {
    match input.text() {
        "ON" => {
            let (rest, line) = notation::line(input.skip(1), |_| Ok(None))?;
            let (rest, is_otherwise) = flag(rest, "OTHERWISE");
            Ok((rest, Cause::On { line: Box::new(line), is_otherwise }))
        }
        "AFTER" => (spanned(length), after("WITHIN", duration))
            .map(|((length, span), tolerance)| Cause::After { length, tolerance, span })
            .parse(input.skip(1)),
        _ => expected(input, EXPECTED_CAUSE),
    }
}

fn length(input: Input<'_>) -> Parsed<'_, Length> {
    if let Ok((rest, time)) = duration(input) {
        return Ok((rest, Length::Fixed(time)));
    }
    let (rest, count) = rule_expression(input)?;
    // Only `duration` knows the units, so it is asked how long one of this unit is.
    let one = Phrase::lex(&SourceFile::new("", format!("1 {}", rest.text())), Dialect::Plan);
    match duration(one.input()) {
        Ok((_, unit)) => Ok((rest.skip(1), Length::Of(count, crate::time::millis(unit)))),
        Err(_) => expected(rest, "a unit of time: `ms`, `s`, `min` or `h`"),
    }
}

fn effect(input: Input<'_>) -> Parsed<'_, Effect> {
    let rest = input.skip(1);
    match input.text() {
        "ACCEPT" => Ok((rest, Effect::Accept)),
        "MAY" if rest.is("REFUSE") => Ok((rest.skip(1), Effect::MayRefuse)),
        "MAY" if rest.is("EMIT") => emission(rest.skip(1), true),
        "MAY" => expected(rest, "`REFUSE` or `EMIT`"),
        "EMIT" => emission(rest, false),
        "REFUSE" => refusal(input),
        "REPLY" if rest.is("ANY") => Ok((rest.skip(1), Effect::ReplyAny)),
        "REPLY" if rest.is("(") => many1(part).map(Effect::Reply).parse(rest),
        "REPLY" => whole_value.map(|part| Effect::Reply(vec![part])).parse(rest),
        verb @ ("CREATE" | "DELETE") => word.map(|object| Effect::Exist(verb == "CREATE", object)).parse(rest),
        verb @ ("ADD" | "REMOVE") => (selector, bracketed("(", rule_expression, ")"))
            .map(|(set, element)| Effect::Member(verb == "ADD", set, element))
            .parse(rest),
        _ => match selector(input) {
            Ok((rest, target)) if rest.is(":") && rest.skip(1).is("=") => match flag(rest.skip(2), "ANY") {
                (end, true) => Ok((end, Effect::Assign(target, None))),
                (rest, false) => rule_expression(rest).map(|(end, value)| (end, Effect::Assign(target, Some(value)))),
            },
            Ok((rest, _)) if rest.is("=") => {
                let problem = unexpected(rest, "`:=`, which gives a value; `=` only compares");
                Err(fatal(problem.fix(&rest.span(), ":=")))
            }
            _ => expected(input, EXPECTED_EFFECT),
        },
    }
}

fn refusal(input: Input<'_>) -> Parsed<'_, Effect> {
    let start = input.skip(1);
    let (rest, error) = if start.is("ANY") {
        (start.skip(1), None)
    } else {
        name.map(Some).parse(start).or(expected(start, "an error's name, or `ANY`"))?
    };
    let expect = Expect {
        quantity: None,
        text: input.phrase_to(rest),
        what: ExpectKind::Error(error),
        clauses: vec![],
        within: None,
    };
    let (rest, parts) = many0(part).parse(rest)?;
    Ok((rest, Effect::Refuse(expect, parts)))
}

fn emission(input: Input<'_>, is_optional: bool) -> Parsed<'_, Effect> {
    (name, after("AT", word), many0(part))
        .map(|(notification, object, parts)| Effect::Emit { is_optional, notification, object, parts })
        .parse(input)
}

fn whole_value(input: Input<'_>) -> Parsed<'_, Part> {
    let at_root = |value: Expression| (Selector { span: value.span(), anchored: true, segments: vec![] }, value);
    rule_expression.map(at_root).parse(input)
}

/// `(selector expression)`, or `(expression)` for the whole value.
fn part(input: Input<'_>) -> Parsed<'_, Part> {
    fn inside(input: Input<'_>) -> Parsed<'_, Part> {
        let is_negative_number =
            |at: Input<'_>| at.skip(1).kind() == TokenKind::Number && at.skip(1).touches_previous();
        match selector(input) {
            Ok((rest, _)) if rest.is("-") && !is_negative_number(rest) => whole_value(input),
            Ok((rest, place)) if !matches!(rest.text(), ")" | "+" | "*" | ":") => {
                rule_expression(flag(rest, "=").0).map(|(end, value)| (end, (place, value)))
            }
            _ => whole_value(input),
        }
    }
    bracketed("(", inside, ")").parse(input)
}
