//! Checks with a test's probe that a device is alive: before a case, so that a dead device is not blamed on it, and
//! afterwards, to find the message that killed it.

use std::sync::Arc;

use specline_case::{Case, Probe, Test};
use specline_element::{Element, RigError};
use specline_procedure::{LifeCheck, Procedure};

use crate::executor::{Executor, StepError, StepResult};
use crate::messages::{Dialogue, device};
use crate::progress::CaseProgress;
use crate::{Halt, Journal, Reason, Runner, Symptom, Verdict};

/// What is known of whether the device is alive.
#[derive(Default)]
pub(crate) struct Liveness {
    /// The test of the running case or the last one, if that case is a dialogue on a device.
    pub test: Option<Arc<Test>>,
    /// The probe that the device has answered since the last case. It is forgotten when another run has used the device.
    pub answered: Option<Probe>,
    /// The id of the last case that sent an invalid message.
    last_invalid: Option<String>,
}

impl Liveness {
    /// The words that name the last invalid message as a possible cause of a death that was noticed later.
    fn earlier_suspect(&self) -> String {
        let words = |id| format!("; the last invalid message before that was sent by case {id}");
        self.last_invalid.as_ref().map(words).unwrap_or_default()
    }
}

impl Runner {
    /// Before a dialogue, makes sure that the device is there, and connects to it. If this fails, do not run the case.
    pub fn reach_device(
        &mut self,
        case: &Case,
        element: &mut dyn Element,
        journal: &mut dyn Journal,
    ) -> Result<(), Halt> {
        self.between_cases(element, journal, |executor, _| {
            executor.begin_dialogue(case);
            let liveness = &executor.state.liveness;
            let is_due = liveness.answered != case.test.probe;
            let suspect = liveness.earlier_suspect();
            let probed = if is_due { executor.require_life() } else { Ok(()) };
            match probed.and_then(|()| Ok(device(executor.element)?.connect()?)) {
                Err(StepError::Rig(error)) => Err(RigError::link(format!("{error}{suspect}")).into()),
                outcome => outcome,
            }
        })
    }
}

