//! Translates the arithmetic in a condition into terms over a test's picks.

use itertools::Itertools;
use specline_asn1::{Kind, Schema, TypeId};
use specline_case::notation::expression::Expression;
use specline_source::{Diagnostic, Outcome, Phrase, Span, Topic};
use specline_space::{Formula, Term};

use super::{ConditionReader, Operand, or_diagnose, pairs};
use crate::logic::{Site, SiteContent};

impl<'t> ConditionReader<'t> {
    /// The terms that an expression can stand for. Each comes with the formula that says in which cases it applies.
    pub(super) fn numbers(&self, expression: &Expression, beside: &[TypeId]) -> Outcome<Vec<(Formula, Term)>> {
        let span = expression.span();
        let combine =
            |so_far: Vec<(Formula, Term)>, operand: &Expression, operator: fn(Box<Term>, Box<Term>) -> Term| {
                let apply = |((when, a), (also, b)): (&(Formula, Term), &(Formula, Term))| {
                    (Formula::and([when.clone(), also.clone()]), operator(Box::new(a.clone()), Box::new(b.clone())))
                };
                Ok(or_diagnose(pairs(&so_far, &self.numbers(operand, beside)?), &span)?.map(apply).collect_vec())
            };
        let constant = |number: u8| vec![(Formula::Const(true), Term::Const(number.into()))];
        match (expression, self.operand(expression, beside)?) {
            (Expression::Sum(operands, _), _) => operands.iter().try_fold(constant(0), |sum, (adds, operand)| {
                combine(sum, operand, if *adds { Term::Add } else { Term::Sub })
            }),
            (Expression::Product(factors, _), _) => {
                factors.iter().try_fold(constant(1), |product, factor| combine(product, factor, Term::Mul))
            }
            (_, Operand::Nodes(sites, types)) => self.numbers_at(sites, &types, &span),
            (_, Operand::Value(phrase)) => Ok(vec![(Formula::Const(true), self.constant(phrase, expression, beside)?)]),
            (_, Operand::Arithmetic) => Ok(vec![]),
        }
    }

    fn numbers_at(&self, sites: Vec<Site<'t>>, types: &[TypeId], span: &Span) -> Outcome<Vec<(Formula, Term)>> {
        let schema = &self.logic.model.schema;
        if !types.is_empty() && !types.iter().any(|&ty| is_numeric(schema, ty, 3)) {
            let message = format!("`{}` is {}, not a whole number", span.text(), schema.type_name(types[0]));
            let hint = "other nodes can be compared with a value, or with `=` and `/=` with a node of their own type";
            return Err(Diagnostic::error(Topic::Meaning, span, message).hint(hint));
        }
        let of = |site: Site<'t>| match &site.what {
            SiteContent::Node(node) => self.logic.numbers(node),
            SiteContent::Value(value) => {
                Ok(Vec::from_iter(self.logic.number(site.ty, value).map(|number| (site.held, Term::Const(number)))))
            }
        };
        or_diagnose(self.logic.elements(sites).and_then(|sites| sites.into_iter().map(of).flatten_ok().collect()), span)
    }

    /// Reads a constant: a number, or a named number or item of one of the types in `beside`.
    fn constant(&self, phrase: &Phrase, written: &Expression, beside: &[TypeId]) -> Outcome<Term> {
        let model = self.logic.model;
        let read = |ty: TypeId| model.scope().unchecked_value(ty, phrase).map(|value| self.logic.number(ty, &value));
        let reading = beside.iter().copied().chain(model.schema.built_in("INTEGER")).map(read).reduce(Result::or);
        let number = reading.transpose().map_err(|problem| self.as_selector(written).unwrap_or(problem))?.flatten();
        number
            .map(Term::Const)
            .ok_or_else(|| Diagnostic::error(Topic::Value, &written.span(), "expected a whole number"))
    }
}

/// Whether a value of `ty` may be a whole number, or contain one at most `levels` levels down.
fn is_numeric(schema: &Schema, ty: TypeId, levels: usize) -> bool {
    match schema.kind(ty) {
        Kind::Integer(_) | Kind::Enumerated(_) | Kind::Open => true,
        Kind::List { element, .. } => levels > 0 && is_numeric(schema, *element, levels - 1),
        kind @ Kind::Choice(_) => {
            levels > 0 && kind.members().iter().any(|member| is_numeric(schema, member.ty, levels - 1))
        }
        _ => false,
    }
}
