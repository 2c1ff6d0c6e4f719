//! Follows a plan's rules: asks them about each trigger, applies their effects, and keeps the time for their timers.

use std::time::Duration;

use specline_asn1::{Value, ber};
use specline_case::Operation;
use specline_element::{CmipError, Event, Refusal};
use specline_gdmo::{Attribute, Class, Id, Model, Notification, ObjectName};
use specline_rules::{Denial, GivenPart, ObjectStore, RuleEffect, RuleEngine, TriggerOutcome};

use crate::events::AttributeChange;
use crate::serve::SimulatedElement;
use crate::tree::{ManagedObject, ObjectOrigin, Tree};
use crate::{invent, x721};

/// The most timer firings in one advance of the clock. After that, the timers miss the rest of the advance.
const MOST_FIRINGS: usize = 100_000;

/// The element's virtual time. It is the latest time that any of its managers has reached.
#[derive(Default)]
pub(crate) struct Clock {
    pub now: Duration,
    /// The same time in whole milliseconds, which is how rules count. It stays zero if there are no rules.
    pub of_timers: Duration,
}

/// Gives the rules read access to the element's objects.
struct RulesHost<'o> {
    model: &'o Model,
    tree: &'o Tree,
}

impl ObjectStore for RulesHost<'_> {
    fn instances(&self, class: Id<Class>) -> Vec<ObjectName> {
        let is_one = |object: &ManagedObject| object.class.is_some_and(|own| self.model.is_a(own, class));
        self.tree
            .subtree(&ObjectName::default())
            .filter(|(_, object)| is_one(object))
            .map(|(name, _)| name.clone())
            .collect()
    }

    fn exists(&self, name: &ObjectName) -> bool {
        self.tree.get(name).is_some()
    }

    fn read(&self, name: &ObjectName, attribute: Id<Attribute>) -> Option<Value> {
        let Attribute { head, syntax, .. } = &self.model[attribute];
        let octets = self.tree.get(name)?.value(head.known_oid()?)?;
        ber::decode(&self.model.schema, *syntax.as_ref().ok()?, octets).ok()
    }
}

