//! `EXPECT [NO] OBJECT`: reads an object after a line, and tests its attributes.

use itertools::Itertools;
use specline_element::{CmipError, Refusal};
use specline_procedure::ObjectCheck;

use crate::answer::decode_record;
use crate::executor::{Executor, StepError, StepResult, registration};
use crate::read_back::why_unread;
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Object, Symptom};

impl Executor<'_> {
    /// Reads the object until it meets the expectation, or the time after `WITHIN` has passed.
    pub(crate) fn check_object(&mut self, check: &ObjectCheck<'_>, line: &mut RunningLine<'_>) -> StepResult {
        self.check_references(check.expectation)?;
        loop {
            let (is_match, actual) = match self.checked_object(check, line)? {
                Some(object) => self.inspect(check, &object)?,
                None => (false, format!("there is no such {}", self.model[check.class].head.name())),
            };
            if is_match == check.is_wanted {
                return Ok(());
            }
            if !self.await_next_poll(check.expectation, &mut line.polled)? {
                return Err(StepError::failure(Symptom::WrongValue, check.expectation.wording(), actual));
            }
        }
    }

    /// The object that a check reads. `None` if it clearly does not exist: a CREATE with no `AT` was refused, or the
    /// element lists no object of the class.
    fn checked_object(&mut self, check: &ObjectCheck<'_>, line: &RunningLine<'_>) -> StepResult<Option<Object>> {
        if check.is_own {
            let is_done = self.state.progress.carried_out[line.index];
            return if is_done { line.object().cloned().map(Some) } else { Ok(line.object.clone()) };
        }
        let at = check.expectation.at.as_ref();
        match self.find(line.index + 1, check.class, at) {
            Err(StepError::Judged(..)) if at.is_none() => self.only_instance_if_any(check.class),
            found => found.map(Some),
        }
    }

    /// Reads an object. Returns whether it exists and matches the clauses, and a description of what was found.
    fn inspect(&mut self, check: &ObjectCheck<'_>, object: &Object) -> StepResult<(bool, String)> {
        let model = self.model;
        let class = &model[check.class];
        let attributes = &check.expectation.attributes;
        let name = model.name_to_string(&object.name);
        let unreadable = |actual: String| StepError::failure(Symptom::Unreadable, format!("to read {name}"), actual);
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
                return Err(unreadable(why_unread(model, &reply)));
            }
        }
        let record = decode_record(model, check.class, &reply)?;
        Ok((self.matches(check.expectation, ty, &record)?, model.value_to_string(ty, &record)))
    }
}
