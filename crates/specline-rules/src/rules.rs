//! Rules that have been held against a model: no name in them is left to look up.

use std::collections::BTreeSet;
use std::sync::Arc;

use specline_asn1::{Name, Resolved, Strictness, TypeId, Value};
use specline_case::{Address, Form, Operation, Phase, Step};
use specline_element::{CmipError, Operator};
use specline_gdmo::{Attribute, Class, Id, Model, Notification, ObjectName, Parameter, x721};
use specline_source::{Diagnostic, SourceFile, Span};

use crate::code::{ABSENT, Code, CodeSet, Codes, UNKNOWN, is_value};
use crate::logic::{Evaluator, Guard, Term, Variable};
use crate::syntax::{File, Heading};
use crate::{grammar, resolve};

/// What an element does, as a page of rules says it.
#[derive(Clone)]
pub struct Rules {
    /// What mutants share with the rules that they come from.
    pub names: Arc<Vocabulary>,
    pub rules: Vec<Arc<Rule>>,
    /// For each trigger its rules. Of two that conflict, the earlier is followed.
    pub by_trigger: Vec<Vec<usize>>,
    pub timers: Vec<Timer>,
}

/// All that rules speak of.
pub struct Vocabulary {
    pub file: Arc<File>,
    pub codes: Arc<Codes>,
    pub objects: Vec<Object>,
    pub slots: Vec<Slot>,
    pub triggers: Vec<Trigger>,
    /// Each with the guard that holds where it is broken.
    pub invariants: Vec<(Heading, Guard)>,
}

/// A managed object, or with no name each object of its class.
#[derive(Clone)]
pub struct Object {
    pub label: String,
    pub class: Id<Class>,
    pub name: Option<ObjectName>,
    /// The slot that says whether it exists, unless it always does.
    pub presence: Option<usize>,
    /// The slots of its attributes.
    pub attributes: Vec<usize>,
}

/// One part of the state.
#[derive(Clone)]
pub struct Slot {
    pub name: String,
    /// How a clause of `EXPECT OBJECT` selects it, if it is an attribute.
    pub selector: String,
    pub kind: SlotKind,
    pub ty: TypeId,
    /// The codes of its values, if those are numbers.
    pub ranges: Option<CodeSet>,
    /// Its value at home, or when its object comes to be.
    pub start: Code,
    /// Whether neither the rules nor the model gave that value.
    pub is_assumed: bool,
    /// Whether no rule reads or writes it. It is kept only because setting it back makes rules fire.
    pub is_restore_only: bool,
    /// Where it is first named.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    Attribute(usize, Id<Attribute>),
    Presence(usize),
    Variable,
    /// The milliseconds that a timer has left.
    Timer,
}

/// An operation on one of the objects.
pub struct Trigger {
    pub object: usize,
    pub operation: Operation,
    pub syntax: Option<TypeId>,
    /// The parts of its value that rules read.
    pub parameters: Vec<(Resolved, TypeId)>,
    /// What GDMO says that it does, unless it is refused.
    pub default_effects: Vec<(usize, Term)>,
}

#[derive(Clone)]
pub struct Timer {
    pub rule: usize,
    pub slot: usize,
    /// In milliseconds.
    pub length: Term,
    pub tolerance: Option<Code>,
    pub span: Span,
}

#[derive(Clone)]
pub struct Rule {
    pub heading: Heading,
    /// None for a timer's.
    pub trigger: Option<usize>,
    /// Whether it fires only when no other rule of its trigger does.
    pub is_otherwise: bool,
    pub guard: Guard,
    pub assignments: Vec<Assignment>,
    pub response: Response,
    pub may_refuse: bool,
    /// Whether it says `ACCEPT`, and so does not go with a reply that says `failed`.
    pub accepts: bool,
    pub emissions: Vec<Emission>,
}

#[derive(Clone)]
pub struct Assignment {
    pub slot: usize,
    /// None leaves it unspecified.
    pub value: Option<Term>,
    pub span: Span,
}

#[derive(Clone)]
pub enum Response {
    /// Success, with a reply that has these parts.
    Reply(Vec<Part>),
    /// Any reply, also one that says `failed`.
    AnyReply,
    Refusal(Denial, Span),
}

