//! Checks a step's expectations against the rules, as a run checks them against the element.

use itertools::Itertools;
use specline_asn1::{TypeId, Value};
use specline_case::{Address, Expectation, Operation, Past, Step};
use specline_element::CmipError;
use specline_gdmo::{Class, Id, Notification};
use specline_procedure::{Change, Effect, EventCheck, EventSource, Instruction, RequiredOutcome, instructions};
use specline_rules::code::{Code, UNKNOWN};
use specline_rules::parts::assemble;
use specline_rules::react::{PartValues, PredictedAnswer};
use specline_rules::rules::{Denial, member_of};
use specline_rules::time;

use super::element::{KnownElement, Place, StepResult};

/// Why an expectation is not known to be met.
pub(crate) struct Objection<'s> {
    /// Whether the rules contradict it. Otherwise they leave the outcome unspecified.
    pub is_failure: bool,
    pub expectation: Option<&'s Expectation>,
    /// If the step's default expectation is meant, and that is more than success, what it expects.
    pub default: Option<String>,
    /// What the rules say.
    pub said: String,
    /// The rules that are responsible. If it is empty, those that the step made fire are.
    pub rules: Vec<usize>,
}

type Judged<'s> = Result<(), Objection<'s>>;

fn objection<'s>(is_failure: bool, expectation: Option<&'s Expectation>, said: impl Into<String>) -> Judged<'s> {
    Err(Objection { is_failure, expectation, default: None, said: said.into(), rules: vec![] })
}

