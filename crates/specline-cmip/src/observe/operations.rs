//! Pairs results, errors and linked replies with the invocations that they answer.

use std::collections::BTreeMap;

use specline_element::{CmipError, Event, Reply, Request};

use super::{CapturePoint, ObservationSink, Observed, PerSide, Side};
use crate::cmip::argument::{self, ArgumentError};
use crate::cmip::{self, error, event, result};
use crate::rose::Apdu;
use crate::tlv::{Error, INTEGER, Reader, read_integer, tagged};
use crate::{Layer, Units};

/// How many octets of linked replies are kept for one request. Beyond that, each reply is still reported, but the
/// request ends as unsettled.
const MAX_KEPT: usize = 16 << 20;
/// The memory that a stored invocation or reply takes in addition to its octets.
const OVERHEAD: usize = 512;

#[derive(Default)]
pub(super) struct OperationTracker {
    /// The functional units that were agreed, if the handshake was captured.
    pub units: Option<Units>,
    /// Each side's invocations that await an answer, by invoke id.
    open: PerSide<BTreeMap<i64, Invocation>>,
    /// How often something that each side sent was missed.
    misses: PerSide<u64>,
    memory_used: usize,
}

struct Invocation {
    operation: i64,
    subject: InvocationSubject,
    asked: CapturePoint,
    /// The count in `misses` for the side that must answer, at the time of the invocation.
    misses: u64,
    /// Its linked replies so far. It becomes `None` if one is unreadable or there are too many.
    replies: Option<Vec<Reply>>,
    memory_used: usize,
}

enum InvocationSubject {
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

impl OperationTracker {
    pub(super) fn memory_used(&self) -> usize {
        self.memory_used
    }

    pub(super) fn note_gap(&mut self, from: Side) {
        self.misses[from] += 1;
    }

    /// Gives up on all open invocations. If the association ends with an orderly release, an open request is a fault.
    pub(super) fn end(&mut self, is_orderly: bool, sink: &mut ObservationSink<'_>) {
        self.memory_used = 0;
        for side in Side::BOTH {
            for invocation in std::mem::take(&mut self.open[side]).into_values() {
                if !matches!(invocation.subject, InvocationSubject::Request(_)) {
                    continue;
                }
                if is_orderly && self.nothing_missed_since(&invocation, side.other()) {
                    let name = cmip::name(invocation.operation);
                    let frame = sink.at.frame;
                    let what = format!("this {name} was still unanswered at the release in frame {frame}");
                    sink.report(invocation.asked, Observed::Forbidden(what));
                }
                sink.report_cmip(Observed::Unsettled);
            }
        }
    }

    fn nothing_missed_since(&self, invocation: &Invocation, performer: Side) -> bool {
        invocation.misses == self.misses[performer]
    }

    /// Handles an APDU. `may_be_unpaired` says that some of what the other side sent was missed.
    pub(super) fn receive(&mut self, octets: &[u8], may_be_unpaired: bool, sink: &mut ObservationSink<'_>) {
        let from = sink.from;
        let invoker = from.other();
        match Apdu::decode(octets) {
            Ok(Apdu::Invoke { linked: Some(id), operation: cmip::LINKED_REPLY, argument, .. }) => {
                if !self.link(id, argument, sink) {
                    self.report_unpaired(id, may_be_unpaired, sink);
                }
            }
            Ok(Apdu::Invoke { id, operation, argument, .. }) => self.invoke(id, operation, argument, sink),
            Ok(answer @ (Apdu::ReturnResult { id, .. } | Apdu::ReturnError { id, .. })) => match self.take(invoker, id)
            {
                Some(open) => self.conclude(open, answer, sink),
                None => self.report_unpaired(id, may_be_unpaired, sink),
            },
            // A reject need not match an open invocation. It may be for an unconfirmed operation, or for an answer.
            Ok(Apdu::Reject { id: Some(id), problem }) => {
                if problem.concerns_invocation()
                    && let Some(Invocation { subject: InvocationSubject::Request(_), .. }) = self.take(invoker, id)
                {
                    sink.report_cmip(Observed::Unsettled);
                }
            }
            // With no id, the reject may be the answer to any open invocation.
            Ok(Apdu::Reject { id: None, .. }) => self.note_gap(from),
            Err(error) => {
                self.note_gap(from);
                sink.unreadable(Layer::Rose, error);
            }
        }
    }

