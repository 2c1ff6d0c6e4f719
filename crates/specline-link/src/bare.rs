//! Exchanges bare messages with a device over TCP or UDP, and finds where each reply ends.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, UdpSocket};
use std::time::{Duration, Instant};

use specline_asn1::Schema;
use specline_element::{MessageSyntax, Reception, RigError};

use crate::socket::{connect_tcp, connect_udp};

/// The longest reply that is accepted, in octets.
const LONGEST_REPLY: usize = 16 << 20;
/// The least room for one read. No datagram is longer.
const READ_SIZE: usize = 1 << 16;

/// One connection to a device.
pub struct BareLink {
    socket: Socket,
    /// How many octets give each message's length before it. With 0, a message ends where its encoding ends.
    length_prefix: usize,
    timeout: Duration,
    /// What has come on a stream, and is not yet part of a reply.
    pending: Vec<u8>,
    /// Whether the device has closed the stream.
    is_closed: bool,
}

enum Socket {
    Stream(TcpStream),
    Datagrams(UdpSocket),
}

impl BareLink {
    /// Connects to `host:port`. `timeout` limits that, and the sending of each message.
    pub fn tcp(address: &str, length_prefix: usize, timeout: Duration) -> Result<Self, RigError> {
        let stream = connect_tcp(address, timeout)
            .map_err(|error| RigError::link(format!("cannot reach tcp://{address}: {error}")))?;
        Ok(Self { socket: Socket::Stream(stream), length_prefix, timeout, pending: vec![], is_closed: false })
    }

    /// Takes a new port, from which each message goes to `host:port` as one datagram.
    pub fn udp(address: &str) -> Result<Self, RigError> {
        let socket =
            connect_udp(address).map_err(|error| RigError::link(format!("cannot reach udp://{address}: {error}")))?;
        let timeout = Duration::ZERO;
        Ok(Self { socket: Socket::Datagrams(socket), length_prefix: 0, timeout, pending: vec![], is_closed: false })
    }

    /// Whether it sends datagrams.
    pub fn is_udp(&self) -> bool {
        matches!(self.socket, Socket::Datagrams(_))
    }

    /// Sends a message. A device may close the connection before it has read all of one, and that is no error.
    pub fn send(&mut self, message: &[u8]) -> Result<(), RigError> {
        let stream = match &mut self.socket {
            Socket::Stream(stream) => stream,
            Socket::Datagrams(socket) => {
                let unsent =
                    |error| RigError::own(format!("cannot send a datagram of {} octets: {error}", message.len()));
                return socket.send(message).map(drop).map_err(unsent);
            }
        };
        let length = (message.len() as u64).to_be_bytes();
        let (excess, prefix) = length.split_at(length.len() - self.length_prefix);
        if !prefix.is_empty() && excess.iter().any(|&octet| octet != 0) {
            let why =
                format!("a message of {} octets is too long for a `length-prefix` of {}", message.len(), prefix.len());
            return Err(RigError::own(why));
        }
        match write_within(stream, &[prefix, message].concat(), self.timeout) {
            Err(error) if !is_closing(&error) => Err(RigError::link(format!("cannot send to the device: {error}"))),
            _ => Ok(()),
        }
    }

    /// As [`Device::receive`](specline_element::Device::receive).
    pub fn receive(
        &mut self,
        schema: &Schema,
        syntax: Option<MessageSyntax>,
        wait: Duration,
    ) -> Result<Reception, RigError> {
        let lost = |error: io::Error| RigError::link(format!("cannot read from the device: {error}"));
        if let Socket::Datagrams(socket) = &self.socket {
            return receive_datagram(socket, wait).map_err(lost);
        }
        let deadline = Instant::now() + wait;
        let mut is_last_try = false;
        loop {
            if let Some(reception) = self.take_reply(schema, syntax) {
                return Ok(reception);
            }
            let left = deadline.saturating_duration_since(Instant::now());
            if is_last_try || !self.read(left).map_err(lost)? {
                return Ok(Reception::Nothing);
            }
            is_last_try = left.is_zero();
        }
    }

