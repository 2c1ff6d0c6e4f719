//! The manager's side of an association. It sends one request at a time, and accepts event reports at any moment.

use std::collections::VecDeque;
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use specline_element::{CmipError, Element, Event, Reply, Request, RigError, Scope};

use crate::association::{Association, PeerMessage};
use crate::capture::ConnectionRecorder;
use crate::cmip::{self, argument, error, event, result};
use crate::rose::{Apdu, RejectProblem};
use crate::tlv::{INTEGER, integer};
use crate::transport::{Deadline, Transport};
use crate::{Capture, Layer, LayerFailure, ManagerProfile, Socket, Stream, Terms, Units, handshake};

/// How many octets of linked replies one request may have.
const MAX_REPLY_OCTETS: usize = 256 << 20;
/// How many octets of events may be queued. Beyond that, the oldest events are dropped.
const MAX_EVENT_OCTETS: usize = 16 << 20;
/// The memory that a stored reply or event takes in addition to its octets.
const OVERHEAD: usize = 256;

/// An association with an agent. Names and identifiers keep the forms that they have on the wire; see [`crate::forms`].
pub struct Manager<S: Stream = Socket> {
    /// Once the association has ended, this holds the reason.
    association: Result<Association<S>, LayerFailure>,
    profile: ManagerProfile,
    terms: Terms,
    last_id: i64,
    /// The queued events, each with the size that it counts towards [`MAX_EVENT_OCTETS`].
    events: VecDeque<(Event, usize)>,
    event_octets: usize,
    dropped_events: u64,
}

impl Manager {
    /// Connects to `host:port` and sets up an association. All traffic is recorded in `capture`.
    pub fn connect(address: &str, profile: &ManagerProfile, capture: Option<&Capture>) -> Result<Self, LayerFailure> {
        let unreachable = |error| Layer::Tcp.failure(format!("cannot connect to {address}: {error}"));
        let mut outcome = Err(std::io::Error::other("the name has no address"));
        for candidate in address.to_socket_addrs().map_err(unreachable)? {
            outcome = outcome.or_else(|_| TcpStream::connect_timeout(&candidate, profile.timeout));
        }
        let stream = outcome.map_err(unreachable)?;
        let own = stream.local_addr().map_err(unreachable)?;
        let peer = stream.peer_addr().map_err(unreachable)?;
        let recorder =
            capture.map(|capture| ConnectionRecorder::open(capture, own, peer, profile.credentials.redactions(), None));
        let socket = Socket::new(stream, profile.timeout).map_err(unreachable)?;
        Self::associate(Transport::new(socket, recorder), profile)
    }
}

impl<S: Stream> Manager<S> {
    /// Associates over a stream that is already open.
    pub fn over(stream: S, profile: &ManagerProfile) -> Result<Self, LayerFailure> {
        Self::associate(Transport::new(stream, None), profile)
    }

    fn associate(transport: Transport<S>, profile: &ManagerProfile) -> Result<Self, LayerFailure> {
        let (association, terms) = handshake::initiate(transport, profile)?;
        Ok(Self {
            association: Ok(association),
            profile: profile.clone(),
            terms,
            last_id: 0,
            events: VecDeque::new(),
            event_octets: 0,
            dropped_events: 0,
        })
    }

    /// What was agreed with the agent.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// Whether the association is still up. A timeout or a reject does not end it.
    pub fn is_associated(&self) -> bool {
        self.association.is_ok()
    }

    /// Calls `work` on the association, and drops the association if that fails.
    fn with_association<T>(
        &mut self,
        work: impl FnOnce(&mut Association<S>) -> Result<T, LayerFailure>,
    ) -> Result<T, LayerFailure> {
        let outcome = work(self.association.as_mut().map_err(|failure| failure.clone())?);
        outcome.inspect_err(|failure| self.association = Err(failure.clone()))
    }

    fn send(&mut self, apdu: Apdu<'_>) -> Result<(), LayerFailure> {
        self.with_association(|association| association.send(&apdu.encode()))
    }

