//! Exact integers that allocate only beyond 64 bits.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive};

/// An integer of any size. `Big` never holds a value that fits `Small`, so the derived equality is correct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Int {
    Small(i64),
    Big(Box<BigInt>),
}

impl Int {
    pub(crate) const ZERO: Int = Int::Small(0);
    pub(crate) const ONE: Int = Int::Small(1);

    pub(crate) fn is_zero(&self) -> bool {
        matches!(self, Int::Small(0))
    }

    pub(crate) fn is_negative(&self) -> bool {
        *self < Int::ZERO
    }

    pub(crate) fn next(&self) -> Int {
        self + &Int::ONE
    }

    pub(crate) fn previous(&self) -> Int {
        self - &Int::ONE
    }

    /// The quotient rounded down, and the remainder. `divisor` is positive.
    pub(crate) fn div_rem(&self, divisor: &Int) -> (Int, Int) {
        if let (Int::Small(a), Int::Small(b)) = (self, divisor) {
            return (Int::Small(a.div_euclid(*b)), Int::Small(a.rem_euclid(*b)));
        }
        let (quotient, remainder) = self.big().div_mod_floor(&divisor.big());
        (quotient.into(), remainder.into())
    }

    /// Halfway to `other`, rounded down.
    pub(crate) fn midpoint(&self, other: &Int) -> Int {
        (self + other).div_rem(&Int::Small(2)).0
    }

    /// The product of many factors. They are multiplied in pairs, which stays fast even for a million.
    pub(crate) fn product(factors: impl Iterator<Item = Int>) -> Int {
        itertools::Itertools::tree_reduce(factors, |a, b| &a * &b).unwrap_or(Int::ONE)
    }

    /// The nearest `u64`.
    #[inline]
    pub(crate) fn clamped(&self) -> u64 {
        match self {
            Int::Small(small) => (*small).max(0) as u64,
            Int::Big(big) if big.is_negative() => 0,
            Int::Big(big) => big.to_u64().unwrap_or(u64::MAX),
        }
    }

    /// The nearest `usize`.
    pub(crate) fn index(&self) -> usize {
        usize::try_from(self.clamped()).unwrap_or(usize::MAX)
    }

    pub(crate) fn magnitude(&self) -> BigUint {
        self.big().magnitude().clone()
    }

    fn big(&self) -> Cow<'_, BigInt> {
        match self {
            Int::Small(small) => Cow::Owned((*small).into()),
            Int::Big(big) => Cow::Borrowed(big),
        }
    }
}

impl From<BigInt> for Int {
    fn from(value: BigInt) -> Int {
        value.to_i64().map_or_else(|| Int::Big(Box::new(value)), Int::Small)
    }
}

impl From<&BigUint> for Int {
    fn from(value: &BigUint) -> Int {
        value.to_i64().map_or_else(|| Int::Big(Box::new(value.clone().into())), Int::Small)
    }
}

impl From<u64> for Int {
    #[inline]
    fn from(value: u64) -> Int {
        i64::try_from(value).map_or_else(|_| Int::Big(Box::new(value.into())), Int::Small)
    }
}

impl From<usize> for Int {
    fn from(value: usize) -> Int {
        Int::from(value as u64)
    }
}

impl Ord for Int {
    #[inline]
    fn cmp(&self, other: &Int) -> Ordering {
        match (self, other) {
            (Int::Small(a), Int::Small(b)) => a.cmp(b),
            (Int::Big(a), Int::Big(b)) => a.cmp(b),
            (Int::Big(a), Int::Small(_)) => a.sign().cmp(&num_bigint::Sign::NoSign),
            (Int::Small(_), Int::Big(b)) => num_bigint::Sign::NoSign.cmp(&b.sign()),
        }
    }
}

impl PartialOrd for Int {
    #[inline]
    fn partial_cmp(&self, other: &Int) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $checked:ident) => {
        impl $name for &Int {
            type Output = Int;

            #[inline]
            fn $method(self, other: &Int) -> Int {
                #[cold]
                fn wide(a: &Int, b: &Int) -> Int {
                    a.big().as_ref().$method(b.big().as_ref()).into()
                }
                match (self, other) {
                    (Int::Small(a), Int::Small(b)) => a.$checked(*b).map_or_else(|| wide(self, other), Int::Small),
                    _ => wide(self, other),
                }
            }
        }
    };
}

operator!(Add, add, checked_add);
operator!(Sub, sub, checked_sub);
operator!(Mul, mul, checked_mul);

impl Neg for &Int {
    type Output = Int;

    fn neg(self) -> Int {
        &Int::ZERO - self
    }
}
