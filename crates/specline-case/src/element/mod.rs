//! The one trait behind which every network element stands, and the CMIS messages (X.710) that cross it.
//!
//! Values cross as BER, so an element in this process decodes what it gets just as one in a rack does.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use specline_asn1::{Oid, Tag, ber};
use specline_gdmo::{Access, ObjectName, x721};

use crate::Verb;

/// A network element, real or simulated.
pub trait Element: Send {
    /// Sends a request and waits for all its replies: one, unless a scope or filter selects more objects or none.
    fn submit(&mut self, request: &Request) -> Result<Vec<Reply>, RigError>;

    /// The oldest event not yet taken, waiting up to `wait` for one to come.
    fn next_event(&mut self, wait: Duration) -> Result<Option<Event>, RigError>;

    /// The encoding of the AE title by which the element knows this manager.
    fn manager_title(&self) -> Vec<u8>;

    /// Lets time pass, as between two polls. An element with no clock of its own need not wait.
    fn pause(&mut self, time: Duration) {
        std::thread::sleep(time);
    }

    /// The time on its own clock, if it keeps one that is not the wall's.
    fn virtual_time(&self) -> Option<Duration> {
        None
    }

    /// Whether its time passes only when it is asked to, so that waiting for it costs nothing.
    fn is_virtual(&self) -> bool {
        false
    }

    /// Another association with the same element, for a parallel branch.
    fn associate(&self) -> Result<Box<dyn Element>, RigError> {
        Err(RigError("the element takes only one association, and parallel branches need more".into()))
    }

    /// Ends the conversation in good order.
    fn close(&mut self) -> Result<(), RigError> {
        Ok(())
    }
}

/// The element's own side of one conversation, as a server drives it.
pub trait Agent: Send {
    /// Carries out a request, and says how the manager is to hear of it.
    fn respond(&mut self, request: &Request) -> Response;

    /// The oldest event that is due for this manager. An error ends the conversation without a word.
    fn due_event(&mut self) -> Result<Option<Event>, RigError>;
}

/// What an [`Agent`] does about a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    /// It answers after this long.
    Replies(Vec<Reply>, Duration),
    /// It never answers.
    Silence,
    /// It says that it cannot take the request.
    Reject,
    /// It says that the conversation is over.
    Abort,
    /// It drops the link.
    Crash,
}

/// The link or the lab failed, so nothing is known about the element's behaviour.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RigError(pub String);

impl fmt::Display for RigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for RigError {}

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

/// What a manager asks.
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
}

/// Which objects at and under the base object a request means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// That one alone.
    BaseObject,
    /// Those exactly so many levels down.
    Level(u32),
    /// Those down to that level.
    BaseToLevel(u32),
    /// All.
    WholeSubtree,
}

impl Scope {
    /// How far under the base object the objects that it means lie.
    pub fn levels(self) -> RangeInclusive<usize> {
        match self {
            Self::BaseObject => 0..=0,
            Self::Level(level) => level as usize..=level as usize,
            Self::BaseToLevel(level) => 0..=level as usize,
            Self::WholeSubtree => 0..=usize::MAX,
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
        /// What the request's name says.
        naming: Naming,
        /// The new object's attributes.
        attributes: Vec<AttributeValue>,
    },
    /// M-DELETE
    Delete,
}

impl Service {
    /// Whether it carries a value of one of the model's types.
    pub fn has_value(&self) -> bool {
        match self {
            Self::Get(_) | Self::Delete => false,
            Self::Set(changes) => changes.iter().any(|change| change.value.is_some()),
            Self::Action { information, .. } => information.is_some(),
            Self::Create { attributes, .. } => !attributes.is_empty(),
        }
    }
}

/// What the name in a CREATE request says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Naming {
    /// It is the new object's.
    Instance,
    /// It is that of the object to contain it.
    Superior,
    /// Nothing: the element chooses.
    Automatic,
}

/// One change to one attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Modification {
    /// How it changes.
    pub operator: Operator,
    /// Which attribute.
    pub attribute: Oid,
    /// The encoded operand.
    pub value: Option<Vec<u8>>,
}

