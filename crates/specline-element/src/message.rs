//! The messages of CMIS (X.710): requests, replies, refusals and events.

use std::fmt;
use std::ops::RangeInclusive;

use specline_asn1::{Oid, Tag, ber};
use specline_gdmo::{Access, ObjectName, x721};

use crate::CmipError;

/// X.722's `actualClass`: whatever class the object has.
pub fn actual_class() -> Oid {
    Oid::new([2, 9, 3, 4, 3, 42])
}

/// X.721's `objectClass`, the attribute that every object has.
pub fn object_class() -> Oid {
    x721::OBJECT_CLASS.oid()
}

/// The encoding of an `ObjectClass` or an `AttributeId`.
pub fn global_form(oid: &Oid) -> Vec<u8> {
    ber::encode_oid(Tag::context(0), oid)
}

/// A request from a manager.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// The class of the base object, or of the one to create.
    pub class: Oid,
    /// The base object; for a CREATE, see [`Naming`]. The empty name is the root above all objects.
    pub name: ObjectName,
    /// Which objects at and under the base are meant.
    pub scope: Scope,
    /// An encoded `CMISFilter` that they must pass.
    pub filter: Option<Vec<u8>>,
    /// What to do with them.
    pub service: Service,
}

impl Request {
    /// A request to one object.
    pub fn to(class: Oid, name: ObjectName, service: Service) -> Self {
        Self { class, name, scope: Scope::BaseObject, filter: None, service }
    }

    /// Whether it has a scope or a filter, and so may select any number of objects.
    pub fn is_scoped(&self) -> bool {
        self.scope != Scope::BaseObject || self.filter.is_some()
    }
}

/// Which objects at and under the base object a request means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Only the base object.
    BaseObject,
    /// The objects exactly this many levels below the base.
    Level(u32),
    /// The base object and the objects down to this level.
    BaseToLevel(u32),
    /// The base object and all objects below it.
    WholeSubtree,
}

impl Scope {
    /// The levels that the scope selects. The base object is at level 0.
    pub fn levels(self) -> RangeInclusive<usize> {
        match self {
            Self::BaseObject => 0..=0,
            Self::Level(level) => level as usize..=level as usize,
            Self::BaseToLevel(level) => 0..=level as usize,
            Self::WholeSubtree => 0..=usize::MAX,
        }
    }
}

/// Writes the scope with the names of X.711, as a plan does.
impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BaseObject => f.write_str("baseObject"),
            Self::Level(1) => f.write_str("firstLevelOnly"),
            Self::Level(level) => write!(f, "individualLevels {level}"),
            Self::BaseToLevel(level) => write!(f, "baseToNthLevel {level}"),
            Self::WholeSubtree => f.write_str("wholeSubtree"),
        }
    }
}

/// A CMIS service, always in its confirmed mode.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    /// M-GET of these attributes, or of all.
    Get(Option<Vec<Oid>>),
    /// M-SET
    Set(Vec<Modification>),
    /// M-ACTION
    Action {
        /// Which action.
        action: Oid,
        /// Its encoded information.
        information: Option<Vec<u8>>,
    },
    /// M-CREATE
    Create {
        /// What the name in the request means.
        naming: Naming,
        /// The object whose values the new one takes where the request gives none.
        reference: Option<ObjectName>,
        /// The new object's attributes.
        attributes: Vec<AttributeValue>,
    },
    /// M-DELETE
    Delete,
}

impl Service {
    /// Whether the request carries a value of one of the model's types.
    pub fn has_value(&self) -> bool {
        match self {
            Self::Get(_) | Self::Delete => false,
            Self::Set(changes) => changes.iter().any(|change| change.value.is_some()),
            Self::Action { information, .. } => information.is_some(),
            Self::Create { attributes, .. } => !attributes.is_empty(),
        }
    }
}

/// What the name in a CREATE request means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Naming {
    /// It is the name of the new object.
    Instance,
    /// It is the name of the object that is to contain the new one.
    Superior,
    /// It is not used. The element chooses the whole name.
    Automatic,
}

