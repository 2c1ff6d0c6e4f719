//! Holds what a step expects against what the rules say, as a run would against what the element does.

use specline_asn1::{TypeId, Value};
use specline_case::{Expectation, Expected, Operation, Step};
use specline_gdmo::{Class, Id, Notification};

use super::stage::{Happening, Place, Stage};
use crate::code::{Code, UNKNOWN};
use crate::parts::assemble;
use crate::react::{Answer, Filled, Flaw};
use crate::rules::{Denial, Rules, member_of};
use crate::time::{self};

/// Why an expectation is not known to be met.
pub(crate) struct Objection<'s> {
    /// Whether the rules say otherwise, and do not merely leave it open.
    pub is_failure: bool,
    pub expectation: Option<&'s Expectation>,
    /// What the rules say.
    pub said: String,
    /// The rules to blame, if not those that the step made fire.
    pub rules: Vec<usize>,
}

type Judged<'s> = Result<(), Objection<'s>>;

fn object<'s>(is_failure: bool, expectation: Option<&'s Expectation>, said: impl Into<String>) -> Judged<'s> {
    Err(Objection { is_failure, expectation, said: said.into(), rules: vec![] })
}

/// A failure comes before any doubt.
fn gravest<'s>(all: impl IntoIterator<Item = Judged<'s>>) -> Judged<'s> {
    all.into_iter().filter_map(Result::err).min_by_key(|objection| !objection.is_failure).map_or(Ok(()), Err)
}

impl Rules {
    /// A refusal, as it stands after `EXPECT`.
    pub(crate) fn denial_text(&self, denial: Denial) -> String {
        match denial {
            Denial::Any => "ERROR ANY".into(),
            Denial::Error(error) => format!("ERROR {error}"),
            Denial::Specific(parameter) => format!("ERROR {}", self.model().reference(parameter)),
        }
    }

    /// What is wrong, and the rules to blame.
    pub(crate) fn flaw_text(&self, flaw: &Flaw<'_>) -> (String, Vec<usize>) {
        match *flaw {
            Flaw::Conflict { rules, slot } => {
                let what = slot.map_or("answer differently".into(), |slot| {
                    format!("give `{}` different values", self.names.slots[slot].name)
                });
                (format!("{} both fire, and {what}", self.called(&rules)), rules.to_vec())
            }
            Flaw::OutOfType { rule, span, ty, code } => {
                let value = self.names.codes.text(ty, code);
                (
                    format!(
                        "in {}, `{}` comes to {value}, which is outside its type",
                        self.called(&[rule]),
                        span.text()
                    ),
                    vec![rule],
                )
            }
            Flaw::Endless { rule } => {
                (format!("{} fires again and again while no time passes", self.called(&[rule])), vec![rule])
            }
        }
    }

    pub(crate) fn answer_text(&self, answer: &Answer<'_>) -> String {
        match answer {
            Answer::Done(parts) if parts.is_empty() => "success".into(),
            Answer::Done(parts) => format!("REPLY{}", self.names.codes.clauses(parts)),
            Answer::Refused(denial) => self.denial_text(*denial),
            Answer::Open => "that its outcome is open".into(),
            Answer::Silent => "nothing of this trigger here".into(),
        }
    }
}

impl<'r> Stage<'r> {
    /// Judges a step whose trigger has been sent, and lets as much time pass as a run would wait.
    pub(crate) fn judge<'s>(&mut self, step: &'s Step, happening: &mut Happening<'r>) -> Judged<'s> {
        let answer = self.judge_answer(step, happening);
        let events = self.judge_events(step, happening);
        let (start, mut readings) = (happening.now, vec![]);
        for expectation in &step.form.expectations {
            let end = start.saturating_add(expectation.within.map_or(0, time::millis));
            readings.push(loop {
                match self.judge_reading(step, expectation, happening) {
                    Err(objection) if objection.is_failure && self.tick(happening, end) => {}
                    judged => break judged,
                }
            });
        }
        if let Some(flaw) = &happening.flaw {
            let (said, rules) = self.rules.flaw_text(flaw);
            return Err(Objection { is_failure: false, expectation: None, said, rules });
        }
        gravest([answer, events].into_iter().chain(readings))
    }