    /// Takes the first reply from what has come. `None` if more must come first.
    fn take_reply(&mut self, schema: &Schema, syntax: Option<MessageSyntax>) -> Option<Reception> {
        if self.pending.is_empty() {
            return self.is_closed.then_some(Reception::Closed);
        }
        let length = self.length_of_first(schema, syntax);
        let why = match length {
            Some(length) if length <= self.pending.len().min(LONGEST_REPLY) => {
                let reply = self.pending[self.length_prefix..length].to_vec();
                self.pending.drain(..length);
                return Some(Reception::Reply(reply));
            }
            _ if length.unwrap_or(self.pending.len()) > LONGEST_REPLY => {
                format!("it is longer than the limit of {} MiB", LONGEST_REPLY >> 20)
            }
            _ if self.is_closed => "the device closed the connection in the middle of it".into(),
            _ if syntax.is_none() => "it is shorter than its length prefix says".into(),
            _ => return None,
        };
        Some(Reception::Broken(std::mem::take(&mut self.pending), why))
    }

    /// How many octets the first reply takes in the stream, if that is known yet. Octets that will never decode count as
    /// one reply, for the caller to find fault with.
    fn length_of_first(&self, schema: &Schema, syntax: Option<MessageSyntax>) -> Option<usize> {
        if self.length_prefix > 0 {
            let prefix = self.pending.get(..self.length_prefix)?;
            let length = prefix.iter().fold(0, |length: usize, &octet| length << 8 | usize::from(octet));
            return Some(length.saturating_add(prefix.len()));
        }
        match syntax.map(|syntax| syntax.encoding.decode_first(schema, syntax.ty, &self.pending)) {
            Some(Ok(decoded)) if decoded.length > 0 => Some(decoded.length),
            Some(Err(error)) if error.is_cut_short => None,
            _ => Some(self.pending.len()),
        }
    }

    /// Waits for more of the stream, and returns whether anything happened.
    fn read(&mut self, wait: Duration) -> io::Result<bool> {
        let Socket::Stream(stream) = &mut self.socket else { return Ok(false) };
        stream.set_nonblocking(wait.is_zero())?;
        stream.set_read_timeout(Some(wait).filter(|wait| !wait.is_zero()))?;
        // Each read is followed by an attempt to decode, so a long reply is read in ever larger pieces.
        let mut room = vec![0; READ_SIZE.max(self.pending.len())];
        match stream.read(&mut room) {
            Ok(0) => self.is_closed = true,
            Ok(count) => self.pending.extend_from_slice(&room[..count]),
            Err(error) if is_closing(&error) => self.is_closed = true,
            Err(error) if is_unready(&error) => return Ok(false),
            Err(error) => return Err(error),
        }
        Ok(true)
    }
}

/// Writes all the octets. A device that reads them slowly gets no more time than one that reads none.
fn write_within(stream: &mut TcpStream, mut octets: &[u8], limit: Duration) -> io::Result<()> {
    let deadline = Instant::now() + limit;
    stream.set_nonblocking(false)?;
    while !octets.is_empty() {
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Err(io::Error::other(format!("it did not take the whole message within {limit:?}")));
        }
        stream.set_write_timeout(Some(left))?;
        match stream.write(octets) {
            Ok(count) => octets = &octets[count..],
            Err(error) if is_unready(&error) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn receive_datagram(socket: &UdpSocket, wait: Duration) -> io::Result<Reception> {
    socket.set_nonblocking(wait.is_zero())?;
    socket.set_read_timeout(Some(wait).filter(|wait| !wait.is_zero()))?;
    let mut room = vec![0; READ_SIZE];
    match socket.recv(&mut room) {
        Ok(count) => Ok(Reception::Reply(room[..count].to_vec())),
        Err(error) if is_unready(&error) => Ok(Reception::Nothing),
        // The device's machine has answered with an ICMP error.
        Err(error) if error.kind() == ErrorKind::ConnectionRefused || is_closing(&error) => {
            Ok(Reception::Undelivered("nothing listens on the device's port".into()))
        }
        Err(error) => Err(error),
    }
}

fn is_unready(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}

fn is_closing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted | ErrorKind::BrokenPipe)
}
