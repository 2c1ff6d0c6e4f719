//! The graph of an element's states as a tester knows them, with the cost of each move. States are explored on demand.
//!
//! A move is **sure** in a state if the rules say which of them fire, those have no flaw, and at least one fires if it
//! is an action. Only sure moves are planned.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use specline_case::Operation;
use specline_rules::code::Code;
use specline_rules::react::{PredictedAnswer, Reaction, UnspecifiedPolicy};
use specline_rules::rules::Rules;
use specline_rules::time::SECOND;
use specline_source::Outcome;

use crate::alphabet::{Alphabet, Move};
use crate::rehearsal::SlotUsage;
use crate::states::States;

/// The limits on the states and the edges of a search for sequences.
pub(crate) const MOST_STATES: usize = 200_000;
const MOST_EDGES: usize = 10_000_000;

/// The cost of a trigger. A second of waiting costs the same, because a trigger and its read-backs take about that
/// long.
pub(crate) const TRIGGER_COST: u64 = 100;
/// On real equipment, a timer with less time left than this may fire before a trigger arrives.
const NEAR_TIMEOUT: Code = 10 * SECOND;
/// So a trigger that is sent then costs as much as this many more triggers.
const NEAR_TIMEOUT_PENALTY: u64 = 5;

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub chosen: Move,
    pub to: u32,
    pub cost: u64,
    /// The index in [`StateGraph::firings`] of the rules that fire.
    pub fired: u32,
}

pub(crate) struct StateGraph<'r> {
    pub rules: &'r Rules,
    slot_usage: &'r SlotUsage,
    pub alphabet: Alphabet,
    /// State 0 is home.
    pub states: States,
    /// Each distinct list of rules that fire on one edge. The first is empty.
    pub firings: IndexSet<Vec<usize>, FxBuildHasher>,
    home: Vec<Code>,
    /// Whether state 0 is the only state that counts as home.
    has_one_home: bool,
    /// The sure moves of each state that has been explored, sorted by move.
    edges: Vec<Option<Box<[Edge]>>>,
    edge_count: usize,
    explored: u32,
    /// The edges that [`Self::follow`] has computed besides those.
    others: FxHashMap<(u32, Move), Edge>,
    /// For some states, the cost and the first edge of the way home. The value is `None` if there is no way home.
    pub ways: FxHashMap<u32, Option<(u64, Option<Edge>)>>,
}

impl<'r> StateGraph<'r> {
    pub(crate) fn new(rules: &'r Rules, slot_usage: &'r SlotUsage, mut alphabet: Alphabet, home: &[Code]) -> Self {
        // An object without a name can be deleted only by the case that created it.
        alphabet.stimuli.retain(|stimulus| {
            let presence = rules.names.objects[rules.names.triggers[stimulus.trigger].object].presence;
            !matches!(stimulus.step.form.operation, Operation::Delete(_))
                || stimulus.step.at.is_some()
                || presence.is_some_and(|slot| home[slot] == 0)
        });
        let mut states = States::new(rules, &|_| true);
        states.insert(home);
        Self {
            rules,
            slot_usage,
            alphabet,
            states,
            firings: IndexSet::from_iter([vec![]]),
            home: home.to_vec(),
            has_one_home: slot_usage.is_exact(rules, home),
            edges: vec![],
            edge_count: 0,
            explored: 0,
            others: FxHashMap::default(),
            ways: FxHashMap::default(),
        }
    }

    pub(crate) fn is_home(&self, state: u32) -> bool {
        state == 0 || !self.has_one_home && self.slot_usage.is_home(self.rules, &self.states.get(state), &self.home)
    }

    /// Whether a state counts as home if `slots` are ignored.
    pub(crate) fn is_home_but_for(&self, state: u32, slots: &[usize]) -> bool {
        let mut state = self.states.get(state);
        for &slot in slots.iter() {
            state[slot] = self.home[slot];
        }
        self.slot_usage.is_home(self.rules, &state, &self.home)
    }

    pub(crate) fn is_full(&self) -> bool {
        self.states.len() > MOST_STATES || self.edge_count > MOST_EDGES
    }

    /// Explores every state that can be reached from home.
    pub(crate) fn explore(&mut self) -> Outcome<()> {
        let mut next = 0;
        while next < self.states.len() {
            self.explore_state(next as u32);
            next += 1;
            if self.is_full() {
                let limit = format!("{MOST_STATES} states or {MOST_EDGES} transitions in a search for sequences");
                return Err(self
                    .states
                    .refusal(self.rules, &limit)
                    .hint("a test's own lines can offer fewer triggers and values"));
            }
        }
        self.explored = next as u32;
        self.find_ways_home();
        Ok(())
    }

