//! Translates comparisons, such as `a = b` and `a < b`.

use std::cmp::Ordering;

use itertools::Itertools;
use num_bigint::BigInt;
use specline_asn1::{End, Integers, Kind, TypeId, Value};
use specline_case::notation::expression::Expression;
use specline_case::{SetTerm, fit};
use specline_source::{Diagnostic, Outcome, Phrase, Span, Topic};
use specline_space::{Formula, Relation, Term};

use super::{ConditionReader, Operand, Truth, both, or_diagnose, pairs};
use crate::logic::{FormulaResult, Site, SiteContent};

impl<'t> ConditionReader<'t> {
    pub(super) fn comparison(&self, left: &Expression, relation: Relation, right: &Expression) -> Outcome<Truth> {
        let span = left.span().to(&right.span());
        let oriented = |truth: Truth| if relation == Relation::Ne { truth.negated() } else { truth };
        let is_equality = matches!(relation, Relation::Eq | Relation::Ne);
        let is_text_or_real = |&ty: &TypeId| matches!(self.logic.model.schema.kind(ty), Kind::Text(_) | Kind::Real);
        match (self.operand(left, &[])?, self.operand(right, &self.types_of(left))?) {
            (Operand::Nodes(sites, types), Operand::Value(value)) => {
                self.with_value(sites, &types, relation, value, right)
            }
            (Operand::Value(value), Operand::Nodes(sites, types)) => {
                self.with_value(sites, &types, relation.mirrored(), value, left)
            }
            (Operand::Nodes(a, types), Operand::Nodes(b, others)) if is_equality && self.are_alike(&types, &others) => {
                or_diagnose(self.equality(&a, &b), &span).map(oriented)
            }
            (Operand::Nodes(a, types), Operand::Nodes(b, others))
                if self.are_alike(&types, &others) && types.iter().all(is_text_or_real) =>
            {
                or_diagnose(self.order_by_listing(&a, relation, &b), &span)
            }
            _ => {
                let a = self.numbers(left, &self.types_of(right))?;
                let b = self.numbers(right, &self.types_of(left))?;
                let pair = |((when, a), (also, b)): (&(Formula, Term), &(Formula, Term))| {
                    (Formula::and([when.clone(), also.clone()]), Formula::Compare(a.clone(), relation, b.clone()))
                };
                Ok(Truth::of(or_diagnose(pairs(&a, &b), &span)?.map(pair)))
            }
        }
    }

    fn equality(&self, left: &[Site<'t>], right: &[Site<'t>]) -> FormulaResult<Truth> {
        let pair = |(a, b): (&Site<'t>, &Site<'t>)| {
            let same = match (&a.what, &b.what) {
                (SiteContent::Node(a), SiteContent::Node(b)) => self.logic.equal(a, b)?,
                (SiteContent::Node(node), SiteContent::Value(value))
                | (SiteContent::Value(value), SiteContent::Node(node)) => self.logic.has(node, Some(value))?,
                (SiteContent::Value(a), SiteContent::Value(b)) => Formula::Const(a == b),
            };
            Ok((Formula::and([a.held.clone(), b.held.clone()]), same))
        };
        pairs(left, right)?.map(pair).collect::<FormulaResult<Vec<_>>>().map(Truth::of)
    }

    /// Orders strings or reals. Formulas can compare only whole numbers, so every pair of values is compared here
    /// instead.
    fn order_by_listing(&self, left: &[Site<'t>], relation: Relation, right: &[Site<'t>]) -> FormulaResult<Truth> {
        let listed = |sites: &[Site<'t>]| {
            sites.iter().map(|site| self.logic.site_cases(site)).flatten_ok().collect::<FormulaResult<Vec<_>>>()
        };
        let pair = |((when, a), (also, b)): (&(Formula, Value), &(Formula, Value))| {
            Some((Formula::and([when.clone(), also.clone()]), Formula::Const(stands(relation, order(a, b)?))))
        };
        Ok(Truth::of(pairs(&listed(left)?, &listed(right)?)?.filter_map(pair)))
    }

    fn are_alike(&self, left: &[TypeId], right: &[TypeId]) -> bool {
        left.iter()
            .cartesian_product(right)
            .any(|(&a, &b)| fit(&self.logic.model.schema, a, b).is_some_and(|path| path.is_empty()))
    }

    /// Compares the nodes at `sites` with a constant.
    fn with_value(
        &self,
        sites: Vec<Site<'t>>,
        types: &[TypeId],
        relation: Relation,
        phrase: &Phrase,
        written: &Expression,
    ) -> Outcome<Truth> {
        let tested = self.tested(sites, types, phrase).map_err(|problem| {
            self.as_selector(written)
                .filter(|_| problem.topic == Topic::Undefined && problem.hints.is_empty())
                .unwrap_or(problem)
        })?;
        if matches!(relation, Relation::Eq | Relation::Ne) {
            let truth = self.in_sets(tested, &phrase.span())?;
            return Ok(if relation == Relation::Ne { truth.negated() } else { truth });
        }
        let mut situations = vec![];
        for (site, set) in tested {
            let [(SetTerm::Value(bound), _)] = &set.terms[..] else { return Err(unordered(&phrase.span())) };
            let order = |value: &Value| match self.logic.number(site.ty, value).zip(self.logic.number(site.ty, bound)) {
                Some((a, b)) => Some(a.cmp(&b)),
                None => order(value.innermost(), bound.innermost()),
            };
            order(bound).ok_or_else(|| unordered(&phrase.span()))?;
            let integers = self.logic.number(site.ty, bound).map(|bound| side(relation, bound));
            let is_true = |value: &Value| order(value).is_some_and(|order| stands(relation, order));
            let is_known = self.passes(
                &site,
                &|_| integers.as_ref().map(|_| Integers::all()),
                &|value| order(value).is_some(),
                &phrase.span(),
            )?;
            situations.push((
                both(site.held.clone(), is_known),
                self.passes(&site, &|_| integers.clone(), &is_true, &phrase.span())?,
            ));
        }
        Ok(Truth::of(situations))
    }
}

fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Real(a), Value::Real(b)) => a.compare(b),
        (Value::Text(a), Value::Text(b)) => Some(a.cmp(b)),
        _ => None,
    }
}

/// Whether `a relation b` is true, given how `a` compares with `b`. The relation must be `<`, `<=`, `>` or `>=`.
fn stands(relation: Relation, order: Ordering) -> bool {
    side(relation, BigInt::ZERO).contains(&(order as i8).into())
}

fn unordered(span: &Span) -> Diagnostic {
    Diagnostic::error(Topic::Meaning, span, "only numbers, enumerations and strings have an order")
}

/// The integers `n` for which `n relation bound` is true. The relation must be `<`, `<=`, `>` or `>=`.
fn side(relation: Relation, bound: BigInt) -> Integers {
    match relation {
        Relation::Lt => Integers::at_least(bound).complement(),
        Relation::Le => Integers::range(End::Min, End::At(bound)),
        Relation::Gt => Integers::at_least(bound + 1u8),
        _ => Integers::at_least(bound),
    }
}