    fn judge_answer<'s>(&mut self, step: &'s Step, happening: &Happening<'r>) -> Judged<'s> {
        let (rules, form, answer) = (self.rules, &step.form, &happening.answer);
        let say = |is_failure, expectation| object(is_failure, expectation, rules.answer_text(answer));
        let is_about_answer =
            |own: &&Expectation| matches!(own.what, Expected::Reply | Expected::Error(_) | Expected::SpecificError(_));
        let stated = || form.expectations.iter().filter(is_about_answer);
        let is_refused = match answer {
            Answer::Open | Answer::Silent => return say(false, stated().next()),
            Answer::Refused(_) => true,
            Answer::Done(parts) => rules.names.codes.says_failed(parts),
        };
        let reply =
            if let (Answer::Done(parts), Some(ty)) = (answer, form.reply) { self.partial(ty, parts) } else { None };
        if let Some(own) = self.history.last_mut() {
            own.reply = reply.as_ref().map(|(value, _)| value.clone());
        }
        if is_refused && step.invalid.is_none() && !form.expects_any() && stated().next().is_none() {
            return say(true, None);
        }
        gravest(stated().map(|own| match (own.what, answer) {
            (Expected::Reply, Answer::Refused(_)) if form.expects_any() => Ok(()),
            (Expected::Reply, Answer::Refused(_)) => say(true, Some(own)),
            (Expected::Reply, _) if form.operation.attribute().is_some() => Ok(()),
            (Expected::Reply, _) => match self.matches(own, form.reply, reply.as_ref()) {
                Some(true) if is_refused && !form.expects_error() && !own.text.to_string().contains('(') => {
                    say(true, Some(own))
                }
                Some(true) => Ok(()),
                verdict => say(verdict.is_some(), Some(own)),
            },
            (Expected::Error(None), _) if is_refused => Ok(()),
            (Expected::Error(Some(error)), Answer::Refused(Denial::Error(given))) if error == *given => Ok(()),
            (Expected::SpecificError(id), Answer::Refused(Denial::Specific(given))) if id == *given => {
                self.matches(own, None, None).map_or_else(|| say(false, Some(own)), |_| Ok(()))
            }
            (
                Expected::Error(Some(specline_case::element::CmipError::ProcessingFailure)),
                Answer::Refused(Denial::Specific(_)),
            ) => Ok(()),
            (_, Answer::Refused(Denial::Any)) => say(false, Some(own)),
            _ => say(happening.is_ruled, Some(own)),
        }))
    }

    /// As much of a value as is known, and whether that is all of it.
    fn partial(&self, ty: TypeId, parts: &Filled<'_>) -> Option<(Value, bool)> {
        let given = self.rules.names.codes.given(parts);
        let value = assemble(&self.rules.model().schema, ty, &given, &|_| None)?;
        Some((value, given.iter().any(|(path, _)| path.is_empty())))
    }

    /// Whether a value meets an expectation's clauses. None if too little is known of it.
    fn matches(&self, expectation: &Expectation, ty: Option<TypeId>, value: Option<&(Value, bool)>) -> Option<bool> {
        let Some((ty, (value, is_whole))) = ty.zip(value) else {
            return expectation.pattern.is_empty().then_some(true);
        };
        match expectation.pattern.test(
            specline_case::Past { model: self.rules.model(), lines: &self.history, title: &[] },
            ty,
            value,
        ) {
            Ok(()) => Some(true),
            Err(mismatch) => (*is_whole || !mismatch.is_absence()).then_some(false),
        }
    }

    fn judge_events<'s>(&mut self, step: &'s Step, happening: &mut Happening<'r>) -> Judged<'s> {
        let wait = if let Operation::Wait(_, time) = step.form.operation { Some(time::millis(time)) } else { None };
        self.wait_until(happening, wait.unwrap_or(0));
        let (mut taken, mut judged) = (vec![], vec![]);
        for expectation in &step.form.expectations {
            let (Expected::Event(id) | Expected::NoEvent(id)) = expectation.what else { continue };
            let is_wanted = matches!(expectation.what, Expected::Event(_));
            let end = wait.unwrap_or(0).saturating_add(time::millis(expectation.event_time(step.form.operation)));
            let source = match expectation.source {
                Some(class) => self.locate(class, expectation.at.as_ref(), false).first().copied(),
                None => happening.place,
            };
            let (mut next, mut is_open) = (0, !self.is_governed(step, happening, source, id));
            let found = loop {
                let Some((at, world, event)) = happening.events.get(next) else {
                    match self.tick(happening, end) {
                        true => continue,
                        false => break None,
                    }
                };
                let is_its = source == Some(Place { world: *world, object: event.emission.object })
                    && event.emission.notification == id;
                if is_its && *at <= end && !(is_wanted && taken.contains(&next)) {
                    let ty = self.rules.model()[id].information.clone().ok().flatten();
                    match self.matches(expectation, ty, ty.and_then(|ty| self.partial(ty, &event.parts)).as_ref()) {
                        Some(true) if event.is_certain => break Some(next),
                        Some(false) => {}
                        _ => is_open = true,
                    }
                }
                next += 1;
            };
            taken.extend(found);
            let name = self.rules.model()[id].head.name();
            let said = happening.events.iter().filter(|(.., own)| own.emission.notification == id && own.is_certain);
            let said: Vec<_> = said
                .take(3)
                .map(|(.., own)| format!("EVENT {name}{}", self.rules.names.codes.clauses(&own.parts)))
                .collect();
            judged.push(match (found.is_some(), is_open) {
                (true, _) | (false, false) if found.is_some() == is_wanted => Ok(()),
                (false, true) => object(false, Some(expectation), "nothing certain of this event here"),
                _ if said.is_empty() => object(true, Some(expectation), format!("NO EVENT {name}")),
                _ => object(true, Some(expectation), said.join(" and ")),
            });
        }
        gravest(judged)
    }

