//! Percentiles of response times are close to exact, in little memory.

use specline_report::ResponseTimes;

#[test]
fn percentiles_are_true_to_one_part_in_32() {
    let mut times = ResponseTimes::default();
    for micros in 1..=100_000 {
        times.add(micros);
    }
    for percent in [1, 50, 95, 100] {
        assert!((percent * 1000..=percent * 1000 * 33 / 32).contains(&times.percentile(percent)));
    }
    let buckets = format!("{times:?}").matches("Bucket").count();
    assert!((1..500).contains(&buckets));
}
