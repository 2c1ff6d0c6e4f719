//! Finds the name bindings that apply to an object whose class and name are known.

use crate::{Class, ContainedObjects, Id, Model, NameBinding, ObjectName};

impl Model {
    /// The bindings of `class` whose naming attribute is the one in the last step of `name`.
    pub fn bindings_of_name(&self, class: Id<Class>, name: &ObjectName) -> Vec<&NameBinding> {
        let Some(rdn) = name.0.last() else { return vec![] };
        let names_it = |binding: &&NameBinding| {
            binding.attribute.as_ref().is_ok_and(|&id| self[id].head.known_oid() == Some(&rdn.attribute))
        };
        self.bindings_of(class).filter(names_it).collect()
    }
}

impl NameBinding {
    /// Whether each of these bindings forbids deleting an object that still contains others. False if there are none.
    ///
    /// The ban also holds when the object would be deleted along with a superior, whatever the superior's binding says.
    pub fn all_demand_emptiness(bindings: &[&Self]) -> bool {
        !bindings.is_empty() && bindings.iter().all(|binding| binding.contained == ContainedObjects::PreventDeletion)
    }
}
