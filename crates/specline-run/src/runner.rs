//! The runner: a case from its first record to its verdict, and what it tells its caller.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use specline_case::{Case, Expected, Operation, Step, Test};
use specline_element::{AttributeValue, Element, RigError};
use specline_gdmo::{Class, Id, Model, ObjectName};
use specline_procedure::Procedure;

use crate::conversation::{Attempt, Conversation, micros};
use crate::findings::Findings;
use crate::ledger::Ledger;
use crate::progress::Progress;
use crate::read_back::is_same;
use crate::record::{Heading, Judgement, Retry};
use crate::state::{State, lock};
use crate::{Debt, Journal, Reason, Record, Verdict, Waiver, describe};

/// For how long the readings with which a case ended serve the next.
const LONGEST_TRUSTED: Duration = Duration::from_secs(1);

/// Runs cases, one at a time, and remembers what it has yet to put back.
pub struct Runner {
    model: Arc<Model>,
    waivers: Vec<Waiver>,
    epoch: Instant,
    /// The name that its cases' plan has in a run of several.
    plan: String,
    /// That of the last case.
    test: Option<Arc<Test>>,
    /// The cases whose changes the element still holds.
    series: Option<Series>,
    /// When the last case ended, on the element's clock.
    ended: Duration,
    state: Mutex<State>,
    /// Those of attempts to mend that broke off. Their debts are settled, so the next attempt would not find them.
    doubts: Vec<Doubt>,
}

/// The ids of the first and the last of some cases that followed one another.
struct Series {
    first: String,
    last: String,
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

/// What mending has to leave to a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    /// What they should do.
    pub task: String,
    /// Whether it is about an object that may have been created under a name that never arrived.
    pub is_stray: bool,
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

