//! Tests of the generated files.

mod rust_syntax;
