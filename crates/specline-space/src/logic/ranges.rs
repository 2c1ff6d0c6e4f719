//! Sets of picks.

use specline_numbers::Ordinal;

use crate::int::Int;

/// A set of picks of one node.
pub(crate) type Ranges = specline_numbers::Ranges<Int>;

impl Ordinal for Int {
    fn next(&self) -> Int {
        Int::next(self)
    }

    fn previous(&self) -> Int {
        Int::previous(self)
    }
}

/// The least and the greatest pick, or two zeros for an empty set.
pub(crate) fn hull(picks: &Ranges) -> (Int, Int) {
    picks.ends().map_or((Int::ZERO, Int::ZERO), |(least, greatest)| (least.clone(), greatest.clone()))
}

/// How many picks there are.
pub(crate) fn count(picks: &Ranges) -> Int {
    picks.spans().iter().fold(Int::ZERO, |count, (low, high)| &count + &(high - low).next())
}

/// A bit for each pick below 64.
pub(crate) fn mask(picks: &Ranges) -> u64 {
    let spans = picks.spans().iter().map(|(low, high)| (low.clamped(), high.clamped().min(63)));
    spans.take_while(|(low, _)| *low < 64).fold(0, |mask, (low, high)| mask | (!0 << low) & (!0 >> (63 - high)))
}
