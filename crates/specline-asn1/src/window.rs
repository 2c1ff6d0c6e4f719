//! The part of an input that is in memory. A stream is read piece by piece, and what has been passed is dropped.

use std::borrow::Cow;
use std::io::{self, Read};

/// How many octets one read of a stream asks for.
const PIECE: usize = 1 << 16;

/// A position in some octets or in a stream, with the octets that follow it as far as they have been read.
pub(crate) struct Window<'a> {
    held: Cow<'a, [u8]>,
    /// The position, as an index into `held`.
    at: usize,
    /// The offset of the first octet of `held` in the whole input.
    start: usize,
    /// `None` when there is nothing more to read.
    stream: Option<&'a mut dyn Read>,
    /// Why the stream could not be read. It then counts as ended.
    pub failure: Option<io::Error>,
}

impl<'a> Window<'a> {
    /// A window on all of `octets`, the first of which has the offset `start`.
    pub(crate) fn of_octets(octets: &'a [u8], start: usize) -> Self {
        Self { held: octets.into(), at: 0, start, stream: None, failure: None }
    }

    pub(crate) fn of_stream(stream: &'a mut dyn Read) -> Self {
        Self { stream: Some(stream), ..Self::of_octets(&[], 0) }
    }

    /// The offset of the position in the whole input.
    #[inline]
    pub(crate) fn offset(&self) -> usize {
        self.start + self.at
    }

    /// The offset at which the input ends. It is `usize::MAX` while that is not known.
    pub(crate) fn end(&self) -> usize {
        if self.stream.is_some() { usize::MAX } else { self.start + self.held.len() }
    }

    /// The octets after the position that are in memory.
    #[inline]
    pub(crate) fn rest(&self) -> &[u8] {
        &self.held[self.at..]
    }

    /// Moves over `count` octets of [`Self::rest`], and gives them.
    #[inline]
    pub(crate) fn advance(&mut self, count: usize) -> &[u8] {
        self.at += count;
        &self.held[self.at - count..self.at]
    }

    /// Reads until [`Self::rest`] has `count` octets. Returns false if the input ends before that.
    #[inline]
    pub(crate) fn fill(&mut self, count: usize) -> bool {
        while self.rest().len() < count {
            if !self.read_piece() {
                return false;
            }
        }
        true
    }

    /// Makes [`Self::rest`] longer, for a caller that will then look at all of it again. Returns false at the end of
    /// the input. A long rest is doubled, so that all that looking takes linear time.
    pub(crate) fn grow(&mut self) -> bool {
        let before = self.rest().len();
        self.fill(if before < PIECE { before + 1 } else { 2 * before });
        self.rest().len() > before
    }

    #[cold]
    fn read_piece(&mut self) -> bool {
        let Some(stream) = &mut self.stream else { return false };
        let held = self.held.to_mut();
        held.drain(..self.at);
        self.start += std::mem::take(&mut self.at);
        let kept = held.len();
        held.resize(kept + PIECE, 0);
        let count = loop {
            match stream.read(&mut held[kept..]) {
                Ok(count) => break count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.failure = Some(error);
                    break 0;
                }
            }
        };
        held.truncate(kept + count);
        if count == 0 {
            self.stream = None;
        }
        count > 0
    }
}
