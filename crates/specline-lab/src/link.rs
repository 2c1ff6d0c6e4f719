//! The link to a target. It connects when first needed, reconnects after a loss, and keeps to the target's `pace`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use specline_cmip::{Capture, Layer, LayerFailure, Manager, ManagerProfile};
use specline_element::{Device, Element, Event, Reply, Request, RigError};
use specline_gdmo::Model;
use specline_link::AdapterLink;

use crate::device::BareConnection;
use crate::{Route, Target};

/// Sends and receives messages untranslated, in the forms that the target uses.
pub(crate) struct TargetLink {
    pub target: Target,
    pub model: Arc<Model>,
    capture: Option<Capture>,
    line: Option<OpenLink>,
    /// `Some` from the first bare message until the next request. No line of JSON is sent or read in that time.
    pub bare: Option<BareConnection>,
    last_reply: Option<Instant>,
    /// Whether the last request got no answer. If so, closing aborts the association, since a release would probably
    /// get no answer either.
    is_unanswered: bool,
    /// The start of the clock for response times. It moves forward by each wait for the `pace`.
    epoch: Instant,
    /// How many event reports earlier connections dropped, or still held when they were lost.
    earlier_dropped_events: u64,
}

enum OpenLink {
    Cmip(Box<Manager>),
    Adapter(AdapterLink),
}

impl OpenLink {
    fn element(&mut self) -> &mut dyn Element {
        match self {
            Self::Cmip(manager) => &mut **manager,
            Self::Adapter(link) => link,
        }
    }

    fn is_up(&self) -> bool {
        match self {
            Self::Cmip(manager) => manager.is_associated(),
            Self::Adapter(link) => link.is_open(),
        }
    }

    fn dropped_events(&self) -> u64 {
        match self {
            Self::Cmip(manager) => manager.dropped_events(),
            Self::Adapter(link) => link.dropped_events(),
        }
    }
}

/// The error for a failure to associate with `address`. If that is on this machine, it suggests the usual cause: nobody
/// has started the simulator.
pub fn connection_error(address: &str, failure: &LayerFailure) -> RigError {
    let is_local = address.starts_with("127.") || address.starts_with("localhost:");
    let hint = if is_local && failure.layer == Layer::Tcp { "; is `simulate` running?" } else { "" };
    RigError::link(format!("{failure}{hint}"))
}

impl TargetLink {
    pub(crate) fn new(target: Target, model: Arc<Model>, capture: Option<Capture>) -> Self {
        Self {
            target,
            model,
            capture,
            line: None,
            bare: None,
            last_reply: None,
            is_unanswered: false,
            epoch: Instant::now(),
            earlier_dropped_events: 0,
        }
    }

    /// Creates a second link to the same target, not yet connected.
    pub(crate) fn another(&self) -> Self {
        Self::new(self.target.clone(), Arc::clone(&self.model), self.capture.clone())
    }

    /// Connects if there is no working connection.
    pub(crate) fn open(&mut self) -> Result<&mut dyn Element, RigError> {
        if let Some(mut lost) = self.line.take_if(|line| !line.is_up()) {
            while let Ok(Some(_)) = lost.element().next_event(Duration::ZERO) {
                self.earlier_dropped_events += 1;
            }
            self.earlier_dropped_events += lost.dropped_events();
        }
        let line = match self.line.take() {
            Some(line) => line,
            None => self.open_line()?,
        };
        Ok(self.line.insert(line).element())
    }

    /// The link to the adapter, if one has been opened.
    pub(crate) fn adapter(&mut self) -> Result<&mut AdapterLink, RigError> {
        match &mut self.line {
            Some(OpenLink::Adapter(link)) => Ok(link),
            _ => Err(RigError::link("the link is lost")),
        }
    }

    fn open_line(&self) -> Result<OpenLink, RigError> {
        let timeout = self.target.timeout;
        match &self.target.route {
            Route::Cmip(address, profile) => {
                let profile = ManagerProfile { timeout, ..ManagerProfile::clone(profile) };
                let manager = Manager::connect(address, &profile, self.capture.as_ref());
                Ok(OpenLink::Cmip(Box::new(manager.map_err(|failure| connection_error(address, &failure))?)))
            }
            Route::Adapter(_) if self.target.is_bare_device() => Err(RigError::own(format!(
                "{} takes only the messages of VALUE lines; if an adapter is there, set `protocol = \"adapter\"`",
                self.target
            ))),
            Route::Adapter(address) => {
                Ok(OpenLink::Adapter(AdapterLink::open(Arc::clone(&self.model), address, timeout)?))
            }
        }
    }

    pub(crate) fn submit(&mut self, request: &Request) -> Result<Vec<Reply>, RigError> {
        self.keep_pace();
        self.bare = None;
        let outcome = self.open()?.submit(request);
        self.is_unanswered = outcome.is_err();
        self.note_reply();
        outcome
    }

    /// Waits until the target's `pace` allows the next request.
    pub(crate) fn keep_pace(&mut self) {
        if let Some(rest) = self.last_reply.and_then(|then| self.target.pace.checked_sub(then.elapsed())) {
            self.pause(rest);
            self.epoch += rest;
        }
    }

    /// Notes the moment from which the `pace` is counted.
    pub(crate) fn note_reply(&mut self) {
        self.last_reply = (!self.target.pace.is_zero()).then(Instant::now);
    }

    /// Sends a request during a wait for events. Reconnecting then would hide that events may have been lost.
    pub(crate) fn submit_without_reconnecting(&mut self, request: &Request) -> Result<Vec<Reply>, RigError> {
        if !self.line.as_ref().is_some_and(OpenLink::is_up) {
            return Err(RigError::link("the link is lost"));
        }
        self.submit(request)
    }

    pub(crate) fn next_event(&mut self, wait: Duration) -> Result<Option<Event>, RigError> {
        // In a dialogue, a wait for events must not take the replies that the next line has to find.
        let is_in_dialogue = self.bare.is_some() || self.adapter().is_ok_and(|link| link.has_connection());
        if is_in_dialogue {
            std::thread::sleep(wait);
            return Ok(None);
        }
        match &mut self.line {
            Some(line) => line.element().next_event(wait),
            None => self.open()?.next_event(wait),
        }
    }

    pub(crate) fn dropped_events(&self) -> u64 {
        self.earlier_dropped_events + self.line.as_ref().map_or(0, OpenLink::dropped_events)
    }

    pub(crate) fn pause(&mut self, time: Duration) {
        match self.line.as_mut().filter(|line| line.is_up()) {
            Some(line) => line.element().pause(time),
            None => std::thread::sleep(time),
        }
    }

    pub(crate) fn time_without_pacing(&self) -> Duration {
        self.epoch.elapsed()
    }

    pub(crate) fn close(&mut self) -> Result<(), RigError> {
        self.hang_up();
        self.earlier_dropped_events = self.dropped_events();
        let mut released = Ok(());
        if let Some(mut line) = self.line.take() {
            // A connection that is dropped without being closed is aborted.
            if !self.is_unanswered {
                released = line.element().close();
            }
            self.is_unanswered = false;
        }
        let recorded = self.capture.as_ref().map_or(Ok(()), Capture::flush);
        released.and(recorded.map_err(|error| RigError::own(format!("cannot write the capture: {error}"))))
    }
}
