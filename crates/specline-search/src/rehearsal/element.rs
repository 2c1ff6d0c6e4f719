//! What is known of an element while a case is played, and what each step does to it.

use rustc_hash::FxHashMap;
use specline_asn1::Value;
use specline_case::{Address, Enclosure, Expected, LineHistory, Operation, Step};
use specline_element::{CmipError, ModifyOperator};
use specline_gdmo::{Attribute, Class, Id, ObjectName};
use specline_rules::code::{ABSENT, Code, UNKNOWN, is_value};
use specline_rules::react::{Emitted, Flaw, PredictedAnswer, Reaction, UnspecifiedPolicy};
use specline_rules::rules::{Denial, Rules, SlotKind};
use specline_rules::time;
use specline_rules::worlds::Worlds;

/// How many timers may fire in one wait. After that, all timers become unknown.
const MOST_FIRINGS: usize = 100_000;

/// An object of the rules, in one of its worlds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub world: usize,
    pub object: usize,
}

/// What one step has caused so far.
pub(crate) struct StepResult<'r> {
    pub place: Option<Place>,
    pub trigger: Option<usize>,
    pub answer: PredictedAnswer<'r>,
    /// Whether the answer comes from the rules. Otherwise it is only what GDMO would lead one to expect.
    pub is_ruled: bool,
    pub fired: Vec<usize>,
    /// Each event, with its time and its world.
    pub events: Vec<(Code, usize, Emitted<'r>)>,
    pub flaw: Option<Flaw<'r>>,
    /// The value of the step's attribute before an ADD or a REMOVE, if that is known.
    pub before: Option<Value>,
    /// The time since the step began.
    pub now: Code,
    /// The greatest tolerance of the timers that have fired.
    pub tolerance: Code,
}

/// What is known of one world.
#[derive(Clone)]
pub(crate) struct WorldState {
    pub now: Vec<Code>,
    /// The state before the case.
    pub start: Vec<Code>,
    /// For each timer, its length when it last started.
    lengths: Vec<Code>,
    /// For each slot, the rule that last gave it a value.
    pub writers: Vec<Option<usize>>,
}

/// Identifies an attribute that the rules do not use.
type PlainAttribute = (Option<Address>, Id<Class>, Id<Attribute>);

/// All that is known of the element at one point in a case.
pub(crate) struct KnownElement<'r> {
    pub rules: &'r Rules,
    pub worlds: Worlds<WorldState>,
    /// The values that the case has set in attributes which the rules do not use.
    plain: Vec<(PlainAttribute, Option<Value>)>,
    pub history: Vec<LineHistory>,
    /// The objects of the lines that have labels.
    labelled: FxHashMap<specline_asn1::Name, Option<Place>>,
    /// The rule of the first timer that ran during the case.
    pub timed: Option<usize>,
    /// Changes, each as a world and a slot, that have not yet been copied to the worlds which share the slot's object.
    unshared: Vec<(usize, usize)>,
}

impl WorldState {
    fn new(rules: &Rules, state: Vec<Code>) -> Self {
        let lengths = rules.timers.iter().map(|timer| state[timer.slot]).collect();
        Self { start: state.clone(), writers: vec![None; state.len()], now: state, lengths }
    }
}

impl<'r> KnownElement<'r> {
    /// The element at home. Objects that `steps` name, and do not create, have those names from the start.
    pub(crate) fn new(rules: &'r Rules, home: Vec<Code>, steps: &[Step]) -> Self {
        let mut worlds = Worlds::new(rules, WorldState::new(rules, home));
        let needs_object = |step: &&Step| {
            !step.form.expects_error()
                && step.form.scoping.is_none()
                && !matches!(step.form.operation, Operation::Create(_))
        };
        for step in steps.iter().filter(needs_object) {
            let Some((class, name)) = step.form.operation.class().zip(name_of(step)) else { continue };
            let is_made = |object| {
                steps.iter().any(|other| match other.form.operation {
                    Operation::Create(made) => rules.object(made, name_of(other)) == Some(object),
                    _ => false,
                })
            };
            if let Some(object) =
                rules.object(class, Some(name)).filter(|&object| worlds.awaits(object, name) && !is_made(object))
            {
                worlds.bind(0, object, name);
            }
        }
        Self {
            rules,
            worlds,
            plain: vec![],
            history: vec![],
            labelled: FxHashMap::default(),
            timed: None,
            unshared: vec![],
        }
    }

