//! The runner, on the simulator.

mod branches;
mod events;
mod expectations;
mod fixture;
mod restoring;
mod waiting;
mod waivers;
