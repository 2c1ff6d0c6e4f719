//! Evaluates a filter as X.710 8.3.1 says.

use specline_asn1::{Oid, Schema, TypeId, Value, ber};

use super::{Filter, FilterRelation, Position};
use crate::AttributeValue;

/// Looks up the encoded value of an attribute in the object or event that is being filtered. The outer `None` means that
/// the attribute could not be read, and the inner one that the object lacks it.
pub type Lookup<'l> = &'l dyn Fn(&Oid) -> Option<Option<Vec<u8>>>;

/// What an assertion counts as, if the values that it compares have no order or cannot be decoded.
type Undecided = Option<bool>;

impl Filter {
    /// Whether an object or an event passes. An assertion about an attribute that it lacks is false, and so is one
    /// that cannot be decided.
    pub fn passes(&self, schema: &Schema, lookup: &dyn Fn(&Oid) -> Option<Vec<u8>>) -> bool {
        self.truth(schema, &|attribute| Some(lookup(attribute)), Some(false)) == Some(true)
    }

    /// Whether every conforming element must let an object pass. `None` if that cannot be told.
    pub fn evaluate(&self, schema: &Schema, lookup: Lookup<'_>) -> Option<bool> {
        self.truth(schema, lookup, None)
    }

    fn truth(&self, schema: &Schema, lookup: Lookup<'_>, undecided: Undecided) -> Option<bool> {
        // One operand with the `decisive` value settles the result, even if others are unknown.
        let join = |operands: &[Self], decisive: bool| {
            let mut result = Some(!decisive);
            for operand in operands {
                match operand.truth(schema, lookup, undecided) {
                    Some(truth) if truth == decisive => return Some(decisive),
                    Some(_) => {}
                    None => result = None,
                }
            }
            result
        };
        match self {
            Self::And(operands) => join(operands, false),
            Self::Or(operands) => join(operands, true),
            Self::Not(operand) => operand.truth(schema, lookup, undecided).map(|truth| !truth),
            Self::Present(attribute) => Some(lookup(attribute)?.is_some()),
            Self::Compare(relation, assertion) => match lookup(&assertion.attribute)? {
                Some(held) => holds(schema, *relation, assertion, &held).or(undecided),
                None => Some(false),
            },
            Self::Substrings(pieces) => {
                let Some((_, first)) = pieces.first() else { return undecided };
                Some(lookup(&first.attribute)?.is_some_and(|held| has_substrings(schema, pieces, &held).is_some()))
            }
        }
    }
}

/// Whether the asserted value stands in this relation to the `held` value. Values that cannot be decoded are only
/// tested for equal octets.
fn holds(schema: &Schema, relation: FilterRelation, assertion: &AttributeValue, held: &[u8]) -> Option<bool> {
    let decoded = schema.registered(&assertion.attribute).and_then(|syntax| {
        let [asserted, held] = [&assertion.value[..], held].map(|octets| ber::decode(schema, syntax, octets).ok());
        Some((syntax, asserted?, held?))
    });
    let Some((syntax, asserted, held)) = decoded else {
        return (relation == FilterRelation::Equality && assertion.value == held).then_some(true);
    };
    let is_same = || schema.same(syntax, &asserted, &held);
    let order = || schema.order(syntax, &asserted, &held);
    Some(match (relation, asserted.innermost(), held.innermost()) {
        (FilterRelation::Equality, ..) => is_same(),
        (FilterRelation::GreaterOrEqual, ..) => is_same() || order()?.is_ge(),
        (FilterRelation::LessOrEqual, ..) => is_same() || order()?.is_le(),
        (FilterRelation::SubsetOf, Value::List(inner), Value::List(outer))
        | (FilterRelation::SupersetOf, Value::List(outer), Value::List(inner)) => {
            inner.iter().all(|member| is_member(schema, syntax, member, outer))
        }
        (FilterRelation::NonNullSetIntersection, Value::List(asserted), Value::List(held)) => {
            asserted.iter().any(|member| is_member(schema, syntax, member, held))
        }
        _ => return None,
    })
}

/// Whether a value means the same as one of the `members` of a set of type `set`.
pub fn is_member(schema: &Schema, set: TypeId, value: &Value, members: &[Value]) -> bool {
    match schema.kind(set).element() {
        Some(element) => members.iter().any(|member| schema.same(element, member, value)),
        None => members.contains(value),
    }
}

/// Returns `Some` if the pieces occur in the attribute's text in this order, without overlapping.
fn has_substrings(schema: &Schema, pieces: &[(Position, AttributeValue)], held: &[u8]) -> Option<()> {
    let text = |attribute: &Oid, octets: &[u8]| {
        let value = ber::decode(schema, schema.registered(attribute)?, octets).ok()?;
        match value.innermost() {
            Value::Text(text) => Some(text.clone()),
            _ => None,
        }
    };
    let (_, first) = pieces.first()?;
    let held = text(&first.attribute, held)?;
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
