//! Resolves variables and attributes into slots, with their types and starting values.

use itertools::Itertools;
use specline_asn1::notation::NameScope;
use specline_asn1::{End, Extent, Integers, Kind, Members, NamedNumber, Schema, Strictness, Tag, TypeId, Value};
use specline_case::notation::Selector;
use specline_case::notation::expression::Expression;
use specline_case::{LineScope, SetTerm, ValueSet};
use specline_gdmo::{Attribute, Class, Id, Label, Model};
use specline_source::parse::whole;
use specline_source::{Diagnostic, Outcome, Phrase, Span, Topic, listing};

use super::{Context, Resolver, meaning_error};
use crate::code::{Code, CodeSet, UNKNOWN};
use crate::logic::RuleTerm;
use crate::rules::{Slot, SlotKind};
use crate::syntax::{Type, Variable};
use specline_element::invent::IN_SERVICE;

/// Resolves a variable's type. An `ENUMERATED` or `SET OF` that is written in place is added to the model.
pub(super) fn declare_type(model: &mut Model, variable: &Variable) -> Outcome<TypeId> {
    // The universal tags of X.680 8.4.
    const ENUMERATED_TAG: u32 = 10;
    const SET_OF_TAG: u32 = 17;

    fn declare(model: &mut Model, ty: &Type, span: &Span) -> Outcome<TypeId> {
        let (kind, tag) = match ty {
            Type::Named(name) => {
                let ty = model
                    .schema
                    .built_in(&name.to_string())
                    .map_or_else(|| whole(name, |input| model.scope().ty(input)), Ok)?;
                return model.schema.fault(ty).cloned().map_or(Ok(ty), Err);
            }
            Type::SetOf(element) => (Kind::List { is_set: true, element: declare(model, element, span)? }, SET_OF_TAG),
            Type::Enumerated(names) if names.is_empty() || !names.iter().map(Span::text).all_unique() => {
                return Err(meaning_error(span, "an enumeration needs items, each with a name of its own"));
            }
            Type::Enumerated(names) => {
                let item = |(number, name): (usize, &Span)| NamedNumber {
                    name: name.text().into(),
                    number: number.into(),
                    is_addition: false,
                };
                let items = names.iter().enumerate().map(item).collect();
                (Kind::Enumerated(Members { items, extensible: false }), ENUMERATED_TAG)
            }
        };
        Ok(model.schema.add_shape(span, kind, Some(Tag::universal(tag))))
    }
    declare(model, &variable.ty, &variable.name)
}

/// The starting value that is assumed where none is stated.
fn plain_value(schema: &Schema, ty: TypeId) -> Option<Value> {
    let items = schema.kind(ty).named_numbers().iter();
    let candidates = match schema.kind(ty) {
        Kind::Boolean => vec![Value::Boolean(false)],
        Kind::Enumerated(_) => (items.sorted_by_key(|item| !IN_SERVICE.contains(&&*item.name)))
            .map(|item| Value::Enumerated(item.name.clone()))
            .collect(),
        Kind::Integer(_) => items.map(|item| Value::Integer(item.number.clone())).collect(),
        Kind::List { .. } => vec![Value::List(vec![])],
        _ => vec![],
    };
    candidates.into_iter().chain(schema.stand_in(ty)).find(|value| schema.conform(ty, value, Strictness::Known).is_ok())
}

