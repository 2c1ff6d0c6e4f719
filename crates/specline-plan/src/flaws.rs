//! Lists the ways in which one value can be made invalid, for `VALUES INVALID`.

use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use specline_asn1::{
    ConstraintRule, ElementList, Encoding, End, Extent, Integers, Kind, Name, Presence, Schema, Strictness, TypeId,
    Value, part_type,
};

use crate::narrow;

/// An invalid value, the path to its invalid part, and a description such as "is 17, outside 1..16".
pub(crate) type Flaw = (Value, Vec<Name>, String);

/// The longest list that is made. A longer one would test the link's limits more than the element's, and a suite of
/// them would fill memory.
const LONGEST_LIST: usize = 1025;

/// The longest string that is made, for the same reasons.
const LONGEST_STRING: usize = 65_537;

pub(crate) struct Flaws<'f> {
    pub schema: &'f Schema,
    /// Extra elements with which to make a list too long.
    pub spare: &'f [Value],
    /// Whether to make the value's parts invalid too. That is needed if they have no nodes of their own in the tree.
    pub goes_inside: bool,
}

impl Flaws<'_> {
    /// Each invalid variant of `value`. `limits` is what the plan and the enclosing types demand, besides `ty` itself.
    pub(crate) fn of(&self, ty: TypeId, limits: &ConstraintRule, value: &Value) -> Vec<Flaw> {
        let schema = self.schema;
        let kind = self.schema.kind(ty);
        let rule = narrow::rule_of(schema, ty, limits);
        // A value that an extension marker allows for is not invalid.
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
                let given = kind.members().iter().filter(|member| {
                    !matches!(member.presence, Presence::Default(_)) && value.member(&member.name).is_some()
                });
                let without =
                    |missing: &Name| Value::Record(parts.iter().filter(|(name, _)| name != missing).cloned().collect());
                given.map(|member| (without(&member.name), format!("lacks {}", member.name))).collect()
            }
            (Kind::Real, Value::Real(_)) => {
                let outside = schema.reals_around(ty).filter(|real| is_wrong(real)).unique();
                let text = |real: &Value| specline_asn1::notation::to_string(schema, ty, real);
                outside.map(|real| (real.clone(), format!("is {}, outside its range", text(&real)))).collect()
            }
            (_, Value::List(elements)) if let Some(list) = schema.information_elements(ty) => {
                self.disordered(&list, elements)
            }
            _ if value.size().is_some() || schema.contained(ty).is_some() => {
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
        // Every encoding takes at least one octet, unless its type has only one value.
        if let Some(contained) = schema.contained(ty)
            && let Some(empty) = schema.filler(ty, 0).filter(|empty| flaws.iter().all(|(wrong, _)| wrong != empty))
            && Encoding::Oer.decode(schema, contained.ty, &[]).is_err()
        {
            flaws.push((empty, format!("is empty, and so holds no {}", schema.type_name(contained.ty))));
        }
        flaws.retain(|(value, _)| is_wrong(&schema.canonical(ty, value.clone())));
        flaws.into_iter().map(|(value, why)| (value, vec![], why)).chain(self.inside(ty, &rule, value)).collect()
    }

    /// The other items of an enumeration that a row of an object set decides, such as a criticality. Only the value
    /// around it shows whether such an item is wrong.
    pub(crate) fn of_other_rows(&self, ty: TypeId, value: &Value) -> Vec<Flaw> {
        let (Kind::Enumerated(members), [_, ..]) = (self.schema.kind(ty), self.schema.governors(ty)) else {
            return vec![];
        };
        let flaw =
            |name: &Name| (Value::Enumerated(name.clone()), vec![], format!("is {name}, which its row does not have"));
        members.items.iter().map(|item| flaw(&item.name)).filter(|(other, ..)| other != value).collect()
    }

    /// The variants of a list of information elements in which one is left out, repeated, or sent too early.
    fn disordered(&self, list: &ElementList<'_>, elements: &[Value]) -> Vec<(Value, String)> {
        let names = list.ranks(elements).into_iter().map(|rank| Some(list.name(self.schema, rank?))).collect_vec();
        let mut flaws = vec![];
        let mut add = |why: String, change: &dyn Fn(&mut Vec<Value>)| {
            let mut changed = elements.to_vec();
            change(&mut changed);
            flaws.push((Value::List(changed), why));
        };
        for (index, name) in names.iter().enumerate() {
            let Some(name) = name else { continue };
            add(format!("lacks {name}"), &|list| drop(list.remove(index)));
            add(format!("has {name} twice"), &|list| list.insert(index, list[index].clone()));
            if let Some(Some(previous)) = names[..index].last() {
                add(format!("has {name} before {previous}"), &|list| list.swap(index - 1, index));
            }
        }
        flaws
    }

    /// The variants of `value` in which one part is invalid. Of a list, only the first element is changed.
    fn inside(&self, ty: TypeId, rule: &ConstraintRule, value: &Value) -> Vec<Flaw> {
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

/// The numbers next to each end of each permitted range. For `1..16` they are 0 and 17.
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
