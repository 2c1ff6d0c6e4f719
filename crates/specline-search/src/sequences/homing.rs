//! The way home. A case can end early, by a failure or by Ctrl-C, so its TEARDOWN lines lead home from each of its
//! states.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::cheapest::CheapestPaths;
use super::graph::{Edge, StateGraph, TRIGGER_COST};
use crate::alphabet::Move;

/// What it costs to leave an element where nothing leads home: a reset takes minutes.
pub(crate) const RESET_COST: u64 = 600 * TRIGGER_COST;
/// How many times the way home may grow for the sake of an earlier state.
const MOST_EXTENSIONS: usize = 16;
/// How many moves in a row it is then tried without.
const MOST_REMOVED: usize = 3;

/// A case as moves.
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
    /// Finds the way home from every state that has been drawn.
    pub(super) fn find_ways_home(&mut self) {
        let explored_count = self.explored_count();
        let mut sources: Vec<Vec<(u32, u64)>> = vec![vec![]; explored_count as usize + 1];
        for state in 0..explored_count {
            self.edges(state)
                .iter()
                .filter(|edge| edge.to != state)
                .for_each(|edge| sources[edge.to as usize].push((state, edge.cost)));
            sources[explored_count as usize].extend(self.is_home(state).then_some((state, 0)));
        }
        let reached = CheapestPaths::from(explored_count, |&state| sources[state as usize].iter().copied());
        let cost = |state: u32| reached.cost(&state);
        let way = |state: u32| {
            let is_on_the_way = |edge: &&Edge| cost(edge.to).map(|rest| rest + edge.cost) == cost(state);
            (state, cost(state).map(|total| (total, self.edges(state).iter().find(is_on_the_way).copied())))
        };
        self.ways = (0..explored_count).map(way).collect::<FxHashMap<_, _>>();
    }

    /// What the way home from a drawn state costs.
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

    /// Draws from a state onward, until it meets one whose way is known.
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
            return self.ways.extend(visited.into_iter().chain([from]).map(|state| (state, None)));
        };
        let way = way.into_iter().flatten().rev().collect_vec();
        self.ways.entry(way[0]).or_insert(Some((0, None)));
        for (&after, &state) in way.iter().tuple_windows() {
            let edge = self.edges(state).iter().filter(|edge| edge.to == after).min_by_key(|edge| edge.cost).copied();
            self.ways.insert(state, edge.map(|edge| (self.distance_home(after) + edge.cost, Some(edge))));
        }
    }

    /// The cheapest moves that put all right but some slots.
    pub(crate) fn way_home_but_for(&mut self, from: u32, slots: &[usize]) -> Option<Vec<Move>> {
        let next = |&(state, _): &(u32, Option<Move>)| match self.is_home_but_for(state, slots) {
            true => vec![((u32::MAX, None), 0)],
            false if self.is_full() => vec![],
            false => self
                .explore_state(state)
                .iter()
                .filter(|edge| edge.to != state)
                .map(|edge| ((edge.to, Some(edge.chosen)), edge.cost))
                .collect(),
        };
        let way = CheapestPaths::to_goal((from, None), next, |&(state, _)| state == u32::MAX)?;
        Some(way.into_iter().filter_map(|(_, chosen)| chosen).collect())
    }

    /// Moves that lead home from the last of `states`, and from as many of the others as can be.
    pub(crate) fn way_home_from_all(&mut self, states: &[u32]) -> Option<Vec<Move>> {
        let states = states.iter().copied().rev().unique().collect_vec();
        let mut moves = self.way_home(*states.first()?)?;
        let (shortest, mut ends) = (moves.len(), states.iter().map(|&state| self.end_of(state, &moves)).collect_vec());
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
        // Ways that are strung together undo and redo each other's first moves.
        for length in 1..=MOST_REMOVED {
            let mut start = 0;
            while start + length <= moves.len() && moves.len() - length >= shortest {
                let shorter = [&moves[..start], &moves[start + length..]].concat();
                let ends = states.iter().map(|&state| self.end_of(state, &shorter)).collect_vec();
                let not_home = ends.iter().filter(|&&end| !self.is_home(end)).count();
                match not_home <= best.0 && self.is_home(ends[0]) && self.is_sure_from(states[0], &shorter) {
                    true => moves = shorter,
                    false => start += 1,
                }
            }
        }
        Some(moves)
    }

    /// A case that passes must not meet a line of which the rules say nothing.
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

    /// Moves from home, with the way back after them.
    pub(crate) fn close(&mut self, mut moves: Vec<Move>) -> Tour {
        let states = [0].into_iter().chain(self.walk(0, &moves).iter().map(|edge| edge.to)).collect_vec();
        let (outward, back) = (moves.len(), self.way_home_from_all(&states));
        let is_round = back.is_some();
        moves.extend(back.into_iter().flatten());
        let cost =
            self.walk(0, &moves).iter().map(|edge| edge.cost).sum::<u64>() + if is_round { 0 } else { RESET_COST };
        Tour { moves, outward, cost, is_round }
    }
}
