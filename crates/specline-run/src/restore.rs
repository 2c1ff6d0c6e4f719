//! Restores the element: writes back the saved attributes and deletes the created objects, with as few requests as is
//! safe.

use std::collections::BTreeSet;

use itertools::Itertools;
use specline_element::{AttributeValue, Modification, Refusal, Reply, Request, Service};
use specline_procedure::RestoreMethod;

use crate::executor::{Executor, StepError, StepResult};
use crate::read_back::why_unread;
use crate::record::Purpose;
use crate::write_back::{is_restored, modifications};
use crate::{Debt, Object, Record, describe};

impl Executor<'_> {
    /// Sends a request for which `debt` was just journalled. If the request is not sent after all, settles that debt.
    pub(crate) fn submit_owing(
        &mut self,
        purpose: Purpose,
        request: &Request,
        debt: Option<u64>,
    ) -> StepResult<Vec<Reply>> {
        let replies = self.submit(purpose, request);
        if let (Some(number), Err(StepError::Stopped | StepError::Judged(..))) = (debt, &replies) {
            self.settle(number);
        }
        replies
    }

    /// Replaces the debt `unnamed` with a debt to delete the object, now that its name is known. Returns the new
    /// number.
    pub(crate) fn owe_named_object(&mut self, unnamed: u64, object: Object) -> u64 {
        let number = self.owe(Debt::Object(object));
        self.settle(unnamed);
        self.commit();
        number
    }

    /// Carries out the debts for attributes and objects, newest first. Those that fail stay in the ledger.
    ///
    /// One change may block the undoing of another, so this repeats in rounds for as long as that helps. The first
    /// round writes all of an object's attributes in one SET. Later rounds write each attribute alone.
    pub(crate) fn restore(&mut self) -> StepResult {
        let mut combines = !self.state.restores_singly;
        let mut outstanding = self.state.ledger.numbers();
        for _ in 0..=outstanding.len() {
            let mut waiting = BTreeSet::from_iter(self.state.ledger.numbers());
            // The debts that this round wrote back together with others.
            let mut combined = vec![];
            while let Some(number) = waiting.pop_last() {
                match self.attribute_owner(number).filter(|_| combines).cloned() {
                    Some(object) => {
                        let others = self.state.ledger.attribute_debts(&object).rev();
                        let others = others.filter(|other| waiting.remove(other)).collect_vec();
                        let written = self.write_back(&object, [number].into_iter().chain(others))?;
                        if written.len() > 1 {
                            combined.extend(written);
                        }
                    }
                    None => self.undo_change(number)?,
                }
            }
            let before = std::mem::replace(&mut outstanding, self.outstanding()?);
            if combined.iter().any(|number| outstanding.contains(number)) {
                self.state.restores_singly = true;
            }
            let is_stuck = combined.is_empty() && outstanding == before;
            if outstanding.is_empty() || is_stuck {
                break;
            }
            // The refusal of a combined SET does not say which attribute was at fault.
            for number in combined {
                self.state.ledger.clear_obstacle(number);
            }
            combines = false;
        }
        self.settle_all_but(&outstanding);
        Ok(())
    }

    /// The object of a debt to write back an attribute. `None` for any other debt.
    fn attribute_owner(&self, number: u64) -> Option<&Object> {
        if let Debt::Attribute { object, .. } = self.state.ledger.debt(number)? { Some(object) } else { None }
    }

    /// Sends the request that undoes one change. An attribute's debt is not settled until the attribute has been read
    /// back.
    pub(crate) fn undo_change(&mut self, number: u64) -> StepResult {
        match self.state.ledger.debt(number).cloned() {
            Some(Debt::Object(object)) => self.delete(number, &object),
            Some(Debt::Attribute { object, .. }) => self.write_back(&object, [number]).map(drop),
            Some(
                Debt::Unnamed(_) | Debt::Forwarding(_) | Debt::Teardown(_) | Debt::Unanswered(_) | Debt::Check { .. },
            )
            | None => Ok(()),
        }
    }

    /// Deletes an object, and settles its debt if it is then gone.
    fn delete(&mut self, number: u64, object: &Object) -> StepResult {
        if self.state.ledger.is_in_doubt(number) && self.exists(Purpose::Restore, object)? == Ok(false) {
            self.settle(number);
            return Ok(());
        }
        let obstacle = match self.ask(Purpose::Restore, &object.request(Service::Delete))?.refusal {
            Some(refusal) if refusal.is_no_such_object() => None,
            Some(refusal) => Some(describe::refusal(self.model, &refusal)),
            None => match self.exists(Purpose::Restore, object)? {
                Ok(is_there) => is_there.then(|| "it is still there".into()),
                Err(why) => Some(format!("it is not known to be gone, since it cannot be read: {why}")),
            },
        };
        match obstacle {
            Some(obstacle) => self.state.ledger.note_obstacle(number, obstacle),
            None => self.settle(number),
        }
        Ok(())
    }

    /// Writes back several attributes of an object in one SET. Returns the debts whose attributes needed writing.
    fn write_back(&mut self, object: &Object, numbers: impl IntoIterator<Item = u64>) -> StepResult<Vec<u64>> {
        let mut written = vec![];
        let mut changes = vec![];
        for number in numbers {
            let own = self.changes_for(number)?;
            if !own.is_empty() {
                written.push(number);
            }
            changes.extend(own);
        }
        if !changes.is_empty()
            && let Some(refusal) = self.ask(Purpose::Restore, &object.request(Service::Set(changes)))?.refusal
        {
            let obstacle = describe::refusal(self.model, &refusal);
            for &number in &written {
                self.state.ledger.note_obstacle(number, obstacle.clone());
            }
        }
        Ok(written)
    }

    /// The modifications that give an attribute its old value back. There are none if it already holds that value.
    fn changes_for(&mut self, number: u64) -> StepResult<Vec<Modification>> {
        let Some(Debt::Attribute { object, attribute, value, original, way }) = self.state.ledger.debt(number).cloned()
        else {
            return Ok(vec![]);
        };
        let saved = AttributeValue { attribute, value };
        // If the attribute was seen to change and can be replaced, it is written back whatever it holds now. In every
        // other case the runner needs a current reading.
        let seen = self.state.readings.last(&object.name, &saved.attribute);
        if way != RestoreMethod::Replace || seen.is_none_or(|octets| octets == saved.value) {
            self.refresh(number, &object)?;
        }
        let now = self.current(number);
        // If the attribute can be replaced, only identical octets count as restored: equal decoded values may still
        // differ in form.
        let holds =
            |now: &[u8]| now == saved.value || (way != RestoreMethod::Replace && is_restored(self.model, &saved, now));
        if self.state.ledger.debt(number).is_none() || now.is_some_and(holds) {
            return Ok(vec![]);
        }
        let changes = modifications(self.model, &saved, way, now);
        if !original.is_empty() {
            self.element.expect_restore(&object.name, &saved, &original);
        }
        Ok(changes)
    }

    /// Makes sure that there is a current reading of a debt's attribute. The same GET reads the object's other saved
    /// attributes that have none.
    fn refresh(&mut self, number: u64, object: &Object) -> StepResult {
        if self.current(number).is_some() {
            return Ok(());
        }
        let unread = self.state.ledger.attribute_debts(object).filter(|&other| self.current(other).is_none());
        let stale = self.saved_attributes(unread);
        if stale.iter().all(|(other, ..)| *other != number) {
            return Ok(());
        }
        let attributes = stale.iter().map(|(.., held)| held.attribute.clone()).collect();
        let reply = self.get(Purpose::Restore, object, attributes)?;
        let is_gone = reply.refusal.as_ref().is_some_and(Refusal::is_no_such_object);
        // An object may be gone if the case deleted it, or knew its name only from a reply. The same goes for those
        // inside it.
        let mut removable = self.state.deleted.iter().chain(&self.state.named_in_replies);
        if is_gone && removable.any(|removed| removed.contains(&object.name)) {
            for &(number, ..) in &stale {
                self.settle(number);
            }
            let name = self.model.name_to_string(&object.name);
            self.record(Record::Note(format!("{name} is deleted, so its attributes are not put back")));
        } else if self.current(number).is_none() {
            self.state.ledger.note_obstacle(number, format!("it cannot be read: {}", why_unread(self.model, &reply)));
        }
        Ok(())
    }

    /// Those of these debts that write back an attribute: the number of each, its object and the old value.
    fn saved_attributes(&self, numbers: impl IntoIterator<Item = u64>) -> Vec<(u64, Object, AttributeValue)> {
        let saved = numbers.into_iter().filter_map(|number| {
            let Debt::Attribute { object, attribute, value, .. } = self.state.ledger.debt(number)? else { return None };
            Some((number, object.clone(), AttributeValue { attribute: attribute.clone(), value: value.clone() }))
        });
        saved.collect()
    }

    /// The current reading of a debt's attribute, if there is one.
    fn current(&self, number: u64) -> Option<&[u8]> {
        let Debt::Attribute { object, attribute, .. } = self.state.ledger.debt(number)? else { return None };
        self.state.readings.current(&object.name, attribute)
    }

    /// Reads the saved attributes, with one GET for each object. Returns the numbers of all debts, except those whose
    /// attributes hold their old values. Those are not settled yet, because writing back another attribute may change
    /// them again.
    pub(crate) fn outstanding(&mut self) -> StepResult<Vec<u64>> {
        let mut restored = vec![];
        for (number, object, held) in self.saved_attributes(self.state.ledger.numbers()) {
            self.refresh(number, &object)?;
            match self.current(number) {
                Some(now) if is_restored(self.model, &held, now) => restored.push(number),
                Some(now) => {
                    let obstacle = format!("it holds {}", describe::attribute_value(self.model, &held.attribute, now));
                    self.state.ledger.note_obstacle(number, obstacle);
                }
                None => {}
            }
        }
        Ok(self.state.ledger.numbers().into_iter().filter(|number| restored.binary_search(number).is_err()).collect())
    }

    pub(crate) fn settle_all_but(&mut self, outstanding: &[u64]) {
        for number in self.state.ledger.numbers().into_iter().filter(|number| !outstanding.contains(number)) {
            self.settle(number);
        }
    }
}
