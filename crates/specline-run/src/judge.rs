//! Judges the answer to a trigger, as docs/running.md says. Nothing here talks to the element.

use std::time::Duration;

use specline_asn1::{Strictness, TypeId, Value, ber};
use specline_case::element::{CmipError, Refusal, Reply};
use specline_case::{Expectation, Expected, Form, Operation, Step};
use specline_gdmo::{Class, Id, Model};

use crate::conversation::{Attempt, Setback};
use crate::{Reason, Symptom, Verdict, describe};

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
pub(crate) fn attribute_record(model: &Model, class: Id<Class>, reply: &Reply) -> Attempt<Value> {
    let held = model.record_fields(class).filter(|(_, field)| field.syntax.is_ok()).filter_map(|(component, field)| {
        let octets = reply.attribute(model[field.attribute].head.known_oid()?)?;
        let syntax = model[field.attribute].syntax.clone().unwrap_or(component.ty);
        Some(received(model, syntax, octets).map(|value| (component.name.clone(), value)))
    });
    held.collect::<Attempt<_>>().map(Value::Record)
}

/// The value in the answer to a trigger. A refusal has none.
pub(crate) fn reply_value(model: &Model, step: &Step, reply: &Reply) -> Attempt<Option<Value>> {
    let value = value_in(model, &step.form, reply);
    // An element that takes a wrong value may repeat it, and the news is that it took it. Only an action's reply could
    // still turn out to be a refusal.
    let is_accepted = step.must_be_refused() && !matches!(step.form.operation, Operation::Action(..));
    if is_accepted { value.or(Ok(None)) } else { value }
}

fn value_in(model: &Model, form: &Form, reply: &Reply) -> Attempt<Option<Value>> {
    let Some(ty) = form.reply.filter(|_| reply.refusal.is_none()) else { return Ok(None) };
    let octets = match form.operation {
        Operation::Create(class) => return attribute_record(model, class, reply).map(Some),
        Operation::Modify(_, id, _) | Operation::Get(_, id) => {
            model[id].head.known_oid().and_then(|oid| reply.attribute(oid))
        }
        _ => reply.action_reply.as_deref(),
    };
    match (octets, form.operation) {
        (Some(octets), _) => received(model, ty, octets).map(Some),
        // X.710 8.3.2 leaves it to the element whether to repeat what it has set.
        (None, Operation::Modify(..)) => Ok(None),
        (None, _) => Err(Setback::failure(
            Symptom::WrongReply,
            format!("a value of {}", model.schema.type_name(ty)),
            "a reply with no value",
        )),
    }
}

/// The first alternative named `failed` in an action's reply.
pub(crate) fn failed_part<'v>(form: &Form, reply: Option<&'v Value>) -> Option<&'v Value> {
    reply.filter(|_| matches!(form.operation, Operation::Action(..))).and_then(specline_case::failed_part)
}

/// Whether the element did any of what a line asks. A reply that is a list has a result for each part of the request.
pub(crate) fn is_carried_out(form: &Form, reply: &Reply, value: Option<&Value>) -> bool {
    let is_failed = |part: &Value| failed_part(form, Some(part)).is_some();
    let is_all_failed = match value {
        Some(Value::List(results)) => !results.is_empty() && results.iter().all(is_failed),
        other => other.is_some_and(is_failed),
    };
    reply.refusal.is_none() && !is_all_failed
}

/// Whether the refusal of a GET says no more than that the object lacks some of the attributes.
pub(crate) fn only_lacks_attributes(refusal: &Refusal) -> bool {
    refusal.is(CmipError::NoSuchAttribute)
        && refusal.attributes.iter().all(|(_, status)| *status == CmipError::NoSuchAttribute)
}

/// A skip, if the refusal says that the object lacks what only a conditional package has.
pub(crate) fn absent_package(model: &Model, form: &Form, refusal: &Refusal) -> Option<Setback> {
    let is_absent = form.operation.absence(model).is_some_and(|error| refusal.is(error));
    let expected = format!("{}, which only a conditional package has", form.operation.name(model));
    is_absent.then(|| Setback::Judged(Verdict::Skip, Reason::new(Symptom::AbsentPackage, expected, refusal)))
}

/// A trigger and its answer.
pub(crate) struct Answer<'a> {
    pub model: &'a Model,
    pub step: &'a Step,
    pub refusal: Option<&'a Refusal>,
    pub value: Option<&'a Value>,
    pub delay: Duration,
    /// What the case's lines sent and got, this one's included.
    pub past: specline_case::Past<'a>,
}

