//! The filters that quote or escape text for another language, such as CSV, Tcl or C.

use std::borrow::Cow;
use std::fmt::Write;

use minijinja::{AutoEscape, Environment, Error, ErrorKind, Output, State, Value};

use super::value::{TypedValue, filter_error};

pub(super) fn add_filters(environment: &mut Environment<'_>) {
    environment.add_filter("csv", |value: &Value| {
        text(value).map(|text| csv_field(&text).map_or_else(|| value.clone(), Value::from))
    });
    environment.add_filter("tcl", |value: &Value| text(value).map(|text| tcl(&text)));
    environment.add_filter("c", |value: &Value| text(value).map(|text| c(&text)));
    environment.add_filter("xml", |value: &Value| text(value).map(|text| Value::from_safe_string(xml(&text))));
    environment
        .add_filter("shell", |value: &Value| shlex::try_quote(&text(value)?).map(String::from).map_err(filter_error));
    environment.add_filter("identifier", |value: &Value| text(value).map(|text| identifier(&text)));
}

/// Writes `{{ value }}`.
pub(super) fn print(out: &mut Output<'_>, state: &State<'_, '_>, value: &Value) -> Result<(), Error> {
    let is_plain = matches!(state.auto_escape(), AutoEscape::None) || value.is_safe();
    Ok(match value.as_str() {
        Some(text) if is_plain => out.write_str(text),
        None if value.is_integer() => write!(out, "{value}"),
        _ if is_plain => out.write_str(&text(value)?),
        _ => out.write_str(&xml(&text(value)?)),
    }?)
}

/// The text that a value prints as. `none` prints as the empty string.
fn text(value: &Value) -> Result<Cow<'_, str>, Error> {
    Ok(match value.as_str().or_else(|| value.downcast_object_ref().map(TypedValue::notation)) {
        Some(text) => text.into(),
        None if value.is_none() => "".into(),
        None if value.is_undefined() => return Err(ErrorKind::UndefinedError.into()),
        None => value.to_string().into(),
    })
}

/// Quotes text as a CSV field (RFC 4180), or returns `None` if it needs no quoting. If a spreadsheet would take the
/// text for a formula, an apostrophe is put before it.
pub fn csv_field(text: &str) -> Option<String> {
    let is_number = || {
        text.strip_prefix('-')
            .is_some_and(|digits| digits.starts_with(|c: char| c.is_ascii_digit()) && digits.parse::<f64>().is_ok())
    };
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number();
    let is_special = |byte| matches!(byte, b'"' | b',' | b';' | b'\t' | b'\r' | b'\n');
    (is_formula || text.bytes().any(is_special)).then(|| {
        let mut field = String::with_capacity(text.len() + 8);
        field.push_str(if is_formula { "\"'" } else { "\"" });
        for (index, part) in text.split('"').enumerate() {
            if index > 0 {
                field.push_str("\"\"");
            }
            field.push_str(part);
        }
        field + "\""
    })
}

/// Puts `text` between two copies of `mark`. Each character for which `is_special` is true is written by `escape`.
fn escaped(
    text: &str,
    mark: &str,
    is_special: impl Fn(char) -> bool,
    escape: impl Fn(char, &mut String) -> std::fmt::Result,
) -> String {
    let mut out = String::with_capacity(text.len() + 16) + mark;
    for c in text.chars() {
        // Writing to a string cannot fail.
        let _ = if is_special(c) { escape(c, &mut out) } else { out.write_char(c) };
    }
    out + mark
}

/// Quotes text as one Tcl word, in ASCII. Braces are escaped too, so that the word can be used inside a body in braces.
fn tcl(text: &str) -> String {
    let is_special = |c| !matches!(c, ' '..='~') || matches!(c, '\\' | '"' | '$' | '[' | ']' | '{' | '}');
    escaped(text, "\"", is_special, |c, out| match c {
        ' '..='~' => write!(out, "\\{c}"),
        ..='\u{FFFF}' => write!(out, "\\u{:04x}", u32::from(c)),
        // Tcl 8 has no escape for characters above U+FFFF.
        _ => write!(out, "[encoding convertfrom utf-8 [binary decode hex {}]]", hex::encode(c.to_string())),
    })
}

/// Quotes text as a C or C++ string in UTF-8. Question marks are escaped, because they could begin a trigraph.
fn c(text: &str) -> String {
    escaped(
        text,
        "\"",
        |c| !matches!(c, ' '..='~') || matches!(c, '\\' | '"' | '?'),
        |c, out| match c {
            ' '..='~' => write!(out, "\\{c}"),
            _ => c.to_string().bytes().try_for_each(|byte| write!(out, "\\{byte:03o}")),
        },
    )
}

/// Escapes text for XML or HTML, as content or as an attribute's value. Characters that XML forbids become U+FFFD.
fn xml(text: &str) -> String {
    let is_special = |c| matches!(c, ..' ' | '<' | '>' | '&' | '"' | '\'' | '\u{FFFE}' | '\u{FFFF}');
    escaped(text, "", is_special, |c, out| match c {
        '<' => out.write_str("&lt;"),
        '>' => out.write_str("&gt;"),
        '&' => out.write_str("&amp;"),
        '"' => out.write_str("&quot;"),
        '\'' | '\t' | '\n' | '\r' => write!(out, "&#{};", u32::from(c)),
        _ => out.write_char(char::REPLACEMENT_CHARACTER),
    })
}

/// Turns text into an identifier of letters, digits and underscores, which does not begin with a digit.
fn identifier(text: &str) -> String {
    let name = text.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| !c.is_ascii_digit()) { name } else { format!("_{name}") }
}
