//! Runs cases on an element, judges its answers, and restores the element afterwards.
//!
//! A [`Runner`] writes all that it does to a [`Journal`], as one ordered stream of [`Record`]s. The console and the
//! reports are built from that stream. So is the [`ResumeState`], from which a killed run continues.
//!
//! Before the runner changes anything, it journals a [`Debt`]: what must be done to undo the change. A debt is
//! *settled* when it has been carried out, or turns out not to be needed. docs/running.md and docs/sharing.md explain
//! the behaviour.
//!
//! To follow a case through the code, read `runner`, `stages`, `blocks`, `step`, `trigger` and `restore`, in that
//! order. Most of them add methods to the `Executor`, which sends and journals every request.

mod aftereffects;
mod answer;
mod association_pool;
mod blocks;
mod by_hand;
mod debt;
mod describe;
mod events;
mod executor;
mod findings;
mod forwarding;
pub mod journal;
mod labels;
mod leaf;
mod ledger;
mod leftover_debts;
mod locate;
mod messages;
mod object_check;
mod object_list;
mod probing;
mod progress;
mod read_back;
mod readings;
pub mod record;
mod reference_object;
mod references;
mod restore;
mod resume;
mod runner;
mod save;
mod selection;
mod selection_check;
pub mod show;
mod skip;
mod stages;
mod state;
mod step;
mod teardown;
mod trigger;
mod verdict;
mod waiver;
mod watch;
mod write_back;

pub use by_hand::{HandMessage, HandOutcome};
pub use debt::{Debt, Object};
pub use journal::Journal;
pub use leaf::Leaf;
pub use record::Record;
pub use resume::ResumeState;
pub use runner::{Conclusion, Doubt, Halt, Runner};
pub use verdict::{Reason, Symptom, Tally, Verdict};
pub use waiver::Waiver;
pub use watch::Subscription;
