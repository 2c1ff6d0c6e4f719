//! The events that are queued for each manager, and each manager's virtual time.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use specline_asn1::{Oid, Tag, ber};
use specline_element::Event;

/// The most events that are queued for one manager. A further one pushes out the oldest.
const MOST_WAITING: usize = 10_000;

/// The outbox of each connected manager, by number.
#[derive(Default)]
pub(crate) struct Outboxes {
    open: BTreeMap<u64, Outbox>,
    opened: u64,
}

pub(crate) struct Outbox {
    title: Vec<u8>,
    /// The virtual time that this manager has reached.
    pub now: Duration,
    /// How many events were dropped because the queue was full.
    pub dropped: u64,
    /// The queued events, each with the time at which it is due, earliest first.
    waiting: VecDeque<(Duration, Event)>,
}

impl Outboxes {
    /// Opens an outbox, and returns its number and its manager's title.
    pub(crate) fn open(&mut self, title: Option<Vec<u8>>, now: Duration) -> (u64, Vec<u8>) {
        self.opened += 1;
        let title = title.unwrap_or_else(|| ber::encode_oid(Tag::OID, &Oid::new([2, 999, 0, self.opened.into()])));
        self.open.insert(self.opened, Outbox { title: title.clone(), now, dropped: 0, waiting: VecDeque::new() });
        (self.opened, title)
    }

    pub(crate) fn get(&mut self, number: u64) -> Option<&mut Outbox> {
        self.open.get_mut(&number)
    }

    /// Queues an event for each manager whose title satisfies `is_meant`.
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

    /// Advances the time until an event is due, but by no more than `wait`, and returns that event.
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
