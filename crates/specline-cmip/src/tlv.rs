//! Helpers that encode and decode BER, so that the code for each PDU reads like its ASN.1 definition.

pub(crate) use specline_asn1::ber::{Error, Reader, Tlv, encode_oid, read_oid};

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

/// Encodes a constructed element. Pass an empty part for a component that is absent.
pub(crate) fn constructed(tag: Tag, parts: &[&[u8]]) -> Vec<u8> {
    let length = parts.iter().map(|part| part.len()).sum();
    let mut out = Vec::with_capacity(length + 6);
    ber::write_tag(tag, true, &mut out);
    ber::write_length(length, &mut out);
    for part in parts {
        out.extend_from_slice(part);
    }
    out
}

/// Encodes a `SEQUENCE OF` or a `SET OF`.
pub(crate) fn list(tag: Tag, elements: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let mut out = Vec::with_capacity(64);
    ber::write_nested(tag, &mut out, |out| {
        for element in elements {
            out.extend(element);
        }
    });
    out
}

/// Wraps a value in an explicit tag. The result is empty if there is no value.
pub(crate) fn explicit(tag: Tag, value: Option<impl AsRef<[u8]>>) -> Vec<u8> {
    value.map(|value| constructed(tag, &[value.as_ref()])).unwrap_or_default()
}

pub(crate) fn primitive(tag: Tag, contents: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(contents.len() + 2);
    ber::write_element(tag, contents, &mut out);
    out
}

pub(crate) fn integer(tag: Tag, number: i64) -> Vec<u8> {
    // Leave out the leading octets that only repeat the sign bit.
    let sign_bits = (number ^ (number >> 63)).leading_zeros() as usize;
    primitive(tag, &number.to_be_bytes()[(sign_bits - 1) / 8..])
}

pub(crate) fn object_identifier(arcs: &[u128]) -> Vec<u8> {
    encode_oid(OID, &Oid::new(arcs))
}

pub(crate) fn read_integer(element: &Tlv<'_>) -> Result<i64, Error> {
    ber::read_integer(element)?.to_i64().ok_or_else(|| element.error("a number is too large"))
}

/// Encodes an element again with the shortest definite lengths, so that equal values have equal octets.
pub(crate) fn definite(element: &Tlv<'_>) -> Result<Vec<u8>, Error> {
    let mut out = Vec::with_capacity(element.whole.len());
    element.write_definite(&mut out).map(|()| out)
}

/// Like [`definite`], but also joins the segments of each string.
pub(crate) fn normalized(element: &Tlv<'_>) -> Result<Vec<u8>, Error> {
    let mut out = Vec::with_capacity(element.whole.len());
    element.write_normalized(&mut out).map(|()| out)
}

/// Checks an element's tag.
pub(crate) fn tagged(element: Tlv<'_>, tag: Tag) -> Result<Tlv<'_>, Error> {
    if element.tag == tag { Ok(element) } else { Err(element.error(format!("expected {tag}, found {}", element.tag))) }
}

/// The components of a SEQUENCE or SET whose tags all differ. They may come in any order, and unknown ones are ignored.
pub(crate) struct Fields<'a> {
    whole: Tlv<'a>,
    parts: Vec<Tlv<'a>>,
}

impl<'a> Fields<'a> {
    pub(crate) fn of(whole: Tlv<'a>) -> Result<Self, Error> {
        /// No SEQUENCE or SET in these protocols has even half as many components.
        const MAX_COMPONENTS: usize = 64;
        Ok(Self { whole, parts: whole.children()?.take(MAX_COMPONENTS).collect::<Result<_, _>>()? })
    }

    pub(crate) fn get(&self, tag: Tag) -> Option<Tlv<'a>> {
        self.parts.iter().find(|part| part.tag == tag).copied()
    }

    /// Finds a CHOICE: the first component that has one of these context tags.
    pub(crate) fn any_of(&self, numbers: &[u32]) -> Option<Tlv<'a>> {
        self.parts.iter().find(|part| numbers.iter().any(|&number| part.tag == context(number))).copied()
    }

    pub(crate) fn require(&self, tag: Tag, name: &str) -> Result<Tlv<'a>, Error> {
        self.get(tag).ok_or_else(|| self.missing(name))
    }

    pub(crate) fn missing(&self, name: &str) -> Error {
        self.whole.error(format!("`{name}` is missing"))
    }

    /// The element inside the explicit context tag `number`.
    pub(crate) fn inside(&self, number: u32) -> Result<Option<Tlv<'a>>, Error> {
        self.get(context(number)).map(|part| part.only_child()).transpose()
    }

    pub(crate) fn integer(&self, tag: Tag) -> Result<Option<i64>, Error> {
        self.get(tag).map(|part| read_integer(&part)).transpose()
    }

    /// The octets of the string with this context tag. They are empty if it is absent.
    pub(crate) fn octets(&self, number: u32) -> Result<Vec<u8>, Error> {
        self.get(context(number)).map_or(Ok(vec![]), |part| Ok(part.octets()?.into_owned()))
    }

    /// Reads each element of the list with this context tag. An absent list counts as empty.
    pub(crate) fn each<T>(
        &self,
        number: u32,
        mut read: impl FnMut(Tlv<'a>) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.get(context(number)).map_or(Ok(vec![]), |part| part.children()?.map(|child| read(child?)).collect())
    }
}
