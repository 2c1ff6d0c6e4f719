//! One difference between two releases.

use std::fmt;
use std::ops::BitOr;

use specline_gdmo::TemplateKind;
use specline_source::Span;

use crate::pairing::Both;

/// One difference between two releases.
#[derive(Clone, Debug)]
pub struct ModelChange {
    /// What sort of change it is.
    pub kind: ChangeKind,
    /// The definition in which it is written.
    pub subject: Subject,
    /// The dotted path to the component, or the label of the template's member. Empty for the whole definition.
    pub path: String,
    /// What changed, in words. Empty if the kind says it all.
    pub detail: String,
    /// What it does to messages between peers of the two releases.
    pub breaks: WireBreaks,
    /// Where it stands in the old release.
    pub old_place: Option<Span>,
    /// Where it stands in the new release.
    pub new_place: Option<Span>,
    /// The other templates that it changes, such as the attributes whose syntax has a changed type in it.
    pub used_by: Vec<Subject>,
}

/// The sorts of change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    /// Only the new release has it.
    Added,
    /// Only the old release has it.
    Removed,
    /// It has another name.
    Renamed,
    /// It has another object identifier.
    Reregistered,
    /// It permits all that it did, and more.
    Widened,
    /// It permits only a part of what it did.
    Narrowed,
    /// Any other change.
    Changed,
    /// It is broken in one release, or differently in the two. So it is not known what changed.
    NotComparable,
    /// It is broken in both releases, and has the same text in both.
    BrokenInBoth,
}

impl ChangeKind {
    /// The kind of a change by which a set gains members, loses some, or both.
    pub(crate) fn of_set(gains: bool, loses: bool) -> Self {
        match (gains, loses) {
            (true, false) => Self::Widened,
            (false, true) => Self::Narrowed,
            _ => Self::Changed,
        }
    }
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Renamed => "renamed",
            Self::Reregistered => "re-registered",
            Self::Widened => "widened",
            Self::Narrowed => "narrowed",
            Self::Changed => "changed",
            Self::NotComparable | Self::BrokenInBoth => "not comparable",
        })
    }
}

/// The directions in which a change breaks the wire: a message that one release permits is refused or misread by a peer
/// that follows the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WireBreaks {
    /// The sender follows the old release, and the receiver the new one.
    pub old_to_new: bool,
    /// The sender follows the new release, and the receiver the old one.
    pub new_to_old: bool,
}

impl WireBreaks {
    pub(crate) const NONE: Self = Self { old_to_new: false, new_to_old: false };
    pub(crate) const BOTH: Self = Self { old_to_new: true, new_to_old: true };

    /// A break from old to new, if `is_broken`.
    pub(crate) fn for_old_senders(is_broken: bool) -> Self {
        Self { old_to_new: is_broken, new_to_old: false }
    }

    /// Asks `breaks` about each direction. It gets the sender and then the receiver.
    pub(crate) fn each_way<T>(sides: &Both<T>, breaks: impl Fn(&T, &T) -> bool) -> Self {
        Self { old_to_new: breaks(&sides.old, &sides.new), new_to_old: breaks(&sides.new, &sides.old) }
    }

    /// Whether either direction is broken.
    pub fn any(self) -> bool {
        self.old_to_new || self.new_to_old
    }
}

impl BitOr for WireBreaks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { old_to_new: self.old_to_new || other.old_to_new, new_to_old: self.new_to_old || other.new_to_old }
    }
}

/// A definition of either release.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    /// What it defines.
    pub kind: DefinitionKind,
    /// Its label, or `Module.name`. If both releases have it, this is the name in the new one.
    pub name: String,
    /// Its name in the old release, if that is another.
    pub former_name: Option<String>,
}

impl Subject {
    pub(crate) fn new(kind: DefinitionKind, name: impl Into<String>) -> Self {
        Self { kind, name: name.into(), former_name: None }
    }

    /// Its names in both releases.
    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        self.former_name.iter().chain([&self.name])
    }

    pub(crate) fn paired(kind: DefinitionKind, names: Both<&str>) -> Self {
        Self { kind, name: names.new.into(), former_name: names.differ().then(|| names.old.into()) }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

/// What a definition defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DefinitionKind {
    /// A GDMO template.
    Template(TemplateKind),
    /// An ASN.1 module.
    Module,
    /// An ASN.1 type.
    Type,
    /// An ASN.1 value.
    Value,
    /// An ASN.1 class, object, object set, macro or parameterised definition.
    Other,
    /// A file, for an error that lies outside all definitions.
    File,
}

impl fmt::Display for DefinitionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Template(kind) => kind.fmt(f),
            Self::Module => f.write_str("module"),
            Self::Type => f.write_str("type"),
            Self::Value => f.write_str("value"),
            Self::Other => f.write_str("definition"),
            Self::File => f.write_str("file"),
        }
    }
}

/// A change, without its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Finding {
    pub kind: ChangeKind,
    pub detail: String,
    pub breaks: WireBreaks,
}

impl Finding {
    /// A change that does not break the wire.
    pub(crate) fn new(kind: ChangeKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), breaks: WireBreaks::NONE }
    }

    /// A change of one property, such as "the tag is now [1], and was [0]".
    pub(crate) fn of_property(kind: ChangeKind, property: &str, values: Both<impl fmt::Display>) -> Self {
        Self::new(kind, format!("{property} is now {}, and was {}", values.new, values.old))
    }

    pub(crate) fn breaking(self, breaks: WireBreaks) -> Self {
        Self { breaks, ..self }
    }
}
