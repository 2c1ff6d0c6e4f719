//! Resolves the names in parsed rules against a model.
//!
//! Resolution goes on after an error. A use of a name whose declaration is broken fails with that declaration's own
//! error, so the cause is reported once and the use is not blamed.

mod effects;
mod guards;
mod objects;
mod paths;
mod slots;
mod terms;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::TypeId;
use specline_case::Form;
use specline_case::notation::Line;
use specline_case::notation::expression::Condition;
use specline_gdmo::Model;
use specline_source::{Diagnostic, Outcome, Span, Topic};

use crate::code::{ABSENT, Codes};
use crate::logic::{Guard, Operator, RuleTerm};
use crate::rules::{ResponseClause, Rule, RuledObject, Rules, Slot, SlotKind, Timer, Trigger, Vocabulary};
use crate::syntax::{self, Cause, File, Heading, Length};
use crate::time;

/// How many rules, and how many variables and objects, one plan may use.
const MOST_DECLARATIONS: usize = 10_000;

struct Resolver<'r> {
    model: &'r Model,
    file: &'r Arc<File>,
    codes: &'r Arc<Codes>,
    objects: Vec<RuledObject>,
    /// How many of `objects`, from the first, have an `OBJECT` declaration.
    declared_objects: usize,
    slots: Vec<Slot>,
    triggers: Vec<Trigger>,
    integer: TypeId,
    boolean: TypeId,
    here: Context<'r>,
    problems: Vec<Diagnostic>,
    /// The names whose declarations have an error, each with that error.
    broken_names: FxHashMap<&'r str, Diagnostic>,
    /// The first error in an `OBJECT` or a trigger. Because of it, an object may be missing from `objects`.
    missing_object: Option<Diagnostic>,
}

/// What is known about the declaration that is being resolved.
#[derive(Default)]
struct Context<'r> {
    /// The rule's trigger: its index, its spec-line, and that line bound to the model.
    trigger: Option<(usize, &'r Line, Arc<Form>)>,
    /// The trigger's object, or else the first object that the declaration mentions.
    object: Option<usize>,
    /// The definitions that are being expanded.
    expanding: Vec<&'r Span>,
    /// How many comparisons it has so far.
    atoms: usize,
    /// Its first error.
    error: Option<Diagnostic>,
}

/// Resolves all that can be resolved. Returns the rules that have no error, and the errors, which may repeat.
pub(crate) fn rules(file: &Arc<File>, mut model: Model) -> (Rules, Vec<Diagnostic>) {
    let types: Vec<_> = file.variables.iter().map(|variable| slots::declare_type(&mut model, variable)).collect();
    let codes = Arc::new(Codes::new(Arc::new(model)));
    Resolver::new(file, &codes).resolve_file(types)
}

/// Resolves a plan's condition on the state of the rules, as in `COVER CHAIN (count = 2)`.
pub fn state_condition(names: &Vocabulary, condition: &Condition) -> Outcome<Guard> {
    let objects = names.objects.clone();
    let slots = names.slots.clone();
    let mut resolver = Resolver { objects, slots, ..Resolver::new(&names.file, &names.codes) };
    let guard = resolver.guard(condition)?;
    match resolver.slots.get(names.slots.len()) {
        Some(new) => Err(meaning_error(&new.span, format!("no rule reads or writes `{}`", new.name))),
        None => Ok(guard),
    }
}

impl<'r> Resolver<'r> {
    fn new(file: &'r Arc<File>, codes: &'r Arc<Codes>) -> Self {
        let built_in = |name| codes.model.schema.built_in(name).expect("every schema has ASN.1's own types");
        let integer = built_in("INTEGER");
        let boolean = built_in("BOOLEAN");
        let here = Context::default();
        Self {
            model: &codes.model,
            file,
            codes,
            objects: vec![],
            declared_objects: 0,
            slots: vec![],
            triggers: vec![],
            integer,
            boolean,
            here,
            problems: vec![],
            broken_names: file.broken_names.iter().map(|(name, error)| (name.as_str(), error.clone())).collect(),
            missing_object: file.broken_object.clone(),
        }
    }

