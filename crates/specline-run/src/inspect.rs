//! `EXPECT [NO] OBJECT`: reads an object after a line, and tests its attributes.

use itertools::Itertools;
use specline_element::{CmipError, Refusal};
use specline_procedure::ObjectCheck;

use crate::answer::received_record;
use crate::conversation::{Attempt, Conversation, Setback, registration};
use crate::read_back::lack;
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Object, Symptom};

impl Conversation<'_> {
    pub(crate) fn check_object(&mut self, check: &ObjectCheck<'_>, line: &mut RunningLine<'_>) -> Attempt {
        self.check_references(check.expectation)?;
        loop {
            let (is_match, actual) = match self.checked_object(check, line)? {
                Some(object) => self.inspect(check, &object)?,
                None => (false, format!("there is no such {}", self.model[check.class].head.name())),
            };
            if is_match == check.is_wanted {
                return Ok(());
            } else if !self.await_next_poll(check.expectation, &mut line.polled)? {
                return Err(Setback::failure(Symptom::WrongValue, check.expectation.wording(), actual));
            }
        }
    }

    /// None if there is plainly none: a CREATE with no `AT` was refused, or the element lists no object of the class.
    fn checked_object(&mut self, check: &ObjectCheck<'_>, line: &RunningLine<'_>) -> Attempt<Option<Object>> {
        if check.is_own {
            let is_done = self.state.progress.carried_out[line.index];
            return if is_done { line.object().cloned().map(Some) } else { Ok(line.object.clone()) };
        }
        let at = check.expectation.at.as_ref();
        match self.find(line.index + 1, check.class, at) {
            Err(Setback::Judged(..)) if at.is_none() => self.present_object_if_any(check.class),
            found => found.map(Some),
        }
    }

    /// Whether the object is there and matches the clauses, and what was found, in words.
    fn inspect(&mut self, check: &ObjectCheck<'_>, object: &Object) -> Attempt<(bool, String)> {
        let model = self.model;
        let class = &model[check.class];
        let attributes = &check.expectation.attributes;
        let name = model.name_to_string(&object.name);
        let unreadable = |actual: String| Setback::failure(Symptom::Unreadable, format!("to read {name}"), actual);
        let absent = (false, format!("there is no object {name}"));
        let Some(ty) = class.attribute_record.filter(|_| !attributes.is_empty()) else {
            let exists = self.exists(Purpose::Check, object)?.map_err(unreadable)?;
            return Ok(if exists { (true, format!("{name} is there")) } else { absent });
        };
        let wanted: Vec<_> = attributes.iter().map(|&id| registration(&model[id].head)).try_collect()?;
        let reply = self.get(Purpose::Check, object, wanted.clone())?;
        if reply.refusal.as_ref().is_some_and(Refusal::is_no_such_object) {
            return Ok(absent);
        }
        for (&id, attribute) in attributes.iter().zip(&wanted) {
            let status = reply.refusal.as_ref().and_then(|refusal| refusal.status_of(attribute));
            let may_lack = class.field(id).is_some_and(|field| field.is_conditional);
            if reply.attribute(attribute).is_none() && !(may_lack && status == Some(CmipError::NoSuchAttribute)) {
                return Err(unreadable(lack(model, &reply)));
            }
        }
        let record = received_record(model, check.class, &reply)?;
        Ok((self.matches(check.expectation, ty, &record)?, model.value_to_string(ty, &record)))
    }
}
