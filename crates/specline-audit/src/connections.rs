//! Tracks all TCP connections of a capture, within a fixed amount of memory.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use rustc_hash::FxHashMap;
use specline_cmip::observe::{ConnectionObserver, Observation, PerSide, Side};

use crate::CapturePoint;
use crate::auditor::Auditor;
use crate::reassembly::{Deliver, Delivery, HOLE_TIMEOUT, Reassembly};
use crate::segment::Segment;

/// How many octets all connections together may hold. Beyond that, some are forgotten.
const MAX_MEMORY: usize = 64 << 20;

/// The addresses of a connection's two ends. The lesser address is the first, so both directions have the same key.
pub(crate) type Ends = PerSide<SocketAddr>;

#[derive(Default)]
pub(crate) struct TcpConnections {
    all: FxHashMap<Ends, Box<TcpConnection>>,
    /// The connections in which a segment waits for a missing one.
    stalled: BTreeSet<Ends>,
    /// When `stalled` was last checked for timeouts.
    last_sweep: Duration,
    memory_used: usize,
}

struct TcpConnection {
    /// The sequence number of its SYN, if that was captured.
    opening: Option<u32>,
    /// Its latest frame.
    latest: CapturePoint,
    is_cmip: bool,
    /// `None` once the connection is closed. The entry stays, so that a late retransmission is not read as new data.
    open: Option<(Reassembly, ConnectionObserver)>,
}

impl TcpConnections {
    pub(crate) fn take(&mut self, segment: &Segment<'_>, auditor: &mut Auditor<'_, '_>) {
        let &Segment { source, destination, at, ref tcp, .. } = segment;
        let (side, ends) = if source <= destination {
            (Side::First, Ends { first: source, second: destination })
        } else {
            (Side::Second, Ends { first: destination, second: source })
        };
        self.sweep(at.time, auditor);
        let opening = (tcp.syn() && !tcp.ack()).then(|| tcp.sequence_number());
        // A SYN that is not a retransmission starts a new connection between the same ports.
        if opening.is_some() && self.all.get(&ends).is_some_and(|old| old.opening != opening || old.is_closing()) {
            self.forget(ends, auditor);
        }
        let connection = self.all.entry(ends).or_insert_with(|| {
            let open = Some((Reassembly::default(), ConnectionObserver::new(tcp.syn())));
            let connection = TcpConnection { opening, latest: at, is_cmip: false, open };
            self.memory_used += connection.memory_used();
            Box::new(connection)
        });
        self.memory_used -= connection.memory_used();
        connection.latest = at;
        if !tcp.rst() {
            connection.reassemble(ends, auditor, |reassembly, to| reassembly.take(side, segment, to));
        } else if let Some((reassembly, observer)) = &mut connection.open
            // A reset counts as a refusal only if no segment is waiting, since one of those may hold the answer.
            && reassembly.memory_used() == 0
        {
            observer.reset(side, at, &mut |observation| auditor.see(ends, observation));
        }
        match &connection.open {
            Some((reassembly, _)) if tcp.rst() || Side::BOTH.iter().all(|&side| reassembly.has_ended(side)) => {
                connection.close(ends, auditor);
            }
            Some((reassembly, _)) if reassembly.memory_used() > 0 => {
                self.stalled.insert(ends);
            }
            _ => {}
        }
        self.memory_used += connection.memory_used();
        if self.memory_used > MAX_MEMORY {
            self.free_memory(at, auditor);
        }
    }

    /// Checks the stalled connections for timeouts. They may get no further segment that would trigger the check.
    fn sweep(&mut self, now: Duration, auditor: &mut Auditor<'_, '_>) {
        if self.stalled.is_empty() || now.abs_diff(self.last_sweep) < HOLE_TIMEOUT {
            return;
        }
        self.last_sweep = now;
        self.stalled.retain(|ends| {
            let Some(connection) = self.all.get_mut(ends) else { return false };
            self.memory_used -= connection.memory_used();
            connection.reassemble(*ends, auditor, |reassembly, to| reassembly.settle(Some(now), to));
            self.memory_used += connection.memory_used();
            // If it still waits after the timeout, only an acknowledgement can end the wait. That segment will add the
            // connection to `stalled` again.
            now.abs_diff(connection.latest.time) <= HOLE_TIMEOUT
        });
    }

    /// Forgets connections until half of the memory is free. Those that are closed or not CMIP go first. Within each
    /// group, those go first that hold the most and have been silent longest.
    ///
    /// If a forgotten connection continues, it is read as if the capture began there.
    fn free_memory(&mut self, now: CapturePoint, auditor: &mut Auditor<'_, '_>) {
        let cost =
            |connection: &TcpConnection| connection.memory_used() as u64 * (now.frame - connection.latest.frame + 1);
        for ends in self.sorted_by(|connection| (connection.is_open_cmip(), Reverse(cost(connection)))) {
            if self.memory_used <= MAX_MEMORY / 2 {
                break;
            }
            if self.all[&ends].is_open_cmip() {
                auditor.summary.gaps += 1;
            }
            self.forget(ends, auditor);
        }
    }

    pub(crate) fn finish(mut self, auditor: &mut Auditor<'_, '_>) {
        for ends in self.sorted_by(|connection| connection.latest) {
            self.forget(ends, auditor);
        }
    }

    fn sorted_by<K: Ord>(&self, key: impl Fn(&TcpConnection) -> K) -> Vec<Ends> {
        let mut keyed: Vec<_> = self.all.iter().map(|(ends, connection)| (key(connection), *ends)).collect();
        keyed.sort_unstable();
        keyed.into_iter().map(|(_, ends)| ends).collect()
    }

    fn forget(&mut self, ends: Ends, auditor: &mut Auditor<'_, '_>) {
        self.stalled.remove(&ends);
        if let Some(mut connection) = self.all.remove(&ends) {
            self.memory_used -= connection.memory_used();
            connection.close(ends, auditor);
        }
    }
}

impl TcpConnection {
    fn memory_used(&self) -> usize {
        let held =
            self.open.as_ref().map_or(0, |(reassembly, observer)| reassembly.memory_used() + observer.memory_used());
        2 * size_of::<Self>() + held
    }

    fn is_open_cmip(&self) -> bool {
        self.is_cmip && self.open.is_some()
    }

    fn is_closing(&self) -> bool {
        self.open.as_ref().is_none_or(|(reassembly, _)| Side::BOTH.iter().any(|&side| reassembly.has_ended(side)))
    }

    /// Calls `work` on the connection's reassembly, and passes all that it delivers to the connection's observer.
    fn reassemble(
        &mut self,
        ends: Ends,
        auditor: &mut Auditor<'_, '_>,
        work: impl FnOnce(&mut Reassembly, &mut Deliver<'_>),
    ) {
        let Some((reassembly, observer)) = &mut self.open else { return };
        let listener = &mut |observation: Observation<'_>| {
            self.is_cmip = true;
            auditor.see(ends, observation);
        };
        work(reassembly, &mut |side, flow, at| match flow {
            Delivery::Octets(octets) => observer.receive(side, octets, at, listener),
            Delivery::Gap => observer.note_gap(side, at, listener),
            Delivery::End => observer.close(side, at, listener),
        });
    }

    fn close(&mut self, ends: Ends, auditor: &mut Auditor<'_, '_>) {
        let at = self.latest;
        self.reassemble(ends, auditor, |reassembly, to| std::mem::take(reassembly).finish(at, to));
        if let Some((_, observer)) = self.open.take() {
            observer.finish(at, &mut |observation| auditor.see(ends, observation));
        }
    }
}
