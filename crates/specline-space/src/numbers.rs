//! The numbers that a leaf's picks stand for in arithmetic.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use num_bigint::{BigInt, BigUint};

use crate::int::Int;

/// Evenly spaced numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// The first number.
    pub first: BigInt,
    /// The distance to the next; it may be zero or negative.
    pub step: BigInt,
    /// How many there are.
    pub count: BigUint,
}

/// A number for each pick of a leaf. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Numbers(Arc<Table>);

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Table {
    extremes: (Int, Int),
    pieces: Vec<Piece>,
}

/// The picks `low..=high`. Each stands for the number `base + step * pick`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Piece {
    pub(crate) low: Int,
    pub(crate) high: Int,
    pub(crate) base: Int,
    pub(crate) step: Int,
}

impl Piece {
    fn worth(&self, pick: &Int) -> Int {
        &self.base + &(&self.step * pick)
    }
}

impl Numbers {
    /// Gives the picks the numbers of these runs, one run after another. The numbers need not ascend. The runs' counts
    /// must add up to the leaf's size.
    pub fn new(runs: Vec<Run>) -> Numbers {
        let mut pieces = Vec::with_capacity(runs.len());
        let mut low = Int::ZERO;
        for run in runs {
            let end = &low + &Int::from(&run.count);
            let step = Int::from(run.step);
            if end > low {
                let base = &Int::from(run.first) - &(&step * &low);
                pieces.push(Piece { low, high: end.previous(), base, step });
                low = end;
            }
        }
        let extremes = extremes(&pieces, &Int::ZERO, &low);
        Numbers(Arc::new(Table { extremes, pieces }))
    }

    /// Each of `size` picks stands for itself.
    pub(crate) fn identity(size: &Int) -> Numbers {
        Numbers::new(vec![Run { first: 0.into(), step: 1.into(), count: size.magnitude() }])
    }

    pub(crate) fn worth(&self, pick: &Int) -> Int {
        let pieces = &self.0.pieces;
        pieces.get(pieces.partition_point(|piece| piece.high < *pick)).map_or(Int::ZERO, |piece| piece.worth(pick))
    }

    /// The least and the greatest number that the picks `low..=high` stand for.
    pub(crate) fn bounds(&self, low: &Int, high: &Int) -> (Int, Int) {
        if low.is_zero() && self.0.pieces.last().is_none_or(|last| last.high <= *high) {
            return self.0.extremes.clone();
        }
        extremes(self.pieces(low, high), low, high)
    }

    /// The pieces that overlap the picks `low..=high`.
    pub(crate) fn pieces(&self, low: &Int, high: &Int) -> &[Piece] {
        let rest = &self.0.pieces[self.0.pieces.partition_point(|piece| piece.high < *low)..];
        &rest[..rest.partition_point(|piece| piece.low <= *high)]
    }
}

impl Hash for Numbers {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.extremes.hash(state);
    }
}

fn extremes(pieces: &[Piece], low: &Int, high: &Int) -> (Int, Int) {
    let ends = pieces.iter().flat_map(|piece| [low.max(&piece.low), high.min(&piece.high)].map(|end| piece.worth(end)));
    itertools::Itertools::minmax(ends).into_option().unwrap_or((Int::ZERO, Int::ZERO))
}
