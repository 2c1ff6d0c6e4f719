//! Finds the name bindings that apply to an object whose class and name are known.

use crate::{Class, ContainedObjects, Field, Id, Model, NameBinding, ObjectName};

impl Model {
    /// The bindings of `class` whose naming attribute is the one in the last step of `name`.
    pub fn bindings_of_name(&self, class: Id<Class>, name: &ObjectName) -> Vec<&NameBinding> {
        let Some(rdn) = name.0.last() else { return vec![] };
        let names_it = |binding: &&NameBinding| {
            binding.attribute.as_ref().is_ok_and(|&id| self[id].head.known_oid() == Some(&rdn.attribute))
        };
        self.bindings_of(class).filter(names_it).collect()
    }

    /// Whether a CREATE with no reference object must give this attribute. It need not give the naming attribute, whose
    /// value is in the object's name.
    pub fn must_be_given(&self, class: Id<Class>, field: &Field) -> bool {
        let names_it = self.bindings_of(class).any(|binding| binding.attribute.as_ref().ok() == Some(&field.attribute));
        self.mandatory_access(class, field.attribute).at_creation() && !field.is_initialized && !names_it
    }

    /// Whether objects of this class are at the top of an element's own tree, even if a network's tree has objects
    /// above them.
    pub fn is_topmost(&self, class: Id<Class>) -> bool {
        let mut line = std::iter::once(&class).chain(&self[class].ancestors);
        self.mib_class(class).is_some()
            || self.bindings_of(class).next().is_none()
            || line.any(|&own| matches!(self[own].head.name(), "managedElement" | "system"))
    }
}

impl NameBinding {
    /// Whether an object of `class` can be the superior under this binding. Any edition of the bound class will do.
    pub fn admits_superior(&self, model: &Model, class: Id<Class>) -> bool {
        let Ok(bound) = self.superior else { return false };
        let wanted = model[bound].head.known_oid();
        let is_bound = |own: Id<Class>| own == bound || wanted.is_some() && model[own].head.known_oid() == wanted;
        is_bound(class) || self.superior_subclasses && model[class].ancestors.iter().any(|&above| is_bound(above))
    }

    /// Whether each of these bindings forbids deleting an object that still contains others. False if there are none.
    ///
    /// The ban also holds when the object would be deleted along with a superior, whatever the superior's binding says.
    pub fn all_demand_emptiness(bindings: &[&Self]) -> bool {
        !bindings.is_empty() && bindings.iter().all(|binding| binding.contained == ContainedObjects::PreventDeletion)
    }
}
