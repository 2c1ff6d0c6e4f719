//! Resolved types, in which every reference has been looked up.

use std::fmt;
use std::sync::Arc;

use num_bigint::BigInt;
use specline_source::{Diagnostic, Span};

use crate::table::Relation;
use crate::{ModuleId, StringKind, Value};

/// The name of a component, an alternative or an enumeration item.
pub type Name = Arc<str>;

/// Identifies a type in its [`crate::Schema`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId(pub(crate) u32);

/// Identifies a shape: the structure that types share when they differ only in name, tags or constraints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShapeId(pub(crate) u32);

/// Identifies the `DEFAULT` value of a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DefaultId(pub(crate) u32);

/// A type, including the tags and constraints that it inherits from the types that it is defined in terms of.
#[derive(Clone, Debug)]
pub struct Type {
    /// The type's own name, or else the name of the nearest type that it refers to.
    pub name: Option<TypeName>,
    /// Where it is written.
    pub span: Span,
    /// Its structure.
    pub shape: ShapeId,
    /// Its explicit tags, the outermost first.
    pub wrappers: Vec<Tag>,
    /// The tag of its contents. A CHOICE and an open type have none of their own.
    pub tag: Option<Tag>,
    /// Its special meaning in OSI management, if it has one.
    pub role: Option<Role>,
    /// Its special meaning in a MIB, if it has one.
    pub convention: Option<crate::Convention>,
    /// An encoding instruction for PER that applies to it.
    pub(crate) per_instruction: Option<Span>,
    pub(crate) constraints: Vec<u32>,
    pub(crate) relation: Option<Arc<Relation>>,
}

impl Type {
    /// The tag that its encodings begin with. `None` if that depends on the value, as for an untagged CHOICE.
    pub fn outer_tag(&self) -> Option<Tag> {
        self.wrappers.first().copied().or(self.tag)
    }
}

/// A type's name, and the module that defines it.
#[derive(Clone, Debug)]
pub struct TypeName {
    /// The module, or `None` for a built-in type.
    pub module: Option<ModuleId>,
    /// The name in it.
    pub name: Name,
}

/// Types whose values make sense only to a particular element. Specline never invents a value for one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// CMIP's `ObjectInstance`.
    ObjectInstance,
    /// `DistinguishedName` and `RDNSequence`.
    DistinguishedName,
    /// `RelativeDistinguishedName`.
    RelativeName,
    /// ACSE's `AE-title` and `AP-title`.
    Title,
    /// `CMISFilter`.
    Filter,
}

/// The structure of a type. Cloning one is cheap.
#[derive(Clone, Debug)]
pub enum Kind {
    /// `BOOLEAN`
    Boolean,
    /// `NULL`
    Null,
    /// `INTEGER`, with its named numbers.
    Integer(Arc<[NamedNumber]>),
    /// `ENUMERATED`
    Enumerated(Members<NamedNumber>),
    /// `REAL`
    Real,
    /// `BIT STRING`, with its named bits.
    Bits(Arc<[NamedNumber]>),
    /// `OCTET STRING`
    Octets,
    /// `OBJECT IDENTIFIER`
    Oid,
    /// `RELATIVE-OID`
    RelativeOid,
    /// A character string or a time.
    Text(StringKind),
    /// `SEQUENCE` or `SET`
    Record {
        /// Whether it is a `SET`.
        is_set: bool,
        /// With `COMPONENTS OF` spliced in.
        components: Members<Component>,
    },
    /// `SEQUENCE OF` or `SET OF`
    List {
        /// Whether it is a `SET OF`.
        is_set: bool,
        /// The type of each element.
        element: TypeId,
    },
    /// `CHOICE`
    Choice(Members<Component>),
    /// `ANY`, or a type field of a class.
    Open,
    /// A definition that could not be read or resolved, with its error.
    Broken(Diagnostic),
}

impl Kind {
    /// Whether this is a simple type and `value` is of its kind, so that there is no further structure to check.
    pub(crate) fn is_plain_kind_of(&self, value: &Value) -> bool {
        matches!(
            (self, value),
            (Self::Boolean, Value::Boolean(_))
                | (Self::Null, Value::Null)
                | (Self::Integer(_), Value::Integer(_))
                | (Self::Real, Value::Real(_))
                | (Self::Bits(_), Value::Bits(_))
                | (Self::Octets, Value::Octets(_))
                | (Self::Oid | Self::RelativeOid, Value::Oid(_))
        )
    }

    /// The keywords for this kind of type, such as `SET OF`.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Boolean => "BOOLEAN",
            Self::Null => "NULL",
            Self::Integer(_) => "INTEGER",
            Self::Enumerated(_) => "ENUMERATED",
            Self::Real => "REAL",
            Self::Bits(_) => "BIT STRING",
            Self::Octets => "OCTET STRING",
            Self::Oid => "OBJECT IDENTIFIER",
            Self::RelativeOid => "RELATIVE-OID",
            Self::Text(kind) => kind.name(),
            Self::Record { is_set: true, .. } => "SET",
            Self::Record { .. } => "SEQUENCE",
            Self::List { is_set: true, .. } => "SET OF",
            Self::List { .. } => "SEQUENCE OF",
            Self::Choice(_) => "CHOICE",
            Self::Open => "ANY",
            Self::Broken(_) => "(broken)",
        }
    }

    /// The components of a record, or the alternatives of a choice.
    pub fn members(&self) -> &[Component] {
        match self {
            Self::Record { components: members, .. } | Self::Choice(members) => &members.items,
            _ => &[],
        }
    }

    /// The component or alternative of this exact name.
    #[inline]
    pub fn member(&self, name: &str) -> Option<&Component> {
        // A value's names are usually clones of the type's own. Comparing addresses finds those faster than comparing
        // text.
        let mut members = self.members().iter();
        members
            .clone()
            .find(|member| std::ptr::eq(&*member.name, name))
            .or_else(|| members.find(|member| &*member.name == name))
    }

    /// The type of its elements, if it is a list.
    pub fn element(&self) -> Option<TypeId> {
        if let Self::List { element, .. } = self { Some(*element) } else { None }
    }

    /// The number of the named number, enumeration item or named bit with this name.
    pub fn number_of(&self, name: &str) -> Option<&BigInt> {
        self.named_numbers().iter().find(|item| &*item.name == name).map(|item| &item.number)
    }

    /// The named numbers, enumeration items or named bits.
    pub fn named_numbers(&self) -> &[NamedNumber] {
        match self {
            Self::Integer(named) | Self::Bits(named) => named,
            Self::Enumerated(members) => &members.items,
            _ => &[],
        }
    }
}

