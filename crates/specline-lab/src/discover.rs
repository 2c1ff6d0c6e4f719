//! Walks an element, by reading alone.

use std::collections::BTreeMap;

use specline_asn1::Oid;
use specline_element::{CmipError, Element, Inventory, InventoryObject, Refusal, Request, RigError, Scope, Service};
use specline_gdmo::ObjectName;

/// How many objects are taken from one element.
const MOST_OBJECTS: usize = 1_000_000;

/// What a walk found.
#[derive(Debug, Default)]
pub struct Discovery {
    /// The objects, with the attributes that they gave.
    pub inventory: Inventory,
    /// The objects that the element would not give, wholly or in part.
    pub refused: Vec<(ObjectName, Refusal)>,
    /// Whether the element takes no scope, so that only the base object was asked for.
    pub is_base_only: bool,
}

/// Reads the object `base` of this class and all under it: in one request, or where the element finds that too much,
/// level by level.
pub fn discover(element: &mut dyn Element, class: &Oid, base: &ObjectName) -> Result<Discovery, RigError> {
    let is_base_only = !element.takes_scopes()?;
    let mut walk = Walk { element, objects: BTreeMap::new(), refused: vec![] };
    walk.read(class, base, if is_base_only { Scope::BaseObject } else { Scope::WholeSubtree })?;
    let is_too_much = |(_, refusal): &(_, Refusal)| {
        matches!(
            refusal.error,
            CmipError::ComplexityLimitation | CmipError::InvalidScope | CmipError::ProcessingFailure
        )
    };
    if !is_base_only && walk.objects.is_empty() && walk.refused.iter().any(is_too_much) {
        walk.refused.clear();
        walk.read(class, base, Scope::BaseObject)?;
        // The empty name is the top object's where names are local. Otherwise it is the root, which is no object.
        if base.0.is_empty() && walk.objects.is_empty() {
            walk.refused.clear();
        }
        let mut waiting = vec![(class.clone(), base.clone())];
        while let Some((class, name)) = waiting.pop() {
            waiting.extend(walk.read(&class, &name, Scope::Level(1))?);
        }
    }
    let inventory = Inventory { objects: walk.objects.into_values().collect() };
    Ok(Discovery { inventory, refused: walk.refused, is_base_only })
}

struct Walk<'w> {
    element: &'w mut dyn Element,
    objects: BTreeMap<ObjectName, InventoryObject>,
    refused: Vec<(ObjectName, Refusal)>,
}

impl Walk<'_> {
    /// Gives the class and name of each object that was not known before.
    fn read(&mut self, class: &Oid, base: &ObjectName, scope: Scope) -> Result<Vec<(Oid, ObjectName)>, RigError> {
        let mut found = vec![];
        for mut reply in
            self.element.submit(&Request { scope, ..Request::to(class.clone(), base.clone(), Service::Get(None)) })?
        {
            let name = reply.name.take().unwrap_or_else(|| base.clone());
            let is_given = reply.refusal.as_ref().is_none_or(|refusal| refusal.error == CmipError::GetListError);
            let class =
                reply.object_class().filter(|_| is_given && name.0.iter().all(|rdn| rdn.attribute.is_absolute()));
            self.refused.extend(reply.refusal.map(|refusal| (name.clone(), refusal)));
            if let Some(class) = class.filter(|_| !self.objects.contains_key(&name)) {
                reply.attributes.retain(|held| held.attribute.is_absolute());
                found.push((class.clone(), name.clone()));
                self.objects.insert(name.clone(), InventoryObject { class, name, attributes: reply.attributes });
            }
        }
        if self.objects.len() > MOST_OBJECTS {
            return Err(RigError::own(format!("the element has more objects than the limit of {MOST_OBJECTS}")));
        }
        Ok(found)
    }
}
