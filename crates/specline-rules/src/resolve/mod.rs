//! Holds a file of rules against a model.

mod effects;
mod guards;
mod objects;
mod paths;
mod slots;
mod terms;

use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::TypeId;
use specline_case::Form;
use specline_case::notation::Line;
use specline_case::notation::expression::Condition;
use specline_gdmo::Model;
use specline_source::{Diagnostic, Outcome, Span, Topic};

use crate::code::{ABSENT, Codes};
use crate::logic::{Guard, Operator, Term};
use crate::rules::{Object, Response, Rule, Rules, Slot, SlotKind, Timer, Trigger, Vocabulary};
use crate::syntax::{self, Cause, File, Length};
use crate::time;

/// How many rules, and how many variables and objects, one plan may use.
const MOST_DECLARATIONS: usize = 10_000;

struct Resolver<'r> {
    model: &'r Model,
    file: &'r Arc<File>,
    codes: &'r Arc<Codes>,
    objects: Vec<Object>,
    slots: Vec<Slot>,
    triggers: Vec<Trigger>,
    integer: TypeId,
    boolean: TypeId,

    here: Context<'r>,
}

/// What the names in one declaration are relative to.
#[derive(Default)]
struct Context<'r> {
    /// The rule's trigger, as it is written and bound.
    trigger: Option<(usize, &'r Line, Arc<Form>)>,
    /// The object of that, or else the first that the declaration names.
    object: Option<usize>,
    /// The definitions that are being expanded.
    expanding: Vec<&'r Span>,
    atoms: usize,
}

pub(crate) fn rules(file: &Arc<File>, mut model: Model) -> (Arc<Model>, Result<Rules, Vec<Diagnostic>>) {
    let types: Vec<_> = file.variables.iter().map(|variable| slots::declare_type(&mut model, variable)).collect();
    let codes = Arc::new(Codes::new(Arc::new(model)));
    let rules = Resolver::new(file, &codes).all(types).map_err(|mut problems| {
        Diagnostic::sort_and_dedup(&mut problems);
        problems
    });
    (Arc::clone(&codes.model), rules)
}

/// A condition in a plan, on the state of rules that have been read.
pub fn state_condition(names: &Vocabulary, condition: &Condition) -> Outcome<Guard> {
    let (objects, slots) = (names.objects.clone(), names.slots.clone());
    let mut resolver = Resolver { objects, slots, ..Resolver::new(&names.file, &names.codes) };
    let guard = resolver.guard(condition)?;
    match resolver.slots.get(names.slots.len()) {
        Some(new) => Err(meaning_error(&new.span, format!("no rule reads or writes `{}`", new.name))),
        None => Ok(guard),
    }
}

/// All the results, or all the problems.
fn each<T>(results: impl Iterator<Item = Outcome<T>>) -> Result<Vec<T>, Vec<Diagnostic>> {
    let (all, problems): (Vec<_>, Vec<_>) = results.partition_result();
    if problems.is_empty() { Ok(all) } else { Err(problems) }
}

/// Refuses names that stand twice, and more of them than the limit.
fn distinct<'n>(what: &str, names: impl Iterator<Item = (&'n str, &'n Span)>) -> Result<(), Vec<Diagnostic>> {
    let mut seen = rustc_hash::FxHashMap::default();
    let check = |(name, span): (&'n str, &'n Span)| match seen.insert(name, span) {
        Some(first) => Err(Diagnostic::error(Topic::Ambiguous, span, format!("two {what} are named `{name}`"))
            .related(first, "the other is here")),
        None if seen.len() == MOST_DECLARATIONS + 1 => {
            Err(Diagnostic::error(Topic::Limit, span, format!("more {what} than the limit of {MOST_DECLARATIONS}")))
        }
        None => Ok(()),
    };
    each(names.map(check)).map(drop)
}

impl<'r> Resolver<'r> {
    fn new(file: &'r Arc<File>, codes: &'r Arc<Codes>) -> Self {
        let built_in = |name| codes.model.schema.built_in(name).expect("every schema has ASN.1's own types");
        let (integer, boolean, here) = (built_in("INTEGER"), built_in("BOOLEAN"), Context::default());
        Self {
            model: &codes.model,
            file,
            codes,
            objects: vec![],
            slots: vec![],
            triggers: vec![],
            integer,
            boolean,
            here,
        }
    }

