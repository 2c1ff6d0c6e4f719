//! The values that an object has where nobody gives any. The simulator and written inventories share them.

use specline_asn1::{Oid, Tag, Value, ber};
use specline_gdmo::{Class, Field, Id, Model, NameBinding, ObjectName, PackageUse, x721};

use crate::{AttributeValue, invent};

/// The value that an attribute starts with: its initial value, else its default, else a made-up one. `None` if its
/// definition is broken, or permits no value.
pub fn starting_value(model: &Model, class: Id<Class>, field: &Field) -> Option<AttributeValue> {
    let attribute = model[field.attribute].head.known_oid()?.clone();
    let syntax = *field.syntax.as_ref().ok()?;
    if x721::PACKAGES.is(&attribute) {
        return Some(AttributeValue { attribute, value: package_list(model, model[class].packages.iter()) });
    }
    let counts_records = x721::CURRENT_LOG_SIZE.is(&attribute) || x721::NUMBER_OF_RECORDS.is(&attribute);
    let of_empty_log = counts_records.then(|| Value::integer(0));
    let stated = [&field.initial, &field.default, &of_empty_log].into_iter().flatten().cloned();
    let value =
        invent::first_conforming(&model.schema, syntax, stated).or_else(|| invent::value(&model.schema, syntax))?;
    Some(AttributeValue { attribute, value: ber::encode(&model.schema, syntax, &value) })
}

/// The encoded value of a `packages` attribute that lists these packages.
pub fn package_list<'m>(model: &Model, packages: impl Iterator<Item = &'m PackageUse>) -> Vec<u8> {
    let registered = packages.filter_map(|used| model[used.package].head.known_oid());
    let mut members: Vec<_> = registered.map(|oid| ber::encode_oid(Tag::OID, oid)).collect();
    members.sort();
    members.dedup();
    let mut list = vec![];
    ber::write_nested(Tag::SET, &mut list, |out| out.extend(members.concat()));
    list
}

/// The registration of the binding that names an object. One that admits the class of its `superior` is preferred.
pub fn name_binding<'m>(
    model: &'m Model,
    class: Id<Class>,
    name: &ObjectName,
    superior: Option<Id<Class>>,
) -> Option<&'m Oid> {
    let admits = |binding: &NameBinding| superior.is_some_and(|superior| binding.admits_superior(model, superior));
    let mut bindings = model.bindings_of_name(class, name);
    bindings.sort_by_key(|binding| !admits(binding));
    bindings.into_iter().find_map(|binding| binding.head.known_oid())
}
