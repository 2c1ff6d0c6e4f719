//! A set of whole numbers, kept as ascending ranges.

use smallvec::SmallVec;

/// A type of whole number that a [`Ranges`] can hold.
pub trait Ordinal: Ord + Clone {
    /// The number after this one. The greatest number of the type gives itself.
    fn next(&self) -> Self;

    /// The number before this one. The least number of the type gives itself.
    fn previous(&self) -> Self;

    /// Whether `low..=high` holds no number.
    #[inline]
    fn is_empty_range(low: &Self, high: &Self) -> bool {
        low > high
    }
}

impl Ordinal for i64 {
    fn next(&self) -> Self {
        self.saturating_add(1)
    }

    fn previous(&self) -> Self {
        self.saturating_sub(1)
    }
}

/// A set of numbers. Its ranges include both ends, ascend, and neither overlap nor touch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ranges<T>(SmallVec<[(T, T); 2]>);

impl<T> Default for Ranges<T> {
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<T: Ordinal> Ranges<T> {
    /// The numbers from `low` to `high`, both included.
    pub fn span(low: T, high: T) -> Self {
        let mut set = Self::default();
        set.push(low, high);
        set
    }

    /// The set of one number.
    pub fn only(number: T) -> Self {
        Self::span(number.clone(), number)
    }

    /// Adds a range, which may be empty. It must not start before the set's last range does.
    pub fn push(&mut self, low: T, high: T) {
        if T::is_empty_range(&low, &high) {
            return;
        }
        match self.0.last_mut() {
            Some((_, end)) if low <= end.next() => *end = high.max(end.clone()),
            _ => self.0.push((low, high)),
        }
    }

    /// Its ranges, ascending.
    pub fn spans(&self) -> &[(T, T)] {
        &self.0
    }

    /// Whether it holds no number.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its least and its greatest number, unless it is empty.
    pub fn ends(&self) -> Option<(&T, &T)> {
        Some((&self.0.first()?.0, &self.0.last()?.1))
    }

    /// Its least member that is `number` or greater.
    pub fn at_least<'a>(&'a self, number: &'a T) -> Option<&'a T> {
        let (low, _) = self.0.get(self.0.partition_point(|(_, high)| high < number))?;
        Some(low.max(number))
    }

    /// Whether `number` is a member.
    pub fn contains(&self, number: &T) -> bool {
        self.at_least(number) == Some(number)
    }

    /// Whether the two sets have a member in common.
    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().any(|(low, high)| other.at_least(low).is_some_and(|member| member <= high))
    }

    /// The numbers that are in either set.
    pub fn union(&self, other: &Self) -> Self {
        self.0.iter().chain(&other.0).cloned().collect()
    }

    /// The numbers that are in both sets.
    pub fn intersection(&self, other: &Self) -> Self {
        let mut common = Self::default();
        let mut ours = self.spans();
        let mut theirs = other.spans();
        while let ([(low, high), our_rest @ ..], [(other_low, other_high), their_rest @ ..]) = (ours, theirs) {
            common.push(low.max(other_low).clone(), high.min(other_high).clone());
            if high < other_high { ours = our_rest } else { theirs = their_rest }
        }
        common
    }

    /// The numbers of `first..=last` that are not members. Every member must lie within that range.
    pub fn complement(&self, first: T, last: T) -> Self {
        let mut gaps = Self::default();
        let mut start = first;
        for (low, high) in &self.0 {
            if start < *low {
                gaps.push(start, low.previous());
            }
            if *high >= last {
                return gaps;
            }
            start = high.next();
        }
        gaps.push(start, last);
        gaps
    }
}

/// The union of ranges that come in any order.
impl<T: Ordinal> FromIterator<(T, T)> for Ranges<T> {
    fn from_iter<I: IntoIterator<Item = (T, T)>>(ranges: I) -> Self {
        let mut sorted = Vec::from_iter(ranges);
        sorted.sort_unstable();
        let mut set = Self::default();
        for (low, high) in sorted {
            set.push(low, high);
        }
        set
    }
}
