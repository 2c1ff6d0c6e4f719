//! Carries out the stages of a case: preparation, the lines, the TEARDOWN lines and the restore.

use itertools::Itertools;
use specline_case::{Flow, Operation, Step};
use specline_element::actual_class;
use specline_gdmo::x721::EVENT_FORWARDING_DISCRIMINATOR;
use specline_procedure::{Instruction, Procedure, Stage, TeardownRole};

use crate::executor::{Executor, StepError, StepResult, registration};
use crate::record::Purpose;
use crate::{Debt, Object, Reason, Record, Symptom, Verdict};

/// Whether a case goes on to its next stage.
#[derive(PartialEq)]
enum Next {
    Continue,
    End,
}

impl Executor<'_> {
    /// Runs a case's procedure. Whatever goes wrong is noted in the findings.
    pub(crate) fn run_case(&mut self, procedure: &Procedure<'_>) {
        let older_debts = self.state.ledger.debts().count();
        let prepared = self.prepare(procedure);
        self.state.findings.note(None, prepared);
        for stage in &procedure.stages {
            match self.run_stage(procedure, stage, older_debts) {
                Ok(Next::Continue) => {}
                Ok(Next::End) => return,
                Err(error) => {
                    self.state.findings.note(None, Err(error));
                    if self.is_cleaning_up {
                        return;
                    }
                }
            }
        }
    }

    /// Runs one stage. `older_debts` is the number of debts that earlier cases of a series left.
    fn run_stage(&mut self, procedure: &Procedure<'_>, stage: &Stage, older_debts: usize) -> StepResult<Next> {
        let has_verdict = self.state.findings.verdict.is_some();
        match stage {
            Stage::Require(_) | Stage::SaveEarly(_) | Stage::Survey(_) | Stage::ForwardForBlock(_) | Stage::Run(_)
                if has_verdict => {}
            Stage::Require(line) => self.run_outermost(procedure, &Flow::Step(*line)),
            Stage::SaveEarly(lines) => self.save_early(procedure, lines)?,
            Stage::Survey(lines) => self.snapshot_objects(procedure, lines)?,
            Stage::Begin if has_verdict => return self.abandon(older_debts).map(|()| Next::End),
            Stage::Begin => self.owe_teardowns(procedure.steps, 0),
            Stage::ForwardForBlock(watcher) => {
                let arranged = self.forward_for_block(procedure, *watcher);
                self.state.findings.note(*watcher, arranged);
            }
            Stage::Run(part) => self.run_outermost(procedure, part),
            Stage::TearDown { line, role } => {
                self.begin_cleaning_up()?;
                return self.tear_down(procedure, *line, *role);
            }
            Stage::Restore => {
                self.begin_cleaning_up()?;
                self.stop_forwarding()?;
                self.state.progress.continues_series = self.may_continue_series();
                if !self.state.progress.continues_series {
                    self.restore_and_report()?;
                }
            }
            Stage::Resurvey => self.note_aftereffects()?,
        }
        Ok(Next::Continue)
    }

    /// Whether the case has passed in a series, so that the restore can wait and the next case inherits its changes.
    fn may_continue_series(&self) -> bool {
        let state = &*self.state;
        let has_passed = state.findings.verdict.is_none() && state.journal_failure.is_none();
        let has_only_attributes = state.ledger.debts().all(|(_, debt)| matches!(debt, Debt::Attribute { .. }));
        state.is_in_series && has_passed && has_only_attributes && !self.is_asked_to_stop()
    }

    /// Restores the element, and notes the debts that remain. After a link failure they are not noted yet, because
    /// [`Self::carry_out_debts`] will try them again.
    pub(crate) fn restore_and_report(&mut self) -> StepResult {
        self.is_cleaning_up = true;
        self.restore()?;
        if self.state.findings.link_failure.is_none() {
            self.note_unrestored();
        }
        Ok(())
    }

    /// Finds the objects that the case needs, before any trigger can create or delete one.
    fn prepare(&mut self, procedure: &Procedure<'_>) -> StepResult {
        self.check_may_continue()?;
        for (step, instructions) in procedure.steps.iter().zip(&procedure.lines) {
            let is_unaddressed = step.at.is_none() && !matches!(step.form.operation, Operation::Create(_));
            for instruction in instructions {
                match instruction {
                    Instruction::Locate(class) if is_unaddressed => self.locate_default_object(*class)?,
                    Instruction::Object(check) if !check.is_own && check.expectation.at.is_none() => {
                        self.locate_default_object(check.class)?;
                    }
                    // If the name of the runner's discriminator is lost, this list tells it from the older ones.
                    Instruction::Events(checks) if !checks.is_empty() => {
                        self.cached_object_list(&[EVENT_FORWARDING_DISCRIMINATOR.oid()])?;
                    }
                    Instruction::LookUp if let (None, Operation::Create(class)) = (&step.at, step.form.operation) => {
                        self.update_object_list(&[registration(&self.model[class].head)?])?;
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Ends a case that has sent no trigger. The attributes that it saved are unchanged, so their debts are dropped.
    fn abandon(&mut self, older_debts: usize) -> StepResult {
        self.is_cleaning_up = true;
        let own_debts = self.state.ledger.debts().skip(older_debts);
        let saved = own_debts.filter(|(_, debt)| matches!(debt, Debt::Attribute { .. })).map(|(number, _)| number);
        for number in saved.collect_vec() {
            self.settle(number);
        }
        if self.state.findings.link_failure.is_none() && self.state.progress.forwarding.is_some() {
            self.stop_forwarding()?;
        }
        // The older debts belong to the earlier cases of a series, which ends here.
        if self.state.findings.link_failure.is_none() {
            self.restore_and_report()?;
        }
        Ok(())
    }

    /// Marks the start of the clean-up. If the link failed during the case, first checks that the element answers.
    fn begin_cleaning_up(&mut self) -> StepResult {
        let has_begun = std::mem::replace(&mut self.is_cleaning_up, true);
        if has_begun || self.state.findings.link_failure.is_none() { Ok(()) } else { self.reconnect() }
    }

    /// Runs the TEARDOWN line at `index`.
    fn tear_down(&mut self, procedure: &Procedure<'_>, index: usize, role: TeardownRole) -> StepResult<Next> {
        let step = &procedure.steps[index];
        self.state.progress.forget_refused();
        if self.state.progress.lacks_object(procedure.steps, index) {
            self.skip_teardown_line(step);
            return Ok(Next::Continue);
        }
        // If the journal failed before the first trigger, a resumed run will start this case again and send its
        // TEARDOWN lines. They must not be sent twice, so they are not sent now.
        let is_premature = self.state.journal_failure.is_some() && !self.state.progress.has_sent;
        let result = if is_premature { Ok(()) } else { self.run_line(procedure, index) };
        if let Err(StepError::Rig(_)) = result {
            self.state.findings.note(Some(index), result);
            self.reconnect()?;
            // If a GET can show whether this line was carried out, a later line could spoil that evidence. So the later
            // lines stay debts, for `carry_out_debts`.
            return Ok(if self.has_readable_unanswered() { Next::End } else { Next::Continue });
        }
        let debt = self.state.progress.teardown_debts[index].take();
        self.judge_teardown(procedure.steps, index, role, result);
        if let Some(number) = debt {
            self.settle(number);
        }
        Ok(Next::Continue)
    }

    /// Notes the failure of a TEARDOWN line. If the element is left changed, the line becomes a debt again.
    fn judge_teardown(&mut self, steps: &[Step], index: usize, role: TeardownRole, result: StepResult) {
        let step = &steps[index];
        let Err(StepError::Judged(verdict, reason)) = &result else { return };
        if (*verdict, reason.symptom) == (Verdict::Blocked, Symptom::Unresolved) {
            return self.skip_teardown_line(step);
        }
        // After an earlier failure the element may be in another state than the line expects, so a wrong read-back
        // proves nothing.
        let reads_as_not_done = self.state.findings.verdict.is_none()
            && matches!(reason.symptom, Symptom::WrongValue | Symptom::Unreadable);
        let is_not_done = *verdict != Verdict::Skip && (reads_as_not_done || !self.state.progress.carried_out[index]);
        let task = match role {
            _ if !self.state.progress.has_lasting_effect => None,
            TeardownRole::Check => Some(format!("to leave {}", reason.expected)),
            TeardownRole::Undo if is_not_done => Some(format!("to send {}", step.to_string(self.model))),
            TeardownRole::Undo | TeardownRole::Other => None,
        };
        let unrestored = task.map(|task| Reason::new(Symptom::NotRestored, task, &reason.actual));
        if unrestored.is_some() {
            if self.state.progress.has_taken_name(steps, index) {
                let line = step.to_string(self.model);
                self.record(Record::Doubt(format!("delete the case's own object, and then send {line}")));
            } else {
                // A failed closing check means that none of the TEARDOWN lines can be relied on.
                let first = if role == TeardownRole::Check { 0 } else { index };
                self.owe_again(steps, first..index + 1);
            }
        }
        // If the case has already failed, the line may have had nothing to undo. Its failure is then reported only if
        // the element is left changed.
        let findings = &mut self.state.findings;
        // The runner cannot know whether a message had anything to undo, so it reports the failure of each.
        if unrestored.is_some() || findings.verdict.is_none() || step.form.is_message() {
            findings.unrestored.extend(unrestored);
            findings.note(Some(index), result);
        }
    }

    fn skip_teardown_line(&mut self, step: &Step) {
        self.record(Record::Note(format!("passed over: {}", step.to_string(self.model))));
    }

    /// After a link failure, forgets all readings and sends a harmless GET, so that no TEARDOWN line is wasted on a
    /// dead link. Any answer will do, even a refusal.
    pub(crate) fn reconnect(&mut self) -> StepResult {
        if self.state.liveness.test.is_some() {
            return self.reconnect_to_device();
        }
        self.state.ledger.mark_all_in_doubt();
        self.state.readings.forget();
        let owed = self.state.ledger.debts().find_map(|(_, debt)| debt.object().cloned());
        let object = owed.unwrap_or_else(|| Object { class: actual_class(), name: self.state.last_name.0.clone() });
        self.exists(Purpose::Probe, &object).map(drop)
    }

    /// Fails the case with `not-restored` for each remaining debt that has not been reported.
    pub(crate) fn note_unrestored(&mut self) {
        for reason in self.state.ledger.reasons(self.model).collect_vec() {
            self.state.findings.note(None, Err(StepError::Judged(Verdict::Fail, reason.clone())));
            self.state.findings.unrestored.push(reason);
        }
    }
}