/// X.711's `ModifyOperator`, with its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is the operator of that name")]
pub enum Operator {
    Replace = 0,
    AddValues = 1,
    RemoveValues = 2,
    SetToDefault = 3,
}

impl Operator {
    /// All, in the order of their numbers.
    pub const ALL: [Self; 4] = [Self::Replace, Self::AddValues, Self::RemoveValues, Self::SetToDefault];

    /// The verb by which a plan asks for it.
    pub fn verb(self) -> Verb {
        match self {
            Self::Replace => Verb::Set,
            Self::AddValues => Verb::Add,
            Self::RemoveValues => Verb::Remove,
            Self::SetToDefault => Verb::Reset,
        }
    }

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
    /// The attributes read, set or created; beside a list error, those that did not fail.
    pub attributes: Vec<AttributeValue>,
    /// An action's encoded reply.
    pub action_reply: Option<Vec<u8>>,
    /// Why the request failed, if it did.
    pub refusal: Option<Refusal>,
}

impl Reply {
    /// The encoded value that it gives for an attribute.
    pub fn attribute(&self, attribute: &Oid) -> Option<&[u8]> {
        self.attributes.iter().find(|held| held.attribute == *attribute).map(|held| &held.value[..])
    }
}

/// An element's refusal of a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The error.
    pub error: CmipError,
    /// The attributes at fault, each with its status: under a list error, and for the errors that name attributes.
    pub attributes: Vec<(Oid, CmipError)>,
    /// The identifier and encoded information of a `processingFailure`.
    pub specific: Option<(Oid, Vec<u8>)>,
}

impl Refusal {
    /// Whether it is this error, or a list error with this status.
    pub fn is(&self, error: CmipError) -> bool {
        self.error == error || self.attributes.iter().any(|(_, status)| *status == error)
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
    /// The class of the object that it is about.
    pub class: Oid,
    /// That object.
    pub name: ObjectName,
    /// Which notification.
    pub event_type: Oid,
    /// Its encoded information.
    pub information: Option<Vec<u8>>,
}

macro_rules! errors {
    ($($variant:ident = $code:literal $name:literal,)*) => {
        /// The errors of X.711 and the statuses of its list errors, which share their numbers.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum CmipError {
            $(#[doc = concat!("`", $name, "`")] $variant = $code,)*
            /// Not one of X.711's, but ROSE's reject of a request in which the element cannot decode a value.
            MistypedArgument = -1,
        }

        impl CmipError {
            /// All of X.711's, in the order of their numbers.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in its standard.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::MistypedArgument => "mistypedArgument",
                }
            }
        }
    };
}

errors! {
    NoSuchObjectClass = 0 "noSuchObjectClass",
    NoSuchObjectInstance = 1 "noSuchObjectInstance",
    AccessDenied = 2 "accessDenied",
    SyncNotSupported = 3 "syncNotSupported",
    InvalidFilter = 4 "invalidFilter",
    NoSuchAttribute = 5 "noSuchAttribute",
    InvalidAttributeValue = 6 "invalidAttributeValue",
    GetListError = 7 "getListError",
    SetListError = 8 "setListError",
    NoSuchAction = 9 "noSuchAction",
    ProcessingFailure = 10 "processingFailure",
    DuplicateManagedObjectInstance = 11 "duplicateManagedObjectInstance",
    NoSuchReferenceObject = 12 "noSuchReferenceObject",
    NoSuchEventType = 13 "noSuchEventType",
    NoSuchArgument = 14 "noSuchArgument",
    InvalidArgumentValue = 15 "invalidArgumentValue",
    InvalidScope = 16 "invalidScope",
    InvalidObjectInstance = 17 "invalidObjectInstance",
    MissingAttributeValue = 18 "missingAttributeValue",
    ClassInstanceConflict = 19 "classInstanceConflict",
    ComplexityLimitation = 20 "complexityLimitation",
    MistypedOperation = 21 "mistypedOperation",
    NoSuchInvokeId = 22 "noSuchInvokeId",
    OperationCancelled = 23 "operationCancelled",
    InvalidOperation = 24 "invalidOperation",
    InvalidOperator = 25 "invalidOperator",
}

impl fmt::Display for CmipError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
