//! Translates messages between the forms on the wire and the one form that users of the `Element` trait see.

use std::cell::Cell;

use specline_asn1::{Kind, Oid, TypeId, ber};
use specline_element::filter::Filter;
use specline_element::{AttributeValue, Event, Naming, Reply, Request, Service};
use specline_gdmo::{Action, Model, ObjectName, Rdn};

use super::{IdentifierKind, LocalIdentifiers, as_local, as_opaque, local};

/// How the users of the `Element` trait name objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// From the root. Requests go out in the global form.
    Global,
    /// From the top object. Requests go out in the local form.
    Relative,
}

/// The step that is put before a global name that lies outside the top object, in [`View::Relative`].
///
/// Without it, the empty global name would be mistaken for the top object, although it often means "no object". Unlike
/// the mark of a local name, this step can be encoded, because it also appears in values and journals.
pub(super) fn outside_mark() -> Rdn {
    Rdn { attribute: Oid::new([0, 0]), value: vec![5, 0] }
}

/// Translates the messages of one agent. The `read_` methods are for received messages, and the `write_` methods for
/// messages to send.
pub struct Translator<'t> {
    pub(super) model: &'t Model,
    pub(super) identifiers: &'t LocalIdentifiers,
    pub(super) view: View,
    top: Option<ObjectName>,
    has_missed_top: Cell<bool>,
}

impl<'t> Translator<'t> {
    /// `top` is the global name of the agent's top object, if that is known.
    pub fn new(model: &'t Model, identifiers: &'t LocalIdentifiers, view: View, top: Option<ObjectName>) -> Self {
        Self { model, identifiers, view, top, has_missed_top: Cell::new(false) }
    }

    /// Whether it has met a name that it could not translate because the top object is unknown.
    pub fn has_missed_top(&self) -> bool {
        self.has_missed_top.get()
    }

    pub(super) fn top(&self) -> Option<&ObjectName> {
        self.has_missed_top.set(self.top.is_none());
        self.top.as_ref()
    }

    /// The top object, for removing it from the front of a global name. If that name is the root, an unknown top object
    /// does not count as missed: the root is never under it, so there is no need to ask the element.
    pub(super) fn top_of(&self, is_root: bool) -> Option<&ObjectName> {
        if is_root { self.top.as_ref() } else { self.top() }
    }

    /// Translates a received name. In the global view, a local name keeps its mark if the top object is unknown.
    pub fn read_name(&self, name: &mut ObjectName) {
        if as_opaque(name).is_some() {
            return;
        }
        for step in &mut name.0 {
            self.make_canonical(step);
        }
        name.0 = match (self.view, as_local(name)) {
            (View::Global, None) => return,
            (View::Global, Some(steps)) => {
                let Some(top) = self.top() else { return };
                [&top.0, steps].concat()
            }
            (View::Relative, Some(steps)) => steps.to_vec(),
            (View::Relative, None) => {
                match self.top_of(name.0.is_empty()).and_then(|top| name.0.strip_prefix(&top.0[..])) {
                    Some(steps) => steps.to_vec(),
                    None => [&[outside_mark()], &name.0[..]].concat(),
                }
            }
        };
    }

    /// Gives a step's value the encoding that a plan would give it.
    fn make_canonical(&self, step: &mut Rdn) {
        let schema = &self.model.schema;
        let Some(syntax) = schema.registered(&step.attribute) else { return };
        // An extensible type is left alone. Decoding drops unknown additions, and two names may differ only in those.
        let is_extensible = |ty| matches!(schema.kind(ty), Kind::Record { components, .. } if components.extensible);
        if let Ok(value) = ber::decode(schema, syntax, &step.value) {
            let canonical = ber::encode(schema, syntax, &value);
            if canonical != step.value && !schema.reaches(syntax, is_extensible) {
                step.value = canonical;
            }
        }
    }

    /// Translates a request that an agent or an observer has received.
    pub fn read_request(&self, request: &mut Request) {
        self.identifiers.resolve(IdentifierKind::Class, &mut request.class);
        self.read_name(&mut request.name);
        if let Some(filter) = &mut request.filter {
            Filter::rewrite_values(filter, &mut |assertion| self.read_attribute(assertion));
        }
        match &mut request.service {
            Service::Get(wanted) => {
                for attribute in wanted.iter_mut().flatten() {
                    self.identifiers.resolve(IdentifierKind::Attribute, attribute);
                }
            }
            Service::Set(changes) => {
                for change in changes {
                    self.identifiers.resolve(IdentifierKind::Attribute, &mut change.attribute);
                    self.read_registered(&change.attribute, change.value.as_mut());
                }
            }
            Service::Action { action, information } => {
                self.identifiers.resolve(IdentifierKind::Action, action);
                self.read_registered(action, information.as_mut());
            }
            Service::Create { reference, attributes, .. } => {
                if let Some(reference) = reference {
                    self.read_name(reference);
                }
                for held in attributes {
                    self.read_attribute(held);
                }
            }
            Service::Delete => {}
        }
    }

    /// Translates a received reply to this service.
    pub fn read_reply(&self, service: &Service, reply: &mut Reply) {
        if let Some(class) = &mut reply.class {
            self.identifiers.resolve(IdentifierKind::Class, class);
        }
        if let Some(name) = &mut reply.name {
            self.read_name(name);
        }
        for held in &mut reply.attributes {
            self.read_attribute(held);
        }
        if let Service::Action { action, .. } = service {
            let syntax = self.model.registered::<Action>(action).and_then(|action| action.reply.clone().ok()?);
            self.read_in_place(syntax, reply.action_reply.as_mut());
        }
        if let Some(refusal) = &mut reply.refusal {
            for (attribute, _) in &mut refusal.attributes {
                self.identifiers.resolve(IdentifierKind::Attribute, attribute);
            }
            if let Some((error, information)) = &mut refusal.specific {
                self.read_registered(error, Some(information));
            }
        }
    }

    /// Translates a received event report.
    pub fn read_event(&self, event: &mut Event) {
        self.identifiers.resolve(IdentifierKind::Class, &mut event.class);
        self.identifiers.resolve(IdentifierKind::Notification, &mut event.event_type);
        self.read_name(&mut event.name);
        self.read_registered(&event.event_type, event.information.as_mut());
    }

    /// Translates a received attribute.
    pub fn read_attribute(&self, held: &mut AttributeValue) {
        self.identifiers.resolve(IdentifierKind::Attribute, &mut held.attribute);
        self.read_registered(&held.attribute, Some(&mut held.value));
    }

    fn read_registered(&self, subject: &Oid, octets: Option<&mut Vec<u8>>) {
        self.read_in_place(self.model.schema.registered(subject), octets);
    }

    fn read_in_place(&self, syntax: Option<TypeId>, octets: Option<&mut Vec<u8>>) {
        if let (Some(syntax), Some(octets)) = (syntax, octets)
            && let Some(translated) = self.read_value(syntax, octets)
        {
            *octets = translated;
        }
    }

    /// Translates the object names of a request for sending. Names inside values need [`Translator::write_value`].
    pub fn write_names(&self, request: &mut Request) {
        if self.view == View::Global {
            return;
        }
        let write = |name: &mut ObjectName| match name.0.split_first() {
            Some((first, steps)) if *first == outside_mark() => name.0 = steps.to_vec(),
            _ if as_opaque(name).is_some() => {}
            _ => *name = local(&name.0),
        };
        if !matches!(request.service, Service::Create { naming: Naming::Automatic, .. }) {
            write(&mut request.name);
        }
        if let Service::Create { reference: Some(reference), .. } = &mut request.service {
            write(reference);
        }
    }
}
