//! Compares values by what they mean, however they are written.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::{Kind, Open, Schema, TypeId, Value, ber, time, typed_parts};

impl Schema {
    /// Whether two canonical values of `ty` mean the same.
    ///
    /// Reals are compared by value, within the precision of a double. Times are compared by the moment that they name.
    /// Decoding has already left out the components that a later version added, so they make no difference.
    pub fn same(&self, ty: TypeId, one: &Value, other: &Value) -> bool {
        if one == other {
            return true;
        }
        match (self.kind(ty), one, other) {
            (_, Value::Real(one), Value::Real(other)) => one.is_close_to(other),
            (_, Value::Text(_), Value::Text(_)) => self.order(ty, one, other) == Some(Ordering::Equal),
            (_, Value::Record(_), Value::Record(_)) | (_, Value::Choice(..), Value::Choice(..)) => {
                self.same_members(ty, one, other)
            }
            (&Kind::List { is_set, element }, Value::List(one), Value::List(other)) if one.len() == other.len() => {
                if is_set {
                    self.same_in_any_order(element, one, other)
                } else {
                    one.iter().zip(other).all(|(one, other)| self.same(element, one, other))
                }
            }
            (_, Value::Open(one), Value::Open(other)) => self.same_open(one, other),
            (Kind::Octets | Kind::Bits(_), Value::Open(Open::Typed(own, inner)), plain)
            | (Kind::Octets | Kind::Bits(_), plain, Value::Open(Open::Typed(own, inner))) => {
                let read =
                    self.contained(ty).map(|contained| self.read_contents(contained, plain, &Default::default()));
                matches!(read, Some(Ok(other)) if self.same(*own, inner, &other))
            }
            _ => false,
        }
    }

    /// The order of two values of `ty`: of enumerations by their numbers, and of times by the moments that they name.
    pub fn order(&self, ty: TypeId, one: &Value, other: &Value) -> Option<Ordering> {
        let kind = self.kind(ty);
        match (kind, one, other) {
            (&Kind::Text(kind), Value::Text(one), Value::Text(other)) if time::is_moment(kind) => {
                time::order(kind, one, other)
            }
            (_, Value::Enumerated(one), Value::Enumerated(other)) => {
                Some(kind.number_of(one)?.cmp(kind.number_of(other)?))
            }
            (_, Value::Octets(one), Value::Octets(other)) => Some(one.cmp(other)),
            (_, Value::Choice(name, one), Value::Choice(other_name, other)) if name == other_name => {
                self.order(kind.member(name)?.ty, one, other)
            }
            _ => one.innermost().compare(other.innermost()),
        }
    }

    /// Compares two records or alternatives. A component that is left out has its default value.
    fn same_members(&self, ty: TypeId, one: &Value, other: &Value) -> bool {
        let others: Vec<_> = typed_parts(self, ty, other).collect();
        let has_match = |(name, member_type, part)| {
            others.iter().any(|&(other_name, _, other)| name == other_name && self.same(member_type, part, other))
        };
        let count = typed_parts(self, ty, one).count();
        count > 0 && count == others.len() && typed_parts(self, ty, one).all(has_match)
    }

    /// Compares two lists of equal length as sets. Identical elements are paired first, so that only the rest need a
    /// search.
    fn same_in_any_order(&self, element: TypeId, one: &[Value], other: &[Value]) -> bool {
        let mut places: FxHashMap<&Value, Vec<usize>> = FxHashMap::default();
        for (index, value) in other.iter().enumerate() {
            places.entry(value).or_default().push(index);
        }
        let mut unpaired: BTreeSet<usize> = (0..other.len()).collect();
        let mut rest = vec![];
        for value in one {
            if let Some(index) = places.get_mut(value).and_then(Vec::pop) {
                unpaired.remove(&index);
            } else {
                rest.push(value);
            }
        }
        rest.into_iter().all(|value| {
            let partner = unpaired.iter().copied().find(|&index| self.same(element, value, &other[index]));
            partner.is_some_and(|index| unpaired.remove(&index))
        })
    }

    /// Compares the values of open types. If only one has a known type, the other is decoded as that type.
    fn same_open(&self, one: &Open, other: &Open) -> bool {
        let same_as_octets = |ty, value, octets: &[u8]| {
            ber::decode(self, ty, octets).is_ok_and(|decoded| self.same(ty, value, &decoded))
        };
        match (one, other) {
            (Open::Typed(ty, one), Open::Typed(other_type, other)) if ty == other_type => self.same(*ty, one, other),
            (Open::Typed(ty, one), Open::Typed(other_type, other)) => {
                same_as_octets(*ty, one, &ber::encode(self, *other_type, other))
            }
            (Open::Typed(ty, value), Open::Encoded(octets)) | (Open::Encoded(octets), Open::Typed(ty, value)) => {
                same_as_octets(*ty, value, octets)
            }
            (Open::Encoded(one), Open::Encoded(other)) => {
                ber::normalized(one).is_ok_and(|one| ber::normalized(other) == Ok(one))
            }
        }
    }
}
