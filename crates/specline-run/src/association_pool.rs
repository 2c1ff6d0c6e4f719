//! The associations on which the branches of a block run, and the events and the clock that they share.
//!
//! An agent may send an event on any of a manager's associations, or on all of them. So the case's own association
//! stays free to listen, the events from all associations go into one pool, and every branch reads the whole pool.
//!
//! In real time, the branches run freely. In virtual time, only one branch runs at a time, in an order that is the same
//! on every machine, and the clock moves only when all branches are waiting.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use specline_element::{AttributeValue, Element, Event, Reply, Request, RigError};
use specline_gdmo::ObjectName;

use crate::state::lock;

/// How often the associations are polled for events in real time.
const TICK: Duration = Duration::from_millis(2);
/// The most events that are kept for a branch that is slow to read them, so that a flood cannot fill the memory.
const MOST_KEPT: usize = 10_000;

/// The further associations of one outermost block. Each branch uses one through its [`BranchLink`].
pub(crate) struct AssociationPool {
    associations: Vec<Mutex<Association>>,
    title: Vec<u8>,
    is_virtual: bool,
    schedule: Mutex<Schedule>,
    /// Wakes [`AssociationPool::supervise`] when a branch begins to wait, or ends.
    supervisor_wakeup: Condvar,
}

struct Association {
    element: Box<dyn Element>,
    /// How far this association's virtual clock is behind the case's, because it was opened later.
    lag: Duration,
    is_lost: bool,
}

/// The state that all branches share: the virtual clock, who is waiting for what, and the pool of events.
///
/// In the maps that are keyed by association, `None` is the case's own association.
#[derive(Default)]
struct Schedule {
    /// The virtual time.
    now: Duration,
    /// The branches that have not ended, by number.
    slots: BTreeMap<u64, BranchSlot>,
    /// The last ticket given out. Tickets number the slots, and order the waits by when they began.
    tickets: u64,
    events: VecDeque<Event>,
    /// How many events have arrived in all. `events` holds the latest of them.
    arrived: usize,
    /// How many times each event has arrived on each association.
    copies: HashMap<Event, BTreeMap<Option<usize>, usize>>,
    /// The events and link failures that [`AssociationPool::supervise`] has not yet returned.
    unreported: Vec<Result<Event, RigError>>,
    /// Whether the case's own association has failed.
    is_own_lost: bool,
    /// How many events each association has dropped.
    dropped: BTreeMap<Option<usize>, u64>,
    /// How many events left the pool before a branch had read them.
    missed: u64,
}

/// The scheduling state of a branch that has not ended.
struct BranchSlot {
    parent: Option<u64>,
    children: usize,
    /// How many of the arrived events the branch has read or missed.
    read: usize,
    /// In virtual time, the ticket of the branch's wait and what ends it. `None` while the branch runs.
    waiting: Option<(u64, Until)>,
    wakeup: Arc<Condvar>,
}

/// What ends a wait in virtual time.
#[derive(Clone, Copy)]
enum Until {
    Time(Duration),
    /// An event, or this time if no event comes first.
    EventOr(Duration),
    /// The end of all the branches that this one forked.
    Joined,
}

impl Schedule {
    fn ticket(&mut self) -> u64 {
        self.tickets += 1;
        self.tickets
    }

    fn slot(&mut self, number: u64) -> &mut BranchSlot {
        self.slots.get_mut(&number).expect("a slot lasts as long as its branch")
    }

    /// Takes an event or a link failure from an association.
    ///
    /// An event that arrives on several associations counts once. So it is new only if this association has now
    /// delivered it more often than any association had before.
    fn receive(&mut self, association: Option<usize>, arrival: Result<Event, RigError>) {
        if let Ok(event) = &arrival {
            if self.copies.len() > MOST_KEPT {
                self.copies.clear();
            }
            let copies = self.copies.entry(event.clone()).or_default();
            let known = copies.values().copied().max().unwrap_or(0);
            let count = copies.entry(association).or_insert(0);
            *count += 1;
            if *count <= known {
                return;
            }
            if self.events.len() == MOST_KEPT {
                self.events.pop_front();
            }
            self.events.push_back(event.clone());
            self.arrived += 1;
        }
        self.unreported.push(arrival);
        for slot in self.slots.values() {
            slot.wakeup.notify_one();
        }
    }

