//! Translates `a IN (set)`. An equality with one value is treated in the same way.

use itertools::Itertools;
use num_traits::One;
use specline_asn1::{Integers, Kind, Name, TypeId, Value};
use specline_case::notation::expression::Expression;
use specline_case::{SetTerm, ValueSet};
use specline_source::{Diagnostic, Outcome, Phrase, Span, Topic};
use specline_space::Formula;

use super::{ConditionReader, Operand, Truth, or_diagnose};
use crate::logic::{Site, SiteContent, within};

impl<'t> ConditionReader<'t> {
    pub(super) fn membership(&self, tested: &Expression, set: &Phrase) -> Outcome<Truth> {
        if let Operand::Nodes(sites, types) = self.operand(tested, &[])? {
            return self.in_sets(self.tested(sites, &types, set)?, &set.span());
        }
        let numbers = self.numbers(tested, &[])?;
        let plain = self
            .logic
            .model
            .schema
            .built_in("INTEGER")
            .map(|integer| ValueSet::read(self.scope(), integer, set))
            .transpose()?;
        let integers = plain.and_then(|set| integers_of(&set, &[])).ok_or_else(|| {
            Diagnostic::error(
                Topic::Limit,
                &set.span(),
                "a stepped range here needs both its ends, and at most 100000 values",
            )
        })?;
        Ok(Truth::of(numbers.into_iter().map(|(when, term)| (when, within(&term, &integers)))))
    }

    /// Pairs each site with `set`, read for that site's type. If the set fits none of the types, the elements of the
    /// lists at those sites are tried instead.
    pub(super) fn tested(
        &self,
        mut sites: Vec<Site<'t>>,
        types: &[TypeId],
        set: &Phrase,
    ) -> Outcome<Vec<(Site<'t>, ValueSet)>> {
        let schema = &self.logic.model.schema;
        let read = |ty: TypeId| ValueSet::read(self.scope(), ty, set);
        let mut types = types.to_vec();
        for _ in 0..specline_source::MAX_NESTING {
            let readings = types
                .iter()
                .copied()
                .chain(sites.iter().map(|site| site.ty))
                .unique()
                .map(|ty| (ty, read(ty)))
                .collect_vec();
            if readings.iter().any(|(_, reading)| reading.is_ok()) {
                let of = |ty| readings.iter().find(|(own, _)| *own == ty)?.1.clone().ok();
                return Ok(sites.into_iter().filter_map(|site| of(site.ty).map(|set| (site, set))).collect());
            }
            let has_inside = readings
                .iter()
                .any(|&(ty, _)| schema.inner_level(ty).is_some() || matches!(schema.kind(ty), Kind::Open));
            if let Some((_, Err(problem))) = readings.into_iter().next().filter(|_| !has_inside) {
                return Err(problem);
            }
            types = types.iter().filter_map(|&ty| schema.inner_level(ty)).collect();
            sites = or_diagnose(self.logic.elements(sites), &set.span())?;
        }
        Err(Diagnostic::error(Topic::Value, &set.span(), "this fits no node that the selector means"))
    }

    pub(super) fn in_sets(&self, tested: Vec<(Site<'t>, ValueSet)>, span: &Span) -> Outcome<Truth> {
        let situation = |(site, set): (Site<'t>, ValueSet)| {
            let is_in = match (&site.what, &set.terms[..], &set.except[..]) {
                (SiteContent::Node(node), [(SetTerm::Value(value), _)], []) => {
                    or_diagnose(self.logic.has(node, Some(value)), span)?
                }
                _ => self.passes(
                    &site,
                    &|alternatives| integers_of(&set, alternatives),
                    &|value| set.contains(self.logic.model, site.ty, value),
                    span,
                )?,
            };
            Ok((site.held, is_in))
        };
        tested.into_iter().map(situation).collect::<Outcome<Vec<_>>>().map(Truth::of)
    }

    pub(super) fn passes(
        &self,
        site: &Site<'t>,
        integers: &dyn Fn(&[Name]) -> Option<Integers>,
        test: &dyn Fn(&Value) -> bool,
        span: &Span,
    ) -> Outcome<Formula> {
        match &site.what {
            SiteContent::Node(node) => or_diagnose(self.logic.passes(node, integers, test), span),
            SiteContent::Value(value) => Ok(Formula::Const(test(value))),
        }
    }
}

/// The integers of a set that lie inside `alternatives`. `None` if a range with a `STEP` is too long to list.
fn integers_of(set: &ValueSet, alternatives: &[Name]) -> Option<Integers> {
    let of = |(term, _): &(SetTerm, Span)| match term {
        SetTerm::Range(range) if range.alternatives != alternatives => Some(Integers::default()),
        SetTerm::Range(range) if range.step.is_one() => Some(Integers::range(range.lower.clone(), range.upper.clone())),
        SetTerm::Range(range) => {
            let run = crate::domain::run(range.lower.finite()?, range.upper.finite()?, range.step.clone());
            Some(Integers::of(
                (0..u32::try_from(&run.count).ok().filter(|&count| count <= 100_000)?)
                    .map(|index| &run.first + &run.step * index),
            ))
        }
        SetTerm::Value(value) => match value.inside(alternatives) {
            Some(Value::Integer(number)) => Some(Integers::of([number.clone()])),
            _ => Some(Integers::default()),
        },
        SetTerm::Names(..) => Some(Integers::default()),
    };
    let union = |terms: &[(SetTerm, Span)]| {
        terms
            .iter()
            .map(of)
            .collect::<Option<Vec<_>>>()
            .map(|sets| sets.iter().flat_map(|set| set.ranges().to_vec()).collect::<Integers>())
    };
    Some(union(&set.terms)?.without(&union(&set.except)?))
}