    /// For the plan of this name in a run of several. It takes over what `earlier` has learnt of the element.
    pub fn after(self, earlier: &mut Self, plan: &str) -> Self {
        let known = &mut *lock(&earlier.state);
        let mut state = lock(&self.state);
        state.censuses = std::mem::take(&mut known.censuses);
        state.restores_singly = known.restores_singly;
        drop(state);
        Self { plan: plan.into(), ..self }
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

    /// Forgets all about the element, because another has taken its place.
    pub fn start_afresh(&mut self) {
        let state = &mut *lock(&self.state);
        *state =
            State { entries: std::mem::take(&mut state.entries), stop: Arc::clone(&state.stop), ..State::default() };
        self.series = None;
    }

    /// Forgets what it has read, because someone else has had the element since.
    pub fn forget_readings(&mut self) {
        let state = &mut *lock(&self.state);
        state.readings.forget();
        state.censuses.outdate();
    }

    /// What someone would have to do by hand to put the element back, each with what was last found, if anything.
    pub fn left_changed(&self) -> Vec<String> {
        let State { ledger, readings, .. } = &*lock(&self.state);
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

    /// Hands over the debts that it has paid, but that a trigger with no answer may make true again.
    pub fn take_overdue(&mut self) -> BTreeMap<u64, Debt> {
        (0..).zip(std::mem::take(&mut lock(&self.state).overdue)).collect()
    }

    /// Whether the element still holds the changes of a series, under `RESTORE AFTER TEST`.
    pub fn is_in_series(&self) -> bool {
        self.series.is_some()
    }

    /// Whether a case can go on with the series as the element is. If not, [`Runner::put_back`] must come before it.
    pub fn may_follow(&self, case: &Case) -> bool {
        let is_same_test = self.test.as_ref().is_some_and(|test| test.name == case.test.name);
        let is_moot = |step| self.awaits_event_in_vain(step);
        self.is_in_series() && is_same_test && is_for_series(case) && !case.steps.iter().any(is_moot)
    }

    /// Whether a line expects an event of a change that the series may have made already.
    fn awaits_event_in_vain(&self, step: &Step) -> bool {
        let Operation::Modify(_, id, _) = step.form.operation else { return false };
        let state = lock(&self.state);
        let sent = || step.ber(&self.model).filter(|_| step.value.is_some());
        let is_made = |(_, debt): (u64, &Debt)| match debt {
            Debt::Attribute { object, attribute, .. } if self.model[id].head.known_oid() == Some(attribute) => {
                let both = sent().zip(state.readings.last(&object.name, attribute));
                both.is_none_or(|(value, held)| {
                    is_same(&self.model, &AttributeValue { attribute: attribute.clone(), value }, held)
                })
            }
            _ => false,
        };
        step.form.expectations.iter().any(|own| matches!(own.what, Expected::Event(_)))
            && state.ledger.debts().any(is_made)
    }

    /// Runs a case, and puts the element back unless the case has passed in a series.
    pub fn run(&mut self, case: &Case, element: &mut dyn Element, journal: &mut dyn Journal) -> Conclusion {
        let (model, began) = (&*self.model, Instant::now());
        let mut conversation = Conversation::new(model, self.epoch, &self.state, element, journal);
        let idle_time = conversation.now().saturating_sub(self.ended);
        let state = &mut *conversation.state;
        if self.test.replace(Arc::clone(&case.test)).is_none_or(|test| test.name != case.test.name) {
            state.located.clear();
        }
        if idle_time > LONGEST_TRUSTED {
            state.readings.forget();
        }
        state.is_in_series = is_for_series(case);
        state.journal_failure = None;
        let mut series = self.series.take();
        let first = series.as_ref().map(|series| series.first.clone());
        let heading = Heading { plan: self.plan.clone(), series: first, ..describe::case(model, case) };
        conversation.record(Record::Case(heading.clone()));
        let procedure = Procedure::new(model, &case.steps);
        let (mut judgement, mut halt) = conversation.attempt(&procedure, &heading.id);
        let has_failed = matches!(judgement.verdict, Verdict::Fail | Verdict::Blocked) && halt.is_none();
        if let Some(Series { last: predecessor, .. }) =
            series.take_if(|_| has_failed && !conversation.is_asked_to_stop())
        {
            let note = format!("that followed case {predecessor}; the case is now tried from the starting state");
            conversation.record(Record::Note(note));
            let (again, later_halt) = conversation.attempt(&procedure, &heading.id);
            (judgement, halt) = (after_retry(judgement, again, predecessor), later_halt);
        }
        judgement.micros = micros(began.elapsed());
        judgement.waive(&heading, &self.waivers);
        conversation.record(Record::Verdict(judgement.clone()));
        let halt = conversation.state.journal_failure.clone().map(Halt::Journal).or(halt);
        // Whatever stops the run now, the caller must still end the series.
        let is_in_series = !conversation.state.ledger.is_empty() && conversation.state.progress.hands_changes_on;
        if is_in_series && !matches!(halt, Some(Halt::Link(_))) {
            let first = series.map_or_else(|| heading.id.clone(), |series| series.first);
            self.series = Some(Series { first, last: heading.id.clone() });
        }
        self.ended = conversation.now();
        let halt = halt.or(conversation.is_asked_to_stop().then_some(Halt::Stopped));
        Conclusion { case: heading, judgement, halt }
    }

    /// Ends a series, if there is one, by putting the element back.
    pub fn put_back(&mut self, element: &mut dyn Element, journal: &mut dyn Journal) -> Result<(), Halt> {
        if self.series.take().is_none() {
            return Ok(());
        }
        self.between_cases(element, journal, |conversation, _| conversation.put_back())
    }

    /// Settles the debts that a reading shows to be no longer true. It changes nothing on the element.
    pub fn review(&mut self, element: &mut dyn Element, journal: &mut dyn Journal) -> Result<(), Halt> {
        self.between_cases(element, journal, |conversation, _| conversation.review())
    }

    /// Puts back what a lost link or a dead run left changed. Gives what someone should look into all the same.
    pub fn mend(&mut self, element: &mut dyn Element, journal: &mut dyn Journal) -> Result<Vec<Doubt>, Halt> {
        self.between_cases(element, journal, |conversation, doubts| conversation.mend(doubts))?;
        Ok(std::mem::take(&mut self.doubts))
    }

    fn between_cases(
        &mut self,
        element: &mut dyn Element,
        journal: &mut dyn Journal,
        work: impl FnOnce(&mut Conversation<'_>, &mut Vec<Doubt>) -> Attempt,
    ) -> Result<(), Halt> {
        let mut conversation = Conversation::new(&self.model, self.epoch, &self.state, element, journal);
        conversation.state.journal_failure = None;
        conversation.state.is_in_series = false;
        let outcome = work(&mut conversation, &mut self.doubts);
        let mut findings = std::mem::take(&mut conversation.state.findings);
        findings.note(None, outcome);
        conversation.halt(findings).map_or(Ok(()), Err)
    }
}

fn is_for_series(case: &Case) -> bool {
    case.test.restores_once && Procedure::suits_series(&case.steps)
}

/// The judgement of a case that failed after its `predecessor`, and was tried `again` from the starting state.
fn after_retry(mut first: Judgement, again: Judgement, predecessor: String) -> Judgement {
    first.aftereffects.extend(again.aftereffects.iter().cloned());
    match again.verdict {
        Verdict::Pass => Judgement { retry: Some(Retry { predecessor, fails_alone: false }), ..first },
        Verdict::Fail | Verdict::Blocked => Judgement {
            retry: Some(Retry { predecessor, fails_alone: true }),
            aftereffects: first.aftereffects,
            ..again
        },
        // The second try shows nothing, and the first failure stands.
        _ => Judgement { reasons: [first.reasons, again.reasons].concat(), ..first },
    }
}

impl Conversation<'_> {
    /// Carries a case out once.
    fn attempt(&mut self, procedure: &Procedure<'_>, id: &str) -> (Judgement, Option<Halt>) {
        self.is_cleaning_up = false;
        let state = &mut *self.state;
        state.readings.keep_current();
        state.deleted.clear();
        state.named_in_replies.clear();
        state.progress = Progress::new(procedure.steps);
        self.case(procedure);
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

    fn halt(&self, findings: Findings) -> Option<Halt> {
        let unrestored = Some(findings.unrestored).filter(|reasons| !reasons.is_empty()).map(Halt::NotRestored);
        self.state.journal_failure.clone().map(Halt::Journal).or(unrestored).or(findings.link_failure.map(Halt::Link))
    }
}
