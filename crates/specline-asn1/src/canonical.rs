//! The canonical form of values, in which equal values have the same representation.

use num_traits::ToPrimitive;

use crate::{Cell, Enclosing, Extent, Integers, Kind, Open, Schema, TypeId, Value, ber, time};

impl Schema {
    /// The canonical form of a value. Components that equal their defaults are left out, each `SET OF` is sorted, named
    /// bits and times get one spelling, and open types are decoded where their syntax is known.
    pub fn canonical(&self, ty: TypeId, value: Value) -> Value {
        self.canonical_within(ty, value, &Enclosing::default(), 0)
    }

    fn canonical_within(&self, ty: TypeId, value: Value, enclosing: &Enclosing<'_>, depth: usize) -> Value {
        let inner = |ty, value, enclosing: &Enclosing<'_>| self.canonical_within(ty, value, enclosing, depth + 1);
        match (self.kind(ty), value) {
            (kind @ Kind::Record { .. }, Value::Record(mut values)) => {
                for index in 0..values.len() {
                    let is_plain =
                        matches!(values[index].1, Value::Integer(_) | Value::Boolean(_) | Value::Enumerated(_));
                    let Some(component) = (!is_plain).then(|| kind.member(&values[index].0)).flatten() else {
                        continue;
                    };
                    let value = std::mem::replace(&mut values[index].1, Value::Null);
                    values[index].1 = inner(component.ty, value, &enclosing.within(kind.members(), &values));
                }
                for member in kind.members() {
                    if let Some(default) = self.default_of(member) {
                        values.retain(|(name, value)| *name != member.name || value != default);
                    }
                }
                Value::Record(values)
            }
            (&Kind::List { is_set, element }, Value::List(values)) => {
                let mut values: Vec<Value> = values.into_iter().map(|value| inner(element, value, enclosing)).collect();
                if is_set && values.len() > 1 {
                    values.sort_by_cached_key(|value| ber::encode(self, element, value));
                }
                Value::List(values)
            }
            (kind @ Kind::Choice(_), Value::Choice(name, mut value)) => {
                if let Some(alternative) = kind.member(&name) {
                    *value = inner(alternative.ty, *value, enclosing);
                }
                Value::Choice(name, value)
            }
            (Kind::Open, Value::Open(open)) => {
                let settled = match self.settled(ty, enclosing) {
                    Some(Cell::Type(syntax)) => Some(syntax),
                    _ => None,
                };
                let typed = |syntax, value| Value::typed(syntax, inner(syntax, value, &Enclosing::default()));
                let octets = match open {
                    Open::Typed(own, value) if settled.is_none_or(|syntax| syntax == own) => return typed(own, *value),
                    Open::Typed(own, value) => ber::encode(self, own, &inner(own, *value, &Enclosing::default())),
                    Open::Encoded(octets) => octets,
                };
                let decoded =
                    settled.and_then(|syntax| Some((syntax, ber::decode_raw(self, syntax, &octets, depth).ok()?)));
                decoded.map_or(Value::Open(Open::Encoded(octets)), |(syntax, value)| typed(syntax, value))
            }
            // X.680 22.7: with named bits, trailing zeros mean nothing. Keep only as many as the size constraint needs.
            (Kind::Bits(named), Value::Bits(bits)) if !named.is_empty() => {
                let bits = bits.trimmed();
                let sizes = self.sizes(ty, Extent::Known).intersection(&Integers::at_least(bits.len()));
                let size = sizes.least().and_then(ToPrimitive::to_u16);
                Value::Bits(bits.resized(size.map_or(bits.len(), usize::from)))
            }
            (&Kind::Text(kind), Value::Text(text)) => Value::Text(time::canonical(kind, &text).unwrap_or(text)),
            (_, value) => value,
        }
    }
}
