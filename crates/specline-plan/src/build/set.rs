//! Turns the set that a clause gives into the values of a leaf.

use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::{One, ToPrimitive};
use specline_asn1::{ConstraintRule, Encoding, End, Extent, Integers, Kind, Name, Strictness, TypeId, Value};
use specline_case::{LineScope, Range, SetTerm, ValueSet};
use specline_gdmo::Model;
use specline_source::{Diagnostic, Outcome, Phrase, Span, Topic};
use specline_space::Run;

use super::exceptions::Exceptions;
use crate::domain::{self, Domain, MAX_LISTED, Piece};
use crate::narrow;
use crate::syntax::ValueProfile;

/// Turns a set into the values of a leaf.
#[derive(Clone, Copy)]
pub(crate) struct SetReader<'r> {
    pub model: &'r Model,
    pub profiles: &'r [ValueProfile],
    /// The encoding in which the values are sent.
    pub encoding: Encoding,
    /// Whether a value outside the type is an error. That is not so in a line which expects a refusal.
    pub is_checked: bool,
}

impl SetReader<'_> {
    /// Reads what follows `AT`.
    pub(crate) fn objects(scope: LineScope<'_>, names: &Phrase) -> Outcome<Domain> {
        let model = scope.model;
        let ty = scope.model.object_instance();
        let domain = SetReader { model, profiles: &[], encoding: Encoding::Ber, is_checked: true }.domain(
            ty,
            &ConstraintRule::All,
            &ValueSet::read(scope, ty, names)?,
        )?;
        if num_traits::Zero::is_zero(domain.size()) {
            Err(Diagnostic::error(Topic::Meaning, &names.span(), "the test has no case: this names no object"))
        } else {
            Ok(domain)
        }
    }

    pub(super) fn domain(self, ty: TypeId, inherited: &ConstraintRule, set: &ValueSet) -> Outcome<Domain> {
        let model = self.model;
        let schema = &self.model.schema;
        let is_number =
            |term: &SetTerm| integers_of_term(term).is_some() && !matches!(schema.kind(ty), Kind::Enumerated(_));
        let mut pieces = vec![];
        for alternatives in set
            .terms
            .iter()
            .filter(|(term, _)| is_number(term))
            .filter_map(|(term, _)| Some(integers_of_term(term)?.0))
            .unique()
        {
            let (inner, rule) = narrow::through(schema, ty, narrow::rule_of(schema, ty, inherited), &alternatives);
            let runs = self
                .runs(set, &alternatives, &schema.integers_of(&rule, Extent::Known))
                .map_err(|problem| point_to_constraint(problem, model, inner))?;
            pieces.extend(runs.into_iter().map(|run| Piece::Run(alternatives.clone(), run)));
        }
        let others = set.terms.iter().filter(|(term, _)| !is_number(term)).collect_vec();
        let excepted = Exceptions::new(model, ty, set);
        let mut values = vec![];
        for (term, span) in &others {
            let piece = match term {
                SetTerm::Names(alternatives, ty, steps) => {
                    let step = |(attribute, syntax, set): &(_, TypeId, _)| {
                        Ok((
                            Clone::clone(attribute),
                            *syntax,
                            Arc::new(self.domain(*syntax, &ConstraintRule::All, set)?),
                        ))
                    };
                    Piece::Names(alternatives.clone(), *ty, steps.iter().map(step).collect::<Outcome<_>>()?)
                }
                SetTerm::Value(value) => Piece::Value(value.clone()),
                SetTerm::Range(_) => continue,
            };
            let own = Domain::new(vec![piece.clone()]);
            let is_alone = others.len() == 1 && set.except.is_empty() && matches!(piece, Piece::Names(..));
            let listed = own.values(model).map(|values| values.take(if is_alone { 1 } else { MAX_LISTED }));
            let listed = listed.map(Vec::from_iter).or(is_alone.then(Vec::new)).ok_or_else(|| too_many(span))?;
            for value in listed.into_iter().filter(|value| !excepted.contains(value)) {
                self.check(ty, inherited, &value, span)?;
                if !is_alone {
                    values.push(value);
                }
            }
            if is_alone {
                pieces.push(piece);
            }
        }
        pieces.extend(values.into_iter().unique().map(Piece::Value));
        Ok(Domain::new(pieces))
    }

    fn check(self, ty: TypeId, inherited: &ConstraintRule, value: &Value, span: &Span) -> Outcome<()> {
        let schema = &self.model.schema;
        if self.is_checked {
            schema.conform_in(self.encoding, ty, value, Strictness::Known).map_err(|violation| violation.at(span))?;
            if !schema.permits(inherited, ty, value, Strictness::Known) {
                let message = "this value is outside the LIMITS, or what the types around it permit";
                return Err(Diagnostic::error(Topic::Value, span, message));
            }
        }
        Ok(())
    }

    /// The integers of `set` that lie inside the CHOICE alternatives `alternatives`. `MIN` and `MAX` stand for the ends
    /// of `permitted`.
    pub(super) fn runs(self, set: &ValueSet, alternatives: &[Name], permitted: &Integers) -> Outcome<Vec<Run>> {
        let own = |terms: &'_ [(SetTerm, Span)]| {
            terms
                .iter()
                .filter_map(|(term, span)| {
                    Some((integers_of_term(term).filter(|(own, ..)| own == alternatives)?, span.clone()))
                })
                .collect_vec()
        };
        let mut excepted = Integers::default();
        for ((_, numbers, step), span) in own(&set.except) {
            excepted = excepted.union(&if step.is_one() {
                numbers
            } else {
                listed(&stepped(&numbers, permitted, step, &span)?, &span)?
            });
        }
        let terms = own(&set.terms);
        let mut all = vec![];
        for ((_, numbers, step), span) in &terms {
            let whole = stepped(numbers, permitted, step.clone(), span)?;
            let reach = Integers::range(End::At(whole.first.clone()), End::At(domain::last(&whole)));
            // A single range with a `STEP` need not be listed if nothing is cut out of it. So it may be of any length.
            if !step.is_one()
                && terms.len() == 1
                && reach.intersection(&excepted.union(&permitted.complement())).is_empty()
                && self.profiles.is_empty()
            {
                return Ok(vec![whole]);
            }
            let mut kept = if step.is_one() { reach } else { listed(&whole, span)? }.without(&excepted);
            if !numbers.is_bounded() {
                kept = kept.intersection(permitted);
            }
            if let Some(outside) = kept.without(permitted).least().filter(|_| self.is_checked) {
                let message = if permitted.is_empty() {
                    format!("{outside} is not permitted here, nor is any other number")
                } else {
                    format!("{outside} is outside what is permitted here, which is {permitted}")
                };
                return Err(Diagnostic::error(Topic::Value, span, message));
            }
            all.extend_from_slice(self.apply_profiles(kept, step.is_one()).ranges());
        }
        Ok(domain::runs(&all.into_iter().collect()).collect())
    }

    /// The numbers of one term that the `VALUES` settings keep. A range with a `STEP` is narrowed as a whole, and any
    /// other term in each of its unbroken ranges.
    fn apply_profiles(self, numbers: Integers, has_unit_step: bool) -> Integers {
        if self.profiles.is_empty() || numbers.is_empty() {
            return numbers;
        }
        if has_unit_step {
            return Integers::of(
                domain::runs(&numbers).flat_map(|run| domain::narrowed(&run, self.profiles).collect_vec()),
            );
        }
        let listed = domain::runs(&numbers).map(|run| run.first).collect_vec();
        let indices = domain::run(&0.into(), &listed.len().saturating_sub(1).into(), BigInt::one());
        Integers::of(
            domain::narrowed(&indices, self.profiles).filter_map(|index| listed.get(index.to_usize()?).cloned()),
        )
    }
}

