//! The one way to the element: every request is journalled before it is sent, and every answer after.

use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use itertools::Itertools;
use specline_asn1::Oid;
use specline_element::{CmipError, Element, Reply, Request, RigError, Scope, Service, object_class};
use specline_gdmo::{Head, Model};

use crate::exchange::Lane;
use crate::flow::Deadline;
use crate::record::{Message, Purpose};
use crate::state::{Hold, State};
use crate::{Debt, Journal, Object, Reason, Record, Symptom, Verdict, describe};

/// A stop is heeded between waits, so a long one is taken in parts.
const LONGEST_WAIT: Duration = Duration::from_millis(250);

/// Why a step cannot go on.
#[derive(Clone, Debug)]
pub(crate) enum Setback {
    /// There is a verdict.
    Judged(Verdict, Reason),
    Rig(RigError),
    /// The run is to stop: someone said so, or the journal failed. Or another branch has ended the case.
    Stopped,
}

impl Setback {
    pub(crate) fn failure(symptom: Symptom, expected: impl ToString, actual: impl ToString) -> Self {
        Self::Judged(Verdict::Fail, Reason::new(symptom, expected, actual))
    }

    pub(crate) fn blocked(symptom: Symptom, expected: impl ToString, actual: impl ToString) -> Self {
        Self::Judged(Verdict::Blocked, Reason::new(symptom, expected, actual))
    }
}

impl From<RigError> for Setback {
    fn from(error: RigError) -> Self {
        Self::Rig(error)
    }
}

pub(crate) type Attempt<T = ()> = Result<T, Setback>;

/// The identifier of a template. Binding a line has made sure of those that it uses.
pub(crate) fn registration(head: &Head) -> Attempt<Oid> {
    head.known_oid().cloned().ok_or_else(|| unregistered(head.name()))
}

pub(crate) fn unregistered(label: &str) -> Setback {
    Setback::blocked(Symptom::Unresolved, format!("a registration of {label}"), "none")
}

/// A runner, an element and a journal, for the length of one case or of one of its branches.
pub(crate) struct Conversation<'c> {
    pub model: &'c Model,
    /// The encoding of the runner's AE title.
    pub title: Vec<u8>,
    /// The start of the clock for an element that has none.
    pub epoch: Instant,
    pub state: Hold<'c>,
    pub element: &'c mut dyn Element,
    pub journal: &'c mut dyn Journal,
    /// Whether the element is being put back, which nothing stops.
    pub is_cleaning_up: bool,
    /// How long the last reply took.
    pub last_delay: Duration,
    /// In a block with branches, what `element` is.
    pub lane: Option<Lane<'c>>,
    /// The name of its branch, if it is one.
    pub branch: String,
    pub deadline: Option<Deadline>,
}

impl<'c> Conversation<'c> {
    pub(crate) fn new(
        model: &'c Model,
        epoch: Instant,
        state: &'c Mutex<State>,
        element: &'c mut dyn Element,
        journal: &'c mut dyn Journal,
    ) -> Self {
        let (state, last_delay, branch) = (Hold::new(state), Duration::ZERO, String::new());
        Self {
            model,
            title: element.manager_title(),
            epoch,
            state,
            element,
            journal,
            is_cleaning_up: false,
            last_delay,
            lane: None,
            branch,
            deadline: None,
        }
    }

    pub(crate) fn record(&mut self, record: Record) {
        self.with_journal(|journal| journal.record(record));
    }

    pub(crate) fn commit(&mut self) {
        self.with_journal(|journal| journal.commit());
    }

    /// A journal that has failed still gets every record, since it may keep debts in a second place.
    fn with_journal(&mut self, work: impl FnOnce(&mut dyn Journal) -> std::io::Result<()>) {
        if let Err(error) = work(self.journal) {
            self.state.journal_failure.get_or_insert_with(|| error.to_string());
        }
    }

    pub(crate) fn is_asked_to_stop(&self) -> bool {
        self.state.stop.load(Ordering::Relaxed)
    }

