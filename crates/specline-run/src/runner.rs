//! The [`Runner`]: takes a case from its first record to its verdict, and tells its caller whether the run can
//! continue.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use specline_case::{Case, Expected, Operation, Step, Test};
use specline_element::{AttributeValue, Element, RigError};
use specline_gdmo::{Class, Id, Model, ObjectName};
use specline_procedure::Procedure;

use crate::executor::{Executor, StepResult, micros};
use crate::findings::Findings;
use crate::ledger::Ledger;
use crate::progress::CaseProgress;
use crate::read_back::is_same_value;
use crate::record::{CaseDescription, Judgement, Retry};
use crate::state::{RunnerState, lock};
use crate::{Debt, Journal, Reason, Record, Verdict, Waiver, describe};

/// For how long after a case its last readings may serve as the next case's saved values.
const LONGEST_TRUSTED: Duration = Duration::from_secs(1);

/// Runs cases one at a time, and keeps the debts that are not settled yet.
pub struct Runner {
    model: Arc<Model>,
    waivers: Vec<Waiver>,
    epoch: Instant,
    /// The name of the cases' plan. It is empty unless the run has several plans.
    plan: String,
    /// The test of the last case.
    test: Option<Arc<Test>>,
    /// The cases whose changes the element still holds.
    series: Option<Series>,
    /// When the last case ended, on the element's clock.
    ended: Duration,
    state: Mutex<RunnerState>,
    /// The doubts from calls of [`Runner::carry_out_debts`] that failed part of the way. Their debts are settled, so
    /// the next call would not find them again.
    doubts: Vec<Doubt>,
}

/// The ids of the first and the last case of a series.
struct Series {
    first: String,
    last: String,
}

/// How a case ended.
#[derive(Clone, Debug)]
pub struct Conclusion {
    /// The case.
    pub case: CaseDescription,
    /// Its verdict, as journalled.
    pub judgement: Judgement,
    /// The reason, if the run cannot simply continue with the next case.
    pub halt: Option<Halt>,
}

/// A debt that the runner must leave to a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    /// What the person should do.
    pub task: String,
    /// Whether it is about a stray object: one that may have been created, and whose name was lost with the reply.
    pub is_stray: bool,
}

/// Why a run cannot simply continue. In every case, [`Runner::left_changed`] lists what is not restored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The run was asked to stop.
    Stopped,
    /// The link failed. On a new link, call [`Runner::carry_out_debts`] first.
    Link(RigError),
    /// The device died in the case with this id, and has not come back, for this reason.
    Killed(String, RigError),
    /// The journal could not be written.
    Journal(String),
    /// The element could not be restored. The reasons say what is left to do.
    NotRestored(Vec<Reason>),
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stopped => write!(f, "the run was interrupted"),
            Self::Link(error) => write!(f, "{error}"),
            Self::Killed(id, error) => write!(f, "the run stops after case {id}, in which the device died: {error}"),
            Self::Journal(error) => write!(f, "the journal cannot be written: {error}"),
            Self::NotRestored(reasons) => {
                write!(f, "the element is left changed")?;
                for reason in reasons {
                    write!(f, "\n  tried {}, but: {}", reason.expected, reason.actual)?;
                }
                Ok(())
            }
        }
    }
}

impl Runner {
    /// A runner for cases of this model.
    pub fn new(model: Arc<Model>) -> Self {
        Self {
            model,
            waivers: vec![],
            epoch: Instant::now(),
            plan: String::new(),
            test: None,
            series: None,
            ended: Duration::ZERO,
            state: Mutex::default(),
            doubts: vec![],
        }
    }

    /// Makes this the runner for the plan of this name, in a run of several plans. It takes over what the `earlier`
    /// runner has learnt about the element.
    pub fn after(self, earlier: &mut Self, plan: &str) -> Self {
        let known = &mut *lock(&earlier.state);
        let mut state = lock(&self.state);
        state.object_lists = std::mem::take(&mut known.object_lists);
        state.restores_singly = known.restores_singly;
        drop(state);
        Self { plan: plan.into(), ..self }
    }

