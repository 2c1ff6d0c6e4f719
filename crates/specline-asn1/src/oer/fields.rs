//! The fields that OER's encodings are made of: lengths, numbers and tags (X.696 8.6, 8.7, 10 and 11).

use num_bigint::{BigInt, Sign};
use num_traits::{Signed, ToPrimitive};

use crate::integers::MAX_DIGITS;
use crate::per::BitWriter;
use crate::{Tag, TagClass, Undecodable, Unencodable, ber};

/// In the first octet of a tag, this number says that the tag's own number follows.
const LONG_TAG: u32 = 0x3F;

/// How an integer is written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct IntegerField {
    pub is_signed: bool,
    /// The number of octets. `None` if a length comes first.
    pub width: Option<usize>,
}

impl IntegerField {
    pub(super) const OCTET: Self = Self { is_signed: false, width: Some(1) };
    pub(super) const SIGNED: Self = Self { is_signed: true, width: None };
    pub(super) const UNSIGNED: Self = Self { is_signed: false, width: None };

    /// The least number of octets that hold a number.
    fn octets_for(self, number: &BigInt) -> usize {
        let bits = if number.is_negative() { (number + 1u8).bits() } else { number.bits() };
        (bits as usize + usize::from(self.is_signed)).div_ceil(8).max(1)
    }

    /// Whether the field has room for a number.
    pub(super) fn holds(self, number: &BigInt) -> bool {
        (self.is_signed || !number.is_negative()) && self.width.is_none_or(|width| self.octets_for(number) <= width)
    }

    pub(super) fn write(self, number: &BigInt, out: &mut BitWriter) -> Result<(), Unencodable> {
        if !self.holds(number) {
            let sign = if self.is_signed { "a signed" } else { "an unsigned" };
            let width = self.width.map(|width| format!(" of {} bits", 8 * width)).unwrap_or_default();
            return Err(Unencodable(format!("OER has no room for {number} in {sign} field{width}")));
        }
        let width = self.width.unwrap_or_else(|| self.octets_for(number));
        if self.width.is_none() {
            write_length(width, out);
        }
        match number.to_i128().filter(|_| width <= 16) {
            Some(small) => write_octets(&small.to_be_bytes()[16 - width..], out),
            None if self.is_signed => write_octets(&number.to_signed_bytes_be(), out),
            None => write_octets(&number.magnitude().to_bytes_be(), out),
        }
        Ok(())
    }
}

pub(super) fn write_octets(octets: &[u8], out: &mut BitWriter) {
    out.put_bits(octets, 8 * octets.len());
}

/// Pads to a whole octet with zeros.
pub(super) fn pad(out: &mut BitWriter) {
    out.put(0, out.position().wrapping_neg() % 8);
}

/// A length has the same forms as a definite length of BER.
pub(super) fn write_length(length: usize, out: &mut BitWriter) {
    if length < 0x80 {
        return out.put(length as u64, 8);
    }
    let mut octets = vec![];
    ber::write_length(length, &mut octets);
    write_octets(&octets, out);
}

pub(super) fn write_with_length(octets: &[u8], out: &mut BitWriter) {
    write_length(octets.len(), out);
    write_octets(octets, out);
}

/// Writes the number of elements in a list (X.696 17.2).
pub(crate) fn write_quantity(count: usize, out: &mut BitWriter) {
    let redundant_octets = (count | 1).leading_zeros() as usize / 8;
    write_with_length(&count.to_be_bytes()[redundant_octets..], out);
}

/// Writes the number of an enumeration item.
pub(super) fn write_item(number: &BigInt, out: &mut BitWriter) -> Result<(), Unencodable> {
    if let Some(short @ ..0x80) = number.to_u64() {
        out.put(short, 8);
        return Ok(());
    }
    let octets = number.to_signed_bytes_be();
    if octets.len() >= 0x80 {
        return Err(Unencodable("OER has no room for an enumeration item of more than 127 octets".into()));
    }
    out.put(0x80 | octets.len() as u64, 8);
    write_octets(&octets, out);
    Ok(())
}

