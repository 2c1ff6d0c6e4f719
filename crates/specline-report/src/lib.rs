//! Views of journals. Each reads them as a stream, so it can be made while a run goes on, or of several runs as one.

mod aftereffects;
mod cause;
mod changes;
mod diff;
mod evidence;
pub mod html;
pub mod junit;
mod link_failure;
mod log;
mod merge;
pub mod msc;
mod planned;
mod summary;
mod test_id;
pub mod text;
mod timing;
mod waivers;

pub use cause::Cause;
pub use changes::{Changes, IdleLine};
pub use diff::Difference;
pub use evidence::Term;
pub use link_failure::has_lost_link;
pub use log::{CaseLog, Log};
pub use summary::Summary;
use timing::Timing;

/// Text with nothing in it that XML forbids or a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' || matches!(c, '\u{FFFE}' | '\u{FFFF}'), "\u{FFFD}")
}

/// "1 case", "2 cases".
fn cases_in_words(count: u64) -> String {
    format!("{count} case{}", if count == 1 { "" } else { "s" })
}