impl Executor<'_> {
    /// Notes whether the case is a dialogue on a device, and returns that.
    pub(crate) fn begin_dialogue(&mut self, case: &Case) -> bool {
        let is_on_device = case.is_dialogue() && self.element.device().is_some();
        self.state.liveness.test = is_on_device.then(|| Arc::clone(&case.test));
        self.state.dialogue = Dialogue::in_encoding(case.test.encoding);
        is_on_device
    }

    /// Closes the connection of the dialogue with this `id`, and judges whether the device has survived it.
    pub(crate) fn end_dialogue(&mut self, procedure: &Procedure<'_>, test: &Test, id: &str) {
        let check = LifeCheck::of(procedure.steps);
        if let Err(no_device) = device(self.element).map(|device| device.hang_up()) {
            // Nothing could answer the probe that the case needs.
            if test.probe.is_some() && check.suspect.is_some() && self.state.findings.verdict.is_none() {
                self.state.findings.note(check.suspect, Err(no_device));
            }
            return;
        }
        let state = &mut *self.state;
        state.liveness.answered = None;
        let was_sent = |&line: &usize| state.progress.carried_out[line];
        let invalid = check.suspect.filter(was_sent).filter(|&line| procedure.steps[line].invalid.is_some());
        let unanswered = state.findings.reasons.iter().find(|reason| reason.symptom == Symptom::NoReply);
        // A line that could not be sent is not the cause, but the last one before it may be.
        let unanswered = unanswered.and_then(|reason| (0..=reason.step?).rfind(was_sent));
        // A device may answer a message, and then die of it.
        let last = (0..procedure.steps.len()).rfind(|line| was_sent(line) && procedure.steps[*line].form.is_message());
        let suspect = invalid.or(unanswered).or(check.suspect.filter(was_sent)).or(last);
        let is_cut_short = state.findings.link_failure.is_some() || self.is_asked_to_stop();
        match (&test.probe, suspect) {
            (Some(probe), Some(line)) if !is_cut_short => self.judge_life(probe, line, invalid.is_some()),
            _ if self.state.findings.verdict.is_some() => {}
            (Some(_), Some(_)) => {
                self.state.findings.note(None, Err(StepError::Stopped));
            }
            _ => self.require_confirmation(check),
        }
        if invalid.is_some() {
            self.state.liveness.last_invalid = Some(id.into());
        }
    }

    /// Without a probe, a case cannot pass if the device has been silent since one of its messages.
    fn require_confirmation(&mut self, check: LifeCheck) {
        if check.unconfirmed.is_some() {
            let expected = "an expected reply to this or a later message, or to a probe after `ALIVE`";
            let actual = "the test asks for none, so a device that is dead or absent would pass too";
            let reason = Reason::new(Symptom::Unconfirmed, expected, actual);
            self.state.findings.note(check.unconfirmed, Err(StepError::Judged(Verdict::Inconclusive, reason)));
        }
    }

    /// Sends the probe after a case. If the device is dead, that is the case's first reason, whatever else went wrong.
    fn judge_life(&mut self, probe: &Probe, line: usize, is_invalid: bool) {
        let why = match self.send_probe(probe) {
            Ok(Ok(())) => return,
            Ok(Err(why)) => why,
            Err(error) => {
                self.state.findings.note(None, Err(error));
                return;
            }
        };
        let suspect = if is_invalid { String::new() } else { self.state.liveness.earlier_suspect() };
        let reason = Reason::new(Symptom::Dead, probe.step.form.closing().trim(), format!("{why}{suspect}"));
        let findings = &mut self.state.findings;
        findings.verdict = Some(Verdict::Fail);
        findings.reasons.insert(0, Reason { step: Some(line), ..reason });
        findings.link_failure = Some(dead(&why));
    }

    /// After a link failure in a dialogue, checks that the device is there again.
    pub(crate) fn reconnect_to_device(&mut self) -> StepResult {
        self.require_life()?;
        let device = device(self.element)?;
        device.hang_up();
        let connected = device.connect();
        device.hang_up();
        Ok(connected?)
    }

    /// Sends the probe, if the test has one. A device that does not answer it is a failure of the link.
    fn require_life(&mut self) -> StepResult {
        let Some(probe) = self.state.liveness.test.as_ref().and_then(|test| test.probe.clone()) else { return Ok(()) };
        Ok(self.send_probe(&probe)?.map_err(|why| dead(&why))?)
    }

    /// Sends a probe on a connection of its own. The inner error says why the device does not count as alive.
    fn send_probe(&mut self, probe: &Probe) -> StepResult<Result<(), String>> {
        device(self.element)?.hang_up();
        let steps = std::slice::from_ref(&probe.step);
        let probing = Dialogue::in_encoding(self.state.dialogue.encoding).probing();
        let dialogue = std::mem::replace(&mut self.state.dialogue, probing);
        let progress = std::mem::replace(&mut self.state.progress, CaseProgress::new(steps));
        let was_cleaning_up = std::mem::replace(&mut self.is_cleaning_up, true);
        let outcome = self.run_line(&Procedure::on_device(self.model, steps), 0);
        self.is_cleaning_up = was_cleaning_up;
        self.state.progress = progress;
        self.state.dialogue = dialogue;
        device(self.element)?.hang_up();
        self.state.liveness.answered = outcome.is_ok().then(|| probe.clone());
        match outcome {
            Ok(()) => Ok(Ok(())),
            Err(StepError::Judged(Verdict::Fail, reason)) => Ok(Err(reason.actual)),
            Err(StepError::Judged(_, reason)) => {
                Err(RigError::own(format!("the probe cannot be sent: {}", reason.actual)).into())
            }
            Err(StepError::Rig(error)) if error.is_link => Ok(Err(error.message)),
            Err(error) => Err(error),
        }
    }
}

fn dead(why: &str) -> RigError {
    RigError::link(format!("the device does not answer the probe as expected: {why}"))
}