    pub(crate) fn may_go_on(&self) -> Attempt {
        let is_stopped =
            self.state.journal_failure.is_some() || self.is_asked_to_stop() || self.state.findings.verdict.is_some();
        if is_stopped && !self.is_cleaning_up { Err(Setback::Stopped) } else { self.keeps_deadline() }
    }

    /// The time on the element's clock.
    pub(crate) fn now(&self) -> Duration {
        self.element.virtual_time().unwrap_or_else(|| self.epoch.elapsed())
    }

    /// How much of a wait to take at once.
    pub(crate) fn part_of(&self, wait: Duration) -> Duration {
        // A deadline is missed only once it is past.
        let left = self.deadline.map(|deadline| deadline.end.saturating_sub(self.now()) + Duration::from_micros(1));
        let wait = left.map_or(wait, |left| left.min(wait));
        if self.element.is_virtual() { wait } else { wait.min(LONGEST_WAIT) }
    }

    pub(crate) fn pause(&mut self, mut time: Duration) -> Attempt {
        while !time.is_zero() {
            self.may_go_on()?;
            let part = self.part_of(time);
            self.state.released(|| self.element.pause(part));
            self.state.readings.changes += 1;
            time -= part;
        }
        Ok(())
    }

    pub(crate) fn submit(&mut self, purpose: Purpose, request: &Request) -> Attempt<Vec<Reply>> {
        self.may_go_on()?;
        self.record_request(purpose, request);
        let may_change = !matches!(request.service, Service::Get(_));
        if may_change {
            self.commit();
        }
        if self.state.journal_failure.is_some() {
            self.may_go_on()?;
        }
        self.state.readings.changes += u64::from(may_change);
        let changes = self.state.readings.changes;
        self.state.progress.has_sent |= purpose == Purpose::Trigger;
        let sent = self.now();
        let replies = self.state.released(|| self.element.submit(request));
        let mut replies = replies.inspect_err(|error| self.record(Record::Note(error.to_string())))?;
        self.last_delay = self.now().saturating_sub(sent);
        let micros = micros(self.last_delay);
        if request.scope != Scope::BaseObject {
            let message = Message { text: format!("{} replies", replies.len()), ber: String::new() };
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

    /// Submits a request to one object, and gives all that its replies say as one.
    pub(crate) fn ask(&mut self, purpose: Purpose, request: &Request) -> Attempt<Reply> {
        self.submit(purpose, request).map(merged)
    }

    /// Reads these attributes of an object, or all.
    pub(crate) fn read(&mut self, purpose: Purpose, object: &Object, attributes: Option<Vec<Oid>>) -> Attempt<Reply> {
        self.ask(purpose, &object.request(Service::Get(attributes)))
    }

    pub(crate) fn get(&mut self, purpose: Purpose, object: &Object, attributes: Vec<Oid>) -> Attempt<Reply> {
        self.read(purpose, object, Some(attributes))
    }

    /// Whether an object is there; or the refusal, in words, if the element will not say.
    pub(crate) fn exists(&mut self, purpose: Purpose, object: &Object) -> Attempt<Result<bool, String>> {
        let Some(refusal) = self.get(purpose, object, vec![object_class()])?.refusal else { return Ok(Ok(true)) };
        // Only an object that is there can have an error for one of its attributes.
        let is_about_attribute = !refusal.attributes.is_empty() || refusal.error == CmipError::NoSuchAttribute;
        Ok(match refusal.error {
            _ if refusal.is_no_such_object() => Ok(false),
            _ if is_about_attribute => Ok(true),
            CmipError::GetListError | CmipError::ClassInstanceConflict => Ok(true),
            _ => Err(describe::refusal(self.model, &refusal)),
        })
    }

    /// Journals a debt, and gives its number.
    pub(crate) fn owe(&mut self, debt: Debt) -> u64 {
        let number = self.state.ledger.add(debt.clone());
        self.record(Record::Owed { number, debt });
        number
    }

    pub(crate) fn settle(&mut self, number: u64) {
        if self.state.ledger.remove(number) {
            self.record(Record::Settled { number });
        }
    }
}

/// Linked replies as one. It has the first refusal. An attribute for which they give different values counts as not read.
pub(crate) fn merged(replies: Vec<Reply>) -> Reply {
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
