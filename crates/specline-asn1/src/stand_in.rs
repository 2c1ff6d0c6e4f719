//! Chooses stand-ins: one plain value of a simple type for when any value will do, and a second value that differs.

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use crate::{Bits, ConstraintRule, Convention, Extent, Integers, Kind, Real, Schema, Strictness, TypeId, Value};

/// The address that is made up, since an element may send packets to it.
const LOOPBACK: [u8; 4] = [127, 0, 0, 1];

/// The start of 1 January 2000 in UTC, as a `DateAndTime` (RFC 2579).
const NEW_YEAR: [u8; 11] = [0x07, 0xD0, 1, 1, 0, 0, 0, 0, b'+', 0, 0];

impl Schema {
    /// The size of the longest string that is generated.
    const MAX_STAND_IN: usize = 1 << 20;
    /// How many characters are tried for a second stand-in. More than one may be needed if a pattern refuses some.
    const MOST_CHARACTERS_TRIED: usize = 64;

    /// The stand-in for `ty`: the permitted number nearest to 1, the shortest non-empty string, or 1 January 2000.
    /// If the constraints forbid that, it is a plain value that they permit. Returns `None` for other kinds of type,
    /// and if no such value is found.
    pub fn stand_in(&self, ty: TypeId) -> Option<Value> {
        self.stand_in_within(ty, &ConstraintRule::All)
    }

    /// Like [`Self::stand_in`], among the values that `rule` also permits.
    pub fn stand_in_within(&self, ty: TypeId, rule: &ConstraintRule) -> Option<Value> {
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
        let others = std::iter::once(()).flat_map(|()| self.fallbacks(ty, rule));
        let candidates = plain.into_iter().chain(self.landmarks(ty)).chain(others);
        let mut candidates = candidates.map(|value| self.canonical(ty, value));
        candidates.find(|value| {
            self.conform(ty, value, Strictness::Root).is_ok() && self.permits(rule, ty, value, Strictness::Root)
        })
    }

