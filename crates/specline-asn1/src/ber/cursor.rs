//! Walks into and out of the elements of an input in one pass, with no knowledge of types.
//!
//! A constructed element need not be in memory as a whole, and its end-of-contents octets are not looked for in advance.

use specline_source::MAX_NESTING;

use super::Error;
use super::tlv::{
    CONTENTS_CUT_SHORT, HEADER_CUT_SHORT, Header, Tlv, header, indefinite_length, not_constructed, too_deep, too_long,
};
use crate::Tag;
use crate::window::Window;

/// The outcome of a step of decoding. With a boxed error it fits in registers, which makes decoding much faster.
pub(crate) type Step<T> = Result<T, Box<Error>>;

/// A position among nested elements. Once [`Cursor::next`] or [`Cursor::element`] has found an element at the position,
/// the caller must enter that element or take it.
pub(crate) struct Cursor<'a> {
    pub window: Window<'a>,
    /// The header of the element that was found last.
    pub header: Header,
    /// The innermost element that has been entered, or else the input itself.
    level: Level,
    /// The levels around that, the outermost first.
    outer: Vec<Level>,
    /// How deeply the input is nested in other values.
    base_depth: usize,
}

#[derive(Clone, Copy)]
struct Level {
    /// The offset of the element.
    offset: usize,
    /// The length of its contents, or `None` if that is indefinite.
    length: Option<usize>,
    /// The offset that nothing in it may pass.
    end: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn new(window: Window<'a>, base_depth: usize) -> Self {
        let level = Level { offset: window.offset(), length: None, end: window.end() };
        let header = Header { tag: Tag::NULL, constructed: false, length: 0, contents: None };
        Self { window, header, level, outer: vec![], base_depth }
    }

    /// How deeply an element at the position is nested.
    pub(super) fn depth(&self) -> usize {
        self.base_depth + self.outer.len()
    }

    /// The offset of the innermost element that has been entered.
    pub(super) fn parent_offset(&self) -> usize {
        self.level.offset
    }

    /// An error at the position.
    #[cold]
    pub(super) fn error(&self, message: String) -> Box<Error> {
        Error::new(self.window.offset(), message).into()
    }

    /// How many octets may follow the position.
    #[inline]
    fn room(&self) -> usize {
        self.level.end - self.window.offset()
    }

    /// The octets in memory that may belong to an element at the position.
    #[inline]
    fn visible(&self) -> &[u8] {
        let rest = self.window.rest();
        &rest[..rest.len().min(self.room())]
    }

    /// Makes more octets visible, if there are any.
    fn see_more(&mut self) -> bool {
        self.window.rest().len() < self.room() && self.window.grow()
    }

    /// The tag at the position, if a header of at most sixteen octets stands there.
    pub(crate) fn tag(&mut self) -> Option<Tag> {
        const LONGEST: usize = 16;
        self.window.fill(LONGEST);
        let visible = self.visible();
        header(&visible[..visible.len().min(LONGEST)]).ok().map(|header| header.tag)
    }

    /// Finds the element at the position, which must be there.
    #[inline(always)]
    pub(crate) fn element(&mut self) -> Step<()> {
        match header(self.visible()) {
            Ok(header) if header.contents.unwrap_or(0) <= self.room() - header.length => {
                self.header = header;
                Ok(())
            }
            _ => self.element_after_reading(),
        }
    }

    /// Finds an element whose header is not in memory yet, or else says what is wrong with it.
    #[cold]
    fn element_after_reading(&mut self) -> Step<()> {
        let offset = self.window.offset();
        while matches!(header(self.visible()), Err(HEADER_CUT_SHORT)) && self.see_more() {}
        match header(self.visible()) {
            Ok(Header { length, contents: Some(contents), .. }) if contents > self.room() - length => {
                Err(self.overrun(offset, too_long(contents, self.room() - length)))
            }
            Ok(header) => {
                self.header = header;
                Ok(())
            }
            Err(HEADER_CUT_SHORT) if self.visible().is_empty() && !self.outer.is_empty() => {
                Err(self.unfinished_level())
            }
            Err(HEADER_CUT_SHORT) => Err(self.overrun(offset, HEADER_CUT_SHORT.into())),
            Err(message) => Err(self.error(message.into())),
        }
    }

