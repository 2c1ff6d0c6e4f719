//! The Basic Encoding Rules (X.690). The decoder accepts any valid BER. The encoder writes the form that DER requires.

mod contents;
mod cursor;
mod decode;
mod encode;
mod tlv;

pub use contents::{encode_oid, may_hold_decimal_real, read_integer, read_oid, write_arcs, write_oid};
pub(crate) use contents::{read_contents, small_integer};
pub(crate) use cursor::Step;
pub(crate) use decode::{Decoder, read, takes};
pub use decode::{decode, unknown_additions};
pub(crate) use encode::contents as write_contents;
pub use encode::{encode, write};
pub use tlv::{Reader, Tlv, normalized, write_element, write_length, write_nested, write_tag};

pub use crate::Undecodable as Error;
