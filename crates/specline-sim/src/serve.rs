//! Takes a request to the objects that it selects (X.710 8.3), through any fault that waits for it.

use std::time::Duration;

use specline_element::filter::{Filter, Filtered};
use specline_element::{CmipError, Refusal, Reply, Request, Response, Scope, Service, actual_class};
use specline_gdmo::{Model, ObjectName};
use specline_rules::RuleEngine;

use crate::behaviour::Clock;
use crate::create::Creation;
use crate::fault::{Effect, Fault};
use crate::filter::passes;
use crate::limits::Limits;
use crate::naming;
use crate::outbox::Outboxes;
use crate::tree::Tree;

/// The element, for the length of one request.
pub(crate) struct Rack<'r> {
    pub model: &'r Model,
    pub tree: &'r mut Tree,
    pub outboxes: &'r mut Outboxes,
    pub faults: &'r [Fault],
    pub limits: &'r Limits,
    pub actor: &'r mut Option<RuleEngine>,
    pub clock: &'r mut Clock,
}

/// What a service gives for one object.
pub(crate) type Served = Result<Reply, Refusal>;

impl Rack<'_> {
    pub(crate) fn respond(&mut self, request: &Request) -> Response {
        let names = match self.select(request) {
            Ok(names) => names,
            Err(error) => return Response::Replies(vec![refused(error.into())], Duration::ZERO),
        };
        let (mut replies, mut delay) = (vec![], Duration::ZERO);
        for name in names {
            self.tree.get(&name).and_then(|object| object.class).into_iter().for_each(|class| self.meet(class, &name));
            let object = self.tree.get(&name).filter(|_| !matches!(request.service, Service::Create { .. }));
            let class = object.map_or(&request.class, |object| &object.class_oid).clone();
            let fault = self.faults.iter().find(|fault| fault.strikes(self.model, &class, &name, &request.service));
            match fault.map(|fault| fault.effect) {
                Some(Effect::Silence) => return Response::Silence,
                Some(Effect::Reject) => return Response::Reject,
                Some(Effect::Abort) => return Response::Abort,
                Some(Effect::Crash) => {
                    self.outboxes.close_all();
                    return Response::Crash;
                }
                Some(Effect::Delay(time)) => delay = delay.max(time),
                _ => {}
            }
            let is_lax = fault.is_some_and(|fault| fault.effect == Effect::Accept);
            let beyond_limits = || self.limits.refusal(self.model, &class, &request.service).filter(|_| !is_lax);
            let served =
                match fault.and_then(|fault| fault.refusal(self.model, &request.service)).or_else(beyond_limits) {
                    Some(refusal) => Err(refusal),
                    None => self.serve(request, &name, fault),
                };
            let reply = served.unwrap_or_else(refused);
            replies.push(Reply { class: Some(class), name: reply.name.or(Some(name)), ..reply });
        }
        Response::Replies(replies, delay)
    }

    fn serve(&mut self, request: &Request, name: &ObjectName, fault: Option<&Fault>) -> Served {
        let effect = fault.map(|fault| fault.effect);
        match &request.service {
            Service::Get(attributes) => self.get(name, attributes.as_deref()),
            Service::Set(modifications) => self.set(name, modifications, fault),
            Service::Action { action, information } => self.act(name, action, information.as_deref(), effect),
            Service::Create { naming, reference, attributes } => {
                let creation = Creation {
                    class: &request.class,
                    name,
                    naming: *naming,
                    reference: reference.as_ref(),
                    attributes,
                };
                self.create(creation, effect)
            }
            Service::Delete => self.delete(name, effect),
        }
    }

    /// The objects that a request's base, scope and filter select; for a CREATE, just the name that it gives.
    fn select(&self, request: &Request) -> Result<Vec<ObjectName>, CmipError> {
        let (model, base) = (self.model, &request.name);
        if let Service::Create { .. } = request.service {
            return Ok(vec![base.clone()]);
        }
        let is_known =
            || request.class == actual_class() || naming::class_registered_as(model, &request.class).is_some();
        match self.tree.get(base) {
            Some(object) if object.is_a(model, &request.class) || request.class == actual_class() => {}
            _ if !is_known() => return Err(CmipError::NoSuchObjectClass),
            Some(_) => return Err(CmipError::ClassInstanceConflict),
            None if base.0.is_empty() && request.scope != Scope::BaseObject => {}
            None => return Err(CmipError::NoSuchObjectInstance),
        }
        if request.scope == Scope::BaseObject && request.filter.is_none() {
            return Ok(vec![base.clone()]);
        }
        let filter = request.filter.as_deref().map(Filter::decode).transpose().map_err(|_| CmipError::InvalidFilter)?;
        if filter.as_ref().is_some_and(|filter| filter.unsupported_test(model, Filtered::Objects).is_some()) {
            return Err(CmipError::InvalidFilter);
        }
        let selected = self.tree.subtree(base).filter(|(name, object)| {
            request.scope.levels().contains(&(name.0.len() - base.0.len()))
                && filter
                    .as_ref()
                    .is_none_or(|filter| passes(filter, &model.schema, &|oid| object.value(oid).map(Vec::from)))
        });
        let mut names: Vec<_> = selected.map(|(name, _)| name.clone()).collect();
        if request.service == Service::Delete {
            // What is contained goes before what contains it.
            names.reverse();
        }
        Ok(names)
    }
}

fn refused(refusal: Refusal) -> Reply {
    Reply { refusal: Some(refusal), ..Reply::default() }
}
