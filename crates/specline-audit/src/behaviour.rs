//! The trait through which an audit checks an agent's behaviour.

use std::net::SocketAddr;

use specline_element::{Event, Reply, Request};

use crate::{AuditFinding, CapturePoint};

/// A request and all its replies.
#[derive(Clone, Copy, Debug)]
pub struct CapturedExchange<'a> {
    /// The address and port that the request went to.
    pub agent: SocketAddr,
    /// The request. Its values may be outside their types, or may not decode at all.
    pub request: &'a Request,
    /// The replies, as `Element::submit` gives them. An unconfirmed request has none.
    pub replies: &'a [Reply],
    /// When the request was sent.
    pub asked: CapturePoint,
    /// When the last reply came. It is `None` for an unconfirmed request.
    pub answered: Option<CapturePoint>,
}

/// Checks the behaviour of agents, given all their exchanges and events.
///
/// It receives each exchange when that is complete, so an event may arrive before the request that caused it. Messages
/// arrive in the capture's order, except for those that had to wait for a missing TCP segment.
pub trait BehaviourChecker {
    /// Checks an exchange.
    fn exchange(&mut self, exchange: &CapturedExchange<'_>) -> Vec<AuditFinding>;

    /// Checks an event report that came from this address and port.
    fn event(&mut self, agent: SocketAddr, event: &Event, at: CapturePoint) -> Vec<AuditFinding>;

    /// Notes that some traffic between these two addresses is unknown: the capture has a gap, a message was unreadable,
    /// or a request has no known outcome. If either address is an agent's, its state is now uncertain.
    fn lose_track(&mut self, _ends: [SocketAddr; 2], _at: CapturePoint) {}

    /// Makes any checks that remain when the capture ends at `last`.
    fn finish(&mut self, last: CapturePoint) -> Vec<AuditFinding>;
}
