//! References to templates.

use itertools::Itertools;
use nom::Parser;
use nom::combinator::cut;
use specline_asn1::plain_oid;
use specline_source::parse::{Parsed, expected, group, phrase, quoted, token, undelimit, word};
use specline_source::{Input, TokenKind};

use crate::{Label, Qualifier};

/// Whether `"document":label` begins here.
pub(crate) fn starts_qualified(input: Input<'_>) -> bool {
    input.kind() == TokenKind::Text && input.skip(1).is(":")
}

/// `label`, `"document":label` or `{ oid }:label`
pub fn label(input: Input<'_>) -> Parsed<'_, Label> {
    let (rest, qualifier) = match input.kind() {
        TokenKind::Word => return word.map(|name| Label { document: None, name }).parse(input),
        // A line break in a document's name counts as a space. In an ASN.1 string value it would count as nothing.
        TokenKind::Text => (quoted(input)?.0, Qualifier::Name(undelimit(input.text()).split_whitespace().join(" "))),
        _ if input.is("{") => match phrase(group).map(|oid| plain_oid(&oid)).parse(input)? {
            (rest, Some(oid)) => (rest, Qualifier::Oid(oid)),
            (_, None) => return expected(input, "a document's object identifier, in numbers"),
        },
        _ => return expected(input, "a template's label"),
    };
    let document = Some((qualifier, input.span_to(rest)));
    let (rest, ((), name)) = cut((token(":"), word)).parse(rest)?;
    Ok((rest, Label { document, name }))
}
