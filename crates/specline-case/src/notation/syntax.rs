//! A spec-line as it is written, before any model gives it meaning.

use std::fmt;
use std::time::Duration;

use specline_asn1::path_text;
use specline_element::Scope;
use specline_gdmo::Label;
use specline_source::{Phrase, Span};

use crate::{Enclosure, Phase, Quantity, Verb};

/// A spec-line as it is written.
#[derive(Clone, Debug)]
pub struct Line {
    /// When it is sent.
    pub phase: Phase,
    /// The name that later lines know it by.
    pub label: Option<Span>,
    /// Its verb, if it has one.
    pub verb: Option<Verb>,
    /// The module before a type's name.
    pub module: Option<Span>,
    /// The name of the attribute, action, class or type. For a WAIT, this is the text of its time.
    pub name: Label,
    /// How long a WAIT takes.
    pub wait: Option<Duration>,
    /// The blocks that it stands in, outermost first.
    pub nest: Vec<Enclosure>,
    /// Its clauses.
    pub clauses: Vec<Clause>,
    /// Its own `ON`.
    pub on: Option<Label>,
    /// Its own `AT`.
    pub at: Option<Phrase>,
    /// For a CREATE, the name after `LIKE`.
    pub like: Option<Phrase>,
    /// Its `SCOPE`, and the class after `OF`.
    pub scope: Option<(Scope, Label)>,
    /// The condition after `FILTER`.
    pub filter: Option<Phrase>,
    /// In a script, what is wrong with its value on purpose.
    pub invalid: Option<String>,
    /// Its `EXPECT` parts.
    pub expectations: Vec<Expect>,
}

impl Line {
    /// Whether it has a `SCOPE` or a `FILTER`.
    pub fn is_scoped(&self) -> bool {
        self.scope.is_some() || self.filter.is_some()
    }
}

/// `(selector set)`
#[derive(Clone, Debug)]
pub struct Clause {
    /// Everything between the clause's brackets.
    pub inside: Phrase,
    /// Which nodes it is about.
    pub selector: Selector,
    /// What the clause says about those nodes.
    pub aspect: Aspect,
}

/// What a clause says of its nodes. A set is read when the node's type is known.
#[derive(Clone, Debug)]
pub enum Aspect {
    /// The values that they take.
    Values(Phrase),
    /// `SIZE`
    Size(Phrase),
    /// `LIMITS`
    Limits(Phrase),
    /// `PRESENT` or `ABSENT`
    Presence(bool),
}

/// A selector, such as `from.sN`. The selector of the root is anchored and has no segments.
#[derive(Clone, Debug)]
pub struct Selector {
    /// Its place.
    pub span: Span,
    /// Whether it must begin at the root.
    pub anchored: bool,
    /// Its names, and its positions with their brackets.
    pub segments: Vec<Span>,
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.anchored { "." } else { "" }, path_text(self.segments.iter().map(Span::text)))
    }
}

/// `EXPECT ...`
#[derive(Clone, Debug)]
pub struct Expect {
    /// The whole expectation as it is written.
    pub text: Phrase,
    /// How many of the selected objects must match.
    pub quantity: Option<Quantity>,
    /// What is expected.
    pub what: ExpectKind,
    /// The clauses that the reply, value, event or object must match.
    pub clauses: Vec<Clause>,
    /// How long it may take.
    pub within: Option<Duration>,
}

/// The type after `REPLY`.
#[derive(Clone, Debug)]
pub struct ReplyType {
    /// The module before its name.
    pub module: Option<Span>,
    /// Its name.
    pub name: Span,
}

/// The word after `EXPECT`.
#[derive(Clone, Debug)]
pub enum ExpectKind {
    /// `REPLY`
    Reply(Option<ReplyType>),
    /// `NO REPLY`
    NoReply(Option<ReplyType>),
    /// `VALUE`
    Value,
    /// `ERROR name`, or `ERROR ANY`
    Error(Option<Label>),
    /// `EVENT name` or `NO EVENT name`
    Event {
        /// Which of the two.
        occurs: bool,
        /// The notification.
        name: Label,
        /// The class after `FROM`, and its `AT`.
        source: Option<(Label, Option<Phrase>)>,
    },
    /// `OBJECT` or `NO OBJECT`
    Object {
        /// Which of the two.
        exists: bool,
        /// Its own `ON`.
        on: Option<Label>,
        /// Its own `AT`.
        at: Option<Phrase>,
    },
    /// `SELECTED`
    Selected,
    /// `ANY`
    Any,
}
