//! The set of states that an element may be in, given all that has been seen of it.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use specline_asn1::{TypeId, Value};
use specline_gdmo::{Id, Notification};
use specline_rules::code::{ABSENT, Code, UNKNOWN, is_value};
use specline_rules::react::{Emitted, FOREVER, PredictedAnswer, Reaction, UnspecifiedPolicy};
use specline_rules::rules::{Rules, SlotKind};
use specline_rules::time::{self, SECOND};

use crate::alphabet::AlphabetBuilder;
use crate::classes::Classes;
use crate::verify::reachable;

/// If more states than this are possible, the monitor treats every slot as unknown.
const MOST_STATES: usize = 4096;
/// An unknown slot with at most this many values is tried with each of them.
const MOST_ENUMERATED: u128 = 16;
/// How long after its cause an event may be reported.
const LONGEST_EVENT_DELAY: Code = 30 * SECOND;
/// How many recent events are remembered for each state.
const MOST_EVENTS: usize = 64;

/// What is known of an element before anything is seen of it.
pub struct Prior<'r> {
    pub(super) rules: &'r Rules,
    states: Arc<Hypotheses<'r>>,
    /// The attributes that neither rules nor managers change. The element may change them at any time.
    volatile: Vec<usize>,
}

/// The possible states, each with the events that it has recently emitted and their times.
///
/// A state here has one more entry for each timer, after its slots. That is the timer's window: how long before its
/// latest deadline it may fire.
type Hypotheses<'r> = IndexMap<Vec<Code>, Vec<(Code, Emitted<'r>)>, FxBuildHasher>;

/// What is known of one world of an element.
#[derive(Clone)]
pub(super) struct Belief<'r> {
    prior: &'r Prior<'r>,
    states: Arc<Hypotheses<'r>>,
    /// The time up to which its timers have run.
    time: Option<Code>,
    /// Whether nothing but events has been seen.
    is_blank: bool,
}

impl<'r> Prior<'r> {
    /// Explores the states that the rules can reach. Any of them is possible at first.
    pub fn new(rules: &'r Rules) -> Self {
        let names = &*rules.names;
        let classes = Classes::new(&[rules], &[]);
        let is_settable =
            |slot: usize| names.triggers.iter().any(|trigger| trigger.default_slots().any(|changed| changed == slot));
        let is_volatile = |&slot: &usize| {
            matches!(names.slots[slot].kind, SlotKind::Attribute(..)) && !is_settable(slot) && !rules.is_written(slot)
        };
        let volatile = (0..names.slots.len()).filter(is_volatile).collect_vec();
        let (alphabet, untried) = AlphabetBuilder { rules, classes: &classes, both_ends: false }.complete_alphabet(&[]);
        let is_sure = untried.is_empty() && alphabet.undersampled.is_empty() && volatile.is_empty();
        // A search tries only some values and times, so whatever stands for others becomes unknown.
        let blurred = |mut state: Vec<Code>| {
            for (slot, definition) in names.slots.iter().enumerate() {
                state[slot] = match definition.kind {
                    SlotKind::Timer if is_value(state[slot]) => FOREVER,
                    _ if definition.is_restore_only => UNKNOWN,
                    SlotKind::Presence(object) if names.objects[object].name.is_none() => UNKNOWN,
                    _ if alphabet.sampled.contains(&classes.group_of_slot(slot)) && state[slot] != ABSENT => UNKNOWN,
                    _ => state[slot],
                };
            }
            state.extend(rules.timers.iter().map(|_| FOREVER));
            (state, vec![])
        };
        let states = is_sure.then(|| reachable(rules, &alphabet, &classes, MOST_STATES * 16)).flatten();
        let states = states.map(|states| {
            (0..states.len() as u32).map(|number| blurred(states.get(number))).collect::<Hypotheses<'_>>()
        });
        Self {
            rules,
            states: Arc::new(
                states.filter(|states| states.len() <= MOST_STATES).unwrap_or_else(|| unknown_state(rules)),
            ),
            volatile,
        }
    }

    pub(super) fn belief(&'r self) -> Belief<'r> {
        Belief { prior: self, states: Arc::clone(&self.states), time: None, is_blank: true }
    }
}

/// The single state in which nothing is known.
fn unknown_state(rules: &Rules) -> Hypotheses<'_> {
    let state = rules.names.slots.iter().map(|_| UNKNOWN).chain(rules.timers.iter().map(|_| FOREVER));
    Hypotheses::from_iter([(state.collect(), vec![])])
}

impl<'r> Belief<'r> {
    fn now(&self) -> Code {
        self.time.unwrap_or(0)
    }

