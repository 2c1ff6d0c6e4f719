//! Judges the answer to a trigger.

use itertools::Itertools;
use specline_asn1::{Encoding, Strictness, TypeId, Value, ber};
use specline_case::{Expectation, Form, Operation, Step, has_wholly_failed, holds_failure};
use specline_element::{Refusal, Reply};
use specline_gdmo::{Class, Id, Model, Parameter};
use specline_procedure::{Answer, Excuse, OptionalFeature, RefusalGrounds, RequiredOutcome};

use crate::executor::{Executor, StepError, StepResult};
use crate::step::RunningLine;
use crate::{Symptom, describe};

/// One reply to a trigger, with its value decoded.
#[derive(Clone)]
pub(crate) struct TriggerReply {
    pub refusal: Option<Refusal>,
    /// The reply's value, if it has one. The error says why the value does not conform to its syntax.
    value: StepResult<Option<Value>>,
    /// Whether this is a reply to an action, and holds an alternative that means failure.
    pub says_failed: bool,
    /// Whether it says so for every part of the request.
    has_wholly_failed: bool,
}

impl TriggerReply {
    pub(crate) fn new(model: &Model, step: &Step, reply: Reply) -> Self {
        let is_to_action = matches!(step.form.operation, Operation::Action(..));
        let value = value_in(model, &step.form, &reply);
        let result = step.form.reply.filter(|_| is_to_action).zip(value.as_ref().ok().and_then(Option::as_ref));
        let says_failed = result.is_some_and(|(ty, result)| holds_failure(model, ty, result));
        let has_wholly_failed = result.is_some_and(|(ty, result)| has_wholly_failed(model, ty, result));
        Self { value, refusal: reply.refusal, says_failed, has_wholly_failed }
    }

    pub(crate) fn value(&self) -> Option<&Value> {
        self.value.as_ref().ok()?.as_ref()
    }

    /// Whether the reply says that the element carried out at least part of the request.
    pub(crate) fn is_carried_out(&self) -> bool {
        self.refusal.is_none() && !self.has_wholly_failed
    }

    /// Whether the reply holds neither a refusal nor a value.
    fn is_empty(&self) -> bool {
        self.refusal.is_none() && matches!(self.value, Ok(None))
    }

    pub(crate) fn in_words(&self, model: &Model, form: &Form) -> String {
        match (&self.refusal, form.reply.zip(self.value())) {
            (Some(refusal), _) => describe::refusal(model, refusal),
            (None, Some((ty, value))) => model.value_to_string(ty, value),
            (None, None) => "a reply with no value".into(),
        }
    }
}

