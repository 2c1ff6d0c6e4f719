//! Text encodings, and the limit on a file's size.

use std::io::{self, Read};
use std::path::Path;

use specline_source::{MAX_FILE_BYTES, SourceFile, Topic, decode, decode_bytes};

const TEXT: &str = "SET label \"größe 𝄞\"\r\n";

fn utf16(order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{TEXT}").encode_utf16().flat_map(order).collect()
}

#[test]
fn utf8_and_marked_utf16_give_the_same_text() {
    let marked_utf8 = format!("\u{FEFF}{TEXT}").into_bytes();
    for bytes in [TEXT.into(), marked_utf8, utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(decode_bytes(&bytes), TEXT);
        // A pipe may deliver the bytes in pieces that end anywhere.
        for split in 0..bytes.len() {
            let (first, second) = bytes.split_at(split);
            assert_eq!(io::read_to_string(decode(first.chain(second))).unwrap(), TEXT);
        }
    }
}

#[test]
fn other_bytes_become_the_replacement_character() {
    assert_eq!(decode_bytes(b"gr\xF6sse"), "gr\u{FFFD}sse");
    assert_eq!(decode_bytes(b"cut \xC3"), "cut \u{FFFD}");
    assert_eq!(decode_bytes(b"\xFF\xFEa\0b"), "a\u{FFFD}");
    assert_eq!(decode_bytes(b""), "");
}

#[test]
fn a_file_may_be_as_large_as_the_limit() {
    let blanks = || io::repeat(b' ').take(MAX_FILE_BYTES);
    let path = Path::new("large.asn");
    assert_eq!(SourceFile::from_stream(path, blanks()).unwrap().text().len() as u64, MAX_FILE_BYTES);

    // The limit cuts the second of these in the middle of a character.
    for extra in [" ", "ö"] {
        let problem = SourceFile::from_stream(path, blanks().chain(extra.as_bytes())).unwrap_err();
        assert_eq!(problem.topic, Topic::Limit);
        assert_eq!(problem.message, "the file is larger than the limit of 32 MiB");
    }
}
