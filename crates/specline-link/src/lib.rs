//! An element behind an adapter that speaks JSON lines, over a child process, TCP, UDP or a Unix socket.
//!
//! Each request is one line with an `id`, and is answered by one line with the same `id`. A line with an `event` may
//! come at any moment. docs/lab.md defines the lines.
//!
//! A device that needs no adapter gets the messages of VALUE lines through a [`BareLink`].

mod bare;
mod channel;
mod lines;
mod messages;
mod socket;
mod value;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use specline_asn1::{Oid, Tag, ber};
use specline_element::{
    CmipError, Element, Event, Naming, Refusal, Reply, Request, RigError, Scope, Service, object_class,
};
use specline_gdmo::{Model, ObjectName};

use crate::channel::Channel;
use crate::lines::{AdapterLine, RequestLine};
use crate::messages::AdapterConnection;
pub use bare::BareLink;
pub use channel::AdapterAddress;

/// How many events may be queued. Beyond that, the oldest are dropped.
const MAX_EVENTS: usize = 10_000;

/// An element that is reached through an adapter.
pub struct AdapterLink {
    model: Arc<Model>,
    channel: Channel,
    timeout: Duration,
    last_id: u64,
    events: VecDeque<Event>,
    dropped_events: u64,
    connection: AdapterConnection,
}

impl AdapterLink {
    /// Starts or connects to the adapter, which may then take `timeout` for each answer.
    pub fn open(model: Arc<Model>, address: &AdapterAddress, timeout: Duration) -> Result<Self, RigError> {
        let channel = Channel::open(address, timeout)
            .map_err(|error| RigError::link(format!("cannot reach {address}: {error}")))?;
        let connection = AdapterConnection::default();
        Ok(Self { model, channel, timeout, last_id: 0, events: VecDeque::new(), dropped_events: 0, connection })
    }

    /// Whether the link is still up. A timeout does not close it.
    pub fn is_open(&self) -> bool {
        self.channel.is_open()
    }

    /// Checks that the adapter answers. An answer with an `error` counts too.
    pub fn ping(&mut self) -> Result<(), RigError> {
        self.ask(RequestLine::ping()).map(drop)
    }

    /// Sends a line and waits for its answer. Late answers to earlier lines are dropped.
    fn ask(&mut self, line: RequestLine) -> Result<AdapterLine, RigError> {
        self.last_id += 1;
        self.channel.send(line.with_id(self.last_id))?;
        let deadline = Instant::now() + self.timeout;
        while let Some(wait) = deadline.checked_duration_since(Instant::now()) {
            if let Some(answer) = self.listen(wait)?.filter(|answer| answer.id == Some(self.last_id)) {
                return Ok(answer);
            }
        }
        Err(RigError::link(format!("the adapter gave no reply within {:?}", self.timeout)))
    }

    /// Waits for one line. An answer is returned, and an event is queued.
    fn listen(&mut self, wait: Duration) -> Result<Option<AdapterLine>, RigError> {
        let Some(text) = self.channel.receive(wait)? else { return Ok(None) };
        // A line that cannot be read may have been an event.
        let line = AdapterLine::parse(&text).inspect_err(|_| self.dropped_events += 1)?;
        if !line.is_event() {
            return Ok(Some(line));
        }
        let event = line.into_event(&self.model).inspect_err(|_| self.dropped_events += 1)?;
        self.events.extend(event);
        if self.events.len() > MAX_EVENTS {
            self.events.pop_front();
            self.dropped_events += 1;
        }
        Ok(None)
    }

    /// Sends a GET or a SET as one line for each attribute, and combines the answers into one reply as X.710 would.
    fn each_attribute(&mut self, lines: Vec<(Oid, RequestLine)>, list_error: CmipError) -> Result<Reply, RigError> {
        use CmipError::{InvalidAttributeValue, InvalidOperation, NoSuchAttribute};
        let mut reply = Reply::default();
        let mut failed = vec![];
        for (attribute, line) in lines {
            let answer = self.ask(line)?;
            match answer.refusal(&self.model)? {
                None => reply.attributes.extend(answer.attribute(&self.model, &attribute)?),
                Some(Refusal {
                    error: status @ (NoSuchAttribute | InvalidAttributeValue | InvalidOperation), ..
                }) => {
                    failed.push((attribute, status));
                }
                refusal => return Ok(Reply { refusal, ..reply }),
            }
        }
        if !failed.is_empty() {
            reply.refusal = Some(Refusal { attributes: failed, ..list_error.into() });
        }
        Ok(reply)
    }

