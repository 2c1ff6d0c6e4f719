//! Expands a plan into its cases.
//!
//! There are three stages. A [`PlanFile`] is the parsed text. A [`Plan`] is its tests, checked against a model: the
//! type of each spec-line's value is unfolded into a tree of sequences and choices. A [`ExpandedPlan`] is the cases that those
//! tests ask for. It can count them, give them one by one, or print them.
//!
//! Counting and covering are done by `specline-space`, whose terms this crate uses. A *pick* is the number of the
//! option that one node takes, such as an alternative or a value. A *point* has a pick for each node, and so stands for
//! one case. A case *holds* a node if that node is part of its values: it does not hold the alternatives that it did
//! not take. A case's *rank* is its index in the suite.

mod advice;
mod build;
mod by_hand;
mod condition;
mod coverage;
mod domain;
mod draft;
mod encoding;
mod every;
mod flaws;
mod goal;
mod grammar;
mod incomplete;
mod interruption;
mod invalid;
mod lifecycle;
mod line_reader;
mod logic;
mod long_list;
mod menu;
mod mistyped_keywords;
mod narrow;
mod outline;
mod oversized;
mod plan;
mod preparation;
mod print;
mod probe;
mod representatives;
mod space_errors;
mod suite;
mod syntax;
mod test_plan;
mod tree;
mod variant;

pub use advice::{Advice, Estimate};
pub use by_hand::{HandLines, HandReader};
pub use coverage::TestCoverage;
pub use draft::draft;
pub use goal::{Goal, KeyEvent, PlanRules};
pub use interruption::interruption;
pub use menu::{AvailableValues, Menu, Offer};
pub use outline::Outline;
pub use plan::{Inputs, Plan};
pub use print::{Format, print_cases};
pub use specline_space::{Effort, Progress};
pub use suite::{ExpandedPlan, Shard};
pub use syntax::PlanFile;
pub use test_plan::{Decision, TestPlan};