impl Answer<'_> {
    pub(crate) fn judge(&self) -> Attempt {
        if self.step.must_be_refused() {
            self.is_refusal()?;
        } else if !self.step.form.expects_any() {
            self.is_success()?;
        }
        self.step.form.expectations.iter().try_for_each(|expectation| self.meets(expectation))
    }

    fn in_words(&self) -> String {
        match (self.refusal, self.step.form.reply.zip(self.value)) {
            (Some(refusal), _) => describe::refusal(self.model, refusal),
            (None, Some((ty, value))) => self.model.value_to_string(ty, value),
            (None, None) => "a reply with no value".into(),
        }
    }

    fn is_success(&self) -> Attempt {
        let form = &self.step.form;
        if let Some(skip) = self.refusal.and_then(|refusal| absent_package(self.model, form, refusal)) {
            return Err(skip);
        }
        let is_asked_for = |part| {
            let mut about_reply = form.expectations.iter().filter(|own| matches!(own.what, Expected::Reply));
            about_reply.any(|expectation| names_any_of(expectation, part))
        };
        if self.refusal.is_some() || failed_part(form, self.value).is_some_and(|part| !is_asked_for(part)) {
            return Err(Setback::failure(Symptom::Refused, "success", self.in_words()));
        }
        Ok(())
    }

    fn is_refusal(&self) -> Attempt {
        if self.refusal.is_some() || failed_part(&self.step.form, self.value).is_some() {
            return Ok(());
        }
        let why = self.step.invalid.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
        Err(Setback::failure(Symptom::Accepted, format!("a refusal{why}"), "success"))
    }

    fn meets(&self, expectation: &Expectation) -> Attempt {
        let (model, form) = (self.model, &self.step.form);
        let wrong = |symptom| Setback::failure(symptom, expectation.wording(), self.in_words());
        let holds = |ty, value| expectation.pattern.test(self.past, ty, value).is_ok();
        match expectation.what {
            Expected::Reply => match form.reply.zip(self.value) {
                Some((ty, value)) if !holds(ty, value) => return Err(wrong(Symptom::WrongReply)),
                None if expectation.has_clauses() => return Err(wrong(Symptom::WrongReply)),
                _ => {}
            },
            Expected::Error(Some(error)) if !self.refusal.is_some_and(|refusal| refusal.is(error)) => {
                let skip = self.refusal.and_then(|refusal| absent_package(model, form, refusal));
                return Err(skip.unwrap_or_else(|| wrong(Symptom::WrongError)));
            }
            Expected::Error(_) | Expected::Any => {}
            Expected::SpecificError(id) => {
                let specific = self.refusal.and_then(|refusal| refusal.specific.as_ref());
                let octets = specific.filter(|(oid, _)| model[id].head.known_oid() == Some(oid));
                let (&ty, (_, octets)) =
                    model[id].syntax.as_ref().ok().zip(octets).ok_or_else(|| wrong(Symptom::WrongError))?;
                if expectation.pattern.test(self.past, ty, &received(model, ty, octets)?).is_err() {
                    return Err(wrong(Symptom::WrongError));
                }
            }
            Expected::Value
            | Expected::Event(_)
            | Expected::NoEvent(_)
            | Expected::Object(_)
            | Expected::NoObject(_) => return Ok(()),
        }
        match expectation.within {
            Some(limit) if self.delay > limit => {
                Err(Setback::failure(Symptom::Late, expectation.wording(), format!("an answer after {:?}", self.delay)))
            }
            _ => Ok(()),
        }
    }
}

fn mentions(expectation: &Expectation, word: &str) -> bool {
    let mut tokens = expectation.text.input().onward().take_while(|token| !token.is_empty());
    tokens.any(|token| token.text().eq_ignore_ascii_case(word))
}

fn names_any_of(expectation: &Expectation, value: &Value) -> bool {
    value
        .parts()
        .any(|(name, part)| name.is_some_and(|name| mentions(expectation, name)) || names_any_of(expectation, part))
}

/// A VALUE line: the value decodes from its own encoding, unless it is wrong on purpose and must not be taken.
pub(crate) fn round_trip(model: &Model, ty: TypeId, value: &Value, invalid: Option<&str>) -> Attempt {
    let schema = &model.schema;
    let decoded = ber::decode(schema, ty, &ber::encode(schema, ty, value));
    let text = |value| model.value_to_string(ty, value);
    match (&decoded, invalid) {
        (Ok(decoded), Some(why)) if schema.conform(ty, decoded, Strictness::Root).is_ok() => {
            Err(Setback::failure(Symptom::Accepted, format!("a value that its type forbids ({why})"), text(decoded)))
        }
        (Ok(decoded), None) if decoded != value => {
            Err(Setback::failure(Symptom::WrongValue, text(value), text(decoded)))
        }
        (Err(error), None) => Err(Setback::failure(Symptom::Malformed, text(value), error)),
        _ => Ok(()),
    }
}
