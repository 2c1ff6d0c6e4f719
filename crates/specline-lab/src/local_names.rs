//! For a target that wants names in the local form: the names inside values, changed on the way out and back.

use specline_asn1::{Kind, Oid, Open, Role, Schema, TypeId, Value, ber};
use specline_case::element::{Event, Reply, Request, Service};
use specline_gdmo::{Action, Model};

/// The alternative of `ObjectInstance` to leave, and the one to take.
type Change = (&'static str, &'static str);

const TO_LOCAL: Change = ("distinguishedName", "localDistinguishedName");
const FROM_LOCAL: Change = (TO_LOCAL.1, TO_LOCAL.0);

pub(crate) fn request(model: &Model, request: &Request) -> Request {
    let mut request = request.clone();
    let change = |subject: &Oid, octets: &mut Vec<u8>| {
        convert(&model.schema, model.schema.registered(subject), octets, TO_LOCAL)
    };
    match &mut request.service {
        Service::Set(changes) => {
            changes.iter_mut().for_each(|one| one.value.iter_mut().for_each(|value| change(&one.attribute, value)));
        }
        Service::Action { action, information } => information.iter_mut().for_each(|value| change(action, value)),
        Service::Create { attributes, .. } => {
            attributes.iter_mut().for_each(|held| change(&held.attribute, &mut held.value))
        }
        Service::Get(_) | Service::Delete => {}
    }
    request
}

pub(crate) fn replies(model: &Model, request: &Request, mut replies: Vec<Reply>) -> Vec<Reply> {
    let schema = &model.schema;
    let reply_syntax = match &request.service {
        Service::Action { action, .. } => model.registered::<Action>(action).and_then(|own| own.reply.clone().ok()?),
        _ => None,
    };
    for reply in &mut replies {
        reply.action_reply.iter_mut().for_each(|value| convert(schema, reply_syntax, value, FROM_LOCAL));
        for held in &mut reply.attributes {
            convert(schema, schema.registered(&held.attribute), &mut held.value, FROM_LOCAL);
        }
    }
    replies
}

pub(crate) fn event(model: &Model, mut event: Event) -> Event {
    let syntax = model.schema.registered(&event.event_type);
    event.information.iter_mut().for_each(|value| convert(&model.schema, syntax, value, FROM_LOCAL));
    event
}

/// Octets that do not decode, or hold no name, stay exactly as they are.
fn convert(schema: &Schema, syntax: Option<TypeId>, octets: &mut Vec<u8>, change: Change) {
    if let Some(syntax) = syntax
        && let Ok(mut value) = ber::decode(schema, syntax, octets)
        && rename(schema, syntax, &mut value, change)
    {
        *octets = ber::encode(schema, syntax, &schema.canonical(syntax, value));
    }
}

/// Whether anything changed.
fn rename(schema: &Schema, ty: TypeId, value: &mut Value, change @ (from, to): Change) -> bool {
    let kind = schema.kind(ty);
    let member =
        |name: &str, part: &mut Value| kind.member(name).is_some_and(|member| rename(schema, member.ty, part, change));
    match (value, kind) {
        (Value::Choice(name, _), _) if schema[ty].role == Some(Role::ObjectInstance) => {
            kind.member(to).filter(|_| &**name == from).map(|form| *name = form.name.clone()).is_some()
        }
        (Value::Choice(name, part), _) => member(name, part),
        (Value::Record(parts), _) => {
            parts.iter_mut().map(|(name, part)| member(name, part)).filter(|&changed| changed).count() > 0
        }
        (Value::List(parts), &Kind::List { element, .. }) => {
            parts.iter_mut().map(|part| rename(schema, element, part, change)).filter(|&changed| changed).count() > 0
        }
        (Value::Open(Open::Typed(syntax, part)), _) => rename(schema, *syntax, part, change),
        _ => false,
    }
}
