//! Whole numbers (X.691 11.3 to 11.8) and the integer type (X.691 13).

use std::borrow::Cow;

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::ToPrimitive;

use super::BitWriter;
use super::length::{read_octets, write_octets};
use super::reader::{BitReader, Reading};
use super::visible::Visible;
use crate::integers::MAX_DIGITS;
use crate::{Integers, Unencodable};

/// A number that is not negative. Nearly all fit a machine word, and need no allocation.
pub(super) enum Natural {
    Small(u64),
    Big(BigUint),
}

impl Natural {
    #[inline]
    fn bits(&self) -> usize {
        match self {
            Self::Small(number) => 64 - number.leading_zeros() as usize,
            Self::Big(number) => number.bits() as usize,
        }
    }

    /// Writes it in `width` bits, unless it needs more.
    #[inline]
    fn put(&self, width: usize, out: &mut BitWriter) -> Option<()> {
        let spare = width.checked_sub(self.bits())?;
        match self {
            Self::Small(number) => out.put(*number, width),
            Self::Big(number) => {
                out.put_zeros(spare);
                (0..number.bits()).rev().for_each(|bit| out.put_bit(number.bit(bit)));
            }
        }
        Some(())
    }

    /// X.691 11.7
    fn write_semi_constrained(&self, out: &mut BitWriter) {
        match self {
            Self::Small(number) => write_octets(&number.to_be_bytes()[8 - self.bits().div_ceil(8).max(1)..], out),
            Self::Big(number) => write_octets(&number.to_bytes_be(), out),
        }
    }
}

/// Reads the octets of a number that has an unconstrained length.
fn read_digits<'a>(input: &mut BitReader<'a>) -> Reading<Cow<'a, [u8]>> {
    let octets = read_octets(input)?;
    match octets.len() {
        0 => Err(input.fault("an integer has no octets")),
        1..=MAX_DIGITS => Ok(octets),
        _ => Err(input.fault(format!("a number is longer than the limit of {MAX_DIGITS} octets"))),
    }
}

/// Reads a normally small number (X.691 11.6).
pub(super) fn read_normally_small(input: &mut BitReader<'_>) -> Reading<u32> {
    if !input.bit()? {
        return Ok(input.take(6)? as u32);
    }
    let number = BigUint::from_bytes_be(&read_digits(input)?);
    number.to_u32().ok_or_else(|| input.fault("the index of an extension has more than 32 bits"))
}

/// Writes a normally small number (X.691 11.6).
#[inline]
pub(super) fn write_normally_small(number: u64, out: &mut BitWriter) {
    if number < 64 {
        out.put(number, 7);
    } else {
        out.put_bit(true);
        Natural::Small(number).write_semi_constrained(out);
    }
}

/// The field of a constrained whole number (X.691 11.5). It holds the number's offset from its lower bound.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    /// How many bits the greatest offset needs.
    bits: usize,
    /// Whether there are fewer than 256 offsets, so that even the aligned variant does not align it.
    is_short: bool,
}

impl Field {
    /// The field for offsets from zero to `greatest`.
    #[inline]
    pub(super) fn up_to(greatest: u64) -> Self {
        Self { bits: Natural::Small(greatest).bits(), is_short: greatest < 255 }
    }

    /// The field for the number of octets, less one, in the aligned variant of a range above 64K.
    #[inline]
    fn of_length(self) -> Self {
        Self::up_to(self.bits.div_ceil(8) as u64 - 1)
    }

    /// Writes an offset, unless the field has no room for it. It may have room for more than its range.
    #[inline]
    pub(super) fn write(self, offset: &Natural, out: &mut BitWriter) -> Option<()> {
        if self.is_short || !out.is_aligned() {
            return offset.put(self.bits, out);
        }
        let octets = if self.bits <= 16 { self.bits.div_ceil(8) } else { self.write_length(offset, out)? };
        out.align();
        offset.put(octets * 8, out)
    }

    /// Reads what stands before the offset, and gives the offset's width.
    #[inline]
    fn read_width(self, input: &mut BitReader<'_>) -> Reading<usize> {
        if self.is_short || !input.is_aligned {
            return Ok(self.bits);
        }
        let octets = if self.bits <= 16 { self.bits.div_ceil(8) } else { self.of_length().read(input)? + 1 };
        input.align();
        Ok(octets * 8)
    }

    /// Reads a size or an index, which is far below the greatest `usize`.
    pub(super) fn read(self, input: &mut BitReader<'_>) -> Reading<usize> {
        let width = self.read_width(input)?;
        Ok(input.take(width)? as usize)
    }

    fn write_length(self, offset: &Natural, out: &mut BitWriter) -> Option<usize> {
        let octets = offset.bits().div_ceil(8).max(1);
        self.of_length().write(&Natural::Small(octets as u64 - 1), out)?;
        Some(octets)
    }
}

