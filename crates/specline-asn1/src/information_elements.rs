//! Lists of information elements, as in 3GPP's application protocols.
//!
//! Each element of such a list stands for one row of an object set, and the row says whether the element is mandatory.
//! ASN.1 itself gives that field no meaning. The protocols do: a message holds each mandatory element once, and each
//! other element at most once, in the order of the object set. So the list is really a record.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::table::{Row, Table};
use crate::{Cell, Component, Kind, Name, Schema, TypeId, Value, notation};

/// The elements that a list of information elements can hold.
pub struct ElementList<'s> {
    /// The component that tells the elements apart.
    pub key: &'s Component,
    /// The elements, in the order in which they are sent.
    pub elements: Vec<InformationElement<'s>>,
    is_ordered: bool,
}

/// One of the elements that a list can hold.
pub struct InformationElement<'s> {
    /// The value of its key.
    pub id: &'s Value,
    /// The name of its row.
    pub name: Option<&'s Name>,
    /// Whether every list must hold it. A conditional element is not mandatory, because only prose says when it is due.
    pub is_mandatory: bool,
}

impl Schema {
    /// The information elements of `ty`, if it is a list of records whose object set gives their presence.
    pub fn information_elements(&self, ty: TypeId) -> Option<ElementList<'_>> {
        let &Kind::List { element, is_set } = self.kind(ty) else { return None };
        let record @ Kind::Record { .. } = self.kind(element) else { return None };
        let members = record.members();
        let [path] = members.iter().map(|member| self.governors(member.ty)).find(|paths| !paths.is_empty())? else {
            return None;
        };
        let key = members.iter().find(|member| path.begins_at(member) && path.names.len() == 1)?;
        let (table, key_column) = self.column(key.ty)?;
        let is_sent =
            |column: &Name| members.iter().any(|member| self.column(member.ty).is_some_and(|own| own.1 == column));
        let presence = presence_column(table).filter(|column| !is_sent(column))?;
        // A list of `ProtocolIE-SingleContainer` repeats one element, such as a bearer. Only that name says so.
        if self[element]
            .span
            .text()
            .split_once('{')
            .map_or(self[element].span.text(), |(name, _)| name)
            .contains("Single")
        {
            return None;
        }
        let of_row = |row: &'_ Row| is_mandatory(row.cell(presence)?);
        let elements = table.rows.iter().filter_map(|row| {
            let id = row.cell(key_column)?.as_value()?;
            Some(InformationElement { id, name: row.name.as_ref(), is_mandatory: of_row(row) == Some(true) })
        });
        Some(ElementList { key, elements: elements.unique_by(|element| element.id).collect(), is_ordered: !is_set })
    }
}

impl ElementList<'_> {
    /// The index in [`Self::elements`] of each of these values. That of an element of a later version is `None`.
    pub fn ranks(&self, values: &[Value]) -> Vec<Option<usize>> {
        let ranks: FxHashMap<&Value, usize> = self.elements.iter().map(|element| element.id).zip(0..).collect();
        values.iter().map(|value| ranks.get(value.member(&self.key.name)?).copied()).collect()
    }

    /// How messages name the element of this rank.
    pub fn name(&self, schema: &Schema, rank: usize) -> String {
        let element = &self.elements[rank];
        match element.name {
            Some(name) => name.to_string(),
            None => format!("{} {}", self.key.name, notation::abridged(schema, self.key.ty, element.id)),
        }
    }

    /// Checks that a list holds each mandatory element, none twice, and all in order.
    pub(crate) fn check(&self, schema: &Schema, values: &[Value]) -> Result<(), String> {
        if values.iter().any(|value| self.has_deferred_key(value)) {
            return Ok(());
        }
        self.check_order(schema, values)?;
        let held = self.ranks(values);
        let is_missing = |&rank: &usize| self.elements[rank].is_mandatory && !held.contains(&Some(rank));
        match (0..self.elements.len()).find(is_missing) {
            Some(missing) => Err(format!("the mandatory element `{}` is missing", self.name(schema, missing))),
            None => Ok(()),
        }
    }

    /// Checks that a list holds no element twice, and all in order.
    pub fn check_order(&self, schema: &Schema, values: &[Value]) -> Result<(), String> {
        let held = self.ranks(values).into_iter().flatten().collect_vec();
        let name = |rank| self.name(schema, rank);
        if let Some(&repeated) = held.iter().duplicates().next() {
            return Err(format!("the element `{}` appears twice", name(repeated)));
        }
        match held.iter().tuple_windows().find(|(first, second)| self.is_ordered && first > second) {
            Some((&early, &late)) => Err(format!("the element `{}` must come before `{}`", name(late), name(early))),
            None => Ok(()),
        }
    }

    fn has_deferred_key(&self, element: &Value) -> bool {
        element.member(&self.key.name).unwrap_or(element).is_deferred()
    }
}

/// The column in which every row says whether its element is mandatory.
fn presence_column(table: &Table) -> Option<&Name> {
    let gives_presence =
        |column: &&Name| table.rows.iter().all(|row| row.cell(column).and_then(is_mandatory).is_some());
    table.rows.first()?.cells.iter().map(|(column, _)| column).find(gives_presence)
}

/// Whether a cell makes its element mandatory. `None` if the cell is not about presence.
fn is_mandatory(cell: &Cell) -> Option<bool> {
    let Cell::Value(Value::Enumerated(word)) = cell else { return None };
    match &**word {
        "mandatory" | "required" | "must" => Some(true),
        "optional" | "conditional" | "may" => Some(false),
        _ => None,
    }
}
