//! The states that an element may be in, given all that has been seen of it.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use specline_asn1::{TypeId, Value};
use specline_gdmo::{Id, Notification};
use specline_rules::code::{ABSENT, Code, UNKNOWN, is_value};
use specline_rules::react::{Answer, Emitted, FOREVER, Reaction, UnspecifiedPolicy};
use specline_rules::rules::{Rules, SlotKind};
use specline_rules::time::{self, SECOND};

use crate::alphabet::AlphabetBuilder;
use crate::classes::Classes;
use crate::verify::reachable;

/// With more states than this to choose from, nothing is taken as known.
const MOST_STATES: usize = 4096;
/// A slot that is not known, and has no more values than this, is tried with each.
const MOST_ENUMERATED: u128 = 16;
/// How long after its cause an event may be reported, and how many are remembered for that.
const LONGEST_EVENT_DELAY: Code = 30 * SECOND;
const MOST_EVENTS: usize = 64;

/// What is known of an element before anything is seen of it.
pub struct Prior<'r> {
    pub(super) rules: &'r Rules,
    states: Arc<Hypotheses<'r>>,
    /// The attributes that neither rules nor managers change, and that so may change at any time.
    volatile: Vec<usize>,
}

/// Each state with the events that it has lately emitted. After a state's slots stands, for each timer, how long
/// before its deadline it may fire.
type Hypotheses<'r> = IndexMap<Vec<Code>, Vec<(Code, Emitted<'r>)>, FxBuildHasher>;

#[derive(Clone)]
pub(super) struct Belief<'r> {
    prior: &'r Prior<'r>,
    states: Arc<Hypotheses<'r>>,
    /// When it was last brought up to date.
    time: Option<Code>,
    /// Whether nothing but events has been seen.
    is_blank: bool,
}

