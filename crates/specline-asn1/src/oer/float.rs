//! Reals in the binary formats of IEEE 754 (X.696 12.2 and 12.3).

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use crate::{End, Integers, Real};

/// A binary format. Its numbers are a mantissa of `precision` bits, times a power of two.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloatFormat {
    /// The bits of a whole encoding.
    pub width: usize,
    precision: u32,
    least_exponent: i64,
    greatest_exponent: i64,
}

impl FloatFormat {
    const SINGLE: Self = Self { width: 32, precision: 24, least_exponent: -149, greatest_exponent: 104 };
    const DOUBLE: Self = Self { width: 64, precision: 53, least_exponent: -1074, greatest_exponent: 971 };

    /// The smallest format that holds all reals with such a mantissa, base and exponent.
    pub(super) fn holding([mantissas, bases, exponents]: &[Integers; 3]) -> Option<Self> {
        let lie_within = |numbers: &Integers, least: i64, greatest: i64| {
            !numbers.is_empty()
                && numbers.without(&Integers::range(End::At(least.into()), End::At(greatest.into()))).is_empty()
        };
        [Self::SINGLE, Self::DOUBLE].into_iter().find(|format| {
            let greatest_mantissa = (1 << format.precision) - 1;
            lie_within(mantissas, -greatest_mantissa, greatest_mantissa)
                && lie_within(bases, 2, 2)
                && lie_within(exponents, format.least_exponent, format.greatest_exponent)
        })
    }

    fn sign_bit(self) -> u64 {
        1 << (self.width - 1)
    }

    /// The bits of the mantissa that are stored. Its leading bit is implied.
    fn fraction_bits(self) -> u32 {
        self.precision - 1
    }

    fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.fraction_bits())
    }

    /// The encoding of a real, if the format holds it exactly.
    pub(super) fn encode(self, real: &Real) -> Option<u64> {
        match real {
            Real::Zero => Some(0),
            Real::MinusZero => Some(self.sign_bit()),
            Real::PlusInfinity => Some(self.infinity()),
            Real::MinusInfinity => Some(self.sign_bit() | self.infinity()),
            Real::NotANumber => Some(self.infinity() | 1 << (self.fraction_bits() - 1)),
            Real::Finite { .. } => {
                let Real::Finite { mantissa, exponent, .. } = real.to_base_two()? else { return None };
                let spare_bits = i64::from(self.precision) - mantissa.bits() as i64;
                let above_least = i64::from(exponent) - self.least_exponent;
                let shift = u32::try_from(spare_bits.min(above_least)).ok()?;
                // The implied bit of a normal number carries into the exponent, which counts from one.
                let stored_exponent = (above_least - i64::from(shift)) as u64;
                let fraction = mantissa.magnitude().to_u64()? << shift;
                let magnitude = stored_exponent.checked_mul(1 << self.fraction_bits())?.checked_add(fraction)?;
                let sign = if mantissa.is_negative() { self.sign_bit() } else { 0 };
                (magnitude < self.infinity()).then_some(sign | magnitude)
            }
        }
    }

    /// The real that these bits encode.
    pub(super) fn decode(self, bits: u64) -> Real {
        let is_negative = bits & self.sign_bit() != 0;
        let magnitude = bits & !self.sign_bit();
        let signed = |plus, minus| if is_negative { minus } else { plus };
        match magnitude {
            0 => signed(Real::Zero, Real::MinusZero),
            _ if magnitude == self.infinity() => signed(Real::PlusInfinity, Real::MinusInfinity),
            _ if magnitude > self.infinity() => Real::NotANumber,
            _ => {
                let above_least = (magnitude >> self.fraction_bits()).saturating_sub(1);
                let mantissa = BigInt::from(magnitude - (above_least << self.fraction_bits()));
                let mantissa = if is_negative { -mantissa } else { mantissa };
                let exponent = self.least_exponent + above_least as i64;
                Real::new(mantissa, 2, exponent).expect("the exponents of both formats are within the limit")
            }
        }
    }
}
