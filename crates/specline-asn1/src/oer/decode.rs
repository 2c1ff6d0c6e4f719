//! Decodes basic or canonical OER into values.

use specline_source::MAX_NESTING;

use super::fields::FieldReader;
use super::layout::OerLayout;
use super::time;
use crate::per::{PerGroup, PerLayout, PerRecord};
use crate::{
    Bits, Component, Kind, Members, Name, Open, Schema, StringKind, Tag, TypeId, Undecodable, UnknownExtension, Value,
    ber,
};

/// A value such as a NULL takes no octets, so a short list could claim billions of them. These limit how many a message
/// may hold. An open type inside it is decoded on its own and gets few, or a list of those would multiply the limit.
const EMPTY_VALUES_IN_MESSAGE: usize = 1 << 17;
const EMPTY_VALUES_IN_OPEN_TYPE: usize = 256;
const EMPTY_VALUES_FOR_EACH_OCTET: usize = 16;

/// The value that `octets` begin with, and the length of its encoding.
pub(crate) fn read(
    schema: &Schema,
    ty: TypeId,
    octets: &[u8],
    depth: usize,
    passed_over: &mut Vec<UnknownExtension>,
) -> Result<(Value, usize), Undecodable> {
    let fields = FieldReader { octets, position: 0, is_enclosed: false };
    let allowance = if depth == 0 { EMPTY_VALUES_IN_MESSAGE } else { EMPTY_VALUES_IN_OPEN_TYPE };
    let mut decoder = Decoder { schema, fields, depth, empty_values: 0, allowance, passed_over };
    let value = decoder.value(ty)?;
    Ok((value, decoder.fields.position))
}

struct Decoder<'a> {
    schema: &'a Schema,
    fields: FieldReader<'a>,
    depth: usize,
    /// How many values so far have taken no octets.
    empty_values: usize,
    /// How many of those there may be before any octet is read.
    allowance: usize,
    passed_over: &'a mut Vec<UnknownExtension>,
}

/// The components that have been read, each with its index in the type.
type Held = Vec<(usize, Name, Value)>;

