//! Reads a line's object after the trigger, and judges what the trigger did to it.

use std::time::Duration;

use itertools::Itertools;
use specline_asn1::{Oid, Value, ber};
use specline_case::{Expectation, Operation};
use specline_element::{AttributeValue, Reply};
use specline_gdmo::Model;
use specline_procedure::{Change, Effect, PresenceCheck};

use crate::answer::{decode_received, decode_record};
use crate::executor::{Executor, StepError, StepResult, registration};
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Object, Record, Symptom, describe};

/// The most times that a `WITHIN` polls. It polls less often if the pauses would be shorter than [`SHORTEST_PAUSE`].
const POLLS: u32 = 20;
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

/// Whether `other` encodes the same value as `held`.
pub(crate) fn is_same_value(model: &Model, held: &AttributeValue, other: &[u8]) -> bool {
    let decodes_equal = || {
        let ty = describe::attribute_syntax(model, &held.attribute)?;
        let decode = |octets| ber::decode(&model.schema, ty, octets).ok();
        Some(model.schema.same(ty, &decode(&held.value)?, &decode(other)?))
    };
    held.value == other || decodes_equal() == Some(true)
}

/// Describes why a reply lacks a value that was asked for.
pub(crate) fn why_unread(model: &Model, reply: &Reply) -> String {
    reply.refusal.as_ref().map_or_else(|| "a reply without it".into(), |refusal| describe::refusal(model, refusal))
}

/// The value that a line's attribute held just before the line changed it.
pub(crate) fn value_before(model: &Model, line: &RunningLine<'_>) -> Option<Value> {
    let (Operation::Modify(..), [held]) = (line.step.form.operation, &line.before[..]) else { return None };
    ber::decode(&model.schema, line.step.form.reply?, &held.value).ok()
}

