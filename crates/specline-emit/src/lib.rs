//! Writes the files that `expand` puts beside a plan's script. Every plan gets Rust tests. A plan with rules also gets
//! a traceability matrix and a state diagram.

mod diagram;
mod matrix;
pub mod rust;

pub use diagram::{DIAGRAM_FILE, diagram};
pub use matrix::{MATRIX_FILE, matrix};
