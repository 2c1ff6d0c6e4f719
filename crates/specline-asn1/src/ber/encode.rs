//! Encodes values as BER.

use std::borrow::Cow;

use super::contents::{write_arcs, write_bits, write_integer, write_oid, write_real};
use super::tlv::{Reader, write_framed, write_nested};
use crate::contents::string_of;
use crate::{Encoding, Kind, Open, Schema, Tag, TypeId, Value};

/// The encoding of a canonical value. Constraints are not checked, so that a wrong value can be sent on purpose.
pub fn encode(schema: &Schema, ty: TypeId, value: &Value) -> Vec<u8> {
    let mut out = Vec::new();
    write(schema, ty, value, &mut out);
    out
}

/// Like [`encode`], but appends to `out`.
pub fn write(schema: &Schema, ty: TypeId, value: &Value, out: &mut Vec<u8>) {
    wrapped(schema, ty, &schema[ty].wrappers, value, out);
}

fn wrapped(schema: &Schema, ty: TypeId, wrappers: &[Tag], value: &Value, out: &mut Vec<u8>) {
    let constructed = matches!(value, Value::Record(_) | Value::List(_));
    match (wrappers, schema[ty].tag) {
        ([outer, inner @ ..], _) => write_nested(*outer, out, |out| wrapped(schema, ty, inner, value, out)),
        ([], Some(tag)) => write_framed(tag, constructed, out, |out| contents(schema, ty, value, out)),
        ([], None) => contents(schema, ty, value, out),
    }
}

/// Appends the contents octets alone.
pub(crate) fn contents(schema: &Schema, ty: TypeId, value: &Value, out: &mut Vec<u8>) {
    let kind = schema.kind(ty);
    match (value, kind) {
        (Value::Boolean(truth), _) => out.push(if *truth { 0xFF } else { 0 }),
        (Value::Integer(number), _) => write_integer(number, out),
        (Value::Enumerated(name), _) => {
            kind.named_numbers()
                .iter()
                .filter(|item| item.name == *name)
                .take(1)
                .for_each(|item| write_integer(&item.number, out));
        }
        (Value::Real(real), _) => write_real(real, out),
        (Value::Open(Open::Typed(own, inner)), Kind::Octets | Kind::Bits(_)) => {
            // The rules that `ENCODED BY` names may have no room for a wrong value. BER has, and keeps it wrong.
            let string = Encoding::Ber.plain_string(schema, ty, value);
            let string = string.map_or_else(|_| string_of(kind, encode(schema, *own, inner)), Cow::into_owned);
            contents(schema, ty, &string, out);
        }
        (Value::Bits(bits), _) if kind.named_numbers().is_empty() || schema.contained(ty).is_some() => {
            write_bits(bits, out);
        }
        (Value::Bits(bits), _) => write_bits(&bits.trimmed(), out),
        (Value::Octets(octets) | Value::Open(Open::Encoded(octets)), _) => out.extend(octets),
        (Value::Oid(oid), Kind::RelativeOid) => write_arcs(oid.arcs(), out),
        (Value::Oid(oid), _) => write_oid(oid, out),
        (Value::Text(text), Kind::Text(string)) => out.extend(&*string.encode(text)),
        (Value::Open(Open::Typed(syntax, value)), _) => write(schema, *syntax, value, out),
        (Value::List(values), &Kind::List { element, .. }) => {
            values.iter().for_each(|value| write(schema, element, value, out))
        }
        (Value::Record(_) | Value::Choice(..), _) => {
            let parts = value.parts().filter_map(|(name, part)| Some((kind.member(name?)?.ty, part)));
            if let Kind::Record { is_set: true, .. } = kind {
                // X.690 10.3: a SET's components are sorted by the tags of their encodings.
                let mut encodings: Vec<_> = parts.map(|(ty, part)| encode(schema, ty, part)).collect();
                encodings.sort_by_key(|octets| Reader::new(octets).next_tag().ok());
                out.extend(encodings.concat());
            } else {
                parts.for_each(|(ty, part)| write(schema, ty, part, out));
            }
        }
        (Value::Null | Value::Text(_) | Value::List(_) | Value::Deferred(_), _) => {}
    }
}
