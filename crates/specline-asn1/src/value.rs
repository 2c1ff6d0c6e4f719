//! ASN.1 values. A value names its components, so it can be used with any type that has the same structure.

use num_bigint::BigInt;

use crate::{Deferred, Name, Oid, Real, TypeId};

/// A value of some type. Two canonical values ([`crate::Schema::canonical`]) are equal when their encodings are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// `NULL`
    Null,
    /// `TRUE` or `FALSE`
    Boolean(bool),
    /// An integer, or a value of an enumeration that has no name for it.
    Integer(BigInt),
    /// An enumeration item.
    Enumerated(Name),
    /// A real number.
    Real(Real),
    /// A bit string.
    Bits(Bits),
    /// An octet string.
    Octets(Vec<u8>),
    /// An object identifier, whole or relative.
    Oid(Oid),
    /// A character string or a time.
    Text(String),
    /// The components that a `SEQUENCE` or `SET` holds, in the type's order.
    Record(Vec<(Name, Value)>),
    /// The elements of a `SEQUENCE OF` or `SET OF`.
    List(Vec<Value>),
    /// An alternative and its value.
    Choice(Name, Box<Value>),
    /// A value of an open type.
    Open(Open),
    /// A value that is not known yet. It fits any type and has no encoding.
    Deferred(Deferred),
}

/// What an open type holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Open {
    /// A value of a known type.
    Typed(TypeId, Box<Value>),
    /// One whole encoding, of a type that is not known.
    Encoded(Vec<u8>),
}

impl Value {
    /// An integer.
    pub fn integer(number: impl Into<BigInt>) -> Self {
        Self::Integer(number.into())
    }

    /// An alternative and its value.
    pub fn choice(name: impl Into<Name>, value: Self) -> Self {
        Self::Choice(name.into(), Box::new(value))
    }

    /// Wraps this value in each of `alternatives`, which are listed outermost first.
    #[inline]
    pub fn within(self, alternatives: &[Name]) -> Self {
        alternatives.iter().rev().fold(self, |value, name| Self::choice(name.clone(), value))
    }

    /// The reverse of [`Value::within`]: the value inside these alternatives, or `None` if it has other ones.
    pub fn inside(&self, alternatives: &[Name]) -> Option<&Self> {
        alternatives.iter().try_fold(self, |value, name| value.member(name))
    }

    /// A value of `ty`, as an open type holds it.
    pub fn typed(ty: TypeId, value: Self) -> Self {
        Self::Open(Open::Typed(ty, Box::new(value)))
    }

    /// The component or alternative of this name, if the value holds it.
    pub fn member(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Record(components) => components.iter().find(|(own, _)| &**own == name).map(|(_, value)| value),
            Self::Choice(own, value) if &**own == name => Some(value),
            _ => None,
        }
    }

    /// The values directly inside it, each with its name if it has one.
    pub fn parts(&self) -> impl Iterator<Item = (Option<&Name>, &Self)> {
        let (named, unnamed, one): (&[(Name, Self)], &[Self], _) = match self {
            Self::Record(components) => (components, &[], None),
            Self::List(elements) => (&[], elements, None),
            Self::Choice(name, value) => (&[], &[], Some((Some(name), &**value))),
            Self::Open(Open::Typed(_, value)) => (&[], &[], Some((None, &**value))),
            _ => (&[], &[], None),
        };
        named
            .iter()
            .map(|(name, value)| (Some(name), value))
            .chain(unnamed.iter().map(|value| (None, value)))
            .chain(one)
    }

    /// A mutable reference to the part at this index of [`Value::parts`].
    pub fn part_mut(&mut self, index: usize) -> Option<&mut Self> {
        match self {
            Self::Record(components) => components.get_mut(index).map(|(_, value)| value),
            Self::List(elements) => elements.get_mut(index),
            Self::Choice(_, value) | Self::Open(Open::Typed(_, value)) if index == 0 => Some(value),
            _ => None,
        }
    }

    /// Whether any part of it is [`Value::Deferred`].
    pub fn is_deferred(&self) -> bool {
        match self {
            Self::Record(components) => components.iter().any(|(_, part)| part.is_deferred()),
            Self::List(elements) => elements.iter().any(Self::is_deferred),
            Self::Choice(_, part) | Self::Open(Open::Typed(_, part)) => part.is_deferred(),
            other => matches!(other, Self::Deferred(_)),
        }
    }

    /// The size that `SIZE` constrains: the number of elements, characters, octets or bits.
    pub fn size(&self) -> Option<usize> {
        match self {
            Self::List(elements) => Some(elements.len()),
            Self::Text(text) => Some(text.chars().count()),
            Self::Octets(octets) => Some(octets.len()),
            Self::Bits(bits) => Some(bits.len()),
            _ => None,
        }
    }

    /// The value inside any CHOICE values that wrap it. For `globalForm : { 2 9 3 }`, that is `{ 2 9 3 }`.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Choice(_, value) => value.innermost(),
            value => value,
        }
    }
}

/// A string of bits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bits {
    /// Bits past `len` are zero.
    octets: Vec<u8>,
    len: usize,
}

impl Bits {
    /// The first `len` bits of `octets`, padded with zeros if `octets` is too short.
    pub fn new(mut octets: Vec<u8>, len: usize) -> Self {
        octets.resize(len.div_ceil(8), 0);
        if let Some(last) = octets.last_mut() {
            *last &= 0xFF << (len.next_multiple_of(8) - len);
        }
        Self { octets, len }
    }

    /// How many bits.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The bits as octets, with the first bit highest and the last octet padded with zeros.
    pub fn octets(&self) -> &[u8] {
        &self.octets
    }

    /// Each bit in turn.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = bool> + ExactSizeIterator {
        (0..self.len).map(|index| self.octets[index / 8] & (0x80 >> (index % 8)) != 0)
    }

    /// A copy that is cut, or padded with zeros, to `len` bits.
    pub fn resized(&self, len: usize) -> Self {
        Self::new(self.octets.clone(), len)
    }

    /// A copy without trailing zeros.
    pub fn trimmed(&self) -> Self {
        self.resized(self.iter().rposition(|bit| bit).map_or(0, |last| last + 1))
    }
}

impl FromIterator<bool> for Bits {
    fn from_iter<I: IntoIterator<Item = bool>>(bits: I) -> Self {
        let mut result = Self::default();
        for bit in bits {
            result.octets.resize(result.len / 8 + 1, 0);
            result.octets[result.len / 8] |= u8::from(bit) << (7 - result.len % 8);
            result.len += 1;
        }
        result
    }
}
