//! Recognizes failure in an action's reply. M.3100 reports that an action was not carried out by an alternative of the
//! reply, and not by an error. [`Model::means_failure`] says which alternatives those are.

use rustc_hash::FxHashSet;
use specline_asn1::{Component, Kind, Name, ResolvedSelector, TypeId, Value, part_type};
use specline_gdmo::Model;

use crate::{Demand, Pattern};

/// Whether a reply of type `ty`, or a part of one, holds an alternative that means failure.
pub fn holds_failure(model: &Model, ty: TypeId, reply: &Value) -> bool {
    reply.parts().any(|(name, part)| {
        name.is_some_and(|name| model.means_failure(ty, name))
            || part_type(&model.schema, ty, reply, name).is_some_and(|ty| holds_failure(model, ty, part))
    })
}

/// Whether a reply says that nothing at all was done. A list has a result for each part of the request.
pub fn has_wholly_failed(model: &Model, ty: TypeId, reply: &Value) -> bool {
    match (reply, model.schema.kind(ty).element()) {
        (Value::List(results), Some(element)) => {
            !results.is_empty() && results.iter().all(|result| holds_failure(model, element, result))
        }
        _ => holds_failure(model, ty, reply),
    }
}

/// Whether a reply of type `root` says that it failed, if it has this value at the end of `path`.
pub fn is_failure_at(model: &Model, root: TypeId, path: &[Name], value: &Value) -> bool {
    let schema = &model.schema;
    let Some((first, rest)) = path.split_first() else { return holds_failure_at_any_level(model, root, value) };
    let ty = schema.levels(root).last().unwrap_or(root);
    model.means_failure(ty, first)
        || schema.kind(ty).member(first).is_some_and(|member| is_failure_at(model, member.ty, rest, value))
}

/// Like [`holds_failure`], for a value that may be a list of type `ty` or an element of it.
fn holds_failure_at_any_level(model: &Model, ty: TypeId, value: &Value) -> bool {
    model.schema.levels(ty).any(|level| holds_failure(model, level, value))
}

/// Whether a pattern for replies of type `ty` asks for an alternative that means failure. It may give such a value, or
/// select a node that occurs only inside such an alternative.
pub fn asks_for_failure(model: &Model, ty: TypeId, pattern: &Pattern) -> bool {
    pattern.criteria.iter().any(|criterion| {
        let nodes = nodes_outside_failure(model, ty, &criterion.selector);
        let is_failure = |value: &Value| nodes.iter().any(|&node| holds_failure_at_any_level(model, node, value));
        match &criterion.demand {
            Demand::Absent => false,
            Demand::Value(_, value) if is_failure(value) => true,
            Demand::Values(sets) if sets.values().any(is_failure) => true,
            _ => nodes.is_empty(),
        }
    })
}

/// The types of the nodes that a selector can match, and that are not inside an alternative which means failure.
fn nodes_outside_failure(model: &Model, root: TypeId, selector: &ResolvedSelector) -> Vec<TypeId> {
    let mut seen = FxHashSet::default();
    let mut starts = vec![root];
    let mut nodes = vec![];
    while let Some(start) = starts.pop() {
        nodes.extend(follow(model, start, &selector.without_positions().segments));
        if !selector.anchored && seen.insert(model.schema[start].shape) {
            starts.extend(other_members(model, start).map(|member| member.ty));
        }
    }
    nodes
}

/// The type that `segments` lead to without passing a failure. An open type on the way may hold anything.
fn follow(model: &Model, ty: TypeId, segments: &[Name]) -> Option<TypeId> {
    let schema = &model.schema;
    let Some((first, rest)) = segments.split_first() else { return Some(ty) };
    let member = other_members(model, ty).find(|member| member.name == *first)?;
    let is_open = schema.levels(member.ty).any(|level| matches!(schema.kind(level), Kind::Open));
    if is_open { Some(member.ty) } else { follow(model, member.ty, rest) }
}

/// The members of a type, or of its elements if it is a list, except the alternatives that mean failure.
fn other_members(model: &Model, ty: TypeId) -> impl Iterator<Item = &Component> {
    let ty = model.schema.levels(ty).last().unwrap_or(ty);
    model.schema.kind(ty).members().iter().filter(move |member| !model.means_failure(ty, &member.name))
}
