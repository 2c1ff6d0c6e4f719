//! Works out what an object has through its conditional packages, which its `packages` attribute lists.

use std::cell::LazyCell;

use specline_asn1::Oid;
use specline_element::defaults::package_list;
use specline_gdmo::{Capabilities, ClassMember, Field, Id, Model, ObjectName, Package, PackageList, PackageUse};

use crate::fault::Fault;
use crate::tree::ManagedObject;
use crate::x721;

impl ManagedObject {
    fn packages(&self) -> PackageList {
        PackageList::decode(self.value(&x721::PACKAGES.oid()))
    }

    /// What the object's packages allow for an attribute of its class. `None` if none of its packages has the
    /// attribute.
    pub(crate) fn capabilities(&self, model: &Model, field: &Field) -> Option<Capabilities> {
        let class = self.class?;
        // The list is decoded lazily: this runs for every request, and most attributes have no conditional package.
        let packages = LazyCell::new(|| self.packages());
        let may_have = |used: &PackageUse| used.condition.is_none() || packages.has(model, used) != Some(false);
        let own = model.capabilities(class, field.attribute, may_have);
        // An inventory may give a value although the object's list leaves the package out.
        let is_held = || model[field.attribute].head.known_oid().is_some_and(|oid| self.value(oid).is_some());
        own.or_else(|| model.capabilities(class, field.attribute, |_| is_held()))
    }

    /// Whether a manager may read an attribute that the object holds.
    pub(crate) fn is_readable(&self, model: &Model, attribute: &Oid) -> bool {
        let Some(field) = self.field(model, attribute) else { return true };
        self.capabilities(model, field).is_some_and(|own| own.access.get)
    }

    /// Whether the object has this action or notification of its class. `listed` returns those that a package gives.
    pub(crate) fn has_offer<T>(&self, model: &Model, offer: &ClassMember<T>, listed: fn(&Package) -> &[Id<T>]) -> bool {
        let has_it = |class| self.packages().may_have(model, class, |package| listed(package).contains(&offer.id));
        !offer.is_conditional || self.class.is_some_and(has_it)
    }

    /// Removes the conditional packages that a fault says the object lacks, and the attributes that only they give.
    pub(crate) fn lose_packages(&mut self, model: &Model, name: &ObjectName, fault: &Fault) {
        let Some(class) = self.class.filter(|_| fault.covers(model, &self.class_oid, name)) else { return };
        let all = &model[class].packages;
        let is_denied = |used: &PackageUse| fault.is_about_part_of(model, &model[used.package]);
        let is_mandatory = all.iter().any(|used| is_denied(used) && used.condition.is_none());
        if is_mandatory || self.value(&x721::PACKAGES.oid()).is_none() {
            return;
        }
        let before = self.packages();
        let kept = all.iter().filter(|used| !is_denied(used) && before.has(model, used) == Some(true));
        self.store(&x721::PACKAGES.oid(), package_list(model, kept));
        let after = self.packages();
        for field in &model[class].fields {
            if model.capabilities(class, field.attribute, |used| after.has(model, used) != Some(false)).is_none() {
                self.attributes.retain(|held| model[field.attribute].head.known_oid() != Some(&held.attribute));
            }
        }
    }
}
