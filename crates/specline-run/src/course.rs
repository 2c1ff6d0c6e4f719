//! The course of one case: getting ready, its lines, its TEARDOWN lines, and putting the element back.

use itertools::Itertools;
use specline_case::element::actual_class;
use specline_case::{Expected, Flow, Operation, Phase, Step};
use specline_gdmo::{Class, Id};

use crate::conversation::{Attempt, Conversation, Setback};
use crate::events::expects_events;
use crate::findings::Findings;
use crate::record::Purpose;
use crate::step::needs_object;
use crate::{Debt, Doubt, Object, Reason, Record, Symptom, Verdict};

impl Conversation<'_> {
    pub(crate) fn case(&mut self, steps: &[Step]) -> Findings {
        let mut findings = Findings::default();
        if !findings.note(None, self.prepare(steps)) {
            return findings;
        }
        let teardown = steps.iter().position(|step| step.form.phase == Phase::Teardown).unwrap_or(steps.len());
        let mut parts = Flow::of(steps[..teardown].iter().map(|step| &step.form)).into_iter().peekable();
        // An element that is not as the case needs it is somebody else's, and not for the TEARDOWN lines to change.
        let is_gate = |step: &Step| step.form.phase == Phase::Setup && step.form.is_check();
        let gate = parts.next_if(|part| *part == Flow::Step(0) && is_gate(&steps[0]));
        gate.iter().for_each(|part| self.outermost(steps, part));
        if self.state.findings.verdict.is_some() {
            return std::mem::take(&mut self.state.findings);
        } else if !findings.note(None, self.save_in_advance(steps)) {
            return findings;
        }
        self.owe_teardowns(steps, 0);
        for part in parts {
            if self.state.findings.verdict.is_none() {
                self.outermost(steps, &part);
            }
        }
        (findings, self.is_cleaning_up) = (std::mem::take(&mut self.state.findings), true);
        let attempt = self.clean_up(steps, teardown, &mut findings);
        if findings.note(None, attempt) && findings.link_failure.is_none() {
            self.note_unrestored(&mut findings);
        }
        findings
    }

    /// Learns which objects there are before any trigger changes that.
    fn prepare(&mut self, steps: &[Step]) -> Attempt {
        self.may_go_on()?;
        for class in steps.iter().flat_map(unaddressed_classes) {
            match self.usual_object(class) {
                Ok(_) | Err(Setback::Judged(..)) => {}
                Err(setback) => return Err(setback),
            }
        }
        if steps.iter().any(|step| expects_events(&step.form)) {
            self.usual_census()?;
        }
        Ok(())
    }

    fn clean_up(&mut self, steps: &[Step], teardown: usize, findings: &mut Findings) -> Attempt {
        if findings.link_failure.is_some() {
            self.state.ledger.doubt_all();
            self.probe()?;
        }
        // Where the last line checks the element, it alone says whether the others have done their work.
        let check = steps.len().checked_sub(1).filter(|&last| last >= teardown && steps[last].form.is_check());
        for index in teardown..steps.len() {
            let (step, had_passed) = (&steps[index], findings.verdict.is_none());
            self.state.progress.forget_refused();
            let attempt = self.step(steps, index);
            if let Err(Setback::Rig(_)) = attempt {
                findings.note(Some(index), attempt);
                self.state.ledger.doubt_all();
                self.probe()?;
                // A later line could blur what a reading shows of this one, so they wait for `mend` with it.
                if self.has_readable_unanswered() {
                    return Ok(());
                }
                continue;
            }
            self.state.progress.teardown_debts[index].take().into_iter().for_each(|number| self.settle(number));
            let Err(Setback::Judged(verdict, reason)) = &attempt else { continue };
            if (*verdict, reason.symptom) == (Verdict::Blocked, Symptom::Unresolved) {
                self.record(Record::Note(format!("passed over: {}", step.to_string(self.model))));
                continue;
            }
            let left_to_do = match check {
                _ if !self.state.progress.has_lasting_effect => None,
                Some(check) => (check == index).then(|| format!("to leave {}", reason.expected)),
                None => {
                    let is_undone =
                        *verdict != Verdict::Skip && !self.state.progress.carried_out[index] && is_change(step);
                    is_undone.then(|| format!("to send {}", step.to_string(self.model)))
                }
            };
            let unrestored = left_to_do.map(|task| Reason::new(Symptom::NotRestored, task, &reason.actual));
            // After a failure, it is no news that there is nothing to tear down.
            if unrestored.is_some() || had_passed {
                findings.unrestored.extend(unrestored);
                findings.note(Some(index), attempt);
            }
        }
        self.forward(None)?;
        self.restore()
    }

    /// Asks something harmless, so that no TEARDOWN is lost on a dead link. Any answer will do.
    fn probe(&mut self) -> Attempt {
        let owed = self.state.ledger.debts().find_map(|(_, debt)| debt.object().cloned());
        let last = || Object { class: actual_class(), name: self.state.last_name.0.clone() };
        self.exists(Purpose::Probe, &owed.unwrap_or_else(last)).map(drop)
    }

    pub(crate) fn note_unrestored(&mut self, findings: &mut Findings) {
        for reason in self.state.ledger.reasons(self.model).collect_vec() {
            findings.note(None, Err(Setback::Judged(Verdict::Fail, reason.clone())));
            findings.unrestored.push(reason);
        }
    }

    pub(crate) fn mend(&mut self, doubts: &mut Vec<Doubt>) -> Attempt {
        self.probe()?;
        for (number, debt) in self.state.ledger.debts().map(|(number, debt)| (number, debt.clone())).collect_vec() {
            let task = match &debt {
                Debt::Forwarding(others) if self.find_forwarding(others)? => None,
                Debt::Unnamed(_) | Debt::Forwarding(_) => Some(debt.to_string(self.model)),
                Debt::Teardown(line) | Debt::Unanswered(line) => self.make_up_teardown(number, &debt, line)?,
                Debt::Attribute { .. } | Debt::Object(_) => continue,
            };
            task.iter().for_each(|task| self.record(Record::Doubt(task.clone())));
            self.settle(number);
            let is_stray = matches!(debt, Debt::Unnamed(_) | Debt::Forwarding(_));
            doubts.extend(task.map(|task| Doubt { task, is_stray }));
        }
        self.restore()
    }
}

/// The classes whose usual object a line needs.
fn unaddressed_classes(step: &Step) -> impl Iterator<Item = Id<Class>> {
    let (form, operation) = (&step.form, step.form.operation);
    let own = operation
        .class()
        .filter(|_| step.at.is_none() && needs_object(form) && !matches!(operation, Operation::Create(_)));
    let others = form.expectations.iter().filter_map(move |expectation| match expectation.what {
        Expected::Object(class) | Expected::NoObject(class) if !expectation.is_about_own_object(operation) => {
            expectation.at.is_none().then_some(class)
        }
        _ => None,
    });
    own.into_iter().chain(others)
}

/// Whether a line is meant to change the element.
fn is_change(step: &Step) -> bool {
    !step.must_be_refused()
        && !matches!(step.form.operation, Operation::Get(..) | Operation::Value(_) | Operation::Wait(..))
}
