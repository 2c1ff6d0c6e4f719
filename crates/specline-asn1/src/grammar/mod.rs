//! The grammar of X.680 to X.683 and of X.208, with one function for each production.

mod assignment;
pub(crate) mod class;
pub(crate) mod constraint;
pub(crate) mod mib;
mod module;
pub(crate) mod types;
pub(crate) mod value;

pub use module::{fingerprint, module, starts_module};
pub use value::value_extent;
