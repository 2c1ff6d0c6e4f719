//! Reads `FILTER eventType = stateChange AND NOT ...`: a filter, written as a condition.

use nom::Parser;
use nom::combinator::cut;
use specline_asn1::{Oid, Strictness, TypeId, Value, ber, notation};
use specline_element::AttributeValue;
use specline_element::filter::{Filter, FilterRelation, Filtered, Position};
use specline_gdmo::{Attribute, Class, Id, Label, MatchingRule, Model};
use specline_source::parse::{Parsed, bracketed, expected, fatal, flag, list, nested, whole};
use specline_source::{Diagnostic, Input, Outcome, Phrase, Topic};

use crate::LineScope;
use crate::notation::name;

/// Reads what follows `FILTER`, as a value of `ty`.
pub(crate) fn read<'a>(scope: LineScope<'_>, ty: TypeId, input: Input<'a>) -> Parsed<'a, Value> {
    let (rest, filter) = condition(scope, None, input)?;
    if rest.is("|") && !rest.skip(1).is("FILTER") {
        let error =
            Diagnostic::error(Topic::Syntax, &rest.span(), "`|` here would begin another filter, not another value");
        return Err(fatal(error.hint("write `attribute IN (a | b)`, or `FILTER ... | FILTER ...` for two filters")));
    }
    match filter.to_value(&scope.model.schema, ty) {
        Ok(value) => Ok((rest, value)),
        Err(error) => {
            let message = format!("the model's CMISFilter is not X.711's: {error}");
            Err(fatal(Diagnostic::error(Topic::Value, &input.span_to(rest), message)))
        }
    }
}

/// Reads what follows `FILTER`. `class` is that of the objects to filter, if it is known.
pub(crate) fn condition<'a>(names: LineScope<'_>, class: Option<Id<Class>>, input: Input<'a>) -> Parsed<'a, Filter> {
    cut(|input| disjunction(FilterScope { names, class }, input)).parse(input)
}

/// The names that a filter can use.
#[derive(Clone, Copy)]
struct FilterScope<'s> {
    names: LineScope<'s>,
    class: Option<Id<Class>>,
}

impl FilterScope<'_> {
    /// The attribute with this label. If several documents have one, that of the filtered class is meant.
    fn attribute(self, label: &Label) -> Outcome<Id<Attribute>> {
        let model = self.names.model;
        let mut own = model.candidates::<Attribute>(label)?;
        own.retain(|&id| self.class.is_some_and(|class| model[class].field(id).is_some()));
        if let [only] = own[..] { Ok(only) } else { model.find(label) }
    }
}

/// Reads a whole phrase as a filter of events. It may begin with `FILTER`.
pub fn event_filter(model: &Model, phrase: &Phrase) -> Outcome<Filter> {
    let names = LineScope { model, earlier: &[] };
    let filter = whole(phrase, |input| condition(names, None, flag(input, "FILTER").0))?;
    match filter.unsupported_test(model, Filtered::Events) {
        Some(test) => Err(Diagnostic::error(Topic::Meaning, &phrase.span(), test.to_string())),
        None => Ok(filter),
    }
}

fn joined(operator: fn(Vec<Filter>) -> Filter, mut operands: Vec<Filter>) -> Filter {
    if operands.len() == 1 { operands.swap_remove(0) } else { operator(operands) }
}

fn not(filter: Filter) -> Filter {
    Filter::Not(Box::new(filter))
}

fn disjunction<'a>(scope: FilterScope<'_>, input: Input<'a>) -> Parsed<'a, Filter> {
    let conjunction = list("AND", |input| negation(scope, input)).map(|operands| joined(Filter::And, operands));
    list("OR", conjunction).map(|operands| joined(Filter::Or, operands)).parse(input)
}

fn negation<'a>(scope: FilterScope<'_>, input: Input<'a>) -> Parsed<'a, Filter> {
    match input.text() {
        "NOT" => nested(|input| negation(scope, input)).map(not).parse(input.skip(1)),
        "(" => bracketed("(", |input| disjunction(scope, input), ")").parse(input),
        "TRUE" => Ok((input.skip(1), Filter::And(vec![]))),
        "FALSE" => Ok((input.skip(1), Filter::Or(vec![]))),
        _ => item(scope, input),
    }
}

