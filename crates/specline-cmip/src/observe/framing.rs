//! Splits one side's octets into messages. After a gap, it searches for the start of the next message.

use super::CapturePoint;
use crate::transport::{self, PacketScan, SHORTEST_PACKET, Tpdu};
use crate::{LayerFailure, MAX_MESSAGE, session};

/// What the framer finds in the octets.
pub(super) enum Framed<'a> {
    ConnectionRequest,
    Confirmation,
    Refusal(LayerFailure),
    Message(&'a [u8]),
    Unreadable(String),
}

/// How sure the framer is of where packets and messages begin.
#[derive(Clone, Copy, PartialEq)]
enum Alignment {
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
    alignment: Alignment,
    /// The octets of an incomplete packet.
    inbox: Vec<u8>,
    /// The payload of an incomplete message.
    message: Vec<u8>,
    /// The last frame that added to `inbox` or `message`.
    latest: CapturePoint,
}

impl Framer {
    pub(super) fn new(is_from_start: bool) -> Self {
        let alignment = if is_from_start { Alignment::Sure } else { Alignment::Untried };
        Self { alignment, inbox: vec![], message: vec![], latest: CapturePoint::default() }
    }

    pub(super) fn is_within_message(&self) -> bool {
        self.alignment == Alignment::Sure && !(self.inbox.is_empty() && self.message.is_empty())
    }

    pub(super) fn memory_used(&self) -> usize {
        self.inbox.capacity() + self.message.capacity()
    }

    pub(super) fn push(&mut self, octets: &[u8], at: CapturePoint, take: &mut dyn FnMut(Framed<'_>, CapturePoint)) {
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
    fn cut<'o>(
        &mut self,
        mut rest: &'o [u8],
        at: CapturePoint,
        take: &mut dyn FnMut(Framed<'_>, CapturePoint),
    ) -> &'o [u8] {
        if self.alignment == Alignment::Untried {
            let is_request = matches!(PacketScan::of(rest), PacketScan::Packet(length) if length == rest.len())
                && matches!(Tpdu::of(rest), Tpdu::ConnectionRequest);
            self.alignment = if is_request { Alignment::Sure } else { Alignment::Lost };
        }
        loop {
            if self.alignment == Alignment::Lost {
                let Some(start) = transport::find_data_packet(rest) else {
                    return &rest[rest.len().saturating_sub(SHORTEST_PACKET - 1)..];
                };
                rest = &rest[start..];
                self.alignment = Alignment::Unsure;
            }
            let (length, outcome) = match PacketScan::of(rest) {
                PacketScan::Incomplete => return rest,
                PacketScan::Packet(length) => (length, self.packet(&rest[..length], take)),
                PacketScan::Stray => (1, Err("this is not an RFC 1006 packet".into())),
            };
            if let Err(why) = outcome {
                if self.alignment == Alignment::Sure {
                    take(Framed::Unreadable(why), self.latest);
                }
                self.alignment = Alignment::Lost;
                self.message = vec![];
            }
            rest = &rest[length..];
            if self.message.is_empty() {
                self.latest = at;
            }
        }
    }

    fn packet(&mut self, packet: &[u8], take: &mut dyn FnMut(Framed<'_>, CapturePoint)) -> Result<(), String> {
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
                if self.alignment == Alignment::Sure || session::is_whole(message) {
                    take(Framed::Message(message), self.latest);
                }
                self.alignment = Alignment::Sure;
            }
            Tpdu::ConnectionRequest => take(Framed::ConnectionRequest, self.latest),
            Tpdu::ConnectionConfirm => take(Framed::Confirmation, self.latest),
            Tpdu::Refusal => take(Framed::Refusal(transport::refusal(packet)), self.latest),
            Tpdu::Control => {}
            Tpdu::Unknown(code) => return Err(format!("class 0 has no TPDU of type {code:02X}")),
        }
        Ok(())
    }
}
