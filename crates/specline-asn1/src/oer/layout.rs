//! What the constraints of a type mean for its encoding (X.696 8.2), worked out once.

use std::sync::OnceLock;

use itertools::Itertools;
use num_traits::{Signed, ToPrimitive};

use super::fields::IntegerField;
use super::float::FloatFormat;
use crate::per::visible::{self, Aspect};
use crate::{ConstraintRule, Integers, Kind, Real, Schema, TypeId, Value};

/// Where a schema keeps the layout of one type.
pub(crate) type LayoutCache = OnceLock<Box<OerLayout>>;

/// How the values of a type are written.
#[derive(Debug)]
pub(crate) enum OerLayout {
    Integer(IntegerField),
    /// A real that fits a format of IEEE 754.
    Float(FloatFormat),
    /// A string that always has this many bits, octets or characters, and so needs no length.
    Fixed(usize),
    /// A string with a length. Its visible sizes are these.
    Varying(Integers),
    /// Any other type. Its kind says all.
    Plain,
}

impl OerLayout {
    #[inline]
    pub(super) fn of(schema: &Schema, ty: TypeId) -> &Self {
        schema.oer_layouts[ty.0 as usize].get_or_init(|| Box::new(Self::new(schema, ty)))
    }

    fn new(schema: &Schema, ty: TypeId) -> Self {
        match schema.kind(ty) {
            Kind::Integer(_) => Self::Integer(integer_field(&effective(schema, ty, Aspect::Number))),
            Kind::Real => {
                let parts = ["mantissa", "base", "exponent"].map(|part| real_part_of_type(schema, ty, part));
                FloatFormat::holding(&parts).map_or(Self::Plain, Self::Float)
            }
            &Kind::Text(kind) if visible::characters_of(kind).is_none() => Self::Plain,
            Kind::Bits(_) | Kind::Octets | Kind::Text(_) => {
                let sizes = effective(schema, ty, Aspect::Size).intersection(&Integers::at_least(0));
                let only = sizes.least().filter(|&least| sizes.greatest() == Some(least));
                only.and_then(ToPrimitive::to_usize).map_or(Self::Varying(sizes), Self::Fixed)
            }
            _ => Self::Plain,
        }
    }
}

/// The numbers or sizes that the visible constraints permit. An extensible constraint is not visible, but only the last
/// one that is applied to a type stays extensible (X.696 8.2.3).
fn effective(schema: &Schema, ty: TypeId, aspect: Aspect) -> Integers {
    let constraints = schema.written_constraints(ty).collect_vec();
    let roots = constraints.iter().enumerate().filter_map(|(index, constraint)| {
        let seen = visible::of_rule(schema, &constraint.rule, aspect)?;
        (!seen.is_extensible || index + 1 < constraints.len()).then_some(seen.root)
    });
    roots.fold(Integers::all(), |all, root| all.intersection(&root))
}

/// X.696 10.2 to 10.4
fn integer_field(numbers: &Integers) -> IntegerField {
    let is_signed = numbers.least().is_none_or(Signed::is_negative);
    let mut fields = [1, 2, 4, 8].into_iter().map(|width| IntegerField { is_signed, width: Some(width) });
    let ends = [numbers.least(), numbers.greatest()];
    let fixed = fields.find(|field| ends.iter().all(|end| end.is_some_and(|end| field.holds(end))));
    fixed.unwrap_or(IntegerField { is_signed, width: None })
}

/// What the visible constraints of a real type permit as its mantissa, base or exponent.
fn real_part_of_type(schema: &Schema, ty: TypeId, part: &str) -> Integers {
    let permitted = schema.written_constraints(ty).map(|constraint| real_part(schema, &constraint.rule, part));
    permitted.fold(Integers::all(), |all, own| all.intersection(&own))
}

fn real_part(schema: &Schema, rule: &ConstraintRule, part: &str) -> Integers {
    let of = |rule: &ConstraintRule| real_part(schema, rule, part);
    match rule {
        ConstraintRule::Union(rules) => rules.iter().fold(Integers::of([]), |all, rule| all.union(&of(rule))),
        ConstraintRule::Intersection(rules) => {
            rules.iter().fold(Integers::all(), |all, rule| all.intersection(&of(rule)))
        }
        ConstraintRule::Except(kept, _) => of(kept),
        &ConstraintRule::Includes(other) => real_part_of_type(schema, other, part),
        // Zero and the special values have no parts, and every format has room for them.
        ConstraintRule::Value(Value::Real(real)) if !matches!(real, Real::Finite { .. }) => Integers::of([]),
        ConstraintRule::Components(rules) => {
            let own = rules.iter().find(|own| &*own.name == part);
            let seen = own.and_then(|own| visible::of_rule(schema, &own.rule, Aspect::Number));
            seen.filter(|seen| !seen.is_extensible).map_or_else(Integers::all, |seen| seen.root)
        }
        _ => Integers::all(),
    }
}
