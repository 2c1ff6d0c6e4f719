//! The agent's side of one association. It receives requests, and sends replies and event reports.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use specline_element::{Agent, CmipError, Reply, Request, Response, Scope};

use crate::agent_names::LocalNames;
use crate::association::{Association, PeerMessage};
use crate::cmip::argument::{self, Argument, ArgumentError};
use crate::cmip::{self, error, event, result};
use crate::rose::{Apdu, RejectProblem};
use crate::tlv::{ENUMERATED, INTEGER, Reader, integer, read_integer};
use crate::transport::{Deadline, Transport};
use crate::{Layer, LayerFailure, Policy, Stream, Units, handshake};

/// How long a manager may take to associate, to finish a message that it has begun, or to read.
pub(crate) const MANAGER_TIMEOUT: Duration = Duration::from_secs(30);
/// How often an idle association checks for events, and whether the server is stopping.
const POLL: Duration = Duration::from_millis(10);
/// How many requests may wait for their delayed replies at once.
const MAX_DELAYED: usize = 256;

/// Serves one manager until the association ends. `open` gets the manager's encoded AE title, if it has one.
pub(crate) fn serve<S: Stream, A: Agent>(
    stream: S,
    policy: &Policy,
    stop: &AtomicBool,
    open: impl FnOnce(Option<Vec<u8>>) -> A,
) -> Result<(), LayerFailure> {
    let (association, units, title) =
        handshake::respond(Transport::new(stream, None), policy, &mut Deadline::after(MANAGER_TIMEOUT))?;
    let agent = open(title.map(|title| title.entity()));
    ServedAssociation {
        association,
        agent,
        policy,
        units,
        last_id: 0,
        delayed: vec![],
        local_names: LocalNames::default(),
    }
    .run(stop)
}

struct ServedAssociation<'p, S, A> {
    association: Association<S>,
    agent: A,
    policy: &'p Policy,
    units: Units,
    last_id: i64,
    delayed: Vec<DelayedAnswer>,
    local_names: LocalNames,
}

/// The answer to one request, held back until it is due.
struct DelayedAnswer {
    id: i64,
    is_get: bool,
    due: Instant,
    apdus: Vec<Vec<u8>>,
}

