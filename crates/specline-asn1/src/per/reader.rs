//! Reads fields of bits one after another.

use std::borrow::Cow;

use super::writer::shifted;
use crate::{Name, Undecodable};

/// Why a part of a value could not be read.
pub(super) struct Fault {
    pub error: Undecodable,
    /// The names that lead to the part, innermost first.
    pub path: Vec<Name>,
}

pub(super) type Reading<T> = Result<T, Box<Fault>>;

/// A position in an encoding.
pub(super) struct BitReader<'a> {
    octets: &'a [u8],
    position: usize,
    pub is_aligned: bool,
    /// If `octets` are the contents of an open type, the position of that in the whole input.
    origin: Option<usize>,
}

impl<'a> BitReader<'a> {
    pub(super) fn new(octets: &'a [u8], is_aligned: bool) -> Self {
        Self { octets, position: 0, is_aligned, origin: None }
    }

    /// A reader of the contents of the open type that this reader has just read.
    pub(super) fn inside<'c>(&self, contents: &'c [u8]) -> BitReader<'c> {
        let origin = self.position_in_input() - contents.len() * 8;
        BitReader { octets: contents, position: 0, is_aligned: self.is_aligned, origin: Some(origin) }
    }

    /// How many bits of the whole input come before the next one.
    pub(super) fn position_in_input(&self) -> usize {
        self.origin.unwrap_or(0) + self.position
    }

    /// An error in the field that was read last.
    #[cold]
    pub(super) fn fault(&self, message: impl Into<String>) -> Box<Fault> {
        let offset = self.position_in_input().saturating_sub(1) / 8;
        Box::new(Fault { error: Undecodable::new(offset, message), path: vec![] })
    }

    #[cold]
    fn too_short(&self) -> Box<Fault> {
        let offset = self.position_in_input() / 8;
        let error = match self.origin {
            Some(_) => Undecodable::new(offset, "the value runs past the length of its extension"),
            None => Undecodable::cut_short(offset, "the octets end before the value does"),
        };
        Box::new(Fault { error, path: vec![] })
    }

    /// Moves over `count` bits, and gives the position of the first.
    #[inline]
    fn advance(&mut self, count: usize) -> Reading<usize> {
        if count > self.octets.len() * 8 - self.position {
            return Err(self.too_short());
        }
        self.position += count;
        Ok(self.position - count)
    }

    #[inline]
    pub(super) fn bit(&mut self) -> Reading<bool> {
        let at = self.advance(1)?;
        Ok(self.octets[at / 8] & (0x80 >> (at % 8)) != 0)
    }

    /// Reads a number of at most 64 bits.
    #[inline]
    pub(super) fn take(&mut self, width: usize) -> Reading<u64> {
        let start = self.advance(width)?;
        let octets = &self.octets[start / 8..self.position.div_ceil(8)];
        let word = octets.iter().fold(0, |word, &octet| word << 8 | u128::from(octet));
        Ok((word >> (self.position.wrapping_neg() % 8) & ((1 << width) - 1)) as u64)
    }

    /// Reads `count` bits. The last octet may have more bits of the input after them.
    pub(super) fn take_bits(&mut self, count: usize) -> Reading<Cow<'a, [u8]>> {
        let start = self.advance(count)?;
        if start % 8 == 0 {
            return Ok(self.octets[start / 8..self.position.div_ceil(8)].into());
        }
        Ok(shifted(self.octets, start, count).into())
    }

    /// In the aligned variant, moves to the next octet boundary.
    #[inline]
    pub(super) fn align(&mut self) {
        if self.is_aligned {
            self.position = self.position.next_multiple_of(8);
        }
    }

    /// The length in octets of the complete encoding that has been read. An empty one is one octet (X.691 11.1).
    pub(super) fn finish(&self) -> Reading<usize> {
        if self.octets.is_empty() { Err(self.too_short()) } else { Ok(self.position.div_ceil(8).max(1)) }
    }
}
