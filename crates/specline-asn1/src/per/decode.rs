//! Decodes PER into values.

use itertools::Itertools;
use specline_source::MAX_NESTING;

use super::encode::first_unknown_number;
use super::length::{Unit, read_octets};
use super::members::Pick;
use super::reader::{BitReader, Reading};
use super::{PerGroup, PerIndex, PerLayout, PerRecord, calendar};
use crate::{
    Bits, Component, Kind, Name, Open, Schema, Tag, TagClass, TypeId, Undecodable, UnknownExtension, Value, ber,
};

/// The value that `octets` begin with, and the length of its encoding. `depth` says how deeply it is nested in others.
pub(crate) fn read(
    schema: &Schema,
    ty: TypeId,
    octets: &[u8],
    is_aligned: bool,
    depth: usize,
    passed_over: &mut Vec<UnknownExtension>,
) -> Result<(Value, usize), Undecodable> {
    let allowance = if depth == 0 { EMPTY_VALUES } else { NESTED_EMPTY_VALUES };
    let mut decoder = Decoder { schema, passed_over, depth, allowance, empty_values: 0 };
    let mut input = BitReader::new(octets, is_aligned);
    let value = decoder.value(ty, &mut input);
    value.and_then(|value| Ok((value, input.finish()?))).map_err(|mut fault| {
        if !fault.path.is_empty() {
            fault.error.message = format!("{}: {}", fault.path.iter().rev().format("."), fault.error.message);
        }
        fault.error
    })
}

/// How many values and characters that take no bits a message may hold, besides those that its length pays for. One
/// octet can announce 65,536 of them, so without a limit a short input could fill memory.
const EMPTY_VALUES: usize = 1 << 17;

/// The same for the value in an open type or a string, of which a message may have very many.
const NESTED_EMPTY_VALUES: usize = 1 << 10;

/// How many more such values each bit of the input pays for.
const EMPTY_VALUES_PER_BIT: usize = 4;

struct Decoder<'a> {
    schema: &'a Schema,
    passed_over: &'a mut Vec<UnknownExtension>,
    depth: usize,
    allowance: usize,
    /// How many values and characters have been read that took no bits.
    empty_values: usize,
}

/// The values of a record's components, in the order of its type.
type Slots = [Option<Value>];

