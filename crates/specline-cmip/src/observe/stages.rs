//! Tracks the stage of an observed association, and checks that each message is allowed at that stage.

use super::operations::OperationTracker;
use super::{ObservationSink, PerSide, Side};
use crate::association::aborted;
use crate::presentation::{self, Proposal};
use crate::session::Spdu;
use crate::{Layer, LayerFailure, Units, acse, handshake};

#[derive(Clone, Copy, PartialEq)]
enum AssociationStage {
    /// The messages that would show the stage were missed.
    Unknown,
    Idle,
    Proposed(Side),
    Established,
    Released,
    Aborted,
}

pub(super) struct AssociationTracker {
    stage: AssociationStage,
    /// Whether a request for a transport connection has had no answer yet.
    awaits_transport: bool,
    /// Whether each side has sent a FINISH or an ABORT, or the association is released. Messages from the other side
    /// may still be on their way.
    is_done: PerSide<bool>,
    /// Whether anything that each side sent was missed.
    was_missed: PerSide<bool>,
    /// The ids of the presentation contexts, in the order proposed. A rejected context becomes `None`.
    contexts: Option<Vec<Option<i64>>>,
    /// The id of CMIP's presentation context.
    cmip: Option<i64>,
    needed: Vec<presentation::NeededContext>,
    operations: OperationTracker,
}

impl AssociationTracker {
    pub(super) fn new(is_from_start: bool) -> Self {
        Self {
            stage: if is_from_start { AssociationStage::Idle } else { AssociationStage::Unknown },
            awaits_transport: false,
            is_done: PerSide::both(false),
            was_missed: PerSide::both(!is_from_start),
            contexts: None,
            cmip: None,
            needed: vec![],
            operations: OperationTracker::default(),
        }
    }

    /// Handles a transport connection request. It is the first message of a connection, so the stage is now known.
    pub(super) fn begin(&mut self, sink: &mut ObservationSink<'_>) {
        match self.stage {
            AssociationStage::Unknown | AssociationStage::Idle => {
                self.stage = AssociationStage::Idle;
                self.awaits_transport = true;
            }
            _ => sink.forbidden("a second transport connection request"),
        }
    }

    pub(super) fn confirm_transport(&mut self) {
        self.awaits_transport = false;
    }

    /// Handles a disconnect request or an error report of the transport layer.
    pub(super) fn refuse_transport(&mut self, failure: LayerFailure, sink: &mut ObservationSink<'_>) {
        if std::mem::take(&mut self.awaits_transport) {
            sink.transport_refused(failure);
        } else {
            self.fail(failure, sink);
        }
    }

    /// Handles the end of the TCP connection. It counts as a refusal of any connection or association request that is
    /// unanswered.
    pub(super) fn close(&mut self, sink: &mut ObservationSink<'_>) {
        let closed = Layer::Tcp.failure("the connection was closed");
        if std::mem::take(&mut self.awaits_transport) {
            sink.transport_refused(closed.instead_of_answer(Layer::Transport, "the connection request"));
        } else {
            self.fail(closed.instead_of_answer(Layer::Session, "the association request"), sink);
        }
    }

    /// Reports the refusal of an association request, if one is unanswered.
    fn fail(&mut self, failure: LayerFailure, sink: &mut ObservationSink<'_>) {
        if let AssociationStage::Proposed(_) = self.stage {
            self.stage = AssociationStage::Idle;
            sink.refused(failure);
        }
    }

    pub(super) fn note_gap(&mut self, from: Side) {
        self.awaits_transport = false;
        self.was_missed[from] = true;
        self.operations.note_gap(from);
        if self.stage != AssociationStage::Established {
            self.stage = AssociationStage::Unknown;
            self.is_done = PerSide::both(false);
        }
    }

    pub(super) fn abandon(&mut self, sink: &mut ObservationSink<'_>) {
        self.operations.end(false, sink);
    }

    pub(super) fn memory_used(&self) -> usize {
        self.operations.memory_used() + self.contexts.as_deref().map_or(0, size_of_val)
    }

    pub(super) fn receive(&mut self, message: &[u8], sink: &mut ObservationSink<'_>) {
        self.awaits_transport = false;
        let outcome = match Spdu::decode(message) {
            Ok(spdu) => self.follow(&spdu, sink),
            // The peer may acknowledge an ABORT, with an SPDU that the decoder does not know.
            Err(_) if self.stage == AssociationStage::Aborted => Ok(()),
            Err(failure) => Err(failure),
        };
        if let Err(failure) = outcome {
            sink.unreadable(failure.layer, failure.why_unreadable().unwrap_or(&failure.message));
            self.note_gap(sink.from);
        }
    }

