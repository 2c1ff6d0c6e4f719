//! Reads what a trigger did to its own object, and judges that.

use std::time::Duration;

use itertools::Itertools;
use specline_asn1::{Oid, Value, ber};
use specline_case::{Expectation, Operation};
use specline_element::{AttributeValue, Reply};
use specline_gdmo::Model;
use specline_procedure::{Change, Effect, PresenceCheck};

use crate::answer::{received, received_record};
use crate::conversation::{Attempt, Conversation, Setback, registration};
use crate::record::Purpose;
use crate::step::RunningLine;
use crate::{Object, Record, Symptom, describe};

/// How many reads a `WITHIN` is spread over, as far as the pauses between them allow.
const POLLS: u32 = 20;
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

/// Whether two encodings are of the same value of an attribute.
pub(crate) fn is_same(model: &Model, held: &AttributeValue, other: &[u8]) -> bool {
    let has_same_value = || {
        let ty = describe::attribute_syntax(model, &held.attribute)?;
        let decode = |octets| ber::decode(&model.schema, ty, octets).ok();
        Some(model.schema.same(ty, &decode(&held.value)?, &decode(other)?))
    };
    held.value == other || has_same_value() == Some(true)
}

/// Why a reply gives no value.
pub(crate) fn lack(model: &Model, reply: &Reply) -> String {
    reply.refusal.as_ref().map_or_else(|| "a reply without it".into(), |refusal| describe::refusal(model, refusal))
}

/// What the attribute that a line changes held just before.
pub(crate) fn held_value(model: &Model, line: &RunningLine<'_>) -> Option<Value> {
    let (Operation::Modify(..), [held]) = (line.step.form.operation, &line.before[..]) else { return None };
    ber::decode(&model.schema, line.step.form.reply?, &held.value).ok()
}

