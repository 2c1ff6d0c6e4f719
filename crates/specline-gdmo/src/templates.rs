//! The nine kinds of GDMO template, resolved. A field that could not be resolved holds its error, and the other fields
//! stay usable.

use std::fmt;

use itertools::Itertools;
use specline_asn1::{Name, Oid, TypeId, Value};
use specline_source::parse::undelimit;
use specline_source::{Diagnostic, Outcome, Span, Topic};

use crate::{DocumentId, Id, TemplateKind};

/// What every template has.
#[derive(Clone, Debug)]
pub struct Head {
    /// Its label.
    pub label: Span,
    /// Its document.
    pub document: DocumentId,
    /// Its `REGISTERED AS`, if it has one. If the template has a syntax error anywhere, this holds that error.
    pub registration: Outcome<Option<Oid>>,
    /// Its behaviours.
    pub behaviours: Vec<Id<Behaviour>>,
    /// What else its text says.
    pub wording: Wording,
}

/// What a template says that no trigger depends on. It serves to compare two releases.
#[derive(Clone, Debug, Default)]
pub struct Wording {
    /// A digest of the template's tokens, without its prose.
    pub fingerprint: u64,
    /// Its parameters, attribute groups and derivation rules.
    pub mentions: Vec<Mention>,
    /// Its other clauses, such as `FIXED`.
    pub remarks: Vec<String>,
    /// The errors that its own text gave.
    pub errors: Vec<Diagnostic>,
}

/// A template that another one lists.
#[derive(Clone, Debug)]
pub struct Mention {
    /// The label or keyword that it follows, as a parameter follows an attribute. Empty if it has a clause of its own.
    pub owner: String,
    /// Its kind.
    pub kind: TemplateKind,
    /// Its index among the model's templates of that kind.
    pub index: usize,
}

impl Head {
    /// Its label's text.
    pub fn name(&self) -> &str {
        self.label.text()
    }

    /// The identifier by which CMIP refers to it.
    pub fn oid(&self) -> Outcome<&Oid> {
        self.registration.as_ref().map_err(Clone::clone)?.as_ref().ok_or_else(|| {
            Diagnostic::error(
                Topic::Meaning,
                &self.label,
                format!("`{}` has no `REGISTERED AS`, so CMIP cannot name it", self.name()),
            )
            .hint("give it one in a FIX file")
        })
    }

    /// Its identifier, if it has one that could be read.
    pub fn known_oid(&self) -> Option<&Oid> {
        self.registration.as_ref().ok()?.as_ref()
    }
}

/// A managed object class, with all that it inherits.
#[derive(Debug)]
pub struct Class {
    /// Its label and registration.
    pub head: Head,
    /// The classes that it names in `DERIVED FROM`.
    pub superclasses: Vec<Id<Class>>,
    /// Its superclasses, their superclasses, and so on.
    pub ancestors: Vec<Id<Class>>,
    /// Its own packages and the inherited ones.
    pub packages: Vec<PackageUse>,
    /// The attributes of those packages, each once.
    pub fields: Vec<Field>,
    /// A record type with one optional component for each of `fields`, in the same order. It is the type of a CREATE's
    /// value.
    pub attribute_record: Option<TypeId>,
    /// The actions of its packages, each once.
    pub actions: Vec<ClassMember<Action>>,
    /// The notifications of its packages, each once.
    pub notifications: Vec<ClassMember<Notification>>,
    /// The errors that may have kept packages or members out of the lists above.
    pub gaps: Vec<Diagnostic>,
}

impl Class {
    /// The properties of `attribute` in this class, or `None` if the class lacks it.
    pub fn field(&self, attribute: Id<Attribute>) -> Option<&Field> {
        self.fields.iter().find(|field| field.attribute == attribute)
    }
}

/// A package, and how a class includes it.
#[derive(Clone, Debug)]
pub struct PackageUse {
    /// The package.
    pub package: Id<Package>,
    /// The text of its `PRESENT IF`, unless it is mandatory.
    pub condition: Option<Span>,
    /// The class whose template lists the package. That may be a superclass.
    pub from: Id<Class>,
}

/// An attribute, with the properties that a package or class gives it.
#[derive(Clone, Debug)]
pub struct Field {
    /// The attribute.
    pub attribute: Id<Attribute>,
    /// Where a package lists it.
    pub span: Span,
    /// What may be done with it.
    pub access: Access,
    /// Its syntax, narrowed by every `PERMITTED VALUES`.
    pub syntax: Outcome<TypeId>,
    /// Its syntax, narrowed only by the `PERMITTED VALUES` that apply to every object with the attribute.
    ///
    /// This is wider than `syntax` when a conditional package narrows an attribute that an object can also have without
    /// that package.
    pub widest_syntax: Outcome<TypeId>,
    /// The types of its `PERMITTED VALUES`.
    pub permitted: Vec<TypeId>,
    /// The types of its `REQUIRED VALUES`.
    pub required: Vec<TypeId>,
    /// Its `DEFAULT VALUE`.
    pub default: Option<Value>,
    /// Its `INITIAL VALUE`.
    pub initial: Option<Value>,
    /// Whether the element gives it a value at creation: a default value, an initial value or a derived one.
    pub is_initialized: bool,
    /// Whether only conditional packages have it.
    pub is_conditional: bool,
}

