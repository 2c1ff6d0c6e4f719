//! A case from its first record to its verdict, and mending what one left changed.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use itertools::Itertools;
use specline_case::element::{Element, RigError, actual_class};
use specline_case::{Case, Expected, Operation, Phase, Step, Test};
use specline_gdmo::{Class, Id, Model, ObjectName};

use crate::conversation::{Attempt, Conversation, Setback, micros};
use crate::events::expects_events;
use crate::judge::must_be_refused;
use crate::locate::Census;
use crate::record::{Heading, Judgement, Purpose};
use crate::restore::Ledger;
use crate::step::{Progress, needs_object};
use crate::{Debt, Journal, Object, Reason, Record, Symptom, Verdict, Waiver, describe};

/// Runs cases, one at a time, and remembers what it has yet to put back.
pub struct Runner {
    model: Arc<Model>,
    pub(crate) entries: BTreeMap<Id<Class>, ObjectName>,
    pub(crate) stop: Arc<AtomicBool>,
    waivers: Vec<Waiver>,
    pub(crate) epoch: Instant,
    pub(crate) ledger: Ledger,
    /// The objects that the running case deleted and had not created.
    pub(crate) deleted: Vec<ObjectName>,
    /// The objects that it knows only from a reply. An action made them, and another may remove them.
    pub(crate) named_in_replies: Vec<ObjectName>,
    /// Taken when a test first needs it, and kept until the next test.
    pub(crate) census: Option<Census>,
    test: Option<Arc<Test>>,
    /// The object last addressed, and its name in words.
    pub(crate) last_name: (ObjectName, String),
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
        Self {
            model,
            entries: BTreeMap::new(),
            stop: Arc::default(),
            waivers: vec![],
            epoch: Instant::now(),
            ledger: Ledger::default(),
            deleted: vec![],
            named_in_replies: vec![],
            census: None,
            test: None,
            last_name: Default::default(),
        }
    }

    /// With the target's entries: for a class, the object that a line with no `AT` means.
    pub fn with_objects(self, entries: impl IntoIterator<Item = (Id<Class>, ObjectName)>) -> Self {
        Self { entries: entries.into_iter().collect(), ..self }
    }

    /// With a flag that, once set, ends the running case at its next request. The element is still put back.
    pub fn with_stop(self, stop: Arc<AtomicBool>) -> Self {
        Self { stop, ..self }
    }

    /// With the faults that are known.
    pub fn with_waivers(self, waivers: Vec<Waiver>) -> Self {
        Self { waivers, ..self }
    }

    /// Makes these its debts, such as a dead run left, for [`Runner::mend`].
    pub fn inherit(&mut self, debts: BTreeMap<u64, Debt>) {
        self.ledger = Ledger::inherit(debts);
    }

    /// What someone would have to do by hand to put the element back.
    pub fn left_changed(&self) -> Vec<String> {
        self.ledger.debts().map(|(_, debt)| debt.to_string(&self.model)).collect()
    }

    /// The objects that may have been created under a name that never arrived. No mending can delete them.
    pub fn strays(&self) -> Vec<Reason> {
        let unnamed = self.ledger.debts().filter_map(|(_, debt)| match debt {
            Debt::Unnamed(class) => Some(format!("to delete a new {}", describe::class(&self.model, class))),
            _ => None,
        });
        unnamed.map(|task| Reason::new(Symptom::NotRestored, task, "the reply with its name was lost")).collect()
    }

    /// Runs a case, and puts the element back.
    pub fn run(&mut self, case: &Case, element: &mut dyn Element, journal: &mut dyn Journal) -> Conclusion {
        if self.test.replace(Arc::clone(&case.test)).is_none_or(|test| test != case.test) {
            self.census = None;
        }
        self.deleted.clear();
        self.named_in_replies.clear();
        let (model, began) = (Arc::clone(&self.model), Instant::now());
        let heading = describe::case(&model, case);
        let mut conversation = Conversation::new(&model, self, element, journal);
        conversation.record(Record::Case(heading.clone()));
        let mut findings = Findings::default();
        conversation.case(&case.steps, &mut findings);
        let (verdict, reasons) = (findings.verdict.unwrap_or(Verdict::Pass), std::mem::take(&mut findings.reasons));
        let mut judgement =
            Judgement { id: heading.id.clone(), verdict, reasons, ticket: None, micros: micros(began.elapsed()) };
        judgement.waive(&heading, &conversation.runner.waivers);
        conversation.record(Record::Verdict(judgement.clone()));
        let halt = conversation.halt(findings).or(conversation.is_asked_to_stop().then_some(Halt::Stopped));
        Conclusion { case: heading, judgement, halt }
    }

    /// Puts back what a lost link or a dead run left changed. Gives what someone should look into all the same.
    pub fn mend(&mut self, element: &mut dyn Element, journal: &mut dyn Journal) -> Result<Vec<String>, Halt> {
        let model = Arc::clone(&self.model);
        self.census = None;
        self.ledger.doubt_all();
        let mut conversation = Conversation::new(&model, self, element, journal);
        let (mut findings, mut doubts) = (Findings::default(), vec![]);
        conversation.is_cleaning_up = true;
        if findings.note(None, conversation.mend(&mut doubts)) {
            conversation.note_unrestored(&mut findings);
        }
        conversation.halt(findings).map_or(Ok(doubts), Err)
    }
}

/// What has gone wrong in a case so far.
#[derive(Default)]
struct Findings {
    verdict: Option<Verdict>,
    reasons: Vec<Reason>,
    link_failure: Option<RigError>,
    unrestored: Vec<Reason>,
}

