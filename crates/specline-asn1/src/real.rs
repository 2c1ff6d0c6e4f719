//! Exact real numbers.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Float, Signed, Zero};

/// A value of `REAL`. In X.680 and in the encodings, a number in base 2 differs from the same number in base 10.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Real {
    /// `mantissa × base ^ exponent`, with a mantissa that the base does not divide. Made by [`Real::new`].
    Finite {
        /// Never zero.
        mantissa: BigInt,
        /// 2 or 10.
        base: u32,
        /// Within [`Real::MAX_EXPONENT`] of zero.
        exponent: i32,
    },
    /// `0`
    Zero,
    /// `-0`
    MinusZero,
    /// `PLUS-INFINITY`
    PlusInfinity,
    /// `MINUS-INFINITY`
    MinusInfinity,
    /// `NOT-A-NUMBER`
    NotANumber,
}

impl Real {
    /// Wide enough for every IEEE 754 format up to quadruple precision.
    pub const MAX_EXPONENT: i32 = 20_000;

    /// The number `mantissa × base ^ exponent`. Returns `None` unless the base is 2 or 10 and the exponent is within
    /// the limit.
    pub fn new(mut mantissa: BigInt, base: u32, mut exponent: i64) -> Option<Self> {
        if base != 2 && base != 10 {
            return None;
        }
        if mantissa.is_zero() {
            return Some(Self::Zero);
        }
        while mantissa.is_multiple_of(&base.into()) {
            mantissa /= base;
            exponent = exponent.checked_add(1)?;
        }
        let exponent = i32::try_from(exponent).ok().filter(|e| e.unsigned_abs() <= Self::MAX_EXPONENT as u32)?;
        Some(Self::Finite { mantissa, base, exponent })
    }

    /// Reads any decimal form of ISO 6093, such as `-3.14`, `314.E-2` or `3,14`.
    pub fn from_decimal(text: &str) -> Option<Self> {
        let text = text.trim_start();
        let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = number.split_once(['.', ',']).unwrap_or((number, ""));
        if text.len() > crate::integers::MAX_DIGITS || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let exponent = exponent.parse::<i64>().ok()?.checked_sub(fraction.len() as i64)?;
        match Self::new(format!("{whole}{fraction}").parse().ok()?, 10, exponent)? {
            Self::Zero if text.starts_with('-') => Some(Self::MinusZero),
            real => Some(real),
        }
    }

    /// The same number as `digits × 10 ^ exponent`, if it is finite.
    fn in_base_ten(&self) -> Option<(BigInt, i32)> {
        match *self {
            Self::Finite { ref mantissa, base: 10, exponent } => Some((mantissa.clone(), exponent)),
            Self::Finite { ref mantissa, exponent: exponent @ 0.., .. } => Some((mantissa << exponent, 0)),
            Self::Finite { ref mantissa, exponent, .. } => {
                Some((mantissa * BigInt::from(5).pow(exponent.unsigned_abs()), exponent))
            }
            Self::Zero | Self::MinusZero => Some((BigInt::ZERO, 0)),
            _ => None,
        }
    }

    /// The exact number in decimal, as JSON and value notation write it. `None` if it is not finite.
    pub fn to_decimal(&self) -> Option<String> {
        let (mantissa, exponent) = self.in_base_ten()?;
        let sign = if mantissa.is_negative() || *self == Self::MinusZero { "-" } else { "" };
        let digits = mantissa.magnitude().to_string();
        let places = exponent.unsigned_abs() as usize;
        Some(match exponent {
            0..=9 => format!("{sign}{digits}{}.0", "0".repeat(places)),
            ..0 if places < digits.len() + 9 => {
                let digits = format!("{digits:0>width$}", width = places + 1);
                let (whole, fraction) = digits.split_at(digits.len() - places);
                format!("{sign}{whole}.{fraction}")
            }
            _ => format!("{sign}{digits}e{exponent}"),
        })
    }

