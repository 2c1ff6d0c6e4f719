//! What the standard models mean: M.3100's fabric and alarm lists, Q.821's alarm summary, and X.735's logs.
//!
//! GDMO states all this only as prose. Classes, attributes and actions are recognized by their registrations, so the
//! profile also serves subclasses and other editions. The rest of the simulator calls only the methods in this file.

mod alarms;
mod connect_request;
mod fabric;
mod links;
mod logs;
mod node;
mod pointers;
mod provide;
mod sketch;
mod summary;

use specline_asn1::{Oid, TypeId, Value, ber};
use specline_element::Event;
use specline_gdmo::x721::Registration;
use specline_gdmo::{Class, Id, Model, Notification, ObjectName, m3100};
use specline_rules::GivenPart;

use self::alarms::Alarms;
use self::links::Links;
use self::logs::Logs;
use self::node::Node;
pub(crate) use self::provide::{ConnectionEnds, connection_ends};
use self::sketch::Sketch;
use crate::events::AttributeChange;
use crate::serve::SimulatedElement;
use crate::tree::ManagedObject;
use crate::{invent, naming, x721};

/// What the profile knows about the objects in the tree.
#[derive(Default)]
pub(crate) struct ProfileState {
    links: Links,
    logs: Logs,
    alarms: Alarms,
}

impl ProfileState {
    /// Takes note of an object that enters the tree.
    pub(crate) fn add(&mut self, model: &Model, name: &ObjectName, object: &ManagedObject) {
        self.links.add(model, name, object);
        self.logs.add(model, name, object);
        self.alarms.add(model, name, object);
    }

    /// Forgets an object that leaves the tree.
    pub(crate) fn remove(&mut self, name: &ObjectName) {
        self.links.remove(name);
        self.logs.remove(name);
        self.alarms.remove(name);
    }

    pub(crate) fn has_logs(&self) -> bool {
        !self.logs.is_empty()
    }
}

/// What an action that the profile knows has answered.
pub(crate) struct StandardReply {
    /// `None` if the action has no reply, or if its syntax is not the standard's.
    pub value: Option<Value>,
}

impl SimulatedElement<'_> {
    /// Carries out an action, if it is one that the profile knows.
    pub(crate) fn act_by_profile(
        &mut self,
        name: &ObjectName,
        action: &Oid,
        request: Option<(TypeId, &Value)>,
        reply: Option<TypeId>,
    ) -> Option<StandardReply> {
        let model = self.model;
        let (ty, value) = request?;
        let request = Node { model, ty, value };
        let results = if m3100::CONNECT.is(action) {
            request.items().map(|item| self.connect(name, item)).collect()
        } else if m3100::DISCONNECT.is(action) {
            request.items().map(|item| self.disconnect(name, item)).collect()
        } else if m3100::RETRIEVE_CURRENT_ALARM_SUMMARY.is(action) {
            self.alarm_summary(name, value)
        } else {
            return None;
        };
        Some(StandardReply { value: reply.and_then(|ty| Sketch::List(results).fit(model, ty)) })
    }

    /// Completes the parts that a rule gives for an event. Returns `None` if the event is not to be reported.
    pub(crate) fn complete_by_profile(
        &mut self,
        name: &ObjectName,
        notification: &Notification,
        parts: &[GivenPart],
    ) -> Option<Vec<GivenPart>> {
        self.follow_alarm(name, notification, parts)
    }

    /// Offers an event to the logs.
    pub(crate) fn after_event(&mut self, notification: &Notification, event: &Event) {
        self.log(notification, event);
    }

    /// Follows up a change that a manager or a rule has made to an attribute.
    pub(crate) fn after_change(&mut self, name: &ObjectName, attribute: &Oid) {
        if x721::ADMINISTRATIVE_STATE.is(attribute) {
            for link in self.tree.profile.links.under(name) {
                self.update_ends(&link);
            }
        } else if x721::MAX_LOG_SIZE.is(attribute) || x721::LOG_FULL_ACTION.is(attribute) {
            self.update_log(name);
        }
    }

    /// Lets `remove` take an object and its contents out of the tree, and then updates the objects that referred to them.
    pub(crate) fn with_removal(&mut self, top: &ObjectName, remove: impl FnOnce(&mut Self)) {
        let links = self.tree.profile.links.within(top);
        remove(self);
        if let Some(superior) = top.superior() {
            self.update_log(&superior);
            if self.tree.profile.links.is_multipoint(&superior) && self.tree.subtree(&superior).nth(1).is_none() {
                self.remove(&superior);
            }
        }
        for link in links {
            self.update_ends(&link);
        }
    }

    /// Reads an attribute of an object in the tree.
    fn read(&self, name: &ObjectName, attribute: Registration) -> Option<(TypeId, Value)> {
        self.tree.get(name)?.read(self.model, attribute)
    }

    /// Whether an object's attribute is this item of an enumeration.
    fn has_state(&self, name: &ObjectName, attribute: Registration, item: &str) -> bool {
        matches!(self.read(name, attribute), Some((_, Value::Enumerated(own))) if &*own == item)
    }

    /// The object names in an attribute.
    fn names_in(&self, name: &ObjectName, attribute: Registration) -> Vec<ObjectName> {
        self.tree.get(name).map(|object| object.names_in(self.model, attribute)).unwrap_or_default()
    }

    /// Changes an attribute, if the object has it. An attribute that the rules assign is left to them.
    fn write(&mut self, name: &ObjectName, attribute: Registration, sketch: &Sketch) -> Option<AttributeChange> {
        let oid = attribute.oid();
        let object = self.tree.get(name).filter(|object| object.value(&oid).is_some())?;
        let class = object.class?;
        let field = object.field(self.model, &oid)?;
        if self.actor.as_ref().is_some_and(|actor| actor.rules().assigns(class, field.attribute)) {
            return None;
        }
        let value = object.encode(self.model, attribute, sketch)?;
        self.store(name, &oid, value)
    }
}

