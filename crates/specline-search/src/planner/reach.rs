//! Measures how soon a test's cases make every rule fire, compared with triggers that are sent at random.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::sequences::graph::StateGraph;
use crate::sequences::homing::Tour;

const WALKS: u64 = 101;
/// A walk that has not made every rule fire after this many moves is given up.
const LONGEST_WALK: usize = 1_000_000;

/// How many triggers a test's cases need to make every rule fire, and how many random walks need. A wait counts as one
/// trigger.
#[derive(Clone, Debug)]
pub struct WalkComparison {
    /// How many rules the test's triggers can make fire.
    pub rules: usize,
    /// How many triggers its cases, run in order, need to make all those rules fire. `None` if they never do.
    pub triggers: Option<usize>,
    /// The median of the same count over 101 walks. A walk picks its moves uniformly, and may restart only in a state
    /// with no way home.
    pub random: usize,
}

impl WalkComparison {
    pub(super) fn new(graph: &mut StateGraph<'_>, tours: &[Tour]) -> Self {
        let run = tours.iter().flat_map(|tour| graph.walk(0, &tour.moves)).map(|edge| edge.fired).collect_vec();
        let graph = &*graph;
        let edges = (0..graph.explored_count()).flat_map(|from| graph.edges(from));
        let all: BTreeSet<usize> =
            edges.map(|edge| edge.fired).unique().flat_map(|fired| &graph.firings[fired as usize]).copied().collect();
        let until_all = |mut firings: &mut dyn Iterator<Item = u32>| {
            let mut left = all.clone();
            let last = (&mut firings).position(|fired| {
                for rule in graph.firings[fired as usize].iter() {
                    left.remove(rule);
                }
                left.is_empty()
            });
            last.map(|last| last + 1)
        };
        let walk = |seed: u64| {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut state = 0;
            let step = || {
                let edge = rng.choice(graph.edges(state))?;
                // From a state with no way home, the walk restarts one time in ten, or if it cannot move.
                let goes_on = graph.ways[&edge.to].is_some() || rng.usize(..10) > 0 && !graph.edges(edge.to).is_empty();
                state = if goes_on { edge.to } else { 0 };
                Some(edge.fired)
            };
            until_all(&mut std::iter::from_fn(step).take(LONGEST_WALK)).unwrap_or(LONGEST_WALK)
        };
        let random = (0..WALKS).map(walk).sorted().nth(WALKS as usize / 2).unwrap_or_default();
        Self { rules: all.len(), triggers: until_all(&mut run.into_iter()), random }
    }
}
