//! Decodes BER by its type. [`Decoder`] builds a whole value, or tells a caller which part of a value comes next.

use super::Error;
use super::contents::{read_arcs, read_bits, read_integer, read_oid, read_real};
use super::cursor::{Cursor, Step};
use super::tlv::{Tlv, normalized, too_deep};
use crate::encoding::ends_at;
use crate::window::Window;
use crate::{Component, Encoding, Kind, Members, Oid, Open, Schema, Tag, TypeId, UnknownExtension, Value};

/// Decodes one complete value into its canonical form. It does not check constraints: [`Schema::conform`] does.
pub fn decode(schema: &Schema, ty: TypeId, octets: &[u8]) -> Result<Value, Error> {
    let (value, length) = read(schema, ty, octets, 0, &mut vec![])?;
    ends_at(length, octets)?;
    schema.decoded(Encoding::Ber, ty, value, &mut vec![])
}

/// The value that `octets` begin with, and the length of its encoding.
#[inline]
pub(crate) fn read(
    schema: &Schema,
    ty: TypeId,
    octets: &[u8],
    depth: usize,
    passed_over: &mut Vec<UnknownExtension>,
) -> Result<(Value, usize), Error> {
    if depth > specline_source::MAX_NESTING {
        return Err(Error::new(0, too_deep()));
    }
    let mut decoder = Decoder::new(schema, Window::of_octets(octets, 0), depth);
    decoder.cursor.element().map_err(|error| *error)?;
    let value = decoder.value(ty).map_err(|error| *error)?;
    passed_over.append(&mut decoder.passed_over);
    Ok((value, decoder.cursor.window.offset()))
}

/// The encodings of the components that a later version of the type has added, which [`decode`] leaves out. They are
/// normalized and sorted, so that two such lists can be compared.
pub fn unknown_additions(schema: &Schema, ty: TypeId, octets: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
    let passed_over = Encoding::Ber.decode(schema, ty, octets)?.passed_over;
    let left_out = passed_over.iter().filter_map(|unknown| unknown.ber.as_deref());
    let mut additions = left_out.map(normalized).collect::<Result<Vec<_>, _>>()?;
    additions.sort();
    Ok(additions)
}

/// Reads elements as the values of types. Each value begins with the element that its cursor has found.
pub(crate) struct Decoder<'a> {
    schema: &'a Schema,
    pub cursor: Cursor<'a>,
    /// The unknown extensions that it has met.
    pub passed_over: Vec<UnknownExtension>,
}

/// How far the components of a `SEQUENCE` have been read.
pub(crate) struct Sequence<'a> {
    ty: TypeId,
    components: &'a Members<Component>,
    /// The offset of its element.
    offset: usize,
    /// The index of the first component that can still come.
    next: usize,
    is_among_unknown_additions: bool,
    /// The indices of those components of extension groups that have come.
    grouped: Vec<usize>,
}

impl Sequence<'_> {
    #[cold]
    fn check_for_missing(&self) -> Step<()> {
        let items = &*self.components.items;
        let is_held = |index: usize| match items[index].group {
            Some(_) => self.grouped.contains(&index),
            None => index < self.next,
        };
        match Component::first_missing(items, is_held) {
            Some((_, message)) => Err(Error::new(self.offset, message).into()),
            None => Ok(()),
        }
    }
}

impl<'a> Decoder<'a> {
    #[inline]
    pub(crate) fn new(schema: &'a Schema, window: Window<'a>, depth: usize) -> Self {
        Self { schema, cursor: Cursor::new(window, depth), passed_over: vec![] }
    }

    /// Reads a value whole. It is not canonical yet.
    pub(crate) fn value(&mut self, ty: TypeId) -> Step<Value> {
        self.enter_tags(ty)?;
        if self.schema[ty].wrappers.is_empty() {
            return self.value_inside_tags(ty);
        }
        let value = self.value_inside_tags(ty)?;
        self.leave_tags(ty)?;
        Ok(value)
    }

