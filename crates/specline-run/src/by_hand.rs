//! Sends a line by hand. It takes the way of any other line, but nothing is saved before it or undone after it.

use specline_case::{Case, LineHistory, Operation};
use specline_element::{Element, Event, Reply, Request};
use specline_procedure::{Instruction, ScopedInstruction};

use crate::executor::{Executor, StepError, StepResult};
use crate::ledger::Ledger;
use crate::object_list::ObjectLists;
use crate::progress::CaseProgress;
use crate::{Halt, Reason, Runner, Verdict};

/// What is exchanged with the element for a line that is sent by hand.
#[derive(Default)]
pub(crate) struct Transcript {
    pub exchanges: Vec<(Request, Option<Vec<Reply>>)>,
    pub events: Vec<Event>,
    pub messages: Vec<HandMessage>,
}

/// Something that passed between the tester and a device, for a VALUE line that was sent by hand.
pub enum HandMessage {
    /// The line's message was sent. This is its text.
    Sent(String),
    /// A reply came. This is its value, or else its octets.
    Reply(String),
    /// The device closed the connection.
    Closed,
}

/// What came of a line that was sent by hand.
pub struct HandOutcome {
    /// What later lines can refer to. It is blank if the element did not carry the line out.
    pub history: LineHistory,
    /// The line's trigger, with its replies if they came. It is empty if no trigger was sent.
    pub exchanges: Vec<(Request, Option<Vec<Reply>>)>,
    /// The events that came while the line ran.
    pub events: Vec<Event>,
    /// For a VALUE line, its message and what followed.
    pub messages: Vec<HandMessage>,
    /// The reason, if the line was refused, had no object, or did not meet an expectation.
    pub failure: Option<Reason>,
    /// Whether a conforming element may fail so, as when the object lacks a conditional package.
    pub is_excused: bool,
    /// The reason, if the link failed or the user interrupted the line.
    pub halt: Option<Halt>,
}

impl Runner {
    /// Sends the first step of `case` that is not among the `earlier` lines. It makes no debt. If the line expects events,
    /// the caller must have had them forwarded.
    pub fn send_by_hand(&mut self, case: &Case, earlier: &[LineHistory], element: &mut dyn Element) -> HandOutcome {
        let steps = &case.steps;
        let index = earlier.len();
        let mut journal = std::io::sink();
        let mut executor = self.executor(element, &mut journal);
        let state = &mut *executor.state;
        state.readings.forget();
        state.deleted.clear();
        state.named_in_replies.clear();
        state.progress = CaseProgress::new(steps);
        state.progress.history[..index].clone_from_slice(earlier);
        state.transcript = Some(Transcript::default());
        let outcome = executor.run_by_hand(&Case { steps: steps[..=index].to_vec(), ..case.clone() });

        let state = &mut *executor.state;
        state.ledger = Ledger::default();
        state.overdue.clear();
        state.progress.forget_refused();
        if !matches!(steps[index].form.operation, Operation::Get(..) | Operation::Modify(..)) {
            // Objects may have come or gone, and they stay that way.
            state.object_lists = ObjectLists::default();
            state.located.clear();
        }
        let history = state.progress.history[index].clone();
        let Transcript { exchanges, events, messages } = state.transcript.take().unwrap_or_default();
        let is_excused = matches!(outcome, Err(StepError::Judged(Verdict::Skip, _)));
        let (failure, halt) = match outcome {
            Ok(()) => (None, None),
            Err(StepError::Judged(_, reason)) => (Some(reason), None),
            Err(StepError::Rig(error)) => (None, Some(Halt::Link(error))),
            Err(StepError::Stopped) => (None, Some(Halt::Stopped)),
        };
        HandOutcome { history, exchanges, events, messages, failure, is_excused, halt }
    }
}

impl Executor<'_> {
    /// Runs the last line of a case.
    fn run_by_hand(&mut self, case: &Case) -> StepResult {
        let index = case.steps.len() - 1;
        let step = &case.steps[index];
        let operation = step.form.operation;
        if let Some(class) = step.form.addressed_class()
            && step.at.is_none()
            && operation.is_request()
            && !matches!(operation, Operation::Create(_))
        {
            self.locate_default_object(class)?;
        }
        let mut procedure = self.procedure_for(case);
        let instructions = &mut procedure.lines[index];
        let expects_value = instructions.iter().any(|own| matches!(own, Instruction::Match(_)));
        let counts = step.form.expectations.iter().any(|own| own.quantity.is_some());
        instructions.retain(|instruction| is_done_by_hand(instruction, expects_value || counts));
        self.run_line(&procedure, index)
    }
}

/// Whether an instruction is carried out for a line that is sent by hand. Such a line costs one request, unless its
/// `EXPECT` asks for more.
fn is_done_by_hand(instruction: &Instruction<'_>, expects_value: bool) -> bool {
    match instruction {
        Instruction::Locate(_)
        | Instruction::Message(_)
        | Instruction::Send
        | Instruction::Answer(_)
        | Instruction::Wait(_)
        | Instruction::Events(_)
        | Instruction::Match(_)
        | Instruction::Object(_)
        | Instruction::Scoped(ScopedInstruction::Answer(_) | ScopedInstruction::Count(..)) => true,
        Instruction::ReadBack | Instruction::Scoped(ScopedInstruction::Select(_)) => expects_value,
        Instruction::RoundTrip
        | Instruction::Forward(_)
        | Instruction::Save(_)
        | Instruction::LookUp
        | Instruction::ReadReference(..)
        | Instruction::Compare(_)
        | Instruction::CompareWithReference
        | Instruction::Scoped(ScopedInstruction::Compare(_))
        | Instruction::Unchanged
        | Instruction::Presence(_) => false,
    }
}
