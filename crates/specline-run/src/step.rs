//! Carries out the instructions of one line.

use std::time::Duration;

use specline_asn1::Value;
use specline_case::{Operation, Phase, Step};
use specline_element::AttributeValue;
use specline_procedure::{Instruction, Procedure, RefusalGrounds, RequiredOutcome};

use crate::answer::{TriggerReply, round_trip};
use crate::executor::{Executor, StepError, StepResult, micros};
use crate::messages::Replies;
use crate::read_back::value_before;
use crate::record::TimerEvent;
use crate::selection::SelectedObjects;
use crate::{Object, Record, Symptom};

/// The data that the instructions of a running line share.
pub(crate) struct RunningLine<'l> {
    pub procedure: &'l Procedure<'l>,
    pub index: usize,
    pub step: &'l Step,
    /// The value that the line sends, with its references resolved.
    pub value: Option<Value>,
    /// The line's object. For a CREATE with no `AT`, it is known only after the reply.
    pub object: Option<Object>,
    /// What the saved attributes held just before the trigger.
    pub before: Vec<AttributeValue>,
    /// For a CREATE, the values that the new object must copy from its reference object.
    pub copied: Vec<AttributeValue>,
    /// For a CREATE or DELETE, whether an object had the name before, if that is known.
    pub was_there: Option<bool>,
    /// For a CREATE with no `AT`, the objects of its class that were there before, if the element lists them.
    pub others: Option<Vec<Object>>,
    /// A verdict that applies only if the line's other instructions succeed. A skip, or a failure that a lab may waive,
    /// must not hide another failure.
    pub postponed: Option<StepError>,
    /// The replies to the trigger.
    pub replies: Vec<TriggerReply>,
    /// For a VALUE line, the device's replies.
    pub messages: Replies,
    /// How long the replies took.
    pub delay: Duration,
    /// The last value read back: the line's attribute, or the attributes of its new object.
    pub found: Option<Value>,
    /// How long the line has been polling.
    pub polled: Duration,
    /// How many events had been dropped when the line began to listen.
    pub events_lost: u64,
    /// The count of differences in the readings when the line began to listen.
    pub differences: u64,
    /// Whether an expected event came.
    pub has_seen_event: bool,
    /// For a scoped line, the objects that it selects. `object` is then the base object.
    pub selected: SelectedObjects,
}

impl<'l> RunningLine<'l> {
    pub(crate) fn new(procedure: &'l Procedure<'l>, index: usize, value: Option<Value>) -> Self {
        Self {
            procedure,
            index,
            step: &procedure.steps[index],
            value,
            object: None,
            before: vec![],
            copied: vec![],
            was_there: None,
            others: None,
            postponed: None,
            replies: vec![],
            messages: Replies::default(),
            delay: Duration::ZERO,
            found: None,
            polled: Duration::ZERO,
            events_lost: 0,
            differences: 0,
            has_seen_event: false,
            selected: SelectedObjects::default(),
        }
    }

    /// The line's object. This fails if the reply to a CREATE did not name the new object.
    pub(crate) fn object(&self) -> StepResult<&Object> {
        let unnamed = || StepError::failure(Symptom::Unreadable, "the name of the new object", "a reply without it");
        self.object.as_ref().ok_or_else(unnamed)
    }
}

