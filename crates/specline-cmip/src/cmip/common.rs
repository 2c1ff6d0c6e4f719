//! The types that all operations share: identifiers, object names, attributes and scopes.
//!
//! Some forms have a meaning only for one peer. They are decoded in a way that encodes back to the same form:
//!
//! - An identifier in `localForm` becomes an [`Oid`] with one arc. Every global identifier has at least two.
//! - A local name gets a mark as its first step.
//! - A name in `nonSpecificForm`, or with several attributes in one step, becomes one step that holds its encoding.

use specline_asn1::Oid;
use specline_element::{AttributeValue, Scope};
use specline_gdmo::{ObjectName, Rdn};

use crate::forms;
use crate::tlv::{
    Error, Fields, INTEGER, OID, SEQUENCE, SET, Tlv, constructed, context, encode_oid, integer, list, normalized,
    primitive, read_integer, read_oid,
};

/// A CHOICE of `globalForm`, which has this context tag, and `localForm`, which has the next.
#[derive(Clone, Copy)]
pub(super) struct Identifier(u32);

pub(super) const CLASS: Identifier = Identifier(0);
pub(super) const ATTRIBUTE_ID: Identifier = Identifier(0);
pub(super) const ACTION_TYPE: Identifier = Identifier(2);
pub(super) const EVENT_TYPE: Identifier = Identifier(6);

impl Identifier {
    pub(super) fn encode(self, oid: &Oid) -> Vec<u8> {
        match *oid.arcs() {
            [local] => integer(context(self.0 + 1), local as i64),
            _ => encode_oid(context(self.0), oid),
        }
    }

    pub(super) fn read(self, element: &Tlv<'_>) -> Result<Oid, Error> {
        match element.tag {
            tag if tag == context(self.0) => read_oid(element),
            tag if tag == context(self.0 + 1) => Ok(Oid::new([read_integer(element)? as u128])),
            tag => Err(element.error(format!("expected an identifier, found {tag}"))),
        }
    }

    pub(super) fn find(self, fields: &Fields<'_>) -> Result<Option<Oid>, Error> {
        fields.any_of(&[self.0, self.0 + 1]).map(|element| self.read(&element)).transpose()
    }
}

/// The tags of `ObjectInstance`.
const INSTANCE: [u32; 3] = [GLOBAL_NAME, NON_SPECIFIC_NAME, LOCAL_NAME];
const GLOBAL_NAME: u32 = 2;
const NON_SPECIFIC_NAME: u32 = 3;
const LOCAL_NAME: u32 = 4;

pub(crate) fn instance(name: &ObjectName) -> Vec<u8> {
    if let Some(encoding) = forms::as_opaque(name) {
        return encoding.to_vec();
    }
    let step = |rdn: &Rdn| constructed(SET, &[&constructed(SEQUENCE, &[&encode_oid(OID, &rdn.attribute), &rdn.value])]);
    match forms::as_local(name) {
        Some(steps) => list(context(LOCAL_NAME), steps.iter().map(step)),
        None => list(context(GLOBAL_NAME), name.0.iter().map(step)),
    }
}

pub(super) fn read_instance(element: Tlv<'_>) -> Result<ObjectName, Error> {
    if element.tag == context(NON_SPECIFIC_NAME) {
        return Ok(forms::opaque(primitive(element.tag, &element.octets()?)));
    }
    let mut steps = vec![];
    for step in element.children()? {
        let mut assertions = step?.children()?;
        let mut parts = assertions.element()?.children()?;
        if !assertions.is_empty() {
            return Ok(forms::opaque(normalized(&element)?));
        }
        steps.push(Rdn { attribute: read_oid(&parts.element()?)?, value: normalized(&parts.element()?)? });
    }
    Ok(if element.tag == context(LOCAL_NAME) { forms::local(&steps) } else { ObjectName(steps) })
}

pub(super) fn find_instance(fields: &Fields<'_>) -> Result<Option<ObjectName>, Error> {
    fields.any_of(&INSTANCE).map(read_instance).transpose()
}

/// Encodes an `Attribute`. `tag` is `SEQUENCE`, or an implicit tag that replaces it.
pub(super) fn attribute(tag: specline_asn1::Tag, held: &AttributeValue) -> Vec<u8> {
    constructed(tag, &[&ATTRIBUTE_ID.encode(&held.attribute), &held.value])
}

pub(super) fn read_attribute(element: Tlv<'_>) -> Result<AttributeValue, Error> {
    let mut parts = element.children()?;
    Ok(AttributeValue { attribute: ATTRIBUTE_ID.read(&parts.element()?)?, value: parts.element()?.whole.to_vec() })
}

/// Encodes a list of attributes under this context tag. An empty list is left out.
pub(super) fn attributes(number: u32, held: &[AttributeValue]) -> Vec<u8> {
    if held.is_empty() { vec![] } else { list(context(number), held.iter().map(|held| attribute(SEQUENCE, held))) }
}

pub(super) fn scope(scope: Scope) -> Vec<u8> {
    match scope {
        Scope::BaseObject => integer(INTEGER, 0),
        Scope::Level(1) => integer(INTEGER, 1),
        Scope::WholeSubtree => integer(INTEGER, 2),
        Scope::Level(level) => integer(context(1), level.into()),
        Scope::BaseToLevel(level) => integer(context(2), level.into()),
    }
}

/// Returns `None` for a number that X.711 does not define as a scope.
pub(super) fn read_scope(element: &Tlv<'_>) -> Result<Option<Scope>, Error> {
    Ok(match (element.tag, u32::try_from(read_integer(element)?)) {
        (INTEGER, Ok(0)) => Some(Scope::BaseObject),
        (INTEGER, Ok(1)) => Some(Scope::Level(1)),
        (INTEGER, Ok(2)) => Some(Scope::WholeSubtree),
        (tag, Ok(level)) if tag == context(1) => Some(Scope::Level(level)),
        (tag, Ok(level)) if tag == context(2) => Some(Scope::BaseToLevel(level)),
        _ => None,
    })
}
