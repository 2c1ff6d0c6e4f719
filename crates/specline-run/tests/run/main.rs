//! The runner, on the simulator.

mod bench;
mod events;
mod expectations;
mod restoring;
mod waiting;
