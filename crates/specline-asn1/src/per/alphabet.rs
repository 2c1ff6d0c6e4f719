//! The known-multiplier character strings, in which each character takes the same number of bits (X.691 30.5).

use num_traits::ToPrimitive;

use super::length::Unit;
use super::reader::{BitReader, Reading};
use super::{BitWriter, PerSize};
use crate::{End, Integers, Unencodable};

/// The layout of a string whose characters all have one width.
#[derive(Debug)]
pub struct PerText {
    size: PerSize,
    /// The effective alphabet, ascending.
    runs: Vec<Run>,
    /// The width of a character in the unaligned variant.
    bits: usize,
}

/// Characters whose codes follow each other.
#[derive(Debug)]
struct Run {
    first: u64,
    last: u64,
    /// The index of the first in the alphabet.
    index: u64,
}

impl PerText {
    pub(super) fn new(size: PerSize, alphabet: &Integers) -> Self {
        let code = |end: &End| end.finite().and_then(ToPrimitive::to_u64).unwrap_or_default();
        let mut runs = vec![];
        let mut count = 0;
        for (first, last) in alphabet.ranges() {
            runs.push(Run { first: code(first), last: code(last), index: count });
            count += code(last) - code(first) + 1;
        }
        Self { size, runs, bits: count.next_power_of_two().trailing_zeros() as usize }
    }

    fn width(&self, is_aligned: bool) -> usize {
        if is_aligned { self.bits.next_power_of_two() } else { self.bits }
    }

    /// Whether a character is written as its index in the alphabet, because some code is too wide.
    fn is_indexed(&self, width: usize) -> bool {
        self.runs.last().is_some_and(|run| run.last >> width > 0)
    }

    fn index_of(&self, code: u64) -> Option<u64> {
        let run = self.runs.get(self.runs.partition_point(|run| run.last < code))?;
        Some(run.index + code.checked_sub(run.first)?)
    }

    fn code_at(&self, index: u64) -> Option<u64> {
        let run = &self.runs[self.runs.partition_point(|run| run.index <= index).checked_sub(1)?];
        Some(run.first + (index - run.index)).filter(|&code| code <= run.last)
    }

    /// Reads a string. `count_empty` is told of characters that take no bits, before they are read.
    pub(super) fn read(
        &self,
        input: &mut BitReader<'_>,
        mut count_empty: impl FnMut(usize, &BitReader<'_>) -> Reading<()>,
    ) -> Reading<String> {
        let width = self.width(input.is_aligned);
        let is_indexed = self.is_indexed(width);
        let mut text = String::new();
        self.size.read(Unit::Character(width), input, |count, input| {
            if width == 0 {
                count_empty(count, input)?;
            }
            for _ in 0..count {
                let number = input.take(width)?;
                let code = if is_indexed { self.code_at(number) } else { Some(number) };
                let c = code.and_then(|code| char::from_u32(code as u32));
                text.push(c.ok_or_else(|| input.fault(format!("no character of the string has the code {number}")))?);
            }
            Ok(())
        })?;
        Ok(text)
    }

    pub(super) fn write(&self, text: &str, out: &mut BitWriter) -> Result<(), Unencodable> {
        let width = self.width(out.is_aligned());
        let is_indexed = self.is_indexed(width);
        let mut characters = text.chars();
        self.size.write(text.chars().count(), Unit::Character(width), out, |range, out| {
            for c in characters.by_ref().take(range.len()) {
                let code = u64::from(c);
                let number = if is_indexed { self.index_of(code) } else { (code >> width == 0).then_some(code) };
                out.put(number.ok_or_else(|| no_code(c))?, width);
            }
            Ok(())
        })
    }
}

pub(super) fn no_code(c: char) -> Unencodable {
    Unencodable(format!("PER has no code for `{}`, which is outside the string's alphabet", c.escape_debug()))
}
