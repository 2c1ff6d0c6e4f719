//! Works out what a constraint on a whole value, such as `WITH COMPONENTS`, demands of each part.
//!
//! The result may permit too much, but never too little. It is used to choose the part's values. A guard on the whole
//! value then drops the combinations that do not conform.

use specline_asn1::{ConstraintRule, Kind, Name, Schema, TypeId, Value};

/// A step from a value to a part of it.
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Member(&'a str),
    Element,
}

pub(crate) fn all_of(rules: impl IntoIterator<Item = ConstraintRule>) -> ConstraintRule {
    let mut rules: Vec<ConstraintRule> =
        rules.into_iter().filter(|rule| !matches!(rule, ConstraintRule::All)).collect();
    if rules.len() > 1 { ConstraintRule::Intersection(rules) } else { rules.pop().unwrap_or(ConstraintRule::All) }
}

/// All that `ty` demands of its values beyond their structure, together with `inherited`.
pub(crate) fn rule_of(schema: &Schema, ty: TypeId, inherited: &ConstraintRule) -> ConstraintRule {
    let is_constrained = schema.constraints(ty).next().is_some() || schema.column_values(ty).is_some();
    all_of([if is_constrained { ConstraintRule::Includes(ty) } else { ConstraintRule::All }, inherited.clone()])
}

/// What `rule`, a constraint on values of `ty`, demands of one part whenever that part is present.
pub(crate) fn project(schema: &Schema, ty: TypeId, rule: &ConstraintRule, part: Part<'_>) -> ConstraintRule {
    let of = |rule: &ConstraintRule| project(schema, ty, rule, part);
    match (rule, part) {
        (ConstraintRule::Intersection(rules), _) => all_of(rules.iter().map(of)),
        (ConstraintRule::Union(rules), _) => {
            let possible = rules
                .iter()
                .filter(|rule| !matches!(part, Part::Member(name) if !allows(schema, ty, rule, name, true)));
            let rules: Vec<ConstraintRule> = possible.map(of).collect();
            if rules.iter().any(|rule| matches!(rule, ConstraintRule::All)) {
                ConstraintRule::All
            } else {
                ConstraintRule::Union(rules)
            }
        }
        (ConstraintRule::Except(kept, _), _) => of(kept),
        (ConstraintRule::Extensible(root, additions), _) => {
            ConstraintRule::Extensible(Box::new(of(root)), Box::new(of(additions)))
        }
        (&ConstraintRule::Includes(other), _) => {
            let written_afresh = part_type(schema, other, part).filter(|_| schema[other].shape != schema[ty].shape);
            all_of(
                schema
                    .constraints(other)
                    .map(|constraint| of(&constraint.rule))
                    .chain(written_afresh.map(ConstraintRule::Includes)),
            )
        }
        (ConstraintRule::Components(rules), Part::Member(name)) => {
            all_of(rules.iter().filter(|rule| &*rule.name == name).map(|rule| rule.rule.clone()))
        }
        (ConstraintRule::Elements(each), Part::Element) => ConstraintRule::clone(each),
        (ConstraintRule::Value(value), Part::Member(name)) => {
            let default = schema.kind(ty).member(name).and_then(|member| schema.default_of(member));
            ConstraintRule::Union(
                value.member(name).or(default).cloned().map(ConstraintRule::Value).into_iter().collect(),
            )
        }
        (ConstraintRule::Value(Value::List(elements)), Part::Element) => {
            ConstraintRule::Union(elements.iter().cloned().map(ConstraintRule::Value).collect())
        }
        _ => ConstraintRule::All,
    }
}

/// Follows `alternatives` down from the CHOICE `ty`. Returns the type that they lead to, and all that `rule` and the
/// types on the way demand of it.
pub(crate) fn through(
    schema: &Schema,
    ty: TypeId,
    rule: ConstraintRule,
    alternatives: &[Name],
) -> (TypeId, ConstraintRule) {
    alternatives.iter().fold((ty, rule), |(ty, rule), name| {
        let projected = if allows(schema, ty, &rule, name, true) {
            project(schema, ty, &rule, Part::Member(name))
        } else {
            ConstraintRule::Union(vec![])
        };
        let inner = schema.kind(ty).member(name).map_or(ty, |member| member.ty);
        (inner, rule_of(schema, inner, &projected))
    })
}

fn part_type(schema: &Schema, ty: TypeId, part: Part<'_>) -> Option<TypeId> {
    match (schema.kind(ty), part) {
        (Kind::List { element, .. }, Part::Element) => Some(*element),
        (kind, Part::Member(name)) => kind.member(name).map(|member| member.ty),
        _ => None,
    }
}

/// Whether `rule` permits any value of `ty` in which `member` is present, or absent if `present` is false.
pub(crate) fn allows(schema: &Schema, ty: TypeId, rule: &ConstraintRule, member: &str, present: bool) -> bool {
    let of = |rule: &ConstraintRule| allows(schema, ty, rule, member, present);
    match rule {
        ConstraintRule::Intersection(rules) => rules.iter().all(of),
        ConstraintRule::Union(rules) => rules.iter().any(of),
        ConstraintRule::Except(kept, _) | ConstraintRule::Extensible(kept, _) => of(kept),
        &ConstraintRule::Includes(other) => {
            (!present || schema.kind(other).member(member).is_some())
                && schema.constraints(other).all(|constraint| of(&constraint.rule))
        }
        ConstraintRule::Components(rules) => rules.iter().all(|rule| match rule.present {
            Some(demanded) if &*rule.name == member => demanded == present,
            Some(true) => !present || !matches!(schema.kind(ty), Kind::Choice(_)),
            _ => true,
        }),
        ConstraintRule::Value(value) => {
            let has_default = schema.kind(ty).member(member).is_some_and(|member| schema.default_of(member).is_some());
            has_default || value.member(member).is_some() == present
        }
        _ => true,
    }
}

/// The values that `rule` lists, if it permits no others.
pub(crate) fn listed(schema: &Schema, rule: &ConstraintRule) -> Option<Vec<Value>> {
    match rule {
        ConstraintRule::Value(value) => Some(vec![value.clone()]),
        ConstraintRule::Union(rules) => {
            rules.iter().map(|rule| listed(schema, rule)).collect::<Option<Vec<_>>>().map(|lists| lists.concat())
        }
        ConstraintRule::Intersection(rules) => rules.iter().find_map(|rule| listed(schema, rule)),
        ConstraintRule::Except(kept, _) | ConstraintRule::Extensible(kept, _) => listed(schema, kept),
        &ConstraintRule::Includes(ty) => {
            let in_table = schema.column_values(ty).map(|(values, _)| values.into_iter().cloned().collect());
            in_table.or_else(|| schema.constraints(ty).find_map(|constraint| listed(schema, &constraint.rule)))
        }
        _ => None,
    }
}
