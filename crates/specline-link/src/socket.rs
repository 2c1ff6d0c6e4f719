//! Opens the sockets that adapters and devices are reached by.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, ToSocketAddrs, UdpSocket};
use std::time::Duration;

/// Connects to the first address of `host:port` that answers.
pub(crate) fn connect_tcp(address: &str, timeout: Duration) -> io::Result<TcpStream> {
    let mut outcome = Err(no_address());
    for candidate in address.to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&candidate, timeout));
    }
    let stream = outcome?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// A socket on a new port of this machine, which exchanges datagrams only with `host:port`.
pub(crate) fn connect_udp(address: &str) -> io::Result<UdpSocket> {
    let peer = address.to_socket_addrs()?.next().ok_or_else(no_address)?;
    let any: SocketAddr =
        if peer.is_ipv4() { (Ipv4Addr::UNSPECIFIED, 0).into() } else { (Ipv6Addr::UNSPECIFIED, 0).into() };
    let socket = UdpSocket::bind(any)?;
    socket.connect(peer)?;
    Ok(socket)
}

fn no_address() -> io::Error {
    io::Error::other("the name has no address")
}
