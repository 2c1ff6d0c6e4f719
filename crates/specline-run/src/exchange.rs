//! The associations on which a block's branches run, with the events and the clock that they share.
//!
//! An agent may send an event on any of a manager's associations, or on all. So the case's own association stays free
//! to listen, the events of all are pooled, and each branch reads the pool.
//!
//! In real time, branches run freely. In virtual time one runs at once, in an order that is the same on every machine,
//! and the clock moves only when all are waiting.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use specline_element::{AttributeValue, Element, Event, Reply, Request, RigError};
use specline_gdmo::ObjectName;

use crate::state::lock;

/// How often associations are looked at in real time.
const TICK: Duration = Duration::from_millis(2);
/// How many events are kept for a branch that is slow to read them. An element that floods must not fill the memory.
const MOST_KEPT: usize = 10_000;

pub(crate) struct Exchange {
    associations: Vec<Mutex<Association>>,
    title: Vec<u8>,
    is_virtual: bool,
    board: Mutex<Board>,
    /// Tells [`Exchange::tend`] that a branch waits or has ended.
    attention: Condvar,
}

struct Association {
    element: Box<dyn Element>,
    /// How far its virtual clock is behind that of the case by beginning later.
    lag: Duration,
    is_lost: bool,
}

#[derive(Default)]
struct Board {
    /// The virtual time.
    now: Duration,
    seats: BTreeMap<u64, Seat>,
    /// Numbers the seats, and the waits in the order in which they begin.
    tickets: u64,
    events: VecDeque<Event>,
    /// How many events have come, of which `events` are the last.
    arrived: usize,
    /// How often each association has brought each event.
    copies: HashMap<Event, BTreeMap<Option<usize>, usize>>,
    /// What [`Exchange::tend`] has yet to hand on.
    news: Vec<Result<Event, RigError>>,
    is_own_lost: bool,
    /// How many events each association has dropped.
    dropped: BTreeMap<Option<usize>, u64>,
    /// How many have left the pool before a branch read them.
    missed: u64,
}

/// A branch that has not ended.
struct Seat {
    parent: Option<u64>,
    children: usize,
    /// How many of the events it is past.
    read: usize,
    /// In virtual time: its ticket and what it waits for, unless it is running.
    waiting: Option<(u64, Until)>,
    bell: Arc<Condvar>,
}

#[derive(Clone, Copy)]
enum Until {
    Time(Duration),
    EventOr(Duration),
    Joined,
}

impl Board {
    fn ticket(&mut self) -> u64 {
        self.tickets += 1;
        self.tickets
    }

    fn seat(&mut self, number: u64) -> &mut Seat {
        self.seats.get_mut(&number).expect("a seat lasts as long as its branch")
    }

    /// Takes what an association brought. An event is new if no other has brought it as often.
    fn hear(&mut self, association: Option<usize>, heard: Result<Event, RigError>) {
        if let Ok(event) = &heard {
            if self.copies.len() > MOST_KEPT {
                self.copies.clear();
            }
            let copies = self.copies.entry(event.clone()).or_default();
            let known = copies.values().copied().max().unwrap_or(0);
            if *copies.entry(association).and_modify(|count| *count += 1).or_insert(1) <= known {
                return;
            }
            self.events.drain(..usize::from(self.events.len() == MOST_KEPT));
            self.events.push_back(event.clone());
            self.arrived += 1;
        }
        self.news.push(heard);
        self.seats.values().for_each(|seat| seat.bell.notify_one());
    }

    fn take_event(&mut self, seat: u64) -> Option<Event> {
        let lost = self.arrived - self.events.len();
        let next = self.seat(seat).read.max(lost);
        let event = self.events.get(next - lost)?.clone();
        self.missed += (next - self.seat(seat).read) as u64;
        self.seat(seat).read = next + 1;
        Some(event)
    }

    /// The virtual time at which a seat can go on, unless an event comes first.
    fn due(&self, seat: &Seat) -> Option<(Duration, u64)> {
        let (ticket, until) = seat.waiting?;
        let time = match until {
            Until::EventOr(_) if seat.read < self.arrived => self.now,
            Until::Time(time) | Until::EventOr(time) => time,
            Until::Joined => Some(self.now).filter(|_| seat.children == 0)?,
        };
        Some((time.max(self.now), ticket))
    }
}

