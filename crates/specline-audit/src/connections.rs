//! All the TCP connections of a capture, within a fixed amount of memory.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use rustc_hash::FxHashMap;
use specline_cmip::observe::{Observer, Side, Sighting};

use crate::Moment;
use crate::auditor::Auditor;
use crate::reassembly::{Deliver, Flow, PATIENCE, Reassembly};
use crate::segment::Segment;

/// How many octets all connections may hold. Beyond, the heavy and the long silent are forgotten.
const MOST_WEIGHT: usize = 64 << 20;

/// The two ends of a connection, by [`Side`], the lesser first.
pub(crate) type Ends = [SocketAddr; 2];

#[derive(Default)]
pub(crate) struct Connections {
    all: FxHashMap<Ends, Box<Connection>>,
    /// Those in which a segment waits, and when they were last looked at.
    stalled: BTreeSet<Ends>,
    swept: Duration,
    weight: usize,
}

struct Connection {
    /// The sequence number of its SYN, if that was seen.
    opening: Option<u32>,
    latest: Moment,
    is_cmip: bool,
    /// None once it is closed. It is remembered so that a late retransmission is not taken for news.
    open: Option<(Reassembly, Observer)>,
}

impl Connections {
    pub(crate) fn take(&mut self, segment: &Segment<'_>, auditor: &mut Auditor<'_, '_>) {
        let &Segment { source, destination, at, ref tcp, .. } = segment;
        let (side, ends) = if source <= destination {
            (Side::First, [source, destination])
        } else {
            (Side::Second, [destination, source])
        };
        self.sweep(at.time, auditor);
        let opening = (tcp.syn() && !tcp.ack()).then(|| tcp.sequence_number());
        if opening.is_some() && self.all.get(&ends).is_some_and(|old| old.opening != opening || old.is_closing()) {
            self.forget(ends, auditor);
        }
        let connection = self.all.entry(ends).or_insert_with(|| {
            let open = Some((Reassembly::default(), Observer::new(tcp.syn())));
            let connection = Connection { opening, latest: at, is_cmip: false, open };
            self.weight += connection.weight();
            Box::new(connection)
        });
        self.weight -= connection.weight();
        connection.latest = at;
        if !tcp.rst() {
            connection.work(ends, auditor, |reassembly, to| reassembly.take(side, segment, to));
        } else if let Some((reassembly, observer)) = &mut connection.open
            // The answer may be among the segments that wait behind a hole.
            && reassembly.weight() == 0
        {
            observer.reset(side, at, &mut |sighting| auditor.see(ends, sighting));
        }
        match &connection.open {
            Some((reassembly, _)) if tcp.rst() || Side::BOTH.iter().all(|&side| reassembly.has_ended(side)) => {
                connection.close(ends, auditor);
            }
            Some((reassembly, _)) if reassembly.weight() > 0 => drop(self.stalled.insert(ends)),
            _ => {}
        }
        self.weight += connection.weight();
        if self.weight > MOST_WEIGHT {
            self.shed(at, auditor);
        }
    }

    /// Lets time pass for connections that have fallen silent behind a hole.
    fn sweep(&mut self, now: Duration, auditor: &mut Auditor<'_, '_>) {
        if self.stalled.is_empty() || now.abs_diff(self.swept) < PATIENCE {
            return;
        }
        self.swept = now;
        self.stalled.retain(|ends| {
            let Some(connection) = self.all.get_mut(ends) else { return false };
            self.weight -= connection.weight();
            connection.work(*ends, auditor, |reassembly, to| reassembly.settle(Some(now), to));
            self.weight += connection.weight();
            // One that still waits needs an acknowledgement, which brings it back here.
            now.abs_diff(connection.latest.time) <= PATIENCE
        });
    }

    /// Frees half of the memory, at the cost of other traffic first. What is forgotten is joined again midway.
    fn shed(&mut self, now: Moment, auditor: &mut Auditor<'_, '_>) {
        let burden = |connection: &Connection| connection.weight() as u64 * (now.frame - connection.latest.frame + 1);
        let rank = |connection: &Connection| (connection.is_cmip && connection.open.is_some(), !burden(connection));
        for ends in self.sorted_by(rank) {
            if self.weight <= MOST_WEIGHT / 2 {
                break;
            }
            auditor.summary.gaps += u64::from(rank(&self.all[&ends]).0);
            self.forget(ends, auditor);
        }
    }

    pub(crate) fn finish(mut self, auditor: &mut Auditor<'_, '_>) {
        for ends in self.sorted_by(|connection| connection.latest) {
            self.forget(ends, auditor);
        }
    }

    fn sorted_by<K: Ord>(&self, key: impl Fn(&Connection) -> K) -> Vec<Ends> {
        let mut keyed: Vec<_> = self.all.iter().map(|(ends, connection)| (key(connection), *ends)).collect();
        keyed.sort_unstable();
        keyed.into_iter().map(|(_, ends)| ends).collect()
    }

    fn forget(&mut self, ends: Ends, auditor: &mut Auditor<'_, '_>) {
        self.stalled.remove(&ends);
        if let Some(mut connection) = self.all.remove(&ends) {
            self.weight -= connection.weight();
            connection.close(ends, auditor);
        }
    }
}

impl Connection {
    fn weight(&self) -> usize {
        let held = self.open.as_ref().map_or(0, |(reassembly, observer)| reassembly.weight() + observer.weight());
        2 * size_of::<Self>() + held
    }

    fn is_closing(&self) -> bool {
        self.open.as_ref().is_none_or(|(reassembly, _)| Side::BOTH.iter().any(|&side| reassembly.has_ended(side)))
    }

    /// Has its reassembly do something, with all that this delivers going to its observer.
    fn work(
        &mut self,
        ends: Ends,
        auditor: &mut Auditor<'_, '_>,
        work: impl FnOnce(&mut Reassembly, &mut Deliver<'_>),
    ) {
        let Some((reassembly, observer)) = &mut self.open else { return };
        let listener = &mut |sighting: Sighting<'_>| {
            self.is_cmip = true;
            auditor.see(ends, sighting);
        };
        work(reassembly, &mut |side, flow, at| match flow {
            Flow::Octets(octets) => observer.hear(side, octets, at, listener),
            Flow::Gap => observer.miss(side, at, listener),
            Flow::End => observer.close(side, at, listener),
        });
    }

    fn close(&mut self, ends: Ends, auditor: &mut Auditor<'_, '_>) {
        let at = self.latest;
        self.work(ends, auditor, |reassembly, to| std::mem::take(reassembly).finish(at, to));
        if let Some((_, observer)) = self.open.take() {
            observer.finish(at, &mut |sighting| auditor.see(ends, sighting));
        }
    }
}
