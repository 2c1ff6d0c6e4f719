//! Resolved rules, in which every name has become an index into a table.
//!
//! The state of an element is a list of [`Code`]s, one for each [`Slot`]. Rules, objects, slots and triggers are
//! identified by their indices in [`Rules`] and its [`Vocabulary`].

use std::collections::BTreeSet;
use std::sync::Arc;

use specline_asn1::{Name, ResolvedSelector, Strictness, TypeId, Value};
use specline_case::{Address, Form, Operation, Phase, Step};
use specline_element::{CmipError, ModifyOperator};
use specline_gdmo::{Attribute, Class, Id, Model, Notification, ObjectName, Parameter, x721};
use specline_source::{Diagnostic, SourceFile, Span};

use crate::code::{ABSENT, Code, CodeSet, Codes, UNKNOWN, is_value};
use crate::logic::{Evaluator, Guard, RuleTerm, Variable};
use crate::syntax::{File, Heading};
use crate::{grammar, resolve};

/// How an element behaves, according to a set of rules files.
#[derive(Clone)]
pub struct Rules {
    /// What the rules refer to. Mutants share this with the rules that they were made from.
    pub names: Arc<Vocabulary>,
    /// The rules, in the order written.
    pub rules: Vec<Arc<Rule>>,
    /// The rules of each trigger. If two conflict, the earlier one is followed.
    pub by_trigger: Vec<Vec<usize>>,
    /// One timer for each `AFTER` rule.
    pub timers: Vec<Timer>,
}

/// The objects, slots and triggers that rules refer to.
pub struct Vocabulary {
    pub(crate) file: Arc<File>,
    /// Converts between values and their codes.
    pub codes: Arc<Codes>,
    /// The objects with an `OBJECT` declaration, and then those that rules only mention.
    pub objects: Vec<RuledObject>,
    /// The parts of the state.
    pub slots: Vec<Slot>,
    /// The triggers that have rules, or that change a slot.
    pub triggers: Vec<Trigger>,
    /// Each invariant, with a guard that is true in the states that break it.
    pub invariants: Vec<(Heading, Guard)>,
}

/// One managed object if it has a name, and otherwise each object of its class.
#[derive(Clone)]
pub struct RuledObject {
    /// Its label, or the name of its class if it is not declared.
    pub(crate) label: String,
    /// Its class.
    pub class: Id<Class>,
    /// The name after `AT`.
    pub name: Option<ObjectName>,
    /// The slot that says whether it exists. An object that always exists has none.
    pub presence: Option<usize>,
    /// The slots of its attributes.
    pub attributes: Vec<usize>,
}

/// One part of the state, such as an attribute or a variable.
#[derive(Clone)]
pub struct Slot {
    /// Its name in messages.
    pub name: String,
    /// How a clause of `EXPECT OBJECT` selects it, if it is an attribute.
    pub selector: String,
    /// What it holds.
    pub kind: SlotKind,
    /// The type of its values.
    pub ty: TypeId,
    /// The codes that it may hold, if its type is an INTEGER, an enumeration or BOOLEAN.
    pub ranges: Option<CodeSet>,
    /// Its value at home, or when its object is created.
    pub start: Code,
    /// Whether `start` is an assumption, because neither the rules nor the model give a starting value.
    pub(crate) is_assumed: bool,
    /// Whether no rule reads or writes it. It is tracked only because restoring it after a case makes rules fire.
    pub is_restore_only: bool,
    /// Where it is first named.
    pub span: Span,
}

/// What a [`Slot`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    /// An attribute of the object with this index.
    Attribute(usize, Id<Attribute>),
    /// Whether the object with this index exists: 1 if it does, and 0 if not.
    Presence(usize),
    /// A `VARIABLE`.
    Variable,
    /// The milliseconds that a timer has left.
    Timer,
}

/// An operation on one of the objects.
pub struct Trigger {
    /// The object that receives it.
    pub object: usize,
    /// What it asks the object to do.
    pub operation: Operation,
    /// The type of the value that it carries, if it carries one.
    pub syntax: Option<TypeId>,
    /// The parts of that value which rules read, each with its type.
    pub parameters: Vec<(ResolvedSelector, TypeId)>,
    /// What it assigns according to GDMO, unless it is refused. A SET, for example, stores the value that it carries.
    pub default_effects: Vec<(usize, RuleTerm)>,
}

/// The timer of an `AFTER` rule.
#[derive(Clone)]
pub struct Timer {
    /// The rule that fires when it expires.
    pub rule: usize,
    /// The slot that holds the time that it has left.
    pub slot: usize,
    /// How long it runs, in milliseconds.
    pub length: RuleTerm,
    /// The time after `WITHIN`, in milliseconds.
    pub tolerance: Option<Code>,
    /// Where its length is written.
    pub span: Span,
}

