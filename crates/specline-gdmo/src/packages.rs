//! Works out what one object supports. That depends on its class, and on which conditional packages it has.

use specline_asn1::{ConstraintRule, Oid, Schema, Strictness, TypeId, Value, ber};

use crate::{Access, Attribute, Class, Field, Id, Model, Package, PackageUse, x721};

/// The registered packages that an object says it has, if that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PackageList(Option<Vec<Oid>>);

impl PackageList {
    /// Decodes the value of X.721's `packages` attribute. If there is no value, or it does not decode, the list is
    /// unknown.
    pub fn decode(octets: Option<&[u8]>) -> Self {
        let read = |octets| -> Result<Vec<Oid>, ber::Error> {
            let members = ber::Reader::new(octets).only()?.children()?;
            members.map(|member| ber::read_oid(&member?)).collect()
        };
        Self(octets.and_then(|octets| read(octets).ok()))
    }

    /// The identifiers in the list, unless it is unknown.
    pub fn listed(&self) -> Option<&[Oid]> {
        self.0.as_deref()
    }

    /// Whether the object has this package of its class. Returns `None` if the list is unknown, or if the package has
    /// no registration and so could not be in the list.
    pub fn has(&self, model: &Model, used: &PackageUse) -> Option<bool> {
        let package = &model[used.package];
        let lists_packages =
            |field: &Field| model[field.attribute].head.known_oid().is_some_and(|oid| x721::PACKAGES.is(oid));
        // An object that reports `packages` must have the package that contains that attribute, even if the list omits
        // it.
        if used.condition.is_none() || self.0.is_some() && package.fields.iter().any(lists_packages) {
            return Some(true);
        }
        Some(self.0.as_ref()?.contains(package.head.known_oid()?))
    }

    /// Whether the object has, or might have, a package for which `is_wanted` is true.
    pub fn may_have(&self, model: &Model, class: Id<Class>, is_wanted: impl Fn(&Package) -> bool) -> bool {
        let mut wanted = model[class].packages.iter().filter(|used| is_wanted(&model[used.package]));
        wanted.any(|used| self.has(model, used) != Some(false))
    }
}

/// What some of a class's packages say together about one attribute.
#[derive(Clone, Debug, Default)]
pub struct Capabilities {
    /// The operations that the packages permit on the attribute.
    pub access: Access,
    permitted: Vec<TypeId>,
    required: Vec<TypeId>,
}

impl Capabilities {
    /// Whether a value of the attribute's syntax `ty` lies within every `PERMITTED VALUES`.
    pub fn permits(&self, schema: &Schema, ty: TypeId, value: &Value, strictness: Strictness) -> bool {
        self.permitted.iter().all(|&subset| schema.permits(&ConstraintRule::Includes(subset), ty, value, strictness))
    }

    /// Whether some `REQUIRED VALUES` obliges the object to support a value.
    pub fn requires(&self, schema: &Schema, ty: TypeId, value: &Value) -> bool {
        self.required
            .iter()
            .any(|&subset| schema.permits(&ConstraintRule::Includes(subset), ty, value, Strictness::Root))
    }
}

impl Model {
    /// Each listing of `attribute` in `packages`: the package, and the properties that it gives the attribute.
    pub fn listings<'m>(
        &'m self,
        packages: &'m [PackageUse],
        attribute: Id<Attribute>,
    ) -> impl Iterator<Item = (&'m PackageUse, &'m Field)> {
        packages.iter().flat_map(move |used| {
            let listed = self[used.package].fields.iter().filter(move |field| field.attribute == attribute);
            listed.map(move |field| (used, field))
        })
    }

    /// What every object of `class` can do with an attribute, whichever conditional packages it has.
    pub fn mandatory_access(&self, class: Id<Class>, attribute: Id<Attribute>) -> Access {
        self.capabilities(class, attribute, |used| used.condition.is_none()).unwrap_or_default().access
    }

    /// What an object of `class` can do with an attribute, if it has exactly the packages for which `is_present` is
    /// true. Returns `None` if none of those packages lists the attribute.
    pub fn capabilities(
        &self,
        class: Id<Class>,
        attribute: Id<Attribute>,
        is_present: impl Fn(&PackageUse) -> bool,
    ) -> Option<Capabilities> {
        let no_modify = self[class].field(attribute)?.access.no_modify;
        let mut found = None;
        for (_, listed) in self.listings(&self[class].packages, attribute).filter(|(used, _)| is_present(used)) {
            let all: &mut Capabilities = found.get_or_insert_default();
            all.access = Access { no_modify, ..all.access.or(listed.access) }.enforced();
            all.permitted.extend(&listed.permitted);
            all.required.extend(&listed.required);
        }
        found
    }
}
