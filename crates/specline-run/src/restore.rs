//! Puts back what the ledger says is changed, with as few requests as is safe.

use itertools::Itertools;
use specline_element::{AttributeValue, Modification, Refusal, Reply, Request, Service};
use specline_procedure::RestoreMethod;

use crate::conversation::{Attempt, Conversation, Setback};
use crate::read_back::lack;
use crate::record::Purpose;
use crate::write_back::{is_restored, modifications};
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
    /// The first round writes an object's attributes in one request. Later ones write each alone.
    pub(crate) fn restore(&mut self) -> Attempt {
        let mut combines = !self.state.restores_singly;
        let mut unpaid = self.state.ledger.numbers();
        for _ in 0..=unpaid.len() {
            let mut waiting = self.state.ledger.numbers();
            let mut combined = vec![];
            while let Some(number) = waiting.pop() {
                match self.owner(number).filter(|_| combines).cloned() {
                    Some(object) => {
                        let others = waiting.extract_if(.., |other| self.owner(*other) == Some(&object)).collect_vec();
                        let written = self.write_back(&object, [number].into_iter().chain(others.into_iter().rev()))?;
                        combined.extend(Some(written).filter(|written| written.len() > 1).into_iter().flatten());
                    }
                    None => self.pay(number)?,
                }
            }
            let before = std::mem::replace(&mut unpaid, self.unpaid()?);
            self.state.restores_singly |= combined.iter().any(|number| unpaid.contains(number));
            if unpaid.is_empty() || combined.is_empty() && unpaid == before {
                break;
            }
            combined.into_iter().for_each(|number| self.state.ledger.clear_obstacle(number));
            combines = false;
        }
        self.settle_all_but(&unpaid);
        Ok(())
    }

    /// The object whose attribute a debt is about.
    fn owner(&self, number: u64) -> Option<&Object> {
        if let Debt::Attribute { object, .. } = self.state.ledger.debt(number)? { Some(object) } else { None }
    }

    /// Sends what undoes one change. An attribute's debt stands until it has been read back.
    pub(crate) fn pay(&mut self, number: u64) -> Attempt {
        match self.state.ledger.debt(number).cloned() {
            Some(Debt::Object(object)) => self.delete(number, &object),
            Some(Debt::Attribute { object, .. }) => self.write_back(&object, [number]).map(drop),
            Some(
                Debt::Unnamed(_) | Debt::Forwarding(_) | Debt::Teardown(_) | Debt::Unanswered(_) | Debt::Check { .. },
            )
            | None => Ok(()),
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

    /// Writes attributes of an object back in one request. Gives the debts that needed that.
    fn write_back(&mut self, object: &Object, numbers: impl IntoIterator<Item = u64>) -> Attempt<Vec<u64>> {
        let (mut written, mut changes) = (vec![], vec![]);
        for number in numbers {
            let own = self.changes_for(number)?;
            written.extend((!own.is_empty()).then_some(number));
            changes.extend(own);
        }
        if !changes.is_empty()
            && let Some(refusal) = self.ask(Purpose::Restore, &object.request(Service::Set(changes)))?.refusal
        {
            let obstacle = describe::refusal(self.model, &refusal);
            written.iter().for_each(|&number| self.state.ledger.obstruct(number, obstacle.clone()));
        }
        Ok(written)
    }

    /// What gives an attribute its value back. Nothing if it holds that.
    fn changes_for(&mut self, number: u64) -> Attempt<Vec<Modification>> {
        let Some(Debt::Attribute { object, attribute, value, original, way }) = self.state.ledger.debt(number).cloned()
        else {
            return Ok(vec![]);
        };
        let saved = AttributeValue { attribute, value };
        // Replacing is right whatever the attribute holds by now. Anything else needs a current reading.
        let seen = self.state.readings.last(&object.name, &saved.attribute);
        if way != RestoreMethod::Replace || seen.is_none_or(|octets| octets == saved.value) {
            self.refresh(number, &object)?;
        }
        let now = self.current(number);
        // Where the octets can be written, only the same octets are sure to be the same in all that they hold.
        let holds =
            |now: &[u8]| now == saved.value || way != RestoreMethod::Replace && is_restored(self.model, &saved, now);
        if self.state.ledger.debt(number).is_none() || now.is_some_and(holds) {
            return Ok(vec![]);
        }
        let changes = modifications(self.model, &saved, way, now);
        if !original.is_empty() {
            self.element.expect_restore(&object.name, &saved, &original);
        }
        Ok(changes)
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

    /// Reads the saved attributes, with one GET to an object. Gives all debts but those that hold their old values.
    /// These are not settled yet, since writing another back may change them again.
    pub(crate) fn unpaid(&mut self) -> Attempt<Vec<u64>> {
        let mut restored = vec![];
        for (number, object, held) in self.saved_attributes() {
            self.refresh(number, &object)?;
            match self.current(number) {
                Some(now) if is_restored(self.model, &held, now) => restored.push(number),
                Some(now) => {
                    let obstacle = format!("it holds {}", describe::attribute_value(self.model, &held.attribute, now));
                    self.state.ledger.obstruct(number, obstacle);
                }
                None => {}
            }
        }
        Ok(self.state.ledger.numbers().into_iter().filter(|number| !restored.contains(number)).collect())
    }

    pub(crate) fn settle_all_but(&mut self, unpaid: &[u64]) {
        for number in self.state.ledger.numbers().into_iter().filter(|number| !unpaid.contains(number)) {
            self.settle(number);
        }
    }
}
