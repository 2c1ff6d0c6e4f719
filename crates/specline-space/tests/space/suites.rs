//! Covers of particular shapes: their size, their order, and the inputs that other generators trip over.

use itertools::Itertools;
use specline_space::{Cover, Effort, Formula, Point, Relation, Space, SpaceError, Tree};

use crate::shorthands::{big, compare, flat, is, leaves, never, record, sum_is};

/// A suite that `coverage`, which is checked against the brute force elsewhere, finds complete.
fn cover(space: &Space, strength: usize, steps: u64) -> Vec<Point> {
    let suite = space.cover(&Cover { effort: Effort::Steps(steps), ..Cover::new(strength) }, &mut |_| {}).unwrap();
    let suite = suite.iter().map(|case| space.unpack(case)).collect_vec();
    assert!(suite.iter().all(|point| space.admit(point.clone()).as_ref() == Some(point)));
    assert_eq!(space.coverage(&mut suite.iter().cloned(), strength, 0).unwrap().missing, 0);
    suite
}

#[test]
fn each_alternative_of_a_choice_is_covered_tightly() {
    let mut tree = Tree::default();
    let alternatives = (0..8).map(|_| record(&mut tree, &[4; 6])).collect();
    let mut fields = leaves(&mut tree, &[4, 4]);
    fields.push(tree.choice(alternatives));
    let root = tree.product(fields);
    let space = Space::new(tree, root, Vec::new());
    assert_eq!(space.cover_floor(2), Some(big(8u32 * 16)));
    assert!(cover(&space, 2, 4_000_000).len() <= 8 * 23);
}

#[test]
fn a_choice_of_many_alternatives_is_covered_three_wise() {
    let mut tree = Tree::default();
    let alternatives = (0..60).map(|_| record(&mut tree, &[2; 3])).collect();
    let root = tree.choice(alternatives);
    assert_eq!(cover(&Space::new(tree, root, Vec::new()), 3, 500_000).len(), 60 * 8);
}

#[test]
fn a_chain_of_comparisons_is_covered() {
    let ascend = |n: &[_]| n.iter().tuple_windows().map(|(&a, &b)| compare(a, Relation::Lt, b, 12)).collect();
    let (space, _) = flat(&[12; 5], ascend);
    // Each leaf has 8 possible values, and any two leaves have 8 * 9 / 2 possible pairs.
    let coverage = space.coverage(&mut cover(&space, 2, 100_000).into_iter(), 2, 0).unwrap();
    assert_eq!((coverage.held, coverage.impossible), (10 * 36, 10 * (144 - 36)));
}

#[test]
fn covering_each_value_emits_nothing_forbidden() {
    let (space, n) = flat(&[3, 3, 3], |n| (0..3).map(|pick| never(&[(n[0], pick), (n[1], pick)])).collect());
    let suite = cover(&space, 1, 100_000);
    assert_eq!(suite.len(), 3);
    assert!(suite.iter().all(|point| point.pick(n[0]) != point.pick(n[1])));
}

#[test]
fn an_implied_exclusion_is_neither_emitted_nor_chased() {
    let (space, n) = flat(&[2, 2, 2], |n| vec![never(&[(n[0], 0), (n[1], 0)]), never(&[(n[1], 1), (n[2], 0)])]);
    let suite = cover(&space, 2, 100_000);
    assert!(suite.iter().all(|point| (point.pick(n[0]), point.pick(n[2])) != (0, 0)));
    let coverage = space.coverage(&mut suite.into_iter(), 2, 9).unwrap();
    assert!(coverage.impossible_examples.contains(&(vec![(n[0], 0), (n[2], 0)], vec![0, 1])));
}

#[test]
fn a_sum_leaves_one_case_for_each_pair() {
    let (space, _) = flat(&[1 << 32; 3], |n| vec![sum_is(n, 1 << 32, 100)]);
    assert_eq!(space.cover(&Cover::new(2), &mut |_| {}).unwrap().len(), 99 * 98 / 2);
}

#[test]
fn two_leaves_of_a_thousand_values_are_covered() {
    let (space, _) = flat(&[1000, 1000], |n| vec![compare(n[0], Relation::Lt, n[1], 1000)]);
    assert!((999..1100).contains(&cover(&space, 1, 2_000_000).len()));
    let (space, _) = flat(&[1000, 20], |_| Vec::new());
    assert_eq!(cover(&space, 2, 0).len(), 20_000);
}

#[test]
fn a_cover_needs_no_count() {
    let differ = |n: &[_]| n.iter().tuple_combinations().map(|(&a, &b)| compare(a, Relation::Ne, b, 40)).collect();
    assert!(cover(&flat(&[40; 10], differ).0, 1, 200_000).len() < 50);
}

