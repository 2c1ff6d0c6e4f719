//! Puts back what the ledger says is changed, with as few requests as is safe.

use itertools::Itertools;
use specline_asn1::{Value, ber};
use specline_case::element::{AttributeValue, Modification, Operator, Reply, Request, Service};
use specline_gdmo::{Access, Model};

use crate::conversation::{Attempt, Conversation, Setback, is_gone};
use crate::read_back::{is_same, lack};
use crate::record::Purpose;
use crate::{Debt, Object, Record, Way, describe};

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
        if !self.state.ledger.is_in_doubt(number) || self.exists(Purpose::Restore, object)? != Some(false) {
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
        let seen = self.state.ledger.seen(number);
        if way != Way::Replace || seen.is_none_or(|(octets, _)| is_same(self.model, saved, octets)) {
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
        let (octets, changes) = self.state.ledger.seen(number)?;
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
