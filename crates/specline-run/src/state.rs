//! What a runner knows, and how the branches of a case take turns at it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use specline_gdmo::{Class, Id, ObjectName};

use crate::Debt;
use crate::census::Censuses;
use crate::findings::Findings;
use crate::ledger::Ledger;
use crate::progress::Progress;
use crate::readings::Readings;
use crate::survey::Survey;

/// All that the branches of a case share.
#[derive(Default)]
pub(crate) struct State {
    pub entries: BTreeMap<Id<Class>, ObjectName>,
    pub stop: Arc<AtomicBool>,
    pub ledger: Ledger,
    /// The debts that would be true again if a trigger with no answer were carried out late.
    pub overdue: Vec<Debt>,
    pub readings: Readings,
    /// The objects that the running case deleted and had not created.
    pub deleted: Vec<ObjectName>,
    /// The objects that it knows only from a reply. An action made them, and another may remove them.
    pub named_in_replies: Vec<ObjectName>,
    pub censuses: Censuses,
    /// The classes whose usual object the running test has made sure of.
    pub located: BTreeSet<Id<Class>>,
    /// What the objects of actions were last read to hold.
    pub surveys: Vec<Survey>,
    /// Whether the running case may leave its attributes changed for the next.
    pub is_in_series: bool,
    /// Whether the element has failed to take several attributes back in one request.
    pub restores_singly: bool,
    /// The object last addressed, and its name in words.
    pub last_name: (ObjectName, String),
    pub progress: Progress,
    /// What has gone wrong so far.
    pub findings: Findings,
    /// Why the journal takes no more.
    pub journal_failure: Option<String>,
}

impl State {
    /// Whether the running case has deleted this object, or one that held it, and had not created that.
    pub(crate) fn is_deleted(&self, name: &ObjectName) -> bool {
        self.deleted.iter().any(|gone| gone.contains(name))
    }
}

/// A panic in one branch is passed on when it is joined, so the others need not fail for it too.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The state, locked at all times but while its holder waits. So what a branch does between two requests, such as
/// seeing that an attribute is not saved and journalling it, is never interleaved with another's doings.
pub(crate) struct Hold<'s> {
    pub mutex: &'s Mutex<State>,
    guard: Option<MutexGuard<'s, State>>,
}

impl<'s> Hold<'s> {
    pub(crate) fn new(mutex: &'s Mutex<State>) -> Self {
        Self { mutex, guard: Some(lock(mutex)) }
    }

    /// Lets others have it during a wait.
    pub(crate) fn released<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        self.guard = None;
        let outcome = wait();
        self.guard = Some(lock(self.mutex));
        outcome
    }
}

const HELD: &str = "it is released only while it is borrowed";

impl Deref for Hold<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        self.guard.as_ref().expect(HELD)
    }
}

impl DerefMut for Hold<'_> {
    fn deref_mut(&mut self) -> &mut State {
        self.guard.as_mut().expect(HELD)
    }
}
