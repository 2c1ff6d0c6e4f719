//! TPKT (RFC 1006) and transport class 0 (X.224), which carry whole messages over a stream of bytes.

use std::time::{Duration, Instant};

use crate::capture::{ConnectionRecorder, Direction};
use crate::failure::reason_text;
use crate::{Layer, LayerFailure, MAX_MESSAGE, Stream};

const CONNECTION_REQUEST: u8 = 0xE0;
const CONNECTION_CONFIRM: u8 = 0xD0;
const DISCONNECT_REQUEST: u8 = 0x80;
const DATA: u8 = 0xF0;
const EXPEDITED_DATA: u8 = 0x10;
const ERROR: u8 = 0x70;

const SIZE: u8 = 0xC0;
const CALLING_SELECTOR: u8 = 0xC1;
const CALLED_SELECTOR: u8 = 0xC2;

/// TPDU sizes are exponents of two. The largest in class 0 is 2048 octets, but some peers propose up to 8192.
const PROPOSED_SIZE: u8 = 11;
const LARGEST_SIZE: u8 = 13;
/// The size to use if the peer states none. X.224 says 128 octets and RFC 1006 says 65531, but every peer accepts 128.
const SMALLEST_SIZE: u8 = 7;

const TPKT_HEADER: usize = 4;
const DATA_HEADER: usize = 3;
pub(crate) const SHORTEST_PACKET: usize = TPKT_HEADER + DATA_HEADER;
const LAST_OF_MESSAGE: u8 = 0x80;
const OWN_REFERENCE: [u8; 2] = [0, 1];
const LONGEST_SELECTOR: usize = 64;

const DISCONNECT_REASONS: [&str; 4] =
    ["no reason given", "it is congested", "nothing is attached to that transport selector", "the address is unknown"];
const ERROR_CAUSES: [&str; 4] =
    ["no cause given", "an invalid parameter code", "an invalid TPDU type", "an invalid parameter value"];

/// What a stream of bytes begins with.
pub(crate) enum PacketScan {
    /// A whole packet, of this length.
    Packet(usize),
    /// The start of a packet, or no octets at all.
    Incomplete,
    /// Octets that cannot begin a packet.
    Stray,
}

impl PacketScan {
    pub(crate) fn of(octets: &[u8]) -> Self {
        match *octets {
            [] | [3] | [3, _] | [3, _, _] => Self::Incomplete,
            [3, _, high, low, ..] => match usize::from(u16::from_be_bytes([high, low])) {
                ..SHORTEST_PACKET => Self::Stray,
                length if length <= octets.len() => Self::Packet(length),
                _ => Self::Incomplete,
            },
            _ => Self::Stray,
        }
    }
}

/// What a packet holds.
pub(crate) enum Tpdu<'a> {
    ConnectionRequest,
    ConnectionConfirm,
    Data {
        payload: &'a [u8],
        is_last: bool,
    },
    /// A disconnect request or an error report.
    Refusal,
    /// Expedited data, which RFC 1006 allows.
    Control,
    Unknown(u8),
}

impl<'a> Tpdu<'a> {
    /// `packet` must be at least [`SHORTEST_PACKET`] octets long.
    pub(crate) fn of(packet: &'a [u8]) -> Self {
        match packet[TPKT_HEADER..] {
            [2, DATA, flags, ref payload @ ..] => Self::Data { payload, is_last: flags & LAST_OF_MESSAGE != 0 },
            _ => match packet[TPKT_HEADER + 1] & 0xF0 {
                CONNECTION_REQUEST => Self::ConnectionRequest,
                DISCONNECT_REQUEST | ERROR => Self::Refusal,
                CONNECTION_CONFIRM => Self::ConnectionConfirm,
                EXPEDITED_DATA => Self::Control,
                _ => Self::Unknown(packet[TPKT_HEADER + 1]),
            },
        }
    }
}

