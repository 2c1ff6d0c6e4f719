//! Length determinants, and the fragments that long strings and lists are cut into (X.691 11.9).

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::Range;

use num_traits::ToPrimitive;

use super::BitWriter;
use super::number::{Field, Natural};
use super::reader::{BitReader, Reading};
use super::visible::Visible;
use crate::{Integers, Unencodable};

/// From this many items on, a list or string may be cut into fragments, each with a length of its own.
pub const FRAGMENT: usize = 16 * 1024;

/// An upper bound from here on does not shorten a length.
const LARGE: usize = 4 * FRAGMENT;

/// Writes `count` items with unconstrained lengths. `write_items` writes those of one fragment.
#[inline]
pub(super) fn write_fragments<E>(
    count: usize,
    out: &mut BitWriter,
    mut write_items: impl FnMut(Range<usize>, &mut BitWriter) -> Result<(), E>,
) -> Result<(), E> {
    let mut done = 0;
    while count - done >= FRAGMENT {
        let blocks = ((count - done) / FRAGMENT).min(4);
        out.align();
        out.put(0xC0 | blocks as u64, 8);
        write_items(done..done + blocks * FRAGMENT, out)?;
        done += blocks * FRAGMENT;
    }
    out.align();
    match (count - done) as u64 {
        short @ ..0x80 => out.put(short, 8),
        long => out.put(0x8000 | long, 16),
    }
    write_items(done..count, out)
}

/// Writes octets with an unconstrained length.
pub(super) fn write_octets(octets: &[u8], out: &mut BitWriter) {
    let Ok(()) = write_fragments::<Infallible>(octets.len(), out, |range, out| {
        out.put_bits(&octets[range.start..], range.len() * 8);
        Ok(())
    });
}

/// Reads items with unconstrained lengths, and gives their number. `read_items` reads those of one fragment.
pub(super) fn read_fragments<'a>(
    input: &mut BitReader<'a>,
    mut read_items: impl FnMut(usize, &mut BitReader<'a>) -> Reading<()>,
) -> Reading<usize> {
    let mut total = 0;
    loop {
        input.align();
        let count = match input.take(8)? as usize {
            short @ ..0x80 => short,
            high @ 0x80..=0xBF => (high & 0x3F) << 8 | input.take(8)? as usize,
            blocks @ 0xC1..=0xC4 => (blocks & 7) * FRAGMENT,
            other => return Err(input.fault(format!("a length cannot begin with the octet {other:02X}"))),
        };
        read_items(count, input)?;
        total += count;
        if count < FRAGMENT {
            return Ok(total);
        }
    }
}

/// Reads octets with an unconstrained length.
pub(super) fn read_octets<'a>(input: &mut BitReader<'a>) -> Reading<Cow<'a, [u8]>> {
    let mut octets = Cow::Borrowed(&[][..]);
    read_fragments(input, |count, input| {
        let fragment = input.take_bits(count * 8)?;
        if octets.is_empty() {
            octets = fragment;
        } else {
            octets.to_mut().extend(&*fragment);
        }
        Ok(())
    })?;
    Ok(octets)
}

/// How the size of a list or string is written.
#[derive(Debug)]
pub struct PerSize {
    root: Integers,
    is_extensible: bool,
    lower: usize,
    /// The greatest size, or `usize::MAX`.
    upper: usize,
}

/// What a size counts. That decides whether the items after a constrained length start on an octet boundary.
#[derive(Clone, Copy)]
pub(super) enum Unit {
    Element,
    /// Bits or octets, with the width of one.
    Binary(usize),
    /// Characters, with the width of one.
    Character(usize),
}

impl PerSize {
    pub(super) fn new(visible: Option<Visible>) -> Self {
        let is_extensible = visible.as_ref().is_some_and(|visible| visible.is_extensible);
        let root = visible.map_or_else(Integers::all, |visible| visible.root).intersection(&Integers::at_least(0));
        let lower = root.least().map_or(0, |lower| lower.to_usize().unwrap_or(usize::MAX));
        let upper = root.greatest().and_then(ToPrimitive::to_usize).unwrap_or(usize::MAX);
        Self { root, is_extensible, lower, upper }
    }

    /// Writes all that stands before the elements of a list. There must be fewer than [`FRAGMENT`].
    #[inline]
    pub fn write_length(&self, count: usize, out: &mut BitWriter) -> Result<(), Unencodable> {
        debug_assert!(count < FRAGMENT);
        self.write(count, Unit::Element, out, |_, _| Ok(()))
    }

    /// Writes `count` items and their length. `write_items` writes those of one fragment.
    #[inline]
    pub(super) fn write<E: From<Unencodable>>(
        &self,
        count: usize,
        unit: Unit,
        out: &mut BitWriter,
        mut write_items: impl FnMut(Range<usize>, &mut BitWriter) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_extension = self.is_extensible && !(self.lower..=self.upper).contains(&count);
        if self.is_extensible {
            out.put_bit(is_extension);
        }
        if is_extension || self.upper >= LARGE {
            return write_fragments(count, out, write_items);
        }
        let offset = count.checked_sub(self.lower).map(|offset| Natural::Small(offset as u64));
        offset.and_then(|offset| self.field().write(&offset, out)).ok_or_else(|| self.no_room(count))?;
        if count > 0 && self.aligns(unit) {
            out.align();
        }
        write_items(0..count, out)
    }

    /// Reads a length and the items, and gives their number. `read_items` reads those of one fragment.
    pub(super) fn read<'a>(
        &self,
        unit: Unit,
        input: &mut BitReader<'a>,
        mut read_items: impl FnMut(usize, &mut BitReader<'a>) -> Reading<()>,
    ) -> Reading<usize> {
        let is_extension = self.is_extensible && input.bit()?;
        if is_extension || self.upper >= LARGE {
            return read_fragments(input, read_items);
        }
        let count = self.lower + self.field().read(input)?;
        if count > 0 && self.aligns(unit) {
            input.align();
        }
        read_items(count, input).map(|()| count)
    }

    #[inline]
    fn field(&self) -> Field {
        Field::up_to((self.upper - self.lower) as u64)
    }

    /// X.691 16.9 to 16.11, 17.6 to 17.8, 30.5.6 and 30.5.7.
    #[inline]
    fn aligns(&self, unit: Unit) -> bool {
        match unit {
            Unit::Element => false,
            Unit::Binary(width) | Unit::Character(width) if self.lower == self.upper => self.upper * width > 16,
            Unit::Binary(_) => true,
            Unit::Character(width) => self.upper * width >= 16,
        }
    }

    /// The least size of the root that holds `count` items. It is `count` if there is none, or only a huge one.
    pub(super) fn least_from(&self, count: usize) -> usize {
        let sizes = self.root.intersection(&Integers::at_least(count));
        sizes.least().and_then(ToPrimitive::to_usize).filter(|&size| size <= 16 * LARGE).unwrap_or(count)
    }

    #[cold]
    fn no_room(&self, count: usize) -> Unencodable {
        Unencodable(format!("PER has no room for the size {count} in a field for SIZE ({})", self.root))
    }
}
