//! The constraints that change an encoding, which X.691 10.3 calls PER-visible.
//!
//! These sets can be wider than those that [`Schema::conform`] checks. `EXCEPT` is ignored, for example. In each
//! function `None` means that nothing is visible.

use std::ops::Bound;

use crate::{ConstraintRule, End, Extent, Integers, Kind, Schema, StringKind, TypeId, Value};

/// The root of a visible constraint, and whether encodings have an extension bit for it.
pub(crate) struct Visible {
    pub root: Integers,
    pub is_extensible: bool,
}

/// What a set of integers stands for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aspect {
    /// The values of an integer type.
    Number,
    /// The sizes of a string or list.
    Size,
    /// The codes of the characters of a string type.
    Alphabet,
    /// The same, inside `FROM`.
    Character,
}

/// What the constraints of a type say of one aspect.
pub(super) fn of_type(schema: &Schema, ty: TypeId, aspect: Aspect) -> Option<Visible> {
    let mut visible = match schema.kind(ty) {
        &Kind::Text(kind) if aspect == Aspect::Alphabet => characters_of(kind).map(fixed),
        _ => None,
    };
    for constraint in schema.written_constraints(ty) {
        // X.691 10.3.20: a constraint removes the extensibility of earlier ones. One that says nothing of this aspect
        // leaves it, as other codecs do. Their bytes matter for `List (WITH COMPONENT (...))`, which V2X modules have.
        if let Some(own) = of_rule(schema, &constraint.rule, aspect) {
            let earlier = visible.map(|earlier| fixed(earlier.root));
            visible = intersection(earlier.into_iter().chain([own]));
        }
    }
    visible
}

/// X.691 10.3.21
pub(crate) fn of_rule(schema: &Schema, rule: &ConstraintRule, aspect: Aspect) -> Option<Visible> {
    let of = |rule: &ConstraintRule| of_rule(schema, rule, aspect);
    match (rule, aspect) {
        (ConstraintRule::Union(rules), _) => {
            let parts = rules.iter().map(of).collect::<Option<Vec<_>>>()?;
            let root = parts.iter().flat_map(|part| part.root.ranges().iter().cloned()).collect();
            Some(Visible { root, is_extensible: parts.iter().any(|part| part.is_extensible) })
        }
        (ConstraintRule::Intersection(rules), _) => intersection(rules.iter().filter_map(of)),
        (ConstraintRule::Except(kept, _), _) => of(kept),
        // X.691 10.3.11: an extensible alphabet is not visible.
        (ConstraintRule::Extensible(root, _), Aspect::Number | Aspect::Size) => {
            Some(Visible { root: of(root)?.root, is_extensible: true })
        }
        // A type does not become extensible by including one that is.
        (&ConstraintRule::Includes(other), _) => {
            let aspect = if aspect == Aspect::Character { Aspect::Alphabet } else { aspect };
            let included = of_type(schema, other, aspect).map(|included| included.root);
            included.or_else(|| (aspect == Aspect::Number).then(Integers::all)).map(fixed)
        }
        (ConstraintRule::All | ConstraintRule::Value(_) | ConstraintRule::Range(..), Aspect::Number) => {
            Some(fixed(schema.integers_of(rule, Extent::Root)))
        }
        (ConstraintRule::Size(sizes), Aspect::Size) => of_rule(schema, sizes, Aspect::Number),
        (ConstraintRule::From(characters), Aspect::Alphabet) => of_rule(schema, characters, Aspect::Character),
        (ConstraintRule::Value(Value::Text(text)), Aspect::Character) => Some(fixed(codes(text.chars()))),
        (ConstraintRule::Range(lower, upper), Aspect::Character) => {
            let range = ConstraintRule::Range(code_bound(lower), code_bound(upper));
            of_rule(schema, &range, Aspect::Number)
        }
        _ => None,
    }
}

fn fixed(root: Integers) -> Visible {
    Visible { root, is_extensible: false }
}

fn intersection(parts: impl Iterator<Item = Visible>) -> Option<Visible> {
    parts.reduce(|one, other| Visible {
        root: one.root.intersection(&other.root),
        is_extensible: one.is_extensible || other.is_extensible,
    })
}

fn code_bound(bound: &Bound<Value>) -> Bound<Value> {
    bound.as_ref().map(|end| match end {
        Value::Text(text) => Value::integer(text.chars().next().map_or(0, u32::from)),
        other => other.clone(),
    })
}

fn codes(characters: impl Iterator<Item = char>) -> Integers {
    Integers::of(characters.map(|c| u32::from(c).into()))
}

/// The codes of all the characters of a known-multiplier string type (X.691 30.1). `None` for any other type.
pub(crate) fn characters_of(kind: StringKind) -> Option<Integers> {
    let up_to = |last: u32| Integers::range(End::At(0.into()), End::At(last.into()));
    match kind {
        StringKind::Numeric | StringKind::Printable | StringKind::Visible | StringKind::Ia5 => {
            Some(codes(('\0'..='\x7F').filter(|&c| kind.has(c))))
        }
        StringKind::Bmp => Some(up_to(0xFFFF)),
        StringKind::Universal => Some(up_to(u32::MAX)),
        _ => None,
    }
}
