//! The interpreter: what a trigger, or the passing of time, makes of a state.

mod fire;

use specline_case::Operation;
use specline_element::CmipError;
use specline_source::Span;

use crate::code::{ABSENT, Code, UNKNOWN, is_value};
use crate::logic::Truth;
use crate::rules::{Denial, Emission, Part, Rules, Timer};

/// How many rounds of timers of no length may follow one another.
const MOST_ROUNDS: usize = 1000;

/// The length of a timer that is running, of which nobody knows when it fires.
pub const FOREVER: Code = 1 << 50;

/// What becomes of an outcome that the rules leave open.
#[derive(Clone, Copy)]
pub enum UnspecifiedPolicy<'r> {
    /// It is unknown from then on, as for whoever tests the element.
    Forget,
    /// The same, for whoever watches an element that no case has prepared. Nothing is assumed of a new object, and a
    /// timer of unknown length is left to the watcher.
    Observe,
    /// Nothing is refused or changed that need not be, as in the simulator.
    Keep,
    /// Each possibility is tried in turn; these are the values that each slot may take.
    Try(&'r [Vec<Code>]),
}

/// The parts of a reply or an event, with their values.
pub type PartValues<'r> = Vec<(&'r Part, Code)>;

#[derive(Clone)]
pub enum Answer<'r> {
    Done(PartValues<'r>),
    Refused(Denial),
    /// A rule leaves it open.
    Open,
    /// No rule speaks of this action here.
    Silent,
}

#[derive(Clone)]
pub struct Emitted<'r> {
    pub emission: &'r Emission,
    pub parts: PartValues<'r>,
    pub is_certain: bool,
}

/// A mistake in the rules that a reaction has run into.
#[derive(Clone)]
pub enum Flaw<'r> {
    /// The second rule is not followed.
    Conflict { rules: [usize; 2], slot: Option<usize> },
    /// A slot keeps its value.
    OutOfType { rule: usize, span: &'r Span, ty: specline_asn1::TypeId, code: Code },
    /// Timers of no length keep each other going. They are stopped.
    Endless { rule: usize },
}

/// A state, and what has happened to it since it was last accepted. It can be taken back to that at little cost.
#[derive(Clone)]
pub struct Reaction<'r> {
    pub rules: &'r Rules,
    policy: UnspecifiedPolicy<'r>,
    pub state: Vec<Code>,
    /// Each change, with the value before it.
    pub changes: Vec<(usize, Code)>,
    pub fired: Vec<usize>,
    /// The rules that may or may not have fired.
    pub doubtful: Vec<usize>,
    pub answer: Answer<'r>,
    pub events: Vec<Emitted<'r>>,
    pub flaws: Vec<Flaw<'r>>,
    /// The slots to be written, with their values and rules.
    pending: Vec<(usize, Code, usize)>,
    /// Under [`UnspecifiedPolicy::Try`], each choice so far with how many there are.
    choices: Vec<(usize, usize)>,
    choices_made: usize,
}

impl Rules {
    /// The state in which every case begins and ends.
    pub fn home(&self) -> Vec<Code> {
        let mut reaction =
            Reaction::new(self, UnspecifiedPolicy::Forget, self.names.slots.iter().map(|slot| slot.start).collect());
        reaction.settle();
        reaction.state
    }

    /// The timer that is due first, with the time that it has left.
    pub fn next_due(&self, state: &[Code]) -> Option<(&Timer, Code)> {
        let running = self.timers.iter().map(|timer| (timer, state[timer.slot])).filter(|&(_, left)| is_value(left));
        running.min_by_key(|&(_, left)| left)
    }
}

impl<'r> Reaction<'r> {
    pub fn new(rules: &'r Rules, policy: UnspecifiedPolicy<'r>, state: Vec<Code>) -> Self {
        Self {
            rules,
            policy,
            state,
            changes: vec![],
            fired: vec![],
            doubtful: vec![],
            answer: Answer::Done(vec![]),
            events: vec![],
            flaws: vec![],
            pending: vec![],
            choices: vec![],
            choices_made: 0,
        }
    }