impl Decoder<'_> {
    fn value(&mut self, ty: TypeId, input: &mut BitReader<'_>) -> Reading<Value> {
        if self.depth > MAX_NESTING {
            return Err(input.fault(format!("values nest deeper than the limit of {MAX_NESTING}")));
        }
        let start = input.position_in_input();
        self.depth += 1;
        let value = self.fields(ty, input)?;
        self.depth -= 1;
        if input.position_in_input() == start {
            self.count_empty(1, input)?;
        }
        Ok(value)
    }

    fn count_empty(&mut self, count: usize, input: &BitReader<'_>) -> Reading<()> {
        self.empty_values += count;
        let limit = self.allowance + EMPTY_VALUES_PER_BIT * input.position_in_input();
        if self.empty_values > limit {
            return Err(input.fault(format!("more values take no bits than the limit of {limit}")));
        }
        Ok(())
    }

    fn member(&mut self, name: &Name, ty: TypeId, input: &mut BitReader<'_>) -> Reading<Value> {
        self.value(ty, input).map_err(|mut fault| {
            fault.path.push(name.clone());
            fault
        })
    }

    fn fields(&mut self, ty: TypeId, input: &mut BitReader<'_>) -> Reading<Value> {
        let schema = self.schema;
        Ok(match (schema.kind(ty), PerLayout::of(schema, ty)) {
            (Kind::Null, _) => Value::Null,
            (Kind::Boolean, _) => Value::Boolean(input.bit()?),
            (_, PerLayout::Integer(layout)) => Value::Integer(layout.read(input)?),
            (Kind::Enumerated(items), PerLayout::Indexed(index)) => match index.read(input)? {
                Pick::Root(member) | Pick::Addition(member) => Value::Enumerated(items.items[member].name.clone()),
                Pick::Unknown { beyond, addition } => {
                    if let Some(addition) = addition {
                        self.pass_over(ty, addition as usize);
                    }
                    Value::Integer(first_unknown_number(&items.items) + beyond)
                }
            },
            (Kind::Choice(alternatives), PerLayout::Indexed(index)) => {
                self.choice(ty, &alternatives.items, index, input)?
            }
            (&Kind::List { element, .. }, PerLayout::Sized(size)) => {
                let mut values = vec![];
                size.read(Unit::Element, input, |count, input| {
                    (0..count).try_for_each(|_| self.value(element, input).map(|value| values.push(value)))
                })?;
                Value::List(values)
            }
            (kind, PerLayout::Sized(size)) => {
                let width = if matches!(kind, Kind::Octets) { 8 } else { 1 };
                let mut octets = vec![];
                let count = size.read(Unit::Binary(width), input, |count, input| {
                    input.take_bits(count * width).map(|fragment| octets.extend(&*fragment))
                })?;
                if width == 8 { Value::Octets(octets) } else { Value::Bits(Bits::new(octets, count)) }
            }
            (_, PerLayout::Text(layout)) => {
                Value::Text(layout.read(input, |count, input| self.count_empty(count, input))?)
            }
            (kind, PerLayout::Record(layout)) => self.record(ty, kind.members(), layout, input)?,
            (&Kind::Text(kind), _) if calendar::is_for(kind) => Value::Text(calendar::read(kind, input)?),
            (Kind::Open, _) => Value::Open(Open::Encoded(read_octets(input)?.into_owned())),
            (Kind::Broken(cause), _) => {
                return Err(input.fault(format!("its definition is broken: {} ({})", cause.message, cause.span)));
            }
            _ => {
                let contents = read_octets(input)?;
                ber::read_contents(schema, ty, &contents).map_err(|error| input.fault(error.message))?
            }
        })
    }

    /// Notes an unknown addition. `addition` counts from zero.
    fn pass_over(&mut self, ty: TypeId, addition: usize) {
        self.passed_over.push(UnknownExtension::new(ty, format!("number {}", addition as u64 + 1)));
    }

    fn choice(
        &mut self,
        ty: TypeId,
        alternatives: &[Component],
        index: &PerIndex,
        input: &mut BitReader<'_>,
    ) -> Reading<Value> {
        let mut alternative = |member: usize, input: &mut BitReader<'_>| {
            let Component { name, ty, .. } = &alternatives[member];
            Ok(Value::choice(name.clone(), self.member(name, *ty, input)?))
        };
        match index.read(input)? {
            Pick::Root(member) => alternative(member, input),
            Pick::Addition(member) => in_extension(input, |contents| alternative(member, contents)),
            Pick::Unknown { addition: Some(addition), .. } => {
                self.pass_over(ty, addition as usize);
                // A value holds an unknown alternative as BER. The private tag keeps its place among the additions.
                let mut element = vec![];
                let tag = Tag { class: TagClass::Private, number: addition };
                ber::write_element(tag, &read_octets(input)?, &mut element);
                Ok(Value::Open(Open::Encoded(element)))
            }
            Pick::Unknown { .. } => {
                Err(input.fault(format!("{} has no alternative with this index", self.schema.type_name(ty))))
            }
        }
    }

    fn record(
        &mut self,
        ty: TypeId,
        components: &[Component],
        layout: &PerRecord,
        input: &mut BitReader<'_>,
    ) -> Reading<Value> {
        let mut slots = vec![None; components.len()];
        let has_additions = layout.is_extensible && input.bit()?;
        self.group(&layout.root, &mut slots, input)?;
        if has_additions {
            for index in PerRecord::read_addition_map(input)? {
                if let Some(addition) = layout.additions.get(index) {
                    in_extension(input, |contents| self.group(addition, &mut slots, contents))?;
                } else {
                    read_octets(input)?;
                    self.pass_over(ty, index);
                }
            }
        }
        let held = components.iter().zip(slots).filter_map(|(component, slot)| Some((component.name.clone(), slot?)));
        Ok(Value::Record(held.collect()))
    }

    fn group(&mut self, group: &PerGroup, slots: &mut Slots, input: &mut BitReader<'_>) -> Reading<()> {
        for part in &group.parts {
            // A NULL holds the place of each part until the whole bit-map has been read.
            slots[part.member] = (!part.is_optional || input.bit()?).then_some(Value::Null);
        }
        for part in &group.parts {
            if let Some(slot) = &mut slots[part.member] {
                *slot = self.member(&part.name, part.ty, input)?;
            }
        }
        Ok(())
    }
}

/// Reads the open type around an extension addition. `read` must use up its contents.
fn in_extension<T>(input: &mut BitReader<'_>, read: impl FnOnce(&mut BitReader<'_>) -> Reading<T>) -> Reading<T> {
    let octets = read_octets(input)?;
    let mut contents = input.inside(&octets);
    let value = read(&mut contents)?;
    match octets.len() - contents.finish()? {
        0 => Ok(value),
        spare => Err(contents.fault(format!("{spare} octets follow the value of an extension"))),
    }
}