impl Resolver<'_> {
    pub(super) fn code(&self, ty: TypeId, value: &Value) -> Code {
        self.codes.encode(ty, &self.model.schema.canonical(ty, value.clone()))
    }

    pub(super) fn add_slot(&mut self, name: &str, kind: SlotKind, ty: TypeId, span: &Span) -> usize {
        let ranges = CodeSet::of(&self.model.schema, ty);
        let name = name.into();
        let selector = String::new();
        let span = span.clone();
        self.slots.push(Slot {
            name,
            selector,
            kind,
            ty,
            ranges,
            start: UNKNOWN,
            is_assumed: false,
            is_restore_only: false,
            span,
        });
        self.slots.len() - 1
    }

    pub(super) fn declare_variable(&mut self, variable: &Variable, ty: TypeId) -> Outcome<()> {
        let schema = &self.model.schema;
        let name = &variable.name;
        let slot = self.add_slot(name.text(), SlotKind::Variable, ty, name);
        let mut start = plain_value(schema, ty);
        if let Some(range) = &variable.range {
            let integers = self.integers(ty, range)?.intersection(&schema.integers(ty, Extent::Known));
            start = Some(Value::Integer(
                integers
                    .nearest(&0.into())
                    .ok_or_else(|| meaning_error(&range.span(), "this range holds no value of the type"))?,
            ));
            self.slots[slot].ranges = Some(CodeSet::new(&integers));
        } else if matches!(schema.kind(ty), Kind::Integer(named) if named.is_empty()) {
            start = schema.integers(ty, Extent::Known).nearest(&0.into()).map(Value::Integer);
        }
        self.slots[slot].start = match (&variable.start, start) {
            (Some(value), _) => self.starting_value(slot, value)?,
            (None, Some(value)) => self.code(ty, &value),
            (None, None) => {
                return Err(meaning_error(name, "this variable needs a starting value").hint("add `:= value`"));
            }
        };
        Ok(())
    }

    /// The numbers in the brackets after a variable's type.
    fn integers(&self, ty: TypeId, set: &Phrase) -> Outcome<Integers> {
        let ValueSet { terms, except } = ValueSet::read(LineScope { model: self.model, earlier: &[] }, ty, set)?;
        let range = |(term, span): &(SetTerm, Span)| match term {
            SetTerm::Value(Value::Integer(number)) => Ok((End::At(number.clone()), End::At(number.clone()))),
            SetTerm::Range(range) if range.step == 1.into() && range.alternatives.is_empty() => {
                Ok((range.lower.clone(), range.upper.clone()))
            }
            _ => Err(meaning_error(span, "only an INTEGER can be narrowed here, to numbers and ranges")),
        };
        let of = |terms: &[(SetTerm, Span)]| terms.iter().map(range).collect::<Outcome<Integers>>();
        Ok(of(&terms)?.without(&of(&except)?))
    }

    /// Resolves one assignment of `INITIALLY`.
    pub(super) fn start(&mut self, target: &Selector, value: &Expression) -> Outcome<()> {
        self.here = Context::default();
        let slot = self.target(target)?;
        self.slots[slot].start = self.starting_value(slot, value)?;
        self.slots[slot].is_assumed = false;
        Ok(())
    }

    fn starting_value(&mut self, slot: usize, value: &Expression) -> Outcome<Code> {
        let ty = self.slots[slot].ty;
        let span = value.span();
        let RuleTerm::Constant(code) = self.term(value, ty)? else {
            return Err(meaning_error(&span, "a starting value cannot depend on others"));
        };
        let known =
            self.codes.decode(ty, code).ok_or_else(|| meaning_error(&span, "numbers in rules must fit in 64 bits"))?;
        self.model.schema.conform(ty, &known, Strictness::Known).map_err(|violation| violation.at(&span))?;
        if self.slots[slot].ranges.as_ref().is_none_or(|ranges| ranges.contains(code)) {
            Ok(code)
        } else {
            Err(Diagnostic::error(Topic::Value, &span, "this is outside the variable's range"))
        }
    }

    /// The slot that a selector begins with, and how many segments name it: one for `count`, two for `unit.userLabel`.
    pub(super) fn slot(&mut self, selector: &Selector) -> Outcome<Option<(usize, usize)>> {
        let (false, [first, rest @ ..]) = (selector.anchored, &selector.segments[..]) else { return Ok(None) };
        self.check_not_broken(first)?;
        let is_variable = |slot: &Slot| slot.kind == SlotKind::Variable && slot.name == first.text();
        if let Some(slot) = self.slots.iter().position(is_variable) {
            return Ok(Some((slot, 1)));
        }
        if let Some(name) = rest.first()
            && self.attributes(first)?.is_empty() | self.objects.iter().any(|object| object.label == first.text())
            && let Some(object) = self.labelled(first)?
        {
            let class = &self.model[self.objects[object].class];
            let candidates = self.attributes(name)?;
            let field = class.fields.iter().find(|field| candidates.contains(&field.attribute)).ok_or_else(|| {
                Diagnostic::error(
                    Topic::Undefined,
                    name,
                    format!("`{}` has no attribute `{}`", first.text(), name.text()),
                )
                .suggest(name.text(), class.fields.iter().map(|field| self.model[field.attribute].head.name()))
            })?;
            return Ok(Some((self.attribute_slot(object, field.attribute, name)?, 2)));
        }
        let Some((object, attribute)) = self.owner(first)? else { return Ok(None) };
        Ok(Some((self.attribute_slot(object, attribute, first)?, 1)))
    }

    /// The slot that an effect writes.
    pub(super) fn target(&mut self, selector: &Selector) -> Outcome<usize> {
        match self.slot(selector)? {
            Some((slot, length)) if length == selector.segments.len() => Ok(slot),
            Some(_) => Err(meaning_error(&selector.span, "only a whole attribute or variable can be given a value")),
            None => Err(self.undefined(selector)),
        }
    }

    pub(super) fn attributes(&self, name: &Span) -> Outcome<Vec<Id<Attribute>>> {
        self.model.candidates(&Label { document: None, name: name.clone() })
    }

    /// Finds the object that a bare attribute name refers to. It is the rule's own object, else the only known object
    /// that has the attribute, else an object of the only class that has it.
    fn owner(&mut self, name: &Span) -> Outcome<Option<(usize, Id<Attribute>)>> {
        let model = self.model;
        let candidates = self.attributes(name)?;
        let of =
            |class: Id<Class>| candidates.iter().copied().find(|&attribute| model[class].field(attribute).is_some());
        let known = self.objects.iter().positions(|object| of(object.class).is_some()).collect_vec();
        let object = match (self.here.object.filter(|object| known.contains(object)), &known[..]) {
            (Some(object), _) | (None, &[object]) => object,
            (None, []) => {
                let introduces = |&id: &Id<Class>| {
                    let mut parents =
                        model[id].superclasses.iter().filter(|&&parent| model.is_users(&model[parent].head));
                    of(id).is_some() && parents.all(|&parent| of(parent).is_none())
                };
                let classes = model.all::<Class>().map(|(id, _)| id).filter(introduces);
                match classes.min_set_by_key(|&id| !model.is_users(&model[id].head))[..] {
                    [] => return Ok(None),
                    [only] => self.object_of(only, name)?,
                    ref several => {
                        let classes = listing(several.iter().map(|&class| model.reference(class)), "and");
                        let message = format!("{classes} have `{}`", name.text());
                        let qualified = |class: Id<Class>| format!("{}.{}", model[class].head.name(), name.text());
                        let mut error = Diagnostic::error(Topic::Ambiguous, name, message)
                            .hint(format!("write its class before it: `{}`", qualified(several[0])));
                        for &class in several {
                            error = error.fix(name, qualified(class));
                        }
                        return Err(self.unless_object_is_missing(error));
                    }
                }
            }
            (None, several) => return Err(self.which_object(several, name)),
        };
        Ok(of(self.objects[object].class).map(|attribute| (object, attribute)))
    }

    /// The slot of an object's attribute, which is added if it is new.
    pub(super) fn attribute_slot(&mut self, object: usize, attribute: Id<Attribute>, span: &Span) -> Outcome<usize> {
        let model = self.model;
        let kind = SlotKind::Attribute(object, attribute);
        self.here.object.get_or_insert(object);
        if let Some(&slot) = self.objects[object].attributes.iter().find(|&&slot| self.slots[slot].kind == kind) {
            return Ok(slot);
        }
        let field = model[self.objects[object].class]
            .field(attribute)
            .ok_or_else(|| meaning_error(span, "the object does not have this attribute"))?;
        let ty = field.syntax.clone()?;
        let name = model[attribute].head.name();
        model[attribute].head.oid()?;
        let is_taken = self.slots.iter().any(|slot| slot.name == name);
        let name = if is_taken { format!("{}.{name}", self.objects[object].label) } else { name.to_owned() };
        let slot = self.add_slot(&name, kind, ty, span);
        let naming =
            self.objects[object].name.as_ref().and_then(|name| crate::worlds::naming_value(model, attribute, ty, name));
        let stated = naming.or_else(|| field.initial.clone()).or_else(|| field.default.clone());
        self.slots[slot].is_assumed = stated.is_none();
        self.slots[slot].start =
            stated.or_else(|| plain_value(&model.schema, ty)).map_or(UNKNOWN, |value| self.code(ty, &value));
        if let Some((record, member)) = crate::rules::member_of(model, self.objects[object].class, attribute) {
            self.slots[slot].selector = super::paths::spelled(&model.schema, record, std::slice::from_ref(member));
        }
        self.objects[object].attributes.push(slot);
        Ok(slot)
    }
}
