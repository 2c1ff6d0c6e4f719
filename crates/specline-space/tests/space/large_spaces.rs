//! Spaces far beyond the brute force, whose counts are known by arithmetic.

use itertools::Itertools;
use num_bigint::BigUint;
use specline_space::{Formula, Order, Relation, Space, SpaceError, Term, Tree};

use crate::shorthands::{big, compare, flat, is, leaves, optional, read, sum_is};

#[test]
fn picks_carry_beyond_64_bits() {
    let mut tree = Tree::default();
    let (small, wide) = (tree.leaf(big(2u8)), tree.leaf(big(1u8) << 130u8));
    let root = tree.product(vec![small, wide]);
    let space = Space::new(tree, root, Vec::new());
    assert_eq!(space.count(), Ok(big(1u8) << 131u8));
    for edge in [63u8, 64, 130] {
        let from = (big(1u8) << edge) - 3u8;
        let mut cursor = space.cursor(&from).unwrap().unwrap();
        for step in 1..6u8 {
            cursor.advance().unwrap();
            let point = cursor.point();
            assert_eq!((point.wide_pick(small) << 130u8) + point.wide_pick(wide), &from + step);
            assert_eq!(space.nth(&(&from + step)).unwrap().as_ref(), Some(point));
        }
    }
    assert!(space.sample(20, 1).unwrap().iter().all(|point| point.wide_pick(wide).bits() > 100));
}

#[test]
fn sums_and_orders_are_counted() {
    for size in [100, 1000, u64::MAX] {
        assert_eq!(flat(&[size; 3], |n| vec![sum_is(n, size, 100)]).0.count(), Ok(big(99u32 * 98 / 2)));
    }
    let (ordered, _) = flat(&[1000; 2], |n| vec![compare(n[0], Relation::Lt, n[1], 1000)]);
    assert_eq!(ordered.count(), Ok(big(499_500u32)));
    let square = |node| Term::Mul(read(node, 1 << 40).into(), read(node, 1 << 40).into());
    let (roots, _) =
        flat(&[1 << 40], |n| vec![Formula::Compare(square(n[0]), Relation::Le, Term::Const(5_000_000_000u64.into()))]);
    assert_eq!(roots.count(), Ok(big(70_710u32)));
}

#[test]
fn independent_conditions_are_counted_apart_even_under_a_choice() {
    let mut tree = Tree::default();
    let fields = leaves(&mut tree, &[50; 200]);
    let record = tree.product(fields.clone());
    let root = optional(&mut tree, record);
    let differ = (0..100).map(|index| !compare(fields[index], Relation::Eq, fields[index + 100], 50)).collect();
    assert_eq!(Space::new(tree, root, differ).count(), Ok(big(50u32 * 49).pow(100) + 1u8));
}

#[test]
fn two_records_differ() {
    let differ = |n: &[_]| vec![Formula::or((0..12).map(|index| compare(n[index], Relation::Ne, n[index + 12], 16)))];
    let each = big(16u8).pow(12);
    assert_eq!(flat(&[16; 24], differ).0.count(), Ok(&each * (&each - 1u8)));
}

#[test]
fn wide_leaves_are_read_by_range() {
    let (space, _) = flat(&[u64::MAX, 1 << 32], |n| {
        vec![Formula::or([Formula::Picks(n[0], vec![5..=9, 1 << 63..=u64::MAX]), is(n[1], 7)])]
    });
    let inside = big((1u64 << 63) + 4);
    assert_eq!(space.count(), Ok((&inside << 32u8) + (big(u64::MAX) - inside)));
}

#[test]
fn a_count_that_is_too_costly_names_its_condition_and_still_has_witnesses() {
    let size = 1 << 32;
    let (space, n) = flat(&[2, size, size], |n| vec![is(n[0], 1), compare(n[1], Relation::Lt, n[2], size)]);
    assert_eq!(space.count(), Err(SpaceError::TooCostly { conditions: vec![1], nodes: vec![n[1], n[2]] }));
    assert!(space.witness(&is(n[1], 4_000_000_000)).unwrap().unwrap().pick(n[2]) > 4_000_000_000);
    assert_eq!(space.witness(&is(n[2], 0)), Ok(None));
}

#[test]
fn deep_trees_work() {
    let mut tree = Tree::default();
    let deepest = tree.leaf(big(3u8));
    let root = (0..500).fold(deepest, |inner, _| {
        let record = tree.product(vec![inner]);
        optional(&mut tree, record)
    });
    let space = Space::new(tree, root, vec![!is(deepest, 0)]);
    assert_eq!(space.count(), Ok(big(502u32)));
    assert_eq!(space.nth(&big(501u32)).unwrap().unwrap().pick(deepest), 2);
    assert!(space.witness(&Formula::Held(deepest)).unwrap().is_some());
}

#[test]
fn long_lists_work() {
    for (order, count) in
        [(Order::Set, big(2u8).pow(2000)), (Order::Sequence, (big(2000u32).pow(2001) - 1u8) / 1999u32)]
    {
        let mut tree = Tree::default();
        let slots = leaves(&mut tree, &[2000; 2000]);
        let root = tree.list((0..=2000).collect(), slots.clone(), order);
        let space = Space::new(tree, root, Vec::new());
        assert_eq!(space.count().as_ref(), Ok(&count));
        let rank: BigUint = count / 3u8;
        let mut cursor = space.cursor(&rank).unwrap().unwrap();
        cursor.advance().unwrap();
        assert_eq!(space.nth(&(rank + 1u8)).unwrap().as_ref(), Some(cursor.point()));
        let full = space.witness(&Formula::Held(slots[1999])).unwrap().unwrap();
        assert!(order == Order::Sequence || slots.iter().map(|&slot| full.pick(slot)).all_unique());
    }
}

#[test]
fn sets_of_wide_values_are_ranked() {
    let mut tree = Tree::default();
    let slots = leaves(&mut tree, &[1 << 40; 3]);
    let root = tree.list(vec![3], slots.clone(), Order::Set);
    let space = Space::new(tree, root, Vec::new());
    let starting_with_zero = big((1u64 << 40) - 1) * big((1u64 << 40) - 2) / 2u8;
    let point = space.nth(&(starting_with_zero + 5u8)).unwrap().unwrap();
    assert_eq!(slots.iter().map(|&slot| point.pick(slot)).collect_vec(), [1, 2, 8]);
}
