//! The text of an XML file, in the encoding that it declares (XML 1.0, appendix F).

use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use quick_xml::Reader;
use quick_xml::events::Event;
use specline_source::{Diagnostic, MAX_FILE_BYTES, Outcome, SourceFile, Topic};

pub(crate) fn text(path: &Path, bytes: &[u8]) -> Outcome<Arc<SourceFile>> {
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let message = format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Diagnostic::in_file(path, message).with_topic(Topic::Limit));
    }
    let encoding = match (Encoding::for_bom(bytes), bytes) {
        (Some((marked, _)), _) => Ok(marked),
        (_, [b'<', 0, ..]) => Ok(UTF_16LE),
        (_, [0, b'<', ..]) => Ok(UTF_16BE),
        _ => declared(bytes),
    };
    let (text, used, is_damaged) = encoding.as_ref().unwrap_or(&UTF_8).decode(bytes);
    // The reader would pass over a second mark without counting it, and so misplace all that follows.
    let file = SourceFile::new(path, text.trim_start_matches('\u{FEFF}'));
    if let Err(label) = encoding {
        let start = file.text().find(&label).unwrap_or_default();
        let message = format!("the encoding `{label}` is not known");
        return Err(Diagnostic::error(Topic::Syntax, &file.span(start..start), message));
    }
    match file.text().find('\u{FFFD}').filter(|_| is_damaged) {
        Some(at) => Err(Diagnostic::error(Topic::Syntax, &file.span(at..at), format!("this is not {}", used.name()))
            .hint("name the file's encoding in its first line, as in <?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>")),
        None => Ok(file),
    }
}

/// The error is a label that names no encoding.
fn declared(bytes: &[u8]) -> Result<&'static Encoding, String> {
    let Ok(Event::Decl(declaration)) = Reader::from_reader(bytes).read_event() else { return Ok(UTF_8) };
    let Some(Ok(label)) = declaration.encoding() else { return Ok(UTF_8) };
    // A header that could be read byte by byte is not in UTF-16, whatever it says.
    let known = Encoding::for_label_no_replacement(&label).map(Encoding::output_encoding);
    known.ok_or_else(|| String::from_utf8_lossy(&label).into_owned())
}
