//! Reads the name on an `OBJECT` line. Each step may give a set of values, as in `/shelfId=1/unitId=1..16`.

use std::rc::Rc;

use itertools::Itertools;
use nom::Parser;
use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;
use specline_asn1::{Strictness, TypeId, Value, ber};
use specline_case::{LineScope, Range, SetTerm, ValueSet};
use specline_gdmo::grammar::label;
use specline_gdmo::{Attribute, Model, ObjectName, Rdn};
use specline_source::parse::{token, unexpected, whole};
use specline_source::{Diagnostic, Input, Outcome, Phrase, Span, Topic};

use super::attribute::{dotted, encoding, registration};

/// The most objects in an inventory of version 2.
pub(super) const MOST_OBJECTS: usize = 1_000_000;

/// Reads names, and remembers the steps that it has read.
pub(super) struct NameReader<'m> {
    model: &'m Model,
    steps: FxHashMap<String, Rc<[Rdn]>>,
}

impl<'m> NameReader<'m> {
    pub(super) fn new(model: &'m Model) -> Self {
        Self { model, steps: FxHashMap::default() }
    }

    /// The names that the tokens from `start` to `end` stand for. There may be at most `room` of them.
    pub(super) fn names(&mut self, start: Input<'_>, end: Input<'_>, room: usize) -> Outcome<Vec<ObjectName>> {
        if !start.is("/") {
            return Err(unexpected(start, "an object's name, such as `/shelfId=1/unitId=1..16`"));
        }
        if start.skip(1).position() == end.position() {
            return Ok(vec![ObjectName::default()]);
        }
        let mut depth = 0usize;
        let slashes = start.onward().take_while(|at| at.position() < end.position()).filter(|at| {
            depth = (depth + usize::from(at.is("{"))).saturating_sub(usize::from(at.is("}")));
            depth == 0 && at.is("/")
        });
        let bounds = slashes.chain([end]).collect_vec();
        let steps: Vec<_> = bounds.windows(2).map(|pair| self.step(pair[0].skip(1), pair[1])).try_collect()?;
        let count = steps.iter().fold(1usize, |count, step| count.saturating_mul(step.len()));
        if count > room {
            return Err(too_many(&start.span_to(end)));
        }
        Ok(steps.iter().map(|step| step.iter().cloned()).multi_cartesian_product().map(ObjectName).collect())
    }

    fn step(&mut self, start: Input<'_>, end: Input<'_>) -> Outcome<Rc<[Rdn]>> {
        let span = start.span_to(end);
        if let Some(known) = self.steps.get(span.text()).filter(|_| start.position() < end.position()) {
            return Ok(Rc::clone(known));
        }
        let rdns: Rc<[Rdn]> = step(self.model, &start.phrase_to(end))?.into();
        self.steps.insert(span.text().to_owned(), Rc::clone(&rdns));
        Ok(rdns)
    }
}

/// Reads `attribute=values`, or `2.9.3.2.7.4='020101'H`.
pub(super) fn step(model: &Model, phrase: &Phrase) -> Outcome<Vec<Rdn>> {
    if dotted(phrase.input()).is_some() {
        let attribute = |input| registration::<Attribute>(model, input);
        let (attribute, (), value) = whole(phrase, (attribute, token("="), encoding))?;
        return Ok(vec![Rdn { attribute, value }]);
    }
    let (label, values) = whole(phrase, |input| {
        let (rest, (label, ())) = (label, token("=")).parse(input)?;
        Ok((rest.at_end(), (label, rest.phrase_to(rest.at_end()))))
    })?;
    let (attribute, syntax) = model.naming_attribute(&label)?;
    let set = ValueSet::read(LineScope { model, earlier: &[] }, syntax, &values)?;
    let mut rdns = vec![];
    for (term, span) in &set.terms {
        for value in members(term, span)? {
            if set.except.iter().any(|(excepted, _)| excepted.contains(model, syntax, &value)) {
                continue;
            }
            rdns.push(Rdn { attribute: attribute.clone(), value: encode(model, syntax, &value, span)? });
        }
        if rdns.len() > MOST_OBJECTS {
            return Err(too_many(span));
        }
    }
    if rdns.is_empty() {
        return Err(Diagnostic::error(Topic::Value, &values.span(), "this set is empty"));
    }
    Ok(rdns.into_iter().unique().collect())
}

fn members(term: &SetTerm, span: &Span) -> Outcome<Vec<Value>> {
    match term {
        SetTerm::Value(value) if !value.is_deferred() => Ok(vec![value.clone()]),
        SetTerm::Range(Range { alternatives, lower, upper, step, .. }) => {
            let (Some(lower), Some(upper)) = (lower.finite(), upper.finite()) else {
                return Err(Diagnostic::error(
                    Topic::Value,
                    span,
                    "a range in an inventory needs a number at each end",
                ));
            };
            let last = ((upper - lower) / step).to_usize().filter(|&last| last < MOST_OBJECTS);
            let indexes = 0..=last.ok_or_else(|| too_many(span))?;
            Ok(indexes.map(|index| Value::Integer(lower + step * index).within(alternatives)).collect())
        }
        _ => Err(Diagnostic::error(Topic::Value, span, "expected a value or a range")),
    }
}

fn encode(model: &Model, syntax: TypeId, value: &Value, span: &Span) -> Outcome<Vec<u8>> {
    model.schema.conform(syntax, value, Strictness::Known).map_err(|violation| violation.at(span))?;
    Ok(ber::encode(&model.schema, syntax, value))
}

fn too_many(span: &Span) -> Diagnostic {
    Diagnostic::error(Topic::Limit, span, format!("this makes more objects than the limit of {MOST_OBJECTS}"))
}
