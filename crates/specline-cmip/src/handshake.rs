//! Sets up an association, layer by layer, as the manager or as the agent.

use specline_asn1::Oid;

use crate::association::{Association, aborted};
use crate::presentation::{self, Contexts, Proposal};
use crate::session::{self, Spdu};
use crate::transport::{Deadline, Transport};
use crate::{Layer, LayerFailure, ManagerProfile, Policy, Stream, Title, Units, acse};

/// What the two sides agreed on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terms {
    /// The application context.
    pub context: Oid,
    /// The version of CMIP.
    pub version: u8,
    /// The functional units that both have.
    pub units: Units,
}

/// The longest selector that an agent accepts, since it must send the selector back.
const LONGEST_ECHO: usize = 1024;

/// Sets up an association as the manager.
pub(crate) fn initiate<S: Stream>(
    mut transport: Transport<S>,
    profile: &ManagerProfile,
) -> Result<(Association<S>, Terms), LayerFailure> {
    let ManagerProfile { calling, called, .. } = profile;
    let contexts = Contexts::PROPOSED;
    let data =
        presentation::connect(&calling.presentation, &called.presentation, &acse::request(profile, contexts.cmip));
    transport
        .connect(&calling.transport, &called.transport, &mut Deadline::after(profile.timeout))
        .map_err(|failure| failure.instead_of_answer(Layer::Transport, "the connection request"))?;
    if data.len() + calling.session.len() + called.session.len() > session::MAX_CONNECT_DATA {
        let message = format!(
            "the selectors, titles and credentials exceed the {} octets that a CONNECT holds",
            session::MAX_CONNECT_DATA
        );
        return Err(Layer::Session.failure(message));
    }
    let connect = Spdu::Connect { calling: &calling.session, called: &called.session, is_supported: true, data: &data };
    let mut deadline = Deadline::after(profile.timeout);
    let answer = transport
        .send(&connect.encode())
        .and_then(|()| transport.receive(&mut deadline))
        .map_err(|failure| failure.instead_of_answer(Layer::Session, "the association request"))?
        .ok_or_else(|| deadline.missed(Layer::Session, "answer to the association request"))?;
    let response = match Spdu::decode(&answer)? {
        Spdu::Accept { data, .. } => presentation::read_acceptance(data)?,
        Spdu::Refuse { reason, data } => return Err(refusal(reason, data, contexts.cmip, &presentation::NEEDED)),
        Spdu::Abort(data) => return Err(aborted(data)),
        other => return Err(other.out_of_turn()),
    };
    let (context, info) = acse::read_response(response, contexts.cmip)?;
    let terms = Terms { context, version: info.version(), units: Units(info.units.0 & profile.units.0) };
    Ok((Association::new(transport, contexts), terms))
}

/// Works out from a REFUSE which layer of the peer refused, and why. A layer passes a request up only if it accepts it,
/// so the lowest layer that gives its own reason is the one that refused.
pub(crate) fn refusal(reason: u8, data: &[u8], cmip: i64, needed: &[presentation::NeededContext]) -> LayerFailure {
    if data.is_empty() || session::is_own_refusal(reason) {
        return session::refusal(reason);
    }
    match presentation::read_refusal(data, needed).and_then(|response| acse::read_response(response, cmip)) {
        Ok(_) => session::refusal(reason),
        Err(failure) => failure,
    }
}

/// Sets up an association as the agent. Returns it with the agreed functional units and the manager's title.
pub(crate) fn respond<S: Stream>(
    mut transport: Transport<S>,
    policy: &Policy,
    deadline: &mut Deadline,
) -> Result<(Association<S>, Units, Option<Title>), LayerFailure> {
    let own = &policy.own;
    let differs = |own: &[u8], called: &[u8]| (!own.is_empty() && own != called) || called.len() > LONGEST_ECHO;
    transport.accept(&own.transport, deadline)?;
    let message = transport.receive(deadline)?.ok_or_else(|| deadline.missed(Layer::Session, "association request"))?;
    let mut refuse =
        |reason, data: &[u8], failure| transport.send(&Spdu::Refuse { reason, data }.encode()).and(Err(failure));
    let (called, data) = match Spdu::decode(&message)? {
        Spdu::Connect { is_supported: false, .. } => {
            return refuse(
                session::UNSUPPORTED_VERSION,
                &[],
                Layer::Session.failure("the manager does not offer version 2 with duplex"),
            );
        }
        Spdu::Connect { called, .. } if differs(&own.session, called) => {
            return refuse(
                session::UNKNOWN_SELECTOR,
                &[],
                Layer::Session.failure("the manager asked for another session selector"),
            );
        }
        Spdu::Connect { called, data, .. } if data.len() <= session::MAX_CONNECT_DATA => (called, data),
        other => return Err(other.out_of_turn()),
    };
    let mut refuse = |data: Vec<u8>, failure| refuse(session::REFUSED_BY_USER, &data, failure);
    let proposal = Proposal::decode(data).map_err(|error| Layer::Presentation.unreadable(error))?;
    if differs(&own.presentation, &proposal.called) {
        let failure = Layer::Presentation.failure("the manager asked for another presentation selector");
        return refuse(proposal.refuse(presentation::UNKNOWN_ADDRESS), failure);
    }
    let Some(contexts) = proposal.contexts else {
        let failure = Layer::Presentation.failure("the manager does not propose ACSE and CMIP in BER");
        return refuse(proposal.refuse(presentation::UNREADABLE_USER_DATA), failure);
    };
    let request = acse::AssociationRequest::decode(proposal.request, contexts.cmip)
        .map_err(|error| Layer::Association.unreadable(error))?;
    let rejection = objection(policy, &request);
    let response = request.response(rejection, own.title.as_ref(), contexts.cmip);
    if let Some(diagnostic) = rejection {
        return refuse(proposal.refuse_for_user((contexts.acse, &response)), acse::rejection(diagnostic));
    }
    transport
        .send(&Spdu::Accept { responding: called, data: &proposal.accept((contexts.acse, &response)) }.encode())?;
    Ok((Association::new(transport, contexts), request.info.agreed().units, request.calling))
}

/// The diagnostic with which the policy rejects a request, if it does.
fn objection(policy: &Policy, request: &acse::AssociationRequest) -> Option<i64> {
    let credentials = &policy.credentials;
    match (&policy.own.title, &request.called) {
        (Some(own), Some(called)) if own.process != called.process => return Some(acse::UNKNOWN_CALLED_TITLE),
        (Some(own), Some(called)) if own.qualifier != called.qualifier => return Some(acse::UNKNOWN_CALLED_QUALIFIER),
        _ => {}
    }
    match (&credentials.password, &request.password) {
        (Some(_), None) => return Some(acse::AUTHENTICATION_REQUIRED),
        (Some(own), Some(given)) if own != given => return Some(acse::AUTHENTICATION_FAILED),
        _ => {}
    }
    let required = credentials.access_control.as_ref()?;
    (request.info.access_control.as_ref() != Some(&required.value)).then_some(acse::NO_REASON)
}
