//! Puts what the rules make of a step into the words of `EXPECT`.

use super::Completion;
use crate::code::Code;
use crate::react::Answer;
use crate::rehearsal::stage::{Happening, Place};
use crate::time;
use itertools::Itertools;
use specline_case::{Expectation, Expected, Operation, Step};
use std::fmt::Write;

/// How long a line watches out for an event that must not come. One that follows a reply at once is then seen.
const WATCH: Code = 50;

impl<'c> Completion<'c> {
    /// The `EXPECT` parts that a step lacks, each with a space before it.
    pub(super) fn expectations(
        &mut self,
        step: &Step,
        happening: &mut Happening<'c>,
        is_racing: bool,
        is_draft: bool,
    ) -> String {
        let (rules, form) = (self.stage.rules, &*step.form);
        let has = |is_it: &dyn Fn(Expected) -> bool| form.expectations.iter().any(|own| is_it(own.what));
        let mut parts = vec![];
        match &happening.answer {
            _ if !happening.is_ruled => {}
            Answer::Open if !form.expects_error() && !has(&|own| matches!(own, Expected::Reply)) => {
                parts.push("ANY".to_owned())
            }
            Answer::Refused(_) if form.expects_any() => {}
            Answer::Refused(denial) if *denial != crate::Denial::Any || !form.expects_error() => {
                parts.push(rules.denial_text(*denial))
            }
            Answer::Done(given) if !given.is_empty() => parts.push(rules.answer_text(&happening.answer)),
            _ => {}
        }
        let own = happening
            .place
            .zip(form.operation.attribute())
            .and_then(|(place, own)| Some((place, rules.names.slot_of(place.object, own)?)));
        let is_overridden =
            |slot| happening.fired.iter().flat_map(|&rule| &rules.rules[rule].assignments).any(|own| own.slot == slot);
        if let (Some((place, slot)), Answer::Done(_), Operation::Modify(..)) = (own, &happening.answer, form.operation)
            && is_overridden(slot)
            && rules.names.readable(slot).is_some()
        {
            let clause = rules.names.codes.clause("", rules.names.slots[slot].ty, self.stage.state(place.world)[slot]);
            parts.push(format!("VALUE{}", clause.unwrap_or_default()));
        }
        let wait = if let Operation::Wait(_, time) = form.operation { Some(time::millis(time)) } else { None };
        let is_calm = self.stage.worlds.all.iter().all(|world| rules.is_calm(&world.state.now));
        let is_concerned = happening.trigger.is_some() && !matches!(happening.answer, Answer::Silent)
            || wait.is_some_and(|time| time > 0);
        let mut is_watching = false;
        if is_concerned && !is_racing {
            let within = Some(happening.tolerance)
                .filter(|&own| own > 0)
                .map(|own| format!(" WITHIN {}", time::text(own)))
                .unwrap_or_default();
            if self.has_events {
                is_watching = self.events(step, happening, (wait, &within), is_calm, &mut parts);
            }
            let checked = own
                .filter(|_| matches!(form.operation, Operation::Modify(..)))
                .map(|(place, slot)| (place.world, slot));
            let is_read = |world, slot| {
                self.footprints.is_written[slot]
                    && self.relied_on.contains_key(&(world, slot))
                    && checked != Some((world, slot))
            };
            let worlds = (0..self.stage.worlds.all.len())
                .filter(|&world| is_calm && (wait.is_some() || happening.place.is_some_and(|own| own.world == world)));
            for world in worlds {
                let objects =
                    self.objects(world, self.stage.state(world), happening.place, &|slot| is_read(world, slot));
                parts.extend(objects.into_iter().map(|object| object + &within));
            }
        }
        if is_watching && is_draft && wait.is_none() {
            self.stage.wait_until(happening, WATCH);
        }
        let bare = |text: &str| text.split_whitespace().collect::<String>();
        let stated = form.expectations.iter().map(|own: &Expectation| bare(&own.text.to_string())).collect_vec();
        parts.iter().map(|part| format!(" EXPECT {part}")).filter(|part| !stated.contains(&bare(part))).collect()
    }

