//! Trees of choices with conditions: count, n-th, enumerate, sample, cover.
//!
//! A [`Tree`] describes what can be chosen, [`Formula`]s rule some choices out, and a [`Space`] answers questions
//! about the cases that remain. Each case is a [`Point`]. Every answer is exact or a [`Refusal`], and is the same on
//! every machine.
//!
//! ```
//! use specline_space::{Formula, Space, Tree};
//!
//! let mut tree = Tree::default();
//! let (slot, port) = (tree.leaf(3u8.into()), tree.leaf(4u8.into()));
//! let root = tree.product(vec![slot, port]);
//! let forbidden = Formula::and([Formula::Picks(slot, vec![0..=0]), Formula::Picks(port, vec![2..=3])]);
//! let space = Space::new(tree, root, vec![!forbidden]);
//! assert_eq!(space.count(), Ok(10u8.into()));
//! ```

mod cover;
mod diagram;
mod formula;
mod int;
mod layout;
mod logic;
mod numbers;
mod point;
mod refusal;
mod rules;
mod sample;
mod solve;
mod space;
mod tree;

pub use cover::{Combination, Cover, Coverage, Effort, Progress};
pub use diagram::Cursor;
pub use formula::{Formula, Term};
pub use numbers::{Numbers, Run};
pub use point::Point;
pub use refusal::Refusal;
pub use space::Space;
pub use specline_numbers::Relation;
pub use tree::{NodeId, Order, Tree};

/// Runs one level of a recursion whose depth the input decides, on more stack if little is left.
fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, level)
}