    /// The next event that this branch has not read.
    fn take_event(&mut self, slot: u64) -> Option<Event> {
        let lost = self.arrived - self.events.len();
        let next = self.slot(slot).read.max(lost);
        let event = self.events.get(next - lost)?.clone();
        self.missed += (next - self.slot(slot).read) as u64;
        self.slot(slot).read = next + 1;
        Some(event)
    }

    /// The virtual time at which a waiting branch can continue, unless an event comes first. Its ticket breaks ties.
    fn due(&self, slot: &BranchSlot) -> Option<(Duration, u64)> {
        let (ticket, until) = slot.waiting?;
        let time = match until {
            Until::EventOr(_) if slot.read < self.arrived => self.now,
            Until::Time(time) | Until::EventOr(time) => time,
            Until::Joined if slot.children == 0 => self.now,
            Until::Joined => return None,
        };
        Some((time.max(self.now), ticket))
    }
}

impl AssociationPool {
    /// Opens `count` further associations with the element. `own` is the case's own association.
    pub(crate) fn open(own: &dyn Element, count: usize) -> Result<Self, RigError> {
        let now = own.virtual_time().unwrap_or_default();
        let dropped = BTreeMap::from([(None, own.dropped_events())]);
        let mut pool = Self {
            associations: vec![],
            title: own.manager_title(),
            is_virtual: own.is_virtual(),
            schedule: Schedule { now, dropped, ..Schedule::default() }.into(),
            supervisor_wakeup: Condvar::new(),
        };
        for number in 1..=count {
            match own.associate() {
                Ok(element) => {
                    let lag = now.saturating_sub(element.virtual_time().unwrap_or_default());
                    pool.associations.push(Association { element, lag, is_lost: false }.into());
                }
                Err(error) => {
                    // Report the failure to open, and not a failure to close the others.
                    let _ = pool.close();
                    return Err(RigError::own(format!(
                        "no association for parallel branch {number} of {count}: {error}"
                    )));
                }
            }
        }
        Ok(pool)
    }

    /// Closes every association, even after one fails to close, and returns the first error.
    pub(crate) fn close(&self) -> Result<(), RigError> {
        self.associations.iter().map(|association| lock(association).element.close()).fold(Ok(()), Result::and)
    }