    fn receive(&mut self, deadline: &mut Deadline) -> Result<Option<Vec<u8>>, LayerFailure> {
        self.with_association(|association| match association.receive(deadline)? {
            Some(PeerMessage::Released) => Err(Layer::Association.failure("the peer released the association")),
            Some(PeerMessage::Apdu(octets)) => Ok(Some(octets)),
            None => Ok(None),
        })
    }

    fn invoke(&mut self, operation: i64, argument: &[u8]) -> Result<i64, LayerFailure> {
        // Many agents keep the id in 32 bits.
        self.last_id = self.last_id % i64::from(i32::MAX) + 1;
        self.send(Apdu::Invoke { id: self.last_id, linked: None, operation, argument }).map(|()| self.last_id)
    }

    fn exchange(&mut self, request: &Request) -> Result<Vec<Reply>, LayerFailure> {
        let is_scoped = request.scope != Scope::BaseObject;
        if let Some(units) = Units::needed_by(request).find(|&units| !self.terms.units.has(units)) {
            return Err(Layer::Cmip.failure(units.not_agreed()));
        }
        let service = &request.service;
        let operation = cmip::operation(service);
        let invoke_id = self.invoke(operation, &argument::encode(request, &self.profile))?;
        let mut replies = vec![];
        let mut size = 0;
        let mut deadline = Deadline::after(self.profile.timeout);
        let unreadable = |error| Layer::Cmip.unreadable(error);
        while let Some(octets) = self.receive(&mut deadline)? {
            let last = match self.read(&octets)? {
                Apdu::Invoke { linked: Some(id), operation: cmip::LINKED_REPLY, argument, .. } if id == invoke_id => {
                    size += argument.len() + OVERHEAD;
                    if size > MAX_REPLY_OCTETS {
                        let message =
                            format!("the linked replies go on past the limit of {} MiB", MAX_REPLY_OCTETS >> 20);
                        return Err(Layer::Cmip.failure(message));
                    }
                    replies.push(result::decode_linked(service, argument).map_err(unreadable)?);
                    deadline = Deadline::after(self.profile.timeout);
                    continue;
                }
                Apdu::ReturnResult { id, result: [], .. } if id == invoke_id => {
                    result::empty_result_is_reply(request, !replies.is_empty()).then(Reply::default)
                }
                Apdu::ReturnResult { id, operation: answered, .. } if id == invoke_id && answered != operation => {
                    return Err(Layer::Cmip
                        .failure(format!("operation {operation} was answered with a result of operation {answered}")));
                }
                Apdu::ReturnResult { id, result, .. } if id == invoke_id => {
                    let reply = result::decode(service, result).map_err(unreadable)?;
                    // A result with no contents only ends the linked replies, or says that the scope selected nothing.
                    let is_reply = reply != Reply::default() || (replies.is_empty() && !is_scoped);
                    is_reply.then_some(reply)
                }
                Apdu::ReturnError { id, error, parameter } if id == invoke_id => {
                    let unknown = || {
                        Layer::Cmip.failure(format!("the peer answered with error {error}, which X.711 does not have"))
                    };
                    Some(error::decode(error::numbered(error).ok_or_else(unknown)?, parameter).map_err(unreadable)?)
                }
                // This counts as a refusal. A stack that decodes values together with the argument has no other way to
                // refuse a malformed value.
                Apdu::Reject { id, problem: RejectProblem::MISTYPED_ARGUMENT }
                    if id == Some(invoke_id) && service.has_value() =>
                {
                    Some(Reply { refusal: Some(CmipError::MistypedArgument.into()), ..Reply::default() })
                }
                Apdu::Reject { id, problem }
                    if id.is_none_or(|id| id == invoke_id) && problem.concerns_invocation() =>
                {
                    return Err(Layer::Rose.failure(format!("the peer rejected the request: {problem}")));
                }
                other => {
                    self.handle_unsolicited(other)?;
                    continue;
                }
            };
            replies.extend(last);
            return Ok(replies);
        }
        // The request has timed out.
        if operation == cmip::GET && is_scoped && self.terms.units.has(Units::CANCEL_GET) {
            self.invoke(cmip::CANCEL_GET, &integer(INTEGER, invoke_id))?;
        }
        let is_partial = self.association.as_ref().is_ok_and(|association| association.transport.is_within_message());
        Err(deadline.missed(Layer::Cmip, if is_partial { "end to the reply" } else { "reply" }))
    }

