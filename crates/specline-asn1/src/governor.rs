//! Components whose type or value depends on another component: `ANY DEFINED BY`, and the table constraints of X.682.
//!
//! The other component is the governor. In `SEQUENCE { id OBJECT IDENTIFIER, value ANY DEFINED BY id }`, `id` governs
//! `value`.

use crate::{Cell, Component, Kind, Name, Schema, TypeId, Value};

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

/// The component that another depends on.
#[derive(Clone, Copy)]
pub struct Governor<'a> {
    /// Its type.
    pub ty: TypeId,
    /// Its value.
    pub value: &'a Value,
}

impl Schema {
    /// The path to the governor of `ty`, or an empty path if it has none. The path starts in the nearest enclosing
    /// record that has a component with its first name.
    pub fn governor_path(&self, ty: TypeId) -> &[Name] {
        self[ty].relation.as_ref().map_or(&[], |relation| &relation.governor)
    }

    /// The type or value that a component of type `ty` must have, given the governor's value in the enclosing records.
    pub fn settled(&self, ty: TypeId, enclosing: &Enclosing<'_>) -> Option<Cell> {
        let (first, path) = self.governor_path(ty).split_first()?;
        let (record, component) = std::iter::successors(Some(enclosing), |record| record.outer)
            .find_map(|record| Some((record, record.components.iter().find(|component| component.name == *first)?)))?;
        let value = record.values.iter().find(|(name, _)| name == first).map(|(_, value)| value);
        let mut governor = Governor { ty: component.ty, value: value.or(self.default_of(component))? };
        for name in path {
            governor = Governor { ty: self.kind(governor.ty).member(name)?.ty, value: governor.value.member(name)? };
        }
        self.settled_by(ty, governor)
    }

    /// The type or value that a component of type `ty` must have, given its governor. The object set is asked first,
    /// and then the registered syntaxes.
    pub fn settled_by(&self, ty: TypeId, governor: Governor<'_>) -> Option<Cell> {
        let from_table = || {
            let relation = self[ty].relation.as_ref()?;
            let key = self[governor.ty].relation.as_ref()?.column.as_ref()?;
            let is_key = |row: &&Vec<_>| matches!(cell(row, key), Some(Cell::Value(value)) if value == governor.value);
            cell(self.tables[relation.table? as usize].rows.iter().find(is_key)?, relation.column.as_ref()?).cloned()
        };
        from_table().or_else(|| match (self.kind(ty), governor.value.innermost()) {
            (Kind::Open, Value::Oid(identifier)) => self.registered(identifier).map(Cell::Type),
            _ => None,
        })
    }

    /// The types that an object set lists for an open type.
    pub fn column_types(&self, ty: TypeId) -> impl Iterator<Item = TypeId> {
        let column = self[ty]
            .relation
            .as_ref()
            .and_then(|relation| Some((&self.tables[relation.table? as usize], relation.column.as_ref()?)));
        let cells =
            column.into_iter().flat_map(|(table, column)| table.rows.iter().filter_map(move |row| cell(row, column)));
        cells.filter_map(|cell| if let Cell::Type(ty) = cell { Some(*ty) } else { None })
    }

    /// If `ty` is taken from a value field of a class, the values that its object set lists, and whether that set is
    /// extensible.
    pub fn column_values(&self, ty: TypeId) -> Option<(Vec<&Value>, bool)> {
        let relation = self[ty].relation.as_ref().filter(|_| !matches!(self.kind(ty), Kind::Open))?;
        let table = &self.tables[relation.table? as usize];
        let column = relation.column.as_ref()?;
        let values = table.rows.iter().filter_map(|row| match cell(row, column)? {
            Cell::Value(value) => Some(value),
            Cell::Type(_) => None,
        });
        Some((values.collect(), table.extensible))
    }
}

fn cell<'a>(row: &'a [(Name, Cell)], column: &Name) -> Option<&'a Cell> {
    row.iter().find(|(name, _)| name == column).map(|(_, cell)| cell)
}
