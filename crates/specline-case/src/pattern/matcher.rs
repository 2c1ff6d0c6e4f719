//! Tests a value against a pattern.

use std::fmt;

use itertools::{Either, Itertools};
use specline_asn1::{
    Encoding, Name, Open, ResolvedSelector, Schema, TypeId, Value, is_position, path_parts, position_segment,
};

use super::{Criterion, Demand, Pattern};
use crate::{Past, SetTerm, fit};

/// Why a value does not match.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// The clause that does not hold.
    clause: String,
    /// The value that was found instead. `None` if the node is absent.
    found: Option<String>,
    /// Whether the mismatch stands even if another element of a list matches. That is so for `ABSENT`.
    is_final: bool,
}

impl Mismatch {
    /// Whether the value merely lacks the node that the clause is about.
    pub fn is_absence(&self) -> bool {
        self.found.is_none()
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expected ({}), found {}", self.clause, self.found.as_deref().unwrap_or("nothing there"))
    }
}

impl Pattern {
    /// Whether a canonical value matches. References take their values from `past`.
    pub fn test(&self, past: Past<'_>, ty: TypeId, value: &Value) -> Result<(), Mismatch> {
        let met =
            Matcher::new(&self.criteria, (0..self.criteria.len()).collect(), past).node(ty, value, &mut vec![], &[])?;
        let is_unmet =
            |(index, own): &(usize, &Criterion)| !matches!(own.demand, Demand::Absent) && !met.contains(index);
        match self.criteria.iter().enumerate().find(is_unmet) {
            Some((_, unmet)) => Err(Mismatch { clause: unmet.text.clone(), found: None, is_final: false }),
            None => (self.criteria.iter().filter_map(Criterion::implied_element))
                .try_for_each(|element| Self { criteria: vec![element] }.test(past, ty, value)),
        }
    }
}

impl Criterion {
    /// The demand for the element inside which this criterion wants a node to be absent. `(legs[3].sN ABSENT)` is about
    /// the third leg, so it does not hold of a shorter list.
    fn implied_element(&self) -> Option<Self> {
        let (_, above) = self.selector.segments.split_last().filter(|_| matches!(self.demand, Demand::Absent))?;
        let segments = above[..=above.iter().rposition(|segment| is_position(segment))?].to_vec();
        Some(Self::present(ResolvedSelector { segments, ..self.selector.clone() }))
    }
}

/// The size that a `SIZE` clause is about. For a string with a value inside, that is the size of that value if it has
/// one, and otherwise the size of the string in BER.
fn size_of(schema: &Schema, ty: TypeId, value: &Value) -> Option<usize> {
    match value {
        Value::Open(Open::Typed(own, inner)) if schema.contained(ty).is_some() => {
            let string = || Encoding::Ber.plain_string(schema, ty, value).ok()?.size();
            inner.size().or_else(|| size_of(schema, *own, inner)).or_else(string)
        }
        _ => value.size(),
    }
}

struct Matcher<'m> {
    criteria: &'m [Criterion],
    /// The indices of the criteria that are being tested.
    tested: Vec<usize>,
    has_positions: bool,
    past: Past<'m>,
}

impl<'m> Matcher<'m> {
    fn new(criteria: &'m [Criterion], tested: Vec<usize>, past: Past<'m>) -> Self {
        let has_positions = tested.iter().any(|&index| criteria[index].selector.has_positions());
        Self { criteria, tested, has_positions, past }
    }

    /// Tests the criteria that name a position in this list, each against the element there. Returns those that were
    /// met, and a matcher for the other criteria, which any element may meet. `None` if no position is named.
    fn positions(
        &self,
        ty: TypeId,
        list: &Value,
        path: &mut Vec<Name>,
    ) -> Result<Option<(Vec<usize>, Self)>, Mismatch> {
        let schema = &self.past.model.schema;
        let (true, Value::List(elements)) = (self.has_positions, list) else { return Ok(None) };
        let Some(element_type) = schema.positioned_element(ty) else { return Ok(None) };
        let position = |index: usize| self.criteria[index].selector.positions_in(path).next().map(|(number, _)| number);
        let (placed, others): (Vec<_>, Vec<_>) = self.tested.iter().partition_map(|&index| match position(index) {
            Some(number) => Either::Left((number, index)),
            None => Either::Right(index),
        });
        if placed.is_empty() {
            return Ok(None);
        }
        let mut met = vec![];
        for number in placed.iter().map(|&(number, _)| number).unique() {
            let Some(element) = elements.get(number - 1) else { continue };
            let own = placed.iter().filter(|(own, _)| *own == number).map(|&(_, index)| index).collect();
            path.push(position_segment(Some(number)));
            let result = Self::new(self.criteria, own, self.past).node(element_type, element, path, &[]);
            path.pop();
            met.extend(result?);
        }
        Ok(Some((met, Self::new(self.criteria, others, self.past))))
    }

