//! Puts the segments of one TCP connection in the order in which its two ends read them.
//!
//! A segment waits for the earlier octets from its own side. It also waits for the other side's octets that it
//! acknowledges, so a reply never overtakes its request. If octets arrive twice, the first copy to be delivered counts.
//!
//! A *hole* is a range of octets that has not arrived yet. When the wait for a hole is given up, it becomes a *gap*.

use std::collections::BTreeMap;
use std::time::Duration;

use specline_cmip::observe::{PerSide, Side};

use crate::CapturePoint;
use crate::segment::Segment;

/// How long to wait for octets that were acknowledged but not captured. They will not be sent again, so they can only
/// still arrive if the capture's frames are out of order.
pub(crate) const HOLE_TIMEOUT: Duration = Duration::from_millis(500);
/// How many octets may wait behind a hole.
const MAX_WAITING: usize = 8 << 20;
/// The memory that a waiting segment takes in addition to its payload.
const OVERHEAD: usize = 128;

/// What comes next from one side.
pub(crate) enum Delivery<'a> {
    Octets(&'a [u8]),
    Gap,
    End,
}

pub(crate) type Deliver<'d> = dyn FnMut(Side, Delivery<'_>, CapturePoint) + 'd;

#[derive(Default)]
pub(crate) struct Reassembly {
    streams: PerSide<StreamState>,
    /// The memory that the waiting segments take. It is zero if none is waiting.
    memory_used: usize,
}

/// The octets from one side. A *position* is a sequence number, extended to 64 bits so that it does not wrap.
#[derive(Default)]
struct StreamState {
    /// The position of the next octet to deliver. It is `None` until a segment is seen or acknowledged.
    next: Option<i64>,
    /// The highest position that the other side has acknowledged.
    acknowledged: Option<i64>,
    /// The segments that cannot be delivered yet, ordered by position and then by frame.
    waiting: BTreeMap<(i64, CapturePoint), SegmentData<Vec<u8>>>,
    has_ended: bool,
}

struct SegmentData<O> {
    octets: O,
    /// The position that this segment acknowledges in the other side's stream.
    after: Option<i64>,
    /// Whether the segment has a FIN.
    is_last: bool,
}

impl StreamState {
    /// Converts a sequence number to the position nearest to `next`. The first call also sets where the stream begins.
    fn position(&mut self, number: u32) -> i64 {
        let next = *self.next.get_or_insert(number.into());
        next + i64::from(number.wrapping_sub(next as u32) as i32)
    }

    /// Whether nothing before this position is still to be delivered.
    fn has_reached(&self, position: Option<i64>) -> bool {
        self.has_ended || position <= self.next
    }

    fn deliver(
        &mut self,
        side: Side,
        (start, at): (i64, CapturePoint),
        part: &SegmentData<impl AsRef<[u8]>>,
        to: &mut Deliver<'_>,
    ) {
        if self.has_ended {
            return;
        }
        let next = self.next.unwrap_or(start);
        let already_delivered = (next - start) as usize;
        let Some(new) = part.octets.as_ref().get(already_delivered..) else { return };
        self.next = Some(next + new.len() as i64);
        if !new.is_empty() {
            to(side, Delivery::Octets(new), at);
        }
        if part.is_last {
            self.has_ended = true;
            to(side, Delivery::End, at);
        }
    }

    fn first_waiting(&self) -> Option<(i64, CapturePoint)> {
        self.waiting.keys().next().copied()
    }
}

impl Reassembly {
    pub(crate) fn memory_used(&self) -> usize {
        self.memory_used
    }

    pub(crate) fn has_ended(&self, side: Side) -> bool {
        self.streams[side].has_ended
    }

    pub(crate) fn take(&mut self, side: Side, segment: &Segment<'_>, to: &mut Deliver<'_>) {
        let tcp = &segment.tcp;
        let (own, other) = self.streams.own_and_other(side);
        let number = tcp.sequence_number().wrapping_add(tcp.syn().into());
        let start = own.position(number);
        let after = tcp.ack().then(|| other.position(tcp.acknowledgment_number()));
        other.acknowledged = other.acknowledged.max(after);
        let part = SegmentData { octets: tcp.payload(), after, is_last: tcp.fin() && !segment.is_truncated };
        if own.has_reached(Some(start)) && other.has_reached(after) {
            own.deliver(side, (start, segment.at), &part, to);
        } else if part.is_last || !part.octets.is_empty() {
            own.waiting.insert(
                (start, segment.at),
                SegmentData { octets: part.octets.to_vec(), after, is_last: part.is_last },
            );
            self.memory_used += part.octets.len() + OVERHEAD;
        }
        self.settle(Some(segment.at.time), to);
    }

