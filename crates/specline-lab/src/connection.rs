//! A target as an element, with one form for each name and identifier.

use std::sync::Arc;
use std::time::Duration;

use specline_cmip::{Capture, Profile};
use specline_element::{AttributeValue, Element, Event, Reply, Request, RigError};
use specline_gdmo::{Model, ObjectName};

use crate::translation::Translation;
use crate::wire::Wire;
use crate::{Route, Target, hooks};

/// The way to a [`Target`]. A request is never sent twice; after a loss, the next one connects anew, so that the
/// element can still be put back.
pub struct Connection {
    wire: Wire,
    /// An error if the target's entry does not fit the model. [`Target::check`] gives that error with its place.
    translation: Result<Translation, RigError>,
    /// The event reports whose object or notification could not be told.
    unreadable_events: u64,
}

impl Connection {
    /// Not yet connected. CMIP traffic goes into `capture`.
    pub fn new(target: Target, model: Arc<Model>, capture: Option<Capture>) -> Self {
        let translation = Translation::new(&target, Arc::clone(&model))
            .map_err(|problem| RigError::own(format!("{}: {}", problem.span, problem.message)));
        Self { wire: Wire::new(target, model, capture), translation, unreadable_events: 0 }
    }
}

impl Element for Connection {
    fn submit(&mut self, request: &Request) -> Result<Vec<Reply>, RigError> {
        if let Some(outcome) = hooks::stand_in(&self.wire.target, &self.wire.model, request) {
            return outcome;
        }
        let translation = self.translation.as_mut().map_err(|error| error.clone())?;
        translation.submit(request, &mut |request| self.wire.submit(request))
    }

    /// A lost link is an error here, since events may have been lost with it.
    fn next_event(&mut self, wait: Duration) -> Result<Option<Event>, RigError> {
        let translation = self.translation.as_mut().map_err(|error| error.clone())?;
        let Some(event) = self.wire.next_event(wait)? else { return Ok(None) };
        let event = translation.read_event(&event, &mut |request| self.wire.submit_without_reconnecting(request));
        // A number that nothing maps may stand for any notification, also for one that a plan forbids.
        if !event.as_ref().is_ok_and(|event| event.event_type.is_absolute()) {
            self.unreadable_events += 1;
        }
        event.map(Some)
    }

    fn dropped_events(&self) -> u64 {
        self.wire.dropped_events() + self.unreadable_events
    }

    fn takes_scopes(&mut self) -> Result<bool, RigError> {
        self.wire.open()?.takes_scopes()
    }

    /// An element that knows its classes by numbers may match no filter on their registrations.
    fn takes_filters(&mut self) -> Result<bool, RigError> {
        let has_numbers = self.translation.as_ref().is_ok_and(Translation::has_local_identifiers);
        Ok(!has_numbers && self.wire.open()?.takes_filters()?)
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
        if self.wire.target.local_names && !translation.is_some_and(Translation::has_top_in_local_names) {
            return ObjectName::default();
        }
        let known = translation.and_then(Translation::global_top).filter(|top| top.contains(object));
        known.cloned().unwrap_or_else(|| ObjectName(object.0.iter().take(1).cloned().collect()))
    }

    fn manager_title(&self) -> Vec<u8> {
        match &self.wire.target.route {
            Route::Cmip(_, profile) => profile.manager_title(),
            Route::Adapter(_) => Profile::default().manager_title(),
        }
    }

    fn pause(&mut self, time: Duration) {
        self.wire.pause(time);
    }

    /// Pacing is not the element's slowness, so it is no part of a response time.
    fn virtual_time(&self) -> Option<Duration> {
        Some(self.wire.time_without_pacing())
    }

    fn associate(&self) -> Result<Box<dyn Element>, RigError> {
        let mut wire = self.wire.another();
        wire.open()?;
        Ok(Box::new(Self { wire, translation: self.translation.clone(), unreadable_events: 0 }))
    }

    fn close(&mut self) -> Result<(), RigError> {
        self.wire.close()
    }
}
