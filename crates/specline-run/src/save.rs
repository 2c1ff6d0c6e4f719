//! Journals how to undo a trigger, before it is sent.

use specline_case::element::{AttributeValue, CmipError, Reply};
use specline_case::{Operation, Step};
use specline_gdmo::Field;

use crate::conversation::{Attempt, Conversation, Setback, is_gone};
use crate::judge;
use crate::read_back::lack;
use crate::record::Purpose;
use crate::{Debt, Object, Symptom, Way};

impl Conversation<'_> {
    /// Reads and journals what a line may change. Gives what must stay as it is if the line is refused.
    pub(crate) fn save(&mut self, step: &Step, object: &Object) -> Attempt<Vec<AttributeValue>> {
        let (model, form) = (self.model, &step.form);
        let is_setting = |field: &&Field| field.access.is_setting();
        let fields: Vec<&Field> = match form.operation {
            Operation::Modify(..) => form.operation.readable_field(model).into_iter().collect(),
            Operation::Action(class, _) if step.invalid.is_some() => {
                model[class].fields.iter().filter(is_setting).collect()
            }
            _ => vec![],
        };
        let known = fields.into_iter().filter_map(|field| Some((model[field.attribute].head.known_oid()?, field)));
        let due: Vec<_> =
            known.filter(|(oid, _)| step.must_be_refused() || !self.state.ledger.covers(&object.name, oid)).collect();
        if due.is_empty() {
            return Ok(vec![]);
        }
        let reply = self.get(Purpose::Save, object, due.iter().map(|&(oid, _)| oid.clone()).collect())?;
        let mut before = vec![];
        for (attribute, field) in due {
            let Some(value) = reply.attribute(attribute).map(Vec::from) else { continue };
            before.push(AttributeValue { attribute: attribute.clone(), value: value.clone() });
            if !self.state.ledger.covers(&object.name, attribute) {
                let (object, attribute, way) = (object.clone(), attribute.clone(), Way::of(field.access));
                self.owe(Debt::Attribute { object, attribute, value, way });
            }
        }
        if before.is_empty() && matches!(form.operation, Operation::Modify(..)) {
            self.excuse_unsaved(step, &reply)?;
        }
        Ok(before)
    }

    /// What could not be read is not changed, unless it is not there and the line expects to hear that.
    fn excuse_unsaved(&self, step: &Step, reply: &Reply) -> Attempt {
        let (model, form) = (self.model, &step.form);
        let is_missing = is_gone(reply)
            || reply.refusal.as_ref().is_some_and(|refusal| {
                refusal.is(CmipError::NoSuchAttribute) || refusal.is(CmipError::ClassInstanceConflict)
            });
        if is_missing && (form.expects_error() || form.expects_any()) {
            return Ok(());
        }
        let expected = format!("to read {} before changing it", form.operation.name(model));
        let skip = reply.refusal.as_ref().and_then(|refusal| judge::absent_package(model, form, refusal));
        Err(skip.unwrap_or_else(|| Setback::failure(Symptom::Unreadable, expected, lack(model, reply))))
    }

    /// Journals that the object of a CREATE must be deleted, unless it was there before the case.
    pub(crate) fn owe_creation(&mut self, step: &Step, object: &Object) -> Attempt<Option<u64>> {
        let debt = match (step.form.operation, &step.at) {
            (Operation::Create(_), None) => Some(Debt::Unnamed(object.class.clone())),
            (Operation::Create(_), _) if self.state.deleted.iter().any(|gone| gone.contains(&object.name)) => None,
            (Operation::Create(_), _) => match self.exists(Purpose::Save, object)? {
                Some(true) => None,
                Some(false) => Some(Debt::Object(object.clone())),
                // It may be somebody else's, so it is deleted only if the element says that it made it.
                None => Some(Debt::Unnamed(object.class.clone())),
            },
            _ => None,
        };
        Ok(debt.map(|debt| self.owe(debt)))
    }

    /// Brings the ledger up to date after a CREATE or DELETE. Gives the line's object, with the name that it got.
    pub(crate) fn note_life(
        &mut self,
        step: &Step,
        mut object: Object,
        reply: &Reply,
        creation: Option<u64>,
    ) -> Object {
        match (step.form.operation, creation, &reply.refusal) {
            // A name that was free is looked at again, in case the refusal is not the truth.
            (_, Some(number), Some(refusal)) => match self.state.ledger.creation_of(&object.name) {
                Some(_) if !refusal.is(CmipError::DuplicateManagedObjectInstance) => self.state.ledger.doubt(number),
                _ => self.settle(number),
            },
            (_, Some(number), None) => {
                object.name = reply.name.clone().filter(|_| step.at.is_none()).unwrap_or(object.name);
                if !object.name.0.is_empty() && self.state.ledger.creation_of(&object.name) != Some(number) {
                    self.name_creation(number, object.clone());
                }
            }
            (Operation::Delete(_), _, None) => match self.state.ledger.creation_of(&object.name) {
                Some(number) => self.state.ledger.doubt(number),
                None => self.state.deleted.push(object.name.clone()),
            },
            _ => {}
        }
        object
    }
}