impl ManagedObject {
    /// Whether the object is of the class with this registration, or of a subclass.
    fn is(&self, model: &Model, class: Registration) -> bool {
        self.class.is_some_and(|own| derives_from(model, own, class))
    }

    fn read(&self, model: &Model, attribute: Registration) -> Option<(TypeId, Value)> {
        let held = self.attributes.iter().find(|held| attribute.is(&held.attribute))?;
        let syntax = self.field(model, &held.attribute)?.widest_syntax.clone().ok()?;
        Some((syntax, ber::decode(&model.schema, syntax, &held.value).ok()?))
    }

    /// The object names in an attribute, without the empty name.
    fn names_in(&self, model: &Model, attribute: Registration) -> Vec<ObjectName> {
        let Some((ty, value)) = self.read(model, attribute) else { return vec![] };
        Node { model, ty, value: &value }.names()
    }

    /// The encoding of a value for an attribute of the object's class.
    fn encode(&self, model: &Model, attribute: Registration, sketch: &Sketch) -> Option<Vec<u8>> {
        let syntax = self.field(model, &attribute.oid())?.widest_syntax.clone().ok()?;
        let value = invent::first_conforming(&model.schema, syntax, sketch.fit(model, syntax))?;
        Some(ber::encode(&model.schema, syntax, &value))
    }

    /// Sets an attribute of an object that is not in the tree yet, if its class has that attribute.
    fn fill(&mut self, model: &Model, attribute: Registration, sketch: &Sketch) {
        if let Some(value) = self.encode(model, attribute, sketch) {
            self.store(&attribute.oid(), value);
        }
    }
}

fn derives_from(model: &Model, class: Id<Class>, ancestor: Registration) -> bool {
    let mut line = std::iter::once(&class).chain(&model[class].ancestors);
    line.any(|&own| model[own].head.known_oid().is_some_and(|oid| ancestor.is(oid)))
}

fn has_field(model: &Model, class: Id<Class>, attribute: Registration) -> bool {
    model[class].fields.iter().any(|field| model[field.attribute].head.known_oid().is_some_and(|oid| attribute.is(oid)))
}

fn class_of(model: &Model, registration: Registration) -> Option<Id<Class>> {
    naming::class_registered_as(model, &registration.oid())
}
