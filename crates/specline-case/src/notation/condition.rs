//! The grammar of conditions. If the parameter `RULES` is true, it also accepts the few forms that only rules have.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, value};
use nom::multi::{many0, many1};
use specline_asn1::grammar::value_extent;
use specline_numbers::Relation;
use specline_source::parse::{
    Mistake, Parsed, bracketed, expected, fatal, flag, group, list, nested, phrase, spanned, token, unexpected, word,
};
use specline_source::{Diagnostic, Input, MAX_NESTING, TokenKind, Topic};

use super::expression::{Condition, Expression, Measure};
use crate::notation::{Selector, is_keyword, name, selector};

const RELATIONS: [(&str, Relation); 6] = [
    ("=", Relation::Eq),
    ("/=", Relation::Ne),
    ("<", Relation::Lt),
    ("<=", Relation::Le),
    (">", Relation::Gt),
    (">=", Relation::Ge),
];

pub(crate) fn condition<const RULES: bool>(input: Input<'_>) -> Parsed<'_, Condition> {
    let conjunction = list("AND", negation::<RULES>).map(|operands| joined(operands, Condition::And));
    list("OR", conjunction).map(|operands| joined(operands, Condition::Or)).parse(input)
}

fn joined(operands: Vec<Condition>, join: fn(Vec<Condition>) -> Condition) -> Condition {
    <[Condition; 1]>::try_from(operands).map_or_else(join, |[only]| only)
}

fn not(condition: Condition) -> Condition {
    Condition::Not(Box::new(condition))
}

fn negation<const RULES: bool>(input: Input<'_>) -> Parsed<'_, Condition> {
    match input.text() {
        "NOT" => nested(negation::<RULES>).map(not).parse(input.skip(1)),
        "IF" => nested((condition::<RULES>, token("THEN"), condition::<RULES>))
            .map(|(given, (), then)| Condition::Or(vec![not(given), then]))
            .parse(input.skip(1)),
        "(" if !opens_expression(input) => bracketed("(", condition::<RULES>, ")").parse(input),
        _ => comparison::<RULES>(input),
    }
}

/// Whether the bracket here begins arithmetic, as in `(a + b) < 3`, and not a nested condition.
fn opens_expression(input: Input<'_>) -> bool {
    group(input).is_ok_and(|(rest, ())| {
        matches!(rest.text(), "+" | "-" | "*" | "IN") || RELATIONS.iter().any(|(sign, _)| rest.is(sign))
    })
}

fn comparison<const RULES: bool>(input: Input<'_>) -> Parsed<'_, Condition> {
    let (rest, left) = sum::<RULES>(input)?;
    if let (Expression::Atom(_, Some(selector)), "PRESENT" | "ABSENT") = (&left, rest.text()) {
        let present = Condition::Present(selector.clone());
        return Ok((rest.skip(1), if rest.is("PRESENT") { present } else { not(present) }));
    }
    let (after_not, negated) = flag(rest, "NOT");
    if RULES && after_not.is("IN") && after_not.skip(1).kind() == TokenKind::Word {
        let (end, list) = phrase(rule_selector).parse(after_not.skip(1))?;
        let within = Condition::In(left, list);
        return Ok((end, if negated { not(within) } else { within }));
    } else if after_not.is("IN") {
        let (end, ()) =
            if after_not.skip(1).is("(") { group(after_not.skip(1))? } else { token("(")(after_not.skip(1))? };
        let within = Condition::In(left, after_not.skip(2).phrase_to(end.back()));
        return Ok((end, if negated { not(within) } else { within }));
    }
    match RELATIONS.into_iter().find(|(sign, _)| rest.is(sign)) {
        Some((_, relation)) => {
            sum::<RULES>(rest.skip(1)).map(|(end, right)| (end, Condition::Compare(left, relation, right)))
        }
        None if rest.is("!") => {
            let error = unexpected(rest, "`/=`, which is how a plan writes \"differs from\"");
            let operator = rest.span_to(flag(rest.skip(1), "=").0);
            Err(nom::Err::Error(Mistake::Worded(error.fix(&operator, "/="))))
        }
        None => match left {
            Expression::Atom(_, Some(name)) if RULES => Ok((rest, Condition::Flag(name))),
            _ => expected(rest, "a comparison, `IN`, `PRESENT` or `ABSENT`"),
        },
    }
}

pub(crate) fn sum<const RULES: bool>(input: Input<'_>) -> Parsed<'_, Expression> {
    let sign = alt((value(true, token("+")), value(false, token("-"))));
    let (rest, ((first, others), span)) =
        spanned((product::<RULES>, many0((sign, cut(product::<RULES>))))).parse(input)?;
    within_limit(input, others.len())?;
    Ok((
        rest,
        if others.is_empty() {
            first
        } else {
            Expression::Sum(std::iter::once((true, first)).chain(others).collect(), span)
        },
    ))
}

fn product<const RULES: bool>(input: Input<'_>) -> Parsed<'_, Expression> {
    let (rest, (factors, span)) = spanned(list("*", factor::<RULES>)).parse(input)?;
    within_limit(input, factors.len())?;
    Ok((
        rest,
        <[Expression; 1]>::try_from(factors).map_or_else(|factors| Expression::Product(factors, span), |[only]| only),
    ))
}

/// In a rule a selector may begin with `VALUE`, the value that the trigger carries.
fn rule_selector(input: Input<'_>) -> Parsed<'_, Selector> {
    if input.is("VALUE") {
        spanned(list(".", word)).map(|(segments, span)| Selector { span, anchored: false, segments }).parse(input)
    } else {
        selector(input)
    }
}

fn within_limit(input: Input<'_>, operands: usize) -> Parsed<'_, ()> {
    const MAX_OPERANDS: usize = 10 * MAX_NESTING;
    if operands <= MAX_OPERANDS {
        Ok((input, ()))
    } else {
        Err(fatal(Diagnostic::error(
            Topic::Limit,
            &input.span(),
            format!("more operands than the limit of {MAX_OPERANDS}"),
        )))
    }
}

fn factor<const RULES: bool>(input: Input<'_>) -> Parsed<'_, Expression> {
    if input.is("(") {
        return bracketed("(", sum::<RULES>, ")").parse(input);
    }
    let measures = [("SIZE", Measure::Size), ("MIN", Measure::Least), ("MAX", Measure::Greatest)];
    if let Some((_, measure)) = measures.into_iter().find(|(keyword, _)| RULES && input.is(keyword)) {
        let (rest, list) = cut(rule_selector).parse(input.skip(1))?;
        return Ok((rest, Expression::Measure(measure, list, input.span_to(rest))));
    }
    if let Ok((rest, path)) = if RULES { rule_selector(input) } else { selector(input) }
        && !rest.is(":")
        && !input.is("CONTAINING")
    {
        return Ok((rest, Expression::Atom(input.phrase_to(rest), Some(path))));
    }
    let object = many1((token("/"), cut((name, token("="), value_extent)))).map(drop);
    let qualified = (specline_source::parse::quoted, token(":"), name).map(drop);
    match phrase(alt((object, qualified, value_extent))).parse(input) {
        Ok((rest, value)) if !is_keyword(input) => Ok((rest, Expression::Atom(value, None))),
        _ if input.is("-") => spanned(nested(factor::<RULES>))
            .map(|(negated, span)| Expression::Sum(vec![(false, negated)], span))
            .parse(input.skip(1)),
        Err(failure @ nom::Err::Failure(_)) => Err(failure),
        _ => expected(input, "a selector or a value"),
    }
}
