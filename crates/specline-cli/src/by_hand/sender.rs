//! Reads a text of spec-lines, sends them, and prints what comes back.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use specline_case::{Address, Case, LineHistory, Step};
use specline_command::{Console, Failure, counted};
use specline_element::{Reply, Request, Scope, Service};
use specline_gdmo::{Model, ObjectName};
use specline_lab::Route;
use specline_link::AdapterAddress;
use specline_load::LoadedInput;
use specline_plan::{HandLines, HandReader};
use specline_report::printable;
use specline_run::{Halt, HandMessage, HandOutcome, Symptom, show};
use specline_runtime::by_hand::HandSession;
use specline_runtime::target::Destination;
use specline_source::{Diagnostic, SourceFile, Topic};

/// Sends one text after another to one element.
pub(crate) struct Sender<'s> {
    input: &'s LoadedInput,
    session: HandSession<'s>,
    lines: LineSender<'s>,
}

/// The part of a [`Sender`] that works during a turn.
struct LineSender<'s> {
    model: &'s Model,
    destination: &'s Destination,
    reader: HandReader<'s>,
    /// The names in the replies since they were last taken.
    names: BTreeSet<ObjectName>,
    /// `Some` while the lines stand for several reads. It has the first line of the last reply.
    sweep_heading: Option<String>,
}

impl<'s> Sender<'s> {
    /// With `sends_each`, a change may stand for several triggers.
    pub(crate) fn new(input: &'s LoadedInput, destination: &'s Destination, sends_each: bool) -> Result<Self, Failure> {
        let reader = input.hand_reader(sends_each);
        let lines =
            LineSender { model: &input.model, destination, reader, names: BTreeSet::new(), sweep_heading: None };
        Ok(Self { input, session: HandSession::new(input, destination)?, lines })
    }

    /// Sends the lines of a text. If any of them has a mistake or lacks consent, none is sent.
    pub(crate) fn send(&mut self, source: &Arc<SourceFile>) -> Result<(), Failure> {
        let lines = self.lines.reader.read(&self.input.write_out(source)?)?;
        self.send_lines(&lines)
    }

    /// Sends lines that have been expanded, unless one of them lacks consent.
    pub(crate) fn send_lines(&mut self, lines: &HandLines) -> Result<(), Failure> {
        let destination = self.lines.destination;
        for case in lines.cases.iter().filter(|case| !destination.sends_messages_of(case)) {
            if let Some(step) = case.steps.iter().find(|step| step.form.is_message()) {
                let message = "a VALUE line cannot be sent by hand, except to a device";
                let hint = "name the device with `--target`, and give it only VALUE and WAIT lines";
                return Err(Diagnostic::error(Topic::Meaning, &step.form.span, message).hint(hint).into());
            }
        }
        let own_part = |case: &Case| Case { steps: case.steps[lines.recalled.len()..].to_vec(), ..case.clone() };
        let own_parts = lines.cases.iter().map(own_part).collect_vec();
        let sends = |case: &&Case| case.involves_element() || case.is_dialogue();
        destination.check_cases(own_parts.iter().filter(sends).cloned().map(Ok))?;
        Console::problems(&lines.warnings);
        for note in &lines.notes {
            Console::say(format_args!("note: {note}"));
        }
        let steps = own_parts.into_iter().flat_map(|case| case.steps).collect_vec();
        self.session.take_turn(&steps, |session| self.lines.send_cases(session, lines))
    }

    /// The names of the objects that have answered since the last call.
    pub(crate) fn take_names(&mut self) -> BTreeSet<ObjectName> {
        std::mem::take(&mut self.lines.names)
    }

    /// Releases the association before a wait for input, since an element may accept only one. An adapter that was
    /// started by a command serves nobody else, and is kept running.
    pub(crate) fn idle(&mut self) {
        let route = self.lines.destination.equipment().map(|target| &target.route);
        if !matches!(route, Some(Route::Adapter(AdapterAddress::Command { .. }))) {
            self.session.hang_up();
        }
    }

    /// Releases the association.
    pub(crate) fn close(mut self) {
        self.session.hang_up();
    }
}

