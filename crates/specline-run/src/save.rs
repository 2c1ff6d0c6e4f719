//! Saves attributes: reads them before a trigger, and journals the debts to write them back.

use itertools::Itertools;
use specline_asn1::Oid;
use specline_case::Operation;
use specline_element::{AttributeValue, CmipError, Reply};
use specline_gdmo::Field;
use specline_procedure::{Excuse, IfMissing, Procedure, RestoreMethod, Save};

use crate::executor::{Executor, StepError, StepResult};
use crate::read_back::why_unread;
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Debt, Object, Symptom};

impl Executor<'_> {
    /// Saves a line's attributes, and returns their values. If one should be readable and is not, the line fails before
    /// its trigger is sent.
    pub(crate) fn save(&mut self, save: &Save<'_>, line: &RunningLine<'_>) -> StepResult<Vec<AttributeValue>> {
        let (reply, unread) = self.read_and_owe(&save.fields, save.is_compared, line.object()?)?;
        for (attribute, field) in unread {
            self.judge_unread(save.if_missing, line, (attribute, field), &reply)?;
        }
        Ok(reply.attributes)
    }

    /// Saves the attributes of these lines before the case's first trigger, for those objects that already exist.
    pub(crate) fn save_early(&mut self, procedure: &Procedure<'_>, lines: &[usize]) -> StepResult {
        for &index in lines {
            let step = &procedure.steps[index];
            let Some(class) = step.form.addressed_class() else { continue };
            let saved = self.object_of(step, index, class).and_then(|object| {
                match (object, procedure.save(index), procedure.listing(index)) {
                    (Some(object), Some(save), _) => self.read_and_owe(&save.fields, false, &object).map(drop),
                    (Some(base), _, Some(listing)) => self.save_selected_early(listing, &base),
                    _ => Ok(()),
                }
            });
            match saved {
                Ok(()) | Err(StepError::Judged(..)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Reads attributes, and adds a debt for each that has none. Returns a reply with their values, and the attributes
    /// that could not be read. An attribute that needs no saving is not read, unless the line will compare it
    /// afterwards.
    fn read_and_owe<'f>(
        &mut self,
        fields: &[&'f Field],
        is_compared: bool,
        object: &Object,
    ) -> StepResult<(Reply, Vec<(Oid, &'f Field)>)> {
        let registered = |&field: &&'f Field| Some((self.model[field.attribute].head.known_oid()?.clone(), field));
        let mut due = fields.iter().filter_map(registered).collect_vec();
        due.retain(|(attribute, _)| is_compared || !self.state.ledger.covers(&object.name, attribute));
        let known = |(attribute, _): &(Oid, _)| {
            // In a block with branches, another branch's outstanding request may already have outdated the reading.
            let value = self.state.readings.current(&object.name, attribute).filter(|_| self.link.is_none())?;
            Some(AttributeValue { attribute: attribute.clone(), value: value.to_vec() })
        };
        let mut reply = match due.iter().map(known).collect() {
            Some(attributes) => Reply { attributes, ..Reply::default() },
            None => self.get(Purpose::Save, object, due.iter().map(|(attribute, _)| attribute.clone()).collect())?,
        };
        reply.attributes.retain(|held| due.iter().any(|(attribute, _)| *attribute == held.attribute));
        let mut unread = vec![];
        for (attribute, field) in due {
            match reply.attribute(&attribute).map(Vec::from) {
                None => unread.push((attribute, field)),
                Some(_) if self.state.ledger.covers(&object.name, &attribute) => {}
                Some(value) => {
                    let way = RestoreMethod::of(field.access);
                    self.owe_attribute(object.clone(), AttributeValue { attribute, value }, way);
                }
            }
        }
        Ok((reply, unread))
    }

    /// Adds the debt to write back the value that an attribute holds.
    pub(crate) fn owe_attribute(&mut self, object: Object, held: AttributeValue, way: RestoreMethod) {
        let original = self.element.original(&object.name, &held).unwrap_or_default();
        let AttributeValue { attribute, value } = held;
        self.owe(Debt::Attribute { object, attribute, value, original, way });
    }

    /// Decides whether a line can continue although one of its attributes could not be saved.
    fn judge_unread(
        &mut self,
        if_missing: IfMissing,
        line: &RunningLine<'_>,
        (attribute, field): (Oid, &Field),
        reply: &Reply,
    ) -> StepResult {
        let model = self.model;
        let operation = line.step.form.operation;
        let expected = format!("to read {} before the trigger", model[field.attribute].head.name());
        let failure = StepError::failure(Symptom::Unreadable, expected, why_unread(model, reply));
        let (Some(refusal), Some(class)) = (&reply.refusal, operation.class()) else { return Err(failure) };
        let is_missing = refusal.is_wrong_object() || refusal.status_of(&attribute) == Some(CmipError::NoSuchAttribute);
        match if_missing {
            IfMissing::Proceed if is_missing => return Ok(()),
            IfMissing::Block if refusal.is_wrong_object() => {
                return Err(StepError::blocked(Symptom::NoObject, "an object to refuse it", why_unread(model, reply)));
            }
            IfMissing::Proceed | IfMissing::Block | IfMissing::Fail => {}
        }
        let excuses = Excuse::for_not_reading(model, class, field.attribute);
        match excuses.into_iter().find(|excuse| excuse.explains(model, refusal)) {
            // An action can be sent even if its object lacks a conditional attribute.
            Some(_) if matches!(operation, Operation::Action(..)) => Ok(()),
            excuse => Err(self.unless_excused(failure, excuse, line)),
        }
    }
}
