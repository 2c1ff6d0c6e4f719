//! Keeps the ledger of what is changed, and puts that back with as few requests as is safe.

use std::collections::BTreeMap;

use itertools::Itertools;
use specline_asn1::{Oid, Value, ber};
use specline_case::element::{AttributeValue, Modification, Operator, Reply, Request, Service};
use specline_gdmo::{Access, Model, ObjectName};

use crate::conversation::{Attempt, Conversation, Setback, is_gone};
use crate::read_back::{is_same, lack};
use crate::record::Purpose;
use crate::{Debt, Object, Reason, Record, Symptom, Way, describe};

/// The debts that are not settled, in the order in which they arose.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    entries: BTreeMap<u64, Entry>,
    next: u64,
}

#[derive(Clone, Debug)]
struct Entry {
    debt: Debt,
    /// What an attribute was last seen to hold, and after how many changes to the element.
    seen: Option<(Vec<u8>, u64)>,
    /// Whether it may be paid already, so that it must be looked at before a request is sent.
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

    fn obstruct(&mut self, number: u64, obstacle: String) {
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

impl Way {
    pub(crate) fn of(access: Access) -> Self {
        match access {
            Access { replace: false, add: true, .. } | Access { replace: false, remove: true, .. } => Self::Members,
            Access { replace: false, reset: true, .. } => Self::Reset,
            _ => Self::Replace,
        }
    }
}

impl Conversation<'_> {
    /// Sends a request for which a debt was just journalled. If it is not sent after all, nothing is owed.
    pub(crate) fn ask_owing(&mut self, purpose: Purpose, request: &Request, debt: Option<u64>) -> Attempt<Reply> {
        let answer = self.ask(purpose, request);
        debt.into_iter()
            .filter(|_| matches!(answer, Err(Setback::Stopped | Setback::Judged(..))))
            .for_each(|number| self.settle(number));
        answer
    }

    /// Replaces the debt for an object that had no name.
    pub(crate) fn name_creation(&mut self, unnamed: u64, object: Object) -> u64 {
        let number = self.owe(Debt::Object(object));
        self.settle(unnamed);
        self.commit();
        number
    }

    /// Replaces the debt to send a TEARDOWN line: its outcome may stay unknown, and then it must not be sent blindly.
    /// The number stays, so that the lines are made up for in their order.
    pub(crate) fn begin_teardown(&mut self, number: u64) {
        if let Some(Entry { debt, .. }) = self.state.ledger.entries.get_mut(&number)
            && let Debt::Teardown(line) = debt
        {
            *debt = Debt::Unanswered(std::mem::take(line));
            let debt = debt.clone();
            self.record(Record::Owed { number, debt });
        }
    }

    /// Undoes the changes, the last first. One may stand in another's way, so it goes round while that helps.
    pub(crate) fn restore(&mut self) -> Attempt {
        loop {
            let numbers = self.state.ledger.entries.keys().copied().rev().collect_vec();
            numbers.iter().try_for_each(|&number| self.pay(number))?;
            self.verify_attributes()?;
            if [0, numbers.len()].contains(&self.state.ledger.entries.len()) {
                return Ok(());
            }
        }
    }

    /// Sends what undoes one change. An attribute's debt stands until it has been read back.
    pub(crate) fn pay(&mut self, number: u64) -> Attempt {
        let Some(entry) = self.state.ledger.entries.get(&number).cloned() else { return Ok(()) };
        match entry.debt {
            Debt::Object(object) => self.delete(number, &object, entry.is_in_doubt),
            Debt::Attribute { object, attribute, value, way } => {
                self.write_back(number, &object, &AttributeValue { attribute, value }, way)
            }
            Debt::Unnamed(_) | Debt::Forwarding(_) | Debt::Teardown(_) | Debt::Unanswered(_) => Ok(()),
        }
    }

    fn delete(&mut self, number: u64, object: &Object, is_in_doubt: bool) -> Attempt {
        if !is_in_doubt || self.exists(Purpose::Restore, object)? != Some(false) {
            let reply = self.ask(Purpose::Restore, &object.request(Service::Delete))?;
            let obstacle = match &reply.refusal {
                _ if is_gone(&reply) => None,
                Some(refusal) => Some(describe::refusal(self.model, refusal)),
                None => (self.exists(Purpose::Restore, object)? == Some(true)).then(|| "it is still there".into()),
            };
            if let Some(obstacle) = obstacle {
                self.state.ledger.obstruct(number, obstacle);
                return Ok(());
            }
        }
        self.settle(number);
        Ok(())
    }

    fn write_back(&mut self, number: u64, object: &Object, saved: &AttributeValue, way: Way) -> Attempt {
        // Replacing is right whatever the attribute holds by now. Anything else needs a current reading.
        let seen = self.state.ledger.entries.get(&number).and_then(|entry| entry.seen.as_ref());
        if way != Way::Replace || seen.is_none_or(|(octets, _)| is_same(self.model, saved, octets)) {
            self.refresh(number, object)?;
        }
        let now = self.current(number);
        if !self.state.ledger.entries.contains_key(&number) || now.is_some_and(|now| is_same(self.model, saved, now)) {
            return Ok(());
        }
        let changes = modifications(self.model, saved, way, now);
        if let Some(refusal) = self.ask(Purpose::Restore, &object.request(Service::Set(changes)))?.refusal {
            self.state.ledger.obstruct(number, describe::refusal(self.model, &refusal));
        }
        Ok(())
    }

    /// Gets a current reading for a debt, and with the same GET for the object's others.
    fn refresh(&mut self, number: u64, object: &Object) -> Attempt {
        let mut stale = self.saved_attributes();
        stale.retain(|(other, own, _)| own == object && self.current(*other).is_none());
        if stale.iter().all(|(other, ..)| *other != number) {
            return Ok(());
        }
        let reply =
            self.get(Purpose::Restore, object, stale.iter().map(|(.., held)| held.attribute.clone()).collect())?;
        self.observe(&object.name, &reply);
        let mut removable = self.state.deleted.iter().chain(&self.state.named_in_replies);
        if is_gone(&reply) && removable.any(|removed| removed.contains(&object.name)) {
            stale.iter().for_each(|&(number, ..)| self.settle(number));
            let name = self.model.name_to_string(&object.name);
            self.record(Record::Note(format!("{name} is deleted, so its attributes are not put back")));
        } else if self.current(number).is_none() {
            self.state.ledger.obstruct(number, format!("it cannot be read: {}", lack(self.model, &reply)));
        }
        Ok(())
    }

    fn saved_attributes(&self) -> Vec<(u64, Object, AttributeValue)> {
        let saved = self.state.ledger.debts().filter_map(|(number, debt)| {
            let Debt::Attribute { object, attribute, value, .. } = debt.clone() else { return None };
            Some((number, object, AttributeValue { attribute, value }))
        });
        saved.collect()
    }

    fn current(&self, number: u64) -> Option<&[u8]> {
        let (octets, changes) = self.state.ledger.entries.get(&number)?.seen.as_ref()?;
        (*changes == self.state.changes).then_some(octets)
    }

    /// Settles each attribute that holds its old value, with one GET to an object.
    fn verify_attributes(&mut self) -> Attempt {
        for (number, object, held) in self.saved_attributes() {
            self.refresh(number, &object)?;
            match self.current(number) {
                Some(now) if is_same(self.model, &held, now) => self.settle(number),
                Some(now) => {
                    let obstacle = format!("it holds {}", describe::attribute_value(self.model, &held.attribute, now));
                    self.state.ledger.obstruct(number, obstacle);
                }
                None => {}
            }
        }
        Ok(())
    }
}

/// What takes an attribute from what it holds `now` to what was saved.
fn modifications(model: &Model, saved: &AttributeValue, way: Way, now: Option<&[u8]>) -> Vec<Modification> {
    let change = |operator, value| Modification { operator, attribute: saved.attribute.clone(), value };
    let by_members = || {
        let (schema, ty) = (&model.schema, describe::attribute_syntax(model, &saved.attribute)?);
        let (Value::List(due), Value::List(held)) =
            (ber::decode(schema, ty, &saved.value).ok()?, ber::decode(schema, ty, now?).ok()?)
        else {
            return None;
        };
        let only_in = |these: &[Value], those: &[Value], operator| {
            let members = these.iter().filter(|member| !those.contains(member)).cloned().collect_vec();
            (!members.is_empty()).then(|| change(operator, Some(ber::encode(schema, ty, &Value::List(members)))))
        };
        let both = [only_in(&held, &due, Operator::RemoveValues), only_in(&due, &held, Operator::AddValues)];
        Some(both.into_iter().flatten().collect_vec()).filter(|changes| !changes.is_empty())
    };
    let changes = match way {
        Way::Members => by_members(),
        Way::Reset => Some(vec![change(Operator::SetToDefault, None)]),
        Way::Replace => None,
    };
    changes.unwrap_or_else(|| vec![change(Operator::Replace, Some(saved.value.clone()))])
}