    /// Checks the tags of `ty`, and moves to the element inside the explicit ones.
    #[inline(always)]
    pub(crate) fn enter_tags(&mut self, ty: TypeId) -> Step<()> {
        let definition = &self.schema[ty];
        for wrapper in &definition.wrappers {
            self.enter_wrapper(ty, wrapper)?;
        }
        match &definition.tag {
            Some(tag) if *tag != self.cursor.header.tag => Err(self.mismatch(ty, tag)),
            _ => Ok(()),
        }
    }

    fn enter_wrapper(&mut self, ty: TypeId, wrapper: &Tag) -> Step<()> {
        if self.cursor.header.tag != *wrapper {
            return Err(self.mismatch(ty, wrapper));
        }
        self.cursor.enter()?;
        self.cursor.element()
    }

    /// Moves out of the explicit tags of `ty`, after the value inside them.
    #[inline(always)]
    pub(crate) fn leave_tags(&mut self, ty: TypeId) -> Step<()> {
        for _ in &self.schema[ty].wrappers {
            self.cursor.leave()?;
        }
        Ok(())
    }

    #[cold]
    fn mismatch(&self, ty: TypeId, wanted: &dyn std::fmt::Display) -> Box<Error> {
        let found = self.cursor.header.tag;
        self.cursor.error(format!("expected {wanted} for {}, found {found}", self.schema.type_name(ty)))
    }

    /// Like [`Self::value`], between [`Self::enter_tags`] and [`Self::leave_tags`].
    pub(crate) fn value_inside_tags(&mut self, ty: TypeId) -> Step<Value> {
        Ok(match self.schema.kind(ty) {
            Kind::Record { is_set: true, components } => self.set(ty, components)?,
            Kind::Record { components, .. } => {
                let mut sequence = self.enter_sequence(ty, components)?;
                let mut values = Vec::with_capacity(components.items.len().min(8));
                while let Some(index) = self.next_component(&mut sequence)? {
                    let component = &components.items[index];
                    values.push((component.name.clone(), self.value(component.ty)?));
                }
                Value::Record(values)
            }
            &Kind::List { element, .. } => {
                self.cursor.enter()?;
                let mut values = vec![];
                while self.cursor.next()? {
                    values.push(self.value(element)?);
                }
                Value::List(values)
            }
            Kind::Choice(alternatives) => match self.alternative(ty, alternatives)? {
                Some(index) => {
                    let alternative = &alternatives.items[index];
                    Value::choice(alternative.name.clone(), self.value(alternative.ty)?)
                }
                None => {
                    self.passed_over.push(UnknownExtension::new(ty, self.cursor.header.tag.to_string()));
                    encoded(&self.cursor.take()?)?
                }
            },
            Kind::Enumerated(members) => {
                let number = read_integer(&self.cursor.take()?)?;
                if let Some(item) = members.items.iter().find(|item| item.number == number) {
                    return Ok(Value::Enumerated(item.name.clone()));
                }
                if members.extensible {
                    self.passed_over.push(UnknownExtension::new(ty, number.to_string()));
                }
                Value::Integer(number)
            }
            kind => simple_value(kind, &self.cursor.take()?)?,
        })
    }

    /// The index of the alternative that an element is a value of. `None` if a later version has added it.
    #[inline]
    pub(crate) fn alternative(&self, ty: TypeId, alternatives: &Members<Component>) -> Step<Option<usize>> {
        let items = &alternatives.items;
        let known = find(self.schema, items, self.cursor.header.tag);
        if known.is_some() || alternatives.extensible {
            return Ok(known);
        }
        match items.iter().position(|item| takes_unknown_alternative(self.schema, item.ty)) {
            Some(index) => Ok(Some(index)),
            None => Err(self.mismatch(ty, &"the tag of an alternative")),
        }
    }

