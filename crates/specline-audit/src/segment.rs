//! Finds the TCP segment in a frame. Checksums are ignored, because they are often wrong in the sender's own capture.

use std::net::{IpAddr, SocketAddr};

use etherparse::{IpNumber, LaxNetSlice, TcpSlice, TransportSlice};

use crate::CapturePoint;
use crate::frames::Frame;
use crate::layers::{innermost_packet, is_tunnel};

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
    /// The number of the link type.
    UnknownLink(u16),
}

impl<'a> Segment<'a> {
    pub(crate) fn of(frame: &Frame<'a>) -> Result<Self, UnusableFrame> {
        let packet = innermost_packet(frame.link.ok_or(UnusableFrame::NotTcp)?, frame.octets)?;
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
            _ if payload.fragmented && is_tunnel(payload.ip_number) => Err(UnusableFrame::Fragment),
            _ if payload.ip_number != IpNumber::TCP => Err(UnusableFrame::NotTcp),
            _ if payload.fragmented => Err(UnusableFrame::Fragment),
            _ => Err(UnusableFrame::Truncated),
        }
    }
}
