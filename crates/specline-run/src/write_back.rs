//! Works out the modifications that give an attribute its saved value back, and tests whether it has that value again.

use itertools::Itertools;
use specline_asn1::{Schema, TypeId, ber};
use specline_element::{AttributeValue, Modification, ModifyOperator};
use specline_gdmo::Model;
use specline_procedure::RestoreMethod;

use crate::describe;

/// Whether `now` is the saved value, including any extensions that the model does not know.
pub(crate) fn is_restored(model: &Model, saved: &AttributeValue, now: &[u8]) -> bool {
    let syntax = describe::attribute_syntax(model, &saved.attribute);
    saved.value == now || syntax.is_some_and(|ty| is_same_with_extensions(&model.schema, ty, &saved.value, now))
}

/// Whether two encodings have the same value and the same unknown extensions.
fn is_same_with_extensions(schema: &Schema, ty: TypeId, one: &[u8], other: &[u8]) -> bool {
    let read = |octets| ber::decode(schema, ty, octets).ok().zip(ber::unknown_additions(schema, ty, octets).ok());
    if one == other {
        return true;
    }
    let (Some((one_value, one_extensions)), Some((other_value, other_extensions))) = (read(one), read(other)) else {
        return false;
    };
    schema.same(ty, &one_value, &other_value) && one_extensions == other_extensions
}

/// The modifications that take an attribute from the value that it holds `now` to the saved value.
pub(crate) fn modifications(
    model: &Model,
    saved: &AttributeValue,
    way: RestoreMethod,
    now: Option<&[u8]>,
) -> Vec<Modification> {
    let changes = match way {
        RestoreMethod::Members => {
            now.and_then(|now| by_members(model, saved, now)).filter(|changes| !changes.is_empty())
        }
        RestoreMethod::Reset => Some(vec![(ModifyOperator::SetToDefault, None)]),
        RestoreMethod::Replace => None,
    };
    let changes = changes.unwrap_or_else(|| vec![(ModifyOperator::Replace, Some(saved.value.clone()))]);
    let modification = |(operator, value)| Modification { operator, attribute: saved.attribute.clone(), value };
    changes.into_iter().map(modification).collect()
}

/// Removes the surplus members of a set and adds the missing ones, each in the octets in which it was read.
///
/// Removals and additions alternate where that is needed to keep the set within its SIZE. For example, a set that must
/// not be empty goes from `{ a }` to `{ b }` by adding `b` before it removes `a`.
fn by_members(model: &Model, saved: &AttributeValue, now: &[u8]) -> Option<Vec<(ModifyOperator, Option<Vec<u8>>)>> {
    let schema = &model.schema;
    let ty = describe::attribute_syntax(model, &saved.attribute)?;
    let element = schema.kind(ty).element()?;
    let due = members(schema, ty, &saved.value)?;
    let held = members(schema, ty, now)?;
    let is_in =
        |set: &[&[u8]], member: &[u8]| set.iter().any(|own| is_same_with_extensions(schema, element, member, own));
    let mut surplus = held.iter().copied().filter(|member| !is_in(&due, member)).collect_vec();
    let mut missing = due.iter().copied().filter(|member| !is_in(&held, member)).collect_vec();
    let mut size = held.len();
    let due_size = size - surplus.len() + missing.len();
    let least = RestoreMethod::least_members(model, ty).min(size).min(due_size);
    let most = size.max(due_size).max(least + 1);
    let mut changes = vec![];
    while !surplus.is_empty() || !missing.is_empty() {
        let removed = surplus.drain(..surplus.len().min(size - least)).collect_vec();
        size -= removed.len();
        let added = missing.drain(..missing.len().min(most - size)).collect_vec();
        size += added.len();
        for (operator, members) in [(ModifyOperator::RemoveValues, removed), (ModifyOperator::AddValues, added)] {
            if !members.is_empty() {
                changes.push((operator, Some(set_of(schema, ty, &members))));
            }
        }
    }
    Some(changes)
}

/// The encodings of a set's members.
fn members<'o>(schema: &Schema, ty: TypeId, octets: &'o [u8]) -> Option<Vec<&'o [u8]>> {
    let whole = ber::Reader::new(octets).only().ok()?;
    let set = schema[ty].wrappers.iter().try_fold(whole, |outer, _| outer.only_child().ok())?;
    set.children().ok()?.map(|member| Some(member.ok()?.whole)).collect()
}

/// The encoding of a set that has these members.
fn set_of(schema: &Schema, ty: TypeId, members: &[&[u8]]) -> Vec<u8> {
    let tags = schema[ty].wrappers.iter().chain(&schema[ty].tag).rev();
    tags.fold(members.concat(), |contents, &tag| {
        let mut octets = vec![];
        ber::write_nested(tag, &mut octets, |out| out.extend(contents));
        octets
    })
}