impl Exchange {
    /// Opens so many more associations with the element of the case's `own`.
    pub(crate) fn open(own: &dyn Element, count: usize) -> Result<Self, RigError> {
        let now = own.virtual_time().unwrap_or_default();
        let dropped = BTreeMap::from([(None, own.dropped_events())]);
        let (title, is_virtual, board) =
            (own.manager_title(), own.is_virtual(), Board { now, dropped, ..Board::default() });
        let mut exchange =
            Self { associations: vec![], title, is_virtual, board: board.into(), attention: Condvar::new() };
        for number in 1..=count {
            match own.associate() {
                Ok(element) => {
                    let lag = now.saturating_sub(element.virtual_time().unwrap_or_default());
                    exchange.associations.push(Association { element, lag, is_lost: false }.into());
                }
                Err(error) => {
                    // That one could not be had is the news.
                    let _ = exchange.close();
                    return Err(RigError::own(format!(
                        "no association for parallel branch {number} of {count}: {error}"
                    )));
                }
            }
        }
        Ok(exchange)
    }

    pub(crate) fn close(&self) -> Result<(), RigError> {
        self.associations.iter().map(|association| lock(association).element.close()).fold(Ok(()), Result::and)
    }

    /// Makes room for a branch on one of the associations. Branches first run in the order of these calls.
    pub(crate) fn admit(&self, parent: Option<Lane<'_>>, association: usize) -> Admission<'_> {
        let (mut board, parent) = (lock(&self.board), parent.map(|lane| lane.seat));
        let (seat, read) = (board.ticket(), board.arrived);
        let waiting = self.is_virtual.then_some((seat, Until::Time(board.now)));
        board.seats.insert(seat, Seat { parent, children: 0, read, waiting, bell: Arc::default() });
        parent.into_iter().for_each(|parent| board.seat(parent).children += 1);
        Admission(Lane { exchange: self, seat, association })
    }

    /// Listens, on the case's `own` association too, and lets the branches run. Gives the events and the lost links
    /// as they come; none once all branches have ended.
    pub(crate) fn tend(&self, own: &mut dyn Element) -> Option<Vec<Result<Event, RigError>>> {
        loop {
            let is_busy = |board: &mut Board| board.seats.values().any(|seat| seat.waiting.is_none());
            let board = lock(&self.board);
            let is_over = match self.is_virtual {
                true => self.attention.wait_while(board, is_busy).unwrap_or_else(PoisonError::into_inner),
                false => {
                    self.attention.wait_timeout_while(board, TICK, is_busy).unwrap_or_else(PoisonError::into_inner).0
                }
            }
            .seats
            .is_empty();
            (0..MOST_KEPT).find(|_| !self.listen(own, Duration::ZERO));
            self.collect();
            let mut board = lock(&self.board);
            if !board.news.is_empty() {
                return Some(std::mem::take(&mut board.news));
            } else if is_over {
                return None;
            }
            let next = board.seats.iter().filter_map(|(&number, seat)| Some((board.due(seat)?, number))).min();
            let Some(((time, _), number)) = next else { continue };
            if time == board.now {
                board.seat(number).waiting = None;
                board.seat(number).bell.notify_one();
                continue;
            }
            let wait = time - board.now;
            drop(board);
            let reached = if self.listen(own, wait) { own.virtual_time().unwrap_or_default() } else { time };
            let mut board = lock(&self.board);
            board.now = board.now.max(reached);
        }
    }

    /// Says whether an event came on the case's own association.
    fn listen(&self, own: &mut dyn Element, wait: Duration) -> bool {
        let is_lost = lock(&self.board).is_own_lost;
        let heard = (!is_lost).then(|| own.next_event(wait).transpose()).flatten();
        let mut board = lock(&self.board);
        board.dropped.insert(None, own.dropped_events());
        let Some(heard) = heard else { return false };
        board.is_own_lost = heard.is_err();
        board.hear(None, heard);
        !board.is_own_lost
    }

    /// Takes the events that have come on the associations which are not awaiting a reply. In virtual time their
    /// clocks lag, so only the case's own says when an event comes.
    fn collect(&self) {
        for (index, association) in self.associations.iter().enumerate().filter(|_| !self.is_virtual) {
            let Ok(mut association) = association.try_lock() else { continue };
            for _ in 0..MOST_KEPT {
                let heard = (!association.is_lost).then(|| association.element.next_event(Duration::ZERO).transpose());
                let Some(heard) = heard.flatten() else { break };
                association.is_lost = heard.is_err();
                lock(&self.board).hear(Some(index), heard);
            }
            lock(&self.board).dropped.insert(Some(index), association.element.dropped_events());
        }
    }
}

/// A branch's place in an [`Exchange`], which it gives up however it ends.
pub(crate) struct Admission<'e>(Lane<'e>);

