//! Parses XML with roxmltree, within limits, and turns its errors into diagnostics.
//!
//! A DOCTYPE is accepted and has no effect. Nothing is fetched, and the entities that it declares are never expanded.

use std::ops::Range;
use std::sync::Arc;

use roxmltree::{Document, Error, Node, ParsingOptions, TextPos};
use specline_source::{Diagnostic, MAX_NESTING, Outcome, SourceFile, Span, Topic};

use crate::limits::{self, MOST_ATTRIBUTES, MOST_NAMESPACES};

const PREDEFINED_ENTITIES: [&str; 5] = ["&amp;", "&lt;", "&gt;", "&quot;", "&apos;"];

/// An XML file, prepared for parsing.
pub(crate) struct XmlFile {
    source: Arc<SourceFile>,
    /// The text that the parser gets. It has the same byte offsets as `source`, but no usable entity references.
    masked: String,
}

impl XmlFile {
    /// Masks the entity references. The parser cannot be told to accept a DOCTYPE and yet not expand its entities.
    pub(crate) fn new(source: Arc<SourceFile>) -> Self {
        let text = source.text();
        let mut masked = text.to_owned();
        // Without its semicolon, `&name;` is an error wherever it would be expanded. In a comment it stays harmless.
        for reference in references(text, '&') {
            if !PREDEFINED_ENTITIES.contains(&&text[reference.clone()]) {
                masked.replace_range(reference.end - 1..reference.end, " ");
            }
        }
        // The parser refuses a DOCTYPE that includes a parameter entity, `%name;`, so those become spaces.
        let prolog = &text[..text.find("<scenarios").unwrap_or(text.len())];
        for reference in references(prolog, '%') {
            masked.replace_range(reference.clone(), &" ".repeat(reference.len()));
        }
        Self { source, masked }
    }