    /// The error for an element that has been entered, and in which the octets end where an element is due.
    fn unfinished_level(&self) -> Box<Error> {
        match self.level.length {
            None => self.overrun(self.level.offset, CONTENTS_CUT_SHORT.into()),
            Some(_) if self.room() == 0 => self.error(HEADER_CUT_SHORT.into()),
            Some(length) => self.overrun(self.level.offset, too_long(length, length - self.room())),
        }
    }

    /// The error for an element that passes the end of the input, or the end of an element around it.
    #[cold]
    fn overrun(&self, offset: usize, message: String) -> Box<Error> {
        let is_bounded = self.outer.iter().chain([&self.level]).any(|level| level.length.is_some());
        Box::new(Error { offset, message, is_cut_short: !is_bounded || self.window.end() < self.level.end })
    }

    /// Finds the next element inside the one that has been entered. If there is none, it leaves that one, and gives false.
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Step<bool> {
        let is_at_end = match self.level.length {
            Some(_) => self.room() == 0,
            None => self.room() >= 2 && self.window.fill(2) && self.window.rest().starts_with(&[0, 0]),
        };
        if !is_at_end {
            return self.element().map(|()| true);
        }
        if self.level.length.is_none() {
            self.window.advance(2);
        }
        self.level = self.outer.pop().expect("an element has been entered");
        Ok(false)
    }

    /// Moves into the element at the position.
    #[inline(always)]
    pub(crate) fn enter(&mut self) -> Step<()> {
        let header = &self.header;
        if !header.constructed {
            return Err(self.not_constructed());
        }
        let offset = self.window.offset();
        let end = header.contents.map_or(self.level.end, |length| offset + header.length + length);
        self.outer.push(std::mem::replace(&mut self.level, Level { offset, length: header.contents, end }));
        self.window.advance(header.length);
        if self.depth() > MAX_NESTING && self.room() > 0 {
            return Err(self.error(too_deep()));
        }
        Ok(())
    }

    #[cold]
    fn not_constructed(&self) -> Box<Error> {
        self.error(not_constructed(self.header.tag))
    }

    /// Leaves an explicit tag whose one element has been read.
    pub(crate) fn leave(&mut self) -> Step<()> {
        if self.level.length.is_some() && self.room() > 0 {
            return Err(self.error(format!("{} octets follow the value", self.room())));
        }
        if self.next()? {
            return Err(self.error(format!("{} follows the value inside its explicit tag", self.header.tag)));
        }
        Ok(())
    }

    /// The contents of the element at the position, if it is primitive and in memory.
    #[inline]
    pub(crate) fn primitive(&self) -> Option<&[u8]> {
        let header = &self.header;
        let length = header.contents.filter(|_| !header.constructed)?;
        self.window.rest().get(header.length..header.length + length)
    }

    /// Moves over the element at the position, and gives it whole.
    #[inline(always)]
    pub(crate) fn take(&mut self) -> Step<Tlv<'_>> {
        let header = self.header;
        let offset = self.window.offset();
        let depth = self.depth();
        let length = match header.contents {
            Some(length) if self.window.fill(header.length + length) => header.length + length,
            Some(length) => {
                return Err(self.overrun(offset, too_long(length, self.window.rest().len() - header.length)));
            }
            None => header.length + self.find_end_of_contents()? + 2,
        };
        Ok(Tlv::new(header, self.window.advance(length), offset, depth))
    }

    /// The length of the contents of the element at the position, which has the indefinite form.
    fn find_end_of_contents(&mut self) -> Step<usize> {
        loop {
            match indefinite_length(&self.visible()[self.header.length..]) {
                Ok(length) => return Ok(length),
                Err(HEADER_CUT_SHORT | CONTENTS_CUT_SHORT) if self.see_more() => {}
                Err(message @ (HEADER_CUT_SHORT | CONTENTS_CUT_SHORT)) => {
                    return Err(self.overrun(self.window.offset(), message.into()));
                }
                Err(message) => return Err(self.error(message.into())),
            }
        }
    }
}