impl<S: Stream, A: Agent> ServedAssociation<'_, S, A> {
    fn run(&mut self, stop: &AtomicBool) -> Result<(), LayerFailure> {
        // When the receiver was last not in the middle of a message.
        let mut last_whole = Instant::now();
        while !stop.load(Ordering::Relaxed) {
            let now = Instant::now();
            let wait =
                self.delayed.iter().map(|delayed| delayed.due.saturating_duration_since(now)).fold(POLL, Duration::min);
            match self.association.receive(&mut Deadline::after(wait))? {
                Some(PeerMessage::Released) => return Ok(()),
                Some(PeerMessage::Apdu(octets)) => {
                    self.handle_apdu(&octets)?;
                    last_whole = now;
                }
                None if !self.association.transport.is_within_message() => last_whole = now,
                None if last_whole.elapsed() > MANAGER_TIMEOUT => {
                    return Err(Layer::Transport.failure("the manager began a message and did not finish it"));
                }
                None => {}
            }
            self.send_what_is_due()?;
        }
        self.association.abort()
    }

    /// Sends events before replies, so that an event arrives before the reply to the request that caused it.
    fn send_what_is_due(&mut self) -> Result<(), LayerFailure> {
        let operation = if self.policy.confirmed_events { cmip::EVENT_REPORT_CONFIRMED } else { cmip::EVENT_REPORT };
        while let Some(event) = self.agent.due_event().map_err(|_| crashed())? {
            let report = self.invocation(None, operation, &event::encode(&event));
            self.association.queue(&report);
        }
        let now = Instant::now();
        for delayed in self.delayed.extract_if(.., |delayed| delayed.due <= now) {
            for apdu in &delayed.apdus {
                self.association.queue(apdu);
            }
        }
        self.association.transport.flush()
    }

    fn invocation(&mut self, linked: Option<i64>, operation: i64, argument: &[u8]) -> Vec<u8> {
        self.last_id = self.last_id % i64::from(i32::MAX) + 1;
        Apdu::Invoke { id: self.last_id, linked, operation, argument }.encode()
    }

    fn handle_apdu(&mut self, octets: &[u8]) -> Result<(), LayerFailure> {
        let answer = match Apdu::decode(octets) {
            Ok(Apdu::Invoke { id, .. }) if self.delayed.iter().any(|delayed| delayed.id == id) => {
                reject(id, RejectProblem::DUPLICATE_INVOCATION)
            }
            Ok(Apdu::Invoke { id, operation: cmip::CANCEL_GET, argument, .. }) => Some(self.cancel(id, argument)),
            Ok(Apdu::Invoke { id, .. }) if self.delayed.len() >= MAX_DELAYED => {
                reject(id, RejectProblem::RESOURCE_LIMITATION)
            }
            Ok(Apdu::Invoke { id, operation: operation @ cmip::GET..=cmip::DELETE, argument, .. }) => {
                self.perform(id, operation, argument)?
            }
            Ok(Apdu::Invoke { id, .. }) => reject(id, RejectProblem::UNRECOGNIZED_OPERATION),
            // This answers an event report. Reports are never sent again, so the answer does not matter.
            Ok(_) => None,
            Err(_) => Apdu::rejection_of(octets),
        };
        if let Some(apdu) = answer {
            self.association.queue(&apdu);
        }
        Ok(())
    }

    fn cancel(&mut self, id: i64, argument: &[u8]) -> Vec<u8> {
        let Ok(target) = Reader::new(argument).only().and_then(|element| read_integer(&element)) else {
            return Apdu::Reject { id: Some(id), problem: RejectProblem::MISTYPED_ARGUMENT }.encode();
        };
        match self.delayed.iter().position(|delayed| delayed.id == target) {
            Some(index) if self.delayed[index].is_get => {
                self.delayed.remove(index);
                self.association.queue(&refuse(target, CmipError::OperationCancelled, &[]));
                Apdu::ReturnResult { id, operation: cmip::CANCEL_GET, result: &[] }.encode()
            }
            Some(_) => refuse(id, CmipError::MistypedOperation, &[]),
            None => refuse(id, CmipError::NoSuchInvokeId, &integer(INTEGER, target)),
        }
    }

    /// Carries out a request, and holds its replies until they are due. Returns any reject or error to send at once.
    fn perform(&mut self, id: i64, operation: i64, octets: &[u8]) -> Result<Option<Vec<u8>>, LayerFailure> {
        let is_confirmed = cmip::is_confirmed(operation);
        let argument = argument::decode(operation, octets).map(|mut argument| {
            self.local_names.resolve(&mut self.agent, self.policy.model.as_deref(), &mut argument.request);
            argument
        });
        let request = match argument.and_then(|argument| self.admit(argument)) {
            Ok(request) => request,
            Err(ArgumentError::Mistyped(_)) => return Ok(reject(id, RejectProblem::MISTYPED_ARGUMENT)),
            Err(ArgumentError::Refused(error, parameter)) => {
                return Ok(is_confirmed.then(|| refuse(id, error, &parameter)));
            }
        };
        match self.agent.respond(&request) {
            Response::Replies(replies, delay) if is_confirmed => {
                let apdus = self.answer(id, &request, &replies);
                let due = Instant::now() + delay + self.policy.delay;
                self.delayed.push(DelayedAnswer { id, is_get: operation == cmip::GET, due, apdus });
                Ok(None)
            }
            Response::Replies(..) | Response::Silence => Ok(None),
            Response::Reject => Ok(reject(id, RejectProblem::RESOURCE_LIMITATION)),
            Response::Abort => {
                self.association.abort().and(Err(Layer::Association.failure("the element aborted the association")))
            }
            Response::Crash => Err(crashed()),
        }
    }

    /// Refuses a request that is atomic, or that needs functional units which were not agreed.
    fn admit(&self, Argument { request, is_atomic }: Argument) -> Result<Request, ArgumentError> {
        if is_atomic {
            return Err(ArgumentError::Refused(CmipError::SyncNotSupported, integer(ENUMERATED, argument::ATOMIC)));
        }
        if !Units::needed_by(&request).all(|units| self.units.has(units)) {
            return Err(ArgumentError::Refused(CmipError::ComplexityLimitation, vec![]));
        }
        Ok(request)
    }

    /// Encodes the answer to a request. That is one result or error, or, for a scope, a linked reply for each object
    /// and then an empty result.
    fn answer(&mut self, id: i64, request: &Request, replies: &[Reply]) -> Vec<Vec<u8>> {
        let operation = cmip::operation(&request.service);
        match replies {
            [only] if request.scope == Scope::BaseObject || only.name.is_none() => vec![match &only.refusal {
                Some(refusal) => {
                    let (error, parameter) = error::encode(request, only, refusal);
                    refuse(id, error, &parameter)
                }
                None => Apdu::ReturnResult { id, operation, result: &result::encode(request, only) }.encode(),
            }],
            _ => {
                let linked = replies
                    .iter()
                    .map(|reply| self.invocation(Some(id), cmip::LINKED_REPLY, &result::encode_linked(request, reply)));
                linked.chain([Apdu::ReturnResult { id, operation, result: &[] }.encode()]).collect()
            }
        }
    }
}

fn reject(id: i64, problem: RejectProblem) -> Option<Vec<u8>> {
    Some(Apdu::Reject { id: Some(id), problem }.encode())
}

fn refuse(id: i64, error: CmipError, parameter: &[u8]) -> Vec<u8> {
    Apdu::ReturnError { id, error: error as i64, parameter }.encode()
}

fn crashed() -> LayerFailure {
    Layer::Tcp.failure("the element crashed")
}
