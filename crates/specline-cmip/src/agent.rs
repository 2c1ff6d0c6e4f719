//! The agent's side of one association. It receives requests, and sends replies and event reports.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use specline_element::{Agent, CmipError, Reply, Request, Response, Scope};

use crate::agent_names::LocalNames;
use crate::association::{Arrival, Association};
use crate::cmip::argument::{self, Argument, Flaw};
use crate::cmip::{self, error, event, result};
use crate::rose::{Apdu, Problem};
use crate::tlv::{ENUMERATED, INTEGER, Reader, integer, read_integer};
use crate::transport::{Deadline, Transport};
use crate::{Failure, Layer, Policy, Stream, Units, handshake};

/// How long a manager may take to associate, to finish a message that it has begun, or to read.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);
/// How often an idle association checks for events, and whether the server is stopping.
const POLL: Duration = Duration::from_millis(10);
/// How many requests may wait for their delayed replies at once.
const MOST_HELD: usize = 256;

/// Serves one manager until the association ends. `open` gets the manager's encoded AE title, if it has one.
pub(crate) fn serve<S: Stream, A: Agent>(
    stream: S,
    policy: &Policy,
    stop: &AtomicBool,
    open: impl FnOnce(Option<Vec<u8>>) -> A,
) -> Result<(), Failure> {
    let (association, units, title) =
        handshake::respond(Transport::new(stream, None), policy, &mut Deadline::after(PATIENCE))?;
    let agent = open(title.map(|title| title.entity()));
    Conversation { association, agent, policy, units, last_id: 0, held: vec![], local_names: LocalNames::default() }
        .run(stop)
}

struct Conversation<'p, S, A> {
    association: Association<S>,
    agent: A,
    policy: &'p Policy,
    units: Units,
    last_id: i64,
    held: Vec<Held>,
    local_names: LocalNames,
}

/// The answer to one request, held back until it is due.
struct Held {
    id: i64,
    is_get: bool,
    due: Instant,
    apdus: Vec<Vec<u8>>,
}

