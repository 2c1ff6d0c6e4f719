//! Follows a conversation between two others, from the octets that each sent, and says what the protocol forbids.
//!
//! It may join at any point and may miss octets. What could be explained by something that it missed is no fault.

mod framing;
mod operations;
mod stages;

use std::time::Duration;

use specline_element::{Event, Reply, Request};

use crate::{Failure, Layer};
use framing::{Framer, Piece};
use stages::Association;

/// One of the two ends of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "which is which is the caller's choice")]
pub enum Side {
    First,
    Second,
}

impl Side {
    /// The two.
    pub const BOTH: [Self; 2] = [Self::First, Self::Second];

    /// Its peer.
    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

/// A place in a capture. That of a message is the last frame to bring any of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// The frame's number, from 1.
    pub frame: u64,
    /// Its time, since 1970.
    pub time: Duration,
}

/// Something that an [`Observer`] saw.
#[derive(Debug)]
pub struct Sighting<'a> {
    /// When.
    pub at: Moment,
    /// Who sent it.
    pub from: Side,
    /// What.
    pub what: Seen<'a>,
}

/// What an [`Observer`] can see.
#[derive(Debug)]
pub enum Seen<'a> {
    /// The connection carries CMIP. This comes once, and only a refusal of the transport connection can come without it.
    Cmip,
    /// A message does not decode in this layer, for this reason.
    Unreadable(Layer, String),
    /// A message decodes, and the protocol does not allow it here.
    Forbidden(String),
    /// An association was asked for, and this layer refused it.
    Refused(Failure),
    /// A request, and whether it is to be answered.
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
        /// All its replies, each of which was seen before.
        replies: &'a [Reply],
        /// If not, the request itself is the end.
        is_confirmed: bool,
    },
    /// A request whose whole outcome will never be known: it was rejected, or its replies were missed or unreadable.
    Unsettled,
    /// An event report.
    Event(&'a Event),
    /// The encoded reply in the confirmation of one.
    EventReply(&'a Event, &'a [u8]),
    /// Some octets were missed.
    Gap,
}

/// Follows one TCP connection.
pub struct Observer {
    framers: [Framer; 2],
    association: Association,
    evidence: Evidence,
}

/// Other protocols use the same lower layers, so nothing is said of a connection until it shows itself to be CMIP.
#[derive(Default)]
struct Evidence {
    is_cmip: bool,
    withheld: Vec<Sighting<'static>>,
}

/// Where sightings go, with the message that is being read.
struct Witness<'w> {
    at: Moment,
    from: Side,
    evidence: &'w mut Evidence,
    listener: &'w mut dyn FnMut(Sighting<'_>),
}

impl Witness<'_> {
    const MOST_WITHHELD: usize = 16;

    /// Tells of something that only CMIP can be.
    fn tell(&mut self, what: Seen<'_>) {
        self.recognize();
        (self.listener)(Sighting { at: self.at, from: self.from, what });
    }

    fn recognize(&mut self) {
        if !std::mem::replace(&mut self.evidence.is_cmip, true) {
            (self.listener)(Sighting { at: self.at, from: self.from, what: Seen::Cmip });
            std::mem::take(&mut self.evidence.withheld).into_iter().for_each(&mut *self.listener);
        }
    }

    /// Tells of something that matters only if this is CMIP.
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

    /// A transport connection ends before anything can show what it was for, so its refusal is never withheld.
    fn transport_refused(&mut self, failure: Failure) {
        (self.listener)(Sighting { at: self.at, from: self.from, what: Seen::Refused(failure) });
    }

    fn forbidden(&mut self, what: impl Into<String>) {
        self.remark(self.at, Seen::Forbidden(what.into()));
    }
}

impl Observer {
    /// One that hears a connection from its first octet, or joins it later.
    pub fn new(is_from_start: bool) -> Self {
        Self {
            framers: Side::BOTH.map(|_| Framer::new(is_from_start)),
            association: Association::new(is_from_start),
            evidence: Evidence::default(),
        }
    }

    /// Takes the next octets that one side sent.
    pub fn hear(&mut self, from: Side, octets: &[u8], at: Moment, listener: &mut dyn FnMut(Sighting<'_>)) {
        let Self { framers, association, evidence } = self;
        framers[from as usize].push(octets, at, &mut |piece, at| {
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

    /// Takes note that the next octets of one side were not captured.
    pub fn miss(&mut self, from: Side, at: Moment, listener: &mut dyn FnMut(Sighting<'_>)) {
        self.framers[from as usize] = Framer::new(false);
        self.association.miss(from);
        Witness { at, from, evidence: &mut self.evidence, listener }.remark(at, Seen::Gap);
    }

    /// Takes note that one side closed the connection.
    pub fn close(&mut self, from: Side, at: Moment, listener: &mut dyn FnMut(Sighting<'_>)) {
        let witness = &mut Witness { at, from, evidence: &mut self.evidence, listener };
        if std::mem::replace(&mut self.framers[from as usize], Framer::new(false)).is_within_message() {
            witness.unreadable(Layer::Tcp, "the connection was closed in the middle of a message");
        }
        self.association.close(witness);
    }

    /// Takes note that one side reset the connection.
    pub fn reset(&mut self, from: Side, at: Moment, listener: &mut dyn FnMut(Sighting<'_>)) {
        self.association.close(&mut Witness { at, from, evidence: &mut self.evidence, listener });
    }

    /// Stops listening, and gives up on what is unfinished.
    pub fn finish(mut self, at: Moment, listener: &mut dyn FnMut(Sighting<'_>)) {
        for from in Side::BOTH {
            if self.framers[from as usize].is_within_message() {
                self.miss(from, at, listener);
            }
        }
        self.association.abandon(&mut Witness { at, from: Side::First, evidence: &mut self.evidence, listener });
    }

    /// About how many octets of memory it holds.
    pub fn weight(&self) -> usize {
        self.framers.iter().map(Framer::weight).sum::<usize>() + self.association.weight()
    }
}
