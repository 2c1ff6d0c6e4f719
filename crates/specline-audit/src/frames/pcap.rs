//! Reads the classic pcap format.

use std::io;
use std::time::Duration;

use pcap_parser::nom::{self, Needed};
use pcap_parser::{Linktype, parse_pcap_frame, parse_pcap_frame_be, parse_pcap_header};

use super::{OnPacket, RecordReader};

const FILE_HEADER: usize = 24;
const RECORD_HEADER: usize = 16;
/// libpcap's limit on the length of a frame. The file's own snapshot length is ignored, because real files exceed it.
const MAX_FRAME: u32 = 1 << 18;

pub(super) fn read(reader: &mut RecordReader<'_>, on_packet: &mut OnPacket<'_>) -> io::Result<()> {
    reader.read_more(FILE_HEADER)?;
    let (_, header) =
        parse_pcap_header(reader.record()).map_err(|_| io::Error::other("the file header is malformed"))?;
    let parse = if header.is_bigendian() { parse_pcap_frame_be } else { parse_pcap_frame };
    let tick = Duration::from_nanos(if header.is_nanosecond_precision() { 1 } else { 1000 });
    let (link, checksum_length) = split_link_field(header.network);
    while reader.start_record(RECORD_HEADER)? {
        // Given only the record's header, the parser says how many octets follow it.
        if let Err(nom::Err::Incomplete(Needed::Size(missing))) = parse(reader.record()) {
            reader.read_more(missing.get())?;
        }
        let (_, packet) = parse(reader.record()).map_err(|_| io::Error::other("a record is malformed"))?;
        if packet.caplen > packet.origlen.max(MAX_FRAME) {
            return Err(io::Error::other("a record is longer than its frame"));
        }
        let time = Duration::from_secs(packet.ts_sec.into()) + tick * packet.ts_usec;
        let before_checksum = packet.origlen.max(packet.caplen).saturating_sub(checksum_length);
        on_packet(Some(time), Some(link), &packet.data[..packet.data.len().min(before_checksum as usize)]);
    }
    Ok(())
}

/// The link type is in the lower half of its field. The upper half may give the length of the checksum that ends each
/// frame.
fn split_link_field(Linktype(field): Linktype) -> (Linktype, u32) {
    const HAS_LENGTH: i32 = 1 << 26;
    let checksum_length = if field & HAS_LENGTH == 0 { 0 } else { 2 * (field as u32 >> 28) };
    (Linktype(field & 0xFFFF), checksum_length)
}