    /// Applies `cause` to one state, and adds the result to `to` unless `cause` returns false.
    ///
    /// A timer that starts gets a window of its tolerance on both sides, plus `slack` for the uncertain time of the
    /// cause.
    fn add(
        &self,
        to: &mut Hypotheses<'r>,
        (state, events): (&Vec<Code>, &[(Code, Emitted<'r>)]),
        slack: Code,
        cause: impl FnOnce(&mut Reaction<'r>) -> bool,
    ) {
        let rules = self.prior.rules;
        let now = self.now();
        let mut reaction = Reaction::new(rules, UnspecifiedPolicy::Observe, state.clone());
        if !cause(&mut reaction) {
            return;
        }
        for (rank, timer) in rules.timers.iter().enumerate() {
            let window = rules.names.slots.len() + rank;
            let left = reaction.state[timer.slot];
            if !is_value(left) {
                reaction.state[window] = FOREVER;
            } else if left > FOREVER / 2 {
                reaction.state[timer.slot] = FOREVER;
                reaction.state[window] = FOREVER;
            } else if reaction.changes.contains(&(timer.slot, ABSENT)) {
                let tolerance = time::tolerance(timer.tolerance, left);
                reaction.state[timer.slot] = left + tolerance;
                reaction.state[window] = slack.saturating_add(2 * tolerance).min(FOREVER);
            }
        }
        let known = to.entry(reaction.state).or_default();
        let recent = events.iter().filter(|(at, _)| at + LONGEST_EVENT_DELAY > now).cloned();
        for (at, event) in recent.chain(reaction.events.into_iter().map(|event| (now, event))) {
            let is_same = |other: &Emitted<'_>| {
                std::ptr::eq(other.emission, event.emission)
                    && specline_rules::react::is_same(&other.parts, &event.parts)
            };
            match known.iter_mut().find(|(_, other)| is_same(other)) {
                Some((latest, _)) => *latest = at.max(*latest),
                None => known.push((at, event)),
            }
        }
        known.drain(..known.len().saturating_sub(MOST_EVENTS));
    }

    /// Makes `states` the possible states. For each timer that may have fired by now, adds the state in which it has.
    fn settle_on(&mut self, mut states: Hypotheses<'r>) {
        let rules = self.prior.rules;
        let mut next = 0;
        while let Some((state, events)) =
            states.get_index(next).filter(|_| states.len() <= MOST_STATES).map(|(a, b)| (a.clone(), b.clone()))
        {
            for (rank, timer) in rules.timers.iter().enumerate() {
                let left = state[timer.slot];
                let window = state[rules.names.slots.len() + rank];
                if is_value(left) && left <= window {
                    self.add(&mut states, (&state, &events), window, |reaction| {
                        reaction.set(timer.slot, 0);
                        reaction.settle();
                        true
                    });
                }
            }
            next += 1;
        }
        self.states = Arc::new(if states.len() <= MOST_STATES { states } else { unknown_state(rules) });
    }

    /// Lets time pass until `now`. `naming` is the slot of the object's naming attribute, with the value from its name.
    pub(super) fn catch_up(&mut self, now: Code, naming: Option<(usize, Code)>) {
        let last = self.time.unwrap_or(now);
        let time = (now - last).max(0);
        let prior = self.prior;
        let is_new = self.time.replace(now.max(last)).is_none();
        let is_running = |state: &Vec<Code>| prior.rules.next_due(state).is_some_and(|(_, left)| left < FOREVER);
        if !is_new && prior.volatile.is_empty() && (time == 0 || !self.states.keys().any(is_running)) {
            return;
        }
        let mut states = Hypotheses::default();
        for (state, events) in self.states.iter() {
            let widest = state[prior.rules.names.slots.len()..]
                .iter()
                .copied()
                .filter(|&window| window < FOREVER)
                .max()
                .unwrap_or(0);
            self.add(&mut states, (state, events), widest, |reaction| {
                for &slot in &prior.volatile {
                    reaction.set(slot, UNKNOWN);
                }
                if let Some((slot, code)) = naming {
                    reaction.set(slot, code);
                }
                reaction.wait(time.min(FOREVER / 4));
                true
            });
        }
        self.settle_on(states);
    }

    /// Applies a trigger that was seen, and keeps the states whose answer `fits` the one that was seen. If none is
    /// left, returns the answers that the rules allow.
    pub(super) fn submit(
        &mut self,
        trigger: usize,
        sent: &[Code],
        fits: impl Fn(&PredictedAnswer<'_>) -> bool,
    ) -> Result<(), String> {
        let rules = self.prior.rules;
        let names = &*self.prior.rules.names;
        let read = rules.by_trigger[trigger]
            .iter()
            .flat_map(|&rule| rules.rules[rule].guard.variables())
            .filter_map(|variable| variable.slot());
        let read = names.objects[names.triggers[trigger].object].presence.into_iter().chain(read).unique();
        let few = read
            .filter_map(|slot| {
                Some((slot, names.slots[slot].ranges.as_ref().filter(|ranges| ranges.count() <= MOST_ENUMERATED)?))
            })
            .collect_vec();
        let mut states = Hypotheses::default();
        let mut others = vec![];
        self.is_blank = false;
        for (state, events) in self.states.iter() {
            let open = few
                .iter()
                .filter(|(slot, _)| state[*slot] == UNKNOWN)
                .map(|(slot, ranges)| ranges.codes().map(|code| (*slot, code)).collect_vec());
            let mut count = 1;
            let guesses = open.take_while(|values| {
                count *= values.len();
                count <= MOST_STATES
            });
            for guess in guesses.multi_cartesian_product() {
                self.add(&mut states, (state, events), 0, |reaction| {
                    for &(slot, code) in guess.iter() {
                        reaction.set(slot, code);
                    }
                    reaction.submit(trigger, sent);
                    let is_fit = !reaction.flaws.is_empty() || fits(&reaction.answer);
                    if !is_fit && others.len() < MOST_STATES {
                        others.push((reaction.answer.clone(), reaction.fired.clone()));
                    }
                    is_fit
                });
            }
        }
        if states.is_empty() {
            let say = |(answer, fired): &(PredictedAnswer<'_>, Vec<usize>)| {
                if fired.is_empty() {
                    rules.answer_text(answer)
                } else {
                    format!("{} ({})", rules.answer_text(answer), rules.names_text(fired))
                }
            };
            return Err(others.iter().map(say).unique().take(3).join(", or "));
        }
        self.settle_on(states);
        Ok(())
    }

    /// Makes some slots unknown, because a trigger in another world may have changed them.
    pub(super) fn forget(&mut self, slots: &[usize]) {
        let mut states = Hypotheses::default();
        for (state, events) in self.states.iter() {
            self.add(&mut states, (state, events), 0, |reaction| {
                for &slot in slots.iter() {
                    reaction.set(slot, UNKNOWN);
                }
                reaction.settle();
                true
            });
        }
        self.states = Arc::new(states);
    }

    /// Keeps the states that agree with the slot values in `facts`. If none does, returns the values that the rules
    /// allow.
    pub(super) fn read(&mut self, facts: &[(usize, Code)]) -> Result<(), String> {
        let names = &self.prior.rules.names;
        self.is_blank = false;
        if self.states.keys().all(|state| facts.iter().all(|&(slot, code)| state[slot] == code)) {
            return Ok(());
        }
        let mut states = Hypotheses::default();
        let fits = |state: &[Code], (slot, code): (usize, Code)| state[slot] == code || state[slot] == UNKNOWN;
        for (state, events) in self.states.iter().filter(|(state, _)| facts.iter().all(|&fact| fits(state, fact))) {
            self.add(&mut states, (state, events), 0, |reaction| {
                for &(slot, code) in facts.iter() {
                    reaction.set(slot, code);
                }
                true
            });
        }
        if states.is_empty() {
            let say = |state: &Vec<Code>| {
                facts
                    .iter()
                    .filter(|&&fact| !fits(state, fact))
                    .map(|&(slot, _)| names.fact(slot, state[slot]))
                    .join(", ")
            };
            return Err(self.states.keys().map(say).unique().take(3).join(", or "));
        }
        self.states = Arc::new(states);
        Ok(())
    }

    /// Keeps the states that have recently emitted an event which was seen. If none has, returns what the rules say
    /// instead.
    ///
    /// The event is not used up, because several discriminators may report it.
    pub(super) fn hear(
        &mut self,
        object: usize,
        id: Id<Notification>,
        information: Option<&(TypeId, Value)>,
    ) -> Result<(), String> {
        let rules = self.prior.rules;
        let now = self.now();
        let is_kin = |(at, event): &&(Code, Emitted<'_>)| {
            at + LONGEST_EVENT_DELAY > now && (event.emission.object, event.emission.notification) == (object, id)
        };
        let fits = |events: &[_]| {
            events
                .iter()
                .filter(is_kin)
                .any(|(_, event)| information.is_none() || rules.names.codes.has_parts(information, &event.parts))
        };
        let fitting: Hypotheses<'r> =
            self.states.iter().filter(|(_, events)| fits(events)).map(|(a, b)| (a.clone(), b.clone())).collect();
        // An event that is seen before anything else may have been caused before the capture began.
        if self.is_blank {
            return Ok(());
        }
        if !fitting.is_empty() {
            self.states = Arc::new(fitting);
            return Ok(());
        }
        let name = rules.model()[id].head.name();
        let latest = self.states.values().flatten().filter(is_kin).max_by_key(|(at, _)| *at);
        Err(latest.map_or(format!("NO EVENT {name}"), |(_, event)| {
            format!("EVENT {name}{}", rules.names.codes.pattern(&event.parts))
        }))
    }
}
