//! Exchanges the messages of VALUE lines with a device through an adapter.

use std::time::{Duration, Instant};

use specline_asn1::Encoding;
use specline_element::{MessageSyntax, Reception, RigError};

use crate::AdapterLink;
use crate::lines::RequestLine;

/// The adapter's present connection to its device.
#[derive(Default)]
pub(crate) struct AdapterConnection {
    /// The id of its first message, which is also the connection's number. `None` until that is sent.
    first_id: Option<u64>,
    /// The encoding of its last message.
    encoding: Encoding,
    /// Whether the adapter has said that the device closed it.
    is_closed: bool,
}

impl AdapterLink {
    /// As [`Device::send`](specline_element::Device::send).
    pub fn send_message(&mut self, syntax: MessageSyntax, octets: &[u8]) -> Result<(), RigError> {
        self.last_id += 1;
        self.connection.encoding = syntax.encoding;
        let number = *self.connection.first_id.get_or_insert(self.last_id);
        self.channel.send(RequestLine::message(&self.model, number, syntax, octets).with_id(self.last_id))
    }

    /// As [`Device::receive`](specline_element::Device::receive). Answers on earlier connections are dropped.
    pub fn receive_message(&mut self, syntax: Option<MessageSyntax>, wait: Duration) -> Result<Reception, RigError> {
        /// How many answers that are no replies are passed over, once the time is up.
        const MOST_PASSED_OVER: usize = 1000;
        let deadline = Instant::now() + wait;
        let mut passed_over = 0;
        while !self.connection.is_closed && passed_over < MOST_PASSED_OVER {
            let left = deadline.saturating_duration_since(Instant::now());
            passed_over += usize::from(left.is_zero());
            let Some(answer) = self.listen(left)? else {
                if left.is_zero() {
                    break;
                }
                continue;
            };
            let Some(id) = answer.id.filter(|&id| self.connection.first_id.is_some_and(|first| id >= first)) else {
                continue;
            };
            self.connection.is_closed = answer.closed;
            match answer.reply(&self.model, syntax, self.connection.encoding)? {
                Some(Reception::Reply(octets) | Reception::Transcoded(octets)) if id != self.last_id => {
                    return Ok(Reception::Broken(octets, "it answers an earlier message".into()));
                }
                Some(reception) => return Ok(reception),
                None => {}
            }
        }
        Ok(if self.connection.is_closed { Reception::Closed } else { Reception::Nothing })
    }

    /// Whether a message has been sent since [`AdapterLink::end_connection`].
    pub fn has_connection(&self) -> bool {
        self.connection.first_id.is_some()
    }

    /// Makes the next message go on a new connection to the device.
    pub fn end_connection(&mut self) {
        self.connection = AdapterConnection::default();
    }
}
