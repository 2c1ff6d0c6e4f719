//! The checks that run after every type is complete. A type or constraint that fails one is marked as broken, so later
//! code need not guard against it.

use std::ops::Bound;

use specline_source::{Diagnostic, MAX_NESTING, Span, Topic};

use super::{PendingDefault, finite, tags};
use crate::{ConstraintRule, Definition, Kind, Role, Schema, Strictness, TypeId, Value};

pub(super) fn validate(schema: &mut Schema, defaults: &[PendingDefault], problems: &mut Vec<Diagnostic>) {
    let mut inclusions = Inclusions { weights: vec![None; schema.constraints.len()], problems };
    for index in 0..schema.constraints.len() {
        inclusions.weigh(schema, index, 0);
    }
    tags::check(schema, problems);
    finite::break_endless_types(schema, problems);
    drop_false_roles(schema);
    check_values(schema, defaults, problems);
}

/// Follows `INCLUDES` from constraint to constraint. It breaks cycles, and chains whose cost doubles at each step.
struct Inclusions<'p> {
    /// For each constraint, how many constraints are visited to check one value. It is zero while being counted.
    weights: Vec<Option<usize>>,
    problems: &'p mut Vec<Diagnostic>,
}

impl Inclusions<'_> {
    fn weigh(&mut self, schema: &mut Schema, index: usize, depth: usize) -> Option<usize> {
        const MAX_WEIGHT: usize = 10_000;
        if let Some(weight) = self.weights[index] {
            return (weight > 0).then_some(weight);
        }
        self.weights[index] = Some(0);
        let mut included = vec![];
        collect_included(&schema.constraints[index].rule, &mut included);
        let fault = included.iter().find_map(|&ty| schema.fault(ty)).cloned();
        let inner: Vec<u32> = included.iter().flat_map(|&ty| schema[ty].constraints.clone()).collect();
        let weight = inner
            .iter()
            .map(|&inner| (depth < MAX_NESTING).then(|| self.weigh(schema, inner as usize, depth + 1))?)
            .sum::<Option<usize>>();
        let weight = weight.map(|weight| weight + 1).filter(|&weight| weight <= MAX_WEIGHT);
        let constraint = &mut schema.constraints[index];
        if weight.is_none() {
            let message = format!("this constraint includes itself, or more others than the limit of {MAX_WEIGHT}");
            self.problems.push(Diagnostic::error(Topic::Limit, &constraint.span, message));
        }
        if let Some(cause) = self.problems.last().filter(|_| weight.is_none()).cloned().or(fault) {
            constraint.rule = ConstraintRule::Broken(cause);
        }
        self.weights[index] = weight.or(Some(1));
        self.weights[index]
    }
}

/// Collects the included types that constrain the same value. Those that constrain a part of it are left out: that
/// recursion ends with the depth of the value.
fn collect_included(rule: &ConstraintRule, included: &mut Vec<TypeId>) {
    match rule {
        ConstraintRule::Includes(ty) => included.push(*ty),
        ConstraintRule::Union(rules) | ConstraintRule::Intersection(rules) => {
            for rule in rules {
                collect_included(rule, included);
            }
        }
        ConstraintRule::Except(a, b) | ConstraintRule::Extensible(a, b) => {
            collect_included(a, included);
            collect_included(b, included);
        }
        ConstraintRule::Size(rule) | ConstraintRule::From(rule) => collect_included(rule, included),
        _ => {}
    }
}

