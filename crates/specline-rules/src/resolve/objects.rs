//! Resolves the objects that rules mention, and the triggers that are sent to them.

use itertools::Itertools;
use specline_asn1::{ResolvedSelector, TypeId};
use specline_case::notation::Line;
use specline_case::{Defaults, Form, LineScope, Operation, Phase, bind};
use specline_element::ModifyOperator;
use specline_gdmo::{Class, Id, ObjectName};
use specline_source::{Diagnostic, Outcome, Span, Topic, listing};

use super::{Resolver, meaning_error};
use crate::code::{FunctionKind, UNKNOWN};
use crate::logic::RuleTerm;
use crate::rules::{RuledObject, SlotKind, Trigger, member_of};
use crate::syntax;

impl Resolver<'_> {
    pub(super) fn declare_object(&mut self, written: &syntax::Object) -> Outcome<()> {
        let class = self.model.find::<Class>(&written.class)?;
        let name = written.at.as_ref().map(|at| self.model.read_name_in(Some(class), at)).transpose()?;
        let is_rival = |other: &&RuledObject| match (&other.name, &name) {
            (Some(a), Some(b)) => a == b,
            _ => self.model.is_a(class, other.class) || self.model.is_a(other.class, class),
        };
        if let Some(other) = self.objects.iter().find(is_rival) {
            let error = meaning_error(&written.label, format!("this could be the same object as `{}`", other.label));
            return Err(error.hint("give each its own name, with `AT`"));
        }
        let object = self.add_object(written.label.text(), class, name, &written.class.span())?;
        if written.starts_absent {
            let slot = self.presence(object, &written.label);
            self.slots[slot].start = 0;
        }
        Ok(())
    }

    fn add_object(&mut self, label: &str, class: Id<Class>, name: Option<ObjectName>, span: &Span) -> Outcome<usize> {
        self.model[class].head.oid()?;
        self.objects.push(RuledObject { label: label.into(), class, name, presence: None, attributes: vec![] });
        if self.model.bindings_of(class).any(|binding| binding.allows_create || binding.allows_delete) {
            self.presence(self.objects.len() - 1, span);
        }
        Ok(self.objects.len() - 1)
    }

    /// The object that a class name stands for. It is added if the rules have no object of that class yet.
    pub(super) fn object_of(&mut self, class: Id<Class>, span: &Span) -> Outcome<usize> {
        let model = self.model;
        let is_kin = |object: &RuledObject| model.is_a(object.class, class) || model.is_a(class, object.class);
        match self.objects.iter().positions(is_kin).collect_vec()[..] {
            [] => self.add_object(model[class].head.name(), class, None, span),
            [only] if model.is_a(self.objects[only].class, class) => Ok(only),
            [only] => Err(meaning_error(
                span,
                format!("`{}` is of a subclass of this class, so the two overlap", self.objects[only].label),
            )
            .hint(format!("declare one for both: `OBJECT label {}`", model.reference(class)))),
            ref several => Err(self.which_object(several, span)),
        }
    }

    /// The error for a name that could refer to any of these objects.
    pub(super) fn which_object(&self, objects: &[usize], span: &Span) -> Diagnostic {
        let labels = listing(objects.iter().map(|&object| &self.objects[object].label), "or");
        Diagnostic::error(Topic::Ambiguous, span, format!("this could be about {labels}"))
            .hint("name the object: `AT label` after a trigger or an event, `label.attribute` elsewhere")
    }

    /// The object that has this label, or the object of the class that has this name.
    pub(super) fn labelled(&mut self, label: &Span) -> Outcome<Option<usize>> {
        self.check_not_broken(label)?;
        if let Some(object) = self.objects.iter().position(|object| object.label == label.text()) {
            return Ok(Some(object));
        }
        let class = specline_gdmo::Label { document: None, name: label.clone() };
        if self.model.candidates::<Class>(&class)?.is_empty() {
            Ok(None)
        } else {
            self.object_of(self.model.find(&class)?, label).map(Some)
        }
    }

    pub(super) fn object(&mut self, label: &Span) -> Outcome<usize> {
        self.labelled(label)?.ok_or_else(|| {
            Diagnostic::error(Topic::Undefined, label, format!("there is no object or class `{}`", label.text()))
                .suggest(label.text(), self.objects.iter().map(|object| &*object.label))
        })
    }

    /// The slot that says whether an object exists. It is added if the object has none yet.
    pub(super) fn presence(&mut self, object: usize, span: &Span) -> usize {
        self.objects[object].presence.unwrap_or_else(|| {
            let slot =
                self.add_slot(&self.objects[object].label.clone(), SlotKind::Presence(object), self.boolean, span);
            self.slots[slot].start = 1;
            *self.objects[object].presence.insert(slot)
        })
    }

    /// Notes that a rule is triggered by an object's creation. Unless the object is declared, it then starts absent.
    pub(super) fn note_creation(&mut self, object: usize, span: &Span) -> usize {
        let slot = self.presence(object, span);
        if object >= self.declared_objects {
            self.slots[slot].start = 0;
        }
        slot
    }

    /// Binds the spec-line after `ON` to the model, and finds the object that it is sent to.
    pub(super) fn bind(&mut self, line: &Line) -> Outcome<(usize, Form)> {
        let model = self.model;
        let span = line.name.span();
        if line.phase != Phase::Main || line.invalid.is_some() || line.is_scoped() || !line.expectations.is_empty() {
            return Err(meaning_error(&span, "`ON` takes only a trigger; write what it leads to after `THEN`"));
        }
        let bound = |class| bind(LineScope { model, earlier: &[] }, line, Defaults { class, attribute: None });
        let fits = |object: &RuledObject| {
            bound(Some(object.class))
                .is_ok_and(|form| form.operation.class().is_some_and(|class| model.is_a(object.class, class)))
        };
        let object = match &line.at {
            Some(at) if at.input().is("/") => {
                let name = model.read_name_in(None, at)?;
                let is_named = |object: &RuledObject| {
                    let own = model.name_in_class(object.class, name.clone(), &at.span()).ok();
                    own.is_some() && own == object.name && (model.mib_class(object.class).is_none() || fits(object))
                };
                let declared = self.objects.iter().position(is_named);
                Some(declared.ok_or_else(|| {
                    let error = meaning_error(&at.span(), "no `OBJECT` has this name");
                    self.unless_object_is_missing(error.hint(format!("declare it: `OBJECT label class AT {at}`")))
                })?)
            }
            Some(label) => Some(self.object(&label.span())?),
            None => match self.objects.iter().positions(fits).collect_vec()[..] {
                [] => None,
                [only] => Some(only),
                ref several => return Err(self.which_object(several, &span)),
            },
        };
        let form = bound(object.map(|object| self.objects[object].class)).map_err(|problem| {
            let needs_class = object.is_none() && problem.topic == Topic::Ambiguous;
            if needs_class { self.unless_object_is_missing(problem) } else { problem }
        })?;
        let (Operation::Modify(class, ..)
        | Operation::Action(class, _)
        | Operation::Create(class)
        | Operation::Delete(class)) = form.operation
        else {
            return Err(meaning_error(
                &span,
                "a rule's trigger is a SET, ADD, REMOVE, RESET, ACTION, CREATE or DELETE",
            ));
        };
        let object = object.map_or_else(|| self.object_of(class, &span), Ok)?;
        match form.operation {
            _ if !model.is_a(self.objects[object].class, class) => {
                return Err(meaning_error(
                    &span,
                    format!("`{}` is not of class {}", self.objects[object].label, model[class].head.name()),
                ));
            }
            Operation::Create(_) => _ = self.note_creation(object, &span),
            Operation::Delete(_) => _ = self.presence(object, &span),
            _ => {}
        }
        Ok((object, form))
    }

    /// The index of a trigger, which is added if it is new.
    pub(super) fn trigger(&mut self, object: usize, operation: Operation, syntax: Option<TypeId>) -> usize {
        self.triggers.iter().position(|known| known.is(object, operation)).unwrap_or_else(|| {
            self.triggers.push(Trigger { object, operation, syntax, parameters: vec![], default_effects: vec![] });
            self.triggers.len() - 1
        })
    }

    /// The term for a part of a trigger's value. The part is added to the trigger's parameters if it is new.
    pub(super) fn parameter(&mut self, trigger: usize, selector: ResolvedSelector, ty: TypeId) -> RuleTerm {
        let parameters = &mut self.triggers[trigger].parameters;
        RuleTerm::Sent(parameters.iter().position(|(known, _)| *known == selector).unwrap_or_else(|| {
            parameters.push((selector, ty));
            parameters.len() - 1
        }))
    }

    /// Adds every trigger by which GDMO lets a manager change a slot, with its default effect, whether or not it has
    /// rules.
    pub(super) fn add_default_effects(&mut self) {
        let model = self.model;
        for slot in 0..self.slots.len() {
            let ty = self.slots[slot].ty;
            let at = |segments| ResolvedSelector::new(true, segments);
            match self.slots[slot].kind {
                SlotKind::Presence(object) => {
                    let class = self.objects[object].class;
                    let create = self.trigger(object, Operation::Create(class), model[class].attribute_record);
                    let delete = self.trigger(object, Operation::Delete(class), None);
                    self.triggers[create].default_effects.push((slot, RuleTerm::Constant(1)));
                    self.triggers[delete].default_effects.push((slot, RuleTerm::Constant(0)));
                }
                SlotKind::Attribute(object, attribute) => {
                    let class = self.objects[object].class;
                    let has_presence = self.objects[object].presence.is_some();
                    let Some(field) = model[class].field(attribute) else { continue };
                    let operators = [
                        ModifyOperator::Replace,
                        ModifyOperator::AddValues,
                        ModifyOperator::RemoveValues,
                        ModifyOperator::SetToDefault,
                    ];
                    for operator in operators.into_iter().filter(|operator| operator.is_permitted(field.access)) {
                        let syntax = (operator != ModifyOperator::SetToDefault).then_some(ty);
                        let trigger = self.trigger(object, Operation::Modify(class, attribute, operator), syntax);
                        let value = match (operator, syntax.map(|ty| self.parameter(trigger, at(vec![]), ty))) {
                            (_, None) => {
                                RuleTerm::Constant(field.default.as_ref().map_or(UNKNOWN, |value| self.code(ty, value)))
                            }
                            (ModifyOperator::Replace, Some(sent)) => sent,
                            (_, Some(sent)) => {
                                let kind = FunctionKind::Elements(operator == ModifyOperator::AddValues);
                                self.call(kind, [ty; 3], RuleTerm::Slot(slot), sent)
                            }
                        };
                        self.triggers[trigger].default_effects.push((slot, value));
                    }
                    if let Some((record, member)) = member_of(model, class, attribute).filter(|_| has_presence) {
                        let create = self.trigger(object, Operation::Create(class), Some(record));
                        let given = self.parameter(create, at(vec![member.clone()]), ty);
                        self.triggers[create].default_effects.push((slot, given));
                    }
                }
                SlotKind::Variable | SlotKind::Timer => {}
            }
        }
    }
}
