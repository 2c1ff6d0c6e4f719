//! The managed objects, by name.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use specline_asn1::{Oid, Tag, ber};
use specline_element::defaults::{name_binding, starting_value};
use specline_element::{AttributeValue, Inventory, InventoryObject, global_form};
use specline_gdmo::{Class, Field, Id, Model, ObjectName};

use crate::fault::Fault;
use crate::naming::{self, NamingAttribute};
use crate::profile::ProfileState;
use crate::x721;

/// Why an object exists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ObjectOrigin {
    /// A manager, a rule or an action created it.
    Created,
    /// An inventory lists it.
    Listed,
    /// The simulator made it up, because a trigger addresses it.
    Provided,
    /// The simulator made it up to contain an object that a trigger addresses. Its class is a guess.
    Guessed,
}

#[derive(Clone, Debug)]
pub(crate) struct ManagedObject {
    pub class_oid: Oid,
    /// `None` if an inventory gives a class that the model lacks.
    pub class: Option<Id<Class>>,
    pub attributes: Vec<AttributeValue>,
    pub origin: ObjectOrigin,
}

impl ManagedObject {
    pub(crate) fn value(&self, attribute: &Oid) -> Option<&[u8]> {
        self.attributes.iter().find(|held| held.attribute == *attribute).map(|held| &held.value[..])
    }

    pub(crate) fn store(&mut self, attribute: &Oid, value: Vec<u8>) {
        match self.attributes.iter_mut().find(|held| held.attribute == *attribute) {
            Some(held) => held.value = value,
            None => self.attributes.push(AttributeValue { attribute: attribute.clone(), value }),
        }
    }

    /// The declaration of an attribute in the object's class.
    pub(crate) fn field<'m>(&self, model: &'m Model, attribute: &Oid) -> Option<&'m Field> {
        model[self.class?].fields.iter().find(|field| model[field.attribute].head.known_oid() == Some(attribute))
    }

    /// Whether the object is of the class with this registration, or of a subclass.
    pub(crate) fn is_a(&self, model: &Model, class: &Oid) -> bool {
        let mut ancestors = self.class.iter().flat_map(|&own| &model[own].ancestors);
        self.class_oid == *class || ancestors.any(|&ancestor| model[ancestor].head.known_oid() == Some(class))
    }

    pub(crate) fn is_discriminator(&self, model: &Model) -> bool {
        self.is_a(model, &x721::EVENT_FORWARDING_DISCRIMINATOR.oid())
    }
}

#[derive(Default)]
pub(crate) struct Tree {
    /// Names are ordered so that an object's contents come right after it.
    objects: BTreeMap<ObjectName, ManagedObject>,
    discriminators: BTreeSet<ObjectName>,
    /// The attributes that an object of each class starts with. They are made up when the first such object is.
    prototypes: FxHashMap<Id<Class>, Vec<AttributeValue>>,
    /// A cache for [`Tree::instance_of`]. An entry's object may have been deleted since.
    instances: FxHashMap<Id<Class>, ObjectName>,
    /// The faults that say that an attribute or an action does not exist.
    absences: Vec<Fault>,
    pub profile: ProfileState,
}

impl Tree {
    pub(crate) fn get(&self, name: &ObjectName) -> Option<&ManagedObject> {
        self.objects.get(name)
    }

    pub(crate) fn get_mut(&mut self, name: &ObjectName) -> Option<&mut ManagedObject> {
        self.objects.get_mut(name)
    }

    /// Whether the tree is so large that managers may create no more objects.
    pub(crate) fn is_full(&self) -> bool {
        self.objects.len() >= 100_000
    }

