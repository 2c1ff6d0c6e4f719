//! The frames of a pcap or pcapng file, numbered as Wireshark numbers them.

use std::fmt;
use std::io::{self, Read};
use std::time::Duration;

use pcap_file::DataLink;
use pcap_file::pcap::{PcapReadError, PcapReader, PcapTsResolution};
use pcap_file::pcapng::blocks::{
    CUSTOM_BLOCK_COPIABLE, CUSTOM_BLOCK_NON_COPIABLE, ENHANCED_PACKET_BLOCK, PACKET_BLOCK, SIMPLE_PACKET_BLOCK,
    SYSTEMD_JOURNAL_EXPORT_BLOCK,
};
use pcap_file::pcapng::{Block, PcapNgReadError, PcapNgReader};

use crate::Moment;

/// The longest record of a file, in octets.
const MOST_RECORD: usize = 1 << 20;

pub(crate) struct Frame<'a> {
    pub at: Moment,
    /// None for a record that has a number and is no packet.
    pub link: Option<DataLink>,
    pub octets: &'a [u8],
}

#[derive(PartialEq)]
pub(crate) enum Ending {
    Whole,
    /// The file ends within a record, as when the program that wrote it was killed.
    CutOff,
}

/// Why a file cannot be read as a capture.
#[derive(Debug)]
pub struct Unreadable(String);

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unreadable {}

/// Hands over each frame in turn.
pub(crate) fn read(mut capture: impl Read, mut take: impl FnMut(Frame<'_>)) -> Result<Ending, Unreadable> {
    let mut magic = vec![];
    capture.by_ref().take(4).read_to_end(&mut magic).map_err(|error| Unreadable(error.to_string()))?;
    let (mut whole, mut at) = (magic.chain(capture), Moment::default());
    let mut number = |time: Option<Duration>, link, octets: &[u8]| {
        at = Moment { frame: at.frame + 1, time: time.unwrap_or(at.time) };
        take(Frame { at, link, octets });
    };
    let outcome = match magic[..] {
        [0x0A, 0x0D, 0x0D, 0x0A] => read_pcapng(&mut whole, &mut number),
        [0xA1, 0xB2, _, _] | [_, _, 0xB2, 0xA1] => read_pcap(&mut whole, &mut number),
        [] => return Err(Unreadable("it is empty".into())),
        [0x1F, 0x8B, ..] => return Err(Unreadable("it is compressed; pipe it through `gzip -dc` and name `-`".into())),
        _ => return Err(Unreadable("it is neither a pcap nor a pcapng file".into())),
    };
    let why = match outcome {
        Ok(()) => return Ok(Ending::Whole),
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => error.to_string(),
        Err(_) if matches!(whole.read(&mut [0]), Ok(0)) => return Ok(Ending::CutOff),
        Err(_) => format!("a record is longer than {} MiB", MOST_RECORD >> 20),
    };
    Err(Unreadable(format!("it is damaged after frame {}: {why}", at.frame)))
}

/// Takes a record's time, link type and octets.
type Take<'t> = dyn FnMut(Option<Duration>, Option<DataLink>, &[u8]) + 't;

fn read_pcap(capture: impl Read, take: &mut Take<'_>) -> io::Result<()> {
    /// No link has longer frames, by libpcap's own limit.
    const MOST_FRAME: u32 = 1 << 18;
    let plain = |error| if let PcapReadError::Io(error) = error { error } else { damage(&error) };
    let mut reader = PcapReader::with_capacity(capture, MOST_RECORD).map_err(plain)?;
    let header = reader.header();
    let tick = Duration::from_nanos(if header.ts_resolution == PcapTsResolution::MicroSecond { 1000 } else { 1 });
    // Raw, because real files have packets longer than the snapshot length that they state.
    while let Some(packet) = reader.next_raw_packet() {
        let packet = packet.map_err(plain)?;
        if packet.incl_len > packet.orig_len.max(MOST_FRAME) {
            return Err(io::Error::other("a record is longer than its frame"));
        }
        take(
            Some(Duration::from_secs(packet.ts_sec.into()) + tick * packet.ts_frac),
            Some(header.datalink),
            &packet.data,
        );
    }
    Ok(())
}

fn read_pcapng(capture: impl Read, take: &mut Take<'_>) -> io::Result<()> {
    let plain = |error| if let PcapNgReadError::Io(error) = error { error } else { damage(&error) };
    let mut reader = PcapNgReader::with_capacity(capture, MOST_RECORD).map_err(plain)?;
    // Raw, so that a flaw in a block of no interest does not matter.
    while let Some(block) = reader.next_raw_block() {
        let (block, state) = block.map_err(plain)?;
        let link = |interface: u32| state.interfaces().get(interface as usize).map(|interface| interface.linktype);
        match block.type_ {
            ENHANCED_PACKET_BLOCK | PACKET_BLOCK | SIMPLE_PACKET_BLOCK => {
                match block.try_into_block(state).map_err(|error| damage(&error))? {
                    Block::EnhancedPacket(packet) => {
                        take(Some(packet.timestamp), link(packet.interface_id), &packet.data)
                    }
                    Block::Packet(packet) => {
                        take(Some(packet.timestamp), link(packet.interface_id.into()), &packet.data)
                    }
                    Block::SimplePacket(packet) => take(None, link(0), &packet.data),
                    _ => {}
                }
            }
            SYSTEMD_JOURNAL_EXPORT_BLOCK | CUSTOM_BLOCK_COPIABLE | CUSTOM_BLOCK_NON_COPIABLE => take(None, None, &[]),
            _ => {}
        }
    }
    Ok(())
}

/// The root cause, which alone says what is wrong.
fn damage(error: &(dyn std::error::Error + 'static)) -> io::Error {
    let causes = std::iter::successors(Some(error), |error| error.source());
    io::Error::other(causes.last().unwrap_or(error).to_string())
}
