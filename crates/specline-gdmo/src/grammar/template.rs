//! A template: its label, its kind, and its clauses in any order.

use nom::Parser;
use specline_asn1::grammar::fingerprint;
use specline_source::parse::{Parsed, expected, fatal, nested, token, unexpected};
use specline_source::{Input, TokenKind};

use super::clause::{self, clause};
use super::glued;
use super::label::label;
use crate::ast::{Clause, Template};
use crate::{Label, TemplateKind};

pub(super) enum Head {
    Template(TemplateKind),
    /// A rule of G.774 or a relationship of X.725. No trigger depends on these, so they are skipped.
    Foreign,
}

/// Reads the label and keywords that begin a template, such as `card MANAGED OBJECT CLASS`, if they stand here.
pub(super) fn head(input: Input<'_>) -> Option<(Input<'_>, Head)> {
    let keyword = input.skip(1);
    let next = input.skip(2);
    let (length, kind) = match (keyword.text(), next.text()) {
        _ if input.kind() != TokenKind::Word || is_keyword(input) => return None,
        ("MANAGED", "OBJECT") => (3, TemplateKind::Class),
        ("PACKAGE", _) => (1, TemplateKind::Package),
        ("ATTRIBUTE", "GROUP") => (2, TemplateKind::AttributeGroup),
        // This is a notification's `AND ATTRIBUTE IDS`, with `AND` joined to the word before it.
        ("ATTRIBUTE", "IDS") => return None,
        ("ATTRIBUTE", _) => (1, TemplateKind::Attribute),
        ("ACTION", _) => (1, TemplateKind::Action),
        ("NOTIFICATION", _) => (1, TemplateKind::Notification),
        ("PARAMETER", _) => (1, TemplateKind::Parameter),
        ("NAME", "BINDING") => (2, TemplateKind::NameBinding),
        ("BEHAVIOUR" | "BEHAVIOR", "DEFINED") => (1, TemplateKind::Behaviour),
        ("CONSTRAINT" | "SUBORDINATION", "RULE") | ("RELATIONSHIP", "CLASS" | "MAPPING") => {
            return Some((input.skip(3), Head::Foreign));
        }
        _ => return None,
    };
    Some((keyword.skip(length), Head::Template(kind)))
}

/// Whether the word is all capitals, and so cannot be a label. X.722 says that labels begin with a small letter, but
/// real ones do not always.
pub(super) fn is_keyword(input: Input<'_>) -> bool {
    input.is_upper() && input.text().bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'-')
}

/// Whether the template that begins here is written inside another. Such a template follows a comma or a keyword. A
/// top-level one follows the end of the item before it.
pub(super) fn is_inline(input: Input<'_>) -> bool {
    let previous = input.back();
    input.position() > 0 && (previous.is(",") || is_keyword(previous) && !previous.is("END") && !previous.is("BEGIN"))
}

/// Reads a template, and appends it to `out` after the templates that are written inside it.
pub(super) fn template<'a>(input: Input<'a>, out: &mut Vec<Template>) -> Parsed<'a, ()> {
    let Some((mut rest, Head::Template(kind))) = head(input) else { return expected(input, "a template") };
    let mut clauses = vec![];
    while !matches!(clauses.last(), Some(Clause::Registered(_) | Clause::DefinedAs(_))) {
        let Some(next) = clause(rest, kind, out, &mut clauses)? else { break };
        // Vendors often leave out the semicolon after a top-level `REGISTERED AS`. That is unambiguous, so it is
        // allowed.
        let is_last =
            matches!(clauses.last(), Some(Clause::Registered(_))) && !is_inline(input) && follows_template(next);
        rest = if is_last { next } else { token(";")(next).map_err(|_| fatal(clause::missing_semicolon(next)))?.0 };
    }
    if !matches!(clauses.last(), Some(Clause::Registered(_) | Clause::DefinedAs(_))) {
        // A template without `REGISTERED AS` ends with a semicolon of its own.
        let is_ended = if is_inline(input) { rest.is(";") } else { follows_template(rest) };
        if !is_ended {
            let error = unexpected(rest, &format!("`;` or a clause of the {kind} `{}`", input.text()));
            return Err(fatal(error.hint(clause::choices(kind))));
        }
        rest = rest.skip(u32::from(rest.is(";")));
    }
    out.push(Template { label: input.span(), kind, fingerprint: fingerprint(input, rest), clauses: Ok(clauses) });
    Ok((rest, ()))
}

/// Whether the input could follow a top-level template.
fn follows_template(input: Input<'_>) -> bool {
    let next = input.onward().find(|at| !at.is(";")).unwrap_or(input.at_end());
    matches!(next.text(), "" | "END" | "MODULE")
        || head(next).is_some()
        || glued::head(next).is_some()
        || specline_asn1::grammar::starts_module(next)
}

/// Reads a label, or a whole template that is written in place of its label.
pub(super) fn reference<'a>(input: Input<'a>, kind: TemplateKind, out: &mut Vec<Template>) -> Parsed<'a, Label> {
    match head(input) {
        Some((_, Head::Template(inline))) if inline == kind => {
            nested(|input| template(input, out)).map(|()| Label { document: None, name: input.span() }).parse(input)
        }
        _ if is_keyword(input) => expected(input, "a template's label"),
        _ => label(input),
    }
}
