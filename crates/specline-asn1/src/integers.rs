//! Sets of integers, as ranges.

use std::fmt;

use itertools::Itertools;
use num_bigint::BigInt;
use specline_numbers::{Ordinal, Ranges};

/// The length of the longest number that is accepted, in digits or in octets. The time to print a number grows with the
/// square of its length.
pub(crate) const MAX_DIGITS: usize = 10_000;

/// Calls `write` with the number in decimal. For small numbers this is much faster than `to_string`, which allocates.
pub(crate) fn with_digits<T>(number: &BigInt, write: impl FnOnce(&str) -> T) -> T {
    match i64::try_from(number) {
        Ok(small) => write(itoa::Buffer::new().format(small)),
        Err(_) => write(&number.to_string()),
    }
}

/// One end of a range.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    /// Below every integer.
    Min,
    /// This integer, included.
    At(BigInt),
    /// Above every integer.
    Max,
}

impl End {
    /// The integer, unless it is infinite.
    pub fn finite(&self) -> Option<&BigInt> {
        if let Self::At(number) = self { Some(number) } else { None }
    }

    pub(crate) fn plus(&self, step: i32) -> Self {
        self.finite().map_or_else(|| self.clone(), |number| Self::At(number + step))
    }
}

impl Ordinal for End {
    fn next(&self) -> Self {
        self.plus(1)
    }

    fn previous(&self) -> Self {
        self.plus(-1)
    }

    fn is_empty_range(lower: &Self, upper: &Self) -> bool {
        lower > upper || matches!(lower, Self::Max) || matches!(upper, Self::Min)
    }
}

/// A set of integers, which may have no least or no greatest member.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Integers(Ranges<End>);

impl Integers {
    /// Every integer.
    pub fn all() -> Self {
        Self::range(End::Min, End::Max)
    }

    /// From `lower` to `upper`, both included.
    pub fn range(lower: End, upper: End) -> Self {
        Self(Ranges::span(lower, upper))
    }

    /// From `lower` upward.
    pub fn at_least(lower: impl Into<BigInt>) -> Self {
        Self::range(End::At(lower.into()), End::Max)
    }

    /// These integers.
    pub fn of(numbers: impl IntoIterator<Item = BigInt>) -> Self {
        numbers.into_iter().map(|number| (End::At(number.clone()), End::At(number))).collect()
    }

    /// Its ranges, ascending.
    pub fn ranges(&self) -> &[(End, End)] {
        self.0.spans()
    }

    /// Whether it has no integer.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its least integer, if it has one.
    pub fn least(&self) -> Option<&BigInt> {
        self.0.ends()?.0.finite()
    }

    /// Its greatest integer, if it has one.
    pub fn greatest(&self) -> Option<&BigInt> {
        self.0.ends()?.1.finite()
    }

    /// Whether it has both a least and a greatest integer.
    pub fn is_bounded(&self) -> bool {
        self.least().is_some() && self.greatest().is_some()
    }

    /// Whether `number` is in it.
    pub fn contains(&self, number: &BigInt) -> bool {
        self.0.contains(&End::At(number.clone()))
    }

    /// The member nearest to `target`. Of two that are equally near, it is the lesser.
    pub fn nearest(&self, target: &BigInt) -> Option<BigInt> {
        let end = End::At(target.clone());
        let candidates = self.ranges().iter().filter_map(|(lower, upper)| (&end).clamp(lower, upper).finite());
        candidates.min_by_key(|&number| (number - target).magnitude().clone()).cloned()
    }

    /// The integers in either.
    pub fn union(&self, other: &Self) -> Self {
        Self(self.0.union(&other.0))
    }

    /// The integers in both.
    pub fn intersection(&self, other: &Self) -> Self {
        Self(self.0.intersection(&other.0))
    }

    /// The integers in this and not in `other`.
    pub fn without(&self, other: &Self) -> Self {
        self.intersection(&other.complement())
    }

    /// The integers not in it.
    pub fn complement(&self) -> Self {
        Self(self.0.complement(End::Min, End::Max))
    }
}

impl FromIterator<(End, End)> for Integers {
    fn from_iter<I: IntoIterator<Item = (End, End)>>(ranges: I) -> Self {
        Self(ranges.into_iter().collect())
    }
}

/// Writes the set as a constraint does: `1..3 | 7 | 14..MAX`.
impl fmt::Display for Integers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ranges = self.ranges().iter().format_with(" | ", |(lower, upper), write| match lower == upper {
            true => write(lower),
            false => write(&format_args!("{lower}..{upper}")),
        });
        write!(f, "{ranges}")
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Min => f.write_str("MIN"),
            Self::At(number) => write!(f, "{number}"),
            Self::Max => f.write_str("MAX"),
        }
    }
}
