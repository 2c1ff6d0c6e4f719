//! The interpreter, which applies a trigger or the passing of time to a state.

mod fire;

use specline_case::Operation;
use specline_element::CmipError;
use specline_source::Span;

use crate::code::{ABSENT, Code, UNKNOWN, is_value};
use crate::logic::Truth;
use crate::rules::{Denial, Emission, Part, Rules, Timer};

/// How many times in a row timers may fire before the interpreter gives up.
const MOST_ROUNDS: usize = 1000;

/// The time left on a timer that is running, but whose deadline is unknown.
pub const FOREVER: Code = 1 << 50;

/// What the interpreter does where the rules leave an outcome unspecified.
#[derive(Clone, Copy)]
pub enum UnspecifiedPolicy<'r> {
    /// The outcome becomes unknown. This is the view of someone who tests the element.
    Forget,
    /// Like `Forget`, for watching an element that no case has prepared. A new object's attributes get no assumed
    /// values, and a timer of unknown length is set to [`FOREVER`].
    Observe,
    /// Triggers are accepted and values stay as they are. The simulator does this.
    Keep,
    /// Each possibility is tried in turn: see [`Reaction::undo`]. The slice holds the values to try for each slot.
    Try(&'r [Vec<Code>]),
}

/// The parts of a reply or an event, with their values.
pub type PartValues<'r> = Vec<(&'r Part, Code)>;

/// How the rules answer a trigger.
#[derive(Clone)]
pub enum PredictedAnswer<'r> {
    /// It succeeds, with a reply that has these parts.
    Done(PartValues<'r>),
    /// It is refused. The parts are those of a specific error's value.
    Refused(Denial, PartValues<'r>),
    /// A rule leaves the answer unspecified.
    Open,
    /// It is an action, and no rule fires for it in this state.
    Silent,
}

/// An event that a rule has emitted.
#[derive(Clone)]
pub struct Emitted<'r> {
    /// The effect that emitted it.
    pub emission: &'r Emission,
    /// The parts of its information.
    pub parts: PartValues<'r>,
    /// Whether the element must send it, and not merely may.
    pub is_certain: bool,
}

/// A mistake in the rules that shows when they are run.
#[derive(Clone)]
pub enum Flaw<'r> {
    /// Two rules fire together and disagree. The second is not followed.
    Conflict {
        /// The two rules.
        rules: [usize; 2],
        /// The slot to which they give different values, or `None` if their answers differ.
        slot: Option<usize>,
    },
    /// A rule computes a value outside its type. The value is not stored or sent.
    OutOfType {
        /// The rule.
        rule: usize,
        /// The effect that computes the value.
        span: &'r Span,
        /// The type that the value should have.
        ty: specline_asn1::TypeId,
        /// The value.
        code: Code,
    },
    /// Timers of zero length keep starting each other. They are stopped.
    Endless {
        /// The rule of one of those timers.
        rule: usize,
    },
}

/// A state, with a record of what has happened to it since the last [`commit`](Self::commit).
///
/// The record makes it cheap to [`undo`](Self::undo) a trigger, so a search can try many triggers on one state.
#[derive(Clone)]
pub struct Reaction<'r> {
    /// The rules that are run.
    pub rules: &'r Rules,
    policy: UnspecifiedPolicy<'r>,
    /// The value of each slot.
    pub state: Vec<Code>,
    /// Each slot that has changed, with its previous value.
    pub changes: Vec<(usize, Code)>,
    /// The rules that have fired, in order.
    pub fired: Vec<usize>,
    /// The rules that may or may not have fired.
    pub doubtful: Vec<usize>,
    /// The answer to the last trigger.
    pub answer: PredictedAnswer<'r>,
    /// The events that have been emitted.
    pub events: Vec<Emitted<'r>>,
    /// The mistakes in the rules that have shown.
    pub flaws: Vec<Flaw<'r>>,
    /// The assignments that are about to be made, each as a slot, a value and a rule. The rule of a default effect is
    /// `usize::MAX`.
    pending: Vec<(usize, Code, usize)>,
    /// Under [`UnspecifiedPolicy::Try`], the option taken at each choice so far, and how many options that choice has.
    choices: Vec<(usize, usize)>,
    /// How many of `choices` the current attempt has used.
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
    #[inline]
    pub fn next_due(&self, state: &[Code]) -> Option<(&Timer, Code)> {
        let running = self.timers.iter().map(|timer| (timer, state[timer.slot])).filter(|&(_, left)| is_value(left));
        running.min_by_key(|&(_, left)| left)
    }
}

impl<'r> Reaction<'r> {
    /// Starts in `state`, with an empty record.
    pub fn new(rules: &'r Rules, policy: UnspecifiedPolicy<'r>, state: Vec<Code>) -> Self {
        Self {
            rules,
            policy,
            state,
            changes: vec![],
            fired: vec![],
            doubtful: vec![],
            answer: PredictedAnswer::Done(vec![]),
            events: vec![],
            flaws: vec![],
            pending: vec![],
            choices: vec![],
            choices_made: 0,
        }
    }

    /// Clears the record of what has happened, and keeps the state.
    #[inline]
    pub fn commit(&mut self) {
        self.changes.clear();
        self.fired.clear();
        self.doubtful.clear();
        self.events.clear();
        self.flaws.clear();
        self.answer = PredictedAnswer::Done(vec![]);
        self.choices_made = 0;
    }

    /// Each slot that has changed, with its value now.
    #[inline]
    pub fn patch(&self) -> impl Iterator<Item = (usize, Code)> {
        self.changes.iter().map(|&(slot, _)| (slot, self.state[slot]))
    }

