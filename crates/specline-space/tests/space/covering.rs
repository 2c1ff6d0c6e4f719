//! Covers and coverage on random trees, against the brute force.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use specline_space::{Cover, Effort, NodeId, SpaceError, SparsePoint};

use crate::brute_force::{Case, Kind, Model, Node};
use crate::random_trees::spaces;
use crate::shorthands::big;

type Combination = Vec<(NodeId, u64)>;

/// For each leaf, choice and list, the node that names its factor.
fn factor_names(node: &Node, first: &Node, names: &mut BTreeMap<NodeId, NodeId>) {
    if !matches!(node.kind, Kind::Product) {
        names.insert(node.id, first.id);
    }
    for (index, child) in node.children.iter().enumerate() {
        factor_names(child, &first.children[if matches!(node.kind, Kind::List(..)) { 0 } else { index }], names);
    }
}

/// The combinations of exactly `strength` values that the cases hold, of the factors that have a node under `tops`.
fn held(model: &Model, cases: &[Case], strength: usize, tops: &[&Node]) -> BTreeSet<Combination> {
    let mut names = BTreeMap::new();
    factor_names(&model.root, &model.root, &mut names);
    let chosen: BTreeSet<_> =
        tops.iter().flat_map(|top| top.preorder()).filter_map(|node| names.get(&node.id)).collect();
    let values = |case: &Case| {
        let named = case.iter().filter_map(|(node, &pick)| Some((*names.get(node)?, pick)));
        named.filter(|(name, _)| chosen.contains(name)).collect::<BTreeSet<_>>()
    };
    cases.iter().flat_map(|case| values(case).into_iter().combinations(strength)).collect()
}

fn assert_covers(model: &Model, suite: &[Case], cases: &[Case], strength: usize, tops: &[&Node]) {
    assert!(suite.iter().all_unique() && suite.iter().all(|case| cases.contains(case)));
    assert_eq!(suite.is_empty(), cases.is_empty());
    for size in 1..=strength {
        assert_eq!(held(model, suite, size, tops), held(model, cases, size, tops));
    }
}

#[test]
fn a_cover_conforms_and_holds_every_possible_combination() {
    spaces(3000..3250, |space, model, maker| {
        let strength = [1, 2, 2, 2, 3, 3, 4, 6][usize::from(maker.rng.u8(..8))];
        let request = Cover { effort: Effort::Steps(30_000), ..Cover::new(strength) };
        let points = space.cover(&request, &mut |_| {}).unwrap();
        let suite = points.iter().map(|case| model.read(space, &space.unpack(case))).collect_vec();
        assert_covers(model, &suite, &model.cases(), strength, &[&model.root]);
        assert!(suite.is_empty() || space.cover_floor(strength).unwrap() <= big(suite.len()));
    });
}

#[test]
fn groups_inclusions_and_kept_cases_are_honoured() {
    spaces(3400..3700, |space, model, maker| {
        let (cases, nodes) = (model.cases(), model.root.preorder());
        let group = nodes.iter().copied().filter(|_| maker.rng.u8(..4) == 0).collect_vec();
        let (include, judge) = maker.extra(model);
        let keep = space.sample(usize::from(maker.rng.u8(..3)), 1).unwrap();
        let keep = keep.into_iter().map(SparsePoint::from).collect_vec();
        let request = Cover {
            strength: 1,
            groups: vec![(group.iter().map(|node| node.id).collect(), 3)],
            include: vec![include.clone()],
            keep: [keep.clone(), keep.clone()].concat(),
            effort: Effort::Steps(30_000),
        };
        let outcome = space.cover(&request, &mut |_| {});
        if !cases.iter().any(|case| judge.is_true(&include, case)) {
            return assert_eq!(outcome, Err(SpaceError::Unmeetable { include: 0 }));
        }
        let points = outcome.unwrap();
        assert!(points.starts_with(&keep));
        let suite = points.iter().map(|case| model.read(space, &space.unpack(case))).collect_vec();
        assert!(suite.iter().any(|case| judge.is_true(&include, case)));
        assert_covers(model, &suite, &cases, 1, &[&model.root]);
        assert_covers(model, &suite, &cases, 3, &group);
    });
}

#[test]
fn one_pass_holds_every_possible_value_and_the_fixed_cases() {
    spaces(4000..4600, |space, model, maker| {
        let cases = model.cases();
        let (include, judge) = maker.extra(model);
        let is_included = |case: &Case| judge.is_true(&include, case);
        let keep = space.sample(usize::from(maker.rng.u8(..3)), 1).unwrap();
        let request = Cover {
            include: Vec::from_iter(cases.iter().any(is_included).then(|| include.clone())),
            keep: keep.into_iter().map(SparsePoint::from).collect(),
            ..Cover::new(1)
        };
        let points = space.cover_in_one_pass(&request).unwrap();
        assert!(points.starts_with(&request.keep));
        let suite = points.iter().map(|case| model.read(space, &space.unpack(case))).collect_vec();
        assert_eq!(suite.iter().any(is_included), !request.include.is_empty());
        assert_covers(model, &suite, &cases, 1, &[&model.root]);
    });
}

#[test]
fn coverage_tells_held_from_missing_from_impossible() {
    spaces(3700..4000, |space, model, maker| {
        let strength = usize::from(maker.rng.u8(1..4));
        let points = space.sample(usize::from(maker.rng.u8(..6)), 2).unwrap();
        let script = points.iter().map(|point| model.read(space, point)).collect_vec();
        let (values, all) = (model.values(&model.root), |cases: &[Case]| held(model, cases, strength, &[&model.root]));
        let (had, possible, shaped) = (all(&script), all(&model.cases()), all(&values));

        let coverage = space.coverage(&mut points.into_iter(), strength, 3).unwrap();
        let counts = [coverage.held, coverage.missing, coverage.impossible].map(|count| count as usize);
        assert_eq!(counts, [had.len(), possible.len() - had.len(), shaped.len() - possible.len()]);
        assert_eq!(coverage.missing_examples.len(), counts[1].min(3));
        assert_eq!(coverage.impossible_examples.len(), counts[2].min(3));
        for example in coverage.missing_examples.into_iter().map(|example| example.into_iter().sorted().collect_vec()) {
            assert!(possible.contains(&example) && !had.contains(&example));
        }
        for (example, blamed) in coverage.impossible_examples {
            let example = example.into_iter().sorted().collect_vec();
            let allow = |conditions: &[usize]| {
                let passes =
                    |case: &&Case| conditions.iter().all(|&index| model.is_true(&model.conditions[index], case));
                all(&values.iter().filter(passes).cloned().collect_vec()).contains(&example)
            };
            assert!(!allow(&blamed));
            assert!(blamed.iter().copied().combinations(blamed.len() - 1).all(|fewer| allow(&fewer)));
        }
    });
}