    fn all(mut self, types: Vec<Outcome<TypeId>>) -> Result<Rules, Vec<Diagnostic>> {
        let file = self.file;
        distinct("rules", file.rules.iter().map(|rule| (&*rule.heading.name, &rule.heading.span)))?;
        let labels = (file.objects.iter().map(|object| &object.label))
            .chain(file.variables.iter().map(|variable| &variable.name))
            .chain(file.definitions.iter().map(|(name, _)| name));
        distinct("objects, variables or definitions", labels.map(|label| (label.text(), label)))?;
        each(file.objects.iter().map(|object| self.declare_object(object)))?;
        each(file.variables.iter().zip(types).map(|(variable, ty)| self.declare_variable(variable, ty?)))?;
        // Triggers come first, as their objects settle which class a bare attribute is of.
        let causes = file.rules.iter().map(|rule| self.cause(&rule.cause)).collect_vec();
        let mut timers = vec![];
        let rules = file.rules.iter().zip(causes).enumerate().map(|(index, (rule, context))| {
            self.here = context?;
            self.rule(rule, index, &mut timers).map(Arc::new)
        });
        let rules = each(rules);
        let invariants = each(file.invariants.iter().map(|(heading, condition)| {
            self.here = Context::default();
            Ok((heading.clone(), self.guard(condition)?.negated()))
        }));
        let starts = each(file.starts.iter().map(|(target, value)| self.start(target, value)));
        let (rules, invariants) = match (rules, invariants, starts) {
            (Ok(rules), Ok(invariants), Ok(_)) => (rules, invariants),
            (a, b, c) => return Err([a.err(), b.err(), c.err()].into_iter().flatten().concat()),
        };
        rules.iter().try_for_each(|rule| self.add_restore_only_slot(rule)).map_err(|problem| vec![problem])?;
        self.add_default_effects();
        let of_trigger = |trigger| rules.iter().positions(|rule: &Arc<Rule>| rule.trigger == Some(trigger)).collect();
        let by_trigger = (0..self.triggers.len()).map(of_trigger).collect();
        let Self { objects, slots, triggers, .. } = self;
        let (file, codes) = (Arc::clone(file), Arc::clone(self.codes));
        let names = Arc::new(Vocabulary { file, codes, objects, slots, triggers, invariants });
        Ok(Rules { names, rules, by_trigger, timers })
    }

    /// Keeps the attribute that a rule with effects is triggered by, though no rule reads it: a case must put it back.
    fn add_restore_only_slot(&mut self, rule: &Rule) -> Outcome<()> {
        let Some(trigger) = rule.trigger.filter(|_| !rule.assignments.is_empty()) else { return Ok(()) };
        let (Trigger { object, operation, .. }, known) = (&self.triggers[trigger], self.slots.len());
        let Some(attribute) = operation.attribute() else { return Ok(()) };
        let slot = self.attribute_slot(*object, attribute, &rule.heading.span)?;
        self.slots[slot].is_restore_only |= slot >= known;
        Ok(())
    }

    fn cause(&mut self, cause: &'r Cause) -> Outcome<Context<'r>> {
        let Cause::On(line) = cause else { return Ok(Context::default()) };
        let (object, form) = self.bind(line)?;
        let trigger = self.trigger(object, form.operation, form.syntax);
        Ok(Context { trigger: Some((trigger, line, Arc::new(form))), object: Some(object), ..Context::default() })
    }

    fn rule(&mut self, written: &'r syntax::Rule, index: usize, timers: &mut Vec<Timer>) -> Outcome<Rule> {
        let clauses = if let Cause::On(line) = &written.cause { &line.clauses[..] } else { &[] };
        let mut guards: Vec<_> = clauses.iter().map(|clause| self.clause(clause)).try_collect()?;
        guards.extend(written.when.as_ref().map(|condition| self.guard(condition)).transpose()?);
        let mut rule = Rule {
            heading: written.heading.clone(),
            trigger: self.here.trigger.as_ref().map(|(trigger, ..)| *trigger),
            is_otherwise: written.is_otherwise,
            guard: Guard::join(true, guards),
            assignments: vec![],
            response: Response::Reply(vec![]),
            may_refuse: false,
            accepts: false,
            emissions: vec![],
        };
        self.effects(&written.effects, &mut rule)?;
        if let Cause::After { length, tolerance, span } = &written.cause {
            let length = match length {
                Length::Fixed(time) => Term::Constant(time::millis(*time)),
                Length::Of(count, unit) => {
                    Term::arithmetic(Operator::Multiply, self.number(count)?, Term::Constant(*unit))
                }
            };
            let slot = self.add_slot(&rule.heading.name, SlotKind::Timer, self.integer, span);
            self.slots[slot].start = ABSENT;
            timers.push(Timer {
                rule: index,
                slot,
                length,
                tolerance: tolerance.map(time::millis),
                span: span.clone(),
            });
        }
        Ok(rule)
    }
}

fn meaning_error(span: &Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Topic::Meaning, span, message)
}
