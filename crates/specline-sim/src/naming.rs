//! Uses the name bindings to decide where an object goes in the tree, and what it is named.

use itertools::Itertools;
use specline_asn1::{Oid, TypeId, ber};
use specline_gdmo::{Attribute, Class, Id, Model, NameBinding, ObjectName, Rdn};

use crate::tree::ManagedObject;
use crate::{invent, x721};

/// An attribute that names objects: its registration and its syntax.
pub(crate) type NamingAttribute = (Oid, TypeId);

/// The class that a request means by `oid`. If the user's definitions have their own edition of it, that one is used.
pub(crate) fn class_registered_as(model: &Model, oid: &Oid) -> Option<Id<Class>> {
    model.registered_as(oid).first().copied()
}

fn usable(model: &Model, attribute: Id<Attribute>) -> Option<NamingAttribute> {
    Some((model[attribute].head.known_oid()?.clone(), *model[attribute].syntax.as_ref().ok()?))
}

/// The attribute that names an object under this binding, unless its definition is broken.
pub(crate) fn attribute_of(model: &Model, binding: &NameBinding) -> Option<NamingAttribute> {
    usable(model, *binding.attribute.as_ref().ok()?)
}

/// The bindings that name objects of `class` by `attribute`.
pub(crate) fn bindings<'m>(
    model: &'m Model,
    class: Id<Class>,
    attribute: &Oid,
) -> impl Iterator<Item = &'m NameBinding> {
    model
        .bindings_of(class)
        .filter(move |binding| attribute_of(model, binding).is_some_and(|(own, _)| own == *attribute))
}

/// The bindings under which the element may name a new object itself. If none allows that, the class's other bindings
/// are used, preferring those that allow CREATE.
pub(crate) fn automatic_bindings(model: &Model, class: Id<Class>) -> Vec<&NameBinding> {
    model.bindings_of(class).max_set_by_key(|binding| (binding.names_automatically, binding.allows_create))
}

/// Whether an object can be the superior under this binding.
pub(crate) fn admits(model: &Model, binding: &NameBinding, superior: &ManagedObject) -> bool {
    superior.class.is_some_and(|class| binding.admits_superior(model, class))
}

/// The attribute that names an object of `class`. It is a binding's naming attribute, else an attribute of the class
/// whose label ends in `Id`, else one of X.721's.
pub(crate) fn own_attribute(model: &Model, class: Id<Class>) -> Option<NamingAttribute> {
    let fields = model[class].fields.iter().map(|field| field.attribute);
    let identifiers = fields.filter(|&attribute| model[attribute].head.name().ends_with("Id"));
    // The attribute must be able to number objects. M.3100's `signalId`, for example, identifies something else.
    let can_count = |(_, syntax): &NamingAttribute| invent::numbered(&model.schema, *syntax, 2).is_some();
    let is_discriminator =
        model[class].head.known_oid().is_some_and(|oid| x721::EVENT_FORWARDING_DISCRIMINATOR.is(oid));
    let standard = if is_discriminator { x721::DISCRIMINATOR_ID } else { x721::SYSTEM_ID };
    (model.bindings_of(class).find_map(|binding| attribute_of(model, binding)))
        .or_else(|| identifiers.filter_map(|attribute| usable(model, attribute)).find(can_count))
        .or_else(|| Some((standard.oid(), model.schema.built_in("INTEGER")?)))
}

/// The name under `superior` whose last RDN stands for `number`.
pub(crate) fn numbered(
    model: &Model,
    superior: &ObjectName,
    (oid, syntax): &NamingAttribute,
    number: u32,
) -> Option<ObjectName> {
    let value = ber::encode(&model.schema, *syntax, &invent::numbered(&model.schema, *syntax, number)?);
    Some(child(superior, Rdn { attribute: oid.clone(), value }))
}

pub(crate) fn child(superior: &ObjectName, rdn: Rdn) -> ObjectName {
    ObjectName(superior.0.iter().cloned().chain([rdn]).collect())
}

/// Guesses the class of a superior from the names. The superior is named by `attribute`, and contains an object of
/// class `contained` that is named by `inner`.
pub(crate) fn superior_class(model: &Model, contained: Id<Class>, inner: &Oid, attribute: &Oid) -> Option<Id<Class>> {
    let classes = || model.all::<Class>().map(|(id, _)| id);
    let bound = bindings(model, contained, inner).filter_map(|binding| binding.superior.clone().ok()).collect_vec();
    let subclasses = classes().filter(|&class| bound.iter().any(|&superior| model.is_a(class, superior)));
    let is_registered = |&class: &Id<Class>| model[class].head.known_oid().is_some();
    let has_attribute = |&class: &Id<Class>| {
        model[class].fields.iter().any(|field| model[field.attribute].head.known_oid() == Some(attribute))
    };
    (bound.iter().copied().chain(subclasses).chain(classes()).filter(is_registered).find(has_attribute))
        .or_else(|| bound.iter().copied().find(is_registered))
        .or_else(|| class_registered_as(model, &x721::SYSTEM.oid()))
}

/// The shortest chain of bindings from `class` up to a topmost class, or an empty one if there is none. The chain
/// begins with one of the bindings in `first`.
pub(crate) fn bindings_up_to_top<'m>(
    model: &'m Model,
    class: Id<Class>,
    first: &[&'m NameBinding],
) -> Vec<&'m NameBinding> {
    let mut ways = vec![(class, vec![])];
    let mut next = 0;
    while let Some((reached, way)) = ways.get(next).cloned() {
        if model.is_topmost(reached) {
            return way;
        }
        let onward = if way.is_empty() { first.to_vec() } else { model.bindings_of(reached).collect() };
        for binding in onward.into_iter().filter(|binding| attribute_of(model, binding).is_some()) {
            if let Ok(superior) = binding.superior
                && model[superior].head.known_oid().is_some()
                && ways.iter().all(|(seen, _)| *seen != superior)
            {
                ways.push((superior, [&way[..], &[binding]].concat()));
            }
        }
        next += 1;
    }
    vec![]
}
