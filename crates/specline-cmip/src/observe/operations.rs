//! Pairs results, errors and linked replies with the invocations that they answer.

use std::collections::BTreeMap;

use specline_element::{CmipError, Event, Reply, Request};

use super::{Moment, PerSide, Seen, Side, Witness};
use crate::cmip::argument::{self, Flaw};
use crate::cmip::{self, error, event, result};
use crate::rose::Apdu;
use crate::tlv::{Error, INTEGER, Reader, read_integer, tagged};
use crate::{Layer, Units};

/// How many octets of linked replies are kept for one request. Beyond that, each reply is still reported, but the
/// request ends as unsettled.
const MOST_KEPT: usize = 16 << 20;
/// The memory that a stored invocation or reply takes in addition to its octets.
const OVERHEAD: usize = 512;

#[derive(Default)]
pub(super) struct Operations {
    /// The functional units that were agreed, if the handshake was captured.
    pub units: Option<Units>,
    /// Each side's invocations that await an answer, by invoke id.
    open: PerSide<BTreeMap<i64, Invocation>>,
    /// How often something that each side sent was missed.
    misses: PerSide<u64>,
    weight: usize,
}

struct Invocation {
    operation: i64,
    subject: Subject,
    asked: Moment,
    /// The count in `misses` for the side that must answer, at the time of the invocation.
    misses: u64,
    /// Its linked replies so far. It becomes `None` if one is unreadable or there are too many.
    replies: Option<Vec<Reply>>,
    weight: usize,
}

enum Subject {
    Request(Request),
    Event(Event),
    CancelGet,
    /// The invocation could not be read, so its answer is not checked.
    Unreadable,
}

impl Invocation {
    fn title(&self) -> String {
        format!("the {} of frame {}", cmip::name(self.operation), self.asked.frame)
    }
}

impl Operations {
    pub(super) fn weight(&self) -> usize {
        self.weight
    }

    pub(super) fn miss(&mut self, from: Side) {
        self.misses[from] += 1;
    }

    /// Gives up on all open invocations. If the association ends with an orderly release, an open request is a fault.
    pub(super) fn end(&mut self, is_orderly: bool, witness: &mut Witness<'_>) {
        self.weight = 0;
        for side in Side::BOTH {
            for invocation in std::mem::take(&mut self.open[side]).into_values() {
                if !matches!(invocation.subject, Subject::Request(_)) {
                    continue;
                }
                if is_orderly && self.heard_all_since(&invocation, side.other()) {
                    let name = cmip::name(invocation.operation);
                    let frame = witness.at.frame;
                    let what = format!("this {name} was still unanswered at the release in frame {frame}");
                    witness.remark(invocation.asked, Seen::Forbidden(what));
                }
                witness.tell(Seen::Unsettled);
            }
        }
    }

    fn heard_all_since(&self, invocation: &Invocation, performer: Side) -> bool {
        invocation.misses == self.misses[performer]
    }

    /// Handles an APDU. `may_be_unpaired` says that some of what the other side sent was missed.
    pub(super) fn hear(&mut self, octets: &[u8], may_be_unpaired: bool, witness: &mut Witness<'_>) {
        let from = witness.from;
        let invoker = from.other();
        match Apdu::decode(octets) {
            Ok(Apdu::Invoke { linked: Some(id), operation: cmip::LINKED_REPLY, argument, .. }) => {
                if !self.link(id, argument, witness) {
                    self.report_unpaired(id, may_be_unpaired, witness);
                }
            }
            Ok(Apdu::Invoke { id, operation, argument, .. }) => self.invoke(id, operation, argument, witness),
            Ok(answer @ (Apdu::ReturnResult { id, .. } | Apdu::ReturnError { id, .. })) => match self.take(invoker, id)
            {
                Some(open) => self.conclude(open, answer, witness),
                None => self.report_unpaired(id, may_be_unpaired, witness),
            },
            // A reject need not match an open invocation. It may be for an unconfirmed operation, or for an answer.
            Ok(Apdu::Reject { id: Some(id), problem }) => {
                if problem.concerns_invocation()
                    && let Some(Invocation { subject: Subject::Request(_), .. }) = self.take(invoker, id)
                {
                    witness.tell(Seen::Unsettled);
                }
            }
            // With no id, the reject may be the answer to any open invocation.
            Ok(Apdu::Reject { id: None, .. }) => self.miss(from),
            Err(error) => {
                self.miss(from);
                witness.unreadable(Layer::Rose, error);
            }
        }
    }

