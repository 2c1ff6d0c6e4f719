//! Behaviour rules: how they are read, and the one interpreter that carries them out.
//!
//! [`Rules::read`] reads them, and an [`RuleEngine`] makes the simulator follow them. The public modules are the
//! interpreter's own parts, on which `specline-search` builds.

pub mod code;
mod describe;
mod engine;
mod grammar;
pub mod logic;
pub mod parts;
pub mod react;
mod resolve;
pub mod rules;
mod syntax;
pub mod time;
pub mod worlds;

pub use engine::{ObjectStore, RuleEffect, RuleEngine, TriggerOutcome};
pub use parts::{GivenPart, assemble, says_failed};
pub use resolve::state_condition;
pub use rules::{Denial, Rules};
pub use syntax::Heading;

/// The states of X.731 in which an element is in service. One starts in these unless something says otherwise.
pub const IN_SERVICE: [&str; 2] = ["unlocked", "enabled"];