impl<S: Stream, A: Agent> Conversation<'_, S, A> {
    fn run(&mut self, stop: &AtomicBool) -> Result<(), Failure> {
        // When the receiver was last not in the middle of a message.
        let mut last_whole = Instant::now();
        while !stop.load(Ordering::Relaxed) {
            let now = Instant::now();
            let wait = self.held.iter().map(|held| held.due.saturating_duration_since(now)).fold(POLL, Duration::min);
            match self.association.receive(&mut Deadline::after(wait))? {
                Some(Arrival::Released) => return Ok(()),
                Some(Arrival::Apdu(octets)) => {
                    self.handle_apdu(&octets)?;
                    last_whole = now;
                }
                None if !self.association.transport.is_within_message() => last_whole = now,
                None if last_whole.elapsed() > PATIENCE => {
                    return Err(Layer::Transport.failure("the manager began a message and did not finish it"));
                }
                None => {}
            }
            self.send_what_is_due()?;
        }
        self.association.abort()
    }

    /// Sends events before replies, so that an event arrives before the reply to the request that caused it.
    fn send_what_is_due(&mut self) -> Result<(), Failure> {
        let operation = if self.policy.confirmed_events { cmip::EVENT_REPORT_CONFIRMED } else { cmip::EVENT_REPORT };
        while let Some(event) = self.agent.due_event().map_err(|_| crashed())? {
            let report = self.invocation(None, operation, &event::encode(&event));
            self.association.queue(&report);
        }
        let now = Instant::now();
        for held in self.held.extract_if(.., |held| held.due <= now) {
            for apdu in &held.apdus {
                self.association.queue(apdu);
            }
        }
        self.association.transport.flush()
    }

    fn invocation(&mut self, linked: Option<i64>, operation: i64, argument: &[u8]) -> Vec<u8> {
        self.last_id = self.last_id % i64::from(i32::MAX) + 1;
        Apdu::Invoke { id: self.last_id, linked, operation, argument }.encode()
    }

    fn handle_apdu(&mut self, octets: &[u8]) -> Result<(), Failure> {
        let answer = match Apdu::decode(octets) {
            Ok(Apdu::Invoke { id, .. }) if self.held.iter().any(|held| held.id == id) => {
                reject(id, Problem::DUPLICATE_INVOCATION)
            }
            Ok(Apdu::Invoke { id, operation: cmip::CANCEL_GET, argument, .. }) => Some(self.cancel(id, argument)),
            Ok(Apdu::Invoke { id, .. }) if self.held.len() >= MOST_HELD => reject(id, Problem::RESOURCE_LIMITATION),
            Ok(Apdu::Invoke { id, operation: operation @ cmip::GET..=cmip::DELETE, argument, .. }) => {
                self.perform(id, operation, argument)?
            }
            Ok(Apdu::Invoke { id, .. }) => reject(id, Problem::UNRECOGNIZED_OPERATION),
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
            return Apdu::Reject { id: Some(id), problem: Problem::MISTYPED_ARGUMENT }.encode();
        };
        match self.held.iter().position(|held| held.id == target) {
            Some(index) if self.held[index].is_get => {
                self.held.remove(index);
                self.association.queue(&refuse(target, CmipError::OperationCancelled, &[]));
                Apdu::ReturnResult { id, operation: cmip::CANCEL_GET, result: &[] }.encode()
            }
            Some(_) => refuse(id, CmipError::MistypedOperation, &[]),
            None => refuse(id, CmipError::NoSuchInvokeId, &integer(INTEGER, target)),
        }
    }

    /// Carries out a request, and holds its replies until they are due. Returns any reject or error to send at once.
    fn perform(&mut self, id: i64, operation: i64, octets: &[u8]) -> Result<Option<Vec<u8>>, Failure> {
        let is_confirmed = cmip::is_confirmed(operation);
        let argument = argument::decode(operation, octets).map(|mut argument| {
            self.local_names.resolve(&mut self.agent, self.policy.model.as_deref(), &mut argument.request);
            argument
        });
        let request = match argument.and_then(|argument| self.admit(argument)) {
            Ok(request) => request,
            Err(Flaw::Mistyped(_)) => return Ok(reject(id, Problem::MISTYPED_ARGUMENT)),
            Err(Flaw::Refused(error, parameter)) => return Ok(is_confirmed.then(|| refuse(id, error, &parameter))),
        };
        match self.agent.respond(&request) {
            Response::Replies(replies, delay) if is_confirmed => {
                let apdus = self.answer(id, &request, &replies);
                let due = Instant::now() + delay + self.policy.delay;
                self.held.push(Held { id, is_get: operation == cmip::GET, due, apdus });
                Ok(None)
            }
            Response::Replies(..) | Response::Silence => Ok(None),
            Response::Reject => Ok(reject(id, Problem::RESOURCE_LIMITATION)),
            Response::Abort => {
                self.association.abort().and(Err(Layer::Association.failure("the element aborted the association")))
            }
            Response::Crash => Err(crashed()),
        }
    }

    /// Refuses a request that is atomic, or that needs functional units which were not agreed.
    fn admit(&self, Argument { request, is_atomic }: Argument) -> Result<Request, Flaw> {
        if is_atomic {
            return Err(Flaw::Refused(CmipError::SyncNotSupported, integer(ENUMERATED, argument::ATOMIC)));
        }
        if !Units::needed_by(&request).all(|units| self.units.has(units)) {
            return Err(Flaw::Refused(CmipError::ComplexityLimitation, vec![]));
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

fn reject(id: i64, problem: Problem) -> Option<Vec<u8>> {
    Some(Apdu::Reject { id: Some(id), problem }.encode())
}

fn refuse(id: i64, error: CmipError, parameter: &[u8]) -> Vec<u8> {
    Apdu::ReturnError { id, error: error as i64, parameter }.encode()
}

fn crashed() -> Failure {
    Layer::Tcp.failure("the element crashed")
}
