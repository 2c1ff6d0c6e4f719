//! Generates the tours to choose from: the shortest few for each goal, and those that a beam search finds to reach many
//! goals cheaply.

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

/// How many of the shortest tours to each goal become candidates.
const TOURS_PER_GOAL: usize = 4;
/// How many prefixes of each length the beam keeps.
const BEAM_WIDTH: usize = 200;
/// The limit on the work of one beam search.
const STEPS: usize = 400_000;
/// How many beam searches are run. Each uses the goal prices of the choice before it.
const ROUNDS: usize = 3;

/// A state, and the rules that fired on the edge into it. The second is 0 unless the goals include rule pairs.
type Node = (u32, u32);

/// Tours that reach every goal which `given` does not, with the least sum of squared costs that could be found.
pub(crate) fn covering(graph: &mut StateGraph<'_>, goals: &Goals, given: &[Tour]) -> Vec<Tour> {
    let met: FxHashSet<u32> = given.iter().flat_map(|tour| goals.along(graph, &tour.moves)).collect();
    let mut pool = Pool { seen: FxHashSet::default(), candidates: vec![], met };
    let shortest = shortest_for_each(graph, goals);
    let depth = shortest.iter().map(Vec::len).max().unwrap_or(0) + 2;
    pool.add(graph, goals, shortest);
    let mut chosen = pool.candidates.iter().map(|candidate| candidate.tour.clone()).collect_vec();
    for round in 0..ROUNDS {
        // A goal's price is its share of the cheapest chosen tour that reaches it.
        let mut prices = vec![f64::INFINITY; goals.len()];
        for tour in &chosen {
            let reached = goals.along(graph, &tour.moves);
            let share = price(tour) as f64 / if round == 0 { 1.0 } else { reached.len() as f64 };
            for &goal in reached.iter() {
                prices[goal as usize] = share.min(prices[goal as usize]);
            }
        }
        for (goal, price) in prices.iter_mut().enumerate() {
            if price.is_infinite() || pool.met.contains(&(goal as u32)) {
                *price = 0.0;
            }
        }
        let found = beam(graph, goals, &prices, depth);
        pool.add(graph, goals, found);
        chosen = cheapest_cover(pool.candidates.clone(), goals.len());
    }
    chosen
}

/// The candidates so far.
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
            if !reached.is_empty() {
                self.candidates.push(Candidate { goals: reached, tour });
            }
        }
    }
}

fn after(goals: &Goals, edge: &super::graph::Edge) -> Node {
    (edge.to, if goals.has_pairs() { edge.fired } else { 0 })
}

/// For each goal, its cheapest tours, each up to the move that reaches the goal.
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
                let cheapest = &mut best[goal as usize];
                cheapest.insert(cheapest.partition_point(|(other, ..)| *other <= total), (total, node, edge.chosen));
                cheapest.truncate(TOURS_PER_GOAL);
            }
        }
    }
    let way = |(_, mut node, last): (u64, Node, Move)| {
        let mut moves = vec![last];
        while let Some(parent) = paths.before(&node) {
            let edges = graph.edges(parent.0).iter().filter(|edge| after(goals, edge) == node);
            if let Some(edge) = edges.min_by_key(|edge| edge.cost) {
                moves.push(edge.chosen);
            }
            node = parent;
        }
        moves.into_iter().rev().collect()
    };
    best.into_iter().flatten().map(way).collect()
}

/// A beam search for prefixes of tours, up to `depth` moves long. It keeps those whose goals have the highest total
/// price for the squared cost of their tour.
fn beam(graph: &StateGraph<'_>, goals: &Goals, prices: &[f64], depth: usize) -> Vec<Vec<Move>> {
    struct Prefix {
        moves: Vec<Move>,
        cost: u64,
        worth: f64,
    }
    let mut level: Vec<((Node, Vec<u32>), _)> = vec![(((0, 0), vec![]), Prefix { moves: vec![], cost: 0, worth: 0.0 })];
    let mut found = vec![];
    let mut steps = 0;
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
                let cost = prefix.cost + edge.cost;
                let worth = prefix.worth + new.iter().map(|&goal| prices[goal as usize]).sum::<f64>();
                let key = (after(goals, edge), reached.iter().copied().chain(new).sorted().collect());
                if next.get(&key).is_none_or(|rival| rival.cost > cost) {
                    next.insert(key, Prefix { moves: [&prefix.moves[..], &[edge.chosen]].concat(), cost, worth });
                }
            }
        }
        // A merit is never negative, so its bits sort in the same order as its value.
        let merit = |((state, _), _): &(Node, _), prefix: &Prefix| {
            (prefix.worth / ((prefix.cost + graph.distance_home(*state)) as f64).powi(2)).to_bits()
        };
        level = next
            .into_iter()
            .sorted_by_cached_key(|(key, prefix)| Reverse(merit(key, prefix)))
            .take(BEAM_WIDTH)
            .collect();
        found.extend(level.iter().filter(|(_, prefix)| prefix.worth > 0.0).map(|(_, prefix)| prefix.moves.clone()));
        if steps > STEPS {
            break;
        }
    }
    found
}
