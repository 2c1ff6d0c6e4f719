//! What generated tests call: [`Suite`]. The modules are the parts of a run that the command line uses too.

mod environment;
pub mod folder;
pub mod interrupt;
pub mod leftovers;
pub mod owed;
mod station;
mod suite;
pub mod target;

pub use station::{Station, explain, shows_nothing};
pub use suite::Suite;
