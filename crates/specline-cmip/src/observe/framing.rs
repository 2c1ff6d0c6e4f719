//! Splits one side's octets into messages. After a gap, it searches for the start of the next message.

use super::Moment;
use crate::transport::{self, Front, SHORTEST_PACKET, Tpdu};
use crate::{Failure, MAX_MESSAGE, session};

/// What the framer finds in the octets.
pub(super) enum Piece<'a> {
    ConnectionRequest,
    Confirmation,
    Refusal(Failure),
    Message(&'a [u8]),
    Unreadable(String),
}

/// How sure the framer is of where packets and messages begin.
#[derive(Clone, Copy, PartialEq)]
enum Footing {
    /// No octets have arrived yet, and the first ones may be from the middle of a packet.
    Untried,
    /// It is searching for a packet header.
    Lost,
    /// It has found what looks like a packet, but that may not be the first packet of its message.
    Unsure,
    /// It knows where the current message began.
    Sure,
}

pub(super) struct Framer {
    footing: Footing,
    /// The octets of an incomplete packet.
    inbox: Vec<u8>,
    /// The payload of an incomplete message.
    message: Vec<u8>,
    /// The last frame that added to `inbox` or `message`.
    latest: Moment,
}

impl Framer {
    pub(super) fn new(is_from_start: bool) -> Self {
        let footing = if is_from_start { Footing::Sure } else { Footing::Untried };
        Self { footing, inbox: vec![], message: vec![], latest: Moment::default() }
    }

    pub(super) fn is_within_message(&self) -> bool {
        self.footing == Footing::Sure && !(self.inbox.is_empty() && self.message.is_empty())
    }

    pub(super) fn weight(&self) -> usize {
        self.inbox.capacity() + self.message.capacity()
    }

    pub(super) fn push(&mut self, octets: &[u8], at: Moment, take: &mut dyn FnMut(Piece<'_>, Moment)) {
        let mut inbox = std::mem::take(&mut self.inbox);
        self.latest = if inbox.is_empty() && self.message.is_empty() { at } else { self.latest.max(at) };
        if inbox.is_empty() {
            inbox.extend(self.cut(octets, at, take));
        } else {
            inbox.extend(octets);
            let used = inbox.len() - self.cut(&inbox, at, take).len();
            inbox.drain(..used);
        }
        self.inbox = inbox;
    }

    /// Handles every complete packet, and returns the remaining octets.
    fn cut<'o>(&mut self, mut rest: &'o [u8], at: Moment, take: &mut dyn FnMut(Piece<'_>, Moment)) -> &'o [u8] {
        if self.footing == Footing::Untried {
            let is_request = matches!(Front::of(rest), Front::Packet(length) if length == rest.len())
                && matches!(Tpdu::of(rest), Tpdu::ConnectionRequest);
            self.footing = if is_request { Footing::Sure } else { Footing::Lost };
        }
        loop {
            if self.footing == Footing::Lost {
                let Some(start) = transport::find_data_packet(rest) else {
                    return &rest[rest.len().saturating_sub(SHORTEST_PACKET - 1)..];
                };
                rest = &rest[start..];
                self.footing = Footing::Unsure;
            }
            let (length, outcome) = match Front::of(rest) {
                Front::Incomplete => return rest,
                Front::Packet(length) => (length, self.packet(&rest[..length], take)),
                Front::Stray => (1, Err("this is not an RFC 1006 packet".into())),
            };
            if let Err(why) = outcome {
                if self.footing == Footing::Sure {
                    take(Piece::Unreadable(why), self.latest);
                }
                self.footing = Footing::Lost;
                self.message = vec![];
            }
            rest = &rest[length..];
            if self.message.is_empty() {
                self.latest = at;
            }
        }
    }

    fn packet(&mut self, packet: &[u8], take: &mut dyn FnMut(Piece<'_>, Moment)) -> Result<(), String> {
        match Tpdu::of(packet) {
            Tpdu::Data { payload, .. } if self.message.len() + payload.len() > MAX_MESSAGE => {
                return Err(transport::too_long());
            }
            Tpdu::Data { payload, is_last: false } => self.message.extend(payload),
            Tpdu::Data { payload, is_last: true } => {
                let mut joined = std::mem::take(&mut self.message);
                let message = if joined.is_empty() {
                    payload
                } else {
                    joined.extend(payload);
                    &joined
                };
                if self.footing == Footing::Sure || session::is_whole(message) {
                    take(Piece::Message(message), self.latest);
                }
                self.footing = Footing::Sure;
            }
            Tpdu::ConnectionRequest => take(Piece::ConnectionRequest, self.latest),
            Tpdu::ConnectionConfirm => take(Piece::Confirmation, self.latest),
            Tpdu::Refusal => take(Piece::Refusal(transport::refusal(packet)), self.latest),
            Tpdu::Control => {}
            Tpdu::Unknown(code) => return Err(format!("class 0 has no TPDU of type {code:02X}")),
        }
        Ok(())
    }
}
