//! Writes a value on one line, so that it reads back the same.

use std::fmt::Write;

use itertools::Itertools;

use crate::integers::with_digits;
use crate::{Convention, Kind, Open, Real, Schema, TypeId, Value};

/// Lets a caller write some values in a notation of its own.
pub trait Style {
    /// Appends `value` and returns true, or returns false to have it written in the standard notation.
    fn write(&self, ty: TypeId, value: &Value, out: &mut String) -> bool;
}

/// The standard notation throughout.
pub struct Plain;

impl Style for Plain {
    fn write(&self, _: TypeId, _: &Value, _: &mut String) -> bool {
        false
    }
}

/// A value in the standard notation.
pub fn to_string(schema: &Schema, ty: TypeId, value: &Value) -> String {
    let mut out = String::new();
    write(schema, &Plain, ty, value, &mut out);
    out
}

/// Like [`to_string`], but shortened to fit in a message.
pub fn abridged(schema: &Schema, ty: TypeId, value: &Value) -> String {
    let text = to_string(schema, ty, value);
    text.char_indices().nth(80).map_or_else(|| text.clone(), |(end, _)| format!("{} ...", &text[..end]))
}

/// Appends a value.
pub fn write(schema: &Schema, style: &dyn Style, ty: TypeId, value: &Value, out: &mut String) {
    if style.write(ty, value, out) {
        return;
    }
    let kind = schema.kind(ty);
    // Writing to a string cannot fail.
    let _ = match value {
        Value::Null => write!(out, "NULL"),
        Value::Boolean(truth) => write!(out, "{}", if *truth { "TRUE" } else { "FALSE" }),
        Value::Integer(number) => match kind.named_numbers().iter().find(|named| named.number == *number) {
            Some(named) => out.write_str(&named.name),
            None => with_digits(number, |digits| out.write_str(digits)),
        },
        Value::Enumerated(name) => out.write_str(name),
        Value::Deferred(deferred) => write!(out, "{deferred}"),
        Value::Real(Real::Finite { mantissa, base: 2, exponent }) => {
            write!(out, "{{ mantissa {mantissa}, base 2, exponent {exponent} }}")
        }
        Value::Real(Real::PlusInfinity) => write!(out, "PLUS-INFINITY"),
        Value::Real(Real::MinusInfinity) => write!(out, "MINUS-INFINITY"),
        Value::Real(real) => write!(out, "{}", real.to_decimal().as_deref().unwrap_or("NOT-A-NUMBER")),
        Value::Bits(bits) => write!(out, "'{}'B", bits.iter().map(u8::from).format("")),
        Value::Octets(octets) => match (schema[ty].convention, str::from_utf8(octets)) {
            (Some(Convention::IpAddress), _) if octets.len() == 4 => write!(out, "{}", octets.iter().format(".")),
            (Some(Convention::Text), Ok(text)) if !text.contains(needs_cell) => write_text(text, out),
            _ => write!(out, "'{}'H", hex::encode_upper(octets)),
        },
        Value::Oid(oid) => write!(out, "{{ {} }}", oid.arcs().iter().format(" ")),
        Value::Text(text) => write_text(text, out),
        Value::Open(Open::Encoded(octets)) => {
            let raw = if crate::ber::Reader::new(octets).only().is_ok() { "" } else { "RAW " };
            write!(out, "ENCODED {raw}'{}'H", hex::encode_upper(octets))
        }
        Value::Open(Open::Typed(own, value)) if matches!(kind, Kind::Octets | Kind::Bits(_)) => {
            out.push_str("CONTAINING ");
            return write(schema, style, *own, value, out);
        }
        Value::Open(Open::Typed(syntax, value)) => {
            if schema[*syntax].name.is_some() {
                out.push_str(&schema.qualified_name(*syntax));
                out.push_str(" : ");
            }
            return write(schema, style, *syntax, value, out);
        }
        Value::Choice(name, value) => {
            out.extend([&**name, " : "]);
            return write(schema, style, kind.member(name).map_or(ty, |member| member.ty), value, out);
        }
        Value::Record(_) | Value::List(_) => {
            out.push('{');
            for (index, (name, part)) in value.parts().enumerate() {
                out.push_str(if index > 0 { ", " } else { " " });
                if let Some(name) = name {
                    out.push_str(name);
                    out.push(' ');
                }
                let part_type = match kind {
                    Kind::List { element, .. } => Some(*element),
                    _ => name.and_then(|name| kind.member(name)).map(|member| member.ty),
                };
                write(schema, style, part_type.unwrap_or(ty), part, out);
            }
            write!(out, " }}")
        }
    };
}

fn needs_cell(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}' | '\u{FFFD}')
}

/// Writes a character string. A character that is invisible, or that a file might not preserve, is written by its
/// numbers, as in `{ 0, 0, 0, 10 }` (X.680 41.8).
fn write_text(text: &str, out: &mut String) -> std::fmt::Result {
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    if !text.contains(needs_cell) {
        return out.write_str(&quoted(text));
    }
    let mut parts = vec![];
    for piece in text.split_inclusive(needs_cell) {
        let plain = piece.trim_end_matches(needs_cell);
        parts.extend((!plain.is_empty()).then(|| quoted(plain)));
        parts.extend(
            piece[plain.len()..].chars().map(|c| format!("{{ {} }}", u32::from(c).to_be_bytes().iter().format(", "))),
        );
    }
    write!(out, "{{ {} }}", parts.join(", "))
}
