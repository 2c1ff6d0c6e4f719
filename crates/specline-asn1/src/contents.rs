//! Octet and bit strings that hold the encoding of another value: `CONTAINING` and `ENCODED BY` (X.682 clause 11).
//!
//! The canonical value of such a string is the value inside it, as [`Open::Typed`]. The string stays plain if its
//! contents are wrong, or if somebody wrote them in a form of BER that would not be encoded the same way again.

use std::borrow::Cow;

use crate::{Bits, ConstraintRule, Enclosing, Encoding, Kind, Oid, Open, Schema, TypeId, Unencodable, Value};

/// A contents constraint, as it is written.
#[derive(Clone, Debug)]
pub struct ContentsRule {
    /// The type after `CONTAINING`.
    pub ty: Option<TypeId>,
    /// The encoding rules after `ENCODED BY`.
    pub encoded_by: Option<Oid>,
}

/// What a string holds, where Specline can read and write that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contained {
    /// The type of the value inside.
    pub ty: TypeId,
    /// The encoding that `ENCODED BY` names. Without one, the contents are encoded like the value around them.
    pub encoding: Option<Encoding>,
}

impl ContentsRule {
    /// What the string holds. `None` if the constraint names no type, or names rules that Specline does not have.
    pub fn contained(&self) -> Option<Contained> {
        let encoding = match &self.encoded_by {
            Some(rules) => Some(Encoding::identified_by(rules)?),
            None => None,
        };
        Some(Contained { ty: self.ty?, encoding })
    }
}

impl Schema {
    /// The contents constraint of an octet or bit string.
    #[inline]
    pub fn contents_rule(&self, ty: TypeId) -> Option<&ContentsRule> {
        let rules = self.constraints(ty).filter_map(|constraint| match &constraint.rule {
            ConstraintRule::Containing(rule) => Some(rule),
            _ => None,
        });
        rules.last()
    }

    /// What the strings of type `ty` hold. `None` for any other type, and if the contents are opaque to Specline.
    #[inline]
    pub fn contained(&self, ty: TypeId) -> Option<Contained> {
        self.contents_rule(ty)?.contained()
    }
}

impl Encoding {
    /// The encoding that writes what the rules with this identifier accept. CER is not among them, since it demands
    /// indefinite lengths.
    fn identified_by(rules: &Oid) -> Option<Self> {
        match rules.arcs() {
            [2, 1, 1] | [2, 1, 2, 1] => Some(Self::Ber),
            [2, 1, 3, 0 | 1, 0] => Some(Self::AlignedPer),
            [2, 1, 3, 0 | 1, 1] => Some(Self::UnalignedPer),
            [2, 1, 6, 0 | 1] => Some(Self::Oer),
            _ => None,
        }
    }

    /// A value of an octet or bit string as [`Value::Octets`] or [`Value::Bits`], for a message in this encoding. A
    /// contained value is encoded. Every writer of an encoding passes its octet and bit strings through here.
    #[inline]
    pub fn plain_string<'v>(
        self,
        schema: &Schema,
        ty: TypeId,
        value: &'v Value,
    ) -> Result<Cow<'v, Value>, Unencodable> {
        let contained = schema.contained(ty);
        if let Value::Open(Open::Typed(own, inner)) = value {
            let encoding = contained.and_then(|contained| contained.encoding).unwrap_or(self);
            return encoding.string_holding(schema, ty, *own, inner).map(Cow::Owned);
        }
        // Contents that are written as digits are BER, so any other encoding has to convert them.
        if let Some(contained @ Contained { encoding: None, .. }) = contained
            && self != Self::Ber
            && let Ok(inner) = schema.read_contents(contained, value, &Enclosing::default())
        {
            return self.string_holding(schema, ty, contained.ty, &inner).map(Cow::Owned);
        }
        Ok(Cow::Borrowed(value))
    }

    /// The plain string of type `ty` that holds this encoding of `inner`, which is a value of `own`.
    fn string_holding(self, schema: &Schema, ty: TypeId, own: TypeId, inner: &Value) -> Result<Value, Unencodable> {
        if self == Self::UnalignedPer && matches!(schema.kind(ty), Kind::Bits(_)) {
            return crate::per::encode_unpadded(schema, own, inner).map(Value::Bits);
        }
        Ok(string_of(schema.kind(ty), self.encode(schema, own, inner)?))
    }
}

/// The octet or bit string that has exactly these octets.
pub(crate) fn string_of(kind: &Kind, octets: Vec<u8>) -> Value {
    let bits = octets.len() * 8;
    if let Kind::Bits(_) = kind { Value::Bits(Bits::new(octets, bits)) } else { Value::Octets(octets) }
}
