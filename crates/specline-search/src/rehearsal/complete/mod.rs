//! Plays a case on the rules, and adds to each line the expectations that the rules give it.

mod expect;

use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_case::{Address, Case, Expectation, Expected, Form, Operation, Phase, Step};
use specline_gdmo::{Class, Id};
use specline_procedure::Procedure;
use specline_rules::code::Code;
use specline_rules::react::PredictedAnswer;
use specline_rules::rules::Rules;
use specline_rules::time;
use specline_source::{Diagnostic, Span, Topic};

use super::element::{KnownElement, Place, StepResult, racing};
use super::judge::Objection;
use super::slot_usage::SlotUsage;
use super::{Disagreement, Rehearsal, RehearsalVerdict};

/// Lines with added expectations. Many cases have the same ones, so each is made once and shared.
///
/// An entry holds the original line and then the completed one.
#[derive(Default)]
pub(crate) struct FormCache(Mutex<FxHashMap<Addition, [Arc<Form>; 2]>>);

/// The memory address of a line's form, and the text of the expectations that are added to it.
type Addition = (usize, String);

impl FormCache {
    fn expecting(&self, form: &Arc<Form>, added: Vec<Expectation>) -> Arc<Form> {
        const MOST_KEPT: usize = 10_000;
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // The entry keeps the original form alive, so that no other form can get its address.
        let key = (Arc::as_ptr(form).addr(), added.iter().join(" "));
        if let Some([_, completed]) = known.get(&key) {
            return Arc::clone(completed);
        }
        if known.len() == MOST_KEPT {
            known.clear();
        }
        let mut completed = Form::clone(form);
        completed.expectations.extend(added);
        let completed = Arc::new(completed);
        known.insert(key, [Arc::clone(form), Arc::clone(&completed)]);
        completed
    }
}

/// A WAIT line.
pub(crate) fn wait(phase: Phase, class: Option<Id<Class>>, time: Code, span: &Span) -> Arc<Form> {
    let operation = Operation::Wait(class, time::duration(time));
    Arc::new(Form {
        span: span.clone(),
        phase,
        label: None,
        nest: vec![],
        operation,
        like: None,
        scoping: None,
        syntax: None,
        reply: None,
        expectations: vec![],
    })
}

/// Plays one case on the rules, step by step.
pub(crate) struct CasePlayer<'c> {
    pub element: KnownElement<'c>,
    slot_usage: &'c SlotUsage,
    forms: &'c FormCache,
    case: &'c Case,
    /// The steps that have been played, with any added expectations.
    pub steps: Vec<Step>,
    /// The slots that the case depends on, by world and slot. The value is true if the case depends on the slot's
    /// starting value, and false if it set the slot first.
    relied_on: FxHashMap<(usize, usize), bool>,
    /// Whether events can be expected. They cannot if the case has its own event forwarding discriminator, which may
    /// filter them.
    has_events: bool,
    pub fired: Vec<usize>,
    /// The slots that the runner will restore, by world and slot, in the order in which the case changed them.
    pub changed: Vec<(usize, usize)>,
    /// See [`Rehearsal::lacking`].
    lacking: Option<(usize, String)>,
    /// The first expectation that the rules do not confirm.
    doubt: Option<Disagreement>,
    /// The first expectation that the rules contradict.
    failure: Option<Disagreement>,
    /// The first error that makes the case invalid.
    pub problem: Option<Diagnostic>,
}

