//! Holds what a step expects against what the rules say, as a run would against what the element does.

use itertools::Itertools;
use specline_asn1::{TypeId, Value};
use specline_case::{Address, Expectation, Operation, Past, Step};
use specline_element::CmipError;
use specline_gdmo::{Class, Id, Notification};
use specline_procedure::{Change, Effect, EventCheck, Instruction, Outcome, Source, instructions};
use specline_rules::code::{Code, UNKNOWN};
use specline_rules::parts::assemble;
use specline_rules::react::{Answer, PartValues};
use specline_rules::rules::{Denial, member_of};
use specline_rules::time;

use super::element::{KnownElement, Place, StepResult};

/// Why an expectation is not known to be met.
pub(crate) struct Objection<'s> {
    /// Whether the rules say otherwise, and do not merely leave it open.
    pub is_failure: bool,
    pub expectation: Option<&'s Expectation>,
    /// What the step expects by default instead, if that is more than success.
    pub default: Option<String>,
    /// What the rules say.
    pub said: String,
    /// The rules to blame, if not those that the step made fire.
    pub rules: Vec<usize>,
}

type Judged<'s> = Result<(), Objection<'s>>;

fn object<'s>(is_failure: bool, expectation: Option<&'s Expectation>, said: impl Into<String>) -> Judged<'s> {
    Err(Objection { is_failure, expectation, default: None, said: said.into(), rules: vec![] })
}

/// A failure comes before any doubt.
fn most_serious<'s>(all: impl IntoIterator<Item = Judged<'s>>) -> Judged<'s> {
    all.into_iter().filter_map(Result::err).min_by_key(|objection| !objection.is_failure).map_or(Ok(()), Err)
}

impl<'r> KnownElement<'r> {
    /// Judges a step whose trigger has been sent, and lets as much time pass as a run would wait.
    pub(crate) fn judge<'s>(&mut self, step: &'s Step, result: &mut StepResult<'r>) -> Judged<'s>
    where
        'r: 's,
    {
        let mut judged = vec![];
        let mut polling_since = None;
        for instruction in instructions(self.rules.model(), step) {
            judged.push(match instruction {
                // `KnownElement::perform` has done what the rules make of these.
                Instruction::RoundTrip | Instruction::Locate(_) | Instruction::Send | Instruction::Wait(_) => continue,
                // A reading changes nothing. The rules keep the attribute of a refused trigger as it is, and create and
                // delete its object as the answer says, so these checks follow from the answer.
                Instruction::Forward(_)
                | Instruction::Save(_)
                | Instruction::LookUp
                | Instruction::ReadReference(..)
                | Instruction::CompareWithReference
                | Instruction::ReadBack
                | Instruction::Unchanged
                | Instruction::Presence(_) => continue,
                Instruction::Answer(answer) => self.judge_answer(step, &answer, result),
                Instruction::Events(checks) => self.judge_events(step, &checks, result),
                Instruction::Compare(effect) => self.judge_effect(step, effect, result),
                Instruction::Match(expectation) => {
                    self.poll(expectation, &mut polling_since, result, |element, now| {
                        element.judge_value(step, expectation, now)
                    })
                }
                Instruction::Object(check) => {
                    self.poll(check.expectation, &mut polling_since, result, |element, now| {
                        let at = check.expectation.at.as_ref();
                        let place = if check.is_own {
                            now.place
                        } else {
                            element.locate(check.class, at, false).first().copied()
                        };
                        element.judge_object(step, check.expectation, (check.class, place), check.is_wanted)
                    })
                }
            });
        }
        if let Some(flaw) = &result.flaw {
            let (said, rules) = self.rules.flaw_text(flaw);
            return Err(Objection { is_failure: false, expectation: None, default: None, said, rules });
        }
        most_serious(judged)
    }

