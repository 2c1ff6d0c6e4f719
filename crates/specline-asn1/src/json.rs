//! Writes values as JSON, following X.697 with two exceptions.
//!
//! Every character string is a JSON string, though X.697 uses hexadecimal for the ISO 2022 types. Every finite real is
//! a JSON number, though X.697 uses an object for base 10.

use std::io::Write;

use crate::integers::with_digits;
use crate::{Extent, Kind, Open, Real, Schema, TypeId, Value};

/// The one key of the object that stands for a string with a value inside.
pub const CONTAINING: &str = "containing";

/// Appends a canonical value.
pub fn write(schema: &Schema, ty: TypeId, value: &Value, out: &mut Vec<u8>) {
    let kind = schema.kind(ty);
    let member = |name: &str, value: &Value, out: &mut Vec<u8>| {
        write_key(name, out);
        write(schema, kind.member(name).map_or(ty, |member| member.ty), value, out);
    };
    // Writing to a vector cannot fail.
    let _ = match value {
        Value::Null | Value::Deferred(_) => write!(out, "null"),
        Value::Boolean(truth) => write!(out, "{truth}"),
        Value::Integer(number) => with_digits(number, |digits| out.write_all(digits.as_bytes())),
        Value::Real(Real::MinusZero) => write!(out, "\"-0\""),
        Value::Real(Real::PlusInfinity) => write!(out, "\"INF\""),
        Value::Real(Real::MinusInfinity) => write!(out, "\"-INF\""),
        Value::Real(real) => write!(out, "{}", real.to_decimal().as_deref().unwrap_or("\"NaN\"")),
        Value::Oid(oid) => write!(out, "\"{oid}\""),
        Value::Octets(octets) | Value::Open(Open::Encoded(octets)) => return write_octets(octets, out),
        Value::Bits(bits) => {
            let sizes = schema.sizes(ty, Extent::Known);
            let digits = hex::encode_upper(bits.octets());
            let size = Some(&bits.len().into());
            let is_fixed_size = sizes.least() == size && sizes.greatest() == size;
            if is_fixed_size {
                write!(out, "\"{digits}\"")
            } else {
                write!(out, "{{\"value\":\"{digits}\",\"length\":{}}}", bits.len())
            }
        }
        Value::Enumerated(name) => return write_string(name, out),
        Value::Text(text) => return write_string(text, out),
        Value::Open(Open::Typed(own, inner)) if matches!(kind, Kind::Octets | Kind::Bits(_)) => {
            // X.697 shows the value inside only if no `ENCODED BY` fixes its octets.
            if let Some(encoding) = schema.contained(ty).and_then(|contained| contained.encoding)
                && !inner.is_deferred()
                && let Ok(string) = encoding.plain_string(schema, ty, value)
            {
                return write(schema, ty, &string, out);
            }
            out.push(b'{');
            write_key(CONTAINING, out);
            write(schema, *own, inner, out);
            return out.push(b'}');
        }
        Value::Open(Open::Typed(syntax, value)) => return write(schema, *syntax, value, out),
        Value::Record(_) | Value::Choice(..) | Value::List(_) => {
            let is_list = matches!(value, Value::List(_));
            out.push(if is_list { b'[' } else { b'{' });
            for (index, (name, part)) in value.parts().enumerate() {
                if index > 0 {
                    out.push(b',');
                }
                match (name, kind) {
                    (Some(name), _) => member(name, part, out),
                    (None, &Kind::List { element, .. }) => write(schema, element, part, out),
                    (None, _) => write(schema, ty, part, out),
                }
            }
            return out.push(if is_list { b']' } else { b'}' });
        }
    };
}

/// Appends octets as a string of hexadecimal digits.
#[inline]
pub(crate) fn write_octets(octets: &[u8], out: &mut Vec<u8>) {
    let digit = |half: u8| b"0123456789ABCDEF"[usize::from(half & 0xF)];
    let start = out.len();
    out.resize(start + 2 * octets.len() + 2, b'"');
    for (pair, &octet) in out[start + 1..].chunks_exact_mut(2).zip(octets) {
        pair.copy_from_slice(&[digit(octet >> 4), digit(octet)]);
    }
}

/// Appends `"name":`.
pub fn write_key(name: &str, out: &mut Vec<u8>) {
    write_string(name, out);
    out.push(b':');
}

/// Appends a JSON string.
pub fn write_string(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("a vector takes any string");
}