impl Findings {
    /// Says whether all went well.
    fn note(&mut self, step: Option<usize>, attempt: Attempt) -> bool {
        let (verdict, reason) = match attempt {
            Ok(()) => return true,
            Err(Setback::Judged(verdict, reason)) => (verdict, reason),
            Err(Setback::Stopped) => {
                (Verdict::Inconclusive, Reason::new(Symptom::Interrupted, "the whole case", "the run was stopped"))
            }
            Err(Setback::Rig(error)) if self.link_failure.is_some() => {
                self.link_failure = Some(error);
                return false;
            }
            Err(Setback::Rig(error)) => {
                (Verdict::RigError, Reason::new(Symptom::Link, "an answer", self.link_failure.insert(error)))
            }
        };
        self.verdict = self.verdict.filter(|&first| first != Verdict::Skip).or(Some(verdict));
        self.reasons.push(Reason { step, ..reason });
        false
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
    fn case(&mut self, steps: &[Step], findings: &mut Findings) {
        let mut progress = Progress::new(steps);
        let teardown = steps.iter().position(|step| step.form.phase == Phase::Teardown).unwrap_or(steps.len());
        if !findings.note(None, self.prepare(&mut progress)) {
            return;
        }
        for (index, step) in steps[..teardown].iter().enumerate() {
            let attempt = self.step(&mut progress, index).map_err(|setback| match setback {
                Setback::Judged(Verdict::Fail, reason) if step.form.phase == Phase::Setup => {
                    Setback::Judged(Verdict::Blocked, reason)
                }
                other => other,
            });
            if !findings.note(Some(index), attempt) {
                break;
            }
        }
        self.is_cleaning_up = true;
        let attempt = self.clean_up(&mut progress, teardown, findings);
        if findings.note(None, attempt) && findings.link_failure.is_none() {
            self.note_unrestored(findings);
        }
    }

    /// Learns which objects there are before any trigger changes that.
    fn prepare(&mut self, progress: &mut Progress<'_>) -> Attempt {
        self.may_go_on()?;
        for class in progress.steps.iter().flat_map(unaddressed_classes) {
            match self.usual_object(class) {
                Ok(_) | Err(Setback::Judged(..)) => {}
                Err(setback) => return Err(setback),
            }
        }
        if progress.steps.iter().any(|step| expects_events(&step.form)) {
            self.usual_census()?;
        }
        self.save_for_teardowns(progress)?;
        self.owe_teardowns(progress);
        Ok(())
    }

    fn clean_up(&mut self, progress: &mut Progress<'_>, teardown: usize, findings: &mut Findings) -> Attempt {
        if findings.link_failure.is_some() {
            self.runner.ledger.doubt_all();
            self.probe()?;
        }
        for index in teardown..progress.steps.len() {
            let (step, had_passed) = (&progress.steps[index], findings.verdict.is_none());
            progress.forget_refused();
            let attempt = self.step(progress, index);
            if let Err(Setback::Rig(_)) = attempt {
                findings.note(Some(index), attempt);
                self.runner.ledger.doubt_all();
                self.probe()?;
                // A later line could blur what a reading shows of this one, so they wait for `mend` with it.
                if self.has_readable_unanswered() {
                    return Ok(());
                }
                continue;
            }
            progress.teardown_debts[index].take().into_iter().for_each(|number| self.settle(number));
            let Err(Setback::Judged(verdict, reason)) = &attempt else { continue };
            let is_undone = *verdict != Verdict::Skip
                && !progress.carried_out[index]
                && !must_be_refused(step)
                && !matches!(step.form.operation, Operation::Get(..) | Operation::Value(_) | Operation::Wait(..));
            let is_passed_over = (*verdict, reason.symptom) == (Verdict::Blocked, Symptom::Unresolved);
            if is_passed_over {
                self.record(Record::Note(format!("passed over: {}", step.to_string(self.model))));
            } else if is_undone && progress.has_lasting_effect {
                let expected = format!("to send {}", step.to_string(self.model));
                findings.unrestored.push(Reason::new(Symptom::NotRestored, expected, &reason.actual));
                findings.note(Some(index), attempt);
            } else if had_passed {
                // After a failure, it is no news that there is nothing to tear down.
                findings.note(Some(index), attempt);
            }
        }
        self.stop_forwarding(progress)?;
        self.restore()
    }

    /// Asks something harmless, so that no TEARDOWN is lost on a dead link. Any answer will do.
    fn probe(&mut self) -> Attempt {
        let owed = self.runner.ledger.debts().find_map(|(_, debt)| debt.object().cloned());
        let last = || Object { class: actual_class(), name: self.runner.last_name.0.clone() };
        self.exists(Purpose::Probe, &owed.unwrap_or_else(last)).map(drop)
    }

    fn note_unrestored(&mut self, findings: &mut Findings) {
        for reason in self.runner.ledger.reasons(self.model).collect_vec() {
            findings.note(None, Err(Setback::Judged(Verdict::Fail, reason.clone())));
            findings.unrestored.push(reason);
        }
    }

    fn halt(&self, findings: Findings) -> Option<Halt> {
        let unrestored = Some(findings.unrestored).filter(|reasons| !reasons.is_empty()).map(Halt::NotRestored);
        self.journal_failure.clone().map(Halt::Journal).or(unrestored).or(findings.link_failure.map(Halt::Link))
    }

    fn mend(&mut self, doubts: &mut Vec<String>) -> Attempt {
        self.probe()?;
        for (number, debt) in self.runner.ledger.debts().map(|(number, debt)| (number, debt.clone())).collect_vec() {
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
