//! Takes the headers of link layers and tunnels off a frame, down to its innermost IP packet.

use etherparse::{EtherType, IpNumber, LaxSlicedPacket, TransportSlice};
use pcap_parser::Linktype;

use crate::segment::UnusableFrame;

/// A frame with more headers than this is not read.
const MOST_HEADERS: usize = 64;

/// What some octets begin with.
#[derive(Clone, Copy)]
enum Header {
    /// The header that a capture file's link type stands for.
    Link(u16),
    Ethernet,
    /// Whatever this EtherType announces. A small number is the length of an 802.3 frame.
    Announced(u16),
    /// IEEE 802.2, with SNAP.
    Llc,
    /// PPP, with or without its address and control fields.
    Ppp,
    CiscoHdlc,
    Mpls,
    Gre,
    Ip,
}

/// A header, and the octets that begin with it.
type Layer<'a> = (Header, &'a [u8]);

/// The innermost IP packet of a frame.
pub(crate) fn innermost_packet(link: Linktype, octets: &[u8]) -> Result<LaxSlicedPacket<'_>, UnusableFrame> {
    let mut layer = (Header::Link(link.0 as u16), octets);
    for _ in 0..MOST_HEADERS {
        let (header, octets) = layer;
        let packet = match header {
            Header::Ip => LaxSlicedPacket::from_ip(octets).map_err(|_| UnusableFrame::NotTcp)?,
            Header::Announced(MACSEC) => LaxSlicedPacket::from_ether_type(EtherType(MACSEC), octets),
            _ => {
                layer = inside(header, octets)?.ok_or(UnusableFrame::NotTcp)?;
                continue;
            }
        };
        match tunnelled(&packet) {
            Some(inner) => layer = inner,
            None => return Ok(packet),
        }
    }
    Err(UnusableFrame::NotTcp)
}

/// Whether an IP packet with this protocol holds another packet.
pub(crate) fn is_tunnel(protocol: IpNumber) -> bool {
    matches!(protocol, IpNumber::IPV4 | IpNumber::IPV6 | IpNumber::GRE)
}

const MACSEC: u16 = 0x88E5;

/// What follows a header. `None` if the frame ends too soon, or holds something other than IP.
fn inside(header: Header, octets: &[u8]) -> Result<Option<Layer<'_>>, UnusableFrame> {
    Ok(match header {
        Header::Link(link) => return in_link(link, octets),
        Header::Ethernet => announced(octets, 12, 14),
        Header::Announced(ether_type) => in_ether_type(ether_type, octets),
        Header::Llc => match octets {
            [0xAA, 0xAA, 3, rest @ ..] => in_snap(rest),
            [6, 6, 3, rest @ ..] => Some((Header::Ip, rest)),
            _ => None,
        },
        Header::Ppp => in_ppp(octets),
        Header::CiscoHdlc => announced(octets, 2, 4),
        Header::Mpls => in_mpls(octets),
        Header::Gre => in_gre(octets),
        Header::Ip => None,
    })
}

/// The numbers are the `LINKTYPE_` values of pcap and pcapng.
fn in_link(link: u16, octets: &[u8]) -> Result<Option<Layer<'_>>, UnusableFrame> {
    let after = |length: usize, header| Some((header, octets.get(length..)?));
    Ok(match link {
        // The header holds an address family, whose numbers differ between systems. IP states its own version.
        0 | 108 => after(4, Header::Ip),
        1 => after(0, Header::Ethernet),
        // Token Ring. The top bit of the source address says that a route follows, which begins with its length.
        6 => octets.get(8..15).and_then(|source| {
            let route_length = if source[0] & 0x80 == 0 { 0 } else { source[6] & 0x1F };
            after(14 + usize::from(route_length), Header::Llc)
        }),
        9 | 50 if matches!(octets.first(), Some(0x0F | 0x8F)) => after(0, Header::CiscoHdlc),
        9 | 50 => after(0, Header::Ppp),
        // FDDI
        10 => after(13, Header::Llc),
        // Raw IP. Files from the BSDs, and old files from other systems, have 12 or 14.
        12 | 14 | 101 | 228 | 229 => after(0, Header::Ip),
        // PPPoE
        51 => after(6, Header::Ppp),
        // IP over ATM. Linux may leave out the LLC header.
        106 if octets.first() != Some(&0xAA) => after(0, Header::Ip),
        11 | 100 | 106 => after(0, Header::Llc),
        104 | 112 => after(0, Header::CiscoHdlc),
        107 => in_frame_relay(octets),
        // OpenBSD's IPsec interface
        109 => after(12, Header::Ip),
        // Linux cooked, in its two versions
        113 => in_linux_cooked(octets, 14, 16),
        276 => in_linux_cooked(octets, 0, 20),
        // The log of the BSDs' packet filter
        117 => octets.first().and_then(|&length| after(usize::from(length).next_multiple_of(4), Header::Ip)),
        // PPI and Apple's PKTAP state their own length, and the link type of what follows.
        192 => little_endian(octets, 2)
            .zip(little_endian(octets, 4))
            .and_then(|(length, link)| wrapped(octets, length, link)),
        258 => little_endian(octets, 0)
            .zip(little_endian(octets, 8))
            .and_then(|(length, link)| wrapped(octets, length, link)),
        // PPP and Cisco's HDLC, after an octet for the direction
        204 => after(1, Header::Ppp),
        205 => after(1, Header::CiscoHdlc),
        // Solaris
        226 => after(24, Header::Ip),
        239 => in_netfilter_log(octets),
        _ => return Err(UnusableFrame::UnknownLink(link)),
    })
}