    /// Delivers every waiting segment that can be delivered. It gives up on a hole that has timed out by `now`, or that
    /// holds back too much. If `now` is `None`, it gives up on every hole.
    pub(crate) fn settle(&mut self, now: Option<Duration>, to: &mut Deliver<'_>) {
        while self.memory_used > 0 {
            // The first waiting segment of each side, with the one that was captured earlier first.
            let mut heads = Side::BOTH.map(|side| Some((self.streams[side].first_waiting()?.1, side)));
            heads.sort_by_key(|head| head.map(|(at, _)| at));
            let mut heads = heads.into_iter().flatten();
            if let Some((_, side)) = heads.clone().find(|&(_, side)| self.obstacle(side).is_none()) {
                self.release(side, to);
                continue;
            }
            let Some((at, side)) = heads.next() else { return };
            let hole = self.hole_before(side);
            let is_acknowledged = |(holed, _): (Side, i64)| self.streams[holed].acknowledged > self.streams[holed].next;
            let has_timed_out =
                |now: Duration| now.abs_diff(at.time) > HOLE_TIMEOUT && hole.is_none_or(is_acknowledged);
            let gives_up = self.memory_used > MAX_WAITING || now.is_none_or(has_timed_out);
            if !gives_up {
                return;
            }
            match hole {
                Some((holed, end)) => self.skip(holed, end, at, to),
                // Two segments acknowledge each other, which real TCP never does.
                None => self.release(side, to),
            }
        }
    }

    /// Finds the hole that holds up this side's first waiting segment, and returns the hole's side and end. The segment
    /// may wait for one from the other side, which in turn waits for the hole.
    fn hole_before(&self, side: Side) -> Option<(Side, i64)> {
        let mut obstacles = [side, side.other()].into_iter().filter_map(|side| self.obstacle(side));
        obstacles.find(|&(awaited, _)| {
            let stream = &self.streams[awaited];
            stream.first_waiting().is_none_or(|(start, _)| !stream.has_reached(Some(start)))
        })
    }

    /// Delivers all waiting segments. Reports a gap if a stream ends with octets that were acknowledged but not
    /// captured.
    pub(crate) fn finish(mut self, at: CapturePoint, to: &mut Deliver<'_>) {
        self.settle(None, to);
        for side in Side::BOTH {
            let stream = &self.streams[side];
            // The last number that was acknowledged may be that of a FIN, which is not an octet.
            if !stream.has_reached(stream.acknowledged.map(|end| end - 1)) {
                to(side, Delivery::Gap, at);
            }
        }
    }

    /// What this side's first waiting segment waits for: a side, and the position that its stream must reach.
    fn obstacle(&self, side: Side) -> Option<(Side, i64)> {
        let (&(start, _), part) = self.streams[side].waiting.first_key_value()?;
        if !self.streams[side].has_reached(Some(start)) {
            return Some((side, start));
        }
        let after = part.after?;
        (!self.streams[side.other()].has_reached(Some(after))).then_some((side.other(), after))
    }

    /// Delivers this side's first waiting segment.
    fn release(&mut self, side: Side, to: &mut Deliver<'_>) {
        let stream = &mut self.streams[side];
        if let Some((key, part)) = stream.waiting.pop_first() {
            self.memory_used -= part.octets.len() + OVERHEAD;
            stream.deliver(side, key, &part, to);
        }
    }

    /// Reports a gap, and continues at `end` or at the first waiting segment, whichever comes first.
    fn skip(&mut self, side: Side, end: i64, at: CapturePoint, to: &mut Deliver<'_>) {
        let stream = &mut self.streams[side];
        stream.next = Some(stream.first_waiting().map_or(end, |(start, _)| start.min(end)));
        to(side, Delivery::Gap, at);
    }
}
