//! A plan's spec-lines and a model, to sequence-choice trees, to cases.
//!
//! [`PlanFile`] is the text, parsed. [`Plan`] is its tests as trees, checked against a model. [`Suite`] is the cases
//! that those tests ask for, which it can count, give one by one, or print.

mod advice;
mod build;
mod condition;
mod coverage;
mod domain;
mod draft;
mod flaws;
mod goal;
mod grammar;
mod incomplete;
mod interruption;
mod invalid;
mod lifecycle;
mod lines;
mod logic;
mod menu;
mod narrow;
mod outline;
mod plan;
mod preparation;
mod print;
mod refusal;
mod suite;
mod sweep;
mod syntax;
mod test;
mod tree;
mod variant;

pub use advice::{Advice, Estimate};
pub use coverage::TestCoverage;
pub use draft::draft;
pub use goal::{Behaviour, Goal, KeyEvent};
pub use interruption::interruption;
pub use menu::{AvailableValues, Menu, Offer};
pub use outline::Outline;
pub use plan::{Inputs, Plan};
pub use print::{Format, print_cases};
pub use specline_space::{Effort, Progress};
pub use suite::{Shard, Suite};
pub use syntax::PlanFile;
pub use test::{Decision, TestPlan};