/// An action or notification of a class.
#[derive(Debug)]
pub struct ClassMember<T> {
    /// The template.
    pub id: Id<T>,
    /// Whether only conditional packages have it.
    pub is_conditional: bool,
}

/// The operations that a package permits on an attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// `GET`
    pub get: bool,
    /// `REPLACE`
    pub replace: bool,
    /// `ADD`
    pub add: bool,
    /// `REMOVE`
    pub remove: bool,
    /// `REPLACE-WITH-DEFAULT`
    pub reset: bool,
    /// `SET-BY-CREATE`
    pub set_by_create: bool,
    /// `NO-MODIFY`: no other package, and no subclass, may give it `REPLACE`, `ADD` or `REMOVE`.
    pub no_modify: bool,
}

impl Access {
    /// The union of both sets of properties.
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            get: self.get || other.get,
            replace: self.replace || other.replace,
            add: self.add || other.add,
            remove: self.remove || other.remove,
            reset: self.reset || other.reset,
            set_by_create: self.set_by_create || other.set_by_create,
            no_modify: self.no_modify || other.no_modify,
        }
    }

    /// Removes the operations that `NO-MODIFY` forbids, if it is set. `REPLACE-WITH-DEFAULT` stays, because it gives a
    /// manager no control over the value.
    pub(crate) fn enforced(self) -> Self {
        if self.no_modify { Self { replace: false, add: false, remove: false, ..self } } else { self }
    }

    /// Whether the attribute is a setting: a manager can both change it and read it back.
    pub fn is_setting(self) -> bool {
        self.get && (self.replace || self.add)
    }

    /// Whether a CREATE may give it a value.
    pub fn at_creation(self) -> bool {
        self.replace || self.set_by_create
    }
}

/// Writes the properties as a package does, such as `GET-REPLACE ADD-REMOVE`.
impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pair = |a: bool, first: &str, b: bool, second: &str| {
            [a.then_some(first), b.then_some(second)].iter().flatten().join("-")
        };
        let words = [
            pair(self.get, "GET", self.replace, "REPLACE"),
            pair(self.add, "ADD", self.remove, "REMOVE"),
            pair(self.reset, "REPLACE-WITH-DEFAULT", false, ""),
            pair(self.set_by_create, "SET-BY-CREATE", false, ""),
            pair(self.no_modify, "NO-MODIFY", false, ""),
        ];
        let text = words.iter().filter(|words| !words.is_empty()).join(" ");
        f.pad(if text.is_empty() { "no access" } else { &text })
    }
}

/// A package.
#[derive(Debug)]
pub struct Package {
    /// Its label and registration.
    pub head: Head,
    /// Its attributes.
    pub fields: Vec<Field>,
    /// Its actions.
    pub actions: Vec<Id<Action>>,
    /// Its notifications.
    pub notifications: Vec<Id<Notification>>,
    /// The errors that may have kept members out of the lists above.
    pub gaps: Vec<Diagnostic>,
}

/// An attribute.
#[derive(Debug)]
pub struct Attribute {
    /// Its label and registration.
    pub head: Head,
    /// The chain of attributes that it is derived from, nearest first.
    pub ancestors: Vec<Id<Attribute>>,
    /// Its own syntax, or that of the attribute that it is derived from.
    pub syntax: Outcome<TypeId>,
    /// Its `MATCHES FOR`, with those of the attributes that it is derived from. A filter may always test for presence.
    pub matches_for: Vec<MatchingRule>,
}

/// A kind of test that a filter may make on an attribute's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each is the qualifier of that name")]
pub enum MatchingRule {
    Equality,
    Ordering,
    Substrings,
    SetComparison,
    SetIntersection,
}

impl MatchingRule {
    pub(crate) const ALL: [Self; 5] =
        [Self::Equality, Self::Ordering, Self::Substrings, Self::SetComparison, Self::SetIntersection];

    /// As `MATCHES FOR` writes it.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Equality => "EQUALITY",
            Self::Ordering => "ORDERING",
            Self::Substrings => "SUBSTRINGS",
            Self::SetComparison => "SET-COMPARISON",
            Self::SetIntersection => "SET-INTERSECTION",
        }
    }
}

/// An attribute group.
#[derive(Debug)]
pub struct AttributeGroup {
    /// Its label and registration.
    pub head: Head,
    /// Its `GROUP ELEMENTS`.
    pub elements: Vec<Id<Attribute>>,
}

