//! Runs the rules for a simulator. The simulator keeps the objects, and the engine keeps the variables and timers.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use specline_asn1::Value;
use specline_case::Operation;
use specline_gdmo::{Attribute, Class, Id, Notification, ObjectName};

use crate::code::{ABSENT, Code, UNKNOWN};
use crate::parts::GivenPart;
use crate::react::{PredictedAnswer, Reaction, UnspecifiedPolicy};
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
    /// An object is created.
    Create(ObjectName, Id<Class>),
    /// An object is deleted.
    Delete(ObjectName),
    /// An object emits an event, whose information has these parts.
    Emit(ObjectName, Id<Notification>, Vec<GivenPart>),
}

/// What the rules say of one trigger.
#[derive(Debug, Default)]
pub struct TriggerOutcome {
    /// How the trigger is refused, if it is.
    pub denial: Option<Denial>,
    /// The parts of the specific error's value that the rules give.
    pub error_value: Vec<GivenPart>,
    /// The parts of the reply that the rules give.
    pub reply: Vec<GivenPart>,
    /// What the simulator must do after the trigger's own effect.
    pub effects: Vec<RuleEffect>,
}

/// Makes a simulated element follow rules. Where they leave an outcome unspecified, it accepts the trigger and changes
/// nothing.
pub struct RuleEngine {
    rules: Arc<Rules>,
    worlds: Worlds<Vec<Code>>,
    /// Whether objects are given their starting values when they are first met.
    is_setting_up: bool,
}

impl RuleEngine {
    /// Makes an engine. If `is_setting_up`, it gives objects the rules' starting values. Otherwise they keep the values
    /// that they have.
    pub fn new(rules: Arc<Rules>, is_setting_up: bool) -> Self {
        Self { worlds: Worlds::new(&rules, starts(&rules)), rules, is_setting_up }
    }

    /// Its rules.
    pub fn rules(&self) -> &Arc<Rules> {
        &self.rules
    }

    /// Starts tracking an object, and the related objects that the rules use. Returns the effects that set them up.
    ///
    /// Returns `None` if the object is already tracked, or is outside the rules. After applying the effects, call
    /// [`RuleEngine::pass`] to start the object's timers.
    pub fn meet(&mut self, store: &dyn ObjectStore, class: Id<Class>, name: &ObjectName) -> Option<Vec<RuleEffect>> {
        let rules = Arc::clone(&self.rules);
        let object = rules.object(class, Some(name))?;
        let entry = self
            .worlds
            .enter(&rules, (object, Some(name)), false, |_, _| starts(&rules))
            .filter(|entry| entry.is_first)?;
        let world = entry.worlds[0];
        let mut met = vec![object];
        for (other, definition) in rules.names.objects.iter().enumerate().filter(|&(other, _)| other != object) {
            if self.worlds.all[world].names[other].is_none() {
                let is_near = |found: &ObjectName| {
                    self.worlds.all[world].names.iter().flatten().all(|known| are_compatible(known, found))
                };
                let Some(found) = store.instances(definition.class).into_iter().find(is_near) else { continue };
                let is_known = !self.worlds.holding(other, Some(&found)).is_empty();
                self.worlds.bind(world, other, &found);
                self.worlds.all[world].is_met[other] = is_known;
            }
            if !self.worlds.all[world].is_met[other] {
                self.worlds.all[world].is_met[other] = true;
                met.push(other);
            }
        }
        if !self.is_setting_up {
            return Some(vec![]);
        }
        Some(met.into_iter().flat_map(|object| self.set_up(store, world, object)).collect())
    }

    /// The effects that give an object its starting values, or that delete it if it starts absent.
    fn set_up(&self, store: &dyn ObjectStore, world: usize, object: usize) -> Vec<RuleEffect> {
        let rules = &*self.rules;
        let definition = &self.rules.names.objects[object];
        let Some(name) = self.worlds.all[world].names[object].as_ref().filter(|name| store.exists(name)) else {
            return vec![];
        };
        if definition.name.is_some() && definition.presence.is_some_and(|slot| rules.names.slots[slot].start == 0) {
            return vec![RuleEffect::Delete(name.clone())];
        }
        let naming = rules.naming_slot(object, name).map(|(slot, _)| slot);
        let slots = definition.attributes.iter().filter(|&&slot| Some(slot) != naming);
        slots.filter_map(|&slot| written(rules, &self.worlds.all[world], slot, rules.names.slots[slot].start)).collect()
    }

