//! Recognises two words that have lost the space between them, as happens in text copied out of a PDF.

use specline_source::{Diagnostic, Input, Span, TokenKind};

use super::template::is_keyword;
use crate::TemplateKind;

const KINDS: [(&str, TemplateKind); 8] = [
    ("MANAGED", TemplateKind::Class),
    ("PACKAGE", TemplateKind::Package),
    ("ATTRIBUTE", TemplateKind::Attribute),
    ("ACTION", TemplateKind::Action),
    ("NOTIFICATION", TemplateKind::Notification),
    ("PARAMETER", TemplateKind::Parameter),
    ("NAME", TemplateKind::NameBinding),
    ("BEHAVIOUR", TemplateKind::Behaviour),
];

/// Where one keyword begins with another, the longer comes first: `ACTIONS` before `ACTION`.
const KEYWORDS: &str = "ACTIONS ACTION AND ATTRIBUTES ATTRIBUTE BEHAVIOUR BY CHARACTERIZED CLASS CONDITIONAL CONFIRMED \
    CONTEXT DEFINED DERIVED FROM MANAGED MATCHES MODE NAME NOTIFICATIONS NOTIFICATION PACKAGES PACKAGE PARAMETERS \
    PARAMETER PRESENT REGISTERED SYNTAX WITH";

/// The label and kind of a template whose label is joined to its first keyword, as in `cardMANAGED OBJECT CLASS`.
pub(super) fn head(input: Input<'_>) -> Option<(Span, TemplateKind)> {
    if !input.is_lower() || !is_keyword(input.skip(1)) {
        return None;
    }
    let (label, kind) = KINDS.iter().find_map(|(keyword, kind)| Some((input.text().strip_suffix(keyword)?, *kind)))?;
    let kind = if input.skip(1).is("GROUP") { TemplateKind::AttributeGroup } else { kind };
    let whole = input.span();
    Some((whole.file().span(whole.range().start..whole.range().start + label.len()), kind))
}

/// If two joined words stand at or next to `error`, replaces its hints with an offer to part them. `start` is the
/// beginning of the template that has the error.
pub(super) fn explain(error: Diagnostic, start: Input<'_>) -> Diagnostic {
    let Some(at) = start.onward().find(|at| at.span().range().end > error.span.range().start) else { return error };
    // The error is at a clause's first keyword, but the space may be missing after its last, as in `WITH ATTRIBUTE
    // SYNTAXModule.Type`.
    let last = at.onward().take(3).find(|word| !is_keyword(*word)).unwrap_or(at);
    let mut words = [at, at.back(), last].into_iter().filter(|word| word.kind() == TokenKind::Word);
    let Some((word, (first, second))) = words.find_map(|word| Some((word, halves(word.text())?))) else {
        return error;
    };
    let parted = format!("{first} {second}");
    let explained = Diagnostic::error(error.topic, &error.span, &error.message).offer(word.text(), &[&parted]);
    // `offer` makes an edit only inside the error's span, and the word may lie next to that.
    if explained.fixes.is_empty() { explained.fix(&word.span(), parted) } else { explained }
}

/// Splits a word that begins or ends with a keyword.
fn halves(word: &str) -> Option<(&str, &str)> {
    let keywords = || KEYWORDS.split_whitespace();
    let leading = keywords().find(|keyword| word.starts_with(keyword)).map(str::len);
    let trailing = || keywords().find_map(|keyword| word.strip_suffix(keyword)).map(str::len);
    let (first, second) = word.split_at(leading.or_else(trailing)?);
    // A hyphen joins the parts of one keyword, and a single letter is more likely a misspelling.
    (first.len() > 1 && second.len() > 1 && !first.ends_with('-') && !second.starts_with('-'))
        .then_some((first, second))
}
