//! Writes fields of bits one after another (X.691 11.1).

use super::length::write_octets;
use crate::Bits;

/// An encoding that is being written. It can be cut back to an earlier position and written on from there.
#[derive(Clone, Debug)]
pub struct BitWriter {
    /// The octet at `position` exists, and its unwritten bits are zero. Octets after it mean nothing.
    buffer: Vec<u8>,
    position: usize,
    is_aligned: bool,
    /// The position at which an octet boundary was first asked for.
    first_alignment: Option<usize>,
}

impl BitWriter {
    /// The most bits that can be written with one store of eight octets.
    const WORD: usize = 56;

    /// An empty encoding in the aligned or the unaligned variant.
    pub fn new(is_aligned: bool) -> Self {
        Self { buffer: vec![0; 32], position: 0, is_aligned, first_alignment: None }
    }

    /// Whether it writes the aligned variant.
    #[inline]
    pub fn is_aligned(&self) -> bool {
        self.is_aligned
    }

    /// How many bits have been written.
    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    /// Drops all that was written after an earlier [`BitWriter::position`].
    #[inline]
    pub fn cut(&mut self, position: usize) {
        self.position = position;
        self.buffer[position / 8] &= !(0xFF >> (position % 8));
    }

    /// The complete encoding: padded to whole octets, and one zero octet if it is empty.
    #[inline]
    pub fn octets(&self) -> &[u8] {
        &self.buffer[..self.position.div_ceil(8).max(1)]
    }

    /// The octets that have been written to, which may be none.
    #[inline]
    pub(crate) fn written(&self) -> &[u8] {
        &self.buffer[..self.position.div_ceil(8)]
    }

    /// Changes a bit that has been written.
    #[inline]
    pub fn set_bit(&mut self, position: usize, bit: bool) {
        let mask = 0x80 >> (position % 8);
        let octet = &mut self.buffer[position / 8];
        *octet = if bit { *octet | mask } else { *octet & !mask };
    }

    /// Appends one bit.
    #[inline]
    pub fn put_bit(&mut self, bit: bool) {
        self.put_word(u64::from(bit), 1);
    }

    /// Appends `number` in `width` bits. It must fit.
    #[inline]
    pub fn put(&mut self, number: u64, width: usize) {
        if width <= Self::WORD { self.put_word(number, width) } else { self.put_wide(number, width) }
    }

    #[cold]
    fn put_wide(&mut self, number: u64, width: usize) {
        self.put_zeros(width.saturating_sub(64));
        self.put_word(number >> 32, width.min(64) - 32);
        self.put_word(number & 0xFFFF_FFFF, 32);
    }

    #[inline]
    fn put_word(&mut self, number: u64, width: usize) {
        let start = self.position / 8;
        if self.buffer.len() < start + 8 {
            self.grow();
        }
        let window = &mut self.buffer[start..start + 8];
        // Two shifts, because one of 64 places would overflow.
        let field = number << 1 << (63 - self.position % 8 - width);
        let word = u64::from(window[0]) << 56 | field;
        window.copy_from_slice(&word.to_be_bytes());
        self.position += width;
    }

    #[cold]
    fn grow(&mut self) {
        self.buffer.resize(self.buffer.len() * 2, 0);
    }

    pub(super) fn put_zeros(&mut self, count: usize) {
        for done in (0..count).step_by(Self::WORD) {
            self.put_word(0, Self::WORD.min(count - done));
        }
    }

    /// Appends the first `count` bits of `octets`.
    pub(crate) fn put_bits(&mut self, octets: &[u8], count: usize) {
        for chunk in octets[..count / 8].chunks(Self::WORD / 8) {
            self.put_word(chunk.iter().fold(0, |word, &octet| word << 8 | u64::from(octet)), chunk.len() * 8);
        }
        let rest = count % 8;
        if rest > 0 {
            self.put_word(u64::from(octets[count / 8] >> (8 - rest)), rest);
        }
    }

    /// In the aligned variant, pads to the next octet boundary.
    #[inline]
    pub fn align(&mut self) {
        if self.is_aligned {
            self.first_alignment.get_or_insert(self.position);
            self.put_word(0, self.position.wrapping_neg() % 8);
        }
    }

