//! The ledger of what is changed and not yet put back, and of what each such thing was last seen to hold.

use std::collections::BTreeMap;

use specline_asn1::Oid;
use specline_case::element::Reply;
use specline_gdmo::{Model, ObjectName};

use crate::{Debt, Reason, Symptom};

/// The debts that are not settled, in the order in which they arose.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    entries: BTreeMap<u64, Entry>,
    next: u64,
}

#[derive(Clone, Debug)]
struct Entry {
    debt: Debt,
    seen: Option<(Vec<u8>, u64)>,
    is_in_doubt: bool,
    /// What the element last answered, or held instead.
    obstacle: Option<String>,
}

impl Ledger {
    pub(crate) fn inherit(debts: BTreeMap<u64, Debt>) -> Self {
        let next = debts.last_key_value().map_or(0, |(last, _)| last.saturating_add(1));
        let entry = |debt| Entry { debt, seen: None, is_in_doubt: true, obstacle: None };
        Self { entries: debts.into_iter().map(|(number, debt)| (number, entry(debt))).collect(), next }
    }

    pub(crate) fn add(&mut self, debt: Debt) -> u64 {
        let number = self.next;
        self.next = number.wrapping_add(1);
        self.entries.insert(number, Entry { debt, seen: None, is_in_doubt: false, obstacle: None });
        number
    }

    pub(crate) fn remove(&mut self, number: u64) -> bool {
        self.entries.remove(&number).is_some()
    }

    pub(crate) fn debts(&self) -> impl Iterator<Item = (u64, &Debt)> {
        self.entries.iter().map(|(&number, entry)| (number, &entry.debt))
    }

    pub(crate) fn debt(&self, number: u64) -> Option<&Debt> {
        self.entries.get(&number).map(|entry| &entry.debt)
    }

    pub(crate) fn debt_mut(&mut self, number: u64) -> Option<&mut Debt> {
        self.entries.get_mut(&number).map(|entry| &mut entry.debt)
    }

    /// Whether a debt may be paid already, so that it must be looked at before a request is sent.
    pub(crate) fn is_in_doubt(&self, number: u64) -> bool {
        self.entries.get(&number).is_some_and(|entry| entry.is_in_doubt)
    }

    /// What the attribute of a debt was last seen to hold, and after how many changes to the element.
    pub(crate) fn seen(&self, number: u64) -> Option<&(Vec<u8>, u64)> {
        self.entries.get(&number)?.seen.as_ref()
    }

    /// The debt to delete this object.
    pub(crate) fn creation_of(&self, name: &ObjectName) -> Option<u64> {
        self.debts().find(|(_, debt)| matches!(debt, Debt::Object(own) if own.name == *name)).map(|(number, _)| number)
    }

    pub(crate) fn doubt(&mut self, number: u64) {
        self.entries.entry(number).and_modify(|entry| entry.is_in_doubt = true);
    }

    pub(crate) fn doubt_all(&mut self) {
        self.entries.values_mut().for_each(|entry| (entry.seen, entry.is_in_doubt) = (None, true));
    }

    /// Notes what an object was read to hold.
    pub(crate) fn observe(&mut self, name: &ObjectName, reply: &Reply, changes: u64) {
        for entry in self.entries.values_mut() {
            if let Debt::Attribute { object, attribute, .. } = &entry.debt
                && let Some(octets) = reply.attribute(attribute).filter(|_| object.name == *name)
            {
                entry.seen = Some((octets.to_vec(), changes));
            }
        }
    }

    /// Whether an attribute needs no saving: it is saved, or its object will be deleted.
    pub(crate) fn covers(&self, name: &ObjectName, wanted: &Oid) -> bool {
        self.debts().any(|(_, debt)| match debt {
            Debt::Attribute { object, attribute, .. } => object.name == *name && attribute == wanted,
            Debt::Object(object) => object.name == *name,
            _ => false,
        })
    }

    pub(crate) fn obstruct(&mut self, number: u64, obstacle: String) {
        self.entries.entry(number).and_modify(|entry| _ = entry.obstacle.get_or_insert(obstacle));
    }

    /// A reason for each debt.
    pub(crate) fn reasons(&self, model: &Model) -> impl Iterator<Item = Reason> {
        self.entries.values().map(|entry| {
            let actual = entry.obstacle.as_deref().unwrap_or("that is not done");
            Reason::new(Symptom::NotRestored, format!("to {}", entry.debt.to_string(model)), actual)
        })
    }
}
