//! Tells a text with definitions from one that only talks about them.

use std::sync::Arc;

use specline_asn1::grammar::starts_module;
use specline_source::{Dialect, Input, Phrase, SourceFile};

use super::template::head;

/// The words with which the first clause of a template can begin.
const CLAUSE_OPENERS: [&str; 19] = [
    "ACTIONS",
    "ATTRIBUTE",
    "ATTRIBUTES",
    "BEHAVIOR",
    "BEHAVIOUR",
    "CHARACTERIZED",
    "CONDITIONAL",
    "CONTEXT",
    "DEFINED",
    "DERIVED",
    "DESCRIPTION",
    "GROUP",
    "MATCHES",
    "MODE",
    "NOTIFICATIONS",
    "PARAMETERS",
    "REGISTERED",
    "SUBORDINATE",
    "WITH",
];

/// Whether a text has a directive, or a line that begins a module or a template. The definition may be broken.
pub(crate) fn has_definitions(source: &Arc<SourceFile>) -> bool {
    let tokens = Phrase::lex(source, Dialect::Definitions);
    let mut lines = tokens.input().onward().filter(|at| at.starts_line());
    tokens.directives().next().is_some() || lines.any(|at| starts_module(at) || starts_template(at))
}

fn starts_template(input: Input<'_>) -> bool {
    head(input).is_some_and(|(rest, _)| CLAUSE_OPENERS.contains(&rest.text()))
}
