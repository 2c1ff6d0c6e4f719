//! The [`Executor`], through which every request goes to the element.
//!
//! It journals each request before it is sent, and each reply when it arrives. Other modules add its methods for
//! running lines, judging them and restoring the element.

use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use itertools::Itertools;
use specline_asn1::Oid;
use specline_element::{CmipError, Element, Reply, Request, RigError, Service, object_class};
use specline_gdmo::{Head, Model};

use crate::association_pool::BranchLink;
use crate::blocks::Deadline;
use crate::record::Purpose;
use crate::state::{RunnerState, StateGuard};
use crate::{Debt, Journal, Object, Reason, Record, Symptom, Verdict, describe};

/// A long wait is cut into slices of this length, so that a request to stop is noticed between them.
const LONGEST_WAIT: Duration = Duration::from_millis(250);

/// Why a line, or another step of a case, cannot continue.
#[derive(Clone, Debug)]
pub(crate) enum StepError {
    /// The step gives the case a verdict other than `pass`.
    Judged(Verdict, Reason),
    /// The link or a lab command failed.
    Rig(RigError),
    /// The run was asked to stop, or the journal failed, or another branch has ended the case.
    Stopped,
}

impl StepError {
    pub(crate) fn failure(symptom: Symptom, expected: impl ToString, actual: impl ToString) -> Self {
        Self::Judged(Verdict::Fail, Reason::new(symptom, expected, actual))
    }

    pub(crate) fn blocked(symptom: Symptom, expected: impl ToString, actual: impl ToString) -> Self {
        Self::Judged(Verdict::Blocked, Reason::new(symptom, expected, actual))
    }
}

impl From<RigError> for StepError {
    fn from(error: RigError) -> Self {
        Self::Rig(error)
    }
}

pub(crate) type StepResult<T = ()> = Result<T, StepError>;

/// The registered identifier of a template. Binding a line has already checked the templates that the line uses.
pub(crate) fn registration(head: &Head) -> StepResult<Oid> {
    head.known_oid().cloned().ok_or_else(|| unregistered(head.name()))
}

pub(crate) fn unregistered(label: &str) -> StepError {
    StepError::blocked(Symptom::Unresolved, format!("a registration of {label}"), "none")
}

/// Carries out one case, or one branch of a case. It joins the runner's state with an element and a journal.
pub(crate) struct Executor<'c> {
    pub model: &'c Model,
    /// The encoding of the runner's AE title.
    pub title: Vec<u8>,
    /// Time is counted from this instant, unless the element has a virtual clock.
    pub epoch: Instant,
    pub state: StateGuard<'c>,
    pub element: &'c mut dyn Element,
    pub journal: &'c mut dyn Journal,
    /// Whether TEARDOWN or the restore has begun. Neither a failure nor a request to stop interrupts those.
    pub is_cleaning_up: bool,
    /// How long the last reply took.
    pub last_delay: Duration,
    /// In a block with branches, the same link as `element`, with its concrete type.
    pub link: Option<BranchLink<'c>>,
    /// The name of the branch, such as `2.1`. It is empty outside all branches.
    pub branch: String,
    pub deadline: Option<Deadline>,
}

impl<'c> Executor<'c> {
    pub(crate) fn new(
        model: &'c Model,
        epoch: Instant,
        state: &'c Mutex<RunnerState>,
        element: &'c mut dyn Element,
        journal: &'c mut dyn Journal,
    ) -> Self {
        let state = StateGuard::new(state);
        Self {
            model,
            title: element.manager_title(),
            epoch,
            state,
            element,
            journal,
            is_cleaning_up: false,
            last_delay: Duration::ZERO,
            link: None,
            branch: String::new(),
            deadline: None,
        }
    }

    pub(crate) fn record(&mut self, record: Record) {
        self.with_journal(|journal| journal.record(record));
    }

    pub(crate) fn commit(&mut self) {
        self.with_journal(|journal| journal.commit());
    }

    /// Writes to the journal, and keeps the first error. A journal that has failed still gets every record, because it
    /// may also keep the debts in a second place.
    fn with_journal(&mut self, work: impl FnOnce(&mut dyn Journal) -> std::io::Result<()>) {
        if let Err(error) = work(self.journal) {
            self.state.journal_failure.get_or_insert_with(|| error.to_string());
        }
    }

    pub(crate) fn is_asked_to_stop(&self) -> bool {
        self.state.stop.load(Ordering::Relaxed)
    }

    /// Fails if the case must send nothing more: it is stopped, it has a verdict, or its deadline has passed.
    pub(crate) fn check_may_continue(&self) -> StepResult {
        let is_stopped =
            self.state.journal_failure.is_some() || self.is_asked_to_stop() || self.state.findings.verdict.is_some();
        if is_stopped && !self.is_cleaning_up { Err(StepError::Stopped) } else { self.check_deadline() }
    }

    /// The time on the element's clock.
    pub(crate) fn now(&self) -> Duration {
        self.element.virtual_time().unwrap_or_else(|| self.epoch.elapsed())
    }

    /// How long to wait before checking again for a stop or a missed deadline.
    pub(crate) fn next_wait_slice(&self, wait: Duration) -> Duration {
        // A deadline is missed only when it has passed, so the wait ends just after it.
        let left = self.deadline.map(|deadline| deadline.end.saturating_sub(self.now()) + Duration::from_micros(1));
        let wait = left.map_or(wait, |left| left.min(wait));
        if self.element.is_virtual() { wait } else { wait.min(LONGEST_WAIT) }
    }

