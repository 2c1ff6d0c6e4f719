//! Whether a case would see a mutant do something other than what the rules expect.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use specline_asn1::Value;
use specline_case::Operation;
use specline_rules::code::{Code, is_value};
use specline_rules::logic::Truth;
use specline_rules::react::{Answer, Emitted, PartValues, Reaction, UnspecifiedPolicy};
use specline_rules::rules::{Denial, Rules, SlotKind};
use specline_rules::time;

use super::Mutant;
use crate::alphabet::Move;
use crate::sequences::graph::{MOST_STATES, StateGraph};

/// The moves of a case, each with the state in which it is made.
pub(crate) type Track = Vec<(Vec<Code>, Move)>;

/// The search gave up.
pub(crate) struct TooMany;

/// An element that follows the rules, and one that follows a mutant of them.
struct Pair<'p> {
    due: Reaction<'p>,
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
        Pair { due: Reaction::new(self.rules, UnspecifiedPolicy::Forget, state.to_vec()), mutated }
    }

    /// Each move from home, with the state in which it is made.
    pub(crate) fn track(&mut self, moves: &[Move]) -> Track {
        let states = [0].into_iter().chain(self.walk(0, moves).into_iter().map(|edge| edge.to));
        states.map(|state| self.states.get(state)).zip(moves.iter().copied()).collect()
    }

    /// Whether a move could bring out a difference between the two, while they are in the same state.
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
        let Some(first) = track.iter().position(|own| !is_alike(own)) else { return false };
        let mut pair = self.pair(&mutant.rules, &track[first].0);
        track[first..].iter().any(|&(_, chosen)| {
            pair.due.commit();
            pair.mutated.commit();
            self.move_kills(&mut pair, chosen)
        })
    }

    /// Cheap moves from home that fail on a mutant, as few as can be. None if no moves do.
    pub(crate) fn find_killing_moves(&mut self, mutant: &Mutant) -> Result<Option<Vec<Move>>, TooMany> {
        let mut pair = self.pair(&mutant.rules, &self.states.get(0));
        let mut nodes: IndexSet<(u32, Vec<Code>), FxBuildHasher> =
            IndexSet::from_iter([(0, pair.mutated.state.clone())]);
        let mut arrivals: Vec<(usize, Move, u64)> = vec![(0, Move::Wait(0), 0)];
        let mut waiting = std::collections::BinaryHeap::from([std::cmp::Reverse((0, 0))]);
        let mut best: Option<(u64, usize, Move)> = None;
        while let Some(std::cmp::Reverse((cost, node))) =
            waiting.pop().filter(|own| best.is_none_or(|(least, ..)| own.0.0 < least))
        {
            if cost > arrivals[node].2 {
                continue;
            } else if nodes.len() > MOST_STATES || self.is_full() {
                return Err(TooMany);
            }
            let state = nodes[node].0;
            self.states.load(state, &mut pair.due.state);
            pair.mutated.state.clone_from(&nodes[node].1);
            // A timer that only the mutant has is waited for too.
            let own = mutant
                .rules
                .next_due(&pair.mutated.state)
                .map(|(_, left)| left)
                .filter(|&left| self.rules.next_due(&pair.due.state).is_none() && left > 0);
            let own = own.map(|left| {
                self.follow(state, Move::Wait(left.saturating_add(time::tolerance(None, left)).min(time::DAY)))
            });
            for edge in self.explore_state(state).to_vec().into_iter().chain(own) {
                let total = cost + edge.cost;
                let is_alike =
                    pair.mutated.state == pair.due.state && !self.may_differ(mutant, &pair.due.state, edge.chosen);
                if !is_alike && self.move_kills(&mut pair, edge.chosen) {
                    let tour = total + self.ways.get(&edge.to).copied().flatten().map_or(0, |(home, _)| home);
                    best = best.filter(|(least, ..)| *least <= tour).or(Some((tour, node, edge.chosen)));
                } else if edge.to != state || !pair.mutated.changes.is_empty() {
                    let mutated = if is_alike { self.states.get(edge.to) } else { pair.mutated.state.clone() };
                    let (next, is_new) = nodes.insert_full((edge.to, mutated));
                    arrivals.extend(is_new.then_some((0, edge.chosen, u64::MAX)));
                    if total < arrivals[next].2 {
                        arrivals[next] = (node, edge.chosen, total);
                        waiting.push(std::cmp::Reverse((total, next)));
                    }
                }
                pair.due.undo();
                pair.mutated.undo();
            }
        }
        Ok(best.map(|(_, node, last)| {
            let way = std::iter::successors(Some(node), |&own| Some(arrivals[own].0)).take_while(|&own| own != 0);
            way.map(|own| arrivals[own].1).collect_vec().into_iter().rev().chain([last]).collect()
        }))
    }

    /// Makes a move on both, and says whether its lines would fail.
    fn move_kills(&self, pair: &mut Pair<'_>, chosen: Move) -> bool {
        let time = match chosen {
            Move::Wait(time) => time,
            Move::Send(rank) => {
                self.alphabet.make(chosen, &mut pair.due);
                self.alphabet.make(chosen, &mut pair.mutated);
                return pair.differs(self.alphabet.stimuli[rank].step.form.operation);
            }
        };
        let parts = time::parts_of_wait(self.rules, &pair.due.state, time);
        parts.into_iter().any(|part| {
            let (timer, operation) = (
                self.rules.next_due(&pair.due.state).filter(|&(_, left)| left <= part),
                Operation::Wait(None, time::duration(part)),
            );
            pair.due.events.clear();
            pair.mutated.events.clear();
            pair.due.wait(part);
            pair.mutated.wait(part);
            // What a timer does may come a little late.
            if let Some((timer, _)) = timer.filter(|_| pair.differs(operation)) {
                pair.mutated.wait(time::tolerance(timer.tolerance, time));
            }
            pair.differs(operation)
        })
    }
}

