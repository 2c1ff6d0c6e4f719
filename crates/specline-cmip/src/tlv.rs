//! Short ways to put BER together and take it apart, so that each PDU's code reads like its definition.

pub(crate) use specline_asn1::ber::{Element, Error, Reader, encode_oid, read_oid};

use num_traits::ToPrimitive;
use specline_asn1::{Oid, Tag, ber};

pub(crate) const INTEGER: Tag = Tag::INTEGER;
pub(crate) const NULL: Tag = Tag::NULL;
pub(crate) const OID: Tag = Tag::OID;
pub(crate) const EXTERNAL: Tag = Tag::EXTERNAL;
pub(crate) const ENUMERATED: Tag = Tag::ENUMERATED;
pub(crate) const SEQUENCE: Tag = Tag::SEQUENCE;
pub(crate) const SET: Tag = Tag::SET;

pub(crate) const fn context(number: u32) -> Tag {
    Tag::context(number)
}

/// A constructed element. A part that is empty is one left out.
pub(crate) fn constructed(tag: Tag, parts: &[&[u8]]) -> Vec<u8> {
    let length = parts.iter().map(|part| part.len()).sum();
    let mut out = Vec::with_capacity(length + 6);
    ber::write_tag(tag, true, &mut out);
    ber::write_length(length, &mut out);
    parts.iter().for_each(|part| out.extend_from_slice(part));
    out
}

/// A `SEQUENCE OF` or `SET OF`.
pub(crate) fn list(tag: Tag, elements: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let mut out = Vec::with_capacity(64);
    ber::write_nested(tag, &mut out, |out| elements.into_iter().for_each(|element| out.extend(element)));
    out
}

/// An explicit tag around a value, or nothing if there is no value.
pub(crate) fn explicit(tag: Tag, value: Option<impl AsRef<[u8]>>) -> Vec<u8> {
    value.map(|value| constructed(tag, &[value.as_ref()])).unwrap_or_default()
}

pub(crate) fn primitive(tag: Tag, contents: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(contents.len() + 2);
    ber::write_element(tag, contents, &mut out);
    out
}

pub(crate) fn integer(tag: Tag, number: i64) -> Vec<u8> {
    primitive(tag, &number.to_be_bytes()[((number ^ number >> 63).leading_zeros() as usize - 1) / 8..])
}

pub(crate) fn object_identifier(arcs: &[u128]) -> Vec<u8> {
    encode_oid(OID, &Oid::new(arcs))
}

pub(crate) fn read_integer(element: &Element<'_>) -> Result<i64, Error> {
    ber::read_integer(element)?.to_i64().ok_or_else(|| element.error("a number is too large"))
}

/// The same value with the shortest definite lengths, in which form equal values compare equal.
pub(crate) fn definite(element: &Element<'_>) -> Result<Vec<u8>, Error> {
    let mut out = Vec::with_capacity(element.whole.len());
    element.write_definite(&mut out).map(|()| out)
}

/// As [`definite`], and with each string in one segment.
pub(crate) fn normalized(element: &Element<'_>) -> Result<Vec<u8>, Error> {
    let mut out = Vec::with_capacity(element.whole.len());
    element.write_normalized(&mut out).map(|()| out)
}

/// Checks an element's tag.
pub(crate) fn tagged(element: Element<'_>, tag: Tag) -> Result<Element<'_>, Error> {
    if element.tag == tag { Ok(element) } else { Err(element.error(format!("expected {tag}, found {}", element.tag))) }
}

/// The components of a record whose tags all differ. They may come in any order, and unknown ones are passed over.
pub(crate) struct Fields<'a> {
    whole: Element<'a>,
    parts: Vec<Element<'a>>,
}

impl<'a> Fields<'a> {
    pub(crate) fn of(whole: Element<'a>) -> Result<Self, Error> {
        /// No record of these protocols has half as many.
        const MOST: usize = 64;
        Ok(Self { whole, parts: whole.children()?.take(MOST).collect::<Result<_, _>>()? })
    }

    pub(crate) fn get(&self, tag: Tag) -> Option<Element<'a>> {
        self.parts.iter().find(|part| part.tag == tag).copied()
    }

    /// The first whose context tag is one of these: a CHOICE.
    pub(crate) fn any_of(&self, numbers: &[u32]) -> Option<Element<'a>> {
        self.parts.iter().find(|part| numbers.iter().any(|&number| part.tag == context(number))).copied()
    }

    pub(crate) fn require(&self, tag: Tag, name: &str) -> Result<Element<'a>, Error> {
        self.get(tag).ok_or_else(|| self.missing(name))
    }

    pub(crate) fn missing(&self, name: &str) -> Error {
        self.whole.error(format!("`{name}` is missing"))
    }

    /// What an explicit tag holds.
    pub(crate) fn inside(&self, number: u32) -> Result<Option<Element<'a>>, Error> {
        self.get(context(number)).map(|part| part.only_child()).transpose()
    }

    pub(crate) fn integer(&self, tag: Tag) -> Result<Option<i64>, Error> {
        self.get(tag).map(|part| read_integer(&part)).transpose()
    }

    /// A string's octets; none if it is absent.
    pub(crate) fn octets(&self, number: u32) -> Result<Vec<u8>, Error> {
        self.get(context(number)).map_or(Ok(vec![]), |part| Ok(part.octets()?.into_owned()))
    }

    /// Reads each element of a list; none if it is absent.
    pub(crate) fn each<T>(
        &self,
        number: u32,
        mut read: impl FnMut(Element<'a>) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.get(context(number)).map_or(Ok(vec![]), |part| part.children()?.map(|child| read(child?)).collect())
    }
}
