//! What a MIB module says with the macros of SMIv1 (RFC 1155, 1212 and 1215) and SMIv2 (RFC 2578 to 2580).
//!
//! Definitions refer to each other by object identifier. So a reference means the same in every edition of a module.

use specline_source::{Diagnostic, Outcome, Span};

use crate::{Name, Oid, TypeId, Value};

/// The most numbers that an object identifier can have in SNMP. Each has 32 bits (RFC 2578 3.5).
pub const MAX_ARCS: usize = 128;

/// Whether each number of an identifier fits in 32 bits, as SNMP demands.
pub fn has_32_bit_arcs(oid: &Oid) -> bool {
    oid.arcs().iter().all(|&arc| arc <= u32::MAX.into())
}

/// The definitions of a MIB module that are written with macros.
#[derive(Debug, Default)]
pub struct Mib {
    /// Its `LAST-UPDATED`, with a year of four digits. It is empty in SMIv1.
    pub updated: String,
    /// Its objects, notifications, groups and compliance statements, in the order written.
    pub definitions: Vec<MibDefinition>,
}

/// One use of a macro.
#[derive(Debug)]
pub struct MibDefinition {
    /// Its descriptor.
    pub name: Span,
    /// Its identifier. That of a `TRAP-TYPE` is the one that RFC 3584 gives it in SNMPv2.
    pub oid: Oid,
    /// Whether its `STATUS` is `current` or `mandatory`.
    pub is_current: bool,
    /// Its `DESCRIPTION`, with the quotes.
    pub description: Option<Span>,
    /// The clauses that no trigger depends on, such as `UNITS`.
    pub remarks: Vec<String>,
    /// A digest of its tokens, without its prose.
    pub fingerprint: u64,
    /// The errors in its clauses.
    pub errors: Vec<Diagnostic>,
    /// What it defines.
    pub subject: MibSubject,
}

/// What a [`MibDefinition`] defines.
#[derive(Debug)]
pub enum MibSubject {
    /// An `OBJECT-TYPE`: a scalar, a table, its entry, or a column.
    Object(MibObject),
    /// A `NOTIFICATION-TYPE` or `TRAP-TYPE`, with the objects that it carries.
    Notification(Vec<MibReference>),
    /// An `OBJECT-GROUP` or `NOTIFICATION-GROUP`, with its members.
    Group(Vec<MibReference>),
    /// What a `MODULE-COMPLIANCE` demands of its own module.
    Compliance(Compliance),
}

/// A descriptor in a clause, and the identifier that it stands for.
#[derive(Clone, Debug)]
pub struct MibReference {
    /// Where it is written.
    pub name: Span,
    /// Its identifier, unless it is undefined.
    pub oid: Outcome<Oid>,
}

/// The clauses of an `OBJECT-TYPE`.
#[derive(Debug)]
pub struct MibObject {
    /// Its `SYNTAX`. After a syntax error in any clause, this holds that error.
    pub syntax: Outcome<TypeId>,
    /// Its `MAX-ACCESS` or `ACCESS`.
    pub access: MibAccess,
    /// Its `DEFVAL`, as it is written. It may not conform to the syntax.
    pub default: Option<(Span, Value)>,
    /// How its rows are told apart, if it is a table's entry.
    pub rows: Option<RowIndex>,
}

/// The most that a manager may do with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each is the access of that name")]
pub enum MibAccess {
    NotAccessible,
    AccessibleForNotify,
    ReadOnly,
    WriteOnly,
    ReadWrite,
    ReadCreate,
}

impl MibAccess {
    pub(crate) const WORDS: [(&str, Self); 6] = [
        ("not-accessible", Self::NotAccessible),
        ("accessible-for-notify", Self::AccessibleForNotify),
        ("read-only", Self::ReadOnly),
        ("write-only", Self::WriteOnly),
        ("read-write", Self::ReadWrite),
        ("read-create", Self::ReadCreate),
    ];
}

/// How the rows of a table are told apart.
#[derive(Debug)]
pub enum RowIndex {
    /// By the items of an `INDEX`, each with whether it is `IMPLIED`.
    Own(Vec<(IndexItem, bool)>),
    /// Like those of the entry that `AUGMENTS` names.
    Augments(MibReference),
}

/// One item of an `INDEX`.
#[derive(Debug)]
pub enum IndexItem {
    /// An object, usually a column.
    Object(MibReference),
    /// A bare type, which SMIv1 allows. It is given a name by its position.
    Type(Name, Outcome<TypeId>),
}

/// What an agent must have in order to claim a module.
#[derive(Debug, Default)]
pub struct Compliance {
    /// Its `MANDATORY-GROUPS`.
    pub mandatory: Vec<Oid>,
    /// Each `GROUP`, with the prose that says when it is needed.
    pub conditional: Vec<(Oid, Option<Span>)>,
    /// Each `OBJECT`.
    pub refinements: Vec<Refinement>,
}

/// An object of which an agent need support only a part.
#[derive(Debug)]
pub struct Refinement {
    /// The object.
    pub object: Oid,
    /// Its `MIN-ACCESS`.
    pub least_access: Option<MibAccess>,
    /// Its `WRITE-SYNTAX`, or else its `SYNTAX`.
    pub required: Option<TypeId>,
}

/// A meaning that SMI gives a type, beyond its ASN.1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// The octets are text, as in a `DisplayString`.
    Text,
    /// `IpAddress`
    IpAddress,
    /// `BITS`, of which only the named ones may be set.
    Bits,
    /// `DateAndTime`
    DateAndTime,
    /// `StorageType`, which a manager cannot make `permanent` or `readOnly`.
    StorageType,
    /// `RowStatus`, by which rows are created and deleted.
    RowStatus,
    /// `TestAndIncr`, which takes only its present value, and then counts on.
    TestAndIncr,
}

impl Convention {
    /// The convention of a type with this name and this `DISPLAY-HINT`.
    pub(crate) fn of(name: &str, hint: Option<&str>) -> Option<Self> {
        let format = hint.map(|hint| hint.trim_start_matches(|c: char| c.is_ascii_digit()));
        match name {
            "IpAddress" => Some(Self::IpAddress),
            "DateAndTime" => Some(Self::DateAndTime),
            "StorageType" => Some(Self::StorageType),
            "RowStatus" => Some(Self::RowStatus),
            "TestAndIncr" => Some(Self::TestAndIncr),
            "DisplayString" | "OwnerString" => Some(Self::Text),
            _ => matches!(format, Some("a" | "t")).then_some(Self::Text),
        }
    }
}
