//! Carries out the instructions of one line.

use std::time::Duration;

use specline_asn1::Value;
use specline_case::{Operation, Phase, Step};
use specline_element::AttributeValue;
use specline_procedure::{Instruction, Procedure, RefusalGrounds, RequiredOutcome};

use crate::answer::{Answered, round_trip};
use crate::conversation::{Attempt, Conversation, Setback, micros};
use crate::read_back::held_value;
use crate::record::Timer;
use crate::{Object, Record, Symptom};

/// What the instructions of a running line hand on to each other.
pub(crate) struct RunningLine<'l> {
    pub procedure: &'l Procedure<'l>,
    pub index: usize,
    pub step: &'l Step,
    /// The value that it sends, with nothing left deferred.
    pub value: Option<Value>,
    /// Its object. That of a CREATE with no `AT` is known only from the reply.
    pub object: Option<Object>,
    /// What its saved attributes held just before the trigger.
    pub before: Vec<AttributeValue>,
    /// For a CREATE, what it must take from its reference object.
    pub copied: Vec<AttributeValue>,
    /// For a CREATE or DELETE, whether an object had the name before, if that is known.
    pub was_there: Option<bool>,
    /// For a CREATE with no `AT`, the objects of its class that were there before, if the element lists them.
    pub others: Option<Vec<Object>>,
    /// A verdict that holds only if the line's other instructions are met. A skip, or a failure that a lab may waive,
    /// must not hide what else is wrong.
    pub postponed: Option<Setback>,
    /// The replies to its trigger.
    pub replies: Vec<Answered>,
    /// How long they took.
    pub delay: Duration,
    /// What it last read of its attribute, or of its new object.
    pub found: Option<Value>,
    /// How long it has been polling.
    pub polled: Duration,
    /// How many events had been lost when it began to listen.
    pub events_lost: u64,
    /// How many readings had differed from earlier ones by then.
    pub differences: u64,
    /// Whether an event came that it expects.
    pub has_seen_event: bool,
}

impl RunningLine<'_> {
    /// Its object, for reading what the trigger did.
    pub(crate) fn object(&self) -> Attempt<&Object> {
        let unnamed = || Setback::failure(Symptom::Unreadable, "the name of the new object", "a reply without it");
        self.object.as_ref().ok_or_else(unnamed)
    }
}

impl Conversation<'_> {
    /// Runs the line at `index`.
    pub(crate) fn step(&mut self, procedure: &Procedure<'_>, index: usize) -> Attempt {
        let step = &procedure.steps[index];
        let mut line = RunningLine {
            procedure,
            index,
            step,
            value: self.value_of(step)?,
            object: None,
            before: vec![],
            copied: vec![],
            was_there: None,
            others: None,
            postponed: None,
            replies: vec![],
            delay: Duration::ZERO,
            found: None,
            polled: Duration::ZERO,
            events_lost: 0,
            differences: self.state.readings.differences,
            has_seen_event: false,
        };
        for instruction in &procedure.lines[index] {
            self.carry_out(instruction, &mut line)?;
        }
        line.postponed.take().map_or(Ok(()), Err)?;
        self.note_evidence(&line);
        // For later lines, what was read back is the line's reply.
        if let Some(found) = line.found {
            self.state.progress.history[index].reply = Some(found);
        }
        Ok(())
    }

    fn carry_out(&mut self, instruction: &Instruction<'_>, line: &mut RunningLine<'_>) -> Attempt {
        match instruction {
            Instruction::RoundTrip => {
                round_trip(self.model, line)?;
                self.note_done(line);
            }
            Instruction::Locate(class) => line.object = self.object_of(line.step, line.index, *class)?,
            Instruction::Forward(forwarding) => self.forward(*forwarding, line.object.as_ref())?,
            Instruction::Save(save) => line.before = self.save(save, line)?,
            Instruction::LookUp => self.look_up(line)?,
            Instruction::ReadReference(name, fields) => line.copied = self.read_reference(line, name, fields)?,
            Instruction::Send => {
                self.begin_listening(line)?;
                self.send_trigger(line)?;
            }
            Instruction::Answer(answer) => match self.judge_answer(answer, line) {
                Err(Setback::Judged(verdict, reason))
                    if reason.symptom == Symptom::WrongError
                        && answer.outcome == RequiredOutcome::Refusal(RefusalGrounds::Value) =>
                {
                    line.postponed = Some(Setback::Judged(verdict, reason));
                }
                judged => judged?,
            },
            Instruction::Wait(time) => {
                self.note_done(line);
                self.begin_listening(line)?;
                self.record(wait_timer(Timer::Set(micros(*time))));
            }
            Instruction::Events(checks) => {
                let judged = self.check_events(checks, line);
                if let Operation::Wait(..) = line.step.form.operation {
                    self.record(wait_timer(if judged.is_ok() { Timer::Expired } else { Timer::Stopped }));
                }
                judged?;
            }
            Instruction::ReadBack => self.read_back(line)?,
            Instruction::Compare(effect) => self.compare(*effect, line)?,
            Instruction::CompareWithReference => self.compare_with_reference(line)?,
            Instruction::Match(expectation) => self.poll_value(expectation, line)?,
            Instruction::Unchanged => self.check_unchanged(line)?,
            Instruction::Presence(presence) => self.check_presence(*presence, line)?,
            Instruction::Object(check) => self.check_object(check, line)?,
        }
        Ok(())
    }

    /// Lets later lines refer to one that sends nothing.
    fn note_done(&mut self, line: &RunningLine<'_>) {
        self.state.progress.note(line.index, line.object.as_ref(), line.value.clone(), None);
        self.state.progress.carried_out[line.index] = true;
    }

    /// Notes whether a change that met its expectations could have failed them. An element that ignores a SET passes
    /// where the attribute holds that value already, unless an event or a change to another attribute is seen.
    fn note_evidence(&mut self, line: &RunningLine<'_>) {
        let steps = line.procedure.steps;
        if line.step.form.phase != Phase::Main {
            return;
        }
        // Beside other branches, a difference may be their doing.
        let has_read_difference = self.lane.is_none() && self.state.readings.differences > line.differences;
        let has_seen_more = line.has_seen_event || has_read_difference;
        let readings = line.step.form.reply.zip(held_value(self.model, line)).zip(line.found.as_ref());
        let is_as_before = readings.is_some_and(|((ty, before), found)| self.model.schema.same(ty, &before, found));
        let progress = &mut self.state.progress;
        if !line.step.is_change() {
            // What a reading or a wait sees is the doing of the change before it.
            let last_change = steps[..line.index].iter().rposition(Step::is_change);
            if has_seen_more && last_change.is_some() && progress.idle.last() == last_change.as_ref() {
                progress.shown.extend(progress.idle.pop());
            }
        } else if !is_as_before || has_seen_more {
            progress.shown.push(line.index);
        } else if !steps[line.index..].iter().any(|later| later.form.phase == Phase::Main && later.must_be_refused()) {
            // Before a refusal, a line only prepares for that.
            progress.idle.push(line.index);
        }
    }
}

fn wait_timer(change: Timer) -> Record {
    Record::Timer { name: "wait".into(), change }
}
