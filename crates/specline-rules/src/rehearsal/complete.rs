//! Plays a case, and writes into each of its lines what the rules expect of it.

use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use specline_case::{Address, Case, Expectation, Expected, Form, Operation, Phase, Step};
use specline_gdmo::{Class, Id};
use specline_source::{Diagnostic, Outcome, Span, Topic};

use super::judge::Objection;
use super::stage::{Happening, Place, Stage, racing};
use super::{Doubt, Rehearsed, Verdict};
use crate::code::{Code, is_value};
use crate::react::Answer;
use crate::rules::{Rules, SlotKind};
use crate::time;

/// How long a line watches out for an event that must not come. One that follows a reply at once is then seen.
const WATCH: Code = 50;
/// With a timer due sooner than this, nothing is expected that it would change.
const TOO_CLOSE: Code = 400;

/// Which slots each trigger has to do with.
pub(crate) struct Footprints {
    pub home: Vec<Code>,
    /// For each slot, a number that it shares with all that rules link it to.
    groups: Vec<usize>,
    /// The slots that a case has to leave as it found them.
    pub is_kept: Vec<bool>,
    is_written: Vec<bool>,
}

impl Footprints {
    pub(crate) fn new(rules: &Rules) -> Self {
        let slots = rules.names.slots.len();
        let mut groups = crate::search::classes::Groups::new(slots + rules.names.triggers.len());
        for (index, rule) in rules.rules.iter().enumerate() {
            let timer = rules.timers.iter().filter(|timer| timer.rule == index).map(|timer| timer.slot);
            groups.join(rules.slots_of(index).chain(timer).chain(rule.trigger.map(|trigger| slots + trigger)));
        }
        for (index, trigger) in rules.names.triggers.iter().enumerate() {
            groups.join(trigger.usual.iter().map(|(slot, _)| *slot).chain([slots + index]));
        }
        let read: FxHashSet<usize> =
            rules.rules.iter().flat_map(|rule| rule.variables()).filter_map(|own| own.slot()).collect();
        let assignments = || rules.rules.iter().flat_map(|rule| &rule.assignments);
        let is_loose = |slot: usize| {
            rules.names.slots[slot].kind == SlotKind::Hidden
                || assignments().any(|own| own.slot == slot && own.value.is_none())
        };
        Self {
            home: rules.home(),
            groups: (0..slots + rules.names.triggers.len()).map(|own| groups.find(own)).collect(),
            is_kept: (0..slots).map(|slot| read.contains(&slot) || !is_loose(slot)).collect(),
            is_written: (0..slots).map(|slot| rules.is_written(slot)).collect(),
        }
    }

    pub(crate) fn group_of_trigger(&self, trigger: usize) -> usize {
        self.groups[self.is_kept.len() + trigger]
    }

    pub(crate) fn group_of_slot(&self, slot: usize) -> usize {
        self.groups[slot]
    }

    /// Whether only `start` itself is as good as `start`.
    pub(crate) fn is_exact(&self, rules: &Rules, start: &[Code]) -> bool {
        !self.is_kept.contains(&false) && !start.contains(&crate::code::UNKNOWN) && rules.next_due(start).is_none()
    }

    /// Whether a state is as good as `start`. A timer that always runs need not be at the same point.
    pub(crate) fn is_back(&self, rules: &Rules, state: &[Code], start: &[Code]) -> bool {
        let is_free = |slot: usize| match rules.names.slots[slot].kind {
            SlotKind::Timer => is_value(start[slot]) && is_value(state[slot]),
            _ => !self.is_kept[slot],
        };
        (0..state.len()).all(|slot| state[slot] == start[slot] || start[slot] == crate::code::UNKNOWN || is_free(slot))
    }
}

/// Lines with more expectations. Cases share most of them, so each is read once.
#[derive(Default)]
pub(crate) struct Forms(Mutex<FxHashMap<Addition, [Arc<Form>; 2]>>);

/// A line's address, and what is added to it.
type Addition = (usize, String);

impl Forms {
    fn expecting(&self, rules: &Rules, form: &Arc<Form>, earlier: &[Step], text: String) -> Outcome<Arc<Form>> {
        const MOST_KEPT: usize = 10_000;
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // The line is kept with its entry, so that no other takes its address.
        let key = (Arc::as_ptr(form).addr(), text);
        if let Some([_, completed]) = known.get(&key) {
            return Ok(Arc::clone(completed));
        } else if known.len() == MOST_KEPT {
            known.clear();
        }
        let earlier = earlier.iter().map(|step| Arc::clone(&step.form)).collect_vec();
        let completed = Arc::new(form.expecting(rules.model(), &earlier, &key.1)?);
        known.insert(key, [Arc::clone(form), Arc::clone(&completed)]);
        Ok(completed)
    }
}

