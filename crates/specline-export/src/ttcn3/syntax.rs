//! Writes pieces of TTCN-3: literals, comments, lists and blocks that wrap when they are long, and combinations of
//! templates.

use std::time::Duration;

use itertools::Itertools;

/// The template that every value matches.
pub(super) const ANY: &str = "?";

/// The template that no value matches.
pub(super) const NOTHING: &str = "complement(?)";

const WIDTH: usize = 100;

/// Indents each line by one level.
pub(super) fn indented(text: &str) -> String {
    format!("  {}", text.replace('\n', "\n  "))
}

/// Puts items between brackets. They go on one line if they fit, and otherwise each gets its own line.
pub(super) fn bracketed(open: &str, items: &[String], close: &str) -> String {
    let is_short = items.iter().map(|item| item.len() + 2).sum::<usize>() + open.len() <= WIDTH;
    let space = if open.ends_with('{') { " " } else { "" };
    match items {
        [] => format!("{open}{space}{close}"),
        [only] if space.is_empty() => format!("{open}{only}{close}"),
        _ if is_short && !items.iter().any(|item| item.contains('\n')) => {
            format!("{open}{space}{}{space}{close}", items.join(", "))
        }
        _ => format!("{open}\n{}\n{close}", indented(&items.join(",\n"))),
    }
}

pub(super) fn braces(items: &[String]) -> String {
    bracketed("{", items, "}")
}

pub(super) fn call(function: &str, arguments: &[String]) -> String {
    bracketed(&format!("{function}("), arguments, ")")
}

/// A call as a statement.
pub(super) fn statement(function: &str, arguments: &[String]) -> String {
    call(function, arguments) + ";"
}

/// A value or template of a union.
pub(super) fn chosen(alternative: &str, inner: &str) -> String {
    braces(&[format!("{alternative} := {inner}")])
}

/// Statements under a heading such as `if (x)`.
pub(super) fn block(heading: &str, statements: &[String]) -> String {
    match statements {
        [only] if !only.contains(['\n', '/']) && heading.len() + only.len() < WIDTH => {
            format!("{heading} {{ {only} }}")
        }
        _ => format!("{heading} {{\n{}\n}}", indented(&statements.join("\n"))),
    }
}

/// A loop of `index` over a list.
pub(super) fn for_each(index: &str, list: &str, statements: &[String]) -> String {
    block(&format!("for (var integer {index} := 0; {index} < lengthof({list}); {index} := {index} + 1)"), statements)
}

/// A statement that returns from the function unless `condition` is true.
pub(super) fn return_unless(condition: &str) -> String {
    block(&format!("if (not {condition})"), &["return;".into()])
}

/// A template that matches if any of `templates` does, or `None` if there are none.
pub(super) fn any_of(templates: impl IntoIterator<Item = String>) -> Option<String> {
    let mut templates = templates.into_iter().unique().collect_vec();
    match templates.len() {
        _ if templates.iter().any(|template| template == ANY) => Some(ANY.into()),
        0 | 1 => templates.pop(),
        _ => Some(bracketed("(", &templates, ")")),
    }
}

/// A template that matches if all of `due` match, and none of `barred` does. It is built from `complement` by De
/// Morgan's law, because older editions of TTCN-3 have no conjunction.
pub(super) fn all_of(due: impl IntoIterator<Item = String>, barred: impl IntoIterator<Item = String>) -> String {
    let mut due = due.into_iter().filter(|due| due != ANY).unique().collect_vec();
    let barred = Vec::from_iter(barred);
    if due.len() <= 1 && barred.is_empty() {
        return due.pop().unwrap_or(ANY.into());
    }
    call("complement", &due.into_iter().map(|due| call("complement", &[due])).chain(barred).collect_vec())
}

/// A template for the sets that have an element matching each of these templates.
pub(super) fn superset(elements: &[String]) -> String {
    if elements.is_empty() { ANY.into() } else { call("superset", elements) }
}

/// Extends a template for an optional field, so that it also matches if the field is missing.
pub(super) fn or_missing(template: &str) -> String {
    if template == ANY { "*".into() } else { format!("{template} ifpresent") }
}

pub(super) fn octets(octets: &[u8]) -> String {
    format!("'{}'O", hex::encode_upper(octets))
}

pub(super) fn seconds(time: Duration) -> String {
    let text = time.as_secs_f64().to_string();
    if text.contains('.') { text } else { text + ".0" }
}

/// A string literal. Tools disagree on what a backslash means, so it is written by its code, as is every character that
/// is not printable ASCII.
pub(super) fn string(text: &str) -> String {
    let runs = text.chars().chunk_by(|&c| matches!(c, ' '..='~') && c != '\\');
    let coded = |c: char| {
        let code = u32::from(c);
        if c.is_ascii() {
            format!("int2char({code})")
        } else {
            format!("char({})", code.to_be_bytes().iter().format(", "))
        }
    };
    let mut parts = runs.into_iter().map(|(is_plain, run)| {
        if is_plain {
            format!("\"{}\"", String::from_iter(run).replace('"', "\"\""))
        } else {
            run.map(coded).join(" & ")
        }
    });
    if text.is_empty() { "\"\"".into() } else { parts.join(" & ") }
}

/// Escapes text for people to read, so that it is one line of printable ASCII.
fn printable(text: &str) -> String {
    let shown =
        text.chars().map(|c| if matches!(c, ' '..='~') { c.to_string() } else { c.escape_unicode().to_string() });
    shown.collect()
}

/// A string literal with a message for the log.
pub(super) fn message(text: &str) -> String {
    string(&printable(text))
}

/// A comment. Trailing backslashes are removed, because a preprocessor would join the next line to it.
pub(super) fn comment(text: &str) -> String {
    format!("// {}", printable(text).trim_end_matches(['\\', ' ']))
}
