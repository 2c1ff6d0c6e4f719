//! Reports made from journals: a console summary, HTML, JUnit XML, message sequence charts, and the differences between
//! two runs.
//!
//! Journals are read as streams. So a report can be made while a run is still going, and one report can cover several
//! runs. [`Log`] reads one journal case by case, and [`Summary`] collects what most reports need.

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
pub use changes::{ChangeTracker, IdleLine};
pub use diff::Difference;
pub use evidence::CauseTerm;
pub use link_failure::has_lost_link;
pub use log::{CaseLog, Log};
pub use summary::Summary;
pub use timing::ResponseTimes;

/// Replaces the characters that XML forbids or that would control a terminal with U+FFFD. Line feeds are kept.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' || matches!(c, '\u{FFFE}' | '\u{FFFF}'), "\u{FFFD}")
}

/// "1 case", "2 cases".
fn cases_in_words(count: u64) -> String {
    format!("{count} case{}", if count == 1 { "" } else { "s" })
}