/// A WAIT line.
pub(crate) fn wait(phase: Phase, class: Option<Id<Class>>, time: Code, span: &Span) -> Arc<Form> {
    let operation = Operation::Wait(class, time::duration(time));
    let (span, label, nest, expectations) = (span.clone(), None, vec![], vec![]);
    Arc::new(Form { span, phase, label, nest, operation, syntax: None, reply: None, expectations })
}

/// A case as far as it has been played.
pub(crate) struct Completion<'c> {
    pub stage: Stage<'c>,
    footprints: &'c Footprints,
    forms: &'c Forms,
    case: &'c Case,
    /// With their expectations.
    pub steps: Vec<Step>,
    /// Each world's slots that the case has come to rely on; if true, on the value that they had before it.
    relied_on: FxHashMap<(usize, usize), bool>,
    /// Whether events can be expected. A case that forwards them itself may filter them.
    has_events: bool,
    pub fired: Vec<usize>,
    /// The slots that the runner will put back itself, each with its world, in the order in which the case changed them.
    pub changed: Vec<(usize, usize)>,
    lacking: Option<(usize, String)>,
    doubt: Option<Doubt>,
    failure: Option<Doubt>,
    /// The first thing that keeps the case from being written.
    pub problem: Option<Diagnostic>,
}

impl<'c> Completion<'c> {
    pub(crate) fn new(rules: &'c Rules, footprints: &'c Footprints, forms: &'c Forms, case: &'c Case) -> Self {
        let is_discriminator = |step: &Step| step.form.operation.name(rules.model()) == "eventForwardingDiscriminator";
        Self {
            stage: Stage::new(rules, footprints.home.clone()),
            footprints,
            forms,
            case,
            steps: Vec::with_capacity(case.steps.len()),
            relied_on: FxHashMap::default(),
            has_events: !case.steps.iter().any(is_discriminator),
            fired: vec![],
            changed: vec![],
            lacking: None,
            doubt: None,
            failure: None,
            problem: None,
        }
    }

    pub(crate) fn rehearse(mut self) -> Rehearsed {
        self.play_case(false, |_| {});
        let rules = self.stage.rules;
        let verdict = match (self.failure, self.doubt, self.stage.timed) {
            (Some(failure), ..) => Verdict::Failed(failure),
            (None, Some(doubt), _) => Verdict::Inconclusive(doubt),
            (None, None, Some(rule)) => Verdict::ProbablyPassed(rules.rules[rule].heading.name.clone()),
            (None, None, None) => Verdict::Passed,
        };
        Rehearsed { verdict, fired: self.fired.into_iter().unique().collect(), lacking: self.lacking }
    }

    /// Plays the case's own lines. `after` sees it after each.
    pub(crate) fn play_case(&mut self, is_draft: bool, mut after: impl FnMut(&Self)) {
        for (step, is_racing) in self.case.steps.iter().zip(racing(self.stage.rules, &self.case.steps)) {
            self.play(step, is_draft, is_racing);
            after(self);
        }
    }

    /// Plays a step. If it `is_draft` it gets the expectations that it lacks, and else they are only noted.
    pub(crate) fn play(&mut self, step: &Step, is_draft: bool, is_racing: bool) {
        let mut happening = self.stage.perform(step, is_racing);
        self.rely(step, &happening);
        let mut judged = self.stage.judge(step, &mut happening);
        if is_racing && let Err(objection) = &mut judged {
            (objection.is_failure, objection.said) =
                (false, "nothing of the order in which parallel branches run".into());
        }
        // A draft's line need not say that it is refused.
        let judged = judged
            .or_else(|own| if is_draft && own.is_failure && own.expectation.is_none() { Ok(()) } else { Err(own) });
        let is_contradicted = judged.as_ref().is_err_and(|objection| objection.is_failure);
        judged.unwrap_or_else(|objection| self.object(step, &happening, objection));
        let is_silent = is_contradicted || happening.flaw.is_some() || step.invalid.is_some();
        let text = if is_silent { String::new() } else { self.expectations(step, &mut happening, is_racing, is_draft) };
        self.fired.extend(&happening.fired);
        let mut step = step.clone();
        if !text.is_empty() && is_draft {
            match self.forms.expecting(self.stage.rules, &step.form, &self.steps, text) {
                Ok(form) => step.form = form,
                Err(problem) => _ = self.problem.get_or_insert(problem),
            }
        } else if !text.is_empty() {
            self.lacking.get_or_insert((self.steps.len(), text.trim_start().into()));
        }
        self.steps.push(step);
    }

