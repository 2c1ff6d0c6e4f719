//! Works out what a constraint on a whole value, such as `WITH COMPONENTS`, demands of each part.
//!
//! The result may permit too much, but never too little. It is used to choose the part's values. A guard on the whole
//! value then drops the combinations that do not conform.

use specline_asn1::{Kind, Name, Rule, Schema, TypeId, Value};

/// A step from a value to a part of it.
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Member(&'a str),
    Element,
}

pub(crate) fn all_of(rules: impl IntoIterator<Item = Rule>) -> Rule {
    let mut rules: Vec<Rule> = rules.into_iter().filter(|rule| !matches!(rule, Rule::All)).collect();
    if rules.len() > 1 { Rule::Intersection(rules) } else { rules.pop().unwrap_or(Rule::All) }
}

/// All that `ty` demands of its values beyond their structure, together with `inherited`.
pub(crate) fn rule_of(schema: &Schema, ty: TypeId, inherited: &Rule) -> Rule {
    let is_constrained = schema.constraints(ty).next().is_some() || schema.column_values(ty).is_some();
    all_of([if is_constrained { Rule::Includes(ty) } else { Rule::All }, inherited.clone()])
}

/// What `rule`, a constraint on values of `ty`, demands of one part whenever that part is present.
pub(crate) fn project(schema: &Schema, ty: TypeId, rule: &Rule, part: Part<'_>) -> Rule {
    let of = |rule: &Rule| project(schema, ty, rule, part);
    match (rule, part) {
        (Rule::Intersection(rules), _) => all_of(rules.iter().map(of)),
        (Rule::Union(rules), _) => {
            let possible = rules
                .iter()
                .filter(|rule| !matches!(part, Part::Member(name) if !allows(schema, ty, rule, name, true)));
            let rules: Vec<Rule> = possible.map(of).collect();
            if rules.iter().any(|rule| matches!(rule, Rule::All)) { Rule::All } else { Rule::Union(rules) }
        }
        (Rule::Except(kept, _), _) => of(kept),
        (Rule::Extensible(root, additions), _) => Rule::Extensible(Box::new(of(root)), Box::new(of(additions))),
        (&Rule::Includes(other), _) => {
            let written_afresh = part_type(schema, other, part).filter(|_| schema[other].shape != schema[ty].shape);
            all_of(
                schema
                    .constraints(other)
                    .map(|constraint| of(&constraint.rule))
                    .chain(written_afresh.map(Rule::Includes)),
            )
        }
        (Rule::Components(rules), Part::Member(name)) => {
            all_of(rules.iter().filter(|rule| &*rule.name == name).map(|rule| rule.rule.clone()))
        }
        (Rule::Elements(each), Part::Element) => Rule::clone(each),
        (Rule::Value(value), Part::Member(name)) => {
            let default = schema.kind(ty).member(name).and_then(|member| schema.default_of(member));
            Rule::Union(value.member(name).or(default).cloned().map(Rule::Value).into_iter().collect())
        }
        (Rule::Value(Value::List(elements)), Part::Element) => {
            Rule::Union(elements.iter().cloned().map(Rule::Value).collect())
        }
        _ => Rule::All,
    }
}

/// Follows `alternatives` down from the CHOICE `ty`. Returns the type that they lead to, and all that `rule` and the
/// types on the way demand of it.
pub(crate) fn through(schema: &Schema, ty: TypeId, rule: Rule, alternatives: &[Name]) -> (TypeId, Rule) {
    alternatives.iter().fold((ty, rule), |(ty, rule), name| {
        let projected = if allows(schema, ty, &rule, name, true) {
            project(schema, ty, &rule, Part::Member(name))
        } else {
            Rule::Union(vec![])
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
pub(crate) fn allows(schema: &Schema, ty: TypeId, rule: &Rule, member: &str, present: bool) -> bool {
    let of = |rule: &Rule| allows(schema, ty, rule, member, present);
    match rule {
        Rule::Intersection(rules) => rules.iter().all(of),
        Rule::Union(rules) => rules.iter().any(of),
        Rule::Except(kept, _) | Rule::Extensible(kept, _) => of(kept),
        &Rule::Includes(other) => {
            (!present || schema.kind(other).member(member).is_some())
                && schema.constraints(other).all(|constraint| of(&constraint.rule))
        }
        Rule::Components(rules) => rules.iter().all(|rule| match rule.present {
            Some(demanded) if &*rule.name == member => demanded == present,
            Some(true) => !present || !matches!(schema.kind(ty), Kind::Choice(_)),
            _ => true,
        }),
        Rule::Value(value) => {
            let has_default = schema.kind(ty).member(member).is_some_and(|member| schema.default_of(member).is_some());
            has_default || value.member(member).is_some() == present
        }
        _ => true,
    }
}

/// The values that `rule` lists, if it permits no others.
pub(crate) fn listed(schema: &Schema, rule: &Rule) -> Option<Vec<Value>> {
    match rule {
        Rule::Value(value) => Some(vec![value.clone()]),
        Rule::Union(rules) => {
            rules.iter().map(|rule| listed(schema, rule)).collect::<Option<Vec<_>>>().map(|lists| lists.concat())
        }
        Rule::Intersection(rules) => rules.iter().find_map(|rule| listed(schema, rule)),
        Rule::Except(kept, _) | Rule::Extensible(kept, _) => listed(schema, kept),
        &Rule::Includes(ty) => {
            let in_table = schema.column_values(ty).map(|(values, _)| values.into_iter().cloned().collect());
            in_table.or_else(|| schema.constraints(ty).find_map(|constraint| listed(schema, &constraint.rule)))
        }
        _ => None,
    }
}