    pub(crate) fn pause(&mut self, mut time: Duration) -> StepResult {
        while !time.is_zero() {
            self.check_may_continue()?;
            let part = self.next_wait_slice(time);
            self.state.unlocked(|| self.element.pause(part));
            self.state.readings.changes += 1;
            time -= part;
        }
        Ok(())
    }

    /// Journals a request, sends it, and journals the replies. A request to a single object gets at least one reply.
    pub(crate) fn submit(&mut self, purpose: Purpose, request: &Request) -> StepResult<Vec<Reply>> {
        self.check_may_continue()?;
        self.record_request(purpose, request);
        let may_change = !matches!(request.service, Service::Get(_));
        if may_change {
            self.commit();
        }
        if self.state.journal_failure.is_some() {
            self.check_may_continue()?;
        }
        self.state.readings.changes += u64::from(may_change);
        let changes = self.state.readings.changes;
        self.state.progress.has_sent |= purpose == Purpose::Trigger;
        let sent = self.now();
        let replies = self.state.unlocked(|| self.element.submit(request));
        let mut replies = replies.inspect_err(|error| self.record(Record::Note(error.to_string())))?;
        self.last_delay = self.now().saturating_sub(sent);
        let micros = micros(self.last_delay);
        if request.is_scoped() {
            let message = describe::linked_replies(self.model, request, &replies, purpose);
            self.record(Record::Reply { micros, message });
            return Ok(replies);
        }
        // X.711 lets a result be empty.
        if replies.is_empty() {
            replies.push(Reply::default());
        }
        for reply in &replies {
            if self.journal.keeps_messages() {
                self.record(Record::Reply { micros, message: describe::reply(self.model, request, reply) });
            }
            if !may_change {
                self.state.readings.note(self.model, &request.name, reply, changes);
            }
        }
        Ok(replies)
    }

    fn record_request(&mut self, purpose: Purpose, request: &Request) {
        if !self.journal.keeps_messages() {
            return;
        }
        let (name, words) = &mut self.state.last_name;
        if *name != request.name || words.is_empty() {
            *name = request.name.clone();
            *words = self.model.name_to_string(&request.name);
        }
        let message = describe::request(self.model, request, words);
        self.record(Record::Send { purpose, message });
    }

    /// Sends a request to one object, and merges its replies into one.
    pub(crate) fn ask(&mut self, purpose: Purpose, request: &Request) -> StepResult<Reply> {
        self.submit(purpose, request).map(merge_replies)
    }

    /// Reads these attributes of an object, or all its attributes for `None`.
    pub(crate) fn read(
        &mut self,
        purpose: Purpose,
        object: &Object,
        attributes: Option<Vec<Oid>>,
    ) -> StepResult<Reply> {
        self.ask(purpose, &object.request(Service::Get(attributes)))
    }

    pub(crate) fn get(&mut self, purpose: Purpose, object: &Object, attributes: Vec<Oid>) -> StepResult<Reply> {
        self.read(purpose, object, Some(attributes))
    }

    /// Reads whether an object exists. The inner error describes a refusal that leaves this unknown.
    pub(crate) fn exists(&mut self, purpose: Purpose, object: &Object) -> StepResult<Result<bool, String>> {
        let Some(refusal) = self.get(purpose, object, vec![object_class()])?.refusal else { return Ok(Ok(true)) };
        // Only an object that exists can have an error for one of its attributes.
        let is_about_attribute = !refusal.attributes.is_empty() || refusal.error == CmipError::NoSuchAttribute;
        Ok(match refusal.error {
            _ if refusal.is_no_such_object() => Ok(false),
            _ if is_about_attribute => Ok(true),
            CmipError::GetListError | CmipError::ClassInstanceConflict => Ok(true),
            _ => Err(describe::refusal(self.model, &refusal)),
        })
    }

    /// Adds a debt to the ledger and the journal, and returns its number.
    pub(crate) fn owe(&mut self, debt: Debt) -> u64 {
        let number = self.state.ledger.add(debt.clone());
        self.record(Record::Owed { number, debt });
        number
    }

    /// Removes a debt from the ledger, and journals that it is no longer owed.
    pub(crate) fn settle(&mut self, number: u64) {
        if self.state.ledger.remove(number) {
            self.record(Record::Settled { number });
        }
    }
}

/// Merges linked replies into one, which has the first refusal. If they give different values for an attribute, that
/// attribute is left out, as if it had not been read.
pub(crate) fn merge_replies(replies: Vec<Reply>) -> Reply {
    let merge = |mut all: Reply, next: Reply| {
        all.attributes.extend(next.attributes);
        Reply { name: all.name.or(next.name), refusal: all.refusal.or(next.refusal), ..all }
    };
    let is_series = replies.len() > 1;
    let mut reply = replies.into_iter().reduce(merge).unwrap_or_default();
    if is_series {
        let distinct = reply.attributes.drain(..).unique().collect_vec();
        let counts = distinct.iter().counts_by(|held| held.attribute.clone());
        reply.attributes = distinct.into_iter().filter(|held| counts[&held.attribute] == 1).collect();
    }
    reply
}

pub(crate) fn micros(time: Duration) -> u64 {
    time.as_micros().try_into().unwrap_or(u64::MAX)
}