    /// Begins an open type (X.691 11.2). Its contents are written next, and the result is then given to
    /// [`BitWriter::end_open`].
    #[inline]
    pub fn begin_open(&mut self) -> usize {
        self.align();
        self.put_word(0, 8);
        self.position
    }

    /// Ends the open type whose contents begin at `start`. Returns whether the contents had to be moved to make room
    /// for their length. Positions from `start` on are then out of date. Otherwise the writer may be cut back into the
    /// contents, and this may be called again.
    #[inline]
    pub fn end_open(&mut self, start: usize) -> bool {
        let written = self.position - start;
        let length = written.div_ceil(8).max(1);
        self.put_word(0, length * 8 - written);
        if length >= 0x80 {
            self.move_contents(start);
            return true;
        }
        let (index, shift) = (start / 8 - 1, 8 - start % 8);
        let old = u16::from_be_bytes([self.buffer[index], self.buffer[index + 1]]);
        let new = old & !(0xFF << shift) | (length as u16) << shift;
        self.buffer[index..index + 2].copy_from_slice(&new.to_be_bytes());
        false
    }

    #[cold]
    fn move_contents(&mut self, start: usize) {
        let contents = self.bits(start, self.position);
        self.cut(start - 8);
        write_octets(contents.octets(), self);
    }

    /// A copy of the bits between two positions.
    pub(super) fn bits(&self, start: usize, end: usize) -> Bits {
        Bits::new(shifted(&self.buffer, start, end - start), end - start)
    }

    /// Appends what was recorded, with the padding that this position needs.
    #[inline]
    pub fn play(&mut self, snippet: &BitSnippet) {
        self.put_run(&snippet.head);
        if let Some(tail) = &snippet.tail {
            self.align();
            self.put_run(tail);
        }
    }

    #[inline]
    fn put_run(&mut self, run: &BitRun) {
        match run {
            BitRun::Short { number, width } => self.put_word(*number, usize::from(*width)),
            BitRun::Long(bits) => self.put_bits(bits.octets(), bits.len()),
        }
    }
}

/// The octets that hold `count` bits of `source` from the bit `start` on. The last one may have more bits of `source`.
pub(super) fn shifted(source: &[u8], start: usize, count: usize) -> Vec<u8> {
    let source = &source[start / 8..];
    let octet = |index: usize| {
        let pair = u16::from_be_bytes([source[index], source.get(index + 1).copied().unwrap_or(0)]);
        (pair >> (8 - start % 8)) as u8
    };
    (0..count.div_ceil(8)).map(octet).collect()
}

/// A piece of an encoding that was worked out once, and that [`BitWriter::play`] can append at any position.
#[derive(Clone, Debug)]
pub struct BitSnippet {
    /// The bits before the first octet boundary that it needs.
    head: BitRun,
    /// The bits after that boundary. The padding among them does not depend on the position.
    tail: Option<BitRun>,
}

impl BitSnippet {
    /// Records what `write` writes. It must end each open type that it begins.
    pub fn record<E>(is_aligned: bool, write: impl FnOnce(&mut BitWriter) -> Result<(), E>) -> Result<Self, E> {
        let mut out = BitWriter::new(is_aligned);
        write(&mut out)?;
        let head = BitRun::new(out.bits(0, out.first_alignment.unwrap_or(out.position)));
        let tail = out.first_alignment.map(|end| BitRun::new(out.bits(end.next_multiple_of(8), out.position)));
        Ok(Self { head, tail })
    }
}

#[derive(Clone, Debug)]
enum BitRun {
    Short { number: u64, width: u8 },
    Long(Box<Bits>),
}

impl BitRun {
    fn new(bits: Bits) -> Self {
        if bits.len() > BitWriter::WORD {
            return Self::Long(Box::new(bits));
        }
        let number = bits.iter().fold(0, |number, bit| number << 1 | u64::from(bit));
        Self::Short { number, width: bits.len() as u8 }
    }
}