impl<'r> Prior<'r> {
    /// Goes through the states that the rules reach.
    pub fn new(rules: &'r Rules) -> Self {
        let (names, classes) = (&*rules.names, Classes::new(&[rules], &[]));
        let is_settable =
            |slot: usize| names.triggers.iter().any(|trigger| trigger.default_slots().any(|own| own == slot));
        let is_volatile = |&slot: &usize| {
            matches!(names.slots[slot].kind, SlotKind::Attribute(..)) && !is_settable(slot) && !rules.is_written(slot)
        };
        let volatile = (0..names.slots.len()).filter(is_volatile).collect_vec();
        let (alphabet, untried) = AlphabetBuilder { rules, classes: &classes, both_ends: false }.complete_alphabet(&[]);
        let is_sure = untried.is_empty() && alphabet.undersampled.is_empty() && volatile.is_empty();
        let blurred = |mut state: Vec<Code>| {
            for (slot, own) in names.slots.iter().enumerate() {
                state[slot] = match own.kind {
                    SlotKind::Timer if is_value(state[slot]) => FOREVER,
                    _ if own.is_restore_only => UNKNOWN,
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

fn unknown_state(rules: &Rules) -> Hypotheses<'_> {
    let state = rules.names.slots.iter().map(|_| UNKNOWN).chain(rules.timers.iter().map(|_| FOREVER));
    Hypotheses::from_iter([(state.collect(), vec![])])
}

impl<'r> Belief<'r> {
    fn now(&self) -> Code {
        self.time.unwrap_or(0)
    }

    /// Lets something happen in one state, and adds the result unless `cause` rules it out. A timer that starts may be
    /// off by its tolerance, and by `slack` more.
    fn add(
        &self,
        to: &mut Hypotheses<'r>,
        (state, events): (&Vec<Code>, &[(Code, Emitted<'r>)]),
        slack: Code,
        cause: impl FnOnce(&mut Reaction<'r>) -> bool,
    ) {
        let (rules, now) = (self.prior.rules, self.now());
        let mut reaction = Reaction::new(rules, UnspecifiedPolicy::Observe, state.clone());
        if !cause(&mut reaction) {
            return;
        }
        for (rank, timer) in rules.timers.iter().enumerate() {
            let (window, left) = (rules.names.slots.len() + rank, reaction.state[timer.slot]);
            if !is_value(left) {
                reaction.state[window] = FOREVER;
            } else if left > FOREVER / 2 {
                (reaction.state[timer.slot], reaction.state[window]) = (FOREVER, FOREVER);
            } else if reaction.changes.contains(&(timer.slot, ABSENT)) {
                let tolerance = time::tolerance(timer.tolerance, left);
                (reaction.state[timer.slot], reaction.state[window]) =
                    (left + tolerance, slack.saturating_add(2 * tolerance).min(FOREVER));
            }
        }
        let known = to.entry(reaction.state).or_default();
        let recent = events.iter().filter(|(at, _)| at + LONGEST_EVENT_DELAY > now).cloned();
        for (at, event) in recent.chain(reaction.events.into_iter().map(|event| (now, event))) {
            let is_same = |own: &Emitted<'_>| {
                std::ptr::eq(own.emission, event.emission) && specline_rules::react::is_same(&own.parts, &event.parts)
            };
            match known.iter_mut().find(|(_, own)| is_same(own)) {
                Some((latest, _)) => *latest = at.max(*latest),
                None => known.push((at, event)),
            }
        }
        known.drain(..known.len().saturating_sub(MOST_EVENTS));
    }

    /// Takes these as the states, with those in which a timer that may have fired by now has.
    fn settle_on(&mut self, mut states: Hypotheses<'r>) {
        let (rules, mut next) = (self.prior.rules, 0);
        while let Some((state, events)) =
            states.get_index(next).filter(|_| states.len() <= MOST_STATES).map(|(a, b)| (a.clone(), b.clone()))
        {
            for (rank, timer) in rules.timers.iter().enumerate() {
                let (left, window) = (state[timer.slot], state[rules.names.slots.len() + rank]);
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

    /// Lets time pass until `now`. `naming` is a slot that the object's name gives a value.
    pub(super) fn catch_up(&mut self, now: Code, naming: Option<(usize, Code)>) {
        let last = self.time.unwrap_or(now);
        let (time, prior) = ((now - last).max(0), self.prior);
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
                prior
                    .volatile
                    .iter()
                    .map(|&slot| (slot, UNKNOWN))
                    .chain(naming)
                    .for_each(|(slot, code)| reaction.set(slot, code));
                reaction.wait(time.min(FOREVER / 4));
                true
            });
        }
        self.settle_on(states);
    }

    /// A trigger was seen, with an answer that `fits` tells from others. If it fits no state, gives what would have.
    pub(super) fn submit(
        &mut self,
        trigger: usize,
        sent: &[Code],
        fits: impl Fn(&Answer<'_>) -> bool,
    ) -> Result<(), String> {
        let (rules, names) = (self.prior.rules, &*self.prior.rules.names);
        let read = rules.by_trigger[trigger]
            .iter()
            .flat_map(|&rule| rules.rules[rule].guard.variables())
            .filter_map(|own| own.slot());
        let read = names.objects[names.triggers[trigger].object].presence.into_iter().chain(read).unique();
        let few = read
            .filter_map(|slot| {
                Some((slot, names.slots[slot].ranges.as_ref().filter(|ranges| ranges.count() <= MOST_ENUMERATED)?))
            })
            .collect_vec();
        let (mut states, mut others) = (Hypotheses::default(), vec![]);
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
                    guess.iter().for_each(|&(slot, code)| reaction.set(slot, code));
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
            let say = |(answer, fired): &(Answer<'_>, Vec<usize>)| match fired.is_empty() {
                true => rules.answer_text(answer),
                false => format!("{} ({})", rules.answer_text(answer), rules.names_text(fired)),
            };
            return Err(others.iter().map(say).unique().take(3).join(", or "));
        }
        self.settle_on(states);
        Ok(())
    }

    /// Slots may have been changed from another world.
    pub(super) fn forget(&mut self, slots: &[usize]) {
        let mut states = Hypotheses::default();
        for (state, events) in self.states.iter() {
            self.add(&mut states, (state, events), 0, |reaction| {
                slots.iter().for_each(|&slot| reaction.set(slot, UNKNOWN));
                reaction.settle();
                true
            });
        }
        self.states = Arc::new(states);
    }

    /// Slots were seen to have these values.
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
                facts.iter().for_each(|&(slot, code)| reaction.set(slot, code));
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

    /// An event was seen. It is not used up, since each discriminator may report it.
    pub(super) fn hear(
        &mut self,
        object: usize,
        id: Id<Notification>,
        information: Option<&(TypeId, Value)>,
    ) -> Result<(), String> {
        let (rules, now) = (self.prior.rules, self.now());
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
        // The cause of an event that is seen before anything else may lie before the capture.
        if self.is_blank {
            return Ok(());
        } else if !fitting.is_empty() {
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
