//! Pairs results, errors and linked replies with the invocations that they answer.

use std::collections::BTreeMap;

use specline_element::{CmipError, Event, Reply, Request};

use super::{Moment, Seen, Side, Witness};
use crate::cmip::argument::{self, Flaw};
use crate::cmip::{self, error, event, result};
use crate::rose::Apdu;
use crate::tlv::{Error, INTEGER, Reader, read_integer, tagged};
use crate::{Layer, Units};

/// How many octets of linked replies are kept for one request. Each is still seen.
const MOST_KEPT: usize = 16 << 20;
/// What holding one invocation or reply costs beside its octets.
const OVERHEAD: usize = 512;

#[derive(Default)]
pub(super) struct Operations {
    /// The functional units that were agreed, if that was heard.
    pub units: Option<Units>,
    /// By side, its invocations that await an answer, by their ids.
    open: [BTreeMap<i64, Invocation>; 2],
    /// By side, how often something that it sent was missed.
    misses: [u64; 2],
    weight: usize,
}

struct Invocation {
    operation: i64,
    subject: Subject,
    asked: Moment,
    /// The performer's count of misses at that time.
    misses: u64,
    /// Its linked replies; none once one was unreadable or they were too many.
    replies: Option<Vec<Reply>>,
    weight: usize,
}

enum Subject {
    Request(Request),
    Event(Event),
    CancelGet,
    /// Any answer to it is as good as another.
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
        self.misses[from as usize] += 1;
    }

    /// Gives up on all that is open. A request must not be left so when the association ends in good order.
    pub(super) fn end(&mut self, is_orderly: bool, witness: &mut Witness<'_>) {
        self.weight = 0;
        for side in Side::BOTH {
            for invocation in std::mem::take(&mut self.open[side as usize]).into_values() {
                if !matches!(invocation.subject, Subject::Request(_)) {
                    continue;
                }
                if is_orderly && self.heard_all_since(&invocation, side.other()) {
                    let (name, frame) = (cmip::name(invocation.operation), witness.at.frame);
                    let what = format!("this {name} was still unanswered at the release in frame {frame}");
                    witness.remark(invocation.asked, Seen::Forbidden(what));
                }
                witness.tell(Seen::Unsettled);
            }
        }
    }

    fn heard_all_since(&self, invocation: &Invocation, performer: Side) -> bool {
        invocation.misses == self.misses[performer as usize]
    }

    /// Takes an APDU. `may_be_unpaired` says that some of what the other side sent was missed.
    pub(super) fn hear(&mut self, octets: &[u8], may_be_unpaired: bool, witness: &mut Witness<'_>) {
        let (invoker, from) = (witness.from.other(), witness.from);
        let (id, is_paired) = match Apdu::decode(octets) {
            Ok(Apdu::Invoke { linked: Some(id), operation: cmip::LINKED_REPLY, argument, .. }) => {
                (id, self.link(id, argument, witness))
            }
            Ok(Apdu::Invoke { id, operation, argument, .. }) => return self.invoke(id, operation, argument, witness),
            Ok(answer @ (Apdu::ReturnResult { id, .. } | Apdu::ReturnError { id, .. })) => {
                (id, self.take(invoker, id).map(|open| self.conclude(open, answer, witness)).is_some())
            }
            // What is rejected may be an unconfirmed operation or an answer, so a reject need not have its pair.
            Ok(Apdu::Reject { id, problem }) => {
                match id.filter(|_| problem.concerns_invocation()).and_then(|id| self.take(invoker, id)) {
                    Some(Invocation { subject: Subject::Request(_), .. }) => witness.tell(Seen::Unsettled),
                    None if id.is_none() => self.miss(from),
                    _ => {}
                }
                return;
            }
            Err(error) => {
                self.miss(from);
                return witness.unreadable(Layer::Rose, error);
            }
        };
        match is_paired {
            true => {}
            false if may_be_unpaired || self.misses[invoker as usize] > 0 => witness.remark(witness.at, Seen::Unpaired),
            false => witness.forbidden(format!("a reply to no request: nothing with invoke id {id} awaits one")),
        }
    }

    fn take(&mut self, invoker: Side, id: i64) -> Option<Invocation> {
        self.open[invoker as usize].remove(&id).inspect(|invocation| self.weight -= invocation.weight)
    }

    fn invoke(&mut self, id: i64, operation: i64, argument: &[u8], witness: &mut Witness<'_>) {
        let subject = self.read(operation, argument, witness).unwrap_or_else(|error| {
            witness.unreadable(Layer::Cmip, format!("the argument of {}, {error}", cmip::name(operation)));
            Subject::Unreadable
        });
        let (from, asked) = (witness.from, witness.at);
        if !cmip::is_confirmed(operation) {
            if let Subject::Request(request) = &subject {
                witness.tell(Seen::Completed { request, asked, replies: &[], is_confirmed: false });
            }
            return;
        }
        let (misses, weight) = (self.misses[from.other() as usize], argument.len() + OVERHEAD);
        let mut invocation = Invocation { operation, subject, asked, misses, replies: Some(vec![]), weight };
        if let Some(earlier) = self.take(from, id) {
            if matches!(earlier.subject, Subject::Request(_)) {
                witness.tell(Seen::Unsettled);
            }
            if self.heard_all_since(&earlier, from.other()) {
                witness.forbidden(format!("invoke id {id} is still in use by {}", earlier.title()));
                // Nobody can tell which of the two an answer is for.
                invocation.subject = Subject::Unreadable;
                self.miss(from);
            }
        }
        self.weight += weight;
        self.open[from as usize].insert(id, invocation);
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
                    Units::needed_by(&request).for_each(|units| self.require(units, witness));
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

    /// Takes a linked reply. False if nothing awaits it.
    fn link(&mut self, id: i64, argument: &[u8], witness: &mut Witness<'_>) -> bool {
        let Some(open) = self.open[witness.from.other() as usize].get_mut(&id) else { return false };
        let reply = match &open.subject {
            Subject::Unreadable => None,
            Subject::Request(request) if result::is_linked_to(&request.service, argument) => {
                result::decode_linked(&request.service, argument)
                    .inspect(|reply| witness.tell(Seen::Reply(request, reply)))
                    .inspect_err(|error| witness.unreadable(Layer::Cmip, format!("a linked reply, {error}")))
                    .ok()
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

    /// Takes the result or error that ends an invocation.
    fn conclude(&self, mut open: Invocation, answer: Apdu<'_>, witness: &mut Witness<'_>) {
        let last = last_reply(&open, answer, witness).unwrap_or_else(|fault| {
            witness.remark(witness.at, fault);
            open.replies = None;
            None
        });
        let is_whole = self.heard_all_since(&open, witness.from);
        let Subject::Request(request) = &open.subject else { return };
        last.iter().for_each(|reply| witness.tell(Seen::Reply(request, reply)));
        match open.replies.filter(|_| is_whole) {
            Some(mut replies) => {
                replies.extend(last);
                witness.tell(Seen::Completed { request, asked: open.asked, replies: &replies, is_confirmed: true });
            }
            None => witness.tell(Seen::Unsettled),
        }
    }
}

/// The reply that a result or error holds for a request, if it holds one; or what is wrong with it.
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