    /// The object of this name, if there is one, and all under it.
    pub(crate) fn subtree<'t>(
        &'t self,
        base: &ObjectName,
    ) -> impl Iterator<Item = (&'t ObjectName, &'t ManagedObject)> {
        self.objects.range(base.clone()..).take_while(move |(name, _)| base.contains(name))
    }

    pub(crate) fn discriminators(&self) -> impl Iterator<Item = &ManagedObject> {
        self.discriminators.iter().filter_map(|name| self.get(name))
    }

    /// Some object of this class or a subclass.
    pub(crate) fn instance_of(&mut self, model: &Model, class: Id<Class>) -> Option<&ObjectName> {
        let oid = model[class].head.known_oid()?;
        let known = self.instances.get(&class).and_then(|name| self.objects.get(name));
        if !known.is_some_and(|object| object.is_a(model, oid)) {
            let (name, _) = self.objects.iter().find(|(_, object)| object.is_a(model, oid))?;
            self.instances.insert(class, name.clone());
        }
        self.instances.get(&class)
    }

    /// The first numbered name under `superior` that no object has, and that is not `reserved`.
    pub(crate) fn free_name(
        &self,
        model: &Model,
        superior: &ObjectName,
        attribute: &NamingAttribute,
        reserved: &[ObjectName],
    ) -> Option<ObjectName> {
        /// How many of the numbers tried may lie outside the attribute's range.
        const SLACK: u32 = 1000;
        let numbers = 1..=u32::try_from(self.objects.len()).ok()?.saturating_add(SLACK);
        let mut names = numbers.chain([0]).filter_map(|number| naming::numbered(model, superior, attribute, number));
        names.find(|name| self.get(name).is_none() && !reserved.contains(name))
    }

    pub(crate) fn insert(&mut self, model: &Model, name: ObjectName, object: ManagedObject) {
        if self.objects.contains_key(&name) {
            self.profile.remove(&name);
        }
        self.profile.add(model, &name, &object);
        if object.is_discriminator(model) {
            self.discriminators.insert(name.clone());
        }
        self.objects.insert(name, object);
    }

    pub(crate) fn remove(&mut self, name: &ObjectName) {
        self.profile.remove(name);
        self.discriminators.remove(name);
        self.objects.remove(name);
    }

    /// Removes an object and all that it contains.
    pub(crate) fn remove_subtree(&mut self, top: &ObjectName) {
        let names: Vec<_> = self.subtree(top).map(|(name, _)| name.clone()).collect();
        for name in &names {
            self.remove(name);
        }
    }

    /// The attributes that an object of this class starts with.
    pub(crate) fn prototype(&mut self, model: &Model, class: Id<Class>) -> &[AttributeValue] {
        self.prototypes.entry(class).or_insert_with(|| {
            model[class].fields.iter().filter_map(|field| starting_value(model, class, field)).collect()
        })
    }

    /// The attributes of every object of a class or its subclasses, and those that new ones start with.
    pub(crate) fn attributes_of_all(
        &mut self,
        model: &Model,
        class: Id<Class>,
    ) -> impl Iterator<Item = &mut AttributeValue> {
        let objects = self.objects.values_mut().filter_map(|object| object.class.zip(Some(&mut object.attributes)));
        let prototypes = self.prototypes.iter_mut().map(|(&own, attributes)| (own, attributes));
        objects.chain(prototypes).filter(move |&(own, _)| model.is_a(own, class)).flat_map(|(_, attributes)| attributes)
    }

    /// A new object with its starting values, which is not in the tree yet. `None` if the class has no registration.
    pub(crate) fn new_object(
        &mut self,
        model: &Model,
        class: Id<Class>,
        name: &ObjectName,
        origin: ObjectOrigin,
    ) -> Option<ManagedObject> {
        let class_oid = model[class].head.known_oid()?.clone();
        let attributes = self.prototype(model, class).to_vec();
        let mut object = ManagedObject { class_oid, class: Some(class), attributes, origin };
        object.store(&x721::OBJECT_CLASS.oid(), global_form(&object.class_oid));
        // With local names, the name of the top object is empty.
        if let Some(rdn) = name.0.last() {
            // The name of a MIB's row has the values of its index, of which some may be its own columns.
            match model.index_of(name) {
                Some(index) => {
                    for column in index {
                        if object.value(&column.attribute).is_some() {
                            object.store(&column.attribute, column.value);
                        }
                    }
                }
                None => object.store(&rdn.attribute, rdn.value.clone()),
            }
            let superior = name.superior().and_then(|superior| self.get(&superior)?.class);
            let binding = name_binding(model, class, name, superior);
            if let Some(binding) = binding.filter(|_| object.value(&x721::NAME_BINDING.oid()).is_some()) {
                object.store(&x721::NAME_BINDING.oid(), ber::encode_oid(Tag::OID, binding));
            }
        }
        for fault in &self.absences {
            object.lose_packages(model, name, fault);
        }
        Some(object)
    }

    /// Makes present and future objects lack the conditional packages whose attribute or action a fault denies. Objects
    /// from an inventory keep the `packages` that it gives.
    pub(crate) fn imitate_absence(&mut self, model: &Model, fault: Fault) {
        for (name, object) in self.objects.iter_mut().filter(|(_, object)| object.origin != ObjectOrigin::Listed) {
            object.lose_packages(model, name, &fault);
        }
        self.absences.push(fault);
    }

    /// Adds an object from an inventory. Its unreadable attributes get made-up values, unless they are conditional.
    pub(crate) fn copy(&mut self, model: &Model, listed: &InventoryObject) {
        let class = naming::class_registered_as(model, &listed.class);
        let attributes = listed.attributes.clone();
        let mut object =
            ManagedObject { class_oid: listed.class.clone(), class, attributes, origin: ObjectOrigin::Listed };
        if let Some(class) = class {
            let hidden = model[class].fields.iter().filter(|field| !field.access.get && !field.is_conditional);
            for held in hidden.filter_map(|field| starting_value(model, class, field)) {
                if object.value(&held.attribute).is_none() {
                    object.attributes.push(held);
                }
            }
        }
        object.store(&x721::OBJECT_CLASS.oid(), global_form(&listed.class));
        self.insert(model, listed.name.clone(), object);
    }

    pub(crate) fn inventory(&self) -> Inventory {
        let listed = |(name, object): (&ObjectName, &ManagedObject)| InventoryObject {
            class: object.class_oid.clone(),
            name: name.clone(),
            attributes: object.attributes.clone(),
        };
        Inventory { objects: self.objects.iter().map(listed).collect() }
    }
}
