//! Dispatches a request to the objects that it selects (X.710 8.3), and applies any fault that matches it.

use std::time::Duration;

use specline_asn1::Oid;
use specline_element::filter::{Filter, Filtered};
use specline_element::{CmipError, Refusal, Reply, Request, Response, Scope, Service, actual_class};
use specline_gdmo::{Model, ObjectName};
use specline_rules::RuleEngine;

use crate::behaviour::Clock;
use crate::create::Creation;
use crate::fault::{Fault, FaultEffect};
use crate::limits::Limits;
use crate::naming;
use crate::outbox::Outboxes;
use crate::tree::Tree;

/// The parts of the simulator's state, borrowed for one request. Each service adds its methods to this type.
pub(crate) struct SimulatedElement<'r> {
    pub model: &'r Model,
    pub tree: &'r mut Tree,
    pub outboxes: &'r mut Outboxes,
    pub faults: &'r [Fault],
    pub limits: &'r Limits,
    pub actor: &'r mut Option<RuleEngine>,
    pub clock: &'r mut Clock,
}

/// The result of a service on one object.
pub(crate) type ServiceResult = Result<Reply, Refusal>;

impl SimulatedElement<'_> {
    pub(crate) fn respond(&mut self, request: &Request) -> Response {
        let names = match self.select(request) {
            Ok(names) => names,
            Err(error) => return Response::Replies(vec![refused(error.into())], Duration::ZERO),
        };
        let mut replies = vec![];
        let mut delay = Duration::ZERO;
        for name in names {
            if let Some(class) = self.tree.get(&name).and_then(|object| object.class) {
                self.introduce_to_rules(class, &name);
            }
            let object = self.tree.get(&name).filter(|_| !matches!(request.service, Service::Create { .. }));
            let class = object.map_or(&request.class, |object| &object.class_oid).clone();
            let mut faults = self.faults.iter().filter(|fault| !fault.effect.is_about_filters());
            let fault = faults.find(|fault| fault.applies_to_request(self.model, &class, &name, &request.service));
            match fault.map(|fault| fault.effect) {
                Some(FaultEffect::Silence) => return Response::Silence,
                Some(FaultEffect::Reject) => return Response::Reject,
                Some(FaultEffect::Abort) => return Response::Abort,
                Some(FaultEffect::Crash) => {
                    self.outboxes.close_all();
                    return Response::Crash;
                }
                Some(FaultEffect::Delay(time)) => delay = delay.max(time),
                _ => {}
            }
            let is_lax = fault.is_some_and(|fault| fault.effect == FaultEffect::Accept);
            let beyond_limits = || self.limits.refusal(self.model, &class, &request.service).filter(|_| !is_lax);
            let refusal = fault.and_then(|fault| fault.refusal(self.model, &request.service)).or_else(beyond_limits);
            let served = match refusal {
                Some(refusal) => Err(refusal),
                None => self.serve(request, &name, fault),
            };
            let reply = served.unwrap_or_else(refused);
            replies.push(Reply { class: Some(class), name: reply.name.or(Some(name)), ..reply });
        }
        Response::Replies(replies, delay)
    }

    fn serve(&mut self, request: &Request, name: &ObjectName, fault: Option<&Fault>) -> ServiceResult {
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

    /// The objects that a request's base, scope and filter select. For a CREATE, it is just the name in the request.
    fn select(&self, request: &Request) -> Result<Vec<ObjectName>, CmipError> {
        let model = self.model;
        let base = &request.name;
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
            let is_in_scope = request.scope.levels().contains(&(name.0.len() - base.0.len()));
            let lookup = |oid: &Oid| object.value(oid).map(Vec::from);
            let misjudges = |effect| {
                let mut faults = self.faults.iter().filter(|fault| fault.effect == effect);
                faults.any(|fault| fault.applies_to_request(model, &object.class_oid, name, &request.service))
            };
            let passes = |filter: &Filter| match filter.passes(&model.schema, &lookup) {
                true => !misjudges(FaultEffect::Overlook),
                false => misjudges(FaultEffect::Overreach),
            };
            is_in_scope && filter.as_ref().is_none_or(passes)
        });
        let mut names: Vec<_> = selected.map(|(name, _)| name.clone()).collect();
        if request.service == Service::Delete {
            // Contained objects are deleted before their superiors.
            names.reverse();
        }
        Ok(names)
    }
}

fn refused(refusal: Refusal) -> Reply {
    Reply { refusal: Some(refusal), ..Reply::default() }
}
