//! The keywords of plans and scripts, and the hint for one in small letters.

use specline_asn1::Encoding;
use specline_source::parse::{Mistake, diagnose};
use specline_source::{Diagnostic, Input, Span};

use crate::Verb;

/// The words that end a line or begin a part of one, and so cannot be a name there.
pub const KEYWORDS: &[&str] = &[
    "ABSENT",
    "ACTION",
    "ADD",
    "AND",
    "AT",
    "CASE",
    "COVER",
    "CREATE",
    "DELETE",
    "DEPTH",
    "EVERY",
    "EXCEPT",
    "EXPECT",
    "FILTER",
    "FIX",
    "GET",
    "IF",
    "IN",
    "INCLUDE",
    "INVALID",
    "KEEP",
    "LIMITS",
    "MAX",
    "MIN",
    "NOT",
    "ON",
    "OR",
    "OTHERS",
    "PRESENT",
    "REMOVE",
    "REQUIREMENT",
    "RESET",
    "SET",
    "SETUP",
    "SIZE",
    "STEP",
    "TEARDOWN",
    "TEST",
    "TESTER",
    "THEN",
    "USE",
    "VALUE",
    "VALUES",
    "WHERE",
    "WITHIN",
];

/// Whether a keyword stands here. `RESTORE` is one only before `AFTER`, and `ENCODING` only before the word for an
/// encoding, so a model may have types of those names.
pub fn is_keyword(input: Input<'_>) -> bool {
    let is_setting = || match input.text() {
        "RESTORE" => input.skip(1).is("AFTER"),
        "ENCODING" => Encoding::from_word(input.skip(1).text()).is_some() && !input.skip(2).is(":"),
        _ => false,
    };
    input.is_upper() && (KEYWORDS.contains(&input.text()) || is_setting())
}

/// Turns a parser's failure into a diagnostic. A keyword in small letters on the same line is pointed out, because it
/// is the likely cause.
pub fn explain(failure: nom::Err<Mistake<'_>>) -> Diagnostic {
    let problem = diagnose(failure);
    match keyword_in_small_letters(&problem) {
        Some(word) => suggest_upper_case(problem, &word),
        None => problem,
    }
}

/// The first word, up to the error on its line, that was probably meant as a keyword.
fn keyword_in_small_letters(problem: &Diagnostic) -> Option<Span> {
    /// The keywords that can stand in round brackets.
    const IN_BRACKETS: &[&str] = &[
        "ABSENT", "AND", "EXCEPT", "FALSE", "FILTER", "IF", "IN", "LIMITS", "MAX", "MIN", "NOT", "NULL", "OR",
        "PRESENT", "SIZE", "STEP", "TESTER", "THEN", "TRUE",
    ];
    let file = problem.span.file();
    let error = problem.span.range();
    // No keyword closes a quote or a bracket.
    if matches!(problem.span.text(), "\"" | "“") || problem.message.starts_with("expected `)`, found the end") {
        return None;
    }
    let line_start = file.text()[..error.start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let is_separator = |c: char| !c.is_alphanumeric() && c != '-';
    let mut start = line_start;
    let mut is_quoted = false;
    let mut depth = 0usize;
    for piece in file.text()[line_start..error.end].split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let end = start + word.len();
        if let Some(keyword) = keyword_in_other_case(word)
            && !is_quoted
            && (depth == 0 || IN_BRACKETS.contains(&keyword))
            && (start == error.start || !stands_as_name(&file.text()[line_start..start], keyword, &file.text()[end..]))
        {
            return Some(file.span(start..end));
        }
        match &piece[word.len()..] {
            "\"" | "“" | "”" => is_quoted = !is_quoted,
            "(" if !is_quoted => depth += 1,
            ")" if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        start += piece.len();
    }
    None
}

/// Whether the text around a word shows that it is not meant as `keyword`, as in `SET depth`, `a.size` or `5 min`.
fn stands_as_name(before: &str, keyword: &str, after: &str) -> bool {
    let previous = before.split_whitespace().next_back().unwrap_or_default();
    let takes_name = matches!(previous, "TEST" | "RULE") || Verb::ALL.iter().any(|verb| verb.keyword() == previous);
    let is_compared = after.trim_start_matches(' ').starts_with([':', '=', '<', '>']);
    takes_name && keyword != "EVERY"
        || keyword == "MIN" && previous.ends_with(|c: char| c.is_ascii_digit())
        || before.ends_with('.') && !before.ends_with("..")
        || after.starts_with('.') && !after.starts_with("..")
        || is_compared
}

/// Adds a hint and an edit to `problem`, if `word` is a keyword but for its letter case.
pub fn suggest_upper_case(problem: Diagnostic, word: &Span) -> Diagnostic {
    let Some(keyword) = keyword_in_other_case(word.text()) else { return problem };
    problem.hint(format!("keywords are upper case: write `{keyword}`, not `{}`", word.text())).fix(word, keyword)
}

/// The keyword that differs from `word` only in its letter case.
pub fn keyword_in_other_case(word: &str) -> Option<&'static str> {
    /// These are keywords only in certain places, and may be names elsewhere.
    const UNRESERVED: &[&str] = &[
        "ALL", "ANY", "EACH", "EDGES", "ERROR", "EVENT", "FALSE", "NULL", "PAIRS", "PARALLEL", "REPLY", "SAMPLE",
        "RESTORE", "TRUE", "WAIT", "LET", "UNDER",
    ];
    KEYWORDS.iter().chain(UNRESERVED).copied().find(|&keyword| keyword.eq_ignore_ascii_case(word) && keyword != word)
}
