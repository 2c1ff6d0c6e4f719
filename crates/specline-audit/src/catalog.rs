//! The definitions, by the object identifiers that messages name them with.

use rustc_hash::FxHashSet;
use specline_asn1::{Kind, Oid, TypeId};
use specline_gdmo::{Attribute, Class, ClassMember, Field, Id, Model, Template};

pub(crate) struct Catalog<'m> {
    pub model: &'m Model,
}

impl<'m> Catalog<'m> {
    /// The editions of a template that the folder holds, or else the built-in one.
    pub(crate) fn editions<T: Template>(&self, oid: &Oid) -> &'m [Id<T>] {
        let all = self.model.registered_as::<T>(oid);
        let users = all.partition_point(|&id| self.model.is_users(self.model[id].head()));
        all.get(..users.max(1)).unwrap_or_default()
    }

    /// How each edition of a class has an attribute.
    pub(crate) fn fields(&self, class: &[Id<Class>], attribute: &Oid) -> impl Iterator<Item = &'m Field> {
        let (model, editions) = (self.model, self.model.registered_as::<Attribute>(attribute));
        class.iter().flat_map(move |&id| &model[id].fields).filter(move |field| editions.contains(&field.attribute))
    }

    /// Whether a class is known whole, so that what it does not list it does not have.
    pub(crate) fn is_complete(&self, class: &[Id<Class>]) -> bool {
        let is_complete = |class: &Class| {
            class.gaps.is_empty()
                && class.fields.iter().all(|field| self.model[field.attribute].head.registration.is_ok())
        };
        !class.is_empty() && class.iter().all(|&id| is_complete(&self.model[id]))
    }

    /// Whether it is certain that a class does not have an action or notification.
    pub(crate) fn lacks<T: Template>(
        &self,
        class: &[Id<Class>],
        offers: fn(&Class) -> &[ClassMember<T>],
        oid: &Oid,
    ) -> bool {
        let mut offered = class.iter().flat_map(|&id| offers(&self.model[id]));
        offered.all(|offer| self.model[offer.id].head().known_oid().is_some_and(|own| own != oid))
            && self.is_complete(class)
    }

    /// Whether any part of a type has a broken definition, which may be why a value does not decode.
    pub(crate) fn reaches_fault(&self, ty: TypeId) -> bool {
        let (schema, mut seen, mut due) = (&self.model.schema, FxHashSet::default(), vec![ty]);
        while let Some(ty) = due.pop() {
            match schema.kind(ty) {
                _ if schema.fault(ty).is_some() => return true,
                _ if !seen.insert(ty) => {}
                Kind::List { element, .. } => due.push(*element),
                kind => due.extend(kind.members().iter().map(|member| member.ty)),
            }
        }
        false
    }
}