/// Finds the first octets that look like the header of a data packet, in a stream that was joined at any point.
pub(crate) fn find_data_packet(octets: &[u8]) -> Option<usize> {
    let is_header = |start: &usize| {
        matches!(octets[*start..], [3, 0, _, _, 2, DATA, 0 | LAST_OF_MESSAGE, ..])
            && !matches!(PacketScan::of(&octets[*start..]), PacketScan::Stray)
    };
    memchr::memchr_iter(3, octets).find(is_header)
}

pub(crate) fn too_long() -> String {
    format!("a message goes on past the limit of {} MiB", MAX_MESSAGE >> 20)
}

/// A time limit for receiving. It always allows one read, so a wait of zero still takes what has already arrived.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    start: Instant,
    pub wait: Duration,
    has_read: bool,
}

impl Deadline {
    pub(crate) fn after(wait: Duration) -> Self {
        Self { start: Instant::now(), wait, has_read: false }
    }

    /// How long the next read may wait. Returns `None` after the deadline, so that even a peer that sends without pause
    /// cannot extend the wait.
    fn next_wait(&mut self) -> Option<Duration> {
        if self.has_read {
            return self.wait.checked_sub(self.start.elapsed());
        }
        self.has_read = true;
        Some(self.wait)
    }

    pub(crate) fn missed(&self, layer: Layer, what: &str) -> LayerFailure {
        layer.failure(format!("no {what} within {:?}", self.wait))
    }
}

pub(crate) struct Transport<S> {
    stream: S,
    pub recorder: Option<ConnectionRecorder>,
    /// The largest TPDU to send.
    size: usize,
    /// The receive buffer, which can hold the longest packet. `inbox[taken..filled]` is still to be parsed.
    inbox: Box<[u8]>,
    taken: usize,
    filled: usize,
    /// The payload of an incomplete message.
    message: Vec<u8>,
    outbox: Vec<u8>,
}

impl<S: Stream> Transport<S> {
    pub(crate) fn new(stream: S, recorder: Option<ConnectionRecorder>) -> Self {
        let inbox = vec![0; 1 << 16].into();
        Self { stream, recorder, size: 1 << SMALLEST_SIZE, inbox, taken: 0, filled: 0, message: vec![], outbox: vec![] }
    }

    pub(crate) fn connect(
        &mut self,
        calling: &[u8],
        called: &[u8],
        deadline: &mut Deadline,
    ) -> Result<(), LayerFailure> {
        if calling.len().max(called.len()) > LONGEST_SELECTOR {
            return Err(Layer::Transport.failure(format!("a selector is longer than {LONGEST_SELECTOR} octets")));
        }
        let parameters = [(SIZE, &[PROPOSED_SIZE][..]), (CALLING_SELECTOR, calling), (CALLED_SELECTOR, called)];
        self.send_control(CONNECTION_REQUEST, [0, 0], 0, &parameters)?;
        let confirm = self.control(CONNECTION_CONFIRM, "connection confirm", deadline)?;
        self.size = 1 << size_in(&confirm)?.min(PROPOSED_SIZE);
        Ok(())
    }

    /// Answers a connection request. If the agent's `own` selector is empty, it accepts any called selector.
    pub(crate) fn accept(&mut self, own: &[u8], deadline: &mut Deadline) -> Result<(), LayerFailure> {
        let request = self.control(CONNECTION_REQUEST, "connection request", deadline)?;
        let size = size_in(&request)?.min(LARGEST_SIZE);
        let reference = [request[4], request[5]];
        let calling = parameter(&request, CALLING_SELECTOR);
        let called = parameter(&request, CALLED_SELECTOR);
        if (!own.is_empty() && own != called) || calling.len().max(called.len()) > LONGEST_SELECTOR {
            self.send_control(DISCONNECT_REQUEST, reference, 2, &[])?;
            return Err(Layer::Transport.failure("the manager asked for another transport selector"));
        }
        self.size = 1 << size;
        self.send_control(
            CONNECTION_CONFIRM,
            reference,
            0,
            &[(SIZE, &[size]), (CALLING_SELECTOR, calling), (CALLED_SELECTOR, called)],
        )
    }