    /// Reports an answer that matches no open invocation. That is a fault unless the invocation may have been missed.
    fn report_unpaired(&self, id: i64, may_be_unpaired: bool, witness: &mut Witness<'_>) {
        if may_be_unpaired || self.misses[witness.from.other()] > 0 {
            witness.remark(witness.at, Seen::Unpaired);
        } else {
            witness.forbidden(format!("a reply to no request: nothing with invoke id {id} awaits one"));
        }
    }

    /// Removes an open invocation and returns it.
    fn take(&mut self, invoker: Side, id: i64) -> Option<Invocation> {
        let invocation = self.open[invoker].remove(&id)?;
        self.weight -= invocation.weight;
        Some(invocation)
    }

    fn invoke(&mut self, id: i64, operation: i64, argument: &[u8], witness: &mut Witness<'_>) {
        let subject = self.read(operation, argument, witness).unwrap_or_else(|error| {
            witness.unreadable(Layer::Cmip, format!("the argument of {}, {error}", cmip::name(operation)));
            Subject::Unreadable
        });
        let from = witness.from;
        let asked = witness.at;
        if !cmip::is_confirmed(operation) {
            if let Subject::Request(request) = &subject {
                witness.tell(Seen::Completed { request, asked, replies: &[], is_confirmed: false });
            }
            return;
        }
        let misses = self.misses[from.other()];
        let weight = argument.len() + OVERHEAD;
        let mut invocation = Invocation { operation, subject, asked, misses, replies: Some(vec![]), weight };
        if let Some(earlier) = self.take(from, id) {
            if matches!(earlier.subject, Subject::Request(_)) {
                witness.tell(Seen::Unsettled);
            }
            if self.heard_all_since(&earlier, from.other()) {
                witness.forbidden(format!("invoke id {id} is still in use by {}", earlier.title()));
                // An answer with this id could be for either invocation, so it cannot be checked.
                invocation.subject = Subject::Unreadable;
                self.miss(from);
            }
        }
        self.weight += weight;
        self.open[from].insert(id, invocation);
    }

    fn read(&self, operation: i64, argument: &[u8], witness: &mut Witness<'_>) -> Result<Subject, Error> {
        let flaw = match operation {
            cmip::EVENT_REPORT | cmip::EVENT_REPORT_CONFIRMED => {
                let event = event::decode(argument)?;
                witness.tell(Seen::Event(&event));
                return Ok(Subject::Event(event));
            }
            cmip::GET..=cmip::DELETE => match argument::decode(operation, argument) {
                Ok(argument::Argument { request, .. }) => {
                    witness.tell(Seen::Request(&request, cmip::is_confirmed(operation)));
                    for units in Units::needed_by(&request) {
                        self.require(units, witness);
                    }
                    return Ok(Subject::Request(request));
                }
                Err(Flaw::Mistyped(error)) => return Err(error),
                Err(Flaw::Refused(CmipError::InvalidScope, _)) => "X.711 has no such scope".into(),
                Err(Flaw::Refused(..)) => "X.711 has no such modify operator".into(),
            },
            cmip::CANCEL_GET => {
                read_integer(&tagged(Reader::new(argument).only()?, INTEGER)?)?;
                self.require(Units::CANCEL_GET, witness);
                return Ok(Subject::CancelGet);
            }
            cmip::LINKED_REPLY => "a linked reply has no linked id".into(),
            _ => format!("X.711 has no operation {operation}"),
        };
        witness.unreadable(Layer::Cmip, flaw);
        Ok(Subject::Unreadable)
    }

    fn require(&self, units: Units, witness: &mut Witness<'_>) {
        if self.units.is_some_and(|agreed| !agreed.has(units)) {
            witness.forbidden(units.not_agreed());
        }
    }

