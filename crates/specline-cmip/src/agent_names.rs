//! Translates the local names in a manager's requests, because an [`Agent`] knows only global names.

use specline_element::{Agent, Request, Response, Scope, Service, actual_class, object_class};
use specline_gdmo::{Model, ObjectName, Rdn};

use crate::forms::{LocalIdentifiers, Translator, View, as_local};

/// The state for translating one manager's local names.
#[derive(Default)]
pub(crate) struct LocalNames {
    /// The agent's top object, once it has been looked up. It is the root if the agent has no top object or several.
    top: Option<ObjectName>,
    /// The prefix that made the manager's latest local name global. Local names inside values get the same prefix.
    latest_prefix: Option<ObjectName>,
}

impl LocalNames {
    /// Makes the names in a request global. Names inside its values are translated only if there is a model.
    pub(crate) fn resolve(&mut self, agent: &mut impl Agent, model: Option<&Model>, request: &mut Request) {
        self.resolve_name(agent, &mut request.name);
        if let Service::Create { reference: Some(reference), .. } = &mut request.service {
            self.resolve_name(agent, reference);
        }
        if let (Some(model), Some(prefix)) = (model, &self.latest_prefix) {
            Translator::new(model, &LocalIdentifiers::default(), View::Global, Some(prefix.clone()))
                .read_request(request);
        }
    }

    fn resolve_name(&mut self, agent: &mut impl Agent, name: &mut ObjectName) {
        let Some(steps) = as_local(name).map(<[Rdn]>::to_vec) else { return };
        let top = self.top.get_or_insert_with(|| find_top(agent));
        // Some managers write the top object's own step in their local names too.
        let prefix = if steps.starts_with(&top.0) { ObjectName::default() } else { top.clone() };
        *name = ObjectName([&prefix.0[..], &steps].concat());
        if !steps.is_empty() || self.latest_prefix.is_none() {
            self.latest_prefix = Some(prefix);
        }
    }
}

fn find_top(agent: &mut impl Agent) -> ObjectName {
    let get = Request::to(actual_class(), ObjectName::default(), Service::Get(Some(vec![object_class()])));
    let Response::Replies(replies, _) = agent.respond(&Request { scope: Scope::BaseToLevel(1), ..get }) else {
        return ObjectName::default();
    };
    let mut names = replies.into_iter().filter_map(|reply| reply.name);
    match (names.next(), names.next()) {
        (Some(only), None) => only,
        _ => ObjectName::default(),
    }
}
