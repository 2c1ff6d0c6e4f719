//! Reads attributes before a trigger, and journals how to put them back.

use itertools::Itertools;
use specline_asn1::Oid;
use specline_case::Operation;
use specline_element::{AttributeValue, CmipError, Reply};
use specline_gdmo::Field;
use specline_procedure::{Excuse, IfMissing, Procedure, RestoreMethod, Save};

use crate::conversation::{Attempt, Conversation, Setback};
use crate::read_back::lack;
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Debt, Object, Symptom};

impl Conversation<'_> {
    /// Saves a line's attributes, and gives what they hold. What cannot be read is not changed.
    pub(crate) fn save(&mut self, save: &Save<'_>, line: &RunningLine<'_>) -> Attempt<Vec<AttributeValue>> {
        let (reply, unread) = self.read_and_owe(&save.fields, save.is_compared, line.object()?)?;
        for (attribute, field) in unread {
            self.judge_unread(save.if_missing, line, (attribute, field), &reply)?;
        }
        Ok(reply.attributes)
    }

    /// Saves the attributes of these lines, as far as their objects are there yet.
    pub(crate) fn save_early(&mut self, procedure: &Procedure<'_>, lines: &[usize]) -> Attempt {
        for &index in lines {
            let step = &procedure.steps[index];
            let Some((class, save)) = step.form.operation.class().zip(procedure.save(index)) else { continue };
            match self.object_of(step, index, class) {
                Ok(Some(object)) => drop(self.read_and_owe(&save.fields, false, &object)?),
                Ok(None) | Err(Setback::Judged(..)) => {}
                Err(setback) => return Err(setback),
            }
        }
        Ok(())
    }

    /// Gives what the attributes hold, as a reply, and those that could not be read. One that is saved already is left
    /// out, unless the line compares it.
    fn read_and_owe<'f>(
        &mut self,
        fields: &[&'f Field],
        is_compared: bool,
        object: &Object,
    ) -> Attempt<(Reply, Vec<(Oid, &'f Field)>)> {
        let registered = |&field: &&'f Field| Some((self.model[field.attribute].head.known_oid()?.clone(), field));
        let mut due = fields.iter().filter_map(registered).collect_vec();
        due.retain(|(attribute, _)| is_compared || !self.state.ledger.covers(&object.name, attribute));
        let known = |(attribute, _): &(Oid, _)| {
            // Beside other branches, a reading may be outdated by a request that is still on its way.
            let value = self.state.readings.current(&object.name, attribute).filter(|_| self.lane.is_none())?;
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
                    let held = AttributeValue { attribute, value };
                    let original = self.element.original(&object.name, &held).unwrap_or_default();
                    let AttributeValue { attribute, value } = held;
                    let way = RestoreMethod::of(field.access);
                    self.owe(Debt::Attribute { object: object.clone(), attribute, value, original, way });
                }
            }
        }
        Ok((reply, unread))
    }

    fn judge_unread(
        &mut self,
        if_missing: IfMissing,
        line: &RunningLine<'_>,
        (attribute, field): (Oid, &Field),
        reply: &Reply,
    ) -> Attempt {
        let model = self.model;
        let operation = line.step.form.operation;
        let expected = format!("to read {} before the trigger", model[field.attribute].head.name());
        let failure = Setback::failure(Symptom::Unreadable, expected, lack(model, reply));
        let (Some(refusal), Some(class)) = (&reply.refusal, operation.class()) else { return Err(failure) };
        let is_missing = refusal.is_wrong_object() || refusal.status_of(&attribute) == Some(CmipError::NoSuchAttribute);
        match if_missing {
            IfMissing::Proceed if is_missing => return Ok(()),
            IfMissing::Block if refusal.is_wrong_object() => {
                return Err(Setback::blocked(Symptom::NoObject, "an object to refuse it", lack(model, reply)));
            }
            IfMissing::Proceed | IfMissing::Block | IfMissing::Fail => {}
        }
        let excuses = Excuse::for_not_reading(model, class, field.attribute);
        match excuses.into_iter().find(|excuse| excuse.explains(model, refusal)) {
            // An action does not need the settings that its object lacks.
            Some(_) if matches!(operation, Operation::Action(..)) => Ok(()),
            excuse => Err(self.unless_excused(failure, excuse, line)),
        }
    }
}
