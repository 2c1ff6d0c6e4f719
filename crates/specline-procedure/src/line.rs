//! Works out the instructions of one line, from the defaults of its verb and from its `EXPECT` parts.

use std::time::Duration;

use specline_case::{Address, Expectation, Expected, Operation, Phase, Step};
use specline_gdmo::{Field, Model};

use crate::dialogue::message_instructions;
use crate::{
    Answer, Effect, EventCheck, EventSource, Forwarding, IfMissing, Instruction, Listing, ObjectCheck, PresenceCheck,
    RefusalGrounds, RequiredOutcome, Save, ScopedEffect, ScopedInstruction,
};

/// How long an event is watched for where the line has no `WITHIN`.
const USUAL_EVENT_TIME: Duration = Duration::from_secs(5);

/// The instructions of a line.
pub fn instructions<'c>(model: &'c Model, step: &'c Step) -> Vec<Instruction<'c>> {
    if step.form.judges_replies() {
        return message_instructions(step);
    }
    let mut line = Lowering::new(model, step);
    for expectation in step.form.expectations.iter().filter(|own| own.quantity.is_none()) {
        line.expect(expectation);
    }
    match step.form.operation {
        Operation::Value(_) => vec![Instruction::RoundTrip],
        Operation::Wait(_, time) => line.wait(time),
        _ => match Listing::of(model, step, line.answer.outcome) {
            Some(listing) => line.scoped(listing),
            None => line.trigger(),
        },
    }
}

/// A line's expectations, sorted by when they are judged.
struct Lowering<'c> {
    model: &'c Model,
    step: &'c Step,
    answer: Answer<'c>,
    events: Vec<EventCheck<'c>>,
    values: Vec<&'c Expectation>,
    objects: Vec<ObjectCheck<'c>>,
}

impl<'c> Lowering<'c> {
    fn new(model: &'c Model, step: &'c Step) -> Self {
        Self { model, step, answer: Answer::new(model, step), events: vec![], values: vec![], objects: vec![] }
    }

    fn expect(&mut self, expectation: &'c Expectation) {
        let operation = self.step.form.operation;
        match expectation.what {
            Expected::Reply => self.answer.replies.push(expectation),
            Expected::Error(Some(error)) => self.answer.errors.push((error, expectation)),
            Expected::SpecificError(parameter) => self.answer.specific_errors.push((parameter, expectation)),
            // `Answer::new` has already taken the first two into account, and the third always has a quantity.
            Expected::Error(None) | Expected::Any | Expected::Selected => {}
            // Only a VALUE line has these.
            Expected::Message(_) | Expected::NoMessage(_) => {}
            Expected::Value => self.values.push(expectation),
            Expected::Event(notification) | Expected::NoEvent(notification) => {
                let is_wanted = matches!(expectation.what, Expected::Event(_));
                let covers_only_the_wait = !is_wanted && matches!(operation, Operation::Wait(..));
                let usual = if covers_only_the_wait { Duration::ZERO } else { USUAL_EVENT_TIME };
                let limit = operation.pause() + expectation.within.unwrap_or(usual);
                let source = match (expectation.source, &expectation.at) {
                    (Some(class), Some(Address::Name(name))) => EventSource::Named(class, name),
                    (Some(class), _) => EventSource::Class(class),
                    (None, _) if matches!(operation, Operation::Action(..)) => EventSource::OwnOrInside,
                    (None, _) if self.step.form.scoping.is_some() => EventSource::OwnOrInside,
                    (None, _) => EventSource::Own,
                };
                self.events.push(EventCheck { expectation, notification, is_wanted, source, limit });
            }
            Expected::Object(class) | Expected::NoObject(class) => {
                let is_wanted = matches!(expectation.what, Expected::Object(_));
                let is_own = expectation.is_about_own_object(operation);
                self.objects.push(ObjectCheck { expectation, class, is_wanted, is_own });
            }
        }
        let limits_answer = expectation.is_about_answer() || matches!(expectation.what, Expected::Any);
        if let Some(limit) = expectation.within.filter(|_| limits_answer) {
            self.answer.time_limits.push((limit, expectation));
        }
    }

