//! Converts reals to base 2 for sending, wherever that is exact, because some agents read no other base.
//!
//! The case itself keeps the base in which the real was written, because its id is a digest of that encoding.

use crate::integers::MAX_DIGITS;
use crate::{Kind, Real, Schema, Strictness, TypeId, Value, ber};

impl Schema {
    /// The octets to send for an encoded value of `ty`, or `None` if `octets` should be sent unchanged.
    ///
    /// Octets that differ from Specline's own encoding are never changed. They are either wrong on purpose, or were
    /// read from the element.
    pub fn octets_to_send(&self, ty: TypeId, octets: &[u8]) -> Option<Vec<u8>> {
        self.decode_with_binary_reals(ty, octets).map(|value| ber::encode(self, ty, &value))
    }

    /// The value whose encoding is [`Schema::octets_to_send`], or `None` if `value` should be sent unchanged.
    pub fn value_to_send(&self, ty: TypeId, value: &Value) -> Option<Value> {
        // A record from `add_record` is never encoded as a whole. Its components are sent one by one.
        if matches!(self.kind(ty), Kind::Record { .. }) && self[ty].tag.is_none() {
            let mut record = value.clone();
            let mut replace = |ty, part: &mut Value| {
                let Some(sent) = self.value_to_send(ty, part) else { return false };
                *part = sent;
                true
            };
            return self.change_parts(ty, &mut record, &mut replace).then_some(record);
        }
        self.decode_with_binary_reals(ty, &ber::encode(self, ty, value))
    }

    fn decode_with_binary_reals(&self, ty: TypeId, octets: &[u8]) -> Option<Value> {
        if !ber::may_hold_decimal_real(octets) {
            return None;
        }
        let mut value = ber::decode(self, ty, octets).ok().filter(|value| ber::encode(self, ty, value) == octets)?;
        self.make_reals_binary(ty, &mut value).then_some(value)
    }

    /// Converts to base 2 each real that has an exact form in it, unless that would change whether a constraint permits
    /// the value. Returns whether anything changed.
    pub fn make_reals_binary(&self, ty: TypeId, value: &mut Value) -> bool {
        // The octets of a string stay as they are: its size may be constrained, or somebody may have written them.
        if self.contained(ty).is_some() {
            return false;
        }
        let original = self.constraints(ty).next().map(|_| value.clone());
        let has_changed = match value {
            Value::Real(real) => {
                let Some(binary) = binary_form(real) else { return false };
                *real = binary;
                true
            }
            _ => self.change_parts(ty, value, &mut |ty, part| self.make_reals_binary(ty, part)),
        };
        if !has_changed {
            return false;
        }
        if let (&Kind::List { is_set: true, element }, Value::List(elements)) = (self.kind(ty), &mut *value) {
            elements.sort_by_cached_key(|value| ber::encode(self, element, value));
        }
        if let Some(original) = original.filter(|original| !self.is_judged_alike(ty, original, value)) {
            *value = original;
            return false;
        }
        true
    }

    fn is_judged_alike(&self, ty: TypeId, one: &Value, other: &Value) -> bool {
        self.constraints(ty).all(|constraint| {
            let permits = |value| self.permits(&constraint.rule, ty, value, Strictness::Known);
            permits(one) == permits(other)
        })
    }
}

/// The real in base 2. `None` if it is already in base 2, has no exact form in it, or would be too long to read back.
fn binary_form(real: &Real) -> Option<Real> {
    let Real::Finite { base: 10, .. } = real else { return None };
    let most_bits = 8 * (MAX_DIGITS as u64 - 2);
    real.to_base_two().filter(|binary| matches!(binary, Real::Finite { mantissa, .. } if mantissa.bits() <= most_bits))
}
