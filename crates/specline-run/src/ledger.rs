//! The ledger: the debts that a runner has not settled yet.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use specline_asn1::Oid;
use specline_gdmo::{Model, ObjectName};

use crate::{Debt, Object, Reason, Symptom};

/// The debts that are not settled, in the order in which they arose.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    entries: BTreeMap<u64, Entry>,
    next: u64,
    /// For each debt to write back an attribute, a digest of its object's name and its number. A scoped change makes
    /// thousands of such debts, and the restore takes them object by object.
    by_object: BTreeSet<(u64, u64)>,
}

fn digest(name: &ObjectName) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(name)
}

/// The entry of a debt in [`Ledger::by_object`], if it has one.
fn index_entry(number: u64, debt: &Debt) -> Option<(u64, u64)> {
    if let Debt::Attribute { object, .. } = debt { Some((digest(&object.name), number)) } else { None }
}

#[derive(Clone, Debug)]
struct Entry {
    debt: Debt,
    /// Whether the debt may no longer be needed. See [`Ledger::is_in_doubt`].
    is_in_doubt: bool,
    /// Why the debt is still open: the element's refusal, or the value that it holds instead.
    obstacle: Option<String>,
    /// Whether the case already has a `not-restored` reason for this debt.
    is_reported: bool,
}

/// The object in which a debt makes it needless to save the `wanted` attribute.
fn covered_object<'d>(debt: &'d Debt, wanted: &Oid) -> Option<&'d ObjectName> {
    match debt {
        Debt::Attribute { object, attribute, .. } if attribute == wanted => Some(&object.name),
        Debt::Object(object) => Some(&object.name),
        _ => None,
    }
}

impl Ledger {
    /// A ledger of debts that another process left. All of them are in doubt.
    pub(crate) fn inherit(debts: BTreeMap<u64, Debt>) -> Self {
        let next = debts.last_key_value().map_or(0, |(last, _)| last.saturating_add(1));
        let entry = |debt| Entry { debt, is_in_doubt: true, obstacle: None, is_reported: false };
        let by_object = debts.iter().filter_map(|(&number, debt)| index_entry(number, debt)).collect();
        Self { entries: debts.into_iter().map(|(number, debt)| (number, entry(debt))).collect(), next, by_object }
    }

    pub(crate) fn add(&mut self, debt: Debt) -> u64 {
        let number = self.next;
        self.next = number.wrapping_add(1);
        self.by_object.extend(index_entry(number, &debt));
        self.entries.insert(number, Entry { debt, is_in_doubt: false, obstacle: None, is_reported: false });
        number
    }

    pub(crate) fn remove(&mut self, number: u64) -> bool {
        let Some(entry) = self.entries.remove(&number) else { return false };
        if let Some(indexed) = index_entry(number, &entry.debt) {
            self.by_object.remove(&indexed);
        }
        true
    }

    /// The numbers of the debts to write back attributes of this object, oldest first.
    pub(crate) fn attribute_debts(&self, object: &Object) -> impl DoubleEndedIterator<Item = u64> {
        let digest = digest(&object.name);
        let alike = self.by_object.range((digest, 0)..=(digest, u64::MAX)).map(|&(_, number)| number);
        alike.filter(move |&number| self.debt(number).and_then(Debt::object) == Some(object))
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

    /// A copy of the debts, so that the caller can settle them while it iterates.
    pub(crate) fn snapshot(&self) -> Vec<(u64, Debt)> {
        self.debts().map(|(number, debt)| (number, debt.clone())).collect()
    }

    pub(crate) fn debt(&self, number: u64) -> Option<&Debt> {
        self.entries.get(&number).map(|entry| &entry.debt)
    }

    pub(crate) fn debt_mut(&mut self, number: u64) -> Option<&mut Debt> {
        self.entries.get_mut(&number).map(|entry| &mut entry.debt)
    }

    /// Whether a debt may no longer be needed, so that the element must be read before the debt is carried out.
    pub(crate) fn is_in_doubt(&self, number: u64) -> bool {
        self.entries.get(&number).is_some_and(|entry| entry.is_in_doubt)
    }

    /// The number of the debt to delete this object, if there is one.
    pub(crate) fn debt_to_delete(&self, name: &ObjectName) -> Option<u64> {
        self.debts().find(|(_, debt)| matches!(debt, Debt::Object(own) if own.name == *name)).map(|(number, _)| number)
    }

    pub(crate) fn mark_in_doubt(&mut self, number: u64) {
        if let Some(entry) = self.entries.get_mut(&number) {
            entry.is_in_doubt = true;
        }
    }

    pub(crate) fn mark_all_in_doubt(&mut self) {
        for entry in self.entries.values_mut() {
            entry.is_in_doubt = true;
        }
    }

    /// Whether an attribute need not be saved, because it is saved already or its object will be deleted.
    pub(crate) fn covers(&self, name: &ObjectName, wanted: &Oid) -> bool {
        self.debts().any(|(_, debt)| covered_object(debt, wanted) == Some(name))
    }

    /// The objects for which [`Ledger::covers`] is true of this attribute.
    pub(crate) fn objects_covering(&self, wanted: &Oid) -> BTreeSet<ObjectName> {
        self.debts().filter_map(|(_, debt)| covered_object(debt, wanted)).cloned().collect()
    }

    /// Notes why a debt is still open. An obstacle that was noted earlier is kept.
    pub(crate) fn note_obstacle(&mut self, number: u64, obstacle: String) {
        if let Some(entry) = self.entries.get_mut(&number) {
            entry.obstacle.get_or_insert(obstacle);
        }
    }

    pub(crate) fn clear_obstacle(&mut self, number: u64) {
        if let Some(entry) = self.entries.get_mut(&number) {
            entry.obstacle = None;
        }
    }

    /// Prepares for a new attempt to carry out the debts, which will report its own obstacles.
    pub(crate) fn forget_obstacles(&mut self) {
        for entry in self.entries.values_mut() {
            entry.obstacle = None;
            entry.is_reported = false;
        }
    }

    pub(crate) fn mark_reported(&mut self, number: u64) {
        if let Some(entry) = self.entries.get_mut(&number) {
            entry.is_reported = true;
        }
    }

    /// Why a debt is still open: the element's refusal, or the value that it holds instead.
    pub(crate) fn obstacle(&self, number: u64) -> Option<&str> {
        self.entries.get(&number)?.obstacle.as_deref()
    }

    /// A `not-restored` reason for each debt that has not been reported.
    pub(crate) fn reasons(&self, model: &Model) -> impl Iterator<Item = Reason> {
        self.entries.values().filter(|entry| !entry.is_reported).map(|entry| {
            let actual = entry.obstacle.as_deref().unwrap_or("that is not done");
            Reason::new(Symptom::NotRestored, format!("to {}", entry.debt.to_string(model)), actual)
        })
    }
}
