//! Turns what the rules say of a step into expectations.

use std::time::Duration;

use itertools::Itertools;
use specline_case::{Expectation, Expected, Operation, OtherObject, Pattern, Step};
use specline_rules::code::Code;
use specline_rules::react::PredictedAnswer;
use specline_rules::rules::{Denial, RuledObject, member_of};
use specline_rules::time;
use specline_source::Span;

use super::CasePlayer;
use crate::rehearsal::element::{Place, StepResult};

/// How long a line watches for an event that must not come, in milliseconds. That is enough to see one which follows
/// the reply at once.
const NO_EVENT_WINDOW: Code = 50;

impl<'c> CasePlayer<'c> {
    /// The expectations that the rules give a step, except those that it already has.
    pub(super) fn expectations(
        &mut self,
        step: &Step,
        result: &mut StepResult<'c>,
        is_racing: bool,
        is_draft: bool,
    ) -> Vec<Expectation> {
        let rules = self.element.rules;
        let form = &*step.form;
        let changed = match (result.place, form.operation) {
            (Some(place), Operation::Modify(_, attribute, _)) => {
                rules.names.slot_of(place.object, attribute).map(|slot| (place.world, slot))
            }
            _ => None,
        };
        let direct = [self.answer(step, result), changed.and_then(|changed| self.value(changed, result))];
        let direct = direct.into_iter().flatten();
        let mut all = direct
            .map(|(what, pattern)| Expectation::new(rules.model(), &form.span, what, None, pattern, None))
            .collect_vec();
        let wait = if let Operation::Wait(_, time) = form.operation { Some(time::millis(time)) } else { None };
        let is_concerned = result.trigger.is_some() && !matches!(result.answer, PredictedAnswer::Silent)
            || wait.is_some_and(|time| time > 0);
        if is_concerned && !is_racing {
            let is_stable = self.element.worlds.all.iter().all(|world| rules.is_stable(&world.state.now));
            let within = (result.tolerance > 0).then(|| time::duration(result.tolerance));
            let events = if self.has_events { self.events(step, result, (wait, within), is_stable) } else { vec![] };
            let is_watching = events.iter().any(|expectation| matches!(expectation.what, Expected::NoEvent(_)));
            all.extend(events);
            let worlds = (0..self.element.worlds.all.len()).filter(|&world| {
                is_stable && (wait.is_some() || result.place.is_some_and(|place| place.world == world))
            });
            for world in worlds {
                let is_read = |slot| {
                    self.slot_usage.is_written[slot]
                        && self.relied_on.contains_key(&(world, slot))
                        && changed != Some((world, slot))
                };
                all.extend(self.objects(
                    &form.span,
                    (world, self.element.state(world)),
                    result.place,
                    &is_read,
                    within,
                ));
            }
            if is_watching && is_draft && wait.is_none() {
                self.element.wait_until(result, NO_EVENT_WINDOW);
            }
        }
        let bare = |expectation: &Expectation| expectation.wording().split_whitespace().collect::<String>();
        let stated = form.expectations.iter().map(bare).collect_vec();
        all.retain(|expectation| stated.is_empty() || !stated.contains(&bare(expectation)));
        all
    }

    /// The expectation of the step's answer, unless the line's own expectations cover it.
    fn answer(&self, step: &Step, result: &StepResult<'_>) -> Option<(Expected, Pattern)> {
        let form = &step.form;
        let what = match &result.answer {
            _ if !result.is_ruled => return None,
            PredictedAnswer::Open if !form.expectations.iter().any(Expectation::is_about_answer) => Expected::Any,
            PredictedAnswer::Refused(..) if form.expects_any() => return None,
            PredictedAnswer::Refused(Denial::Any, _) if !form.expects_error() => Expected::Error(None),
            PredictedAnswer::Refused(Denial::Error(error), _) => Expected::Error(Some(*error)),
            PredictedAnswer::Refused(Denial::Specific(parameter), given) => {
                return Some((Expected::SpecificError(*parameter), self.element.rules.names.codes.pattern(given)));
            }
            PredictedAnswer::Done(given) if !given.is_empty() => {
                return Some((Expected::Reply, self.element.rules.names.codes.pattern(given)));
            }
            _ => return None,
        };
        Some((what, Pattern::default()))
    }

