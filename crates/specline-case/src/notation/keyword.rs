//! The keywords of plans and scripts, and the hint for one in small letters.

use specline_source::parse::{Mistake, diagnose};
use specline_source::{Diagnostic, Input};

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

/// Words a syntax error, and points out a keyword in small letters on the same line, which is then the likely cause.
pub fn explain(failure: nom::Err<Mistake<'_>>) -> Diagnostic {
    let problem = diagnose(failure);
    let (text, end) = (problem.span.file().text(), problem.span.range().end);
    let start = text[..problem.span.range().start].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let words = text[start..end].split(|c: char| !c.is_alphanumeric() && c != '-');
    match words.filter_map(small_keyword).next() {
        Some(hint) => problem.hint(hint),
        None => problem,
    }
}

/// A hint, if `word` is a keyword but for its letter case.
pub(crate) fn small_keyword(word: &str) -> Option<String> {
    let others = [
        "ALL", "ANY", "EACH", "EDGES", "ERROR", "EVENT", "FALSE", "NULL", "PAIRS", "PARALLEL", "REPLY", "SAMPLE",
        "RESTORE", "TRUE", "WAIT",
    ];
    let keyword =
        KEYWORDS.iter().chain(&others).find(|keyword| keyword.eq_ignore_ascii_case(word) && **keyword != word)?;
    Some(format!("keywords are upper case: write `{keyword}`, not `{word}`"))
}
