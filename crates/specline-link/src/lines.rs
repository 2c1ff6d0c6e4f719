//! The JSON of each line: requests to the adapter, and its answers and events.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use specline_asn1::{Encoding, Oid, TypeId, Value, ber, json};
use specline_element::{
    AttributeValue, CmipError, Event, MessageSyntax, Modification, ModifyOperator, Naming, Reception, Refusal, Reply,
    Request, RigError, global_form, object_class,
};
use specline_gdmo::{Action, Attribute, Class, Model, Notification, ObjectName, Parameter, Template};

use crate::value;

/// A request line.
#[derive(Default, Serialize)]
pub(crate) struct RequestLine {
    id: u64,
    op: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    class: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    under: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    like: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ber: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    connection: Option<u64>,
    /// For a message, the word of its encoding as `encoding`, and its octets under that word.
    #[serde(flatten)]
    encoded: BTreeMap<&'static str, String>,
}

impl RequestLine {
    pub(crate) fn message(model: &Model, connection: u64, syntax: MessageSyntax, octets: &[u8]) -> Self {
        let MessageSyntax { ty, encoding } = syntax;
        let decoded = encoding.decode(&model.schema, ty, octets).ok();
        Self {
            op: "value",
            name: Some(model.schema.type_name(ty).into()),
            value: decoded.and_then(|decoded| value_to_json(model, ty, &decoded.value)),
            connection: Some(connection),
            encoded: [("encoding", encoding.word().into()), (encoding.word(), hex::encode(octets))].into(),
            ..Self::default()
        }
    }

    fn to(model: &Model, op: &'static str, request: &Request) -> Self {
        Self {
            op,
            class: Some(model.label_of::<Class>(&request.class)),
            at: Some(model.name_to_string(&request.name)),
            ..Self::default()
        }
    }

    /// Adds a value as `ber` and as JSON. The JSON is left out if the value is deliberately too malformed to decode.
    fn with_value(self, model: &Model, subject: &Oid, octets: Option<&[u8]>) -> Self {
        Self { value: octets.and_then(|octets| to_json(model, subject, octets)), ber: octets.map(hex::encode), ..self }
    }

    pub(crate) fn ping() -> Self {
        Self { op: "ping", ..Self::default() }
    }

    pub(crate) fn walk(model: &Model, base: &ObjectName) -> Self {
        Self { op: "walk", at: Some(model.name_to_string(base)), ..Self::default() }
    }

    pub(crate) fn get(model: &Model, request: &Request, attribute: &Oid) -> Self {
        Self { name: Some(model.label_of::<Attribute>(attribute)), ..Self::to(model, "get", request) }
    }

    pub(crate) fn modify(model: &Model, request: &Request, change: &Modification) -> Self {
        let op = match change.operator {
            ModifyOperator::Replace => "set",
            ModifyOperator::AddValues => "add",
            ModifyOperator::RemoveValues => "remove",
            ModifyOperator::SetToDefault => "reset",
        };
        let line = Self { op, ..Self::get(model, request, &change.attribute) };
        line.with_value(model, &change.attribute, change.value.as_deref())
    }

    pub(crate) fn action(model: &Model, request: &Request, action: &Oid, information: Option<&[u8]>) -> Self {
        let line = Self { name: Some(model.label_of::<Action>(action)), ..Self::to(model, "action", request) };
        line.with_value(model, action, information)
    }

    pub(crate) fn create(
        model: &Model,
        request: &Request,
        naming: Naming,
        reference: Option<&ObjectName>,
        attributes: &[AttributeValue],
    ) -> Self {
        let line = Self::to(model, "create", request);
        let given = attributes
            .iter()
            .map(|held| (model.label_of::<Attribute>(&held.attribute), to_json(model, &held.attribute, &held.value)));
        Self {
            like: reference.map(|name| model.name_to_string(name)),
            under: line.at.clone().filter(|_| naming == Naming::Superior),
            at: line.at.clone().filter(|_| naming == Naming::Instance),
            value: serde_json::value::to_raw_value(&given.collect::<BTreeMap<_, _>>()).ok(),
            ..line
        }
    }

    pub(crate) fn delete(model: &Model, request: &Request) -> Self {
        Self::to(model, "delete", request)
    }

    pub(crate) fn with_id(self, id: u64) -> String {
        serde_json::to_string(&Self { id, ..self }).expect("strings and JSON values always serialise")
    }
}