impl Conversation<'_> {
    /// Reads the line's attribute, or the attributes of the object that it created.
    pub(crate) fn read_back(&mut self, line: &mut RunningLine<'_>) -> Attempt {
        let model = self.model;
        let form = &line.step.form;
        let unreadable = |what: &str, reply: &Reply| {
            Setback::failure(Symptom::Unreadable, format!("to read {what} back"), lack(model, reply))
        };
        line.found = match (form.operation, form.operation.attribute().zip(form.reply)) {
            (Operation::Create(class), _) => {
                let reply = self.read(Purpose::Check, line.object()?, None)?;
                if reply.refusal.is_some() && reply.attributes.is_empty() {
                    return Err(unreadable("the new object", &reply));
                }
                Some(received_record(model, class, &reply)?)
            }
            (_, Some((attribute, ty))) => {
                let head = &model[attribute].head;
                let oid = registration(head)?;
                let reply = match self.read_ahead(line, &oid)? {
                    Some(reply) => reply,
                    None => self.get(Purpose::Check, line.object()?, vec![oid.clone()])?,
                };
                Some(received(model, ty, reply.attribute(&oid).ok_or_else(|| unreadable(head.name(), &reply))?)?)
            }
            (_, None) => None,
        };
        Ok(())
    }

    /// Reads the line's `attribute` together with the one that the next line saves. In a series, the last line is
    /// followed by the first of the next case. None if there is no such attribute, or the line's own was not given.
    fn read_ahead(&mut self, line: &RunningLine<'_>, attribute: &Oid) -> Attempt<Option<Reply>> {
        let is_last = line.index + 1 == line.procedure.steps.len();
        let next = if is_last && self.state.is_in_series { 0 } else { line.index + 1 };
        let ahead = line.procedure.read_ahead(self.model, line.index, next);
        let Some(ahead) = ahead.and_then(|id| self.model[id].head.known_oid()) else { return Ok(None) };
        let object = line.object()?;
        // That it has moved is no evidence for this line, which never meant to look at it.
        self.state.readings.forget_attribute(&object.name, ahead);
        let reply = self.get(Purpose::Check, object, vec![attribute.clone(), ahead.clone()])?;
        Ok(reply.attribute(attribute).is_some().then_some(reply))
    }

    /// Judges what was read back by what the trigger should have done.
    pub(crate) fn compare(&self, effect: Effect<'_>, line: &RunningLine<'_>) -> Attempt {
        let model = self.model;
        let Some((ty, found)) = line.step.form.reply.zip(line.found.as_ref()) else { return Ok(()) };
        if line.was_there == Some(true) {
            return Err(Setback::failure(Symptom::Accepted, "a new object", "success, with a name that was in use"));
        }
        let rivals = self
            .rivals(line)
            .into_iter()
            .filter_map(|(rival, sent)| Some(Change { effect: Effect::of(model, rival)?, sent, before: None }));
        let rivals = rivals.collect_vec();
        let before = if effect.keeps_other_members() && rivals.is_empty() { held_value(model, line) } else { None };
        let change = Change { effect, sent: line.value.as_ref(), before: before.as_ref() };
        let Err((expected, actual)) = change.check(model, ty, found) else { return Ok(()) };
        // Whichever branch came last has its way.
        let is_undone = rivals.iter().any(|rival| change.conflicts_with(rival))
            && rivals.iter().any(|rival| rival.check(model, ty, found).is_ok());
        if is_undone { Ok(()) } else { Err(Setback::failure(Symptom::WrongValue, expected, actual)) }
    }

    /// The changes that lines beside this one have sent to its object so far, each with its value.
    fn rivals(&self, line: &RunningLine<'_>) -> Vec<(Operation, Option<&Value>)> {
        let lines = line.procedure.rivals(line.index);
        let sent = self.state.progress.sent_in_blocks.iter();
        sent.filter(|(index, name, _)| {
            lines.contains(index) && line.object.as_ref().is_some_and(|own| own.name == *name)
        })
        .map(|(index, _, value)| (line.procedure.steps[*index].form.operation, value.as_ref()))
        .collect()
    }

    /// Judges what was read by an `EXPECT VALUE`, and reads again while its time lasts.
    pub(crate) fn poll_value(&mut self, expectation: &Expectation, line: &mut RunningLine<'_>) -> Attempt {
        while let Some((ty, found)) = line.step.form.reply.zip(line.found.as_ref()) {
            if self.matches(expectation, ty, found)? {
                break;
            } else if !self.await_next_poll(expectation, &mut line.polled)? {
                let actual = self.model.value_to_string(ty, found);
                return Err(Setback::failure(Symptom::WrongValue, expectation.wording(), actual));
            }
            self.read_back(line)?;
        }
        Ok(())
    }

    /// Pauses before another reading, unless the time of the expectation is up. `waited` counts pauses and readings.
    pub(crate) fn await_next_poll(&mut self, expectation: &Expectation, waited: &mut Duration) -> Attempt<bool> {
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

    pub(crate) fn check_presence(&mut self, presence: PresenceCheck, line: &RunningLine<'_>) -> Attempt {
        if presence == PresenceCheck::NotCreated && line.object.is_none() {
            return self.confirm_no_new_object(line);
        }
        let object = line.object()?;
        let mut refusals = line.replies.iter().flat_map(|reply| &reply.refusal);
        match presence {
            PresenceCheck::NotCreated => self.confirm(object, line.was_there == Some(true)),
            PresenceCheck::NotDeleted if refusals.any(|refusal| refusal.is_wrong_object()) => Ok(()),
            PresenceCheck::NotDeleted => self.confirm(object, true),
            PresenceCheck::Needed => match self.exists(Purpose::Check, object)? {
                Ok(true) => Ok(()),
                Ok(false) => Err(Setback::blocked(Symptom::NoObject, "an object to refuse it", "there is none")),
                Err(why) => Err(Setback::failure(Symptom::Unreadable, "an object to refuse it", why)),
            },
            PresenceCheck::Gone if line.was_there == Some(false) => {
                Err(Setback::failure(Symptom::Accepted, "a refusal, since there was no such object", "success"))
            }
            PresenceCheck::Gone => {
                let created = self.state.ledger.debts().filter_map(|(_, debt)| debt.created());
                let inside =
                    created.filter(|own| *own != object && object.name.contains(&own.name)).cloned().collect_vec();
                [object].into_iter().chain(&inside).try_for_each(|object| self.confirm(object, false))
            }
        }
    }

    /// Judges a refused CREATE that named no object. A new one may be another manager's, so it is not deleted.
    fn confirm_no_new_object(&mut self, line: &RunningLine<'_>) -> Attempt {
        // Beside other branches, a new object may be their doing.
        let class = line.step.form.operation.class().filter(|_| line.step.form.nest.is_empty());
        let Some((class, others)) = class.zip(line.others.as_ref()) else { return Ok(()) };
        let class = registration(&self.model[class].head)?;
        let unlisted = || Setback::failure(Symptom::Unreadable, "no new object", "the element no longer lists them");
        let objects = self.objects_now(&class)?.ok_or_else(unlisted)?;
        let Some(new) = objects.iter().find(|object| !others.contains(object)) else { return Ok(()) };
        self.state.censuses.outdate();
        let name = self.model.name_to_string(&new.name);
        self.record(Record::Doubt(format!("delete {name} if a refused CREATE has made it")));
        let actual = format!("{name} is there, and is left for you to delete");
        Err(Setback::failure(Symptom::WrongValue, "no new object", actual))
    }

    /// Judges that an object is there, or that it is not. One that is not needs no deleting.
    fn confirm(&mut self, object: &Object, is_wanted: bool) -> Attempt {
        let name = self.model.name_to_string(&object.name);
        let expected = if is_wanted { format!("{name} still there") } else { format!("no object {name}") };
        let is_there = self
            .exists(Purpose::Check, object)?
            .map_err(|why| Setback::failure(Symptom::Unreadable, &expected, why))?;
        if let Some(number) = self.state.ledger.creation_of(&object.name).filter(|_| !is_there) {
            self.settle(number);
        }
        let actual = if is_there { "it is there" } else { "it is gone" };
        if is_there == is_wanted { Ok(()) } else { Err(Setback::failure(Symptom::WrongValue, expected, actual)) }
    }

    /// Judges that a refused trigger left its saved attributes as they were, unless a branch beside it changes them.
    pub(crate) fn check_unchanged(&mut self, line: &RunningLine<'_>) -> Attempt {
        if line.before.is_empty() {
            return Ok(());
        }
        let model = self.model;
        let attributes = line.before.iter().map(|held| held.attribute.clone()).collect();
        let reply = self.get(Purpose::Check, line.object()?, attributes)?;
        let rivals = self.rivals(line);
        let contested = rivals.iter().filter_map(|(rival, _)| model[rival.attribute()?].head.known_oid()).collect_vec();
        line.before.iter().filter(|held| !contested.contains(&&held.attribute)).try_for_each(|held| {
            let text = |octets| describe::attribute_value(model, &held.attribute, octets);
            let expected = || format!("{} still {}", describe::attribute(model, &held.attribute), text(&held.value));
            match reply.attribute(&held.attribute) {
                Some(now) if is_same(model, held, now) => Ok(()),
                Some(now) => Err(Setback::failure(Symptom::WrongValue, expected(), text(now))),
                None => Err(Setback::failure(Symptom::Unreadable, expected(), lack(model, &reply))),
            }
        })
    }
}