    /// Reports an answer that matches no open invocation. That is a fault unless the invocation may have been missed.
    fn report_unpaired(&self, id: i64, may_be_unpaired: bool, sink: &mut ObservationSink<'_>) {
        if may_be_unpaired || self.misses[sink.from.other()] > 0 {
            sink.report(sink.at, Observed::Unpaired);
        } else {
            sink.forbidden(format!("a reply to no request: nothing with invoke id {id} awaits one"));
        }
    }

    /// Removes an open invocation and returns it.
    fn take(&mut self, invoker: Side, id: i64) -> Option<Invocation> {
        let invocation = self.open[invoker].remove(&id)?;
        self.memory_used -= invocation.memory_used;
        Some(invocation)
    }

    fn invoke(&mut self, id: i64, operation: i64, argument: &[u8], sink: &mut ObservationSink<'_>) {
        let subject = self.read(operation, argument, sink).unwrap_or_else(|error| {
            sink.unreadable(Layer::Cmip, format!("the argument of {}, {error}", cmip::name(operation)));
            InvocationSubject::Unreadable
        });
        let from = sink.from;
        let asked = sink.at;
        if !cmip::is_confirmed(operation) {
            if let InvocationSubject::Request(request) = &subject {
                sink.report_cmip(Observed::Completed { request, asked, replies: &[], is_confirmed: false });
            }
            return;
        }
        let misses = self.misses[from.other()];
        let memory_used = argument.len() + OVERHEAD;
        let mut invocation = Invocation { operation, subject, asked, misses, replies: Some(vec![]), memory_used };
        if let Some(earlier) = self.take(from, id) {
            if matches!(earlier.subject, InvocationSubject::Request(_)) {
                sink.report_cmip(Observed::Unsettled);
            }
            if self.nothing_missed_since(&earlier, from.other()) {
                sink.forbidden(format!("invoke id {id} is still in use by {}", earlier.title()));
                // An answer with this id could be for either invocation, so it cannot be checked.
                invocation.subject = InvocationSubject::Unreadable;
                self.note_gap(from);
            }
        }
        self.memory_used += memory_used;
        self.open[from].insert(id, invocation);
    }

    fn read(
        &self,
        operation: i64,
        argument: &[u8],
        sink: &mut ObservationSink<'_>,
    ) -> Result<InvocationSubject, Error> {
        let flaw = match operation {
            cmip::EVENT_REPORT | cmip::EVENT_REPORT_CONFIRMED => {
                let event = event::decode(argument)?;
                sink.report_cmip(Observed::Event(&event));
                return Ok(InvocationSubject::Event(event));
            }
            cmip::GET..=cmip::DELETE => match argument::decode(operation, argument) {
                Ok(argument::Argument { request, .. }) => {
                    sink.report_cmip(Observed::Request(&request, cmip::is_confirmed(operation)));
                    for units in Units::needed_by(&request) {
                        self.require(units, sink);
                    }
                    return Ok(InvocationSubject::Request(request));
                }
                Err(ArgumentError::Mistyped(error)) => return Err(error),
                Err(ArgumentError::Refused(CmipError::InvalidScope, _)) => "X.711 has no such scope".into(),
                Err(ArgumentError::Refused(..)) => "X.711 has no such modify operator".into(),
            },
            cmip::CANCEL_GET => {
                read_integer(&tagged(Reader::new(argument).only()?, INTEGER)?)?;
                self.require(Units::CANCEL_GET, sink);
                return Ok(InvocationSubject::CancelGet);
            }
            cmip::LINKED_REPLY => "a linked reply has no linked id".into(),
            _ => format!("X.711 has no operation {operation}"),
        };
        sink.unreadable(Layer::Cmip, flaw);
        Ok(InvocationSubject::Unreadable)
    }

    fn require(&self, units: Units, sink: &mut ObservationSink<'_>) {
        if self.units.is_some_and(|agreed| !agreed.has(units)) {
            sink.forbidden(units.not_agreed());
        }
    }