    fn follow(&mut self, spdu: &Spdu<'_>, sink: &mut ObservationSink<'_>) -> Result<(), LayerFailure> {
        let own = sink.from;
        let other = own.other();
        if let Some(when) = self.objection(spdu, sink.from) {
            let what = if matches!(spdu, Spdu::Data(_)) { "an operation" } else { spdu.name() };
            sink.forbidden(format!("{what} {when}"));
        }
        match *spdu {
            Spdu::Data(data) => return self.transfer(data, sink),
            Spdu::Connect { data, .. } => return self.propose(data, sink),
            Spdu::Accept { data, .. } => return self.accept(data, sink),
            Spdu::Refuse { reason, data } => {
                return self.refuse(handshake::refusal(reason, data, self.cmip.unwrap_or(0), &self.needed), sink);
            }
            Spdu::Finish(data) => {
                self.is_done[own] = true;
                values(data)?;
            }
            Spdu::NotFinished => self.is_done[other] = false,
            Spdu::Disconnect(data) => {
                self.stage = AssociationStage::Released;
                self.is_done = PerSide::both(true);
                self.operations.end(true, sink);
                values(data)?;
            }
            Spdu::Abort(data) => {
                self.fail(aborted(data), sink);
                self.stage = AssociationStage::Aborted;
                self.is_done[own] = true;
            }
        }
        Ok(())
    }

    /// If the SPDU is not allowed at this stage, returns the words that follow its name in the finding.
    fn objection(&self, spdu: &Spdu<'_>, own: Side) -> Option<&'static str> {
        let other = own.other();
        match (spdu, self.stage) {
            (Spdu::Data(_), AssociationStage::Released) => Some("after the association was released"),
            (Spdu::Data(_), AssociationStage::Aborted) if self.is_done[own] => {
                Some("after its sender aborted the association")
            }
            (Spdu::Data(_), _) if self.is_done[own] && !self.was_missed[other] => {
                Some("after its sender asked for a release")
            }
            (_, AssociationStage::Unknown) | (Spdu::Abort(_), _) => None,
            (Spdu::Connect { .. }, AssociationStage::Proposed(_) | AssociationStage::Established)
                if self.was_missed == PerSide::both(false) =>
            {
                Some("within an association")
            }
            (Spdu::Connect { .. }, _) => None,
            (Spdu::Accept { .. } | Spdu::Refuse { .. }, stage) => {
                (stage != AssociationStage::Proposed(other)).then_some("that answers no CONNECT")
            }
            (_, AssociationStage::Idle | AssociationStage::Proposed(_)) => Some("before the association was accepted"),
            (Spdu::Disconnect(_) | Spdu::NotFinished, _) if !self.is_done[other] && !self.was_missed[other] => {
                Some("that answers no FINISH")
            }
            _ => None,
        }
    }

    fn propose(&mut self, data: &[u8], sink: &mut ObservationSink<'_>) -> Result<(), LayerFailure> {
        self.abandon(sink);
        *self = Self { stage: AssociationStage::Proposed(sink.from), ..Self::new(true) };
        let proposal = Proposal::decode(data).map_err(|error| Layer::Presentation.unreadable(error))?;
        // If CMIP's abstract syntax is proposed under another name, its operations will still identify it later.
        let Some(contexts) = proposal.contexts else { return Ok(()) };
        sink.mark_as_cmip();
        self.needed = proposal.needed();
        self.contexts = Some(proposal.ids);
        self.cmip = Some(contexts.cmip);
        let request = acse::AssociationRequest::decode(proposal.request, contexts.cmip);
        self.operations.units = Some(request.map_err(|error| Layer::Association.unreadable(error))?.info.units);
        Ok(())
    }

    /// Handles an answer that refuses the association. If the answer was merely unreadable, returns that failure.
    fn refuse(&mut self, failure: LayerFailure, sink: &mut ObservationSink<'_>) -> Result<(), LayerFailure> {
        if failure.why_unreadable().is_some() {
            return Err(failure);
        }
        self.fail(failure, sink);
        self.stage = AssociationStage::Idle;
        Ok(())
    }

    fn accept(&mut self, data: &[u8], sink: &mut ObservationSink<'_>) -> Result<(), LayerFailure> {
        let (verdicts, response) = presentation::read_verdicts(data)?;
        let contexts = presentation::require_contexts(&verdicts, &self.needed);
        for (context, is_taken) in self.contexts.iter_mut().flatten().zip(verdicts) {
            *context = context.filter(|_| is_taken);
        }
        let info = match contexts.and_then(|()| acse::read_response(response, self.cmip.unwrap_or(0))) {
            Ok((_, info)) => info,
            Err(failure) => return self.refuse(failure, sink),
        };
        self.operations.units = self.operations.units.map(|proposed| Units(proposed.0 & info.units.0));
        self.stage = AssociationStage::Established;
        Ok(())
    }

    fn transfer(&mut self, data: &[u8], sink: &mut ObservationSink<'_>) -> Result<(), LayerFailure> {
        for (context, value) in values(data)? {
            if self.contexts.as_ref().is_some_and(|agreed| !agreed.contains(&Some(context))) {
                sink.forbidden(format!("a value in presentation context {context}, which was not agreed"));
                self.note_gap(sink.from);
            } else if self.cmip.is_none_or(|cmip| cmip == context) {
                self.operations.receive(value, self.was_missed[sink.from.other()], sink);
            }
        }
        Ok(())
    }
}

fn values(data: &[u8]) -> Result<Vec<presentation::DataValue<'_>>, LayerFailure> {
    presentation::read_user_data(data).map_err(|error| Layer::Presentation.unreadable(error))
}