impl<'e> Admission<'e> {
    /// Waits for the branch's first turn.
    pub(crate) fn enter(&self) -> Lane<'e> {
        drop(self.0.await_turn(lock(&self.0.exchange.board)));
        self.0
    }
}

impl Drop for Admission<'_> {
    fn drop(&mut self) {
        let mut board = lock(&self.0.exchange.board);
        let parent = board.seats.remove(&self.0.seat).and_then(|seat| seat.parent);
        parent.and_then(|parent| board.seats.get_mut(&parent)).into_iter().for_each(|parent| parent.children -= 1);
        self.0.exchange.attention.notify_one();
    }
}

/// The element, as one branch sees it.
#[derive(Clone, Copy)]
pub(crate) struct Lane<'e> {
    pub exchange: &'e Exchange,
    seat: u64,
    /// Its own. Those after it are for its branches.
    pub association: usize,
}

impl<'e> Lane<'e> {
    /// Lets the branches that it has forked run.
    pub(crate) fn give_way(&self) {
        if self.exchange.is_virtual {
            drop(self.wait(|_| Until::Joined));
        }
    }

    /// Waits in virtual time. `until` is given the present.
    fn wait(&self, until: impl FnOnce(Duration) -> Until) -> MutexGuard<'e, Board> {
        let mut board = lock(&self.exchange.board);
        board.seat(self.seat).waiting = Some((board.ticket(), until(board.now)));
        self.exchange.attention.notify_one();
        self.await_turn(board)
    }

    fn await_turn(&self, mut board: MutexGuard<'e, Board>) -> MutexGuard<'e, Board> {
        let bell = Arc::clone(&board.seat(self.seat).bell);
        bell.wait_while(board, |board| board.seat(self.seat).waiting.is_some()).unwrap_or_else(PoisonError::into_inner)
    }
}

impl Element for Lane<'_> {
    fn submit(&mut self, request: &Request) -> Result<Vec<Reply>, RigError> {
        let now = lock(&self.exchange.board).now;
        let mut association = lock(&self.exchange.associations[self.association]);
        let Association { element, lag, is_lost } = &mut *association;
        if !self.exchange.is_virtual {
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
        self.exchange.collect();
        let mut board = lock(&self.exchange.board);
        if !self.exchange.is_virtual {
            let (bell, is_quiet) = (Arc::clone(&board.seat(self.seat).bell), |board: &mut Board| {
                board.seat(self.seat).read == board.arrived
            });
            board = bell.wait_timeout_while(board, wait, is_quiet).unwrap_or_else(PoisonError::into_inner).0;
        } else if !wait.is_zero() {
            drop(board);
            board = self.wait(|now| Until::EventOr(now.saturating_add(wait)));
        }
        Ok(board.take_event(self.seat))
    }

    fn dropped_events(&self) -> u64 {
        let board = lock(&self.exchange.board);
        board.missed + board.dropped.values().sum::<u64>()
    }

    fn takes_scopes(&mut self) -> Result<bool, RigError> {
        lock(&self.exchange.associations[self.association]).element.takes_scopes()
    }

    fn takes_filters(&mut self) -> Result<bool, RigError> {
        lock(&self.exchange.associations[self.association]).element.takes_filters()
    }

    fn original(&self, object: &ObjectName, held: &AttributeValue) -> Option<Vec<u8>> {
        lock(&self.exchange.associations[self.association]).element.original(object, held)
    }

    fn manager_title(&self) -> Vec<u8> {
        self.exchange.title.clone()
    }

    fn pause(&mut self, time: Duration) {
        match self.exchange.is_virtual {
            true => drop(self.wait(|now| Until::Time(now.saturating_add(time)))),
            false => std::thread::sleep(time),
        }
    }

    fn virtual_time(&self) -> Option<Duration> {
        match self.exchange.is_virtual {
            true => Some(lock(&self.exchange.board).now),
            false => lock(&self.exchange.associations[self.association]).element.virtual_time(),
        }
    }

    fn is_virtual(&self) -> bool {
        self.exchange.is_virtual
    }
}
