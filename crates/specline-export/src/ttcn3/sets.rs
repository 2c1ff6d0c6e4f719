//! Translates what one clause demands of a node into a TTCN-3 template: values, ranges, object names or sizes.

use num_traits::One;
use specline_asn1::{End, Integers, Kind, Name, Role, TypeId, Value};
use specline_case::{Demand, Range, SetTerm, ValueSet, fit};

use super::pattern::{BUDGET, PatternWriter};
use super::syntax::{ANY, NOTHING, all_of, any_of, braces, chosen};
use super::value::ValueUse;

impl PatternWriter<'_, '_> {
    /// A template for the values of `ty` that meet the demand, or `None` if the demand does not apply to this type.
    pub(super) fn demand(&mut self, ty: TypeId, demand: &Demand) -> Option<String> {
        let schema = &self.module.model.schema;
        match demand {
            Demand::Present => Some(ANY.into()),
            Demand::Absent => Some(NOTHING.into()),
            Demand::Size(set) => {
                // The clause is about the value inside a string, if that has a size.
                let is_sized =
                    |ty| matches!(schema.kind(ty), Kind::List { .. } | Kind::Text(_) | Kind::Octets | Kind::Bits(_));
                if !is_sized(ty) || schema.contained(ty).is_some_and(|contained| is_sized(contained.ty)) {
                    return None;
                }
                let sizes = sizes(set).intersection(&self.module.types.limits(ty).unwrap_or(Integers::at_least(0)));
                let lengths = sizes.ranges().iter().map(|(lower, upper)| format!("? length({})", range(lower, upper)));
                any_of(lengths).or(Some(NOTHING.into()))
            }
            _ if matches!(schema.kind(ty), Kind::Open) => None,
            Demand::Values(sets) => self.set(ty, &*sets.at(self.module.model, ty)?),
            Demand::Value(source, value) => {
                let value = value.clone().within(&fit(schema, ty, *source)?);
                Some(self.module.value(ty, &value, ValueUse::Match).unwrap_or(NOTHING.into()))
            }
            Demand::Earlier(reference) => {
                reference.types.iter().find_map(|&source| fit(schema, ty, source))?;
                self.module.found(ty, &reference.part, "> 0").map(|values| format!("(all from {values})"))
            }
        }
    }

    fn set(&mut self, ty: TypeId, set: &ValueSet) -> Option<String> {
        let mut union = |terms: &[(SetTerm, _)]| any_of(terms.iter().filter_map(|(term, _)| self.term(ty, term)));
        Some(all_of([union(&set.terms).unwrap_or(NOTHING.into())], union(&set.except)))
    }

    fn term(&mut self, ty: TypeId, term: &SetTerm) -> Option<String> {
        let schema = &self.module.model.schema;
        match term {
            SetTerm::Value(value) => self.module.value(ty, value, ValueUse::Match),
            SetTerm::Range(own) => {
                let numbers = integers(own, self.module.types.limits(own.ty));
                self.budget = self.budget.saturating_sub(numbers.ranges().len());
                let each = numbers.ranges().iter().map(|(lower, upper)| {
                    if lower == upper { range(lower, upper) } else { format!("({})", range(lower, upper)) }
                });
                self.within(ty, &own.alternatives, any_of(each)?)
            }
            SetTerm::Names(alternatives, name_type, steps) => {
                let mut inner = *name_type;
                let form = Vec::from_iter(schema.kind(inner).member("distinguishedName").map(|form| form.name.clone()));
                inner = form.iter().try_fold(inner, |ty, name| Some(schema.kind(ty).member(name)?.ty))?;
                while let Kind::List { element, .. } = *schema.kind(inner) {
                    inner = element;
                }
                let [id, value, ..] = schema.kind(inner).members() else { return None };
                let id = self.module.types.member(inner, &id.name)?;
                let value = self.module.types.member(inner, &value.name)?;
                let steps = steps.iter().map(|(attribute, syntax, set)| {
                    let set = self.set(*syntax, set)?;
                    let ber = self.module.decoded_match(*syntax, schema.type_name(*syntax), set);
                    Some(braces(&[braces(&[
                        format!("{id} := {}", self.module.oid(attribute)),
                        format!("{value} := {ber}"),
                    ])]))
                });
                let mut steps = steps.collect::<Option<Vec<_>>>()?;
                let name =
                    if schema[*name_type].role == Some(Role::RelativeName) { steps.pop()? } else { braces(&steps) };
                self.within(ty, &[&alternatives[..], &form].concat(), name)
            }
        }
    }

    /// Wraps a template in these nested CHOICE alternatives of `ty`.
    fn within(&mut self, ty: TypeId, alternatives: &[Name], inner: String) -> Option<String> {
        let Some((name, rest)) = alternatives.split_first() else { return Some(inner) };
        let inner = self.within(self.module.model.schema.kind(ty).member(name)?.ty, rest, inner)?;
        Some(chosen(&self.module.types.member(ty, name)?, &inner))
    }
}

fn sizes(set: &ValueSet) -> Integers {
    let union = |terms: &[(SetTerm, _)]| {
        let each = terms.iter().map(|(term, _)| match term {
            SetTerm::Value(Value::Integer(size)) => Integers::of([size.clone()]),
            SetTerm::Range(range) => integers(range, None),
            _ => Integers::default(),
        });
        each.fold(Integers::default(), |all, one| all.union(&one))
    };
    union(&set.terms).without(&union(&set.except))
}

/// The numbers of a range that are within `limits`. A range with a step gives at most [`BUDGET`] numbers.
fn integers(range: &Range, limits: Option<Integers>) -> Integers {
    let whole = Integers::range(range.lower.clone(), range.upper.clone());
    let whole = limits.map_or(whole.clone(), |limits| whole.intersection(&limits));
    let Some(first) = range.lower.finite().filter(|_| !range.step.is_one()) else { return whole };
    let steps = std::iter::successors(Some(first.clone()), |number| Some(number + &range.step));
    Integers::of(steps.take_while(|number| whole.greatest().is_none_or(|last| number <= last)).take(BUDGET))
        .intersection(&whole)
}

fn range(lower: &End, upper: &End) -> String {
    let end = |end: &End, infinite: &str| end.finite().map_or(infinite.into(), ToString::to_string);
    if lower == upper { end(lower, "") } else { format!("{} .. {}", end(lower, "-infinity"), end(upper, "infinity")) }
}
