//! Writes and reads the one kind of pcap file that Specline records: little-endian, with times in microseconds and raw
//! IP packets.

use std::io::{self, Read, Write};
use std::time::Duration;

const MAGIC: u32 = 0xA1B2_C3D4;
/// Version 2.4. The major number comes first in the file, so it is the low half.
const VERSION: u32 = 4 << 16 | 2;
const SNAPSHOT_LENGTH: u32 = 65_535;
const LINKTYPE_RAW: u32 = 101;
/// The two zeros are the time zone and the accuracy of the times, which no reader uses.
const FILE_HEADER: [u32; 6] = [MAGIC, VERSION, 0, 0, SNAPSHOT_LENGTH, LINKTYPE_RAW];

pub(super) fn write_header(out: &mut impl Write) -> io::Result<()> {
    out.write_all(FILE_HEADER.map(u32::to_le_bytes).as_flattened())
}

/// `time` counts from 1970.
pub(super) fn write_packet(out: &mut impl Write, time: Duration, packet: &[u8]) -> io::Result<()> {
    let seconds = u32::try_from(time.as_secs()).map_err(|_| io::Error::other("pcap has no times after 2106"))?;
    let length = packet.len() as u32;
    let header = [seconds, time.subsec_micros(), length, length];
    out.write_all(header.map(u32::to_le_bytes).as_flattened())?;
    out.write_all(packet)
}

pub(super) fn read_header(input: &mut impl Read) -> io::Result<()> {
    if read_words(input)? != FILE_HEADER {
        return Err(io::Error::other("it is not a capture that Specline wrote"));
    }
    Ok(())
}

/// Returns the next packet and its time. Returns `None` at the end of the file, or at a cut-off or damaged record.
pub(super) fn read_packet(input: &mut impl Read) -> Option<(Vec<u8>, Duration)> {
    let [seconds, microseconds, length, _] = read_words(input).ok()?;
    if length > SNAPSHOT_LENGTH {
        return None;
    }
    let mut packet = vec![0; length as usize];
    input.read_exact(&mut packet).ok()?;
    Some((packet, Duration::from_secs(seconds.into()) + Duration::from_micros(microseconds.into())))
}

fn read_words<const N: usize>(input: &mut impl Read) -> io::Result<[u32; N]> {
    let mut words = [[0; 4]; N];
    input.read_exact(words.as_flattened_mut())?;
    Ok(words.map(u32::from_le_bytes))
}
