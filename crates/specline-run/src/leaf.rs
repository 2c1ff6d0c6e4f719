//! The leaves of a trigger's value, by which failures are told from passes.

use itertools::Itertools;
use specline_asn1::{Kind, Schema, TypeId, Value, typed_parts};
use specline_case::Step;
use specline_gdmo::Model;

use crate::labels::is_identifier;

/// A part of a value that has no parts of its own, or is an identifier, an object's name, a title or a filter.
#[derive(Clone, Debug)]
pub struct Leaf<'v> {
    /// The names down to it, with dots between.
    pub path: String,
    /// The path without its last name, if that is an alternative which a plan need not write: `threshold` for
    /// `threshold.integer`.
    pub short_path: Option<String>,
    /// Its type.
    pub ty: TypeId,
    /// Its value.
    pub value: &'v Value,
    /// Which part to take at each level.
    route: Vec<usize>,
}

impl<'v> Leaf<'v> {
    /// Those of a trigger's value, in order.
    pub fn all(model: &'v Model, step: &'v Step) -> Vec<Self> {
        let root = step.form.syntax.zip(step.value.as_ref());
        let mut pending = Vec::from_iter(root.map(|(ty, value)| Self {
            path: String::new(),
            short_path: None,
            ty,
            value,
            route: vec![],
        }));
        let mut leaves = vec![];
        while let Some(node) = pending.pop() {
            let is_whole = model.schema[node.ty].role.is_some() || is_identifier(&model.schema, node.ty);
            if is_whole || node.value.parts().next().is_none() {
                leaves.push(node);
                continue;
            }
            pending.extend(typed_parts(&model.schema, node.ty, node.value).enumerate().map(
                |(index, (name, ty, value))| {
                    let dot = if node.path.is_empty() || name.is_none() { "" } else { "." };
                    let path = [&*node.path, dot, name.map_or("", |name| name)].concat();
                    let short_path = is_choice_of_forms(&model.schema, node.ty).then(|| node.path.clone());
                    Self { path, short_path, ty, value, route: [&node.route[..], &[index]].concat() }
                },
            ));
        }
        leaves.reverse();
        leaves
    }

    /// The paths by which a plan can name it, the shorter first.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.short_path.as_deref().into_iter().chain([&*self.path])
    }

    /// Puts another value in its place, in a copy of the trigger that it is from.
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
