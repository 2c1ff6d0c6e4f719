//! Counts, lists, samples and covers the cases of a tree of choices.
//!
//! A [`Tree`] describes what can be chosen, [`Formula`]s rule some choices out, and a [`Space`] answers questions about
//! the cases that remain. Each case is a [`Point`]. Every answer is either exact or a [`SpaceError`], and is the same on
//! every machine. `tests/space/example.rs` shows a small space.
//!
//! The crate uses these terms:
//!
//! A node's *pick* is the number that a case chooses there: a leaf's value, a choice's alternative, or an index into a
//! list's lengths.
//!
//! A case *holds* a node if the picks above the node lead to it. It does not hold the alternatives that it did not
//! choose.
//!
//! A *slot* is the subtree for one element of a list.
//!
//! A *condition* is a formula that must be true of every case. A *guard* belongs to one node, and must be true of every
//! case that holds that node. A *rule* is a condition or a guard.
//!
//! Work is measured in *steps* and never in time, so that every machine reaches a limit at the same point.

mod cover;
mod diagram;
mod error;
mod formula;
mod int;
mod layout;
mod logic;
mod numbers;
mod point;
mod rules;
mod sample;
mod solve;
mod space;
mod tree;

pub use cover::{Combination, Cover, Coverage, Effort, Progress};
pub use diagram::Cursor;
pub use error::SpaceError;
pub use formula::{Formula, Term};
pub use numbers::{Numbers, Run};
pub use point::{Point, SparsePoint};
pub use space::Space;
pub use specline_numbers::Relation;
pub use tree::{NodeId, Order, Tree};

/// Runs one level of a recursion whose depth depends on the input. It grows the stack if little is left.
fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, level)
}
