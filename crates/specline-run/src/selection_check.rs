//! Judges a scoped line: which objects answered, what each said, and what became of them.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use specline_case::{Expectation, Expected, Operation, Quantity};
use specline_element::AttributeValue;
use specline_gdmo::ObjectName;
use specline_procedure::{Answer, Listing, RequiredOutcome, ScopedEffect, ScopedInstruction};

use crate::answer::{TriggerReply, decode_received, decode_record};
use crate::executor::{Executor, StepError, StepResult, registration};
use crate::read_back::{is_same_value, why_unread};
use crate::record::Purpose;
use crate::selection::{Listed, ListedObject};
use crate::step::RunningLine;
use crate::{Object, Reason, Symptom, Verdict, describe};

/// The most objects that one message names.
const MOST_NAMED: usize = 3;

impl Executor<'_> {
    pub(crate) fn carry_out_scoped(
        &mut self,
        instruction: &ScopedInstruction<'_>,
        line: &mut RunningLine<'_>,
    ) -> StepResult {
        match instruction {
            ScopedInstruction::Select(listing) => self.select(listing, line),
            ScopedInstruction::Answer(answer) => self.judge_selected(answer, line),
            ScopedInstruction::Compare(ScopedEffect::Deleted) => self.check_deleted(line),
            ScopedInstruction::Compare(effect @ ScopedEffect::Modified(_)) => self.check_modified(*effect, line),
            ScopedInstruction::Count(expectation, quantity) => self.poll_count(expectation, *quantity, line),
        }
    }

    /// Judges which objects answered, and the reply of each.
    fn judge_selected(&mut self, answer: &Answer<'_>, line: &mut RunningLine<'_>) -> StepResult {
        let is_refused_whole = line.selected.answered.contains(&None);
        match answer.outcome {
            RequiredOutcome::Success if !is_refused_whole && line.listing().is_some() => self.check_selection(line)?,
            RequiredOutcome::Refusal(_) if line.replies.is_empty() => {
                return Err(StepError::failure(Symptom::Accepted, "a refusal", "a result that selects no object"));
            }
            _ => {}
        }
        let mut skip = None;
        let mut has_judged = false;
        for (object, reply) in line.selected.answered.iter().zip(&line.replies) {
            if object.is_some() && self.is_counted_refusal(line, reply)? {
                has_judged = true;
                continue;
            }
            let mut own = line.for_object(object.as_ref().or(line.object.as_ref()));
            own.replies.push(reply.clone());
            own.before.extend(object.as_ref().and_then(|object| self.saved_value(line, &object.name)));
            match self.judge_answer(answer, &own) {
                Ok(()) => has_judged = true,
                // One object may lack a conditional package that the others have.
                Err(excused @ StepError::Judged(Verdict::Skip, _)) => skip = Some(excused),
                Err(error) => return Err(self.about(object.as_ref().map(|object| &object.name), error)),
            }
        }
        line.postponed = skip.filter(|_| !has_judged);
        Ok(())
    }

    /// Checks that the objects which answered are those that the line selects.
    ///
    /// Objects come, go and change by themselves. So after a mismatch the objects are listed again, and one counts
    /// against the element only if both lists agree about it.
    fn check_selection(&mut self, line: &mut RunningLine<'_>) -> StepResult {
        let model = self.model;
        let is_get = matches!(line.step.form.operation, Operation::Get(..));
        let is_delete = matches!(line.step.form.operation, Operation::Delete(_));
        let replies = line.selected.answered.iter().flatten().map(|object| object.name.clone()).collect_vec();
        let wrong = |expected: &str, name, what| {
            StepError::failure(Symptom::WrongSelection, expected, format!("{} {what}", model.name_to_string(name)))
        };
        // An action may answer with several replies for one object.
        let may_repeat = matches!(line.step.form.operation, Operation::Action(..));
        if let Some(name) = replies.iter().duplicates().next().filter(|_| !may_repeat) {
            return Err(wrong("one reply from each selected object", name, "answered twice"));
        }
        let answered: BTreeSet<_> = replies.iter().cloned().collect();
        let is_selected =
            |listed: &Listed, name: &ObjectName| listed.get(name).map_or(Some(false), |own| own.is_selected);
        let is_wrong = |listed: &Listed, name: &ObjectName| is_selected(listed, name) == Some(!answered.contains(name));
        let before = &line.selected.before;
        let goes_with_superior = |name: &ObjectName| {
            is_delete && superiors(name).any(|superior| is_selected(before, &superior) == Some(true))
        };
        let suspects = before.keys().chain(answered.iter().filter(|name| !before.contains_key(name)));
        let suspects =
            suspects.filter(|name| is_wrong(before, name) && !goes_with_superior(name)).cloned().collect_vec();
        if suspects.is_empty() {
            return Ok(());
        }
        self.list_afterwards(line)?;
        let (before, after) = line.selected.both();
        let base = &line.object()?.name;
        let levels = line.step.form.scoping.as_ref().map_or(0..=0, |scoping| scoping.scope.levels());
        let is_in_scope = |name: &ObjectName| base.contains(name) && levels.contains(&(name.0.len() - base.0.len()));
        let is_confirmed = |name: &&ObjectName| match (answered.contains(*name), before.contains_key(*name)) {
            (true, _) if !is_in_scope(name) => true,
            // A change may itself be why the second list differs, so only a new object is excused.
            (true, was_listed) if !is_get => was_listed || after.contains_key(*name) && is_wrong(after, name),
            (false, _) if !is_get => after.contains_key(*name) && !self.has_changed_selection(line, name),
            _ => is_wrong(after, name),
        };
        match suspects.iter().find(is_confirmed) {
            Some(name) if answered.contains(name) => {
                Err(wrong("no reply from an object that is not selected", name, "answered"))
            }
            Some(name) => Err(wrong("a reply from each selected object", name, "did not answer")),
            None => Ok(()),
        }
    }

    /// Whether an object that did not answer a change has left the selection for another reason than that change.
    fn has_changed_selection(&self, line: &RunningLine<'_>, name: &ObjectName) -> bool {
        let (_, after) = line.selected.both();
        let Some(now) = after.get(name).filter(|now| now.is_selected != Some(true)) else { return false };
        self.saved_value(line, name).is_none_or(|held| self.still_holds(&held, now))
    }

    /// Lists the objects after the trigger, unless that has been done.
    fn list_afterwards(&mut self, line: &mut RunningLine<'_>) -> StepResult {
        let Some(listing) = line.listing().filter(|_| line.selected.after.is_none()) else { return Ok(()) };
        let after = match self.list(Purpose::Check, listing, line.object()?)? {
            Ok(after) => after,
            // The base object never existed, or the line has deleted it.
            Err(refusal) if refusal.is_wrong_object() => Listed::new(),
            Err(refusal) => return Err(self.unlisted(&refusal)),
        };
        // Whatever the verdict will be, each object that has changed must be put back.
        if let Some(field) = listing.saved {
            let has_changed = |(name, _): &(&ObjectName, _)| {
                let values = self.saved_value(line, name).zip(after.get(*name));
                values.is_some_and(|(held, now)| !self.still_holds(&held, now))
            };
            let changed = line.selected.before.iter().filter(has_changed).collect_vec();
            self.save_listed(field, changed.into_iter());
        }
        line.selected.after = Some(after);
        Ok(())
    }

    /// What the line's attribute held in this object before the trigger.
    fn saved_value(&self, line: &RunningLine<'_>, name: &ObjectName) -> Option<AttributeValue> {
        let attribute = self.model[line.listing()?.saved?.attribute].head.known_oid()?.clone();
        let value = line.selected.before.get(name)?.reply.attribute(&attribute)?.to_vec();
        Some(AttributeValue { attribute, value })
    }

    fn still_holds(&self, held: &AttributeValue, now: &ListedObject) -> bool {
        now.reply.attribute(&held.attribute).is_some_and(|octets| is_same_value(self.model, held, octets))
    }

    /// Checks that each object which carried the change out holds the new value, and that no other has changed.
    fn check_modified(&mut self, effect: ScopedEffect<'_>, line: &mut RunningLine<'_>) -> StepResult {
        self.list_afterwards(line)?;
        let model = self.model;
        let (before, after) = line.selected.both();
        let done = line.carried_out();
        let mut evidence = None;
        for (name, listed) in before {
            let Some(held) = self.saved_value(line, name) else { continue };
            let label = describe::attribute(model, &held.attribute);
            let text = |octets| describe::attribute_value(model, &held.attribute, octets);
            let Some(octets) = after.get(name).and_then(|now| now.reply.attribute(&held.attribute)) else {
                if done.contains(name) {
                    let why = after.get(name).map_or("it is gone".into(), |now| why_unread(model, &now.reply));
                    let error = StepError::failure(Symptom::Unreadable, format!("to read {label} back"), why);
                    return Err(self.about(Some(name), error));
                }
                continue;
            };
            let is_unchanged = is_same_value(model, &held, octets);
            if !done.contains(name) {
                if is_unchanged {
                    continue;
                }
                let expected = format!("{label} still {}", text(&held.value));
                return Err(self.about(Some(name), StepError::failure(Symptom::WrongValue, expected, text(octets))));
            }
            let mut own = line.for_object(Some(&listed.object(name)));
            let found = line.step.form.reply.map(|ty| decode_received(model, ty, octets)).transpose();
            own.found = found.map_err(|error| self.about(Some(name), error))?;
            own.before.push(held);
            if let ScopedEffect::Modified(Some(effect)) = effect {
                self.compare(effect, &own).map_err(|error| self.about(Some(name), error))?;
            }
            if evidence.is_none() || !is_unchanged {
                evidence = Some((own.before, own.found));
            }
        }
        // The line has shown something if it has changed any of its objects.
        (line.before, line.found) = evidence.unwrap_or_default();
        Ok(())
    }

    /// Checks that each object which was deleted is gone, with all that it contained, and that no other is.
    fn check_deleted(&mut self, line: &mut RunningLine<'_>) -> StepResult {
        self.list_afterwards(line)?;
        let (before, after) = line.selected.both();
        let done = line.carried_out();
        for name in before.keys() {
            let must_be_gone = done.contains(name) || superiors(name).any(|superior| done.contains(&superior));
            let text = || self.model.name_to_string(name);
            match (must_be_gone, after.contains_key(name)) {
                (true, true) => {
                    return Err(StepError::failure(
                        Symptom::WrongValue,
                        format!("no object {}", text()),
                        "it is there",
                    ));
                }
                (false, false) => {
                    let expected = format!("{} still there", text());
                    return Err(StepError::failure(Symptom::WrongValue, expected, "it is gone"));
                }
                (true, false) | (false, true) => {}
            }
        }
        Ok(())
    }

    /// Counts until the quantity is met, or the time after `WITHIN` has passed. Only a GET is sent again.
    fn poll_count(&mut self, expectation: &Expectation, quantity: Quantity, line: &mut RunningLine<'_>) -> StepResult {
        self.check_references(expectation)?;
        let is_get = matches!(line.step.form.operation, Operation::Get(..));
        let is_read_back = matches!(expectation.what, Expected::Value | Expected::Object(_));
        loop {
            let Some(mismatch) = self.count(expectation, quantity, line)? else { return Ok(()) };
            if !(is_get || is_read_back) || !self.await_next_poll(expectation, &mut line.polled)? {
                return Err(mismatch);
            }
            line.selected.after = None;
            if is_get {
                self.repeat_get(line)?;
            }
        }
    }

    /// Lists the objects, sends the line's GET, and judges the answer, all once more.
    fn repeat_get(&mut self, line: &mut RunningLine<'_>) -> StepResult {
        for instruction in &line.procedure.lines[line.index] {
            match instruction.scoped() {
                Some(ScopedInstruction::Select(listing)) => {
                    self.select(listing, line)?;
                    self.send_trigger(line)?;
                }
                Some(ScopedInstruction::Answer(answer)) => self.judge_selected(answer, line)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Counts the selected objects that match. Returns the failure, if the quantity is not met.
    fn count(
        &mut self,
        expectation: &Expectation,
        quantity: Quantity,
        line: &mut RunningLine<'_>,
    ) -> StepResult<Option<StepError>> {
        let is_get = matches!(line.step.form.operation, Operation::Get(..));
        let is_listed = match expectation.what {
            Expected::Object(_) => true,
            Expected::Value => !is_get,
            _ => false,
        };
        let is_new = |object: &Object| !line.selected.before.contains_key(&object.name);
        if is_listed && (!is_get || line.selected.answered.iter().flatten().any(is_new)) {
            self.list_afterwards(line)?;
        }
        let mut objects = BTreeMap::new();
        for (object, reply) in line.selected.answered.iter().zip(&line.replies) {
            let Some(Object { name, .. }) = object else { continue };
            let judged = if is_listed {
                self.listed_matches(expectation, line, name)
            } else {
                self.reply_matches(expectation, line, reply)
            };
            let (is_match, found) = judged.map_err(|error| self.about(Some(name), error))?;
            // Of several replies from one object, each must match.
            if !is_match || !objects.contains_key(name) {
                objects.insert(name, (is_match, found));
            }
        }
        let matching = objects.values().filter(|(is_match, _)| *is_match).count();
        if quantity.is_met(matching, objects.len()) {
            return Ok(None);
        }
        let are_too_many = matches!(quantity, Quantity::Between(_, most) if matching > most as usize);
        let culprits = objects.iter().filter(|(_, (is_match, _))| *is_match == are_too_many).take(MOST_NAMED);
        let examples = culprits.map(|(name, (_, found))| format!("; {}: {found}", self.model.name_to_string(name)));
        let (symptom, count) = match expectation.what {
            Expected::Selected => (Symptom::WrongSelection, format!("{matching} selected")),
            Expected::Value | Expected::Object(_) => (Symptom::WrongValue, format!("{matching} of {}", objects.len())),
            _ => (Symptom::WrongReply, format!("{matching} of {}", objects.len())),
        };
        Ok(Some(StepError::failure(symptom, expectation.wording(), count + &examples.collect::<String>())))
    }

    /// Whether one object's reply matches, and what it was.
    fn reply_matches(
        &self,
        expectation: &Expectation,
        line: &RunningLine<'_>,
        reply: &TriggerReply,
    ) -> StepResult<(bool, String)> {
        let form = &line.step.form;
        let is_match = match (expectation.what, form.reply.zip(reply.value())) {
            (Expected::Selected, _) => true,
            (Expected::Error(None), _) => reply.refusal.is_some() || reply.says_failed,
            (Expected::Error(Some(error)), _) => reply.refusal.as_ref().is_some_and(|refusal| refusal.is(error)),
            (Expected::SpecificError(parameter), _) => self.has_specific_error(reply, parameter, expectation)?,
            (_, Some((ty, value))) => self.matches(expectation, ty, value)?,
            (_, None) => reply.refusal.is_none() && !expectation.has_clauses(),
        };
        Ok((is_match, reply.in_words(self.model, form)))
    }

    /// Whether one object's attributes matched when they were last listed, and what they were.
    fn listed_matches(
        &self,
        expectation: &Expectation,
        line: &RunningLine<'_>,
        name: &ObjectName,
    ) -> StepResult<(bool, String)> {
        let model = self.model;
        let form = &line.step.form;
        let Some(listed) = line.selected.both().1.get(name) else { return Ok((false, "it is gone".into())) };
        let is_value = matches!(expectation.what, Expected::Value);
        let attributes =
            if is_value { form.operation.attribute().into_iter().collect() } else { expectation.attributes.clone() };
        let mut last = None;
        for id in attributes {
            let attribute = registration(&model[id].head)?;
            last = listed.reply.attribute(&attribute);
            if last.is_none() && !listed.lacks(&attribute) {
                let expected = format!("to read {}", model[id].head.name());
                return Err(StepError::failure(Symptom::Unreadable, expected, why_unread(model, &listed.reply)));
            }
        }
        let typed = match expectation.what {
            Expected::Object(class) => {
                model[class].attribute_record.zip(Some(decode_record(model, class, &listed.reply)?))
            }
            _ => form
                .reply
                .zip(last)
                .map(|(ty, octets)| decode_received(model, ty, octets).map(|value| (ty, value)))
                .transpose()?,
        };
        let Some((ty, value)) = typed else { return Ok((false, why_unread(model, &listed.reply))) };
        Ok((self.matches(expectation, ty, &value)?, model.value_to_string(ty, &value)))
    }

    /// Whether a reply is a refusal that an expectation with a quantity counts, as `EXPECT 1 ERROR accessDenied` does.
    fn is_counted_refusal(&self, line: &RunningLine<'_>, reply: &TriggerReply) -> StepResult<bool> {
        if reply.refusal.is_none() && !reply.says_failed {
            return Ok(false);
        }
        let form = &line.step.form;
        for expectation in form.expectations.iter().filter(|own| own.quantity.is_some()) {
            let is_about_refusal = match expectation.what {
                Expected::Error(_) | Expected::SpecificError(_) => true,
                Expected::Reply => Answer::asks_for_failed(self.model, form, expectation),
                _ => false,
            };
            if is_about_refusal && self.reply_matches(expectation, line, reply)?.0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Says in a failure which of the selected objects it is about.
    fn about(&self, object: Option<&ObjectName>, error: StepError) -> StepError {
        match (object, error) {
            (Some(name), StepError::Judged(verdict, reason)) => {
                let actual = format!("{}, at {}", reason.actual, self.model.name_to_string(name));
                StepError::Judged(verdict, Reason { actual, ..reason })
            }
            (_, error) => error,
        }
    }
}

impl<'l> RunningLine<'l> {
    fn listing(&self) -> Option<&'l Listing<'l>> {
        self.procedure.listing(self.index)
    }

    /// The line as one of its selected objects sees it.
    fn for_object(&self, object: Option<&Object>) -> Self {
        Self { object: object.cloned(), delay: self.delay, ..Self::new(self.procedure, self.index, self.value.clone()) }
    }

    /// The selected objects that say that they have carried the trigger out.
    fn carried_out(&self) -> BTreeSet<&ObjectName> {
        let done = self.selected.answered.iter().zip(&self.replies).filter(|(_, reply)| reply.is_carried_out());
        done.filter_map(|(object, _)| Some(&object.as_ref()?.name)).collect()
    }
}

/// The objects above this one, nearest first.
fn superiors(name: &ObjectName) -> impl Iterator<Item = ObjectName> {
    std::iter::successors(name.superior(), ObjectName::superior)
}