    /// `types` holds the type of each variable.
    fn resolve_file(mut self, types: Vec<Outcome<TypeId>>) -> (Rules, Vec<Diagnostic>) {
        let file = self.file;
        self.check_declared_names();
        if self.problems.iter().any(|problem| problem.topic == Topic::Limit) {
            return self.finish(vec![], vec![], vec![]);
        }
        self.declare_objects_and_variables(types);

        // Triggers come first, because their objects decide which class a bare attribute name belongs to.
        let contexts = file.rules.iter().map(|rule| self.context(rule)).collect_vec();
        let mut rules = vec![];
        let mut timers = vec![];
        for (written, context) in file.rules.iter().zip(contexts) {
            let Some(context) = context else {
                self.here = Context::default();
                self.check_targets(&written.effects);
                continue;
            };
            self.here = context;
            if let Some((rule, timer)) = self.rule(written, rules.len()) {
                rules.push(Arc::new(rule));
                timers.extend(timer);
            }
        }
        let mut invariants = vec![];
        for (heading, condition) in &file.invariants {
            self.here = Context::default();
            match self.guard(condition) {
                Ok(guard) => invariants.push((heading.clone(), guard.negated())),
                Err(problem) => self.report(problem),
            }
        }
        for (target, value) in &file.starts {
            let started = self.start(target, value);
            self.reported(started);
        }
        for rule in &rules {
            let added = self.add_restore_only_slot(rule);
            self.reported(added);
        }
        self.add_default_effects();
        self.finish(rules, timers, invariants)
    }

    fn finish(
        self,
        rules: Vec<Arc<Rule>>,
        timers: Vec<Timer>,
        invariants: Vec<(Heading, Guard)>,
    ) -> (Rules, Vec<Diagnostic>) {
        let Self { file, codes, objects, slots, triggers, problems, .. } = self;
        let of_trigger = |trigger| rules.iter().positions(|rule| rule.trigger == Some(trigger)).collect();
        let by_trigger = (0..triggers.len()).map(of_trigger).collect();
        let names =
            Vocabulary { file: Arc::clone(file), codes: Arc::clone(codes), objects, slots, triggers, invariants };
        (Rules { names: Arc::new(names), rules, by_trigger, timers }, problems)
    }

    fn report(&mut self, problem: Diagnostic) {
        self.here.error.get_or_insert_with(|| problem.clone());
        self.problems.push(problem);
    }

