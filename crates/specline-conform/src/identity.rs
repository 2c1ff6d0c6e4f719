//! Decides as which class an object is judged, from its class and its attributes `objectClass` and `allomorphs`.

use itertools::Itertools;
use specline_asn1::{Oid, ber};
use specline_element::InventoryObject;
use specline_gdmo::{Class, DefinitionLookup, Id, x721};

use crate::ConformanceTopic;
use crate::findings::{Findings, ProblemId};

/// What an object says about its class.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct ClassClaim<'r> {
    class: &'r Oid,
    object_class: Option<&'r [u8]>,
    allomorphs: Option<&'r [u8]>,
}

/// The classes of all the objects that make one [`ClassClaim`].
pub(crate) struct Identity<'m> {
    /// The objects' actual class.
    pub actual: Oid,
    /// The editions of the class as which they are judged. It is empty if they cannot be judged.
    pub editions: &'m [Id<Class>],
    /// Whether the definitions lack the actual class, so that the objects are judged as one of their allomorphs. They
    /// may then have more than that class has.
    pub is_extension: bool,
    /// The known classes that the objects can also act as.
    pub allomorphs: Vec<Id<Class>>,
    /// Every edition of their class and of their allomorphs. A name binding of any of these will do.
    pub all_classes: Vec<Id<Class>>,
    pub problems: Vec<ProblemId>,
}

/// The encoded value that an object gives for an attribute of X.721.
pub(crate) fn value_of(object: &InventoryObject, attribute: x721::Registration) -> Option<&[u8]> {
    object.attributes.iter().find(|held| attribute.is(&held.attribute)).map(|held| &held.value[..])
}

impl<'r> ClassClaim<'r> {
    pub(crate) fn of(object: &'r InventoryObject) -> Self {
        Self {
            class: &object.class,
            object_class: value_of(object, x721::OBJECT_CLASS),
            allomorphs: value_of(object, x721::ALLOMORPHS),
        }
    }

    pub(crate) fn judge<'m>(&self, lookup: &DefinitionLookup<'m>, findings: &mut Findings<'_>) -> Identity<'m> {
        let model = lookup.model;
        let mut problems = vec![];
        let listed = self.allomorphs.and_then(read_classes).unwrap_or_default();
        let stated = self.object_class.and_then(|octets| global_form(&ber::Reader::new(octets).only().ok()?));
        let actual = match stated {
            Some(stated) if stated == *self.class || listed.contains(self.class) => stated,
            Some(stated) => {
                let label = model.label_of::<Class>(&stated);
                let message = format!("`objectClass` gives `{label}`, which is not the object's class");
                problems.push(findings.gap(ConformanceTopic::Class, message));
                self.class.clone()
            }
            None => self.class.clone(),
        };
        let allomorphs = listed.iter().filter_map(|oid| lookup.editions::<Class>(oid).first().copied()).collect_vec();
        let mut editions = lookup.editions::<Class>(&actual);
        let is_extension = editions.is_empty();
        if is_extension {
            let richest = allomorphs.iter().max_by_key(|&&class| model[class].fields.len());
            match richest.and_then(|&class| model[class].head.known_oid()) {
                Some(oid) => editions = lookup.editions(oid),
                None => {
                    let message = format!("the definitions have no class {actual}, or its template is broken");
                    problems.push(findings.doubt(ConformanceTopic::Class, message));
                }
            }
        }
        let registrations = std::iter::once(&actual).chain(&listed);
        let all_classes = registrations.flat_map(|oid| model.registered_as::<Class>(oid)).copied().unique().collect();
        Identity { actual, editions, is_extension, allomorphs, all_classes, problems }
    }
}

/// The identifiers in a SET OF ObjectClass. A malformed value is reported with the other values.
fn read_classes(octets: &[u8]) -> Option<Vec<Oid>> {
    let members = ber::Reader::new(octets).only().ok()?.children().ok()?;
    Some(members.map_while(Result::ok).filter_map(|member| global_form(&member)).collect())
}

fn global_form(class: &ber::Tlv<'_>) -> Option<Oid> {
    ber::read_oid(class).ok().filter(|_| class.tag.number == 0)
}
