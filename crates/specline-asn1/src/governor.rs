//! Components whose type or value depends on other components: `ANY DEFINED BY`, and the table constraints of X.682.
//!
//! Those other components are its governors. In `SEQUENCE { id OBJECT IDENTIFIER, value ANY DEFINED BY id }`, `id`
//! governs `value`. With an object set, the governors' values select rows of a table, and the rows say what the
//! component may be.

use std::fmt;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use specline_source::Span;

use crate::table::{Row, Table};
use crate::{Cell, Component, Kind, Name, Schema, ShapeId, TypeId, Value};

/// Where a governor stands: in a record around the component that it governs, or inside a component of that record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GovernorPath {
    /// The names that lead from the record to the governor.
    pub names: Vec<Name>,
    /// Where the first of those names is declared. If that is not known, the nearest record with such a component
    /// counts.
    pub(crate) declared_at: Option<Span>,
}

impl GovernorPath {
    /// Whether the path begins at this component.
    pub fn begins_at(&self, component: &Component) -> bool {
        self.names[0] == component.name && self.declared_at.as_ref().is_none_or(|span| *span == component.span)
    }
}

impl fmt::Display for GovernorPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.names.iter().format("."))
    }
}

/// A component that another depends on.
#[derive(Clone, Copy)]
pub struct Governor<'a> {
    /// Its type.
    pub ty: TypeId,
    /// Its value.
    pub value: &'a Value,
}

impl<'a> Governor<'a> {
    /// The part that these names lead to. `None` if the value lacks it.
    pub fn inside(self, schema: &'a Schema, names: &[Name]) -> Option<Self> {
        names.iter().try_fold(self, |outer, name| {
            let member = schema.kind(outer.ty).member(name)?;
            Some(Self { ty: member.ty, value: outer.value.member(name).or(schema.default_of(member))? })
        })
    }
}

/// Knows the values that governors have at some place in a value.
pub trait Governors {
    /// The governor at `path`. `None` if it is absent or not known yet.
    fn find<'a>(&'a self, schema: &'a Schema, path: &GovernorPath) -> Option<Governor<'a>>;
}

/// The records that enclose a value, innermost first, with those of their components that are known so far.
#[derive(Clone, Copy, Default)]
pub struct Enclosing<'a> {
    components: &'a [Component],
    values: &'a [(Name, Value)],
    outer: Option<&'a Enclosing<'a>>,
}

impl<'a> Enclosing<'a> {
    /// The enclosing records of a component of this record.
    pub fn within(&'a self, components: &'a [Component], values: &'a [(Name, Value)]) -> Self {
        Self { components, values, outer: Some(self) }
    }
}

impl Governors for Enclosing<'_> {
    fn find<'a>(&'a self, schema: &'a Schema, path: &GovernorPath) -> Option<Governor<'a>> {
        let (record, component) = std::iter::successors(Some(self), |record| record.outer)
            .find_map(|record| Some((record, record.components.iter().find(|component| path.begins_at(component))?)))?;
        let value = record.values.iter().find(|(name, _)| *name == component.name).map(|(_, value)| value);
        Governor { ty: component.ty, value: value.or(schema.default_of(component))? }.inside(schema, &path.names[1..])
    }
}

impl Schema {
    /// The paths to the governors of `ty`.
    pub fn governors(&self, ty: TypeId) -> &[GovernorPath] {
        self[ty].relation.as_ref().map_or(&[], |relation| &relation.governors)
    }

    /// The paths to the governors of `ty` and of its parts, at any depth, as far as those governors stand outside `ty`.
    pub fn outer_governors(&self, ty: TypeId) -> Vec<&GovernorPath> {
        self.governors_outside(ty, &mut FxHashSet::default())
    }

    fn governors_outside(&self, ty: TypeId, seen: &mut FxHashSet<ShapeId>) -> Vec<&GovernorPath> {
        let mut found = self.governors(ty).iter().collect_vec();
        // Only a type that is written in place can refer to what is around it.
        if self[ty].name.is_some() || !seen.insert(self[ty].shape) {
            return found;
        }
        let kind = self.kind(ty);
        let contained = self.contained(ty).map(|contained| contained.ty);
        let is_own = |path: &GovernorPath| {
            matches!(kind, Kind::Record { .. }) && kind.members().iter().any(|member| path.begins_at(member))
        };
        for part in kind.members().iter().map(|member| member.ty).chain(kind.element()).chain(contained) {
            let inner = specline_source::with_stack(|| self.governors_outside(part, seen));
            found.extend(inner.into_iter().filter(|path| !is_own(path)));
        }
        found
    }

    /// The types or values that a component of type `ty` may have, given the values of its governors. The list is empty
    /// if the component must be absent. `None` if the governors do not narrow the component: it has none, one of them
    /// has no value, or a later version may give their values a meaning.
    ///
    /// The object set is asked first, and then the registered syntaxes.
    pub fn related(&self, ty: TypeId, governors: &dyn Governors) -> Option<Vec<Cell>> {
        let paths = self.governors(ty);
        let first = governors.find(self, paths.first()?)?;
        let registered = || match (self.kind(ty), first.value.innermost()) {
            (Kind::Open, Value::Oid(identifier)) => Some(vec![Cell::Type(self.registered(identifier)?)]),
            _ => None,
        };
        let Some((table, column, rows)) = self.selected_rows(ty, governors) else { return registered() };
        if rows.is_empty() {
            return registered().or((!table.extensible).then(Vec::new));
        }
        Some(rows.into_iter().filter_map(|row| row.cell(column)).unique().cloned().collect())
    }

    /// The one type or value that a component of type `ty` must have, if its governors leave it just one.
    pub fn settled(&self, ty: TypeId, governors: &dyn Governors) -> Option<Cell> {
        self.related(ty, governors)?.into_iter().exactly_one().ok()
    }

    /// The types that the value of an open type may have, given the values of its governors.
    pub fn syntaxes(&self, ty: TypeId, governors: &dyn Governors) -> Vec<TypeId> {
        self.related(ty, governors).iter().flatten().filter_map(Cell::as_type).collect()
    }

    /// The values of the governors of `ty` in words, such as "`group` is 1 and `n` is 2".
    pub fn governors_in_words(&self, ty: TypeId, governors: &dyn Governors) -> String {
        let describe = |path: &GovernorPath| match governors.find(self, path) {
            Some(found) => format!("`{path}` is {}", crate::notation::abridged(self, found.ty, found.value)),
            None => format!("`{path}` is absent"),
        };
        self.governors(ty).iter().map(describe).join(" and ")
    }

    /// The table and the column that `ty` is taken from, and the rows that have the values of all its governors.
    pub(crate) fn selected_rows(&self, ty: TypeId, governors: &dyn Governors) -> Option<(&Table, &Name, Vec<&Row>)> {
        let (table, column) = self.column(ty)?;
        let key = |path| {
            let governor = governors.find(self, path)?;
            let column = self[governor.ty].relation.as_ref()?.column.as_ref()?;
            (!governor.value.is_deferred()).then(|| (table.own_column(column), governor))
        };
        let keys: Vec<(&str, Governor<'_>)> = self.governors(ty).iter().map(key).collect::<Option<_>>()?;
        let has_keys = |row: &&Row| {
            keys.iter().all(|(column, key)| row.cell(column).is_some_and(|cell| self.cell_permits(cell, key.value)))
        };
        Some((table, column, table.rows.iter().filter(has_keys).collect()))
    }
}
