//! Recognizes failure in an action's reply. M.3100 reports that an action was not carried out by a reply whose
//! alternative is named `failed`, and not by an error.

use rustc_hash::FxHashSet;
use specline_asn1::{Component, Kind, Name, ResolvedSelector, Schema, TypeId, Value};

use crate::{Demand, Pattern};

/// The name of the alternative that reports a failure.
pub const FAILED: &str = "failed";

/// The first `failed` alternative in a reply.
pub fn failed_part(reply: &Value) -> Option<&Value> {
    match reply {
        Value::Choice(name, _) if &**name == FAILED => Some(reply),
        _ => reply.parts().find_map(|(_, part)| failed_part(part)),
    }
}

/// Whether a reply says that nothing at all was done. A list has a result for each part of the request.
pub fn has_wholly_failed(reply: &Value) -> bool {
    match reply {
        Value::List(results) => !results.is_empty() && results.iter().all(|result| failed_part(result).is_some()),
        _ => failed_part(reply).is_some(),
    }
}

/// Whether a pattern for replies of type `ty` asks for the `failed` alternative. It may give such a value, or select a
/// node that occurs only inside that alternative.
pub fn asks_for_failure(schema: &Schema, ty: TypeId, pattern: &Pattern) -> bool {
    pattern.criteria.iter().any(|criterion| match &criterion.demand {
        Demand::Absent => false,
        Demand::Value(_, value) if failed_part(value).is_some() => true,
        Demand::Values(sets) if sets.values().any(|value| failed_part(value).is_some()) => true,
        _ => !is_outside_failure(schema, ty, &criterion.selector),
    })
}

/// Whether a selector can match a node that is not inside a `failed` alternative.
fn is_outside_failure(schema: &Schema, root: TypeId, selector: &ResolvedSelector) -> bool {
    let mut seen = FxHashSet::default();
    let mut starts = vec![root];
    while let Some(start) = starts.pop() {
        if leads_past_failure(schema, start, &selector.segments) {
            return true;
        } else if !selector.anchored && seen.insert(schema[start].shape) {
            starts.extend(other_members(schema, start).map(|member| member.ty));
        }
    }
    false
}

fn leads_past_failure(schema: &Schema, ty: TypeId, segments: &[Name]) -> bool {
    let Some((first, rest)) = segments.split_first() else { return true };
    other_members(schema, ty).any(|member| {
        let is_open = schema.levels(member.ty).any(|level| matches!(schema.kind(level), Kind::Open));
        member.name == *first && (is_open || leads_past_failure(schema, member.ty, rest))
    })
}

/// The members of a type, or of its elements if it is a list, except a `failed` alternative.
fn other_members(schema: &Schema, ty: TypeId) -> impl Iterator<Item = &Component> {
    let kind = schema.kind(schema.levels(ty).last().unwrap_or(ty));
    kind.members().iter().filter(move |member| !matches!(kind, Kind::Choice(_)) || &*member.name != FAILED)
}
