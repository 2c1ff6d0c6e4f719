//! `FILTER eventType = stateChange AND NOT ...`: a `CMISFilter`, written as a condition.
//!
//! The filter is put together in BER and then decoded, since editions of X.711 name its parts differently.

use nom::Parser;
use nom::combinator::cut;
use specline_asn1::{Strictness, Tag, TypeId, Value, ber, notation};
use specline_gdmo::Attribute;
use specline_source::parse::{Parsed, bracketed, expected, fatal, flag, list, nested};
use specline_source::{Diagnostic, Input, Topic};

use crate::LineScope;
use crate::element::filter_tags::{AND, EQUALITY, GREATER_OR_EQUAL, ITEM, LESS_OR_EQUAL, NOT, OR, PRESENT};
use crate::element::global_form;
use crate::notation::name;

pub(crate) fn read<'a>(scope: LineScope<'_>, ty: TypeId, input: Input<'a>) -> Parsed<'a, Value> {
    let (rest, mut octets) = cut(|input| disjunction(scope, input)).parse(input)?;
    if rest.is("|") && !rest.skip(1).is("FILTER") {
        let error =
            Diagnostic::error(Topic::Syntax, &rest.span(), "`|` here would begin another filter, not another value");
        return Err(fatal(error.hint("write `attribute IN (a | b)`, or `FILTER ... | FILTER ...` for two filters")));
    }
    let schema = &scope.model.schema;
    octets = schema[ty].wrappers.iter().rev().fold(octets, |inner, &wrapper| wrap(wrapper, &inner));
    let unfit = |error| {
        fatal(Diagnostic::error(
            Topic::Value,
            &input.span_to(rest),
            format!("the model's CMISFilter is not X.711's: {error}"),
        ))
    };
    Ok((rest, ber::decode(schema, ty, &octets).map_err(unfit)?))
}

fn wrap(tag: Tag, contents: &[u8]) -> Vec<u8> {
    let mut out = vec![];
    ber::write_nested(tag, &mut out, |out| out.extend(contents));
    out
}

fn joined(operator: u32, mut operands: Vec<Vec<u8>>) -> Vec<u8> {
    if operands.len() == 1 { operands.swap_remove(0) } else { wrap(Tag::context(operator), &operands.concat()) }
}

fn disjunction<'a>(scope: LineScope<'_>, input: Input<'a>) -> Parsed<'a, Vec<u8>> {
    let conjunction = list("AND", |input| negation(scope, input)).map(|operands| joined(AND, operands));
    list("OR", conjunction).map(|operands| joined(OR, operands)).parse(input)
}

fn negation<'a>(scope: LineScope<'_>, input: Input<'a>) -> Parsed<'a, Vec<u8>> {
    match flag(input, "NOT") {
        (rest, true) => nested(|input| negation(scope, input)).map(|inner| wrap(Tag::context(NOT), &inner)).parse(rest),
        _ if input.is("(") => bracketed("(", |input| disjunction(scope, input), ")").parse(input),
        _ => item(scope, input),
    }
}

fn item<'a>(mut scope: LineScope<'_>, input: Input<'a>) -> Parsed<'a, Vec<u8>> {
    let model = scope.model;
    let (operator, label) = name(input)?;
    let attribute = &model[model.find::<Attribute>(&label).map_err(fatal)?];
    let id = global_form(attribute.head.oid().map_err(fatal)?);
    let item = |kind: u32, value: &[u8]| wrap(Tag::context(ITEM), &wrap(Tag::context(kind), &[&id, value].concat()));
    let not = |filter: Vec<u8>| wrap(Tag::context(NOT), &filter);
    let syntax = attribute.syntax.clone().map_err(fatal)?;
    let mut operand = |input: Input<'a>| {
        let (rest, value) = notation::read(&mut scope, syntax, input)?;
        let value = model.schema.canonical(syntax, value);
        model
            .schema
            .conform(syntax, &value, Strictness::Known)
            .map_err(|violation| fatal(violation.at(&input.span_to(rest))))?;
        if value.is_deferred() {
            return expected(input, "a value that is known before the case runs");
        }
        Ok((rest, ber::encode(&model.schema, syntax, &value)))
    };
    // X.710 8.3.1: the value in the filter is the left operand, so `attribute <= value` is greaterOrEqual.
    let rest = operator.skip(1);
    match operator.text() {
        "PRESENT" => Ok((rest, item(PRESENT, &[]))),
        "ABSENT" => Ok((rest, not(item(PRESENT, &[])))),
        "IN" => bracketed("(", list("|", operand.map(|value| item(EQUALITY, &value))), ")")
            .map(|items| joined(OR, items))
            .parse(rest),
        relation @ ("=" | "/=" | "<=" | ">=" | "<" | ">") => operand(rest).map(|(rest, value)| {
            let (equal, ordered) = (
                item(EQUALITY, &value),
                item(if relation.starts_with('<') { GREATER_OR_EQUAL } else { LESS_OR_EQUAL }, &value),
            );
            let filter = match relation {
                "=" => equal,
                "/=" => not(equal),
                "<=" | ">=" => ordered,
                _ => joined(AND, vec![ordered, not(equal)]),
            };
            (rest, filter)
        }),
        _ => expected(operator, "a comparison, `IN`, `PRESENT` or `ABSENT`"),
    }
}
