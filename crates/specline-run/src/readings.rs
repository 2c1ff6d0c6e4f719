//! What attributes were last read to hold, so that nothing is read twice with no change in between.

use std::collections::BTreeMap;

use specline_asn1::Oid;
use specline_element::Reply;
use specline_gdmo::{Model, ObjectName};

use crate::read_back::is_same;

/// The readings of the running case, and those with which the case before it ended.
#[derive(Debug, Default)]
pub(crate) struct Readings {
    /// For each object, its attributes' encoded values, each with the count of changes when it was asked for.
    objects: BTreeMap<ObjectName, BTreeMap<Oid, (Vec<u8>, u64)>>,
    /// How many requests and waits may have changed the element.
    pub changes: u64,
    /// How often an attribute was read to hold another value than when it was last read.
    pub differences: u64,
}

impl Readings {
    /// Notes the reply to a GET that was sent after so many `changes`.
    pub(crate) fn note(&mut self, model: &Model, object: &ObjectName, reply: &Reply, changes: u64) {
        let attributes = match self.objects.get_mut(object) {
            Some(attributes) => attributes,
            None => self.objects.entry(object.clone()).or_default(),
        };
        for held in &reply.attributes {
            let earlier = attributes.insert(held.attribute.clone(), (held.value.clone(), changes));
            self.differences += u64::from(earlier.is_some_and(|(octets, _)| !is_same(model, held, &octets)));
        }
    }

    /// What an attribute held when it was last read.
    pub(crate) fn last(&self, object: &ObjectName, attribute: &Oid) -> Option<&[u8]> {
        Some(&self.objects.get(object)?.get(attribute)?.0)
    }

    /// The same, if nothing can have changed it since.
    pub(crate) fn current(&self, object: &ObjectName, attribute: &Oid) -> Option<&[u8]> {
        let (octets, changes) = self.objects.get(object)?.get(attribute)?;
        (*changes == self.changes).then_some(octets)
    }

    pub(crate) fn forget(&mut self) {
        self.objects.clear();
        // What is kept elsewhere with the count so far is no longer current either.
        self.changes += 1;
    }

    /// Forgets one attribute, so that its next reading differs from none.
    pub(crate) fn forget_attribute(&mut self, object: &ObjectName, attribute: &Oid) {
        if let Some(attributes) = self.objects.get_mut(object) {
            attributes.remove(attribute);
        }
    }

    /// Keeps only the readings that no change has followed.
    pub(crate) fn keep_current(&mut self) {
        self.objects.retain(|_, attributes| {
            attributes.retain(|_, (_, changes)| *changes == self.changes);
            !attributes.is_empty()
        });
    }
}
