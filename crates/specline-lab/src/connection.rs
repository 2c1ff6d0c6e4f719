//! Presents a target as an `Element`, with one form for each name and identifier.

use std::sync::Arc;
use std::time::Duration;

use specline_cmip::{Capture, ManagerProfile};
use specline_element::{AttributeValue, Device, Element, Event, Reply, Request, RigError};
use specline_gdmo::{Model, ObjectName};

use crate::link::TargetLink;
use crate::translation::Translation;
use crate::{Route, Target, hooks};

/// A connection to a [`Target`].
///
/// It never sends a request twice. If the link is lost, the next request reconnects, so that the element can still be
/// put back.
pub struct Connection {
    link: TargetLink,
    /// An error if the target's entry in lab.toml does not fit the model. [`Target::check`] returns the same error as a
    /// diagnostic.
    translation: Result<Translation, RigError>,
    /// How many event reports named an object or a notification that could not be identified.
    unreadable_events: u64,
}

impl Connection {
    /// Creates the connection, but does not connect until that is needed. CMIP traffic is recorded in `capture`.
    pub fn new(target: Target, model: Arc<Model>, capture: Option<Capture>) -> Self {
        let translation = Translation::new(&target, Arc::clone(&model))
            .map_err(|problem| RigError::own(format!("{}: {}", problem.span, problem.message)));
        Self { link: TargetLink::new(target, model, capture), translation, unreadable_events: 0 }
    }
}

impl Element for Connection {
    fn submit(&mut self, request: &Request) -> Result<Vec<Reply>, RigError> {
        if let Some(outcome) = hooks::run_for_action(&self.link.target, &self.link.model, request) {
            return outcome;
        }
        let translation = self.translation.as_mut().map_err(|error| error.clone())?;
        translation.submit(request, &mut |request| self.link.submit(request))
    }

    /// A lost link is an error here, since events may have been lost with it.
    fn next_event(&mut self, wait: Duration) -> Result<Option<Event>, RigError> {
        let translation = self.translation.as_mut().map_err(|error| error.clone())?;
        let Some(event) = self.link.next_event(wait)? else { return Ok(None) };
        let event = translation.read_event(&event, &mut |request| self.link.submit_without_reconnecting(request));
        // An unmapped local identifier may stand for any notification, including one that the plan forbids.
        if !event.as_ref().is_ok_and(|event| event.event_type.is_absolute()) {
            self.unreadable_events += 1;
        }
        event.map(Some)
    }

    fn dropped_events(&self) -> u64 {
        self.link.dropped_events() + self.unreadable_events
    }

    fn takes_scopes(&mut self) -> Result<bool, RigError> {
        self.link.open()?.takes_scopes()
    }

    /// Filters are not used if the element has local identifiers, because a filter that names a class by its
    /// registration might match nothing.
    fn takes_filters(&mut self) -> Result<bool, RigError> {
        let has_numbers = self.translation.as_ref().is_ok_and(Translation::has_local_identifiers);
        Ok(!has_numbers && self.link.open()?.takes_filters()?)
    }

    fn original(&self, object: &ObjectName, held: &AttributeValue) -> Option<Vec<u8>> {
        self.translation.as_ref().ok()?.originals.of(object, held)
    }

    fn expect_restore(&mut self, object: &ObjectName, held: &AttributeValue, original: &[u8]) {
        if let Ok(translation) = &mut self.translation {
            translation.originals.expect_restore(object, held, original);
        }
    }

    fn top_object(&self, object: &ObjectName) -> ObjectName {
        let translation = self.translation.as_ref().ok();
        if self.link.target.local_names && !translation.is_some_and(Translation::has_top_in_local_names) {
            return ObjectName::default();
        }
        let known = translation.and_then(Translation::global_top).filter(|top| top.contains(object));
        known.cloned().unwrap_or_else(|| ObjectName(object.0.iter().take(1).cloned().collect()))
    }

    fn manager_title(&self) -> Vec<u8> {
        match &self.link.target.route {
            Route::Cmip(_, profile) => profile.manager_title(),
            Route::Adapter(_) => ManagerProfile::default().manager_title(),
        }
    }

    fn pause(&mut self, time: Duration) {
        self.link.pause(time);
    }

    /// The clock leaves out the waits for the target's `pace`, so that they do not count as response time.
    fn virtual_time(&self) -> Option<Duration> {
        Some(self.link.time_without_pacing())
    }

    fn associate(&self) -> Result<Box<dyn Element>, RigError> {
        let mut link = self.link.another();
        link.open()?;
        Ok(Box::new(Self { link, translation: self.translation.clone(), unreadable_events: 0 }))
    }

    fn device(&mut self) -> Option<&mut dyn Device> {
        self.link.target.takes_messages().then_some(&mut self.link)
    }

    fn close(&mut self) -> Result<(), RigError> {
        self.link.close()
    }
}