/// How a rule refuses a trigger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denial {
    /// With any error.
    Any,
    /// With this one.
    Error(CmipError),
    /// With a `processingFailure` that has this parameter.
    Specific(Id<Parameter>),
}

/// A part of a reply or of an event's information.
#[derive(Clone)]
pub struct Part {
    /// The names from the root to it.
    pub path: Vec<Name>,
    /// How a clause selects it.
    pub selector: String,
    pub ty: TypeId,
    pub ranges: Option<CodeSet>,
    pub value: Term,
    pub span: Span,
}

#[derive(Clone)]
pub struct Emission {
    pub object: usize,
    pub notification: Id<Notification>,
    pub parts: Vec<Part>,
    pub is_optional: bool,
    pub span: Span,
}

impl Rules {
    /// Reads files of rules. The model gains the types of their variables, and is given back in any case.
    pub fn read(sources: &[Arc<SourceFile>], model: Model) -> (Arc<Model>, Result<Self, Vec<Diagnostic>>) {
        match grammar::files(sources) {
            Ok(file) => resolve::rules(&Arc::new(file), model),
            Err(problems) => (Arc::new(model), Err(problems)),
        }
    }

    /// The model that they are about.
    pub fn model(&self) -> &Arc<Model> {
        &self.names.codes.model
    }

    /// Each rule's name and requirements, in the order written.
    pub fn headings(&self) -> impl Iterator<Item = &Heading> {
        self.rules.iter().map(|rule| &rule.heading)
    }

    /// The objects that they speak of: each with its class, its name if it has one, and whether it exists at first.
    pub fn objects(&self) -> impl Iterator<Item = (Id<Class>, Option<&ObjectName>, bool)> {
        self.names.objects.iter().map(|object| {
            (object.class, object.name.as_ref(), object.presence.is_none_or(|slot| self.names.slots[slot].start == 1))
        })
    }

    /// The starting values that nobody stated, in words.
    pub fn assumptions(&self) -> impl Iterator<Item = String> {
        self.names.slots.iter().filter(|slot| slot.is_assumed && is_value(slot.start)).map(|slot| {
            let value = self.names.codes.text(slot.ty, slot.start);
            format!("the rules take {} to start as {value}; `INITIALLY` says otherwise", slot.name)
        })
    }

