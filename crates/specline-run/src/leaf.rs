//! The leaves of a trigger's value, by which failures are told from passes.

use specline_asn1::{TypeId, Value, typed_parts};
use specline_case::Step;
use specline_gdmo::Model;

use crate::labels::is_identifier;

/// A part of a value that has no parts of its own, or is an identifier, an object's name, a title or a filter.
#[derive(Clone, Debug)]
pub struct Leaf<'v> {
    /// The names down to it, with dots between.
    pub path: String,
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
        let mut pending =
            Vec::from_iter(root.map(|(ty, value)| Self { path: String::new(), ty, value, route: vec![] }));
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
                    Self { path, ty, value, route: [&node.route[..], &[index]].concat() }
                },
            ));
        }
        leaves.reverse();
        leaves
    }

    /// Puts another value in its place, in a copy of the trigger that it is from.
    pub fn replace(&self, step: &mut Step, other: Value) {
        let place = step.value.as_mut().and_then(|root| self.route.iter().copied().try_fold(root, Value::part_mut));
        if let Some(place) = place {
            *place = other;
        }
    }
}