    /// Moves into a `SEQUENCE`.
    #[inline(always)]
    pub(crate) fn enter_sequence(&mut self, ty: TypeId, components: &'a Members<Component>) -> Step<Sequence<'a>> {
        self.cursor.enter()?;
        let offset = self.cursor.parent_offset();
        Ok(Sequence { ty, components, offset, next: 0, is_among_unknown_additions: false, grouped: vec![] })
    }

    /// The index of the next component that the type defines. After the last, it leaves the `SEQUENCE`.
    #[inline(always)]
    pub(crate) fn next_component(&mut self, sequence: &mut Sequence<'a>) -> Step<Option<usize>> {
        let items = &*sequence.components.items;
        while self.cursor.next()? {
            let tag = self.cursor.header.tag;
            let has_tag = |item: &Component| takes(self.schema, item.ty, tag, false);
            let mut index = sequence.next;
            let found = loop {
                match items.get(index) {
                    Some(item) if has_tag(item) => break Some(index),
                    Some(item) if item.may_be_missing() => index += 1,
                    _ => break self.component_without_tag(sequence, index)?,
                }
            };
            if let Some(index) = found {
                sequence.next = index + 1;
                if items[index].group.is_some() {
                    sequence.grouped.push(index);
                }
                return Ok(Some(index));
            }
        }
        if sequence.grouped.is_empty() && items[sequence.next..].iter().all(Component::may_be_missing) {
            return Ok(None);
        }
        sequence.check_for_missing().map(|()| None)
    }

    /// The component for an element whose tag is that of no component that can come next. `None` if the element is an
    /// unknown addition, which is then passed over. `due` is the index of the next component that cannot be missing,
    /// or else the number of components.
    #[cold]
    fn component_without_tag(&mut self, sequence: &mut Sequence<'a>, due: usize) -> Step<Option<usize>> {
        let schema = self.schema;
        let items = &*sequence.components.items;
        let next = sequence.next;
        let tag = self.cursor.header.tag;
        let candidates = &items[next..items.len().min(due + 1)];
        if let Some(index) = find(schema, candidates, tag) {
            return Ok(Some(next + index));
        }
        // Additions from later versions come after the known additions, and before the rest of the root.
        let insertion_point = items.partition_point(|item| !item.follows_additions);
        // An addition may not have the tag of an optional component just before it, so such a tag is a repeated
        // component. An addition may have the tag of any other component.
        let optional_before = || items[..insertion_point].iter().rev().take_while(|item| item.may_be_missing());
        let is_repeat = || optional_before().any(|item| takes(schema, item.ty, tag, false));
        let is_at_insertion_point = (next..=due).contains(&insertion_point);
        if sequence.components.extensible
            && is_at_insertion_point
            && (sequence.is_among_unknown_additions || !is_repeat())
        {
            sequence.next = insertion_point;
            sequence.is_among_unknown_additions = true;
            self.passed_over.push(unknown_component(sequence.ty, tag, self.cursor.take()?.whole));
            return Ok(None);
        }
        match (candidates.iter().rposition(|item| takes_unknown_alternative(schema, item.ty)), items.get(due)) {
            (Some(index), _) => Ok(Some(next + index)),
            (None, Some(due)) => Err(self.cursor.error(format!("expected `{}`, found {}", due.name, tag))),
            (None, None) => Err(no_component(self.cursor.window.offset(), tag)),
        }
    }

    fn set(&mut self, ty: TypeId, components: &Members<Component>) -> Step<Value> {
        let schema = self.schema;
        let items = &components.items;
        let whole_offset = self.cursor.window.offset();
        let mut values = vec![None; items.len()];
        let mut unknown = vec![];
        self.cursor.enter()?;
        let depth = self.cursor.depth();
        while self.cursor.next()? {
            let tag = self.cursor.header.tag;
            let offset = self.cursor.window.offset();
            let Some(index) = find(schema, items, tag) else {
                unknown.push((offset, tag, self.cursor.take()?.whole.to_vec()));
                continue;
            };
            if values[index].replace(self.value(items[index].ty)?).is_some() {
                return Err(Error::new(offset, format!("`{}` appears twice", items[index].name)).into());
            }
        }
        // An unknown element may be a new alternative of an extensible CHOICE. That is decided last, when it is clear
        // which components are still without a value.
        for (offset, tag, octets) in unknown {
            let vacant = (0..items.len()).filter(|&index| values[index].is_none());
            let choices = vacant.filter(|&index| takes_unknown_alternative(schema, items[index].ty));
            match choices.min_by_key(|&index| items[index].may_be_missing()) {
                Some(index) if !(components.extensible && items[index].may_be_missing()) => {
                    let mut again = Decoder::new(schema, Window::of_octets(&octets, offset), depth);
                    again.cursor.element()?;
                    values[index] = Some(again.value(items[index].ty)?);
                    self.passed_over.append(&mut again.passed_over);
                }
                _ if components.extensible => self.passed_over.push(unknown_component(ty, tag, &octets)),
                _ => return Err(no_component(offset, tag)),
            }
        }
        if let Some((_, message)) = Component::first_missing(items, |index| values[index].is_some()) {
            return Err(Error::new(whole_offset, message).into());
        }
        let named = items.iter().zip(values).filter_map(|(item, value)| Some((item.name.clone(), value?)));
        Ok(Value::Record(named.collect()))
    }
}

/// The value of a type that has no members and no elements.
#[inline]
fn simple_value(kind: &Kind, element: &Tlv<'_>) -> Result<Value, Error> {
    Ok(match kind {
        Kind::Boolean => match element.primitive()? {
            [octet] => Value::Boolean(*octet != 0),
            _ => return Err(element.error("a boolean must have one octet")),
        },
        Kind::Null if element.primitive()?.is_empty() => Value::Null,
        Kind::Null => return Err(element.error("a null must have no octets")),
        Kind::Integer(_) => Value::Integer(read_integer(element)?),
        Kind::Real => Value::Real(read_real(element)?),
        Kind::Bits(_) => Value::Bits(read_bits(element)?),
        Kind::Octets => Value::Octets(element.octets()?.into_owned()),
        Kind::Oid => Value::Oid(read_oid(element)?),
        Kind::RelativeOid => Value::Oid(Oid::new(read_arcs(element)?)),
        Kind::Text(string) => {
            let text = string.decode(&element.octets()?);
            Value::Text(text.ok_or_else(|| element.error(format!("the octets are not a {}", string.name())))?)
        }
        Kind::Broken(cause) => {
            return Err(element.error(format!("its definition is broken: {} ({})", cause.message, cause.span)));
        }
        _ => encoded(element)?,
    })
}

fn encoded(element: &Tlv<'_>) -> Result<Value, Error> {
    let mut octets = vec![];
    element.write_definite(&mut octets)?;
    Ok(Value::Open(Open::Encoded(octets)))
}

fn unknown_component(ty: TypeId, tag: Tag, octets: &[u8]) -> UnknownExtension {
    UnknownExtension { ty, identity: tag.to_string(), ber: Some(octets.to_vec()) }
}

fn no_component(offset: usize, tag: Tag) -> Box<Error> {
    Error::new(offset, format!("no component has the tag {tag} here")).into()
}

/// The index of the member that has this tag, or else of the first that accepts any tag.
fn find(schema: &Schema, members: &[Component], tag: Tag) -> Option<usize> {
    let taking = |any| members.iter().position(|member| takes(schema, member.ty, tag, any));
    taking(false).or_else(|| taking(true))
}

/// Whether a value of `ty` can begin with `tag`. An untagged open type counts only if `any` is set.
#[inline(always)]
pub(crate) fn takes(schema: &Schema, ty: TypeId, tag: Tag, any: bool) -> bool {
    match schema[ty].outer_tag() {
        Some(own) => own == tag,
        None => untagged_takes(schema, ty, tag, any),
    }
}

fn untagged_takes(schema: &Schema, ty: TypeId, tag: Tag, any: bool) -> bool {
    match schema.kind(ty) {
        Kind::Choice(alternatives) => alternatives.items.iter().any(|member| takes(schema, member.ty, tag, any)),
        kind => any && matches!(kind, Kind::Open),
    }
}

/// Whether `ty` is an untagged CHOICE to which a later version may add an alternative, which could have any tag.
fn takes_unknown_alternative(schema: &Schema, ty: TypeId) -> bool {
    let (None, Kind::Choice(alternatives)) = (schema[ty].outer_tag(), schema.kind(ty)) else { return false };
    alternatives.extensible || alternatives.items.iter().any(|member| takes_unknown_alternative(schema, member.ty))
}