    /// Forgets what has happened, and keeps the state.
    #[inline]
    pub fn commit(&mut self) {
        self.changes.clear();
        self.fired.clear();
        self.doubtful.clear();
        self.events.clear();
        self.flaws.clear();
        (self.answer, self.choices_made) = (Answer::Done(vec![]), 0);
    }

    /// Each slot that has changed, with its value now.
    #[inline]
    pub fn patch(&self) -> impl Iterator<Item = (usize, Code)> {
        self.changes.iter().map(|&(slot, _)| (slot, self.state[slot]))
    }

    /// Takes it all back. Says whether the same cause would now lead to a possibility that has not been tried.
    #[inline]
    pub fn undo(&mut self) -> bool {
        self.changes.iter().rev().for_each(|&(slot, before)| self.state[slot] = before);
        self.commit();
        while let Some((choice, count)) = self.choices.pop() {
            if choice + 1 < count {
                self.choices.push((choice + 1, count));
                return true;
            }
        }
        false
    }

    /// A trigger comes, with these parameters.
    pub fn submit(&mut self, trigger: usize, sent: &[Code]) {
        self.submit_to(&self.rules.by_trigger[trigger], trigger, sent);
    }

    /// The same, where no other rules than `candidates` can fire.
    pub fn submit_to(&mut self, candidates: &[usize], trigger: usize, sent: &[Code]) {
        let (rules, own) = (self.rules, &self.rules.names.triggers[trigger]);
        let is_create = matches!(own.operation, Operation::Create(_));
        let presence = rules.names.objects[own.object].presence.map_or(1, |slot| self.state[slot]);
        if presence == Code::from(is_create) {
            let error =
                if is_create { CmipError::DuplicateManagedObjectInstance } else { CmipError::NoSuchObjectInstance };
            return self.answer = Answer::Refused(Denial::Error(error));
        }
        let (first, first_doubt) = (self.fired.len(), self.doubtful.len());
        for is_otherwise in [false, true] {
            for &index in candidates {
                let rule = &rules.rules[index];
                if rule.is_otherwise == is_otherwise {
                    match rules.evaluator(&self.state, sent).truth(&rule.guard) {
                        Truth::True => self.fired.push(index),
                        Truth::Open => self.doubtful.push(index),
                        Truth::False => {}
                    }
                }
            }
            if self.fired.len() > first {
                break;
            }
        }
        let is_in_doubt = self.doubtful.len() > first_doubt || presence == UNKNOWN;
        if is_in_doubt && !matches!(self.policy, UnspecifiedPolicy::Keep) {
            self.doubtful.extend(self.fired.drain(first..));
            self.answer = Answer::Open;
            self.forget_doubtful_effects(first_doubt, &own.default_effects, sent);
        } else if self.fired.len() == first && matches!(own.operation, Operation::Action(..)) {
            self.answer = Answer::Silent;
            if self.forgets() {
                self.doubtful.extend(&rules.by_trigger[trigger]);
                self.forget_doubtful_effects(first_doubt, &[], sent);
            }
        } else {
            self.fire(first, &own.default_effects, sent, true);
        }
        if !self.changes.is_empty() {
            self.settle();
        }
    }

    /// A trigger comes while others do, in an order that nobody knows.
    pub fn race(&mut self, trigger: usize) {
        let (rules, own) = (self.rules, &self.rules.names.triggers[trigger]);
        let assigned =
            rules.by_trigger[trigger].iter().flat_map(|&rule| &rules.rules[rule].assignments).map(|own| own.slot);
        assigned.chain(own.default_slots()).for_each(|slot| self.set(slot, UNKNOWN));
        self.doubtful.extend(&rules.by_trigger[trigger]);
        self.forget_doubtful_effects(0, &[], &vec![UNKNOWN; own.parameters.len()]);
        self.answer = if self.doubtful.is_empty() { Answer::Done(vec![]) } else { Answer::Open };
        self.settle();
    }

    /// Any time passes. Timers that fire more often than anyone could follow come to rest.
    pub fn wait(&mut self, mut time: Code) {
        for _ in 0..MOST_ROUNDS {
            let part = self.rules.next_due(&self.state).map_or(time, |(_, left)| left.min(time));
            self.pass(part);
            time -= part;
            if time == 0 {
                return;
            }
        }
    }

