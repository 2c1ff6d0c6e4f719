//! The form in which reals are sent: base 2 where that is exact, since some agents read no other.
//!
//! A value itself keeps the base in which it was written, because case ids are digests of that encoding.

use crate::integers::MAX_DIGITS;
use crate::{Kind, Real, Schema, Strictness, TypeId, Value, ber};

impl Schema {
    /// What to send for an encoded value of `ty`. None if that is `octets` as they are.
    ///
    /// Octets that are not a value as Specline writes it are wrong on purpose, or are the element's own. They stay.
    pub fn octets_to_send(&self, ty: TypeId, octets: &[u8]) -> Option<Vec<u8>> {
        self.decode_with_binary_reals(ty, octets).map(|value| ber::encode(self, ty, &value))
    }

    /// The value whose encoding is [`Schema::octets_to_send`]. None if that is `value` itself.
    pub fn value_to_send(&self, ty: TypeId, value: &Value) -> Option<Value> {
        // The components of a record from `add_record` travel apart.
        if matches!(self.kind(ty), Kind::Record { .. }) && self[ty].tag.is_none() {
            let mut record = value.clone();
            let mut replace = |ty, part: &mut Value| self.value_to_send(ty, part).map(|sent| *part = sent).is_some();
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

    /// Changes each real that has an exact form in base 2, unless a constraint would then judge the value differently.
    /// Says whether anything changed.
    pub fn make_reals_binary(&self, ty: TypeId, value: &mut Value) -> bool {
        let original = self.constraints(ty).next().map(|_| value.clone());
        let has_changed = match value {
            Value::Real(real) => binary_form(real).map(|binary| *real = binary).is_some(),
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

/// None for a real that is binary already, is not exact in binary, or would be too long to be read back.
fn binary_form(real: &Real) -> Option<Real> {
    let Real::Finite { base: 10, .. } = real else { return None };
    let most_bits = 8 * (MAX_DIGITS as u64 - 2);
    real.to_base_two().filter(|binary| matches!(binary, Real::Finite { mantissa, .. } if mantissa.bits() <= most_bits))
}
