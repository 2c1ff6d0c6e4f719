//! Translates names, identifiers and REAL values between the runner's form and the forms that a target uses.

use std::sync::Arc;

use specline_asn1::{Oid, TypeId};
use specline_cmip::forms::{LocalIdentifiers, TopObject, Translator, View, as_local};
use specline_element::filter::Filter;
use specline_element::{CmipError, Event, Modification, ModifyOperator, Reply, Request, RigError, Service};
use specline_gdmo::{Attribute, Class, Model, ObjectName};
use specline_source::Outcome;

use crate::originals::Originals;
use crate::{Route, Target, top_search};

/// Sends a request and returns its replies, with no translation of either.
pub(crate) type SendRequest<'a> = &'a mut dyn FnMut(&Request) -> Result<Vec<Reply>, RigError>;

/// What is known about the forms that one target uses.
#[derive(Clone)]
pub(crate) struct Translation {
    model: Arc<Model>,
    identifiers: LocalIdentifiers,
    view: View,
    top: TopObject,
    /// Whether the element is still to be asked for its top object, should that be needed.
    may_search: bool,
    /// Whether the element has shown that no object has the empty local name.
    lacks_empty_name: bool,
    pub originals: Originals,
}

impl Translation {
    pub(crate) fn new(target: &Target, model: Arc<Model>) -> Outcome<Self> {
        let is_cmip = matches!(target.route, Route::Cmip(..));
        // An adapter writes names as plans do. So with `local-names`, its names need no prefix.
        let stated = if target.local_names && !is_cmip { Some(ObjectName::default()) } else { target.top(&model)? };
        Ok(Self {
            identifiers: target.local_identifiers(&model)?,
            view: if target.local_names && is_cmip { View::Relative } else { View::Global },
            top: stated.map(TopObject::stated).unwrap_or_default(),
            may_search: is_cmip,
            lacks_empty_name: false,
            originals: Originals::default(),
            model,
        })
    }

    pub(crate) fn has_local_identifiers(&self) -> bool {
        !self.identifiers.is_empty()
    }

    /// Whether the element has shown that its local names begin with the top object's own step.
    pub(crate) fn has_top_in_local_names(&self) -> bool {
        self.view == View::Relative && (self.lacks_empty_name || self.top.known().is_some_and(|top| top.0.is_empty()))
    }

    /// The global name of the top object, if names are global and it is known to have one.
    pub(crate) fn global_top(&self) -> Option<&ObjectName> {
        self.top.known().filter(|top| self.view == View::Global && !top.0.is_empty())
    }

    /// Translates a request, sends it through `ask`, and translates the replies.
    pub(crate) fn submit(&mut self, request: &Request, ask: SendRequest<'_>) -> Result<Vec<Reply>, RigError> {
        let sent = self.write_request(request);
        let received = ask(&sent)?;
        for reply in &received {
            self.top.learn_from_reply(&sent, reply);
        }
        self.lacks_empty_name |= shows_no_empty_name(&sent, &received);

        let mut replies = self.translated(&received, ask, |translator, replies| {
            for reply in replies {
                translator.read_reply(&request.service, reply);
            }
        });
        for name in replies.iter().filter_map(|reply| reply.name.as_ref()) {
            require_translated(name)?;
        }
        if let (Service::Get(_), [reply], [original]) = (&request.service, &mut replies[..], &received[..]) {
            let object = reply.name.as_ref().unwrap_or(&request.name);
            let translator = Translator::new(&self.model, &self.identifiers, self.view, self.top.likely());
            for (held, original) in reply.attributes.iter_mut().zip(&original.attributes) {
                self.originals.read(object, held, &original.value, &translator);
            }
        }
        Ok(replies)
    }

    /// Translates a received event report.
    pub(crate) fn read_event(&mut self, event: &Event, ask: SendRequest<'_>) -> Result<Event, RigError> {
        self.top.learn_from_name(&event.name);
        let event = self.translated(event, ask, |translator, event| translator.read_event(event));
        require_translated(&event.name)?;
        Ok(event)
    }