    /// Parses the file. No element of the document is nested deeper than [`MAX_NESTING`].
    pub(crate) fn parse(&self) -> Outcome<Document<'_>> {
        let document = parse(&self.masked).map_err(|error| self.explain(&error))?;
        let mut ancestors = vec![];
        for element in document.descendants().filter(Node::is_element) {
            while ancestors.last() != element.parent_element().as_ref() {
                ancestors.pop();
            }
            ancestors.push(element);
            if ancestors.len() > MAX_NESTING {
                return Err(Diagnostic::error(Topic::Limit, &self.span(element), nested_too_deeply()));
            }
        }
        Ok(document)
    }

    /// The name of an element as it is written, with its prefix if it has one.
    pub(crate) fn name(&self, element: Node<'_, '_>) -> &str {
        &self.source.text()[self.name_in_tag(element.range().start)]
    }

    /// The place of an element's name in its opening tag.
    pub(crate) fn span(&self, element: Node<'_, '_>) -> Span {
        self.source.span(self.name_in_tag(element.range().start))
    }

    /// The bytes of the name in the tag whose `<` is at `tag_start`.
    fn name_in_tag(&self, tag_start: usize) -> Range<usize> {
        let start = tag_start + 1;
        let length = self.masked[start..].find([' ', '\t', '\r', '\n', '/', '>']).unwrap_or_default();
        start..start + length
    }

    fn explain(&self, error: &Error) -> Diagnostic {
        let text = self.source.text();
        let at = match error {
            Error::UnclosedRootNode | Error::UnexpectedEndOfStream => text.trim_end().len(),
            _ => self.offset(error.pos()),
        };
        let syntax_error = |message: &str| Diagnostic::error(Topic::Syntax, &self.source.span(at..at), message);
        let limit_error = |tag_start: Option<usize>, message: String| {
            let name = tag_start.map_or(0..0, |start| self.name_in_tag(start));
            Diagnostic::error(Topic::Limit, &self.source.span(name), message)
        };
        // The diagnostic shows the place, so the parser's message need not repeat it.
        let cause = error.to_string().replace(&format!(" at {}", error.pos()), "");
        match error {
            Error::NodesLimitReached => limit_error(limits::too_deep(text), nested_too_deeply()),
            Error::AttributesLimitReached => limit_error(
                limits::too_many_attributes(text),
                format!("more attributes than the limit of {MOST_ATTRIBUTES}"),
            ),
            Error::NamespacesLimitReached => limit_error(
                limits::too_many_namespaces(text),
                format!("more namespace declarations than the limit of {MOST_NAMESPACES}"),
            ),
            Error::MalformedEntityReference(_) => match reference_at(text, at) {
                Some(reference) => syntax_error(&format!(
                    "the entity `{}` cannot be used: only XML's own five entities are expanded",
                    &text[reference]
                )),
                None if text[at..].starts_with("&#") => syntax_error("this is not a valid character reference"),
                None => syntax_error("a bare `&` is not allowed in XML").hint("write `&amp;`"),
            },
            Error::UnexpectedCloseTag(expected, found, _) => {
                syntax_error(&format!("expected `</{expected}>`, but found `</{found}>`"))
            }
            Error::UnclosedRootNode | Error::UnexpectedEndOfStream => match self.unclosed_element() {
                Some(name) => syntax_error(&format!("the file ends before `</{name}>`")),
                None => syntax_error("the file ends in the middle of a tag"),
            },
            Error::NoRootNode => syntax_error("the file holds no element"),
            Error::UnknownToken(_) => syntax_error("this is not XML: unexpected text or tag")
                .hint("an XML file has one root element, and no text outside it"),
            Error::InvalidChar(b'=' | b'"' | b'\'', ..)
            | Error::InvalidChar2("a quote", ..)
            | Error::DuplicatedAttribute(..) => syntax_error(&format!("a broken attribute: {cause}")),
            _ => syntax_error(&format!("this is not well-formed XML: {cause}")),
        }
    }

    /// The byte offset of a position. The parser counts line feeds and characters, both from 1.
    fn offset(&self, position: TextPos) -> usize {
        let earlier_lines = self.masked.split_inclusive('\n').take(position.row as usize - 1);
        let line_start: usize = earlier_lines.map(str::len).sum();
        let earlier_characters = self.masked[line_start..].chars().take(position.col as usize - 1);
        let offset = line_start + earlier_characters.map(char::len_utf8).sum::<usize>();
        self.source.text().floor_char_boundary(offset)
    }

    /// The name of the innermost element that is open at the end of the file. The parser reveals it only when it meets
    /// a closing tag that does not match.
    fn unclosed_element(&self) -> Option<String> {
        match parse(&format!("{}</end-of-file>", self.masked)) {
            Err(Error::UnexpectedCloseTag(expected, ..)) => Some(expected),
            _ => None,
        }
    }
}

/// The value of an attribute without the spaces around it. It is empty if the element has no such attribute.
pub(crate) fn attribute<'d>(element: Node<'d, '_>, name: &str) -> &'d str {
    let found = element.attributes().find(|attribute| attribute.name() == name && attribute.namespace().is_none());
    found.map_or("", |attribute| attribute.value().trim())
}

/// The parser does not recurse on nested elements. It gives `NodesLimitReached` beyond a depth of 65,535.
fn parse(text: &str) -> Result<Document<'_>, Error> {
    let options = ParsingOptions {
        allow_dtd: true,
        attributes_limit: MOST_ATTRIBUTES,
        // The parser also counts the built-in `xml` namespace.
        namespaces_limit: MOST_NAMESPACES + 1,
        ..ParsingOptions::default()
    };
    Document::parse_with_options(text, options)
}

/// The bytes of each `&name;` or `%name;` in the text, according to `sign`.
fn references(text: &str, sign: char) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(sign).filter_map(|(start, _)| reference_at(text, start))
}

/// The bytes of the reference whose `&` or `%` is at `start`, if a name and a semicolon follow it.
fn reference_at(text: &str, start: usize) -> Option<Range<usize>> {
    let is_in_name = |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.' | ':');
    let rest = text.get(start + 1..)?;
    let name_length = rest.find(|c| !is_in_name(c))?;
    (name_length > 0 && rest[name_length..].starts_with(';')).then_some(start..start + name_length + 2)
}

fn nested_too_deeply() -> String {
    format!("nesting deeper than the limit of {MAX_NESTING}")
}