fn wrapped(octets: &[u8], header_length: u16, link: u16) -> Option<Layer<'_>> {
    Some((Header::Link(link), octets.get(header_length.into()..)?))
}

fn big_endian(octets: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_be_bytes(*octets.get(at..)?.first_chunk()?))
}

fn little_endian(octets: &[u8], at: usize) -> Option<u16> {
    big_endian(octets, at).map(u16::swap_bytes)
}

/// What follows a header of this length, which has an EtherType at `type_at`.
fn announced(octets: &[u8], type_at: usize, header_length: usize) -> Option<Layer<'_>> {
    Some((Header::Announced(big_endian(octets, type_at)?), octets.get(header_length..)?))
}

fn in_linux_cooked(octets: &[u8], protocol_at: usize, header_length: usize) -> Option<Layer<'_>> {
    let header = match big_endian(octets, protocol_at)? {
        3 => Header::Ethernet,
        4 => Header::Llc,
        ether_type => Header::Announced(ether_type),
    };
    Some((header, octets.get(header_length..)?))
}

fn in_ether_type(ether_type: u16, octets: &[u8]) -> Option<Layer<'_>> {
    let after = |length: usize, header| Some((header, octets.get(length..)?));
    match ether_type {
        0x0800 | 0x86DD => after(0, Header::Ip),
        length @ ..=1500 => Some((Header::Llc, octets.get(..length.into()).unwrap_or(octets))),
        // LLC in a jumbo frame
        0x8870 => after(0, Header::Llc),
        // VLAN tags
        0x8100 | 0x88A8 | 0x9100 => announced(octets, 2, 4),
        // Provider backbone bridging
        0x88E7 => after(4, Header::Ethernet),
        0x8847 | 0x8848 => after(0, Header::Mpls),
        // A PPPoE session
        0x8864 => after(6, Header::Ppp),
        // These three are found in tunnels: bridged Ethernet, PPP, and ERSPAN of type III with its optional part.
        0x6558 => after(0, Header::Ethernet),
        0x880B => after(0, Header::Ppp),
        0x22EB => after(if octets.get(11)? & 1 == 0 { 12 } else { 20 }, Header::Ethernet),
        _ => None,
    }
}

fn in_snap(octets: &[u8]) -> Option<Layer<'_>> {
    match octets {
        [0, 0, 0 | 0xF8, ..] => announced(octets, 3, 5),
        // Ethernet that is bridged over ATM, after two octets of padding
        [0, 0x80, 0xC2, 0, 1 | 7, 0, 0, rest @ ..] => Some((Header::Ethernet, rest)),
        _ => None,
    }
}

fn in_ppp(octets: &[u8]) -> Option<Layer<'_>> {
    match octets.strip_prefix(&[0xFF, 3]).unwrap_or(octets) {
        // The protocol's first octet may be left out if it is zero.
        [0, 0x21 | 0x57, rest @ ..] | [0x21 | 0x57, rest @ ..] => Some((Header::Ip, rest)),
        [2, 0x81 | 0x83, rest @ ..] => Some((Header::Mpls, rest)),
        _ => None,
    }
}

