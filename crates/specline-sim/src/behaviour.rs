//! Follows behaviour rules: asks them about each trigger, does what they say, and keeps the time for their timers.

use std::time::Duration;

use specline_asn1::{Value, ber};
use specline_case::Operation;
use specline_element::{CmipError, Event, Refusal};
use specline_gdmo::{Attribute, Class, Id, Model, Notification, ObjectName};
use specline_rules::{Denial, GivenPart, ObjectStore, RuleEffect, RuleEngine, TriggerOutcome};

use crate::events::Change;
use crate::serve::Rack;
use crate::tree::{Object, Source, Tree};
use crate::{invent, x721};

/// How many timers may fire while time passes once. Any that fire more often than that lose the rest of it.
const MOST_FIRINGS: usize = 100_000;

/// The element's time, which is as far as any of its managers has come.
#[derive(Default)]
pub(crate) struct Clock {
    pub now: Duration,
    /// The same in whole milliseconds, as rules count. It stands still where there are none.
    pub of_timers: Duration,
}

struct Objects<'o>(&'o Model, &'o Tree);

impl ObjectStore for Objects<'_> {
    fn instances(&self, class: Id<Class>) -> Vec<ObjectName> {
        let is_one = |object: &Object| object.class.is_some_and(|own| self.0.is_a(own, class));
        self.1
            .subtree(&ObjectName::default())
            .filter(|(_, object)| is_one(object))
            .map(|(name, _)| name.clone())
            .collect()
    }

    fn exists(&self, name: &ObjectName) -> bool {
        self.1.get(name).is_some()
    }

    fn read(&self, name: &ObjectName, attribute: Id<Attribute>) -> Option<Value> {
        let Attribute { head, syntax, .. } = &self.0[attribute];
        ber::decode(&self.0.schema, *syntax.as_ref().ok()?, self.1.get(name)?.value(head.known_oid()?)?).ok()
    }
}

