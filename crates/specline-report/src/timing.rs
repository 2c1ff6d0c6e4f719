//! Response times, in constant memory.

use std::collections::BTreeMap;

/// The bits of a time that are kept, which makes it true to 1 part in 32.
const PRECISION: u32 = 6;

/// How long the replies to one kind of trigger took, in microseconds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Timing {
    /// For each time, rounded down: how many took that long, and the longest of them.
    counts: BTreeMap<u64, (u64, u64)>,
    /// The longest.
    pub longest: u64,
}

impl Timing {
    pub(crate) fn add(&mut self, micros: u64) {
        let dropped = (u64::BITS - micros.leading_zeros()).saturating_sub(PRECISION);
        let (count, longest) = self.counts.entry(micros >> dropped << dropped).or_default();
        (*count, *longest) = (*count + 1, micros.max(*longest));
        self.longest = self.longest.max(micros);
    }

    /// How many replies there were.
    pub(crate) fn count(&self) -> u64 {
        self.counts.values().map(|(count, _)| count).sum()
    }

    /// The time within which this percentage of them came.
    pub(crate) fn percentile(&self, percent: u64) -> u64 {
        let (due, mut seen) = ((self.count() * percent).div_ceil(100), 0);
        let reached = self.counts.values().find(|(count, _)| {
            seen += count;
            seen >= due
        });
        reached.map_or(0, |&(_, micros)| micros)
    }
}

/// A time to two or three digits.
pub(crate) fn in_words(micros: u64) -> String {
    let (amount, unit) = match micros as f64 {
        small @ ..1e3 => return format!("{small} µs"),
        medium @ ..1e6 => (medium / 1e3, "ms"),
        large => (large / 1e6, "s"),
    };
    format!("{amount:.*} {unit}", usize::from(amount < 10.0))
}

#[cfg(test)]
mod tests {
    use super::Timing;

    #[test]
    fn percentiles_are_true_to_one_part_in_32() {
        let mut timing = Timing::default();
        (1..=100_000).for_each(|micros| timing.add(micros));
        for percent in [1, 50, 95, 100] {
            assert!((percent * 1000..=percent * 1000 * 33 / 32).contains(&timing.percentile(percent)));
        }
        assert!(timing.counts.len() < 500);
    }
}
