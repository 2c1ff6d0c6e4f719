//! XML as a tree of elements. A DOCTYPE is passed over, so nothing is fetched and no entity of its own is expanded.

use std::sync::Arc;

use quick_xml::Reader;
use quick_xml::escape::{EscapeError, unescape};
use quick_xml::events::{BytesStart, Event};
use specline_source::{Diagnostic, MAX_NESTING, Outcome, SourceFile, Span, Topic};

/// The library compares each attribute with all before it.
const MOST_ATTRIBUTES: usize = 100;

pub(crate) struct Element {
    /// Its name in its opening tag.
    pub span: Span,
    attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
}

impl Element {
    pub(crate) fn name(&self) -> &str {
        self.span.text()
    }

    /// Without the space around it; empty if it is not there.
    pub(crate) fn attribute(&self, name: &str) -> &str {
        self.attributes.iter().find(|(own, _)| own == name).map_or("", |(_, value)| value.trim())
    }

    fn new(span: Span, tag: &BytesStart<'_>) -> Outcome<Self> {
        let wrong = |message: String| Diagnostic::error(Topic::Syntax, &span, message);
        let mut attributes = vec![];
        for attribute in tag.attributes() {
            // The library's own place is within the tag, and would mislead.
            let attribute = attribute.map_err(|error| {
                let cause = error.to_string();
                wrong(format!("a broken attribute: {}", cause.split_once(": ").map_or(&*cause, |(_, cause)| cause)))
            })?;
            let [name, value] = [attribute.key.as_ref(), &attribute.value].map(String::from_utf8_lossy);
            let value = unescape(&value).map_err(|error| match error {
                EscapeError::UnrecognizedEntity(_, entity) => {
                    wrong(format!("`{name}` uses the entity `&{entity};`, and only XML's own five are expanded"))
                }
                EscapeError::UnterminatedEntity(_) => wrong(format!("`{name}` has a bare `&`")).hint("write `&amp;`"),
                error => wrong(format!("in `{name}`: {error}")),
            })?;
            attributes.push((name.into_owned(), value.into_owned()));
            if attributes.len() > MOST_ATTRIBUTES {
                return Err(
                    wrong(format!("more attributes than the limit of {MOST_ATTRIBUTES}")).with_topic(Topic::Limit)
                );
            }
        }
        Ok(Self { span, attributes, children: vec![] })
    }
}

/// The root element of a file.
pub(crate) fn read(file: &Arc<SourceFile>) -> Outcome<Element> {
    let mut reader = Reader::from_str(file.text());
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut root) = (Vec::<Element>::new(), None);
    let wrong = |at: usize, message: String| {
        let at = file.text().floor_char_boundary(at);
        Diagnostic::error(Topic::Syntax, &file.span(at..at), message)
    };
    loop {
        let at = reader.buffer_position() as usize;
        match reader.read_event().map_err(|error| wrong(reader.error_position() as usize, error.to_string()))? {
            Event::Start(_) if root.is_some() => return Err(wrong(at, "a file has only one root element".into())),
            Event::Start(_) if open.len() == MAX_NESTING => {
                return Err(
                    wrong(at, format!("nesting deeper than the limit of {MAX_NESTING}")).with_topic(Topic::Limit)
                );
            }
            Event::Start(tag) => open.push(Element::new(file.span(at + 1..at + 1 + tag.name().as_ref().len()), &tag)?),
            Event::End(_) => match (open.pop(), open.last_mut()) {
                (element, Some(parent)) => parent.children.extend(element),
                (element, None) => root = element,
            },
            // It might stand for steps, which must not be lost in silence.
            Event::GeneralRef(entity) if unescape(&format!("&{};", String::from_utf8_lossy(&entity))).is_err() => {
                return Err(wrong(at, "only XML's own five entities are expanded".into()));
            }
            Event::Text(text) if open.is_empty() && !text.trim_ascii().is_empty() => {
                let at = at + text.len() - text.trim_ascii_start().len();
                return Err(wrong(at, "this is not XML: text stands outside the root element".into()));
            }
            Event::Eof => {
                return match open.last() {
                    Some(last) => {
                        let message = format!("the file ends before `</{}>`", last.name());
                        Err(Diagnostic::error(Topic::Syntax, &last.span, message))
                    }
                    None => root.ok_or_else(|| wrong(at, "the file holds no element".into())),
                };
            }
            _ => {}
        }
    }
}
