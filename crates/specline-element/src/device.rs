//! A device that takes the values of VALUE lines as messages, in whatever protocol those belong to.

use std::time::Duration;

use specline_asn1::{Encoding, TypeId};

use crate::RigError;

/// The side of an [`Element`](crate::Element) that exchanges messages. It has at most one connection at a time, and
/// nothing that comes on one connection is ever received on another.
pub trait Device {
    /// Opens a connection, unless there is one. One that the device has closed still counts, until [`Device::hang_up`].
    fn connect(&mut self) -> Result<(), RigError>;

    /// Sends one message, whose `octets` are a value in this `syntax`.
    fn send(&mut self, syntax: MessageSyntax, octets: &[u8]) -> Result<(), RigError>;

    /// Waits up to `wait` for the next reply. Its `syntax` says where it ends in a stream. With no syntax, whatever has
    /// come counts as a reply.
    fn receive(&mut self, syntax: Option<MessageSyntax>, wait: Duration) -> Result<Reception, RigError>;

    /// Closes the connection, and drops what has not been received.
    fn hang_up(&mut self);

    /// How long to wait for this device.
    fn reply_times(&self) -> ReplyTimes;
}

/// What a message is a value of, and how it is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MessageSyntax {
    /// The type.
    pub ty: TypeId,
    /// The encoding rules.
    pub encoding: Encoding,
}

/// The result of waiting for a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reception {
    /// A reply came, in the encoding that was asked for. It may not decode.
    Reply(Vec<u8>),
    /// A reply came as a value, which is given here in BER whatever the encoding on the wire was.
    Transcoded(Vec<u8>),
    /// These octets came, but are not a whole reply, for this reason.
    Broken(Vec<u8>, String),
    /// No reply is complete yet.
    Nothing,
    /// The device has closed the connection.
    Closed,
    /// A message did not reach the device, for this reason.
    Undelivered(String),
}

/// How long to wait for a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReplyTimes {
    /// For all the expected replies to one message.
    pub timeout: Duration,
    /// Before concluding that no reply comes, or that an invalid message has had its effect.
    pub silence: Duration,
    /// For an extra reply, after the last expected one.
    pub settle: Duration,
}
