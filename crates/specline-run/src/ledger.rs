//! The ledger of what is changed and not yet put back.

use std::collections::BTreeMap;

use specline_asn1::Oid;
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
    is_in_doubt: bool,
    /// What the element last answered, or held instead.
    obstacle: Option<String>,
    /// Whether the case has a reason for it already.
    is_reported: bool,
}

impl Ledger {
    pub(crate) fn inherit(debts: BTreeMap<u64, Debt>) -> Self {
        let next = debts.last_key_value().map_or(0, |(last, _)| last.saturating_add(1));
        let entry = |debt| Entry { debt, is_in_doubt: true, obstacle: None, is_reported: false };
        Self { entries: debts.into_iter().map(|(number, debt)| (number, entry(debt))).collect(), next }
    }

    pub(crate) fn add(&mut self, debt: Debt) -> u64 {
        let number = self.next;
        self.next = number.wrapping_add(1);
        self.entries.insert(number, Entry { debt, is_in_doubt: false, obstacle: None, is_reported: false });
        number
    }

    pub(crate) fn remove(&mut self, number: u64) -> bool {
        self.entries.remove(&number).is_some()
    }

    pub(crate) fn debts(&self) -> impl Iterator<Item = (u64, &Debt)> {
        self.entries.iter().map(|(&number, entry)| (number, &entry.debt))
    }

    pub(crate) fn numbers(&self) -> Vec<u64> {
        self.entries.keys().copied().collect()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// A copy of the debts, to go through while they are paid.
    pub(crate) fn snapshot(&self) -> Vec<(u64, Debt)> {
        self.debts().map(|(number, debt)| (number, debt.clone())).collect()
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

    /// The debt to delete this object.
    pub(crate) fn creation_of(&self, name: &ObjectName) -> Option<u64> {
        self.debts().find(|(_, debt)| matches!(debt, Debt::Object(own) if own.name == *name)).map(|(number, _)| number)
    }

    pub(crate) fn doubt(&mut self, number: u64) {
        self.entries.entry(number).and_modify(|entry| entry.is_in_doubt = true);
    }

    pub(crate) fn doubt_all(&mut self) {
        self.entries.values_mut().for_each(|entry| entry.is_in_doubt = true);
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

    pub(crate) fn clear_obstacle(&mut self, number: u64) {
        self.entries.entry(number).and_modify(|entry| entry.obstacle = None);
    }

    /// Before a new attempt to pay, which gives its own reasons.
    pub(crate) fn forget_obstacles(&mut self) {
        for entry in self.entries.values_mut() {
            entry.obstacle = None;
            entry.is_reported = false;
        }
    }

    pub(crate) fn mark_reported(&mut self, number: u64) {
        self.entries.entry(number).and_modify(|entry| entry.is_reported = true);
    }

    /// What the element last answered about a debt, or held instead.
    pub(crate) fn obstacle(&self, number: u64) -> Option<&str> {
        self.entries.get(&number)?.obstacle.as_deref()
    }

    /// A reason for each debt that has none yet.
    pub(crate) fn reasons(&self, model: &Model) -> impl Iterator<Item = Reason> {
        self.entries.values().filter(|entry| !entry.is_reported).map(|entry| {
            let actual = entry.obstacle.as_deref().unwrap_or("that is not done");
            Reason::new(Symptom::NotRestored, format!("to {}", entry.debt.to_string(model)), actual)
        })
    }
}