    /// Sends a `walk` line. It serves for a GET of several objects, of all attributes, or of `objectClass`.
    fn walk(&mut self, request: &Request, wanted: Option<&[Oid]>) -> Result<Vec<Reply>, RigError> {
        let answer = self.ask(RequestLine::walk(&self.model, &request.name))?;
        if let Some(refusal) = answer.refusal(&self.model)? {
            return Ok(vec![Reply { refusal: Some(refusal), ..Reply::default() }]);
        }
        let is_in_scope = |name: &ObjectName| {
            let level = name.0.len().saturating_sub(request.name.0.len());
            request.name.contains(name) && request.scope.levels().contains(&level)
        };
        let mut replies = answer.into_objects(&self.model)?;
        replies.retain(|reply| reply.name.as_ref().is_some_and(is_in_scope));
        for reply in &mut replies {
            reply.attributes.retain(|held| wanted.is_none_or(|wanted| wanted.contains(&held.attribute)));
        }
        if replies.is_empty() && request.scope == Scope::BaseObject {
            replies.push(Reply { refusal: Some(CmipError::NoSuchObjectInstance.into()), ..Reply::default() });
        }
        Ok(replies)
    }
}

impl Element for AdapterLink {
    fn submit(&mut self, request: &Request) -> Result<Vec<Reply>, RigError> {
        let model = Arc::clone(&self.model);
        let reply = match &request.service {
            _ if request.filter.is_some() => return Err(RigError::own("an adapter takes no filter")),
            Service::Get(Some(wanted)) if request.scope == Scope::BaseObject && !wanted.contains(&object_class()) => {
                let lines =
                    wanted.iter().map(|attribute| (attribute.clone(), RequestLine::get(&model, request, attribute)));
                self.each_attribute(lines.collect(), CmipError::GetListError)?
            }
            Service::Get(wanted) => return self.walk(request, wanted.as_deref()),
            _ if request.scope != Scope::BaseObject => {
                return Err(RigError::own("an adapter takes a scope only to read"));
            }
            Service::Set(changes) => {
                let lines = changes
                    .iter()
                    .map(|change| (change.attribute.clone(), RequestLine::modify(&model, request, change)));
                self.each_attribute(lines.collect(), CmipError::SetListError)?
            }
            Service::Action { action, information } => {
                let answer = self.ask(RequestLine::action(&model, request, action, information.as_deref()))?;
                let refusal = answer.refusal(&model)?;
                let action_reply = if refusal.is_none() { answer.action_reply(&model, action)? } else { None };
                Reply { action_reply, refusal, ..Reply::default() }
            }
            Service::Create { naming, reference, attributes } => {
                let answer = self.ask(RequestLine::create(&model, request, *naming, reference.as_ref(), attributes))?;
                let name = answer.name(&model)?.or((*naming == Naming::Instance).then(|| request.name.clone()));
                Reply { name, refusal: answer.refusal(&model)?, ..Reply::default() }
            }
            Service::Delete => {
                Reply { refusal: self.ask(RequestLine::delete(&model, request))?.refusal(&model)?, ..Reply::default() }
            }
        };
        Ok(vec![reply])
    }

    fn next_event(&mut self, wait: Duration) -> Result<Option<Event>, RigError> {
        let deadline = Instant::now() + wait;
        let mut left = Some(wait);
        while self.events.is_empty()
            && let Some(wait) = left
        {
            self.listen(wait)?;
            left = deadline.checked_duration_since(Instant::now());
        }
        Ok(self.events.pop_front())
    }

    fn dropped_events(&self) -> u64 {
        self.dropped_events
    }

    fn takes_filters(&mut self) -> Result<bool, RigError> {
        Ok(false)
    }

    /// Every event that the adapter writes is for this manager, so any title will do.
    fn manager_title(&self) -> Vec<u8> {
        ber::encode_oid(Tag::OID, &Oid::new([2, 999, 2, 1]))
    }
}
