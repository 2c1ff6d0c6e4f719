//! The contents octets of integers, object identifiers, bit strings and reals.

use num_bigint::{BigInt, Sign};
use num_traits::{Signed, ToPrimitive};

use super::Error;
use super::tlv::{Tlv, write_base_128, write_framed};
use crate::integers::MAX_DIGITS;
use crate::{Bits, Oid, Real, Schema, Tag, TypeId, Value};

/// Reads a value of a simple type from its contents octets alone, which is how other encodings send some of them.
pub(crate) fn read_contents(schema: &Schema, ty: TypeId, contents: &[u8]) -> Result<Value, Error> {
    let plain = schema.built_in(schema.kind(ty).keyword()).unwrap_or(ty);
    let mut element = vec![];
    write_framed(schema[plain].tag.unwrap_or(Tag::NULL), false, &mut element, |out| out.extend(contents));
    super::read(schema, plain, &element, 0, &mut vec![]).map(|(value, _)| value)
}

/// Reads an `INTEGER` or `ENUMERATED`.
pub fn read_integer(element: &Tlv<'_>) -> Result<BigInt, Error> {
    match element.primitive()? {
        [] => Err(element.error("an integer has no octets")),
        octets if octets.len() > MAX_DIGITS => {
            Err(element.error(format!("a number is longer than the limit of {MAX_DIGITS} octets")))
        }
        octets => Ok(small_integer(octets).map_or_else(|| BigInt::from_signed_bytes_be(octets), BigInt::from)),
    }
}

/// The integer that one to eight contents octets give. This is the common case, and needs no copies.
#[inline]
pub(crate) fn small_integer(octets: &[u8]) -> Option<i64> {
    let (first, rest) = octets.split_first().filter(|_| octets.len() <= 8)?;
    Some(rest.iter().fold(i64::from(first.cast_signed()), |number, &octet| number << 8 | i64::from(octet)))
}

pub(super) fn write_integer(number: &BigInt, out: &mut Vec<u8>) {
    match number.to_i64() {
        // Most integers are small. This way avoids the allocation of the general one.
        Some(small) => out.extend(&small.to_be_bytes()[((small ^ small >> 63).leading_zeros() as usize - 1) / 8..]),
        None => out.extend(number.to_signed_bytes_be()),
    }
}

/// Reads an `OBJECT IDENTIFIER`.
pub fn read_oid(element: &Tlv<'_>) -> Result<Oid, Error> {
    let mut arcs = read_arcs(element)?;
    let first = (arcs[0] / 40).min(2);
    arcs.splice(..1, [first, arcs[0] - 40 * first]);
    Ok(Oid::new(arcs))
}

pub(super) fn read_arcs(element: &Tlv<'_>) -> Result<Vec<u128>, Error> {
    let octets = element.primitive()?;
    if octets.last().is_none_or(|last| last & 0x80 != 0) {
        return Err(element.error("an object identifier is cut short"));
    }
    let arc = |octets: &[u8]| {
        octets.iter().try_fold(0u128, |arc, octet| Some(arc.checked_mul(0x80)? | u128::from(octet & 0x7F)))
    };
    let arcs: Option<_> = octets.split_inclusive(|octet| octet & 0x80 == 0).map(arc).collect();
    arcs.ok_or_else(|| element.error("an arc has more than 128 bits"))
}

/// Appends the contents octets of an `OBJECT IDENTIFIER`.
pub fn write_oid(oid: &Oid, out: &mut Vec<u8>) {
    if let [first, second, rest @ ..] = oid.arcs() {
        write_base_128(first.saturating_mul(40).saturating_add(*second), out);
        write_arcs(rest, out);
    }
}

/// The complete encoding of an `OBJECT IDENTIFIER` under this tag.
pub fn encode_oid(tag: Tag, oid: &Oid) -> Vec<u8> {
    let mut out = vec![];
    write_framed(tag, false, &mut out, |out| write_oid(oid, out));
    out
}

