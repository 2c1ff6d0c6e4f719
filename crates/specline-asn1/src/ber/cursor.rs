//! Walks into and out of the elements of an input in one pass, with no knowledge of types.
//!
//! A constructed element need not be in memory as a whole, and its end-of-contents octets are not looked for in advance.

use specline_source::MAX_NESTING;

use super::Error;
use super::tlv::{CONTENTS_CUT_SHORT, HEADER_CUT_SHORT, Header, Tlv, header, indefinite_length, too_deep, too_long};
use crate::Tag;
use crate::window::Window;

/// A position among nested elements. It stands at an element when [`Cursor::next`] has given that element's header.
/// The caller must then enter the element or take it.
pub(crate) struct Cursor<'a> {
    pub window: Window<'a>,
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
    pub(crate) fn new(window: Window<'a>, base_depth: usize) -> Self {
        let level = Level { offset: window.offset(), length: None, end: window.end() };
        Self { window, level, outer: vec![], base_depth }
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
    pub(super) fn error(&self, message: String) -> Error {
        Error::new(self.window.offset(), message)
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

    /// The header of the element at the position, which must be there.
    #[inline]
    pub(crate) fn element(&mut self) -> Result<Header, Error> {
        match header(self.visible()) {
            Ok(header) if self.has_room_for(header) => Ok(header),
            _ => self.element_with_care(),
        }
    }

    #[inline]
    fn has_room_for(&self, header: Header) -> bool {
        header.contents.unwrap_or(0) <= self.room() - header.length
    }

    #[cold]
    fn element_with_care(&mut self) -> Result<Header, Error> {
        loop {
            match header(self.visible()) {
                Ok(header) if self.has_room_for(header) => return Ok(header),
                Ok(Header { length, contents, .. }) => {
                    return Err(self.overrun(self.window.offset(), too_long(contents, self.room() - length)));
                }
                Err(HEADER_CUT_SHORT) if self.see_more() => {}
                Err(HEADER_CUT_SHORT) if self.outer.is_empty() || !self.visible().is_empty() => {
                    return Err(self.overrun(self.window.offset(), HEADER_CUT_SHORT.into()));
                }
                Err(HEADER_CUT_SHORT) => return Err(self.unfinished_level()),
                Err(message) => return Err(self.error(message.into())),
            }
        }
    }

    /// The error for an element that has been entered, and in which the octets end where an element is due.
    fn unfinished_level(&self) -> Error {
        match self.level.length {
            None => self.overrun(self.level.offset, CONTENTS_CUT_SHORT.into()),
            Some(_) if self.room() == 0 => self.error(HEADER_CUT_SHORT.into()),
            Some(length) => self.overrun(self.level.offset, too_long(Some(length), length - self.room())),
        }
    }

    /// The error for an element that passes the end of the input, or the end of an element around it.
    #[cold]
    fn overrun(&self, offset: usize, message: String) -> Error {
        let is_bounded = self.outer.iter().chain([&self.level]).any(|level| level.length.is_some());
        Error { offset, message, is_cut_short: !is_bounded || self.window.end() < self.level.end }
    }

    /// The header of the next element inside the one that has been entered. If there is none, it leaves that element.
    #[inline]
    pub(crate) fn next(&mut self) -> Result<Option<Header>, Error> {
        let is_at_end = match self.level.length {
            Some(_) => self.room() == 0,
            None => self.room() >= 2 && self.window.fill(2) && self.window.rest().starts_with(&[0, 0]),
        };
        if !is_at_end {
            return self.element().map(Some);
        }
        if self.level.length.is_none() {
            self.window.advance(2);
        }
        self.level = self.outer.pop().expect("an element has been entered");
        Ok(None)
    }

    /// Moves into the element at the position.
    #[inline]
    pub(crate) fn enter(&mut self, header: Header) -> Result<(), Error> {
        if !header.constructed {
            return Err(self.error(format!("{} is primitive, but must be constructed", header.tag)));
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

    /// Leaves an explicit tag whose one element has been read.
    pub(crate) fn leave(&mut self) -> Result<(), Error> {
        if self.level.length.is_some() && self.room() > 0 {
            return Err(self.error(format!("{} octets follow the value", self.room())));
        }
        match self.next()? {
            Some(header) => Err(self.error(format!("{} follows the value inside its explicit tag", header.tag))),
            None => Ok(()),
        }
    }

    /// The contents of the element at the position, if it is primitive and in memory.
    #[inline]
    pub(crate) fn primitive(&self, header: Header) -> Option<&[u8]> {
        let length = header.contents.filter(|_| !header.constructed)?;
        self.window.rest().get(header.length..header.length + length)
    }

    /// Moves over the element at the position, and gives it whole.
    #[inline]
    pub(crate) fn take(&mut self, header: Header) -> Result<Tlv<'_>, Error> {
        let offset = self.window.offset();
        let depth = self.depth();
        let length = match header.contents {
            Some(length) if self.window.fill(header.length + length) => header.length + length,
            Some(_) => {
                return Err(self.overrun(offset, too_long(header.contents, self.window.rest().len() - header.length)));
            }
            None => header.length + self.find_end_of_contents(header)? + 2,
        };
        Ok(Tlv::new(header, self.window.advance(length), offset, depth))
    }

    /// The length of the contents of the element at the position, which has the indefinite form.
    fn find_end_of_contents(&mut self, header: Header) -> Result<usize, Error> {
        loop {
            match indefinite_length(&self.visible()[header.length..]) {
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
