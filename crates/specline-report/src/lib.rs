//! Views of journals. Each reads them as a stream, so it can be made while a run goes on, or of several runs as one.

mod cause;
mod changes;
mod diff;
mod evidence;
pub mod html;
pub mod junit;
mod log;
pub mod msc;
mod summary;
mod timing;

pub use cause::Cause;
pub use changes::{Changes, IdleLine};
pub use diff::Difference;
pub use evidence::Term;
pub use log::{CaseLog, Log};
pub use summary::Summary;
use timing::Timing;

/// Text with nothing in it that XML forbids or a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' || matches!(c, '\u{FFFE}' | '\u{FFFF}'), "\u{FFFD}")
}