    /// Sets the target's `objects`: for each class, the object that a line with no `AT` goes to.
    pub fn with_objects(self, entries: impl IntoIterator<Item = (Id<Class>, ObjectName)>) -> Self {
        lock(&self.state).target_objects = entries.into_iter().collect();
        self
    }

    /// Sets the flag that asks the run to stop. The running case then ends at its next request, and the element is
    /// still restored.
    pub fn with_stop(self, stop: Arc<AtomicBool>) -> Self {
        lock(&self.state).stop = stop;
        self
    }

    /// Sets the waivers for known faults.
    pub fn with_waivers(self, waivers: Vec<Waiver>) -> Self {
        Self { waivers, ..self }
    }

    /// Replaces the runner's debts with these, such as those of a killed run, for [`Runner::carry_out_debts`].
    pub fn inherit(&mut self, debts: BTreeMap<u64, Debt>) {
        lock(&self.state).ledger = Ledger::inherit(debts);
    }

    /// Forgets all about the element, because a new element has replaced it.
    pub fn start_afresh(&mut self) {
        let state = &mut *lock(&self.state);
        *state = RunnerState {
            target_objects: std::mem::take(&mut state.target_objects),
            stop: Arc::clone(&state.stop),
            ..RunnerState::default()
        };
        self.series = None;
    }

    /// Forgets the values that were read, because another run has used the element since.
    pub fn forget_readings(&mut self) {
        let state = &mut *lock(&self.state);
        state.readings.forget();
        state.object_lists.mark_outdated();
        state.liveness.answered = None;
    }

    /// What a person would have to do to restore the element. Each task includes its last obstacle, if it has one.
    pub fn left_changed(&self) -> Vec<String> {
        let RunnerState { ledger, readings, .. } = &*lock(&self.state);
        let is_changed = |(_, debt): &(u64, &Debt)| match debt {
            Debt::Attribute { object, attribute, value, .. } => {
                readings.current(&object.name, attribute) != Some(value)
            }
            _ => true,
        };
        let in_words = |(number, debt): (u64, &Debt)| match ledger.obstacle(number) {
            Some(obstacle) => format!("{} ({obstacle})", debt.to_string(&self.model)),
            None => debt.to_string(&self.model),
        };
        ledger.debts().filter(is_changed).map(in_words).collect()
    }

    /// Takes the debts that must be checked again later. They may have been carried out, but a trigger got no reply,
    /// and a slow element may still act on it after the restore.
    pub fn take_overdue(&mut self) -> BTreeMap<u64, Debt> {
        (0..).zip(std::mem::take(&mut lock(&self.state).overdue)).collect()
    }

    /// Whether the element still holds the changes of a series, under `RESTORE AFTER TEST`.
    pub fn is_in_series(&self) -> bool {
        self.series.is_some()
    }

    /// Whether a case can continue the current series. If not, call [`Runner::end_series`] before running it.
    pub fn may_follow(&self, case: &Case) -> bool {
        let is_same_test = self.test.as_ref().is_some_and(|test| test.name == case.test.name);
        let would_miss_event = |step| self.expects_event_of_made_change(step);
        self.is_in_series() && is_same_test && is_for_series(case) && !case.steps.iter().any(would_miss_event)
    }

    /// Whether a line expects an event from a change that the series may already have made. For example, a SET to
    /// `locked` causes no state change if the previous case left the attribute `locked`.
    fn expects_event_of_made_change(&self, step: &Step) -> bool {
        let Operation::Modify(_, id, _) = step.form.operation else { return false };
        let state = lock(&self.state);
        let sent = || step.ber(&self.model).filter(|_| step.value.is_some());
        let is_made = |(_, debt): (u64, &Debt)| match debt {
            Debt::Attribute { object, attribute, .. } if self.model[id].head.known_oid() == Some(attribute) => {
                let both = sent().zip(state.readings.last(&object.name, attribute));
                both.is_none_or(|(value, held)| {
                    is_same_value(&self.model, &AttributeValue { attribute: attribute.clone(), value }, held)
                })
            }
            _ => false,
        };
        let expects_event = step.form.expectations.iter().any(|own| matches!(own.what, Expected::Event(_)));
        expects_event && state.ledger.debts().any(is_made)
    }