impl Executor<'_> {
    /// Judges each reply to a line's trigger, and then the response time.
    pub(crate) fn judge_answer(&mut self, answer: &Answer<'_>, line: &RunningLine<'_>) -> StepResult {
        // The final result of a series of linked replies may be empty. It is judged only if all the replies are empty.
        let has_content = !line.replies.iter().all(TriggerReply::is_empty);
        for reply in line.replies.iter().filter(|reply| !has_content || !reply.is_empty()) {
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
                Err(StepError::failure(Symptom::Late, late.wording(), format!("an answer after {:?}", line.delay)))
            }
            None => Ok(()),
        }
    }

    /// Checks that a reply has the value that its operation calls for, and that the value conforms to its syntax.
    fn judge_form(&self, answer: &Answer<'_>, line: &RunningLine<'_>, reply: &TriggerReply) -> StepResult {
        reply.value.as_ref().map_err(StepError::clone)?;
        match line.step.form.reply.filter(|_| answer.needs_value() && reply.is_empty()) {
            Some(ty) => {
                let expected = format!("a value of {}", self.model.schema.type_name(ty));
                Err(StepError::failure(Symptom::WrongReply, expected, "a reply with no value"))
            }
            None => Ok(()),
        }
    }

    fn judge_success(&mut self, answer: &Answer<'_>, line: &RunningLine<'_>, reply: &TriggerReply) -> StepResult {
        if reply.refusal.is_none() && (!reply.says_failed || answer.permits_failed(self.model)) {
            return Ok(());
        }
        Err(self.unexpected_refusal(Symptom::Refused, "success", line, reply))
    }

    /// Judges the reply to a line that the element must refuse. `grounds` says which refusals count.
    fn judge_refusal(
        &mut self,
        answer: &Answer<'_>,
        grounds: RefusalGrounds,
        line: &RunningLine<'_>,
        reply: &TriggerReply,
    ) -> StepResult {
        let model = self.model;
        let why = line.step.invalid.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
        let Some(refusal) = &reply.refusal else {
            if reply.says_failed {
                return Ok(());
            }
            let failure = StepError::failure(Symptom::Accepted, format!("a refusal{why}"), "success");
            let excuse = Excuse::for_accepting(model, line.step, line.value.as_ref());
            return Err(self.unless_excused(failure, excuse, line));
        };
        match grounds {
            RefusalGrounds::Any => Ok(()),
            RefusalGrounds::Value if answer.is_about_value(model, refusal) => Ok(()),
            _ if refusal.is_wrong_object() => {
                Err(StepError::blocked(Symptom::NoObject, "an object to refuse it", describe::refusal(model, refusal)))
            }
            RefusalGrounds::Value => {
                Err(self.unexpected_refusal(Symptom::WrongError, &format!("a refusal of the value{why}"), line, reply))
            }
            RefusalGrounds::Operation if self.excuse_for(line, refusal).is_some() => {
                let expected = format!("a refusal of what the model forbids{why}");
                Err(self.unexpected_refusal(Symptom::WrongError, &expected, line, reply))
            }
            RefusalGrounds::Operation => Ok(()),
        }
    }

    /// Checks a reply against the line's `EXPECT REPLY` and `EXPECT ERROR`.
    fn judge_content(&mut self, answer: &Answer<'_>, line: &RunningLine<'_>, reply: &TriggerReply) -> StepResult {
        let form = &line.step.form;
        for &(error, expectation) in &answer.errors {
            if !reply.refusal.as_ref().is_some_and(|refusal| refusal.is(error)) {
                return Err(self.unexpected_refusal(Symptom::WrongError, expectation.wording(), line, reply));
            }
        }
        for &(parameter, expectation) in &answer.specific_errors {
            if !self.has_specific_error(reply, parameter, expectation)? {
                return Err(self.unexpected_refusal(Symptom::WrongError, expectation.wording(), line, reply));
            }
        }
        for expectation in &answer.replies {
            let is_met = match form.reply.zip(reply.value()) {
                Some((ty, value)) => self.matches(expectation, ty, value)?,
                None => !expectation.has_clauses(),
            };
            if !is_met {
                let actual = reply.in_words(self.model, form);
                return Err(StepError::failure(Symptom::WrongReply, expectation.wording(), actual));
            }
        }
        Ok(())
    }

    /// Whether the reply is a refusal with this specific error, and the error's value matches the expectation.
    pub(crate) fn has_specific_error(
        &self,
        reply: &TriggerReply,
        parameter: Id<Parameter>,
        expectation: &Expectation,
    ) -> StepResult<bool> {
        let parameter = &self.model[parameter];
        let specific = reply.refusal.as_ref().and_then(|refusal| refusal.specific.as_ref());
        match (&parameter.syntax, specific) {
            (&Ok(ty), Some((id, octets))) if parameter.head.known_oid() == Some(id) => {
                self.matches(expectation, ty, &decode_received(self.model, ty, octets)?)
            }
            _ => Ok(false),
        }
    }

    /// The reason why a conforming element may refuse the line in this way, if there is one.
    fn excuse_for(&self, line: &RunningLine<'_>, refusal: &Refusal) -> Option<Excuse> {
        let excuses = Excuse::for_refusing(self.model, line.step, line.value.as_ref());
        // An object cannot lack an attribute that the runner has just read from it.
        let is_refuted = |excuse: &Excuse| {
            let attribute = excuse.attribute.and_then(|id| self.model[id].head.known_oid());
            excuse.lack == OptionalFeature::Attribute
                && line.before.iter().any(|held| Some(&held.attribute) == attribute)
        };
        excuses.into_iter().find(|excuse| excuse.explains(self.model, refusal) && !is_refuted(excuse))
    }

    /// The verdict for a refusal that the line does not expect. It is a failure, unless a conforming element may refuse
    /// in this way and nothing has changed: then it is a skip.
    fn unexpected_refusal(
        &mut self,
        symptom: Symptom,
        expected: &str,
        line: &RunningLine<'_>,
        reply: &TriggerReply,
    ) -> StepError {
        let failure = StepError::failure(symptom, expected, reply.in_words(self.model, &line.step.form));
        let excuse = reply.refusal.as_ref().and_then(|refusal| self.excuse_for(line, refusal));
        match self.unless_excused(failure, excuse, line) {
            skip @ StepError::Judged(crate::Verdict::Skip, _) => self.check_unchanged(line).err().unwrap_or(skip),
            failure => failure,
        }
    }
}

