//! The option `--encoding`, which `expand`, `count`, `export` and `run` share.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use specline_asn1::Encoding;

/// Overrides the `ENCODING` of every test.
#[derive(Args, Clone, Copy)]
pub struct EncodingOption {
    /// The encoding of VALUE lines, over each test's ENCODING
    #[arg(long, value_name = "ENCODING", value_parser = encoding_words())]
    pub encoding: Option<Encoding>,
}

/// Reads the word for an encoding.
pub fn encoding_words() -> impl TypedValueParser<Value = Encoding> {
    let words = PossibleValuesParser::new(Encoding::ALL.map(Encoding::word));
    words.try_map(|word| Encoding::from_word(&word).ok_or("this is no encoding"))
}
