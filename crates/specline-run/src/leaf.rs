//! The leaves of a trigger's value. Reports compare the leaves of failed and passed cases to find causes.

use itertools::Itertools;
use specline_asn1::{Kind, Schema, TypeId, Value, typed_parts};
use specline_case::Step;
use specline_gdmo::Model;

use crate::labels::is_identifier;

/// A part of a value that has no parts. An identifier, an object's name, a title and a filter also count as one leaf.
#[derive(Clone, Debug)]
pub struct Leaf<'v> {
    /// The dotted path from the trigger's value to this leaf.
    pub path: String,
    /// The path without its last name, if that is an alternative which a plan need not write: `threshold` for
    /// `threshold.integer`.
    pub short_path: Option<String>,
    /// Its type.
    pub ty: TypeId,
    /// Its value.
    pub value: &'v Value,
    /// The index of the part to take at each level, from the trigger's value down.
    route: Vec<usize>,
}

impl<'v> Leaf<'v> {
    /// The leaves of a trigger's value, in order.
    pub fn all(model: &'v Model, step: &'v Step) -> Vec<Self> {
        let Some((ty, value)) = step.form.syntax.zip(step.value.as_ref()) else { return vec![] };
        let mut pending = vec![Self { path: String::new(), short_path: None, ty, value, route: vec![] }];
        let mut leaves = vec![];
        while let Some(node) = pending.pop() {
            let is_whole = model.schema[node.ty].role.is_some() || is_identifier(&model.schema, node.ty);
            if is_whole || node.value.parts().next().is_none() {
                leaves.push(node);
                continue;
            }
            for (index, (name, ty, value)) in typed_parts(&model.schema, node.ty, node.value).enumerate() {
                let dot = if node.path.is_empty() || name.is_none() { "" } else { "." };
                let path = [&*node.path, dot, name.map_or("", |name| name)].concat();
                let short_path = is_choice_of_forms(&model.schema, node.ty).then(|| node.path.clone());
                let route = [&node.route[..], &[index]].concat();
                pending.push(Self { path, short_path, ty, value, route });
            }
        }
        leaves.reverse();
        leaves
    }

    /// The paths by which a plan can name this leaf, the shorter first.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.short_path.as_deref().into_iter().chain([&*self.path])
    }

    /// Replaces this leaf's value in `step`, which must be a copy of the trigger that the leaf came from.
    pub fn replace(&self, step: &mut Step, other: Value) {
        let place = step.value.as_mut().and_then(|root| self.route.iter().copied().try_fold(root, Value::part_mut));
        if let Some(place) = place {
            *place = other;
        }
    }
}

/// Whether a type is a choice of plain values of different kinds, such as `CHOICE { integer INTEGER, real REAL }`.
fn is_choice_of_forms(schema: &Schema, ty: TypeId) -> bool {
    let kinds = || schema.kind(ty).members().iter().map(|member| schema.kind(member.ty));
    matches!(schema.kind(ty), Kind::Choice(_))
        && kinds().all(|kind| matches!(kind, Kind::Integer(_) | Kind::Real | Kind::Text(_) | Kind::Oid))
        && kinds().map(std::mem::discriminant).all_unique()
}
