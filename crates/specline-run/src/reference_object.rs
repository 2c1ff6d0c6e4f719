//! `CREATE ... LIKE`: a new object must take the values of its reference object.

use itertools::Itertools;
use specline_case::attribute_record;
use specline_element::{AttributeValue, Refusal};
use specline_gdmo::{Field, ObjectName};

use crate::executor::{Executor, StepError, StepResult, registration};
use crate::read_back::why_unread;
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Object, Symptom};

impl Executor<'_> {
    /// Reads these attributes of the reference object, before the CREATE is sent.
    pub(crate) fn read_reference(
        &mut self,
        line: &RunningLine<'_>,
        name: &ObjectName,
        fields: &[&Field],
    ) -> StepResult<Vec<AttributeValue>> {
        let model = self.model;
        let Some(class) = line.step.form.operation.class() else { return Ok(vec![]) };
        let object = Object { class: registration(&model[class].head)?, name: name.clone() };
        let wanted: Vec<_> = fields.iter().map(|field| registration(&model[field.attribute].head)).try_collect()?;
        let mut reply = self.get(Purpose::Save, &object, wanted.clone())?;
        let expected = format!("to read the reference object {}", model.name_to_string(name));
        if reply.refusal.as_ref().is_some_and(Refusal::is_wrong_object) {
            return Err(StepError::blocked(Symptom::NoObject, expected, why_unread(model, &reply)));
        }
        if wanted.iter().any(|attribute| reply.attribute(attribute).is_none()) {
            return Err(StepError::failure(Symptom::Unreadable, expected, why_unread(model, &reply)));
        }
        reply.attributes.retain(|held| wanted.contains(&held.attribute));
        Ok(reply.attributes)
    }

    /// Checks that the new object has the values that were read from the reference object.
    pub(crate) fn compare_with_reference(&self, line: &RunningLine<'_>) -> StepResult {
        let model = self.model;
        let Some((class, found)) = line.step.form.operation.class().zip(line.found.as_ref()) else { return Ok(()) };
        let copied = attribute_record(model, class, &line.copied);
        for (member, _) in model.record_fields(class) {
            let Some(due) = copied.member(&member.name) else { continue };
            let held = found.member(&member.name);
            if !held.is_some_and(|held| model.schema.same(member.ty, due, held)) {
                let text = |value| format!("{} {}", member.name, model.value_to_string(member.ty, value));
                let expected = format!("{}, as in the reference object", text(due));
                let actual = held.map_or("no such attribute".into(), text);
                return Err(StepError::failure(Symptom::WrongValue, expected, actual));
            }
        }
        Ok(())
    }
}
