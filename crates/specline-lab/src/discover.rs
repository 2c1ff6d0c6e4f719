//! Reads an element's objects into an inventory. It sends nothing but GETs.

use std::collections::BTreeMap;

use specline_asn1::Oid;
use specline_element::{CmipError, Element, Inventory, InventoryObject, Refusal, Request, RigError, Scope, Service};
use specline_gdmo::ObjectName;

/// The largest number of objects that is read from one element.
const MAX_OBJECTS: usize = 1_000_000;

/// What [`discover`] found.
#[derive(Debug, Default)]
pub struct Discovery {
    /// The objects, with the attributes that could be read.
    pub inventory: Inventory,
    /// The objects for which the element refused the GET, or some attributes of it.
    pub refused: Vec<(ObjectName, Refusal)>,
    /// The objects of which the element gave something that the inventory cannot hold.
    pub left_out: Vec<(ObjectName, LeftOut)>,
    /// Whether only the base object was read, because the element does not support scopes.
    pub is_base_only: bool,
}

/// Why something that the element gave is not in the inventory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftOut {
    /// The reply does not give the object's class as a registered identifier.
    UnknownClass,
    /// The object's name has an attribute in a local form that is not mapped.
    LocalName,
    /// The object is there, but without an attribute whose local identifier is not mapped.
    LocalAttribute,
    /// The element gave two objects of this name. The first is kept.
    SecondReply,
}

/// Reads the object `base` of this class, and all objects under it. It first tries one request for the whole subtree.
/// If the element refuses that as too complex, it reads one level at a time.
pub fn discover(element: &mut dyn Element, class: &Oid, base: &ObjectName) -> Result<Discovery, RigError> {
    let is_base_only = !element.takes_scopes()?;
    let mut reader = TreeReader { element, objects: BTreeMap::new(), refused: vec![], left_out: vec![] };
    reader.read(class, base, if is_base_only { Scope::BaseObject } else { Scope::WholeSubtree })?;
    let is_too_much = |(_, refusal): &(_, Refusal)| {
        matches!(
            refusal.error,
            CmipError::ComplexityLimitation | CmipError::InvalidScope | CmipError::ProcessingFailure
        )
    };
    if !is_base_only && reader.objects.is_empty() && reader.refused.iter().any(is_too_much) {
        reader.refused.clear();
        reader.read(class, base, Scope::BaseObject)?;
        // With local names, the empty name is the top object's. Otherwise it is the root, which is not an object, so a
        // refusal to read it is expected.
        if base.0.is_empty() && reader.objects.is_empty() {
            reader.refused.clear();
        }
        let mut waiting = vec![(class.clone(), base.clone())];
        while let Some((class, name)) = waiting.pop() {
            waiting.extend(reader.read(&class, &name, Scope::Level(1))?);
        }
    }
    let inventory = Inventory { objects: reader.objects.into_values().collect() };
    Ok(Discovery { inventory, refused: reader.refused, left_out: reader.left_out, is_base_only })
}

struct TreeReader<'w> {
    element: &'w mut dyn Element,
    objects: BTreeMap<ObjectName, InventoryObject>,
    refused: Vec<(ObjectName, Refusal)>,
    left_out: Vec<(ObjectName, LeftOut)>,
}

impl TreeReader<'_> {
    /// Sends one GET, and returns the class and name of each object that is new.
    fn read(&mut self, class: &Oid, base: &ObjectName, scope: Scope) -> Result<Vec<(Oid, ObjectName)>, RigError> {
        let request = Request { scope, ..Request::to(class.clone(), base.clone(), Service::Get(None)) };
        let mut found = vec![];
        for mut reply in self.element.submit(&request)? {
            let name = reply.name.take().unwrap_or_else(|| base.clone());
            // A reply with no attribute may only end the others, even if it repeats the base object's name.
            let is_about_object = name != *base || !reply.attributes.is_empty();
            let is_readable = reply.refusal.as_ref().is_none_or(|refusal| refusal.error == CmipError::GetListError);
            let has_plain_name = name.0.iter().all(|rdn| rdn.attribute.is_absolute());
            let class = reply.object_class();
            if let Some(refusal) = reply.refusal {
                self.refused.push((name.clone(), refusal));
            }
            match class {
                _ if !is_readable => {}
                None if !is_about_object => {}
                None => self.left_out.push((name, LeftOut::UnknownClass)),
                Some(_) if !has_plain_name => self.left_out.push((name, LeftOut::LocalName)),
                Some(_) if self.objects.contains_key(&name) => {
                    // Some elements repeat the base object when they are asked for the level under it.
                    if is_about_object && (name != *base || scope == Scope::WholeSubtree) {
                        self.left_out.push((name, LeftOut::SecondReply));
                    }
                }
                Some(class) => {
                    if !reply.attributes.iter().all(|held| held.attribute.is_absolute()) {
                        reply.attributes.retain(|held| held.attribute.is_absolute());
                        self.left_out.push((name.clone(), LeftOut::LocalAttribute));
                    }
                    found.push((class.clone(), name.clone()));
                    self.objects.insert(name.clone(), InventoryObject { class, name, attributes: reply.attributes });
                }
            }
        }
        if self.objects.len() > MAX_OBJECTS {
            return Err(RigError::own(format!("the element has more objects than the limit of {MAX_OBJECTS}")));
        }
        Ok(found)
    }
}