    /// Values to try when the constraints forbid the usual stand-in, the plainest first. They need not conform.
    fn fallbacks<'s>(&'s self, ty: TypeId, rule: &ConstraintRule) -> Box<dyn Iterator<Item = Value> + 's> {
        /// How many sizes of a string are tried.
        const MOST_SIZES: usize = 40;
        match self.kind(ty) {
            Kind::Real => {
                let mut values = vec![];
                let rules = self.constraints(ty).map(|constraint| &constraint.rule).chain([rule]);
                for rule in rules {
                    self.collect_reals_by_parts(rule, &mut values);
                }
                values.extend(self.variations(ty, rule, &Value::Real(Real::Zero)));
                values.extend(self.reals_around(ty));
                let whole = (1..=MOST_SIZES).flat_map(|number| [2, 10].map(|base| Real::new(number.into(), base, 0)));
                Box::new(values.into_iter().chain(whole.flatten().map(Value::Real)))
            }
            Kind::Text(kind) if let Some(time) = kind.stand_in() => {
                let later = (2..=9).map(|step| later_time(time, step));
                // A SIZE or a pattern may demand a local time, a fraction or an offset.
                let endings = ["", ".1Z", ".1", "+0000"].map(|ending| time.replace('Z', ending));
                Box::new(later.chain(endings).map(Value::Text))
            }
            Kind::Text(_) | Kind::Octets | Kind::Bits(_) if self.contents_rule(ty).is_none() => {
                let sizes = self.sizes(ty, Extent::Root).intersection(&self.sizes_of(rule, Extent::Root));
                let next = move |size: &usize| sizes.intersection(&Integers::at_least(size + 1)).least()?.to_usize();
                let sizes = std::iter::successors(next(&0), next).take(MOST_SIZES);
                let characters = self.plain_characters(ty, rule);
                let strings = sizes.flat_map(move |size| self.strings_of_size(ty, size, &characters));
                Box::new(strings.chain(self.filler(ty, 0)))
            }
            _ => Box::new(std::iter::empty()),
        }
    }

    /// The first few characters that a string of type `ty` may hold under `rule`, the plainest first.
    fn plain_characters(&self, ty: TypeId, rule: &ConstraintRule) -> Vec<char> {
        let Kind::Text(kind) = self.kind(ty) else { return vec![] };
        let is_permitted = |&c: &char| {
            kind.has(c)
                && self.permits_character(rule, c)
                && self.constraints(ty).all(|constraint| self.permits_character(&constraint.rule, c))
        };
        // A space comes last, since an element may trim it.
        let characters = ('a'..='z').chain('0'..='9').chain('!'..='\u{FFFF}').chain([' ']).filter(is_permitted);
        characters.take(Self::MOST_CHARACTERS_TRIED).collect()
    }

    /// Different strings of one size: with one bit set, with another last octet, or made of `characters`.
    fn strings_of_size(&self, ty: TypeId, size: usize, characters: &[char]) -> Vec<Value> {
        // Long strings are costly to check, so fewer of them are tried.
        let count = (Self::MAX_STAND_IN / 16 / size).clamp(2, 255);
        match self.kind(ty) {
            _ if size > Self::MAX_STAND_IN => vec![],
            Kind::Bits(_) => {
                let with_one = (0..size.min(count)).map(|set| (0..size).map(|place| place == set).collect());
                let counted = (0..=count as u8).map(|number| Bits::new(vec![number.reverse_bits()], size));
                with_one.chain(counted).map(Value::Bits).collect()
            }
            Kind::Octets => {
                let Some(Value::Octets(plain)) = self.filler(ty, size) else { return vec![] };
                let (start, last) = (&plain[..size - 1], plain[size - 1]);
                (last..=u8::MAX).take(count + 1).map(|last| Value::Octets([start, &[last]].concat())).collect()
            }
            _ => {
                let Some(first) = characters.first() else { return vec![] };
                let start = first.to_string().repeat(size - 1);
                let characters = characters.iter().take(count);
                let ending = characters.clone().map(|last| format!("{start}{last}"));
                ending.chain(characters.map(|c| c.to_string().repeat(size))).map(Value::Text).collect()
            }
        }
    }

    /// Adds a real for each `WITH COMPONENTS` in `rule`, with the mantissa, base and exponent that it asks for.
    fn collect_reals_by_parts(&self, rule: &ConstraintRule, values: &mut Vec<Value>) {
        match rule {
            ConstraintRule::Union(rules) | ConstraintRule::Intersection(rules) => {
                for rule in rules {
                    self.collect_reals_by_parts(rule, values);
                }
            }
            ConstraintRule::Except(rule, _) | ConstraintRule::Extensible(rule, _) => {
                self.collect_reals_by_parts(rule, values);
            }
            ConstraintRule::Components(parts) => {
                let nearest = |name: &str, wanted: i32| {
                    let part = parts.iter().find(|part| &*part.name == name);
                    let permitted = part.map_or_else(Integers::all, |part| self.integers_of(&part.rule, Extent::Root));
                    permitted.nearest(&wanted.into())
                };
                // A mantissa loses the factors of its base, so the next one may be needed.
                let real = |step: u8| {
                    let mantissa = nearest("mantissa", 1)? + step;
                    Real::new(mantissa, nearest("base", 2)?.to_u32()?, nearest("exponent", 0)?.to_i64()?)
                };
                values.extend([0, 1].into_iter().filter_map(real).map(Value::Real));
            }
            _ => {}
        }
    }

    /// A second stand-in, for a line that must change the element's value even if that is already `first`. The result
    /// conforms to `ty` and to `rule`, and does not mean the same as `first`.
    pub fn second_stand_in(&self, ty: TypeId, rule: &ConstraintRule, first: &Value) -> Option<Value> {
        let plain = self.stand_in_within(ty, rule);
        let bases = plain.iter().chain([first]);
        let variations = bases.flat_map(|base| self.variations(ty, rule, base));
        let mut mentioned = self.landmarks(ty);
        self.collect_landmarks(rule, &mut mentioned);
        let candidates = plain.clone().into_iter().chain(variations).chain(mentioned).chain(self.reals_around(ty));
        let candidates = candidates.chain(std::iter::once(()).flat_map(|()| self.fallbacks(ty, rule)));
        candidates.map(|value| self.canonical(ty, value)).find(|value| {
            self.conform(ty, value, Strictness::Root).is_ok()
                && self.permits(rule, ty, value, Strictness::Root)
                && !self.same(ty, value, first)
        })
    }

    /// Values a little different from `base`, the plainest first. They need not conform.
    fn variations(&self, ty: TypeId, rule: &ConstraintRule, base: &Value) -> Vec<Value> {
        let mut values = match (base, self.kind(ty)) {
            (Value::Integer(number), _) => {
                let permitted = self.integers(ty, Extent::Root).intersection(&self.integers_of(rule, Extent::Root));
                let others = permitted.without(&Integers::of([number.clone()]));
                return Vec::from_iter(others.nearest(&(number + 1)).map(Value::Integer));
            }
            // These are 2, 0.5, 0 and -1, which every binary format holds exactly.
            (Value::Real(_), _) => {
                let numbers = [(1, 1), (1, -1), (0, 0), (-1, 0)].into_iter();
                return numbers
                    .filter_map(|(mantissa, exponent)| Real::new(mantissa.into(), 2, exponent))
                    .map(Value::Real)
                    .collect();
            }
            (Value::Text(_), Kind::Text(kind)) if let Some(time) = kind.stand_in() => {
                return vec![Value::Text(later_time(time, 2))];
            }
            (Value::Text(text), Kind::Text(_)) => {
                let kept: String = text.chars().take(text.chars().count().saturating_sub(1)).collect();
                self.plain_characters(ty, rule).into_iter().map(|c| Value::Text(format!("{kept}{c}"))).collect()
            }
            (Value::Octets(octets), _) => match octets.split_last() {
                Some((last, kept)) => {
                    let other = if self[ty].convention.is_some() { last.wrapping_add(1) } else { last ^ 1 };
                    vec![Value::Octets([kept, &[other]].concat())]
                }
                None => vec![],
            },
            (Value::Bits(bits), _) => {
                let bits = bits.resized(bits.len().max(1));
                vec![Value::Bits(bits.iter().enumerate().map(|(place, bit)| bit ^ (place == 0)).collect())]
            }
            _ => return vec![],
        };
        // The type may have only one string of this size, so offer another size too.
        let sizes = self.sizes(ty, Extent::Root).intersection(&self.sizes_of(rule, Extent::Root));
        let size = BigInt::from(base.size().unwrap_or_default());
        let other_size = sizes.without(&Integers::of([size.clone()])).nearest(&(size + 1));
        values.extend(other_size.and_then(|size| self.filler(ty, size.to_usize()?)));
        values
    }

    /// A string of exactly this size that the type permits.
    pub fn stand_in_of_size(&self, ty: TypeId, size: usize) -> Option<Value> {
        let candidates = self.filler(ty, size).into_iter().chain(self.landmarks(ty));
        let others = std::iter::once(size).filter(|&size| size > 0 && self.contained(ty).is_none());
        let others =
            others.flat_map(|size| self.strings_of_size(ty, size, &self.plain_characters(ty, &ConstraintRule::All)));
        let candidates = candidates.chain(others);
        let is_permitted =
            |value: &Value| value.size() == Some(size) && self.conform(ty, value, Strictness::Known).is_ok();
        candidates.into_iter().find(is_permitted).map(|value| self.canonical(ty, value))
    }

    /// A string of this size, even if the type forbids that size. Text repeats `a`, or else the least permitted
    /// character. An IP address is a loopback one, and a `DateAndTime` is a real date. Other octets and bits are zeros.
    pub fn filler(&self, ty: TypeId, size: usize) -> Option<Value> {
        match self.kind(ty) {
            _ if size > Self::MAX_STAND_IN => None,
            Kind::Octets => Some(Value::Octets(match self[ty].convention {
                Some(Convention::Text) => vec![b'a'; size],
                Some(Convention::IpAddress) => LOOPBACK.into_iter().cycle().take(size).collect(),
                Some(Convention::DateAndTime) => NEW_YEAR.into_iter().cycle().take(size).collect(),
                _ => vec![0; size],
            })),
            Kind::Bits(_) => {
                // With named bits, trailing zeros are dropped. The last bit must then be set for the string to keep its
                // size.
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

    /// The values that the constraints of `ty` mention, and a real inside each range. Reals nearest to 1 come first.
    pub fn landmarks(&self, ty: TypeId) -> Vec<Value> {
        let mut values = vec![];
        for constraint in self.constraints(ty) {
            self.collect_landmarks(&constraint.rule, &mut values);
        }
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

    fn collect_landmarks(&self, rule: &ConstraintRule, values: &mut Vec<Value>) {
        use std::ops::Bound::{Excluded, Included};
        match rule {
            ConstraintRule::Value(value) => values.push(value.clone()),
            ConstraintRule::Union(rules) | ConstraintRule::Intersection(rules) => {
                for rule in rules {
                    self.collect_landmarks(rule, values);
                }
            }
            ConstraintRule::Except(rule, _) | ConstraintRule::Extensible(rule, _) => {
                self.collect_landmarks(rule, values)
            }
            ConstraintRule::Includes(other) => {
                for constraint in self.constraints(*other) {
                    self.collect_landmarks(&constraint.rule, values);
                }
            }
            ConstraintRule::Range(lower, upper) => {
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

/// A time after a stand-in: on this day of the month, which is at most 9. Without a date it is some hours later, and a
/// duration gets some seconds longer.
fn later_time(time: &str, day: u8) -> String {
    let steps = [
        ("000101", format!("00010{day}")),
        ("-01-01", format!("-01-0{day}")),
        ("00:00:00", format!("0{}:00:00", day - 1)),
        ("PT1S", format!("PT{day}S")),
    ];
    match steps.into_iter().find(|(old, _)| time.contains(old)) {
        Some((old, new)) => time.replacen(old, &new, 1),
        None => time.to_owned(),
    }
}
