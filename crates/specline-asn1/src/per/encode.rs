//! Encodes values as PER.

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::alphabet::no_code;
use super::length::{Unit, write_octets};
use super::{BitWriter, PerGroup, PerIndex, PerLayout, PerRecord, PerSize, calendar};
use crate::refusal::{Refusal, refuse, slots};
use crate::{
    Bits, Encoding, Kind, Name, NamedNumber, Open, Schema, StringKind, TagClass, TypeId, Unencodable, Value, ber,
};

/// The complete encoding of a canonical value.
pub(crate) fn encode(schema: &Schema, ty: TypeId, value: &Value, is_aligned: bool) -> Result<Vec<u8>, Unencodable> {
    let mut out = BitWriter::new(is_aligned);
    write(schema, ty, value, &mut out)?;
    Ok(out.octets().to_vec())
}

/// The unaligned encoding of a value as a bit string holds it: without padding, and one bit if empty (X.691 11.1).
pub(crate) fn encode_unpadded(schema: &Schema, ty: TypeId, value: &Value) -> Result<Bits, Unencodable> {
    let mut out = BitWriter::new(false);
    write(schema, ty, value, &mut out)?;
    Ok(out.bits(0, out.position().max(1)))
}

/// Appends the fields of a canonical value. A value that breaks a constraint is written if its field has room for it.
/// After an error, `out` may hold a part of the value.
pub fn write(schema: &Schema, ty: TypeId, value: &Value, out: &mut BitWriter) -> Result<(), Unencodable> {
    Ok(write_value(schema, ty, value, out)?)
}

fn write_value(schema: &Schema, ty: TypeId, value: &Value, out: &mut BitWriter) -> Result<(), Refusal> {
    match (schema.kind(ty), PerLayout::of(schema, ty), value) {
        (Kind::Null, _, Value::Null) => {}
        (Kind::Boolean, _, Value::Boolean(truth)) => out.put_bit(*truth),
        (_, PerLayout::Integer(layout), Value::Integer(number)) => layout.write(number, out)?,
        (Kind::Enumerated(items), PerLayout::Indexed(index), Value::Enumerated(name))
            if let Some(member) = items.items.iter().position(|item| item.name == *name) =>
        {
            index.write(member, out);
        }
        (Kind::Enumerated(items), PerLayout::Indexed(index), Value::Integer(number)) => {
            write_item_by_number(&items.items, index, number, out)?;
        }
        (Kind::Bits(named), PerLayout::Sized(size), Value::Bits(bits))
            if !named.is_empty() && schema.contained(ty).is_none() =>
        {
            // X.691 16.2 and 16.3: only as many trailing zeros as the size constraint needs.
            let bits = bits.trimmed();
            write_bits(size, &bits.resized(size.least_from(bits.len())), out)?;
        }
        (kind @ (Kind::Bits(_) | Kind::Octets), PerLayout::Sized(size), _) => {
            let encoding = if out.is_aligned() { Encoding::AlignedPer } else { Encoding::UnalignedPer };
            match (kind, &*encoding.plain_string(schema, ty, value)?) {
                (Kind::Bits(_), Value::Bits(bits)) => write_bits(size, bits, out)?,
                (Kind::Octets, Value::Octets(octets)) => write_sized_octets(size, octets, out)?,
                _ => return refuse(misfit(schema, ty, value)),
            }
        }
        (_, PerLayout::Text(layout), Value::Text(text)) => layout.write(text, out)?,
        (&Kind::Text(kind), _, Value::Text(text)) if calendar::is_for(kind) => calendar::write(kind, text, out)?,
        (&Kind::Text(kind), _, Value::Text(text)) => write_other_text(kind, text, out)?,
        (Kind::Oid, _, Value::Oid(oid)) if !oid.is_absolute() => {
            return refuse(format!("{oid} is not a whole object identifier"));
        }
        (Kind::Real, _, Value::Real(_)) | (Kind::Oid | Kind::RelativeOid, _, Value::Oid(_)) => {
            let mut contents = vec![];
            ber::write_contents(schema, ty, value, &mut contents);
            write_octets(&contents, out);
        }
        (kind, PerLayout::Record(layout), Value::Record(values)) => write_record(schema, kind, layout, values, out)?,
        (&Kind::List { element, .. }, PerLayout::Sized(size), Value::List(values)) => {
            size.write(values.len(), Unit::Element, out, |range, out| {
                values[range].iter().try_for_each(|value| write_value(schema, element, value, out))
            })?;
        }
        (Kind::Choice(alternatives), PerLayout::Indexed(index), Value::Choice(name, value))
            if let Some(member) = alternatives.items.iter().position(|alternative| alternative.name == *name) =>
        {
            let start = index.write(member, out).then(|| out.begin_open());
            write_member(schema, name, alternatives.items[member].ty, value, out)?;
            if let Some(start) = start {
                out.end_open(start);
            }
        }
        (Kind::Choice(_), PerLayout::Indexed(index), Value::Open(Open::Encoded(element))) => {
            write_unknown_alternative(index, element, out)
                .ok_or_else(|| Unencodable("PER has no index for an alternative that the type lacks".into()))?;
        }
        (Kind::Open, _, Value::Open(Open::Typed(inner, value))) => {
            let start = out.begin_open();
            write_value(schema, *inner, value, out)?;
            out.end_open(start);
        }
        (Kind::Open, _, Value::Open(Open::Encoded(octets))) => write_octets(octets, out),
        _ => return refuse(misfit(schema, ty, value)),
    }
    Ok(())
}

