//! Counting, ranking, walking, sampling and finding, against the brute force.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use specline_space::{Formula, Point, Relation, Space, Term};

use crate::brute_force::{Case, Kind, Model};
use crate::random_trees::spaces;
use crate::shorthands::{big, flat, is, never, read};

fn walk(space: &Space, from: usize) -> Vec<Point> {
    let Some(mut cursor) = space.cursor(&big(from)).unwrap() else { return Vec::new() };
    let mut points = vec![cursor.point().clone()];
    while cursor.advance().is_some() {
        points.push(cursor.point().clone());
    }
    assert_eq!((cursor.advance(), cursor.point()), (None, points.last().unwrap()));
    points
}

fn is_plain(model: &Model) -> bool {
    model.conditions.is_empty() && model.root.preorder().iter().all(|node| node.guard.is_none())
}

#[test]
fn count_nth_and_cursor_give_exactly_the_cases() {
    spaces(0..500, |space, model, maker| {
        let (cases, points) = (model.cases(), walk(space, 0));
        assert_eq!(space.count(), Ok(big(cases.len())));
        let walked = points.iter().map(|point| model.read(space, point)).collect_vec();
        assert_eq!(walked.iter().sorted().collect_vec(), cases.iter().sorted().collect_vec());
        assert!(walked == cases || !is_plain(model));
        for rank in 0..=points.len() {
            assert_eq!(space.nth(&big(rank)).unwrap().as_ref(), points.get(rank));
        }
        let from = maker.rng.u32(..=points.len() as u32) as usize;
        assert_eq!(walk(space, from), points[from..]);
    });
}

#[test]
fn advance_names_a_held_node_no_later_than_the_first_change() {
    spaces(500..800, |space, model, _| {
        let nodes = model.root.preorder().iter().map(|node| node.id).collect_vec();
        let Some(mut cursor) = space.cursor(&big(0u8)).unwrap() else { return };
        let mut before = cursor.point().clone();
        while let Some(named) = cursor.advance() {
            let first = nodes.iter().position(|&node| before.pick(node) != cursor.point().pick(node)).unwrap();
            assert!(nodes[..=first].contains(&named) && space.holds(cursor.point(), named));
            assert!(named == nodes[first] || !is_plain(model));
            before = cursor.point().clone();
        }
    });
}

#[test]
fn subtrees_are_counted_with_guards_and_without_conditions() {
    spaces(800..1000, |space, model, _| {
        for node in model.root.preorder() {
            assert_eq!(space.count_under(node.id), big(model.values(node).len()));
        }
    });
}

#[test]
fn a_witness_is_found_exactly_when_there_is_one() {
    spaces(1000..1400, |space, model, maker| {
        let cases = model.cases();
        for _ in 0..6 {
            let (extra, judge) = maker.extra(model);
            match space.witness(&extra).unwrap().map(|point| model.read(space, &point)) {
                Some(case) => assert!(cases.contains(&case) && judge.is_true(&extra, &case)),
                None => assert!(!cases.iter().any(|case| judge.is_true(&extra, case))),
            }
        }
    });
}

#[test]
fn a_comparison_that_cannot_be_met_leaves_the_other_ways_open() {
    let (space, n) = flat(&[9, 2], |n| vec![never(&[(n[0], 4)])]);
    let odd = |node, size| {
        Term::Sub(Term::Add(read(node, size).into(), read(node, size).into()).into(), Term::Const(1.into()).into())
    };
    let twice = Term::Add(read(n[1], 2).into(), read(n[1], 2).into());
    let extra =
        Formula::or([Formula::Compare(odd(n[0], 9), Relation::Eq, twice), Formula::and([is(n[0], 8), is(n[1], 1)])]);
    assert_eq!(space.witness(&extra).unwrap().map(|point| (point.pick(n[0]), point.pick(n[1]))), Some((8, 1)));
}

#[test]
fn idle_conditions_and_minimal_culprits_are_named() {
    let mut empty = 0;
    spaces(1400..1900, |space, model, _| {
        let values = model.values(&model.root);
        let passes = |index: usize, case: &Case| model.is_true(&model.conditions[index], case);
        for index in 0..model.conditions.len() {
            assert_eq!(space.can_be_false(index), Ok(!values.iter().all(|case| passes(index, case))));
        }
        let allow = |some: &[usize]| values.iter().any(|case| some.iter().all(|&index| passes(index, case)));
        if !allow(&(0..model.conditions.len()).collect_vec()) {
            let blamed = space.blame().unwrap();
            assert!(!allow(&blamed));
            assert!(blamed.is_empty() || blamed.iter().copied().combinations(blamed.len() - 1).all(|c| allow(&c)));
            empty += 1;
        }
    });
    assert!(empty > 10);
}

#[test]
fn admit_normalises_cases_and_turns_away_the_rest() {
    spaces(1900..2100, |space, model, maker| {
        let (points, nodes) = (walk(space, 0), model.root.preorder());
        let has_sets = nodes.iter().any(|node| matches!(node.kind, Kind::List(_, specline_space::Order::Set)));
        for point in &points {
            assert_eq!(space.admit(point.clone()).as_ref(), Some(point));
        }
        let cases = model.cases();
        for _ in 0..20 {
            let mut point = space.blank();
            for node in nodes.iter() {
                point.set(node.id, big(maker.rng.u64(..node.size())));
            }
            let held = nodes.iter().filter(|node| space.holds(&point, node.id));
            let case: Case = held.map(|node| (node.id, point.pick(node.id))).collect();
            match space.admit(point) {
                Some(admitted) => {
                    assert!(points.contains(&admitted) && (has_sets || model.read(space, &admitted) == case))
                }
                None => assert!(!cases.contains(&case)),
            }
        }
    });
}

#[test]
fn samples_are_different_cases() {
    spaces(2100..2250, |space, _, maker| {
        let all: BTreeSet<_> = walk(space, 0).into_iter().collect();
        let n = usize::from(maker.rng.u8(0..30));
        let sample = space.sample(n, 7).unwrap();
        assert_eq!(sample.len(), n.min(all.len()));
        assert!(sample.iter().all_unique() && sample.iter().all(|point| all.contains(point)));
        assert_eq!(space.sample(n, 7).unwrap(), sample);
    });
}

#[test]
fn samples_are_uniform_under_conditions() {
    let (space, _) = flat(&[2, 4], |n| (1..4).map(|pick| never(&[(n[0], 0), (n[1], pick)])).collect());
    let mut tally = BTreeMap::new();
    for point in (0..2500).flat_map(|seed| space.sample(2, seed).unwrap()) {
        *tally.entry(point).or_insert(0) += 1;
    }
    assert_eq!(tally.len(), 5);
    assert!(tally.values().all(|times| (900..1100).contains(times)), "{tally:?}");
}
