//! One plain value of a simple type, for where any will do.

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use crate::{Bits, Extent, Integers, Kind, Real, Rule, Schema, Strictness, TypeId, Value};

impl Schema {
    /// The longest string that is made up.
    const MAX_STAND_IN: usize = 1 << 20;

    /// The permitted number nearest 1, the shortest string that is not empty, or the first day of 2000. None for
    /// other kinds, and where the constraints leave no such value.
    pub fn stand_in(&self, ty: TypeId) -> Option<Value> {
        self.stand_in_within(ty, &Rule::All)
    }

    /// The same, among the values that `rule` permits too.
    pub fn stand_in_within(&self, ty: TypeId, rule: &Rule) -> Option<Value> {
        let one = BigInt::from(1);
        let plain = match self.kind(ty) {
            Kind::Integer(_) => self
                .integers(ty, Extent::Root)
                .intersection(&self.integers_of(rule, Extent::Root))
                .nearest(&one)
                .map(Value::Integer),
            Kind::Real => Real::new(one, 2, 0).map(Value::Real),
            Kind::Text(kind) if kind.stand_in().is_some() => kind.stand_in().map(|time| Value::Text(time.into())),
            Kind::Text(_) | Kind::Octets | Kind::Bits(_) => {
                let sizes = self.sizes(ty, Extent::Root).intersection(&self.sizes_of(rule, Extent::Root));
                let size = sizes.intersection(&Integers::at_least(1)).least().or(sizes.least())?.to_usize()?;
                self.filler(ty, size)
                    .map(|plain| if let Value::Bits(_) = plain { Value::Bits(Bits::new(vec![], size)) } else { plain })
            }
            _ => return None,
        };
        let mut candidates = plain.into_iter().chain(self.landmarks(ty)).map(|value| self.canonical(ty, value));
        candidates.find(|value| {
            self.conform(ty, value, Strictness::Root).is_ok() && self.permits(rule, ty, value, Strictness::Root)
        })
    }

    /// A string of exactly this size that the type permits.
    pub fn stand_in_of_size(&self, ty: TypeId, size: usize) -> Option<Value> {
        let candidates = self.filler(ty, size).into_iter().chain(self.landmarks(ty));
        let is_permitted =
            |value: &Value| value.size() == Some(size) && self.conform(ty, value, Strictness::Known).is_ok();
        candidates.into_iter().find(is_permitted).map(|value| self.canonical(ty, value))
    }

    /// A string of this size, whatever sizes the type permits: of `a`, of its least character, or of zeros.
    pub fn filler(&self, ty: TypeId, size: usize) -> Option<Value> {
        match self.kind(ty) {
            _ if size > Self::MAX_STAND_IN => None,
            Kind::Octets => Some(Value::Octets(vec![0; size])),
            Kind::Bits(_) => {
                // With named bits, zeros at the end do not count, so only a last bit that is set makes the size.
                let keeps_size = self.canonical(ty, Value::Bits(Bits::new(vec![], size))).size() == Some(size);
                Some(Value::Bits((1..=size).map(|place| place == size && !keeps_size).collect()))
            }
            Kind::Text(kind) if kind.stand_in().is_none() => {
                let is_permitted = |&c: &char| {
                    kind.has(c) && self.constraints(ty).all(|constraint| self.permits_character(&constraint.rule, c))
                };
                let c = std::iter::once('a').chain(' '..='\u{FFFF}').chain('\0'..' ').find(is_permitted)?;
                Some(Value::Text(c.to_string().repeat(size)))
            }
            _ => None,
        }
    }

    /// The reals that the constraints of `ty` mention, and those one above and one below each.
    pub fn reals_around(&self, ty: TypeId) -> impl Iterator<Item = Value> + use<> {
        let reals = self
            .landmarks(ty)
            .into_iter()
            .filter_map(|value| if let Value::Real(real) = value { Some(real) } else { None });
        reals
            .flat_map(|real| [Real::between(None, Some(&real)), Real::between(Some(&real), None), Some(real)])
            .flatten()
            .map(Value::Real)
    }

    /// The values that the constraints of `ty` mention, and reals between them, those nearest 1 first.
    pub fn landmarks(&self, ty: TypeId) -> Vec<Value> {
        let mut values = vec![];
        self.constraints(ty).for_each(|constraint| self.collect_landmarks(&constraint.rule, &mut values));
        let one = Real::new(1.into(), 10, 0).unwrap_or(Real::Zero);
        values.sort_by(|a, b| match (a, b) {
            (Value::Real(a), Value::Real(b)) => a
                .distance(&one)
                .zip(b.distance(&one))
                .and_then(|(a, b)| a.compare(&b))
                .unwrap_or_else(|| a.distance(&one).is_none().cmp(&b.distance(&one).is_none())),
            _ => std::cmp::Ordering::Equal,
        });
        values
    }

    fn collect_landmarks(&self, rule: &Rule, values: &mut Vec<Value>) {
        use std::ops::Bound::{Excluded, Included};
        match rule {
            Rule::Value(value) => values.push(value.clone()),
            Rule::Union(rules) | Rule::Intersection(rules) => {
                rules.iter().for_each(|rule| self.collect_landmarks(rule, values))
            }
            Rule::Except(rule, _) | Rule::Extensible(rule, _) => self.collect_landmarks(rule, values),
            Rule::Includes(other) => {
                self.constraints(*other).for_each(|constraint| self.collect_landmarks(&constraint.rule, values))
            }
            Rule::Range(lower, upper) => {
                let [lower, upper] = [lower, upper].map(|end| {
                    if let Included(Value::Real(end)) | Excluded(Value::Real(end)) = end { Some(end) } else { None }
                });
                values.extend(
                    [lower, upper].into_iter().flatten().cloned().chain(Real::between(lower, upper)).map(Value::Real),
                );
            }
            _ => {}
        }
    }
}
