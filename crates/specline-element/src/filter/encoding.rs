//! Converts a filter to and from BER, and to and from a value of a model's `CMISFilter`.

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use specline_asn1::ber::{self, Error, Reader, Tlv};
use specline_asn1::{Oid, Schema, Tag, TagClass, TypeId, Value};

use super::{Filter, FilterRelation, Position};
use crate::{AttributeValue, filter_tags as tags, global_form};

/// The tag of an attribute's identifier in the local form.
const LOCAL_FORM: Tag = Tag::context(1);

impl Filter {
    /// Its encoding.
    pub fn encode(&self) -> Vec<u8> {
        let item = |number, contents: &[u8]| tagged(tags::ITEM, &tagged(number, contents));
        let all = |operands: &[Self]| operands.iter().flat_map(Self::encode).collect::<Vec<_>>();
        match self {
            Self::And(operands) => tagged(tags::AND, &all(operands)),
            Self::Or(operands) => tagged(tags::OR, &all(operands)),
            Self::Not(operand) => tagged(tags::NOT, &operand.encode()),
            Self::Present(attribute) => item(tags::PRESENT, &encode_id(attribute)),
            Self::Compare(relation, assertion) => item(relation.tag(), &encode_assertion(assertion)),
            Self::Substrings(pieces) => {
                let encode = |(position, piece): &(Position, _)| tagged(*position as u32, &encode_assertion(piece));
                item(tags::SUBSTRINGS, &pieces.iter().flat_map(encode).collect::<Vec<_>>())
            }
        }
    }

    /// Reads any valid BER of a filter.
    pub fn decode(octets: &[u8]) -> Result<Self, Error> {
        decode_filter(Reader::new(octets).only()?)
    }

    /// As a value of `ty`, which is a model's `CMISFilter`.
    pub fn to_value(&self, schema: &Schema, ty: TypeId) -> Result<Value, Error> {
        let wrappers = schema[ty].wrappers.iter().rev();
        ber::decode(schema, ty, &wrappers.fold(self.encode(), |inner, &wrapper| wrapped(wrapper, &inner)))
    }

    /// The filter that a value of a model's `CMISFilter` stands for.
    pub fn from_value(schema: &Schema, ty: TypeId, value: &Value) -> Result<Self, Error> {
        let octets = ber::encode(schema, ty, value);
        let mut element = Reader::new(&octets).only()?;
        for _ in &schema[ty].wrappers {
            element = element.only_child()?;
        }
        decode_filter(element)
    }
}

impl FilterRelation {
    fn tag(self) -> u32 {
        match self {
            Self::Equality => tags::EQUALITY,
            Self::GreaterOrEqual => tags::GREATER_OR_EQUAL,
            Self::LessOrEqual => tags::LESS_OR_EQUAL,
            Self::SubsetOf => tags::SUBSET_OF,
            Self::SupersetOf => tags::SUPERSET_OF,
            Self::NonNullSetIntersection => tags::INTERSECTION,
        }
    }
}

fn wrapped(tag: Tag, contents: &[u8]) -> Vec<u8> {
    let mut out = vec![];
    ber::write_nested(tag, &mut out, |out| out.extend(contents));
    out
}

fn tagged(number: u32, contents: &[u8]) -> Vec<u8> {
    wrapped(Tag::context(number), contents)
}

/// An identifier of one arc stands for the local form.
fn encode_id(attribute: &Oid) -> Vec<u8> {
    let [local] = *attribute.arcs() else { return global_form(attribute) };
    let mut out = vec![];
    ber::write_element(LOCAL_FORM, &BigInt::from(local).to_signed_bytes_be(), &mut out);
    out
}

fn encode_assertion(assertion: &AttributeValue) -> Vec<u8> {
    [&encode_id(&assertion.attribute)[..], &assertion.value].concat()
}

fn decode_filter(element: Tlv<'_>) -> Result<Filter, Error> {
    let operands = || element.children()?.map(|child| decode_filter(child?)).collect::<Result<_, _>>();
    match context_number(&element)? {
        tags::ITEM => decode_item(element.only_child()?),
        tags::AND => operands().map(Filter::And),
        tags::OR => operands().map(Filter::Or),
        tags::NOT => Ok(Filter::Not(Box::new(decode_filter(element.only_child()?)?))),
        _ => Err(element.error("this is no filter")),
    }
}

fn decode_item(element: Tlv<'_>) -> Result<Filter, Error> {
    match context_number(&element)? {
        tags::PRESENT => decode_id(&element.only_child()?).map(Filter::Present),
        tags::SUBSTRINGS => {
            let pieces = element.children()?.map(|piece| decode_substring(piece?));
            pieces.collect::<Result<_, _>>().map(Filter::Substrings)
        }
        number => match FilterRelation::ALL.into_iter().find(|relation| relation.tag() == number) {
            Some(relation) => Ok(Filter::Compare(relation, decode_assertion(element)?)),
            None => Err(element.error("this is no filter item")),
        },
    }
}

fn decode_substring(element: Tlv<'_>) -> Result<(Position, AttributeValue), Error> {
    match Position::ALL.get(context_number(&element)? as usize) {
        Some(&position) => Ok((position, decode_assertion(element)?)),
        None => Err(element.error("this is no substring")),
    }
}

fn decode_assertion(element: Tlv<'_>) -> Result<AttributeValue, Error> {
    let mut parts = element.children()?;
    let attribute = decode_id(&parts.element()?)?;
    Ok(AttributeValue { attribute, value: parts.only()?.whole.to_vec() })
}

fn decode_id(element: &Tlv<'_>) -> Result<Oid, Error> {
    if element.tag != LOCAL_FORM {
        return ber::read_oid(element);
    }
    let local =
        ber::read_integer(element)?.to_u128().ok_or_else(|| element.error("this identifier is out of range"))?;
    Ok(Oid::new([local]))
}

fn context_number(element: &Tlv<'_>) -> Result<u32, Error> {
    if element.tag.class != TagClass::Context {
        return Err(element.error("expected a context tag"));
    }
    Ok(element.tag.number)
}