    /// Tests one node, and returns the indices of the criteria that were met at or under it. `settled` holds those that
    /// an enclosing list has met already.
    fn node(&self, ty: TypeId, value: &Value, path: &mut Vec<Name>, settled: &[usize]) -> Result<Vec<usize>, Mismatch> {
        let model = self.past.model;
        if let Some((met, others)) = self.positions(ty, value, path)? {
            return Ok([met, others.node(ty, value, path, settled)?].concat());
        }
        let here = (self.tested.iter().copied())
            .filter(|index| self.criteria[*index].selector.matches(path) && !settled.contains(index))
            .collect_vec();
        let mut met = vec![];
        for &index in &here {
            let criterion = &self.criteria[index];
            let is_overridden = here.iter().any(|&other| self.criteria[other].overrides(criterion));
            match if is_overridden { Some(true) } else { self.holds(&criterion.demand, ty, value) } {
                Some(true) => met.push(index),
                Some(false) => {
                    return Err(Mismatch {
                        clause: criterion.text.clone(),
                        found: Some(model.value_to_string(ty, value)),
                        is_final: matches!(criterion.demand, Demand::Absent),
                    });
                }
                None => {}
            }
        }
        let settled = [settled, &met].concat();
        let results = path_parts(&model.schema, ty, value).map(|(name, part_type, part)| {
            let depth = path.len();
            let is_element = self.has_positions && matches!(value, Value::List(_));
            path.extend(name.cloned().or_else(|| is_element.then(|| position_segment(None))));
            let result = self.node(part_type, part, path, if name.is_some() { &[] } else { &settled });
            path.truncate(depth);
            result
        });
        let (matched, mut failed): (Vec<Vec<usize>>, Vec<Mismatch>) = results.partition_result();
        failed.sort_by_key(|mismatch| !mismatch.is_final);
        let is_list = matches!(value, Value::List(_));
        // Information elements are the parts of a record, so each clause may be about another one.
        if is_list && model.schema.information_elements(ty).is_some() {
            let inner = matched.concat();
            let is_met = |clause: &str| inner.iter().any(|&index| self.criteria[index].text == clause);
            let mismatch = failed.into_iter().find(|mismatch| mismatch.is_final || !is_met(&mismatch.clause));
            return mismatch.map_or(Ok([met, inner].concat()), Err);
        }
        let inner =
            if is_list { matched.into_iter().max_by_key(Vec::len).unwrap_or_default() } else { matched.concat() };
        match failed.into_iter().next() {
            Some(mismatch) if !is_list || mismatch.is_final || inner.is_empty() => Err(mismatch),
            _ => Ok([met, inner].concat()),
        }
    }

    /// Whether a node meets a demand. `None` if the demand is not about this node, but about its elements or content.
    fn holds(&self, demand: &Demand, ty: TypeId, value: &Value) -> Option<bool> {
        let model = self.past.model;
        let is = |wanted: Value| SetTerm::Value(wanted).contains(model, ty, value);
        let verdict = match demand {
            Demand::Present => Some(true),
            Demand::Absent => Some(false),
            Demand::Size(sizes) => {
                let integer = model.schema.built_in("INTEGER")?;
                size_of(&model.schema, ty, value).map(|size| sizes.contains(model, integer, &Value::integer(size)))
            }
            Demand::Values(sets) => sets.at(model, ty).map(|set| {
                let has = |(term, _): &(SetTerm, _)| match term {
                    SetTerm::Value(own) if own.is_deferred() => self.past.value(ty, own).is_ok_and(is),
                    _ => term.contains(model, ty, value),
                };
                set.terms.iter().any(has) && !set.except.iter().any(has)
            }),
            Demand::Value(source, wanted) => {
                fit(&model.schema, ty, *source).map(|alternatives| is(wanted.clone().within(&alternatives)))
            }
            Demand::Earlier(reference) => {
                self.past.fitting(ty, &reference.part).ok().map(|all| all.into_iter().any(is))
            }
        };
        let has_inside = matches!(value, Value::List(_) | Value::Open(Open::Typed(..)));
        verdict.or((!has_inside).then_some(false))
    }
}
