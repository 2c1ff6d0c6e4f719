//! X.690: any valid BER is read, and the one form that DER picks is written.

mod contents;
mod decode;
mod encode;
mod tlv;

pub use contents::{encode_oid, may_hold_decimal_real, read_integer, read_oid, write_arcs, write_oid};
pub(crate) use decode::decode_raw;
pub use decode::{decode, unknown_additions};
pub use encode::{encode, write};
pub use tlv::{Element, Error, Reader, normalized, write_element, write_length, write_nested, write_tag};
