//! The ways in which one value can be made wrong.

use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use specline_asn1::{End, Extent, Integers, Kind, Name, Presence, Rule, Schema, Strictness, TypeId, Value, part_type};

use crate::narrow;

/// A wrong value, the path to the part that is wrong, and what is wrong with that.
pub(crate) type Flaw = (Value, Vec<Name>, String);

/// A longer list or string tests the link's limits more than the element's, and a suite of them fills memory.
const LONGEST_LIST: usize = 1025;

const LONGEST_STRING: usize = 65_537;

pub(crate) struct Flaws<'f> {
    pub schema: &'f Schema,
    /// Further elements for a list that is to grow.
    pub spare: &'f [Value],
    /// Whether the value's parts have no nodes of their own, and so are dealt with here.
    pub goes_inside: bool,
}

impl Flaws<'_> {
    pub(crate) fn of(&self, ty: TypeId, limits: &Rule, value: &Value) -> Vec<Flaw> {
        let (schema, kind) = (self.schema, self.schema.kind(ty));
        let rule = narrow::rule_of(schema, ty, limits);
        // What an extension marker leaves open is not wrong.
        let is_wrong = |value: &Value| {
            schema.conform(ty, value, Strictness::Received).is_err()
                || !schema.permits(limits, ty, value, Strictness::Received)
        };
        let mut flaws: Vec<(Value, String)> = match (kind, value) {
            _ if schema[ty].role.is_some() => return vec![],
            (Kind::Integer(_), Value::Integer(_)) => {
                let permitted = schema.integers_of(&rule, Extent::Known);
                just_outside(&permitted)
                    .map(|number| (Value::Integer(number.clone()), format!("is {number}, outside {permitted}")))
                    .collect()
            }
            (Kind::Enumerated(members), Value::Enumerated(_)) => {
                let unknown = members.items.iter().map(|item| &item.number).max().map(|greatest| greatest + 1u8);
                let unknown = unknown.map(|number| {
                    (Value::Integer(number.clone()), format!("is {number}, which the enumeration lacks"))
                });
                let forbidden = members.items.iter().map(|item| {
                    (Value::Enumerated(item.name.clone()), format!("is {}, which is not permitted", item.name))
                });
                unknown.into_iter().chain(forbidden).collect()
            }
            (Kind::Record { .. }, Value::Record(parts)) => {
                let due = kind.members().iter().filter(|member| {
                    !matches!(member.presence, Presence::Default(_)) && value.member(&member.name).is_some()
                });
                due.map(|member| {
                    (
                        Value::Record(parts.iter().filter(|(name, _)| *name != member.name).cloned().collect()),
                        format!("lacks {}", member.name),
                    )
                })
                .collect()
            }
            (Kind::Real, Value::Real(_)) => {
                let outside = schema.reals_around(ty).filter(|real| is_wrong(real)).unique();
                outside
                    .map(|real| {
                        (
                            real.clone(),
                            format!("is {}, outside its range", specline_asn1::notation::to_string(schema, ty, &real)),
                        )
                    })
                    .collect()
            }
            _ if value.size().is_some() => {
                let permitted = schema.sizes_of(&rule, Extent::Known).intersection(&Integers::at_least(0));
                let sizes = just_outside(&permitted).filter_map(|size| size.to_usize()).filter(|&size| {
                    size <= if matches!(value, Value::List(_)) { LONGEST_LIST } else { LONGEST_STRING }
                });
                sizes
                    .filter_map(|size| {
                        Some((self.resized(ty, value, size)?, format!("has size {size}, outside {permitted}")))
                    })
                    .collect()
            }
            _ => vec![],
        };
        flaws.retain(|(value, _)| is_wrong(&schema.canonical(ty, value.clone())));
        flaws.into_iter().map(|(value, why)| (value, vec![], why)).chain(self.inside(ty, &rule, value)).collect()
    }

    fn inside(&self, ty: TypeId, rule: &Rule, value: &Value) -> Vec<Flaw> {
        let most = if !self.goes_inside {
            0
        } else if matches!(value, Value::List(_)) {
            1
        } else {
            usize::MAX
        };
        let of_part = |(index, (name, part)): (usize, (Option<&Name>, &Value))| {
            let limits = narrow::project(
                self.schema,
                ty,
                rule,
                name.map_or(narrow::Part::Element, |name| narrow::Part::Member(name)),
            );
            let flaws =
                part_type(self.schema, ty, value, name).map(|ty| self.of(ty, &limits, part)).unwrap_or_default();
            let lifted = |(wrong, path, why): Flaw| {
                let mut whole = value.clone();
                if let Some(part) = whole.part_mut(index) {
                    *part = wrong;
                }
                (whole, name.cloned().into_iter().chain(path).collect(), why)
            };
            flaws.into_iter().map(lifted).collect_vec()
        };
        value.parts().take(most).enumerate().flat_map(of_part).collect()
    }

    fn resized(&self, ty: TypeId, value: &Value, size: usize) -> Option<Value> {
        let Value::List(held) = value else { return self.schema.filler(ty, size) };
        // A set that held an element twice would have a second thing wrong.
        let rounds = if matches!(self.schema.kind(ty), Kind::List { is_set: true, .. }) { 1 } else { size };
        let elements = itertools::repeat_n(held, rounds).flatten().chain(self.spare).take(size).cloned().collect_vec();
        (elements.len() == size).then_some(Value::List(elements))
    }
}

fn just_outside(permitted: &Integers) -> impl Iterator<Item = BigInt> + use<> {
    let gaps = permitted.complement();
    gaps.ranges()
        .iter()
        .flat_map(|(lower, upper)| [lower, upper])
        .filter_map(End::finite)
        .dedup()
        .cloned()
        .collect_vec()
        .into_iter()
}
