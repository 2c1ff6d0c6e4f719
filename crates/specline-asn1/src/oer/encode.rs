//! Encodes values as canonical OER.

use itertools::Itertools;
use num_traits::ToPrimitive;

use super::fields::{pad, write_item, write_length, write_octets, write_quantity, write_tag, write_with_length};
use super::layout::OerLayout;
use super::time;
use crate::per::{BitWriter, PerGroup, PerLayout, PerRecord};
use crate::refusal::{Refusal, refuse, slots};
use crate::{
    Bits, Component, Encoding, Integers, Kind, Name, Open, Schema, StringKind, Tag, TypeId, Unencodable, Value, ber,
};

/// Named bits are padded to at most this size. A greater least size is taken to be a mistake.
const MOST_PADDED_BITS: usize = 1 << 20;

/// The complete encoding of a canonical value.
pub(crate) fn encode(schema: &Schema, ty: TypeId, value: &Value) -> Result<Vec<u8>, Unencodable> {
    let mut out = BitWriter::new(false);
    write(schema, ty, value, &mut out)?;
    Ok(out.written().to_vec())
}

/// Appends a canonical value. A value that breaks a constraint is written if its field has room for it.
pub(crate) fn write(schema: &Schema, ty: TypeId, value: &Value, out: &mut BitWriter) -> Result<(), Unencodable> {
    Ok(write_value(schema, ty, value, out)?)
}

fn write_value(schema: &Schema, ty: TypeId, value: &Value, out: &mut BitWriter) -> Result<(), Refusal> {
    match (schema.kind(ty), OerLayout::of(schema, ty), value) {
        (.., Value::Deferred(_)) => return refuse("its value is not known until the case runs".into()),
        (Kind::Null, _, Value::Null) => {}
        (Kind::Boolean, _, Value::Boolean(truth)) => out.put(if *truth { 0xFF } else { 0 }, 8),
        (_, OerLayout::Integer(field), Value::Integer(number)) => field.write(number, out)?,
        (kind @ Kind::Enumerated(_), _, Value::Enumerated(name)) if let Some(number) = kind.number_of(name) => {
            write_item(number, out)?;
        }
        (Kind::Enumerated(_), _, Value::Integer(number)) => write_item(number, out)?,
        (_, OerLayout::Float(format), Value::Real(real)) => match format.encode(real) {
            Some(bits) => out.put(bits, format.width),
            None => return refuse(format!("OER has no room for this real in {} bits", format.width)),
        },
        (Kind::Oid, _, Value::Oid(oid)) if !oid.is_absolute() => {
            return refuse(format!("{oid} is not a whole object identifier"));
        }
        (Kind::Real, _, Value::Real(_)) | (Kind::Oid | Kind::RelativeOid, _, Value::Oid(_)) => {
            let mut contents = vec![];
            ber::write_contents(schema, ty, value, &mut contents);
            write_with_length(&contents, out);
        }
        (Kind::Bits(_) | Kind::Octets, layout, Value::Bits(_) | Value::Octets(_) | Value::Open(Open::Typed(..))) => {
            write_string(schema, ty, layout, value, out)?;
        }
        (&Kind::Text(kind), layout, Value::Text(text)) => write_text(kind, layout, text, out)?,
        (kind, _, Value::Record(values)) if let PerLayout::Record(layout) = PerLayout::of(schema, ty) => {
            write_record(schema, kind.members(), layout, values, out)?;
        }
        (&Kind::List { element, is_set }, _, Value::List(values)) => write_list(schema, element, is_set, values, out)?,
        (kind @ Kind::Choice(_), _, Value::Choice(name, value)) if let Some(alternative) = kind.member(name) => {
            write_alternative(schema, alternative, value, out).map_err(|refusal| refusal.within(name))?;
        }
        (Kind::Open, _, Value::Open(Open::Typed(inner, value))) => {
            write_open(out, |out| write_value(schema, *inner, value, out))?;
        }
        (Kind::Open, _, Value::Open(Open::Encoded(octets))) => write_with_length(octets, out),
        (Kind::Broken(cause), ..) => return refuse(format!("its definition is broken: {}", cause.message)),
        _ => return not_of_type(schema, ty),
    }
    Ok(())
}

fn not_of_type(schema: &Schema, ty: TypeId) -> Result<(), Refusal> {
    refuse(format!("OER cannot send a value that is no {}", schema.type_name(ty)))
}

/// Writes what `fill` writes, after its length (X.696 30).
fn write_open(out: &mut BitWriter, fill: impl FnOnce(&mut BitWriter) -> Result<(), Refusal>) -> Result<(), Refusal> {
    let mut contents = BitWriter::new(false);
    fill(&mut contents)?;
    write_with_length(contents.written(), out);
    Ok(())
}

/// Writes a bit string or an octet string.
fn write_string(
    schema: &Schema,
    ty: TypeId,
    layout: &OerLayout,
    value: &Value,
    out: &mut BitWriter,
) -> Result<(), Refusal> {
    match (schema.kind(ty), &*Encoding::Oer.plain_string(schema, ty, value)?) {
        (Kind::Octets, Value::Octets(octets)) => write_sized(layout, octets.len(), octets, out),
        (Kind::Bits(named), Value::Bits(bits)) if named.is_empty() || schema.contained(ty).is_some() => {
            write_bits(layout, bits, out)
        }
        (Kind::Bits(_), Value::Bits(bits)) => write_bits(layout, &padded(layout, bits.trimmed()), out),
        _ => not_of_type(schema, ty),
    }
}

