//! Evaluates a filter as X.710 8.3.1 says.

use std::cmp::Ordering;

use specline_asn1::{Oid, Schema, TypeId, Value, ber};
use specline_element::AttributeValue;
use specline_element::filter::{Filter, FilterRelation, Position};

/// Looks up the encoded value of an attribute in the object or event that is being filtered.
pub(crate) type Lookup<'l> = &'l dyn Fn(&Oid) -> Option<Vec<u8>>;

/// Whether an object or an event passes a filter. An assertion about an attribute that it lacks is false.
pub(crate) fn passes(filter: &Filter, schema: &Schema, lookup: Lookup<'_>) -> bool {
    match filter {
        Filter::And(operands) => operands.iter().all(|operand| passes(operand, schema, lookup)),
        Filter::Or(operands) => operands.iter().any(|operand| passes(operand, schema, lookup)),
        Filter::Not(operand) => !passes(operand, schema, lookup),
        Filter::Present(attribute) => lookup(attribute).is_some(),
        Filter::Compare(relation, assertion) => {
            lookup(&assertion.attribute).is_some_and(|held| holds(schema, *relation, assertion, &held))
        }
        Filter::Substrings(pieces) => has_substrings(schema, pieces, lookup).is_some(),
    }
}

/// Whether the asserted value stands in this relation to the `held` value. Values that cannot be decoded are only
/// tested for equal octets.
fn holds(schema: &Schema, relation: FilterRelation, assertion: &AttributeValue, held: &[u8]) -> bool {
    let decoded = schema.registered(&assertion.attribute).and_then(|syntax| {
        let [asserted, held] = [&assertion.value[..], held].map(|octets| ber::decode(schema, syntax, octets).ok());
        Some((syntax, asserted?, held?))
    });
    let Some((syntax, asserted, held)) = decoded else {
        return relation == FilterRelation::Equality && assertion.value == held;
    };
    let is_same = || schema.same(syntax, &asserted, &held);
    let order = || schema.order(syntax, &asserted, &held);
    match (relation, asserted.innermost(), held.innermost()) {
        (FilterRelation::Equality, ..) => is_same(),
        (FilterRelation::GreaterOrEqual, ..) => is_same() || order().is_some_and(Ordering::is_ge),
        (FilterRelation::LessOrEqual, ..) => is_same() || order().is_some_and(Ordering::is_le),
        (FilterRelation::SubsetOf, Value::List(inner), Value::List(outer))
        | (FilterRelation::SupersetOf, Value::List(outer), Value::List(inner)) => {
            inner.iter().all(|member| is_member(schema, syntax, member, outer))
        }
        (FilterRelation::NonNullSetIntersection, Value::List(asserted), Value::List(held)) => {
            asserted.iter().any(|member| is_member(schema, syntax, member, held))
        }
        _ => false,
    }
}

/// Whether a value means the same as one of the `members` of a set of type `set`.
pub(crate) fn is_member(schema: &Schema, set: TypeId, value: &Value, members: &[Value]) -> bool {
    match schema.kind(set).element() {
        Some(element) => members.iter().any(|member| schema.same(element, member, value)),
        None => members.contains(value),
    }
}

/// Returns `Some` if the pieces occur in the attribute's text in this order, without overlapping.
fn has_substrings(schema: &Schema, pieces: &[(Position, AttributeValue)], lookup: Lookup<'_>) -> Option<()> {
    let text = |attribute: &Oid, octets: &[u8]| {
        let value = ber::decode(schema, schema.registered(attribute)?, octets).ok()?;
        match value.innermost() {
            Value::Text(text) => Some(text.clone()),
            _ => None,
        }
    };
    let (_, first) = pieces.first()?;
    let held = text(&first.attribute, &lookup(&first.attribute)?)?;
    let rest = pieces.iter().try_fold(held.as_str(), |rest, (position, assertion)| {
        let piece = text(&assertion.attribute, &assertion.value)?;
        match position {
            Position::Initial => rest.strip_prefix(&piece),
            Position::Any => rest.split_once(&piece).map(|(_, after)| after),
            Position::Final => rest.ends_with(&piece).then_some(""),
        }
    });
    rest.map(drop)
}
