//! Makes up strings of a given size, and many different values of one simple type.

use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use regex_lite::Regex;

use crate::pattern_lengths::{PatternStrings, plainest_characters};
use crate::{ConstraintRule, End, Extent, Integers, Kind, Real, Schema, Strictness, TypeId, Value};

impl Schema {
    /// The sizes that a string or list of `ty` can have under `rule`. Unlike [`Self::sizes`], it heeds a `PATTERN`.
    pub fn possible_sizes(&self, ty: TypeId, rule: &ConstraintRule, extent: Extent) -> Integers {
        let sizes = self.sizes(ty, extent).intersection(&self.sizes_of(rule, extent));
        let longest = sizes.greatest().and_then(BigInt::to_usize);
        let Some(strings) = self.pattern_strings(ty, rule, longest) else { return sizes };
        let mut lengths = Integers::of(strings.lengths.iter().map(|&length| length.into()));
        if let Some(&last) = strings.lengths.last().filter(|_| strings.has_longer && longest.is_none()) {
            lengths = lengths.union(&Integers::at_least(last));
        }
        sizes.intersection(&lengths)
    }

    /// A string of exactly this size that both `ty` and `rule` permit.
    pub fn string_of_size(&self, ty: TypeId, rule: &ConstraintRule, size: usize) -> Option<Value> {
        let is_permitted = |value: &Value| {
            self.conform(ty, value, Strictness::Known).is_ok() && self.permits(rule, ty, value, Strictness::Known)
        };
        self.stand_in_of_size(ty, size).filter(is_permitted).or_else(|| {
            let text = match self.pattern_strings(ty, rule, Some(size)) {
                Some(strings) => strings.of_length(size)?,
                None => self.alphabet(ty, rule).next()?.to_string().repeat(size),
            };
            Some(Value::Text(text)).filter(is_permitted)
        })
    }

    /// Up to `count` different numbers or strings that both `ty` and `rule` permit. Small ones are preferred.
    pub fn different_values(&self, ty: TypeId, rule: &ConstraintRule, count: usize) -> Vec<Value> {
        /// How many candidates may be refused, besides a few for each value that is wanted.
        const SPARE: usize = 10_000;
        let candidates: Box<dyn Iterator<Item = Value>> = match self.kind(ty) {
            Kind::Integer(_) => {
                let permitted = self.integers(ty, Extent::Root).intersection(&self.integers_of(rule, Extent::Root));
                let start = permitted.nearest(&1.into()).unwrap_or_default();
                let below = Integers::range(End::At(&start - count), End::At(&start - 1u8));
                let parts = [Integers::at_least(start), below].map(|part| permitted.intersection(&part));
                Box::new(parts.into_iter().flat_map(ascending).map(Value::Integer))
            }
            Kind::Real => Box::new((1u64..).filter_map(|number| Real::new(number.into(), 2, 0)).map(Value::Real)),
            Kind::Text(kind) if kind.stand_in().is_some() => return vec![],
            Kind::Text(_) | Kind::Octets | Kind::Bits(_) => {
                let alphabet = self.alphabet(ty, rule).take(36).collect_vec();
                let sizes = ascending(self.possible_sizes(ty, rule, Extent::Root)).take(SPARE);
                let plain = sizes.map_while(|size| self.string_of_size(ty, rule, size.to_usize()?));
                Box::new(plain.flat_map(move |plain| {
                    let alphabet = alphabet.clone();
                    [plain.clone()]
                        .into_iter()
                        .chain((0..).map_while(move |number| numbered(&plain, &alphabet, number)))
                }))
            }
            _ => return vec![],
        };
        let is_permitted = |value: &Value| {
            self.conform(ty, value, Strictness::Root).is_ok() && self.permits(rule, ty, value, Strictness::Root)
        };
        let tried = candidates.take(4 * count + SPARE).map(|value| self.canonical(ty, value));
        tried.filter(is_permitted).unique().take(count).collect()
    }

    fn alphabet(&self, ty: TypeId, rule: &ConstraintRule) -> impl Iterator<Item = char> {
        let is_text = matches!(self.kind(ty), Kind::Text(_));
        plainest_characters().take_while(move |_| is_text).filter(move |&c| self.is_in_alphabet(ty, rule, c))
    }

    fn is_in_alphabet(&self, ty: TypeId, rule: &ConstraintRule, c: char) -> bool {
        self.has_character(ty, c, Strictness::Root) && self.permits_character(rule, c)
    }

    fn pattern_strings(&self, ty: TypeId, rule: &ConstraintRule, longest: Option<usize>) -> Option<PatternStrings> {
        let own = self.constraints(ty).find_map(|constraint| self.pattern_in(&constraint.rule));
        PatternStrings::new(self.pattern_in(rule).or(own)?, &|c| self.is_in_alphabet(ty, rule, c), longest)
    }

    /// The first pattern in a rule that describes permitted strings.
    fn pattern_in<'s>(&'s self, rule: &'s ConstraintRule) -> Option<&'s Regex> {
        match rule {
            ConstraintRule::Pattern(pattern) => Some(pattern),
            ConstraintRule::Union(rules) | ConstraintRule::Intersection(rules) => {
                rules.iter().find_map(|rule| self.pattern_in(rule))
            }
            ConstraintRule::Except(rule, _) | ConstraintRule::Extensible(rule, _) => self.pattern_in(rule),
            ConstraintRule::Includes(other) => {
                self.constraints(*other).find_map(|constraint| self.pattern_in(&constraint.rule))
            }
            _ => None,
        }
    }
}

/// The numbers of a set that has a least one, in ascending order.
fn ascending(integers: Integers) -> impl Iterator<Item = BigInt> {
    std::iter::successors(integers.least().cloned(), move |last| {
        integers.intersection(&Integers::at_least(last + 1u8)).least().cloned()
    })
}

/// The string `plain`, with its end replaced by the digits of `number`. `None` if they do not fit.
fn numbered(plain: &Value, alphabet: &[char], number: usize) -> Option<Value> {
    fn with_digits<T: Copy>(
        mut units: Vec<T>,
        mut number: usize,
        base: usize,
        digit: impl Fn(usize) -> T,
    ) -> Option<Vec<T>> {
        for unit in units.iter_mut().rev().filter(|_| base > 1) {
            *unit = digit(number % base);
            number /= base;
            if number == 0 {
                break;
            }
        }
        (number == 0).then_some(units)
    }
    Some(match plain {
        Value::Text(text) => {
            let characters = with_digits(text.chars().collect(), number, alphabet.len(), |digit| alphabet[digit])?;
            Value::Text(characters.into_iter().collect())
        }
        Value::Octets(octets) => Value::Octets(with_digits(octets.clone(), number, 256, |digit| digit as u8)?),
        Value::Bits(bits) => {
            Value::Bits(with_digits(bits.iter().collect(), number, 2, |digit| digit == 1)?.into_iter().collect())
        }
        _ => return None,
    })
}