impl Rack<'_> {
    /// Follows an actor from now on.
    pub(crate) fn begin(&mut self, actor: RuleEngine) {
        let rules = std::sync::Arc::clone(actor.rules());
        (*self.actor, self.clock.of_timers) = (Some(actor), whole_millis(self.clock.now));
        rules
            .objects()
            .filter_map(|(class, name, _)| Some((class, name?)))
            .for_each(|(class, name)| self.meet(class, name));
    }

    /// Lets the rules know of an object that a request has come to.
    pub(crate) fn meet(&mut self, class: Id<Class>, name: &ObjectName) {
        if let Some(mut deeds) =
            self.actor.as_mut().and_then(|actor| actor.meet(&Objects(self.model, self.tree), class, name))
        {
            // An object of an inventory keeps what that says, also where it is served beside made-up ones.
            let is_listed =
                |name: &ObjectName| self.tree.get(name).is_some_and(|object| object.source == Source::Listed);
            deeds.retain(
                |deed| !matches!(deed, RuleEffect::Write(name, ..) | RuleEffect::Delete(name) if is_listed(name)),
            );
            self.carry_out(&deeds, vec![]);
            self.pass(Duration::ZERO);
        }
    }

    /// What the rules make of a trigger that GDMO permits, before it has changed anything.
    pub(crate) fn consult(&mut self, name: &ObjectName, operation: Operation, value: Option<&Value>) -> TriggerOutcome {
        self.actor
            .as_mut()
            .map(|actor| actor.submit(&Objects(self.model, self.tree), name, operation, value))
            .unwrap_or_default()
    }

    pub(crate) fn denial(&self, acted: &TriggerOutcome) -> Option<Refusal> {
        let model = self.model;
        Some(match acted.denial? {
            Denial::Any => CmipError::ProcessingFailure.into(),
            Denial::Error(error) => error.into(),
            Denial::Specific(id) => invent::specific_error(model, id),
        })
    }

    /// Whether the rules have an object emit one of X.721's reports, which then need not come by itself.
    pub(crate) fn emits(&self, deeds: &[RuleEffect], name: &ObjectName, kind: x721::Registration) -> bool {
        deeds.iter().any(|deed| matches!(deed, RuleEffect::Emit(own, id, _) if own == name && self.model[*id].head.known_oid().is_some_and(|oid| kind.is(oid))))
    }

    /// `changes` are those that the trigger itself has made.
    pub(crate) fn carry_out(&mut self, deeds: &[RuleEffect], changes: Vec<Change>) {
        self.apply(deeds, changes);
        if !deeds.is_empty() && self.actor.as_ref().is_some_and(RuleEngine::has_linked_timers) {
            let more = self.actor.as_mut().map(|actor| actor.pass(&Objects(self.model, self.tree), Duration::ZERO));
            self.apply(&more.unwrap_or_default(), vec![]);
        }
    }

    fn apply(&mut self, deeds: &[RuleEffect], mut changes: Vec<Change>) {
        let model = self.model;
        for deed in deeds {
            match deed {
                RuleEffect::Write(name, attribute, value) => {
                    if let (Some(oid), Ok(syntax)) = (model[*attribute].head.known_oid(), &model[*attribute].syntax) {
                        changes.extend(self.store(name, oid, ber::encode(&model.schema, *syntax, value)));
                    }
                }
                RuleEffect::Create(name, class) => {
                    self.tree
                        .fresh(model, *class, name, Source::Created)
                        .into_iter()
                        .for_each(|object| self.tree.insert(model, name.clone(), object));
                }
                RuleEffect::Emit(name, id, parts) => self.announce(name, &model[*id], parts, &changes),
                RuleEffect::Delete(_) => {}
            }
        }
        // An object that goes may have had something to say.
        for deed in deeds {
            let RuleEffect::Delete(name) = deed else { continue };
            let doomed: Vec<_> = self.tree.subtree(name).map(|(name, _)| name.clone()).collect();
            doomed.iter().for_each(|name| self.tree.remove(name));
        }
    }

    fn announce(&mut self, name: &ObjectName, notification: &Notification, parts: &[GivenPart], changes: &[Change]) {
        let (schema, object) = (&self.model.schema, self.tree.get(name));
        let (Some(object), Some(event_type)) = (object, notification.head.known_oid()) else { return };
        let kind = [x721::STATE_CHANGE, x721::ATTRIBUTE_VALUE_CHANGE].into_iter().find(|kind| kind.is(event_type));
        if let Some(kind) = kind.filter(|_| parts.is_empty() && changes.iter().any(|change| change.object == *name)) {
            return self.report_changes(name, kind, changes);
        }
        let syntax = notification.information.clone().ok().flatten();
        let information = syntax.and_then(|ty| Some(ber::encode(schema, ty, &invent::with_parts(schema, ty, parts)?)));
        let event =
            Event { class: object.class_oid.clone(), name: name.clone(), event_type: event_type.clone(), information };
        self.emit(notification, &event);
    }

    fn next_timeout(&self) -> Option<Duration> {
        Some(self.clock.of_timers.saturating_add(self.actor.as_ref()?.next_due()?))
    }

    fn pass(&mut self, time: Duration) {
        self.clock.of_timers = self.clock.of_timers.saturating_add(time);
        let deeds = self.actor.as_mut().map(|actor| actor.pass(&Objects(self.model, self.tree), time));
        self.carry_out(&deeds.unwrap_or_default(), vec![]);
    }

    /// Brings the element's time up to `now`, unless it is further already.
    pub(crate) fn advance(&mut self, now: Duration) {
        self.clock.now = self.clock.now.max(now);
        let end = whole_millis(self.clock.now);
        for _ in 0..MOST_FIRINGS {
            match self.next_timeout().map(|due| due.min(end) - self.clock.of_timers) {
                Some(time) if !time.is_zero() => self.pass(time),
                _ => break,
            }
        }
        self.clock.of_timers = if self.actor.is_some() { end } else { Duration::ZERO };
    }

    /// Lets a manager's time pass until an event is due for it, but no longer than `wait`. None if its link is lost.
    pub(crate) fn await_event(&mut self, manager: u64, wait: Duration) -> Option<Option<Event>> {
        let deadline = self.outboxes.get(manager)?.now.saturating_add(wait);
        for _ in 0..MOST_FIRINGS {
            let first = self.outboxes.get(manager)?.next_due().map_or(deadline, |due| due.min(deadline));
            let Some(timeout) = self.next_timeout().filter(|&timeout| timeout <= first) else { break };
            self.advance(timeout);
        }
        let outbox = self.outboxes.get(manager)?;
        let (event, now) = (outbox.take(wait), outbox.now);
        self.advance(now);
        Some(event)
    }
}

fn whole_millis(time: Duration) -> Duration {
    Duration::new(time.as_secs(), time.subsec_millis() * 1_000_000)
}
