//! Has events forwarded to the runner (X.734), and judges those that follow a trigger.

use std::ops::Range;
use std::time::Duration;

use itertools::Itertools;
use specline_case::element::{AttributeValue, Event, Naming, Request, Service};
use specline_case::{Address, Expectation, Expected, Form, Operation, Step};
use specline_gdmo::x721::{DESTINATION, EVENT_FORWARDING_DISCRIMINATOR};
use specline_gdmo::{Id, Notification, ObjectName};

use crate::conversation::{Attempt, Conversation, Setback};
use crate::record::Purpose;
use crate::{Debt, Object, Record, Symptom, describe, judge};

/// How much longer a missing event is waited for, lest it be taken for the next trigger's.
const GRACE: Duration = Duration::from_secs(10);
/// An element that floods the link must not hold the run for ever.
const MOST_EVENTS: usize = 100_000;

/// Whether a request creates a discriminator that forwards to the manager of this title.
pub(crate) fn forwards_to(request: &Request, title: &[u8]) -> bool {
    let Service::Create { attributes, .. } = &request.service else { return false };
    let holds_title = |octets: &[u8]| octets.windows(title.len().max(1)).any(|part| part == title);
    attributes.iter().any(|held| DESTINATION.is(&held.attribute) && holds_title(&held.value))
}

pub(crate) fn expects_events(form: &Form) -> bool {
    form.expectations.iter().any(|own| matches!(own.what, Expected::Event(_) | Expected::NoEvent(_)))
}

/// What a line still waits for, or watches out for.
struct Watch<'w> {
    expectation: &'w Expectation,
    notification: Id<Notification>,
    is_wanted: bool,
    limit: Duration,
    /// The last event of its kind that did not match.
    near_miss: Option<String>,
}

impl<'w> Watch<'w> {
    fn new(expectation: &'w Expectation, operation: Operation) -> Option<Self> {
        let (Expected::Event(notification) | Expected::NoEvent(notification)) = expectation.what else { return None };
        let is_wanted = matches!(expectation.what, Expected::Event(_));
        let limit = operation.pause() + expectation.event_time(operation);
        Some(Self { expectation, notification, is_wanted, limit, near_miss: None })
    }

    fn end(&self) -> Duration {
        self.limit.saturating_add(if self.is_wanted { GRACE } else { Duration::ZERO })
    }

    fn failure(&self, symptom: Symptom, actual: impl ToString) -> Setback {
        Setback::failure(symptom, self.expectation.wording(), actual)
    }

    fn missed(&self) -> Setback {
        let nothing = || format!("no such event within {:?}", self.end());
        self.failure(Symptom::NoEvent, self.near_miss.clone().unwrap_or_else(nothing))
    }
}

