//! Loads a plan or a script, with the definitions, rules and inventory that it names.
//!
//! A [`Loader`] reads through a [`Sources`](specline_source::Sources), and prints nothing. Errors are returned as
//! diagnostics. Warnings and progress go to an [`Observer`].

mod cases;
mod check;
mod files;
mod header;
mod input;
mod inventory;
mod loader;
mod observer;

pub use cases::Cases;
pub use files::{Files, NO_DEFINITIONS, RULES, foreign_files};
pub use header::HEADER;
pub use input::LoadedInput;
pub use inventory::{is_discovered_inventory, read_inventory, write_inventory};
pub use loader::{Loader, RuledModel};
pub use observer::{Observer, SearchProgress};

/// All that is wrong with the files of one input.
pub type Problems = Vec<specline_source::Diagnostic>;
