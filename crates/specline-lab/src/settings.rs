//! Parses lab.toml and the TOML files beside it, including text that was pasted from a word processor.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use specline_source::parse::stray_character;
use specline_source::{Diagnostic, Outcome, SourceFile, Topic};
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

/// Parses a TOML file. Also returns the text that was parsed, to which any spans in the result refer. That text differs
/// from `source` if typographic quotes or no-break spaces had to be replaced.
pub fn read_settings<T: DeserializeOwned>(mut source: Arc<SourceFile>) -> Outcome<(T, Arc<SourceFile>)> {
    let typed = undo_typography(source.text());
    if typed != source.text() {
        source = SourceFile::new(source.path(), typed);
    }
    let text = source.text();
    let stray_at = |at: usize| stray_character(&source.span(at..text.ceil_char_boundary(at + 1)));
    let syntax_error = |error: toml::de::Error| {
        Diagnostic::error(Topic::Syntax, &source.span(error.span().unwrap_or(0..0)), error.message())
    };
    let table = DeTable::parse(text).map_err(|error| match find_stray_character(text, &error) {
        Some(at) => stray_at(at),
        None => syntax_error(error),
    })?;
    // Bytes that are not UTF-8 are harmless in a comment, but must not change a value.
    if let Some(at) = table.get_ref().values().find_map(|value| find_undecodable_byte(text, value)) {
        return Err(stray_at(at));
    }
    let settings = T::deserialize(Deserializer::from(table)).map_err(syntax_error)?;
    Ok((settings, source))
}

/// Finds a character that explains a syntax error better than TOML's own message does: a NUL anywhere in the file, or a
/// non-ASCII character at the place of the error.
fn find_stray_character(text: &str, error: &toml::de::Error) -> Option<usize> {
    let error_start = error.span().map(|span| span.start);
    text.find('\0').or(error_start.filter(|&at| text[at..].starts_with(|c: char| !c.is_ascii())))
}

/// Finds a U+FFFD in the strings of `value`. Reading the file has put one in place of each byte that is not UTF-8.
fn find_undecodable_byte(text: &str, value: &Spanned<DeValue<'_>>) -> Option<usize> {
    match value.get_ref() {
        DeValue::String(_) => Some(value.span().start + text[value.span()].find(char::REPLACEMENT_CHARACTER)?),
        DeValue::Array(items) => items.iter().find_map(|item| find_undecodable_byte(text, item)),
        DeValue::Table(entries) => entries.values().find_map(|entry| find_undecodable_byte(text, entry)),
        _ => None,
    }
}

/// Replaces typographic quotes and no-break spaces with the characters that were typed.
///
/// Comments, and strings that open with a straight quote, are left alone: `["it’s", “b”]` becomes `["it’s", "b"]`.
/// Valid TOML can have those characters nowhere else, so a valid file never changes.
fn undo_typography(text: &str) -> String {
    let straightened: String = text.split_inclusive('\n').flat_map(straighten_line).collect();
    let mut result = String::with_capacity(text.len());
    // The two texts correspond character by character. Each token is copied from one of them, and skipped in both.
    let mut original = text;
    let mut straight = straightened.as_str();
    while !original.is_empty() {
        let is_kept = original.trim_start_matches('\u{FEFF}').starts_with(['"', '\'', '#']);
        let token = first_token(if is_kept { original } else { straight });
        result.push_str(token);
        let count = token.chars().count();
        original = skip_chars(original, count);
        straight = skip_chars(straight, count);
    }
    result
}

/// Replaces the typographic quotes and no-break spaces of a whole line, even in its strings and comments.
fn straighten_line(line: &str) -> impl Iterator<Item = char> {
    // Without an opening quote on the line, a closing one is an apostrophe.
    let has_single_quotes = line.contains('‘');
    line.chars().map(move |c| match c {
        '“' | '”' => '"',
        '‘' | '’' if has_single_quotes => '\'',
        '\u{A0}' => ' ',
        other => other,
    })
}

/// The first TOML token of `text`. A multi-line string is one token.
fn first_token(text: &str) -> &str {
    let token = toml_parser::Source::new(text).lex().next();
    &text[..token.map_or(text.len(), |token| token.span().end())]
}

fn skip_chars(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or("", |(at, _)| &text[at..])
}