/// Adds the place of the type's constraint to an error about a value.
pub(super) fn point_to_constraint(problem: Diagnostic, model: &Model, ty: TypeId) -> Diagnostic {
    match model.schema.constraints(ty).last() {
        Some(constraint) if problem.topic == Topic::Value => {
            problem.related(&constraint.span, "the model says so here")
        }
        _ => problem,
    }
}

/// For a term of integers: the alternatives that lead to the integer, the range of its numbers, and its step.
pub(super) fn integers_of_term(term: &SetTerm) -> Option<(Vec<Name>, Integers, BigInt)> {
    match term {
        SetTerm::Range(Range { alternatives, lower, upper, step, .. }) => {
            Some((alternatives.clone(), Integers::range(lower.clone(), upper.clone()), step.clone()))
        }
        SetTerm::Value(value) => {
            let Value::Integer(number) = value.innermost() else { return None };
            let layers = std::iter::successors(Some(value), |value| {
                if let Value::Choice(_, inner) = value { Some(inner) } else { None }
            });
            let alternatives =
                layers.filter_map(|value| if let Value::Choice(name, _) = value { Some(name.clone()) } else { None });
            Some((alternatives.collect(), Integers::of([number.clone()]), BigInt::one()))
        }
        SetTerm::Names(..) => None,
    }
}

/// A range as a run, with the ends of `permitted` in place of `MIN` and `MAX`.
fn stepped(numbers: &Integers, permitted: &Integers, step: BigInt, span: &Span) -> Outcome<Run> {
    let open = |end: &str| {
        Diagnostic::error(Topic::Value, span, format!("the type has no {end}"))
            .hint("write a number, or narrow the type with `(name LIMITS 0..900)` or `(name LIMITS SIZE 0..9)`")
    };
    let first = numbers.least().or(permitted.least()).ok_or_else(|| open("MIN"))?;
    let last = numbers.greatest().or(permitted.greatest()).ok_or_else(|| open("MAX"))?;
    if first <= last {
        Ok(domain::run(first, last, step))
    } else {
        Err(Diagnostic::error(
            Topic::Value,
            span,
            format!("this range is outside what is permitted here, which is {permitted}"),
        ))
    }
}

fn listed(run: &Run, span: &Span) -> Outcome<Integers> {
    let count = run.count.to_usize().filter(|&count| count <= MAX_LISTED).ok_or_else(|| too_many(span))?;
    Ok(Integers::of((0..count).map(|index| &run.first + &run.step * index)))
}

fn too_many(span: &Span) -> Diagnostic {
    Diagnostic::error(
        Topic::Limit,
        span,
        format!(
            "in a union, these values must be listed one by one, and there are more than the limit of {MAX_LISTED}"
        ),
    )
}