/// The first failure, or else the first of the other objections.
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
                // `KnownElement::perform` has already applied these to the rules.
                Instruction::RoundTrip | Instruction::Locate(_) | Instruction::Send | Instruction::Wait(_) => continue,
                Instruction::Message(_) => objection(false, None, "the rules say nothing of a device's replies"),
                // A scoped line is never played on the rules.
                Instruction::Scoped(_) => continue,
                // Reading changes nothing. The other checks here follow from the answer: the rules leave the attribute
                // of a refused trigger unchanged, and create or delete the trigger's object if it succeeds.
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

    /// Judges a reading. If it fails, judges it again after each timer, until the expectation's `WITHIN` time is over.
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
        let rules = self.rules;
        let form = &step.form;
        let answer = &result.answer;
        let say = |is_failure, expectation| objection(is_failure, expectation, rules.answer_text(answer));
        let stated = form.expectations.iter().find(|expectation| expectation.is_about_answer());
        let (denial, says_failed) = match answer {
            PredictedAnswer::Open | PredictedAnswer::Silent => return say(false, stated),
            PredictedAnswer::Refused(denial, _) => (Some(*denial), false),
            PredictedAnswer::Done(parts) => (None, rules.names.codes.says_failed(parts)),
        };
        let reply = if let (PredictedAnswer::Done(parts), Some(ty)) = (answer, form.reply) {
            self.partial(ty, parts)
        } else {
            None
        };
        if let Some(line) = self.history.last_mut() {
            line.reply = reply.as_ref().map(|(value, _)| value.clone());
        }
        let outcome = match due.outcome {
            RequiredOutcome::Success if denial.is_some() || says_failed && !due.permits_failed(rules.model()) => {
                say(true, stated)
            }
            RequiredOutcome::Refusal(_) if denial.is_none() && !says_failed => say(result.is_ruled, stated),
            RequiredOutcome::Success | RequiredOutcome::Refusal(_) | RequiredOutcome::Either => Ok(()),
        };
        let errors = due.errors.iter().map(|&(error, expectation)| match denial {
            Some(Denial::Error(given)) if given == error => Ok(()),
            Some(Denial::Specific(_)) if error == CmipError::ProcessingFailure => Ok(()),
            Some(Denial::Any) => say(false, Some(expectation)),
            _ => say(result.is_ruled, Some(expectation)),
        });
        let specific_errors = due.specific_errors.iter().map(|&(parameter, expectation)| match answer {
            PredictedAnswer::Refused(Denial::Specific(given), parts) if *given == parameter => {
                let ty = rules.model()[parameter].syntax.as_ref().ok().copied();
                let value = ty.filter(|_| !parts.is_empty()).and_then(|ty| self.partial(ty, parts));
                match self.matches(expectation, ty, value.as_ref()) {
                    Some(true) => Ok(()),
                    verdict => say(verdict.is_some(), Some(expectation)),
                }
            }
            PredictedAnswer::Refused(Denial::Any, _) => say(false, Some(expectation)),
            _ => say(result.is_ruled, Some(expectation)),
        });
        let replies =
            due.replies.iter().map(|&expectation| match self.matches(expectation, form.reply, reply.as_ref()) {
                Some(true) => Ok(()),
                _ if denial.is_some() => say(true, Some(expectation)),
                _ if form.operation.attribute().is_some() => self.judge_value(step, expectation, result),
                verdict => say(verdict.is_some(), Some(expectation)),
            });
        most_serious([outcome].into_iter().chain(errors).chain(specific_errors).chain(replies))
    }

    /// Judges the default read-back, which fails if a rule gives the attribute another value than the trigger does.
    fn judge_effect<'s>(&self, step: &'s Step, effect: Effect<'_>, result: &StepResult<'r>) -> Judged<'s> {
        let (Operation::Modify(class, attribute, _), PredictedAnswer::Done(_)) = (step.form.operation, &result.answer)
        else {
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

    /// The known parts as a value, and whether that is the whole value.
    fn partial(&self, ty: TypeId, parts: &PartValues<'_>) -> Option<(Value, bool)> {
        let given = self.rules.names.codes.given(parts);
        let value = assemble(&self.rules.model().schema, ty, &given, &|_| None)?;
        Some((value, given.iter().any(|(path, _)| path.is_empty())))
    }

    /// Whether a value meets an expectation's clauses, or `None` if too little of it is known.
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
        let mut taken = vec![];
        let mut judged = vec![];
        for &EventCheck { expectation, notification: id, is_wanted, source, limit } in checks {
            let end = time::millis(limit);
            let sources = self.sources(source, result.place);
            let source = sources.first().copied();
            let mut next = 0;
            let mut is_open = !self.is_governed(step, result, source, id);
            let found = loop {
                let Some((at, world, event)) = result.events.get(next) else {
                    if self.tick(result, end) {
                        continue;
                    }
                    break None;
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
            let said = result.events.iter().filter(|(.., event)| event.emission.notification == id && event.is_certain);
            let said: Vec<_> = said
                .take(3)
                .map(|(.., event)| format!("EVENT {name}{}", self.rules.names.codes.pattern(&event.parts)))
                .collect();
            judged.push(match (found.is_some(), is_open) {
                (true, _) | (false, false) if found.is_some() == is_wanted => Ok(()),
                (false, true) => objection(false, Some(expectation), "nothing certain about this event in this state"),
                _ if said.is_empty() => objection(true, Some(expectation), format!("NO EVENT {name}")),
                _ => objection(true, Some(expectation), said.join(" and ")),
            });
        }
        most_serious(judged)
    }

    /// The objects whose events an expectation accepts. The one that it names, or the line's own, comes first.
    fn sources(&mut self, source: EventSource<'_>, own: Option<Place>) -> Vec<Place> {
        match (source, own) {
            (EventSource::Named(class, name), _) => self.locate(class, Some(&Address::Name(name.clone())), false),
            (EventSource::Class(class), _) => {
                let mut places = self.locate(class, None, false);
                let objects =
                    self.rules.names.objects.iter().positions(|object| self.rules.model().is_a(object.class, class));
                let all = (0..self.worlds.all.len()).cartesian_product(objects.collect_vec());
                places.extend(all.map(|(world, object)| Place { world, object }));
                places
            }
            (EventSource::OwnOrInside, Some(own)) => {
                let names = &self.worlds.all[own.world].names;
                let is_inside = |name: &Option<_>| {
                    names[own.object].as_ref().zip(name.as_ref()).is_some_and(|(outer, name)| outer.contains(name))
                };
                let inside = names.iter().positions(is_inside).map(|object| Place { object, ..own });
                [own].into_iter().chain(inside).collect()
            }
            (EventSource::Own | EventSource::OwnOrInside, _) => Vec::from_iter(own),
        }
    }

    /// Whether this step can be followed by an event only if a rule emits it. See [`specline_rules::Rules::governs`].
    pub(crate) fn is_governed(
        &self,
        step: &Step,
        result: &StepResult<'_>,
        source: Option<Place>,
        id: Id<Notification>,
    ) -> bool {
        source.is_some_and(|source| self.rules.governs(source.object, id, step.form.operation))
            && !matches!(result.answer, PredictedAnswer::Silent)
    }

    /// Checks an expectation against the line's attribute, or against the object that the line created.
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
        let rules = self.rules;
        let model = &**self.rules.model();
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
        let record = Value::Record(known.collect());
        let is_known =
            |attribute: &_| member_of(model, class, *attribute).is_some_and(|(_, name)| record.member(name).is_some());
        let is_whole = !expectation.attributes.is_empty() && expectation.attributes.iter().all(is_known);
        let record = (record, is_whole);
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

    /// An objection to a reading. It names the rules that last wrote the attributes which are read.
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
        let said = said.unwrap_or_else(|| "nothing about this value in this state".into());
        Err(Objection {
            is_failure,
            expectation: Some(expectation),
            default: None,
            said,
            rules: attributes.iter().filter_map(writer).collect(),
        })
    }
}
