//! The parts of a run that only the command line has. The others are in `specline-runtime`.

pub(crate) mod bundle;
pub(crate) mod confirm;
pub(crate) mod deadline;
mod experiments;
pub(crate) mod forecast;
pub(crate) mod plans;
pub(crate) mod progress;
pub(crate) mod resume;
pub(crate) mod selection;
pub(crate) mod waivers;