fn item<'a>(scope: FilterScope<'_>, input: Input<'a>) -> Parsed<'a, Filter> {
    let (operator, label) = name(input)?;
    let id = scope.attribute(&label).map_err(fatal)?;
    let scope = scope.names;
    let attribute = &scope.model[id];
    let oid = attribute.head.oid().map_err(fatal)?;
    let operands = Operands { scope, attribute: oid, syntax: attribute.syntax.clone().map_err(fatal)? };
    let rest = operator.skip(1);
    let equal = |assertion| Filter::Compare(FilterRelation::Equality, assertion);
    // X.711 has no `<` or `>`, so `a < b` becomes `a <= b AND NOT a = b`.
    let strictly = |relation, assertion: AttributeValue| {
        Filter::And(vec![Filter::Compare(relation, assertion.clone()), not(equal(assertion))])
    };
    let whole = |input| operands.whole(input);
    match operator.text() {
        "PRESENT" => Ok((rest, Filter::Present(oid.clone()))),
        "ABSENT" => Ok((rest, not(Filter::Present(oid.clone())))),
        "IN" => bracketed("(", list("|", whole.map(equal)), ")").map(|items| joined(Filter::Or, items)).parse(rest),
        "/=" => whole.map(equal).map(not).parse(rest),
        "<" => whole.map(|assertion| strictly(FilterRelation::GreaterOrEqual, assertion)).parse(rest),
        ">" => whole.map(|assertion| strictly(FilterRelation::LessOrEqual, assertion)).parse(rest),
        _ if position(operator).is_some() => operands.substrings(operator),
        text => {
            let Some(relation) = FilterRelation::ALL.into_iter().find(|relation| relation.operator() == text) else {
                return expected(operator, "a comparison, `IN`, `PRESENT`, `ABSENT`, or a test of a set or a text");
            };
            let is_about_sets = matches!(relation.rule(), MatchingRule::SetComparison | MatchingRule::SetIntersection);
            if is_about_sets && scope.model.schema.kind(operands.syntax).element().is_none() {
                return expected(operator, "a comparison, since this attribute is no set");
            }
            let (rest, assertion) = whole(rest)?;
            Ok((rest, Filter::Compare(relation, assertion)))
        }
    }
}

fn position(input: Input<'_>) -> Option<Position> {
    Position::ALL.into_iter().find(|position| input.is(position.operator()))
}

/// Reads the values that one attribute is tested against.
struct Operands<'o> {
    scope: LineScope<'o>,
    attribute: &'o Oid,
    syntax: TypeId,
}

impl Operands<'_> {
    /// Reads a whole value, which must conform to the attribute's syntax.
    fn whole<'a>(&self, input: Input<'a>) -> Parsed<'a, AttributeValue> {
        let (rest, value) = self.value(input)?;
        let verdict = self.scope.model.schema.conform(self.syntax, &value, Strictness::Known);
        verdict.map_err(|violation| fatal(violation.at(&input.span_to(rest))))?;
        Ok((rest, self.assertion(&value)))
    }

    /// `STARTS-WITH "a" CONTAINS "b" ENDS-WITH "c"`, or any part of that.
    fn substrings<'a>(&self, mut input: Input<'a>) -> Parsed<'a, Filter> {
        let mut pieces = vec![];
        while let Some(position) = position(input) {
            let (rest, value) = self.value(input.skip(1))?;
            if !matches!(value.innermost(), Value::Text(_)) {
                return expected(input.skip(1), "a text, which this attribute is not");
            }
            pieces.push((position, self.assertion(&value)));
            input = rest;
        }
        Ok((input, Filter::Substrings(pieces)))
    }

    fn value<'a>(&self, input: Input<'a>) -> Parsed<'a, Value> {
        let mut scope = self.scope;
        let (rest, value) = notation::read(&mut scope, self.syntax, input)?;
        if value.is_deferred() {
            return expected(input, "a value that is known before the case runs");
        }
        Ok((rest, scope.model.schema.canonical(self.syntax, value)))
    }

    fn assertion(&self, value: &Value) -> AttributeValue {
        let value = ber::encode(&self.scope.model.schema, self.syntax, value);
        AttributeValue { attribute: self.attribute.clone(), value }
    }
}
