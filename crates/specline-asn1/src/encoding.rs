//! The encoding rules that a value can be written in and read from. Code above this crate picks one, and knows no more
//! of it than this file shows.

use std::fmt;

use crate::{Schema, TypeId, Value, ber, oer, per};

/// A set of encoding rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Encoding {
    /// The Basic Encoding Rules (X.690), written in the form that DER requires.
    #[default]
    Ber,
    /// The aligned variant of the Packed Encoding Rules (X.691).
    AlignedPer,
    /// The unaligned variant of the Packed Encoding Rules (X.691).
    UnalignedPer,
    /// The Octet Encoding Rules (X.696), written in their canonical form.
    Oer,
}

/// A value that was read from the start of some octets.
#[derive(Clone, Debug)]
pub struct Decoded {
    /// The value, in its canonical form. Its constraints are not checked: [`Schema::conform`] does that.
    pub value: Value,
    /// How many octets its encoding takes.
    pub length: usize,
    /// The extension additions that the type does not define, and that `value` therefore lacks.
    pub passed_over: Vec<UnknownExtension>,
}

/// An extension addition from a later version of a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownExtension {
    /// The type that it extends.
    pub ty: TypeId,
    /// How the encoding identifies it, such as `[7]` or `number 3`.
    pub identity: String,
    /// Its encoding, if it is a component that was read from BER.
    pub ber: Option<Vec<u8>>,
}

impl UnknownExtension {
    pub(crate) fn new(ty: TypeId, identity: String) -> Self {
        Self { ty, identity, ber: None }
    }
}

/// Why a value has no encoding. PER and OER have no room for most values that break a constraint, or for a record
/// that lacks a required component.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unencodable(pub String);

/// Why octets could not be decoded, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undecodable {
    /// The offset of the octet or the element at fault.
    pub offset: usize,
    /// What is wrong.
    pub message: String,
    /// Whether the input ended before the value did, so that a reader of a stream should try again with more of it.
    /// It is false when a part runs past a length that encloses it.
    pub is_cut_short: bool,
}

impl Undecodable {
    /// An error that more input would not mend.
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into(), is_cut_short: false }
    }

    /// The error for input that ends before the value does.
    pub fn cut_short(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into(), is_cut_short: true }
    }
}

impl Encoding {
    /// All the encodings.
    pub const ALL: [Self; 4] = [Self::Ber, Self::AlignedPer, Self::UnalignedPer, Self::Oer];

    /// The word for it in plans, options and JSON.
    pub fn word(self) -> &'static str {
        match self {
            Self::Ber => "ber",
            Self::AlignedPer => "aper",
            Self::UnalignedPer => "uper",
            Self::Oer => "oer",
        }
    }

    /// The encoding with this word, in any letter case.
    pub fn from_word(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|encoding| encoding.word().eq_ignore_ascii_case(word))
    }

    /// The complete encoding of a canonical value. Constraints are checked only as far as the encoding needs, so that
    /// a wrong value can be sent on purpose.
    pub fn encode(self, schema: &Schema, ty: TypeId, value: &Value) -> Result<Vec<u8>, Unencodable> {
        self.check_instructions(schema, ty).map_err(Unencodable)?;
        match self {
            Self::Ber => Ok(ber::encode(schema, ty, value)),
            Self::AlignedPer | Self::UnalignedPer => per::encode(schema, ty, value, self == Self::AlignedPer),
            Self::Oer => oer::encode(schema, ty, value),
        }
    }

    fn check_instructions(self, schema: &Schema, ty: TypeId) -> Result<(), String> {
        match schema.unapplied_instruction(self, ty) {
            Some(span) => Err(format!("Specline does not apply the encoding instruction at {span}")),
            None => Ok(()),
        }
    }

    /// Decodes the value that `octets` begin with. More octets may follow it.
    pub fn decode_first(self, schema: &Schema, ty: TypeId, octets: &[u8]) -> Result<Decoded, Undecodable> {
        let mut passed_over = vec![];
        let (value, length) = self.read(schema, ty, octets, 0, &mut passed_over)?;
        let value = schema.decoded(self, ty, value, &mut passed_over)?;
        Ok(Decoded { value, length, passed_over })
    }

    /// Decodes octets that hold one value and nothing else.
    pub fn decode(self, schema: &Schema, ty: TypeId, octets: &[u8]) -> Result<Decoded, Undecodable> {
        let decoded = self.decode_first(schema, ty, octets)?;
        ends_at(decoded.length, octets).map(|()| decoded)
    }

    /// Reads the value that `octets` begin with, and gives the length of its encoding. Open types and contained values
    /// are left as octets. `depth` says how deeply the value is nested in others.
    pub(crate) fn read(
        self,
        schema: &Schema,
        ty: TypeId,
        octets: &[u8],
        depth: usize,
        passed_over: &mut Vec<UnknownExtension>,
    ) -> Result<(Value, usize), Undecodable> {
        self.check_instructions(schema, ty).map_err(|why| Undecodable::new(0, why))?;
        match self {
            Self::Ber => ber::read(schema, ty, octets, depth, passed_over),
            Self::AlignedPer | Self::UnalignedPer => {
                per::read(schema, ty, octets, self == Self::AlignedPer, depth, passed_over)
            }
            Self::Oer => oer::read(schema, ty, octets, depth, passed_over),
        }
    }
}

/// Checks that nothing follows a value whose encoding takes `length` octets.
pub(crate) fn ends_at(length: usize, octets: &[u8]) -> Result<(), Undecodable> {
    if length < octets.len() {
        let message = format!("{} octets follow the value", octets.len() - length);
        return Err(Undecodable::new(length, message));
    }
    Ok(())
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.word())
    }
}

impl fmt::Display for Undecodable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at octet {}: {}", self.offset, self.message)
    }
}

impl std::error::Error for Undecodable {}

impl fmt::Display for Unencodable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
