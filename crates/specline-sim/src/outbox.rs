//! The events that wait for each manager, and how far its time has come.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use specline_asn1::{Oid, Tag, ber};
use specline_element::Event;

/// How many events wait for one manager. Beyond, the oldest is lost.
const MOST_WAITING: usize = 10_000;

/// The events that each connected manager has yet to take.
#[derive(Default)]
pub(crate) struct Outboxes {
    open: BTreeMap<u64, Outbox>,
    opened: u64,
}

pub(crate) struct Outbox {
    title: Vec<u8>,
    /// The element's time, as far as this manager has come.
    pub now: Duration,
    /// How many events there was no room for.
    pub dropped: u64,
    /// Each with the time at which it is due, in that order.
    waiting: VecDeque<(Duration, Event)>,
}

impl Outboxes {
    /// Gives the new outbox's number, and its manager's title.
    pub(crate) fn open(&mut self, title: Option<Vec<u8>>, now: Duration) -> (u64, Vec<u8>) {
        self.opened += 1;
        let title = title.unwrap_or_else(|| ber::encode_oid(Tag::OID, &Oid::new([2, 999, 0, self.opened.into()])));
        self.open.insert(self.opened, Outbox { title: title.clone(), now, dropped: 0, waiting: VecDeque::new() });
        (self.opened, title)
    }

    pub(crate) fn get(&mut self, number: u64) -> Option<&mut Outbox> {
        self.open.get_mut(&number)
    }

    /// Gives an event to each manager whose title `is_meant`.
    pub(crate) fn deliver(&mut self, event: &Event, is_meant: impl Fn(&[u8]) -> bool, sent: Duration, delay: Duration) {
        for outbox in self.open.values_mut().filter(|outbox| is_meant(&outbox.title)) {
            outbox.put(event.clone(), sent, delay);
        }
    }

    pub(crate) fn close(&mut self, number: u64) {
        self.open.remove(&number);
    }

    pub(crate) fn close_all(&mut self) {
        self.open.clear();
    }
}

impl Outbox {
    /// When the first event is due.
    pub(crate) fn next_due(&self) -> Option<Duration> {
        self.waiting.front().map(|(due, _)| *due)
    }

    /// Lets time pass until an event is due, but no longer than `wait`.
    pub(crate) fn take(&mut self, wait: Duration) -> Option<Event> {
        let deadline = self.now.saturating_add(wait);
        let due = self.next_due().filter(|due| *due <= deadline);
        self.now = due.map_or(deadline, |due| due.max(self.now));
        due.and_then(|_| self.waiting.pop_front()).map(|(_, event)| event)
    }

    fn put(&mut self, event: Event, sent: Duration, delay: Duration) {
        if self.waiting.len() == MOST_WAITING {
            self.waiting.pop_front();
            self.dropped += 1;
        }
        let due = self.now.max(sent).saturating_add(delay);
        self.waiting.insert(self.waiting.partition_point(|(other, _)| *other <= due), (due, event));
    }
}
