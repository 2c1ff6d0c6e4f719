//! Finds the TCP segment in a frame. Checksums are ignored, because they are often wrong in the sender's own capture.

use std::net::{IpAddr, SocketAddr};

use etherparse::{EtherType, IpNumber, LaxNetSlice, LaxSlicedPacket, TcpSlice, TransportSlice};
use pcap_parser::Linktype;

use crate::CapturePoint;
use crate::frames::Frame;

pub(crate) struct Segment<'a> {
    pub at: CapturePoint,
    pub source: SocketAddr,
    pub destination: SocketAddr,
    pub tcp: TcpSlice<'a>,
    /// Whether the capture kept only the start of the segment.
    pub is_truncated: bool,
}

/// Why no segment can be taken from a frame.
pub(crate) enum UnusableFrame {
    NotTcp,
    Truncated,
    Fragment,
    UnknownLink,
}

impl<'a> Segment<'a> {
    pub(crate) fn of(frame: &Frame<'a>) -> Result<Self, UnusableFrame> {
        let packet = slice_packet(frame.link.ok_or(UnusableFrame::NotTcp)?, frame.octets)?;
        let (source, destination, payload): (IpAddr, IpAddr, _) = match &packet.net {
            Some(LaxNetSlice::Ipv4(ip)) => {
                (ip.header().source_addr().into(), ip.header().destination_addr().into(), ip.payload())
            }
            Some(LaxNetSlice::Ipv6(ip)) => {
                (ip.header().source_addr().into(), ip.header().destination_addr().into(), ip.payload())
            }
            _ => return Err(UnusableFrame::NotTcp),
        };
        match packet.transport {
            Some(TransportSlice::Tcp(tcp)) => Ok(Self {
                at: frame.at,
                source: SocketAddr::new(source, tcp.source_port()),
                destination: SocketAddr::new(destination, tcp.destination_port()),
                is_truncated: payload.incomplete,
                tcp,
            }),
            _ if payload.ip_number != IpNumber::TCP => Err(UnusableFrame::NotTcp),
            _ if payload.fragmented => Err(UnusableFrame::Fragment),
            _ => Err(UnusableFrame::Truncated),
        }
    }
}

/// Parses a frame, starting at its link-layer header.
fn slice_packet(link: Linktype, octets: &[u8]) -> Result<LaxSlicedPacket<'_>, UnusableFrame> {
    let ip_after = |header_length: usize| LaxSlicedPacket::from_ip(octets.get(header_length..)?).ok();
    let linux_cooked = |protocol_at: usize, header_length: usize| {
        let (header, rest) = octets.split_at_checked(header_length)?;
        let protocol = u16::from_be_bytes([header[protocol_at], header[protocol_at + 1]]);
        Some(LaxSlicedPacket::from_ether_type(EtherType(protocol), rest))
    };
    let packet = match link {
        Linktype::ETHERNET => LaxSlicedPacket::from_ethernet(octets).ok(),
        Linktype::LINUX_SLL => linux_cooked(14, 16),
        Linktype::LINUX_SLL2 => linux_cooked(0, 20),
        // The header holds an address family, whose numbers differ between systems. IP states its own version.
        Linktype::NULL | Linktype::LOOP => ip_after(4),
        Linktype::RAW | Linktype::IPV4 | Linktype::IPV6 => ip_after(0),
        _ => return Err(UnusableFrame::UnknownLink),
    };
    packet.ok_or(UnusableFrame::NotTcp)
}
