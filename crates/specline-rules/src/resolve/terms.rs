//! Resolves expressions into terms, and checks their types.

use std::cmp::Ordering;
use std::sync::Arc;

use specline_asn1::{Kind, Name, ResolvedSelector, TypeId};
use specline_case::notation::Selector;
use specline_case::notation::expression::{Expression, Measure};
use specline_case::{Operation, fit};
use specline_source::{Diagnostic, Outcome, Span, Topic};

use super::{Resolver, meaning_error, paths};
use crate::code::FunctionKind;
use crate::logic::{Operator, RuleTerm};
use crate::rules::SlotKind;

/// The word for the value that the trigger carries.
const VALUE: &str = "VALUE";

pub(super) type Typed = (RuleTerm, TypeId);

impl Resolver<'_> {
    /// Resolves an expression whose value must be of type `ty`.
    pub(super) fn term(&mut self, expression: &Expression, ty: TypeId) -> Outcome<RuleTerm> {
        let typed = self.typed_or_value(expression, ty)?;
        self.converted(typed, ty, &expression.span())
    }

    pub(super) fn number(&mut self, expression: &Expression) -> Outcome<RuleTerm> {
        match self.typed_or_value(expression, self.integer)? {
            (term, ty) if matches!(self.model.schema.kind(ty), Kind::Enumerated(_)) => Ok(term),
            typed => self.converted(typed, self.integer, &expression.span()),
        }
    }

    /// Resolves an expression that is compared with, or assigned to, something of type `ty`.
    ///
    /// A literal is read as a value of `ty`. An item or named number of `ty` hides any other name with the same
    /// spelling.
    pub(super) fn typed_or_value(&mut self, expression: &Expression, ty: TypeId) -> Outcome<Typed> {
        let Expression::Atom(phrase, selector) = expression else {
            return self.typed(expression).map(|typed| typed.unwrap_or((RuleTerm::Constant(0), ty)));
        };
        let is_item = self.model.schema.kind(ty).named_numbers().iter().any(|item| *item.name == *phrase.span().text());
        if !is_item && let Some(typed) = self.typed(expression)? {
            return Ok(typed);
        }
        match (self.model.scope().unchecked_value(ty, phrase), selector) {
            (Ok(value), _) => Ok((RuleTerm::Constant(self.codes.encode(ty, &value)), ty)),
            (Err(problem), Some(name))
                if problem.hints.is_empty() && name.span.text().starts_with(char::is_lowercase) =>
            {
                Err(self.undefined(name))
            }
            (Err(problem), _) => Err(problem),
        }
    }

    /// Resolves an expression that has a type of its own. Returns `None` for a literal, which has not.
    pub(super) fn typed(&mut self, expression: &Expression) -> Outcome<Option<Typed>> {
        let mut fold = |operands: &mut dyn Iterator<Item = (Operator, &Expression)>| {
            let mut whole: Option<RuleTerm> = None;
            for (operator, operand) in operands {
                whole = Some(match (whole, operator, self.number(operand)?) {
                    (None, Operator::Subtract, term) => RuleTerm::arithmetic(operator, RuleTerm::Constant(0), term),
                    (None, _, term) => term,
                    (Some(so_far), _, term) => RuleTerm::arithmetic(operator, so_far, term),
                });
            }
            Ok(whole.map(|term| (term, self.integer)))
        };
        match expression {
            Expression::Atom(_, None) => Ok(None),
            Expression::Atom(_, Some(selector)) => self.named(selector),
            Expression::Sum(operands, _) => fold(
                &mut operands
                    .iter()
                    .map(|(adds, operand)| (if *adds { Operator::Add } else { Operator::Subtract }, operand)),
            ),
            Expression::Product(factors, _) => fold(&mut factors.iter().map(|factor| (Operator::Multiply, factor))),
            Expression::Measure(measure, selector, _) => {
                let whole = self.selected(selector)?;
                self.measured(*measure, whole, &selector.span).map(Some)
            }
        }
    }

    /// The term for `SIZE`, `MIN` or `MAX` of something.
    pub(super) fn measured(&mut self, measure: Measure, (term, ty): Typed, span: &Span) -> Outcome<Typed> {
        let schema = &self.model.schema;
        let (kind, result) = match (measure, schema.kind(ty)) {
            (Measure::Size, Kind::List { .. } | Kind::Text(_) | Kind::Octets | Kind::Bits(_)) => {
                (FunctionKind::Size, self.integer)
            }
            (Measure::Size, _) => return Err(meaning_error(span, "only lists and strings have a size")),
            (_, &Kind::List { element, .. })
                if matches!(schema.kind(element), Kind::Integer(_) | Kind::Enumerated(_)) =>
            {
                (
                    FunctionKind::Extreme(if measure == Measure::Least { Ordering::Less } else { Ordering::Greater }),
                    element,
                )
            }
            _ => {
                return Err(meaning_error(
                    span,
                    "`MIN` and `MAX` take a list of numbers, or of an enumeration's items",
                ));
            }
        };
        Ok((self.call(kind, [ty, self.integer, result], term, RuleTerm::Constant(0)), result))
    }

    /// Like [`Self::named`], but an unknown name is an error.
    pub(super) fn selected(&mut self, selector: &Selector) -> Outcome<Typed> {
        self.named(selector)?.ok_or_else(|| self.undefined(selector))
    }

    /// Resolves a selector into a part of the trigger's value or of the state. Returns `None` if it is neither.
    fn named(&mut self, selector: &Selector) -> Outcome<Option<Typed>> {
        let Some(first) = selector.segments.first().filter(|_| !selector.anchored) else {
            return self.sent(selector).map(Some);
        };
        let label = self.here.trigger.as_ref().and_then(|(_, line, _)| line.label.as_ref());
        if first.text() == VALUE || label.is_some_and(|label| label.text() == first.text()) {
            return self.sent(&rest_of(selector, 1)).map(Some);
        }
        let is_sent = self.is_sent(selector);
        let is_state = self.is_own_state(first)?;
        if is_sent && is_state {
            return Err(self.sent_or_state_error(first));
        }
        if is_sent {
            return self.sent(selector).map(Some);
        }
        let Some((slot, length)) = self.slot(selector)? else { return Ok(None) };
        let whole = (RuleTerm::Slot(slot), self.slots[slot].ty);
        if length == selector.segments.len() {
            return Ok(Some(whole));
        }
        let (part, ty) = paths::one_at_a_time(&self.model.schema, whole.1, &rest_of(selector, length))?;
        Ok(Some(self.inside(whole, part, ty)))
    }

    /// The error for a name that is both a part of the trigger's value and a part of the state.
    fn sent_or_state_error(&self, span: &Span) -> Diagnostic {
        let name = span.text();
        let is_root = self.here.trigger.as_ref().is_some_and(|(.., form)| form.operation.name(self.model) == name);
        let sent = if is_root { VALUE.to_owned() } else { format!("{VALUE}.{name}") };
        let message = format!("`{name}` could be what the trigger sends, or a part of the state");
        let error = Diagnostic::error(Topic::Ambiguous, span, message).fix(span, &sent);
        if self.slots.iter().any(|slot| slot.kind == SlotKind::Variable && slot.name == name) {
            return error.hint(format!("write `{sent}` for what is sent, or give the variable another name"));
        }
        let object = self.here.object.map_or("", |object| &self.objects[object].label);
        let held = format!("{object}.{name}");
        error.hint(format!("write `{sent}` for what is sent, or `{held}` for what the element holds")).fix(span, held)
    }

    /// Whether a selector selects a part of the trigger's value.
    fn is_sent(&self, selector: &Selector) -> bool {
        self.here.trigger.as_ref().is_some_and(|(.., form)| {
            let root_name =
                if matches!(form.operation, Operation::Modify(..)) { form.operation.name(self.model) } else { "" };
            form.syntax.is_some_and(|root| {
                specline_case::matches_in_type(&self.model.schema, root, root_name, selector).is_ok()
            })
        })
    }

    /// Whether a name is a variable, or an attribute that the trigger's object has before the trigger.
    fn is_own_state(&self, name: &Span) -> Outcome<bool> {
        let class = self.here.trigger.as_ref().and_then(|(.., form)| match form.operation {
            Operation::Create(_) => None,
            other => other.class(),
        });
        let has = |attribute| class.is_some_and(|class| self.model[class].field(attribute).is_some());
        Ok(self.slots.iter().any(|slot| slot.kind == SlotKind::Variable && slot.name == name.text())
            || self.attributes(name)?.into_iter().any(has))
    }

    /// Resolves a selector into a part of the trigger's value.
    pub(super) fn sent(&mut self, selector: &Selector) -> Outcome<Typed> {
        let carried = self.here.trigger.as_ref().and_then(|(trigger, _, form)| Some((*trigger, form.syntax?)));
        let (trigger, root) =
            carried.ok_or_else(|| meaning_error(&selector.span, "no trigger here carries a value"))?;
        let (part, ty) = paths::one_at_a_time(&self.model.schema, root, selector)?;
        Ok((self.parameter(trigger, part, ty), ty))
    }

    fn inside(&mut self, (whole, root): Typed, part: ResolvedSelector, ty: TypeId) -> Typed {
        (self.call(FunctionKind::Part(part), [root, self.integer, ty], whole, RuleTerm::Constant(0)), ty)
    }

    /// The term for what a CHOICE holds inside these nested alternatives.
    pub(super) fn alternative(&mut self, (whole, root): Typed, names: &[Name]) -> Typed {
        let ty =
            names.iter().fold(root, |ty, name| self.model.schema.kind(ty).member(name).map_or(ty, |member| member.ty));
        match (&whole, &self.here.trigger) {
            _ if names.is_empty() => (whole, root),
            // A part of the trigger becomes a separate parameter, so that a search can split its values into classes.
            (&RuleTerm::Sent(parameter), &Some((trigger, ..))) => {
                let mut selector = self.triggers[trigger].parameters[parameter].0.clone();
                selector.segments.extend_from_slice(names);
                (self.parameter(trigger, selector, ty), ty)
            }
            _ => self.inside((whole, root), ResolvedSelector::new(true, names.to_vec()), ty),
        }
    }

    /// Converts a term to the type `to`, by wrapping it in CHOICE alternatives or by unwrapping it.
    pub(super) fn converted(&mut self, (term, from): Typed, to: TypeId, span: &Span) -> Outcome<RuleTerm> {
        let schema = &self.model.schema;
        let is_renumbered = matches!(schema.kind(to), Kind::Enumerated(_)) && schema[from].shape != schema[to].shape;
        match (fit(schema, to, from), fit(schema, from, to)) {
            (Some(names), _) if names.is_empty() && !is_renumbered => Ok(term),
            (Some(names), _) => {
                Ok(self.call(FunctionKind::Wrap(names), [from, self.integer, to], term, RuleTerm::Constant(0)))
            }
            (None, Some(names)) => Ok(self.alternative((term, from), &names).0),
            (None, None) => {
                let found = schema.type_name(from);
                let needed = schema.type_name(to);
                Err(Diagnostic::error(
                    Topic::Value,
                    span,
                    format!("`{}` is {found}, where {needed} is needed", span.text()),
                ))
            }
        }
    }

    pub(super) fn call(&self, kind: FunctionKind, types: [TypeId; 3], a: RuleTerm, b: RuleTerm) -> RuleTerm {
        RuleTerm::Call(Arc::new(self.codes.function(kind, types)), Box::new([a, b]))
    }

    /// The error for an unknown name, with the names that may have been meant.
    pub(super) fn undefined(&self, selector: &Selector) -> Diagnostic {
        let model = self.model;
        let name = selector.segments.first().map_or("", Span::text);
        let root = self.here.trigger.as_ref().and_then(|(.., form)| form.syntax);
        let sent = root.iter().flat_map(|&root| model.schema.kind(root).members()).map(|member| &*member.name);
        let declared = self
            .file
            .variables
            .iter()
            .map(|variable| &variable.name)
            .chain(self.file.definitions.iter().map(|(name, _)| name));
        let attributes = model.all::<specline_gdmo::Attribute>().map(|(_, attribute)| attribute.head.name());
        let what = if root.is_some() {
            "an attribute, a variable or a part of the trigger's value"
        } else {
            "an attribute or a variable"
        };
        let error = Diagnostic::error(Topic::Undefined, &selector.span, format!("`{selector}` is not {what}"))
            .suggest(name, sent.chain(declared.map(Span::text)).chain(attributes));
        match name.rsplit_once('-').filter(|(_, right)| right.parse::<u64>().is_ok()) {
            Some((left, right)) => {
                let difference = format!("{left} - {right}");
                error.hint(format!("to subtract, write `{difference}`")).fix(&selector.segments[0], difference)
            }
            None if error.hints.is_empty() => error.hint(format!("`VARIABLE {name} BOOLEAN` declares a variable")),
            None => error,
        }
    }
}

/// A selector without its first `skipped` segments. If none is left, it selects the root.
fn rest_of(selector: &Selector, skipped: usize) -> Selector {
    let segments = selector.segments[skipped..].to_vec();
    Selector { span: selector.span.clone(), anchored: segments.is_empty(), segments }
}