impl LineSender<'_> {
    /// A failure ends the sending, unless the lines only read. Then it ends only its own case.
    fn send_cases(&mut self, session: &mut HandSession<'_>, lines: &HandLines) -> Result<(), Failure> {
        let is_sweep = lines.only_reads && lines.cases.len() > 1;
        self.sweep_heading = is_sweep.then(String::new);
        let mut failed = 0;
        for case in &lines.cases {
            session.renew_connection(case.is_dialogue())?;
            let outcome = self.send_case(session, case, lines);
            session.renew_connection(false)?;
            match outcome {
                Err(failure @ Failure::Failed(_)) if is_sweep => {
                    Console::failure(&failure);
                    failed += 1;
                }
                outcome => outcome?,
            }
        }
        if failed > 0 {
            return Err(Failure::Failed(format!("{failed} of {} failed", counted(lines.cases.len(), "read"))));
        }
        Ok(())
    }

    fn send_case(&mut self, session: &mut HandSession<'_>, case: &Case, lines: &HandLines) -> Result<(), Failure> {
        let mut history = lines.recalled.clone();
        while let Some(step) = case.steps.get(history.len()) {
            let outcome = session.send(case, &history)?;
            self.reader.remember(&outcome.history);
            history.push(outcome.history.clone());
            let printed = match self.print(step, &outcome) {
                // Changes are not left half done because nobody reads the replies.
                Err(Failure::OutputClosed) if !lines.only_reads => Ok(()),
                printed => printed,
            };
            let judged = self.judge(step, outcome).and(printed);
            let unsent = case.steps.len() - history.len();
            if judged.is_err() && unsent > 0 {
                Console::say(format_args!("note: {} not sent", counted(unsent, "later line")));
            }
            judged?;
        }
        Ok(())
    }

    fn print(&mut self, step: &Step, outcome: &HandOutcome) -> Result<(), Failure> {
        for (request, replies) in &outcome.exchanges {
            if !matches!(request.service, Service::Get(_)) && replies.is_some() {
                Console::say(printable(&format!("sent {}", self.as_sent(step, request, &outcome.history))));
            }
            if let Some(replies) = replies {
                self.print_replies(request, replies)?;
            }
        }
        for message in &outcome.messages {
            match message {
                HandMessage::Sent(text) => Console::say(printable(&format!("sent {text}"))),
                HandMessage::Reply(text) => Console::print(printable(text))?,
                HandMessage::Closed => Console::say("note: the device has closed the connection"),
            }
        }
        for event in &outcome.events {
            Console::print(format_args!("EVENT {}", printable(&show::event(self.model, event))))?;
        }
        Ok(())
    }

    fn print_replies(&mut self, request: &Request, replies: &[Reply]) -> Result<(), Failure> {
        let is_selection = request.scope != Scope::BaseObject || request.filter.is_some();
        // An empty result ends a series of linked replies.
        let mut shown = replies.iter().filter(|reply| **reply != Reply::default()).collect_vec();
        if shown.is_empty() && !is_selection {
            shown.extend(replies.first());
        }
        for reply in &shown {
            let is_there = !reply.refusal.as_ref().is_some_and(|refusal| refusal.is_no_such_object());
            if is_there {
                self.names.insert(reply.name.clone().unwrap_or_else(|| request.name.clone()));
            }
            let text = printable(&show::reply(self.model, request, reply));
            let (heading, body) = text.split_once('\n').unwrap_or_default();
            let last_heading = self.sweep_heading.as_mut().map(|last| std::mem::replace(last, heading.into()));
            Console::print(if last_heading.as_deref() == Some(heading) { body } else { &text })?;
        }
        if is_selection {
            Console::say(format_args!("{} answered", counted(shown.len(), "object")));
        }
        Ok(())
    }

    /// A line with its object and its value spelled out.
    fn as_sent(&self, step: &Step, request: &Request, history: &LineHistory) -> String {
        let is_named = step.at.is_some() || request.is_scoped() || !step.form.operation.creates_or_deletes();
        let at = is_named.then(|| Address::Name(request.name.clone()));
        Step { at, value: history.value.clone().or(step.value.clone()), ..step.clone() }.to_string(self.model)
    }

    fn judge(&self, step: &Step, outcome: HandOutcome) -> Result<(), Failure> {
        let operation = step.form.operation;
        let line = format!("{} {}", operation.verb().keyword(), operation.name(self.model));
        let line = line.trim_end();
        let is_unanswered = outcome.exchanges.iter().any(|(_, replies)| replies.is_none());
        Err(match (outcome.halt, outcome.failure) {
            (Some(Halt::Stopped), _) => Failure::Rig(format!("{line} was interrupted")),
            (Some(halt), _) if is_unanswered && step.is_change() => Failure::Rig(printable(&format!(
                "on {}: {halt}\n{line} got no reply, so it may or may not have been carried out",
                self.destination
            ))),
            (Some(halt), _) => Failure::Rig(printable(&format!("on {}: {halt}", self.destination))),
            (None, Some(_)) if outcome.is_excused && self.sweep_heading.is_some() => return Ok(()),
            (None, Some(reason)) if reason.symptom == Symptom::Refused => {
                Failure::Failed(printable(&format!("{line} was refused: {}", reason.actual)))
            }
            (None, Some(reason)) => Failure::Failed(printable(&format!("{line}: {reason}"))),
            (None, None) => return Ok(()),
        })
    }
}
