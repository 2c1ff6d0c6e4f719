//! Writes PER or OER piece by piece, for a printer that goes through many values of one type.
//!
//! A value is what stands before its parts, and then the parts. Each piece is written by the encoder's own code.

use crate::per::{self, BitSnippet, BitWriter, FRAGMENT, PerLayout, PerRecord};
use crate::{Encoding, Schema, TypeId, Unencodable, Value, oer};

/// The pieces of one encoding. A method gives `None` if the value has no such piece, and must be written whole.
#[derive(Clone, Copy)]
pub struct Pieces<'s> {
    schema: &'s Schema,
    encoding: Encoding,
}

impl<'s> Pieces<'s> {
    /// `None` for BER, in which a length stands before the parts.
    pub fn of(schema: &'s Schema, encoding: Encoding) -> Option<Self> {
        (encoding != Encoding::Ber).then_some(Self { schema, encoding })
    }

    fn is_aligned(self) -> bool {
        self.encoding == Encoding::AlignedPer
    }

    /// An empty encoding.
    pub fn writer(self) -> BitWriter {
        BitWriter::new(self.is_aligned())
    }

    /// The complete encoding of what has been written.
    #[inline]
    pub fn octets(self, out: &BitWriter) -> &[u8] {
        if self.encoding == Encoding::Oer { out.written() } else { out.octets() }
    }

    /// Appends a whole canonical value.
    pub fn write(self, ty: TypeId, value: &Value, out: &mut BitWriter) -> Result<(), Unencodable> {
        let write = if self.encoding == Encoding::Oer { oer::write } else { per::write };
        write(self.schema, ty, value, out)
    }

    /// A whole canonical value.
    pub fn value(self, ty: TypeId, value: &Value) -> Result<BitSnippet, Unencodable> {
        BitSnippet::record(self.is_aligned(), |out| self.write(ty, value, out))
    }

    fn record(self, write: impl FnOnce(&mut BitWriter) -> Option<()>) -> Option<BitSnippet> {
        BitSnippet::record(self.is_aligned(), |out| write(out).ok_or(())).ok()
    }

    /// What stands before the value of an alternative.
    pub fn alternative(self, ty: TypeId, name: &str) -> Option<BitSnippet> {
        let alternatives = self.schema.kind(ty).members();
        let member = alternatives.iter().position(|own| &*own.name == name && !own.is_addition)?;
        self.record(|out| {
            match PerLayout::of(self.schema, ty) {
                _ if self.encoding == Encoding::Oer => {
                    oer::write_tag(self.schema[alternatives[member].ty].outer_tag()?, out)
                }
                PerLayout::Indexed(index) => _ = index.write(member, out),
                _ => return None,
            }
            Some(())
        })
    }

    /// What stands before the elements of a list. They follow in the order given, unless it is a `SET OF`.
    pub fn count(self, ty: TypeId, count: usize) -> Option<BitSnippet> {
        self.record(|out| match PerLayout::of(self.schema, ty) {
            _ if self.encoding == Encoding::Oer => {
                oer::write_quantity(count, out);
                Some(())
            }
            PerLayout::Sized(size) if count < FRAGMENT => size.write_length(count, out).ok(),
            _ => None,
        })
    }

    /// The layout of a record, and what stands before the parts of its root. That begins with the extension bit, if
    /// there is one, and a bit for each optional part. `is_held` says whether the value has a component.
    pub fn preamble(self, ty: TypeId, is_held: impl Fn(&str) -> bool) -> Option<(&'s PerRecord, BitSnippet)> {
        let PerLayout::Record(layout) = PerLayout::of(self.schema, ty) else { return None };
        let is_held = |member: usize| is_held(&self.schema.kind(ty).members()[member].name);
        let preamble = self.record(|out| {
            let has_additions = match self.encoding {
                Encoding::Oer => oer::write_preamble(layout, is_held, out),
                _ => layout.write_preamble(is_held, out),
            };
            (has_additions == Ok(false)).then_some(())
        });
        Some((layout, preamble?))
    }
}
