//! Identifier, length and contents octets (X.690 8.1), with no knowledge of types.

use std::borrow::Cow;

use specline_source::MAX_NESTING;

use super::contents::{read_bits, write_bits};
use crate::{Tag, TagClass, Undecodable as Error};

/// What is wrong when the octets end inside a tag or a length.
pub(super) const HEADER_CUT_SHORT: &str = "the octets end where a value is due";
/// What is wrong when the octets end inside contents of indefinite length.
pub(super) const CONTENTS_CUT_SHORT: &str = "the end-of-contents octets are missing";

/// One encoded value.
#[derive(Clone, Copy, Debug)]
pub struct Tlv<'a> {
    /// Its tag.
    pub tag: Tag,
    /// Whether its contents are elements.
    pub constructed: bool,
    /// Its contents, without any end-of-contents octets.
    pub contents: &'a [u8],
    /// All its octets.
    pub whole: &'a [u8],
    offset: usize,
    header_length: usize,
    depth: usize,
}

impl<'a> Tlv<'a> {
    /// The element that has this header and all these octets.
    #[inline]
    pub(super) fn new(header: Header, whole: &'a [u8], offset: usize, depth: usize) -> Self {
        let Header { tag, constructed, length: header_length, contents } = header;
        let trailer = if contents.is_some() { 0 } else { 2 };
        let contents = &whole[header_length..whole.len() - trailer];
        Self { tag, constructed, contents, whole, offset, header_length, depth }
    }

    /// An error at this element.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.offset, message)
    }

    /// The elements inside it.
    pub fn children(&self) -> Result<Reader<'a>, Error> {
        if !self.constructed {
            return Err(self.error(not_constructed(self.tag)));
        }
        Ok(Reader { rest: self.contents, offset: self.offset + self.header_length, depth: self.depth + 1 })
    }

    /// The one element inside an explicit tag.
    pub fn only_child(&self) -> Result<Self, Error> {
        self.children()?.only()
    }

    /// The contents of a type that has no constructed form.
    pub fn primitive(&self) -> Result<&'a [u8], Error> {
        if self.constructed {
            Err(self.error(format!("{} is constructed, but must be primitive", self.tag)))
        } else {
            Ok(self.contents)
        }
    }

    /// The contents of each primitive segment of a string, in order.
    pub fn segments(&self) -> Result<Vec<&'a [u8]>, Error> {
        if !self.constructed {
            return Ok(vec![self.contents]);
        }
        self.children()?.try_fold(vec![], |mut segments, child| {
            segments.extend(child?.segments()?);
            Ok(segments)
        })
    }

    /// The octets of a string, primitive or constructed.
    pub fn octets(&self) -> Result<Cow<'a, [u8]>, Error> {
        Ok(if self.constructed { self.segments()?.concat().into() } else { self.contents.into() })
    }

    /// Appends the same element with the shortest definite lengths throughout.
    pub fn write_definite(&self, out: &mut Vec<u8>) -> Result<(), Error> {
        if !self.constructed {
            write_element(self.tag, self.contents, out);
            return Ok(());
        }
        write_nested(self.tag, out, |out| self.children()?.try_for_each(|child| child?.write_definite(out)))
    }

    /// Like [`Tlv::write_definite`], but also joins the segments of each string that has its universal tag. Two
    /// encodings of one value cannot be made more alike than this without knowing the type.
    pub fn write_normalized(&self, out: &mut Vec<u8>) -> Result<(), Error> {
        match (self.constructed, self.tag.class, self.tag.number) {
            (false, ..) => write_element(self.tag, self.contents, out),
            (true, TagClass::Universal, 3) => {
                let bits = read_bits(self)?;
                write_framed(self.tag, false, out, |out| write_bits(&bits, out));
            }
            // OCTET STRING, ObjectDescriptor, the character strings and the times (X.680 8.4).
            (true, TagClass::Universal, 4 | 7 | 12 | 18..=28 | 30) => write_element(self.tag, &self.octets()?, out),
            (true, ..) => {
                write_nested(self.tag, out, |out| self.children()?.try_for_each(|child| child?.write_normalized(out)))?;
            }
        }
        Ok(())
    }
}

/// Rewrites one complete encoding with [`Tlv::write_normalized`].
pub fn normalized(octets: &[u8]) -> Result<Vec<u8>, Error> {
    let mut out = Vec::with_capacity(octets.len());
    Reader::new(octets).only()?.write_normalized(&mut out)?;
    Ok(out)
}

/// Reads a series of elements that follow each other.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
    offset: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    /// A reader at the start of `octets`.
    pub fn new(octets: &'a [u8]) -> Self {
        Self { rest: octets, offset: 0, depth: 0 }
    }

    /// Whether every element has been read.
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.offset, message)
    }

    /// The next element, which must be there.
    pub fn element(&mut self) -> Result<Tlv<'a>, Error> {
        if self.depth > MAX_NESTING {
            return Err(self.error(too_deep()));
        }
        let header = header(self.rest).map_err(|message| self.error(message))?;
        let after = &self.rest[header.length..];
        let length = match header.contents {
            Some(length) if length <= after.len() => length,
            Some(length) => return Err(self.error(too_long(length, after.len()))),
            None => indefinite_length(after).map_err(|message| self.error(message))? + 2,
        };
        let (whole, rest) = self.rest.split_at(header.length + length);
        let element = Tlv::new(header, whole, self.offset, self.depth);
        self.rest = rest;
        self.offset += whole.len();
        Ok(element)
    }

    /// The next element, if there is one and it has this tag.
    pub fn optional(&mut self, tag: Tag) -> Result<Option<Tlv<'a>>, Error> {
        if self.next_tag()? == Some(tag) { self.element().map(Some) } else { Ok(None) }
    }

    /// The tag of the next element, if there is one.
    pub fn next_tag(&self) -> Result<Option<Tag>, Error> {
        if self.is_empty() {
            return Ok(None);
        }
        header(self.rest).map(|header| Some(header.tag)).map_err(|message| self.error(message))
    }

    /// The next element, which must be the last.
    pub fn only(mut self) -> Result<Tlv<'a>, Error> {
        let element = self.element()?;
        if self.is_empty() {
            Ok(element)
        } else {
            Err(self.error(format!("{} octets follow the value", self.rest.len())))
        }
    }
}