/// An action.
#[derive(Debug)]
pub struct Action {
    /// Its label and registration.
    pub head: Head,
    /// Whether it has `MODE CONFIRMED`.
    pub is_confirmed: bool,
    /// The syntax of its information, if it takes any.
    pub information: Outcome<Option<TypeId>>,
    /// The syntax of its reply, if it gives any.
    pub reply: Outcome<Option<TypeId>>,
}

/// A notification.
#[derive(Debug)]
pub struct Notification {
    /// Its label and registration.
    pub head: Head,
    /// The syntax of its information, if it carries any.
    pub information: Outcome<Option<TypeId>>,
    /// The syntax of its reply, if it takes any.
    pub reply: Outcome<Option<TypeId>>,
    /// Its `AND ATTRIBUTE IDS`: for each component of the information, the attribute by which a filter tests it.
    pub attribute_ids: Vec<(Name, Id<Attribute>)>,
}

/// A parameter.
#[derive(Debug)]
pub struct Parameter {
    /// Its label and registration. A parameter with `ATTRIBUTE` and no `REGISTERED AS` takes that attribute's
    /// registration.
    pub head: Head,
    /// Its own syntax, or its attribute's.
    pub syntax: Outcome<TypeId>,
    /// Where it may be sent. If the template has no `CONTEXT`, this is `SpecificError`.
    pub context: ParameterContext,
}

/// The part of a message in which a parameter is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterContext {
    /// A `processingFailure`.
    SpecificError,
    /// An action's information.
    ActionInfo,
    /// An action's reply.
    ActionReply,
    /// A notification's information.
    EventInfo,
    /// The reply to a notification.
    EventReply,
    /// A field of an ASN.1 type, which the template names.
    Field,
}

impl ParameterContext {
    /// The contexts for which X.722 has a keyword.
    pub(crate) const NAMED: [Self; 5] =
        [Self::SpecificError, Self::ActionInfo, Self::ActionReply, Self::EventInfo, Self::EventReply];

    /// The keyword that `CONTEXT` uses. A field has no keyword, and gets a description.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::SpecificError => "SPECIFIC-ERROR",
            Self::ActionInfo => "ACTION-INFO",
            Self::ActionReply => "ACTION-REPLY",
            Self::EventInfo => "EVENT-INFO",
            Self::EventReply => "EVENT-REPLY",
            Self::Field => "a field of a type",
        }
    }
}

/// A name binding.
#[derive(Debug)]
pub struct NameBinding {
    /// Its label and registration.
    pub head: Head,
    /// The class that it names.
    pub subordinate: Outcome<Id<Class>>,
    /// Whether the binding also applies to subclasses of `subordinate`.
    pub subordinate_subclasses: bool,
    /// The class that contains those objects.
    pub superior: Outcome<Id<Class>>,
    /// Whether subclasses of `superior` may also contain those objects.
    pub superior_subclasses: bool,
    /// The naming attribute.
    pub attribute: Outcome<Id<Attribute>>,
    /// Whether a manager may create such objects.
    pub allows_create: bool,
    /// Whether a CREATE may leave the new object's name to the element: `WITH-AUTOMATIC-INSTANCE-NAMING`.
    pub names_automatically: bool,
    /// Whether a CREATE may name an object to copy values from: `WITH-REFERENCE-OBJECT`.
    pub takes_reference: bool,
    /// Whether a manager may delete them.
    pub allows_delete: bool,
    /// What deleting one means for the objects that it contains.
    pub contained: ContainedObjects,
}

/// What a name binding's `DELETE` says about the objects that the deleted object contains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContainedObjects {
    /// The binding says nothing. Only its behaviour text can tell.
    Unstated,
    /// `ONLY-IF-NO-CONTAINED-OBJECTS`
    PreventDeletion,
    /// `DELETES-CONTAINED-OBJECTS`
    AreDeleted,
}

/// A behaviour.
#[derive(Debug)]
pub struct Behaviour {
    /// Its label.
    pub head: Head,
    pub(crate) text: Option<Span>,
}

impl Behaviour {
    /// Its prose, without delimiters or indentation.
    pub fn text(&self) -> String {
        self.text.as_ref().map(prose).unwrap_or_default()
    }
}

impl PackageUse {
    /// The prose of its `PRESENT IF`, on one line.
    pub fn condition_text(&self) -> Option<String> {
        self.condition.as_ref().map(prose_on_one_line)
    }
}

pub(crate) fn prose_on_one_line(text: &Span) -> String {
    prose(text).split_whitespace().join(" ")
}

fn prose(text: &Span) -> String {
    let text = undelimit(text.text());
    text.trim().lines().map(|line| line.trim().replace(char::is_control, " ")).join("\n")
}
