//! The simulator, driven as a manager would drive it.

mod bench;
mod bindings;
mod corpus;
mod events;
mod faults;
mod filters;
mod packages;
mod services;
