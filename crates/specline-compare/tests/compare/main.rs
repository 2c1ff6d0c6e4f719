//! The tests of the comparison of two releases.

mod support;
mod templates;
mod types;
mod wire;
