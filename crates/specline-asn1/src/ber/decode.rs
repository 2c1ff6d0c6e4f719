//! Decodes BER into values.

use super::Error;
use super::contents::{read_arcs, read_bits, read_integer, read_oid, read_real};
use super::tlv::{Reader, Tlv, normalized};
use crate::{Component, Kind, Members, Oid, Open, Schema, Tag, TypeId, Value};

/// Decodes one complete value into its canonical form. It does not check constraints: [`Schema::conform`] does.
pub fn decode(schema: &Schema, ty: TypeId, octets: &[u8]) -> Result<Value, Error> {
    value(schema, ty, Reader::new(octets).only()?, &mut vec![])
        .and_then(|value| schema.decoded(crate::Encoding::Ber, ty, value, &mut vec![]))
}

/// The value that `octets` begin with, and the length of its encoding.
pub(crate) fn read(schema: &Schema, ty: TypeId, octets: &[u8], depth: usize) -> Result<(Value, usize), Error> {
    let element = Reader::at_depth(octets, depth).element()?;
    Ok((value(schema, ty, element, &mut vec![])?, element.whole.len()))
}

/// The encodings of the components that a later version of the type has added, which [`decode`] leaves out. They are
/// normalized and sorted, so that two such lists can be compared.
pub fn unknown_additions(schema: &Schema, ty: TypeId, octets: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
    let mut additions = vec![];
    value(schema, ty, Reader::new(octets).only()?, &mut additions)?;
    let mut additions = additions.into_iter().map(normalized).collect::<Result<Vec<_>, _>>()?;
    additions.sort();
    Ok(additions)
}

/// The encodings of the components that the type does not define.
type Additions<'a> = Vec<&'a [u8]>;

fn value<'a>(schema: &Schema, ty: TypeId, mut element: Tlv<'a>, additions: &mut Additions<'a>) -> Result<Value, Error> {
    let kind = schema.kind(ty);
    let mismatch = |element: Tlv<'_>, wanted: &dyn std::fmt::Display| {
        element.error(format!("expected {wanted} for {}, found {}", schema.type_name(ty), element.tag))
    };
    for wrapper in &schema[ty].wrappers {
        element = if element.tag == *wrapper { element.only_child()? } else { return Err(mismatch(element, wrapper)) };
    }
    if let Some(tag) = schema[ty].tag.filter(|&tag| tag != element.tag) {
        return Err(mismatch(element, &tag));
    }
    Ok(match kind {
        Kind::Boolean => match element.primitive()? {
            [octet] => Value::Boolean(*octet != 0),
            _ => return Err(element.error("a boolean must have one octet")),
        },
        Kind::Null if element.primitive()?.is_empty() => Value::Null,
        Kind::Null => return Err(element.error("a null must have no octets")),
        Kind::Integer(_) => Value::Integer(read_integer(&element)?),
        Kind::Enumerated(members) => {
            let number = read_integer(&element)?;
            let item = members.items.iter().find(|item| item.number == number);
            item.map_or(Value::Integer(number), |item| Value::Enumerated(item.name.clone()))
        }
        Kind::Real => Value::Real(read_real(&element)?),
        Kind::Bits(_) => Value::Bits(read_bits(&element)?),
        Kind::Octets => Value::Octets(element.octets()?.into_owned()),
        Kind::Oid => Value::Oid(read_oid(&element)?),
        Kind::RelativeOid => Value::Oid(Oid::new(read_arcs(&element)?)),
        Kind::Text(string) => {
            let text = string.decode(&element.octets()?);
            Value::Text(text.ok_or_else(|| element.error(format!("the octets are not a {}", string.name())))?)
        }
        Kind::Record { is_set, components } => record(schema, *is_set, components, element, additions)?,
        &Kind::List { element: each, .. } => Value::List(
            element.children()?.map(|child| value(schema, each, child?, additions)).collect::<Result<_, _>>()?,
        ),
        Kind::Choice(alternatives) => {
            let items = &alternatives.items;
            let known = find(schema, items, element.tag).map(|index| &items[index]);
            if known.is_none() && alternatives.extensible {
                return encoded(element);
            }
            let alternative = known.or_else(|| items.iter().find(|item| takes_unknown_alternative(schema, item.ty)));
            let alternative = alternative.ok_or_else(|| mismatch(element, &"the tag of an alternative"))?;
            Value::choice(alternative.name.clone(), value(schema, alternative.ty, element, additions)?)
        }
        Kind::Open => encoded(element)?,
        Kind::Broken(cause) => {
            return Err(element.error(format!("its definition is broken: {} ({})", cause.message, cause.span)));
        }
    })
}

fn encoded(element: Tlv<'_>) -> Result<Value, Error> {
    let mut octets = vec![];
    element.write_definite(&mut octets)?;
    Ok(Value::Open(Open::Encoded(octets)))
}

/// The values of a record's components, in the order of its type.
type Slots = Vec<Option<Value>>;

