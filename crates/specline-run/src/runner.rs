//! A case from its first record to its verdict, and mending what one left changed.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use itertools::Itertools;
use specline_case::element::{Element, RigError, actual_class};
use specline_case::{Case, Expected, Flow, Operation, Phase, Step, Test};
use specline_gdmo::{Class, Id, Model, ObjectName};

use crate::conversation::{Attempt, Conversation, Setback, micros};
use crate::events::expects_events;
use crate::findings::Findings;
use crate::record::{Heading, Judgement, Purpose};
use crate::restore::Ledger;
use crate::state::{State, lock};
use crate::step::{Progress, needs_object};
use crate::{Debt, Journal, Object, Reason, Record, Symptom, Verdict, Waiver, describe};

/// Runs cases, one at a time, and remembers what it has yet to put back.
pub struct Runner {
    model: Arc<Model>,
    waivers: Vec<Waiver>,
    epoch: Instant,
    /// That of the last case.
    test: Option<Arc<Test>>,
    state: Mutex<State>,
}

/// How a case ended.
#[derive(Clone, Debug)]
pub struct Conclusion {
    /// The case.
    pub case: Heading,
    /// Its verdict, as journalled.
    pub judgement: Judgement,
    /// Why no other case may follow as things are.
    pub halt: Option<Halt>,
}

/// Why a run cannot simply go on. Whatever the reason, [`Runner::left_changed`] says how the element stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    /// Someone asked it to stop.
    Stopped,
    /// The link failed. On a new one, [`Runner::mend`] comes first.
    Link(RigError),
    /// The journal could not be written.
    Journal(String),
    /// The element would not be put back. This is what is left to do.
    NotRestored(Vec<Reason>),
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stopped => write!(f, "the run was interrupted"),
            Self::Link(error) => write!(f, "{error}"),
            Self::Journal(error) => write!(f, "the journal cannot be written: {error}"),
            Self::NotRestored(reasons) => {
                write!(f, "the element is left changed")?;
                reasons.iter().try_for_each(|reason| write!(f, "\n  tried {}, but: {}", reason.expected, reason.actual))
            }
        }
    }
}

impl Runner {
    /// A runner for cases of this model.
    pub fn new(model: Arc<Model>) -> Self {
        Self { model, waivers: vec![], epoch: Instant::now(), test: None, state: Mutex::default() }
    }

    /// With the target's entries: for a class, the object that a line with no `AT` means.
    pub fn with_objects(self, entries: impl IntoIterator<Item = (Id<Class>, ObjectName)>) -> Self {
        lock(&self.state).entries = entries.into_iter().collect();
        self
    }

    /// With a flag that, once set, ends the running case at its next request. The element is still put back.
    pub fn with_stop(self, stop: Arc<AtomicBool>) -> Self {
        lock(&self.state).stop = stop;
        self
    }

    /// With the faults that are known.
    pub fn with_waivers(self, waivers: Vec<Waiver>) -> Self {
        Self { waivers, ..self }
    }

    /// Makes these its debts, such as a dead run left, for [`Runner::mend`].
    pub fn inherit(&mut self, debts: BTreeMap<u64, Debt>) {
        lock(&self.state).ledger = Ledger::inherit(debts);
    }

    /// What someone would have to do by hand to put the element back.
    pub fn left_changed(&self) -> Vec<String> {
        lock(&self.state).ledger.debts().map(|(_, debt)| debt.to_string(&self.model)).collect()
    }

    /// The objects that may have been created under a name that never arrived. No mending can delete them.
    pub fn strays(&self) -> Vec<Reason> {
        let state = lock(&self.state);
        let unnamed = state.ledger.debts().filter_map(|(_, debt)| match debt {
            Debt::Unnamed(class) => Some(format!("to delete a new {}", describe::class(&self.model, class))),
            _ => None,
        });
        unnamed.map(|task| Reason::new(Symptom::NotRestored, task, "the reply with its name was lost")).collect()
    }

