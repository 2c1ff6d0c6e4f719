//! Draws a class, a type or a test as a tree, in text or as a picture. This is what `show` prints.

pub mod picture;
pub mod templates;
pub mod types;

pub use specline_plan::Outline;