    /// How many states [`StateGraph::explore`] has reached. They are numbered from 0.
    pub(crate) fn explored_count(&self) -> u32 {
        self.explored
    }

    /// The sure moves of a state. There are none until it has been explored.
    pub(crate) fn edges(&self, state: u32) -> &[Edge] {
        self.edges.get(state as usize).and_then(Option::as_deref).unwrap_or_default()
    }

    /// Computes the sure moves of a state, unless that has been done.
    pub(crate) fn explore_state(&mut self, state: u32) -> &[Edge] {
        if self.edges.get(state as usize).is_none_or(Option::is_none) {
            let mut reaction = Reaction::new(self.rules, UnspecifiedPolicy::Forget, self.states.get(state));
            let mut edges = vec![];
            for rank in 0..self.alphabet.len() {
                let chosen = self.alphabet.nth(rank, self.rules, &reaction.state);
                edges.extend(chosen.and_then(|chosen| self.try_move(state, chosen, &mut reaction, false)));
            }
            edges.sort_by_key(|edge| edge.chosen);
            self.edge_count += edges.len();
            self.edges.resize(self.edges.len().max(state as usize + 1), None);
            self.edges[state as usize] = Some(edges.into());
        }
        self.edges(state)
    }

    /// The index of a move in [`Self::edges`], if the move is sure.
    pub(crate) fn rank(&self, state: u32, chosen: Move) -> Option<usize> {
        self.edges(state).binary_search_by_key(&chosen, |edge| edge.chosen).ok()
    }

    /// The edge for any move, whether or not it is sure.
    pub(crate) fn follow(&mut self, state: u32, chosen: Move) -> Edge {
        let known =
            self.rank(state, chosen).map(|rank| &self.edges(state)[rank]).or_else(|| self.others.get(&(state, chosen)));
        known.copied().unwrap_or_else(|| {
            let mut reaction = Reaction::new(self.rules, UnspecifiedPolicy::Forget, self.states.get(state));
            let edge = self.try_move(state, chosen, &mut reaction, true).expect("any move was asked for");
            *self.others.entry((state, chosen)).or_insert(edge)
        })
    }

    /// Makes a move and undoes it. Returns its edge if the move is sure, or if `takes_any`.
    fn try_move(&mut self, from: u32, chosen: Move, reaction: &mut Reaction<'_>, takes_any: bool) -> Option<Edge> {
        let cost = match chosen {
            Move::Wait(time) => TRIGGER_COST + time.unsigned_abs().saturating_mul(TRIGGER_COST) / SECOND.unsigned_abs(),
            Move::Send(rank) => {
                let is_hurried = self.rules.next_due(&reaction.state).is_some_and(|(_, left)| left < NEAR_TIMEOUT);
                let triggers = if is_hurried { 1 + NEAR_TIMEOUT_PENALTY } else { 1 };
                triggers * TRIGGER_COST + u64::from(self.alphabet.stimuli[rank].unpreferred_count)
            }
        };
        self.alphabet.make(chosen, reaction);
        let is_sure = reaction.doubtful.is_empty()
            && reaction.flaws.is_empty()
            && !matches!(reaction.answer, PredictedAnswer::Silent);
        let edge = (is_sure || takes_any).then(|| {
            let fired = self
                .firings
                .get_index_of(&reaction.fired)
                .unwrap_or_else(|| self.firings.insert_full(reaction.fired.clone()).0);
            Edge { chosen, to: self.states.insert_after(from, reaction).0, cost, fired: fired as u32 }
        });
        reaction.undo();
        edge
    }

    /// Whether a move is sure in a state. A wait always is.
    pub(crate) fn is_sure(&mut self, state: u32, chosen: Move) -> bool {
        self.explore_state(state);
        matches!(chosen, Move::Wait(_)) || self.rank(state, chosen).is_some()
    }

    /// The edges that `moves` take from a state.
    pub(crate) fn walk(&mut self, mut state: u32, moves: &[Move]) -> Vec<Edge> {
        let step = |&chosen: &Move| {
            let edge = self.follow(state, chosen);
            state = edge.to;
            edge
        };
        moves.iter().map(step).collect()
    }
}
