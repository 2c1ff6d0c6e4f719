//! Draws a class, a type or a test as a tree, in text or as a picture. This is what `show` prints.

pub mod picture;
mod short_class;
pub mod templates;
pub mod types;

pub use specline_plan::Outline;

/// How much of a template or a type an outline shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fullness {
    /// What fits on about one screen.
    Short,
    /// Everything.
    Whole,
}
