//! Judges the answer to a trigger.

use itertools::Itertools;
use specline_asn1::{Strictness, TypeId, Value, ber};
use specline_case::{Expectation, Form, Operation, Step, failed_part, has_wholly_failed};
use specline_element::{Refusal, Reply};
use specline_gdmo::{Class, Id, Model, Parameter};
use specline_procedure::{Answer, Excuse, OptionalFeature, RefusalGrounds, RequiredOutcome};

use crate::conversation::{Attempt, Conversation, Setback};
use crate::step::RunningLine;
use crate::{Symptom, describe};

/// One reply to a trigger.
pub(crate) struct Answered {
    pub refusal: Option<Refusal>,
    /// Its value, if it has one; or why that does not conform.
    value: Attempt<Option<Value>>,
    is_to_action: bool,
}

impl Answered {
    pub(crate) fn new(model: &Model, step: &Step, reply: Reply) -> Self {
        let is_to_action = matches!(step.form.operation, Operation::Action(..));
        Self { value: value_in(model, &step.form, &reply), refusal: reply.refusal, is_to_action }
    }

    pub(crate) fn value(&self) -> Option<&Value> {
        self.value.as_ref().ok()?.as_ref()
    }

    /// Whether it says that the element did any of what was asked.
    pub(crate) fn is_carried_out(&self) -> bool {
        self.refusal.is_none() && !(self.is_to_action && self.value().is_some_and(has_wholly_failed))
    }

    fn says_failed(&self) -> bool {
        self.is_to_action && self.value().and_then(failed_part).is_some()
    }

    fn is_bare(&self) -> bool {
        self.refusal.is_none() && matches!(self.value, Ok(None))
    }

    fn in_words(&self, model: &Model, form: &Form) -> String {
        match (&self.refusal, form.reply.zip(self.value())) {
            (Some(refusal), _) => describe::refusal(model, refusal),
            (None, Some((ty, value))) => model.value_to_string(ty, value),
            (None, None) => "a reply with no value".into(),
        }
    }
}

impl Conversation<'_> {
    pub(crate) fn judge_answer(&mut self, answer: &Answer<'_>, line: &RunningLine<'_>) -> Attempt {
        // The result that ends a series of linked replies need not say anything.
        let has_content = !line.replies.iter().all(Answered::is_bare);
        for reply in line.replies.iter().filter(|reply| !has_content || !reply.is_bare()) {
            if answer.judges_form() {
                self.judge_form(answer, line, reply)?;
            }
            match answer.outcome {
                RequiredOutcome::Success => self.judge_success(answer, line, reply)?,
                RequiredOutcome::Refusal(grounds) => self.judge_refusal(answer, grounds, line, reply)?,
                RequiredOutcome::Either => {}
            }
            self.judge_content(answer, line, reply)?;
        }
        match answer.time_limits.iter().find(|(limit, _)| line.delay > *limit) {
            Some((_, late)) => {
                Err(Setback::failure(Symptom::Late, late.wording(), format!("an answer after {:?}", line.delay)))
            }
            None => Ok(()),
        }
    }

    /// A reply has the value that its operation calls for, and that conforms to its syntax.
    fn judge_form(&self, answer: &Answer<'_>, line: &RunningLine<'_>, reply: &Answered) -> Attempt {
        reply.value.as_ref().map_err(Setback::clone)?;
        match line.step.form.reply.filter(|_| answer.needs_value() && reply.is_bare()) {
            Some(ty) => {
                let expected = format!("a value of {}", self.model.schema.type_name(ty));
                Err(Setback::failure(Symptom::WrongReply, expected, "a reply with no value"))
            }
            None => Ok(()),
        }
    }

    fn judge_success(&mut self, answer: &Answer<'_>, line: &RunningLine<'_>, reply: &Answered) -> Attempt {
        if reply.refusal.is_none() && (!reply.says_failed() || answer.permits_failed(self.model)) {
            return Ok(());
        }
        Err(self.refused(Symptom::Refused, "success", line, reply))
    }

    fn judge_refusal(
        &mut self,
        answer: &Answer<'_>,
        grounds: RefusalGrounds,
        line: &RunningLine<'_>,
        reply: &Answered,
    ) -> Attempt {
        let model = self.model;
        let why = line.step.invalid.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
        let Some(refusal) = &reply.refusal else {
            if reply.says_failed() {
                return Ok(());
            }
            let failure = Setback::failure(Symptom::Accepted, format!("a refusal{why}"), "success");
            let excuse = Excuse::for_accepting(model, line.step, line.value.as_ref());
            return Err(self.unless_excused(failure, excuse, line));
        };
        match grounds {
            RefusalGrounds::Any => Ok(()),
            RefusalGrounds::Value if answer.is_about_value(model, refusal) => Ok(()),
            _ if refusal.is_wrong_object() => {
                Err(Setback::blocked(Symptom::NoObject, "an object to refuse it", describe::refusal(model, refusal)))
            }
            RefusalGrounds::Value => {
                Err(self.refused(Symptom::WrongError, &format!("a refusal of the value{why}"), line, reply))
            }
            RefusalGrounds::Operation if self.excuse_for(line, refusal).is_some() => Err(self.refused(
                Symptom::WrongError,
                &format!("a refusal of what the model forbids{why}"),
                line,
                reply,
            )),
            RefusalGrounds::Operation => Ok(()),
        }
    }

    /// A reply meets the line's `EXPECT REPLY` and `EXPECT ERROR` parts.
    fn judge_content(&mut self, answer: &Answer<'_>, line: &RunningLine<'_>, reply: &Answered) -> Attempt {
        let form = &line.step.form;
        for &(error, expectation) in &answer.errors {
            if !reply.refusal.as_ref().is_some_and(|refusal| refusal.is(error)) {
                return Err(self.refused(Symptom::WrongError, expectation.wording(), line, reply));
            }
        }
        for &(parameter, expectation) in &answer.specific_errors {
            if !self.has_specific_error(reply, parameter, expectation)? {
                return Err(self.refused(Symptom::WrongError, expectation.wording(), line, reply));
            }
        }
        for expectation in &answer.replies {
            let is_met = match form.reply.zip(reply.value()) {
                Some((ty, value)) => self.matches(expectation, ty, value)?,
                None => !expectation.has_clauses(),
            };
            if !is_met {
                return Err(Setback::failure(
                    Symptom::WrongReply,
                    expectation.wording(),
                    reply.in_words(self.model, form),
                ));
            }
        }
        Ok(())
    }

    fn has_specific_error(
        &self,
        reply: &Answered,
        parameter: Id<Parameter>,
        expectation: &Expectation,
    ) -> Attempt<bool> {
        let parameter = &self.model[parameter];
        match (&parameter.syntax, reply.refusal.as_ref().and_then(|refusal| refusal.specific.as_ref())) {
            (&Ok(ty), Some((id, octets))) if parameter.head.known_oid() == Some(id) => {
                self.matches(expectation, ty, &received(self.model, ty, octets)?)
            }
            _ => Ok(false),
        }
    }

    fn excuse_for(&self, line: &RunningLine<'_>, refusal: &Refusal) -> Option<Excuse> {
        let excuses = Excuse::for_refusing(self.model, line.step, line.value.as_ref());
        // An object has an attribute that was just read from it.
        let is_refuted = |excuse: &Excuse| {
            let attribute = excuse.attribute.and_then(|id| self.model[id].head.known_oid());
            excuse.lack == OptionalFeature::Attribute
                && line.before.iter().any(|held| Some(&held.attribute) == attribute)
        };
        excuses.into_iter().find(|excuse| excuse.explains(self.model, refusal) && !is_refuted(excuse))
    }

    /// The failure for a refusal that the line does not expect, or a skip if the element may refuse so.
    fn refused(&mut self, symptom: Symptom, expected: &str, line: &RunningLine<'_>, reply: &Answered) -> Setback {
        let failure = Setback::failure(symptom, expected, reply.in_words(self.model, &line.step.form));
        let excuse = reply.refusal.as_ref().and_then(|refusal| self.excuse_for(line, refusal));
        match self.unless_excused(failure, excuse, line) {
            skip @ Setback::Judged(crate::Verdict::Skip, _) => self.check_unchanged(line).err().unwrap_or(skip),
            failure => failure,
        }
    }
}

