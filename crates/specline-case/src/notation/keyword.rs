//! The keywords of plans and scripts, and the hint for one in small letters.

use specline_source::parse::{Mistake, diagnose};
use specline_source::{Diagnostic, Input, Span};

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

/// Whether a keyword stands here. `RESTORE` is one only before `AFTER`, so a model may have a type of that name.
pub fn is_keyword(input: Input<'_>) -> bool {
    input.is_upper() && (KEYWORDS.contains(&input.text()) || input.is("RESTORE") && input.skip(1).is("AFTER"))
}

/// Turns a parser's failure into a diagnostic. A keyword in small letters on the same line is pointed out, because it
/// is the likely cause.
pub fn explain(failure: nom::Err<Mistake<'_>>) -> Diagnostic {
    let problem = diagnose(failure);
    let file = problem.span.file();
    let error = problem.span.range();
    let line_start = file.text()[..error.start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let is_separator = |c: char| !c.is_alphanumeric() && c != '-';
    let mut start = line_start;
    let mut is_quoted = false;
    for piece in file.text()[line_start..error.end].split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        if !is_quoted && keyword_in_other_case(word).is_some() {
            let place = file.span(start..start + word.len());
            return suggest_upper_case(problem, &place);
        }
        is_quoted ^= piece.ends_with('"');
        start += piece.len();
    }
    problem
}

/// Adds a hint and an edit to `problem`, if `word` is a keyword but for its letter case.
pub(crate) fn suggest_upper_case(problem: Diagnostic, word: &Span) -> Diagnostic {
    let Some(keyword) = keyword_in_other_case(word.text()) else { return problem };
    problem.hint(format!("keywords are upper case: write `{keyword}`, not `{}`", word.text())).fix(word, keyword)
}

/// The keyword that differs from `word` only in its letter case.
pub(crate) fn keyword_in_other_case(word: &str) -> Option<&'static str> {
    /// These are keywords only in certain places, and may be names elsewhere.
    const UNRESERVED: &[&str] = &[
        "ALL", "ANY", "EACH", "EDGES", "ERROR", "EVENT", "FALSE", "NULL", "PAIRS", "PARALLEL", "REPLY", "SAMPLE",
        "RESTORE", "TRUE", "WAIT", "LET", "UNDER",
    ];
    KEYWORDS.iter().chain(UNRESERVED).copied().find(|&keyword| keyword.eq_ignore_ascii_case(word) && keyword != word)
}