/// Why a value that does not have the structure of its type cannot be written.
fn misfit(schema: &Schema, ty: TypeId, value: &Value) -> String {
    match (schema.kind(ty), value) {
        (Kind::Broken(cause), _) => format!("its definition is broken: {}", cause.message),
        (_, Value::Deferred(_)) => "its value is not known until the case runs".into(),
        _ => format!("PER has no tags, so it cannot send a value that is no {}", schema.type_name(ty)),
    }
}

/// Writes an alternative of a later version, in the form that the decoder gives it.
fn write_unknown_alternative(index: &PerIndex, element: &[u8], out: &mut BitWriter) -> Option<()> {
    let element = ber::Reader::new(element).only().ok().filter(|element| element.tag.class == TagClass::Private)?;
    index.write_unknown_addition(element.tag.number, out)?;
    write_octets(element.contents, out);
    Some(())
}

fn write_member(schema: &Schema, name: &Name, ty: TypeId, value: &Value, out: &mut BitWriter) -> Result<(), Refusal> {
    write_value(schema, ty, value, out).map_err(|refusal| refusal.within(name))
}

/// The number that stands for the first index past an enumeration's items. PER sends indexes and no numbers.
pub(super) fn first_unknown_number(items: &[NamedNumber]) -> BigInt {
    items.iter().map(|item| &item.number).max().map_or(BigInt::ZERO, |greatest| greatest + 1)
}

fn write_item_by_number(
    items: &[NamedNumber],
    index: &PerIndex,
    number: &BigInt,
    out: &mut BitWriter,
) -> Result<(), Unencodable> {
    if let Some(member) = items.iter().position(|item| item.number == *number) {
        index.write(member, out);
        return Ok(());
    }
    let beyond = (number - first_unknown_number(items)).max(BigInt::ZERO).to_usize();
    let written = beyond.and_then(|beyond| index.write_unknown(beyond, out));
    written.ok_or_else(|| Unencodable(format!("PER has no room for {number}, which is not in the enumeration")))
}

fn write_bits(size: &PerSize, bits: &Bits, out: &mut BitWriter) -> Result<(), Unencodable> {
    size.write(bits.len(), Unit::Binary(1), out, |range, out| {
        out.put_bits(&bits.octets()[range.start / 8..], range.len());
        Ok(())
    })
}

fn write_sized_octets(size: &PerSize, octets: &[u8], out: &mut BitWriter) -> Result<(), Unencodable> {
    size.write(octets.len(), Unit::Binary(8), out, |range, out| {
        out.put_bits(&octets[range.start..], range.len() * 8);
        Ok(())
    })
}

/// Writes a string whose characters may differ in width, as the contents of its BER encoding (X.691 30.6).
fn write_other_text(kind: StringKind, text: &str, out: &mut BitWriter) -> Result<(), Unencodable> {
    if let Some(c) = text.chars().find(|&c| c > '\u{FF}' && !kind.has(c)) {
        return Err(no_code(c));
    }
    write_octets(&kind.encode(text), out);
    Ok(())
}

fn write_record(
    schema: &Schema,
    kind: &Kind,
    layout: &PerRecord,
    values: &[(Name, Value)],
    out: &mut BitWriter,
) -> Result<(), Refusal> {
    let slots = slots(kind.members(), values)?;
    let is_held = |member: usize| slots[member].is_some();
    let write_parts = |group: &PerGroup, out: &mut BitWriter| {
        let mut held = group.parts.iter().filter_map(|part| Some((part.ty, slots[part.member]?)));
        held.try_for_each(|(ty, (name, value))| write_member(schema, name, ty, value, out))
    };
    let has_additions = layout.write_preamble(is_held, out)?;
    write_parts(&layout.root, out)?;
    if has_additions {
        layout.write_addition_map(is_held, out);
        for addition in layout.additions.iter().filter(|addition| addition.is_held(is_held)) {
            let start = out.begin_open();
            addition.write_map(is_held, out)?;
            write_parts(addition, out)?;
            out.end_open(start);
        }
    }
    Ok(())
}
