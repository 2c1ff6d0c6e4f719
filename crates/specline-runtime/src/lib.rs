//! What generated tests call: [`Suite`]. The modules are the parts of a run that the command line uses too.

pub mod by_hand;
pub mod debt_file;
mod environment;
pub mod folder;
pub mod interrupt;
pub mod leftovers;
mod suite;
mod supervisor;
pub mod target;
mod verdicts;
pub mod watches;

pub use suite::Suite;
pub use supervisor::Supervisor;
pub use verdicts::{explain, shows_nothing};
