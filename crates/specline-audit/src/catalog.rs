//! The definitions, by the object identifiers that messages name them with.

use rustc_hash::{FxHashMap, FxHashSet};
use specline_asn1::{Kind, Oid, TypeId};
use specline_gdmo::{Action, Attribute, Class, Field, Id, Model, Notification, Offer, Template};

pub(crate) struct Catalog<'m> {
    pub model: &'m Model,
    pub classes: Register<Class>,
    pub attributes: Register<Attribute>,
    pub actions: Register<Action>,
    pub notifications: Register<Notification>,
}

/// The templates of one kind. A folder may hold several editions of one, and the user's hide the built-in one.
pub(crate) struct Register<T>(FxHashMap<Oid, Vec<Id<T>>>);

impl<T: Template> Register<T> {
    fn new(model: &Model) -> Self {
        let mut register = FxHashMap::<Oid, Vec<Id<T>>>::default();
        let (users, built_in): (Vec<_>, Vec<_>) = model.all::<T>().partition(|(_, own)| model.is_users(own.head()));
        for (id, template) in users.into_iter().chain(built_in) {
            let Some(oid) = template.head().known_oid() else { continue };
            let editions = register.entry(oid.clone()).or_default();
            if editions.is_empty() || model.is_users(template.head()) {
                editions.push(id);
            }
        }
        Self(register)
    }

    pub(crate) fn editions(&self, oid: &Oid) -> &[Id<T>] {
        self.0.get(oid).map_or(&[], Vec::as_slice)
    }
}

impl<'m> Catalog<'m> {
    pub(crate) fn new(model: &'m Model) -> Self {
        Self {
            model,
            classes: Register::new(model),
            attributes: Register::new(model),
            actions: Register::new(model),
            notifications: Register::new(model),
        }
    }

    /// How each edition of a class has an attribute.
    pub(crate) fn fields(&self, class: &[Id<Class>], attribute: &Oid) -> impl Iterator<Item = &'m Field> {
        let (model, editions) = (self.model, self.model.attributes_registered_as(attribute));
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
    pub(crate) fn lacks<T: Template>(&self, class: &[Id<Class>], offers: fn(&Class) -> &[Offer<T>], oid: &Oid) -> bool {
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

    /// The label of a template, or else its identifier.
    pub(crate) fn label<T: Template>(&self, register: &Register<T>, oid: &Oid) -> String {
        register.editions(oid).first().map_or_else(|| oid.to_string(), |&id| self.model[id].head().name().to_owned())
    }
}