impl<'a> Iterator for Reader<'a> {
    type Item = Result<Tlv<'a>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.is_empty()).then(|| self.element().inspect_err(|_| self.rest = &[]))
    }
}

pub(super) fn not_constructed(tag: Tag) -> String {
    format!("{tag} is primitive, but must be constructed")
}

pub(super) fn too_deep() -> String {
    format!("nesting deeper than the limit of {MAX_NESTING}")
}

/// What is wrong when only `following` octets follow a definite length.
pub(super) fn too_long(length: usize, following: usize) -> String {
    format!("the length is {length}, but {following} octets follow")
}

/// The identifier and length octets of an element.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub tag: Tag,
    pub constructed: bool,
    /// How many octets the identifier and the length take.
    pub length: usize,
    /// The length of the contents, or `None` if it is indefinite.
    pub contents: Option<usize>,
}

#[inline(always)]
pub(super) fn header(octets: &[u8]) -> Result<Header, &'static str> {
    let mut rest = octets.iter().copied();
    let mut next = || rest.next().ok_or(HEADER_CUT_SHORT);
    let first = next()?;
    let class =
        [TagClass::Universal, TagClass::Application, TagClass::Context, TagClass::Private][usize::from(first >> 6)];
    let (constructed, mut number) = (first & 0x20 != 0, u32::from(first & 0x1F));
    if number == 0x1F {
        number = 0;
        loop {
            let octet = next()?;
            number = number.checked_mul(0x80).ok_or("the tag number is too large")? | u32::from(octet & 0x7F);
            if octet < 0x80 {
                break;
            }
        }
    }
    let contents = match next()? {
        short @ 0..0x80 => Some(usize::from(short)),
        0x80 if constructed => None,
        0x80 => return Err("a primitive value cannot have an indefinite length"),
        0xFF => return Err("the length octet FF is reserved"),
        long => Some((0..long & 0x7F).try_fold(0usize, |length, _| -> Result<_, &str> {
            Ok(length.checked_mul(0x100).ok_or("the length is too large")? | usize::from(next()?))
        })?),
    };
    Ok(Header { tag: Tag { class, number }, constructed, length: octets.len() - rest.len(), contents })
}

/// The length of contents in the indefinite form: the number of octets before the matching end-of-contents octets.
pub(super) fn indefinite_length(octets: &[u8]) -> Result<usize, &'static str> {
    let (mut at, mut open) = (0usize, 1usize);
    loop {
        let rest = octets.get(at..).filter(|rest| !rest.is_empty()).ok_or(CONTENTS_CUT_SHORT)?;
        if rest.starts_with(&[0, 0]) {
            open -= 1;
            if open == 0 {
                return Ok(at);
            }
            at += 2;
        } else {
            let header = header(rest)?;
            open += usize::from(header.contents.is_none());
            at = at.saturating_add(header.length).saturating_add(header.contents.unwrap_or(0));
        }
    }
}

/// Appends identifier octets.
pub fn write_tag(tag: Tag, constructed: bool, out: &mut Vec<u8>) {
    let leading = (tag.class as u8) << 6 | u8::from(constructed) << 5;
    if tag.number < 0x1F {
        out.push(leading | tag.number as u8);
    } else {
        out.push(leading | 0x1F);
        write_base_128(tag.number.into(), out);
    }
}

pub(super) fn write_base_128(number: u128, out: &mut Vec<u8>) {
    let groups = number.max(1).ilog2() / 7 + 1;
    out.extend((0..groups).rev().map(|group| (number >> (7 * group)) as u8 & 0x7F | u8::from(group > 0) << 7));
}

/// Appends the shortest length octets.
pub fn write_length(length: usize, out: &mut Vec<u8>) {
    if length < 0x80 {
        out.push(length as u8);
    } else {
        let octets = &length.to_be_bytes()[length.leading_zeros() as usize / 8..];
        out.push(0x80 | octets.len() as u8);
        out.extend(octets);
    }
}

/// Appends a primitive element.
pub fn write_element(tag: Tag, contents: &[u8], out: &mut Vec<u8>) {
    write_tag(tag, false, out);
    write_length(contents.len(), out);
    out.extend(contents);
}

/// Appends a constructed element, whose contents `fill` appends.
pub fn write_nested<T>(tag: Tag, out: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    write_framed(tag, true, out, fill)
}

pub(super) fn write_framed<T>(
    tag: Tag,
    constructed: bool,
    out: &mut Vec<u8>,
    fill: impl FnOnce(&mut Vec<u8>) -> T,
) -> T {
    write_tag(tag, constructed, out);
    out.push(0);
    let start = out.len();
    let result = fill(out);
    match out.len() - start {
        short @ 0..0x80 => out[start - 1] = short as u8,
        long => {
            let mut octets = vec![];
            write_length(long, &mut octets);
            out.splice(start - 1..start, octets);
        }
    }
    result
}