impl<'c> CasePlayer<'c> {
    pub(crate) fn new(rules: &'c Rules, slot_usage: &'c SlotUsage, forms: &'c FormCache, case: &'c Case) -> Self {
        let is_discriminator = |step: &Step| step.form.operation.name(rules.model()) == "eventForwardingDiscriminator";
        Self {
            element: KnownElement::new(rules, slot_usage.home.clone(), &case.steps),
            slot_usage,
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

    pub(crate) fn rehearse(mut self) -> Rehearsal {
        self.play_procedure();
        let rules = self.element.rules;
        let verdict = match (self.failure, self.doubt, self.element.timed) {
            (Some(failure), ..) => RehearsalVerdict::Failed(failure),
            (None, Some(doubt), _) => RehearsalVerdict::Inconclusive(doubt),
            (None, None, Some(rule)) => RehearsalVerdict::ProbablyPassed(rules.rules[rule].heading.name.clone()),
            (None, None, None) => RehearsalVerdict::Passed,
        };
        Rehearsal { verdict, fired: self.fired.into_iter().unique().collect(), lacking: self.lacking }
    }

    /// Plays the lines that a run would send, in the same order. Saving values and forwarding events do not concern the
    /// rules.
    fn play_procedure(&mut self) {
        let rules = self.element.rules;
        let steps = &self.case.steps;
        let racing = racing(rules, steps);
        for procedure_stage in Procedure::new(rules.model(), steps).stages {
            let lines = match procedure_stage {
                specline_procedure::Stage::Require(line) | specline_procedure::Stage::TearDown { line, .. } => {
                    line..line + 1
                }
                specline_procedure::Stage::Run(part) => part.steps(),
                specline_procedure::Stage::Begin if self.failure.is_some() => return,
                specline_procedure::Stage::Begin
                | specline_procedure::Stage::SaveEarly(_)
                | specline_procedure::Stage::ForwardForBlock(_)
                | specline_procedure::Stage::Survey(_)
                | specline_procedure::Stage::Restore
                | specline_procedure::Stage::Resurvey => continue,
            };
            for line in lines {
                self.play(&steps[line], false, racing[line]);
            }
        }
    }

    /// Plays all the lines of a draft, which is a case that has yet to get its expectations. Calls `after` after each
    /// line.
    pub(crate) fn play_draft(&mut self, mut after: impl FnMut(&Self)) {
        for (step, is_racing) in self.case.steps.iter().zip(racing(self.element.rules, &self.case.steps)) {
            self.play(step, true, is_racing);
            after(self);
        }
    }

    /// Plays a step. If `is_draft`, the expectations that it lacks are added to it. Otherwise they are only recorded.
    pub(crate) fn play(&mut self, step: &Step, is_draft: bool, is_racing: bool) {
        if step.form.scoping.is_some() {
            return self.pass_over_scoped(step);
        }
        let mut result = self.element.perform(step, is_racing);
        self.note_dependencies(step, &result);
        let mut judged = self.element.judge(step, &mut result);
        if is_racing && let Err(objection) = &mut judged {
            objection.is_failure = false;
            objection.said = "nothing about the order in which parallel branches run".into();
        }
        // In a draft, the rules replace a line's default expectations, so those cannot be contradicted.
        if is_draft && judged.as_ref().is_err_and(|objection| objection.is_failure && objection.expectation.is_none()) {
            judged = Ok(());
        }
        let is_contradicted = judged.as_ref().is_err_and(|objection| objection.is_failure);
        if let Err(objection) = judged {
            self.record_objection(step, &result, objection);
        }
        let is_silent = is_contradicted || result.flaw.is_some() || step.invalid.is_some();
        let lacking = if is_silent { vec![] } else { self.expectations(step, &mut result, is_racing, is_draft) };
        for expectation in &lacking {
            if let Expected::Event(id) | Expected::NoEvent(id) = expectation.what
                && let Err(problem) = self.element.rules.model()[id].head.oid()
            {
                self.problem.get_or_insert(problem);
            }
        }
        self.fired.extend(&result.fired);
        let mut step = step.clone();
        if !lacking.is_empty() && is_draft {
            step.form = self.forms.expecting(&step.form, lacking);
        } else if !lacking.is_empty() {
            self.lacking.get_or_insert((self.steps.len(), lacking.iter().join(" ")));
        }
        self.steps.push(step);
    }

    /// The rules do not say which objects exist, and so not which of them a scoped line selects. The line keeps its own
    /// expectations, and it must not be a trigger of the rules.
    fn pass_over_scoped(&mut self, step: &Step) {
        let result = self.element.pass_over(step);
        let said = "nothing about the objects that a scope or a filter selects".into();
        let objection = Objection { is_failure: false, expectation: None, default: None, said, rules: vec![] };
        self.record_objection(step, &result, objection);
        if step.is_change() && self.element.rules.may_reach_an_object(step.form.operation) {
            let message = "this scoped line could change an object of the rules, and they cannot tell whether it does";
            let error = Diagnostic::error(Topic::Meaning, &step.form.span, message);
            self.problem
                .get_or_insert(error.hint("name each object with `AT`, or move the test to a plan without rules"));
        }
        self.steps.push(step.clone());
    }

    fn record_objection(&mut self, step: &Step, result: &StepResult<'_>, objection: Objection<'_>) {
        let rules = self.element.rules;
        let Objection { is_failure, expectation, default, said, rules: blamed } = objection;
        let blamed = if blamed.is_empty() { &result.fired } else { &blamed };
        let blamed = blamed.iter().unique().take(10).map(|&rule| &rules.rules[rule].heading);
        let usual = if step.form.expects_any() { "anything" } else { "success" };
        let wanted = default.as_deref().or(expectation.map(Expectation::wording)).unwrap_or(usual);
        let doubt = Disagreement {
            step: self.steps.len(),
            span: expectation.map_or_else(|| step.form.span.clone(), |expectation| expectation.span.clone()),
            rules: blamed.map(|heading| (heading.name.clone(), heading.span.clone())).collect(),
            reason: match &result.flaw {
                Some(flaw) => rules.flaw_text(flaw).0,
                None => format!("it expects {wanted}, and the rules say {said}"),
            },
            is_stated: expectation.is_some(),
        };
        if self.problem.is_none() && (is_failure || result.flaw.is_some()) {
            let what = if is_failure { "this contradicts the rules" } else { "this line shows a mistake in the rules" };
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
        let first = if is_failure { &mut self.failure } else { &mut self.doubt };
        first.get_or_insert(doubt);
    }

    /// Records the slots on which a step's outcome depends, and those that it will read back.
    fn note_dependencies(&mut self, step: &Step, result: &StepResult<'_>) {
        let rules = self.element.rules;
        let slot_usage = self.slot_usage;
        if matches!(step.form.operation, Operation::Wait(_, time) if !time.is_zero()) {
            for (world, timer) in (0..self.element.worlds.all.len()).cartesian_product(&rules.timers) {
                let read = rules.rules[timer.rule].guard.variables().filter_map(|variable| variable.slot());
                let written =
                    slot_usage.written_in(slot_usage.machines[timer.slot]).filter(|&slot| slot_usage.is_kept[slot]);
                for slot in read.chain(written) {
                    self.relied_on.entry((world, slot)).or_insert(true);
                }
            }
        }
        let Some((Place { world, .. }, trigger)) = result.place.zip(result.trigger) else { return };
        self.changed.extend(rules.names.triggers[trigger].default_slots().map(|slot| (world, slot)));
        let machine = slot_usage.machine_of_trigger(trigger);
        let timers = rules.timers.iter().filter(|timer| slot_usage.machines[timer.slot] == machine);
        let is_running = |slot: usize| self.element.state(world)[slot] != specline_rules::code::ABSENT;
        let timed = timers.flat_map(|timer| {
            let length =
                timer.length.variables().filter(|_| is_running(timer.slot) || result.fired.contains(&timer.rule));
            rules.rules[timer.rule].variables().chain(length).collect_vec()
        });
        let read = rules.by_trigger[trigger]
            .iter()
            .flat_map(|&rule| rules.rules[rule].variables())
            .chain(timed)
            .filter_map(|variable| variable.slot());
        let written = slot_usage.written_in(machine);
        // If the trigger's rules have assignments, restoring its attribute makes them fire again. So the case restores
        // the attribute itself, and has to check its starting value.
        let has_effects = rules.by_trigger[trigger].iter().any(|&rule| !rules.rules[rule].assignments.is_empty());
        let is_replaced =
            matches!(step.form.operation, Operation::Modify(.., specline_element::ModifyOperator::Replace))
                && matches!(result.answer, PredictedAnswer::Done(_));
        let default_slots = || rules.names.triggers[trigger].default_slots();
        let overwritten = default_slots().filter(|_| is_replaced && !has_effects).collect_vec();
        let read = read.chain(default_slots().filter(|_| has_effects));
        for slot in
            read.chain(written.filter(|slot| slot_usage.is_kept[*slot] && !overwritten.contains(slot))).collect_vec()
        {
            self.relied_on.entry((world, slot)).or_insert(true);
        }
        let assigned =
            result.fired.iter().flat_map(|&rule| &rules.rules[rule].assignments).map(|assignment| assignment.slot);
        for slot in overwritten.into_iter().chain(assigned) {
            self.relied_on.entry((world, slot)).or_insert(false);
        }
    }

    /// Makes `line` check the starting values that the case depends on. Returns `None` if none of them can be read.
    pub(crate) fn starting_state_check(&self, line: &Arc<Form>) -> Option<Step> {
        let of_world = |(index, world): (usize, &specline_rules::worlds::World<super::element::WorldState>)| {
            // The closing check skips the slots that the runner restores, because the runner does that after the last
            // line.
            let is_due =
                |slot: usize| line.phase == Phase::Setup || self.element.state(index)[slot] == world.state.start[slot];
            let is_read = |slot| self.relied_on.get(&(index, slot)) == Some(&true) && is_due(slot);
            self.objects(&line.span, (index, &world.state.start), None, &is_read, None)
        };
        let objects = self.element.worlds.all.iter().enumerate().flat_map(of_world);
        let objects = objects.unique_by(|expectation| expectation.wording().to_owned()).collect_vec();
        let form = (!objects.is_empty()).then(|| self.forms.expecting(line, objects))?;
        Some(Step { form, at: None, value: None, invalid: None })
    }

    /// The address of an object in a world, if its name is known.
    pub(crate) fn at(&self, world: usize, object: usize) -> Option<Address> {
        self.element.worlds.all[world].names[object].clone().map(Address::Name)
    }
}
