//! TOML as people save and paste it, for lab.toml and the files beside it.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use specline_source::parse::stray_character;
use specline_source::{Diagnostic, Outcome, SourceFile, Topic};
use toml::de::{DeTable, DeValue};

/// What a file of TOML holds, and the text to which the places in that refer.
pub fn read_settings<T: DeserializeOwned>(mut source: Arc<SourceFile>) -> Outcome<(T, Arc<SourceFile>)> {
    if DeTable::parse(source.text()).is_err() {
        source = SourceFile::new(source.path(), source.text().split_inclusive('\n').map(as_typed).collect::<String>());
    }
    let text = source.text();
    // Bytes that are not UTF-8 are harmless in a comment, but must not change a value.
    let damage = match DeTable::parse(text) {
        Ok(table) => damaged(&DeValue::Table(table.into_inner()), 0)
            .and_then(|start| Some(start + text[start..].find(char::REPLACEMENT_CHARACTER)?)),
        Err(_) if text.contains('\0') => text.find('\0'),
        Err(error) => {
            error.span().map(|place| place.start).filter(|&at| text[at..].starts_with(|c: char| !c.is_ascii()))
        }
    };
    if let Some(at) = damage {
        return Err(stray_character(&source.span(at..text.ceil_char_boundary(at + 1))));
    }
    let settings = toml::from_str(text).map_err(|error| {
        Diagnostic::error(Topic::Syntax, &source.span(error.span().unwrap_or(0..0)), error.message())
    })?;
    Ok((settings, source))
}

/// Where the first string starts that holds such a byte. `value` itself starts at `start`.
fn damaged(value: &DeValue<'_>, start: usize) -> Option<usize> {
    let inside = |part: &toml::Spanned<DeValue<'_>>| damaged(part.get_ref(), part.span().start);
    match value {
        DeValue::String(text) => text.contains(char::REPLACEMENT_CHARACTER).then_some(start),
        DeValue::Array(items) => items.iter().find_map(inside),
        DeValue::Table(entries) => entries.values().find_map(inside),
        _ => None,
    }
}

/// Undoes a word processor's quotes and spaces, up to the first straight quote: what follows that may be meant.
fn as_typed(line: &str) -> String {
    let (typeset, rest) = line.split_at(line.find(['"', '\'']).unwrap_or(line.len()));
    let plain = |c| match c {
        '“' | '”' => '"',
        // Alone, the closing one is an apostrophe.
        '‘' | '’' if typeset.contains('‘') => '\'',
        '\u{A0}' => ' ',
        other => other,
    };
    typeset.chars().map(plain).chain(rest.chars()).collect()
}
