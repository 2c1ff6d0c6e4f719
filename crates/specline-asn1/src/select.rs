//! Finds the parts of a value that a selector such as `from.sN` means.

use crate::position::{is_position, split_positions};
use crate::{Kind, Name, Open, Schema, TypeId, Value, short_row_name};

/// A selector, with its names spelled as the model spells them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ResolvedSelector {
    /// Whether the selector must match from the root, and not only at the end of a path.
    pub anchored: bool,
    /// Its names and positions.
    pub segments: Vec<Name>,
    /// Each of its names that also means a row of an object set, with the name that the row has in paths. They are
    /// sorted. In S1AP, both `value` and `eNBname` mean the row `id-eNBname`.
    pub rows: Vec<(Name, Name)>,
}

impl ResolvedSelector {
    /// A selector whose names mean no rows.
    pub fn new(anchored: bool, segments: Vec<Name>) -> Self {
        Self { anchored, segments, rows: vec![] }
    }

    /// Whether the selector matches the node at the end of `path`.
    pub fn matches(&self, path: &[Name]) -> bool {
        self.path_ends_with(path, &self.segments)
    }

    /// Whether `path` ends with some of the selector's segments. A name with no position stands for every position.
    pub(crate) fn path_ends_with(&self, mut path: &[Name], mut segments: &[Name]) -> bool {
        loop {
            let (names, positions) = split_positions(segments);
            let (path_names, path_positions) = split_positions(path);
            match (names.split_last(), path_names.split_last()) {
                _ if !path_positions.starts_with(positions) => return false,
                (None, above) => return !self.anchored || above.is_none(),
                (Some((segment, before)), Some((name, above))) if self.means(segment, name) => {
                    segments = before;
                    path = above;
                }
                _ => return false,
            }
        }
    }

    /// Its last name.
    pub fn last_name(&self) -> Option<&Name> {
        self.segments.iter().rfind(|segment| !is_position(segment))
    }

    /// Whether one of the selector's own names means a name in a path.
    pub fn means(&self, segment: &Name, name: &Name) -> bool {
        segment == name || self.rows.binary_search_by(|(own, row)| (own, row).cmp(&(segment, name))).is_ok()
    }

    /// Whether the selector's last name is that of the row `row`, and not that of the component which stands for it.
    pub fn names_row(&self, row: &Name) -> bool {
        let Some(last) = self.segments.last() else { return false };
        (last == row || *last == short_row_name(row)) && self.rows.binary_search(&(last.clone(), row.clone())).is_ok()
    }

    /// Whether any of its names is that of a row.
    pub fn has_row_names(&self) -> bool {
        self.rows.iter().any(|(segment, row)| segment == row || *segment == short_row_name(row))
    }

    /// The names that a path which the selector matches can end with.
    pub fn endings(&self) -> impl Iterator<Item = &Name> {
        let last = self.last_name();
        let rows = self.rows.iter().filter(move |(segment, _)| Some(segment) == last);
        last.into_iter().chain(rows.map(|(_, row)| row))
    }

    /// The number of its positions, and then its length, in which an anchor counts as one. Of several selectors that
    /// match a node, the one with the greatest precedence wins.
    pub fn precedence(&self) -> (usize, usize) {
        let positions = self.segments.iter().filter(|segment| is_position(segment)).count();
        (positions, self.segments.len() + usize::from(self.anchored))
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
                return found.push(match (value, path.last()) {
                    (Value::Open(Open::Typed(syntax, inner)), Some(last)) if this.names_row(last) => (*syntax, inner),
                    _ => (ty, value),
                });
            }
            let depth = path.len();
            for (index, (name, part_type, part)) in path_parts(schema, ty, value).enumerate() {
                path.extend(name.cloned().or_else(|| this.has_positions().then(|| schema.element_segment(ty, index))?));
                visit(this, schema, part_type, part, path, found);
                path.truncate(depth);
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

/// Like [`typed_parts`], but each part comes with the segment that it adds to a path: see [`Schema::segment`].
pub fn path_parts<'v>(
    schema: &'v Schema,
    ty: TypeId,
    whole: &'v Value,
) -> impl Iterator<Item = (Option<&'v Name>, TypeId, &'v Value)> {
    typed_parts(schema, ty, whole).map(move |(name, part_type, part)| {
        let is_open = matches!(part, Value::Open(_));
        (name.map(|name| if is_open { schema.segment(ty, whole, name) } else { name }), part_type, part)
    })
}

/// Calls `visit` with the path of each component and alternative that a value holds. Each path begins with `path`.
pub fn visit_paths(schema: &Schema, ty: TypeId, value: &Value, path: &mut Vec<Name>, visit: &mut dyn FnMut(&[Name])) {
    for (name, part_type, part) in path_parts(schema, ty, value) {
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
