//! The tours to choose from: the shortest few for each goal, and those that a beam search finds richest.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::cheapest::CheapestPaths;
use super::goals::Goals;
use super::graph::StateGraph;
use super::homing::Tour;
use super::selection::{Candidate, cheapest_cover, price};
use crate::alphabet::Move;

/// How many of the shortest tours each goal brings.
const TOURS_PER_GOAL: usize = 4;
/// How many beginnings of each length the beam holds, how many steps it may try in a round, and how many rounds.
const BEAM_WIDTH: usize = 200;
const STEPS: usize = 400_000;
const ROUNDS: usize = 3;

/// A state, and the rules that fired on the way into it if pairs of them count.
type Node = (u32, u32);

/// Tours that reach all that `given` do not, with the least sum of squared costs that could be found.
pub(crate) fn covering(graph: &mut StateGraph<'_>, goals: &Goals, given: &[Tour]) -> Vec<Tour> {
    let met: FxHashSet<u32> = given.iter().flat_map(|tour| goals.along(graph, &tour.moves)).collect();
    let mut pool = Pool { seen: FxHashSet::default(), candidates: vec![], met };
    let shortest = shortest_for_each(graph, goals);
    let depth = shortest.iter().map(Vec::len).max().unwrap_or(0) + 2;
    pool.add(graph, goals, shortest);
    let mut chosen = pool.candidates.iter().map(|own| own.tour.clone()).collect_vec();
    for round in 0..ROUNDS {
        // A goal is worth what it costs in the best choice so far, shared with those beside it.
        let mut prices = vec![f64::INFINITY; goals.len()];
        for tour in &chosen {
            let reached = goals.along(graph, &tour.moves);
            let share = price(tour) as f64 / if round == 0 { 1.0 } else { reached.len() as f64 };
            reached.iter().for_each(|&goal| prices[goal as usize] = share.min(prices[goal as usize]));
        }
        (0..goals.len())
            .filter(|&goal| prices[goal].is_infinite() || pool.met.contains(&(goal as u32)))
            .collect_vec()
            .into_iter()
            .for_each(|goal| prices[goal] = 0.0);
        let found = beam(graph, goals, &prices, depth);
        pool.add(graph, goals, found);
        chosen = cheapest_cover(pool.candidates.clone(), goals.len());
    }
    chosen
}

struct Pool {
    seen: FxHashSet<Vec<Move>>,
    candidates: Vec<Candidate>,
    /// The goals that other tours reach already.
    met: FxHashSet<u32>,
}

impl Pool {
    fn add(&mut self, graph: &mut StateGraph<'_>, goals: &Goals, ways: Vec<Vec<Move>>) {
        for way in ways.into_iter().filter(|way| self.seen.insert(way.clone())) {
            let tour = graph.close(way);
            let reached =
                goals.along(graph, &tour.moves).into_iter().filter(|goal| !self.met.contains(goal)).collect_vec();
            self.candidates.extend((!reached.is_empty()).then_some(Candidate { goals: reached, tour }));
        }
    }
}

fn after(goals: &Goals, edge: &super::graph::Edge) -> Node {
    (edge.to, if goals.has_pairs() { edge.fired } else { 0 })
}

/// For each goal, the beginnings of its cheapest tours, each as far as the move that reaches it.
fn shortest_for_each(graph: &StateGraph<'_>, goals: &Goals) -> Vec<Vec<Move>> {
    let paths = CheapestPaths::from((0, 0), |&(state, _): &Node| {
        graph.edges(state).iter().map(|edge| (after(goals, edge), edge.cost))
    });
    let nodes = paths.reached().sorted();
    let mut best: Vec<Vec<(u64, Node, Move)>> = vec![vec![]; goals.len()];
    for (cost, node @ (state, before)) in nodes {
        for (rank, edge) in graph.edges(state).iter().enumerate() {
            let total = cost + edge.cost + graph.distance_home(edge.to);
            for goal in goals.of(before, state, rank, edge) {
                let own = &mut best[goal as usize];
                own.insert(own.partition_point(|(other, ..)| *other <= total), (total, node, edge.chosen));
                own.truncate(TOURS_PER_GOAL);
            }
        }
    }
    let way = |(_, mut node, last): (u64, Node, Move)| {
        let mut moves = vec![last];
        while let Some(parent) = paths.before(&node) {
            moves.extend(
                graph
                    .edges(parent.0)
                    .iter()
                    .filter(|edge| after(goals, edge) == node)
                    .min_by_key(|edge| edge.cost)
                    .map(|edge| edge.chosen),
            );
            node = parent;
        }
        moves.into_iter().rev().collect()
    };
    best.into_iter().flatten().map(way).collect()
}

/// Beginnings of each length that reach the most worth for the square of what their tours would cost.
fn beam(graph: &StateGraph<'_>, goals: &Goals, prices: &[f64], depth: usize) -> Vec<Vec<Move>> {
    struct Prefix {
        moves: Vec<Move>,
        cost: u64,
        worth: f64,
    }
    let mut level: Vec<((Node, Vec<u32>), _)> = vec![(((0, 0), vec![]), Prefix { moves: vec![], cost: 0, worth: 0.0 })];
    let (mut found, mut steps) = (vec![], 0);
    for _ in 0..depth {
        let mut next: IndexMap<(Node, Vec<u32>), Prefix, FxBuildHasher> = IndexMap::default();
        for (((state, before), reached), prefix) in &level {
            for (rank, edge) in graph.edges(*state).iter().enumerate() {
                let new = goals
                    .of(*before, *state, rank, edge)
                    .filter(|goal| prices[*goal as usize] > 0.0 && reached.binary_search(goal).is_err())
                    .collect_vec();
                if new.is_empty() && after(goals, edge) == (*state, *before) {
                    continue;
                }
                steps += 1 + reached.len() / 16;
                let (cost, worth) = (
                    prefix.cost + edge.cost,
                    prefix.worth + new.iter().map(|&goal| prices[goal as usize]).sum::<f64>(),
                );
                let key = (after(goals, edge), reached.iter().copied().chain(new).sorted().collect());
                if next.get(&key).is_none_or(|rival| rival.cost > cost) {
                    next.insert(key, Prefix { moves: [&prefix.moves[..], &[edge.chosen]].concat(), cost, worth });
                }
            }
        }
        // Worths are not negative, so their bits are in their order.
        let merit = |((state, _), _): &(Node, _), own: &Prefix| {
            (own.worth / ((own.cost + graph.distance_home(*state)) as f64).powi(2)).to_bits()
        };
        level = next.into_iter().sorted_by_cached_key(|(key, own)| Reverse(merit(key, own))).take(BEAM_WIDTH).collect();
        found.extend(level.iter().filter(|(_, own)| own.worth > 0.0).map(|(_, own)| own.moves.clone()));
        if steps > STEPS {
            break;
        }
    }
    found
}