impl Executor<'_> {
    /// Reads the line's attribute, or the attributes of the object that it created.
    pub(crate) fn read_back(&mut self, line: &mut RunningLine<'_>) -> StepResult {
        let model = self.model;
        let form = &line.step.form;
        let unreadable = |what: &str, reply: &Reply| {
            StepError::failure(Symptom::Unreadable, format!("to read {what} back"), why_unread(model, reply))
        };
        line.found = match (form.operation, form.operation.attribute().zip(form.reply)) {
            (Operation::Create(class), _) => {
                let reply = self.read(Purpose::Check, line.object()?, None)?;
                if reply.refusal.is_some() && reply.attributes.is_empty() {
                    return Err(unreadable("the new object", &reply));
                }
                Some(decode_record(model, class, &reply)?)
            }
            (_, Some((attribute, ty))) => {
                let head = &model[attribute].head;
                let oid = registration(head)?;
                let reply = match self.read_ahead(line, &oid)? {
                    Some(reply) => reply,
                    None => self.get(Purpose::Check, line.object()?, vec![oid.clone()])?,
                };
                Some(decode_received(model, ty, reply.attribute(&oid).ok_or_else(|| unreadable(head.name(), &reply))?)?)
            }
            (_, None) => None,
        };
        Ok(())
    }

    /// Reads the line's `attribute` and the one that the next line must save, in one GET. In a series, the first line
    /// of the next case counts as following the last line.
    ///
    /// Returns `None` if there is nothing to read ahead, or if the reply lacks the line's own attribute.
    fn read_ahead(&mut self, line: &RunningLine<'_>, attribute: &Oid) -> StepResult<Option<Reply>> {
        let is_last = line.index + 1 == line.procedure.steps.len();
        let next = if is_last && self.state.is_in_series { 0 } else { line.index + 1 };
        let ahead = line.procedure.read_ahead(self.model, line.index, next);
        let Some(ahead) = ahead.and_then(|id| self.model[id].head.known_oid()) else { return Ok(None) };
        let object = line.object()?;
        // This line does not check the other attribute, so a change in it must not count as the line's effect.
        self.state.readings.forget_attribute(&object.name, ahead);
        let reply = self.get(Purpose::Check, object, vec![attribute.clone(), ahead.clone()])?;
        Ok(reply.attribute(attribute).is_some().then_some(reply))
    }

    /// Compares what was read back with the effect that the trigger should have had.
    pub(crate) fn compare(&self, effect: Effect<'_>, line: &RunningLine<'_>) -> StepResult {
        let model = self.model;
        let Some((ty, found)) = line.step.form.reply.zip(line.found.as_ref()) else { return Ok(()) };
        if line.was_there == Some(true) {
            return Err(StepError::failure(Symptom::Accepted, "a new object", "success, with a name that was in use"));
        }
        let mut rivals = vec![];
        for (operation, sent) in self.parallel_changes(line) {
            if let Some(effect) = Effect::of(model, operation) {
                rivals.push(Change { effect, sent, before: None });
            }
        }
        let before = if effect.keeps_other_members() && rivals.is_empty() { value_before(model, line) } else { None };
        let change = Change { effect, sent: line.value.as_ref(), before: before.as_ref() };
        let Err((expected, actual)) = change.check(model, ty, found) else { return Ok(()) };
        // If a parallel branch made a conflicting change, it may have come last. Its value is then accepted too.
        let is_overwritten = rivals.iter().any(|rival| change.conflicts_with(rival))
            && rivals.iter().any(|rival| rival.check(model, ty, found).is_ok());
        if is_overwritten { Ok(()) } else { Err(StepError::failure(Symptom::WrongValue, expected, actual)) }
    }

    /// The changes that parallel branches have sent to this line's object so far, each with its value.
    fn parallel_changes(&self, line: &RunningLine<'_>) -> Vec<(Operation, Option<&Value>)> {
        let parallel_lines = line.procedure.rivals(line.index);
        let mut changes = vec![];
        for (index, name, value) in &self.state.progress.sent_in_blocks {
            let is_same_object = line.object.as_ref().is_some_and(|own| own.name == *name);
            if parallel_lines.contains(index) && is_same_object {
                changes.push((line.procedure.steps[*index].form.operation, value.as_ref()));
            }
        }
        changes
    }

    /// Checks what was read back against an `EXPECT VALUE`. Reads again until it matches, or the time after `WITHIN`
    /// has passed.
    pub(crate) fn poll_value(&mut self, expectation: &Expectation, line: &mut RunningLine<'_>) -> StepResult {
        while let Some((ty, found)) = line.step.form.reply.zip(line.found.as_ref()) {
            if self.matches(expectation, ty, found)? {
                break;
            }
            if !self.await_next_poll(expectation, &mut line.polled)? {
                let actual = self.model.value_to_string(ty, found);
                return Err(StepError::failure(Symptom::WrongValue, expectation.wording(), actual));
            }
            self.read_back(line)?;
        }
        Ok(())
    }

    /// Pauses before the next poll, or returns false if the expectation's time is up. `waited` adds up the time of the
    /// pauses and of the GETs.
    pub(crate) fn await_next_poll(&mut self, expectation: &Expectation, waited: &mut Duration) -> StepResult<bool> {
        let limit = expectation.within.unwrap_or_default();
        if !waited.is_zero() {
            *waited = waited.saturating_add(self.last_delay);
        }
        if *waited >= limit {
            return Ok(false);
        }
        let pause = (limit / POLLS).max(SHORTEST_PAUSE).min(limit - *waited);
        *waited += pause;
        self.pause(pause).map(|()| true)
    }

    /// Checks that the line's object exists, or does not, as it should after the trigger.
    pub(crate) fn check_presence(&mut self, presence: PresenceCheck, line: &RunningLine<'_>) -> StepResult {
        if presence == PresenceCheck::NotCreated && line.object.is_none() {
            return self.check_no_new_object(line);
        }
        let object = line.object()?;
        let mut refusals = line.replies.iter().flat_map(|reply| &reply.refusal);
        match presence {
            PresenceCheck::NotCreated => self.check_existence(object, line.was_there == Some(true)),
            PresenceCheck::NotDeleted if refusals.any(|refusal| refusal.is_wrong_object()) => Ok(()),
            PresenceCheck::NotDeleted => self.check_existence(object, true),
            PresenceCheck::Needed => match self.exists(Purpose::Check, object)? {
                Ok(true) => Ok(()),
                Ok(false) => Err(StepError::blocked(Symptom::NoObject, "an object to refuse it", "there is none")),
                Err(why) => Err(StepError::failure(Symptom::Unreadable, "an object to refuse it", why)),
            },
            PresenceCheck::Gone if line.was_there == Some(false) => {
                Err(StepError::failure(Symptom::Accepted, "a refusal, since there was no such object", "success"))
            }
            PresenceCheck::Gone => {
                // The objects that the case created inside the deleted one must be gone too.
                let created = self.state.ledger.debts().filter_map(|(_, debt)| debt.created());
                let inside =
                    created.filter(|own| *own != object && object.name.contains(&own.name)).cloned().collect_vec();
                for object in [object].into_iter().chain(&inside) {
                    self.check_existence(object, false)?;
                }
                Ok(())
            }
        }
    }

    /// Checks that a refused CREATE with no `AT` made no object. A new object may be another manager's, so the runner
    /// leaves it to a person to delete.
    fn check_no_new_object(&mut self, line: &RunningLine<'_>) -> StepResult {
        // Inside a block, a parallel branch may have made the new object.
        let class = line.step.form.operation.class().filter(|_| line.step.form.nest.is_empty());
        let Some((class, others)) = class.zip(line.others.as_ref()) else { return Ok(()) };
        let class = registration(&self.model[class].head)?;
        let unlisted = || StepError::failure(Symptom::Unreadable, "no new object", "the element no longer lists them");
        let objects = self.fetch_objects_of(&class)?.ok_or_else(unlisted)?;
        let Some(new) = objects.iter().find(|object| !others.contains(object)) else { return Ok(()) };
        self.state.object_lists.mark_outdated();
        let name = self.model.name_to_string(&new.name);
        self.record(Record::Doubt(format!("delete {name} if a refused CREATE has made it")));
        let actual = format!("{name} is there, and is left for you to delete");
        Err(StepError::failure(Symptom::WrongValue, "no new object", actual))
    }

    /// Checks that an object exists if `is_wanted`, or else that it does not. If it is gone, settles the debt to delete
    /// it.
    fn check_existence(&mut self, object: &Object, is_wanted: bool) -> StepResult {
        let name = self.model.name_to_string(&object.name);
        let expected = if is_wanted { format!("{name} still there") } else { format!("no object {name}") };
        let is_there = self
            .exists(Purpose::Check, object)?
            .map_err(|why| StepError::failure(Symptom::Unreadable, &expected, why))?;
        if let Some(number) = self.state.ledger.debt_to_delete(&object.name).filter(|_| !is_there) {
            self.settle(number);
        }
        let actual = if is_there { "it is there" } else { "it is gone" };
        if is_there == is_wanted { Ok(()) } else { Err(StepError::failure(Symptom::WrongValue, expected, actual)) }
    }

    /// Checks that a refused trigger left the saved attributes unchanged, except those that a parallel branch changes.
    pub(crate) fn check_unchanged(&mut self, line: &RunningLine<'_>) -> StepResult {
        if line.before.is_empty() {
            return Ok(());
        }
        let model = self.model;
        let attributes = line.before.iter().map(|held| held.attribute.clone()).collect();
        let reply = self.get(Purpose::Check, line.object()?, attributes)?;
        let rivals = self.parallel_changes(line);
        let contested = rivals.iter().filter_map(|(rival, _)| model[rival.attribute()?].head.known_oid()).collect_vec();
        for held in line.before.iter().filter(|held| !contested.contains(&&held.attribute)) {
            let text = |octets| describe::attribute_value(model, &held.attribute, octets);
            let expected = || format!("{} still {}", describe::attribute(model, &held.attribute), text(&held.value));
            match reply.attribute(&held.attribute) {
                Some(now) if is_same_value(model, held, now) => {}
                Some(now) => return Err(StepError::failure(Symptom::WrongValue, expected(), text(now))),
                None => return Err(StepError::failure(Symptom::Unreadable, expected(), why_unread(model, &reply))),
            }
        }
        Ok(())
    }
}