    /// Splits a message into packets, which the next [`Transport::flush`] sends.
    pub(crate) fn queue(&mut self, message: &[u8]) {
        let most = self.size - DATA_HEADER;
        write_data(message, most, &mut self.outbox);
        if let Some(recorder) = &mut self.recorder {
            let mut packets = vec![];
            write_data(&recorder.masked(message), most, &mut packets);
            recorder.record(Direction::Sent, &packets);
        }
    }

    pub(crate) fn flush(&mut self) -> Result<(), LayerFailure> {
        let result = if self.outbox.is_empty() { Ok(()) } else { self.stream.write(&self.outbox) };
        self.outbox.clear();
        result.map_err(|error| Layer::Tcp.failure(format!("cannot send: {error}")))
    }

    pub(crate) fn send(&mut self, message: &[u8]) -> Result<(), LayerFailure> {
        self.queue(message);
        self.flush()
    }

    /// Returns the next complete message, or `None` at the deadline. An incomplete message is kept for the next call.
    pub(crate) fn receive(&mut self, deadline: &mut Deadline) -> Result<Option<Vec<u8>>, LayerFailure> {
        while let Some(packet) = self.packet(deadline)? {
            let packet = &self.inbox[packet];
            let Tpdu::Data { payload, is_last } = Tpdu::of(packet) else {
                if let Some(recorder) = &mut self.recorder {
                    recorder.record_stray(packet);
                }
                return Err(unwanted(&packet[TPKT_HEADER..], "data"));
            };
            if self.message.len() + payload.len() > MAX_MESSAGE {
                return Err(Layer::Transport.failure(too_long()));
            }
            self.message.extend(payload);
            if let Some(recorder) = &mut self.recorder {
                recorder.record_segment(packet, payload.len(), is_last.then_some(&self.message));
            }
            if is_last {
                return Ok(Some(std::mem::take(&mut self.message)));
            }
        }
        Ok(None)
    }

    /// Whether a message has begun and not ended.
    pub(crate) fn is_within_message(&self) -> bool {
        self.taken < self.filled || !self.message.is_empty()
    }

    /// Receives the next packet, and returns its range in `inbox`.
    fn packet(&mut self, deadline: &mut Deadline) -> Result<Option<std::ops::Range<usize>>, LayerFailure> {
        loop {
            let unread = &self.inbox[self.taken..self.filled];
            match PacketScan::of(unread) {
                PacketScan::Packet(length) => {
                    self.taken += length;
                    return Ok(Some(self.taken - length..self.taken));
                }
                PacketScan::Incomplete => {}
                PacketScan::Stray => {
                    if let Some(recorder) = &mut self.recorder {
                        recorder.record_stray(unread);
                    }
                    return Err(Layer::Transport.failure("the peer sent something that is no RFC 1006 packet"));
                }
            }
            self.inbox.copy_within(self.taken..self.filled, 0);
            self.filled -= self.taken;
            self.taken = 0;
            let Some(wait) = deadline.next_wait() else { return Ok(None) };
            match self.stream.read(&mut self.inbox[self.filled..], wait) {
                Ok(Some(0)) if self.is_within_message() => {
                    return Err(Layer::Tcp.failure("the peer closed the connection in the middle of a message"));
                }
                Ok(Some(0)) => return Err(Layer::Tcp.failure("the peer closed the connection")),
                Ok(count) => self.filled += count.unwrap_or(0),
                Err(error) => return Err(Layer::Tcp.failure(format!("the connection was lost: {error}"))),
            }
        }
    }

