//! Translates `WHERE` and `INCLUDE` conditions into formulas over a test's picks.
//!
//! As in SQL, a comparison with an absent node is neither true nor false. So each condition gives two formulas.

mod arithmetic;
mod comparison;
mod membership;

use std::sync::Arc;

use itertools::Itertools;
use specline_asn1::{ResolvedSelector, TypeId};
use specline_case::notation::Selector;
use specline_case::notation::expression::{Condition, Expression};
use specline_case::{Form, LineScope, Reference, matches_in_type};
use specline_source::{Diagnostic, Outcome, Phrase, Span, Topic};
use specline_space::Formula;

use crate::logic::{FormulaBuilder, FormulaError, FormulaResult, Site};

/// The cases in which a condition is true, and those in which it is false. In all other cases it is unknown.
pub(crate) struct Truth {
    pub holds: Formula,
    pub fails: Formula,
}

impl Truth {
    /// Combines situations that exclude each other. Each is a pair of formulas: when the situation arises, and whether
    /// the condition is then true.
    fn of(situations: impl IntoIterator<Item = (Formula, Formula)>) -> Self {
        let (holds, fails): (Vec<_>, Vec<_>) =
            situations.into_iter().map(|(when, truth)| (both(when.clone(), truth.clone()), both(when, !truth))).unzip();
        Self { holds: Formula::or(holds), fails: Formula::or(fails) }
    }

    fn negated(self) -> Self {
        Self { holds: self.fails, fails: self.holds }
    }
}

/// `when AND truth`. A test of a node's picks already implies that the node is held, so that is not repeated.
fn both(when: Formula, truth: Formula) -> Formula {
    match (&when, &truth) {
        (Formula::Held(held), Formula::Picks(node, _)) if held == node => truth,
        _ => Formula::and([when, truth]),
    }
}

/// Reads the conditions of one line.
pub(crate) struct ConditionReader<'t> {
    pub logic: FormulaBuilder<'t>,
    /// The earlier lines, and last the line whose conditions are read.
    pub forms: &'t [Arc<Form>],
}

