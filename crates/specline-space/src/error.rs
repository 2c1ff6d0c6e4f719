//! The reasons why a space cannot answer a question.

use num_bigint::BigUint;

use crate::NodeId;

/// Why a space could not answer a question. Each limit is a number of steps or items, and never a time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SpaceError {
    /// Linked conditions or guards read too many combinations of values.
    TooCostly {
        /// The conditions involved, ascending. There are none if guards alone are the cause.
        conditions: Vec<usize>,
        /// The nodes that they read, the one with the most picks first.
        nodes: Vec<NodeId>,
    },
    /// There are too many combinations of factor values to keep track of.
    TooManyCombinations {
        /// The few factors with the most values, widest first.
        widest: Vec<NodeId>,
        /// The number of factors.
        factors: usize,
        /// The strength at which there are too many.
        strength: usize,
    },
    /// The cases asked for would not fit in memory.
    TooManyCases {
        /// How many there would be, at least.
        cases: BigUint,
        /// The most that this tree allows.
        limit: usize,
    },
    /// No case satisfies one of the formulas in a cover's `include`.
    Unmeetable {
        /// The formula's index in `include`.
        include: usize,
    },
}
