//! The runner's state, and the lock through which the branches of a case share it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use specline_gdmo::{Class, Id, ObjectName};

use crate::Debt;
use crate::aftereffects::ObjectSnapshot;
use crate::by_hand::Transcript;
use crate::findings::Findings;
use crate::ledger::Ledger;
use crate::messages::Dialogue;
use crate::object_list::ObjectLists;
use crate::probing::Liveness;
use crate::progress::CaseProgress;
use crate::readings::Readings;

/// What the runner knows about the element and the running case. All branches of a case share it.
#[derive(Default)]
pub(crate) struct RunnerState {
    /// The target's `objects`: for each class, the object that a line with no `AT` goes to.
    pub target_objects: BTreeMap<Id<Class>, ObjectName>,
    /// Set when the run is asked to stop.
    pub stop: Arc<AtomicBool>,
    pub ledger: Ledger,
    /// The debts that would be needed again if the element carried out an unanswered trigger late.
    pub overdue: Vec<Debt>,
    pub readings: Readings,
    /// The objects that the running case deleted, except those that it had created itself.
    pub deleted: Vec<ObjectName>,
    /// The objects that the running case knows only from a reply. An action made them, and another may remove them.
    pub named_in_replies: Vec<ObjectName>,
    pub object_lists: ObjectLists,
    /// The classes whose default object the running test has already looked for.
    pub located: BTreeSet<Id<Class>>,
    /// The last snapshots of the objects of actions with no TEARDOWN.
    pub snapshots: Vec<ObjectSnapshot>,
    /// Whether the running case may leave its attributes changed for the next case.
    pub is_in_series: bool,
    /// Whether a SET that wrote back several attributes has failed. From then on, each is written back alone.
    pub restores_singly: bool,
    /// The name of the object that was addressed last, and that name as text.
    pub last_name: (ObjectName, String),
    pub progress: CaseProgress,
    pub dialogue: Dialogue,
    pub liveness: Liveness,
    /// What has gone wrong so far.
    pub findings: Findings,
    /// The first error from writing the journal, if there was one.
    pub journal_failure: Option<String>,
    /// `Some` while a line is sent by hand.
    pub transcript: Option<Transcript>,
}

impl RunnerState {
    /// Whether the running case has deleted this object, or one that contained it. Objects that the case had created
    /// itself do not count.
    pub(crate) fn is_deleted(&self, name: &ObjectName) -> bool {
        self.deleted.iter().any(|gone| gone.contains(name))
    }
}

/// Locks a mutex, even a poisoned one. A panic in one branch is passed on when that branch is joined, so the other
/// branches need not panic too.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The lock on the state. Its holder releases it only while it waits, for example for a reply.
///
/// So the work that a branch does between two requests is atomic. For example, no other branch can run between finding
/// that an attribute is not saved and journalling its debt.
pub(crate) struct StateGuard<'s> {
    pub mutex: &'s Mutex<RunnerState>,
    guard: Option<MutexGuard<'s, RunnerState>>,
}

impl<'s> StateGuard<'s> {
    pub(crate) fn new(mutex: &'s Mutex<RunnerState>) -> Self {
        Self { mutex, guard: Some(lock(mutex)) }
    }

    /// Releases the lock while `wait` runs, so that other branches can use the state.
    pub(crate) fn unlocked<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        self.guard = None;
        let outcome = wait();
        self.guard = Some(lock(self.mutex));
        outcome
    }
}

const HELD: &str = "the lock is released only inside `unlocked`, which borrows the guard";

impl Deref for StateGuard<'_> {
    type Target = RunnerState;

    fn deref(&self) -> &RunnerState {
        self.guard.as_ref().expect(HELD)
    }
}

impl DerefMut for StateGuard<'_> {
    fn deref_mut(&mut self) -> &mut RunnerState {
        self.guard.as_mut().expect(HELD)
    }
}
