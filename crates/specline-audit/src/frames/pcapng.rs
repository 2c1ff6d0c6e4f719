//! Reads the pcapng format. Blocks that the audit does not need are skipped unparsed, so a flaw in one does no harm.

use std::io;
use std::time::Duration;

use pcap_parser::traits::PcapNGPacketBlock;
use pcap_parser::{
    BOM_MAGIC, Block, CB_MAGIC, DCB_MAGIC, EPB_MAGIC, EnhancedPacketBlock, IDB_MAGIC, InterfaceDescriptionBlock,
    Linktype, SHB_MAGIC, SJE_MAGIC, SPB_MAGIC, parse_block_be, parse_block_le,
};

use super::{OnPacket, RecordReader};

/// The length of a block with no body: its type, and its length twice.
const SHORTEST_BLOCK: usize = 12;
/// The type of the obsolete Packet Block, which `pcap_parser` does not know.
const OBSOLETE_PACKET: u32 = 2;

pub(super) fn read(reader: &mut RecordReader<'_>, on_packet: &mut OnPacket<'_>) -> io::Result<()> {
    let mut section = Section::default();
    while reader.start_record(SHORTEST_BLOCK)? {
        // The type of a section header reads the same in both byte orders.
        let block_type = section.word(reader.record(), 0);
        if block_type == SHB_MAGIC {
            section = Section::start(reader.record())?;
        }
        let length = section.word(reader.record(), 4) as usize;
        if length < SHORTEST_BLOCK || !length.is_multiple_of(4) {
            return Err(io::Error::other(format!("a block cannot have the length {length}")));
        }
        reader.read_more(length - SHORTEST_BLOCK)?;
        if section.word(reader.record(), length - 4) as usize != length {
            return Err(io::Error::other("the lengths at the start and the end of a block differ"));
        }
        match block_type {
            IDB_MAGIC | EPB_MAGIC | SPB_MAGIC => section.read_block(reader.record(), on_packet)?,
            OBSOLETE_PACKET => {
                section.convert_obsolete_packet(reader.record());
                section.read_block(reader.record(), on_packet)?;
            }
            // Wireshark gives a frame number to systemd journal entries and to custom blocks.
            SJE_MAGIC | CB_MAGIC | DCB_MAGIC => on_packet(None, None, &[]),
            _ => {}
        }
    }
    Ok(())
}

/// One section of the file. Each has its own byte order and its own interfaces.
#[derive(Default)]
struct Section {
    is_big_endian: bool,
    interfaces: Vec<Interface>,
}

impl Section {
    /// Starts a section, given the first octets of its header block.
    fn start(header: &[u8]) -> io::Result<Self> {
        let mut orders = [false, true].into_iter().map(|is_big_endian| Self { is_big_endian, interfaces: vec![] });
        orders
            .find(|section| section.word(header, 8) == BOM_MAGIC)
            .ok_or_else(|| io::Error::other("a section header does not give its byte order"))
    }

    /// Reads the 32-bit number at this offset of a block.
    fn word(&self, block: &[u8], offset: usize) -> u32 {
        let octets = [block[offset], block[offset + 1], block[offset + 2], block[offset + 3]];
        if self.is_big_endian { u32::from_be_bytes(octets) } else { u32::from_le_bytes(octets) }
    }

    /// Turns an obsolete Packet Block into an Enhanced Packet Block. Apart from its type, it differs only in that a
    /// count of dropped packets takes half of the interface number's 32 bits.
    fn convert_obsolete_packet(&self, block: &mut [u8]) {
        if self.is_big_endian {
            let interface = u16::from_be_bytes([block[8], block[9]]);
            block[..4].copy_from_slice(&EPB_MAGIC.to_be_bytes());
            block[8..12].copy_from_slice(&u32::from(interface).to_be_bytes());
        } else {
            block[..4].copy_from_slice(&EPB_MAGIC.to_le_bytes());
            block[10..12].fill(0);
        }
    }

    fn read_block(&mut self, octets: &[u8], on_packet: &mut OnPacket<'_>) -> io::Result<()> {
        let parsed = if self.is_big_endian { parse_block_be(octets) } else { parse_block_le(octets) };
        let (_, block) = parsed.map_err(|_| io::Error::other("a block is too short for its contents"))?;
        match block {
            Block::InterfaceDescription(description) => {
                self.interfaces.push(Interface::new(&description, self.is_big_endian))
            }
            Block::EnhancedPacket(packet) => {
                let interface = self.interface(packet.if_id)?;
                on_packet(interface.time_of(&packet), Some(interface.link), packet.packet_data());
            }
            Block::SimplePacket(packet) => on_packet(None, Some(self.interface(0)?.link), packet.packet_data()),
            _ => {}
        }
        Ok(())
    }

    fn interface(&self, number: u32) -> io::Result<&Interface> {
        self.interfaces
            .get(number as usize)
            .ok_or_else(|| io::Error::other(format!("a packet is from interface {number}, which is not described")))
    }
}

struct Interface {
    link: Linktype,
    /// `None` if the stated resolution is too fine to calculate with.
    ticks_per_second: Option<u64>,
    /// Seconds to add to each timestamp.
    time_offset: i64,
}

impl Interface {
    /// `pcap_parser` rejects a resolution that is a power of two, and reads the offset as little-endian in any section.
    /// So both are decoded here.
    fn new(description: &InterfaceDescriptionBlock<'_>, is_big_endian: bool) -> Self {
        let base: u64 = if description.if_tsresol & 0x80 == 0 { 10 } else { 2 };
        let exponent = description.if_tsresol & 0x7F;
        let offset = description.if_tsoffset;
        Self {
            link: description.linktype,
            ticks_per_second: base.checked_pow(exponent.into()),
            time_offset: if is_big_endian { offset.swap_bytes() } else { offset },
        }
    }

    /// The time of a packet, limited to the range of classic pcap so that sums of times cannot overflow.
    fn time_of(&self, packet: &EnhancedPacketBlock<'_>) -> Option<Duration> {
        let ticks_per_second = self.ticks_per_second?;
        let ticks = u64::from(packet.ts_high) << 32 | u64::from(packet.ts_low);
        let seconds = (ticks / ticks_per_second).saturating_add_signed(self.time_offset).min(u32::MAX.into());
        let nanoseconds = u128::from(ticks % ticks_per_second) * 1_000_000_000 / u128::from(ticks_per_second);
        Some(Duration::new(seconds, nanoseconds as u32))
    }
}
