//! Files as they are really saved.

use specline_gdmo::{Behaviour, Model};

use crate::support::{Questions, on_disk};

const TEXT: &str = "-- a card§\nb BEHAVIOUR DEFINED AS !one§\n two!;\na ATTRIBUTE WITH ATTRIBUTE SYNTAX N.T;;
    N DEFINITIONS ::= BEGIN T ::= IA5String /* § */ END\n";

fn read(bytes: &[u8]) -> Model {
    on_disk(&[("a.gdmo", bytes)], "")
}

fn with_bytes(text: &str, bytes: &[u8]) -> Vec<u8> {
    text.split('§').map(str::as_bytes).collect::<Vec<_>>().join(bytes)
}

#[test]
fn line_endings_and_byte_order_marks_change_nothing() {
    let marked = format!("\u{FEFF}{}", TEXT.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect::<Vec<u8>>();
    for bytes in [marked.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        let model = read(&bytes).clean();
        assert_eq!(model.template::<Behaviour>("b").text(), "one§\ntwo");
        assert_eq!(model.digest, read(TEXT.as_bytes()).digest);
    }
}

#[test]
fn any_byte_may_stand_in_comments_and_prose() {
    let model = read(&with_bytes(&format!("\x0C{TEXT}\x1A"), b"\x92\xE9\x0C\x01\x1C\0")).clean();
    assert_eq!(model.syntax("a"), "IA5String");
    assert!(model.template::<Behaviour>("b").text().ends_with("\ntwo"));
}

#[test]
fn a_foreign_byte_in_a_name_or_value_is_an_error_there() {
    for (text, place) in [
        ("caf§ ATTRIBUTE WITH ATTRIBUTE SYNTAX INTEGER;;", ":1:4"),
        ("a ATTRIBUTE WITH ATTRIBUTE SYNTAX N.Caf§;;", ":1:40"),
        ("N DEFINITIONS ::= BEGIN\nT ::= ENUMERATED { caf§s } END", ":2:23"),
        ("N DEFINITIONS ::= BEGIN\nv UTF8String ::= \"caf§\" END", ":2:18"),
    ] {
        read(&with_bytes(text, b"\xE9")).one_problem(&["Windows-1252", place]);
    }
}

#[test]
fn utf16_with_no_mark_is_named() {
    let bytes: Vec<u8> = TEXT.replace('§', "").encode_utf16().flat_map(u16::to_le_bytes).collect();
    read(&bytes).one_problem(&["UTF-16"]);
}
