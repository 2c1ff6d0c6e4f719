//! Judges the events that follow a trigger.

use std::time::Duration;

use itertools::Itertools;
use specline_element::Event;
use specline_procedure::{EventCheck, EventSource};

use crate::answer::decode_received;
use crate::executor::{Executor, StepError, StepResult};
use crate::step::RunningLine;
use crate::{Reason, Record, Symptom, Verdict, describe};

/// The most events that are read in one go, so that an element which floods the link cannot hold up the run for ever.
const MOST_EVENTS: usize = 100_000;

/// An `EXPECT EVENT` or `EXPECT NO EVENT` that is not decided yet.
struct EventWatch<'w> {
    check: &'w EventCheck<'w>,
    /// The last event of the right type and source that did not match the clauses.
    near_miss: Option<String>,
}

impl EventWatch<'_> {
    /// How long to watch. An expected event gets extra time, so that a late one is reported as late.
    fn end(&self) -> Duration {
        self.check.limit.saturating_add(if self.check.is_wanted { EventCheck::GRACE } else { Duration::ZERO })
    }

    fn failure(&self, symptom: Symptom, actual: impl ToString) -> StepError {
        StepError::failure(symptom, self.check.expectation.wording(), actual)
    }

    /// The verdict when some events were not seen, so that the absence of a match proves nothing.
    fn inconclusive(&self, actual: String) -> StepError {
        let reason = Reason::new(Symptom::EventsLost, self.check.expectation.wording(), actual);
        StepError::Judged(Verdict::Inconclusive, reason)
    }
}

impl Executor<'_> {
    /// Drains the events that have come so far, so that none of them counts for this line.
    pub(crate) fn begin_listening(&mut self, line: &mut RunningLine<'_>) -> StepResult {
        line.differences = self.state.readings.differences;
        for _ in 0..MOST_EVENTS {
            if self.next_event(Duration::ZERO)?.is_none() {
                line.events_lost = self.element.dropped_events();
                return Ok(());
            }
        }
        if !line.procedure.watches_events(line.index) {
            return Ok(());
        }
        let reason =
            Reason::new(Symptom::EventsLost, "a pause in the events", format!("more than {MOST_EVENTS} of them"));
        Err(StepError::Judged(Verdict::Inconclusive, reason))
    }

    fn next_event(&mut self, wait: Duration) -> StepResult<Option<Event>> {
        let event = self.state.unlocked(|| self.element.next_event(wait))?;
        if let Some(transcript) = &mut self.state.transcript {
            transcript.events.extend(event.clone());
        }
        // In a block with branches, every branch sees every event. The thread that pools them journals each one once.
        if let Some(event) = event.as_ref().filter(|_| self.link.is_none()) {
            self.record(Record::Event(describe::event(self.model, event)));
        }
        Ok(event)
    }

    /// Waits for a line's events and judges them. Time counts from the reply. A WAIT line takes at least its own time.
    pub(crate) fn check_events(&mut self, checks: &[EventCheck<'_>], line: &mut RunningLine<'_>) -> StepResult {
        for check in checks {
            self.check_references(check.expectation)?;
        }
        let mut watches = checks.iter().map(|check| EventWatch { check, near_miss: None }).collect_vec();
        let mut waited = Duration::ZERO;
        let mut events = 0;
        while let Some(end) = watches.iter().map(EventWatch::end).min() {
            self.check_may_continue()?;
            let wait = self.next_wait_slice(end.saturating_sub(waited));
            let before = self.now();
            let Some(event) = self.next_event(wait)? else {
                waited = waited.saturating_add(wait);
                self.check_may_continue()?;
                for watch in watches.extract_if(.., |watch| watch.end() <= waited) {
                    self.end_watch(&watch, line)?;
                }
                continue;
            };
            waited = waited.saturating_add(self.now().saturating_sub(before).min(wait));
            self.match_event(&mut watches, &event, waited, line)?;
            events += 1;
            if let Some(watch) = watches.first().filter(|_| events > MOST_EVENTS) {
                let actual = format!("more than {MOST_EVENTS} other events, after which none was looked at");
                return Err(watch.inconclusive(actual));
            }
        }
        if !waited.is_zero() {
            self.state.readings.changes += 1;
        }
        self.pause(line.step.form.operation.pause().saturating_sub(waited))
    }

    /// Judges a watch whose time ended without a matching event.
    fn end_watch(&mut self, watch: &EventWatch<'_>, line: &mut RunningLine<'_>) -> StepResult {
        let lost = self.element.dropped_events().saturating_sub(line.events_lost);
        if lost > 0 {
            return Err(watch.inconclusive(format!("{lost} events were lost unseen, and it may be among them")));
        }
        if !watch.check.is_wanted {
            return Ok(());
        }
        let actual = watch.near_miss.clone().unwrap_or_else(|| format!("no such event within {:?}", watch.end()));
        let excuse = watch.check.excuse(self.model, line.step).filter(|_| watch.near_miss.is_none());
        match self.unless_excused(watch.failure(Symptom::NoEvent, actual), excuse, line) {
            skip @ StepError::Judged(Verdict::Skip, _) => {
                line.postponed.get_or_insert(skip);
                Ok(())
            }
            failure => Err(failure),
        }
    }

    /// Compares an event with every watch. It satisfies at most one `EXPECT EVENT`: the first that it matches.
    fn match_event(
        &self,
        watches: &mut Vec<EventWatch<'_>>,
        event: &Event,
        waited: Duration,
        line: &mut RunningLine<'_>,
    ) -> StepResult {
        let model = self.model;
        let mut met = None;
        for (index, watch) in watches.iter_mut().enumerate() {
            let EventCheck { expectation, notification, is_wanted, source, .. } = *watch.check;
            let notification = &model[notification];
            if notification.head.known_oid() != Some(&event.event_type) || !self.is_from(source, event, line) {
                continue;
            }
            let is_match = match (notification.information.clone().ok().flatten(), &event.information) {
                (Some(ty), Some(octets)) => self.matches(expectation, ty, &decode_received(model, ty, octets)?)?,
                _ => !expectation.has_clauses(),
            };
            match (is_match, is_wanted) {
                (false, _) => watch.near_miss = Some(describe::event(model, event).text),
                (true, true) => met = met.or(Some(index)),
                (true, false) => return Err(watch.failure(Symptom::UnwantedEvent, describe::event(model, event).text)),
            }
        }
        let Some(watch) = met.map(|index| watches.remove(index)) else { return Ok(()) };
        line.has_seen_event = true;
        if waited > watch.check.limit {
            Err(watch.failure(Symptom::Late, format!("it came after {waited:?}")))
        } else {
            Ok(())
        }
    }

    fn is_from(&self, source: EventSource<'_>, event: &Event, line: &RunningLine<'_>) -> bool {
        let own = line.object.as_ref().map(|object| &object.name);
        let is_of = |class| self.model.registered_as(&event.class).iter().any(|&own| self.model.is_a(own, class));
        match source {
            // A refused CREATE with no `AT` has no object. An event from any object of its class then counts as its
            // own.
            EventSource::Own => {
                own.map_or_else(|| line.step.form.operation.class().is_some_and(is_of), |own| *own == event.name)
            }
            EventSource::OwnOrInside => own.is_some_and(|own| own.contains(&event.name)),
            EventSource::Named(_, name) => *name == event.name,
            EventSource::Class(class) => is_of(class),
        }
    }
}
