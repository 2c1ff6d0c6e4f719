//! The runner, on the simulator.

mod bench;
mod branches;
mod events;
mod expectations;
mod restoring;
mod waiting;
