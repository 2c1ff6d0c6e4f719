//! Compares [`Ranges`] with a plain set of numbers, on seeded random sets.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use fastrand::Rng;
use specline_numbers::Ranges;

/// The numbers that the sets are drawn from: around zero, and at both ends of `i64`.
const WINDOWS: [RangeInclusive<i64>; 3] = [i64::MIN..=i64::MIN + 15, -8..=7, i64::MAX - 15..=i64::MAX];

/// The same random set in both forms. Its ranges come in any order, and may overlap, touch or be empty.
fn random_set(rng: &mut Rng, windows: &[RangeInclusive<i64>]) -> (Ranges<i64>, BTreeSet<i64>) {
    let mut spans = vec![];
    for window in windows {
        for _ in 0..rng.usize(..5) {
            spans.push((rng.i64(window.clone()), rng.i64(window.clone())));
        }
    }
    rng.shuffle(&mut spans);
    let plain = spans.iter().flat_map(|&(low, high)| low..=high).collect();
    (spans.into_iter().collect(), plain)
}

/// Asserts that `ranges` has the numbers of `plain`, in ranges that ascend and neither overlap nor touch.
#[track_caller]
fn assert_same(ranges: &Ranges<i64>, plain: &BTreeSet<i64>) {
    let numbers = Vec::from_iter(plain.iter().copied());
    let runs = numbers.chunk_by(|number, next| number + 1 == *next);
    assert_eq!(ranges.spans(), Vec::from_iter(runs.map(|run| (run[0], run[run.len() - 1]))));
}

#[test]
fn queries_agree_with_a_plain_set() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..500 {
        let (ranges, plain) = random_set(&mut rng, &WINDOWS);
        assert_same(&ranges, &plain);
        assert_eq!(ranges.is_empty(), plain.is_empty());
        assert_eq!(ranges.ends(), plain.first().zip(plain.last()));
        for number in WINDOWS.into_iter().flatten() {
            assert_eq!(ranges.contains(&number), plain.contains(&number), "{number} in {ranges:?}");
            assert_eq!(ranges.at_least(&number), plain.range(number..).next(), "{number} in {ranges:?}");
        }
    }
}

#[test]
fn set_operations_agree_with_a_plain_set() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..500 {
        for window in WINDOWS {
            let (one, plain_one) = random_set(&mut rng, std::slice::from_ref(&window));
            let (other, plain_other) = random_set(&mut rng, &WINDOWS);
            assert_same(&one.union(&other), &(&plain_one | &plain_other));
            assert_same(&one.intersection(&other), &(&plain_one & &plain_other));
            assert_eq!(one.meets(&other), !plain_one.is_disjoint(&plain_other));
            let complement = one.complement(*window.start(), *window.end());
            assert_same(&complement, &(&BTreeSet::from_iter(window) - &plain_one));
        }
    }
}

#[test]
fn a_set_and_its_complement_divide_all_of_i64() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..500 {
        let (ranges, _) = random_set(&mut rng, &WINDOWS);
        let complement = ranges.complement(i64::MIN, i64::MAX);
        assert!(!ranges.meets(&complement), "{ranges:?}");
        assert_eq!(ranges.union(&complement), Ranges::span(i64::MIN, i64::MAX));
        assert_eq!(complement.complement(i64::MIN, i64::MAX), ranges);
    }
}