fn record<'a>(
    schema: &Schema,
    is_set: bool,
    components: &Members<Component>,
    whole: Tlv<'a>,
    additions: &mut Additions<'a>,
) -> Result<Value, Error> {
    let items = &components.items;
    let values = if is_set {
        set(schema, components, whole, additions)?
    } else {
        sequence(schema, components, whole, additions)?
    };
    if let Some((_, message)) = Component::first_missing(items, |index| values[index].is_some()) {
        return Err(whole.error(message));
    }
    Ok(Value::Record(items.iter().zip(values).filter_map(|(item, value)| Some((item.name.clone(), value?))).collect()))
}

fn sequence<'a>(
    schema: &Schema,
    components: &Members<Component>,
    whole: Tlv<'a>,
    additions: &mut Additions<'a>,
) -> Result<Slots, Error> {
    let items = &components.items;
    // Additions from later versions come after the known additions, and before the rest of the root.
    let insertion_point = items.partition_point(|item| !item.follows_additions);
    let mut values = vec![None; items.len()];
    let mut next = 0;
    let mut is_among_unknown_additions = false;
    for element in whole.children()? {
        let element = element?;
        let due = (next..items.len()).find(|&index| !items[index].may_be_missing());
        let candidates = &items[next..due.map_or(items.len(), |due| due + 1)];
        let mut found = find(schema, candidates, element.tag);
        if found.is_none() {
            // An addition may not have the tag of an optional component just before it, so such a tag is a repeated
            // component. An addition may have the tag of any other component.
            let optional_before = || items[..insertion_point].iter().rev().take_while(|item| item.may_be_missing());
            let is_repeat = || optional_before().any(|item| takes(schema, item.ty, element.tag, false));
            let is_at_insertion_point = next <= insertion_point && due.is_none_or(|due| due >= insertion_point);
            if components.extensible && is_at_insertion_point && (is_among_unknown_additions || !is_repeat()) {
                next = insertion_point;
                is_among_unknown_additions = true;
                additions.push(element.whole);
                continue;
            }
            found = candidates.iter().rposition(|item| takes_unknown_alternative(schema, item.ty));
        }
        let Some(index) = found.map(|index| next + index) else {
            return Err(match due {
                Some(due) => element.error(format!("expected `{}`, found {}", items[due].name, element.tag)),
                None => no_component(&element),
            });
        };
        values[index] = Some(value(schema, items[index].ty, element, additions)?);
        next = index + 1;
    }
    Ok(values)
}

fn set<'a>(
    schema: &Schema,
    components: &Members<Component>,
    whole: Tlv<'a>,
    additions: &mut Additions<'a>,
) -> Result<Slots, Error> {
    let items = &components.items;
    let mut values = vec![None; items.len()];
    let mut unknown = vec![];
    for element in whole.children()? {
        let element = element?;
        let Some(index) = find(schema, items, element.tag) else {
            // Each component can take at most one unknown element, and one more is enough to cause an error. So there
            // is no need to keep more.
            if unknown.len() <= items.len() {
                unknown.push(element);
            } else {
                additions.push(element.whole);
            }
            continue;
        };
        if values[index].replace(value(schema, items[index].ty, element, additions)?).is_some() {
            return Err(element.error(format!("`{}` appears twice", items[index].name)));
        }
    }
    // An unknown element may be a new alternative of an extensible CHOICE. That is decided last, when it is clear which
    // components are still without a value.
    for element in unknown {
        let vacant = (0..items.len()).filter(|&index| values[index].is_none());
        let choices = vacant.filter(|&index| takes_unknown_alternative(schema, items[index].ty));
        match choices.min_by_key(|&index| items[index].may_be_missing()) {
            Some(index) if !(components.extensible && items[index].may_be_missing()) => {
                values[index] = Some(value(schema, items[index].ty, element, additions)?);
            }
            _ if components.extensible => additions.push(element.whole),
            _ => return Err(no_component(&element)),
        }
    }
    Ok(values)
}

fn no_component(element: &Tlv<'_>) -> Error {
    element.error(format!("no component has the tag {} here", element.tag))
}

/// The index of the member that has this tag, or else of the first that accepts any tag.
fn find(schema: &Schema, members: &[Component], tag: Tag) -> Option<usize> {
    let taking = |any| members.iter().position(|member| takes(schema, member.ty, tag, any));
    taking(false).or_else(|| taking(true))
}

fn takes(schema: &Schema, ty: TypeId, tag: Tag, any: bool) -> bool {
    match (schema[ty].outer_tag(), schema.kind(ty)) {
        (Some(own), _) => own == tag,
        (None, Kind::Choice(alternatives)) => {
            alternatives.items.iter().any(|member| takes(schema, member.ty, tag, any))
        }
        (None, kind) => any && matches!(kind, Kind::Open),
    }
}

/// Whether `ty` is an untagged CHOICE to which a later version may add an alternative, which could have any tag.
fn takes_unknown_alternative(schema: &Schema, ty: TypeId) -> bool {
    let (None, Kind::Choice(alternatives)) = (schema[ty].outer_tag(), schema.kind(ty)) else { return false };
    alternatives.extensible || alternatives.items.iter().any(|member| takes_unknown_alternative(schema, member.ty))
}
