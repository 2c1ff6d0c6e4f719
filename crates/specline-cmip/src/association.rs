//! An established association. Either role sends and receives APDUs on it, until a release or an abort.

use std::collections::VecDeque;

use crate::presentation::{self, Contexts};
use crate::session::Spdu;
use crate::transport::{Deadline, Transport};
use crate::{Layer, LayerFailure, Stream, acse};

pub(crate) struct Association<S> {
    pub transport: Transport<S>,
    contexts: Contexts,
    /// APDUs that have been received but not yet returned. One message may hold several.
    arrived: VecDeque<Vec<u8>>,
}

pub(crate) enum PeerMessage {
    Apdu(Vec<u8>),
    /// The peer asked for a release, and it has been granted.
    Released,
}

impl<S: Stream> Association<S> {
    pub(crate) fn new(transport: Transport<S>, contexts: Contexts) -> Self {
        Self { transport, contexts, arrived: VecDeque::new() }
    }

    /// Adds an APDU to what the next flush sends.
    pub(crate) fn queue(&mut self, apdu: &[u8]) {
        self.transport.queue(&Spdu::Data(&presentation::user_data((self.contexts.cmip, apdu))).encode());
    }

    pub(crate) fn send(&mut self, apdu: &[u8]) -> Result<(), LayerFailure> {
        self.queue(apdu);
        self.transport.flush()
    }

    /// Waits for the next APDU or a release. Returns `None` at the deadline. After a failure the association is over.
    pub(crate) fn receive(&mut self, deadline: &mut Deadline) -> Result<Option<PeerMessage>, LayerFailure> {
        while self.arrived.is_empty() {
            let Some(message) = self.transport.receive(deadline)? else { return Ok(None) };
            let values = match Spdu::decode(&message) {
                Ok(Spdu::Data(data)) => {
                    presentation::read_user_data(data).map_err(|error| Layer::Presentation.unreadable(error))
                }
                Ok(Spdu::Finish(_)) => return self.grant_release().map(|()| Some(PeerMessage::Released)),
                Ok(Spdu::Abort(data)) => return Err(aborted(data)),
                Ok(other) => Err(other.out_of_turn()),
                Err(failure) => Err(failure),
            };
            let values = values.inspect_err(|_| {
                // The original failure says more than a failure to send the abort would.
                let _ = self.transport.send(&Spdu::Abort(&[]).encode());
            })?;
            let apdus = values.into_iter().filter(|(id, _)| *id == self.contexts.cmip);
            self.arrived.extend(apdus.map(|(_, apdu)| apdu.to_vec()));
        }
        Ok(self.arrived.pop_front().map(PeerMessage::Apdu))
    }

    /// Asks for a release as the association's initiator, and waits for the answer. Data that arrives meanwhile is
    /// dropped.
    pub(crate) fn release(&mut self, deadline: &mut Deadline) -> Result<(), LayerFailure> {
        self.transport.send(&Spdu::Finish(&self.control(&acse::release_request())).encode())?;
        loop {
            let message = self
                .transport
                .receive(deadline)?
                .ok_or_else(|| deadline.missed(Layer::Association, "answer to the release"))?;
            match Spdu::decode(&message)? {
                Spdu::Disconnect(_) => return Ok(()),
                // RFC 1698: if both sides ask for a release at once, the initiator waits for the other's answer.
                Spdu::Data(_) | Spdu::Finish(_) => {}
                Spdu::NotFinished => return self.abort(),
                Spdu::Abort(data) => return Err(aborted(data)),
                other => return Err(other.out_of_turn()),
            }
        }
    }

    pub(crate) fn abort(&mut self) -> Result<(), LayerFailure> {
        let abort = presentation::abort((self.contexts.acse, &acse::abort(self.contexts.cmip)));
        self.transport.send(&Spdu::Abort(&abort).encode())
    }

    fn grant_release(&mut self) -> Result<(), LayerFailure> {
        self.transport.send(&Spdu::Disconnect(&self.control(&acse::release_response())).encode())
    }

    fn control(&self, apdu: &[u8]) -> Vec<u8> {
        presentation::user_data((self.contexts.acse, apdu))
    }
}

/// Works out from the user data of an ABORT which layer of the peer aborted.
pub(crate) fn aborted(data: &[u8]) -> LayerFailure {
    match presentation::read_abort(data) {
        Some(abort) => acse::read_abort(abort),
        None if data.is_empty() => Layer::Session.failure("the peer aborted the connection"),
        None => Layer::Presentation.failure("the peer aborted the connection"),
    }
}
