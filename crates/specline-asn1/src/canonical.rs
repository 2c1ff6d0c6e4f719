//! The canonical form of values, in which equal values have the same representation.

use itertools::Itertools;
use num_traits::ToPrimitive;

use specline_source::MAX_NESTING;

use crate::contents::string_of;
use crate::encoding::ends_at;
use crate::{
    Contained, Enclosing, Encoding, Extent, Integers, Kind, Open, Schema, Strictness, TypeId, UnknownExtension, Value,
    ber, time,
};

impl Schema {
    /// The canonical form of a value. Components that equal their defaults are left out, each `SET OF` is sorted, named
    /// bits and times get one spelling, and open types and contained values are decoded from BER where their syntax is
    /// known.
    pub fn canonical(&self, ty: TypeId, value: Value) -> Value {
        let mut walk =
            Canonical { schema: self, encoding: Encoding::Ber, is_read: false, passed_over: &mut vec![], error: None };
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
        let mut walk = Canonical { schema: self, encoding, is_read: true, passed_over, error: None };
        let value = walk.value(ty, value, &Enclosing::default(), 0);
        // BER that does not decode stays in the value, where `conform` finds it. Only BER may stay there.
        walk.error.filter(|_| encoding != Encoding::Ber).map_or(Ok(value), Err)
    }

    /// The value inside a plain string. Its contents are BER, unless `ENCODED BY` says otherwise.
    pub(crate) fn read_contents(
        &self,
        contained: Contained,
        string: &Value,
        enclosing: &Enclosing<'_>,
    ) -> Result<Value, ber::Error> {
        let mut walk =
            Canonical { schema: self, encoding: Encoding::Ber, is_read: true, passed_over: &mut vec![], error: None };
        walk.contents(contained, string, enclosing, 0)
    }
}

/// A walk that makes a value canonical.
struct Canonical<'a> {
    schema: &'a Schema,
    /// The encoding of the parts that are still octets.
    encoding: Encoding,
    /// Whether the value was read from an encoding. Otherwise somebody wrote it, and its strings must keep their octets.
    is_read: bool,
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
            (Kind::Octets | Kind::Bits(_), value)
                if matches!(value, Value::Open(_)) || schema.contents_rule(ty).is_some() =>
            {
                self.string(ty, value, enclosing, depth)
            }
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

    /// A string with a contents constraint, as the value inside it if that is possible.
    fn string(&mut self, ty: TypeId, value: Value, enclosing: &Enclosing<'_>, depth: usize) -> Value {
        let schema = self.schema;
        let contained = schema.contained(ty);
        let plain = match value {
            Value::Open(Open::Typed(own, inner)) => {
                // The syntax of an open type may be known only now, and decoding it must not change the octets.
                let is_undecoded = matches!(*inner, Value::Open(Open::Encoded(_)))
                    && contained.is_some_and(|contained| contained.encoding.unwrap_or_default() == Encoding::Ber);
                let inner = if is_undecoded { *inner } else { self.value(own, *inner, enclosing, depth) };
                if inner.is_deferred() || !is_undecoded && contained.is_some_and(|contained| contained.ty == own) {
                    return Value::typed(own, inner);
                }
                let encoding = contained.and_then(|contained| contained.encoding).unwrap_or_default();
                match encoding.encode(schema, own, &inner) {
                    Ok(octets) => string_of(schema.kind(ty), octets),
                    Err(_) => return Value::typed(own, inner),
                }
            }
            other => other,
        };
        let Some(contained) = contained.filter(|_| plain.size().is_some()) else { return plain };
        // Only here is the size known that a string had when it was read.
        let has_right_size = plain.size().is_some_and(|size| schema.sizes(ty, Extent::Received).contains(&size.into()));
        let read = if has_right_size {
            self.contents(contained, &plain, enclosing, depth)
        } else {
            Err(ber::Error::new(0, "the string has a size that its type forbids"))
        };
        match read.map(|inner| Value::typed(contained.ty, inner)) {
            Ok(typed) if self.is_read => typed,
            Ok(typed) if Encoding::Ber.plain_string(schema, ty, &typed).is_ok_and(|again| *again == plain) => typed,
            Ok(_) => plain,
            Err(error) => {
                if contained.encoding.is_none() {
                    self.fail(contained.ty, &error);
                }
                plain
            }
        }
    }

    /// Decodes the value inside a plain string.
    fn contents(
        &mut self,
        contained: Contained,
        string: &Value,
        enclosing: &Enclosing<'_>,
        depth: usize,
    ) -> Result<Value, ber::Error> {
        let encoding = contained.encoding.unwrap_or(self.encoding);
        let refusal = |message: String| Err(ber::Error::new(0, message));
        let octets = match string {
            _ if depth > MAX_NESTING => {
                return refusal(format!("values nest deeper than the limit of {MAX_NESTING}"));
            }
            Value::Octets(octets) => octets,
            // X.691 11.1: only unaligned PER does not pad what it puts into a bit string.
            Value::Bits(bits) if bits.len() % 8 == 0 || encoding == Encoding::UnalignedPer => bits.octets(),
            _ => return refusal("the bits do not fill whole octets".into()),
        };
        let (value, length) = encoding.read(self.schema, contained.ty, octets, depth, self.passed_over)?;
        ends_at(length, octets)?;
        let mut inside =
            Canonical { schema: self.schema, encoding, is_read: true, passed_over: self.passed_over, error: None };
        let value = inside.value(contained.ty, value, enclosing, depth);
        inside.error.filter(|_| encoding != Encoding::Ber).map_or(Ok(value), Err)
    }

    /// Records that a part does not decode as `syntax`.
    fn fail(&mut self, syntax: TypeId, error: &ber::Error) {
        let message = format!("in the {} that it holds, {error}", self.schema.type_name(syntax));
        self.error.get_or_insert(ber::Error::new(0, message));
    }

    /// The value of an open type, as a value of the syntax that its governor demands.
    fn open(&mut self, ty: TypeId, open: Open, enclosing: &Enclosing<'_>, depth: usize) -> Value {
        let syntaxes = self.schema.syntaxes(ty, enclosing);
        let octets = match open {
            Open::Typed(own, value) => {
                let value = self.value(own, *value, &Enclosing::default(), depth);
                if syntaxes.is_empty() || syntaxes.contains(&own) {
                    return Value::typed(own, value);
                }
                ber::encode(self.schema, own, &value)
            }
            Open::Encoded(octets) => octets,
        };
        // If the governors leave several syntaxes, the first one counts of which the octets are a conforming value.
        let earlier_error = self.error.clone();
        let schema = self.schema;
        let readings = syntaxes.iter().filter_map(|&syntax| self.typed(syntax, &octets, depth));
        let conforms = |typed: &Value| syntaxes.len() == 1 || schema.conform(ty, typed, Strictness::Received).is_ok();
        let typed = readings.find_or_first(conforms);
        if typed.is_some() && syntaxes.len() > 1 {
            self.error = earlier_error;
        }
        typed.unwrap_or(Value::Open(Open::Encoded(octets)))
    }

    /// The value of `syntax` that `octets` encode, if they do.
    fn typed(&mut self, syntax: TypeId, octets: &[u8], depth: usize) -> Option<Value> {
        let read = self.encoding.read(self.schema, syntax, octets, depth, self.passed_over);
        match read.and_then(|(value, length)| ends_at(length, octets).map(|()| value)) {
            Ok(value) => Some(Value::typed(syntax, self.value(syntax, value, &Enclosing::default(), depth))),
            Err(error) => {
                self.fail(syntax, &error);
                None
            }
        }
    }
}
