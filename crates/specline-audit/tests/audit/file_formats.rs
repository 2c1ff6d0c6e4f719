//! The variants of pcap and pcapng: byte orders, time resolutions, block types and damaged blocks.

use std::io::{self, Read};

use pcap_parser::Linktype;
use specline_audit::audit;

use crate::behaviour::Echo;
use crate::capture_files::{faulty, pcapng};
use crate::dialogue::*;
use crate::network::*;

/// Writes the parts of a capture file in one byte order.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ByteOrder {
    Little,
    Big,
}

const ORDERS: [ByteOrder; 2] = [ByteOrder::Little, ByteOrder::Big];

impl ByteOrder {
    /// Writes each number in `width` octets.
    fn numbers(self, width: usize, numbers: &[u64]) -> Vec<u8> {
        let octets = |number: &u64| match self {
            Self::Little => number.to_le_bytes()[..width].to_vec(),
            Self::Big => number.to_be_bytes()[8 - width..].to_vec(),
        };
        numbers.iter().flat_map(octets).collect()
    }

    fn block(self, block_type: u64, parts: &[&[u8]]) -> Vec<u8> {
        let mut body = parts.concat();
        body.resize(body.len().next_multiple_of(4), 0);
        let length = body.len() as u64 + 12;
        [self.numbers(4, &[block_type, length]), body, self.numbers(4, &[length])].concat()
    }

    pub(crate) fn section_header(self) -> Vec<u8> {
        self.block(0x0A0D_0D0A, &[&self.numbers(4, &[0x1A2B_3C4D]), &self.numbers(2, &[1, 0]), &[0xFF; 8]])
    }

    pub(crate) fn interface(self, link: Linktype, options: &[u8]) -> Vec<u8> {
        self.block(1, &[&self.numbers(2, &[link.0 as u64, 0, 0, 0]), options])
    }

    pub(crate) fn enhanced_packet(self, interface: u64, ticks: u64, frame: &[u8]) -> Vec<u8> {
        let length = frame.len() as u64;
        self.block(6, &[&self.numbers(4, &[interface, ticks >> 32, ticks, length, length]), frame])
    }
}

fn frames() -> Vec<Vec<u8>> {
    plain(&faulty()).iter().map(Packet::to_ip).collect()
}

/// Checks that the fault in `frames` is found, and returns the number and time of the last frame.
fn last_frame(capture: impl Read) -> String {
    let mut findings = vec![];
    let summary = audit(capture, &MODEL, Some(&mut Echo), &mut |finding| findings.push(finding.to_string())).unwrap();
    assert_eq!((findings.len(), summary.is_cut_off), (3, false), "{findings:?}");
    findings.pop().unwrap()
}

#[test]
fn pcap_is_read_in_both_byte_orders_and_resolutions() {
    for order in ORDERS {
        for (magic, time) in [(0xA1B2_C3D4, "7.25s"), (0xA1B2_3C4D, "7.00025s")] {
            let mut file =
                [order.numbers(4, &[magic]), order.numbers(2, &[2, 4]), order.numbers(4, &[0, 0, 20, 101])].concat();
            for frame in frames() {
                let length = frame.len() as u64;
                file.extend(order.numbers(4, &[7, 250_000, length, length]));
                file.extend(frame);
            }
            assert_eq!(last_frame(&file[..]), format!("frame 12: end at {time}"), "{order:?}");
        }
    }
}

#[test]
fn pcapng_times_follow_the_resolution_and_offset_of_the_interface() {
    for order in ORDERS {
        for (resolution, offset, ticks, time) in [
            (6, 0, 7_250_000, "7.25s"),
            (9, 0, 7_250_000_000, "7.25s"),
            (12, 100, 7_250_000_000_000, "107.25s"),
            (0x80 | 10, -2, 7 * 1024 + 256, "5.25s"),
            (0, i64::MAX, u64::MAX, "4294967295s"),
            (0x7F, 0, 1, "0ns"),
        ] {
            let resolution = [order.numbers(2, &[9, 1]), vec![resolution, 0, 0, 0]].concat();
            let offset = [order.numbers(2, &[14, 8]), order.numbers(8, &[offset as u64])].concat();
            let options = [resolution, offset, vec![0; 4]].concat();
            let mut file = [order.section_header(), order.interface(Linktype::RAW, &options)].concat();
            file.extend(frames().iter().flat_map(|frame| order.enhanced_packet(0, ticks, frame)));
            assert_eq!(last_frame(&file[..]), format!("frame 12: end at {time}"), "{order:?}");
        }
    }
}

#[test]
fn each_section_has_its_own_byte_order_and_any_kind_of_packet_block() {
    let mut file = vec![];
    for (frames, order) in frames().chunks(3).zip(ORDERS.into_iter().cycle()) {
        let [simple, obsolete, enhanced] = frames else { unreachable!() };
        file.extend(order.section_header());
        file.extend(order.interface(Linktype::RAW, &[]).repeat(2));
        // A malformed name resolution block is skipped. A custom block gets a frame number.
        file.extend(order.block(4, &[&[0xFF; 4]]));
        file.extend(order.block(0xBAD, &[&[0; 4]]));
        file.extend(order.block(3, &[&order.numbers(4, &[simple.len() as u64]), simple]));
        let length = obsolete.len() as u64;
        file.extend(
            order.block(2, &[&order.numbers(2, &[1, 9]), &order.numbers(4, &[0, 0, length, length]), obsolete]),
        );
        file.extend(order.enhanced_packet(1, 5, enhanced));
    }
    assert_eq!(last_frame(&file[..]), "frame 16: end at 5µs");
}

/// A pipe that delivers one octet at a time.
struct SlowPipe<'p>(&'p [u8]);

impl Read for SlowPipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(1).read(buffer)
    }
}

#[test]
fn a_pipe_may_deliver_a_file_in_pieces() {
    for file in [pcap(&plain(&faulty())), pcapng(&plain(&faulty()))] {
        assert_eq!(last_frame(SlowPipe(&file)), last_frame(&file[..]));
    }
}

#[test]
fn a_file_may_end_anywhere_after_its_magic_number() {
    for file in [pcap(&plain(&faulty())), pcapng(&plain(&faulty()))] {
        for length in 4..400 {
            assert!(audit(&file[..length], &MODEL, None, &mut drop).is_ok(), "{length}");
        }
    }
}

#[test]
fn a_damaged_block_is_not_taken_for_the_end_of_the_file() {
    let order = ByteOrder::Little;
    for (block, words) in [
        (order.block(6, &[&order.numbers(4, &[0, 0, 0, 4000, 4000])]), "too short"),
        (order.block(2, &[]), "too short"),
        (order.enhanced_packet(8, 0, &[]), "interface 8"),
        (order.numbers(4, &[6, 0, 0]), "the length 0"),
        (order.numbers(4, &[4, 12, 16]), "differ"),
        (order.block(0x0A0D_0D0A, &[&[0; 16]]), "byte order"),
        (order.enhanced_packet(0, 0, &vec![0; 1 << 20]), "longer than 1 MiB"),
    ] {
        let file = [pcapng(&plain(&faulty())), block].concat();
        let why = audit(&file[..], &MODEL, None, &mut drop).unwrap_err().to_string();
        assert!(why.starts_with("it is damaged after frame 12") && why.contains(words), "{why}");
    }
}