    /// Reports the error in `outcome`, if it has one.
    fn reported<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        outcome.map_err(|problem| self.report(problem)).ok()
    }

    /// Fails with the error of a name's declaration, if that is broken.
    fn check_not_broken(&self, name: &Span) -> Outcome<()> {
        match self.broken_names.get(name.text()) {
            Some(cause) => Err(cause.clone()),
            None => Ok(()),
        }
    }

    /// Takes an error which says that an object cannot be found. If an earlier error may have hidden that object,
    /// returns the earlier error instead.
    fn unless_object_is_missing(&self, problem: Diagnostic) -> Diagnostic {
        let hid_own_object = self.here.error.as_ref().filter(|_| self.here.object.is_none());
        hid_own_object.or(self.missing_object.as_ref()).cloned().unwrap_or(problem)
    }

    /// Reports names that are declared twice, and more declarations than the limit.
    fn check_declared_names(&mut self) {
        let file = self.file;
        let headings = file.rules.iter().filter_map(|rule| rule.heading.as_ref());
        self.check_distinct("rules", headings.map(|heading| (&*heading.name, &heading.span)));

        let objects = file.objects.iter().map(|object| &object.label);
        let variables = file.variables.iter().map(|variable| &variable.name);
        let definitions = file.definitions.iter().map(|(name, _)| name);
        let labels = objects.chain(variables).chain(definitions).map(|label| (label.text(), label));
        let duplicates = self.check_distinct("objects, variables or definitions", labels);
        self.broken_names.extend(duplicates);
    }

    /// Checks the names of one namespace, and returns those that are declared twice.
    fn check_distinct(
        &mut self,
        what: &str,
        names: impl Iterator<Item = (&'r str, &'r Span)>,
    ) -> Vec<(&'r str, Diagnostic)> {
        let mut seen = FxHashMap::default();
        let mut duplicates = vec![];
        for (name, span) in names {
            if let Some(first) = seen.insert(name, span) {
                let problem = Diagnostic::error(Topic::Ambiguous, span, format!("two {what} are named `{name}`"))
                    .related(first, "the other is here");
                duplicates.push((name, problem.clone()));
                self.report(problem);
            } else if seen.len() == MOST_DECLARATIONS + 1 {
                let message = format!("more {what} than the limit of {MOST_DECLARATIONS}");
                self.report(Diagnostic::error(Topic::Limit, span, message));
            }
        }
        duplicates
    }

    fn declare_objects_and_variables(&mut self, types: Vec<Outcome<TypeId>>) {
        let file = self.file;
        for object in &file.objects {
            if let Err(problem) = self.check_not_broken(&object.label).and_then(|()| self.declare_object(object)) {
                self.missing_object.get_or_insert_with(|| problem.clone());
                self.broken_names.insert(object.label.text(), problem.clone());
                self.problems.push(problem);
            }
        }
        self.declared_objects = self.objects.len();
        for (variable, ty) in file.variables.iter().zip(types) {
            if let Err(problem) = ty.and_then(|ty| self.declare_variable(variable, ty)) {
                self.broken_names.insert(variable.name.text(), problem.clone());
                self.problems.push(problem);
            }
        }
    }

    /// Gives a slot to the attribute that a rule's trigger changes, if the rule has assignments. Even if no rule reads
    /// that attribute, restoring it after a case makes the rule fire again.
    fn add_restore_only_slot(&mut self, rule: &Rule) -> Outcome<()> {
        let Some(trigger) = rule.trigger.filter(|_| !rule.assignments.is_empty()) else { return Ok(()) };
        let Trigger { object, operation, .. } = &self.triggers[trigger];
        let known = self.slots.len();
        let Some(attribute) = operation.attribute() else { return Ok(()) };
        let slot = self.attribute_slot(*object, attribute, &rule.heading.span)?;
        self.slots[slot].is_restore_only |= slot >= known;
        Ok(())
    }

    /// Resolves a rule's cause, and returns the context for the rest of the rule. Returns `None` if the cause is
    /// broken.
    fn context(&mut self, rule: &'r syntax::Rule) -> Option<Context<'r>> {
        let context = Context { error: rule.error.clone(), ..Context::default() };
        let problem = match &rule.cause {
            Some(Cause::After { .. }) => return Some(context),
            Some(Cause::On { line, .. }) => match self.bind(line) {
                Ok((object, form)) => {
                    let trigger = self.trigger(object, form.operation, form.syntax);
                    return Some(Context {
                        trigger: Some((trigger, line, Arc::new(form))),
                        object: Some(object),
                        ..context
                    });
                }
                Err(problem) => problem,
            },
            None => context.error?,
        };
        self.missing_object.get_or_insert_with(|| problem.clone());
        self.problems.push(problem);
        None
    }

    /// Resolves a rule that is to have this index, with its timer if it has one. Returns `None` if it has any error.
    fn rule(&mut self, written: &'r syntax::Rule, index: usize) -> Option<(Rule, Option<Timer>)> {
        let cause = written.cause.as_ref()?;
        let mut guards = vec![];
        if let Cause::On { line, .. } = cause {
            for clause in &line.clauses {
                let guard = self.clause(clause);
                guards.extend(self.reported(guard));
            }
        }
        if let Some(condition) = &written.when {
            let guard = self.guard(condition);
            guards.extend(self.reported(guard));
        }
        // A rule whose heading is broken is resolved under an empty name, only to find its other errors.
        let unnamed =
            || Some(Heading { name: String::new(), span: written.error.as_ref()?.span.clone(), requirements: vec![] });
        let mut rule = Rule {
            heading: written.heading.clone().or_else(unnamed)?,
            trigger: self.here.trigger.as_ref().map(|(trigger, ..)| *trigger),
            is_otherwise: matches!(cause, Cause::On { is_otherwise: true, .. }),
            guard: Guard::join(true, guards),
            assignments: vec![],
            response: ResponseClause::Reply(vec![]),
            may_refuse: false,
            accepts: false,
            emissions: vec![],
        };
        self.effects(&written.effects, &mut rule);
        let Cause::After { length, tolerance, span } = cause else {
            return self.here.error.is_none().then_some((rule, None));
        };
        let length = self.timer_length(length);
        let length = self.reported(length)?;
        if self.here.error.is_some() {
            return None;
        }
        let slot = self.add_slot(&rule.heading.name, SlotKind::Timer, self.integer, span);
        self.slots[slot].start = ABSENT;
        let timer = Timer { rule: index, slot, length, tolerance: tolerance.map(time::millis), span: span.clone() };
        Some((rule, Some(timer)))
    }

    /// A timer's length in milliseconds.
    fn timer_length(&mut self, length: &Length) -> Outcome<RuleTerm> {
        Ok(match length {
            Length::Fixed(time) => RuleTerm::Constant(time::millis(*time)),
            Length::Of(count, unit) => {
                RuleTerm::arithmetic(Operator::Multiply, self.number(count)?, RuleTerm::Constant(*unit))
            }
        })
    }
}

fn meaning_error(span: &Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Topic::Meaning, span, message)
}