/// Finds the registration for a label, or parses `name` as dotted numbers. If several templates have the label, it
/// prefers one for which `is_offered` holds, and then one from the user's definitions.
fn registration<T: Template>(
    model: &Model,
    name: &str,
    is_offered: impl Fn(specline_gdmo::Id<T>) -> bool,
) -> Option<Oid> {
    let namesakes = model.all::<T>().filter(|(_, template)| template.head().name() == name);
    let best = namesakes.min_by_key(|(id, template)| (!is_offered(*id), !model.is_users(template.head())));
    best.and_then(|(_, template)| template.head().known_oid().cloned()).or_else(|| name.parse().ok())
}

fn to_json(model: &Model, subject: &Oid, octets: &[u8]) -> Option<Box<RawValue>> {
    let syntax = model.schema.registered(subject)?;
    value_to_json(model, syntax, &ber::decode(&model.schema, syntax, octets).ok()?)
}

fn value_to_json(model: &Model, syntax: TypeId, value: &Value) -> Option<Box<RawValue>> {
    let mut text = vec![];
    json::write(&model.schema, syntax, value, &mut text);
    RawValue::from_string(String::from_utf8(text).ok()?).ok()
}

/// An answer, an event, or an object in the answer to a walk.
#[derive(Deserialize)]
pub(crate) struct AdapterLine {
    pub id: Option<u64>,
    event: Option<String>,
    error: Option<String>,
    class: Option<String>,
    at: Option<String>,
    #[serde(default, deserialize_with = "even_null")]
    value: Option<Box<RawValue>>,
    ber: Option<String>,
    aper: Option<String>,
    uper: Option<String>,
    oer: Option<String>,
    /// Whether the device has closed the connection on which a message went.
    #[serde(default)]
    pub closed: bool,
    #[serde(default)]
    objects: Vec<AdapterLine>,
    #[serde(default)]
    attributes: BTreeMap<String, Box<RawValue>>,
}