impl SimulatedElement<'_> {
    /// Follows this actor's rules from now on.
    pub(crate) fn start_rules(&mut self, actor: RuleEngine) {
        let rules = std::sync::Arc::clone(actor.rules());
        *self.actor = Some(actor);
        self.clock.of_timers = whole_millis(self.clock.now);
        for (class, name, _) in rules.objects() {
            if let Some(name) = name {
                self.introduce_to_rules(class, name);
            }
        }
    }

    /// Tells the rules about an object that a request has reached, and applies the starting values that they give it.
    pub(crate) fn introduce_to_rules(&mut self, class: Id<Class>, name: &ObjectName) {
        let Some(actor) = self.actor else { return };
        let Some(mut effects) = actor.meet(&RulesHost { model: self.model, tree: self.tree }, class, name) else {
            return;
        };
        // An object from an inventory keeps the inventory's values, even if made-up objects are served beside it.
        let is_listed =
            |name: &ObjectName| self.tree.get(name).is_some_and(|object| object.origin == ObjectOrigin::Listed);
        effects.retain(
            |effect| !matches!(effect, RuleEffect::Write(name, ..) | RuleEffect::Delete(name) if is_listed(name)),
        );
        self.apply_rule_effects(&effects, vec![]);
        self.pass_time(Duration::ZERO);
    }

    /// Asks the rules about a trigger that GDMO permits, before the trigger has changed anything.
    pub(crate) fn ask_rules(
        &mut self,
        name: &ObjectName,
        operation: Operation,
        value: Option<&Value>,
    ) -> TriggerOutcome {
        self.actor
            .as_mut()
            .map(|actor| actor.submit(&RulesHost { model: self.model, tree: self.tree }, name, operation, value))
            .unwrap_or_default()
    }

    /// The refusal that the rules give a trigger, if they refuse it.
    pub(crate) fn refusal_by_rules(&self, acted: &TriggerOutcome) -> Option<Refusal> {
        let model = self.model;
        Some(match acted.denial? {
            Denial::Any => CmipError::ProcessingFailure.into(),
            Denial::Error(error) => error.into(),
            Denial::Specific(id) => invent::specific_error(model, id, &acted.error_value),
        })
    }

    /// Whether the rules make an object emit this X.721 notification. The simulator then does not emit its own.
    pub(crate) fn emits(&self, effects: &[RuleEffect], name: &ObjectName, kind: x721::Registration) -> bool {
        let is_of_kind = |id: Id<Notification>| self.model[id].head.known_oid().is_some_and(|oid| kind.is(oid));
        effects.iter().any(|effect| matches!(effect, RuleEffect::Emit(own, id, _) if own == name && is_of_kind(*id)))
    }

    /// Applies the effects of rules. `changes` are those that the trigger itself has made.
    pub(crate) fn apply_rule_effects(&mut self, effects: &[RuleEffect], changes: Vec<AttributeChange>) {
        self.apply(effects, changes);
        if !effects.is_empty() && self.actor.as_ref().is_some_and(RuleEngine::has_linked_timers) {
            let more = self
                .actor
                .as_mut()
                .map(|actor| actor.pass(&RulesHost { model: self.model, tree: self.tree }, Duration::ZERO));
            self.apply(&more.unwrap_or_default(), vec![]);
        }
    }

    fn apply(&mut self, effects: &[RuleEffect], mut changes: Vec<AttributeChange>) {
        let model = self.model;
        for effect in effects {
            match effect {
                RuleEffect::Write(name, attribute, value) => {
                    if let (Some(oid), Ok(syntax)) = (model[*attribute].head.known_oid(), &model[*attribute].syntax) {
                        changes.extend(self.store(name, oid, ber::encode(&model.schema, *syntax, value)));
                        self.after_change(name, oid);
                    }
                }
                RuleEffect::Create(name, class) => {
                    if let Some(object) = self.tree.new_object(model, *class, name, ObjectOrigin::Created) {
                        self.tree.insert(model, name.clone(), object);
                    }
                }
                RuleEffect::Emit(name, id, parts) => self.emit_for_rules(name, &model[*id], parts, &changes),
                RuleEffect::Delete(_) => {}
            }
        }
        // Objects are deleted last, so that they can still emit their events.
        for effect in effects {
            if let RuleEffect::Delete(name) = effect {
                self.with_removal(name, |element| element.tree.remove_subtree(name));
            }
        }
    }

    /// Emits a notification for the rules. If they give no parts for a `stateChange` or an `attributeValueChange`, it
    /// reports the object's `changes`.
    fn emit_for_rules(
        &mut self,
        name: &ObjectName,
        notification: &Notification,
        parts: &[GivenPart],
        changes: &[AttributeChange],
    ) {
        let schema = &self.model.schema;
        let (Some(object), Some(event_type)) = (self.tree.get(name), notification.head.known_oid()) else { return };
        let kind = [x721::STATE_CHANGE, x721::ATTRIBUTE_VALUE_CHANGE].into_iter().find(|kind| kind.is(event_type));
        if let Some(kind) = kind.filter(|_| parts.is_empty() && changes.iter().any(|change| change.object == *name)) {
            return self.report_changes(name, kind, changes);
        }
        let class = object.class_oid.clone();
        let Some(parts) = self.complete_by_profile(name, notification, parts) else { return };
        let syntax = notification.information.clone().ok().flatten();
        let information = syntax.and_then(|ty| Some(ber::encode(schema, ty, &invent::with_parts(schema, ty, &parts)?)));
        let event = Event { class, name: name.clone(), event_type: event_type.clone(), information };
        self.emit(notification, &event);
    }

    /// The time at which the next timer of the rules fires.
    fn next_timeout(&self) -> Option<Duration> {
        Some(self.clock.of_timers.saturating_add(self.actor.as_ref()?.next_due()?))
    }

    fn pass_time(&mut self, time: Duration) {
        self.clock.of_timers = self.clock.of_timers.saturating_add(time);
        let effects =
            self.actor.as_mut().map(|actor| actor.pass(&RulesHost { model: self.model, tree: self.tree }, time));
        self.apply_rule_effects(&effects.unwrap_or_default(), vec![]);
    }

    /// Advances the element's time to `now`, unless it is later already, and fires the timers that come due.
    pub(crate) fn advance(&mut self, now: Duration) {
        self.clock.now = self.clock.now.max(now);
        let end = whole_millis(self.clock.now);
        for _ in 0..MOST_FIRINGS {
            match self.next_timeout().map(|due| due.min(end) - self.clock.of_timers) {
                Some(time) if !time.is_zero() => self.pass_time(time),
                _ => break,
            }
        }
        self.clock.of_timers = if self.actor.is_some() { end } else { Duration::ZERO };
    }

    /// Advances a manager's time until an event is due for it, but by no more than `wait`. The outer `None` means that
    /// its link is lost.
    pub(crate) fn await_event(&mut self, manager: u64, wait: Duration) -> Option<Option<Event>> {
        let deadline = self.outboxes.get(manager)?.now.saturating_add(wait);
        for _ in 0..MOST_FIRINGS {
            let first = self.outboxes.get(manager)?.next_due().map_or(deadline, |due| due.min(deadline));
            let Some(timeout) = self.next_timeout().filter(|&timeout| timeout <= first) else { break };
            self.advance(timeout);
        }
        let outbox = self.outboxes.get(manager)?;
        let event = outbox.take(wait);
        let now = outbox.now;
        self.advance(now);
        Some(event)
    }
}

fn whole_millis(time: Duration) -> Duration {
    Duration::new(time.as_secs(), time.subsec_millis() * 1_000_000)
}