    /// Receives the next TPDU, which must have the type `code`, and returns its header.
    fn control(&mut self, code: u8, name: &str, deadline: &mut Deadline) -> Result<Vec<u8>, LayerFailure> {
        let packet = self.packet(deadline)?.ok_or_else(|| deadline.missed(Layer::Transport, name))?;
        let packet = &self.inbox[packet];
        if let Some(recorder) = &mut self.recorder {
            recorder.record(Direction::Received, packet);
        }
        let tpdu = &packet[TPKT_HEADER..];
        match tpdu.get(..=usize::from(tpdu[0])) {
            Some(header @ [_, actual, _, _, _, _, class_and_options, ..]) if actual & 0xF0 == code => {
                let class = class_and_options >> 4;
                if code == CONNECTION_CONFIRM && class != 0 {
                    let message = format!("the peer chose class {class}, but only class 0 was proposed");
                    return Err(Layer::Transport.failure(message));
                }
                Ok(header.to_vec())
            }
            _ => Err(unwanted(tpdu, &format!("a {name}"))),
        }
    }

    /// Sends a TPDU other than data. `peer` is the peer's reference. `last` is the last octet of the fixed header: the
    /// class, or the reason in a disconnect request. Empty parameters are left out.
    fn send_control(
        &mut self,
        code: u8,
        peer: [u8; 2],
        last: u8,
        parameters: &[(u8, &[u8])],
    ) -> Result<(), LayerFailure> {
        let mut header = [&[code][..], &peer, &OWN_REFERENCE, &[last]].concat();
        for (code, value) in parameters.iter().filter(|(_, value)| !value.is_empty()) {
            header.extend([&[*code, value.len() as u8], *value].concat());
        }
        write_packet(&[header.len() as u8], &header, &mut self.outbox);
        if let Some(recorder) = &mut self.recorder {
            recorder.record(Direction::Sent, &self.outbox);
        }
        self.flush()
    }
}

fn write_packet(header: &[u8], rest: &[u8], out: &mut Vec<u8>) {
    let [high, low] = ((TPKT_HEADER + header.len() + rest.len()) as u16).to_be_bytes();
    out.extend([3, 0, high, low]);
    out.extend(header);
    out.extend(rest);
}

fn write_data(message: &[u8], most: usize, out: &mut Vec<u8>) {
    let count = message.len().div_ceil(most);
    for (index, segment) in message.chunks(most).enumerate() {
        write_packet(&[2, DATA, if index + 1 == count { LAST_OF_MESSAGE } else { 0 }], segment, out);
    }
}

/// Finds a parameter of a connection request or confirm. Its value is empty if it is absent.
fn parameter(header: &[u8], wanted: u8) -> &[u8] {
    let mut rest = &header[7..];
    while let [code, length, after @ ..] = rest
        && let Some((value, next)) = after.split_at_checked((*length).into())
    {
        if *code == wanted {
            return value;
        }
        rest = next;
    }
    &[]
}

fn size_in(header: &[u8]) -> Result<u8, LayerFailure> {
    match *parameter(header, SIZE) {
        [] => Ok(SMALLEST_SIZE),
        [size] if size >= SMALLEST_SIZE => Ok(size),
        _ => Err(Layer::Transport.unreadable("a TPDU size below 128 octets")),
    }
}

/// The failure for the packet of a [`Tpdu::Refusal`].
pub(crate) fn refusal(packet: &[u8]) -> LayerFailure {
    unwanted(&packet[TPKT_HEADER..], "a connection confirm")
}

/// The failure for a TPDU that arrived when `due` was expected.
fn unwanted(tpdu: &[u8], due: &str) -> LayerFailure {
    Layer::Transport.failure(match *tpdu {
        [_, DISCONNECT_REQUEST, _, _, _, _, reason, ..] => {
            format!("the peer refused the connection: {}", reason_text(reason.into(), &DISCONNECT_REASONS))
        }
        [_, ERROR, _, _, cause, ..] => {
            format!("the peer reports a protocol error: {}", reason_text(cause.into(), &ERROR_CAUSES))
        }
        _ => format!("the peer sent a TPDU of type {:02X} where {due} was due", tpdu[1]),
    })
}
