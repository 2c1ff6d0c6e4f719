//! The one place where bytes become text.

use std::io::{BufRead, BufReader, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Reads UTF-8, or UTF-16 with a byte order mark. Any other byte becomes U+FFFD, which the lexer refuses outside
/// comments and prose.
pub fn decode<R: Read>(bytes: R) -> impl BufRead + use<R> {
    decode_as(UTF_8, bytes)
}

/// [Decodes](decode) bytes that are already in memory.
pub fn decode_bytes(bytes: &[u8]) -> String {
    std::io::read_to_string(decode(bytes)).expect("reading from memory cannot fail, and the decoder gives UTF-8")
}

/// Reads text in the encoding that its file declares, as XML does. A byte order mark overrules that encoding.
pub fn decode_as<R: Read>(encoding: &'static Encoding, bytes: R) -> impl BufRead + use<R> {
    let text = DecodeReaderBytesBuilder::new().encoding(Some(encoding)).bom_override(true).strip_bom(true).build(bytes);
    BufReader::with_capacity(1 << 16, text)
}
