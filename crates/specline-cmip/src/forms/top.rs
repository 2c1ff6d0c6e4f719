//! What the messages of a conversation reveal about the object to which its local names are relative.

use specline_element::{CmipError, Naming, Reply, Request, Scope, Service};
use specline_gdmo::{ObjectName, Rdn};

use super::{as_local, as_opaque};

/// What is known of the global name of an agent's top object.
///
/// That name is empty for an agent whose local names have all the steps of its global ones.
#[derive(Clone, Debug, Default)]
pub struct TopObject {
    known: Option<ObjectName>,
    is_stated: bool,
    /// The first global name of an object that exists.
    global_example: Option<ObjectName>,
    /// The first step of the first local name of an object that exists.
    local_example: Option<Rdn>,
}

impl TopObject {
    /// One that the lab has named. Nothing that the agent says changes it.
    pub fn stated(name: ObjectName) -> Self {
        Self { known: Some(name), is_stated: true, ..Self::default() }
    }

    /// Its name, if the lab or the agent has given it.
    pub fn known(&self) -> Option<&ObjectName> {
        self.known.as_ref()
    }

    /// Its name, or else the first step of the global names so far, unless the local names begin with that step too.
    pub fn likely(&self) -> Option<ObjectName> {
        if self.known.is_some() {
            return self.known.clone();
        }
        let first = self.global_example.as_ref()?.0.first()?;
        let is_in_local_names = self.local_example.as_ref() == Some(first);
        Some(ObjectName(if is_in_local_names { vec![] } else { vec![first.clone()] }))
    }

    /// The global name that ends with this step, if a name so far has passed through it.
    pub fn name_ending_with(&self, step: &Rdn) -> Option<ObjectName> {
        let steps = &self.global_example.as_ref()?.0;
        let index = steps.iter().position(|own| own == step)?;
        Some(ObjectName(steps[..=index].to_vec()))
    }

    /// Takes note of its name. An agent may take local names both with and without the top object's own step, and then
    /// the shorter name wins, because every object can be named relative to that.
    pub fn learn(&mut self, name: ObjectName) {
        if !self.is_stated && self.known.as_ref().is_none_or(|known| name.contains(known)) {
            self.known = Some(name);
        }
    }

    /// Takes note of a reply, with the names as they crossed the wire. One that repeats the request's name in the other
    /// form shows the top object.
    pub fn hear_reply(&mut self, request: &Request, reply: &Reply) {
        let is_list_error = |error| matches!(error, CmipError::GetListError | CmipError::SetListError);
        if reply.refusal.as_ref().is_some_and(|refusal| !is_list_error(refusal.error)) {
            return;
        }
        self.hear_name(&request.name);
        let Some(name) = &reply.name else { return };
        self.hear_name(name);
        let names_another = matches!(request.service, Service::Create { naming, .. } if naming != Naming::Instance);
        if request.scope != Scope::BaseObject || names_another {
            return;
        }
        let (global, local) = match (as_local(&request.name), as_local(name)) {
            (None, Some(local)) => (&request.name, local),
            (Some(local), None) => (name, local),
            _ => return,
        };
        if let Some(top) = global.0.strip_suffix(local).filter(|_| as_opaque(global).is_none()) {
            self.learn(ObjectName(top.to_vec()));
        }
    }

    /// Takes note of the name of an object that exists, as it crossed the wire.
    pub fn hear_name(&mut self, name: &ObjectName) {
        match as_local(name) {
            Some(steps) if self.local_example.is_none() => self.local_example = steps.first().cloned(),
            None if self.global_example.is_none() && !name.0.is_empty() && as_opaque(name).is_none() => {
                self.global_example = Some(name.clone());
            }
            _ => {}
        }
    }
}
