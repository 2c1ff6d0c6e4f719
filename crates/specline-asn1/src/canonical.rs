//! The canonical form of values, in which equal values have the same representation.

use num_traits::ToPrimitive;

use crate::encoding::ends_at;
use crate::{
    Cell, Enclosing, Encoding, Extent, Integers, Kind, Open, Schema, TypeId, UnknownExtension, Value, ber, time,
};

impl Schema {
    /// The canonical form of a value. Components that equal their defaults are left out, each `SET OF` is sorted, named
    /// bits and times get one spelling, and open types are decoded from BER where their syntax is known.
    pub fn canonical(&self, ty: TypeId, value: Value) -> Value {
        let mut walk = Canonical { schema: self, encoding: Encoding::Ber, passed_over: &mut vec![], error: None };
        walk.value(ty, value, &Enclosing::default(), 0)
    }

    /// The canonical form of a value that was just read in `encoding`.
    pub(crate) fn decoded(
        &self,
        encoding: Encoding,
        ty: TypeId,
        value: Value,
        passed_over: &mut Vec<UnknownExtension>,
    ) -> Result<Value, ber::Error> {
        let mut walk = Canonical { schema: self, encoding, passed_over, error: None };
        let value = walk.value(ty, value, &Enclosing::default(), 0);
        // BER that does not decode stays in the value, where `conform` finds it. Only BER may stay there.
        walk.error.filter(|_| encoding != Encoding::Ber).map_or(Ok(value), Err)
    }
}

/// A walk that makes a value canonical.
struct Canonical<'a> {
    schema: &'a Schema,
    /// The encoding of the parts that are still octets.
    encoding: Encoding,
    passed_over: &'a mut Vec<UnknownExtension>,
    /// Why the first such part did not decode.
    error: Option<ber::Error>,
}

impl Canonical<'_> {
    fn value(&mut self, ty: TypeId, value: Value, enclosing: &Enclosing<'_>, depth: usize) -> Value {
        let schema = self.schema;
        let depth = depth + 1;
        match (schema.kind(ty), value) {
            (kind @ Kind::Record { .. }, Value::Record(mut values)) => {
                for index in 0..values.len() {
                    let is_plain =
                        matches!(values[index].1, Value::Integer(_) | Value::Boolean(_) | Value::Enumerated(_));
                    let Some(component) = (!is_plain).then(|| kind.member(&values[index].0)).flatten() else {
                        continue;
                    };
                    let value = std::mem::replace(&mut values[index].1, Value::Null);
                    values[index].1 =
                        self.value(component.ty, value, &enclosing.within(kind.members(), &values), depth);
                }
                for member in kind.members() {
                    if let Some(default) = schema.default_of(member) {
                        values.retain(|(name, value)| *name != member.name || value != default);
                    }
                }
                Value::Record(values)
            }
            (&Kind::List { is_set, element }, Value::List(values)) => {
                let mut values: Vec<Value> =
                    values.into_iter().map(|value| self.value(element, value, enclosing, depth)).collect();
                if is_set && values.len() > 1 {
                    values.sort_by_cached_key(|value| ber::encode(schema, element, value));
                }
                Value::List(values)
            }
            (kind @ Kind::Choice(_), Value::Choice(name, mut value)) => {
                if let Some(alternative) = kind.member(&name) {
                    *value = self.value(alternative.ty, *value, enclosing, depth);
                }
                Value::Choice(name, value)
            }
            (Kind::Open, Value::Open(open)) => self.open(ty, open, enclosing, depth),
            // X.680 22.7: with named bits, trailing zeros mean nothing. Keep only as many as the size constraint needs.
            (Kind::Bits(named), Value::Bits(bits)) if !named.is_empty() => {
                let bits = bits.trimmed();
                let sizes = schema.sizes(ty, Extent::Known).intersection(&Integers::at_least(bits.len()));
                let size = sizes.least().and_then(ToPrimitive::to_u16);
                Value::Bits(bits.resized(size.map_or(bits.len(), usize::from)))
            }
            (&Kind::Text(kind), Value::Text(text)) => Value::Text(time::canonical(kind, &text).unwrap_or(text)),
            (_, value) => value,
        }
    }

    /// The value of an open type, as a value of the syntax that its governor demands.
    fn open(&mut self, ty: TypeId, open: Open, enclosing: &Enclosing<'_>, depth: usize) -> Value {
        let settled = match self.schema.settled(ty, enclosing) {
            Some(Cell::Type(syntax)) => Some(syntax),
            _ => None,
        };
        let octets = match open {
            Open::Typed(own, value) => {
                let value = self.value(own, *value, &Enclosing::default(), depth);
                if settled.is_none_or(|syntax| syntax == own) {
                    return Value::typed(own, value);
                }
                ber::encode(self.schema, own, &value)
            }
            Open::Encoded(octets) => octets,
        };
        let typed = settled.and_then(|syntax| self.typed(syntax, &octets, depth));
        typed.unwrap_or(Value::Open(Open::Encoded(octets)))
    }

    /// The value of `syntax` that `octets` encode, if they do.
    fn typed(&mut self, syntax: TypeId, octets: &[u8], depth: usize) -> Option<Value> {
        let read = self.encoding.read(self.schema, syntax, octets, depth, self.passed_over);
        match read.and_then(|(value, length)| ends_at(length, octets).map(|()| value)) {
            Ok(value) => Some(Value::typed(syntax, self.value(syntax, value, &Enclosing::default(), depth))),
            Err(error) => {
                let message = format!("in the {} that it holds, {error}", self.schema.type_name(syntax));
                self.error.get_or_insert(ber::Error { offset: 0, message });
                None
            }
        }
    }
}