/// One resolved rule.
#[derive(Clone)]
pub struct Rule {
    /// Its name and requirements.
    pub heading: Heading,
    /// The trigger that makes it fire. A timer's rule has none.
    pub trigger: Option<usize>,
    /// Whether it fires only when no other rule of its trigger does.
    pub is_otherwise: bool,
    /// Its trigger's clauses and its `WHEN` condition.
    pub guard: Guard,
    /// The slots that it writes.
    pub assignments: Vec<Assignment>,
    /// How it answers the trigger.
    pub response: ResponseClause,
    /// Whether it says `MAY REFUSE`.
    pub may_refuse: bool,
    /// Whether it says `ACCEPT`, which conflicts with a reply that says `failed`.
    pub accepts: bool,
    /// The events that it emits.
    pub emissions: Vec<Emission>,
}

/// An effect that writes a slot.
#[derive(Clone)]
pub struct Assignment {
    /// The slot that is written.
    pub slot: usize,
    /// The new value, or `None` for `:= ANY`.
    pub value: Option<RuleTerm>,
    /// Where the effect is written.
    pub span: Span,
}

/// How a rule answers its trigger.
#[derive(Clone)]
pub enum ResponseClause {
    /// Success, with a reply that has these parts.
    Reply(Vec<Part>),
    /// Any reply, even one that says `failed`.
    AnyReply,
    /// A refusal, the parts of its specific error's value, and where it is written.
    Refusal(Denial, Vec<Part>, Span),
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

/// A part of a reply, of a specific error's value or of an event's information.
#[derive(Clone)]
pub struct Part {
    /// The type of the whole value.
    pub(crate) root: TypeId,
    /// The names that lead from the root of the value to this part.
    pub path: Vec<Name>,
    /// How a clause selects it.
    pub(crate) selector: String,
    /// Its type.
    pub ty: TypeId,
    /// The codes that it may have, if its type is an INTEGER, an enumeration or BOOLEAN.
    pub ranges: Option<CodeSet>,
    /// Its value, which is evaluated in the state after the rule.
    pub value: RuleTerm,
    /// Where the value is written.
    pub span: Span,
}

/// An `EMIT` or `MAY EMIT` effect.
#[derive(Clone)]
pub struct Emission {
    /// The object that emits the event.
    pub object: usize,
    /// The event's type.
    pub notification: Id<Notification>,
    /// The parts of the event's information that the rule gives.
    pub parts: Vec<Part>,
    /// Whether it is `MAY EMIT`.
    pub is_optional: bool,
    /// Where the effect is written.
    pub span: Span,
}

impl Rules {
    /// Reads rules files, and fails if they have any error.
    ///
    /// The types of the rules' variables are added to the model, which is returned whether or not reading succeeds.
    pub fn read(sources: &[Arc<SourceFile>], model: Model) -> (Arc<Model>, Result<Self, Vec<Diagnostic>>) {
        let (rules, problems) = Self::read_partial(sources, model);
        let model = Arc::clone(rules.model());
        if problems.is_empty() { (model, Ok(rules)) } else { (model, Err(problems)) }
    }

    /// Reads rules files that may have errors. Returns the rules that were understood, and every error in text order.
    ///
    /// A rule is left out if it has an error, or if it uses a declaration that has one. So the result may describe
    /// another element than the author means, and must not be run unless there are no errors. [`Rules::read`] ensures
    /// that.
    pub fn read_partial(sources: &[Arc<SourceFile>], model: Model) -> (Self, Vec<Diagnostic>) {
        let (file, mut problems) = grammar::parse_files(sources);
        let (rules, unresolved) = resolve::rules(&Arc::new(file), model);
        problems.extend(unresolved);
        Diagnostic::sort_and_dedup(&mut problems);
        (rules, problems)
    }

    /// The model that the rules are about.
    #[inline]
    pub fn model(&self) -> &Arc<Model> {
        &self.names.codes.model
    }

    /// Each rule's name and requirements, in the order written.
    pub fn headings(&self) -> impl Iterator<Item = &Heading> {
        self.rules.iter().map(|rule| &rule.heading)
    }

    /// The objects of the rules: each one's class, its name if it has one, and whether it exists at the start.
    pub fn objects(&self) -> impl Iterator<Item = (Id<Class>, Option<&ObjectName>, bool)> {
        self.names.objects.iter().map(|object| {
            (object.class, object.name.as_ref(), object.presence.is_none_or(|slot| self.names.slots[slot].start == 1))
        })
    }

    /// A note for each starting value that had to be assumed.
    pub fn assumptions(&self) -> impl Iterator<Item = String> {
        self.names.slots.iter().filter(|slot| slot.is_assumed && is_value(slot.start)).map(|slot| {
            let value = self.names.codes.text(slot.ty, slot.start);
            let name = &slot.name;
            format!("assuming that {name} starts as {value}; to change this, add `INITIALLY {name} := ...`")
        })
    }