    /// Returns to the state of the last commit.
    ///
    /// Returns true if the policy is [`UnspecifiedPolicy::Try`] and a possibility is still untried. Repeating the same
    /// trigger then tries it.
    #[inline]
    pub fn undo(&mut self) -> bool {
        for &(slot, before) in self.changes.iter().rev() {
            self.state[slot] = before;
        }
        self.commit();
        while let Some((choice, count)) = self.choices.pop() {
            if choice + 1 < count {
                self.choices.push((choice + 1, count));
                return true;
            }
        }
        false
    }

    /// Applies a trigger whose parameters are `sent`.
    #[inline]
    pub fn submit(&mut self, trigger: usize, sent: &[Code]) {
        self.submit_to(&self.rules.by_trigger[trigger], trigger, sent);
    }

    /// Like [`submit`](Self::submit), for a caller who knows that only `candidates` can fire.
    pub fn submit_to(&mut self, candidates: &[usize], trigger: usize, sent: &[Code]) {
        let rules = self.rules;
        let definition = &self.rules.names.triggers[trigger];
        let is_create = matches!(definition.operation, Operation::Create(_));
        let presence = rules.names.objects[definition.object].presence.map_or(1, |slot| self.state[slot]);
        if presence == Code::from(is_create) {
            let error =
                if is_create { CmipError::DuplicateManagedObjectInstance } else { CmipError::NoSuchObjectInstance };
            self.answer = PredictedAnswer::Refused(Denial::Error(error), vec![]);
            return;
        }
        let first = self.fired.len();
        let first_doubt = self.doubtful.len();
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
            self.answer = PredictedAnswer::Open;
            self.forget_doubtful_effects(first_doubt, &definition.default_effects, sent);
        } else if self.fired.len() == first && matches!(definition.operation, Operation::Action(..)) {
            self.answer = PredictedAnswer::Silent;
            if self.forgets() {
                self.doubtful.extend(&rules.by_trigger[trigger]);
                self.forget_doubtful_effects(first_doubt, &[], sent);
            }
        } else {
            self.fire(first, &definition.default_effects, sent, true);
        }
        if !self.changes.is_empty() {
            self.settle();
        }
    }

    /// Applies a trigger that runs in parallel with others, in an unknown order. All that it could change becomes
    /// unknown.
    pub fn race(&mut self, trigger: usize) {
        let rules = self.rules;
        let definition = &self.rules.names.triggers[trigger];
        let assigned = rules.by_trigger[trigger]
            .iter()
            .flat_map(|&rule| &rules.rules[rule].assignments)
            .map(|assignment| assignment.slot);
        for slot in assigned.chain(definition.default_slots()) {
            self.set(slot, UNKNOWN);
        }
        self.doubtful.extend(&rules.by_trigger[trigger]);
        self.forget_doubtful_effects(0, &[], &vec![UNKNOWN; definition.parameters.len()]);
        self.answer = if self.doubtful.is_empty() { PredictedAnswer::Done(vec![]) } else { PredictedAnswer::Open };
        self.settle();
    }

    /// Lets any amount of time pass. If timers fire at more than 1,000 moments, the rest of the time is skipped.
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

    /// Lets time pass. `time` must not be more than the next timer has left.
    pub fn pass(&mut self, time: Code) {
        for timer in &self.rules.timers {
            if is_value(self.state[timer.slot]) {
                self.set(timer.slot, self.state[timer.slot] - time);
            }
        }
        self.settle();
    }

    /// Calls [`align`](Self::align) and fires the timers that have no time left, until nothing more changes.
    pub fn settle(&mut self) {
        let rules = self.rules;
        for round in 0..=MOST_ROUNDS {
            self.align();
            let first = self.fired.len();
            let first_doubt = self.doubtful.len();
            let changes = self.changes.len();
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

    /// Fires the timers of the rules in `fired[first..]`. A timer whose condition is still true will start again.
    fn expire(&mut self, first: usize) {
        for timer in &self.rules.timers {
            if self.fired[first..].contains(&timer.rule) {
                self.set(timer.slot, ABSENT);
            }
        }
        self.fire(first, &[], &[], false);
    }

    /// Updates the slots that depend on others. A new object's attributes get their starting values, a deleted object's
    /// become absent, and timers start or stop according to their guards.
    pub fn align(&mut self) {
        let rules = self.rules;
        let names = &*self.rules.names;
        let is_watcher = matches!(self.policy, UnspecifiedPolicy::Observe);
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

    /// Writes a slot, and records the change.
    #[inline]
    pub fn set(&mut self, slot: usize, code: Code) {
        let before = std::mem::replace(&mut self.state[slot], code);
        if before != code {
            self.changes.push((slot, before));
        }
    }

    #[inline]
    fn forgets(&self) -> bool {
        matches!(self.policy, UnspecifiedPolicy::Forget | UnspecifiedPolicy::Observe)
    }

    /// Picks one of `count` options. After an [`undo`](Self::undo), the picks move on to the next combination.
    fn choose(&mut self, count: usize) -> usize {
        if self.choices_made == self.choices.len() {
            self.choices.push((0, count));
        }
        self.choices_made += 1;
        self.choices[self.choices_made - 1].0
    }
}

/// Whether two replies, or two events of one type, have the same parts with the same values.
pub fn is_same(a: &PartValues<'_>, b: &PartValues<'_>) -> bool {
    a.len() == b.len()
        && a.iter()
            .all(|(part, code)| b.iter().any(|(other, other_code)| (&other.path, other_code) == (&part.path, code)))
}
