//! A file of rules as it is written.

use std::time::Duration;

use specline_case::notation::expression::{Condition, Expression};
use specline_case::notation::{Expect, Line, Selector};
use specline_gdmo::Label;
use specline_source::{Phrase, Span};

/// The declarations of all the files that a plan names.
#[derive(Default)]
pub struct File {
    pub objects: Vec<Object>,
    pub variables: Vec<Variable>,
    pub starts: Vec<(Selector, Expression)>,
    pub definitions: Vec<(Span, Condition)>,
    pub invariants: Vec<(Heading, Condition)>,
    pub rules: Vec<Rule>,
}

/// `OBJECT label class [AT name] [ABSENT]`
pub struct Object {
    pub label: Span,
    pub class: Label,
    pub at: Option<Phrase>,
    pub starts_absent: bool,
}

/// `VARIABLE name type [(set)] [:= value]`
pub struct Variable {
    pub name: Span,
    pub ty: Type,
    pub range: Option<Phrase>,
    pub start: Option<Expression>,
}

pub enum Type {
    Named(Phrase),
    Enumerated(Vec<Span>),
    SetOf(Box<Type>),
}

/// What a rule or an invariant is known by.
#[derive(Clone, Debug)]
pub struct Heading {
    /// Its name.
    pub name: String,
    /// Where that is written.
    pub span: Span,
    /// The requirements that it stands for.
    pub requirements: Vec<String>,
}

pub struct Rule {
    pub heading: Heading,
    pub cause: Cause,
    pub is_otherwise: bool,
    pub when: Option<Condition>,
    pub effects: Vec<(Effect, Span)>,
}

pub enum Cause {
    On(Box<Line>),
    After { length: Length, tolerance: Option<Duration>, span: Span },
}

pub enum Length {
    Fixed(Duration),
    /// So many of a unit, which is given in milliseconds.
    Of(Expression, i64),
}

pub enum Effect {
    Accept,
    /// With no expression, `ANY`.
    Assign(Selector, Option<Expression>),
    /// `ADD` if true, else `REMOVE`.
    Member(bool, Selector, Expression),
    /// `CREATE` if true, else `DELETE`.
    Exist(bool, Span),
    /// The error, as an `EXPECT` would name it.
    Refuse(Expect),
    MayRefuse,
    Reply(Vec<Part>),
    ReplyAny,
    Emit {
        is_optional: bool,
        notification: Label,
        object: Option<Span>,
        parts: Vec<Part>,
    },
}

/// `(selector expression)`, in a reply or an event.
pub(crate) type Part = (Selector, Expression);
