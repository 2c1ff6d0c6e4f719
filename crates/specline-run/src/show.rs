//! Writes replies and events for a person who reads them as they come. Values are in value notation, with the model's
//! labels. What cannot be decoded is given in hexadecimal, with the reason in a comment.

use specline_asn1::{Oid, Strictness, TypeId, ber};
use specline_element::{Event, Reply, Request, Scope, Service, actual_class};
use specline_gdmo::{Action, Attribute, Class, Model, Notification, Parameter};

use crate::{describe, labels};

/// A reply. The first line has the object's class and name, and each further line is indented.
pub fn reply(model: &Model, request: &Request, reply: &Reply) -> String {
    let is_to_base = request.scope == Scope::BaseObject;
    let is_base = is_to_base || reply.name.is_none();
    let class = reply.object_class().or(is_base.then(|| request.class.clone())).filter(|own| *own != actual_class());
    let class = class.map_or("object".into(), |class| model.label_of::<Class>(&class));
    let is_unnamed = matches!(request.service, Service::Create { .. }) && request.name.0.is_empty();
    let mut lines = vec![match reply.name.as_ref().or((!is_unnamed).then_some(&request.name)) {
        Some(name) => format!("{class} {}", model.name_to_string(name)),
        None => class,
    }];
    for held in &reply.attributes {
        let syntax = describe::attribute_syntax(model, &held.attribute);
        lines.push(format!("{} {}", model.label_of::<Attribute>(&held.attribute), value(model, syntax, &held.value)));
    }
    if let (Service::Action { action, .. }, Some(octets)) = (&request.service, &reply.action_reply) {
        let syntax = model.registered::<Action>(action).and_then(|own| own.reply.clone().ok()?);
        lines.push(format!("REPLY {}", value(model, syntax, octets)));
    }
    if let Some(refusal) = &reply.refusal {
        lines.push(format!("ERROR {}", refusal.error));
        for (attribute, status) in &refusal.attributes {
            lines.push(format!("  {}: {status}", model.label_of::<Attribute>(attribute)));
        }
        if let Some((id, octets)) = &refusal.specific {
            let syntax = model.registered::<Parameter>(id).and_then(|own| own.syntax.clone().ok());
            lines.push(format!("  {} {}", model.label_of::<Parameter>(id), value(model, syntax, octets)));
        }
    } else if lines.len() == 1 {
        lines.push("done".into());
    }
    lines.join("\n  ")
}

/// An event, on one line: its type, its object's class and name, and its information.
pub fn event(model: &Model, event: &Event) -> String {
    let Event { class, name, event_type, information } = event;
    let heading = format!(
        "{} {} {}",
        model.label_of::<Notification>(event_type),
        model.label_of::<Class>(class),
        model.name_to_string(name)
    );
    match information {
        Some(octets) => format!("{heading} {}", value(model, information_syntax(model, event_type), octets)),
        None => heading,
    }
}

fn information_syntax(model: &Model, event_type: &Oid) -> Option<TypeId> {
    model.registered::<Notification>(event_type)?.information.clone().ok()?
}

fn value(model: &Model, syntax: Option<TypeId>, octets: &[u8]) -> String {
    let undecoded = |why: &str| format!("'{}'H  -- {why}", hex::encode_upper(octets));
    let Some(ty) = syntax else { return undecoded("the definitions give no syntax for this") };
    let value = match ber::decode(&model.schema, ty, octets) {
        Ok(value) => value,
        Err(error) => return undecoded(&format!("does not decode as {}: {error}", model.schema.type_name(ty))),
    };
    let text = labels::value_to_string(model, ty, &value);
    match model.schema.conform(ty, &value, Strictness::Received) {
        Ok(()) => text,
        Err(violation) => format!("{text}  -- does not conform: {violation}"),
    }
}
