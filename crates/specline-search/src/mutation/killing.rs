//! Decides whether moves kill a mutant: whether a case would see the mutant do something that the rules do not expect.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use specline_asn1::Value;
use specline_case::Operation;
use specline_rules::code::{Code, is_value};
use specline_rules::logic::Truth;
use specline_rules::react::{Emitted, PartValues, PredictedAnswer, Reaction, UnspecifiedPolicy};
use specline_rules::rules::{Denial, Rules, SlotKind};
use specline_rules::time;

use super::Mutant;
use crate::alphabet::Move;
use crate::sequences::graph::{MOST_STATES, StateGraph};

/// The moves of a case, each with the state in which it is made.
pub(crate) type Track = Vec<(Vec<Code>, Move)>;

/// The search passed its limit on states.
pub(crate) struct TooMany;

/// Two elements that get the same moves. One follows the rules, and the other follows a mutant.
struct Pair<'p> {
    expected: Reaction<'p>,
    mutated: Reaction<'p>,
}

impl<'p> StateGraph<'p> {
    fn pair<'m>(&self, mutant: &'m Rules, state: &[Code]) -> Pair<'m>
    where
        'p: 'm,
    {
        let mut mutated = Reaction::new(mutant, UnspecifiedPolicy::Keep, state.to_vec());
        mutated.settle();
        mutated.commit();
        Pair { expected: Reaction::new(self.rules, UnspecifiedPolicy::Forget, state.to_vec()), mutated }
    }

    /// Each move from home, with the state in which it is made.
    pub(crate) fn track(&mut self, moves: &[Move]) -> Track {
        let states = [0].into_iter().chain(self.walk(0, moves).into_iter().map(|edge| edge.to));
        states.map(|state| self.states.get(state)).zip(moves.iter().copied()).collect()
    }

    /// Whether a move could make the mutant differ from the rules, when both are in `state`.
    fn may_differ(&self, mutant: &Mutant, state: &[Code], chosen: Move) -> bool {
        let (Some(trigger), Move::Send(rank)) = (mutant.trigger, chosen) else { return mutant.trigger.is_none() };
        let stimulus = &self.alphabet.stimuli[rank];
        let may_fire = |rules: &Rules| {
            rules
                .rules
                .get(mutant.index)
                .is_some_and(|rule| rules.evaluator(state, &stimulus.sent).truth(&rule.guard) != Truth::False)
        };
        stimulus.trigger == trigger && (may_fire(self.rules) || may_fire(&mutant.rules))
    }

    /// Whether a case fails on a mutant.
    pub(crate) fn kills(&self, mutant: &Mutant, track: &Track) -> bool {
        let is_alike = |(state, chosen): &(Vec<Code>, Move)| !self.may_differ(mutant, state, *chosen);
        let Some(first) = track.iter().position(|step| !is_alike(step)) else { return false };
        let mut pair = self.pair(&mutant.rules, &track[first].0);
        track[first..].iter().any(|&(_, chosen)| {
            pair.expected.commit();
            pair.mutated.commit();
            self.move_kills(&mut pair, chosen)
        })
    }

    /// The cheapest moves from home that kill a mutant, or `None` if no moves do.
    ///
    /// This is Dijkstra's search over pairs of a state of the rules and a state of the mutant.
    pub(crate) fn find_killing_moves(&mut self, mutant: &Mutant) -> Result<Option<Vec<Move>>, TooMany> {
        let mut pair = self.pair(&mutant.rules, &self.states.get(0));
        let mut nodes: IndexSet<(u32, Vec<Code>), FxBuildHasher> =
            IndexSet::from_iter([(0, pair.mutated.state.clone())]);
        // For each node, the node before it, the move from there, and the total cost.
        let mut arrivals: Vec<(usize, Move, u64)> = vec![(0, Move::Wait(0), 0)];
        let mut waiting = std::collections::BinaryHeap::from([std::cmp::Reverse((0, 0))]);
        // The cost of the best killing tour so far, with its last node and move.
        let mut best: Option<(u64, usize, Move)> = None;
        while let Some(std::cmp::Reverse((cost, node))) = waiting.pop() {
            if best.is_some_and(|(least, ..)| cost >= least) {
                break;
            }
            if cost > arrivals[node].2 {
                continue;
            }
            if nodes.len() > MOST_STATES || self.is_full() {
                return Err(TooMany);
            }
            let state = nodes[node].0;
            self.states.load(state, &mut pair.expected.state);
            pair.mutated.state.clone_from(&nodes[node].1);
            // If a timer runs only in the mutant, waiting for it is a move too.
            let extra_wait = mutant
                .rules
                .next_due(&pair.mutated.state)
                .map(|(_, left)| left)
                .filter(|&left| self.rules.next_due(&pair.expected.state).is_none() && left > 0);
            let extra_wait = extra_wait.map(|left| {
                self.follow(state, Move::Wait(left.saturating_add(time::tolerance(None, left)).min(time::DAY)))
            });
            for edge in self.explore_state(state).to_vec().into_iter().chain(extra_wait) {
                let total = cost + edge.cost;
                let is_alike = pair.mutated.state == pair.expected.state
                    && !self.may_differ(mutant, &pair.expected.state, edge.chosen);
                if !is_alike && self.move_kills(&mut pair, edge.chosen) {
                    let tour = total + self.ways.get(&edge.to).copied().flatten().map_or(0, |(home, _)| home);
                    if best.is_none_or(|(least, ..)| tour < least) {
                        best = Some((tour, node, edge.chosen));
                    }
                } else if edge.to != state || !pair.mutated.changes.is_empty() {
                    let mutated = if is_alike { self.states.get(edge.to) } else { pair.mutated.state.clone() };
                    let (next, is_new) = nodes.insert_full((edge.to, mutated));
                    if is_new {
                        arrivals.push((0, edge.chosen, u64::MAX));
                    }
                    if total < arrivals[next].2 {
                        arrivals[next] = (node, edge.chosen, total);
                        waiting.push(std::cmp::Reverse((total, next)));
                    }
                }
                pair.expected.undo();
                pair.mutated.undo();
            }
        }
        Ok(best.map(|(_, node, last)| {
            let way = std::iter::successors(Some(node), |&node| Some(arrivals[node].0)).take_while(|&node| node != 0);
            way.map(|node| arrivals[node].1).collect_vec().into_iter().rev().chain([last]).collect()
        }))
    }

    /// Makes a move on both elements, and returns whether its lines would fail on the mutant.
    fn move_kills(&self, pair: &mut Pair<'_>, chosen: Move) -> bool {
        let time = match chosen {
            Move::Wait(time) => time,
            Move::Send(rank) => {
                self.alphabet.make(chosen, &mut pair.expected);
                self.alphabet.make(chosen, &mut pair.mutated);
                return pair.differs(self.alphabet.stimuli[rank].step.form.operation);
            }
        };
        let parts = time::parts_of_wait(self.rules, &pair.expected.state, time);
        parts.into_iter().any(|part| {
            let timer = self.rules.next_due(&pair.expected.state).filter(|&(_, left)| left <= part);
            let operation = Operation::Wait(None, time::duration(part));
            pair.expected.events.clear();
            pair.mutated.events.clear();
            pair.expected.wait(part);
            pair.mutated.wait(part);
            // A timer may fire late by its tolerance.
            if let Some((timer, _)) = timer.filter(|_| pair.differs(operation)) {
                pair.mutated.wait(time::tolerance(timer.tolerance, time));
            }
            pair.differs(operation)
        })
    }
}

