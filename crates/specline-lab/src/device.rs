//! A target as a device that takes the messages of VALUE lines, either bare or through its adapter.

use std::collections::VecDeque;
use std::time::Duration;

use specline_element::{Device, MessageSyntax, Reception, ReplyTimes, RigError};
use specline_link::{AdapterAddress, BareLink};

use crate::link::TargetLink;
use crate::{Risk, Route, Target};

/// How many UDP ports of earlier connections are kept, so that a new connection cannot get the port to which a late
/// reply is on its way.
const MOST_RETIRED: usize = 64;

/// What lab.toml says of a target's messages.
#[derive(Clone, Debug)]
pub struct MessageSettings {
    /// What is at a `tcp://` or `udp://` address, if lab.toml says so.
    pub protocol: Option<Protocol>,
    /// How many octets give each message's length on TCP, or 0.
    pub length_prefix: usize,
    /// See [`ReplyTimes::silence`].
    pub silence: Duration,
    /// See [`ReplyTimes::settle`].
    pub settle: Duration,
}

impl Default for MessageSettings {
    fn default() -> Self {
        Self { protocol: None, length_prefix: 0, silence: Duration::from_secs(1), settle: Duration::from_millis(100) }
    }
}

/// What is spoken at a `tcp://` or `udp://` address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// The device's own messages.
    Bare,
    /// An adapter's JSON lines.
    Adapter,
}

impl Target {
    /// Whether the messages of VALUE lines can reach it.
    pub fn takes_messages(&self) -> bool {
        matches!(self.route, Route::Adapter(_))
    }

    /// Whether VALUE lines go to it as bare messages, and not through an adapter.
    pub fn takes_bare_messages(&self) -> bool {
        let has_port = matches!(self.route, Route::Adapter(AdapterAddress::Tcp(_) | AdapterAddress::Udp(_)));
        has_port && self.messages.protocol != Some(Protocol::Adapter)
    }

    /// Whether lab.toml shows that the device itself is at the address, so that a line of JSON must not be sent there.
    pub fn is_bare_device(&self) -> bool {
        let expects_messages = self.allowed.iter().any(|risk| risk == Risk::Value);
        self.takes_bare_messages() && (self.messages.protocol == Some(Protocol::Bare) || expects_messages)
    }
}

/// The connection for bare messages.
#[derive(Default)]
pub(crate) struct BareConnection {
    open: Option<BareLink>,
    retired: VecDeque<BareLink>,
}

impl Device for TargetLink {
    fn connect(&mut self) -> Result<(), RigError> {
        let target = &self.target;
        if !target.takes_bare_messages() {
            return self.open().map(drop);
        }
        let bare = self.bare.get_or_insert_default();
        if bare.open.is_none() {
            bare.open = Some(match &target.route {
                Route::Adapter(AdapterAddress::Tcp(address)) => {
                    BareLink::tcp(address, target.messages.length_prefix, target.timeout)?
                }
                Route::Adapter(AdapterAddress::Udp(address)) => BareLink::udp(address)?,
                route => return Err(RigError::own(format!("{route} takes no bare messages"))),
            });
        }
        Ok(())
    }

    fn send(&mut self, syntax: MessageSyntax, octets: &[u8]) -> Result<(), RigError> {
        self.keep_pace();
        let outcome = match self.bare.as_mut().and_then(|bare| bare.open.as_mut()) {
            Some(link) => link.send(octets),
            None => self.adapter()?.send_message(syntax, octets),
        };
        self.note_reply();
        outcome
    }

    fn receive(&mut self, syntax: Option<MessageSyntax>, wait: Duration) -> Result<Reception, RigError> {
        let reception = match self.bare.as_mut().and_then(|bare| bare.open.as_mut()) {
            Some(link) => link.receive(&self.model.schema, syntax, wait)?,
            None => self.adapter()?.receive_message(syntax, wait)?,
        };
        if matches!(reception, Reception::Reply(_) | Reception::Transcoded(_)) {
            self.note_reply();
        }
        Ok(reception)
    }

    fn hang_up(&mut self) {
        if let Ok(adapter) = self.adapter() {
            adapter.end_connection();
        }
        let Some(bare) = &mut self.bare else { return };
        bare.retired.extend(bare.open.take().filter(BareLink::is_udp));
        if bare.retired.len() > MOST_RETIRED {
            bare.retired.pop_front();
        }
    }

    fn reply_times(&self) -> ReplyTimes {
        let MessageSettings { silence, settle, .. } = self.target.messages;
        ReplyTimes { timeout: self.target.timeout, silence, settle }
    }
}