    /// Handles a linked reply. Returns false if no open invocation has this id.
    fn link(&mut self, id: i64, argument: &[u8], sink: &mut ObservationSink<'_>) -> bool {
        let Some(open) = self.open[sink.from.other()].get_mut(&id) else { return false };
        let reply = match &open.subject {
            InvocationSubject::Unreadable => None,
            InvocationSubject::Request(request) if result::is_linked_to(&request.service, argument) => {
                match result::decode_linked(&request.service, argument) {
                    Ok(reply) => {
                        sink.report_cmip(Observed::Reply(request, &reply));
                        Some(reply)
                    }
                    Err(error) => {
                        sink.unreadable(Layer::Cmip, format!("a linked reply, {error}"));
                        None
                    }
                }
            }
            _ => {
                sink.forbidden(format!("{} cannot have a linked reply of this kind", open.title()));
                None
            }
        };
        match (&mut open.replies, reply) {
            (Some(replies), Some(reply)) if open.memory_used < MAX_KEPT => {
                replies.push(reply);
                open.memory_used += argument.len() + OVERHEAD;
                self.memory_used += argument.len() + OVERHEAD;
            }
            (replies, _) => *replies = None,
        }
        true
    }

    /// Handles the result or error that ends an invocation.
    fn conclude(&self, mut open: Invocation, answer: Apdu<'_>, sink: &mut ObservationSink<'_>) {
        let last = match last_reply(&open, answer, sink) {
            Ok(last) => last,
            Err(fault) => {
                sink.report(sink.at, fault);
                open.replies = None;
                None
            }
        };
        let is_whole = self.nothing_missed_since(&open, sink.from);
        let InvocationSubject::Request(request) = &open.subject else { return };
        if let Some(reply) = &last {
            sink.report_cmip(Observed::Reply(request, reply));
        }
        match open.replies.filter(|_| is_whole) {
            Some(mut replies) => {
                replies.extend(last);
                sink.report_cmip(Observed::Completed {
                    request,
                    asked: open.asked,
                    replies: &replies,
                    is_confirmed: true,
                });
            }
            None => sink.report_cmip(Observed::Unsettled),
        }
    }
}

/// Decodes the reply in a result or an error, if there is one. The `Err` is a fault to report.
fn last_reply(
    open: &Invocation,
    answer: Apdu<'_>,
    sink: &mut ObservationSink<'_>,
) -> Result<Option<Reply>, Observed<'static>> {
    let unreadable = |why: String| Observed::Unreadable(Layer::Cmip, format!("the answer to {}, {why}", open.title()));
    let mistyped = |error: Error| unreadable(error.to_string());
    match (answer, &open.subject) {
        (_, InvocationSubject::Unreadable) => Ok(None),
        (Apdu::ReturnError { error: code, parameter, .. }, _) => match error::numbered(code) {
            None => Err(unreadable(format!("with error {code}, which X.711 does not have"))),
            Some(error) if !error::is_allowed(open.operation, error) => {
                Err(Observed::Forbidden(format!("X.711 does not let {} end with {error}", open.title())))
            }
            Some(error) if parameter.is_empty() && error::needs_parameter(error) => {
                Err(unreadable(format!("whose error {error} lacks its parameter")))
            }
            Some(error) => error::decode(error, parameter).map(Some).map_err(mistyped),
        },
        (Apdu::ReturnResult { operation, result: [_, ..], .. }, _) if operation != open.operation => {
            Err(Observed::Forbidden(format!("{} is answered with a result of operation {operation}", open.title())))
        }
        (Apdu::ReturnResult { result, .. }, InvocationSubject::Request(request)) => {
            let reply = if result.is_empty() { Ok(Reply::default()) } else { result::decode(&request.service, result) };
            let empty_result_is_reply =
                result::empty_result_is_reply(request, open.replies.as_ref().is_none_or(|all| !all.is_empty()));
            Ok(Some(reply.map_err(mistyped)?).filter(|reply| empty_result_is_reply || *reply != Reply::default()))
        }
        (Apdu::ReturnResult { result: result @ [_, ..], .. }, InvocationSubject::Event(event)) => {
            if let Some(reply) = event::read_confirmation(result).map_err(mistyped)? {
                sink.report_cmip(Observed::EventReply(event, reply));
            }
            Ok(None)
        }
        _ => Ok(None),
    }
}