/// The members that are listed between a type's braces.
#[derive(Clone, Debug)]
pub struct Members<T> {
    /// The members, in the order written.
    pub items: Arc<[T]>,
    /// Whether a later version may have more.
    pub extensible: bool,
}

/// A named number, an enumeration item or a named bit.
#[derive(Clone, Debug)]
pub struct NamedNumber {
    /// Its name.
    pub name: Name,
    /// Its number.
    pub number: BigInt,
    /// Whether it follows the extension marker.
    pub is_addition: bool,
}

/// A component of a record, or an alternative of a choice.
#[derive(Clone, Debug)]
pub struct Component {
    /// Its identifier, or its type's name if it has none.
    pub name: Name,
    /// Whether it has an identifier.
    pub is_named: bool,
    /// Where it is written.
    pub span: Span,
    /// Its type, tagged as the module says.
    pub ty: TypeId,
    /// Whether a value must hold it.
    pub presence: Presence,
    /// Whether it is an extension addition, which a peer of an earlier version leaves out.
    pub is_addition: bool,
    /// Identifies the `[[ ]]` group that it is in. A value has either all of a group's required components, or no
    /// component of the group.
    pub group: Option<usize>,
    /// Whether it follows the second extension marker, and so follows the additions of every later version too.
    pub follows_additions: bool,
}

impl Component {
    /// Whether a valid encoding can lack it.
    pub fn may_be_missing(&self) -> bool {
        self.is_addition || self.presence != Presence::Required
    }

    /// Whether it is an extension addition that only a peer of an earlier version may leave out.
    pub fn is_mandatory_addition(&self) -> bool {
        self.is_addition && self.presence == Presence::Required
    }

    /// The first component that a record value must have but lacks, with a message that says so. `is_held` tells
    /// whether the value has the component at an index.
    pub(crate) fn first_missing(all: &[Self], is_held: impl Fn(usize) -> bool) -> Option<(&Self, String)> {
        let mut missing = (0..all.len()).filter(|&index| all[index].presence == Presence::Required && !is_held(index));
        missing.find_map(|index| {
            let due = &all[index];
            if !due.is_addition {
                return Some((due, format!("`{}` is missing", due.name)));
            }
            let group = due.group?;
            let other = &all[(0..all.len()).find(|&other| all[other].group == Some(group) && is_held(other))?];
            Some((due, format!("`{}` is missing, but `{}` of its extension group is there", due.name, other.name)))
        })
    }
}

/// Whether a value must hold a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// It must.
    Required,
    /// `OPTIONAL`
    Optional,
    /// `DEFAULT`
    Default(DefaultId),
}

/// A tag. The order is the canonical one of X.680 8.6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag {
    /// Its class.
    pub class: TagClass,
    /// Its number in that class.
    pub number: u32,
}

/// The class of a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TagClass {
    /// `[UNIVERSAL n]`
    Universal,
    /// `[APPLICATION n]`
    Application,
    /// `[n]`
    Context,
    /// `[PRIVATE n]`
    Private,
}

impl Tag {
    /// The tag of an `INTEGER`.
    pub const INTEGER: Self = Self::universal(2);
    /// The tag of an `OCTET STRING`.
    pub const OCTET_STRING: Self = Self::universal(4);
    /// The tag of a `NULL`.
    pub const NULL: Self = Self::universal(5);
    /// The tag of an `OBJECT IDENTIFIER`.
    pub const OID: Self = Self::universal(6);
    /// The tag of an `EXTERNAL`.
    pub const EXTERNAL: Self = Self::universal(8);
    /// The tag of an `ENUMERATED`.
    pub const ENUMERATED: Self = Self::universal(10);
    /// The tag of a `SEQUENCE` or `SEQUENCE OF`.
    pub const SEQUENCE: Self = Self::universal(16);
    /// The tag of a `SET` or `SET OF`.
    pub const SET: Self = Self::universal(17);

    /// `[UNIVERSAL number]`
    pub const fn universal(number: u32) -> Self {
        Self { class: TagClass::Universal, number }
    }

    /// `[APPLICATION number]`
    pub const fn application(number: u32) -> Self {
        Self { class: TagClass::Application, number }
    }

    /// `[number]`
    pub const fn context(number: u32) -> Self {
        Self { class: TagClass::Context, number }
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let class = match self.class {
            TagClass::Universal => "UNIVERSAL ",
            TagClass::Application => "APPLICATION ",
            TagClass::Context => "",
            TagClass::Private => "PRIVATE ",
        };
        write!(f, "[{class}{}]", self.number)
    }
}