    fn read<'a>(&mut self, octets: &'a [u8]) -> Result<Apdu<'a>, LayerFailure> {
        Apdu::decode(octets).or_else(|error| {
            // It may have been an event report.
            self.dropped_events += 1;
            if let Some(reject) = Apdu::rejection_of(octets) {
                self.with_association(|association| association.send(&reject))?;
            }
            Err(Layer::Rose.unreadable(error))
        })
    }

    /// Handles an APDU that does not answer the current request. It queues an event report, and drops a late reply.
    fn handle_unsolicited(&mut self, apdu: Apdu<'_>) -> Result<(), LayerFailure> {
        let Apdu::Invoke { id, operation, argument, .. } = apdu else { return Ok(()) };
        let problem = match (operation, event::decode(argument)) {
            (cmip::LINKED_REPLY, _) => return Ok(()),
            (cmip::EVENT_REPORT | cmip::EVENT_REPORT_CONFIRMED, Ok(event)) => {
                let confirmation = (operation == cmip::EVENT_REPORT_CONFIRMED).then(|| event::confirmation(&event));
                self.queue_event(event, argument.len() + OVERHEAD);
                return match confirmation {
                    Some(result) => self.send(Apdu::ReturnResult { id, operation, result: &result }),
                    None => Ok(()),
                };
            }
            (cmip::EVENT_REPORT | cmip::EVENT_REPORT_CONFIRMED, Err(_)) => {
                self.dropped_events += 1;
                RejectProblem::MISTYPED_ARGUMENT
            }
            _ => RejectProblem::UNRECOGNIZED_OPERATION,
        };
        self.send(Apdu::Reject { id: Some(id), problem })
    }

    fn queue_event(&mut self, event: Event, size: usize) {
        while self.event_octets + size > MAX_EVENT_OCTETS && self.take_event().is_some() {
            self.dropped_events += 1;
        }
        self.event_octets += size;
        self.events.push_back((event, size));
    }

    fn take_event(&mut self) -> Option<Event> {
        let (event, size) = self.events.pop_front()?;
        self.event_octets -= size;
        Some(event)
    }

    /// Receives and handles one APDU while no request is open. Returns false if none comes by the deadline.
    fn listen(&mut self, deadline: &mut Deadline) -> Result<bool, LayerFailure> {
        let Some(octets) = self.receive(deadline)? else { return Ok(false) };
        let apdu = self.read(&octets)?;
        self.handle_unsolicited(apdu).map(|()| true)
    }
}

impl<S: Stream> Element for Manager<S> {
    fn submit(&mut self, request: &Request) -> Result<Vec<Reply>, RigError> {
        Ok(self.exchange(request)?)
    }

    fn next_event(&mut self, wait: Duration) -> Result<Option<Event>, RigError> {
        let mut deadline = Deadline::after(wait);
        while self.events.is_empty() && self.listen(&mut deadline)? {}
        Ok(self.take_event())
    }

    fn dropped_events(&self) -> u64 {
        self.dropped_events
    }

    fn takes_scopes(&mut self) -> Result<bool, RigError> {
        Ok(self.terms.units.has(Units::SCOPE))
    }

    fn takes_filters(&mut self) -> Result<bool, RigError> {
        Ok(self.terms.units.has(Units::FILTER))
    }

    fn manager_title(&self) -> Vec<u8> {
        self.profile.manager_title()
    }

    /// Event reports are still confirmed during the pause. If the link is lost, the next request reports that.
    fn pause(&mut self, time: Duration) {
        let mut deadline = Deadline::after(time);
        while self.listen(&mut deadline) == Ok(true) {}
    }

    fn close(&mut self) -> Result<(), RigError> {
        let closed = Err(Layer::Association.failure("the association was released"));
        match std::mem::replace(&mut self.association, closed) {
            Ok(mut association) => Ok(association.release(&mut Deadline::after(self.profile.timeout))?),
            Err(_) => Ok(()),
        }
    }
}

/// An association that was not released is aborted, so that the agent frees it at once.
impl<S: Stream> Drop for Manager<S> {
    fn drop(&mut self) {
        let _ = self.with_association(Association::abort);
    }
}
