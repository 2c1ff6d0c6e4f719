//! A table that `AUGMENTS` another has a row for each row of that one (RFC 2578 7.8.1).

use specline_gdmo::{Class, Id, ObjectName, Rdn};

use crate::serve::SimulatedElement;
use crate::tree::ObjectOrigin;

impl SimulatedElement<'_> {
    pub(crate) fn add_augmenting_rows(&mut self, base: &ObjectName) {
        for (class, name) in self.augmenting_rows(base) {
            if let Some(row) = self.tree.new_object(self.model, class, &name, ObjectOrigin::Created) {
                self.tree.insert(self.model, name, row);
            }
        }
    }

    pub(crate) fn remove_augmenting_rows(&mut self, base: &ObjectName) {
        for (_, name) in self.augmenting_rows(base) {
            self.tree.remove_subtree(&name);
        }
    }

    fn augmenting_rows(&self, base: &ObjectName) -> Vec<(Id<Class>, ObjectName)> {
        let model = self.model;
        let table = self.tree.get(base).and_then(|row| model.mib_class(row.class?));
        let (Some(table), [step]) = (table, &base.0[..]) else { return vec![] };
        let row = |&class: &Id<Class>| {
            let attribute = model[class].head.known_oid()?.clone();
            Some((class, ObjectName(vec![Rdn { attribute, value: step.value.clone() }])))
        };
        table.augmentations.iter().filter_map(row).collect()
    }
}
