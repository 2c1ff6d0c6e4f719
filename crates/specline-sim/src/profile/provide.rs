//! Makes up the termination points that a case's `connect` lines name, for a simulator that has no inventory.

use itertools::Itertools;
use specline_asn1::Oid;
use specline_case::{Expected, Operation, Past, Step, asks_for_failure};
use specline_gdmo::{Class, Id, Model, ObjectName, m3100};

use super::connect_request::{ConnectRequest, RequestedEnd};
use super::fabric::{Problem, ProblemCause};
use super::node::Node;
use super::sketch::Sketch;
use super::{class_of, derives_from, has_field};
use crate::provide::guess;
use crate::serve::SimulatedElement;
use crate::tree::ObjectOrigin;
use crate::{naming, precondition};

/// The most members that are made up for a pool.
const MOST_IN_POOL: usize = 64;

/// The objects that one line needs, so that its fabric can connect them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ConnectionEnds {
    /// The line's object, if it is named.
    fabric: Option<ObjectName>,
    termination_points: Vec<ObjectName>,
    /// Each pool, with the number of members that the line takes from it.
    pools: Vec<(ObjectName, usize)>,
}

impl ConnectionEnds {
    /// Drops the objects at and under a name, because the case itself creates them.
    pub(crate) fn leave_out(&mut self, created: &ObjectName) {
        self.termination_points.retain(|name| !created.contains(name));
    }
}

/// What the last of `steps` needs, if it is a `connect` or a `disconnect`.
pub(crate) fn connection_ends(model: &Model, steps: &[Step]) -> Option<ConnectionEnds> {
    let (step, earlier) = steps.split_last()?;
    let mut ends = named_by(model, step)?;
    let reply = step.form.reply;
    let patterns = step.form.expectations.iter().filter(|own| matches!(own.what, Expected::Reply));
    let patterns = patterns.map(|expectation| &expectation.pattern).collect_vec();
    let expects_failure = reply.is_some_and(|ty| patterns.iter().any(|pattern| asks_for_failure(model, ty, pattern)));
    let is_disconnect = action_of(model, step).is_some_and(|oid| m3100::DISCONNECT.is(oid));
    if !expects_failure && !step.must_be_refused() {
        return (!is_disconnect).then_some(ends);
    }
    // The line is meant to fail. What it expects to be missing is not made up.
    let accepts = |cause, names: &[ObjectName]| {
        let result = Sketch::List(vec![Problem::Logical(cause, names.to_vec()).result()]);
        let Some((ty, value)) = reply.and_then(|ty| Some((ty, result.fit(model, ty)?))) else { return true };
        let value = model.schema.canonical(ty, value);
        patterns.iter().all(|pattern| pattern.test(Past::empty(model), ty, &value).is_ok())
    };
    let used = earlier.iter().filter_map(|step| named_by(model, step)).flat_map(|own| own.termination_points);
    let used = used.collect_vec();
    let (busy, fresh): (Vec<_>, Vec<_>) = ends.termination_points.iter().cloned().partition(|name| used.contains(name));
    if !busy.is_empty() && accepts(ProblemCause::InvolvedInCrossConnection, &busy) {
        return Some(ends);
    }
    let mut candidates = fresh.rchunks(1).chain([&fresh[..]]);
    if let Some(missing) = candidates.find(|names| accepts(ProblemCause::NoSuchTpInstance, names)) {
        ends.termination_points.retain(|name| !missing.contains(name));
    }
    ends.pools.retain(|(pool, _)| !accepts(ProblemCause::NoSuchTpPoolInstance, std::slice::from_ref(pool)));
    for (_, members) in &mut ends.pools {
        *members = 0;
    }
    Some(ends)
}

fn action_of<'m>(model: &'m Model, step: &Step) -> Option<&'m Oid> {
    let Operation::Action(_, action) = step.form.operation else { return None };
    model[action].head.known_oid()
}