impl Executor<'_> {
    /// Runs the line at `index`.
    pub(crate) fn run_line(&mut self, procedure: &Procedure<'_>, index: usize) -> StepResult {
        let mut line = RunningLine::new(procedure, index, self.value_of(&procedure.steps[index])?);
        line.differences = self.state.readings.differences;
        for instruction in &procedure.lines[index] {
            self.carry_out(instruction, &mut line)?;
        }
        if let Some(error) = line.postponed.take() {
            return Err(error);
        }
        self.note_evidence(&line);
        // If a later line refers to this line's REPLY, it gets the value that was read back.
        if let Some(found) = line.found {
            self.state.progress.history[index].reply = Some(found);
        }
        Ok(())
    }

    fn carry_out(&mut self, instruction: &Instruction<'_>, line: &mut RunningLine<'_>) -> StepResult {
        match instruction {
            Instruction::RoundTrip => {
                round_trip(self.model, self.state.dialogue.encoding, line)?;
                self.note_done(line);
            }
            Instruction::Message(message) => self.carry_out_message(message, line)?,
            Instruction::Locate(class) => line.object = self.object_of(line.step, line.index, *class)?,
            Instruction::Forward(forwarding) => self.forward(*forwarding, line.object.as_ref())?,
            Instruction::Save(save) => line.before = self.save(save, line)?,
            Instruction::LookUp => self.look_up(line)?,
            Instruction::ReadReference(name, fields) => line.copied = self.read_reference(line, name, fields)?,
            Instruction::Send => {
                self.begin_listening(line)?;
                self.send_trigger(line)?;
            }
            // A lab may waive the wrong error for an invalid value. So that failure is postponed, and the line still
            // checks that nothing changed.
            Instruction::Answer(answer) => match self.judge_answer(answer, line) {
                Err(StepError::Judged(verdict, reason))
                    if reason.symptom == Symptom::WrongError
                        && answer.outcome == RequiredOutcome::Refusal(RefusalGrounds::Value) =>
                {
                    line.postponed = Some(StepError::Judged(verdict, reason));
                }
                judged => judged?,
            },
            Instruction::Wait(time) => {
                self.note_done(line);
                self.begin_listening(line)?;
                self.record(wait_timer(TimerEvent::Set(micros(*time))));
            }
            Instruction::Events(checks) => {
                let judged = self.check_events(checks, line);
                if let Operation::Wait(..) = line.step.form.operation {
                    self.record(wait_timer(if judged.is_ok() { TimerEvent::Expired } else { TimerEvent::Stopped }));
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
            Instruction::Scoped(scoped) => self.carry_out_scoped(scoped, line)?,
        }
        Ok(())
    }

    /// Marks a line that sends no request as carried out, so that later lines can refer to it.
    pub(crate) fn note_done(&mut self, line: &RunningLine<'_>) {
        self.state.progress.note(line.index, line.object.as_ref(), line.value.clone(), None);
        self.state.progress.carried_out[line.index] = true;
    }

    /// Notes whether a line that passed was seen to change the element (`shown`), or changed nothing (`idle`).
    ///
    /// A SET of the value that an attribute already holds proves nothing, because an element that ignores the SET
    /// passes too. But an expected event, or a change in another attribute, does show an effect.
    fn note_evidence(&mut self, line: &RunningLine<'_>) {
        let steps = line.procedure.steps;
        if line.step.form.phase != Phase::Main {
            return;
        }
        // In a block with branches, another branch may have caused the difference.
        let has_read_difference = self.link.is_none() && self.state.readings.differences > line.differences;
        let has_seen_more = line.has_seen_event || has_read_difference;
        let readings = line.step.form.reply.zip(value_before(self.model, line)).zip(line.found.as_ref());
        let is_as_before = readings.is_some_and(|((ty, before), found)| self.model.schema.same(ty, &before, found));
        let progress = &mut self.state.progress;
        if !line.step.is_change() {
            // An effect that a GET or a WAIT sees counts for the last change before it.
            let last_change = steps[..line.index].iter().rposition(Step::is_change);
            if has_seen_more && last_change.is_some() && progress.idle.last() == last_change.as_ref() {
                progress.shown.extend(progress.idle.pop());
            }
        } else if !is_as_before || has_seen_more {
            progress.shown.push(line.index);
        } else if !steps[line.index..].iter().any(|later| later.form.phase == Phase::Main && later.must_be_refused()) {
            // A line that comes before one that must be refused only prepares for it, and is not listed as idle.
            progress.idle.push(line.index);
        }
    }
}

fn wait_timer(change: TimerEvent) -> Record {
    Record::Timer { name: "wait".into(), change }
}
