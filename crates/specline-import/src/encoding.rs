//! Chooses the encoding of an XML file, and reads the file's text in it.
//!
//! A byte order mark decides. If there is none, the XML declaration does. If that names no encoding, it is UTF-8.

use std::io::{BufRead, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use specline_source::{Diagnostic, MAX_FILE_BYTES, Outcome, SourceFile, Topic, decode_as};

/// The text of the XML file that has these bytes. A byte that is not valid in the file's encoding is an error.
pub(crate) fn read_text(path: &Path, bytes: &[u8]) -> Outcome<Arc<SourceFile>> {
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let message = format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Diagnostic::in_file(path, message).with_topic(Topic::Limit));
    }
    let encoding = match Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding,
        None => declared_encoding(path, bytes)?.unwrap_or(UTF_8),
    };
    let mut text = String::new();
    decode_as(encoding, bytes).read_to_string(&mut text).map_err(|error| Diagnostic::unreadable(path, &error))?;
    // Some tools add a byte order mark to a file that already has one.
    let file = SourceFile::new(path, text.trim_start_matches('\u{FEFF}'));
    let error = |at: usize, message: &str| Diagnostic::error(Topic::Syntax, &file.span(at..at), message);

    // In UTF-16, one of the two bytes of every ASCII character is zero.
    if file.text().chars().take(2).filter(|&c| c == '\0').count() == 1 {
        return Err(error(0, "this looks like UTF-16 with no byte order mark")
            .hint("save the file as UTF-8, or as UTF-16 with a byte order mark"));
    }
    // Decoding turns invalid bytes into U+FFFD, but a valid file may contain that character too.
    if let Some(at) = file.text().find(char::REPLACEMENT_CHARACTER)
        && encoding.decode_without_bom_handling_and_without_replacement(bytes).is_none()
    {
        return Err(error(at, &format!("this is not {}", encoding.name())).hint(
            "name the file's encoding in its first line, as in <?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>",
        ));
    }
    Ok(file)
}

/// The encoding of a file that has no byte order mark, if its XML declaration names one.
fn declared_encoding(path: &Path, bytes: &[u8]) -> Outcome<Option<&'static Encoding>> {
    // A declaration is all ASCII, so reading it as UTF-8 works for every encoding but UTF-16.
    for tried in [UTF_8, UTF_16LE, UTF_16BE] {
        let Some(declaration) = declaration(tried, bytes) else { continue };
        let Some(label) = encoding_label(&declaration) else { continue };
        if tried != UTF_8 {
            return Ok(Some(tried));
        }
        let Some(encoding) = Encoding::for_label_no_replacement(label.as_bytes()) else {
            let at = declaration.find(label).unwrap_or_default();
            let span = SourceFile::new(path, &*declaration).span(at..at + label.len());
            return Err(Diagnostic::error(Topic::Syntax, &span, format!("the encoding `{label}` is not known")));
        };
        // The declaration was readable as UTF-8, so if it says UTF-16, it is wrong. `output_encoding` gives UTF-8 then.
        return Ok(Some(encoding.output_encoding()));
    }
    Ok(None)
}

/// The `<?xml ... ?>` at the start of the file, if there is one when the file is read in `encoding`.
fn declaration(encoding: &'static Encoding, bytes: &[u8]) -> Option<String> {
    let mut text = decode_as(encoding, bytes);
    let mut declaration = vec![];
    text.by_ref().take(5).read_to_end(&mut declaration).ok()?;
    if declaration != b"<?xml" {
        return None;
    }
    text.read_until(b'>', &mut declaration).ok()?;
    String::from_utf8(declaration).ok().filter(|declaration| declaration.ends_with("?>"))
}

/// The `ISO-8859-1` of `<?xml version="1.0" encoding="ISO-8859-1"?>`.
fn encoding_label(declaration: &str) -> Option<&str> {
    let (_, rest) = declaration.split_once("encoding")?;
    rest.split(['"', '\'']).nth(1)
}
