//! Puts the segments of one TCP connection in the order in which its two ends read them.
//!
//! A segment waits for the octets before it, and for those of the other side that it acknowledges, so that a reply
//! never overtakes its request. Where octets come twice, the first to be used stand.

use std::collections::BTreeMap;
use std::time::Duration;

use specline_cmip::observe::Side;

use crate::Moment;
use crate::segment::Segment;

/// Octets that were acknowledged will not be sent again. Only the capture's own disorder can still bring them.
pub(crate) const PATIENCE: Duration = Duration::from_millis(500);
/// How many octets may wait behind a hole.
const MOST_WAITING: usize = 8 << 20;
/// What holding one segment costs beside its octets.
const OVERHEAD: usize = 128;

/// What comes next from one side.
pub(crate) enum Flow<'a> {
    Octets(&'a [u8]),
    Gap,
    End,
}

pub(crate) type Deliver<'d> = dyn FnMut(Side, Flow<'_>, Moment) + 'd;

#[derive(Default)]
pub(crate) struct Reassembly {
    streams: [Stream; 2],
    weight: usize,
}

/// One side's octets. Positions are sequence numbers that do not wrap.
#[derive(Default)]
struct Stream {
    /// That of the first octet not yet delivered; none until a segment is seen or acknowledged.
    next: Option<i64>,
    acknowledged: Option<i64>,
    /// By position, then frame.
    waiting: BTreeMap<(i64, Moment), Part<Vec<u8>>>,
    has_ended: bool,
}

struct Part<O> {
    octets: O,
    /// How far the other side's octets had been received when it was sent.
    after: Option<i64>,
    is_last: bool,
}

impl Stream {
    /// The position nearest to the present one that has this sequence number. The stream begins at the first asked for.
    fn position(&mut self, number: u32) -> i64 {
        let next = *self.next.get_or_insert(number.into());
        next + i64::from(number.wrapping_sub(next as u32) as i32)
    }

    /// Whether all before this position is delivered, as far as anything will be.
    fn has_reached(&self, position: Option<i64>) -> bool {
        self.has_ended || position <= self.next
    }

    fn deliver(&mut self, side: Side, (start, at): (i64, Moment), part: &Part<impl AsRef<[u8]>>, to: &mut Deliver<'_>) {
        let (octets, next) = (part.octets.as_ref(), self.next.unwrap_or(start));
        let Some(new) = octets.get((next - start) as usize..).filter(|_| !self.has_ended) else { return };
        self.next = Some(next + new.len() as i64);
        if !new.is_empty() {
            to(side, Flow::Octets(new), at);
        }
        if part.is_last {
            self.has_ended = true;
            to(side, Flow::End, at);
        }
    }

    fn first_waiting(&self) -> Option<(i64, Moment)> {
        self.waiting.keys().next().copied()
    }
}

impl Reassembly {
    pub(crate) fn weight(&self) -> usize {
        self.weight
    }

    pub(crate) fn has_ended(&self, side: Side) -> bool {
        self.streams[side as usize].has_ended
    }

    pub(crate) fn take(&mut self, side: Side, segment: &Segment<'_>, to: &mut Deliver<'_>) {
        let (tcp, [own, other]) = (&segment.tcp, self.pair(side));
        let number = tcp.sequence_number().wrapping_add(tcp.syn().into());
        let start = own.position(number);
        let after = tcp.ack().then(|| other.position(tcp.acknowledgment_number()));
        other.acknowledged = other.acknowledged.max(after);
        let part = Part { octets: tcp.payload(), after, is_last: tcp.fin() && !segment.is_truncated };
        if own.has_reached(Some(start)) && other.has_reached(after) {
            own.deliver(side, (start, segment.at), &part, to);
        } else if part.is_last || !part.octets.is_empty() {
            own.waiting
                .insert((start, segment.at), Part { octets: part.octets.to_vec(), after, is_last: part.is_last });
            self.weight += part.octets.len() + OVERHEAD;
        }
        self.settle(Some(segment.at.time), to);
    }

    /// Delivers all that can be, and gives up on holes that nothing will fill by `now`; with no time, on all.
    pub(crate) fn settle(&mut self, now: Option<Duration>, to: &mut Deliver<'_>) {
        while self.weight > 0 {
            let mut heads = Side::BOTH.map(|side| Some((self.streams[side as usize].first_waiting()?.1, side)));
            heads.sort_by_key(|head| head.map(|(at, _)| at));
            let mut heads = heads.into_iter().flatten();
            if let Some((_, side)) = heads.clone().find(|&(_, side)| self.obstacle(side).is_none()) {
                self.release(side, to);
                continue;
            }
            let Some((at, side)) = heads.next() else { return };
            // What this side waits for may itself be waiting, behind a hole.
            let hole = [side, side.other()].into_iter().filter_map(|side| self.obstacle(side)).find(|&(holed, _)| {
                let stream = &self.streams[holed as usize];
                stream.first_waiting().is_none_or(|(start, _)| !stream.has_reached(Some(start)))
            });
            let is_lost = |(holed, _): (Side, i64)| {
                let stream = &self.streams[holed as usize];
                stream.acknowledged > stream.next
            };
            let is_over = |now: Duration| now.abs_diff(at.time) > PATIENCE && hole.is_none_or(is_lost);
            if self.weight <= MOST_WAITING && !now.is_none_or(is_over) {
                return;
            }
            match hole {
                Some((holed, end)) => self.skip(holed, end, at, to),
                // Each acknowledges the other, which no real pair of segments does.
                None => self.release(side, to),
            }
        }
    }

    /// Delivers all that waits, and tells of the last octets that were acknowledged and not seen.
    pub(crate) fn finish(mut self, at: Moment, to: &mut Deliver<'_>) {
        self.settle(None, to);
        for (side, stream) in Side::BOTH.into_iter().zip(&self.streams) {
            // A FIN takes a number too.
            if !stream.has_reached(stream.acknowledged.map(|end| end - 1)) {
                to(side, Flow::Gap, at);
            }
        }
    }

    /// Whose octets the first waiting segment of a side waits for, and up to where.
    fn obstacle(&self, side: Side) -> Option<(Side, i64)> {
        let (&(start, _), part) = self.streams[side as usize].waiting.first_key_value()?;
        let needs = [(side, Some(start)), (side.other(), part.after)];
        needs
            .into_iter()
            .find_map(|(side, end)| Some((side, end?)).filter(|_| !self.streams[side as usize].has_reached(end)))
    }

    fn release(&mut self, side: Side, to: &mut Deliver<'_>) {
        let stream = &mut self.streams[side as usize];
        if let Some((key, part)) = stream.waiting.pop_first() {
            self.weight -= part.octets.len() + OVERHEAD;
            stream.deliver(side, key, &part, to);
        }
    }

    fn skip(&mut self, side: Side, end: i64, at: Moment, to: &mut Deliver<'_>) {
        let stream = &mut self.streams[side as usize];
        stream.next = Some(stream.first_waiting().map_or(end, |(start, _)| start.min(end)));
        to(side, Flow::Gap, at);
    }

    /// A side's stream, and the other's.
    fn pair(&mut self, side: Side) -> [&mut Stream; 2] {
        let [first, second] = &mut self.streams;
        if side == Side::First { [first, second] } else { [second, first] }
    }
}