impl Decoder<'_> {
    fn value(&mut self, ty: TypeId) -> Result<Value, Undecodable> {
        let start = self.fields.position;
        if self.depth > MAX_NESTING {
            return Err(Undecodable::new(start, format!("values nest deeper than the limit of {MAX_NESTING}")));
        }
        self.depth += 1;
        let value = self.value_of_kind(ty)?;
        self.depth -= 1;
        self.empty_values += usize::from(self.fields.position == start);
        let limit = self.allowance + EMPTY_VALUES_FOR_EACH_OCTET * self.fields.position;
        if self.empty_values > limit {
            return Err(Undecodable::new(start, format!("more values than the limit of {limit} take no octets")));
        }
        Ok(value)
    }

    fn value_of_kind(&mut self, ty: TypeId) -> Result<Value, Undecodable> {
        let schema = self.schema;
        let start = self.fields.position;
        Ok(match (schema.kind(ty), OerLayout::of(schema, ty)) {
            (Kind::Null, _) => Value::Null,
            (Kind::Boolean, _) => Value::Boolean(self.fields.octet()? != 0),
            (_, &OerLayout::Integer(field)) => Value::Integer(self.fields.integer(field)?),
            (Kind::Enumerated(members), _) => {
                let number = self.fields.item()?;
                let item = members.items.iter().find(|item| item.number == number);
                if item.is_none() && members.extensible {
                    self.passed_over.push(UnknownExtension::new(ty, number.to_string()));
                }
                item.map_or(Value::Integer(number), |item| Value::Enumerated(item.name.clone()))
            }
            (_, OerLayout::Float(format)) => {
                let octets = self.fields.take(format.width / 8)?;
                Value::Real(format.decode(octets.iter().fold(0, |bits, &octet| bits << 8 | u64::from(octet))))
            }
            (Kind::Bits(_), &OerLayout::Fixed(size)) => Value::Bits(self.bits(size)?),
            (Kind::Bits(_), _) => Value::Bits(self.bits_with_length()?),
            (Kind::Octets, layout) => Value::Octets(self.string(layout, 1)?),
            (&Kind::Text(kind), layout) => Value::Text(self.text(kind, layout)?),
            (Kind::Record { .. }, _) if let PerLayout::Record(layout) = PerLayout::of(schema, ty) => {
                self.record(ty, layout)?
            }
            (&Kind::List { element, .. }, _) => {
                // Nothing is reserved, because the quantity may be a lie.
                let mut elements = vec![];
                for _ in 0..self.fields.quantity()? {
                    elements.push(self.value(element)?);
                }
                Value::List(elements)
            }
            (Kind::Choice(alternatives), _) => self.choice(ty, alternatives)?,
            (Kind::Open, _) => Value::Open(Open::Encoded(self.fields.with_length()?.to_vec())),
            (Kind::Broken(cause), _) => {
                let message = format!("its definition is broken: {} ({})", cause.message, cause.span);
                return Err(Undecodable::new(start, message));
            }
            // A real or an object identifier has the contents of its BER.
            _ => {
                let contents = self.fields.with_length()?;
                ber::read_contents(schema, ty, contents).map_err(|error| Undecodable::new(start, error.message))?
            }
        })
    }

    /// Reads so many bits, and the padding after them.
    fn bits(&mut self, count: usize) -> Result<Bits, Undecodable> {
        Ok(Bits::new(self.fields.take(count.div_ceil(8))?.to_vec(), count))
    }

    fn bits_with_length(&mut self) -> Result<Bits, Undecodable> {
        let start = self.fields.position;
        match *self.fields.with_length()? {
            [unused @ 0..8, ref octets @ ..] if unused == 0 || !octets.is_empty() => {
                Ok(Bits::new(octets.to_vec(), 8 * octets.len() - usize::from(unused)))
            }
            _ => Err(Undecodable::new(start, "a bit string's count of unused bits is wrong")),
        }
    }

    /// The octets of a string. If its size is fixed, each of its items has `width` octets.
    fn string(&mut self, layout: &OerLayout, width: usize) -> Result<Vec<u8>, Undecodable> {
        let octets = match layout {
            OerLayout::Fixed(size) => self.fields.take(size.saturating_mul(width))?,
            _ => self.fields.with_length()?,
        };
        Ok(octets.to_vec())
    }

    fn text(&mut self, kind: StringKind, layout: &OerLayout) -> Result<String, Undecodable> {
        if time::is_numeric(kind) {
            return time::read(kind, &mut self.fields);
        }
        let start = self.fields.position;
        let width = match kind {
            StringKind::Bmp => 2,
            StringKind::Universal => 4,
            _ => 1,
        };
        let text = kind.decode(&self.string(layout, width)?);
        text.ok_or_else(|| Undecodable::new(start, format!("the octets are not a {}", kind.name())))
    }

    /// Reads a length, and has `read` read exactly so many octets.
    fn open<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Undecodable>) -> Result<T, Undecodable> {
        let length = self.fields.with_length()?.len();
        let end = self.fields.position;
        let inside = FieldReader { octets: &self.fields.octets[..end], position: end - length, is_enclosed: true };
        let outside = std::mem::replace(&mut self.fields, inside);
        let value = read(self)?;
        crate::encoding::ends_at(self.fields.position, self.fields.octets)?;
        self.fields = outside;
        Ok(value)
    }

    fn record(&mut self, ty: TypeId, layout: &PerRecord) -> Result<Value, Undecodable> {
        let mut held = vec![];
        if self.group(&layout.root, layout.is_extensible, &mut held)? {
            let presence = self.bits_with_length()?;
            for (index, _) in presence.iter().enumerate().filter(|(_, is_present)| *is_present) {
                if let Some(addition) = layout.additions.get(index) {
                    self.open(|decoder| decoder.group(addition, false, &mut held))?;
                } else {
                    self.fields.with_length()?;
                    self.passed_over.push(UnknownExtension::new(ty, format!("number {}", index + 1)));
                }
            }
        }
        held.sort_by_key(|(member, ..)| *member);
        Ok(Value::Record(held.into_iter().map(|(_, name, value)| (name, value)).collect()))
    }

    /// Reads a preamble and the components that it announces. Returns whether its extension bit is set.
    fn group(&mut self, group: &PerGroup, has_extension_bit: bool, held: &mut Held) -> Result<bool, Undecodable> {
        let optional = group.parts.iter().filter(|part| part.is_optional).count();
        let preamble = self.bits(usize::from(has_extension_bit) + optional)?;
        let mut preamble = preamble.iter();
        let has_additions = has_extension_bit && preamble.next() == Some(true);
        for part in &group.parts {
            if !part.is_optional || preamble.next() == Some(true) {
                held.push((part.member, part.name.clone(), self.value(part.ty)?));
            }
        }
        Ok(has_additions)
    }

    fn choice(&mut self, ty: TypeId, alternatives: &Members<Component>) -> Result<Value, Undecodable> {
        let schema = self.schema;
        let start = self.fields.position;
        let tag = self.fields.tag()?;
        let taking = |or_unknown| alternatives.items.iter().find(|item| takes(schema, item.ty, tag, or_unknown));
        // If an untagged CHOICE inside has gained the alternative, the tag is repeated.
        let is_repeated = || FieldReader { ..self.fields }.tag() == Ok(tag);
        let Some(alternative) =
            taking(false).or_else(|| taking(true).filter(|_| !alternatives.extensible || is_repeated()))
        else {
            if !alternatives.extensible {
                let message = format!("no alternative of {} has the tag {tag}", schema.type_name(ty));
                return Err(Undecodable::new(start, message));
            }
            let mut element = vec![];
            ber::write_element(tag, self.fields.with_length()?, &mut element);
            self.passed_over.push(UnknownExtension::new(ty, tag.to_string()));
            return Ok(Value::Open(Open::Encoded(element)));
        };
        let read = |decoder: &mut Self| {
            let is_tagged = schema[alternative.ty].outer_tag().is_some();
            if !is_tagged && (FieldReader { ..decoder.fields }).tag()? != tag {
                return Err(Undecodable::new(
                    start,
                    format!("the untagged CHOICE inside does not repeat the tag {tag}"),
                ));
            }
            decoder.value(alternative.ty)
        };
        let value = if alternative.is_addition { self.open(read) } else { read(self) };
        Ok(Value::choice(alternative.name.clone(), value?))
    }
}

/// Whether a value of `ty` can have this outermost tag. With `or_unknown`, also whether that of a later version can.
fn takes(schema: &Schema, ty: TypeId, tag: Tag, or_unknown: bool) -> bool {
    match (schema[ty].outer_tag(), schema.kind(ty)) {
        (None, Kind::Choice(alternatives)) => {
            or_unknown && alternatives.extensible
                || alternatives.items.iter().any(|alternative| takes(schema, alternative.ty, tag, or_unknown))
        }
        (own, _) => own == Some(tag),
    }
}
