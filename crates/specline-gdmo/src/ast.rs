//! The syntax tree of GDMO templates, before any label is looked up.
//!
//! The parser moves a template that is written inside another out to the document, and leaves its label in its place.

use std::fmt;

use specline_asn1::{Module, Oid, Origin};
use specline_source::{Diagnostic, Phrase, Span};

use crate::{Access, ContainedObjects, ParameterContext};

/// What one file holds.
#[derive(Default)]
pub(crate) struct File {
    pub documents: Vec<Document>,
    pub modules: Vec<Module>,
    /// The name and the whole text of each module.
    pub module_spans: Vec<(Span, Span)>,
    pub includes: Vec<(String, Span)>,
    /// The text inside each `GDMO.Failure` directive.
    pub failures: Vec<Span>,
    /// Syntax errors that belong to no template.
    pub problems: Vec<Diagnostic>,
}

#[derive(Clone)]
pub(crate) struct Document {
    /// Where the document starts, in each file that holds a copy of it.
    pub copies: Vec<Span>,
    pub names: Vec<String>,
    pub oids: Vec<Oid>,
    pub origin: Origin,
    pub templates: Vec<Template>,
}

impl Document {
    /// The names and identifiers that the document declares for itself. A document that declares no name uses its
    /// file's name, without the extension.
    pub(crate) fn qualifiers(&self) -> impl Iterator<Item = Qualifier> {
        let file_name = self.copies[0].file().path().file_stem().map(|stem| stem.to_string_lossy().into_owned());
        let names = self.names.iter().cloned().chain(file_name.filter(|_| self.names.is_empty()));
        names.map(Qualifier::Name).chain(self.oids.iter().cloned().map(Qualifier::Oid))
    }
}

/// The kinds of template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "each is the template of that name")]
pub enum TemplateKind {
    Class,
    Package,
    Attribute,
    AttributeGroup,
    Action,
    Notification,
    Parameter,
    NameBinding,
    Behaviour,
}

impl fmt::Display for TemplateKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Class => "class",
            Self::Package => "package",
            Self::Attribute => "attribute",
            Self::AttributeGroup => "attribute group",
            Self::Action => "action",
            Self::Notification => "notification",
            Self::Parameter => "parameter",
            Self::NameBinding => "name binding",
            Self::Behaviour => "behaviour",
        })
    }
}

#[derive(Clone)]
pub(crate) struct Template {
    pub label: Span,
    pub kind: TemplateKind,
    /// A digest of the template's tokens, which identifies exact copies.
    pub fingerprint: u64,
    pub clauses: Result<Vec<Clause>, Diagnostic>,
}

/// A reference to a template: `"document":label`, or the label alone.
#[derive(Clone, Debug)]
pub struct Label {
    /// The document, if one is named.
    pub document: Option<(Qualifier, Span)>,
    /// The label itself.
    pub name: Span,
}

impl Label {
    /// The place of the whole reference.
    pub fn span(&self) -> Span {
        self.document.as_ref().map_or_else(|| self.name.clone(), |(_, document)| document.to(&self.name))
    }
}

/// How a reference names its document.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Qualifier {
    /// By a name in quotes.
    Name(String),
    /// By its object identifier.
    Oid(Oid),
}

#[derive(Clone)]
pub(crate) enum Clause {
    /// A clause that only lists templates.
    Refers(Relation, Vec<Label>),
    ConditionalPackages(Vec<(Label, Span)>),
    Attributes(Vec<AttributeUse>),
    Syntax(SyntaxRole, Phrase),
    AttributeIds(Vec<(Span, Label)>),
    Subordinate {
        class: Label,
        and_subclasses: bool,
    },
    Superior {
        class: Label,
        and_subclasses: bool,
    },
    Create {
        names_automatically: bool,
        takes_reference: bool,
    },
    Delete(ContainedObjects),
    MatchesFor(Vec<Span>),
    Context(ParameterContext),
    Confirmed,
    DefinedAs(Span),
    Registered(Phrase),
    /// Labels that follow something else in a clause, as parameters follow an attribute. `owner` is what they follow.
    Attached {
        owner: String,
        kind: TemplateKind,
        labels: Vec<Label>,
    },
    /// Words that no test needs: an attribute group's `FIXED` or `DESCRIPTION`, or the field that a `CONTEXT` names.
    Other(String),
}

/// What a clause says about the templates that it lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    DerivedFrom,
    CharacterizedBy,
    Behaviours,
    Actions,
    Notifications,
    GroupElements,
    /// A name binding's naming attribute, or the attribute that gives a parameter its syntax.
    Attribute,
    /// References on which no trigger depends: parameters and attribute groups.
    Mentions(TemplateKind),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SyntaxRole {
    /// The syntax of an attribute or a parameter, or the information syntax of an action or a notification.
    Main,
    Reply,
}

#[derive(Clone)]
pub(crate) struct AttributeUse {
    pub attribute: Label,
    pub access: Access,
    pub default: Option<Initializer>,
    pub initial: Option<Initializer>,
    pub permitted: Option<Phrase>,
    pub required: Option<Phrase>,
}

#[derive(Clone)]
pub(crate) enum Initializer {
    Value(Phrase),
    /// `DERIVATION RULE`: the element computes the value.
    Derived,
}
