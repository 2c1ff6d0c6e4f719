//! All that is done with behaviour rules by exploring their states.
//!
//! | To | Use |
//! |---|---|
//! | give a plan's cases their expected results, and find sequences for its goals | [`Director`] |
//! | check a case against the rules | [`Director::rehearse`] |
//! | find mistakes in the rules themselves | [`verify`] |
//! | measure a suite | [`mutants`], [`Hunter`] |
//! | judge what a real element did | [`Monitor`] |

mod alphabet;
mod classes;
mod director;
mod monitor;
mod mutation;
mod obstacle;
mod rehearsal;
mod sequences;
mod shortcut;
mod states;
mod verify;

pub use director::{Diagram, Director, Reach};
pub use monitor::{Monitor, Prior, Stamp};
pub use mutation::{Hunter, Mutant, Trail, mutants};
pub use rehearsal::{Doubt, Rehearsed, Verdict};
pub use verify::{Finding, FindingKind, MOST_STATES, Verification, verify};
