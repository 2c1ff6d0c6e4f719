//! Translates local names and identifiers into global ones, so that the checks see one name for each object.

use std::borrow::Cow;
use std::net::SocketAddr;

use rustc_hash::FxHashMap;
use specline_cmip::forms::{LocalIdentifiers, TopObject, Translator, View, as_local};
use specline_element::{Event, Reply, Request, Service};
use specline_gdmo::{Model, ObjectName};

/// For how many agents the top object is remembered.
const MAX_AGENTS: usize = 4096;

pub(crate) struct FormTranslator<'m> {
    model: &'m Model,
    identifiers: LocalIdentifiers,
    tops: FxHashMap<SocketAddr, TopObject>,
    /// Whether a local name has been seen. Most captures have none, so their messages need not be copied.
    has_local_names: bool,
}

impl<'m> FormTranslator<'m> {
    pub(crate) fn new(model: &'m Model) -> Self {
        let identifiers = LocalIdentifiers::of_model(model);
        Self { model, identifiers, tops: FxHashMap::default(), has_local_names: false }
    }

    /// Learns what a reply reveals about the agent's top object.
    pub(crate) fn learn_from_reply(&mut self, agent: SocketAddr, request: &Request, reply: &Reply) {
        self.has_local_names |= reply.name.as_ref().and_then(as_local).is_some();
        self.top(agent).learn_from_reply(request, reply);
    }

    pub(crate) fn request<'r>(&mut self, agent: SocketAddr, request: &'r Request) -> Cow<'r, Request> {
        self.has_local_names |= as_local(&request.name).is_some();
        if let Service::Create { reference: Some(reference), .. } = &request.service {
            self.has_local_names |= as_local(reference).is_some();
        }
        self.translated(agent, request, |translator, request| translator.read_request(request))
    }

    /// Translates the replies to `request`, which must already be translated.
    pub(crate) fn replies<'r>(&self, agent: SocketAddr, request: &Request, replies: &'r [Reply]) -> Cow<'r, [Reply]> {
        self.translated(agent, replies, |translator, replies| {
            for reply in replies {
                translator.read_reply(&request.service, reply);
            }
        })
    }

    pub(crate) fn event<'e>(&mut self, agent: SocketAddr, event: &'e Event) -> Cow<'e, Event> {
        self.has_local_names |= as_local(&event.name).is_some();
        self.top(agent).learn_from_name(&event.name);
        self.translated(agent, event, |translator, event| translator.read_event(event))
    }

    fn top(&mut self, agent: SocketAddr) -> &mut TopObject {
        if self.tops.len() >= MAX_AGENTS && !self.tops.contains_key(&agent) {
            self.tops.clear();
        }
        self.tops.entry(agent).or_default()
    }

    /// Until a global name has been seen, the top object's name is taken to be empty, so local names keep their steps.
    fn translated<'t, T: ToOwned + ?Sized>(
        &self,
        agent: SocketAddr,
        message: &'t T,
        translate: impl FnOnce(&Translator<'_>, &mut T::Owned),
    ) -> Cow<'t, T> {
        let mut message = Cow::Borrowed(message);
        if self.has_local_names || !self.identifiers.is_empty() {
            let top: ObjectName = self.tops.get(&agent).and_then(TopObject::likely).unwrap_or_default();
            translate(&Translator::new(self.model, &self.identifiers, View::Global, Some(top)), message.to_mut());
        }
        message
    }
}
