//! Gives each type with a contents constraint a structure of its own, since what a string holds is a part of it.
//!
//! A `CONTAINING` may also stand inside a `WITH COMPONENTS`. `Envelope (WITH COMPONENTS { ..., payload (CONTAINING
//! Report) })` gets a structure in which `payload` contains a `Report`. Later code then finds every contents constraint
//! on the string's own type.

use rustc_hash::FxHashMap;
use specline_source::Span;

use crate::{Constraint, ConstraintRule, Kind, Schema, ShapeId, TypeId};

pub(super) fn give_shapes(schema: &mut Schema) {
    let is_about_contents: Vec<bool> =
        schema.constraints.iter().map(|constraint| has_contents(&constraint.rule)).collect();
    if !is_about_contents.contains(&true) {
        return;
    }
    let mut made: FxHashMap<(ShapeId, u32), ShapeId> = FxHashMap::default();
    for ty in 0..schema.types.len() {
        for index in schema.types[ty].constraints.clone() {
            if !is_about_contents[index as usize] {
                continue;
            }
            let shape = schema.types[ty].shape;
            let span = schema.constraints[index as usize].span.clone();
            let rule = schema.constraints[index as usize].rule.clone();
            schema.types[ty].shape =
                *made.entry((shape, index)).or_insert_with(|| shape_under(schema, shape, &rule, &span));
        }
    }
}

/// Whether every value that meets `rule` must meet a contents constraint, itself or in a part.
fn has_contents(rule: &ConstraintRule) -> bool {
    match rule {
        ConstraintRule::Containing(_) => true,
        ConstraintRule::Components(rules) => rules.iter().any(|part| has_contents(&part.rule)),
        ConstraintRule::Elements(each) => has_contents(each),
        ConstraintRule::Intersection(rules) => rules.iter().any(has_contents),
        _ => false,
    }
}

/// A copy of a structure, whose parts have the contents constraints that `rule` gives them.
fn shape_under(schema: &mut Schema, shape: ShapeId, rule: &ConstraintRule, span: &Span) -> ShapeId {
    let mut kind = schema.shapes[shape.0 as usize].clone();
    match (rule, &mut kind) {
        (ConstraintRule::Intersection(rules), _) => {
            return rules.iter().fold(shape, |shape, rule| shape_under(schema, shape, rule, span));
        }
        (ConstraintRule::Elements(each), Kind::List { element, .. }) => {
            *element = type_under(schema, *element, each, span);
        }
        (ConstraintRule::Components(rules), Kind::Record { components: members, .. } | Kind::Choice(members)) => {
            let mut items = members.items.to_vec();
            for member in &mut items {
                if let Some(part) = rules.iter().find(|part| part.name == member.name) {
                    member.ty = type_under(schema, member.ty, &part.rule, span);
                }
            }
            members.items = items.into();
        }
        (ConstraintRule::Containing(_), _) => {}
        _ => return shape,
    }
    schema.shapes.push(kind);
    ShapeId(schema.shapes.len() as u32 - 1)
}

fn type_under(schema: &mut Schema, base: TypeId, rule: &ConstraintRule, span: &Span) -> TypeId {
    if !has_contents(rule) {
        return base;
    }
    let mut ty = schema[base].clone();
    if let ConstraintRule::Containing(_) = rule {
        ty.constraints.push(schema.constraints.len() as u32);
        schema.constraints.push(Constraint { span: span.clone(), rule: rule.clone() });
    }
    ty.shape = shape_under(schema, ty.shape, rule, span);
    schema.add_type(ty)
}
