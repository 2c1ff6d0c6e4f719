//! Behaves as the rules say, for a simulator. That keeps the objects; the actor keeps the variables and the timers.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use specline_asn1::Value;
use specline_case::Operation;
use specline_gdmo::{Attribute, Class, Id, Notification, ObjectName};

use crate::code::{ABSENT, Code, UNKNOWN};
use crate::parts::GivenPart;
use crate::react::{Answer, Reaction, UnspecifiedPolicy};
use crate::rules::{Denial, Rules, SlotKind};
use crate::time;
use crate::worlds::{World, Worlds, are_compatible};

/// The objects of a simulated element.
pub trait ObjectStore {
    /// The objects of a class or its subclasses.
    fn instances(&self, class: Id<Class>) -> Vec<ObjectName>;

    /// Whether there is such an object.
    fn exists(&self, name: &ObjectName) -> bool;

    /// The value of an attribute.
    fn read(&self, name: &ObjectName, attribute: Id<Attribute>) -> Option<Value>;
}

/// Something that the rules make an element do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RuleEffect {
    /// An attribute takes a value.
    Write(ObjectName, Id<Attribute>, Value),
    /// An object comes to be.
    Create(ObjectName, Id<Class>),
    /// An object goes.
    Delete(ObjectName),
    /// An object emits an event, whose information has these parts.
    Emit(ObjectName, Id<Notification>, Vec<GivenPart>),
}

/// What the rules make of a trigger.
#[derive(Debug, Default)]
pub struct TriggerOutcome {
    /// How it is refused, if it is.
    pub denial: Option<Denial>,
    /// The parts of the reply that they give.
    pub reply: Vec<GivenPart>,
    /// What follows, after what the trigger itself does.
    pub effects: Vec<RuleEffect>,
}

/// The part of an element that follows rules. Where they leave a choice, it refuses nothing and changes nothing.
pub struct RuleEngine {
    rules: Arc<Rules>,
    worlds: Worlds<Vec<Code>>,
    /// Whether objects are given their starting values when they are first met.
    is_setting_up: bool,
}

impl RuleEngine {
    /// An actor that takes objects as it finds them, or if `is_setting_up` gives them the values that the rules start
    /// with.
    pub fn new(rules: Arc<Rules>, is_setting_up: bool) -> Self {
        Self { worlds: Worlds::new(&rules, starts(&rules)), rules, is_setting_up }
    }

    /// Its rules.
    pub fn rules(&self) -> &Arc<Rules> {
        &self.rules
    }

    /// Takes note of an object, and of those around it that the rules speak of. Gives nothing if it knew it already.
    /// After these deeds, [`RuleEngine::pass`] starts its timers.
    pub fn meet(&mut self, store: &dyn ObjectStore, class: Id<Class>, name: &ObjectName) -> Option<Vec<RuleEffect>> {
        let rules = Arc::clone(&self.rules);
        let object = rules.object(class, Some(name))?;
        let entry = self
            .worlds
            .enter(&rules, (object, Some(name)), false, |_, _| starts(&rules))
            .filter(|entry| entry.is_first)?;
        let (world, mut met) = (entry.worlds[0], vec![object]);
        for (other, own) in rules.names.objects.iter().enumerate().filter(|&(other, _)| other != object) {
            if self.worlds.all[world].names[other].is_none() {
                let is_near = |found: &ObjectName| {
                    self.worlds.all[world].names.iter().flatten().all(|own| are_compatible(own, found))
                };
                let Some(found) = store.instances(own.class).into_iter().find(is_near) else { continue };
                let is_known = !self.worlds.holding(other, Some(&found)).is_empty();
                self.worlds.bind(world, other, &found);
                self.worlds.all[world].is_met[other] = is_known;
            }
            met.extend((!std::mem::replace(&mut self.worlds.all[world].is_met[other], true)).then_some(other));
        }
        Some(
            met.into_iter()
                .filter(|_| self.is_setting_up)
                .flat_map(|object| self.set_up(store, world, object))
                .collect(),
        )
    }

    fn set_up(&self, store: &dyn ObjectStore, world: usize, object: usize) -> Vec<RuleEffect> {
        let (rules, own) = (&*self.rules, &self.rules.names.objects[object]);
        let Some(name) = self.worlds.all[world].names[object].as_ref().filter(|name| store.exists(name)) else {
            return vec![];
        };
        if own.name.is_some() && own.presence.is_some_and(|slot| rules.names.slots[slot].start == 0) {
            return vec![RuleEffect::Delete(name.clone())];
        }
        let naming = rules.naming_slot(object, name).map(|(slot, _)| slot);
        let slots = own.attributes.iter().filter(|&&slot| Some(slot) != naming);
        slots.filter_map(|&slot| written(rules, &self.worlds.all[world], slot, rules.names.slots[slot].start)).collect()
    }