    /// Whether an event comes only if a rule emits it. X.721's own also report what a manager has changed.
    pub(crate) fn is_governed(
        &self,
        step: &Step,
        happening: &Happening<'_>,
        source: Option<Place>,
        id: Id<Notification>,
    ) -> bool {
        source.is_some_and(|source| self.rules.governs(source.object, id, step.form.operation))
            && !matches!(happening.answer, Answer::Silent)
    }

    fn judge_reading<'s>(
        &mut self,
        step: &'s Step,
        expectation: &'s Expectation,
        happening: &Happening<'r>,
    ) -> Judged<'s> {
        let (model, operation) = (&**self.rules.model(), step.form.operation);
        let is_reading = matches!(expectation.what, Expected::Value)
            || matches!((expectation.what, operation), (Expected::Reply, Operation::Get(..) | Operation::Modify(..)));
        match (expectation.what, operation) {
            (_, Operation::Modify(class, attribute, _) | Operation::Get(class, attribute)) if is_reading => {
                let value = self.read(happening.place, (step.at.clone(), class, attribute)).map(|value| (value, true));
                let said = value
                    .as_ref()
                    .zip(step.form.reply)
                    .map(|((value, _), ty)| format!("VALUE ({})", model.value_to_string(ty, value)));
                match self.matches(expectation, step.form.reply, value.as_ref()) {
                    Some(true) => Ok(()),
                    verdict => self.blame(verdict.is_some(), expectation, said, happening.place, &[attribute]),
                }
            }
            (Expected::Value, Operation::Create(class)) => self.judge_object(step, expectation, class, happening.place),
            (Expected::Object(class) | Expected::NoObject(class), _) => {
                let place = match expectation.is_about_own_object(operation) {
                    true => happening.place,
                    false => self.locate(class, expectation.at.as_ref(), false).first().copied(),
                };
                self.judge_object(step, expectation, class, place)
            }
            _ => Ok(()),
        }
    }

    fn judge_object<'s>(
        &self,
        step: &Step,
        expectation: &'s Expectation,
        class: Id<Class>,
        place: Option<Place>,
    ) -> Judged<'s> {
        let (rules, model) = (self.rules, &**self.rules.model());
        let is_own = expectation.is_about_own_object(step.form.operation);
        let at = if is_own { &step.at } else { &expectation.at };
        let presence = match place.map(|place| (place.world, rules.names.objects[place.object].presence)) {
            Some((world, Some(slot))) => self.state(world)[slot],
            None if !is_own || matches!(step.form.operation, Operation::Wait(..)) && expectation.pattern.is_empty() => {
                UNKNOWN
            }
            _ => Code::from(!(is_own && matches!(step.form.operation, Operation::Delete(_)))),
        };
        let known = model[class].fields.iter().filter_map(|field| {
            let value = self.read(place, (at.clone(), class, field.attribute))?;
            Some((member_of(model, class, field.attribute)?.1.clone(), value))
        });
        let record = (Value::Record(known.collect()), false);
        let is_named = |attribute: &_| {
            member_of(model, class, *attribute).is_some_and(|(_, name)| record.0.member(name).is_some())
        };
        let record =
            (record.0.clone(), !expectation.attributes.is_empty() && expectation.attributes.iter().all(is_named));
        let ty = model[class].attribute_record;
        let (verdict, said) = match presence {
            0 => (Some(false), Some("NO OBJECT".into())),
            1 => (
                self.matches(expectation, ty, Some(&record)),
                ty.map(|ty| format!("OBJECT {}", model.value_to_string(ty, &record.0))),
            ),
            _ => (None, None),
        };
        match verdict {
            Some(is_match) if is_match != matches!(expectation.what, Expected::NoObject(_)) => Ok(()),
            _ => self.blame(
                verdict.is_some(),
                expectation,
                said.filter(|_| verdict.is_some()),
                place,
                &expectation.attributes,
            ),
        }
    }

    /// An objection to a reading, which blames the rules that last wrote what is read.
    fn blame<'s>(
        &self,
        is_failure: bool,
        expectation: &'s Expectation,
        said: Option<String>,
        place: Option<Place>,
        attributes: &[Id<specline_gdmo::Attribute>],
    ) -> Judged<'s> {
        let writer = |&attribute| {
            self.worlds.all[place?.world].state.writers[self.rules.names.slot_of(place?.object, attribute)?]
        };
        let said = said.unwrap_or_else(|| "nothing of this value here".into());
        Err(Objection {
            is_failure,
            expectation: Some(expectation),
            said,
            rules: attributes.iter().filter_map(writer).collect(),
        })
    }
}
