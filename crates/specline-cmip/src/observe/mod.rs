//! Follows the traffic between a manager and an agent, and reports its messages and any breaches of the protocol.
//!
//! An observer may join a connection at any point, and may miss octets. It reports no fault that the missed octets
//! could explain.

mod framing;
mod operations;
mod side;
mod stages;

use std::time::Duration;

use specline_element::{Event, Reply, Request};

use crate::{Layer, LayerFailure};
use framing::{Framed, Framer};
use stages::AssociationTracker;

pub use side::{PerSide, Side};

/// A frame of a capture. A message is placed at the last frame that holds a part of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CapturePoint {
    /// The frame's number, from 1.
    pub frame: u64,
    /// Its time, counted from 1970.
    pub time: Duration,
}

/// Something that an [`ConnectionObserver`] saw.
#[derive(Debug)]
pub struct Observation<'a> {
    /// The frame in which it was seen.
    pub at: CapturePoint,
    /// The side that sent it.
    pub from: Side,
    /// What was seen.
    pub what: Observed<'a>,
}

/// What an [`ConnectionObserver`] can see.
#[derive(Debug)]
pub enum Observed<'a> {
    /// The connection carries CMIP. This comes once, before all else except a refusal of the transport connection.
    Cmip,
    /// A message does not decode in this layer, for this reason.
    Unreadable(Layer, String),
    /// A message decodes, and the protocol does not allow it here.
    Forbidden(String),
    /// An association was asked for, and this layer refused it.
    Refused(LayerFailure),
    /// A request, and whether it is confirmed.
    Request(&'a Request, bool),
    /// One object's reply to a request.
    Reply(&'a Request, &'a Reply),
    /// A reply to a request that was missed.
    Unpaired,
    /// The end of an exchange.
    Completed {
        /// Its request.
        request: &'a Request,
        /// When that was sent.
        asked: CapturePoint,
        /// All its replies. Each has already been reported as an [`Observed::Reply`].
        replies: &'a [Reply],
        /// Whether the request was confirmed. An unconfirmed exchange ends with the request itself.
        is_confirmed: bool,
    },
    /// A request whose outcome will never be fully known. It was rejected, or replies were missed or unreadable.
    Unsettled,
    /// An event report.
    Event(&'a Event),
    /// An event report, and the encoded reply from its confirmation.
    EventReply(&'a Event, &'a [u8]),
    /// Some octets were missed.
    Gap,
}

/// Follows one TCP connection.
pub struct ConnectionObserver {
    framers: PerSide<Framer>,
    association: AssociationTracker,
    detection: CmipDetection,
}

/// Whether a connection is known to carry CMIP. Other protocols use the same lower layers, so observations are withheld
/// until it is.
#[derive(Default)]
struct CmipDetection {
    is_cmip: bool,
    withheld: Vec<Observation<'static>>,
}

/// Passes observations to the listener. `at` and `from` belong to the message that is being read.
struct ObservationSink<'w> {
    at: CapturePoint,
    from: Side,
    detection: &'w mut CmipDetection,
    listener: &'w mut dyn FnMut(Observation<'_>),
}

