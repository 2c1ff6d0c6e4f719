//! Makes tables of object sets, for the table constraints of X.682.

use itertools::Itertools;
use specline_source::{Outcome, Span};

use super::objects::{Object, ObjectClass, ObjectSet};
use super::{Closure, Resolver};
use crate::table::{Row, Table};
use crate::{Cell, Name, Value};

/// A table that is not filled in yet.
pub(super) struct PendingTable {
    objects: Closure,
    class: ObjectClass,
    /// The fields through which further objects are reached, such as `&Errors` in `OPERATION.&Errors.&code`.
    links: Vec<Span>,
}

impl Resolver {
    /// The index of the table of an object set, which is filled in later.
    pub(super) fn queue_table(&mut self, objects: Closure, class: &ObjectClass, links: &[Span]) -> u32 {
        let key = (objects.identity(), links.iter().map(Span::text).join("."));
        *self.table_ids.entry(key).or_insert_with(|| {
            let index = self.schema.tables.len() as u32;
            self.schema.tables.push(Table { rows: vec![], extensible: true });
            self.tables.insert(index, PendingTable { objects, class: class.clone(), links: links.to_vec() });
            index
        })
    }

    /// Fills in a queued table. If its object set cannot be read, the table stays empty and extensible. Then no value
    /// is generated from it, and any value decodes.
    pub(super) fn complete_table(&mut self, index: u32) {
        let Some(PendingTable { objects, class, links }) = self.tables.remove(&index) else { return };
        let table = self.deeper(&objects.phrase.span(), |resolver| {
            let set = resolver.object_set(&objects, &class)?;
            resolver.table(&set, &links)
        });
        match table {
            Ok(table) => self.schema.tables[index as usize] = table,
            Err(problem) => self.problems.push(problem),
        }
    }

    /// The table of a set. Each object has a row for every object that is reached from it through `links`, and that
    /// row holds the settings of both.
    pub(super) fn table(&mut self, set: &ObjectSet, links: &[Span]) -> Outcome<Table> {
        let mut table = Table { rows: vec![], extensible: set.extensible };
        for object in &set.objects {
            let own = self.row(object)?;
            let Some((link, further)) = links.split_first() else {
                table.rows.push(own);
                continue;
            };
            let linked = self.linked_objects(object, link)?;
            let linked = self.deeper(link, |resolver| resolver.table(&linked, further))?;
            self.expand(linked.rows.len(), link)?;
            table.extensible |= linked.extensible;
            if linked.rows.is_empty() {
                table.rows.push(own.clone());
            }
            table.rows.extend(linked.rows.into_iter().map(|Row { name, cells }| {
                let cells = cells.into_iter().map(|(column, cell)| (format!("{}.{column}", link.text()).into(), cell));
                Row { name, cells: own.cells.iter().cloned().chain(cells).collect() }
            }));
        }
        Ok(table)
    }

    /// An object's settings, as a row of a table. Those that hold objects are checked where they are used.
    pub(super) fn row(&mut self, object: &Object) -> Outcome<Row> {
        if let Some(row) = object.row.get() {
            return row.clone();
        }
        let row = self.new_row(object);
        object.row.get_or_init(|| row).clone()
    }

    fn new_row(&mut self, object: &Object) -> Outcome<Row> {
        let mut cells: Vec<(Name, Cell)> = vec![];
        let mut constant: Option<Name> = None;
        for (field, setting) in object.class.written.fields.iter().zip(&object.settings) {
            let Some(setting) = setting else { continue };
            let Some((_, cell)) = self.cell(&object.class, field, setting)? else { continue };
            let written = setting.phrase.input();
            let is_one_name = written.is_lower() && written.skip(1).is_empty();
            let is_item = matches!(cell, Cell::Value(Value::Enumerated(_)));
            if is_one_name && (field.is_unique || constant.is_none() && !is_item) {
                constant = Some(written.text().into());
            }
            cells.push((field.name.text().into(), cell));
        }
        let type_name = || {
            let name = self.schema[cells.iter().find_map(|(_, cell)| cell.as_type())?].name.as_ref()?;
            name.module.map(|_| name.name.clone())
        };
        let name = constant.or_else(|| object.name.get().cloned()).or_else(type_name);
        Ok(Row { name, cells })
    }
}
