//! Object sets as tables (X.681 clause 13): a row for each object, and a column for each field of its class.

use std::sync::Arc;

use itertools::Itertools;

use crate::{Component, Enclosing, GovernorPath, Governors, Kind, Name, Schema, Strictness, TypeId, Value};

/// How a type depends on an object set, on other components, or on both.
#[derive(Clone, Debug, Default)]
pub(crate) struct Relation {
    /// The field of the class that the type is taken from. A field that is reached through other objects has its whole
    /// path as its name, such as `&Errors.&code`.
    pub column: Option<Name>,
    /// The object set of the table constraint, as an index into the schema's tables.
    pub table: Option<u32>,
    /// The components whose values select the table's rows, or the registered syntax.
    pub governors: Vec<GovernorPath>,
}

/// An object set as a table.
#[derive(Debug, Default)]
pub(crate) struct Table {
    pub rows: Vec<Row>,
    pub extensible: bool,
}

/// The settings of one object.
#[derive(Clone, Debug, Default)]
pub(crate) struct Row {
    /// What plans call it. That is the name of the constant that identifies it, such as `id-eNBname`, or else the name
    /// of the object or of its type.
    pub name: Option<Name>,
    pub cells: Vec<(Name, Cell)>,
}

/// A cell of an object set's table.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    /// The type of an open type's value. For any other component, it is a set of the values that it may have.
    Type(TypeId),
    /// The value that a component has.
    Value(Value),
}

impl Cell {
    /// The type, if the cell holds one.
    pub fn as_type(&self) -> Option<TypeId> {
        if let Self::Type(ty) = self { Some(*ty) } else { None }
    }

    /// The value, if the cell holds one.
    pub fn as_value(&self) -> Option<&Value> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}

impl Row {
    pub(crate) fn cell(&self, column: &str) -> Option<&Cell> {
        self.cells.iter().find(|(name, _)| &**name == column).map(|(_, cell)| cell)
    }
}

impl Table {
    /// This table's name for a column of another. `&Errors.&code` in a table of operations is `&code` in a table of
    /// errors.
    pub(crate) fn own_column<'c>(&self, column: &'c str) -> &'c str {
        match column.rsplit_once('.') {
            Some((_, last)) if self.rows.iter().all(|row| row.cell(column).is_none()) => last,
            _ => column,
        }
    }
}

impl Schema {
    /// The table and the column that `ty` is taken from.
    pub(crate) fn column(&self, ty: TypeId) -> Option<(&Table, &Name)> {
        let relation = self[ty].relation.as_ref()?;
        Some((&self.tables[relation.table? as usize], relation.column.as_ref()?))
    }

    fn column_cells(&self, ty: TypeId) -> impl Iterator<Item = &Cell> {
        self.column(ty).into_iter().flat_map(|(table, column)| table.rows.iter().filter_map(|row| row.cell(column)))
    }

    /// The types that an object set lists for an open type.
    pub fn column_types(&self, ty: TypeId) -> impl Iterator<Item = TypeId> {
        let is_open = matches!(self.kind(ty), Kind::Open);
        self.column_cells(ty).filter_map(Cell::as_type).filter(move |_| is_open)
    }

    /// If `ty` is taken from a value field of a class, the values that its object set lists, and whether that set is
    /// extensible. `None` also for a field that holds sets of values.
    pub fn column_values(&self, ty: TypeId) -> Option<(Vec<&Value>, bool)> {
        let (table, _) = self.column(ty).filter(|_| !matches!(self.kind(ty), Kind::Open))?;
        Some((self.column_cells(ty).map(Cell::as_value).collect::<Option<_>>()?, table.extensible))
    }

    /// The types or values that an object set permits for a component that is no open type, where no governor selects
    /// among its rows. `None` if `ty` has no object set.
    pub fn column_choices(&self, ty: TypeId) -> Option<(Vec<&Cell>, bool)> {
        let (table, _) = self.column(ty).filter(|_| !matches!(self.kind(ty), Kind::Open))?;
        Some((self.column_cells(ty).collect(), table.extensible))
    }

    /// Whether a cell holds this value, or a set with this value.
    pub fn cell_permits(&self, cell: &Cell, value: &Value) -> bool {
        match cell {
            Cell::Value(own) => own == value || own.compare(value).is_some_and(|order| order.is_eq()),
            Cell::Type(set) => self.conform(*set, value, Strictness::Known).is_ok(),
        }
    }

    /// The names of the rows that a component can stand for, each with its type in that row.
    ///
    /// In a path, an open type goes by the name of its row if its one governor stands beside it. So the `value` of an
    /// information element whose `id` is `id-eNBname` is called `id-eNBname`.
    pub fn named_rows(&self, record: &Kind, component: &Component) -> impl Iterator<Item = (&Name, Option<TypeId>)> {
        let column = self.column(component.ty).filter(|_| self.goes_by_row(record, component));
        column.into_iter().flat_map(|(table, column)| {
            table.rows.iter().filter_map(|row| Some((row.name.as_ref()?, row.cell(column).and_then(Cell::as_type))))
        })
    }

    /// The name of the row that a component stands for, given the value of its governor. See [`Self::named_rows`].
    pub fn row_name(&self, record: &Kind, component: &Component, governors: &dyn Governors) -> Option<&Name> {
        if !self.goes_by_row(record, component) {
            return None;
        }
        let (_, _, rows) = self.selected_rows(component.ty, governors)?;
        rows.into_iter().map(|row| row.name.as_ref()).all_equal_value().ok()?
    }

    /// The segment that the part `name` of `whole` adds to a path: its row's name if it has one, or else its own.
    pub fn segment<'a>(&'a self, ty: TypeId, whole: &Value, name: &'a Name) -> &'a Name {
        let kind = self.kind(ty);
        let (Value::Record(values), Some(component)) = (whole, kind.member(name)) else { return name };
        self.row_name(kind, component, &Enclosing::default().within(kind.members(), values)).unwrap_or(name)
    }

    fn goes_by_row(&self, record: &Kind, component: &Component) -> bool {
        let [path] = self.governors(component.ty) else { return false };
        matches!((record, self.kind(component.ty)), (Kind::Record { .. }, Kind::Open))
            && path.names.len() == 1
            && record.members().iter().any(|member| path.begins_at(member))
    }
}

/// The name of a row without the prefix that identifiers have by custom: `eNBname` for `id-eNBname`.
pub fn short_row_name(name: &Name) -> Name {
    name.strip_prefix("id-").map_or_else(|| Arc::clone(name), Name::from)
}