    pub(crate) fn state(&self, world: usize) -> &[Code] {
        &self.worlds.all[world].state.now
    }

    /// The object that a line or an expectation refers to, in each world that holds it. `is_create` says that the line
    /// creates the object, so that it did not exist before.
    pub(crate) fn locate(&mut self, class: Id<Class>, at: Option<&Address>, is_create: bool) -> Vec<Place> {
        let rules = self.rules;
        let name = match at {
            Some(Address::Deferred(reference)) => {
                let line = self.labelled.get(&reference.label).filter(|_| reference.is_whole_line());
                return line.copied().flatten().into_iter().collect();
            }
            Some(Address::Name(name)) => Some(name),
            None => None,
        };
        let fork = |nearest: &WorldState, shared: &[usize]| {
            let mut known = WorldState::new(rules, rules.home());
            for slot in shared.iter().flat_map(|&object| rules.slots_in(object)) {
                known.now[slot] = nearest.now[slot];
                known.start[slot] = nearest.start[slot];
            }
            known
        };
        let object = rules
            .object(class, name)
            .filter(|&object| !(is_create && name.is_none() && rules.names.objects[object].name.is_some()));
        let Some(entry) = object.and_then(|object| self.worlds.enter(rules, (object, name), is_create, fork)) else {
            return vec![];
        };
        let object = &rules.names.objects[entry.object];
        if entry.is_first && object.name.is_none() {
            let presence = object.presence.map(|slot| (slot, Code::from(!is_create)));
            let naming = name.and_then(|name| rules.naming_slot(entry.object, name));
            let known = &mut self.worlds.all[entry.worlds[0]].state;
            for state in [&mut known.now, &mut known.start] {
                let mut reaction = Reaction::new(rules, UnspecifiedPolicy::Forget, std::mem::take(state));
                for (slot, code) in presence.into_iter().chain(naming) {
                    reaction.set(slot, code);
                }
                reaction.align();
                *state = reaction.state;
            }
        }
        entry.worlds.into_iter().map(|world| Place { world, object: entry.object }).collect()
    }

