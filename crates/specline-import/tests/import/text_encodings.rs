//! The byte order mark decides the encoding, or else the XML declaration, or else it is UTF-8.

use crate::{import, scenario};

fn text(prefix: &str) -> String {
    format!("{prefix}{}", scenario("<do type='Resp' name='Appelé'/>"))
}

fn declaring(encoding: &str) -> String {
    format!("<?xml version='1.0' encoding = \"{encoding}\"?>")
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|c| c as u8).collect()
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

#[test]
fn every_encoding_gives_the_same_files() {
    let expected = import(text("")).unwrap();
    for bytes in [
        latin1(&text(&declaring("ISO-8859-1"))),
        text(&declaring("UTF-16")).into(),
        text(&format!("\u{FEFF}{}", declaring("ISO-8859-1"))).into(),
        text(&format!("\u{FEFF}{}", declaring("EBCDIC"))).into(),
        text("<!-- \u{FFFD} -->").into(),
        utf16(&text("\u{FEFF}<!-- \u{FFFD} -->"), u16::to_le_bytes),
        utf16(&text("\u{FEFF}"), u16::to_be_bytes),
        utf16(&text(&declaring("UTF-16")), u16::to_le_bytes),
        utf16(&text(&declaring("UTF-16")), u16::to_be_bytes),
    ] {
        assert_eq!(import(&bytes).as_ref(), Ok(&expected), "{}", bytes.escape_ascii());
    }
}

#[test]
fn a_wrong_encoding_is_named_as_the_cause() {
    for (bytes, error) in [
        (latin1(&text("")), "2:28: this is not UTF-8"),
        (text(&declaring("EBCDIC")).into(), "1:33: the encoding `EBCDIC` is not known"),
        (utf16(&text(""), u16::to_le_bytes), "1:1: this looks like UTF-16 with no byte order mark"),
        (utf16(&text(""), u16::to_be_bytes), "1:1: this looks like UTF-16 with no byte order mark"),
    ] {
        assert_eq!(import(bytes).unwrap_err(), error);
    }
}
