//! The grammar of X.722, and of the files that hold its documents beside ASN.1 modules.

mod clause;
mod file;
mod glued;
mod label;
mod sniff;
mod template;

pub(crate) use file::file;
pub use label::label;
pub(crate) use label::starts_qualified;
pub(crate) use sniff::has_definitions;
