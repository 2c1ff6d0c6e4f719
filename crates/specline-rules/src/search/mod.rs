//! Exploring the states that rules can reach: which triggers to try, how states are kept, and what is wrong in them.

pub(crate) mod alphabet;
pub(crate) mod classes;
pub(crate) mod obstacle;
mod shortcut;
pub(crate) mod states;
pub(crate) mod verify;