/// Decodes what the element sent, which must conform to its syntax.
pub(crate) fn received(model: &Model, ty: TypeId, octets: &[u8]) -> Attempt<Value> {
    let malformed = |why: String| {
        let actual = format!("{}: {why}", describe::value(model, Some(ty), octets));
        Setback::failure(Symptom::Malformed, format!("a value of {}", model.schema.type_name(ty)), actual)
    };
    let value = ber::decode(&model.schema, ty, octets).map_err(|error| malformed(error.to_string()))?;
    model.schema.conform(ty, &value, Strictness::Received).map_err(|violation| malformed(violation.to_string()))?;
    Ok(value)
}

/// The attributes in a reply, as the record that a CREATE of this class takes.
pub(crate) fn received_record(model: &Model, class: Id<Class>, reply: &Reply) -> Attempt<Value> {
    let held = model.record_fields(class).filter(|(_, field)| field.syntax.is_ok()).filter_map(|(component, field)| {
        let octets = reply.attribute(model[field.attribute].head.known_oid()?)?;
        let syntax = model[field.attribute].syntax.clone().unwrap_or(component.ty);
        Some(received(model, syntax, octets).map(|value| (component.name.clone(), value)))
    });
    held.try_collect().map(Value::Record)
}

/// The value in a reply to a trigger. A refusal has none.
fn value_in(model: &Model, form: &Form, reply: &Reply) -> Attempt<Option<Value>> {
    let Some(ty) = form.reply.filter(|_| reply.refusal.is_none()) else { return Ok(None) };
    let octets = match form.operation {
        Operation::Create(class) => return received_record(model, class, reply).map(Some),
        Operation::Modify(_, id, _) | Operation::Get(_, id) => {
            model[id].head.known_oid().and_then(|oid| reply.attribute(oid))
        }
        _ => reply.action_reply.as_deref(),
    };
    octets.map(|octets| received(model, ty, octets)).transpose()
}

/// A VALUE line: the value decodes from its own encoding, unless it is wrong on purpose and must not be taken.
pub(crate) fn round_trip(model: &Model, line: &RunningLine<'_>) -> Attempt {
    let Some((ty, value)) = line.step.form.syntax.zip(line.value.as_ref()) else { return Ok(()) };
    let schema = &model.schema;
    let decoded = ber::decode(schema, ty, &ber::encode(schema, ty, value));
    let text = |value| model.value_to_string(ty, value);
    match (&decoded, &line.step.invalid) {
        (Ok(decoded), Some(why)) if schema.conform(ty, decoded, Strictness::Root).is_ok() => {
            Err(Setback::failure(Symptom::Accepted, format!("a value that its type forbids ({why})"), text(decoded)))
        }
        (Ok(decoded), None) if !schema.same(ty, decoded, value) => {
            Err(Setback::failure(Symptom::WrongValue, text(value), text(decoded)))
        }
        (Err(error), None) => Err(Setback::failure(Symptom::Malformed, text(value), error)),
        _ => Ok(()),
    }
}