impl Pair<'_> {
    fn differs(&self, operation: Operation) -> bool {
        !matches!(self.expected.answer, PredictedAnswer::Silent)
            && (self.answers_differ() || self.events_differ(operation) || self.is_stable() && self.readings_differ())
    }

    fn is_stable(&self) -> bool {
        self.expected.rules.is_stable(&self.expected.state)
    }

    fn answers_differ(&self) -> bool {
        let codes = &self.expected.rules.names.codes;
        // If no rule replies, the simulator makes up a successful reply. That certainly matches only an expected reply
        // with no data.
        let says_more =
            |parts: &PartValues<'_>| codes.given(parts).iter().any(|(_, value)| *value.innermost() != Value::Null);
        match (&self.expected.answer, &self.mutated.answer) {
            (PredictedAnswer::Open | PredictedAnswer::Silent, _) => false,
            (PredictedAnswer::Refused(Denial::Any, _), PredictedAnswer::Refused(..)) => false,
            (PredictedAnswer::Refused(Denial::Any, _), PredictedAnswer::Done(parts)) => !codes.says_failed(parts),
            (PredictedAnswer::Refused(expected, value), PredictedAnswer::Refused(mutated, mutated_value)) => {
                expected != mutated || !meets(value, mutated_value)
            }
            (PredictedAnswer::Refused(..), _) | (_, PredictedAnswer::Refused(..)) => true,
            (PredictedAnswer::Done(expected), PredictedAnswer::Done(mutated)) if !mutated.is_empty() => {
                !meets(expected, mutated) || codes.says_failed(expected) != codes.says_failed(mutated)
            }
            (PredictedAnswer::Done(expected), _) => codes.says_failed(expected) || says_more(expected),
        }
    }

    fn events_differ(&self, operation: Operation) -> bool {
        let is_alike = |a: &Emitted<'_>, b: &Emitted<'_>| {
            (a.emission.object, a.emission.notification) == (b.emission.object, b.emission.notification)
        };
        let expected = &self.expected.events;
        let mutated = &self.mutated.events;
        let is_missing = |event: &Emitted<'_>| {
            event.is_certain && !mutated.iter().any(|other| is_alike(event, other) && meets(&event.parts, &other.parts))
        };
        let is_unwanted = |event: &Emitted<'_>| {
            !expected.iter().any(|other| is_alike(event, other))
                && self.expected.rules.governs(event.emission.object, event.emission.notification, operation)
        };
        expected.iter().any(is_missing) || self.is_stable() && mutated.iter().any(is_unwanted)
    }

    fn readings_differ(&self) -> bool {
        let rules = self.expected.rules;
        let expected = &self.expected.state;
        let mutated = &self.mutated.state;
        let is_seen = |slot: usize| match rules.names.slots[slot].kind {
            SlotKind::Presence(object) => rules.names.objects[object].name.is_some(),
            _ => rules.names.readable(slot).is_some(),
        };
        (0..expected.len()).any(|slot| {
            expected[slot] != mutated[slot] && is_value(expected[slot]) && is_seen(slot) && rules.is_written(slot)
        })
    }
}

/// Whether the mutant has each expected part whose value is known.
fn meets(expected: &PartValues<'_>, mutated: &PartValues<'_>) -> bool {
    expected.iter().all(|(part, code)| {
        !is_value(*code) || mutated.iter().any(|(other, other_code)| (&other.path, other_code) == (&part.path, code))
    })
}