/// The layout of an `INTEGER`.
#[derive(Debug)]
pub struct PerInteger {
    is_extensible: bool,
    lower: Option<BigInt>,
    upper: Option<BigInt>,
    /// The root of an extensible type, if it has gaps. A number in a gap is sent as an extension.
    root_with_gaps: Option<Integers>,
    /// The field, if there are both bounds.
    field: Option<Field>,
    /// The bounds, with the ends of `i64` for those that are missing or farther out. `None` if that would not do.
    small_bounds: Option<(i64, i64)>,
}

impl PerInteger {
    pub(super) fn new(visible: Option<Visible>) -> Self {
        let Some(Visible { root, is_extensible }) = visible else { return Self::between(None, None, false) };
        let hull = Self::between(root.least().cloned(), root.greatest().cloned(), is_extensible);
        if is_extensible && root.ranges().len() > 1 {
            return Self { root_with_gaps: Some(root), small_bounds: None, ..hull };
        }
        hull
    }

    pub(super) fn between(lower: Option<BigInt>, upper: Option<BigInt>, is_extensible: bool) -> Self {
        let field = lower.as_ref().zip(upper.as_ref()).map(|(lower, upper)| {
            let greatest = upper - lower;
            greatest.to_u64().map_or(Field { bits: greatest.bits() as usize, is_short: false }, Field::up_to)
        });
        let small_lower = lower.as_ref().map_or(Some(i64::MIN), BigInt::to_i64);
        let small_upper = upper.as_ref().map_or(Some(i64::MAX), |upper| upper.min(&i64::MAX.into()).to_i64());
        Self { is_extensible, lower, upper, root_with_gaps: None, field, small_bounds: small_lower.zip(small_upper) }
    }

    /// Writes a value.
    #[inline]
    pub fn write(&self, number: &BigInt, out: &mut BitWriter) -> Result<(), Unencodable> {
        match number.to_i64() {
            Some(small) => self.write_small(small, out),
            None => self.write_big(number, out),
        }
    }

    /// Writes a value that fits a machine word.
    #[inline]
    pub fn write_small(&self, number: i64, out: &mut BitWriter) -> Result<(), Unencodable> {
        let Some((lower, upper)) = self.small_bounds else { return self.write_big(&number.into(), out) };
        if self.begin((lower..=upper).contains(&number), out) {
            let offset = (number >= lower).then(|| Natural::Small(number.abs_diff(lower)));
            return offset.and_then(|offset| self.write_offset(&offset, out)).ok_or_else(|| self.no_room(&number));
        }
        let redundant_octets = ((number ^ number >> 63).leading_zeros() as usize - 1) / 8;
        write_octets(&number.to_be_bytes()[redundant_octets..], out);
        Ok(())
    }

    fn write_big(&self, number: &BigInt, out: &mut BitWriter) -> Result<(), Unencodable> {
        let is_in_root =
            self.lower.iter().all(|lower| lower <= number) && self.upper.iter().all(|upper| number <= upper);
        let is_in_gap = self.root_with_gaps.as_ref().is_some_and(|root| !root.contains(number));
        if self.begin(is_in_root && !is_in_gap, out) {
            let offset = self.lower.as_ref().and_then(|lower| (number - lower).to_biguint()).map(Natural::Big);
            return offset.and_then(|offset| self.write_offset(&offset, out)).ok_or_else(|| self.no_room(number));
        }
        write_octets(&number.to_signed_bytes_be(), out);
        Ok(())
    }

    /// Writes the extension bit, if there is one. Returns whether an offset follows, and not two's complement.
    #[inline]
    fn begin(&self, is_in_root: bool, out: &mut BitWriter) -> bool {
        if self.is_extensible {
            out.put_bit(!is_in_root);
        }
        self.lower.is_some() && (is_in_root || !self.is_extensible)
    }

    #[inline]
    fn write_offset(&self, offset: &Natural, out: &mut BitWriter) -> Option<()> {
        match self.field {
            Some(field) => field.write(offset, out)?,
            None => offset.write_semi_constrained(out),
        }
        Some(())
    }

    pub(super) fn read(&self, input: &mut BitReader<'_>) -> Reading<BigInt> {
        let is_extension = self.is_extensible && input.bit()?;
        let Some(lower) = self.lower.as_ref().filter(|_| !is_extension) else {
            return Ok(BigInt::from_signed_bytes_be(&read_digits(input)?));
        };
        let Some(field) = self.field else {
            return Ok(BigInt::from_bytes_be(Sign::Plus, &read_digits(input)?) + lower);
        };
        let width = field.read_width(input)?;
        if width <= 64
            && let Some((lower, _)) = self.small_bounds
        {
            return Ok((i128::from(lower) + i128::from(input.take(width)?)).into());
        }
        let padded = BigInt::from_bytes_be(Sign::Plus, &input.take_bits(width)?);
        Ok((padded >> (width.wrapping_neg() % 8)) + lower)
    }

    #[cold]
    fn no_room(&self, number: &dyn std::fmt::Display) -> Unencodable {
        let lower = self.lower.as_ref().map_or("MIN".into(), BigInt::to_string);
        let upper = self.upper.as_ref().map_or("MAX".into(), BigInt::to_string);
        Unencodable(format!("PER has no room for {number} in a field for {lower}..{upper}"))
    }
}
