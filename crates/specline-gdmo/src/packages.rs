//! What one object has, which depends on its conditional packages as well as on its class.

use specline_asn1::{Oid, Rule, Schema, Strictness, TypeId, Value, ber};

use crate::{Access, Attribute, Class, Field, Id, Model, Package, PackageUse, x721};

/// The registered packages that an object has, as far as that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PackageList(Option<Vec<Oid>>);

impl PackageList {
    /// Reads the encoded value of X.721's `packages`. With none, or one that does not decode, nothing is known.
    pub fn decode(octets: Option<&[u8]>) -> Self {
        let read = |octets| -> Result<Vec<Oid>, ber::Error> {
            let members = ber::Reader::new(octets).only()?.children()?;
            members.map(|member| ber::read_oid(&member?)).collect()
        };
        Self(octets.and_then(|octets| read(octets).ok()))
    }

    /// Whether the object has a package of its class. None if that is not known: the list can name only registered
    /// packages.
    pub fn has(&self, model: &Model, used: &PackageUse) -> Option<bool> {
        let package = &model[used.package];
        let lists_packages =
            |field: &Field| model[field.attribute].head.known_oid().is_some_and(|oid| x721::PACKAGES.is(oid));
        // An object that gives the list has the package that holds it, whether or not the list says so.
        if used.condition.is_none() || self.0.is_some() && package.fields.iter().any(lists_packages) {
            return Some(true);
        }
        Some(self.0.as_ref()?.contains(package.head.known_oid()?))
    }

    /// Whether the object may have some package of its class that passes the test.
    pub fn may_have(&self, model: &Model, class: Id<Class>, is_wanted: impl Fn(&Package) -> bool) -> bool {
        let mut wanted = model[class].packages.iter().filter(|used| is_wanted(&model[used.package]));
        wanted.any(|used| self.has(model, used) != Some(false))
    }
}

/// What some of a class's packages say together about one attribute.
#[derive(Clone, Debug, Default)]
pub struct Capabilities {
    /// What may be done with it.
    pub access: Access,
    permitted: Vec<TypeId>,
    required: Vec<TypeId>,
}

impl Capabilities {
    /// Whether a value of the attribute's syntax `ty` lies within every `PERMITTED VALUES`.
    pub fn permits(&self, schema: &Schema, ty: TypeId, value: &Value, strictness: Strictness) -> bool {
        self.permitted.iter().all(|&subset| schema.permits(&Rule::Includes(subset), ty, value, strictness))
    }

    /// Whether some `REQUIRED VALUES` obliges the object to support a value.
    pub fn requires(&self, schema: &Schema, ty: TypeId, value: &Value) -> bool {
        self.required.iter().any(|&subset| schema.permits(&Rule::Includes(subset), ty, value, Strictness::Root))
    }
}

impl Model {
    /// Each of these packages that lists an attribute, with what it says of it.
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

    /// What an object of `class` can do with an attribute, if it has just the packages that pass the test. None if
    /// none of those lists the attribute.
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
