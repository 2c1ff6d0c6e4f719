//! Turns dialogues into TCP segments, and segments into capture files.

use std::net::{IpAddr, SocketAddr};

use etherparse::PacketBuilder;
use pcap_parser::Linktype;

use crate::dialogue::Said;

#[derive(Clone)]
pub(crate) struct Packet {
    pub from: SocketAddr,
    pub to: SocketAddr,
    pub sequence: u32,
    pub acknowledged: Option<u32>,
    pub is_syn: bool,
    pub is_fin: bool,
    pub payload: Vec<u8>,
    /// The indexes of the dialogue's messages of which this packet holds a part.
    pub holds: Vec<usize>,
}

pub(crate) fn ends(port: u16) -> [SocketAddr; 2] {
    [SocketAddr::from(([192, 0, 2, 1], port)), SocketAddr::from(([192, 0, 2, 2], 4102))]
}

/// Makes the packets of a whole connection. Consecutive messages from one side are cut into segments of the sizes that
/// `size` returns. If it returns `None`, the segment ends with the current message.
pub(crate) fn connection(
    dialogue: &[Said],
    ends: [SocketAddr; 2],
    mut next: [u32; 2],
    mut size: impl FnMut() -> Option<usize>,
) -> Vec<Packet> {
    let mut packets = vec![];
    let mut send = |side: usize, (is_syn, is_fin), octets: &[(usize, u8)]| {
        let (holds, payload): (_, Vec<u8>) = octets.iter().copied().unzip();
        let (sequence, acknowledged) = (next[side], Some(next[1 - side]).filter(|_| !packets.is_empty()));
        next[side] = sequence.wrapping_add(payload.len() as u32 + u32::from(is_syn || is_fin));
        packets.push(Packet {
            from: ends[side],
            to: ends[1 - side],
            sequence,
            acknowledged,
            is_syn,
            is_fin,
            payload,
            holds,
        });
    };
    for side in [0, 1] {
        send(side, (true, false), &[]);
    }
    let octets: Vec<(usize, u8)> = dialogue
        .iter()
        .enumerate()
        .flat_map(|(index, said)| said.octets.iter().map(move |&own| (index, own)))
        .collect();
    for mut turn in octets.chunk_by(|a, b| dialogue[a.0].by_agent == dialogue[b.0].by_agent) {
        while let Some(&(index, _)) = turn.first() {
            let length = size().unwrap_or_else(|| turn.partition_point(|own| own.0 == index)).min(turn.len());
            send(dialogue[index].by_agent.into(), (false, false), turn.split_off(..length).unwrap());
        }
    }
    for side in [0, 1] {
        send(side, (false, true), &[]);
    }
    packets
}

/// Makes one segment for each message, so that the message at index `n` is frame `n + 3`.
pub(crate) fn plain(dialogue: &[Said]) -> Vec<Packet> {
    connection(dialogue, ends(40000), [1000, 2000], || None)
}

impl Packet {
    pub(crate) fn to_ip(&self) -> Vec<u8> {
        let ip = match (self.from.ip(), self.to.ip()) {
            (IpAddr::V4(from), IpAddr::V4(to)) => PacketBuilder::ipv4(from.octets(), to.octets(), 64),
            (IpAddr::V6(from), IpAddr::V6(to)) => PacketBuilder::ipv6(from.octets(), to.octets(), 64),
            _ => unreachable!(),
        };
        let mut tcp = ip.tcp(self.from.port(), self.to.port(), self.sequence, u16::MAX);
        tcp = if self.is_syn { tcp.syn() } else { tcp };
        tcp = if self.is_fin { tcp.fin() } else { tcp };
        tcp = if let Some(number) = self.acknowledged { tcp.ack(number) } else { tcp };
        let mut octets = vec![];
        tcp.write(&mut octets, &self.payload).unwrap();
        octets
    }
}

/// Frame `n` is at `n` tenths of a second.
pub(crate) fn pcap_of(link: Linktype, frames: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let mut file = [0xA1B2_C3D4, 0x0004_0002, 0, 0, 65_535, link.0 as u32].map(u32::to_le_bytes).concat();
    for (frame, number) in frames.into_iter().zip(1..) {
        let length = frame.len() as u32;
        file.extend([number / 10, number % 10 * 100_000, length, length].map(u32::to_le_bytes).concat());
        file.extend(frame);
    }
    file
}

pub(crate) fn pcap(packets: &[Packet]) -> Vec<u8> {
    pcap_of(Linktype::RAW, packets.iter().map(Packet::to_ip))
}

/// The last frame that holds a part of the message at this index.
pub(crate) fn frame_of(packets: &[Packet], index: usize) -> u64 {
    packets.iter().rposition(|packet| packet.holds.contains(&index)).unwrap() as u64 + 1
}
