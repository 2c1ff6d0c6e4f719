//! The syntax tree of ASN.1 modules, before any name is looked up. Each name is kept as the [`Span`] of its text.

use std::sync::Arc;

use specline_source::{Diagnostic, Phrase, Span};

use crate::TagClass;

/// A module that has been read but not resolved.
#[derive(Clone, Debug)]
pub struct Module {
    pub(crate) name: Span,
    pub(crate) oid: Option<Phrase>,
    pub(crate) tagging: Option<Tagging>,
    pub(crate) extensible: bool,
    /// Whether it is a MIB, and so follows the rules of SMI.
    pub is_mib: bool,
    /// The encoding that its header names before `INSTRUCTIONS`.
    pub(crate) instructions: Option<Span>,
    /// The heading of its `ENCODING-CONTROL PER` section, if that has any instruction.
    pub(crate) per_section: Option<Span>,
    pub(crate) imports: Vec<Import>,
    pub(crate) assignments: Vec<Assignment>,
    pub(crate) text: Phrase,
    /// Syntax errors that belong to no assignment.
    pub(crate) problems: Vec<Diagnostic>,
    /// Where the module comes from.
    pub origin: Origin,
}

/// Where a module or document comes from. This decides which of several with the same name is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// It is in the user's folder.
    Folder,
    /// It is in a FIX file. Its definitions add to or replace those of the module or document with the same name.
    Fix,
    /// It is built into Specline, and is used if the user has no copy.
    BuiltIn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tagging {
    Explicit,
    Implicit,
    Automatic,
}

impl Tagging {
    pub(crate) fn keywords(self) -> &'static str {
        match self {
            Self::Explicit => "EXPLICIT TAGS",
            Self::Implicit => "IMPLICIT TAGS",
            Self::Automatic => "AUTOMATIC TAGS",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Import {
    pub symbols: Vec<Span>,
    pub module: Span,
    pub oid: Option<Phrase>,
}

#[derive(Clone, Debug)]
pub(crate) struct Assignment {
    pub name: Span,
    pub parameters: Vec<Parameter>,
    pub text: Phrase,
    /// The tag default of the module in which it is written. An assignment from a FIX file keeps this default when it
    /// is moved into the module that it corrects.
    pub tagging: Option<Tagging>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub governor: Option<Type>,
    pub name: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    /// A type, or another name for a class.
    Type(Type),
    Class(Arc<ObjectClass>),
    /// A value or an information object. They look alike, and only the definition of the governing type tells which.
    Value(Type, Phrase),
    /// A value set or an object set.
    Set(Type, Phrase),
    /// A macro, or a type written in a macro's notation.
    Macro,
    /// A value of a macro.
    MacroValue(Phrase),
    /// The assignment has this syntax error.
    Broken(Diagnostic),
}

#[derive(Clone, Debug)]
pub(crate) struct Type {
    pub span: Span,
    pub form: Form,
    pub constraints: Vec<Arc<Constraint>>,
    pub instructions: Vec<Instruction>,
}

/// An encoding instruction before a type, such as `[XER: ATTRIBUTE]`.
#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub span: Span,
    /// The encoding that it names. Without one, it is for the encoding in its module's header.
    pub encoding: Option<Span>,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Shape(Arc<Shape>),
    Reference(Reference),
    Tagged {
        class: TagClass,
        number: Phrase,
        mode: Option<Tagging>,
        inner: Box<Type>,
    },
    Selection {
        alternative: Span,
        choice: Box<Type>,
    },
    /// A type that X.680 defines in terms of another, such as `EMBEDDED PDV`. It holds that type's name in
    /// `prelude.asn`.
    Associated(&'static str),
}

#[derive(Debug)]
pub(crate) enum Shape {
    Boolean,
    Null,
    Real,
    Octets,
    Oid,
    RelativeOid,
    Integer(Vec<Numbered>),
    Enumerated(Vec<Item<Numbered>>),
    Bits(Vec<Numbered>),
    Record { is_set: bool, members: Vec<Item<Member>> },
    Choice(Vec<Item<Member>>),
    List { is_set: bool, element: Type },
    Any { defined_by: Option<Span> },
}

#[derive(Debug)]
pub(crate) enum Item<T> {
    One(T),
    /// `[[ ... ]]`
    Group(Vec<T>),
    /// `...`
    Marker,
}

#[derive(Debug)]
pub(crate) struct Numbered {
    pub name: Span,
    pub number: Option<Phrase>,
}

#[derive(Debug)]
pub(crate) enum Member {
    Component { name: Option<Span>, ty: Type, optional: bool, default: Option<Phrase> },
    ComponentsOf(Type),
}

/// `Module.name{arguments}.&field.&field`
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub module: Option<Span>,
    pub name: Span,
    pub arguments: Vec<Phrase>,
    pub fields: Vec<Span>,
}

#[derive(Debug)]
pub(crate) struct Constraint {
    pub span: Span,
    pub elements: Elements,
}

#[derive(Debug)]
pub(crate) enum Elements {
    All,
    Union(Vec<Elements>),
    Intersection(Vec<Elements>),
    Except(Box<Elements>, Box<Elements>),
    Extensible {
        root: Option<Box<Elements>>,
        additions: Option<Box<Elements>>,
    },
    /// A value, or in an object set an object.
    Value(Phrase),
    Range {
        lower: Limit,
        upper: Limit,
    },
    Size(Box<Elements>),
    From(Box<Elements>),
    /// A type, or in an object set another set.
    Includes(Type),
    Containing {
        ty: Option<Type>,
        encoded_by: Option<Phrase>,
    },
    Pattern(Phrase),
    WithComponent(Box<Elements>),
    WithComponents {
        partial: bool,
        components: Vec<ComponentConstraint>,
    },
    Table {
        objects: Phrase,
        governors: Vec<AtNotation>,
    },
}

/// `@a.b` or `@..a`: a component that selects rows of an object set.
#[derive(Debug)]
pub(crate) struct AtNotation {
    /// How many dots follow the `@`.
    pub dots: usize,
    pub names: Vec<Span>,
}

/// One end of a range; no value means `MIN` or `MAX`.
#[derive(Debug)]
pub(crate) struct Limit {
    pub value: Option<Phrase>,
    pub excluded: bool,
}

#[derive(Debug)]
pub(crate) struct ComponentConstraint {
    pub name: Span,
    pub elements: Option<Elements>,
    pub present: Option<bool>,
}

#[derive(Debug)]
pub(crate) struct ObjectClass {
    pub fields: Vec<Field>,
    pub syntax: Option<Vec<Syntax>>,
}

#[derive(Debug)]
pub(crate) struct Field {
    pub name: Span,
    /// The field's type or class. It is `None` for a type field, and for a field whose type is given by another field.
    pub governor: Option<Type>,
    pub kind: FieldKind,
    /// Whether its value identifies an object.
    pub is_unique: bool,
    pub optional: bool,
    pub default: Option<Phrase>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FieldKind {
    Type,
    /// A value or an object.
    One,
    /// A value set or an object set.
    Set,
}

/// One part of a class's `WITH SYNTAX`.
#[derive(Debug)]
pub(crate) enum Syntax {
    Literal(Span),
    Field(Span),
    Optional(Vec<Syntax>),
}
