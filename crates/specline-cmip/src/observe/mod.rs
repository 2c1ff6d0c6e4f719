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

use crate::{Failure, Layer};
use framing::{Framer, Piece};
use stages::Association;

pub use side::{PerSide, Side};

/// A frame of a capture. A message is placed at the last frame that holds a part of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// The frame's number, from 1.
    pub frame: u64,
    /// Its time, counted from 1970.
    pub time: Duration,
}

/// Something that an [`Observer`] saw.
#[derive(Debug)]
pub struct Sighting<'a> {
    /// The frame in which it was seen.
    pub at: Moment,
    /// The side that sent it.
    pub from: Side,
    /// What was seen.
    pub what: Seen<'a>,
}

/// What an [`Observer`] can see.
#[derive(Debug)]
pub enum Seen<'a> {
    /// The connection carries CMIP. This comes once, before all else except a refusal of the transport connection.
    Cmip,
    /// A message does not decode in this layer, for this reason.
    Unreadable(Layer, String),
    /// A message decodes, and the protocol does not allow it here.
    Forbidden(String),
    /// An association was asked for, and this layer refused it.
    Refused(Failure),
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
        asked: Moment,
        /// All its replies. Each has already been reported as a [`Seen::Reply`].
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
pub struct Observer {
    framers: PerSide<Framer>,
    association: Association,
    evidence: Evidence,
}

/// Whether a connection is known to carry CMIP. Other protocols use the same lower layers, so observations are withheld
/// until it is.
#[derive(Default)]
struct Evidence {
    is_cmip: bool,
    withheld: Vec<Sighting<'static>>,
}

/// Passes observations to the listener. `at` and `from` belong to the message that is being read.
struct Witness<'w> {
    at: Moment,
    from: Side,
    evidence: &'w mut Evidence,
    listener: &'w mut dyn FnMut(Sighting<'_>),
}

impl Witness<'_> {
    const MOST_WITHHELD: usize = 16;

    /// Reports something that proves that the connection carries CMIP.
    fn tell(&mut self, what: Seen<'_>) {
        self.recognize();
        (self.listener)(Sighting { at: self.at, from: self.from, what });
    }

    /// Notes that the connection carries CMIP, and reports all that was withheld.
    fn recognize(&mut self) {
        if self.evidence.is_cmip {
            return;
        }
        self.evidence.is_cmip = true;
        (self.listener)(Sighting { at: self.at, from: self.from, what: Seen::Cmip });
        for sighting in std::mem::take(&mut self.evidence.withheld) {
            (self.listener)(sighting);
        }
    }

    /// Reports something if the connection is known to carry CMIP, and otherwise withholds it until then.
    fn remark(&mut self, at: Moment, what: Seen<'static>) {
        let sighting = Sighting { at, from: self.from, what };
        if self.evidence.is_cmip {
            (self.listener)(sighting);
        } else if self.evidence.withheld.len() < Self::MOST_WITHHELD {
            self.evidence.withheld.push(sighting);
        }
    }

    fn unreadable(&mut self, layer: Layer, why: impl ToString) {
        self.remark(self.at, Seen::Unreadable(layer, why.to_string()));
    }

    fn refused(&mut self, failure: Failure) {
        self.remark(self.at, Seen::Refused(failure));
    }

    /// Reports a refused transport connection at once, because it ends before anything can show whether it was for
    /// CMIP.
    fn transport_refused(&mut self, failure: Failure) {
        (self.listener)(Sighting { at: self.at, from: self.from, what: Seen::Refused(failure) });
    }

    fn forbidden(&mut self, what: impl Into<String>) {
        self.remark(self.at, Seen::Forbidden(what.into()));
    }
}

impl Observer {
    /// `is_from_start` says whether the observer gets the connection from its first octet.
    pub fn new(is_from_start: bool) -> Self {
        Self {
            framers: PerSide { first: Framer::new(is_from_start), second: Framer::new(is_from_start) },
            association: Association::new(is_from_start),
            evidence: Evidence::default(),
        }
    }

    /// Reads the next octets that one side sent.
    pub fn hear(&mut self, from: Side, octets: &[u8], at: Moment, listener: &mut dyn FnMut(Sighting<'_>)) {
        let Self { framers, association, evidence } = self;
        framers[from].push(octets, at, &mut |piece, at| {
            let witness = &mut Witness { at, from, evidence, listener };
            match piece {
                Piece::ConnectionRequest => association.begin(witness),
                Piece::Refusal(failure) => association.refuse_transport(failure, witness),
                Piece::Confirmation => association.confirm_transport(),
                Piece::Message(message) => association.hear(message, witness),
                Piece::Unreadable(why) => {
                    witness.unreadable(Layer::Transport, why);
                    association.miss(from);
                }
            }
        });
    }

    /// Notes that the next octets of one side were not captured.
    pub fn miss(&mut self, from: Side, at: Moment, listener: &mut dyn FnMut(Sighting<'_>)) {
        self.framers[from] = Framer::new(false);
        self.association.miss(from);
        Witness { at, from, evidence: &mut self.evidence, listener }.remark(at, Seen::Gap);
    }

    /// Notes that one side closed the connection.
    pub fn close(&mut self, from: Side, at: Moment, listener: &mut dyn FnMut(Sighting<'_>)) {
        let witness = &mut Witness { at, from, evidence: &mut self.evidence, listener };
        if self.framers[from].is_within_message() {
            witness.unreadable(Layer::Tcp, "the connection was closed in the middle of a message");
        }
        self.framers[from] = Framer::new(false);
        self.association.close(witness);
    }

    /// Notes that one side reset the connection.
    pub fn reset(&mut self, from: Side, at: Moment, listener: &mut dyn FnMut(Sighting<'_>)) {
        self.association.close(&mut Witness { at, from, evidence: &mut self.evidence, listener });
    }

    /// Ends the observation. An incomplete message counts as a gap, and an unanswered request as unsettled.
    pub fn finish(mut self, at: Moment, listener: &mut dyn FnMut(Sighting<'_>)) {
        for from in Side::BOTH {
            if self.framers[from].is_within_message() {
                self.miss(from, at, listener);
            }
        }
        self.association.abandon(&mut Witness { at, from: Side::First, evidence: &mut self.evidence, listener });
    }

    /// About how many octets of memory it holds.
    pub fn weight(&self) -> usize {
        self.framers.first.weight() + self.framers.second.weight() + self.association.weight()
    }
}