impl Conversation<'_> {
    /// Events are forwarded only while they are expected, so that other lines leave none behind.
    pub(crate) fn arrange_forwarding(&mut self, form: &Form, near: &ObjectName) -> Attempt {
        let is_arranged = !form.nest.is_empty() && !self.state.progress.has_own_forwarding;
        if is_arranged { Ok(()) } else { self.forward(expects_events(form).then_some(near)) }
    }

    /// The same for all the lines of a block at once.
    pub(crate) fn arrange_block_forwarding(&mut self, steps: &[Step], mut block: Range<usize>) -> Attempt {
        let Some(index) = block.find(|&index| expects_events(&steps[index].form)) else { return self.forward(None) };
        // The object may be yet to come, and only helps to place the discriminator.
        let near = match steps[index].form.operation.class().map(|class| self.object_of(steps, index, class)) {
            Some(Ok(object)) => object.name,
            Some(Err(Setback::Judged(..))) | None => ObjectName::default(),
            Some(Err(setback)) => return Err(setback),
        };
        self.forward(Some(&near))
    }

    /// Has events forwarded, by a discriminator `near` this object; or with none, no longer.
    pub(crate) fn forward(&mut self, near: Option<&ObjectName>) -> Attempt {
        let progress = &mut self.state.progress;
        match near.filter(|_| !progress.has_own_forwarding) {
            None => progress.forwarding.take().map_or(Ok(()), |number| self.pay(number)),
            Some(_) if progress.forwarding.is_some() => Ok(()),
            Some(near) => self.start_forwarding(near).map(|number| self.state.progress.forwarding = Some(number)),
        }
    }

    /// Creates a discriminator that forwards all to the runner. Gives the number of the debt to delete it.
    fn start_forwarding(&mut self, near: &ObjectName) -> Attempt<u64> {
        let attributes = vec![AttributeValue { attribute: DESTINATION.oid(), value: self.element.manager_title() }];
        let top = ObjectName(near.0.iter().take(1).cloned().collect());
        let class = EVENT_FORWARDING_DISCRIMINATOR.oid();
        let (mut refusal, others) = (String::new(), self.usual_census()?.complete(&class));
        for (naming, name) in [(Naming::Automatic, ObjectName::default()), (Naming::Superior, top)] {
            let request = Request::to(
                class.clone(),
                name,
                Service::Create { naming, attributes: attributes.clone(), reference: None },
            );
            let unnamed = self.owe(others.clone().map_or(Debt::Unnamed(class.clone()), Debt::Forwarding));
            let reply = self.ask_owing(Purpose::Forward, &request, Some(unnamed))?;
            match (reply.refusal, reply.name) {
                (Some(why), _) => refusal = describe::refusal(self.model, &why),
                (None, Some(name)) => return Ok(self.name_creation(unnamed, Object { class, name })),
                (None, None) => {
                    return Err(Setback::blocked(Symptom::NoForwarding, "the discriminator's name", "none"));
                }
            }
            self.settle(unnamed);
        }
        Err(Setback::blocked(Symptom::NoForwarding, "to create an eventForwardingDiscriminator", refusal))
    }

    /// Finds the discriminator whose name never came, and owes its deletion. Says whether the element let it look.
    pub(crate) fn find_forwarding(&mut self, others: &[Object]) -> Attempt<bool> {
        let Some(all) = self.take_census()?.complete(&EVENT_FORWARDING_DISCRIMINATOR.oid()) else { return Ok(false) };
        for object in all.into_iter().filter(|object| !others.contains(object)) {
            let reply = self.get(Purpose::Probe, &object, vec![DESTINATION.oid()])?;
            match reply.attribute(&DESTINATION.oid()) {
                Some(title) if title == self.element.manager_title() => drop(self.owe(Debt::Object(object))),
                Some(_) => {}
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Takes the events that have come so far, so that none of them is credited to the next trigger.
    pub(crate) fn drain_events(&mut self) -> Attempt {
        for _ in 0..MOST_EVENTS {
            if self.next_event(Duration::ZERO)?.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn next_event(&mut self, wait: Duration) -> Attempt<Option<Event>> {
        let event = self.state.released(|| self.element.next_event(wait))?;
        // Every branch sees every event, so those of a block are journalled where they are pooled.
        let own = event.as_ref().filter(|_| self.lane.is_none());
        own.into_iter().for_each(|event| self.record(Record::Event(describe::event(self.model, event))));
        Ok(event)
    }

    /// Judges the events that follow a trigger to `object`. Their time counts from its reply. For a WAIT, it
    /// takes at least the time of that.
    pub(crate) fn check_events(&mut self, form: &Form, object: &ObjectName) -> Attempt {
        let mut watches = form.expectations.iter().filter_map(|own| Watch::new(own, form.operation)).collect_vec();
        let (mut waited, mut events) = (Duration::ZERO, 0);
        while let Some(end) = watches.iter().map(Watch::end).min() {
            self.may_go_on()?;
            let (wait, before) = (self.part_of(end.saturating_sub(waited)), self.now());
            let event = self.next_event(wait)?;
            let passed = if event.is_some() { self.now().saturating_sub(before).min(wait) } else { wait };
            waited = waited.saturating_add(passed);
            events += usize::from(event.is_some());
            if let Some(event) = &event {
                self.credit(&mut watches, event, is_about(form, object, event), waited)?;
            }
            if event.is_none() || events > MOST_EVENTS {
                self.may_go_on()?;
                let is_over = |watch: &mut Watch<'_>| watch.end() <= waited || events > MOST_EVENTS;
                let over = watches.extract_if(.., is_over).collect_vec();
                over.iter().find(|watch| watch.is_wanted).map_or(Ok(()), |watch| Err(watch.missed()))?;
            }
        }
        self.pause(form.operation.pause().saturating_sub(waited))
    }

    /// One event meets one expectation. `is_own` says that it is from the line's object.
    fn credit(&self, watches: &mut Vec<Watch<'_>>, event: &Event, is_own: bool, waited: Duration) -> Attempt {
        let (model, mut met) = (self.model, None);
        for (index, watch) in watches.iter_mut().enumerate() {
            let notification = &model[watch.notification];
            let is_from_source = match (watch.expectation.source, &watch.expectation.at) {
                (None, _) => is_own,
                (_, Some(Address::Name(name))) => event.name == *name,
                (Some(source), _) => model.registered_as(&event.class).iter().any(|&class| model.is_a(class, source)),
            };
            if notification.head.known_oid() != Some(&event.event_type) || !is_from_source {
                continue;
            }
            let is_match = match notification.information.clone().ok().flatten().zip(event.information.as_ref()) {
                Some((ty, octets)) => {
                    watch.expectation.pattern.test(self.past(), ty, &judge::received(model, ty, octets)?).is_ok()
                }
                None => !watch.expectation.has_clauses(),
            };
            match (is_match, watch.is_wanted) {
                (false, _) => watch.near_miss = Some(describe::event(model, event).text),
                (true, true) => met = met.or(Some(index)),
                (true, false) => return Err(watch.failure(Symptom::UnwantedEvent, describe::event(model, event).text)),
            }
        }
        match met.map(|index| watches.remove(index)) {
            Some(watch) if waited > watch.limit => {
                Err(watch.failure(Symptom::Late, format!("it came after {waited:?}")))
            }
            _ => Ok(()),
        }
    }
}

/// Whether an event is from the line's object, or from one that its action made or changed inside that.
fn is_about(form: &Form, object: &ObjectName, event: &Event) -> bool {
    event.name == *object || matches!(form.operation, Operation::Action(..)) && object.contains(&event.name)
}
