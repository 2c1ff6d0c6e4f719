//! Behaviour rules: one interpreter, and all that is done with it.
//!
//! | To | Use |
//! |---|---|
//! | read rules | [`Rules::read`] |
//! | give a plan's cases their expected results, and find sequences for its goals | [`Director`] |
//! | behave as the rules say | [`Actor`] |
//! | hold a case against the rules | [`Director::rehearse`] |
//! | find mistakes in the rules themselves | [`verify`] |
//! | measure a suite | [`mutants`], [`Hunter`] |
//! | judge what a real element did | [`Monitor`] |

mod actor;
mod code;
mod director;
mod grammar;
mod logic;
mod monitor;
mod mutation;
mod parts;
mod react;
mod rehearsal;
mod resolve;
mod rules;
mod search;
mod sequences;
mod syntax;
mod time;
mod worlds;

pub use actor::{Acted, Actor, Deed, Host};
pub use director::{Diagram, Director, Reach};
pub use monitor::{Monitor, Prior, Stamp};
pub use mutation::{Hunter, Mutant, Trail, mutants};
pub use parts::{Given, assemble, says_failed};
pub use rehearsal::{Doubt, Rehearsed, Verdict};
pub use rules::{Denial, Rules};
pub use search::verify::{Finding, FindingKind, MOST_STATES, Verification, verify};
pub use syntax::Heading;

/// The states of X.731 in which an element is in service. One starts in these unless something says otherwise.
pub const IN_SERVICE: [&str; 2] = ["unlocked", "enabled"];