    pub fn evaluator<'s>(&'s self, state: &'s [Code], sent: &'s [Code]) -> Evaluator<'s> {
        Evaluator { codes: &self.names.codes, state, sent }
    }

    /// The trigger that an operation on an object is, if the rules know it.
    pub fn trigger(&self, object: usize, operation: Operation) -> Option<usize> {
        self.names.triggers.iter().position(|trigger| trigger.is(object, operation))
    }

    /// The codes of the parameters in a value that a trigger carries.
    pub fn parameters(&self, trigger: usize, value: Option<&Value>) -> Vec<Code> {
        let Trigger { syntax, parameters, .. } = &self.names.triggers[trigger];
        let code = |(selector, ty): &(Resolved, TypeId)| {
            syntax.zip(value).map_or(UNKNOWN, |(syntax, value)| self.names.codes.part(syntax, value, selector, *ty))
        };
        parameters.iter().map(code).collect()
    }

    /// The slots that rules read or write, whatever the trigger.
    pub fn slots_of(&self, rule: usize) -> impl Iterator<Item = usize> {
        let length =
            self.timers.iter().filter(move |timer| timer.rule == rule).flat_map(|timer| timer.length.variables());
        let read = self.rules[rule].variables().chain(length).filter_map(Variable::slot);
        read.chain(self.rules[rule].assignments.iter().map(|assignment| assignment.slot))
    }

    /// The triggers that have rules, or that change something which rules read.
    pub fn relevant_triggers(&self) -> Vec<usize> {
        let guards = self.names.invariants.iter().flat_map(|(_, guard)| guard.variables());
        let lengths = self.timers.iter().flat_map(|timer| timer.length.variables());
        let read: BTreeSet<_> = self
            .rules
            .iter()
            .flat_map(|rule| rule.variables())
            .chain(guards)
            .chain(lengths)
            .filter_map(Variable::slot)
            .collect();
        let is_relevant = |&trigger: &usize| {
            let own = &self.names.triggers[trigger];
            let matters = |slot: usize| read.contains(&slot) || self.is_written(slot);
            let is_undone = || {
                self.names.objects[own.object]
                    .presence
                    .is_some_and(|slot| matters(slot) || self.names.slots[slot].start == 0)
            };
            !self.by_trigger[trigger].is_empty()
                || match own.operation {
                    Operation::Create(class) | Operation::Delete(class) => {
                        is_undone()
                            && self
                                .model()
                                .bindings_of(class)
                                .any(|binding| binding.allows_create && binding.allows_delete)
                    }
                    // A SET does all that a RESET could.
                    Operation::Modify(class, attribute, Operator::SetToDefault)
                        if self
                            .trigger(own.object, Operation::Modify(class, attribute, Operator::Replace))
                            .is_some() =>
                    {
                        false
                    }
                    _ => own.default_slots().any(matters),
                }
        };
        (0..self.names.triggers.len()).filter(is_relevant).collect()
    }

    /// Where a trigger is first spoken of.
    pub fn span_of(&self, trigger: usize) -> &Span {
        let own = &self.names.triggers[trigger];
        self.by_trigger[trigger]
            .first()
            .map_or_else(|| &self.names.slots[own.default_effects[0].0].span, |&rule| &self.rules[rule].heading.span)
    }

    /// The step that sends a trigger, with no value and no expectation.
    pub fn bare_step(&self, trigger: usize) -> Step {
        let own = &self.names.triggers[trigger];
        let reply = match own.operation {
            Operation::Action(_, action) => self.model()[action].reply.clone().ok().flatten(),
            Operation::Modify(_, attribute, _) => self.model()[attribute].syntax.clone().ok(),
            _ => own.syntax,
        };
        let (span, operation, syntax) = (self.span_of(trigger).clone(), own.operation, own.syntax);
        let form = Form {
            span,
            phase: Phase::Main,
            label: None,
            nest: vec![],
            operation,
            like: None,
            syntax,
            reply,
            expectations: vec![],
        };
        Step {
            form: Arc::new(form),
            at: self.names.objects[own.object].name.clone().map(Address::Name),
            value: None,
            invalid: None,
        }
    }

    /// Whether some rule gives a slot a value.
    pub fn is_written(&self, slot: usize) -> bool {
        self.rules.iter().flat_map(|rule| &rule.assignments).any(|assignment| assignment.slot == slot)
    }

    /// Each event that some rule emits, once, with its object.
    pub fn events(&self) -> impl Iterator<Item = (usize, Id<Notification>)> {
        let emissions = self.rules.iter().flat_map(|rule| &rule.emissions);
        itertools::Itertools::unique(emissions.map(|emission| (emission.object, emission.notification)))
    }

    /// Whether they have anything to say of an operation, on one object or another.
    pub fn concerns(&self, operation: Operation) -> bool {
        match operation {
            Operation::Wait(..) => !self.timers.is_empty(),
            Operation::Get(_, attribute) => {
                (0..self.names.objects.len()).any(|object| self.names.slot_of(object, attribute).is_some())
            }
            _ => self.names.triggers.iter().any(|trigger| trigger.is(trigger.object, operation)),
        }
    }

    /// Whether, after an operation, an event comes only if a rule emits it. Those of X.721 that report a change or a
    /// new or lost object also come by themselves, when a manager is the cause.
    pub fn governs(&self, object: usize, event: Id<Notification>, after: Operation) -> bool {
        let reports = [x721::ATTRIBUTE_VALUE_CHANGE, x721::OBJECT_CREATION, x721::OBJECT_DELETION, x721::STATE_CHANGE];
        let is_report = self.model()[event].head.known_oid().is_some_and(|oid| reports.iter().any(|own| own.is(oid)));
        let is_change = matches!(after, Operation::Modify(..) | Operation::Create(_) | Operation::Delete(_));
        !(is_report && is_change) && self.events().any(|own| own == (object, event))
    }

    /// The names of some rules, for a sentence.
    pub fn names_text(&self, rules: &[usize]) -> String {
        let names = itertools::Itertools::unique(rules.iter()).map(|&rule| &self.rules[rule].heading.name);
        specline_source::listing(names, "and")
    }
}

