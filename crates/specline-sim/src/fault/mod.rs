//! Faults: what the simulator must do wrong, and to which requests and events each fault applies.

mod parse;

use std::fmt;
use std::time::Duration;

use specline_asn1::{Oid, TypeId, ber};
use specline_case::{Past, Pattern, Verb, attribute_record};
use specline_element::{AttributeValue, CmipError, Event, Modification, Refusal, Service};
use specline_gdmo::{Class, Id, Model, ObjectName, Package, Parameter};

use crate::{invent, naming};

/// Something that the simulator must do wrong, and when.
#[derive(Clone, Debug)]
pub struct Fault {
    text: String,
    pub(crate) effect: FaultEffect,
    /// The specific error to refuse with, if the fault names one.
    specific: Option<Id<Parameter>>,
    /// The verb of the requests that it applies to. `None` if it applies to events.
    verb: Option<Verb>,
    /// The attribute, action, class or notification.
    subject: Oid,
    /// What the value must match, with its syntax.
    condition: Option<(TypeId, Pattern)>,
    /// The class after `ON`.
    class: Option<Id<Class>>,
    /// The object after `AT`.
    at: Option<ObjectName>,
}

/// What goes wrong. docs/lab.md describes each effect under its word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultEffect {
    /// Answers with success, but does nothing.
    Ignore,
    /// Stores another value, or gives a reply that does not conform.
    Corrupt,
    /// Accepts a value that the constraints forbid.
    Accept,
    /// Refuses with this error, or with the verb's default error.
    Refuse(Option<CmipError>),
    /// Replies with the alternative `failed`.
    Fail,
    /// Never reports the event.
    Lose,
    /// Does not select an object that passes the request's filter.
    Overlook,
    /// Selects an object in the scope that does not pass the request's filter.
    Overreach,
    /// Sends the reply or the event late.
    Delay(Duration),
    /// Does nothing, and never answers.
    Silence,
    /// Sends a ROSE reject.
    Reject,
    /// Aborts the association.
    Abort,
    /// Drops every manager's link with no message.
    Crash,
}

impl FaultEffect {
    pub(crate) fn is_about_filters(self) -> bool {
        matches!(self, Self::Overlook | Self::Overreach)
    }
}

impl Fault {
    /// Whether the fault applies to this request to this object.
    pub(crate) fn applies_to_request(&self, model: &Model, class: &Oid, name: &ObjectName, service: &Service) -> bool {
        let is_meant = match (self.verb, service) {
            (_, Service::Set(changes)) => changes.iter().any(|change| self.applies_to_modification(model, change)),
            (Some(Verb::Get), Service::Get(wanted)) => wanted.as_ref().is_some_and(|oids| oids.contains(&self.subject)),
            (Some(Verb::Action), Service::Action { action, information }) => {
                *action == self.subject && self.matches(model, information.as_deref())
            }
            (Some(Verb::Create), Service::Create { attributes, .. }) => {
                *class == self.subject && self.matches_attributes(model, attributes)
            }
            (Some(Verb::Delete), Service::Delete) => *class == self.subject,
            _ => false,
        };
        is_meant && self.covers(model, class, name)
    }

    pub(crate) fn applies_to_event(&self, model: &Model, event: &Event) -> bool {
        self.verb.is_none()
            && event.event_type == self.subject
            && self.matches(model, event.information.as_deref())
            && self.covers(model, &event.class, &event.name)
    }

    /// Whether the fault applies to this modification.
    pub(crate) fn applies_to_modification(&self, model: &Model, change: &Modification) -> bool {
        self.verb == Some(Verb::from(change.operator))
            && change.attribute == self.subject
            && self.matches(model, change.value.as_deref())
    }

    /// Whether the fault answers every request for its attribute or action with `noSuchAttribute` or `noSuchAction`.
    pub(crate) fn denies_existence(&self) -> bool {
        let is_denial = match self.effect {
            FaultEffect::Refuse(Some(CmipError::NoSuchAction)) => self.verb == Some(Verb::Action),
            FaultEffect::Refuse(Some(CmipError::NoSuchAttribute)) => self.verb != Some(Verb::Action),
            _ => false,
        };
        is_denial && self.condition.is_none()
    }

    /// Whether a package has the fault's attribute or action.
    pub(crate) fn is_about_part_of(&self, model: &Model, package: &Package) -> bool {
        let attributes = package.fields.iter().map(|field| &model[field.attribute].head);
        let actions = package.actions.iter().map(|&action| &model[action].head);
        attributes.chain(actions).any(|head| head.known_oid() == Some(&self.subject))
    }

    /// The refusal to send, if the fault's effect is to refuse.
    pub(crate) fn refusal(&self, model: &Model, service: &Service) -> Option<Refusal> {
        use CmipError::*;
        let FaultEffect::Refuse(error) = self.effect else { return None };
        if let Some(parameter) = self.specific {
            return Some(invent::specific_error(model, parameter, &[]));
        }
        let listed =
            |error, status| Refusal { error, attributes: vec![(self.subject.clone(), status)], specific: None };
        Some(match (service, error) {
            (Service::Set(_), None) => listed(SetListError, InvalidAttributeValue),
            (
                Service::Set(_),
                Some(status @ (NoSuchAttribute | InvalidAttributeValue | InvalidOperation | InvalidOperator)),
            ) => listed(SetListError, status),
            (Service::Get(_), Some(NoSuchAttribute)) => listed(GetListError, NoSuchAttribute),
            (_, error) => error.unwrap_or(ProcessingFailure).into(),
        })
    }

    /// Whether the fault's `ON` and `AT` include this object.
    pub(crate) fn covers(&self, model: &Model, class: &Oid, name: &ObjectName) -> bool {
        let is_of = |wanted| naming::class_registered_as(model, class).is_some_and(|own| model.is_a(own, wanted));
        self.at.as_ref().is_none_or(|at| at == name) && self.class.is_none_or(is_of)
    }

    fn matches(&self, model: &Model, octets: Option<&[u8]>) -> bool {
        self.condition.as_ref().is_none_or(|(syntax, pattern)| {
            let value = octets.and_then(|octets| ber::decode(&model.schema, *syntax, octets).ok());
            value.is_some_and(|value| pattern.test(Past::empty(model), *syntax, &value).is_ok())
        })
    }

    fn matches_attributes(&self, model: &Model, given: &[AttributeValue]) -> bool {
        let Some((record, pattern)) = &self.condition else { return true };
        let Some(class) = naming::class_registered_as(model, &self.subject) else { return true };
        pattern.test(Past::empty(model), *record, &attribute_record(model, class, given)).is_ok()
    }
}

/// Writes the fault as the user wrote it.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
