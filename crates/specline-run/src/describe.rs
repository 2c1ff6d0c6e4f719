//! Describes cases and messages for the journal, with the model's labels. An identifier or a value that the model does
//! not know is written in numbers.

use itertools::Itertools;
use specline_asn1::{Oid, TypeId, ber};
use specline_case::{Case, Layout, Step, Verb};
use specline_element::filter::Filter;
use specline_element::{
    AttributeValue, Event, Modification, Naming, Refusal, Reply, Request, Scope, Service, actual_class,
};
use specline_gdmo::{Action, Attribute, Class, Model, Notification, Parameter};

use crate::record::{CaseDescription, Message, Purpose, TriggerRecord};
use crate::{Leaf, labels};

pub(crate) fn case(model: &Model, case: &Case) -> CaseDescription {
    let lines = case.steps.iter().zip(case.layout()).map(|(step, layout)| line(model, step, layout)).collect();
    CaseDescription {
        id: case.id(model).to_string(),
        test: case.test.name.clone(),
        lines,
        alive: case.test.probe.as_ref().map(|probe| probe.text().into()),
        ..CaseDescription::default()
    }
}

fn line(model: &Model, step: &Step, Layout { before, after }: Layout) -> TriggerRecord {
    let form = &step.form;
    let mut leaves = vec![];
    for leaf in Leaf::all(model, step) {
        leaves.extend(leaf.paths().map(|path| (path.into(), labels::value_to_string(model, leaf.ty, leaf.value))));
    }
    if let Some(at) = &step.at {
        leaves.push((TriggerRecord::OBJECT.into(), at.to_string(model)));
    }
    leaves.extend(step.invalid.clone().map(|flaw| (TriggerRecord::INVALID.into(), flaw)));
    TriggerRecord {
        text: step.to_string(model),
        subject: format!("{} {}", form.operation.verb().keyword(), form.operation.name(model)).trim_end().into(),
        place: format!("{}:{}", form.span.file().path().display(), form.span.line()),
        leaves,
        before,
        after,
    }
}

/// Describes a request. `object` is the name of its object, as text.
pub(crate) fn request(model: &Model, request: &Request, object: &str) -> Message {
    let (text, ber) = match &request.service {
        Service::Get(None) => ("GET".into(), String::new()),
        Service::Get(Some(wanted)) => {
            (format!("GET {}", wanted.iter().map(|oid| attribute(model, oid)).join(", ")), String::new())
        }
        Service::Set(changes) => (
            changes.iter().map(|change| modification(model, change)).join(", "),
            changes.iter().flat_map(|change| &change.value).map(hex::encode).collect(),
        ),
        Service::Action { action, information } => {
            let syntax = model.registered::<Action>(action).and_then(|own| own.information.clone().ok()?);
            let text = format!("ACTION {}{}", model.label_of::<Action>(action), bracketed(model, syntax, information));
            (text, information.iter().map(hex::encode).collect())
        }
        Service::Create { reference, attributes: given, .. } => {
            let like =
                reference.as_ref().map(|name| format!(" LIKE {}", model.name_to_string(name))).unwrap_or_default();
            let Message { text, ber } = attributes(model, given);
            (format!("CREATE {}{like} ({text})", class(model, &request.class)), ber)
        }
        Service::Delete => (format!("DELETE {}", class(model, &request.class)), String::new()),
    };
    let text = match request.scope {
        _ if matches!(request.service, Service::Create { naming: Naming::Automatic, .. }) => text,
        _ if !request.is_scoped() => format!("{text} AT {object}"),
        _ if request.class != actual_class() => format!("{text} {} AT {object}", scope_and_filter(model, request)),
        _ if request.filter.is_some() => format!("{text} of the objects that a filter selects"),
        _ => format!("{text} of every object"),
    };
    Message { text, ber }
}

fn scope_and_filter(model: &Model, request: &Request) -> String {
    let scope = (request.scope != Scope::BaseObject)
        .then(|| format!("SCOPE {} OF {}", request.scope, class(model, &request.class)));
    let filter = request.filter.as_deref().and_then(|octets| Filter::decode(octets).ok());
    scope.into_iter().chain(filter.map(|filter| format!("FILTER ({})", filter.to_string(model)))).join(" ")
}