/// Decodes a value that the element sent, and checks that it conforms to its syntax.
pub(crate) fn decode_received(model: &Model, ty: TypeId, octets: &[u8]) -> StepResult<Value> {
    let malformed = |why: String| {
        let actual = format!("{}: {why}", describe::value(model, Some(ty), octets));
        StepError::failure(Symptom::Malformed, format!("a value of {}", model.schema.type_name(ty)), actual)
    };
    let value = ber::decode(&model.schema, ty, octets).map_err(|error| malformed(error.to_string()))?;
    model.schema.conform(ty, &value, Strictness::Received).map_err(|violation| malformed(violation.to_string()))?;
    Ok(value)
}

/// Decodes the attributes in a reply into the record that a CREATE of this class takes.
pub(crate) fn decode_record(model: &Model, class: Id<Class>, reply: &Reply) -> StepResult<Value> {
    let held = model.record_fields(class).filter(|(_, field)| field.syntax.is_ok()).filter_map(|(component, field)| {
        let octets = reply.attribute(model[field.attribute].head.known_oid()?)?;
        let syntax = model[field.attribute].syntax.clone().unwrap_or(component.ty);
        Some(decode_received(model, syntax, octets).map(|value| (component.name.clone(), value)))
    });
    held.try_collect().map(Value::Record)
}

/// Decodes the value in a reply to a trigger. A refusal has no value.
fn value_in(model: &Model, form: &Form, reply: &Reply) -> StepResult<Option<Value>> {
    let Some(ty) = form.reply.filter(|_| reply.refusal.is_none()) else { return Ok(None) };
    let octets = match form.operation {
        Operation::Create(class) => return decode_record(model, class, reply).map(Some),
        Operation::Modify(_, id, _) | Operation::Get(_, id) => {
            model[id].head.known_oid().and_then(|oid| reply.attribute(oid))
        }
        _ => reply.action_reply.as_deref(),
    };
    octets.map(|octets| decode_received(model, ty, octets)).transpose()
}

/// Judges a VALUE line. A valid value must decode from its own encoding. An `INVALID` value must fail to decode, or
/// fail to conform to its type.
pub(crate) fn round_trip(model: &Model, encoding: Encoding, line: &RunningLine<'_>) -> StepResult {
    let Some((ty, value)) = line.step.form.syntax.zip(line.value.as_ref()) else { return Ok(()) };
    let schema = &model.schema;
    let octets = encoding
        .encode(schema, ty, value)
        .map_err(|why| StepError::blocked(Symptom::Malformed, format!("a value that {encoding} has room for"), why))?;
    let decoded = encoding.decode(schema, ty, &octets).map(|decoded| decoded.value);
    let text = |value| model.value_to_string(ty, value);
    match (&decoded, &line.step.invalid) {
        (Ok(decoded), Some(why)) if schema.conform(ty, decoded, Strictness::Root).is_ok() => {
            Err(StepError::failure(Symptom::Accepted, format!("a value that its type forbids ({why})"), text(decoded)))
        }
        (Ok(decoded), None) if !schema.same(ty, decoded, value) => {
            Err(StepError::failure(Symptom::WrongValue, text(value), text(decoded)))
        }
        (Err(error), None) => Err(StepError::failure(Symptom::Malformed, text(value), error)),
        _ => Ok(()),
    }
}
