//! `CMISFilter`: decoded from its encoding, which all editions of X.711 share, and evaluated as X.710 8.3.1 says.

use std::cmp::Ordering;

use specline_asn1::ber::{self, Element, Error, Reader};
use specline_asn1::{Class, Oid, Schema, Value};
use specline_case::element::filter_tags as tags;

pub(crate) enum Filter {
    And(Vec<Filter>),
    Or(Vec<Filter>),
    Not(Box<Filter>),
    Present(Oid),
    Compare(Relation, Assertion),
    Substrings(Vec<(Position, Assertion)>),
}

/// What the asserted value must be to the attribute's.
#[derive(Clone, Copy)]
pub(crate) enum Relation {
    Equal,
    GreaterOrEqual,
    LessOrEqual,
    Subset,
    Superset,
    Intersects,
}

#[derive(Clone, Copy)]
pub(crate) enum Position {
    Initial,
    Any,
    Final,
}

pub(crate) struct Assertion {
    attribute: Oid,
    value: Vec<u8>,
}

/// The encoded value of an attribute of whatever is being filtered, if it has the attribute.
pub(crate) type Lookup<'l> = &'l dyn Fn(&Oid) -> Option<Vec<u8>>;

impl Filter {
    pub(crate) fn decode(octets: &[u8]) -> Result<Self, Error> {
        Self::read(Reader::new(octets).only()?)
    }

    fn read(element: Element<'_>) -> Result<Self, Error> {
        let operands = || element.children()?.map(|child| Self::read(child?)).collect::<Result<_, _>>();
        match context_number(&element)? {
            tags::ITEM => Self::item(element.only_child()?),
            tags::AND => operands().map(Self::And),
            tags::OR => operands().map(Self::Or),
            tags::NOT => Ok(Self::Not(Box::new(Self::read(element.only_child()?)?))),
            _ => Err(element.error("this is no filter")),
        }
    }

    fn item(element: Element<'_>) -> Result<Self, Error> {
        let substring = |piece: Result<Element<'_>, Error>| {
            let piece = piece?;
            let position = [Position::Initial, Position::Any, Position::Final].get(context_number(&piece)? as usize);
            Ok((*position.ok_or_else(|| piece.error("this is no substring"))?, Assertion::read(piece)?))
        };
        let relation = match context_number(&element)? {
            tags::EQUALITY => Relation::Equal,
            tags::SUBSTRINGS => {
                return element.children()?.map(substring).collect::<Result<_, _>>().map(Self::Substrings);
            }
            tags::GREATER_OR_EQUAL => Relation::GreaterOrEqual,
            tags::LESS_OR_EQUAL => Relation::LessOrEqual,
            tags::PRESENT => return ber::read_oid(&element.only_child()?).map(Self::Present),
            tags::SUBSET_OF => Relation::Subset,
            tags::SUPERSET_OF => Relation::Superset,
            tags::INTERSECTION => Relation::Intersects,
            _ => return Err(element.error("this is no filter item")),
        };
        Ok(Self::Compare(relation, Assertion::read(element)?))
    }

    /// An assertion about an attribute that is not there is false.
    pub(crate) fn passes(&self, schema: &Schema, lookup: Lookup<'_>) -> bool {
        match self {
            Self::And(operands) => operands.iter().all(|operand| operand.passes(schema, lookup)),
            Self::Or(operands) => operands.iter().any(|operand| operand.passes(schema, lookup)),
            Self::Not(operand) => !operand.passes(schema, lookup),
            Self::Present(attribute) => lookup(attribute).is_some(),
            Self::Compare(relation, assertion) => {
                lookup(&assertion.attribute).is_some_and(|held| relation.holds(schema, assertion, &held))
            }
            Self::Substrings(pieces) => has_substrings(schema, pieces, lookup).is_some(),
        }
    }
}

fn context_number(element: &Element<'_>) -> Result<u32, Error> {
    if element.tag.class == Class::Context {
        Ok(element.tag.number)
    } else {
        Err(element.error("expected a context tag"))
    }
}

impl Assertion {
    fn read(element: Element<'_>) -> Result<Self, Error> {
        let mut parts = element.children()?;
        Ok(Self { attribute: ber::read_oid(&parts.element()?)?, value: parts.only()?.whole.to_vec() })
    }

    /// Decodes a value of its attribute. An enumeration's item becomes its number, by which items are ordered.
    fn decode(&self, schema: &Schema, octets: &[u8]) -> Option<Value> {
        let syntax = schema.registered(&self.attribute)?;
        let value = ber::decode(schema, syntax, octets).ok()?;
        let number = if let Value::Enumerated(name) = &value { schema.kind(syntax).number_of(name) } else { None };
        Some(number.cloned().map_or(value, Value::Integer))
    }
}

impl Relation {
    fn holds(self, schema: &Schema, assertion: &Assertion, held: &[u8]) -> bool {
        let Some((asserted, held)) = assertion.decode(schema, &assertion.value).zip(assertion.decode(schema, held))
        else {
            return matches!(self, Self::Equal) && assertion.value == held;
        };
        match (self, asserted.innermost(), held.innermost()) {
            (Self::Equal, ..) => asserted == held,
            (Self::GreaterOrEqual, asserted, held) => compare(asserted, held).is_some_and(Ordering::is_ge),
            (Self::LessOrEqual, asserted, held) => compare(asserted, held).is_some_and(Ordering::is_le),
            (Self::Subset, Value::List(inner), Value::List(outer))
            | (Self::Superset, Value::List(outer), Value::List(inner)) => {
                inner.iter().all(|member| outer.contains(member))
            }
            (Self::Intersects, Value::List(asserted), Value::List(held)) => {
                asserted.iter().any(|member| held.contains(member))
            }
            _ => false,
        }
    }
}

fn compare(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Octets(a), Value::Octets(b)) => Some(a.cmp(b)),
        _ => a.compare(b),
    }
}

/// Some if the pieces occur in the attribute's text in this order, without overlapping.
fn has_substrings(schema: &Schema, pieces: &[(Position, Assertion)], lookup: Lookup<'_>) -> Option<()> {
    let text = |assertion: &Assertion, octets: &[u8]| match assertion.decode(schema, octets)?.innermost() {
        Value::Text(text) => Some(text.clone()),
        _ => None,
    };
    let (_, first) = pieces.first()?;
    let held = text(first, &lookup(&first.attribute)?)?;
    let rest = pieces.iter().try_fold(held.as_str(), |rest, (position, assertion)| {
        let piece = text(assertion, &assertion.value)?;
        match position {
            Position::Initial => rest.strip_prefix(&piece),
            Position::Any => rest.split_once(&piece).map(|(_, after)| after),
            Position::Final => rest.ends_with(&piece).then_some(""),
        }
    });
    rest.map(drop)
}