/// Writes the tag that says which alternative follows.
pub(crate) fn write_tag(tag: Tag, out: &mut BitWriter) {
    out.put(tag.class as u64, 2);
    out.put(tag.number.min(LONG_TAG).into(), 6);
    if tag.number >= LONG_TAG {
        let mut octets = vec![];
        ber::write_arcs(&[tag.number.into()], &mut octets);
        write_octets(&octets, out);
    }
}

/// Reads fields one after another.
pub(super) struct FieldReader<'a> {
    /// The input, up to the end of the innermost open type that is being read.
    pub octets: &'a [u8],
    pub position: usize,
    /// Whether an open type is being read, so that more input would not lengthen `octets`.
    pub is_enclosed: bool,
}

impl<'a> FieldReader<'a> {
    pub(super) fn take(&mut self, count: usize) -> Result<&'a [u8], Undecodable> {
        let rest = &self.octets[self.position..];
        let Some(taken) = rest.get(..count) else {
            let message = format!("the encoding is cut short: {count} more octets are due, and {} follow", rest.len());
            return Err(Undecodable { offset: self.position, message, is_cut_short: !self.is_enclosed });
        };
        self.position += count;
        Ok(taken)
    }

    pub(super) fn octet(&mut self) -> Result<u8, Undecodable> {
        Ok(self.take(1)?[0])
    }

    /// Reads a count that takes `width` octets.
    fn count(&mut self, width: usize) -> Result<usize, Undecodable> {
        let start = self.position;
        let octets = self.take(width)?;
        let count = octets.iter().try_fold(0usize, |count, &octet| Some(count.checked_mul(256)? | usize::from(octet)));
        count.filter(|_| width > 0).ok_or_else(|| Undecodable::new(start, "a length has no octets, or is too large"))
    }

    pub(super) fn length(&mut self) -> Result<usize, Undecodable> {
        match self.octet()? {
            short @ ..0x80 => Ok(short.into()),
            long => self.count(usize::from(long & 0x7F)),
        }
    }

    /// Reads a length, and so many octets.
    pub(super) fn with_length(&mut self) -> Result<&'a [u8], Undecodable> {
        let length = self.length()?;
        self.take(length)
    }

    pub(super) fn quantity(&mut self) -> Result<usize, Undecodable> {
        let width = self.length()?;
        self.count(width)
    }

    pub(super) fn integer(&mut self, field: IntegerField) -> Result<BigInt, Undecodable> {
        let start = self.position;
        let width = field.width.map_or_else(|| self.length(), Ok)?;
        if !(1..=MAX_DIGITS).contains(&width) {
            return Err(Undecodable::new(start, format!("a number has {width} octets, and not 1 to {MAX_DIGITS}")));
        }
        let octets = self.take(width)?;
        Ok(if field.is_signed {
            BigInt::from_signed_bytes_be(octets)
        } else {
            BigInt::from_bytes_be(Sign::Plus, octets)
        })
    }

    /// Reads the number of an enumeration item.
    pub(super) fn item(&mut self) -> Result<BigInt, Undecodable> {
        match self.octet()? {
            short @ ..0x80 => Ok(short.into()),
            long => self.integer(IntegerField { is_signed: true, width: Some(usize::from(long & 0x7F)) }),
        }
    }

    pub(super) fn tag(&mut self) -> Result<Tag, Undecodable> {
        let start = self.position;
        let first = self.octet()?;
        let classes = [TagClass::Universal, TagClass::Application, TagClass::Context, TagClass::Private];
        let class = classes[usize::from(first >> 6)];
        if u32::from(first) & LONG_TAG != LONG_TAG {
            return Ok(Tag { class, number: u32::from(first) & LONG_TAG });
        }
        let mut number = 0u32;
        loop {
            let octet = self.octet()?;
            let shifted = number.checked_mul(0x80).ok_or_else(|| Undecodable::new(start, "a tag is too large"))?;
            number = shifted | u32::from(octet & 0x7F);
            if octet < 0x80 {
                return Ok(Tag { class, number });
            }
        }
    }
}
