//! Collects response times in constant memory.

use std::collections::BTreeMap;

/// How many significant bits of a time are kept. Six make it accurate to 1 part in 32.
const PRECISION: u32 = 6;

/// How long the replies to one kind of trigger took, in microseconds.
#[derive(Clone, Debug, Default)]
pub struct ResponseTimes {
    /// A histogram. The key of a bucket is a time rounded down to [`PRECISION`] significant bits.
    buckets: BTreeMap<u64, Bucket>,
    /// The longest time of all.
    pub(crate) longest: u64,
}

#[derive(Clone, Debug, Default)]
struct Bucket {
    count: u64,
    longest: u64,
}

impl ResponseTimes {
    /// Records the time of one reply.
    pub fn add(&mut self, micros: u64) {
        let dropped_bits = (u64::BITS - micros.leading_zeros()).saturating_sub(PRECISION);
        let bucket = self.buckets.entry(micros >> dropped_bits << dropped_bits).or_default();
        bucket.count += 1;
        bucket.longest = bucket.longest.max(micros);
        self.longest = self.longest.max(micros);
    }

    /// How many replies there were.
    pub(crate) fn count(&self) -> u64 {
        self.buckets.values().map(|bucket| bucket.count).sum()
    }

    /// The time within which this percentage of the replies came. It may be too long by 1 part in 32.
    pub fn percentile(&self, percent: u64) -> u64 {
        let wanted = (self.count() * percent).div_ceil(100);
        let mut seen = 0;
        for bucket in self.buckets.values() {
            seen += bucket.count;
            if seen >= wanted {
                return bucket.longest;
            }
        }
        0
    }
}

/// Formats a time with two or three digits and a unit, such as `8.9 ms`.
pub(crate) fn format_time(micros: u64) -> String {
    let (amount, unit) = match micros as f64 {
        small @ ..1e3 => return format!("{small} µs"),
        medium @ ..1e6 => (medium / 1e3, "ms"),
        large => (large / 1e6, "s"),
    };
    format!("{amount:.*} {unit}", usize::from(amount < 10.0))
}
