//! Draws distinct ranks at random, each with the same probability.

use fastrand::Rng;
use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use crate::int::Int;

/// The first `n` numbers of a random shuffle of `0..count`. With the same seed, a larger sample extends a smaller one.
pub(crate) fn ranks(count: &Int, n: usize, seed: u64) -> Vec<Int> {
    let mut rng = Rng::with_seed(seed);
    let mut moved = FxHashMap::<Int, Int>::default();
    let draw = |index: usize| {
        let index = Int::from(index);
        let other = &index + &below(&(count - &index), &mut rng);
        let displaced = moved.remove(&index).unwrap_or(index.clone());
        if other == index { displaced } else { moved.insert(other.clone(), displaced).unwrap_or(other) }
    };
    (0..n).map(draw).collect()
}

/// A uniformly random number in `0..bound`.
fn below(bound: &Int, rng: &mut Rng) -> Int {
    if let Int::Small(small) = bound {
        return Int::Small(rng.i64(0..*small));
    }
    let bits = bound.magnitude().bits();
    let words = bits.div_ceil(32);
    loop {
        let drawn = Int::from(&(BigUint::new((0..words).map(|_| rng.u32(..)).collect()) >> (words * 32 - bits)));
        if drawn < *bound {
            return drawn;
        }
    }
}
