//! Link types, and files that are cut off, damaged or not captures at all.

use std::net::{Ipv6Addr, SocketAddr};

use fastrand::Rng;
use pcap_parser::Linktype;
use specline_audit::audit;

use crate::dialogue::*;
use crate::file_formats::ByteOrder;
use crate::network::*;

/// Each link type with its header, in which `T` stands for the EtherType.
pub(crate) const LINKS: [(Linktype, &str); 8] = [
    (Linktype::ETHERNET, "020000000002 020000000001 T"),
    (Linktype::ETHERNET, "020000000002 020000000001 8100 0007 T"),
    (Linktype::ETHERNET, "020000000002 020000000001 88a8 0001 8100 0007 T"),
    (Linktype::LINUX_SLL, "0000 0304 0006 0000000000000000 T"),
    (Linktype::LINUX_SLL2, "T 0000 00000001 0304 00 06 0000000000000000"),
    (Linktype::NULL, "02000000"),
    (Linktype::LOOP, "00000002"),
    (Linktype::RAW, ""),
];

/// A dialogue with one fault, in frame 8.
pub(crate) fn faulty() -> Vec<Said> {
    associated(&[apdu(MANAGER, &get(1)), apdu(AGENT, &got(1, 3))])
}

/// Puts a link-layer header before a packet. It also adds padding, as a short Ethernet frame has.
pub(crate) fn framed(header: &str, packet: &Packet) -> Vec<u8> {
    [ber(&header.replace('T', if packet.from.is_ipv4() { "0800" } else { "86dd" })), packet.to_ip(), vec![0; 6]]
        .concat()
}

/// Each frame is from another interface, with another link type.
pub(crate) fn pcapng(packets: &[Packet]) -> Vec<u8> {
    let order = ByteOrder::Little;
    let mut file = order.section_header();
    for (link, _) in LINKS {
        file.extend(order.interface(link, &[]));
    }
    for (packet, (interface, (_, header))) in packets.iter().zip((0..).zip(LINKS).cycle()) {
        file.extend(order.enhanced_packet(interface, 0, &framed(header, packet)));
    }
    file
}

fn frames_found(capture: &[u8]) -> Vec<u64> {
    audited(capture).0.iter().map(|finding| finding.frame).collect()
}

#[test]
fn every_link_type_carries_both_versions_of_ip() {
    let version_6 = [1, 2].map(|host| SocketAddr::from((Ipv6Addr::new(0x2001, 0xDB8, 0, 0, 0, 0, 0, host), 102)));
    for ends in [ends(1), version_6] {
        let packets = connection(&faulty(), ends, [0, 0], || None);
        for (link, header) in LINKS {
            assert_eq!(
                frames_found(&pcap_of(link, packets.iter().map(|packet| framed(header, packet)))),
                [8],
                "{link:?}"
            );
        }
        assert_eq!(frames_found(&pcapng(&packets)), [8]);
    }
    let (_, summary) = audited(&pcap_of(Linktype(147), [vec![0; 40]]));
    assert_eq!((summary.frames_of_unknown_links, summary.connections), (1, 0));
}

#[test]
fn a_file_that_is_cut_off_is_read_as_far_as_it_goes() {
    for file in [pcap(&plain(&faulty())), pcapng(&plain(&faulty()))] {
        let (findings, summary) = audited(&file[..file.len() - 5]);
        assert_eq!((findings.len(), summary.frames, summary.is_cut_off), (1, 11, true));
    }
}

#[test]
fn what_is_no_capture_is_refused() {
    let too_long = [&pcap(&plain(&faulty()))[..], &[0x7F; 2 << 20]].concat();
    for (file, words) in
        [(&b""[..], "empty"), (b"SET x", "neither"), (b"\x1F\x8B\x08\0", "gzip"), (&too_long, "after frame 12")]
    {
        let why = audit(file, &MODEL, None, &mut drop).unwrap_err().to_string();
        assert!(why.contains(words), "{why}");
    }
}

#[test]
fn random_damage_gives_findings_or_an_error() {
    let (mut rng, files) = (Rng::with_seed(1), [pcap(&plain(&faulty())), pcapng(&plain(&faulty()))]);
    let (mut refused, mut found) = (0, 0);
    for mut file in files.iter().cycle().take(3000).cloned() {
        for _ in 0..rng.u8(1..6) {
            let index = rng.usize(..file.len());
            file[index] = rng.u8(..);
        }
        refused += u32::from(audit(&file[..], &MODEL, None, &mut |_| found += 1).is_err());
    }
    assert!(refused > 100 && found > 1000, "{refused} {found}");
}
