//! The verbs `expand` and `count`, and the [`start`] of each of Specline's programs.
//!
//! They are apart from the other verbs so that the first `cargo xtask expand` builds no protocol, runner or report.

mod count;
mod effort;
mod encoding;
mod expand;
mod generated;
mod selection;
mod start;

pub use count::Count;
pub use effort::EffortOption;
pub use encoding::{EncodingOption, encoding_words};
pub use expand::Expand;
pub use generated::{plan_of_script, write_index};
pub use selection::{CaseOption, UnseenIds, selects_no_case};
pub use start::start;
