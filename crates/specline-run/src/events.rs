//! Judges the events that follow a trigger.

use std::time::Duration;

use itertools::Itertools;
use specline_element::Event;
use specline_procedure::{EventCheck, EventSource};

use crate::answer::received;
use crate::conversation::{Attempt, Conversation, Setback};
use crate::step::RunningLine;
use crate::{Reason, Record, Symptom, Verdict, describe};

/// An element that floods the link must not hold the run for ever.
const MOST_EVENTS: usize = 100_000;

/// What a line still waits for, or watches out for.
struct Watch<'w> {
    check: &'w EventCheck<'w>,
    /// The last event of its kind that did not match.
    near_miss: Option<String>,
}

impl Watch<'_> {
    fn end(&self) -> Duration {
        self.check.limit.saturating_add(if self.check.is_wanted { EventCheck::GRACE } else { Duration::ZERO })
    }

    fn failure(&self, symptom: Symptom, actual: impl ToString) -> Setback {
        Setback::failure(symptom, self.check.expectation.wording(), actual)
    }

    fn unseen(&self, actual: String) -> Setback {
        Setback::Judged(
            Verdict::Inconclusive,
            Reason::new(Symptom::EventsLost, self.check.expectation.wording(), actual),
        )
    }
}

impl Conversation<'_> {
    /// Takes the events that have come so far, so that none of them is credited to this line.
    pub(crate) fn begin_listening(&mut self, line: &mut RunningLine<'_>) -> Attempt {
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
        Err(Setback::Judged(Verdict::Inconclusive, reason))
    }

    fn next_event(&mut self, wait: Duration) -> Attempt<Option<Event>> {
        let event = self.state.released(|| self.element.next_event(wait))?;
        // Every branch sees every event, so those of a block are journalled where they are pooled.
        if let Some(event) = event.as_ref().filter(|_| self.lane.is_none()) {
            self.record(Record::Event(describe::event(self.model, event)));
        }
        Ok(event)
    }

    /// Judges the events of a line. Their time counts from its reply. For a WAIT, this takes at least the time of that.
    pub(crate) fn check_events(&mut self, checks: &[EventCheck<'_>], line: &mut RunningLine<'_>) -> Attempt {
        checks.iter().try_for_each(|check| self.check_references(check.expectation))?;
        let mut watches = checks.iter().map(|check| Watch { check, near_miss: None }).collect_vec();
        let mut waited = Duration::ZERO;
        let mut events = 0;
        while let Some(end) = watches.iter().map(Watch::end).min() {
            self.may_go_on()?;
            let wait = self.part_of(end.saturating_sub(waited));
            let before = self.now();
            let Some(event) = self.next_event(wait)? else {
                waited = waited.saturating_add(wait);
                self.may_go_on()?;
                for watch in watches.extract_if(.., |watch| watch.end() <= waited) {
                    self.end_watch(&watch, line)?;
                }
                continue;
            };
            waited = waited.saturating_add(self.now().saturating_sub(before).min(wait));
            self.credit(&mut watches, &event, waited, line)?;
            events += 1;
            if let Some(watch) = watches.first().filter(|_| events > MOST_EVENTS) {
                return Err(
                    watch.unseen(format!("more than {MOST_EVENTS} other events, after which none was looked at"))
                );
            }
        }
        if !waited.is_zero() {
            self.state.readings.changes += 1;
        }
        self.pause(line.step.form.operation.pause().saturating_sub(waited))
    }

    /// Judges a watch whose time is over, and in which no matching event was seen.
    fn end_watch(&mut self, watch: &Watch<'_>, line: &mut RunningLine<'_>) -> Attempt {
        let lost = self.element.dropped_events().saturating_sub(line.events_lost);
        if lost > 0 {
            return Err(watch.unseen(format!("{lost} events were lost unseen, and it may be among them")));
        } else if !watch.check.is_wanted {
            return Ok(());
        }
        let actual = watch.near_miss.clone().unwrap_or_else(|| format!("no such event within {:?}", watch.end()));
        let excuse = watch.check.excuse(self.model, line.step).filter(|_| watch.near_miss.is_none());
        match self.unless_excused(watch.failure(Symptom::NoEvent, actual), excuse, line) {
            skip @ Setback::Judged(Verdict::Skip, _) => drop(line.postponed.get_or_insert(skip)),
            failure => return Err(failure),
        }
        Ok(())
    }

    /// One event meets one expectation.
    fn credit(
        &self,
        watches: &mut Vec<Watch<'_>>,
        event: &Event,
        waited: Duration,
        line: &mut RunningLine<'_>,
    ) -> Attempt {
        let model = self.model;
        let mut met = None;
        for (index, watch) in watches.iter_mut().enumerate() {
            let EventCheck { expectation, notification, is_wanted, source, .. } = *watch.check;
            let notification = &model[notification];
            if notification.head.known_oid() != Some(&event.event_type) || !self.is_from(source, event, line) {
                continue;
            }
            let is_match = match (notification.information.clone().ok().flatten(), &event.information) {
                (Some(ty), Some(octets)) => self.matches(expectation, ty, &received(model, ty, octets)?)?,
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
            // A refused CREATE with no `AT` has no object, so any new one of its class would be its doing.
            EventSource::Own => {
                own.map_or_else(|| line.step.form.operation.class().is_some_and(is_of), |own| *own == event.name)
            }
            EventSource::OwnOrInside => own.is_some_and(|own| own.contains(&event.name)),
            EventSource::Named(_, name) => *name == event.name,
            EventSource::Class(class) => is_of(class),
        }
    }
}
