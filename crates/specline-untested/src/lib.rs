//! Finds the parts of a model that no plan tests.
//!
//! An *item* is one thing that can be tested, such as the SET of one attribute of one class. A [`ModelExtent`] lists the
//! items of a model, and finds those that a case reaches. A [`ModelCoverage`] collects what plans and runs say of each.

mod alternatives;
mod coverage;
mod extent;
mod item;
mod reach;
mod view;

pub use coverage::{ModelCoverage, PlanReach, RunResult};
pub use extent::ModelExtent;
pub use item::{ItemKey, ItemKind, ModelItem};
pub use reach::LinePurpose;
pub use view::{CoverageView, ItemRow};