    /// Evaluates terms and guards in `state`, for a trigger whose parameters are `sent`.
    #[inline]
    pub fn evaluator<'s>(&'s self, state: &'s [Code], sent: &'s [Code]) -> Evaluator<'s> {
        Evaluator { codes: &self.names.codes, state, sent }
    }

    /// The trigger for an operation on an object, if the rules know of one.
    pub fn trigger(&self, object: usize, operation: Operation) -> Option<usize> {
        self.names.triggers.iter().position(|trigger| trigger.is(object, operation))
    }

    /// The codes of the parameters in a value that a trigger carries.
    pub fn parameters(&self, trigger: usize, value: Option<&Value>) -> Vec<Code> {
        let Trigger { syntax, parameters, .. } = &self.names.triggers[trigger];
        let code = |(selector, ty): &(ResolvedSelector, TypeId)| {
            syntax.zip(value).map_or(UNKNOWN, |(syntax, value)| self.names.codes.part(syntax, value, selector, *ty))
        };
        parameters.iter().map(code).collect()
    }

    /// The slots that a rule reads or writes. A slot may be listed more than once.
    pub fn slots_of(&self, rule: usize) -> impl Iterator<Item = usize> {
        let length =
            self.timers.iter().filter(move |timer| timer.rule == rule).flat_map(|timer| timer.length.variables());
        let read = self.rules[rule].variables().chain(length).filter_map(Variable::slot);
        read.chain(self.rules[rule].assignments.iter().map(|assignment| assignment.slot))
    }

    /// The triggers that have rules, or that change a slot which rules read or write.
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
            let Trigger { object, operation, .. } = self.names.triggers[trigger];
            let matters = |slot: usize| read.contains(&slot) || self.is_written(slot);
            if !self.by_trigger[trigger].is_empty() {
                return true;
            }
            match operation {
                Operation::Create(class) | Operation::Delete(class) => {
                    let presence = self.names.objects[object].presence;
                    let presence_matters =
                        presence.is_some_and(|slot| matters(slot) || self.names.slots[slot].start == 0);
                    let mut bindings = self.model().bindings_of(class);
                    presence_matters && bindings.any(|binding| binding.allows_create && binding.allows_delete)
                }
                // A RESET is not needed where a SET can do the same.
                Operation::Modify(class, attribute, ModifyOperator::SetToDefault)
                    if self.trigger(object, Operation::Modify(class, attribute, ModifyOperator::Replace)).is_some() =>
                {
                    false
                }
                _ => self.names.triggers[trigger].default_slots().any(matters),
            }
        };
        (0..self.names.triggers.len()).filter(is_relevant).collect()
    }

    /// The place of a trigger's first rule. If it has no rule, the place of the slot that it changes.
    pub fn span_of(&self, trigger: usize) -> &Span {
        match self.by_trigger[trigger].first() {
            Some(&rule) => &self.rules[rule].heading.span,
            None => &self.names.slots[self.names.triggers[trigger].default_effects[0].0].span,
        }
    }

    /// The step that sends a trigger, with no value and no expectation.
    pub fn bare_step(&self, trigger: usize) -> Step {
        let definition = &self.names.triggers[trigger];
        let reply = match definition.operation {
            Operation::Action(_, action) => self.model()[action].reply.clone().ok().flatten(),
            Operation::Modify(_, attribute, _) => self.model()[attribute].syntax.clone().ok(),
            _ => definition.syntax,
        };
        let span = self.span_of(trigger).clone();
        let operation = definition.operation;
        let syntax = definition.syntax;
        let form = Form {
            span,
            phase: Phase::Main,
            label: None,
            nest: vec![],
            operation,
            like: None,
            scoping: None,
            syntax,
            reply,
            expectations: vec![],
        };
        Step {
            form: Arc::new(form),
            at: self.names.objects[definition.object].name.clone().map(Address::Name),
            value: None,
            invalid: None,
        }
    }

    /// Whether some rule gives a value to this attribute of objects of this class.
    pub fn assigns(&self, class: Id<Class>, attribute: Id<Attribute>) -> bool {
        let objects =
            self.names.objects.iter().enumerate().filter(|(_, object)| self.model().is_a(class, object.class));
        objects.filter_map(|(index, _)| self.names.slot_of(index, attribute)).any(|slot| self.is_written(slot))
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

    /// Whether the rules are concerned with an operation, on any object.
    pub fn concerns(&self, operation: Operation) -> bool {
        match operation {
            Operation::Wait(..) => !self.timers.is_empty(),
            Operation::Get(_, attribute) => {
                (0..self.names.objects.len()).any(|object| self.names.slot_of(object, attribute).is_some())
            }
            _ => self.names.triggers.iter().any(|trigger| trigger.is(trigger.object, operation)),
        }
    }

    /// Whether a scoped operation is a trigger of the rules, for some object that it could select.
    pub fn may_reach_an_object(&self, operation: Operation) -> bool {
        let model = self.model();
        let Some(selected) = operation.class() else { return false };
        self.names.triggers.iter().any(|trigger| {
            let class = self.names.objects[trigger.object].class;
            trigger.is(trigger.object, operation) && (model.is_a(class, selected) || model.is_a(selected, class))
        })
    }

    /// Whether, after the operation `after`, the object may send `event` only if a rule emits it.
    ///
    /// That is so for every event that some rule emits, with one exception. X.721's reports of a change, a creation or
    /// a deletion may also follow any SET, CREATE or DELETE.
    pub fn governs(&self, object: usize, event: Id<Notification>, after: Operation) -> bool {
        let reports = [x721::ATTRIBUTE_VALUE_CHANGE, x721::OBJECT_CREATION, x721::OBJECT_DELETION, x721::STATE_CHANGE];
        let is_report =
            self.model()[event].head.known_oid().is_some_and(|oid| reports.iter().any(|report| report.is(oid)));
        let is_change = matches!(after, Operation::Modify(..) | Operation::Create(_) | Operation::Delete(_));
        !(is_report && is_change) && self.events().any(|emitted| emitted == (object, event))
    }

    /// The names of some rules as a list for a message, such as "`a` and `b`".
    pub fn names_text(&self, rules: &[usize]) -> String {
        let names = itertools::Itertools::unique(rules.iter()).map(|&rule| &self.rules[rule].heading.name);
        specline_source::listing(names, "and")
    }
}