    /// Runs a case, and then restores the element unless the case has passed in a series.
    pub fn run(&mut self, case: &Case, element: &mut dyn Element, journal: &mut dyn Journal) -> Conclusion {
        let began = Instant::now();
        let model = &*self.model;
        let mut executor = Executor::new(model, self.epoch, &self.state, element, journal);
        let idle_time = executor.now().saturating_sub(self.ended);
        let state = &mut *executor.state;
        let previous_test = self.test.replace(Arc::clone(&case.test));
        if previous_test.is_none_or(|test| test.name != case.test.name) {
            state.located.clear();
        }
        if idle_time > LONGEST_TRUSTED {
            state.readings.forget();
        }
        state.is_in_series = is_for_series(case);
        state.journal_failure = None;
        let mut series = self.series.take();
        let first = series.as_ref().map(|series| series.first.clone());
        let heading = CaseDescription { plan: self.plan.clone(), series: first, ..describe::case(model, case) };
        executor.record(Record::Case(heading.clone()));
        let procedure = executor.procedure_for(case);
        let (mut judgement, mut halt) = executor.try_case(case, &procedure, &heading.id);
        let has_failed = matches!(judgement.verdict, Verdict::Fail | Verdict::Blocked) && halt.is_none();
        // A failure in a series may be due to the earlier cases. The element is restored by now, so try again.
        let should_retry = has_failed && !executor.is_asked_to_stop();
        if let Some(Series { last: predecessor, .. }) = series.take_if(|_| should_retry) {
            let note = format!("that followed case {predecessor}; the case is now tried from the starting state");
            executor.record(Record::Note(note));
            let (again, later_halt) = executor.try_case(case, &procedure, &heading.id);
            judgement = after_retry(judgement, again, predecessor);
            halt = later_halt;
        }
        judgement.micros = micros(began.elapsed());
        judgement.waive(&heading, &self.waivers);
        executor.record(Record::Verdict(judgement.clone()));
        let halt = executor.state.journal_failure.clone().map(Halt::Journal).or(halt);
        // The series is kept even if the run stops now, so that the caller's `end_series` restores the element.
        let is_in_series = !executor.state.ledger.is_empty() && executor.state.progress.continues_series;
        if is_in_series && !matches!(halt, Some(Halt::Link(_))) {
            let first = series.map_or_else(|| heading.id.clone(), |series| series.first);
            self.series = Some(Series { first, last: heading.id.clone() });
        }
        self.ended = executor.now();
        let halt = halt.or(executor.is_asked_to_stop().then_some(Halt::Stopped));
        Conclusion { case: heading, judgement, halt }
    }

    /// Ends the current series, if there is one, by restoring the element.
    pub fn end_series(&mut self, element: &mut dyn Element, journal: &mut dyn Journal) -> Result<(), Halt> {
        if self.series.take().is_none() {
            return Ok(());
        }
        self.between_cases(element, journal, |executor, _| executor.restore_and_report())
    }

    /// Reads the element, and settles the debts that are no longer needed. It changes nothing on the element.
    pub fn review_debts(&mut self, element: &mut dyn Element, journal: &mut dyn Journal) -> Result<(), Halt> {
        self.between_cases(element, journal, |executor, _| executor.review_debts())
    }

    /// Carries out the debts that a link failure or a killed run left. Returns those that are left to a person.
    pub fn carry_out_debts(
        &mut self,
        element: &mut dyn Element,
        journal: &mut dyn Journal,
    ) -> Result<Vec<Doubt>, Halt> {
        self.between_cases(element, journal, |executor, doubts| executor.carry_out_debts(doubts))?;
        Ok(std::mem::take(&mut self.doubts))
    }

