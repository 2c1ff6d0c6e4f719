//! TTCN-3 as text: literals, comments, brackets that break when they grow long, and the algebra of templates.

use std::time::Duration;

use itertools::Itertools;

/// The template that every value matches.
pub(super) const ANY: &str = "?";

/// The one that none does.
pub(super) const NOTHING: &str = "complement(?)";

const WIDTH: usize = 100;

/// Each line one level further in.
pub(super) fn indented(text: &str) -> String {
    format!("  {}", text.replace('\n', "\n  "))
}

/// Items between brackets: on one line if they fit, else each on its own.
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

/// Leaves the function unless `condition` holds.
pub(super) fn go_on_if(condition: &str) -> String {
    block(&format!("if (not {condition})"), &["return;".into()])
}

/// What matches if any of them does; none if there are none.
pub(super) fn any_of(templates: impl IntoIterator<Item = String>) -> Option<String> {
    let mut templates = templates.into_iter().unique().collect_vec();
    match templates.len() {
        _ if templates.iter().any(|template| template == ANY) => Some(ANY.into()),
        0 | 1 => templates.pop(),
        _ => Some(bracketed("(", &templates, ")")),
    }
}

/// What matches if all that are `due` do, and none that is `barred`. De Morgan's law serves in every edition.
pub(super) fn all_of(due: impl IntoIterator<Item = String>, barred: impl IntoIterator<Item = String>) -> String {
    let (mut due, barred) = (due.into_iter().filter(|due| due != ANY).unique().collect_vec(), Vec::from_iter(barred));
    if due.len() <= 1 && barred.is_empty() {
        return due.pop().unwrap_or(ANY.into());
    }
    call("complement", &due.into_iter().map(|due| call("complement", &[due])).chain(barred).collect_vec())
}

/// What matches a set that holds an element for each of these.
pub(super) fn superset(elements: &[String]) -> String {
    if elements.is_empty() { ANY.into() } else { call("superset", elements) }
}

/// For an optional field.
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

/// A string. Tools differ on what a backslash means, so it is given by its number, as is all that cannot be seen.
pub(super) fn string(text: &str) -> String {
    let runs = text.chars().chunk_by(|&c| matches!(c, ' '..='~') && c != '\\');
    let coded = |c: char| match c.is_ascii() {
        true => format!("int2char({})", u32::from(c)),
        false => format!("char({})", u32::from(c).to_be_bytes().iter().format(", ")),
    };
    let parts = runs.into_iter().map(|(is_plain, run)| match is_plain {
        true => format!("\"{}\"", String::from_iter(run).replace('"', "\"\"")),
        false => run.map(coded).join(" & "),
    });
    Some({ parts }.join(" & ")).filter(|parts| !parts.is_empty()).unwrap_or("\"\"".into())
}

/// Text for people, in printable ASCII on one line.
fn printable(text: &str) -> String {
    let shown =
        text.chars().map(|c| if matches!(c, ' '..='~') { c.to_string() } else { c.escape_unicode().to_string() });
    shown.collect()
}

/// Text for the log.
pub(super) fn message(text: &str) -> String {
    string(&printable(text))
}

/// A comment. A preprocessor would join the next line to one that ends in a backslash.
pub(super) fn comment(text: &str) -> String {
    format!("// {}", printable(text).trim_end_matches(['\\', ' ']))
}
