//! The verbs `expand` and `count`, and how every command line of Specline's is started.
//!
//! They are apart from the other verbs so that the first `cargo xtask expand` builds no protocol, runner or report.

mod count;
mod effort;
mod expand;
pub mod generated;
mod start;

pub use count::Count;
pub use effort::EffortOption;
pub use expand::Expand;
pub use start::start;
