//! The files that `expand` writes beside a plan's script: Rust tests, and for a plan with rules a matrix and a picture.

mod diagram;
mod matrix;
pub mod rust;

pub use diagram::{DIAGRAM_FILE, diagram};
pub use matrix::{MATRIX_FILE, matrix};
