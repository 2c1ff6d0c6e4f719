//! Emits X.721's standard notifications, and forwards events to the managers through discriminators (X.734).

use std::time::Duration;

use specline_asn1::notation::adapt;
use specline_asn1::{Oid, Tag, Value, ber};
use specline_element::filter::Filter;
use specline_element::{Event, global_form};
use specline_gdmo::{Model, Notification, ObjectName};

use crate::fault::FaultEffect;
use crate::serve::SimulatedElement;
use crate::tree::ManagedObject;
use crate::x721::{self, Registration};

/// The encoding of `sourceIndicator managementOperation`.
const BY_MANAGEMENT: [u8; 3] = [0x0A, 1, 1];
/// The encoding of `administrativeState locked`.
const LOCKED: [u8; 3] = [0x0A, 1, 0];

/// A change of an attribute's value, with both values encoded.
pub(crate) struct AttributeChange {
    pub object: ObjectName,
    pub attribute: Oid,
    pub old: Option<Vec<u8>>,
    pub new: Vec<u8>,
}

impl SimulatedElement<'_> {
    /// Reports `stateChange` or `attributeValueChange`.
    pub(crate) fn report_changes(&mut self, name: &ObjectName, kind: Registration, changes: &[AttributeChange]) {
        if self.tree.discriminators().next().is_none() && !self.tree.profile.has_logs() {
            return;
        }
        let Some(object) = self.tree.get(name).cloned() else { return };
        let mut definition = vec![];
        ber::write_nested(Tag::SET, &mut definition, |out| {
            for AttributeChange { attribute, old, new, .. } in changes.iter().filter(|change| change.object == *name) {
                ber::write_nested(Tag::SEQUENCE, out, |out| {
                    out.extend(global_form(attribute));
                    if let Some(old) = old {
                        ber::write_nested(Tag::context(1), out, |out| out.extend(old));
                    }
                    ber::write_nested(Tag::context(2), out, |out| out.extend(new));
                });
            }
        });
        self.report(name, &object, kind, &definition);
    }

    /// Reports `objectCreation` or `objectDeletion`.
    pub(crate) fn report_creation_or_deletion(
        &mut self,
        name: &ObjectName,
        object: &ManagedObject,
        kind: Registration,
    ) {
        self.report(name, object, kind, &[]);
    }

    /// Emits a notification, if the object has it. In its information, `details` follow the source indicator.
    fn report(&mut self, name: &ObjectName, object: &ManagedObject, kind: Registration, details: &[u8]) {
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
        let event = Event {
            class: object.class_oid.clone(),
            name: name.clone(),
            event_type: kind.oid(),
            information: Some(information),
        };
        self.emit(notification, &event);
    }

    /// Sends an event to each manager to which a discriminator forwards it, and logs it, unless a fault loses it.
    pub(crate) fn emit(&mut self, notification: &Notification, event: &Event) {
        let model = self.model;
        let delay =
            match self.faults.iter().find(|fault| fault.applies_to_event(model, event)).map(|fault| fault.effect) {
                Some(FaultEffect::Delay(time)) => time,
                Some(_) => return,
                None => Duration::ZERO,
            };
        for discriminator in self.tree.discriminators().filter(|own| forwards(model, own, notification, event)) {
            let destination = discriminator.value(&x721::DESTINATION.oid()).unwrap_or_default();
            self.outboxes.deliver(event, |title| is_among(title, destination), self.clock.of_timers, delay);
        }
        self.after_event(notification, event);
    }
}

/// Whether a discriminator or a log is unlocked, and its filter passes the event.
pub(crate) fn forwards(
    model: &Model,
    discriminator: &ManagedObject,
    notification: &Notification,
    event: &Event,
) -> bool {
    let passes = |construct| {
        let lookup = |attribute: &Oid| event_attribute(model, notification, event, attribute);
        Filter::decode(construct).is_ok_and(|decoded| decoded.passes(&model.schema, &lookup))
    };
    discriminator.value(&x721::ADMINISTRATIVE_STATE.oid()) != Some(&LOCKED)
        && discriminator.value(&x721::DISCRIMINATOR_CONSTRUCT.oid()).is_none_or(passes)
}

/// Whether a discriminator with this filter would forward the event. `None` if the model lacks its notification.
pub fn event_passes(model: &Model, construct: &Filter, event: &Event) -> Option<bool> {
    let notification = model.registered::<Notification>(&event.event_type)?;
    let lookup = |attribute: &Oid| event_attribute(model, notification, event, attribute);
    Some(construct.passes(&model.schema, &lookup))
}

/// The encoded value that a filter sees for an attribute of an event. The attributes are the event's type, its object's
/// class and name, and the parts of its information that have attribute ids.
pub(crate) fn event_attribute(
    model: &Model,
    notification: &Notification,
    event: &Event,
    attribute: &Oid,
) -> Option<Vec<u8>> {
    let schema = &model.schema;
    if x721::EVENT_TYPE.is(attribute) {
        return Some(ber::encode_oid(Tag::context(6), &event.event_type));
    }
    if x721::MANAGED_OBJECT_CLASS.is(attribute) {
        return Some(global_form(&event.class));
    }
    let syntax = schema.registered(attribute)?;
    let value: Value = if x721::MANAGED_OBJECT_INSTANCE.is(attribute) {
        model.name_as_value(syntax, &event.name)?
    } else {
        let (part, _) =
            notification.attribute_ids.iter().find(|(_, id)| model[*id].head.known_oid() == Some(attribute))?;
        let information_syntax = notification.information.clone().ok()??;
        let information = ber::decode(schema, information_syntax, event.information.as_ref()?).ok()?;
        let own = schema.kind(information_syntax).member(part)?.ty;
        adapt(&mut model.scope(), syntax, own, information.member(part)?.clone())?
    };
    Some(ber::encode(schema, syntax, &value))
}

/// Whether a `Destination`, single or multiple, holds this title.
fn is_among(title: &[u8], destination: &[u8]) -> bool {
    let multiple = ber::Reader::new(destination).optional(Tag::SET).ok().flatten();
    let mut titles = multiple.and_then(|set| set.children().ok()).into_iter().flatten().flatten();
    destination == title || titles.any(|one| one.whole == title)
}