    fn object(&mut self, step: &Step, happening: &Happening<'_>, objection: Objection<'_>) {
        let (rules, Objection { is_failure, expectation, said, rules: blamed }) = (self.stage.rules, objection);
        let blamed = if blamed.is_empty() { &happening.fired } else { &blamed };
        let blamed = blamed.iter().unique().take(10).map(|&rule| &rules.rules[rule].heading);
        let wanted = expectation.map_or("success".into(), |own| own.text.to_string().replacen("EXPECT ", "", 1));
        let doubt = Doubt {
            step: self.steps.len(),
            span: expectation.map_or_else(|| step.form.span.clone(), |own| own.text.span()),
            rules: blamed.map(|heading| (heading.name.clone(), heading.span.clone())).collect(),
            reason: match &happening.flaw {
                Some(flaw) => rules.flaw_text(flaw).0,
                None => format!("it expects {wanted}, and the rules say {said}"),
            },
            is_stated: expectation.is_some(),
        };
        if self.problem.is_none() && (is_failure || happening.flaw.is_some()) {
            let what = if is_failure { "this contradicts the rules" } else { "here the rules go wrong" };
            let error = Diagnostic::error(Topic::Meaning, &doubt.span, format!("{what}: {}", doubt.reason));
            let error = doubt.rules.iter().fold(error, |error, (_, span)| error.related(span, "this rule decides it"));
            let lines = self
                .case
                .steps
                .iter()
                .take(doubt.step + 1)
                .map(|step| format!("\n  {}", step.to_string(rules.model())));
            self.problem = Some(error.hint(format!("in a case that begins{}", lines.collect::<String>())));
        }
        if is_failure { &mut self.failure } else { &mut self.doubt }.get_or_insert(doubt);
    }

    /// Notes the slots on which the outcome of a step depends, and those that it will read back.
    fn rely(&mut self, step: &Step, happening: &Happening<'_>) {
        let (rules, footprints) = (self.stage.rules, self.footprints);
        let Some((Place { world, .. }, trigger)) = happening.place.zip(happening.trigger) else { return };
        self.changed.extend(rules.names.triggers[trigger].usual.iter().map(|(slot, _)| (world, *slot)));
        let group = footprints.group_of_trigger(trigger);
        let timers = rules.timers.iter().filter(|timer| footprints.groups[timer.slot] == group);
        let is_running = |slot: usize| self.stage.state(world)[slot] != crate::code::ABSENT;
        let timed = timers.flat_map(|timer| {
            let length =
                timer.length.variables().filter(|_| is_running(timer.slot) || happening.fired.contains(&timer.rule));
            rules.rules[timer.rule].variables().chain(length).collect_vec()
        });
        let read = rules.by_trigger[trigger]
            .iter()
            .flat_map(|&rule| rules.rules[rule].variables())
            .chain(timed)
            .filter_map(|own| own.slot());
        let written = (0..footprints.is_kept.len())
            .filter(|&slot| footprints.is_written[slot] && footprints.groups[slot] == group);
        let is_replaced =
            matches!(step.form.operation, Operation::Modify(.., specline_case::element::Operator::Replace))
                && matches!(happening.answer, Answer::Done(_));
        let own =
            rules.names.triggers[trigger].usual.iter().map(|(slot, _)| *slot).filter(|_| is_replaced).collect_vec();
        for slot in read.chain(written.filter(|slot| footprints.is_kept[*slot] && !own.contains(slot))).collect_vec() {
            self.relied_on.entry((world, slot)).or_insert(true);
        }
        let assigned = happening.fired.iter().flat_map(|&rule| &rules.rules[rule].assignments).map(|own| own.slot);
        for slot in own.into_iter().chain(assigned) {
            self.relied_on.entry((world, slot)).or_insert(false);
        }
    }

    /// The `EXPECT` parts that a step lacks, each with a space before it.
    fn expectations(&mut self, step: &Step, happening: &mut Happening<'c>, is_racing: bool, is_draft: bool) -> String {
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
        let is_calm = self.stage.next_due().is_none_or(|left| left >= TOO_CLOSE);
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
                emitters.any(|(index, rule)| {
                    rule.trigger == Some(trigger)
                        || rules.slots_of(index).any(|slot| self.footprints.groups[slot] == group)
                })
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
    fn objects(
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

    /// A line that checks that the element is as the case takes it to be at its start. None if nothing can be read.
    pub(crate) fn check_of_start(&mut self, line: &Arc<Form>) -> Option<Step> {
        let of_world = |(index, world): (usize, &crate::worlds::World<super::stage::Known>)| {
            // What the runner puts back itself comes after the last line.
            let is_due =
                |slot: usize| line.phase == Phase::Setup || self.stage.state(index)[slot] == world.state.start[slot];
            self.objects(index, &world.state.start, None, &|slot| {
                self.relied_on.get(&(index, slot)) == Some(&true) && is_due(slot)
            })
        };
        let objects = self.stage.worlds.all.iter().enumerate().flat_map(of_world).unique();
        let text = Some(objects.map(|object| format!(" EXPECT {object}")).collect::<String>())
            .filter(|text| !text.is_empty())?;
        let form = self
            .forms
            .expecting(self.stage.rules, line, &[], text)
            .map_err(|problem| self.problem = Some(problem))
            .ok()?;
        Some(Step { form, at: None, value: None, invalid: None })
    }

    /// The name of an object in a world, for a line that goes to it.
    pub(crate) fn at(&self, world: usize, object: usize) -> Option<Address> {
        self.stage.worlds.all[world].names[object].clone().map(Address::Name)
    }
}
