//! The standard notifications, and their way through event forwarding discriminators (X.734) to the managers.

use std::time::Duration;

use specline_asn1::{Oid, Tag, Value, ber};
use specline_element::filter::Filter;
use specline_element::{Event, global_form};
use specline_gdmo::{Model, Notification, ObjectName};

use crate::fault::Effect;
use crate::filter;
use crate::serve::Rack;
use crate::tree::Object;
use crate::x721::{self, Registration};

/// `sourceIndicator managementOperation`
const BY_MANAGEMENT: [u8; 3] = [0x0A, 1, 1];
/// `administrativeState locked`
const LOCKED: [u8; 3] = [0x0A, 1, 0];

/// An attribute has taken another value.
pub(crate) struct Change {
    pub object: ObjectName,
    pub attribute: Oid,
    pub old: Option<Vec<u8>>,
    pub new: Vec<u8>,
}

impl Rack<'_> {
    /// Reports `stateChange` or `attributeValueChange`.
    pub(crate) fn report_changes(&mut self, name: &ObjectName, kind: Registration, changes: &[Change]) {
        let Some(object) = self.tree.discriminators().next().and(self.tree.get(name)).cloned() else { return };
        let mut definition = vec![];
        ber::write_nested(Tag::SET, &mut definition, |out| {
            for Change { attribute, old, new, .. } in changes.iter().filter(|change| change.object == *name) {
                ber::write_nested(Tag::SEQUENCE, out, |out| {
                    out.extend(global_form(attribute));
                    old.iter().for_each(|old| ber::write_nested(Tag::context(1), out, |out| out.extend(old)));
                    ber::write_nested(Tag::context(2), out, |out| out.extend(new));
                });
            }
        });
        self.report(name, &object, kind, &definition);
    }

    /// Reports `objectCreation` or `objectDeletion`.
    pub(crate) fn report_life(&mut self, name: &ObjectName, object: &Object, kind: Registration) {
        self.report(name, object, kind, &[]);
    }

    /// Emits a notification if the object's class has it. `details` follow the source indicator in its information.
    fn report(&mut self, name: &ObjectName, object: &Object, kind: Registration, details: &[u8]) {
        let model = self.model;
        let mut offered = object.class.iter().flat_map(|&class| &model[class].notifications);
        let Some(offer) = offered.find(|offer| model[offer.id].head.known_oid().is_some_and(|oid| kind.is(oid))) else {
            return;
        };
        if !object.has_offer(model, offer, |package| &package.notifications) {
            return;
        }
        let notification = &model[offer.id];
        let mut information = vec![];
        ber::write_nested(Tag::SEQUENCE, &mut information, |out| out.extend([&BY_MANAGEMENT, details].concat()));
        let (class, name) = (object.class_oid.clone(), name.clone());
        self.emit(notification, &Event { class, name, event_type: kind.oid(), information: Some(information) });
    }

    /// Sends an event to the managers that discriminators forward it to.
    pub(crate) fn emit(&mut self, notification: &Notification, event: &Event) {
        let model = self.model;
        let delay = match self.faults.iter().find(|fault| fault.strikes_event(model, event)).map(|fault| fault.effect) {
            Some(Effect::Delay(time)) => time,
            Some(_) => return,
            None => Duration::ZERO,
        };
        for discriminator in self.tree.discriminators().filter(|own| forwards(model, own, notification, event)) {
            let destination = discriminator.value(&x721::DESTINATION.oid()).unwrap_or_default();
            self.outboxes.deliver(event, |title| is_among(title, destination), self.clock.of_timers, delay);
        }
    }
}

fn forwards(model: &Model, discriminator: &Object, notification: &Notification, event: &Event) -> bool {
    let passes = |construct| {
        let lookup = |attribute: &Oid| event_attribute(model, notification, event, attribute);
        Filter::decode(construct).is_ok_and(|decoded| filter::passes(&decoded, &model.schema, &lookup))
    };
    discriminator.value(&x721::ADMINISTRATIVE_STATE.oid()) != Some(&LOCKED)
        && discriminator.value(&x721::DISCRIMINATOR_CONSTRUCT.oid()).is_none_or(passes)
}

/// An event as a filter sees it: its type, its object, and the parts of its information that have attribute ids.
fn event_attribute(model: &Model, notification: &Notification, event: &Event, attribute: &Oid) -> Option<Vec<u8>> {
    let schema = &model.schema;
    if x721::EVENT_TYPE.is(attribute) {
        return Some(ber::encode_oid(Tag::context(6), &event.event_type));
    } else if x721::MANAGED_OBJECT_CLASS.is(attribute) {
        return Some(global_form(&event.class));
    }
    let syntax = schema.registered(attribute)?;
    let value: Value = if x721::MANAGED_OBJECT_INSTANCE.is(attribute) {
        model.name_as_value(syntax, &event.name)?
    } else {
        let (part, _) =
            notification.attribute_ids.iter().find(|(_, id)| model[*id].head.known_oid() == Some(attribute))?;
        ber::decode(schema, notification.information.clone().ok()??, event.information.as_ref()?)
            .ok()?
            .member(part)?
            .clone()
    };
    Some(ber::encode(schema, syntax, &value))
}

/// Whether a `Destination`, single or multiple, holds this title.
fn is_among(title: &[u8], destination: &[u8]) -> bool {
    let multiple = ber::Reader::new(destination).optional(Tag::SET).ok().flatten();
    let mut titles = multiple.and_then(|set| set.children().ok()).into_iter().flatten().flatten();
    destination == title || titles.any(|one| one.whole == title)
}
