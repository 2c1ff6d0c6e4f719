//! `CREATE ... LIKE`: a new object must take the values of its reference object.

use itertools::Itertools;
use specline_case::attribute_record;
use specline_element::{AttributeValue, Refusal};
use specline_gdmo::{Field, ObjectName};

use crate::conversation::{Attempt, Conversation, Setback, registration};
use crate::read_back::lack;
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Object, Symptom};

impl Conversation<'_> {
    /// What these attributes of the reference object hold.
    pub(crate) fn read_reference(
        &mut self,
        line: &RunningLine<'_>,
        name: &ObjectName,
        fields: &[&Field],
    ) -> Attempt<Vec<AttributeValue>> {
        let model = self.model;
        let Some(class) = line.step.form.operation.class() else { return Ok(vec![]) };
        let object = Object { class: registration(&model[class].head)?, name: name.clone() };
        let wanted: Vec<_> = fields.iter().map(|field| registration(&model[field.attribute].head)).try_collect()?;
        let mut reply = self.get(Purpose::Save, &object, wanted.clone())?;
        let expected = format!("to read the reference object {}", model.name_to_string(name));
        if reply.refusal.as_ref().is_some_and(Refusal::is_wrong_object) {
            return Err(Setback::blocked(Symptom::NoObject, expected, lack(model, &reply)));
        } else if wanted.iter().any(|attribute| reply.attribute(attribute).is_none()) {
            return Err(Setback::failure(Symptom::Unreadable, expected, lack(model, &reply)));
        }
        reply.attributes.retain(|held| wanted.contains(&held.attribute));
        Ok(reply.attributes)
    }

    pub(crate) fn compare_with_reference(&self, line: &RunningLine<'_>) -> Attempt {
        let model = self.model;
        let Some((class, found)) = line.step.form.operation.class().zip(line.found.as_ref()) else { return Ok(()) };
        let copied = attribute_record(model, class, &line.copied);
        for (member, _) in model.record_fields(class) {
            let Some(due) = copied.member(&member.name) else { continue };
            let held = found.member(&member.name);
            if !held.is_some_and(|held| model.schema.same(member.ty, due, held)) {
                let text = |value| format!("{} {}", member.name, model.value_to_string(member.ty, value));
                let expected = format!("{}, as in the reference object", text(due));
                return Err(Setback::failure(
                    Symptom::WrongValue,
                    expected,
                    held.map_or("no such attribute".into(), text),
                ));
            }
        }
        Ok(())
    }
}
