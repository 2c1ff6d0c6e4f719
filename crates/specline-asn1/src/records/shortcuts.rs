//! Works out, once for each type, whether its values can be printed and checked without being built.

use std::ops::{Bound, Index, RangeInclusive};

use num_traits::ToPrimitive;
use rustc_hash::FxHashSet;

use crate::{ConstraintRule, End, Extent, Integers, Kind, Schema, StringKind, TypeId, Value, json};

/// Numbers or sizes that are sure to conform. Others may conform too.
type Permitted = RangeInclusive<i64>;

/// How the values of a type are printed.
pub(super) enum Shortcut {
    /// Each value is built, made canonical, checked and written.
    None,
    Integer(Permitted),
    Octets(Permitted),
    /// A character string that has one octet for each character of ASCII.
    Text(StringKind, Permitted),
    /// A `SEQUENCE` or a `CHOICE`, with the text that stands before the value of each member.
    Members(Vec<Vec<u8>>),
    /// A `SEQUENCE OF`.
    List(Permitted),
}

/// The shortcut of each type of a schema.
pub(super) struct Shortcuts(Vec<Shortcut>);

impl Shortcuts {
    /// The shortcuts of `root` and of its parts, for JSON or else for value notation.
    pub(super) fn new(schema: &Schema, root: TypeId, is_json: bool) -> Self {
        let mut all: Vec<_> = schema.types.iter().map(|_| Shortcut::None).collect();
        visit(schema, root, &mut |ty| {
            all[ty.0 as usize] = shortcut(schema, ty, is_json).unwrap_or(Shortcut::None);
            !matches!(all[ty.0 as usize], Shortcut::None)
        });
        Self(all)
    }
}

impl Index<TypeId> for Shortcuts {
    type Output = Shortcut;

    #[inline]
    fn index(&self, ty: TypeId) -> &Shortcut {
        &self.0[ty.0 as usize]
    }
}

/// Calls `enters` once for `root`, and once for each part of a type for which it returns true.
fn visit(schema: &Schema, root: TypeId, enters: &mut dyn FnMut(TypeId) -> bool) {
    let mut seen = FxHashSet::default();
    let mut due = vec![root];
    while let Some(ty) = due.pop() {
        if seen.insert(ty) && enters(ty) {
            let kind = schema.kind(ty);
            due.extend(kind.members().iter().map(|member| member.ty).chain(kind.element()));
        }
    }
}

fn shortcut(schema: &Schema, ty: TypeId, is_json: bool) -> Option<Shortcut> {
    // A style may write a type with a role in a notation of its own.
    if schema[ty].relation.is_some() || schema[ty].role.is_some() && !is_json {
        return None;
    }
    let all_rules = |test: fn(&ConstraintRule) -> bool| schema.constraints(ty).all(|each| test(&each.rule));
    let sizes = || all_rules(is_about_sizes).then(|| permitted(&schema.sizes(ty, Extent::Received)))?;
    let is_unconstrained = schema.constraints(ty).next().is_none();
    let labels = |ending: &str| {
        let label = |name: &str| {
            let mut label = vec![];
            if is_json {
                json::write_key(name, &mut label);
            } else {
                label.extend(name.bytes().chain(ending.bytes()));
            }
            label
        };
        Shortcut::Members(schema.kind(ty).members().iter().map(|member| label(&member.name)).collect())
    };
    Some(match *schema.kind(ty) {
        Kind::Integer(_) if is_json && all_rules(is_about_numbers) => {
            Shortcut::Integer(permitted(&schema.integers(ty, Extent::Received))?)
        }
        Kind::Octets if is_json => Shortcut::Octets(sizes()?),
        Kind::Text(StringKind::Bmp | StringKind::Universal) => return None,
        Kind::Text(kind) if is_json && kind.stand_in().is_none() => Shortcut::Text(kind, sizes()?),
        // The components of a SET and the elements of a SET OF are printed in another order than they may come in.
        Kind::List { is_set: false, .. } if schema.information_elements(ty).is_none() => Shortcut::List(sizes()?),
        Kind::Record { is_set: false, .. } if is_unconstrained && !may_hold_governor(schema, ty) => labels(" "),
        Kind::Choice(_) if is_unconstrained => labels(" : "),
        _ => return None,
    })
}

/// Whether one component of a record may decide the type or value of another. Only a type that is written inside the
/// record can refer to its components.
fn may_hold_governor(schema: &Schema, record: TypeId) -> bool {
    let mut is_found = false;
    visit(schema, record, &mut |ty| {
        is_found |= schema[ty].relation.is_some() || schema.contents_rule(ty).is_some();
        ty == record || schema[ty].name.is_none()
    });
    is_found
}

/// Whether [`Schema::integers`] tells exactly which integers a rule permits.
fn is_about_numbers(rule: &ConstraintRule) -> bool {
    let is_number = |bound: &Bound<Value>| match bound {
        Bound::Included(end) | Bound::Excluded(end) => matches!(end, Value::Integer(_)),
        Bound::Unbounded => true,
    };
    match rule {
        ConstraintRule::Value(value) => matches!(value, Value::Integer(_)),
        ConstraintRule::Range(lower, upper) => is_number(lower) && is_number(upper),
        _ => is_made_of(rule, is_about_numbers),
    }
}

/// Whether [`Schema::sizes`] tells exactly which values a rule permits.
fn is_about_sizes(rule: &ConstraintRule) -> bool {
    match rule {
        ConstraintRule::Size(sizes) => is_about_numbers(sizes),
        _ => is_made_of(rule, is_about_sizes),
    }
}

fn is_made_of(rule: &ConstraintRule, test: fn(&ConstraintRule) -> bool) -> bool {
    match rule {
        ConstraintRule::Union(rules) | ConstraintRule::Intersection(rules) => rules.iter().all(test),
        ConstraintRule::Extensible(root, _) => test(root),
        _ => matches!(rule, ConstraintRule::All),
    }
}

/// The longest range of `integers` that fits in 64 bits.
fn permitted(integers: &Integers) -> Option<Permitted> {
    let small = integers.intersection(&Integers::range(End::At(i64::MIN.into()), End::At(i64::MAX.into())));
    let ends = small.ranges().iter().map(|(lower, upper)| Some(lower.finite()?.to_i64()?..=upper.finite()?.to_i64()?));
    ends.flatten().max_by_key(|range| range.end().abs_diff(*range.start()))
}