impl ObservationSink<'_> {
    const MAX_WITHHELD: usize = 16;

    /// Reports something that proves that the connection carries CMIP.
    fn report_cmip(&mut self, what: Observed<'_>) {
        self.mark_as_cmip();
        (self.listener)(Observation { at: self.at, from: self.from, what });
    }

    /// Notes that the connection carries CMIP, and reports all that was withheld.
    fn mark_as_cmip(&mut self) {
        if self.detection.is_cmip {
            return;
        }
        self.detection.is_cmip = true;
        (self.listener)(Observation { at: self.at, from: self.from, what: Observed::Cmip });
        for observation in std::mem::take(&mut self.detection.withheld) {
            (self.listener)(observation);
        }
    }

    /// Reports something if the connection is known to carry CMIP, and otherwise withholds it until then.
    fn report(&mut self, at: CapturePoint, what: Observed<'static>) {
        let observation = Observation { at, from: self.from, what };
        if self.detection.is_cmip {
            (self.listener)(observation);
        } else if self.detection.withheld.len() < Self::MAX_WITHHELD {
            self.detection.withheld.push(observation);
        }
    }

    fn unreadable(&mut self, layer: Layer, why: impl ToString) {
        self.report(self.at, Observed::Unreadable(layer, why.to_string()));
    }

    fn refused(&mut self, failure: LayerFailure) {
        self.report(self.at, Observed::Refused(failure));
    }

    /// Reports a refused transport connection at once, because it ends before anything can show whether it was for
    /// CMIP.
    fn transport_refused(&mut self, failure: LayerFailure) {
        (self.listener)(Observation { at: self.at, from: self.from, what: Observed::Refused(failure) });
    }

    fn forbidden(&mut self, what: impl Into<String>) {
        self.report(self.at, Observed::Forbidden(what.into()));
    }
}

impl ConnectionObserver {
    /// `is_from_start` says whether the observer gets the connection from its first octet.
    pub fn new(is_from_start: bool) -> Self {
        Self {
            framers: PerSide { first: Framer::new(is_from_start), second: Framer::new(is_from_start) },
            association: AssociationTracker::new(is_from_start),
            detection: CmipDetection::default(),
        }
    }

    /// Reads the next octets that one side sent.
    pub fn receive(&mut self, from: Side, octets: &[u8], at: CapturePoint, listener: &mut dyn FnMut(Observation<'_>)) {
        let Self { framers, association, detection } = self;
        framers[from].push(octets, at, &mut |framed, at| {
            let sink = &mut ObservationSink { at, from, detection, listener };
            match framed {
                Framed::ConnectionRequest => association.begin(sink),
                Framed::Refusal(failure) => association.refuse_transport(failure, sink),
                Framed::Confirmation => association.confirm_transport(),
                Framed::Message(message) => association.receive(message, sink),
                Framed::Unreadable(why) => {
                    sink.unreadable(Layer::Transport, why);
                    association.note_gap(from);
                }
            }
        });
    }

    /// Notes that the next octets of one side were not captured.
    pub fn note_gap(&mut self, from: Side, at: CapturePoint, listener: &mut dyn FnMut(Observation<'_>)) {
        self.framers[from] = Framer::new(false);
        self.association.note_gap(from);
        ObservationSink { at, from, detection: &mut self.detection, listener }.report(at, Observed::Gap);
    }

    /// Notes that one side closed the connection.
    pub fn close(&mut self, from: Side, at: CapturePoint, listener: &mut dyn FnMut(Observation<'_>)) {
        let sink = &mut ObservationSink { at, from, detection: &mut self.detection, listener };
        if self.framers[from].is_within_message() {
            sink.unreadable(Layer::Tcp, "the connection was closed in the middle of a message");
        }
        self.framers[from] = Framer::new(false);
        self.association.close(sink);
    }

    /// Notes that one side reset the connection.
    pub fn reset(&mut self, from: Side, at: CapturePoint, listener: &mut dyn FnMut(Observation<'_>)) {
        self.association.close(&mut ObservationSink { at, from, detection: &mut self.detection, listener });
    }

    /// Ends the observation. An incomplete message counts as a gap, and an unanswered request as unsettled.
    pub fn finish(mut self, at: CapturePoint, listener: &mut dyn FnMut(Observation<'_>)) {
        for from in Side::BOTH {
            if self.framers[from].is_within_message() {
                self.note_gap(from, at, listener);
            }
        }
        self.association.abandon(&mut ObservationSink {
            at,
            from: Side::First,
            detection: &mut self.detection,
            listener,
        });
    }

    /// About how many octets of memory it holds.
    pub fn memory_used(&self) -> usize {
        self.framers.first.memory_used() + self.framers.second.memory_used() + self.association.memory_used()
    }
}