    /// The expectation of the value of the line's attribute, if a rule has overridden the value that the line sends.
    fn value(&self, (world, slot): (usize, usize), result: &StepResult<'_>) -> Option<(Expected, Pattern)> {
        let rules = self.element.rules;
        let names = &self.element.rules.names;
        let mut assignments = result.fired.iter().flat_map(|&rule| &rules.rules[rule].assignments);
        let is_overridden =
            matches!(result.answer, PredictedAnswer::Done(_)) && assignments.any(|assignment| assignment.slot == slot);
        names.readable(slot).filter(|_| is_overridden)?;
        let criterion = names.codes.criterion(&[], "", names.slots[slot].ty, self.element.state(world)[slot]);
        Some((Expected::Value, Pattern { criteria: Vec::from_iter(criterion) }))
    }

    /// The expectations of the events that must come, and of those that must not.
    fn events(
        &self,
        step: &Step,
        result: &StepResult<'_>,
        (wait, within): (Option<Code>, Option<Duration>),
        is_stable: bool,
    ) -> Vec<Expectation> {
        let rules = self.element.rules;
        let mut all = vec![];
        let Some(world) = result.place.map(|place| place.world).or(wait.map(|_| 0)) else { return all };
        for (object, id) in rules.events() {
            let is_it =
                |stated: &Expectation| matches!(stated.what, Expected::Event(it) | Expected::NoEvent(it) if it == id);
            if step.form.expectations.iter().any(is_it) {
                continue;
            }
            let place = Place { world, object };
            let source = self.other_object(place, result.place);
            let expect =
                |what, pattern, within| Expectation::new(rules.model(), &step.form.span, what, source, pattern, within);
            let emitted = result.events.iter().filter(|(_, emitted_in, event)| {
                (*emitted_in, event.emission.object, event.emission.notification) == (world, object, id)
            });
            let is_quiet = emitted.clone().next().is_none();
            // An event is forbidden only if a rule of the trigger's own state machine can emit it.
            let is_near = result.trigger.is_none_or(|trigger| {
                let mut emitters = rules.rules.iter().enumerate().filter(|(_, rule)| {
                    rule.emissions.iter().any(|emission| (emission.object, emission.notification) == (object, id))
                });
                let machine = self.slot_usage.machine_of_trigger(trigger);
                emitters.any(|(index, _)| self.slot_usage.machine_of_rule(rules, index) == machine)
            });
            let exists = rules.names.objects[object].presence.is_none_or(|slot| self.element.state(world)[slot] == 1);
            if is_quiet && is_stable && is_near && exists && self.element.is_governed(step, result, Some(place), id) {
                all.push(expect(
                    Expected::NoEvent(id),
                    Pattern::default(),
                    wait.is_none().then(|| time::duration(NO_EVENT_WINDOW)),
                ));
            }
            let due = emitted.filter(|(at, _, event)| *at <= wait.unwrap_or(0) && event.is_certain).take(10);
            all.extend(
                due.map(|(.., event)| expect(Expected::Event(id), rules.names.codes.pattern(&event.parts), within)),
            );
        }
        all
    }

    /// The class and name of the object at `place`, or `None` if that is the line's `own` object.
    fn other_object(&self, place: Place, own: Option<Place>) -> Option<OtherObject<'_>> {
        let name = self.element.worlds.all[place.world].names[place.object].as_ref();
        (own != Some(place)).then_some((self.element.rules.names.objects[place.object].class, name))
    }

    /// `OBJECT` expectations that the slots for which `is_read` is true have their values in `state`. There is one for
    /// each object that has such a slot.
    pub(super) fn objects(
        &self,
        span: &Span,
        (world, state): (usize, &[Code]),
        own: Option<Place>,
        is_read: &dyn Fn(usize) -> bool,
        within: Option<Duration>,
    ) -> Vec<Expectation> {
        let model = self.element.rules.model();
        let names = &self.element.rules.names;
        let expectation = |(index, object): (usize, &RuledObject)| {
            let criterion = |&slot: &usize| {
                let (_, member) = member_of(model, object.class, names.readable(slot).filter(|_| is_read(slot))?.1)?;
                names.codes.criterion(
                    std::slice::from_ref(member),
                    &names.slots[slot].selector,
                    names.slots[slot].ty,
                    state[slot],
                )
            };
            let pattern = Pattern { criteria: object.attributes.iter().filter_map(criterion).collect() };
            let (what, pattern) =
                match object.presence.filter(|&slot| is_read(slot) && object.name.is_some()).map(|slot| state[slot]) {
                    Some(0) => (Expected::NoObject(object.class), Pattern::default()),
                    presence if presence == Some(1) || !pattern.is_empty() => (Expected::Object(object.class), pattern),
                    _ => return None,
                };
            let other = self.other_object(Place { world, object: index }, own);
            Some(Expectation::new(model, span, what, other, pattern, within))
        };
        names.objects.iter().enumerate().filter_map(expectation).collect()
    }
}