/// One side of a comparison.
enum Operand<'e, 't> {
    Nodes(Vec<Site<'t>>, Vec<TypeId>),
    Value(&'e Phrase),
    Arithmetic,
}

impl<'t> ConditionReader<'t> {
    fn scope(&self) -> LineScope<'t> {
        LineScope { model: self.logic.model, earlier: &[] }
    }

    pub(crate) fn truth(&self, condition: &Condition) -> Outcome<Truth> {
        let each = |operands: &[Condition]| {
            operands
                .iter()
                .map(|operand| self.truth(operand).map(|truth| (truth.holds, truth.fails)))
                .collect::<Outcome<(Vec<_>, Vec<_>)>>()
        };
        Ok(match condition {
            Condition::Or(operands) => {
                each(operands).map(|(holds, fails)| Truth { holds: Formula::or(holds), fails: Formula::and(fails) })?
            }
            Condition::And(operands) => {
                each(operands).map(|(holds, fails)| Truth { holds: Formula::and(holds), fails: Formula::or(fails) })?
            }
            Condition::Not(inner) => self.truth(inner)?.negated(),
            // Only rules have flags, so none occurs here.
            Condition::Present(selector) | Condition::Flag(selector) => {
                let present = Formula::or(self.nodes(selector)?.0.into_iter().map(|site| site.held));
                Truth { fails: !present.clone(), holds: present }
            }
            Condition::In(tested, set) => self.membership(tested, set)?,
            Condition::Compare(left, relation, right) => self.comparison(left, *relation, right)?,
        })
    }

    /// Resolves a selector. Returns the index of its line, the selector in the model's spelling, and the types that it
    /// can mean.
    pub(crate) fn resolve(&self, selector: &Selector) -> Outcome<(usize, ResolvedSelector, Vec<TypeId>)> {
        let model = self.logic.model;
        let first = selector.segments[0].text();
        let own = self.forms.len() - 1;
        let labelled =
            self.forms.iter().position(|form| form.label.as_deref() == Some(first)).filter(|_| !selector.anchored);
        let in_own_line = match self.forms[own].syntax {
            Some(root) => matches_in_type(&model.schema, root, self.forms[own].operation.name(model), selector),
            None => Err(Diagnostic::error(
                Topic::Meaning,
                &selector.span,
                "this line sends no value for a condition to read",
            )),
        };
        match labelled.filter(|_| selector.segments.len() > 1 || in_own_line.is_err()) {
            Some(line) => match Reference::resolve(model, &self.forms[line], line, selector)? {
                reference if reference.part.is_reply => Err(Diagnostic::error(
                    Topic::Meaning,
                    &selector.span,
                    "a condition chooses cases before any is sent, so it cannot read a reply",
                )
                .hint("test a reply with `EXPECT REPLY`")),
                reference => Ok((line, reference.part.selector.clone(), reference.types)),
            },
            None => in_own_line
                .map(|selection| (own, selection.resolved, selection.matches.iter().map(|found| found.ty).collect())),
        }
    }

    fn nodes(&self, selector: &Selector) -> Outcome<(Vec<Site<'t>>, Vec<TypeId>)> {
        let (line, resolved, types) = self.resolve(selector)?;
        Ok((or_diagnose(self.logic.sites(line, &resolved), &selector.span)?, types))
    }

    /// Decides whether an expression is a selector or a value. `beside` holds the types on the other side of the
    /// comparison. A name that is one of their items or named numbers is a value, even if a node has that name too.
    fn operand<'e>(&self, expression: &'e Expression, beside: &[TypeId]) -> Outcome<Operand<'e, 't>> {
        let schema = &self.logic.model.schema;
        match expression {
            Expression::Atom(phrase, None) => Ok(Operand::Value(phrase)),
            Expression::Atom(phrase, Some(selector)) => {
                let is_item = beside
                    .iter()
                    .any(|&ty| schema.kind(ty).named_numbers().iter().any(|item| *item.name == *phrase.span().text()));
                match self.resolve(selector) {
                    Ok(_) if !is_item => self.nodes(selector).map(|(sites, types)| Operand::Nodes(sites, types)),
                    Err(problem) if problem.topic != Topic::Undefined && selector.segments.len() > 1 => Err(problem),
                    _ => Ok(Operand::Value(phrase)),
                }
            }
            _ => Ok(Operand::Arithmetic),
        }
    }

    fn types_of(&self, expression: &Expression) -> Vec<TypeId> {
        let Expression::Atom(_, Some(selector)) = expression else { return vec![] };
        self.resolve(selector).map(|(.., types)| types).unwrap_or_default()
    }

    /// The error that an expression gives if it is read as a selector.
    fn as_selector(&self, expression: &Expression) -> Option<Diagnostic> {
        if let Expression::Atom(_, Some(selector)) = expression { self.resolve(selector).err() } else { None }
    }
}

fn pairs<'a, A, B>(a: &'a [A], b: &'a [B]) -> FormulaResult<impl Iterator<Item = (&'a A, &'a B)>> {
    const MAX_PAIRS: usize = 250_000;
    (a.len().saturating_mul(b.len()) <= MAX_PAIRS).then(|| a.iter().cartesian_product(b)).ok_or(FormulaError::TooMany)
}

/// Turns a failure to build a formula into a diagnostic at `span`.
pub(crate) fn or_diagnose<T>(result: FormulaResult<T>, span: &Span) -> Outcome<T> {
    result.map_err(|why| match why {
        FormulaError::TooMany => {
            Diagnostic::error(Topic::Limit, span, "this needs too many values to be compared one by one")
                .hint("narrow the nodes that it reads, or compare their parts")
        }
        FormulaError::TwoAtOnce => {
            let message = format!("a trigger could hold two nodes that `{}` means", span.text());
            let hint = "make the selector longer, as in `from.sN`; in a list that can have several elements, name a \
                        position, as in `legs[1].sN`";
            Diagnostic::error(Topic::Ambiguous, span, message).hint(hint)
        }
    })
}
