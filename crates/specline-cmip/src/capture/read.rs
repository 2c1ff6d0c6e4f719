//! Reads a [`Capture`](super::Capture) back, one message at a time. It relies on the packets being complete and in
//! order, which a capture from the network would not guarantee.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{self, BufReader};
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use etherparse::{NetSlice, SlicedPacket, TransportSlice};

use super::{Direction, PerDirection, pcap};
use crate::presentation;
use crate::rose::Apdu;
use crate::session::Spdu;
use crate::transport::{PacketScan, Tpdu};

/// Something that happened on a connection.
pub(super) struct CaptureEntry {
    /// The connection's number, in the order of opening.
    pub connection: u64,
    /// When it happened, counted from 1970.
    pub time: Duration,
    pub what: CaptureEntryKind,
}

pub(super) enum CaptureEntryKind {
    /// The manager connected, from the first address to the second.
    Opened(SocketAddr, SocketAddr),
    Message(CapturedMessage),
    Closed,
}

pub(super) struct CapturedMessage {
    pub direction: Direction,
    /// The message as TCP carried it.
    pub octets: Vec<u8>,
    /// The session PDU in it. It is empty for the transport layer's own packets, and for stray octets.
    payload: Vec<u8>,
}

impl CapturedMessage {
    /// The APDUs in it that can be read.
    pub(super) fn apdus(&self) -> Vec<Apdu<'_>> {
        let Ok(Spdu::Data(data)) = Spdu::decode(&self.payload) else { return vec![] };
        let values = presentation::read_user_data(data).unwrap_or_default();
        values.into_iter().filter_map(|(_, octets)| Apdu::decode(octets).ok()).collect()
    }

    /// Whether it asks for a release or grants one.
    pub(super) fn is_release(&self) -> bool {
        matches!(Spdu::decode(&self.payload), Ok(Spdu::Finish(_) | Spdu::Disconnect(_)))
    }
}

/// Iterates over the entries of a capture. It stops at a packet that is cut off, such as a killed process leaves.
pub(super) struct CaptureReader {
    file: BufReader<File>,
    /// The open connections, by the addresses of the manager and the agent.
    open: BTreeMap<(SocketAddr, SocketAddr), CapturedConnection>,
    opened: u64,
    ready: VecDeque<CaptureEntry>,
}

struct CapturedConnection {
    number: u64,
    partial: PerDirection<PartialMessage>,
}

/// The octets that are not yet a whole message.
#[derive(Default)]
struct PartialMessage {
    octets: Vec<u8>,
    /// How many of `octets` form complete packets. Their contents have been added to `payload`.
    read: usize,
    payload: Vec<u8>,
}

impl PartialMessage {
    fn next_message(&mut self, direction: Direction) -> Option<CapturedMessage> {
        loop {
            let length = match PacketScan::of(&self.octets[self.read..]) {
                PacketScan::Incomplete => return None,
                PacketScan::Stray => return self.rest(direction),
                PacketScan::Packet(length) => length,
            };
            let packet = Tpdu::of(&self.octets[self.read..][..length]);
            self.read += length;
            if let Tpdu::Data { payload, is_last } = packet {
                self.payload.extend(payload);
                if !is_last {
                    continue;
                }
            }
            let octets = self.octets.drain(..std::mem::take(&mut self.read)).collect();
            return Some(CapturedMessage { direction, octets, payload: std::mem::take(&mut self.payload) });
        }
    }

    /// Returns the remaining octets as a message with no payload.
    fn rest(&mut self, direction: Direction) -> Option<CapturedMessage> {
        let octets = std::mem::take(self).octets;
        (!octets.is_empty()).then_some(CapturedMessage { direction, octets, payload: vec![] })
    }
}

impl CaptureReader {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let mut file = BufReader::new(File::open(path)?);
        pcap::read_header(&mut file)?;
        Ok(Self { file, open: BTreeMap::new(), opened: 0, ready: VecDeque::new() })
    }

    fn take_packet(&mut self, packet: &[u8], time: Duration) -> Option<()> {
        let packet = SlicedPacket::from_ip(packet).ok()?;
        let (source, destination): (IpAddr, IpAddr) = match packet.net? {
            NetSlice::Ipv4(ip) => (ip.header().source_addr().into(), ip.header().destination_addr().into()),
            NetSlice::Ipv6(ip) => (ip.header().source_addr().into(), ip.header().destination_addr().into()),
            NetSlice::Arp(_) => return None,
        };
        let TransportSlice::Tcp(tcp) = packet.transport? else { return None };
        let from = SocketAddr::new(source, tcp.source_port());
        let to = SocketAddr::new(destination, tcp.destination_port());
        if tcp.syn() && !tcp.ack() {
            self.opened += 1;
            self.open.insert((from, to), CapturedConnection { number: self.opened, partial: Default::default() });
            self.ready.push_back(CaptureEntry {
                connection: self.opened,
                time,
                what: CaptureEntryKind::Opened(from, to),
            });
        }
        let is_from_manager = self.open.contains_key(&(from, to));
        let (ends, direction) =
            if is_from_manager { ((from, to), Direction::Sent) } else { ((to, from), Direction::Received) };
        let CapturedConnection { number, partial } = self.open.get_mut(&ends)?;
        let mut add = |what| self.ready.push_back(CaptureEntry { connection: *number, time, what });
        partial[direction].octets.extend(tcp.payload());
        while let Some(message) = partial[direction].next_message(direction) {
            add(CaptureEntryKind::Message(message));
        }
        if tcp.fin() {
            if let Some(unfinished) = partial.received.rest(Direction::Received) {
                add(CaptureEntryKind::Message(unfinished));
            }
            add(CaptureEntryKind::Closed);
            self.open.remove(&ends);
        }
        Some(())
    }
}

impl Iterator for CaptureReader {
    type Item = CaptureEntry;

    fn next(&mut self) -> Option<CaptureEntry> {
        while self.ready.is_empty() {
            let (packet, time) = pcap::read_packet(&mut self.file)?;
            self.take_packet(&packet, time);
        }
        self.ready.pop_front()
    }
}
