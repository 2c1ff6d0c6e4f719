//! The filters by which text stays text in another language.

use std::borrow::Cow;
use std::fmt::Write;

use minijinja::{AutoEscape, Environment, Error, ErrorKind, Output, State, Value};

use super::value::{Typed, unfit};

pub(super) fn add_filters(environment: &mut Environment<'_>) {
    environment.add_filter("csv", |value: &Value| {
        text(value).map(|text| csv(&text).map_or_else(|| value.clone(), Value::from))
    });
    environment.add_filter("tcl", |value: &Value| text(value).map(|text| tcl(&text)));
    environment.add_filter("c", |value: &Value| text(value).map(|text| c(&text)));
    environment.add_filter("xml", |value: &Value| text(value).map(|text| Value::from_safe_string(xml(&text))));
    environment.add_filter("shell", |value: &Value| shlex::try_quote(&text(value)?).map(String::from).map_err(unfit));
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

/// A value as it is printed. `none` is no text.
fn text(value: &Value) -> Result<Cow<'_, str>, Error> {
    Ok(match value.as_str().or_else(|| value.downcast_object_ref().map(Typed::notation)) {
        Some(text) => text.into(),
        None if value.is_none() => "".into(),
        None if value.is_undefined() => return Err(ErrorKind::UndefinedError.into()),
        None => value.to_string().into(),
    })
}

/// A field of RFC 4180, or none if the text is one already. What a spreadsheet would take for a formula gets an
/// apostrophe before it.
fn csv(text: &str) -> Option<String> {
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
        text.split('"').enumerate().for_each(|(index, part)| field.extend([if index > 0 { "\"\"" } else { "" }, part]));
        field + "\""
    })
}

/// `text` between two `mark`s, with each character that `is_special` as `escape` writes it.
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

/// One word of Tcl, in ASCII. Braces are escaped too, so it can stand in a body that is in braces.
fn tcl(text: &str) -> String {
    let is_special = |c| !matches!(c, ' '..='~') || matches!(c, '\\' | '"' | '$' | '[' | ']' | '{' | '}');
    escaped(text, "\"", is_special, |c, out| match c {
        ' '..='~' => write!(out, "\\{c}"),
        ..='\u{FFFF}' => write!(out, "\\u{:04x}", u32::from(c)),
        // Tcl 8 has no escape for these.
        _ => write!(out, "[encoding convertfrom utf-8 [binary decode hex {}]]", hex::encode(c.to_string())),
    })
}

/// A string of C or C++ that holds the text as UTF-8. A question mark could begin a trigraph.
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

/// Text or an attribute's value, in XML or HTML. What XML cannot hold at all becomes U+FFFD.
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

/// Letters, digits and underscores, not beginning with a digit.
fn identifier(text: &str) -> String {
    let name = text.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| !c.is_ascii_digit()) { name } else { format!("_{name}") }
}
