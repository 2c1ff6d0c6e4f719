//! Runs cases on an element, judges what comes back, and puts the element back as it was.
//!
//! All that a [`Runner`] does is one ordered stream of [`Record`]s, which it hands to a [`Journal`]. Consoles, reports
//! and [`Remains`], from which a dead run goes on, are views of that stream.

mod answer;
mod census;
mod conversation;
mod course;
mod debt;
mod deferred;
mod describe;
mod events;
mod exchange;
mod excuse;
mod findings;
mod flow;
mod forwarding;
mod inspect;
pub mod journal;
mod labels;
mod leaf;
mod ledger;
mod locate;
mod mend;
mod progress;
mod read_back;
mod readings;
pub mod record;
mod reference_object;
mod remains;
mod restore;
mod runner;
mod save;
mod state;
mod step;
mod survey;
mod teardown;
mod trigger;
mod verdict;
mod waiver;
mod write_back;

pub use debt::{Debt, Object};
pub use journal::Journal;
pub use leaf::Leaf;
pub use record::Record;
pub use remains::Remains;
pub use runner::{Conclusion, Doubt, Halt, Runner};
pub use verdict::{Reason, Symptom, Tally, Verdict};
pub use waiver::Waiver;