impl Pair<'_> {
    fn differs(&self, operation: Operation) -> bool {
        !matches!(self.due.answer, Answer::Silent)
            && (self.answers_differ() || self.events_differ(operation) || self.is_stable() && self.readings_differ())
    }

    fn is_stable(&self) -> bool {
        self.due.rules.is_stable(&self.due.state)
    }

    fn answers_differ(&self) -> bool {
        let codes = &self.due.rules.names.codes;
        // With no rule to give it, a reply is made up, and says success. That is surely the same only if it says no
        // more.
        let says_more =
            |parts: &PartValues<'_>| codes.given(parts).iter().any(|(_, value)| *value.innermost() != Value::Null);
        match (&self.due.answer, &self.mutated.answer) {
            (Answer::Open | Answer::Silent, _) => false,
            (Answer::Refused(Denial::Any), Answer::Refused(_)) => false,
            (Answer::Refused(Denial::Any), Answer::Done(parts)) => !codes.says_failed(parts),
            (Answer::Refused(due), Answer::Refused(mutated)) => due != mutated,
            (Answer::Refused(_), _) | (_, Answer::Refused(_)) => true,
            (Answer::Done(due), Answer::Done(mutated)) if !mutated.is_empty() => {
                !meets(due, mutated) || codes.says_failed(due) != codes.says_failed(mutated)
            }
            (Answer::Done(due), _) => codes.says_failed(due) || says_more(due),
        }
    }

    fn events_differ(&self, operation: Operation) -> bool {
        let is_alike = |a: &Emitted<'_>, b: &Emitted<'_>| {
            (a.emission.object, a.emission.notification) == (b.emission.object, b.emission.notification)
        };
        let (due, mutated) = (&self.due.events, &self.mutated.events);
        let is_missing = |event: &Emitted<'_>| {
            event.is_certain && !mutated.iter().any(|own| is_alike(event, own) && meets(&event.parts, &own.parts))
        };
        let is_unwanted = |event: &Emitted<'_>| {
            !due.iter().any(|own| is_alike(event, own))
                && self.due.rules.governs(event.emission.object, event.emission.notification, operation)
        };
        due.iter().any(is_missing) || self.is_stable() && mutated.iter().any(is_unwanted)
    }

    fn readings_differ(&self) -> bool {
        let (rules, due, mutated) = (self.due.rules, &self.due.state, &self.mutated.state);
        let is_seen = |slot: usize| match rules.names.slots[slot].kind {
            SlotKind::Presence(object) => rules.names.objects[object].name.is_some(),
            _ => rules.names.readable(slot).is_some(),
        };
        (0..due.len())
            .any(|slot| due[slot] != mutated[slot] && is_value(due[slot]) && is_seen(slot) && rules.is_written(slot))
    }
}

/// Whether each part that is due, and known, is there.
fn meets(due: &PartValues<'_>, mutated: &PartValues<'_>) -> bool {
    due.iter().all(|(part, code)| {
        !is_value(*code) || mutated.iter().any(|(own, also)| (&own.path, also) == (&part.path, code))
    })
}
