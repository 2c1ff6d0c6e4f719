//! Infers the top object, to which an agent's local names are relative, from the agent's messages.

use specline_element::{CmipError, Naming, Reply, Request, Scope, Service};
use specline_gdmo::{ObjectName, Rdn};

use super::{as_local, as_opaque};

/// What is known about the global name of an agent's top object.
///
/// That name is empty if the agent's local names have all the steps of its global names.
#[derive(Clone, Debug, Default)]
pub struct TopObject {
    known: Option<ObjectName>,
    /// Whether lab.toml gave the name.
    is_stated: bool,
    /// The first global name that was seen for an existing object.
    global_example: Option<ObjectName>,
    /// The first step of the first local name that was seen for an existing object.
    local_example: Option<Rdn>,
}

impl TopObject {
    /// A top object that lab.toml names. The agent's messages never change it.
    pub fn stated(name: ObjectName) -> Self {
        Self { known: Some(name), is_stated: true, ..Self::default() }
    }

    /// Its name, if the lab or the agent has given it.
    pub fn known(&self) -> Option<&ObjectName> {
        self.known.as_ref()
    }

    /// Its name if that is known, or else a guess. The guess is the first step of a global name, or the empty name if
    /// local names begin with that step too.
    pub fn likely(&self) -> Option<ObjectName> {
        if self.known.is_some() {
            return self.known.clone();
        }
        let first = self.global_example.as_ref()?.0.first()?;
        let is_in_local_names = self.local_example.as_ref() == Some(first);
        Some(ObjectName(if is_in_local_names { vec![] } else { vec![first.clone()] }))
    }

    /// Cuts the first global name that was seen after this step, if it has the step.
    pub fn name_ending_with(&self, step: &Rdn) -> Option<ObjectName> {
        let steps = &self.global_example.as_ref()?.0;
        let index = steps.iter().position(|own| own == step)?;
        Some(ObjectName(steps[..=index].to_vec()))
    }

    /// Records a name for the top object. An agent may accept local names both with and without the top object's own
    /// step. It then reveals both `/systemId=1` and the empty name, and the shorter one is kept, because every object
    /// can be named relative to it.
    pub fn learn(&mut self, name: ObjectName) {
        if !self.is_stated && self.known.as_ref().is_none_or(|known| name.contains(known)) {
            self.known = Some(name);
        }
    }

    /// Learns from an untranslated reply. If it repeats the request's name in the other form, the difference is the top
    /// object: the global `/systemId=1/fabricId=2` and the local `/fabricId=2` reveal `/systemId=1`.
    pub fn learn_from_reply(&mut self, request: &Request, reply: &Reply) {
        let is_list_error = |error| matches!(error, CmipError::GetListError | CmipError::SetListError);
        if reply.refusal.as_ref().is_some_and(|refusal| !is_list_error(refusal.error)) {
            return;
        }
        self.learn_from_name(&request.name);
        let Some(name) = &reply.name else { return };
        self.learn_from_name(name);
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

    /// Learns from the untranslated name of an object that exists.
    pub fn learn_from_name(&mut self, name: &ObjectName) {
        match as_local(name) {
            Some(steps) if self.local_example.is_none() => self.local_example = steps.first().cloned(),
            None if self.global_example.is_none() && !name.0.is_empty() && as_opaque(name).is_none() => {
                self.global_example = Some(name.clone());
            }
            _ => {}
        }
    }
}