    /// Applies a trigger that GDMO permits to an object that [`meet`](Self::meet) has seen. `store` must not show the
    /// trigger's effect yet.
    pub fn submit(
        &mut self,
        store: &dyn ObjectStore,
        name: &ObjectName,
        operation: Operation,
        value: Option<&Value>,
    ) -> TriggerOutcome {
        let rules = Arc::clone(&self.rules);
        let mut outcome = TriggerOutcome::default();
        let Some(object) = operation.class().and_then(|class| rules.object(class, Some(name))) else { return outcome };
        let Some(trigger) = rules.trigger(object, operation) else { return outcome };
        let sent = rules.parameters(trigger, value);
        for (rank, world) in self.worlds.holding(object, Some(name)).into_iter().enumerate() {
            let reaction = react(&rules, store, &mut self.worlds.all[world], &mut outcome.effects, |reaction| {
                reaction.submit(trigger, &sent)
            });
            match &reaction.answer {
                PredictedAnswer::Done(parts) if rank == 0 => outcome.reply = rules.names.codes.given(parts),
                PredictedAnswer::Refused(denial, parts) if rank == 0 => {
                    outcome.denial = Some(*denial);
                    outcome.error_value = rules.names.codes.given(parts);
                }
                _ => {}
            }
        }
        outcome
    }

    /// Whether an effect on one object can start or stop a timer that is tracked for another object of the same class.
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

    /// Lets time pass, in whole milliseconds. `time` must not be more than [`RuleEngine::next_due`].
    pub fn pass(&mut self, store: &dyn ObjectStore, time: Duration) -> Vec<RuleEffect> {
        let rules = &*self.rules;
        let mut effects = vec![];
        let is_concerned = |world: &&mut World<Vec<Code>>| {
            if time.is_zero() {
                !rules.timers.is_empty() && world.is_met.contains(&true)
            } else {
                rules.next_due(&world.state).is_some()
            }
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

/// Loads a world's state from the store, applies `cause` to it, and appends the resulting effects.
///
/// Worlds can share objects, so an effect that is already in `effects` is not added again.
fn react<'r>(
    rules: &'r Rules,
    store: &dyn ObjectStore,
    world: &mut World<Vec<Code>>,
    effects: &mut Vec<RuleEffect>,
    cause: impl FnOnce(&mut Reaction<'r>),
) -> Reaction<'r> {
    let names = &*rules.names;
    for (slot, definition) in names.slots.iter().enumerate() {
        let (SlotKind::Attribute(object, _) | SlotKind::Presence(object)) = definition.kind else { continue };
        let Some(name) = &world.names[object] else { continue };
        world.state[slot] = match definition.kind {
            SlotKind::Attribute(_, attribute) => match store.read(name, attribute) {
                Some(value) => names.codes.encode(definition.ty, &value),
                None if store.exists(name) => UNKNOWN,
                None => ABSENT,
            },
            _ => store.exists(name).into(),
        };
    }
    let mut reaction = Reaction::new(rules, UnspecifiedPolicy::Keep, world.state.clone());
    cause(&mut reaction);
    let before = std::mem::replace(&mut world.state, reaction.state.clone());
    let assigned = reaction
        .fired
        .iter()
        .flat_map(|&rule| &rules.rules[rule].assignments)
        .filter(|assignment| assignment.value.is_some());
    let assigned = assigned.map(|assignment| assignment.slot).unique().collect_vec();
    let mut new_effects = vec![];
    let mut slots = assigned.clone();
    for (object, name) in names.objects.iter().zip(&world.names) {
        let Some((slot, name)) =
            object.presence.zip(name.clone()).filter(|(slot, _)| before[*slot] != world.state[*slot])
        else {
            continue;
        };
        slots.extend(&object.attributes);
        if assigned.contains(&slot) {
            new_effects.push(if world.state[slot] == 1 {
                RuleEffect::Create(name, object.class)
            } else {
                RuleEffect::Delete(name)
            });
        }
    }
    new_effects.extend(slots.into_iter().unique().filter_map(|slot| written(rules, world, slot, world.state[slot])));
    new_effects.extend(reaction.events.iter().filter_map(|event| {
        Some(RuleEffect::Emit(
            world.names[event.emission.object].clone()?,
            event.emission.notification,
            names.codes.given(&event.parts),
        ))
    }));
    new_effects.retain(|effect| !effects.contains(effect));
    effects.append(&mut new_effects);
    reaction
}

/// The effect that writes `code` to a slot, if the slot is an attribute and the code is a value.
fn written<S>(rules: &Rules, world: &World<S>, slot: usize, code: Code) -> Option<RuleEffect> {
    let definition = &rules.names.slots[slot];
    let SlotKind::Attribute(object, attribute) = definition.kind else { return None };
    Some(RuleEffect::Write(world.names[object].clone()?, attribute, rules.names.codes.decode(definition.ty, code)?))
}