fn in_frame_relay(octets: &[u8]) -> Option<Layer<'_>> {
    let address_length = 1 + octets.iter().take(4).position(|octet| octet & 1 == 1)?;
    match &octets[address_length..] {
        [3, 0xCC | 0x8E, rest @ ..] => Some((Header::Ip, rest)),
        [3, 0, 0x80, rest @ ..] => in_snap(rest),
        // Cisco's own encapsulation
        rest => announced(rest, 0, 2),
    }
}

/// Nothing says what follows the last label, so its first four bits must tell.
fn in_mpls(octets: &[u8]) -> Option<Layer<'_>> {
    let (label, rest) = octets.split_first_chunk::<4>()?;
    let is_last = label[2] & 1 == 1;
    match rest.first()? >> 4 {
        _ if !is_last => Some((Header::Mpls, rest)),
        4 | 6 => Some((Header::Ip, rest)),
        // A pseudowire's control word
        0 => Some((Header::Ethernet, rest.get(4..)?)),
        _ => Some((Header::Ethernet, rest)),
    }
}

fn in_gre(octets: &[u8]) -> Option<Layer<'_>> {
    const CHECKSUM: u16 = 0x8000;
    const KEY: u16 = 0x2000;
    const SEQUENCE: u16 = 0x1000;
    const ACKNOWLEDGEMENT: u16 = 0x0080;
    const ERSPAN: u16 = 0x88BE;
    let flags = big_endian(octets, 0)?;
    let optional_fields = (flags & (CHECKSUM | KEY | SEQUENCE | ACKNOWLEDGEMENT)).count_ones() as usize;
    let rest = octets.get(4 + 4 * optional_fields..)?;
    match big_endian(octets, 2)? {
        // Type I has no header of its own. Type II has one, and a sequence number.
        ERSPAN => Some((Header::Ethernet, rest.get(if flags & SEQUENCE == 0 { 0 } else { 8 }..)?)),
        ether_type => Some((Header::Announced(ether_type), rest)),
    }
}

/// Finds the packet among the attributes of an NFLOG record. They are in the byte order of the capturing machine.
fn in_netfilter_log(octets: &[u8]) -> Option<Layer<'_>> {
    const PACKET: u16 = 9;
    let mut rest = octets.get(4..)?;
    // The type of the first attribute is a small number.
    let read = if *rest.get(2)? == 0 { big_endian } else { little_endian };
    loop {
        let length = usize::from(read(rest, 0)?).max(4);
        if read(rest, 2)? == PACKET {
            return Some((Header::Ip, rest.get(4..length.min(rest.len()))?));
        }
        rest = rest.get(length.next_multiple_of(4)..)?;
    }
}

/// What an IP packet holds, if it belongs to a tunnel.
fn tunnelled<'a>(packet: &LaxSlicedPacket<'a>) -> Option<Layer<'a>> {
    if let Some(TransportSlice::Udp(udp)) = &packet.transport {
        let octets = udp.payload();
        return match udp.destination_port() {
            // VXLAN, on its own port and on Linux's
            4789 | 8472 => Some((Header::Ethernet, octets.get(8..)?)),
            // Geneve
            6081 => announced(octets, 2, 8 + 4 * usize::from(octets.first()? & 0x3F)),
            4754 => Some((Header::Gre, octets)),
            6635 => Some((Header::Mpls, octets)),
            _ => None,
        };
    }
    let payload = packet.ip_payload().filter(|payload| !payload.fragmented && is_tunnel(payload.ip_number))?;
    Some((if payload.ip_number == IpNumber::GRE { Header::Gre } else { Header::Ip }, payload.payload))
}

/// A link type's number, with its name if it is one that a lab may meet.
pub fn link_type_name(link: u16) -> String {
    let name = match link {
        105 => "IEEE 802.11",
        127 => "IEEE 802.11 with radiotap",
        140 => "SS7 MTP2",
        147..=162 => "private use",
        177 | 203 => "LAPD",
        178 => "Juniper Ethernet",
        189 | 220 | 249 => "USB",
        197 => "Endace ERF",
        207 => "LAPB",
        252 => "Wireshark's exported PDUs",
        253 => "Netlink",
        _ => return link.to_string(),
    };
    format!("{link} ({name})")
}
