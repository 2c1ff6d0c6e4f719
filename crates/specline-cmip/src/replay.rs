//! Runs a manager or an agent against a fixed sequence of bytes in place of a socket. Tests and fuzzers use it.

use std::io;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use specline_element::{Agent, Element, Naming, Reply, Request, RigError, Scope, Service, actual_class};
use specline_gdmo::ObjectName;

use crate::{LayerFailure, Manager, ManagerProfile, Policy, Stream, agent};

/// A peer that sends fixed bytes, whatever it receives, and then closes the connection.
pub struct Replay<'r> {
    rest: &'r [u8],
    piece: usize,
    /// All the bytes that it has received.
    pub heard: Vec<u8>,
}

impl<'r> Replay<'r> {
    /// Creates a peer whose bytes arrive in pieces of at most this size.
    pub fn new(bytes: &'r [u8], piece: usize) -> Self {
        Self { rest: bytes, piece: piece.max(1), heard: vec![] }
    }
}

impl Stream for &mut Replay<'_> {
    fn read(&mut self, buffer: &mut [u8], _: Duration) -> io::Result<Option<usize>> {
        let count = buffer.len().min(self.piece);
        io::Read::read(&mut self.rest, &mut buffer[..count]).map(Some)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.heard.extend(bytes);
        Ok(())
    }
}

/// Runs an agent against a manager that sends `bytes`. Returns all that the agent sent, and how the association ended.
pub fn to_agent<A: Agent>(
    bytes: &[u8],
    policy: &Policy,
    open: impl FnOnce(Option<Vec<u8>>) -> A,
) -> (Vec<u8>, Result<(), LayerFailure>) {
    let mut manager = Replay::new(bytes, usize::MAX);
    let ending = agent::serve(&mut manager, policy, &AtomicBool::new(false), open);
    (manager.heard, ending)
}

/// Runs a manager against an agent that sends `bytes`. It makes one request of each kind, and returns each outcome.
pub fn to_manager(bytes: &[u8]) -> Result<Vec<Result<Vec<Reply>, RigError>>, LayerFailure> {
    let mut agent = Replay::new(bytes, usize::MAX);
    let mut manager = Manager::over(&mut agent, &ManagerProfile::default())?;
    let request = |service| Request::to(actual_class(), ObjectName::default(), service);
    let requests = [
        request(Service::Set(vec![])),
        request(Service::Action { action: actual_class(), information: None }),
        request(Service::Get(None)),
        Request { scope: Scope::WholeSubtree, ..request(Service::Get(None)) },
        request(Service::Create { naming: Naming::Automatic, attributes: vec![], reference: None }),
        request(Service::Delete),
    ];
    let mut outcomes: Vec<_> = requests.iter().map(|request| manager.submit(request)).collect();
    if let Err(error) = manager.next_event(Duration::ZERO).and_then(|_| manager.close()) {
        outcomes.push(Err(error));
    }
    Ok(outcomes)
}