#[test]
fn a_tree_too_large_for_a_search_gets_the_least_suite_of_strength_one() {
    let mut tree = Tree::default();
    let alternatives = (0..3000).map(|_| record(&mut tree, &[2, 5, 3])).collect();
    let root = tree.choice(alternatives);
    let space = Space::new(tree, root, Vec::new());
    let suite = space.cover(&Cover::new(1), &mut |_| {}).unwrap();
    assert_eq!(suite.len(), 3000 * 5);
    assert!(suite.iter().all_unique());
    assert!(suite[..3000].iter().map(|case| space.unpack(case).pick(root)).all_unique());
}

#[test]
fn an_unusual_value_is_included_with_all_else_conforming() {
    let (space, n) = flat(&[4, 4, 4], |n| vec![compare(n[0], Relation::Lt, n[1], 4), never(&[(n[1], 3), (n[2], 0)])]);
    let request = Cover { include: vec![is(n[0], 2), Formula::and([is(n[0], 2), is(n[2], 3)])], ..Cover::new(1) };
    let suite = space.cover(&request, &mut |_| {}).unwrap();
    assert!(suite.iter().any(|case| n.iter().map(|&node| space.unpack(case).pick(node)).eq([2, 3, 3])));
    let request = Cover { include: vec![is(n[0], 2), is(n[0], 3)], ..Cover::new(1) };
    assert_eq!(space.cover(&request, &mut |_| {}), Err(SpaceError::Unmeetable { include: 1 }));
}

#[test]
fn coverage_comes_early_and_the_same_every_time() {
    let (space, _) = flat(&[6, 5, 3, 3, 2, 2, 2, 2, 2, 2], |_| Vec::new());
    let suite = cover(&space, 2, 500_000);
    assert_eq!(suite.len(), 30);
    assert_eq!(cover(&space, 2, 500_000), suite);
    let half = space.coverage(&mut suite[..15].iter().cloned(), 2, 0).unwrap();
    assert!(half.held > 6 * half.missing, "{half:?}");
}

#[test]
fn algebra_reaches_the_least_size_where_that_is_known() {
    let cases: [(&[u64], usize, usize); 6] = [
        (&[8; 9], 2, 64),
        (&[9; 10], 2, 81),
        (&[13; 8], 2, 169),
        (&[5; 6], 3, 125),
        (&[7, 6, 6, 5], 3, 252),
        (&[4; 5], 4, 256),
    ];
    for (sizes, strength, least) in cases {
        assert_eq!(cover(&flat(sizes, |_| Vec::new()).0, strength, 0).len(), least, "{sizes:?}");
    }
}

#[test]
fn several_blocks_serve_many_factors() {
    assert!(cover(&flat(&[7; 40], |_| Vec::new()).0, 2, 0).len() <= 2 * 48 + 1);
    assert!(cover(&flat(&[5; 12], |_| Vec::new()).0, 3, 3_000_000).len() <= 2 * 124 + 1);
}

#[test]
fn symmetry_serves_sizes_that_have_no_field() {
    assert!(cover(&flat(&[6; 9], |_| Vec::new()).0, 2, 3_000_000).len() <= 46);
}

#[test]
fn a_design_gives_way_to_conditions() {
    let (space, _) = flat(&[11; 8], |n| vec![never(&[(n[0], 0), (n[5], 0)]), never(&[(n[2], 3), (n[3], 7)])]);
    assert!(cover(&space, 2, 0).len() <= 145);
}

#[test]
fn long_work_reports_progress() {
    let mut reports = Vec::new();
    let request = Cover { effort: Effort::Steps(22_000_000), ..Cover::new(3) };
    let suite = flat(&[2; 40], |_| Vec::new()).0.cover(&request, &mut |progress| reports.push(progress)).unwrap();
    assert!(!reports.is_empty());
    assert!(reports.iter().all(|report| report.spent <= report.budget && report.rows >= suite.len()));
}

#[test]
fn what_is_too_large_is_refused_by_name() {
    let (space, n) = flat(&[3, 1 << 32, 5], |_| Vec::new());
    let refusal = SpaceError::TooManyCombinations { widest: vec![n[1], n[2], n[0]], factors: 3, strength: 2 };
    assert_eq!(space.cover(&Cover::new(2), &mut |_| {}), Err(refusal));
    let outcome = flat(&[4; 200], |_| Vec::new()).0.cover(&Cover::new(6), &mut |_| {});
    assert!(matches!(outcome, Err(SpaceError::TooManyCombinations { factors: 200, strength: 6, .. })));
    assert!(matches!(space.sample(usize::MAX, 0), Err(SpaceError::TooManyCases { .. })));
}