    /// Translates a copy of `message`. The element is asked for its top object only if that turns out to be needed.
    fn translated<T: Clone>(
        &mut self,
        message: &T,
        ask: SendRequest<'_>,
        translate: impl Fn(&Translator<'_>, &mut T),
    ) -> T {
        let mut copy = message.clone();
        let translator = self.translator(self.top.known().cloned());
        translate(&translator, &mut copy);
        if !translator.has_missed_top() {
            return copy;
        }
        // A failed search must not lose this message. The next message that needs the top object tries again.
        if self.may_search && top_search::search(&self.model, &self.identifiers, &mut self.top, ask).is_ok() {
            self.may_search = false;
        }
        copy = message.clone();
        translate(&self.translator(self.top.likely()), &mut copy);
        copy
    }

    fn translator(&self, top: Option<ObjectName>) -> Translator<'_> {
        Translator::new(&self.model, &self.identifiers, self.view, top)
    }

    fn write_request(&mut self, request: &Request) -> Request {
        let mut sent = request.clone();
        match &mut sent.service {
            Service::Set(changes) => {
                for change in changes {
                    self.write_change(request, change);
                }
            }
            Service::Action { action, information: Some(information) } => {
                self.write_value(self.model.schema.registered(action), information);
            }
            Service::Create { attributes, .. } => {
                for held in attributes {
                    self.write_value(self.syntax(&request.class, &held.attribute), &mut held.value);
                }
            }
            Service::Action { information: None, .. } | Service::Get(_) | Service::Delete => {}
        }
        if let Some(filter) = &mut sent.filter {
            Filter::rewrite_values(filter, &mut |assertion| {
                self.write_value(self.model.schema.registered(&assertion.attribute), &mut assertion.value);
            });
        }
        self.translator(None).write_names(&mut sent);
        sent
    }

    fn write_change(&mut self, request: &Request, change: &mut Modification) {
        let replacement = change.value.clone().filter(|_| change.operator == ModifyOperator::Replace);
        if let Some(value) = &replacement
            && let Some(original) = self.originals.take_for_restore(&request.name, &change.attribute, value)
        {
            change.value = Some(original);
            return;
        }
        if let Some(value) = &mut change.value {
            self.write_value(self.syntax(&request.class, &change.attribute), value);
        }
        self.originals.changed(&request.name, &change.attribute, replacement.zip(change.value.clone()));
    }

    fn write_value(&self, syntax: Option<TypeId>, octets: &mut Vec<u8>) {
        let Some(syntax) = syntax else { return };
        if let Some(binary) = self.model.schema.octets_to_send(syntax, octets) {
            *octets = binary;
        }
        if let Some(local) = self.translator(None).write_value(syntax, octets) {
            *octets = local;
        }
    }

    /// An attribute's syntax, narrowed by the class. That matters because `PERMITTED VALUES` may forbid a REAL in base
    /// 2.
    fn syntax(&self, class: &Oid, attribute: &Oid) -> Option<TypeId> {
        let model = &self.model;
        let narrowed = model.registered::<Class>(class).and_then(|class| {
            let field = model.registered_as::<Attribute>(attribute).iter().find_map(|&id| class.field(id))?;
            field.syntax.as_ref().ok().copied()
        });
        narrowed.or_else(|| model.schema.registered(attribute))
    }
}

/// Whether a GET of the empty local name found no such object, or only objects under it.
fn shows_no_empty_name(request: &Request, replies: &[Reply]) -> bool {
    let is_empty_local = |name: &ObjectName| as_local(name).is_some_and(<[_]>::is_empty);
    let is_another = |reply: &Reply| match &reply.name {
        Some(name) => as_local(name).is_some_and(|steps| !steps.is_empty()),
        None => reply.refusal.as_ref().is_some_and(|refusal| refusal.error == CmipError::NoSuchObjectInstance),
    };
    matches!(request.service, Service::Get(_))
        && is_empty_local(&request.name)
        && request.filter.is_none()
        && request.scope.levels().contains(&0)
        && !replies.is_empty()
        && replies.iter().all(is_another)
}

/// Fails if a name is still local after translation, which means that the top object is unknown.
fn require_translated(name: &ObjectName) -> Result<(), RigError> {
    if as_local(name).is_none() {
        return Ok(());
    }
    Err(RigError::own(
        "the element gives local names, and does not say which object they are relative to; \
         name it with `top` in lab.toml, or set `local-names = true`",
    ))
}
