//! Behaviour rules: their grammar, their resolution against a model, and the one interpreter that runs them.
//!
//! | To | Use |
//! |---|---|
//! | read rules that are to be run | [`Rules::read`] |
//! | read half-typed rules, as an editor does | [`Rules::read_partial`] |
//! | make a simulator follow rules | [`RuleEngine`] |
//!
//! The public modules are the parts of the interpreter on which `specline-search` builds.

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
pub use parts::{GivenPart, assemble};
pub use resolve::state_condition;
pub use rules::{Denial, Rules};
pub use syntax::Heading;
