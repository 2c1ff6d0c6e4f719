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
    /// Whether only the base object was read, because the element does not support scopes.
    pub is_base_only: bool,
}

/// Reads the object `base` of this class, and all objects under it. It first tries one request for the whole subtree.
/// If the element refuses that as too complex, it reads one level at a time.
pub fn discover(element: &mut dyn Element, class: &Oid, base: &ObjectName) -> Result<Discovery, RigError> {
    let is_base_only = !element.takes_scopes()?;
    let mut reader = TreeReader { element, objects: BTreeMap::new(), refused: vec![] };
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
    Ok(Discovery { inventory, refused: reader.refused, is_base_only })
}

struct TreeReader<'w> {
    element: &'w mut dyn Element,
    objects: BTreeMap<ObjectName, InventoryObject>,
    refused: Vec<(ObjectName, Refusal)>,
}

impl TreeReader<'_> {
    /// Sends one GET, and returns the class and name of each object that is new.
    fn read(&mut self, class: &Oid, base: &ObjectName, scope: Scope) -> Result<Vec<(Oid, ObjectName)>, RigError> {
        let request = Request { scope, ..Request::to(class.clone(), base.clone(), Service::Get(None)) };
        let mut found = vec![];
        for mut reply in self.element.submit(&request)? {
            let name = reply.name.take().unwrap_or_else(|| base.clone());
            let is_readable = reply.refusal.as_ref().is_none_or(|refusal| refusal.error == CmipError::GetListError);
            let has_plain_name = name.0.iter().all(|rdn| rdn.attribute.is_absolute());
            let class = reply.object_class();
            if let Some(refusal) = reply.refusal {
                self.refused.push((name.clone(), refusal));
            }
            if let Some(class) = class
                && is_readable
                && has_plain_name
                && !self.objects.contains_key(&name)
            {
                reply.attributes.retain(|held| held.attribute.is_absolute());
                found.push((class.clone(), name.clone()));
                self.objects.insert(name.clone(), InventoryObject { class, name, attributes: reply.attributes });
            }
        }
        if self.objects.len() > MAX_OBJECTS {
            return Err(RigError::own(format!("the element has more objects than the limit of {MAX_OBJECTS}")));
        }
        Ok(found)
    }
}
