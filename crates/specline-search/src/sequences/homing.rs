//! Finds ways home. A failure or Ctrl-C can end a case early, so its TEARDOWN lines should lead home from every state
//! that it passes through.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::cheapest::CheapestPaths;
use super::graph::{Edge, StateGraph, TRIGGER_COST};
use crate::alphabet::Move;

/// The cost of leaving an element in a state with no way home. It needs a reset, which takes minutes.
pub(crate) const RESET_COST: u64 = 600 * TRIGGER_COST;
/// How many times a way home may be extended so that it also works from an earlier state.
const MOST_EXTENSIONS: usize = 16;
/// The longest run of moves that is then tried for removal.
const MOST_REMOVED: usize = 3;

/// A case as a list of moves.
#[derive(Clone, Debug)]
pub(crate) struct Tour {
    pub moves: Vec<Move>,
    /// How many of them come before the way home.
    pub outward: usize,
    pub cost: u64,
    /// Whether it ends at home.
    pub is_round: bool,
}

impl StateGraph<'_> {
    /// Finds the way home from every explored state.
    pub(super) fn find_ways_home(&mut self) {
        let explored_count = self.explored_count();
        // The search runs backwards from an extra node, which has a free edge from every state that counts as home.
        let mut sources: Vec<Vec<(u32, u64)>> = vec![vec![]; explored_count as usize + 1];
        for state in 0..explored_count {
            for edge in self.edges(state).iter().filter(|edge| edge.to != state) {
                sources[edge.to as usize].push((state, edge.cost));
            }
            if self.is_home(state) {
                sources[explored_count as usize].push((state, 0));
            }
        }
        let reached = CheapestPaths::from(explored_count, |&state| sources[state as usize].iter().copied());
        let cost = |state: u32| reached.cost(&state);
        let way = |state: u32| {
            let is_on_the_way = |edge: &&Edge| cost(edge.to).map(|rest| rest + edge.cost) == cost(state);
            (state, cost(state).map(|total| (total, self.edges(state).iter().find(is_on_the_way).copied())))
        };
        self.ways = (0..explored_count).map(way).collect::<FxHashMap<_, _>>();
    }

    /// The cost of the way home from an explored state, or of a reset if there is none.
    pub(crate) fn distance_home(&self, state: u32) -> u64 {
        self.ways.get(&state).copied().flatten().map_or(RESET_COST, |(cost, _)| cost)
    }

    /// The cheapest moves that lead home, if any do.
    pub(crate) fn way_home(&mut self, from: u32) -> Option<Vec<Move>> {
        if !self.ways.contains_key(&from) {
            self.search_way_home(from);
        }
        let first = |state: u32| self.ways[&state].and_then(|(_, edge)| edge);
        self.ways[&from]
            .map(|_| std::iter::successors(first(from), |edge| first(edge.to)).map(|edge| edge.chosen).collect())
    }

    /// Explores from a state until it reaches home or a state whose way home is known, and records the result in
    /// `ways`.
    fn search_way_home(&mut self, from: u32) {
        let mut visited = vec![];
        let next = |state: &Option<u32>| match state.map(|state| (state, self.ways.get(&state))) {
            Some((_, Some(known))) => known.iter().map(|&(cost, _)| (None, cost)).collect_vec(),
            Some((state, None)) if self.is_home(state) => vec![(None, 0)],
            Some((state, None)) if !self.is_full() => {
                visited.push(state);
                self.explore_state(state).iter().map(|edge| (Some(edge.to), edge.cost)).collect()
            }
            _ => vec![],
        };
        let Some(way) = CheapestPaths::to_goal(Some(from), next, Option::is_none) else {
            self.ways.extend(visited.into_iter().chain([from]).map(|state| (state, None)));
            return;
        };
        let way = way.into_iter().flatten().rev().collect_vec();
        self.ways.entry(way[0]).or_insert(Some((0, None)));
        for (&after, &state) in way.iter().tuple_windows() {
            let edge = self.edges(state).iter().filter(|edge| edge.to == after).min_by_key(|edge| edge.cost).copied();
            self.ways.insert(state, edge.map(|edge| (self.distance_home(after) + edge.cost, Some(edge))));
        }
    }

    /// The cheapest moves that bring every slot home except `slots`.
    pub(crate) fn way_home_but_for(&mut self, from: u32, slots: &[usize]) -> Option<Vec<Move>> {
        const GOAL: u32 = u32::MAX;
        let next = |&(state, _): &(u32, Option<Move>)| {
            if self.is_home_but_for(state, slots) {
                return vec![((GOAL, None), 0)];
            }
            if self.is_full() {
                return vec![];
            }
            let edges = self.explore_state(state).iter().filter(|edge| edge.to != state);
            edges.map(|edge| ((edge.to, Some(edge.chosen)), edge.cost)).collect()
        };
        let way = CheapestPaths::to_goal((from, None), next, |&(state, _)| state == GOAL)?;
        Some(way.into_iter().filter_map(|(_, chosen)| chosen).collect())
    }

    /// Moves that lead home from the last of `states`, and from as many of the others as possible.
    pub(crate) fn way_home_from_all(&mut self, states: &[u32]) -> Option<Vec<Move>> {
        let states = states.iter().copied().rev().unique().collect_vec();
        let mut moves = self.way_home(*states.first()?)?;
        let shortest = moves.len();
        let mut ends = states.iter().map(|&state| self.end_of(state, &moves)).collect_vec();
        // The fewest states that are not brought home so far, and the number of moves that achieves that.
        let mut best = (usize::MAX, 0);
        for _ in 0..MOST_EXTENSIONS {
            let not_home = ends.iter().copied().filter(|&end| !self.is_home(end)).collect_vec();
            if self.is_home(ends[0]) && self.is_sure_from(states[0], &moves) {
                best = best.min((not_home.len(), moves.len()));
            }
            let Some(more) = not_home.into_iter().find_map(|end| self.way_home(end)) else { break };
            ends = ends.into_iter().map(|end| self.end_of(end, &more)).collect();
            moves.extend(more);
        }
        moves.truncate(best.1);
        // Where two ways are joined, the second often undoes and repeats moves of the first. Those can be removed.
        for length in 1..=MOST_REMOVED {
            let mut start = 0;
            while start + length <= moves.len() && moves.len() - length >= shortest {
                let shorter = [&moves[..start], &moves[start + length..]].concat();
                let ends = states.iter().map(|&state| self.end_of(state, &shorter)).collect_vec();
                let not_home = ends.iter().filter(|&&end| !self.is_home(end)).count();
                if not_home <= best.0 && self.is_home(ends[0]) && self.is_sure_from(states[0], &shorter) {
                    moves = shorter
                } else {
                    start += 1
                }
            }
        }
        Some(moves)
    }

    /// Whether all the moves are sure. A case that passes must not send a line whose outcome the rules do not give.
    fn is_sure_from(&mut self, mut state: u32, moves: &[Move]) -> bool {
        moves.iter().all(|&chosen| {
            let is_sure = self.is_sure(state, chosen);
            state = self.follow(state, chosen).to;
            is_sure
        })
    }

    fn end_of(&mut self, state: u32, moves: &[Move]) -> u32 {
        moves.iter().fold(state, |state, &chosen| self.follow(state, chosen).to)
    }

    /// Makes a tour from `moves`, which start at home, by adding the way back.
    pub(crate) fn close(&mut self, mut moves: Vec<Move>) -> Tour {
        let states = [0].into_iter().chain(self.walk(0, &moves).iter().map(|edge| edge.to)).collect_vec();
        let outward = moves.len();
        let back = self.way_home_from_all(&states);
        let is_round = back.is_some();
        moves.extend(back.into_iter().flatten());
        let cost =
            self.walk(0, &moves).iter().map(|edge| edge.cost).sum::<u64>() + if is_round { 0 } else { RESET_COST };
        Tour { moves, outward, cost, is_round }
    }
}
