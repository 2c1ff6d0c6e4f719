//! Puts back what the ledger says is changed, with as few requests as is safe.

use itertools::Itertools;
use specline_asn1::{Value, ber};
use specline_case::element::{AttributeValue, Modification, Operator, Refusal, Reply, Request, Service};
use specline_case::procedure::Way;
use specline_gdmo::Model;

use crate::conversation::{Attempt, Conversation, Setback};
use crate::read_back::{is_same, lack};
use crate::record::Purpose;
use crate::{Debt, Object, Record, describe};

impl Conversation<'_> {
    /// Sends a request for which a debt was just journalled. If it is not sent after all, nothing is owed.
    pub(crate) fn submit_owing(
        &mut self,
        purpose: Purpose,
        request: &Request,
        debt: Option<u64>,
    ) -> Attempt<Vec<Reply>> {
        let replies = self.submit(purpose, request);
        if let (Some(number), Err(Setback::Stopped | Setback::Judged(..))) = (debt, &replies) {
            self.settle(number);
        }
        replies
    }

    /// Replaces the debt for an object that had no name.
    pub(crate) fn name_creation(&mut self, unnamed: u64, object: Object) -> u64 {
        let number = self.owe(Debt::Object(object));
        self.settle(unnamed);
        self.commit();
        number
    }

    /// Undoes the changes, the last first. One may stand in another's way, so it goes round while that helps.
    pub(crate) fn restore(&mut self) -> Attempt {
        loop {
            let numbers = self.state.ledger.debts().map(|(number, _)| number).collect_vec();
            numbers.iter().rev().try_for_each(|&number| self.pay(number))?;
            self.verify_attributes()?;
            let left = self.state.ledger.debts().count();
            if left == 0 || left == numbers.len() {
                return Ok(());
            }
        }
    }

    /// Sends what undoes one change. An attribute's debt stands until it has been read back.
    pub(crate) fn pay(&mut self, number: u64) -> Attempt {
        let Some(debt) = self.state.ledger.debt(number).cloned() else { return Ok(()) };
        match debt {
            Debt::Object(object) => self.delete(number, &object),
            Debt::Attribute { object, attribute, value, way } => {
                self.write_back(number, &object, &AttributeValue { attribute, value }, way)
            }
            Debt::Unnamed(_) | Debt::Forwarding(_) | Debt::Teardown(_) | Debt::Unanswered(_) => Ok(()),
        }
    }

    fn delete(&mut self, number: u64, object: &Object) -> Attempt {
        if !self.state.ledger.is_in_doubt(number) || self.exists(Purpose::Restore, object)? != Ok(false) {
            let obstacle = match self.ask(Purpose::Restore, &object.request(Service::Delete))?.refusal {
                Some(refusal) if refusal.is_no_such_object() => None,
                Some(refusal) => Some(describe::refusal(self.model, &refusal)),
                None => match self.exists(Purpose::Restore, object)? {
                    Ok(is_there) => is_there.then(|| "it is still there".into()),
                    Err(why) => Some(format!("it is not known to be gone, since it cannot be read: {why}")),
                },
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
        let seen = self.state.readings.last(&object.name, &saved.attribute);
        if way != Way::Replace || seen.is_none_or(|octets| is_same(self.model, saved, octets)) {
            self.refresh(number, object)?;
        }
        let now = self.current(number);
        if self.state.ledger.debt(number).is_none() || now.is_some_and(|now| is_same(self.model, saved, now)) {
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
        let mut removable = self.state.deleted.iter().chain(&self.state.named_in_replies);
        if reply.refusal.as_ref().is_some_and(Refusal::is_no_such_object)
            && removable.any(|removed| removed.contains(&object.name))
        {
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
        let Debt::Attribute { object, attribute, .. } = self.state.ledger.debt(number)? else { return None };
        self.state.readings.current(&object.name, attribute)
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
        let element = schema.kind(ty).element()?;
        let only_in = |these: &[Value], those: &[Value]| {
            let is_in_those = |member: &Value| those.iter().any(|other| schema.same(element, member, other));
            these.iter().filter(|member| !is_in_those(member)).cloned().collect_vec()
        };
        let (mut surplus, mut missing) = (only_in(&held, &due), only_in(&due, &held));
        let mut size = held.len();
        let due_size = size - surplus.len() + missing.len();
        let least = Way::least_members(model, ty).min(size).min(due_size);
        let most = size.max(due_size).max(least + 1);
        let mut changes = vec![];
        while !surplus.is_empty() || !missing.is_empty() {
            let removed = surplus.drain(..surplus.len().min(size - least)).collect_vec();
            size -= removed.len();
            let added = missing.drain(..missing.len().min(most - size)).collect_vec();
            size += added.len();
            for (operator, members) in [(Operator::RemoveValues, removed), (Operator::AddValues, added)] {
                if !members.is_empty() {
                    changes.push(change(operator, Some(ber::encode(schema, ty, &Value::List(members)))));
                }
            }
        }
        Some(changes).filter(|changes| !changes.is_empty())
    };
    let changes = match way {
        Way::Members => by_members(),
        Way::Reset => Some(vec![change(Operator::SetToDefault, None)]),
        Way::Replace => None,
    };
    changes.unwrap_or_else(|| vec![change(Operator::Replace, Some(saved.value.clone()))])
}
