//! Reads and writes ASN.1 value notation. Whatever is written reads back as the same value.

mod literal;
mod read;
mod write;

pub use literal::{read_number, read_oid};
pub use read::{NameScope, adapt, read};
pub use write::{Plain, Style, abridged, to_string, write};