    /// Sends a step's trigger. `is_racing` says that other steps which concern the rules run at the same time.
    pub(crate) fn perform(&mut self, step: &Step, is_racing: bool) -> StepResult<'r> {
        let rules = self.rules;
        let form = &step.form;
        let operation = step.form.operation;
        let is_missing = |error| matches!(error, CmipError::NoSuchObjectInstance | CmipError::InvalidObjectInstance);
        let expects_missing = form
            .expectations
            .iter()
            .any(|expectation| matches!(expectation.what, Expected::Error(Some(error)) if is_missing(error)));
        // A line that expects a new name not to exist must not make that name an object of the rules.
        let is_stranger = expects_missing
            && operation
                .class()
                .zip(name_of(step))
                .and_then(|(class, name)| rules.object(class, Some(name)))
                .is_some_and(|object| self.worlds.holding(object, name_of(step)).is_empty());
        let is_create = matches!(operation, Operation::Create(_));
        let places = operation
            .class()
            .filter(|_| !is_stranger)
            .map(|class| self.locate(class, step.at.as_ref(), is_create))
            .unwrap_or_default();
        let place = places.first().copied();
        let trigger = place.and_then(|place| rules.trigger(place.object, operation));
        let mut result = StepResult::new(place, trigger);
        if let Operation::Modify(class, attribute, ModifyOperator::AddValues | ModifyOperator::RemoveValues) = operation
        {
            result.before = self.read(place, (step.at.clone(), class, attribute));
        }
        if let Some(label) = &form.label {
            self.labelled.insert(label.clone(), place);
        }
        self.history.push(LineHistory {
            object: name_of(step).cloned(),
            value: step.value.clone(),
            ..LineHistory::new(form)
        });
        let has_rules = trigger.is_some_and(|trigger| !rules.by_trigger[trigger].is_empty());
        let has_presence = place.is_some_and(|place| rules.names.objects[place.object].presence.is_some());
        let is_gone = place.is_some_and(|place| {
            rules.names.objects[place.object].presence.is_some_and(|slot| self.state(place.world)[slot] == 0)
        });
        match trigger {
            _ if step.is_forbidden(rules.model()) => {
                result.answer = PredictedAnswer::Refused(Denial::Any, vec![]);
                result.is_ruled = true;
            }
            _ if is_gone && !is_create && !matches!(operation, Operation::Wait(..)) => {
                result.answer = PredictedAnswer::Refused(Denial::Error(CmipError::NoSuchObjectInstance), vec![]);
                result.is_ruled = true;
            }
            // The line expects an error for a reason that the rules do not cover.
            _ if form.expects_error() && !has_rules && !(has_presence && is_create && !is_gone) => {
                result.answer = PredictedAnswer::Silent
            }
            Some(trigger) => {
                let sent = rules.parameters(trigger, step.value.as_ref());
                for (rank, place) in places.iter().enumerate() {
                    let answer = self.react(place.world, &mut result, |reaction| {
                        if is_racing { reaction.race(trigger) } else { reaction.submit(trigger, &sent) }
                    });
                    if rank == 0 {
                        result.answer = answer;
                        result.is_ruled = true;
                    }
                }
                self.share(&mut result);
            }
            None if matches!(operation, Operation::Action(..)) => result.answer = PredictedAnswer::Silent,
            None => {}
        }
        self.note_plain(step, &result.answer);
        result
    }

    /// Notes a scoped line. Whatever was known of the attribute that it changes is forgotten.
    pub(crate) fn pass_over(&mut self, step: &Step) -> StepResult<'r> {
        self.history.push(LineHistory { value: step.value.clone(), ..LineHistory::new(&step.form) });
        if let Operation::Modify(_, changed, _) = step.form.operation {
            self.plain.retain(|((.., attribute), _)| *attribute != changed);
        }
        StepResult::new(None, None)
    }

    /// Records the value that a step gives its attribute, in case the rules do not use that attribute.
    fn note_plain(&mut self, step: &Step, answer: &PredictedAnswer<'_>) {
        let Operation::Modify(class, attribute, operator) = step.form.operation else { return };
        let value = match operator {
            _ if matches!(answer, PredictedAnswer::Refused(..) | PredictedAnswer::Silent) => return,
            _ if matches!(answer, PredictedAnswer::Open) => None,
            ModifyOperator::Replace => step.value.clone(),
            ModifyOperator::SetToDefault => {
                self.rules.model()[class].field(attribute).and_then(|field| field.default.clone())
            }
            _ => None,
        };
        self.plain.push(((step.at.clone(), class, attribute), value));
    }

    /// An attribute's value, if it is known.
    pub(crate) fn read(&self, place: Option<Place>, plain: PlainAttribute) -> Option<Value> {
        let names = &self.rules.names;
        match place.and_then(|place| Some((place.world, names.slot_of(place.object, plain.2)?))) {
            Some((world, slot)) => names.codes.decode(names.slots[slot].ty, self.state(world)[slot]),
            None => self
                .plain
                .iter()
                .rfind(|(written, _)| *written == plain)?
                .1
                .clone()
                .filter(|value| !value.is_deferred()),
        }
    }

    /// Applies `cause` to one world, and adds what happens to `result`.
    pub(crate) fn react(
        &mut self,
        world: usize,
        result: &mut StepResult<'r>,
        cause: impl FnOnce(&mut Reaction<'r>),
    ) -> PredictedAnswer<'r> {
        let rules = self.rules;
        let known = &mut self.worlds.all[world].state;
        let mut reaction = Reaction::new(rules, UnspecifiedPolicy::Forget, std::mem::take(&mut known.now));
        cause(&mut reaction);
        for (timer, length) in rules.timers.iter().zip(&mut known.lengths) {
            let left = reaction.state[timer.slot];
            if reaction.fired.contains(&timer.rule) {
                result.tolerance = result.tolerance.max(time::tolerance(timer.tolerance, (*length).max(0)));
            }
            if reaction.changes.contains(&(timer.slot, ABSENT)) {
                *length = left;
            }
            let has_run = is_value(left) || reaction.fired.contains(&timer.rule) && *length > 0;
            if has_run {
                self.timed.get_or_insert(timer.rule);
            }
        }
        for &rule in reaction.fired.iter().chain(&reaction.doubtful) {
            for assignment in &rules.rules[rule].assignments {
                known.writers[assignment.slot] = Some(rule);
            }
        }
        known.now = reaction.state;
        if self.worlds.all.len() > 1 {
            self.unshared.extend(reaction.changes.iter().map(|&(slot, _)| (world, slot)));
        }
        result.fired.extend(reaction.fired);
        // Every world that shares an object emits that object's events, but each event must count only once.
        let is_echo = |event: &Emitted<'_>| {
            let mut earlier = result.events.iter().filter(|(at, other, _)| *at == result.now && *other != world);
            earlier.any(|(_, other, earlier)| {
                std::ptr::eq(earlier.emission, event.emission)
                    && self.worlds.sharing(world, event.emission.object).contains(other)
            })
        };
        let events: Vec<_> = reaction
            .events
            .into_iter()
            .filter(|event| !is_echo(event))
            .map(|event| (result.now, world, event))
            .collect();
        result.events.extend(events);
        result.flaw = result.flaw.take().or(reaction.flaws.into_iter().next());
        reaction.answer
    }

    /// Copies changes to the other worlds that share the changed objects, and lets those worlds react.
    fn share(&mut self, result: &mut StepResult<'r>) {
        const MOST_ROUNDS: usize = 100;
        for _ in 0..MOST_ROUNDS {
            for (world, slot) in std::mem::take(&mut self.unshared) {
                let (SlotKind::Attribute(object, _) | SlotKind::Presence(object)) = self.rules.names.slots[slot].kind
                else {
                    continue;
                };
                let code = self.state(world)[slot];
                for other in self.worlds.sharing(world, object) {
                    if self.state(other)[slot] != code {
                        self.worlds.all[other].state.now[slot] = code;
                        self.react(other, result, Reaction::settle);
                    }
                }
            }
        }
    }

    /// How long it is until a timer fires.
    pub(crate) fn next_due(&self) -> Option<Code> {
        self.worlds.all.iter().filter_map(|world| self.rules.next_due(&world.state.now)).map(|(_, left)| left).min()
    }

    /// Lets time pass until the next timer fires, or until the step has lasted `end`. Returns false if no time was
    /// left.
    pub(crate) fn tick(&mut self, result: &mut StepResult<'r>, end: Code) -> bool {
        let time = self.next_due().unwrap_or(Code::MAX).min(end - result.now);
        if time <= 0 {
            return false;
        }
        result.now += time;
        let timers = &self.rules.timers;
        let is_spent = result.fired.len() > MOST_FIRINGS;
        for world in (0..self.worlds.all.len()).filter(|_| !timers.is_empty()) {
            self.react(world, result, |reaction| {
                if is_spent {
                    for timer in timers {
                        reaction.set(timer.slot, UNKNOWN);
                    }
                }
                reaction.pass(time);
            });
        }
        self.share(result);
        true
    }

    pub(crate) fn wait_until(&mut self, result: &mut StepResult<'r>, end: Code) {
        while self.tick(result, end) {}
    }
}

impl StepResult<'_> {
    pub(crate) fn new(place: Option<Place>, trigger: Option<usize>) -> Self {
        Self {
            place,
            trigger,
            answer: PredictedAnswer::Done(vec![]),
            is_ruled: false,
            fired: vec![],
            events: vec![],
            flaw: None,
            before: None,
            now: 0,
            tolerance: 0,
        }
    }
}

fn name_of(step: &Step) -> Option<&ObjectName> {
    if let Some(Address::Name(name)) = &step.at { Some(name) } else { None }
}

/// For each step, whether a parallel step could change the state that it meets.
pub(crate) fn racing(rules: &Rules, steps: &[Step]) -> Vec<bool> {
    let is_active =
        |step: &Step| rules.concerns(step.form.operation) && !matches!(step.form.operation, Operation::Get(..));
    let races = |step: &Step| {
        !step.form.nest.is_empty()
            && steps
                .iter()
                .any(|other| Enclosure::are_concurrent(&step.form.nest, &other.form.nest) && is_active(other))
    };
    steps.iter().map(races).collect()
}