    /// A trigger that GDMO permits comes to an object that has been met. The host is as it was before it.
    pub fn submit(
        &mut self,
        store: &dyn ObjectStore,
        name: &ObjectName,
        operation: Operation,
        value: Option<&Value>,
    ) -> TriggerOutcome {
        let (rules, mut outcome) = (Arc::clone(&self.rules), TriggerOutcome::default());
        let Some(object) = operation.class().and_then(|class| rules.object(class, Some(name))) else { return outcome };
        let Some(trigger) = rules.trigger(object, operation) else { return outcome };
        let sent = rules.parameters(trigger, value);
        for (rank, world) in self.worlds.holding(object, Some(name)).into_iter().enumerate() {
            let reaction = react(&rules, store, &mut self.worlds.all[world], &mut outcome.effects, |own| {
                own.submit(trigger, &sent)
            });
            match &reaction.answer {
                Answer::Done(parts) if rank == 0 => outcome.reply = rules.names.codes.given(parts),
                &Answer::Refused(denial) if rank == 0 => outcome.denial = Some(denial),
                _ => {}
            }
        }
        outcome
    }

    /// Whether a deed in one world can start or stop a timer in another.
    pub fn has_linked_timers(&self) -> bool {
        self.worlds.all.len() > 1 && self.rules.names.objects.len() > 1 && !self.rules.timers.is_empty()
    }

    /// How long it is until a timer fires.
    pub fn next_due(&self) -> Option<Duration> {
        self.worlds
            .all
            .iter()
            .filter_map(|world| self.rules.next_due(&world.state))
            .map(|(_, left)| time::duration(left))
            .min()
    }

    /// Lets time pass, in whole milliseconds and no more than [`RuleEngine::next_due`].
    pub fn pass(&mut self, store: &dyn ObjectStore, time: Duration) -> Vec<RuleEffect> {
        let (rules, mut effects) = (&*self.rules, vec![]);
        let is_concerned = |world: &&mut World<Vec<Code>>| match time.is_zero() {
            true => !rules.timers.is_empty() && world.is_met.contains(&true),
            false => rules.next_due(&world.state).is_some(),
        };
        for world in self.worlds.all.iter_mut().filter(is_concerned) {
            react(rules, store, world, &mut effects, |reaction| reaction.pass(time::millis(time)));
        }
        effects
    }
}

fn starts(rules: &Rules) -> Vec<Code> {
    rules.names.slots.iter().map(|slot| slot.start).collect()
}

/// Reads a world's objects from the host, lets something happen, and adds what other worlds have not done already.
fn react<'r>(
    rules: &'r Rules,
    store: &dyn ObjectStore,
    world: &mut World<Vec<Code>>,
    effects: &mut Vec<RuleEffect>,
    cause: impl FnOnce(&mut Reaction<'r>),
) -> Reaction<'r> {
    let names = &*rules.names;
    for (slot, own) in names.slots.iter().enumerate() {
        let (SlotKind::Attribute(object, _) | SlotKind::Presence(object)) = own.kind else { continue };
        let Some(name) = &world.names[object] else { continue };
        world.state[slot] = match own.kind {
            SlotKind::Attribute(_, attribute) => match store.read(name, attribute) {
                Some(value) => names.codes.encode(own.ty, &value),
                None if store.exists(name) => UNKNOWN,
                None => ABSENT,
            },
            _ => store.exists(name).into(),
        };
    }
    let mut reaction = Reaction::new(rules, UnspecifiedPolicy::Keep, world.state.clone());
    cause(&mut reaction);
    let before = std::mem::replace(&mut world.state, reaction.state.clone());
    let assigned =
        reaction.fired.iter().flat_map(|&rule| &rules.rules[rule].assignments).filter(|own| own.value.is_some());
    let assigned = assigned.map(|assignment| assignment.slot).unique().collect_vec();
    let (mut own, mut slots) = (vec![], assigned.clone());
    for (object, name) in names.objects.iter().zip(&world.names) {
        let Some((slot, name)) =
            object.presence.zip(name.clone()).filter(|(slot, _)| before[*slot] != world.state[*slot])
        else {
            continue;
        };
        slots.extend(&object.attributes);
        if assigned.contains(&slot) {
            own.push(if world.state[slot] == 1 {
                RuleEffect::Create(name, object.class)
            } else {
                RuleEffect::Delete(name)
            });
        }
    }
    own.extend(slots.into_iter().unique().filter_map(|slot| written(rules, world, slot, world.state[slot])));
    own.extend(reaction.events.iter().filter_map(|event| {
        Some(RuleEffect::Emit(
            world.names[event.emission.object].clone()?,
            event.emission.notification,
            names.codes.given(&event.parts),
        ))
    }));
    own.retain(|effect| !effects.contains(effect));
    effects.append(&mut own);
    reaction
}

fn written<S>(rules: &Rules, world: &World<S>, slot: usize, code: Code) -> Option<RuleEffect> {
    let own = &rules.names.slots[slot];
    let SlotKind::Attribute(object, attribute) = own.kind else { return None };
    Some(RuleEffect::Write(world.names[object].clone()?, attribute, rules.names.codes.decode(own.ty, code)?))
}
