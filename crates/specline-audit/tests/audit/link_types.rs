//! The same dialogue under each link layer and tunnel.

use pcap_parser::Linktype;

use crate::capture_files::faulty;
use crate::dialogue::*;
use crate::network::*;
use crate::wireshark::shown;

/// Each link type with the headers before the IP packet. `M` stands for two MAC addresses, and `Z` for twenty octets of
/// zero. `<2f>` is an outer IP header with that protocol and a length of zero. `P` is the length of the packet. `L` is
/// the number of octets after it, and `U` and `N` are the lengths in a UDP header and in an NFLOG attribute.
const FRAMINGS: [(i32, &str); 44] = [
    (1, "M L aaaa03 000000 0800"),
    (1, "M 8100 0001 L aaaa03 000000 0800"),
    (1, "M 88a8 0001 9100 0002 8100 0003 8100 0004 0800"),
    (1, "M 88e7 00000001 M 0800"),
    (1, "M 8847 00010040 00020140"),
    (1, "M 8847 00020140 00000000 M 0800"),
    (1, "M 8864 1100 0001 L 0021"),
    (1, "M 0800 <04>"),
    (1, "M 0800 <2f> 0000 0800"),
    (1, "M 0800 <2f> 3000 6558 00000001 00000002 M 0800"),
    (1, "M 0800 <2f> 0000 88be M 0800"),
    (1, "M 0800 <2f> 1000 88be 00000001 1001000100000000 M 0800"),
    (1, "M 0800 <2f> 1000 22eb 00000001 200100010000000000000000 M 0800"),
    (1, "M 0800 <2f> 1000 22eb 00000001 200100010000000000000001 0c00000000000000 M 0800"),
    (1, "M 0800 <11> c000 12b5 U 0000 0800000000000100 M 0800"),
    (1, "M 0800 <11> c000 17c1 U 0000 0000 6558 00000100 M 0800"),
    (6, "1040 M aaaa03 000000 0800"),
    (9, "ff03 0021"),
    (9, "21"),
    (10, "50 M aaaa03 000000 0800"),
    (12, ""),
    (14, ""),
    (50, "ff03 0281 00020140"),
    (50, "0f00 0800"),
    (51, "1100 0001 L 0021"),
    (100, "aaaa03 000000 0800"),
    (104, "0f00 0800"),
    (106, ""),
    (117, "3d020000 Z Z Z"),
    (107, "0401 03cc"),
    (107, "0401 0300 80 000000 0800"),
    (107, "0401 0800"),
    (109, "02000000 00000001 00000000"),
    (113, "0000 0001 0006 0000000000000000 0004 aaaa03 000000 0800"),
    (113, "0000 0001 0006 0000000000000000 8100 0002 0800"),
    (192, "0000 0800 01000000 M 0800"),
    (204, "01 ff03 0021"),
    (226, "01 02 0000 0000 P 00000000 00000000 00000000 00000000"),
    (258, "6c000000 01000000 01000000 Z Z Z Z 00000000000000000000000000000000 M 0800"),
    (228, ""),
    (239, "02000000 0800 0100 08000000 0500 0a00 00000000 N 0900"),
    (0x2400_0001, "M 0800"),
    (0x2400_0001, "M 0800 <04>"),
    (1, "M 0800"),
];

fn frame(link: i32, headers: &str, packet: Vec<u8>) -> Vec<u8> {
    let headers = headers.replace('M', "00005e000102 00005e000101").replace('Z', &"00".repeat(20));
    let headers = headers.replace('<', "4500 0000 0000 0000 40").replace('>', "0000 c0000209 c000020a");
    let packet_length = packet.len() as u16;
    let mut frame = packet;
    for word in headers.split_whitespace().rev() {
        let length = frame.len() as u16;
        let octets = match word {
            "L" => length.to_be_bytes().into(),
            "P" => packet_length.to_be_bytes().into(),
            "U" => (length + 6).to_be_bytes().into(),
            // The length of an NFLOG attribute counts itself.
            "N" => (length + 2).to_le_bytes().into(),
            digits => ber(digits),
        };
        frame.splice(..0, octets);
    }
    if link > 0xFFFF {
        frame.extend(b"FCS!");
    }
    frame
}

/// Each framing with its capture. Some also come with an IP length of zero, as segmentation offload leaves it.
fn captures() -> impl Iterator<Item = (String, Vec<u8>)> {
    let offloaded = FRAMINGS.into_iter().filter(|(_, headers)| *headers == "M 0800").map(|framing| (framing, true));
    FRAMINGS.into_iter().map(|framing| (framing, false)).chain(offloaded).map(|((link, headers), is_offloaded)| {
        let frames = plain(&faulty()).into_iter().map(|packet| {
            let mut ip = packet.to_ip();
            if is_offloaded {
                ip[2..4].fill(0);
            }
            frame(link, headers, ip)
        });
        (format!("{link}: {headers}, offloaded: {is_offloaded}"), pcap_of(Linktype(link), frames))
    })
}

#[test]
fn the_fault_is_found_under_every_framing() {
    let expected = audited(&pcap(&plain(&faulty())));
    assert_eq!(expected.0.len(), 1);
    for (framing, capture) in captures() {
        let (findings, summary) = audited(&capture);
        assert_eq!(summary, expected.1, "{framing}");
        assert_eq!(findings[0].to_string(), expected.0[0].to_string(), "{framing}");
    }
}

#[test]
#[ignore = "needs tshark"]
fn tshark_reads_the_same_framings() {
    let expected = shown(&pcap(&plain(&faulty())), "cmip.present");
    assert_eq!(expected.len(), 2);
    let differing = captures().filter(|(_, capture)| shown(capture, "cmip.present") != expected);
    assert_eq!(differing.map(|(framing, _)| framing).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_frame_that_ends_inside_its_headers_is_passed_over() {
    let packet = plain(&faulty()).remove(0).to_ip();
    for (link, headers) in FRAMINGS {
        let whole = frame(link, headers, packet.clone());
        let (findings, summary) = audited(&pcap_of(Linktype(link), (0..whole.len()).map(|end| whole[..end].to_vec())));
        assert_eq!((findings.len(), summary.frames, summary.connections), (0, whole.len() as u64, 0), "{headers}");
    }
}

#[test]
fn a_header_that_leads_to_itself_does_not_hang() {
    let (_, summary) = audited(&pcap_of(Linktype(192), [ber("0000 0000 c0000000")]));
    assert_eq!((summary.frames, summary.connections), (1, 0));
}

#[test]
fn an_unknown_link_type_is_recorded() {
    let (_, summary) = audited(&pcap_of(Linktype(127), [vec![0; 40]]));
    assert_eq!(Vec::from_iter(summary.unknown_link_types), [127]);
}