/// The record of a class's attributes, and the name of one attribute in it.
pub fn member_of(model: &Model, class: Id<Class>, attribute: Id<Attribute>) -> Option<(TypeId, &Name)> {
    let (component, _) = model.record_fields(class).find(|(_, field)| field.attribute == attribute)?;
    Some((model[class].attribute_record?, &component.name))
}

impl Trigger {
    /// The slots that it changes by GDMO alone.
    pub fn default_slots(&self) -> impl Iterator<Item = usize> {
        self.default_effects.iter().map(|(slot, _)| *slot)
    }

    /// Whether it is this operation on this object, whichever of the object's classes the operation names.
    pub fn is(&self, object: usize, operation: Operation) -> bool {
        self.object == object
            && match (self.operation, operation) {
                (Operation::Modify(_, a, how), Operation::Modify(_, b, also)) => (a, how) == (b, also),
                (Operation::Action(_, a), Operation::Action(_, b)) => a == b,
                (Operation::Create(_), Operation::Create(_)) | (Operation::Delete(_), Operation::Delete(_)) => true,
                _ => false,
            }
    }
}

impl std::fmt::Debug for Rules {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.headings().map(|heading| &heading.name)).finish()
    }
}

impl Variable {
    pub fn slot(self) -> Option<usize> {
        if let Self::Slot(slot) = self { Some(slot) } else { None }
    }
}

impl Rule {
    /// The terms of its effects.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let assigned = self.assignments.iter().filter_map(|assignment| assignment.value.as_ref());
        assigned.chain(self.parts().map(|part| &part.value))
    }

    /// The parts of its reply and of its events.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        let replied = if let Response::Reply(parts) = &self.response { &parts[..] } else { &[] };
        replied.iter().chain(self.emissions.iter().flat_map(|emission| &emission.parts))
    }

    /// All that it reads.
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.guard.variables().chain(self.terms().flat_map(Term::variables))
    }
}

impl Vocabulary {
    /// Whether a code is one of the type that has these ranges. What is not known cannot be faulted.
    #[inline]
    pub(crate) fn conforms(&self, ty: TypeId, ranges: Option<&CodeSet>, code: Code) -> bool {
        let is_of_type = |value| self.codes.model.schema.conform(ty, &value, Strictness::Known).is_ok();
        code == UNKNOWN
            || ranges
                .map_or_else(|| self.codes.decode(ty, code).is_some_and(is_of_type), |ranges| ranges.contains(code))
    }

    /// The slot of an object's attribute, if the rules speak of it.
    pub fn slot_of(&self, object: usize, attribute: Id<Attribute>) -> Option<usize> {
        let is_it = |&slot: &usize| self.slots[slot].kind == SlotKind::Attribute(object, attribute);
        self.objects[object].attributes.iter().copied().find(is_it)
    }

    /// A slot's object and attribute, if a manager can read it.
    pub fn readable(&self, slot: usize) -> Option<(usize, Id<Attribute>)> {
        let SlotKind::Attribute(object, attribute) = self.slots[slot].kind else { return None };
        self.codes.model[self.objects[object].class].field(attribute)?.access.get.then_some((object, attribute))
    }

    /// `name = value`
    pub fn fact(&self, slot: usize, code: Code) -> String {
        let Slot { name, kind, ty, .. } = &self.slots[slot];
        match kind {
            SlotKind::Presence(_) if is_value(code) => {
                format!("{name} {}", if code == 1 { "PRESENT" } else { "ABSENT" })
            }
            SlotKind::Timer if is_value(code) => format!("{name} due in {}", crate::time::text(code)),
            SlotKind::Timer if code == ABSENT => format!("{name} stopped"),
            _ => format!("{name} = {}", self.codes.text(*ty, code)),
        }
    }
}