/// Named bits with as many trailing zeros as their visible sizes need, and no more (X.696 31.6).
fn padded(layout: &OerLayout, bits: Bits) -> Bits {
    let size = match layout {
        OerLayout::Fixed(size) => Some(*size),
        OerLayout::Varying(sizes) => {
            sizes.intersection(&Integers::at_least(bits.len())).least().and_then(ToPrimitive::to_usize)
        }
        _ => None,
    };
    match size.filter(|size| (bits.len()..=MOST_PADDED_BITS).contains(size)) {
        Some(size) => bits.resized(size),
        None => bits,
    }
}

fn write_bits(layout: &OerLayout, bits: &Bits, out: &mut BitWriter) -> Result<(), Refusal> {
    if let OerLayout::Fixed(_) = layout {
        return write_sized(layout, bits.len(), bits.octets(), out);
    }
    write_bits_with_length(bits, out);
    Ok(())
}

fn write_bits_with_length(bits: &Bits, out: &mut BitWriter) {
    write_length(bits.octets().len() + 1, out);
    out.put((bits.len().wrapping_neg() % 8) as u64, 8);
    write_octets(bits.octets(), out);
}

/// Writes the octets of a string of this size, with a length unless the size is fixed.
fn write_sized(layout: &OerLayout, size: usize, octets: &[u8], out: &mut BitWriter) -> Result<(), Refusal> {
    match *layout {
        OerLayout::Fixed(fixed) if fixed == size => write_octets(octets, out),
        OerLayout::Fixed(fixed) => {
            return refuse(format!("OER has no room for the size {size} where it is always {fixed}"));
        }
        _ => write_with_length(octets, out),
    }
    Ok(())
}

fn write_text(kind: StringKind, layout: &OerLayout, text: &str, out: &mut BitWriter) -> Result<(), Refusal> {
    if time::is_numeric(kind) {
        let written = time::write(kind, text, out);
        return written.map_or_else(|| refuse(format!("OER has no room for {text:?} as a {}", kind.name())), Ok);
    }
    if let Some(c) = text.chars().find(|&c| c > '\u{FF}' && !kind.has(c)) {
        return refuse(format!("OER has no room for the character {c:?} in a {}", kind.name()));
    }
    write_sized(layout, text.chars().count(), &kind.encode(text), out)
}

/// Writes the extension bit and the bit-map of a record's root. Returns whether the value holds an addition.
pub(crate) fn write_preamble(
    layout: &PerRecord,
    is_held: impl Fn(usize) -> bool,
    out: &mut BitWriter,
) -> Result<bool, Unencodable> {
    let has_additions = layout.write_preamble(is_held, out)?;
    pad(out);
    Ok(has_additions)
}

/// X.696 16 and 18
fn write_record(
    schema: &Schema,
    members: &[Component],
    layout: &PerRecord,
    values: &[(Name, Value)],
    out: &mut BitWriter,
) -> Result<(), Refusal> {
    let slots = slots(members, values)?;
    let is_held = |member: usize| slots[member].is_some();
    let write_parts = |group: &PerGroup, out: &mut BitWriter| {
        let mut held = group.parts.iter().filter_map(|part| Some((part.ty, slots[part.member]?)));
        held.try_for_each(|(ty, (name, value))| write_value(schema, ty, value, out).map_err(|why| why.within(name)))
    };
    let has_additions = write_preamble(layout, is_held, out)?;
    write_parts(&layout.root, out)?;
    if has_additions {
        write_bits_with_length(&layout.additions.iter().map(|addition| addition.is_held(is_held)).collect(), out);
        for addition in layout.additions.iter().filter(|addition| addition.is_held(is_held)) {
            write_open(out, |out| {
                addition.write_map(is_held, out)?;
                pad(out);
                write_parts(addition, out)
            })?;
        }
    }
    Ok(())
}

fn write_list(
    schema: &Schema,
    element: TypeId,
    is_set: bool,
    values: &[Value],
    out: &mut BitWriter,
) -> Result<(), Refusal> {
    write_quantity(values.len(), out);
    if !is_set {
        return values.iter().try_for_each(|value| write_value(schema, element, value, out));
    }
    // X.696 31.8: the order is that of these encodings, which need not be that of the elements' BER.
    let encodings: Vec<_> = values.iter().map(|value| encode(schema, element, value)).try_collect()?;
    for octets in encodings.iter().sorted() {
        write_octets(octets, out);
    }
    Ok(())
}

/// X.696 20. An alternative that is an untagged CHOICE repeats the tag of its own alternative.
fn write_alternative(
    schema: &Schema,
    alternative: &Component,
    value: &Value,
    out: &mut BitWriter,
) -> Result<(), Refusal> {
    let Some(tag) = outermost_tag(schema, alternative.ty, value) else {
        return refuse("OER cannot send an alternative that has no tag".into());
    };
    write_tag(tag, out);
    let write = |out: &mut BitWriter| write_value(schema, alternative.ty, value, out);
    if alternative.is_addition { write_open(out, write) } else { write(out) }
}

fn outermost_tag(schema: &Schema, ty: TypeId, value: &Value) -> Option<Tag> {
    match (schema[ty].outer_tag(), value) {
        (None, Value::Choice(name, inner)) => outermost_tag(schema, schema.kind(ty).member(name)?.ty, inner),
        (tag, _) => tag,
    }
}