    /// Orders two numbers, whatever their bases. `NOT-A-NUMBER` has no place in the order.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        let rank = |real: &Self| match real {
            Self::NotANumber => None,
            Self::MinusInfinity => Some(-1),
            Self::PlusInfinity => Some(1),
            _ => Some(0),
        };
        self.aligned(other).map(|(a, b, _)| a.cmp(&b)).or_else(|| Some(rank(self)?.cmp(&rank(other)?)))
    }

    /// The same number in base 2, if that is exact: 0.5 and 3 are, 0.1 is not. Zero and the special values have no base.
    pub(crate) fn to_base_two(&self) -> Option<Self> {
        let Self::Finite { mantissa, base, exponent } = self else { return None };
        if *base == 2 {
            return Some(self.clone());
        }
        let fives = BigInt::from(5).pow(exponent.unsigned_abs());
        let mantissa = if *exponent >= 0 {
            mantissa * fives
        } else if mantissa.is_multiple_of(&fives) {
            mantissa / fives
        } else {
            return None;
        };
        Self::new(mantissa, 2, (*exponent).into())
    }

    /// The same number in base 10, which is always exact.
    fn to_base_ten(&self) -> Option<Self> {
        let (digits, exponent) = self.in_base_ten()?;
        Self::new(digits, 10, exponent.into())
    }

    /// The nearest IEEE 754 double. None for zero, and for a number that would overflow or become zero.
    fn nearest_double(&self) -> Option<f64> {
        let (digits, exponent) = self.in_base_ten()?;
        let double: f64 = format!("{digits}e{exponent}").parse().ok()?;
        (double.is_finite() && double != 0.0).then_some(double)
    }

    /// Whether two numbers are the same to an element that stores them as doubles.
    ///
    /// They are if they round to the same double. They also are if one is the other's double printed with 15 or 16
    /// digits, which can be too few digits to give that double back.
    pub(crate) fn is_close_to(&self, other: &Self) -> bool {
        if self == other || self.compare(other) == Some(Ordering::Equal) {
            return true;
        }
        let (Some(own_double), Some(other_double)) = (self.nearest_double(), other.nearest_double()) else {
            return false;
        };
        let is_printed_from = |real: &Self, double: f64| {
            let mut printed = [15, 16].into_iter().filter_map(|digits| Self::rounded(double, digits));
            printed.any(|printed| printed == *real)
        };
        own_double == other_double || is_printed_from(self, other_double) || is_printed_from(other, own_double)
    }

    /// A double, rounded to this many significant decimal digits.
    fn rounded(double: f64, digits: usize) -> Option<Self> {
        Self::from_decimal(&format!("{double:.*e}", digits - 1))
    }

    /// The numbers that a peer may have meant by this one: the number itself in each base, and the nearest double in
    /// its usual spellings.
    pub(crate) fn readings(&self) -> Vec<Self> {
        let mut readings = vec![self.to_base_two(), self.to_base_ten()];
        if let Some(double) = self.nearest_double() {
            let (mantissa, exponent, sign) = double.integer_decode();
            readings.push(Self::new(BigInt::from(mantissa) * sign, 2, exponent.into()));
            readings.push(Self::from_decimal(&format!("{double:e}")));
            readings.push(Self::rounded(double, 15));
        }
        readings.into_iter().flatten().collect()
    }

    /// Writes two finite numbers as `a × 10 ^ exponent` and `b × 10 ^ exponent`, and returns `(a, b, exponent)`.
    fn aligned(&self, other: &Self) -> Option<(BigInt, BigInt, i32)> {
        let (a, a_exponent) = self.in_base_ten()?;
        let (b, b_exponent) = other.in_base_ten()?;
        let exponent = a_exponent.min(b_exponent);
        let scale = |own: i32| BigInt::from(10).pow(own.abs_diff(exponent));
        Some((a * scale(a_exponent), b * scale(b_exponent), exponent))
    }

    pub(crate) fn distance(&self, other: &Self) -> Option<Self> {
        self.aligned(other).and_then(|(a, b, exponent)| Self::new((a - b).abs(), 10, exponent.into()))
    }

    /// A number inside a range: its middle if both ends are finite, and otherwise one step in from the finite end.
    /// `None` if neither end is finite.
    pub(crate) fn between(lower: Option<&Self>, upper: Option<&Self>) -> Option<Self> {
        let finite = |end: Option<&Self>| end.filter(|end| end.in_base_ten().is_some()).cloned();
        let other = Self::new(1.into(), 10, 0)?;
        let sign = if finite(lower).is_some() { 1 } else { -1 };
        match (finite(lower), finite(upper)) {
            (Some(lower), Some(upper)) => {
                lower.aligned(&upper).and_then(|(a, b, exponent)| Self::new((a + b) * 5, 10, i64::from(exponent) - 1))
            }
            (lower, upper) => lower
                .or(upper)?
                .aligned(&other)
                .and_then(|(end, one, exponent)| Self::new(end + one * sign, 10, exponent.into())),
        }
    }
}
