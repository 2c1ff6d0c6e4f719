//! The runner: a case from its first record to its verdict, and what it tells its caller.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use specline_case::element::{Element, RigError};
use specline_case::procedure::Procedure;
use specline_case::{Case, Test};
use specline_gdmo::{Class, Id, Model, ObjectName};

use crate::conversation::{Conversation, micros};
use crate::findings::Findings;
use crate::ledger::Ledger;
use crate::progress::Progress;
use crate::record::{Heading, Judgement};
use crate::state::{State, lock};
use crate::{Debt, Journal, Reason, Record, Verdict, Waiver, describe};

/// Runs cases, one at a time, and remembers what it has yet to put back.
pub struct Runner {
    model: Arc<Model>,
    waivers: Vec<Waiver>,
    epoch: Instant,
    /// That of the last case.
    test: Option<Arc<Test>>,
    state: Mutex<State>,
    /// Those of attempts to mend that broke off. Their debts are settled, so the next attempt would not find them.
    doubts: Vec<Doubt>,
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
        Self { model, waivers: vec![], epoch: Instant::now(), test: None, state: Mutex::default(), doubts: vec![] }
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

    /// Runs a case, and puts the element back.
    pub fn run(&mut self, case: &Case, element: &mut dyn Element, journal: &mut dyn Journal) -> Conclusion {
        let (model, began) = (&*self.model, Instant::now());
        let mut conversation = Conversation::new(model, self.epoch, &self.state, element, journal);
        let state = &mut *conversation.state;
        if self.test.replace(Arc::clone(&case.test)).is_none_or(|test| test != case.test) {
            state.census = None;
        }
        state.readings.forget();
        state.deleted.clear();
        state.named_in_replies.clear();
        (state.progress, state.journal_failure) = (Progress::new(&case.steps), None);
        let heading = describe::case(model, case);
        conversation.record(Record::Case(heading.clone()));
        conversation.case(&Procedure::new(model, &case.steps));
        let state = &mut *conversation.state;
        let mut findings = std::mem::take(&mut state.findings);
        let verdict = findings.verdict.unwrap_or(Verdict::Pass);
        let mut judgement = Judgement {
            micros: micros(began.elapsed()),
            shown: std::mem::take(&mut state.progress.shown),
            idle: std::mem::take(&mut state.progress.idle),
            ..Judgement::new(heading.id.clone(), verdict, std::mem::take(&mut findings.reasons))
        };
        judgement.waive(&heading, &self.waivers);
        conversation.record(Record::Verdict(judgement.clone()));
        let halt = conversation.halt(findings).or(conversation.is_asked_to_stop().then_some(Halt::Stopped));
        Conclusion { case: heading, judgement, halt }
    }

    /// Puts back what a lost link or a dead run left changed. Gives what someone should look into all the same.
    pub fn mend(&mut self, element: &mut dyn Element, journal: &mut dyn Journal) -> Result<Vec<Doubt>, Halt> {
        let mut conversation = Conversation::new(&self.model, self.epoch, &self.state, element, journal);
        (conversation.state.census, conversation.state.journal_failure) = (None, None);
        let mended = conversation.mend(&mut self.doubts);
        let mut findings = std::mem::take(&mut conversation.state.findings);
        findings.note(None, mended);
        conversation.halt(findings).map_or_else(|| Ok(std::mem::take(&mut self.doubts)), Err)
    }
}

impl Conversation<'_> {
    fn halt(&self, findings: Findings) -> Option<Halt> {
        let unrestored = Some(findings.unrestored).filter(|reasons| !reasons.is_empty()).map(Halt::NotRestored);
        self.state.journal_failure.clone().map(Halt::Journal).or(unrestored).or(findings.link_failure.map(Halt::Link))
    }
}