/// Keeps `"value": null`, which is the value of an ASN.1 NULL. Serde would otherwise read it as no value.
fn even_null<'d, D: Deserializer<'d>>(deserializer: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

fn unusable_line(message: impl std::fmt::Display) -> RigError {
    RigError::link(format!("the adapter wrote a line that cannot be used: {message}"))
}

impl AdapterLine {
    pub(crate) fn parse(line: &[u8]) -> Result<Self, RigError> {
        let line: Self = serde_json::from_slice(line).map_err(unusable_line)?;
        if line.id.is_some() || line.is_event() {
            Ok(line)
        } else {
            Err(unusable_line("it has neither `id` nor `event`"))
        }
    }

    pub(crate) fn is_event(&self) -> bool {
        self.event.is_some()
    }

    /// The line's value in BER: its `ber` if it has one, or else the encoding of its `value`.
    fn octets(&self, model: &Model, syntax: Option<TypeId>) -> Result<Option<Vec<u8>>, RigError> {
        match (&self.ber, self.value.as_deref().zip(syntax)) {
            (Some(digits), _) => {
                hex::decode(digits).map(Some).map_err(|error| unusable_line(format!("in `ber`: {error}")))
            }
            (None, value) => value.map(|(json, syntax)| encode(model, syntax, json)).transpose(),
        }
    }

    /// What an answer to a message holds, if anything. `encoding` is that of the message.
    pub(crate) fn reply(
        &self,
        model: &Model,
        syntax: Option<MessageSyntax>,
        encoding: Encoding,
    ) -> Result<Option<Reception>, RigError> {
        if let Some(why) = &self.error {
            return Ok(Some(Reception::Undelivered(format!("the adapter says {why:?}"))));
        }
        let digits = |encoding| match encoding {
            Encoding::Ber => &self.ber,
            Encoding::AlignedPer => &self.aper,
            Encoding::UnalignedPer => &self.uper,
            Encoding::Oer => &self.oer,
        };
        if let Some(digits) = digits(encoding) {
            let octets = hex::decode(digits).map_err(|error| unusable_line(format!("in `{encoding}`: {error}")))?;
            return Ok(Some(Reception::Reply(octets)));
        }
        match (&self.value, syntax) {
            (Some(json), Some(MessageSyntax { ty, .. })) => Ok(Some(match value::read(model, ty, json) {
                Ok(value) => Reception::Transcoded(ber::encode(&model.schema, ty, &value)),
                Err(why) => Reception::Broken(vec![], why),
            })),
            (Some(json), None) => Ok(Some(Reception::Broken(vec![], format!("the adapter gives {}", json.get())))),
            (None, _) if Encoding::ALL.into_iter().any(|other| digits(other).is_some()) => {
                Err(unusable_line(format!("its reply is not in the encoding {encoding}")))
            }
            (None, _) => Ok(None),
        }
    }

    pub(crate) fn refusal(&self, model: &Model) -> Result<Option<Refusal>, RigError> {
        let Some(name) = &self.error else { return Ok(None) };
        if let Some(&error) = CmipError::ALL.iter().find(|error| error.name() == name) {
            return Ok(Some(error.into()));
        }
        let unknown = || unusable_line(format!("`{name}` is neither a CMIP error nor a parameter"));
        let parameter = registration::<Parameter>(model, name, |_| true).ok_or_else(unknown)?;
        let ber_null = || vec![5, 0];
        let information = self.octets(model, model.schema.registered(&parameter))?.unwrap_or_else(ber_null);
        Ok(Some(Refusal { specific: Some((parameter, information)), ..CmipError::ProcessingFailure.into() }))
    }

    pub(crate) fn attribute(&self, model: &Model, attribute: &Oid) -> Result<Option<AttributeValue>, RigError> {
        let value = self.octets(model, model.schema.registered(attribute))?;
        Ok(value.map(|value| AttributeValue { attribute: attribute.clone(), value }))
    }

    pub(crate) fn action_reply(&self, model: &Model, action: &Oid) -> Result<Option<Vec<u8>>, RigError> {
        self.octets(model, model.registered::<Action>(action).and_then(|action| action.reply.clone().ok()?))
    }

    pub(crate) fn name(&self, model: &Model) -> Result<Option<ObjectName>, RigError> {
        self.at.as_ref().map(|text| value::read_name(model, text).map_err(unusable_line)).transpose()
    }

    fn object<'m>(&self, model: &'m Model) -> Result<(Oid, Option<&'m Class>, ObjectName), RigError> {
        let name = self.name(model)?;
        let (Some(label), Some(name)) = (&self.class, name) else {
            return Err(unusable_line("`class` or `at` is missing"));
        };
        let oid = registration::<Class>(model, label, |_| true)
            .ok_or_else(|| unusable_line(format!("no class is labelled `{label}`")))?;
        Ok((oid.clone(), model.registered(&oid), name))
    }

    /// Returns `None` if the model lacks the notification, since no test can be waiting for it.
    pub(crate) fn into_event(self, model: &Model) -> Result<Option<Event>, RigError> {
        let (class, definition, name) = self.object(model)?;
        let is_offered = |id| definition.is_some_and(|class| class.notifications.iter().any(|offer| offer.id == id));
        let kind = self.event.as_ref().and_then(|label| registration::<Notification>(model, label, is_offered));
        let Some(event_type) = kind else { return Ok(None) };
        Ok(Some(Event {
            class,
            name,
            information: self.octets(model, model.schema.registered(&event_type))?,
            event_type,
        }))
    }

    pub(crate) fn into_objects(self, model: &Model) -> Result<Vec<Reply>, RigError> {
        let read = |object: Self| {
            let (class, definition, name) = object.object(model)?;
            let mut attributes = vec![AttributeValue { attribute: object_class(), value: global_form(&class) }];
            for (label, json) in object.attributes.iter().filter(|(label, _)| *label != "objectClass") {
                let attribute = registration::<Attribute>(model, label, |id| {
                    definition.is_some_and(|class| class.field(id).is_some())
                });
                let known = attribute.and_then(|oid| Some((model.schema.registered(&oid)?, oid)));
                let (syntax, attribute) =
                    known.ok_or_else(|| unusable_line(format!("no attribute is labelled `{label}`")))?;
                attributes.push(AttributeValue { attribute, value: encode(model, syntax, json)? });
            }
            Ok(Reply { class: Some(class), name: Some(name), attributes, ..Reply::default() })
        };
        self.objects.into_iter().map(read).collect()
    }
}

fn encode(model: &Model, syntax: TypeId, json: &RawValue) -> Result<Vec<u8>, RigError> {
    value::read(model, syntax, json).map(|value| ber::encode(&model.schema, syntax, &value)).map_err(unusable_line)
}
