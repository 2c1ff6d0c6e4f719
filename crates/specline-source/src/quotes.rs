//! Finds the end of a quoted text in a plan, a script or rules.
//!
//! A text may run over several lines. So a forgotten or mismatched quote could turn whole spec-lines into text, and
//! they would be lost without an error.

use memchr::memchr2;

use crate::lexer::delimited;

/// The words that begin a spec-line, an expectation, a setting, a test, a case, or a declaration or effect of rules.
const OPENING_WORDS: &str = "ACTION ADD AT CASE COVER CREATE DEFINE DELETE DEPTH EMIT ENCODING EXPECT FIX GET INITIALLY \
                             INVARIANT KEEP LET OBJECT ON OTHERS PARALLEL REFUSE REMOVE REQUIREMENT RESET RESTORE RULE SET \
                             SETUP TEARDOWN TEST USE VALUE VALUES VARIABLE WAIT";

/// The length of the text at the start of `rest`, which begins with `"` or `“`. `None` if the text is not closed.
pub(crate) fn text_length(rest: &str) -> Option<usize> {
    let length = if rest.starts_with('"') { opened_straight(rest) } else { opened_curly(rest) }?;
    let (text, after) = rest.split_at(length);
    if has_line_break(text) && has_run_away(text, after) { None } else { Some(length) }
}

fn opened_straight(rest: &str) -> Option<usize> {
    let length = delimited(rest.as_bytes());
    let (text, after) = rest.split_at(length.unwrap_or(rest.len()));
    // Every text of a generated script ends here, whatever curly quotes it holds.
    if length.is_some() && !has_line_break(text) && !after.starts_with(char::is_alphanumeric) {
        return length;
    }
    let mut inner_quotes = 0;
    for (at, quote) in first_line(text).match_indices(['“', '”']) {
        let end = at + quote.len();
        match quote {
            "“" => inner_quotes += 1,
            _ if inner_quotes > 0 => inner_quotes -= 1,
            _ if may_follow_text(&rest[end..]) => return Some(end),
            _ => {}
        }
    }
    length
}

fn opened_curly(rest: &str) -> Option<usize> {
    let start = '“'.len_utf8();
    let mut is_in_inner_quotes = false;
    for (offset, mark) in rest[start..].match_indices(['"', '“', '”', '\n', '\r']) {
        if mark != "\"" {
            break;
        }
        let end = start + offset + 1;
        if !is_in_inner_quotes && may_follow_text(&rest[end..]) && !is_closed_later_on_line(&rest[end..]) {
            return Some(end);
        }
        is_in_inner_quotes = !is_in_inner_quotes;
    }
    let (offset, quote) = rest[start..].match_indices(['“', '”']).next()?;
    (quote == "”").then_some(start + offset + quote.len())
}

/// Whether the next quote on this line closes a text, as it does after the first `"` of `“5", 6" or 7"”`.
fn is_closed_later_on_line(after: &str) -> bool {
    match after.match_indices(['"', '“', '”', '\n', '\r']).next() {
        Some((_, "”")) => true,
        Some((at, "\"")) => after[..at].ends_with(char::is_alphanumeric),
        _ => false,
    }
}

/// Whether this looks like what follows a text in a plan, and not like more prose.
fn may_follow_text(after: &str) -> bool {
    let next = after.trim_start_matches([' ', '\t', '\u{A0}']);
    let has_space = next.len() < after.len();
    next.is_empty()
        || next.starts_with(['\n', '\r', ')', '}', ',', ';', ':', '|', '/'])
        || next.starts_with("--")
        || has_space && next.starts_with(|c: char| c.is_ascii_uppercase() || matches!(c, '"' | '“' | '(' | '{'))
}

/// Whether a text of several lines has lost its closing quote, and ends at a quote that belongs to a later text.
fn has_run_away(text: &str, after: &str) -> bool {
    let code = without_comment(first_line(text));
    let closes_clause = code.ends_with(')') && code.matches(')').count() > code.matches('(').count();
    let ends_at_opening_quote = text.ends_with('"') && after.starts_with(char::is_alphanumeric);
    closes_clause || ends_at_opening_quote || text.split(['\n', '\r']).skip(1).any(begins_statement)
}

fn begins_statement(line: &str) -> bool {
    let (word, rest) = first_word(line.trim_start().trim_start_matches('{'));
    let is_opening = |word: &str| OPENING_WORDS.split(' ').any(|opening| opening == word);
    match rest.trim_start().strip_prefix(':') {
        // A rule's assignment, or a line with a label.
        Some(after_colon) => {
            !word.is_empty() && (after_colon.starts_with('=') || is_opening(first_word(after_colon).0))
        }
        None if is_opening(word) => rest.is_empty() || rest.starts_with(char::is_whitespace),
        None => is_line_without_verb(word, without_comment(rest).trim_start()),
    }
}

/// Whether a line is only a name such as `userLabel`, and clauses. The last clause may be open where the text ends.
fn is_line_without_verb(name: &str, clauses: &str) -> bool {
    let has_inner_capital =
        name.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let is_open = clauses.matches('(').count() > clauses.matches(')').count();
    has_inner_capital && (clauses.is_empty() || clauses.starts_with('(') && (clauses.ends_with(')') || is_open))
}

/// A line without its comment and its closing `;`.
fn without_comment(line: &str) -> &str {
    line.split("--").next().unwrap_or(line).trim_end().trim_end_matches(';')
}

/// Splits a text after its first name, which may have dots.
fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let end = text.find(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_' | '.'));
    text.split_at(end.unwrap_or(text.len()))
}

fn first_line(text: &str) -> &str {
    &text[..memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())]
}

fn has_line_break(text: &str) -> bool {
    first_line(text).len() < text.len()
}