    fn forwarding(&self) -> Instruction<'c> {
        let forwarding = if !self.step.form.nest.is_empty() {
            Forwarding::AsArranged
        } else if self.events.is_empty() {
            Forwarding::Off
        } else {
            Forwarding::On
        };
        Instruction::Forward(forwarding)
    }

    fn wait(self, time: Duration) -> Vec<Instruction<'c>> {
        let form = &self.step.form;
        let is_watched = form.expectations.iter().any(|own| own.is_about_own_object(form.operation));
        let class = form.operation.class().filter(|_| is_watched || form.label.is_some());
        let mut all = Vec::from_iter(class.map(Instruction::Locate));
        all.extend([self.forwarding(), Instruction::Wait(time), Instruction::Events(self.events)]);
        all.extend(self.objects.into_iter().map(Instruction::Object));
        all
    }

    fn trigger(self) -> Vec<Instruction<'c>> {
        let operation = self.step.form.operation;
        let looks_up = match operation {
            Operation::Create(_) => true,
            Operation::Delete(_) => {
                self.step.form.phase == Phase::Main && self.answer.outcome == RequiredOutcome::Success
            }
            _ => false,
        };
        let mut all = Vec::with_capacity(8);
        all.extend(operation.class().map(Instruction::Locate));
        all.push(self.forwarding());
        all.extend(self.save().map(Instruction::Save));
        if looks_up {
            all.push(Instruction::LookUp);
        }
        let mut afterwards = self.afterwards();
        if let Some(reading) = self.reference_reading() {
            all.push(reading);
            afterwards.push(Instruction::CompareWithReference);
        }
        all.extend([Instruction::Send, Instruction::Answer(self.answer)]);
        if !self.events.is_empty() {
            all.push(Instruction::Events(self.events));
        }
        all.extend(afterwards);
        all.extend(self.objects.into_iter().map(Instruction::Object));
        all
    }

    fn scoped(self, listing: Listing<'c>) -> Vec<Instruction<'c>> {
        let is_judged = self.answer.outcome != RequiredOutcome::Either;
        let effect = ScopedEffect::of(self.model, self.step).filter(|_| is_judged);
        let mut all = vec![
            Instruction::Locate(listing.scoping.base),
            self.forwarding(),
            Instruction::Scoped(ScopedInstruction::Select(listing)),
            Instruction::Send,
            Instruction::Scoped(ScopedInstruction::Answer(self.answer)),
        ];
        if !self.events.is_empty() {
            all.push(Instruction::Events(self.events));
        }
        let counts =
            self.step.form.expectations.iter().filter_map(|own| Some(ScopedInstruction::Count(own, own.quantity?)));
        all.extend(effect.map(ScopedInstruction::Compare).into_iter().chain(counts).map(Instruction::Scoped));
        all.extend(self.objects.into_iter().map(Instruction::Object));
        all
    }

    fn save(&self) -> Option<Save<'c>> {
        let form = &self.step.form;
        let fields: Vec<&Field> = match form.operation {
            Operation::Modify(..) => form.operation.readable_field(self.model).into_iter().collect(),
            Operation::Action(class, _) if self.step.invalid.is_some() => {
                let is_registered = |field: &&Field| self.model[field.attribute].head.known_oid().is_some();
                self.model[class]
                    .fields
                    .iter()
                    .filter(|field| field.access.is_setting())
                    .filter(is_registered)
                    .collect()
            }
            _ => return None,
        };
        let (is_compared, if_missing) = match self.answer.outcome {
            RequiredOutcome::Success => {
                let keeps_members = self.effect().is_some_and(|effect| effect.keeps_other_members());
                (form.phase == Phase::Main || keeps_members, IfMissing::Fail)
            }
            RequiredOutcome::Either => (false, IfMissing::Proceed),
            RequiredOutcome::Refusal(RefusalGrounds::Any) => (true, IfMissing::Proceed),
            RequiredOutcome::Refusal(RefusalGrounds::Value | RefusalGrounds::Operation) => (true, IfMissing::Block),
        };
        (!fields.is_empty()).then_some(Save { fields, is_compared, if_missing })
    }

    /// The instruction that reads the reference object of a `CREATE ... LIKE`.
    ///
    /// By X.720, the new object takes from its reference object each attribute that a manager could have given but did
    /// not. An INITIAL VALUE takes precedence over both.
    fn reference_reading(&self) -> Option<Instruction<'c>> {
        let model = self.model;
        let name = self.step.form.like.as_ref().filter(|_| self.answer.outcome == RequiredOutcome::Success)?;
        let Some(Effect::Created(class)) = self.effect() else { return None };
        let copied = model.record_fields(class).filter(|(member, field)| {
            let access = model.mandatory_access(class, field.attribute);
            let is_given = self.step.value.as_ref().is_some_and(|value| value.member(&member.name).is_some());
            let is_naming =
                model.bindings_of(class).any(|binding| binding.attribute.as_ref().ok() == Some(&field.attribute));
            let is_registered = model[field.attribute].head.known_oid().is_some();
            access.get && access.at_creation() && is_registered && field.initial.is_none() && !is_given && !is_naming
        });
        let fields: Vec<&Field> = copied.map(|(_, field)| field).collect();
        (!fields.is_empty()).then_some(Instruction::ReadReference(name, fields))
    }

    /// What the trigger should do, unless an `EXPECT VALUE` says that instead.
    fn effect(&self) -> Option<Effect<'c>> {
        Effect::of(self.model, self.step.form.operation).filter(|_| self.values.is_empty())
    }

    /// The readings of the line's own object that follow the answer and the events.
    fn afterwards(&self) -> Vec<Instruction<'c>> {
        let operation = self.step.form.operation;
        let mut all = match (self.answer.outcome, operation) {
            (RequiredOutcome::Either, _) => vec![],
            (RequiredOutcome::Success, Operation::Delete(_)) => vec![Instruction::Presence(PresenceCheck::Gone)],
            (RequiredOutcome::Success, _) => match self.effect() {
                Some(effect) => vec![Instruction::ReadBack, Instruction::Compare(effect)],
                None => vec![],
            },
            (RequiredOutcome::Refusal(_), Operation::Delete(_)) => {
                vec![Instruction::Presence(PresenceCheck::NotDeleted)]
            }
            (RequiredOutcome::Refusal(_), Operation::Create(_)) => {
                vec![Instruction::Presence(PresenceCheck::NotCreated)]
            }
            (RequiredOutcome::Refusal(_), _) if self.save().is_some() => vec![Instruction::Unchanged],
            (RequiredOutcome::Refusal(RefusalGrounds::Value), _) => vec![Instruction::Presence(PresenceCheck::Needed)],
            (RequiredOutcome::Refusal(_), _) => vec![],
        };
        // The reply to a GET is a reading already.
        let is_read = matches!(operation, Operation::Get(..)) && self.answer.outcome == RequiredOutcome::Success;
        if !self.values.is_empty() && !is_read {
            all.push(Instruction::ReadBack);
        }
        all.extend(self.values.iter().copied().map(Instruction::Match));
        all
    }
}