    /// Adds the events that must and must not come. Says whether any must not.
    fn events(
        &self,
        step: &Step,
        happening: &Happening<'_>,
        (wait, within): (Option<Code>, &str),
        is_calm: bool,
        parts: &mut Vec<String>,
    ) -> bool {
        let (rules, mut is_watching) = (self.stage.rules, false);
        let Some(world) = happening.place.map(|place| place.world).or(wait.map(|_| 0)) else { return false };
        for (object, id) in rules.events() {
            let place = Place { world, object };
            let is_stated = step
                .form
                .expectations
                .iter()
                .any(|own| matches!(own.what, Expected::Event(it) | Expected::NoEvent(it) if it == id));
            let mut name = rules.model().reference(id);
            if happening.place != Some(place) {
                let _ = write!(name, " FROM {}", self.address(place));
            }
            let emitted = happening.events.iter().filter(|(_, own, event)| {
                (*own, event.emission.object, event.emission.notification) == (world, object, id)
            });
            let (is_quiet, due) = (
                emitted.clone().next().is_none(),
                emitted.filter(|(at, _, event)| *at <= wait.unwrap_or(0) && event.is_certain),
            );
            let is_near = happening.trigger.is_none_or(|trigger| {
                let mut emitters = rules.rules.iter().enumerate().filter(|(_, rule)| {
                    rule.emissions.iter().any(|own| (own.object, own.notification) == (object, id))
                });
                let group = self.footprints.group_of_trigger(trigger);
                emitters.any(|(index, _)| self.footprints.group_of_rule(rules, index) == group)
            });
            let exists = rules.names.objects[object].presence.is_none_or(|slot| self.stage.state(world)[slot] == 1);

            if is_stated {
                continue;
            } else if is_quiet
                && is_calm
                && is_near
                && exists
                && self.stage.is_governed(step, happening, Some(place), id)
            {
                is_watching = true;
                parts.push(format!(
                    "NO EVENT {name}{}",
                    if wait.is_some() { String::new() } else { format!(" WITHIN {}", time::text(WATCH)) }
                ));
            }
            parts.extend(
                due.take(10)
                    .map(|(.., event)| format!("EVENT {name}{}{within}", rules.names.codes.clauses(&event.parts))),
            );
        }
        is_watching
    }

    /// An object's class and name, as they follow `ON` or `FROM`.
    fn address(&self, Place { world, object }: Place) -> String {
        let model = self.stage.rules.model();
        let at = self.stage.worlds.all[world].names[object]
            .as_ref()
            .map(|name| format!(" AT {}", model.name_to_string(name)));
        format!("{}{}", model.reference(self.stage.rules.names.objects[object].class), at.unwrap_or_default())
    }

    /// An `OBJECT` expectation for each object that has slots to read, of the values that `state` has.
    pub(super) fn objects(
        &self,
        world: usize,
        state: &[Code],
        own: Option<Place>,
        is_read: &dyn Fn(usize) -> bool,
    ) -> Vec<String> {
        let names = &self.stage.rules.names;
        let expectation = |(index, object): (usize, &crate::rules::Object)| {
            let place = Place { world, object: index };
            let on = if own == Some(place) { String::new() } else { format!(" ON {}", self.address(place)) };
            let readable = object.attributes.iter().filter(|&&slot| is_read(slot) && names.readable(slot).is_some());
            let clauses: String = readable
                .filter_map(|&slot| names.codes.clause(&names.slots[slot].selector, names.slots[slot].ty, state[slot]))
                .collect();
            match object.presence.filter(|&slot| is_read(slot) && object.name.is_some()).map(|slot| state[slot]) {
                Some(0) => Some(format!("NO OBJECT{on}")),
                presence => (presence == Some(1) || !clauses.is_empty()).then(|| format!("OBJECT{on}{clauses}")),
            }
        };
        names.objects.iter().enumerate().filter_map(expectation).collect()
    }
}
