//! Searches through the states of behaviour rules.
//!
//! | To | Use |
//! |---|---|
//! | give a plan's cases their expected results, and find sequences for its goals | [`CasePlanner`] |
//! | check a case against the rules | [`CasePlanner::rehearse`] |
//! | find mistakes in the rules themselves | [`verify`] |
//! | measure a suite | [`mutants`], [`MutantSearch`] |
//! | judge what a real element did | [`Monitor`] |

mod alphabet;
mod cache;
mod classes;
mod monitor;
mod mutation;
mod obstacle;
mod planner;
mod rehearsal;
mod sequences;
mod states;
mod verify;

pub use monitor::{Monitor, Prior, Stamp};
pub use mutation::{Mutant, MutantOutcome, MutantSearch, mutants};
pub use planner::{CasePlanner, Diagram, WalkComparison};
pub use rehearsal::{Disagreement, Rehearsal, RehearsalVerdict};
pub use verify::{Finding, FindingKind, MOST_STATES, Verification, verify};
