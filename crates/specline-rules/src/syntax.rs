//! The syntax tree of a rules file. No name in it has been looked up.

use std::time::Duration;

use specline_case::notation::expression::{Condition, Expression};
use specline_case::notation::{Expect, Line, Selector};
use specline_gdmo::Label;
use specline_source::{Diagnostic, Phrase, Span};

/// The declarations of all the files that a plan names.
#[derive(Default)]
pub(crate) struct File {
    pub objects: Vec<Object>,
    pub variables: Vec<Variable>,
    /// The assignments of `INITIALLY`.
    pub starts: Vec<(Selector, Expression)>,
    pub definitions: Vec<(Span, Condition)>,
    pub invariants: Vec<(Heading, Condition)>,
    pub rules: Vec<Rule>,
    /// The names whose declarations have a syntax error, each with that error.
    pub broken_names: Vec<(String, Diagnostic)>,
    /// The first syntax error in an `OBJECT`.
    pub broken_object: Option<Diagnostic>,
}

/// `OBJECT label class [AT name] [ABSENT]`
pub(crate) struct Object {
    pub label: Span,
    pub class: Label,
    pub at: Option<Phrase>,
    pub starts_absent: bool,
}

/// `VARIABLE name type [(set)] [:= value]`
pub(crate) struct Variable {
    pub name: Span,
    pub ty: Type,
    pub range: Option<Phrase>,
    pub start: Option<Expression>,
}

pub(crate) enum Type {
    Named(Phrase),
    Enumerated(Vec<Span>),
    SetOf(Box<Type>),
}

/// The name and requirements of a rule or an invariant.
#[derive(Clone, Debug)]
pub struct Heading {
    /// Its name.
    pub name: String,
    /// Where the name is written.
    pub span: Span,
    /// The ids after `REQUIREMENT`.
    pub requirements: Vec<String>,
}

/// As much of a rule as could be parsed.
pub(crate) struct Rule {
    pub heading: Option<Heading>,
    pub cause: Option<Cause>,
    pub when: Option<Condition>,
    pub effects: Vec<(Effect, Span)>,
    /// The rule's first syntax error. A rule that has none has a heading and a cause.
    pub error: Option<Diagnostic>,
}

pub(crate) enum Cause {
    On { line: Box<Line>, is_otherwise: bool },
    After { length: Length, tolerance: Option<Duration>, span: Span },
}

/// How long a timer runs.
pub(crate) enum Length {
    Fixed(Duration),
    /// A number of units, and the unit's length in milliseconds, as in `waitToRestoreTime s`.
    Of(Expression, i64),
}

pub(crate) enum Effect {
    Accept,
    /// `name := expression`, or `name := ANY` if there is no expression.
    Assign(Selector, Option<Expression>),
    /// `ADD` if true, else `REMOVE`.
    Member(bool, Selector, Expression),
    /// `CREATE` if true, else `DELETE`.
    Exist(bool, Span),
    /// `REFUSE error`, with the parts of the error's value. The error is kept as an expectation, because it is named as
    /// in `EXPECT ERROR`.
    Refuse(Expect, Vec<Part>),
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

/// `(selector expression)`, in a reply, a specific error or an event.
pub(crate) type Part = (Selector, Expression);
