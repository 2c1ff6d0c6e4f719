//! The parts of a run. `run` uses them all; generated tests, the station and the folder.

pub(crate) mod bundle;
pub(crate) mod confirm;
pub(crate) mod deadline;
mod experiments;
pub(crate) mod folder;
pub(crate) mod forecast;
pub(crate) mod interrupt;
pub(crate) mod leftovers;
pub(crate) mod owed;
pub(crate) mod part;
pub(crate) mod progress;
pub(crate) mod resume;
pub(crate) mod selection;
mod station;
pub(crate) mod waivers;

pub(crate) use station::{Station, explain, shows_nothing};
