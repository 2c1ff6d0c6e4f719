//! What name bindings say about one object, whose class and name are known.

use crate::{Class, ContainedObjects, Id, Model, NameBinding, ObjectName};

impl Model {
    /// The bindings that could give an object of `class` this name: those that name by its last attribute.
    pub fn bindings_of_name(&self, class: Id<Class>, name: &ObjectName) -> Vec<&NameBinding> {
        let Some(rdn) = name.0.last() else { return vec![] };
        let names_it = |binding: &&NameBinding| {
            binding.attribute.as_ref().is_ok_and(|&id| self[id].head.known_oid() == Some(&rdn.attribute))
        };
        self.bindings_of(class).filter(names_it).collect()
    }
}

impl NameBinding {
    /// Whether an object under any one of these bindings must be empty before it is deleted. That holds too when it
    /// is deleted with an object above it, whatever that one's binding says.
    pub fn all_demand_emptiness(bindings: &[&Self]) -> bool {
        !bindings.is_empty() && bindings.iter().all(|binding| binding.contained == ContainedObjects::PreventDeletion)
    }
}
