//! Finds the parts of a value that a selector such as `from.sN` means.

use crate::{Kind, Name, Open, Schema, TypeId, Value};

/// A selector, with its names spelled as the model spells them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ResolvedSelector {
    /// Whether the selector must match from the root, and not only at the end of a path.
    pub anchored: bool,
    /// Its names.
    pub segments: Vec<Name>,
}

impl ResolvedSelector {
    /// Whether the selector matches the node at the end of `path`.
    pub fn matches(&self, path: &[Name]) -> bool {
        path.ends_with(&self.segments) && (!self.anchored || path.len() == self.segments.len())
    }

    /// The selector's length, in which an anchor counts as one. Of several selectors that match a node, the longest
    /// wins.
    pub fn length(&self) -> usize {
        self.segments.len() + usize::from(self.anchored)
    }

    /// The parts of `value` that the selector matches, outermost first. A list adds no name to the path, so a selector
    /// reaches through it to each element.
    pub fn parts<'v>(&self, schema: &'v Schema, ty: TypeId, value: &'v Value) -> Vec<(TypeId, &'v Value)> {
        self.parts_at(schema, ty, value, &[])
    }

    /// Like [`Self::parts`], for a value that lies at `path` inside another.
    pub fn parts_at<'v>(
        &self,
        schema: &'v Schema,
        ty: TypeId,
        value: &'v Value,
        path: &[Name],
    ) -> Vec<(TypeId, &'v Value)> {
        fn visit<'v>(
            this: &ResolvedSelector,
            schema: &'v Schema,
            ty: TypeId,
            value: &'v Value,
            path: &mut Vec<Name>,
            found: &mut Vec<(TypeId, &'v Value)>,
        ) {
            if this.matches(path) {
                return found.push((ty, value));
            }
            for (name, ty, part) in typed_parts(schema, ty, value) {
                path.extend(name.cloned());
                visit(this, schema, ty, part, path, found);
                path.truncate(path.len() - usize::from(name.is_some()));
            }
        }
        let mut found = vec![];
        visit(self, schema, ty, value, &mut path.to_vec(), &mut found);
        found
    }
}

/// The values directly inside a value, with their names and types. A component that is left out appears with its
/// default, if it has one.
pub fn typed_parts<'v>(
    schema: &'v Schema,
    ty: TypeId,
    whole: &'v Value,
) -> impl Iterator<Item = (Option<&'v Name>, TypeId, &'v Value)> {
    let left_out = schema
        .kind(ty)
        .members()
        .iter()
        .filter(|member| matches!(whole, Value::Record(_)) && whole.member(&member.name).is_none());
    let defaults = left_out.filter_map(|member| Some((Some(&member.name), member.ty, schema.default_of(member)?)));
    whole
        .parts()
        .filter_map(move |(name, part)| Some((name, part_type(schema, ty, whole, name)?, part)))
        .chain(defaults)
}

/// Calls `visit` with the path of each component and alternative that a value holds. Each path begins with `path`.
pub fn visit_paths(schema: &Schema, ty: TypeId, value: &Value, path: &mut Vec<Name>, visit: &mut dyn FnMut(&[Name])) {
    for (name, part_type, part) in typed_parts(schema, ty, value) {
        let depth = path.len();
        if let Some(name) = name {
            path.push(name.clone());
            visit(path);
        }
        if depth < specline_source::MAX_NESTING {
            visit_paths(schema, part_type, part, path, visit);
        }
        path.truncate(depth);
    }
}

/// The type of a part that [`Value::parts`] gives under `name`.
pub fn part_type(schema: &Schema, ty: TypeId, whole: &Value, name: Option<&Name>) -> Option<TypeId> {
    match (schema.kind(ty), whole) {
        (_, Value::Open(Open::Typed(syntax, _))) => Some(*syntax),
        (Kind::List { element, .. }, _) => Some(*element),
        (kind, _) => kind.member(name?).map(|member| member.ty),
    }
}