/// Removes the role from each type that has a well-known name, such as `ObjectInstance`, but another structure.
fn drop_false_roles(schema: &mut Schema) {
    fn holds(schema: &Schema, ty: TypeId, role: Role) -> bool {
        match (role, schema.kind(ty)) {
            (Role::ObjectInstance, kind) => {
                kind.member("distinguishedName").is_some_and(|name| holds(schema, name.ty, Role::DistinguishedName))
            }
            (Role::DistinguishedName, &Kind::List { element, .. }) => holds(schema, element, Role::RelativeName),
            (Role::RelativeName, &Kind::List { element, .. }) => {
                let [id, value, ..] = schema.kind(element).members() else { return false };
                matches!((schema.kind(id.ty), schema.kind(value.ty)), (Kind::Oid, Kind::Open))
            }
            (Role::Filter, kind) => kind.member("item").is_some(),
            (role, kind) => role == Role::Title && matches!(kind, Kind::Choice(_) | Kind::Open),
        }
    }
    for index in 0..schema.types.len() {
        schema.types[index].role = schema.types[index].role.filter(|&role| holds(schema, TypeId(index as u32), role));
    }
}

/// Makes every value canonical, and checks defaults and assigned values against their types.
fn check_values(schema: &mut Schema, defaults: &[PendingDefault], problems: &mut Vec<Diagnostic>) {
    // A default value may have components with defaults of their own, which must be canonical first. So repeat until
    // nothing changes.
    for _ in 0..MAX_NESTING {
        let mut changed = false;
        for (index, default) in defaults.iter().enumerate() {
            if let Ok(value) = &schema.defaults[index] {
                let canonical = schema.canonical(default.ty, value.clone());
                changed |= canonical != *value;
                schema.defaults[index] = Ok(canonical);
            }
        }
        if !changed {
            break;
        }
    }
    for index in 0..schema.types.len() {
        if let Some(&last) = schema.types[index].constraints.last() {
            let mut rule = std::mem::replace(&mut schema.constraints[last as usize].rule, ConstraintRule::All);
            canonical_rule(schema, TypeId(index as u32), &mut rule);
            schema.constraints[last as usize].rule = rule;
        }
    }
    let mut check = |schema: &Schema, ty: TypeId, value: &Value, span: &Span| {
        let violation = schema.conform(ty, value, Strictness::Known).err();
        let is_own = |violation: &crate::Violation| {
            !violation.is_inherited && !matches!(value, Value::Oid(oid) if oid.arcs().len() == 1)
        };
        if let Some(violation) = violation.filter(is_own) {
            problems.push(violation.at(span));
        }
    };
    for (default, value) in defaults.iter().zip(&schema.defaults) {
        if let Ok(value) = value {
            check(schema, default.ty, value, &default.value.phrase.span());
        }
    }
    for module in 0..schema.modules.len() {
        for index in 0..schema.modules[module].definitions.len() {
            if let (name, Definition::Value(Ok((ty, value)))) = &schema.modules[module].definitions[index] {
                let ty = *ty;
                let value = schema.canonical(ty, value.clone());
                check(schema, ty, &value, name);
                schema.modules[module].definitions[index].1 = Definition::Value(Ok((ty, value)));
            }
        }
    }
}

fn canonical_rule(schema: &Schema, ty: TypeId, rule: &mut ConstraintRule) {
    match rule {
        ConstraintRule::Value(value) | ConstraintRule::Range(Bound::Included(value), _)
            if !matches!(value, Value::Integer(_)) =>
        {
            *value = schema.canonical(ty, value.clone())
        }
        ConstraintRule::Union(rules) | ConstraintRule::Intersection(rules) => {
            for rule in rules {
                canonical_rule(schema, ty, rule);
            }
        }
        ConstraintRule::Except(a, b) | ConstraintRule::Extensible(a, b) => {
            canonical_rule(schema, ty, a);
            canonical_rule(schema, ty, b);
        }
        ConstraintRule::Elements(each) => {
            if let Kind::List { element, .. } = *schema.kind(ty) {
                canonical_rule(schema, element, each);
            }
        }
        ConstraintRule::Components(rules) => {
            for rule in rules {
                if let Some(member) = schema.kind(ty).member(&rule.name) {
                    canonical_rule(schema, member.ty, &mut rule.rule);
                }
            }
        }
        _ => {}
    }
}
