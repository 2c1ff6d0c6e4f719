//! The seam for a judge of behaviour.

use std::net::SocketAddr;

use specline_element::{Event, Reply, Request};

use crate::{Finding, Moment};

/// A request and all its replies.
#[derive(Clone, Copy, Debug)]
pub struct Exchange<'a> {
    /// The address and port that the request went to.
    pub agent: SocketAddr,
    /// The request. Its values need not conform, nor even decode.
    pub request: &'a Request,
    /// The replies, as `Element::submit` gives them. An unconfirmed request has none.
    pub replies: &'a [Reply],
    /// When the request was sent.
    pub asked: Moment,
    /// When the last reply was; none for an unconfirmed request.
    pub answered: Option<Moment>,
}

/// Judges what agents do, from all that they were asked and said.
///
/// It hears of each exchange when that is complete, so an event that a request causes may come before it. The order is
/// the capture's, but for messages that had to wait behind a hole in their TCP stream.
pub trait Referee {
    /// Judges an exchange.
    fn exchange(&mut self, exchange: &Exchange<'_>) -> Vec<Finding>;

    /// Judges an event report that came from this address and port.
    fn event(&mut self, agent: SocketAddr, event: &Event, at: Moment) -> Vec<Finding>;

    /// Takes note that something passed between these two ends which it will not hear of: the capture has a gap, or a
    /// message was unreadable, or a request has no known outcome. Either may be an agent, whose state is then in doubt.
    fn lose_track(&mut self, _ends: [SocketAddr; 2], _at: Moment) {}

    /// Judges what had not happened by the last frame.
    fn finish(&mut self, last: Moment) -> Vec<Finding>;
}
