//! The managed objects, by name.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use specline_asn1::{Oid, Tag, ber};
use specline_element::{AttributeValue, Inventory, InventoryObject, global_form};
use specline_gdmo::{Class, Field, Id, Model, ObjectName};

use crate::fault::Fault;
use crate::naming::{self, NamingAttribute};
use crate::packages::package_list;
use crate::{invent, x721};

/// How an object came to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// A manager created it.
    Created,
    /// An inventory lists it.
    Listed,
    /// A trigger addresses it.
    Provided,
    /// It contains one that a trigger addresses, so its class is a guess.
    Presumed,
    /// An action made it, to connect these objects.
    Connection(Vec<ObjectName>),
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub class_oid: Oid,
    /// None where an inventory lists a class that the model lacks.
    pub class: Option<Id<Class>>,
    pub attributes: Vec<AttributeValue>,
    pub source: Source,
}

impl Object {
    pub(crate) fn value(&self, attribute: &Oid) -> Option<&[u8]> {
        self.attributes.iter().find(|held| held.attribute == *attribute).map(|held| &held.value[..])
    }

    pub(crate) fn store(&mut self, attribute: &Oid, value: Vec<u8>) {
        match self.attributes.iter_mut().find(|held| held.attribute == *attribute) {
            Some(held) => held.value = value,
            None => self.attributes.push(AttributeValue { attribute: attribute.clone(), value }),
        }
    }

    /// How its class has an attribute.
    pub(crate) fn field<'m>(&self, model: &'m Model, attribute: &Oid) -> Option<&'m Field> {
        model[self.class?].fields.iter().find(|field| model[field.attribute].head.known_oid() == Some(attribute))
    }

    /// Whether it is of the class so registered, or of a subclass.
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
    /// In this order an object is followed at once by all that it contains.
    objects: BTreeMap<ObjectName, Object>,
    discriminators: BTreeSet<ObjectName>,
    /// The attributes that an object of each class starts with, made when the first is.
    prototypes: FxHashMap<Id<Class>, Vec<AttributeValue>>,
    /// An instance of each class that was asked for, if it is still there.
    instances: FxHashMap<Id<Class>, ObjectName>,
    /// The faults that say that an attribute or action is not there.
    absences: Vec<Fault>,
    /// How many connections actions have made.
    pub connections_made: u32,
}

impl Tree {
    pub(crate) fn get(&self, name: &ObjectName) -> Option<&Object> {
        self.objects.get(name)
    }

    pub(crate) fn get_mut(&mut self, name: &ObjectName) -> Option<&mut Object> {
        self.objects.get_mut(name)
    }

    /// Whether it holds as many objects as managers may create.
    pub(crate) fn is_full(&self) -> bool {
        self.objects.len() >= 100_000
    }

    /// The object of this name, if there is one, and all under it.
    pub(crate) fn subtree<'t>(&'t self, base: &ObjectName) -> impl Iterator<Item = (&'t ObjectName, &'t Object)> {
        self.objects.range(base.clone()..).take_while(move |(name, _)| base.contains(name))
    }

    pub(crate) fn discriminators(&self) -> impl Iterator<Item = &Object> {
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
        /// How many numbers in all may lie outside the attribute's range.
        const SLACK: u32 = 1000;
        let numbers = 1..=u32::try_from(self.objects.len()).ok()?.saturating_add(SLACK);
        let mut names = numbers.chain([0]).filter_map(|number| naming::numbered(model, superior, attribute, number));
        names.find(|name| self.get(name).is_none() && !reserved.contains(name))
    }

    pub(crate) fn insert(&mut self, model: &Model, name: ObjectName, object: Object) {
        if object.is_discriminator(model) {
            self.discriminators.insert(name.clone());
        }
        self.objects.insert(name, object);
    }

    pub(crate) fn remove(&mut self, name: &ObjectName) {
        self.discriminators.remove(name);
        self.objects.remove(name);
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

    /// An object as it starts out, not yet in the tree. None if the class has no registration.
    pub(crate) fn fresh(
        &mut self,
        model: &Model,
        class: Id<Class>,
        name: &ObjectName,
        source: Source,
    ) -> Option<Object> {
        let class_oid = model[class].head.known_oid()?.clone();
        let attributes = self.prototype(model, class).to_vec();
        let mut object = Object { class_oid, class: Some(class), attributes, source };
        object.store(&x721::OBJECT_CLASS.oid(), global_form(&object.class_oid));
        // Among local names, the top object's is empty.
        if let Some(rdn) = name.0.last() {
            object.store(&rdn.attribute, rdn.value.clone());
            let binding = naming::bindings(model, class, &rdn.attribute).find_map(|binding| binding.head.known_oid());
            if let Some(binding) = binding.filter(|_| object.value(&x721::NAME_BINDING.oid()).is_some()) {
                object.store(&x721::NAME_BINDING.oid(), ber::encode_oid(Tag::OID, binding));
            }
        }
        for fault in &self.absences {
            object.lose_packages(model, name, fault);
        }
        Some(object)
    }

    /// Makes objects, now and later, lack the conditional packages whose attribute or action a fault denies. Those of
    /// an inventory claim what the inventory says.
    pub(crate) fn imitate_absence(&mut self, model: &Model, fault: Fault) {
        for (name, object) in self.objects.iter_mut().filter(|(_, object)| object.source != Source::Listed) {
            object.lose_packages(model, name, &fault);
        }
        self.absences.push(fault);
    }

    /// Adds an object as an inventory lists it. What no manager can read is made up, unless it is conditional.
    pub(crate) fn copy(&mut self, model: &Model, listed: &InventoryObject) {
        let (class, attributes) = (naming::class_registered_as(model, &listed.class), listed.attributes.clone());
        let mut object = Object { class_oid: listed.class.clone(), class, attributes, source: Source::Listed };
        for &class in class.iter() {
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
        let listed = |(name, object): (&ObjectName, &Object)| InventoryObject {
            class: object.class_oid.clone(),
            name: name.clone(),
            attributes: object.attributes.clone(),
        };
        Inventory { objects: self.objects.iter().map(listed).collect() }
    }
}

/// None if the attribute's definition is broken, or leaves it no value.
fn starting_value(model: &Model, class: Id<Class>, field: &Field) -> Option<AttributeValue> {
    let (attribute, &syntax) = (model[field.attribute].head.known_oid()?.clone(), field.syntax.as_ref().ok()?);
    if x721::PACKAGES.is(&attribute) {
        return Some(AttributeValue { attribute, value: package_list(model, model[class].packages.iter()) });
    }
    let stated = [&field.initial, &field.default].into_iter().flatten().cloned();
    let value =
        invent::first_conforming(&model.schema, syntax, stated).or_else(|| invent::value(&model.schema, syntax))?;
    Some(AttributeValue { attribute, value: ber::encode(&model.schema, syntax, &value) })
}
