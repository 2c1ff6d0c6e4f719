//! A cache of the attribute values that were last read, so that no attribute is read twice with no change in between.
//!
//! A reading is *current* until the next request or wait that may change the element.

use std::collections::BTreeMap;

use specline_asn1::Oid;
use specline_element::Reply;
use specline_gdmo::{Model, ObjectName};

use crate::read_back::is_same_value;

/// The readings of the running case, and those that were current when the previous case ended.
#[derive(Debug, Default)]
pub(crate) struct Readings {
    /// For each attribute of each object: its encoded value, and the value of `changes` when the GET was sent.
    objects: BTreeMap<ObjectName, BTreeMap<Oid, (Vec<u8>, u64)>>,
    /// How many requests and waits may have changed the element.
    pub changes: u64,
    /// How many times a reading has differed from the previous reading of the same attribute.
    pub differences: u64,
}

impl Readings {
    /// Notes the reply to a GET. `changes` is the count of changes when the GET was sent.
    pub(crate) fn note(&mut self, model: &Model, object: &ObjectName, reply: &Reply, changes: u64) {
        let attributes = match self.objects.get_mut(object) {
            Some(attributes) => attributes,
            None => self.objects.entry(object.clone()).or_default(),
        };
        for held in &reply.attributes {
            let earlier = attributes.insert(held.attribute.clone(), (held.value.clone(), changes));
            self.differences += u64::from(earlier.is_some_and(|(octets, _)| !is_same_value(model, held, &octets)));
        }
    }

    /// What an attribute held when it was last read.
    pub(crate) fn last(&self, object: &ObjectName, attribute: &Oid) -> Option<&[u8]> {
        Some(&self.objects.get(object)?.get(attribute)?.0)
    }

    /// What an attribute held when it was last read, if nothing can have changed it since.
    pub(crate) fn current(&self, object: &ObjectName, attribute: &Oid) -> Option<&[u8]> {
        let (octets, changes) = self.objects.get(object)?.get(attribute)?;
        (*changes == self.changes).then_some(octets)
    }

    pub(crate) fn forget(&mut self) {
        self.objects.clear();
        // This also outdates the snapshots of actions' objects, which are kept elsewhere with their count of changes.
        self.changes += 1;
    }

    /// Forgets one attribute, so that its next reading does not count as a difference.
    pub(crate) fn forget_attribute(&mut self, object: &ObjectName, attribute: &Oid) {
        if let Some(attributes) = self.objects.get_mut(object) {
            attributes.remove(attribute);
        }
    }

    /// Drops the readings that are not current.
    pub(crate) fn keep_current(&mut self) {
        self.objects.retain(|_, attributes| {
            attributes.retain(|_, (_, changes)| *changes == self.changes);
            !attributes.is_empty()
        });
    }
}