/// Appends the contents octets of a `RELATIVE-OID`.
pub fn write_arcs(arcs: &[u128], out: &mut Vec<u8>) {
    arcs.iter().for_each(|&arc| write_base_128(arc, out));
}

pub(super) fn read_bits(element: &Tlv<'_>) -> Result<Bits, Error> {
    let (mut octets, mut unused) = (vec![], 0);
    for segment in element.segments()? {
        match segment {
            [count @ 0..8, bits @ ..] if unused == 0 && (*count == 0 || !bits.is_empty()) => {
                octets.extend(bits);
                unused = usize::from(*count);
            }
            _ => return Err(element.error("a bit string's count of unused bits is wrong")),
        }
    }
    let len = octets.len() * 8 - unused;
    Ok(Bits::new(octets, len))
}

pub(super) fn write_bits(bits: &Bits, out: &mut Vec<u8>) {
    out.push((bits.octets().len() * 8 - bits.len()) as u8);
    out.extend(bits.octets());
}

/// Reads a `REAL` (X.690 8.5).
pub(super) fn read_real(element: &Tlv<'_>) -> Result<Real, Error> {
    let real = match *element.primitive()? {
        [] => Some(Real::Zero),
        [0x40] => Some(Real::PlusInfinity),
        [0x41] => Some(Real::MinusInfinity),
        [0x42] => Some(Real::NotANumber),
        [0x43] => Some(Real::MinusZero),
        [1..=3, ref digits @ ..] => str::from_utf8(digits).ok().and_then(Real::from_decimal),
        [first @ 0x80..=0xFF, ref rest @ ..] if rest.len() <= MAX_DIGITS => binary_real(first, rest),
        _ => None,
    };
    real.ok_or_else(|| {
        element.error(format!("a real is malformed, or its exponent is past the limit of {}", Real::MAX_EXPONENT))
    })
}

fn binary_real(first: u8, rest: &[u8]) -> Option<Real> {
    let bits_per_digit = *[1, 3, 4].get(usize::from(first >> 4 & 3))?;
    let (exponent, mantissa) = match first & 3 {
        3 => rest.get(1..)?.split_at_checked(usize::from(rest[0]))?,
        short => rest.split_at_checked(usize::from(short) + 1)?,
    };
    let exponent: BigInt = BigInt::from_signed_bytes_be(exponent) * bits_per_digit + (first >> 2 & 3);
    let sign = if first & 0x40 == 0 { Sign::Plus } else { Sign::Minus };
    Real::new(BigInt::from_bytes_be(sign, mantissa), 2, exponent.to_i64()?).filter(|_| !mantissa.is_empty())
}

/// A quick test for a real in base 10, in an encoding that Specline wrote. If it returns false, there is none. It is
/// much faster than decoding.
#[inline]
pub fn may_hold_decimal_real(octets: &[u8]) -> bool {
    octets.contains(&b'E') && octets.windows(2).any(|pair| pair == b".E")
}

/// Appends the contents octets of a `REAL`, in the form that DER requires (X.690 11.3).
pub(super) fn write_real(real: &Real, out: &mut Vec<u8>) {
    match real {
        Real::Zero => {}
        Real::PlusInfinity => out.push(0x40),
        Real::MinusInfinity => out.push(0x41),
        Real::NotANumber => out.push(0x42),
        Real::MinusZero => out.push(0x43),
        Real::Finite { mantissa, base: 10, exponent } => {
            let plus = if *exponent == 0 { "+" } else { "" };
            out.extend(format!("\x03{mantissa}.E{plus}{exponent}").bytes());
        }
        Real::Finite { mantissa, exponent, .. } => {
            let exponent = BigInt::from(*exponent).to_signed_bytes_be();
            out.push(0x80 | u8::from(mantissa.is_negative()) << 6 | (exponent.len() as u8 - 1));
            out.extend(exponent);
            out.extend(mantissa.magnitude().to_bytes_be());
        }
    }
}
