//! Reads a [`Capture`](super::Capture) back, message by message. Its packets are whole and in order, unlike those of
//! a capture from the network.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{self, BufReader};
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use etherparse::{NetSlice, SlicedPacket, TransportSlice};

use super::{Direction, pcap};
use crate::presentation;
use crate::rose::Apdu;
use crate::session::Spdu;
use crate::transport::{Front, Tpdu};

/// Something that happened on a connection.
pub(super) struct Entry {
    /// The connection's number, in the order of opening.
    pub connection: u64,
    /// When, since 1970.
    pub time: Duration,
    pub what: Happening,
}

pub(super) enum Happening {
    /// The manager connected, from the first address to the second.
    Opened(SocketAddr, SocketAddr),
    Message(Message),
    Closed,
}

pub(super) struct Message {
    pub direction: Direction,
    /// As TCP carried it.
    pub octets: Vec<u8>,
    /// What the session layer got. It is empty for the transport layer's own packets, and for stray octets.
    payload: Vec<u8>,
}

impl Message {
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

/// The entries of a capture. They end at a packet that is cut off, as a killed process leaves one.
pub(super) struct Entries {
    file: BufReader<File>,
    /// By the addresses of the manager and the agent.
    open: BTreeMap<(SocketAddr, SocketAddr), Connection>,
    opened: u64,
    ready: VecDeque<Entry>,
}

struct Connection {
    number: u64,
    /// By [`Direction`].
    partial: [Partial; 2],
}

/// The octets that are not yet a whole message.
#[derive(Default)]
struct Partial {
    octets: Vec<u8>,
    /// How many of them are whole packets, whose contents are in `payload`.
    read: usize,
    payload: Vec<u8>,
}

impl Partial {
    fn next_message(&mut self, direction: Direction) -> Option<Message> {
        loop {
            let length = match Front::of(&self.octets[self.read..]) {
                Front::Incomplete => return None,
                Front::Stray => return self.rest(direction),
                Front::Packet(length) => length,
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
            return Some(Message { direction, octets, payload: std::mem::take(&mut self.payload) });
        }
    }

    /// Gives up on what is there, as a message that says nothing.
    fn rest(&mut self, direction: Direction) -> Option<Message> {
        let octets = std::mem::take(self).octets;
        (!octets.is_empty()).then_some(Message { direction, octets, payload: vec![] })
    }
}

impl Entries {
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
            self.open.insert((from, to), Connection { number: self.opened, partial: Default::default() });
            self.ready.push_back(Entry { connection: self.opened, time, what: Happening::Opened(from, to) });
        }
        let (ends, direction) = match self.open.contains_key(&(from, to)) {
            true => ((from, to), Direction::Sent),
            false => ((to, from), Direction::Received),
        };
        let Connection { number, partial } = self.open.get_mut(&ends)?;
        let mut add = |what| self.ready.push_back(Entry { connection: *number, time, what });
        partial[direction as usize].octets.extend(tcp.payload());
        while let Some(message) = partial[direction as usize].next_message(direction) {
            add(Happening::Message(message));
        }
        if tcp.fin() {
            let unfinished = partial[Direction::Received as usize].rest(Direction::Received);
            unfinished.map(Happening::Message).into_iter().chain([Happening::Closed]).for_each(add);
            self.open.remove(&ends);
        }
        Some(())
    }
}

impl Iterator for Entries {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        while self.ready.is_empty() {
            let (packet, time) = pcap::read_packet(&mut self.file)?;
            self.take_packet(&packet, time);
        }
        self.ready.pop_front()
    }
}
