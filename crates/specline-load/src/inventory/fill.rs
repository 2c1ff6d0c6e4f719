//! Makes the objects of an inventory from its blocks, and fills in what those leave out.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use specline_asn1::{Oid, Tag, Value, ber};
use specline_element::defaults::{name_binding, package_list, starting_value};
use specline_element::{AttributeValue, Inventory, InventoryObject, global_form};
use specline_gdmo::{Class, Field, Id, Model, ObjectName, Package, PackageList, PackageUse, m3100, x721};

use super::attribute::Given;
use super::read::{Block, Listing};

/// All that the defaults of an object depend on, but for the value in its name.
#[derive(PartialEq, Eq, Hash)]
struct Shape {
    class: Id<Class>,
    /// The conditional packages that are present. `None` stands for all.
    packages: Option<Vec<Id<Package>>>,
    naming_attribute: Option<Oid>,
    superior: Option<Id<Class>>,
}

pub(super) fn inventory(model: &Model, listing: Listing) -> Inventory {
    let Listing { mut blocks, objects: listed, index } = listing;
    let classes = listed.iter().map(|(_, own)| blocks[own[0]].owner.class).collect_vec();
    let fabric = model.registered_as::<Class>(&m3100::FABRIC.oid());
    let is_fabric = |class: &Option<Id<Class>>| class.is_some_and(|own| fabric.iter().any(|&id| model.is_a(own, id)));
    let fabric = classes.iter().position(is_fabric).map(|at| listed[at].0.clone());
    let mut defaults = FxHashMap::default();
    let mut is_in_order = true;
    let mut objects = Vec::with_capacity(listed.len());
    for (position, (name, own)) in listed.into_iter().enumerate() {
        let superior = name.superior().and_then(|superior| index.get(&superior).copied());
        is_in_order &= superior.is_none_or(|superior| superior < position);
        let first = &mut blocks[own[0]];
        let class = first.class.clone();
        let owner = first.owner;
        // The lines of a discovered object serve no other, so they are moved and not copied.
        if owner.is_exact && own.len() == 1 && first.count == 1 && first.packages.is_none() {
            let values = std::mem::take(&mut first.given).into_iter();
            let attributes = values.filter_map(|given| if let Given::Value(held) = given { Some(held) } else { None });
            objects.push(InventoryObject { class, name, attributes: attributes.collect() });
            continue;
        }
        let own = own.iter().map(|&block| &blocks[block]).collect_vec();
        let mut attributes = vec![];
        if let Some(class) = owner.class.filter(|_| !owner.is_exact) {
            let shape = Shape {
                class,
                packages: packages_of(model, class, &name, &own),
                naming_attribute: name.0.last().map(|rdn| rdn.attribute.clone()),
                superior: superior.and_then(|superior| classes[superior]),
            };
            let made =
                defaults.entry(shape).or_insert_with_key(|shape| defaults_of(model, shape, &name, fabric.as_ref()));
            attributes.clone_from(made);
        }
        if let Some(rdn) = name.0.last().filter(|_| !owner.is_exact) {
            store(&mut attributes, &AttributeValue { attribute: rdn.attribute.clone(), value: rdn.value.clone() });
        }
        for block in own {
            if let (true, Some(class), Some(present)) = (owner.is_exact, owner.class, &block.packages) {
                let used = model[class].packages.iter().filter(|used| is_present(used, Some(present)));
                let value = package_list(model, used);
                store(&mut attributes, &AttributeValue { attribute: x721::PACKAGES.oid(), value });
            }
            for given in &block.given {
                match given {
                    Given::Value(held) => store(&mut attributes, held),
                    Given::Absent(attribute) => attributes.retain(|held| held.attribute != *attribute),
                }
            }
        }
        objects.push(InventoryObject { class, name, attributes });
    }
    if !is_in_order {
        objects.sort_by_key(|object| object.name.0.len());
    }
    Inventory { objects }
}

fn store(attributes: &mut Vec<AttributeValue>, new: &AttributeValue) {
    match attributes.iter_mut().find(|held| held.attribute == new.attribute) {
        Some(held) => held.value.clone_from(&new.value),
        None => attributes.push(new.clone()),
    }
}

fn is_present(used: &PackageUse, conditional: Option<&Vec<Id<Package>>>) -> bool {
    used.condition.is_none() || conditional.is_none_or(|present| present.contains(&used.package))
}

/// The conditional packages of an object, or `None` for all. Besides those that are stated, it has the packages that it
/// needs for `packages` itself, for its naming attribute, and for the attributes that are given.
fn packages_of(model: &Model, class: Id<Class>, name: &ObjectName, blocks: &[&Block]) -> Option<Vec<Id<Package>>> {
    let all = &model[class].packages;
    let values = || {
        let given = blocks.iter().flat_map(|block| &block.given);
        given.filter_map(|given| if let Given::Value(held) = given { Some(held) } else { None })
    };
    let mut present = blocks.iter().rev().find_map(|block| block.packages.clone()).or_else(|| {
        let list = PackageList::decode(Some(&values().rfind(|held| x721::PACKAGES.is(&held.attribute))?.value));
        Some(all.iter().filter(|used| list.has(model, used) != Some(false)).map(|used| used.package).collect())
    })?;
    let packages = x721::PACKAGES.oid();
    let naming = name.0.last().map(|rdn| &rdn.attribute);
    for attribute in values().map(|held| &held.attribute).chain(naming).chain([&packages]) {
        let is_it = |field: &Field| model[field.attribute].head.known_oid() == Some(attribute);
        let givers = all.iter().filter(|used| model[used.package].fields.iter().any(is_it)).collect_vec();
        if !givers.iter().any(|used| is_present(used, Some(&present))) {
            present.extend(givers.first().map(|used| used.package));
        }
    }
    Some(present)
}

/// The readable attributes of an object about which nothing more is said.
fn defaults_of(model: &Model, shape: &Shape, name: &ObjectName, fabric: Option<&ObjectName>) -> Vec<AttributeValue> {
    let class = shape.class;
    let has = |used: &PackageUse| is_present(used, shape.packages.as_ref());
    let is_readable =
        |field: &&Field| model.capabilities(class, field.attribute, has).is_some_and(|own| own.access.get);
    let default = |field: &Field| {
        let attribute = model[field.attribute].head.known_oid()?;
        let value = if x721::OBJECT_CLASS.is(attribute) {
            model[class].head.known_oid().map(global_form)
        } else if x721::NAME_BINDING.is(attribute) {
            name_binding(model, class, name, shape.superior).map(|binding| ber::encode_oid(Tag::OID, binding))
        } else if x721::PACKAGES.is(attribute) {
            Some(package_list(model, model[class].packages.iter().filter(|used| has(used))))
        } else if m3100::CROSS_CONNECTION_OBJECT_POINTER.is(attribute) {
            fabric.and_then(|fabric| idle_pointer(model, field, fabric))
        } else {
            None
        };
        let known = value.map(|value| AttributeValue { attribute: attribute.clone(), value });
        known.or_else(|| starting_value(model, class, field))
    };
    model[class].fields.iter().filter(is_readable).filter_map(default).collect()
}

/// The `crossConnectionObjectPointer` of a termination point that is not connected.
fn idle_pointer(model: &Model, field: &Field, fabric: &ObjectName) -> Option<Vec<u8>> {
    let syntax = field.syntax.clone().ok()?;
    let idle = model.schema.kind(syntax).member("notConnected")?;
    Some(ber::encode(&model.schema, syntax, &Value::choice(idle.name.clone(), model.name_as_value(idle.ty, fabric)?)))
}
