//! Resolves the effects of a rule, which stand after `THEN`.

use itertools::Itertools;
use specline_asn1::{Kind, Name, TypeId};
use specline_case::notation::{Expect, Line};
use specline_case::{Defaults, Expected, LineScope, Operation, bind};
use specline_gdmo::{Id, Label, Notification};
use specline_source::{Outcome, Span, Topic};

use super::{Resolver, meaning_error, paths};
use crate::code::{CodeSet, FunctionKind};
use crate::logic::RuleTerm;
use crate::rules::{Assignment, Denial, Emission, Part, ResponseClause, Rule, SlotKind};
use crate::syntax::{self, Effect};

impl Resolver<'_> {
    /// Adds a rule's effects to it. Each effect that has an error is reported and left out.
    pub(super) fn effects(&mut self, effects: &[(Effect, Span)], rule: &mut Rule) {
        if let Some((_, second)) = effects.iter().filter(|(effect, _)| is_answer(effect)).nth(1) {
            self.report(meaning_error(second, "this rule has more than one `REPLY` or `REFUSE`"));
        }
        // Events come last, because the attributes that a rule writes may decide which object emits them.
        for (effect, span) in effects.iter().sorted_by_key(|(effect, _)| matches!(effect, Effect::Emit { .. })) {
            let added = self.effect(effect, span, rule);
            self.reported(added);
        }
        self.reported(self.check_own_writes(rule));
    }

    /// Checks the names that a rule assigns to, when its cause is broken. Its other names may be parts of the unknown
    /// trigger, so they cannot be checked.
    pub(super) fn check_targets(&mut self, effects: &[(Effect, Span)]) {
        for (effect, _) in effects {
            if let Effect::Assign(target, _) | Effect::Member(_, target, _) = effect
                && let Err(problem) = self.target(target)
                && problem.topic == Topic::Undefined
            {
                self.report(problem);
            }
        }
    }

    fn effect(&mut self, effect: &Effect, span: &Span, rule: &mut Rule) -> Outcome<()> {
        if (is_answer(effect) || matches!(effect, Effect::MayRefuse)) && self.here.trigger.is_none() {
            return Err(meaning_error(span, "an `AFTER` rule has no trigger to reply to or refuse"));
        }
        match effect {
            Effect::Accept => rule.accepts = true,
            Effect::MayRefuse => rule.may_refuse = true,
            Effect::ReplyAny => rule.response = ResponseClause::AnyReply,
            Effect::Refuse(error, parts) => {
                let denial = self.denial(error)?;
                rule.response = ResponseClause::Refusal(denial, self.error_value(denial, parts)?, span.clone());
            }
            Effect::Reply(parts) => rule.response = ResponseClause::Reply(self.reply(parts, span)?),
            Effect::Emit { is_optional, notification, object, parts } => {
                let (object, id) = self.source(notification, object.as_ref())?;
                let parts = self.information(object, id, parts, span)?;
                rule.emissions.push(Emission {
                    object,
                    notification: id,
                    parts,
                    is_optional: *is_optional,
                    span: span.clone(),
                });
            }
            Effect::Assign(target, value) => {
                let slot = self.target(target)?;
                let value = value.as_ref().map(|value| self.term(value, self.slots[slot].ty)).transpose()?;
                self.assign(rule, slot, value, span)?;
            }
            Effect::Member(adds, target, element) => {
                let slot = self.target(target)?;
                let ty = self.slots[slot].ty;
                let &Kind::List { element: element_type, .. } = self.model.schema.kind(ty) else {
                    return Err(meaning_error(&target.span, format!("`{target}` is not a list")));
                };
                let earlier = rule
                    .assignments
                    .extract_if(.., |assignment| assignment.slot == slot)
                    .find_map(|assignment| assignment.value);
                let set = earlier.unwrap_or(RuleTerm::Slot(slot));
                let element = self.term(element, element_type)?;
                let value = self.call(FunctionKind::Element(*adds), [ty, element_type, ty], set, element);
                self.assign(rule, slot, Some(value), span)?;
            }
            Effect::Exist(creates, label) => {
                let object = self.object(label)?;
                if self.objects[object].name.is_none() {
                    return Err(meaning_error(label, "a rule can create and delete only an object that has a name")
                        .hint("declare it: `OBJECT label class AT /name ABSENT`"));
                }
                let slot = self.presence(object, span);
                self.assign(rule, slot, Some(RuleTerm::Constant((*creates).into())), span)?;
            }
        }
        Ok(())
    }

    /// Rejects effects that a run would take for a fault of the element. A run checks that a refused trigger leaves its
    /// attribute unchanged, and that the answer to a CREATE or DELETE tells whether the object exists.
    fn check_own_writes(&self, rule: &Rule) -> Outcome<()> {
        let Some(trigger) = rule.trigger.map(|trigger| &self.triggers[trigger]) else { return Ok(()) };
        let object = trigger.object;
        let refuses = matches!(rule.response, ResponseClause::Refusal(..));
        let objection = |assignment: &Assignment| match (self.slots[assignment.slot].kind, trigger.operation) {
            (SlotKind::Attribute(owner, attribute), Operation::Modify(_, changed, _))
                if refuses && (owner, attribute) == (object, changed) =>
            {
                Some(meaning_error(
                    &assignment.span,
                    "a rule that refuses a trigger cannot change that trigger's attribute",
                ))
            }
            (SlotKind::Presence(owner), Operation::Create(_) | Operation::Delete(_)) if owner == object => Some(
                meaning_error(&assignment.span, "a rule cannot create or delete its own trigger's object")
                    .hint("to stop the trigger from creating or deleting it, use `REFUSE`"),
            ),
            _ => None,
        };
        rule.assignments.iter().find_map(objection).map_or(Ok(()), Err)
    }

    fn assign(&self, rule: &mut Rule, slot: usize, value: Option<RuleTerm>, span: &Span) -> Outcome<()> {
        if let Some(first) = rule.assignments.iter().find(|earlier| earlier.slot == slot) {
            let error = meaning_error(span, format!("this rule gives `{}` a value twice", self.slots[slot].name));
            return Err(error.related(&first.span, "the first is here"));
        }
        rule.assignments.push(Assignment { slot, value, span: span.clone() });
        Ok(())
    }

    /// Resolves the error after `REFUSE`, which is named as in `EXPECT ERROR`.
    fn denial(&self, error: &Expect) -> Outcome<Denial> {
        let Some((_, line, form)) = &self.here.trigger else { return Ok(Denial::Any) };
        let line = Line { expectations: vec![error.clone()], ..Line::clone(line) };
        let defaults = Defaults { class: form.operation.class(), attribute: None };
        let form = bind(LineScope { model: self.model, earlier: &[] }, &line, defaults)?;
        Ok(match form.expectations[0].what {
            Expected::Error(Some(error)) => Denial::Error(error),
            Expected::SpecificError(parameter) => Denial::Specific(parameter),
            _ => Denial::Any,
        })
    }

    /// Resolves the parts after `REFUSE error`.
    fn error_value(&mut self, denial: Denial, parts: &[syntax::Part]) -> Outcome<Vec<Part>> {
        match (denial, parts.first()) {
            (_, None) => Ok(vec![]),
            (Denial::Specific(parameter), _) => self.parts(self.model[parameter].syntax.clone()?, parts),
            (_, Some((_, value))) => Err(meaning_error(&value.span(), "only a specific error has a value")
                .hint("after `REFUSE`, name a PARAMETER whose CONTEXT is SPECIFIC-ERROR")),
        }
    }

    fn reply(&mut self, parts: &[syntax::Part], span: &Span) -> Outcome<Vec<Part>> {
        let syntax = match &self.here.trigger {
            Some((.., form)) if matches!(form.operation, Operation::Action(..)) => form.reply,
            _ => None,
        };
        let syntax =
            syntax.ok_or_else(|| meaning_error(span, "only an action that has a REPLY SYNTAX replies with a value"))?;
        self.parts(syntax, parts)
    }

    fn parts(&mut self, root: TypeId, written: &[syntax::Part]) -> Outcome<Vec<Part>> {
        let mut parts: Vec<Part> = vec![];
        for (selector, value) in written {
            let (path, ty) = paths::only(&self.model.schema, root, selector)?;
            if parts.iter().any(|other| other.path.starts_with(&path) || path.starts_with(&other.path)) {
                return Err(meaning_error(&selector.span, "this part has been given a value already"));
            }
            let term = self.term(value, ty)?;
            parts.push(self.part(root, path, ty, term, &value.span()));
        }
        Ok(parts)
    }

    fn part(&self, root: TypeId, path: Vec<Name>, ty: TypeId, value: RuleTerm, span: &Span) -> Part {
        let selector = paths::spelled(&self.model.schema, root, &path);
        let ranges = CodeSet::of(&self.model.schema, ty);
        Part { root, path, selector, ty, ranges, value, span: span.clone() }
    }

    /// Finds the object that emits an event. It is the one after `AT`, else the rule's own object, else the only object
    /// that has the notification.
    fn source(&mut self, label: &Label, at: Option<&Span>) -> Outcome<(usize, Id<Notification>)> {
        let model = self.model;
        let candidates = self.model.candidates::<Notification>(label)?;
        if candidates.is_empty() {
            model.find::<Notification>(label)?;
        }
        let named = at.map(|label| self.object(label)).transpose()?;
        let offered = |object: usize| {
            let mut offers = model[self.objects[object].class].notifications.iter();
            offers.find(|offer| candidates.contains(&offer.id)).map(|offer| (object, offer.id))
        };
        let able = (0..self.objects.len())
            .filter(|&object| named.is_none_or(|named| named == object))
            .filter_map(offered)
            .collect_vec();
        let found = match (able.iter().find(|(object, _)| Some(*object) == self.here.object), &able[..]) {
            (Some(&emitter), _) | (None, &[emitter]) => emitter,
            (None, []) => {
                let error = meaning_error(
                    &label.span(),
                    format!("no object of these rules has the notification `{}`", label.name.text()),
                );
                return Err(self.unless_object_is_missing(error.hint("add `AT` and the object or class that emits it")));
            }
            (None, several) => {
                return Err(self.which_object(&several.iter().map(|emitter| emitter.0).collect_vec(), &label.span()));
            }
        };
        model[found.1].head.oid().map(|_| found)
    }

    /// Resolves an event's information. If no clause gives a mandatory component, and `AND ATTRIBUTE IDS` ties it to an
    /// attribute of the object, it gets that attribute's value.
    fn information(
        &mut self,
        object: usize,
        id: Id<Notification>,
        written: &[syntax::Part],
        span: &Span,
    ) -> Outcome<Vec<Part>> {
        let model = self.model;
        let Some(root) = model[id].information.clone()? else {
            return written
                .first()
                .map_or(Ok(vec![]), |(part, _)| Err(meaning_error(&part.span, "this event carries no information")));
        };
        let mut parts = self.parts(root, written)?;
        for (name, attribute) in &model[id].attribute_ids {
            let is_given = parts.iter().any(|part| part.path.first().is_none_or(|first| first == name));
            let member = model.schema.kind(root).member(name).filter(|member| !is_given && !member.may_be_missing());
            if let Some(member) = member.filter(|_| model[self.objects[object].class].field(*attribute).is_some()) {
                let slot = self.attribute_slot(object, *attribute, span)?;
                if let Ok(term) = self.converted((RuleTerm::Slot(slot), self.slots[slot].ty), member.ty, span) {
                    parts.push(self.part(root, vec![name.clone()], member.ty, term, span));
                }
            }
        }
        Ok(parts)
    }
}

fn is_answer(effect: &Effect) -> bool {
    matches!(effect, Effect::Refuse(..) | Effect::Reply(_) | Effect::ReplyAny)
}
