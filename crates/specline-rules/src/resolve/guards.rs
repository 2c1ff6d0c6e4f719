//! Resolves conditions into guards.

use itertools::Itertools;
use num_traits::{One, ToPrimitive};
use specline_asn1::{End, Kind, Name, TypeId, Value};
use specline_case::notation::expression::{Condition, Expression, Measure, Relation, rule_expression};
use specline_case::notation::{Aspect, Clause, Selector};
use specline_case::{LineScope, SetTerm, ValueSet};
use specline_source::parse::whole;
use specline_source::{Diagnostic, MAX_NESTING, Outcome, Phrase, Span, Topic, with_stack};

use super::terms::Typed;
use super::{Resolver, meaning_error};
use crate::code::FunctionKind;
use crate::logic::{Atom, Guard, RuleTerm};

/// How many comparisons one declaration may hold, counting those in the `DEFINE`s that it uses.
const MOST_ATOMS: usize = 10_000;

impl<'r> Resolver<'r> {
    pub(super) fn guard(&mut self, condition: &'r Condition) -> Outcome<Guard> {
        let mut join = |is_all, parts: &'r [Condition]| {
            parts.iter().map(|part| with_stack(|| self.guard(part))).process_results(|parts| Guard::join(is_all, parts))
        };
        match condition {
            Condition::And(parts) => join(true, parts),
            Condition::Or(parts) => join(false, parts),
            Condition::Not(inner) => Ok(self.guard(inner)?.negated()),
            Condition::Flag(name) => self.flag(name),
            Condition::Present(selector) => self.is_present(selector),
            Condition::Compare(left, relation, right) => self.comparison(left, *relation, right),
            Condition::In(tested, set) => self.membership(tested, set),
        }
    }

    /// Resolves a clause of the trigger after `ON`.
    pub(super) fn clause(&mut self, clause: &Clause) -> Outcome<Guard> {
        let part = self.sent(&clause.selector)?;
        let span = clause.inside.span();
        match &clause.aspect {
            Aspect::Values(set) => self.within(part, set, &span),
            Aspect::Size(sizes) => {
                self.measured(Measure::Size, part, &span).and_then(|size| self.within(size, sizes, &span))
            }
            Aspect::Presence(true) => self.atom(part, None, RuleTerm::Constant(0), &span),
            Aspect::Presence(false) => self.atom(part, None, RuleTerm::Constant(0), &span).map(Guard::negated),
            Aspect::Limits(_) => {
                Err(meaning_error(&span, "`LIMITS` narrows what a plan sends, and has no meaning here"))
            }
        }
    }

    /// Makes one comparison, and counts it against the limit.
    fn atom(&mut self, (left, ty): Typed, relation: Option<Relation>, right: RuleTerm, span: &Span) -> Outcome<Guard> {
        self.here.atoms += 1;
        if self.here.atoms > MOST_ATOMS {
            let message = format!("more comparisons than the limit of {MOST_ATOMS}");
            return Err(Diagnostic::error(Topic::Limit, span, message));
        }
        Ok(Guard::Atom(Box::new(Atom { left, relation, right, is_negated: false, ty, span: span.clone() })))
    }

    fn is_true(&mut self, truth: RuleTerm, span: &Span) -> Outcome<Guard> {
        self.atom((truth, self.boolean), Some(Relation::Eq), RuleTerm::Constant(1), span)
    }

    /// Resolves a name that stands alone as a condition. It is a `DEFINE`, or something of type BOOLEAN.
    fn flag(&mut self, name: &Selector) -> Outcome<Guard> {
        self.check_not_broken(&name.span)?;
        let Some((defined, condition)) =
            self.file.definitions.iter().find(|(defined, _)| defined.text() == name.span.text())
        else {
            return match self.selected(name)? {
                (term, ty) if matches!(self.model.schema.kind(ty), Kind::Boolean) => self.is_true(term, &name.span),
                _ => Err(meaning_error(
                    &name.span,
                    format!("`{name}` is not BOOLEAN, so it must be compared with something"),
                )),
            };
        };
        if self.here.expanding.contains(&defined) || self.here.expanding.len() == MAX_NESTING {
            return Err(meaning_error(
                &name.span,
                format!("`{name}` is defined by itself, or through more than {MAX_NESTING} others"),
            ));
        }
        self.here.expanding.push(defined);
        let guard = self.guard(condition);
        self.here.expanding.pop();
        guard
    }

    fn is_present(&mut self, selector: &Selector) -> Outcome<Guard> {
        let span = &selector.span;
        let expression = self.selected(selector);
        match (expression, &selector.segments[..]) {
            (Err(_), [label]) if let Some(object) = self.labelled(label)? => {
                let slot = self.presence(object, span);
                self.is_true(RuleTerm::Slot(slot), span)
            }
            (typed, _) => self.atom(typed?, None, RuleTerm::Constant(0), span),
        }
    }

    /// Resolves the first of these expressions that has a type of its own, and returns its index too.
    fn first_typed(&mut self, expressions: &[&Expression]) -> Outcome<(usize, Typed)> {
        for (index, expression) in expressions.iter().enumerate() {
            if let Some(typed) = self.typed(expression)? {
                return Ok((index, typed));
            }
        }
        let name = expressions
            .iter()
            .find_map(|expression| if let Expression::Atom(_, name) = expression { name.as_ref() } else { None });
        Err(name.map_or_else(
            || meaning_error(&expressions[0].span(), "this condition compares only constants"),
            |name| self.undefined(name),
        ))
    }

    fn comparison(&mut self, left: &Expression, relation: Relation, right: &Expression) -> Outcome<Guard> {
        let schema = &self.model.schema;
        let span = left.span().to(&right.span());
        let (index, mut subject) = self.first_typed(&[left, right])?;
        let (other, relation) = if index == 0 { (right, relation) } else { (left, relation.mirrored()) };
        let mut operand = self.typed_or_value(other, subject.1)?;
        if matches!(relation, Relation::Eq | Relation::Ne) {
            // An object name has several forms, and `within` knows which of them are equal.
            if let (Expression::Atom(name, _), RuleTerm::Constant(_), Some(_)) =
                (other, &operand.0, schema[subject.1].role)
            {
                return self
                    .within(subject, name, &span)
                    .map(|is_it| if relation == Relation::Eq { is_it } else { is_it.negated() });
            }
            let operand = self.converted(operand, subject.1, &other.span())?;
            return self.atom(subject, Some(relation), operand, &span);
        }
        if let RuleTerm::Constant(code) = operand.0
            && let Some(bound) = self.codes.decode(operand.1, code)
        {
            subject = self.alternative(subject, &alternatives(&bound));
            operand = (RuleTerm::Constant(self.codes.encode(subject.1, bound.innermost())), subject.1);
        } else if matches!(schema.kind(subject.1), Kind::Choice(_)) {
            subject = (self.converted(subject, self.integer, &span)?, self.integer);
        }
        let operand = self.converted(operand, subject.1, &other.span())?;
        match schema.kind(subject.1) {
            Kind::Integer(_) | Kind::Enumerated(_) => self.atom(subject, Some(relation), operand, &span),
            Kind::Text(_) | Kind::Real => {
                let order = self.call(FunctionKind::Order, [subject.1, subject.1, self.integer], subject.0, operand);
                self.atom((order, self.integer), Some(relation), RuleTerm::Constant(0), &span)
            }
            _ => Err(meaning_error(&span, "only numbers, enumerations and strings have an order")),
        }
    }

    /// Resolves `x IN (set)`, or `x IN list` for a list in the state or in the trigger's value.
    fn membership(&mut self, tested: &Expression, set: &Phrase) -> Outcome<Guard> {
        let span = tested.span().to(&set.span());
        self.check_not_broken(&set.span())?;
        if let Ok(Expression::Atom(_, Some(name))) = whole(set, rule_expression)
            && let Ok((list, ty)) = self.selected(&name)
            && let &Kind::List { element, .. } = self.model.schema.kind(ty)
        {
            let tested = self.term(tested, element)?;
            let has = self.call(FunctionKind::Has, [ty, element, self.boolean], list, tested);
            return self.is_true(has, &span);
        }
        let (_, tested) = self.first_typed(&[tested])?;
        self.within(tested, set, &span)
    }

    /// The guard that `tested` is in a written set. Plain values and ranges become comparisons, so that searches can
    /// find their boundaries and mutants can move them.
    fn within(&mut self, tested: Typed, written: &Phrase, span: &Span) -> Outcome<Guard> {
        let model = self.model;
        let ty = tested.1;
        let set = ValueSet::read(LineScope { model, earlier: &[] }, ty, written)?;
        if !set.terms.iter().chain(&set.except).all(|(term, _)| is_plain(term, ty, model)) {
            let is_in =
                self.call(FunctionKind::Within(set), [ty, self.integer, self.boolean], tested.0, RuleTerm::Constant(0));
            return self.is_true(is_in, span);
        }
        let mut any = |terms: &[(SetTerm, Span)]| {
            terms
                .iter()
                .map(|(term, _)| self.in_term(&tested, term, span))
                .process_results(|all| Guard::join(false, all))
        };
        Ok(Guard::join(true, [any(&set.terms)?, any(&set.except)?.negated()]))
    }

    fn in_term(&mut self, tested: &Typed, term: &SetTerm, span: &Span) -> Outcome<Guard> {
        match term {
            SetTerm::Value(value) => self.atom(
                tested.clone(),
                Some(Relation::Eq),
                RuleTerm::Constant(self.codes.encode(tested.1, value)),
                span,
            ),
            SetTerm::Range(range) => {
                let number = self.alternative(tested.clone(), &range.alternatives);
                let bound = |end: &End| end.finite().and_then(ToPrimitive::to_i64).map(RuleTerm::Constant);
                let ends = [(Relation::Ge, bound(&range.lower)), (Relation::Le, bound(&range.upper))];
                let atoms =
                    ends.into_iter().filter_map(|(side, end)| Some(self.atom(number.clone(), Some(side), end?, span)));
                atoms.process_results(|both| Guard::join(true, both))
            }
            SetTerm::Names(..) => Ok(Guard::NEVER),
        }
    }
}

/// Whether a member of a set can be tested by comparing codes.
fn is_plain(term: &SetTerm, ty: TypeId, model: &specline_gdmo::Model) -> bool {
    match term {
        SetTerm::Value(_) => model.schema[ty].role.is_none(),
        SetTerm::Range(range) => range.step.is_one(),
        SetTerm::Names(..) => false,
    }
}

/// The names of the CHOICE alternatives that enclose a value's innermost value, outermost first.
fn alternatives(value: &Value) -> Vec<Name> {
    let inner = |value: &&'_ Value| matches!(value, Value::Choice(..));
    let layers = std::iter::successors(Some(value), |value| Some(value.parts().next()?.1)).take_while(inner);
    layers.filter_map(|choice| choice.parts().next()?.0.cloned()).collect()
}