    /// Judges a reading, and again after each timer while the expectation's time lasts.
    fn poll<'s>(
        &mut self,
        expectation: &Expectation,
        since: &mut Option<Code>,
        result: &mut StepResult<'r>,
        judge: impl Fn(&mut Self, &StepResult<'r>) -> Judged<'s>,
    ) -> Judged<'s> {
        let end = since.get_or_insert(result.now).saturating_add(expectation.within.map_or(0, time::millis));
        loop {
            match judge(self, result) {
                Err(objection) if objection.is_failure && self.tick(result, end) => {}
                judged => return judged,
            }
        }
    }

    fn judge_answer<'s>(
        &mut self,
        step: &'s Step,
        due: &specline_procedure::Answer<'s>,
        result: &StepResult<'r>,
    ) -> Judged<'s> {
        let (rules, form, answer) = (self.rules, &step.form, &result.answer);
        let say = |is_failure, expectation| object(is_failure, expectation, rules.answer_text(answer));
        let stated = form.expectations.iter().find(|own| own.is_about_answer());
        let (denial, says_failed) = match answer {
            Answer::Open | Answer::Silent => return say(false, stated),
            Answer::Refused(denial) => (Some(*denial), false),
            Answer::Done(parts) => (None, rules.names.codes.says_failed(parts)),
        };
        let reply =
            if let (Answer::Done(parts), Some(ty)) = (answer, form.reply) { self.partial(ty, parts) } else { None };
        if let Some(own) = self.history.last_mut() {
            own.reply = reply.as_ref().map(|(value, _)| value.clone());
        }
        let outcome = match due.outcome {
            Outcome::Success if denial.is_some() || says_failed && !due.permits_failed(rules.model()) => {
                say(true, stated)
            }
            Outcome::Refusal(_) if denial.is_none() && !says_failed => say(result.is_ruled, stated),
            Outcome::Success | Outcome::Refusal(_) | Outcome::Either => Ok(()),
        };
        let errors = due.errors.iter().map(|&(error, own)| match denial {
            Some(Denial::Error(given)) if given == error => Ok(()),
            Some(Denial::Specific(_)) if error == CmipError::ProcessingFailure => Ok(()),
            Some(Denial::Any) => say(false, Some(own)),
            _ => say(result.is_ruled, Some(own)),
        });
        let specific_errors = due.specific_errors.iter().map(|&(parameter, own)| match denial {
            // The rules do not give a specific error's value.
            Some(Denial::Specific(given)) if given == parameter && !own.has_clauses() => Ok(()),
            Some(Denial::Specific(given)) if given == parameter => say(false, Some(own)),
            Some(Denial::Any) => say(false, Some(own)),
            _ => say(result.is_ruled, Some(own)),
        });
        let replies = due.replies.iter().map(|&own| match self.matches(own, form.reply, reply.as_ref()) {
            Some(true) => Ok(()),
            _ if denial.is_some() => say(true, Some(own)),
            _ if form.operation.attribute().is_some() => self.judge_value(step, own, result),
            verdict => say(verdict.is_some(), Some(own)),
        });
        most_serious([outcome].into_iter().chain(errors).chain(specific_errors).chain(replies))
    }

    /// The default read-back. It fails where a rule gives the attribute another value than the trigger does.
    fn judge_effect<'s>(&self, step: &'s Step, effect: Effect<'_>, result: &StepResult<'r>) -> Judged<'s> {
        let (Operation::Modify(class, attribute, _), Answer::Done(_)) = (step.form.operation, &result.answer) else {
            return Ok(());
        };
        let found = self.read(result.place, (step.at.clone(), class, attribute));
        let Some((ty, found)) = step.form.reply.zip(found).filter(|_| !result.fired.is_empty()) else {
            return Ok(());
        };
        let sent = step.value.as_ref().filter(|value| !value.is_deferred());
        let change = Change { effect, sent, before: result.before.as_ref() };
        change.check(self.rules.model(), ty, &found).map_err(|(expected, found)| Objection {
            is_failure: true,
            expectation: None,
            default: Some(format!("to read back {expected}")),
            said: format!("VALUE ({found})"),
            rules: vec![],
        })
    }

    /// As much of a value as is known, and whether that is all of it.
    fn partial(&self, ty: TypeId, parts: &PartValues<'_>) -> Option<(Value, bool)> {
        let given = self.rules.names.codes.given(parts);
        let value = assemble(&self.rules.model().schema, ty, &given, &|_| None)?;
        Some((value, given.iter().any(|(path, _)| path.is_empty())))
    }

    /// Whether a value meets an expectation's clauses. None if too little is known of it.
    fn matches(&self, expectation: &Expectation, ty: Option<TypeId>, value: Option<&(Value, bool)>) -> Option<bool> {
        let Some((ty, (value, is_whole))) = ty.zip(value) else {
            return expectation.pattern.is_empty().then_some(true);
        };
        match expectation.pattern.test(Past { model: self.rules.model(), lines: &self.history, title: &[] }, ty, value)
        {
            Ok(()) => Some(true),
            Err(mismatch) => (*is_whole || !mismatch.is_absence()).then_some(false),
        }
    }

    fn judge_events<'s>(
        &mut self,
        step: &'s Step,
        checks: &[EventCheck<'s>],
        result: &mut StepResult<'r>,
    ) -> Judged<'s> {
        self.wait_until(result, time::millis(step.form.operation.pause()));
        let (mut taken, mut judged) = (vec![], vec![]);
        for &EventCheck { expectation, notification: id, is_wanted, source, limit } in checks {
            let end = time::millis(limit);
            let sources = self.sources(source, result.place);
            let source = sources.first().copied();
            let (mut next, mut is_open) = (0, !self.is_governed(step, result, source, id));
            let found = loop {
                let Some((at, world, event)) = result.events.get(next) else {
                    match self.tick(result, end) {
                        true => continue,
                        false => break None,
                    }
                };
                let is_its = sources.contains(&Place { world: *world, object: event.emission.object })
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
            let said = result.events.iter().filter(|(.., own)| own.emission.notification == id && own.is_certain);
            let said: Vec<_> = said
                .take(3)
                .map(|(.., own)| format!("EVENT {name}{}", self.rules.names.codes.pattern(&own.parts)))
                .collect();
            judged.push(match (found.is_some(), is_open) {
                (true, _) | (false, false) if found.is_some() == is_wanted => Ok(()),
                (false, true) => object(false, Some(expectation), "nothing certain of this event here"),
                _ if said.is_empty() => object(true, Some(expectation), format!("NO EVENT {name}")),
                _ => object(true, Some(expectation), said.join(" and ")),
            });
        }
        most_serious(judged)
    }

    /// The objects of the rules whose events count, the one that is chiefly meant first.
    fn sources(&mut self, source: Source<'_>, own: Option<Place>) -> Vec<Place> {
        match (source, own) {
            (Source::Named(class, name), _) => self.locate(class, Some(&Address::Name(name.clone())), false),
            (Source::Class(class), _) => {
                let mut places = self.locate(class, None, false);
                let objects =
                    self.rules.names.objects.iter().positions(|object| self.rules.model().is_a(object.class, class));
                let all = (0..self.worlds.all.len()).cartesian_product(objects.collect_vec());
                places.extend(all.map(|(world, object)| Place { world, object }));
                places
            }
            (Source::OwnOrInside, Some(own)) => {
                let names = &self.worlds.all[own.world].names;
                let is_inside = |name: &Option<_>| {
                    names[own.object].as_ref().zip(name.as_ref()).is_some_and(|(outer, name)| outer.contains(name))
                };
                let inside = names.iter().positions(is_inside).map(|object| Place { object, ..own });
                [own].into_iter().chain(inside).collect()
            }
            (Source::Own | Source::OwnOrInside, _) => Vec::from_iter(own),
        }
    }

    /// Whether an event comes only if a rule emits it. X.721's own also report what a manager has changed.
    pub(crate) fn is_governed(
        &self,
        step: &Step,
        result: &StepResult<'_>,
        source: Option<Place>,
        id: Id<Notification>,
    ) -> bool {
        source.is_some_and(|source| self.rules.governs(source.object, id, step.form.operation))
            && !matches!(result.answer, Answer::Silent)
    }

    /// Holds an expectation against the line's attribute, or against the object that it created.
    fn judge_value<'s>(&self, step: &Step, expectation: &'s Expectation, result: &StepResult<'r>) -> Judged<'s> {
        let (class, attribute) = match step.form.operation {
            Operation::Modify(class, attribute, _) | Operation::Get(class, attribute) => (class, attribute),
            Operation::Create(class) => return self.judge_object(step, expectation, (class, result.place), true),
            _ => return Ok(()),
        };
        let value = self.read(result.place, (step.at.clone(), class, attribute)).map(|value| (value, true));
        let typed = step.form.reply.zip(value.as_ref());
        let said = typed.map(|(ty, (value, _))| format!("VALUE ({})", self.rules.model().value_to_string(ty, value)));
        match self.matches(expectation, step.form.reply, value.as_ref()) {
            Some(true) => Ok(()),
            verdict => self.blame(verdict.is_some(), expectation, said, result.place, &[attribute]),
        }
    }

    fn judge_object<'s>(
        &self,
        step: &Step,
        expectation: &'s Expectation,
        (class, place): (Id<Class>, Option<Place>),
        is_wanted: bool,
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
            Some(is_match) if is_match == is_wanted => Ok(()),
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
            default: None,
            said,
            rules: attributes.iter().filter_map(writer).collect(),
        })
    }
}