    /// Handles a linked reply. Returns false if no open invocation has this id.
    fn link(&mut self, id: i64, argument: &[u8], witness: &mut Witness<'_>) -> bool {
        let Some(open) = self.open[witness.from.other()].get_mut(&id) else { return false };
        let reply = match &open.subject {
            Subject::Unreadable => None,
            Subject::Request(request) if result::is_linked_to(&request.service, argument) => {
                match result::decode_linked(&request.service, argument) {
                    Ok(reply) => {
                        witness.tell(Seen::Reply(request, &reply));
                        Some(reply)
                    }
                    Err(error) => {
                        witness.unreadable(Layer::Cmip, format!("a linked reply, {error}"));
                        None
                    }
                }
            }
            _ => {
                witness.forbidden(format!("{} cannot have a linked reply of this kind", open.title()));
                None
            }
        };
        match (&mut open.replies, reply) {
            (Some(replies), Some(reply)) if open.weight < MOST_KEPT => {
                replies.push(reply);
                open.weight += argument.len() + OVERHEAD;
                self.weight += argument.len() + OVERHEAD;
            }
            (replies, _) => *replies = None,
        }
        true
    }

    /// Handles the result or error that ends an invocation.
    fn conclude(&self, mut open: Invocation, answer: Apdu<'_>, witness: &mut Witness<'_>) {
        let last = match last_reply(&open, answer, witness) {
            Ok(last) => last,
            Err(fault) => {
                witness.remark(witness.at, fault);
                open.replies = None;
                None
            }
        };
        let is_whole = self.heard_all_since(&open, witness.from);
        let Subject::Request(request) = &open.subject else { return };
        if let Some(reply) = &last {
            witness.tell(Seen::Reply(request, reply));
        }
        match open.replies.filter(|_| is_whole) {
            Some(mut replies) => {
                replies.extend(last);
                witness.tell(Seen::Completed { request, asked: open.asked, replies: &replies, is_confirmed: true });
            }
            None => witness.tell(Seen::Unsettled),
        }
    }
}

/// Decodes the reply in a result or an error, if there is one. The `Err` is a fault to report.
fn last_reply(open: &Invocation, answer: Apdu<'_>, witness: &mut Witness<'_>) -> Result<Option<Reply>, Seen<'static>> {
    let unreadable = |why: String| Seen::Unreadable(Layer::Cmip, format!("the answer to {}, {why}", open.title()));
    let mistyped = |error: Error| unreadable(error.to_string());
    match (answer, &open.subject) {
        (_, Subject::Unreadable) => Ok(None),
        (Apdu::ReturnError { error: code, parameter, .. }, _) => match error::numbered(code) {
            None => Err(unreadable(format!("with error {code}, which X.711 does not have"))),
            Some(error) if !error::is_allowed(open.operation, error) => {
                Err(Seen::Forbidden(format!("X.711 does not let {} end with {error}", open.title())))
            }
            Some(error) if parameter.is_empty() && error::needs_parameter(error) => {
                Err(unreadable(format!("whose error {error} lacks its parameter")))
            }
            Some(error) => error::decode(error, parameter).map(Some).map_err(mistyped),
        },
        (Apdu::ReturnResult { operation, result: [_, ..], .. }, _) if operation != open.operation => {
            Err(Seen::Forbidden(format!("{} is answered with a result of operation {operation}", open.title())))
        }
        (Apdu::ReturnResult { result, .. }, Subject::Request(request)) => {
            let reply = if result.is_empty() { Ok(Reply::default()) } else { result::decode(&request.service, result) };
            let is_bare_yes = result::is_bare_yes(request, open.replies.as_ref().is_none_or(|all| !all.is_empty()));
            Ok(Some(reply.map_err(mistyped)?).filter(|reply| is_bare_yes || *reply != Reply::default()))
        }
        (Apdu::ReturnResult { result: result @ [_, ..], .. }, Subject::Event(event)) => {
            if let Some(reply) = event::read_confirmation(result).map_err(mistyped)? {
                witness.tell(Seen::EventReply(event, reply));
            }
            Ok(None)
        }
        _ => Ok(None),
    }
}
