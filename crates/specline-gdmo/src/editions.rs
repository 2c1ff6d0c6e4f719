//! Looks up definitions by the object identifiers that messages use.
//!
//! Several templates may be registered under one identifier, for example from two versions of a standard. They are
//! called its *editions*.

use rustc_hash::FxHashSet;
use specline_asn1::{Kind, Oid, TypeId};

use crate::{Attribute, Class, ClassMember, Field, Id, Model, Template};

/// Looks up the editions of a model's templates, and judges what an element sends by them.
pub struct DefinitionLookup<'m> {
    /// The model.
    pub model: &'m Model,
}

impl<'m> DefinitionLookup<'m> {
    /// The user's editions of a template. If the user's definitions have none, the built-in one.
    pub fn editions<T: Template>(&self, oid: &Oid) -> &'m [Id<T>] {
        let all = self.model.registered_as::<T>(oid);
        let user_count = all.partition_point(|&id| self.model.is_users(self.model[id].head()));
        all.get(..user_count.max(1)).unwrap_or_default()
    }

    /// The attribute's field in each edition of the class that has the attribute.
    pub fn fields(&self, class: &[Id<Class>], attribute: &Oid) -> impl Iterator<Item = &'m Field> {
        let model = self.model;
        let editions = model.registered_as::<Attribute>(attribute);
        class.iter().flat_map(move |&id| &model[id].fields).filter(move |field| editions.contains(&field.attribute))
    }

    /// Whether no part of the class's definition is missing. Only then is it certain that the class lacks whatever it
    /// does not list.
    pub fn is_complete(&self, class: &[Id<Class>]) -> bool {
        let is_complete = |class: &Class| {
            class.gaps.is_empty()
                && class.fields.iter().all(|field| self.model[field.attribute].head.registration.is_ok())
        };
        !class.is_empty() && class.iter().all(|&id| is_complete(&self.model[id]))
    }

    /// Whether it is certain that a class does not have an action or notification.
    pub fn lacks<T: Template>(&self, class: &[Id<Class>], offers: fn(&Class) -> &[ClassMember<T>], oid: &Oid) -> bool {
        let mut offered = class.iter().flat_map(|&id| offers(&self.model[id]));
        offered.all(|offer| self.model[offer.id].head().known_oid().is_some_and(|own| own != oid))
            && self.is_complete(class)
    }

    /// Whether any part of a type has a broken definition. If so, a value that does not decode may still be correct.
    pub fn has_broken_part(&self, ty: TypeId) -> bool {
        let schema = &self.model.schema;
        let mut seen = FxHashSet::default();
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            if schema.fault(ty).is_some() {
                return true;
            }
            if !seen.insert(ty) {
                continue;
            }
            match schema.kind(ty) {
                Kind::List { element, .. } => pending.push(*element),
                kind => pending.extend(kind.members().iter().map(|member| member.ty)),
            }
        }
        false
    }
}
