//! Finds where declarations, clauses and effects begin, from their first tokens alone.

use itertools::Itertools;
use nom::Parser;
use specline_case::notation::selector;
use specline_source::parse::token;
use specline_source::{Input, nearest};

use super::DECLARATIONS;

/// Whether a declaration's keyword is here. It is not in `x = RULE`, `OBJECT IDENTIFIER` or `EXPECT OBJECT`.
pub(super) fn starts_declaration(at: Input<'_>) -> bool {
    if !DECLARATIONS.contains(&at.text()) {
        return false;
    }
    let is_value = at.back().is("=") && !at.starts_line();
    let is_other_object =
        at.is("OBJECT") && (at.skip(1).is("IDENTIFIER") || matches!(at.back().text(), "EXPECT" | "NO"));
    !is_value && !is_other_object
}

/// Whether a line begins like `rule name` or `VARIBLE name`.
pub(super) fn starts_misspelt_declaration(at: Input<'_>) -> bool {
    let name = at.skip(1);
    at.starts_line() && name.is_lower() && !name.starts_line() && nearest_declaration(at).is_some()
}

/// The declaration keyword that a word is a misspelling of.
pub(super) fn nearest_declaration(at: Input<'_>) -> Option<&'static str> {
    nearest(at.text(), DECLARATIONS).first().copied()
}

/// Whether a line begins with what can only be the start of an effect.
pub(super) fn starts_effect_line(at: Input<'_>) -> bool {
    let keywords = ["ACCEPT", "MAY", "EMIT", "REFUSE", "REPLY", "CREATE", "DELETE", "ADD", "REMOVE"];
    let continues_may = at.back().is("MAY") && matches!(at.text(), "EMIT" | "REFUSE");
    at.starts_line() && keywords.contains(&at.text()) && !continues_may || starts_assignment_line(at)
}

/// Whether a line begins with `name :=`.
pub(super) fn starts_assignment_line(at: Input<'_>) -> bool {
    at.starts_line() && !at.is(".") && !at.back().is(".") && (selector, token(":"), token("=")).parse(at).is_ok()
}

/// Splits at the `THEN` that begins a rule's effects, which is the first one that belongs to no `IF`.
pub(super) fn split_at_effects(text: Input<'_>) -> (Input<'_>, Input<'_>) {
    let mut open_ifs = 0;
    split_at(text, |at| {
        open_ifs += i32::from(at.is("IF")) - i32::from(at.is("THEN"));
        open_ifs < 0
    })
}

/// 1 for an opening bracket, -1 for a closing one, and 0 for any other token.
pub(super) fn bracket_change(at: Input<'_>) -> i32 {
    match at.text() {
        "(" | "{" | "[" => 1,
        ")" | "}" | "]" => -1,
        _ => 0,
    }
}

/// The tokens of `text` that come before `end`.
pub(super) fn up_to<'a>(text: Input<'a>, end: Input<'a>) -> Input<'a> {
    nom::Input::take(&text, end.position().saturating_sub(text.position()) as usize)
}

/// Splits `text` before the first token for which `is_boundary` is true. The second part is empty if there is none.
pub(super) fn split_at<'a>(text: Input<'a>, mut is_boundary: impl FnMut(Input<'a>) -> bool) -> (Input<'a>, Input<'a>) {
    let boundary = text.onward().find(|&at| is_boundary(at)).unwrap_or(text.at_end());
    (up_to(text, boundary), boundary)
}

/// Splits `text` before every token for which `is_boundary` is true. No piece is empty.
pub(super) fn split_before<'a>(text: Input<'a>, mut is_boundary: impl FnMut(Input<'a>) -> bool) -> Vec<Input<'a>> {
    let starts = text.onward().filter(|&at| is_boundary(at) || at.position() == text.position());
    starts.chain([text.at_end()]).tuple_windows().map(|(start, end)| up_to(start, end)).collect()
}
