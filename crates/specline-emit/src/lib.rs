//! What Specline writes for people and for other tools.

pub mod behaviour;
pub mod picture;
pub mod rust;
mod seal;
pub mod templates;
pub mod types;

pub use seal::{Seal, Staged, beside, is_sealed};
pub use specline_plan::Outline;