    /// Adds a branch that will use this association. Branches take their first turns in the order of these calls.
    pub(crate) fn add_branch(&self, parent: Option<BranchLink<'_>>, association: usize) -> SlotGuard<'_> {
        let mut schedule = lock(&self.schedule);
        let parent = parent.map(|link| link.slot);
        let slot = schedule.ticket();
        let read = schedule.arrived;
        let waiting = self.is_virtual.then_some((slot, Until::Time(schedule.now)));
        schedule.slots.insert(slot, BranchSlot { parent, children: 0, read, waiting, wakeup: Arc::default() });
        if let Some(parent) = parent {
            schedule.slot(parent).children += 1;
        }
        SlotGuard(BranchLink { pool: self, slot, association })
    }

    /// Listens on all associations, including the case's `own`, and gives the branches their turns. Returns as soon as
    /// there are events or link failures to report, or with `None` when all branches have ended.
    pub(crate) fn supervise(&self, own: &mut dyn Element) -> Option<Vec<Result<Event, RigError>>> {
        loop {
            let is_over = self.wait_for_branches().slots.is_empty();
            for _ in 0..MOST_KEPT {
                if !self.listen(own, Duration::ZERO) {
                    break;
                }
            }
            self.collect_events();
            let mut schedule = lock(&self.schedule);
            if !schedule.unreported.is_empty() {
                return Some(std::mem::take(&mut schedule.unreported));
            }
            if is_over {
                return None;
            }
            let next = schedule.slots.iter().filter_map(|(&number, slot)| Some((schedule.due(slot)?, number))).min();
            let Some(((time, _), number)) = next else { continue };
            if time == schedule.now {
                schedule.slot(number).waiting = None;
                schedule.slot(number).wakeup.notify_one();
                continue;
            }
            let wait = time - schedule.now;
            drop(schedule);
            let reached = if self.listen(own, wait) { own.virtual_time().unwrap_or_default() } else { time };
            let mut schedule = lock(&self.schedule);
            schedule.now = schedule.now.max(reached);
        }
    }

    /// Waits until no branch is running. In real time, waits for one [`TICK`] at most.
    fn wait_for_branches(&self) -> MutexGuard<'_, Schedule> {
        let is_busy = |schedule: &mut Schedule| schedule.slots.values().any(|slot| slot.waiting.is_none());
        let schedule = lock(&self.schedule);
        if self.is_virtual {
            self.supervisor_wakeup.wait_while(schedule, is_busy).unwrap_or_else(PoisonError::into_inner)
        } else {
            self.supervisor_wakeup.wait_timeout_while(schedule, TICK, is_busy).unwrap_or_else(PoisonError::into_inner).0
        }
    }

    /// Waits for an event on the case's own association, and returns whether one came.
    fn listen(&self, own: &mut dyn Element, wait: Duration) -> bool {
        let is_lost = lock(&self.schedule).is_own_lost;
        let arrival = if is_lost { None } else { own.next_event(wait).transpose() };
        let mut schedule = lock(&self.schedule);
        schedule.dropped.insert(None, own.dropped_events());
        let Some(arrival) = arrival else { return false };
        schedule.is_own_lost = arrival.is_err();
        schedule.receive(None, arrival);
        !schedule.is_own_lost
    }

    /// Pools the events from the branches' associations, except those that are awaiting a reply.
    fn collect_events(&self) {
        // The virtual clocks of these associations lag, so only the case's own can say when an event arrives.
        if self.is_virtual {
            return;
        }
        for (index, association) in self.associations.iter().enumerate() {
            let Ok(mut association) = association.try_lock() else { continue };
            for _ in 0..MOST_KEPT {
                if association.is_lost {
                    break;
                }
                let Some(arrival) = association.element.next_event(Duration::ZERO).transpose() else { break };
                association.is_lost = arrival.is_err();
                lock(&self.schedule).receive(Some(index), arrival);
            }
            lock(&self.schedule).dropped.insert(Some(index), association.element.dropped_events());
        }
    }
}

/// Owns a branch's slot in an [`AssociationPool`], and frees it when the branch ends, even by a panic.
pub(crate) struct SlotGuard<'e>(BranchLink<'e>);

impl<'e> SlotGuard<'e> {
    /// Waits for the branch's first turn.
    pub(crate) fn enter(&self) -> BranchLink<'e> {
        drop(self.0.await_turn(lock(&self.0.pool.schedule)));
        self.0
    }
}

impl Drop for SlotGuard<'_> {
    fn drop(&mut self) {
        let mut schedule = lock(&self.0.pool.schedule);
        let parent = schedule.slots.remove(&self.0.slot).and_then(|slot| slot.parent);
        if let Some(parent) = parent.and_then(|parent| schedule.slots.get_mut(&parent)) {
            parent.children -= 1;
        }
        self.0.pool.supervisor_wakeup.notify_one();
    }
}

/// The element, as one branch sees it.
#[derive(Clone, Copy)]
pub(crate) struct BranchLink<'e> {
    pub pool: &'e AssociationPool,
    slot: u64,
    /// The index of the branch's association. Its nested branches use this one and those after it.
    pub association: usize,
}