/// One change to one attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Modification {
    /// How it changes.
    pub operator: ModifyOperator,
    /// Which attribute.
    pub attribute: Oid,
    /// The encoded operand.
    pub value: Option<Vec<u8>>,
}

/// X.711's `ModifyOperator`, with its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is the operator of that name")]
pub enum ModifyOperator {
    Replace = 0,
    AddValues = 1,
    RemoveValues = 2,
    SetToDefault = 3,
}

impl ModifyOperator {
    /// All, in the order of their numbers.
    pub const ALL: [Self; 4] = [Self::Replace, Self::AddValues, Self::RemoveValues, Self::SetToDefault];

    /// Whether it may be used on an attribute to which a class gives this access.
    pub fn is_permitted(self, access: Access) -> bool {
        match self {
            Self::Replace => access.replace,
            Self::AddValues => access.add,
            Self::RemoveValues => access.remove,
            Self::SetToDefault => access.reset,
        }
    }
}

/// An attribute and its encoded value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AttributeValue {
    /// Which attribute.
    pub attribute: Oid,
    /// Its value.
    pub value: Vec<u8>,
}

/// What an element answers for one object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// The object's class, if the element says.
    pub class: Option<Oid>,
    /// Its name, if the element says.
    pub name: Option<ObjectName>,
    /// The attributes that were read, set or created. With a list error, only those that did not fail.
    pub attributes: Vec<AttributeValue>,
    /// An action's encoded reply.
    pub action_reply: Option<Vec<u8>>,
    /// Why the request failed, if it did.
    pub refusal: Option<Refusal>,
}

impl Reply {
    /// The encoded value that the reply gives for an attribute.
    pub fn attribute(&self, attribute: &Oid) -> Option<&[u8]> {
        self.attributes.iter().find(|held| held.attribute == *attribute).map(|held| &held.value[..])
    }

    /// The object's actual class. The `objectClass` attribute is preferred, because a reply may just repeat the class
    /// in the request.
    pub fn object_class(&self) -> Option<Oid> {
        let stated = self.attribute(&object_class()).and_then(|octets| ber::Reader::new(octets).only().ok());
        let global = stated.filter(|form| form.tag.number == 0).and_then(|form| ber::read_oid(&form).ok());
        global.or(self.class.clone()).filter(|class| class.is_absolute() && *class != actual_class())
    }
}

/// An element's refusal of a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The error.
    pub error: CmipError,
    /// The attributes at fault, each with its status. List errors have these, and so do the errors that name
    /// attributes.
    pub attributes: Vec<(Oid, CmipError)>,
    /// The identifier and encoded information of a `processingFailure`.
    pub specific: Option<(Oid, Vec<u8>)>,
}

impl Refusal {
    /// Whether it is this error, or a list error with this status.
    pub fn is(&self, error: CmipError) -> bool {
        self.error == error || self.attributes.iter().any(|(_, status)| *status == error)
    }

    /// The error that applies to one attribute. `None` if the refusal names only other attributes.
    pub fn status_of(&self, attribute: &Oid) -> Option<CmipError> {
        let named = self.attributes.iter().find(|(own, _)| own == attribute).map(|&(_, status)| status);
        named.or(self.attributes.is_empty().then_some(self.error))
    }

    /// Whether the refusal says that no object has the requested name.
    pub fn is_no_such_object(&self) -> bool {
        CmipError::NO_SUCH_OBJECT.contains(&self.error)
    }

    /// Whether the refusal says that no object of the requested class has the requested name.
    pub fn is_wrong_object(&self) -> bool {
        self.is_no_such_object() || self.error == CmipError::ClassInstanceConflict
    }
}

impl From<CmipError> for Refusal {
    fn from(error: CmipError) -> Self {
        Self { error, attributes: vec![], specific: None }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.error)?;
        self.attributes
            .iter()
            .filter(|(_, status)| *status != self.error)
            .try_for_each(|(_, status)| write!(f, " ({status})"))
    }
}

/// An event report.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    /// The class of the object that the event is about.
    pub class: Oid,
    /// The name of that object.
    pub name: ObjectName,
    /// Which notification.
    pub event_type: Oid,
    /// Its encoded information.
    pub information: Option<Vec<u8>>,
}
