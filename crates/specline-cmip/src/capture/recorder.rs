//! Turns the octets of one connection into TCP packets in a capture.

use std::borrow::Cow;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use etherparse::PacketBuilder;

use super::{Capture, Direction, PerDirection};
use crate::credentials::Redaction;

/// The largest payload of a generated segment. An ACK is generated once more than this is unacknowledged, so the
/// traffic stays well inside the TCP window.
const MAX_SEGMENT: usize = 16 << 10;

/// Records one connection in a [`Capture`]. Dropping it records the manager's FIN.
pub(crate) struct ConnectionRecorder {
    capture: Capture,
    senders: PerDirection<TcpSender>,
    redactions: Vec<Redaction>,
    /// The header and the payload length of each packet so far of the message that is being received.
    held_packets: Vec<(Vec<u8>, usize)>,
    /// The time to give to packets, when copying another capture. Otherwise they get the current time.
    pub(super) time: Option<Duration>,
}

/// The TCP state of the end that sends in one direction.
struct TcpSender {
    address: SocketAddr,
    sequence: u32,
    unacknowledged: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum TcpFlag {
    None,
    Syn,
    Fin,
}

impl ConnectionRecorder {
    /// Starts to record a connection, with a TCP handshake.
    pub(crate) fn open(
        capture: &Capture,
        manager: SocketAddr,
        agent: SocketAddr,
        redactions: Vec<Redaction>,
        time: Option<Duration>,
    ) -> Self {
        let sender = |address| TcpSender { address, sequence: 0, unacknowledged: 0 };
        let senders = PerDirection { sent: sender(manager), received: sender(agent) };
        let mut recorder = Self { capture: capture.clone(), senders, redactions, held_packets: vec![], time };
        recorder.write_segment(Direction::Sent, TcpFlag::Syn, &[]);
        recorder.write_segment(Direction::Received, TcpFlag::Syn, &[]);
        recorder.write_segment(Direction::Sent, TcpFlag::None, &[]);
        recorder
    }

    /// Returns the message with its secrets blanked.
    pub(crate) fn masked<'m>(&self, message: &'m [u8]) -> Cow<'m, [u8]> {
        let mut masked = Cow::Borrowed(message);
        for Redaction { secret, blank } in &self.redactions {
            for start in memchr::memmem::find_iter(message, secret) {
                masked.to_mut()[start..start + blank.len()].copy_from_slice(blank);
            }
        }
        masked
    }

    /// Records octets as they are. The caller must have blanked any secrets.
    pub(crate) fn record(&mut self, direction: Direction, octets: &[u8]) {
        for chunk in octets.chunks(MAX_SEGMENT) {
            self.write_segment(direction, TcpFlag::None, chunk);
            if self.senders[direction].unacknowledged > MAX_SEGMENT {
                self.write_segment(direction.opposite(), TcpFlag::None, &[]);
            }
        }
        // Flush each request, so that the file holds it even if the process is killed. The capture keeps any error.
        if direction == Direction::Sent {
            let _ = self.capture.flush();
        }
    }

    /// Records a received data packet, whose last `payload` octets belong to a message. With the last packet of a
    /// message, `message` is the whole of it.
    ///
    /// A secret may span two packets. So if there are secrets, packets are held until the message is complete.
    pub(crate) fn record_segment(&mut self, packet: &[u8], payload: usize, message: Option<&Vec<u8>>) {
        if self.redactions.is_empty() {
            return self.record(Direction::Received, packet);
        }
        if payload > 0 || message.is_some() {
            self.held_packets.push((packet[..packet.len() - payload].to_vec(), payload));
        }
        let Some(masked) = message.map(|message| self.masked(message)) else { return };
        let mut rest = &masked[..];
        for (header, length) in std::mem::take(&mut self.held_packets) {
            let (payload, after) = rest.split_at(length);
            self.record(Direction::Received, &[&header, payload].concat());
            rest = after;
        }
    }

    /// Records received octets that belong to no message. If there are secrets it records nothing, because the octets
    /// might hold part of one.
    pub(crate) fn record_stray(&mut self, octets: &[u8]) {
        if self.redactions.is_empty() {
            self.record(Direction::Received, octets);
        }
    }

    fn write_segment(&mut self, direction: Direction, flag: TcpFlag, payload: &[u8]) {
        let PerDirection { sent, received } = &mut self.senders;
        let (from, to) = if direction == Direction::Sent { (sent, received) } else { (received, sent) };
        let as_version_6 = |ip| match ip {
            IpAddr::V4(ip) => ip.to_ipv6_mapped().octets(),
            IpAddr::V6(ip) => ip.octets(),
        };
        let builder = match (from.address.ip(), to.address.ip()) {
            (IpAddr::V4(source), IpAddr::V4(destination)) => {
                PacketBuilder::ipv4(source.octets(), destination.octets(), 64)
            }
            (source, destination) => PacketBuilder::ipv6(as_version_6(source), as_version_6(destination), 64),
        };
        let builder = builder.tcp(from.address.port(), to.address.port(), from.sequence, u16::MAX);
        let builder = match flag {
            TcpFlag::Syn if direction == Direction::Sent => builder.syn(),
            TcpFlag::Syn => builder.syn().ack(to.sequence),
            TcpFlag::Fin => builder.fin().ack(to.sequence),
            TcpFlag::None => builder.ack(to.sequence),
        };
        // A SYN and a FIN each take one sequence number.
        from.sequence = from.sequence.wrapping_add(payload.len() as u32 + u32::from(flag != TcpFlag::None));
        from.unacknowledged += payload.len();
        to.unacknowledged = 0;
        let mut packet = Vec::with_capacity(builder.size(payload.len()));
        if builder.write(&mut packet, payload).is_ok() {
            // The capture keeps any error for `Capture::flush` to report.
            let _ = self.capture.write_packet(&packet, self.time);
        }
    }
}

impl Drop for ConnectionRecorder {
    fn drop(&mut self) {
        self.write_segment(Direction::Sent, TcpFlag::Fin, &[]);
        let _ = self.capture.flush();
    }
}