/// The record type that holds a class's attributes, and the name of one attribute's component in it.
pub fn member_of(model: &Model, class: Id<Class>, attribute: Id<Attribute>) -> Option<(TypeId, &Name)> {
    let (component, _) = model.record_fields(class).find(|(_, field)| field.attribute == attribute)?;
    Some((model[class].attribute_record?, &component.name))
}

impl Trigger {
    /// The slots that it changes according to GDMO, without any rule.
    pub fn default_slots(&self) -> impl Iterator<Item = usize> {
        self.default_effects.iter().map(|(slot, _)| *slot)
    }

    /// Whether it is this operation on this object. The operation may name any of the object's classes.
    pub fn is(&self, object: usize, operation: Operation) -> bool {
        self.object == object
            && match (self.operation, operation) {
                (Operation::Modify(_, a, a_operator), Operation::Modify(_, b, b_operator)) => {
                    (a, a_operator) == (b, b_operator)
                }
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

impl Rule {
    /// The terms of its effects.
    pub fn terms(&self) -> impl Iterator<Item = &RuleTerm> {
        let assigned = self.assignments.iter().filter_map(|assignment| assignment.value.as_ref());
        assigned.chain(self.parts().map(|part| &part.value))
    }

    /// The parts of its reply or its specific error, and of its events.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        let replied = match &self.response {
            ResponseClause::Reply(parts) | ResponseClause::Refusal(_, parts, _) => &parts[..],
            ResponseClause::AnyReply => &[],
        };
        replied.iter().chain(self.emissions.iter().flat_map(|emission| &emission.parts))
    }

    /// The slots and parameters that its guard and effects read.
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.guard.variables().chain(self.terms().flat_map(RuleTerm::variables))
    }
}

impl Vocabulary {
    /// Whether `code` is a value of `ty`, whose codes are `ranges` if it is numeric. [`UNKNOWN`] always conforms.
    #[inline]
    pub(crate) fn conforms(&self, ty: TypeId, ranges: Option<&CodeSet>, code: Code) -> bool {
        let is_of_type = |value| self.codes.model.schema.conform(ty, &value, Strictness::Known).is_ok();
        code == UNKNOWN
            || ranges
                .map_or_else(|| self.codes.decode(ty, code).is_some_and(is_of_type), |ranges| ranges.contains(code))
    }

    /// The slot of an object's attribute, if the rules use that attribute.
    pub fn slot_of(&self, object: usize, attribute: Id<Attribute>) -> Option<usize> {
        let is_it = |&slot: &usize| self.slots[slot].kind == SlotKind::Attribute(object, attribute);
        self.objects[object].attributes.iter().copied().find(is_it)
    }

    /// A slot's object and attribute, if a manager can read it.
    pub fn readable(&self, slot: usize) -> Option<(usize, Id<Attribute>)> {
        let SlotKind::Attribute(object, attribute) = self.slots[slot].kind else { return None };
        self.codes.model[self.objects[object].class].field(attribute)?.access.get.then_some((object, attribute))
    }

    /// Describes a slot's value for a message, such as `count = 2` or `counter ABSENT`.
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
