//! The simulator, driven as a manager would drive it.

mod bindings;
mod corpus;
mod events;
mod fabric;
mod faults;
mod filters;
mod fixture;
mod packages;
mod services;