/// The objects that a `connect` or a `disconnect` names, as far as they are known before the case runs.
fn named_by(model: &Model, step: &Step) -> Option<ConnectionEnds> {
    let Operation::Action(_, action) = step.form.operation else { return None };
    let oid = action_of(model, step).filter(|oid| m3100::CONNECT.is(oid) || m3100::DISCONNECT.is(oid))?;
    let request = Node { model, ty: model[action].information.clone().ok()??, value: step.value.as_ref()? };
    let fabric = precondition::name_of(step).cloned();
    let mut ends = ConnectionEnds { fabric, termination_points: vec![], pools: vec![] };
    if m3100::DISCONNECT.is(oid) {
        ends.termination_points = request.names();
    } else {
        for end in request.items().filter_map(ConnectRequest::read).collect_vec().iter().flat_map(ConnectRequest::ends)
        {
            ends.termination_points.extend(end.termination_points().iter().filter(|name| !name.0.is_empty()).cloned());
            if let RequestedEnd::Pool(pool, count) = end {
                ends.pools.push((pool.clone(), *count.min(&MOST_IN_POOL)));
            }
        }
    }
    Some(ends)
}

impl SimulatedElement<'_> {
    /// Makes up those of these objects that do not exist. They start idle, pointing at the fabric of class `fabric`.
    pub(crate) fn provide_ends(&mut self, fabric: Id<Class>, ends: &ConnectionEnds) {
        let model = self.model;
        let Some(fabric) = ends.fabric.clone().or_else(|| self.tree.instance_of(model, fabric).cloned()) else {
            return;
        };
        for name in &ends.termination_points {
            self.provide_end(&fabric, name);
        }
        for (pool, count) in ends.pools.iter().filter(|(pool, _)| !pool.0.is_empty()) {
            let Some(class) = class_of(model, m3100::TP_POOL) else { continue };
            guess(model, self.tree, class, pool);
            let mut members = self.names_in(pool, m3100::TPS_IN_TP_POOL_LIST);
            let is_made_up = self.tree.get(pool).is_some_and(|object| object.origin != ObjectOrigin::Listed);
            while is_made_up && members.len() < *count {
                let Some(member) = ends.termination_points.first().and_then(|first| self.free_sibling(first)) else {
                    break;
                };
                self.provide_end(&fabric, &member);
                if self.tree.get(&member).is_none() {
                    break;
                }
                members.push(member);
            }
            self.write(pool, m3100::TPS_IN_TP_POOL_LIST, &Sketch::names(&members));
        }
    }

    fn provide_end(&mut self, fabric: &ObjectName, name: &ObjectName) {
        if self.tree.get(name).is_none()
            && let Some(class) = likely_class(self.model, name)
        {
            guess(self.model, self.tree, class, name);
        }
        let is_made_up = self.tree.get(name).is_some_and(|object| object.origin != ObjectOrigin::Listed);
        if is_made_up && self.names_in(name, m3100::CROSS_CONNECTION_OBJECT_POINTER).is_empty() {
            self.write(name, m3100::CROSS_CONNECTION_OBJECT_POINTER, &Sketch::name(fabric).within("notConnected"));
        }
    }

    /// A free name beside an object, with the same naming attribute.
    fn free_sibling(&self, name: &ObjectName) -> Option<ObjectName> {
        let oid = &name.0.last()?.attribute;
        let attribute = (oid.clone(), self.model.schema.registered(oid)?);
        self.tree.free_name(self.model, &name.superior()?, &attribute, &[])
    }
}

/// The class of termination point that best suits a name. It has the naming attribute, and works in both directions.
fn likely_class(model: &Model, name: &ObjectName) -> Option<Id<Class>> {
    let naming = &name.0.last()?.attribute;
    let classes = model
        .all::<Class>()
        .filter(|(id, class)| class.head.known_oid().is_some() && derives_from(model, *id, m3100::TERMINATION_POINT));
    let best = classes.min_by_key(|&(id, class)| {
        let is_named = class.fields.iter().any(|field| model[field.attribute].head.known_oid() == Some(naming));
        let pointers = [m3100::UPSTREAM_CONNECTIVITY_POINTER, m3100::DOWNSTREAM_CONNECTIVITY_POINTER];
        let lacking = pointers.into_iter().filter(|&pointer| !has_field(model, id, pointer)).count();
        (!is_named, lacking, naming::bindings(model, id, naming).next().is_none(), class.ancestors.len())
    });
    best.map(|(id, _)| id)
}