impl<'e> BranchLink<'e> {
    /// In virtual time, waits until the branches that this one forked have ended.
    pub(crate) fn wait_for_children(&self) {
        if self.pool.is_virtual {
            drop(self.wait(|_| Until::Joined));
        }
    }

    /// Waits in virtual time. `until` is called with the current time.
    fn wait(&self, until: impl FnOnce(Duration) -> Until) -> MutexGuard<'e, Schedule> {
        let mut schedule = lock(&self.pool.schedule);
        schedule.slot(self.slot).waiting = Some((schedule.ticket(), until(schedule.now)));
        self.pool.supervisor_wakeup.notify_one();
        self.await_turn(schedule)
    }

    fn await_turn(&self, mut schedule: MutexGuard<'e, Schedule>) -> MutexGuard<'e, Schedule> {
        let wakeup = Arc::clone(&schedule.slot(self.slot).wakeup);
        wakeup
            .wait_while(schedule, |schedule| schedule.slot(self.slot).waiting.is_some())
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl Element for BranchLink<'_> {
    fn submit(&mut self, request: &Request) -> Result<Vec<Reply>, RigError> {
        let now = lock(&self.pool.schedule).now;
        let mut association = lock(&self.pool.associations[self.association]);
        let Association { element, lag, is_lost } = &mut *association;
        if !self.pool.is_virtual {
            return element.submit(request).inspect_err(|_| *is_lost = true);
        }
        let clock = |element: &dyn Element| element.virtual_time().map_or(now, |time| time.saturating_add(*lag));
        element.pause(now.saturating_sub(clock(&**element)));
        let sent = clock(&**element);
        let replies = element.submit(request).inspect_err(|_| *is_lost = true);
        let delay = clock(&**element).saturating_sub(sent);
        drop(association);
        self.pause(delay);
        replies
    }

    fn next_event(&mut self, wait: Duration) -> Result<Option<Event>, RigError> {
        self.pool.collect_events();
        let mut schedule = lock(&self.pool.schedule);
        if !self.pool.is_virtual {
            let wakeup = Arc::clone(&schedule.slot(self.slot).wakeup);
            let is_quiet = |schedule: &mut Schedule| schedule.slot(self.slot).read == schedule.arrived;
            schedule = wakeup.wait_timeout_while(schedule, wait, is_quiet).unwrap_or_else(PoisonError::into_inner).0;
        } else if !wait.is_zero() {
            drop(schedule);
            schedule = self.wait(|now| Until::EventOr(now.saturating_add(wait)));
        }
        Ok(schedule.take_event(self.slot))
    }

    fn dropped_events(&self) -> u64 {
        let schedule = lock(&self.pool.schedule);
        schedule.missed + schedule.dropped.values().sum::<u64>()
    }

    fn takes_scopes(&mut self) -> Result<bool, RigError> {
        lock(&self.pool.associations[self.association]).element.takes_scopes()
    }

    fn takes_filters(&mut self) -> Result<bool, RigError> {
        lock(&self.pool.associations[self.association]).element.takes_filters()
    }

    fn original(&self, object: &ObjectName, held: &AttributeValue) -> Option<Vec<u8>> {
        lock(&self.pool.associations[self.association]).element.original(object, held)
    }

    fn manager_title(&self) -> Vec<u8> {
        self.pool.title.clone()
    }

    fn pause(&mut self, time: Duration) {
        if self.pool.is_virtual {
            drop(self.wait(|now| Until::Time(now.saturating_add(time))));
        } else {
            std::thread::sleep(time);
        }
    }

    fn virtual_time(&self) -> Option<Duration> {
        if self.pool.is_virtual {
            Some(lock(&self.pool.schedule).now)
        } else {
            lock(&self.pool.associations[self.association]).element.virtual_time()
        }
    }

    fn is_virtual(&self) -> bool {
        self.pool.is_virtual
    }
}