    /// Time passes, no more than the first timer has left.
    pub fn pass(&mut self, time: Code) {
        for timer in &self.rules.timers {
            if is_value(self.state[timer.slot]) {
                self.set(timer.slot, self.state[timer.slot] - time);
            }
        }
        self.settle();
    }

    /// Brings in line with the state all that depends on it, and fires the timers that have no time left.
    pub fn settle(&mut self) {
        let rules = self.rules;
        for round in 0..=MOST_ROUNDS {
            self.align();
            let (first, first_doubt, changes) = (self.fired.len(), self.doubtful.len(), self.changes.len());
            for timer in &rules.timers {
                match self.state[timer.slot] {
                    0 if round == MOST_ROUNDS => {
                        self.flaws.push(Flaw::Endless { rule: timer.rule });
                        self.set(timer.slot, ABSENT);
                    }
                    0 => self.fired.push(timer.rule),
                    UNKNOWN if self.forgets() && !self.doubtful.contains(&timer.rule) => {
                        self.doubtful.push(timer.rule);
                    }
                    _ => {}
                }
            }
            self.forget_doubtful_effects(first_doubt, &[], &[]);
            if self.fired.len() > first {
                self.expire(first);
            } else if self.changes.len() == changes {
                return;
            }
        }
    }

    /// Fires the timers of the rules in `fired` from `first` on. One whose condition still holds will start again.
    pub(crate) fn expire(&mut self, first: usize) {
        for timer in &self.rules.timers {
            if self.fired[first..].contains(&timer.rule) {
                self.set(timer.slot, ABSENT);
            }
        }
        self.fire(first, &[], &[], false);
    }

    /// Gives objects that have come or gone their attributes, and starts and stops timers.
    pub fn align(&mut self) {
        let (rules, names, is_watcher) =
            (self.rules, &*self.rules.names, matches!(self.policy, UnspecifiedPolicy::Observe));
        for object in &names.objects {
            let Some(presence) = object.presence else { continue };
            for &slot in &object.attributes {
                match (self.state[presence], self.state[slot]) {
                    (0, _) => self.set(slot, ABSENT),
                    (1, ABSENT) if is_watcher && names.slots[slot].is_assumed => self.set(slot, UNKNOWN),
                    (1, ABSENT) => self.set(slot, names.slots[slot].start),
                    (UNKNOWN, _) => self.set(slot, UNKNOWN),
                    _ => {}
                }
            }
        }
        for timer in &rules.timers {
            let evaluator = rules.evaluator(&self.state, &[]);
            let left = match (evaluator.truth(&rules.rules[timer.rule].guard), self.state[timer.slot]) {
                (Truth::False, _) => ABSENT,
                (Truth::Open, _) => UNKNOWN,
                (Truth::True, UNKNOWN) if is_watcher => FOREVER,
                (Truth::True, ABSENT) => match evaluator.value(&timer.length) {
                    UNKNOWN if is_watcher => FOREVER,
                    length if is_value(length) => length.clamp(0, FOREVER),
                    none => none,
                },
                (Truth::True, left) => left,
            };
            self.set(timer.slot, left);
        }
    }

    #[inline]
    pub fn set(&mut self, slot: usize, code: Code) {
        let before = std::mem::replace(&mut self.state[slot], code);
        if before != code {
            self.changes.push((slot, before));
        }
    }

    fn forgets(&self) -> bool {
        matches!(self.policy, UnspecifiedPolicy::Forget | UnspecifiedPolicy::Observe)
    }

    fn choose(&mut self, count: usize) -> usize {
        if self.choices_made == self.choices.len() {
            self.choices.push((0, count));
        }
        self.choices_made += 1;
        self.choices[self.choices_made - 1].0
    }
}

/// Whether two replies, or two events of one kind, say the same.
pub fn is_same(a: &PartValues<'_>, b: &PartValues<'_>) -> bool {
    a.len() == b.len()
        && a.iter().all(|(part, code)| b.iter().any(|(own, also)| (&own.path, also) == (&part.path, code)))
}
