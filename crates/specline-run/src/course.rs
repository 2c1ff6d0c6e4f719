//! Carries out the stages of a case: getting ready, its lines, its TEARDOWN lines, and putting the element back.

use itertools::Itertools;
use specline_case::{Flow, Operation, Step};
use specline_element::actual_class;
use specline_gdmo::x721::EVENT_FORWARDING_DISCRIMINATOR;
use specline_procedure::{Instruction, Procedure, Stage, TeardownRole};

use crate::conversation::{Attempt, Conversation, Setback, registration};
use crate::record::Purpose;
use crate::{Debt, Object, Reason, Record, Symptom, Verdict};

/// Whether a case goes on to its next stage.
#[derive(PartialEq)]
enum Next {
    Continue,
    End,
}

impl Conversation<'_> {
    /// Carries out a procedure. What goes wrong is in the findings.
    pub(crate) fn case(&mut self, procedure: &Procedure<'_>) {
        let older_debts = self.state.ledger.debts().count();
        let prepared = self.prepare(procedure);
        self.state.findings.note(None, prepared);
        for stage in &procedure.stages {
            match self.stage(procedure, stage, older_debts) {
                Ok(Next::Continue) => {}
                Ok(Next::End) => return,
                Err(setback) => {
                    self.state.findings.note(None, Err(setback));
                    if self.is_cleaning_up {
                        return;
                    }
                }
            }
        }
    }

    fn stage(&mut self, procedure: &Procedure<'_>, stage: &Stage, older_debts: usize) -> Attempt<Next> {
        let has_verdict = self.state.findings.verdict.is_some();
        match stage {
            Stage::Require(_) | Stage::SaveEarly(_) | Stage::Survey(_) | Stage::ForwardForBlock(_) | Stage::Run(_)
                if has_verdict => {}
            Stage::Require(line) => self.outermost(procedure, &Flow::Step(*line)),
            Stage::SaveEarly(lines) => self.save_early(procedure, lines)?,
            Stage::Survey(lines) => self.survey(procedure, lines)?,
            Stage::Begin if has_verdict => return self.abandon(older_debts).map(|()| Next::End),
            Stage::Begin => self.owe_teardowns(procedure.steps, 0),
            Stage::ForwardForBlock(watcher) => {
                let arranged = self.forward_for_block(procedure, *watcher);
                self.state.findings.note(*watcher, arranged);
            }
            Stage::Run(part) => self.outermost(procedure, part),
            Stage::TearDown { line, role } => {
                self.begin_cleaning_up()?;
                return self.tear_down(procedure, *line, *role);
            }
            Stage::Restore => {
                self.begin_cleaning_up()?;
                self.stop_forwarding()?;
                self.state.progress.hands_changes_on = self.may_hand_changes_on();
                if !self.state.progress.hands_changes_on {
                    self.put_back()?;
                }
            }
            Stage::Resurvey => self.resurvey()?,
        }
        Ok(Next::Continue)
    }

    /// Whether the case has passed in a series, so that the next begins with the attributes as they are.
    fn may_hand_changes_on(&self) -> bool {
        let state = &*self.state;
        let has_passed = state.findings.verdict.is_none() && state.journal_failure.is_none();
        let has_only_attributes = state.ledger.debts().all(|(_, debt)| matches!(debt, Debt::Attribute { .. }));
        state.is_in_series && has_passed && has_only_attributes && !self.is_asked_to_stop()
    }

    /// Restores, and notes what stays changed. After a lost link that is left to `mend`.
    pub(crate) fn put_back(&mut self) -> Attempt {
        self.is_cleaning_up = true;
        self.restore()?;
        if self.state.findings.link_failure.is_none() {
            self.note_unrestored();
        }
        Ok(())
    }

    /// Learns which objects there are, before any trigger changes that.
    fn prepare(&mut self, procedure: &Procedure<'_>) -> Attempt {
        self.may_go_on()?;
        for (step, instructions) in procedure.steps.iter().zip(&procedure.lines) {
            let is_unaddressed = step.at.is_none() && !matches!(step.form.operation, Operation::Create(_));
            for instruction in instructions {
                match instruction {
                    Instruction::Locate(class) if is_unaddressed => self.find_usual_object(*class)?,
                    Instruction::Object(check) if !check.is_own && check.expectation.at.is_none() => {
                        self.find_usual_object(check.class)?;
                    }
                    // The runner's own discriminator is told from these if its name is lost.
                    Instruction::Events(checks) if !checks.is_empty() => {
                        self.usual_census(&[EVENT_FORWARDING_DISCRIMINATOR.oid()])?;
                    }
                    Instruction::LookUp if let (None, Operation::Create(class)) = (&step.at, step.form.operation) => {
                        self.update_census(&[registration(&self.model[class].head)?])?;
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Ends a case that has sent no trigger, so that none of the attributes which it saved has changed.
    fn abandon(&mut self, older_debts: usize) -> Attempt {
        self.is_cleaning_up = true;
        let own_debts = self.state.ledger.debts().skip(older_debts);
        let saved = own_debts.filter(|(_, debt)| matches!(debt, Debt::Attribute { .. })).map(|(number, _)| number);
        for number in saved.collect_vec() {
            self.settle(number);
        }
        if self.state.findings.link_failure.is_none() && self.state.progress.forwarding.is_some() {
            self.stop_forwarding()?;
        }
        // The older debts are those of the cases before it in a series.
        if self.state.findings.link_failure.is_none() {
            self.put_back()?;
        }
        Ok(())
    }

    fn begin_cleaning_up(&mut self) -> Attempt {
        let has_begun = std::mem::replace(&mut self.is_cleaning_up, true);
        if has_begun || self.state.findings.link_failure.is_none() { Ok(()) } else { self.reconnect() }
    }

    fn tear_down(&mut self, procedure: &Procedure<'_>, index: usize, role: TeardownRole) -> Attempt<Next> {
        let step = &procedure.steps[index];
        self.state.progress.forget_refused();
        if self.state.progress.lacks_object(procedure.steps, index) {
            self.pass_over(step);
            return Ok(Next::Continue);
        }
        // A resumed run begins this case anew, since the journal shows no trigger. It must not tear down twice.
        let is_premature = self.state.journal_failure.is_some() && !self.state.progress.has_sent;
        let attempt = if is_premature { Ok(()) } else { self.step(procedure, index) };
        if let Err(Setback::Rig(_)) = attempt {
            self.state.findings.note(Some(index), attempt);
            self.reconnect()?;
            // A later line could blur what a reading shows of this one, so the later lines wait for `mend` with it.
            return Ok(if self.has_readable_unanswered() { Next::End } else { Next::Continue });
        }
        let debt = self.state.progress.teardown_debts[index].take();
        self.judge_teardown(procedure.steps, index, role, attempt);
        if let Some(number) = debt {
            self.settle(number);
        }
        Ok(Next::Continue)
    }

    /// Notes the failure of a TEARDOWN line. If that leaves the element changed, what undoes the change is owed again.
    fn judge_teardown(&mut self, steps: &[Step], index: usize, role: TeardownRole, attempt: Attempt) {
        let step = &steps[index];
        let Err(Setback::Judged(verdict, reason)) = &attempt else { return };
        if (*verdict, reason.symptom) == (Verdict::Blocked, Symptom::Unresolved) {
            return self.pass_over(step);
        }
        // After an earlier failure, the line's expectations may not fit the state that the element is in.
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
        if unrestored.is_some() && self.state.progress.has_taken_name(steps, index) {
            let line = step.to_string(self.model);
            self.record(Record::Doubt(format!("delete the case's own object, and then send {line}")));
        } else if unrestored.is_some() {
            self.owe_again(steps, if role == TeardownRole::Check { 0..index + 1 } else { index..index + 1 });
        }
        // After a failure, it is no news that there is nothing to tear down.
        let findings = &mut self.state.findings;
        if unrestored.is_some() || findings.verdict.is_none() {
            findings.unrestored.extend(unrestored);
            findings.note(Some(index), attempt);
        }
    }

    fn pass_over(&mut self, step: &Step) {
        self.record(Record::Note(format!("passed over: {}", step.to_string(self.model))));
    }

    /// After a lost link nothing that was read holds. Asks something harmless, so that no TEARDOWN is lost on a dead
    /// link. Any answer will do.
    pub(crate) fn reconnect(&mut self) -> Attempt {
        self.state.ledger.doubt_all();
        self.state.readings.forget();
        let owed = self.state.ledger.debts().find_map(|(_, debt)| debt.object().cloned());
        let last = || Object { class: actual_class(), name: self.state.last_name.0.clone() };
        self.exists(Purpose::Probe, &owed.unwrap_or_else(last)).map(drop)
    }

    pub(crate) fn note_unrestored(&mut self) {
        for reason in self.state.ledger.reasons(self.model).collect_vec() {
            self.state.findings.note(None, Err(Setback::Judged(Verdict::Fail, reason.clone())));
            self.state.findings.unrestored.push(reason);
        }
    }
}
