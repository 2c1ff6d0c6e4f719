//! Replies and events of which the rules give only parts.

use itertools::Itertools;
use specline_asn1::{Component, Kind, Name, ResolvedSelector, Schema, TypeId, Value};
use specline_case::{Criterion, Pattern, is_failure_at};

use crate::code::{Code, Codes};
use crate::react::PartValues;

/// A part's value, with the names that lead to it from the root.
pub type GivenPart = (Vec<Name>, Value);

/// Builds a value of `ty` from some of its parts.
///
/// `other` is asked for each component that no part gives. It returns the component's value, or `None` to leave it out.
pub fn assemble(
    schema: &Schema,
    ty: TypeId,
    parts: &[GivenPart],
    other: &dyn Fn(&Component) -> Option<Value>,
) -> Option<Value> {
    if let Some((_, whole)) = parts.iter().find(|(path, _)| path.is_empty()) {
        return Some(whole.clone());
    }
    let member = |member: &Component| {
        let inside = parts
            .iter()
            .filter(|(path, _)| path[0] == member.name)
            .map(|(path, value)| (path[1..].to_vec(), value.clone()))
            .collect_vec();
        if inside.is_empty() { None } else { assemble(schema, member.ty, &inside, other) }
    };
    match schema.kind(ty) {
        Kind::Record { components, .. } => {
            let given = components.items.iter().filter_map(|component| {
                Some((component.name.clone(), member(component).or_else(|| other(component))?))
            });
            Some(Value::Record(given.collect()))
        }
        Kind::Choice(alternatives) => alternatives
            .items
            .iter()
            .find_map(|alternative| Some(Value::choice(alternative.name.clone(), member(alternative)?))),
        Kind::List { element, .. } if !parts.is_empty() => {
            Some(Value::List(vec![assemble(schema, *element, parts, other)?]))
        }
        _ => None,
    }
}

impl Codes {
    /// Decodes the parts whose values are known.
    pub fn given(&self, parts: &PartValues<'_>) -> Vec<GivenPart> {
        parts.iter().filter_map(|(part, code)| Some((part.path.clone(), self.decode(part.ty, *code)?))).collect()
    }

    /// The pattern that a value with these parts matches.
    pub fn pattern(&self, parts: &PartValues<'_>) -> Pattern {
        let criteria =
            parts.iter().filter_map(|(part, code)| self.criterion(&part.path, &part.selector, part.ty, *code));
        Pattern { criteria: criteria.collect() }
    }

    /// The criterion that the node at `path` equals `code`, if `code` is a value. `spelling` is the node's selector as
    /// a clause writes it.
    pub fn criterion(&self, path: &[Name], spelling: &str, ty: TypeId, code: Code) -> Option<Criterion> {
        let selector = ResolvedSelector::new(true, path.to_vec());
        Some(Criterion::equal_to(&self.model, selector, spelling, ty, self.decode(ty, code)?))
    }

    /// Whether an observed value has all of these parts. Parts whose values are unknown are ignored.
    pub fn has_parts(&self, seen: Option<&(TypeId, Value)>, parts: &PartValues<'_>) -> bool {
        parts.iter().filter(|(_, code)| crate::code::is_value(*code)).all(|(part, code)| {
            let selector = ResolvedSelector::new(true, part.path.clone());
            seen.is_some_and(|(ty, value)| {
                selector
                    .parts(&self.model.schema, *ty, value)
                    .iter()
                    .any(|(_, found)| self.encode(part.ty, found) == *code)
            })
        })
    }

    /// Whether a reply says that its action was not carried out.
    pub fn says_failed(&self, parts: &PartValues<'_>) -> bool {
        parts.iter().any(|(part, code)| {
            let value = self.decode(part.ty, *code);
            value.is_some_and(|value| is_failure_at(&self.model, part.root, &part.path, &value))
        })
    }
}