    /// Runs a case, and puts the element back.
    pub fn run(&mut self, case: &Case, element: &mut dyn Element, journal: &mut dyn Journal) -> Conclusion {
        let (model, began) = (&*self.model, Instant::now());
        let mut conversation = Conversation::new(model, self.epoch, &self.state, element, journal);
        let state = &mut *conversation.state;
        if self.test.replace(Arc::clone(&case.test)).is_none_or(|test| test != case.test) {
            state.census = None;
        }
        state.deleted.clear();
        state.named_in_replies.clear();
        (state.progress, state.journal_failure) = (Progress::new(&case.steps), None);
        let heading = describe::case(model, case);
        conversation.record(Record::Case(heading.clone()));
        let mut findings = conversation.case(&case.steps);
        let (verdict, reasons) = (findings.verdict.unwrap_or(Verdict::Pass), std::mem::take(&mut findings.reasons));
        let mut judgement =
            Judgement { id: heading.id.clone(), verdict, reasons, ticket: None, micros: micros(began.elapsed()) };
        judgement.waive(&heading, &self.waivers);
        conversation.record(Record::Verdict(judgement.clone()));
        let halt = conversation.halt(findings).or(conversation.is_asked_to_stop().then_some(Halt::Stopped));
        Conclusion { case: heading, judgement, halt }
    }

    /// Puts back what a lost link or a dead run left changed. Gives what someone should look into all the same.
    pub fn mend(&mut self, element: &mut dyn Element, journal: &mut dyn Journal) -> Result<Vec<String>, Halt> {
        let mut conversation = Conversation::new(&self.model, self.epoch, &self.state, element, journal);
        (conversation.state.census, conversation.state.journal_failure) = (None, None);
        conversation.state.ledger.doubt_all();
        let (mut findings, mut doubts) = (Findings::default(), vec![]);
        conversation.is_cleaning_up = true;
        if findings.note(None, conversation.mend(&mut doubts)) {
            conversation.note_unrestored(&mut findings);
        }
        conversation.halt(findings).map_or(Ok(doubts), Err)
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

impl Conversation<'_> {
    fn case(&mut self, steps: &[Step]) -> Findings {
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
        } else if !findings.note(None, self.save_for_teardowns(steps)) {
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
            let is_undone = *verdict != Verdict::Skip
                && !self.state.progress.carried_out[index]
                && !step.must_be_refused()
                && !matches!(step.form.operation, Operation::Get(..) | Operation::Value(_) | Operation::Wait(..));
            let is_passed_over = (*verdict, reason.symptom) == (Verdict::Blocked, Symptom::Unresolved);
            if is_passed_over {
                self.record(Record::Note(format!("passed over: {}", step.to_string(self.model))));
            } else if check == Some(index) && self.state.progress.has_lasting_effect {
                findings.unrestored.push(Reason::new(
                    Symptom::NotRestored,
                    format!("to leave {}", reason.expected),
                    &reason.actual,
                ));
                findings.note(Some(index), attempt);
            } else if is_undone && check.is_none() && self.state.progress.has_lasting_effect {
                let expected = format!("to send {}", step.to_string(self.model));
                findings.unrestored.push(Reason::new(Symptom::NotRestored, expected, &reason.actual));
                findings.note(Some(index), attempt);
            } else if had_passed {
                // After a failure, it is no news that there is nothing to tear down.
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

    fn note_unrestored(&mut self, findings: &mut Findings) {
        for reason in self.state.ledger.reasons(self.model).collect_vec() {
            findings.note(None, Err(Setback::Judged(Verdict::Fail, reason.clone())));
            findings.unrestored.push(reason);
        }
    }

    fn halt(&self, findings: Findings) -> Option<Halt> {
        let unrestored = Some(findings.unrestored).filter(|reasons| !reasons.is_empty()).map(Halt::NotRestored);
        self.state.journal_failure.clone().map(Halt::Journal).or(unrestored).or(findings.link_failure.map(Halt::Link))
    }

    fn mend(&mut self, doubts: &mut Vec<String>) -> Attempt {
        self.probe()?;
        for (number, debt) in self.state.ledger.debts().map(|(number, debt)| (number, debt.clone())).collect_vec() {
            let doubt = match &debt {
                Debt::Forwarding(others) if self.find_forwarding(others)? => None,
                Debt::Unnamed(_) | Debt::Forwarding(_) => Some(debt.to_string(self.model)),
                Debt::Teardown(line) | Debt::Unanswered(line) => self.make_up_teardown(number, &debt, line)?,
                Debt::Attribute { .. } | Debt::Object(_) => continue,
            };
            doubt.iter().for_each(|doubt| self.record(Record::Doubt(doubt.clone())));
            self.settle(number);
            doubts.extend(doubt);
        }
        self.restore()
    }
}