    /// An executor for requests that belong to no case.
    pub(crate) fn executor<'e>(&'e self, element: &'e mut dyn Element, journal: &'e mut dyn Journal) -> Executor<'e> {
        Executor::new(&self.model, self.epoch, &self.state, element, journal)
    }

    /// Does some work on the element outside any case, and turns what went wrong into a [`Halt`].
    pub(crate) fn between_cases(
        &mut self,
        element: &mut dyn Element,
        journal: &mut dyn Journal,
        work: impl FnOnce(&mut Executor<'_>, &mut Vec<Doubt>) -> StepResult,
    ) -> Result<(), Halt> {
        let mut executor = Executor::new(&self.model, self.epoch, &self.state, element, journal);
        executor.state.journal_failure = None;
        executor.state.is_in_series = false;
        let outcome = work(&mut executor, &mut self.doubts);
        let mut findings = std::mem::take(&mut executor.state.findings);
        findings.note(None, outcome);
        executor.halt(findings).map_or(Ok(()), Err)
    }
}

fn is_for_series(case: &Case) -> bool {
    case.test.restores_once && Procedure::suits_series(&case.steps)
}

/// Combines the two judgements of a case that failed after its `predecessor` in a series, and was tried `again` from
/// the starting state.
fn after_retry(mut first: Judgement, again: Judgement, predecessor: String) -> Judgement {
    first.aftereffects.extend(again.aftereffects.iter().cloned());
    match again.verdict {
        Verdict::Pass => Judgement { retry: Some(Retry { predecessor, fails_alone: false }), ..first },
        Verdict::Fail | Verdict::Blocked => Judgement {
            retry: Some(Retry { predecessor, fails_alone: true }),
            aftereffects: first.aftereffects,
            ..again
        },
        // The second try proves nothing, so the first failure stands.
        _ => Judgement { reasons: [first.reasons, again.reasons].concat(), ..first },
    }
}

impl<'c> Executor<'c> {
    /// The procedure of a case that is about to run on this element.
    pub(crate) fn procedure_for<'p>(&mut self, case: &'p Case) -> Procedure<'p>
    where
        'c: 'p,
    {
        let lower = if self.begin_dialogue(case) { Procedure::on_device } else { Procedure::new };
        lower(self.model, &case.steps)
    }

    /// Runs a case once.
    fn try_case(&mut self, case: &Case, procedure: &Procedure<'_>, id: &str) -> (Judgement, Option<Halt>) {
        self.is_cleaning_up = false;
        let state = &mut *self.state;
        state.readings.keep_current();
        state.deleted.clear();
        state.named_in_replies.clear();
        state.progress = CaseProgress::new(procedure.steps);
        self.run_case(procedure);
        if case.is_dialogue() {
            self.end_dialogue(procedure, &case.test, id);
        }
        let state = &mut *self.state;
        let mut findings = std::mem::take(&mut state.findings);
        let verdict = findings.verdict.unwrap_or(Verdict::Pass);
        let judgement = Judgement {
            shown: std::mem::take(&mut state.progress.shown),
            idle: std::mem::take(&mut state.progress.idle),
            aftereffects: std::mem::take(&mut state.progress.aftereffects),
            ..Judgement::new(id.into(), verdict, std::mem::take(&mut findings.reasons))
        };
        (judgement, self.halt(findings))
    }

    /// The most serious reason why the run cannot continue, if there is any.
    fn halt(&self, findings: Findings) -> Option<Halt> {
        if let Some(error) = &self.state.journal_failure {
            Some(Halt::Journal(error.clone()))
        } else if !findings.unrestored.is_empty() {
            Some(Halt::NotRestored(findings.unrestored))
        } else {
            findings.link_failure.map(Halt::Link)
        }
    }
}