/// Describes the replies to a scoped request. The first few replies to a trigger are spelled out.
pub(crate) fn linked_replies(model: &Model, request: &Request, replies: &[Reply], purpose: Purpose) -> Message {
    const MOST_SPELLED_OUT: usize = 20;
    let shown = if purpose == Purpose::Trigger { MOST_SPELLED_OUT } else { 0 };
    let mut text = format!("{} replies", replies.len());
    for own in replies.iter().take(shown) {
        let name = own.name.as_ref().map(|name| model.name_to_string(name) + ": ").unwrap_or_default();
        text += &format!("; {name}{}", reply(model, request, own).text);
    }
    Message { text, ber: String::new() }
}

fn modification(model: &Model, change: &Modification) -> String {
    let verb = Verb::from(change.operator).keyword();
    let value = bracketed(model, attribute_syntax(model, &change.attribute), &change.value);
    format!("{verb} {}{value}", attribute(model, &change.attribute))
}

pub(crate) fn reply(model: &Model, request: &Request, reply: &Reply) -> Message {
    match (&reply.refusal, &request.service, &reply.action_reply) {
        (Some(why), ..) => Message {
            text: refusal(model, why),
            ber: why.specific.iter().map(|(_, octets)| hex::encode(octets)).collect(),
        },
        (None, Service::Action { action, .. }, Some(octets)) => {
            let syntax = model.registered::<Action>(action).and_then(|own| own.reply.clone().ok()?);
            Message { text: value(model, syntax, octets), ber: hex::encode(octets) }
        }
        _ if reply.attributes.is_empty() => Message { text: "done".into(), ber: String::new() },
        _ => attributes(model, &reply.attributes),
    }
}

pub(crate) fn refusal(model: &Model, refusal: &Refusal) -> String {
    let Some((id, octets)) = &refusal.specific else { return refusal.to_string() };
    let syntax = model.registered::<Parameter>(id).and_then(|own| own.syntax.clone().ok());
    format!("{refusal}: {} ({})", model.label_of::<Parameter>(id), value(model, syntax, octets))
}

pub(crate) fn event(model: &Model, event: &Event) -> Message {
    let syntax = model.registered::<Notification>(&event.event_type).and_then(|own| own.information.clone().ok()?);
    let text = format!(
        "EVENT {}{} AT {}",
        model.label_of::<Notification>(&event.event_type),
        bracketed(model, syntax, &event.information),
        model.name_to_string(&event.name)
    );
    Message { text, ber: event.information.iter().map(hex::encode).collect() }
}

fn attributes(model: &Model, all: &[AttributeValue]) -> Message {
    let one = |held: &AttributeValue| {
        format!("{} {}", attribute(model, &held.attribute), attribute_value(model, &held.attribute, &held.value))
    };
    Message { text: all.iter().map(one).join(", "), ber: all.iter().map(|held| hex::encode(&held.value)).collect() }
}

pub(crate) fn class(model: &Model, oid: &Oid) -> String {
    model.label_of::<Class>(oid)
}

pub(crate) fn attribute(model: &Model, oid: &Oid) -> String {
    model.label_of::<Attribute>(oid)
}

pub(crate) fn attribute_syntax(model: &Model, oid: &Oid) -> Option<TypeId> {
    model.registered_as::<Attribute>(oid).iter().find_map(|&id| model[id].syntax.as_ref().ok().copied())
}

pub(crate) fn attribute_value(model: &Model, oid: &Oid, octets: &[u8]) -> String {
    value(model, attribute_syntax(model, oid), octets)
}

fn bracketed(model: &Model, syntax: Option<TypeId>, octets: &Option<Vec<u8>>) -> String {
    octets.as_ref().map(|octets| format!(" ({})", value(model, syntax, octets))).unwrap_or_default()
}

pub(crate) fn value(model: &Model, syntax: Option<TypeId>, octets: &[u8]) -> String {
    let decoded = syntax.and_then(|ty| Some(model.value_to_string(ty, &ber::decode(&model.schema, ty, octets).ok()?)));
    decoded.unwrap_or_else(|| format!("'{}'H", hex::encode_upper(octets)))
}
