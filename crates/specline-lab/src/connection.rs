//! A target as an element: connected when first needed and again after a loss, and spoken to at its own pace.

use std::sync::Arc;
use std::time::{Duration, Instant};

use specline_case::element::{Element, Event, Reply, Request, RigError};
use specline_cmip::{Capture, Failure, Layer, Manager, Profile};
use specline_gdmo::Model;
use specline_link::Link;

use crate::{Route, Target, hooks, local_names};

/// The way to a [`Target`]. A request is never sent twice; after a loss, the next one connects anew, so that the
/// element can still be put back.
pub struct Connection {
    target: Target,
    model: Arc<Model>,
    capture: Option<Capture>,
    line: Option<Line>,
    last_reply: Option<Instant>,
    /// The start of a clock that stands still while a request waits for its pace.
    epoch: Instant,
}

enum Line {
    Cmip(Box<Manager>),
    Adapter(Link),
}

impl Line {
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
}

/// Why there is no association with `address`. On this machine, the usual reason is a simulator that nobody started.
pub fn unreached(address: &str, failure: &Failure) -> RigError {
    let is_local = address.starts_with("127.") || address.starts_with("localhost:");
    let hint = if is_local && failure.layer == Layer::Tcp { "; is `simulate` running?" } else { "" };
    RigError(format!("{failure}{hint}"))
}

impl Connection {
    /// Not yet connected. CMIP traffic goes into `capture`.
    pub fn new(target: Target, model: Arc<Model>, capture: Option<Capture>) -> Self {
        Self { target, model, capture, line: None, last_reply: None, epoch: Instant::now() }
    }

    /// Connects, unless it is connected.
    pub fn open(&mut self) -> Result<&mut dyn Element, RigError> {
        let line = match self.line.take().filter(Line::is_up) {
            Some(line) => line,
            None => match &self.target.route {
                Route::Cmip(address, profile) => {
                    let profile = Profile { timeout: self.target.timeout, ..Profile::clone(profile) };
                    Line::Cmip(Box::new(
                        Manager::connect(address, &profile, self.capture.as_ref())
                            .map_err(|failure| unreached(address, &failure))?,
                    ))
                }
                Route::Adapter(address) => {
                    Line::Adapter(Link::open(Arc::clone(&self.model), address, self.target.timeout)?)
                }
            },
        };
        Ok(self.line.insert(line).element())
    }

    fn has_local_names(&self) -> bool {
        matches!(&self.target.route, Route::Cmip(_, profile) if profile.local_names)
    }
}

impl Element for Connection {
    fn submit(&mut self, request: &Request) -> Result<Vec<Reply>, RigError> {
        if let Some(outcome) = hooks::stand_in(&self.target, &self.model, request) {
            return outcome;
        }
        if let Some(rest) = self.last_reply.and_then(|then| self.target.pace.checked_sub(then.elapsed())) {
            self.pause(rest);
            self.epoch += rest;
        }
        let outcome = match self.has_local_names() {
            true => {
                let local = local_names::request(&self.model, request);
                self.open()?.submit(&local).map(|replies| local_names::replies(&self.model, request, replies))
            }
            false => self.open()?.submit(request),
        };
        self.last_reply = (!self.target.pace.is_zero()).then(Instant::now);
        outcome
    }

    /// A lost link is an error here, since events may have been lost with it.
    fn next_event(&mut self, wait: Duration) -> Result<Option<Event>, RigError> {
        let event = match &mut self.line {
            Some(line) => line.element().next_event(wait)?,
            None => self.open()?.next_event(wait)?,
        };
        Ok(event.map(|event| if self.has_local_names() { local_names::event(&self.model, event) } else { event }))
    }

    fn manager_title(&self) -> Vec<u8> {
        match &self.target.route {
            Route::Cmip(_, profile) => profile.manager_title(),
            Route::Adapter(_) => Profile::default().manager_title(),
        }
    }

    fn pause(&mut self, time: Duration) {
        match self.line.as_mut().filter(|line| line.is_up()) {
            Some(line) => line.element().pause(time),
            None => std::thread::sleep(time),
        }
    }

    /// Pacing is not the element's slowness, so it is no part of a response time.
    fn virtual_time(&self) -> Option<Duration> {
        Some(self.epoch.elapsed())
    }

    fn associate(&self) -> Result<Box<dyn Element>, RigError> {
        let mut other = Self::new(self.target.clone(), Arc::clone(&self.model), self.capture.clone());
        other.open()?;
        Ok(Box::new(other))
    }

    fn close(&mut self) -> Result<(), RigError> {
        let released = self.line.take().map_or(Ok(()), |mut line| line.element().close());
        let recorded = self.capture.as_ref().map_or(Ok(()), Capture::flush);
        released.and(recorded.map_err(|error| RigError(format!("cannot write the capture: {error}"))))
    }
}
